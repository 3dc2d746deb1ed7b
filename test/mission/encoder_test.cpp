#include <random>

#include "mission/workbench.hpp"
#include "support/heap_watch.hpp"

namespace orrery::mission {
namespace {

using AnEncoder = Workbench;

TEST_F(AnEncoder, FixesWhatTheCriteriaSayAndSendsDefaults) {
  const auto address = number("address");
  const auto opcode = number("opcode");
  edit(address).initial = Number(std::int64_t{32});
  const auto base = abstract({constant("eb90"), {address}, {opcode}});
  const auto command = container("Go", {{number("speed")}}, base, when(opcode, 7));
  EXPECT_EQ(encode(command, {{"speed", {"1"}}}), "eb90200701");
  EXPECT_EQ(encode(command), "Go needs a value for speed");
  EXPECT_EQ(encode(command, {{"opcode", {"1"}}}),
            "Go has a fixed value for \"opcode\"; leave it out");
  EXPECT_EQ(encode(command, {{"sped", {"1"}}}),
            "Go has no argument \"sped\"; did you mean \"speed\"?");
  EXPECT_EQ(encode(command, {{"speed", {"1", "2"}}}), "Go takes 1 value for speed, not 2");
  EXPECT_THAT(encode(base), HasSubstr("abstract"));
}

TEST_F(AnEncoder, RefusesANumberThatWouldChange) {
  const auto torque = number("torque", 16, Kind::signed_integer);
  edit(torque).encoding.scale = 0.25;
  edit(torque).valid = {{-10, 10}};
  edit(torque).unit = "Nm";
  const auto scaled = container("T", {{torque}});
  EXPECT_EQ(encode(scaled, {{"torque", {"-0.3"}}}), "ffff");
  EXPECT_EQ(encode(scaled, {{"torque.raw", {"40"}}}), "0028");
  EXPECT_EQ(encode(scaled, {{"torque", {"10.1"}}}),
            "T takes torque from -10 to 10 Nm, not \"10.1\"");
  EXPECT_THAT(encode(scaled, {{"torque.raw", {"41"}}}), HasSubstr("from -10 to 10"));
  EXPECT_THAT(encode(scaled, {{"torque", {"nan"}}}), HasSubstr("from -10 to 10"));
  const auto whole = container("W", {{number("n")}});
  EXPECT_EQ(encode(whole, {{"n", {"256"}}}), "W takes n from 0 to 255, not \"256\"");
  EXPECT_THAT(encode(whole, {{"n", {"1.5"}}}), HasSubstr("whole number"));
}

TEST_F(AnEncoder, KeepsAllOf64UnsignedBits) {
  const auto command = container("A", {{number("n", 64)}});
  EXPECT_EQ(encode(command, {{"n", {"18446744073709551613"}}}), "fffffffffffffffd");
  EXPECT_EQ(encode(command, {{"n", {"0x8000000000000001"}}}), "8000000000000001");
  EXPECT_THAT(encode(command, {{"n", {"18446744073709551616"}}}),
              HasSubstr("18446744073709551616"));
}

TEST_F(AnEncoder, AsksForTheRawValueOfACalibrationThatTurnsBack) {
  const auto square = number("x", 8, Kind::signed_integer);
  edit(square).encoding.polynomial = {0, 0, 1};
  const auto command = container("A", {{square}});
  EXPECT_THAT(encode(command, {{"x", {"4"}}}), HasSubstr("give x.raw"));
  EXPECT_EQ(encode(command, {{"x.raw", {"-2"}}}), "fe");
}

TEST_F(AnEncoder, TakesLabelsAndFlags) {
  const auto mode = number("mode", 7);
  const auto flag = number("on", 1);
  ASSERT_TRUE(edit(mode).labels.add(0, "IDLE") && edit(mode).labels.add(5, "TORQUE"));
  edit(flag).kind = Parameter::Kind::flag;
  const auto command = container("A", {{mode}, {flag}});
  EXPECT_EQ(encode(command, {{"mode", {"torque"}}, {"on", {"true"}}}), "0b");
  EXPECT_EQ(encode(command, {{"mode.raw", {"3"}}, {"on", {"0"}}}), "06");
  EXPECT_THAT(encode(command, {{"mode", {"3"}}, {"on", {"0"}}}), HasSubstr("one of IDLE"));
}

TEST_F(AnEncoder, WorksOutCountsAndSizes) {
  const auto count = number("n");
  const auto size = number("size");
  const auto data = bytes("data", Parameter::Kind::blob, {.bits = by(size, 8)});
  const auto command = container(
      "Load",
      {{count}, {.what = Entry::Group{{number("at")}, {size}, {data}}, .count = by(count, 1, 1)}});
  EXPECT_EQ(encode(command, {{"at", {"7", "8"}}, {"data", {"aabb", "cc"}}}), "010702aabb0801cc");
  EXPECT_EQ(encode(command, {{"at", {"7", "8"}}, {"data", {"aa"}}}),
            "Load takes 2 values for data, not 1");
  EXPECT_THAT(encode(command, {{"at", {"7"}}, {"size", {"1"}}, {"data", {"aabb"}}}),
              HasSubstr("as long as its size says"));
  EXPECT_THAT(encode(command, {{"at", {"7"}}, {"data", {std::string(512, 'a')}}}),
              HasSubstr("would make it 256"));
}

TEST_F(AnEncoder, RefusesATextThatDoesNotFit) {
  const auto fixed = container("F", {{bytes("t", Parameter::Kind::text, {.bits = Amount{24}})}});
  EXPECT_EQ(encode(fixed, {{"t", {"AB"}}}), "414200");
  EXPECT_EQ(encode(fixed, {{"t", {"ABCD"}}}), "F takes t at most 3 bytes long, not \"ABCD\"");
  const auto ended = container("E", {{bytes("t", Parameter::Kind::text, {.terminator = ";"})}});
  EXPECT_EQ(encode(ended, {{"t", {"AB"}}}), "41423b");
  EXPECT_THAT(encode(ended, {{"t", {"A;B"}}}), HasSubstr("without its terminator"));
}

TEST_F(AnEncoder, RefusesValuesThatWouldMakeItAnotherPacket) {
  const auto type = number("type");
  const auto command = container("A", {}, abstract({{type}}), when(type, 1, Relation::greater));
  EXPECT_EQ(encode(command, {{"type", {"2"}}}), "02");
  EXPECT_THAT(encode(command, {{"type", {"1"}}}), HasSubstr("criteria"));
}

TEST_F(AnEncoder, FixesAParameterThatSharesTheBitsOfAKey) {
  const auto key = number("key");
  edit(key).is_hidden = true;
  const auto packet = container("A", {{.what = number("sid"), .origin = Origin::packet_start}},
                                abstract({{key}}), when(key, 4));
  ASSERT_EQ(fields_of(database, packet).size(), 1);
  EXPECT_TRUE(fields_of(database, packet)[0].is_fixed);
  EXPECT_EQ(encode(packet), "04");
}

TEST_F(AnEncoder, LeavesLengthSequenceAndCrcToFinish) {
  // The CRC is that of Python's binascii.crc_hqx(bytes, 0xFFFF).
  const auto apid = number("apid", 11);
  const auto command = container("A", {constant("11")}, space_header(apid), when(apid, 0x65));
  auto room = or_throw(encode_command(database, command, {})) + "..";
  EXPECT_EQ(to_hex(room), "0065c0000000112e2e");
  auto how = finish_of(database, command, PacketCrc::appended);
  how.sequence = 0x4002;
  EXPECT_EQ(finish(room, 7, how), 9);
  EXPECT_EQ(to_hex(room), "0065c0020002115775");
}

/// Random bits, which it notes.
class NotedSource final : public Encoder::Source {
 public:
  NotedSource(const Database& database, std::uint64_t seed) : database_(database), random_(seed) {
    given.reserve(10'000);
  }

  std::optional<Given> value(ParameterId parameter, std::size_t /*item*/) noexcept override {
    given.emplace_back(parameter, random_() & database_[parameter].encoding.mask());
    return Given{Bits{given.back().second}};
  }
  void note_misfit(ParameterId /*parameter*/, std::size_t /*item*/) noexcept override {
    given.clear();
  }

  std::vector<std::pair<ParameterId, std::uint64_t>> given;

 private:
  const Database& database_;
  std::mt19937_64 random_;
};

std::vector<Entry> random_entries(Database& database, std::mt19937_64& random, int depth) {
  const auto number = [&](std::uint64_t width) {
    return database.add(Parameter{.encoding = {.width = static_cast<unsigned>(width)}});
  };
  const auto chooser = number(2);
  std::vector<Entry> entries{{chooser}};
  for (auto left = random() % 8; left > 0; --left) {
    Entry entry{number(1 + random() % 64)};
    if (depth > 0 && random() % 4 == 0) {
      auto parts = random_entries(database, random, depth - 1);
      entry = random() % 2 == 0 ? Entry{parts} : Entry{database.add(Container{.entries = parts})};
    }
    switch (random() % 8) {
      case 0:
        entry.count = by(chooser);
        entry.gap = {3};
        break;
      case 1:
        entry.condition = when(chooser, 1, Relation::at_most);
        break;
      case 2:
        entry.offset = {5};
        break;
      case 3:
        entry.offset = by(chooser, 4);
        break;
      default:
        break;
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

TEST(RandomPackets, DecodeToWhatWasEncodedWithoutTheHeap) {
  watch_heap_on_this_thread();
  std::string room(Database::max_packet_size, '\xFF');
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    Database database;
    const auto base = database.add(
        Container{.is_abstract = true, .entries = random_entries(database, random, 1)});
    const auto packet = database.add(Container{
        .base = base, .entries = random_entries(database, random, 2), .crc = PacketCrc::appended});
    settle(database);
    auto encoder = or_throw(Encoder::make(database, packet));
    Decoder decoder(database, {});
    NotedSource source(database, seed);
    const auto how = finish_of(database, packet);

    const auto calls = watched_heap_calls();
    const auto size = finish(room, encoder.encode(source, room).value(), how);
    const auto measured = decoder.measure(room);
    const auto cut = decoder.decode(std::string_view(room).substr(0, random() % size)).outcome;
    const auto decoded = decoder.decode(std::string_view(room).substr(0, size));
    ASSERT_EQ(watched_heap_calls(), calls);

    ASSERT_EQ(measured, size) << seed;
    ASSERT_EQ(cut, Outcome::too_short) << seed;
    ASSERT_EQ(decoded.outcome, Outcome::whole) << seed;
    decltype(source.given) read;
    for (const auto& reading : decoded.readings) {
      read.emplace_back(reading.parameter, reading.raw);
    }
    ASSERT_EQ(read, source.given) << seed;
  }
}

}  // namespace
}  // namespace orrery::mission
