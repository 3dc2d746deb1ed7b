#include <random>

#include "mission/workbench.hpp"

namespace orrery::mission {
namespace {

using ADecoder = Workbench;

TEST_F(ADecoder, TellsWholeLongShortAndUnknownPacketsApart) {
  const auto id = number("id");
  container("A", {{number("x", 4)}, {number("y", 12, Kind::signed_integer)}}, abstract({{id}}),
            when(id, 1));
  EXPECT_EQ(decode("015ffe"), "whole A: id=1 x=5 y=-2");
  EXPECT_EQ(decode("015ffe00"), "long A: id=1 x=5 y=-2");
  EXPECT_EQ(decode("015f"), "short A: id=1 x=5");
  EXPECT_EQ(decode("025ffe"), "unknown: id=2");
}

TEST_F(ADecoder, ReadsLittleEndianBitsAsACompilerLaysThemOut) {
  // struct { unsigned a: 3, b: 12, c: 17; } = {5, 0xABC, 0x12345}
  std::vector<Entry> entries;
  for (const auto id : {number("a", 3), number("b", 12), number("c", 17)}) {
    edit(id).order = std::endian::little;
    entries.push_back({id});
  }
  const auto packet = container("A", entries);
  EXPECT_EQ(decode("e5d5a291"), "whole A: a=5 b=2748 c=74565");
  EXPECT_EQ(encode(packet, {{"a", {"5"}}, {"b", {"0xABC"}}, {"c", {"0x12345"}}}), "e5d5a291");
}

TEST_F(ADecoder, GoesBackWhenAConstantDiffers) {
  const auto base = abstract({constant("eb90")});
  container("A", {{number("a")}, constant("01")}, base);
  container("B", {{number("b")}, constant("02")}, base);
  EXPECT_EQ(decode("eb900701"), "whole A: a=7");
  EXPECT_EQ(decode("eb900702"), "whole B: b=7");
  EXPECT_EQ(decode("eb900703"), "unknown:");
}

TEST_F(ADecoder, PrefersMoreCriteriaAndThenAWholePacket) {
  const auto id = number("id");
  const auto kind = number("kind");
  const auto base = abstract({{id}, {kind}});
  container("One", {{number("a")}}, base, when(id, 1));
  container("Two", {{number("b", 16)}}, base, when(id, 1));
  container("Special", {{number("c", 16)}}, base,
            {.parts = {when(id, 1), when(kind, 5, Relation::greater)}});
  EXPECT_EQ(decode("010007"), "whole One: id=1 kind=0 a=7");
  EXPECT_EQ(decode("01000007"), "whole Two: id=1 kind=0 b=7");
  EXPECT_EQ(decode("01060007"), "whole Special: id=1 kind=6 c=7");
  EXPECT_EQ(decode("010607"), "short Special: id=1 kind=6");
}

TEST_F(ADecoder, StopsAtAContainerWhoseChildrenDoNotApply) {
  const auto id = number("id");
  const auto parent = container("Parent", {{id}});
  container("Child", {{number("a")}}, parent, when(id, 1));
  EXPECT_EQ(decode("02"), "whole Parent: id=2");
  EXPECT_EQ(decode("0109"), "whole Child: id=1 a=9");
  EXPECT_EQ(decode("01"), "short Child: id=1");
}

TEST_F(ADecoder, DoesNotTakeAnUnknownSpacePacketForATable) {
  const auto apid = number("apid", 11);
  container("Table", {{number("t", 56)}});
  container("A", {{number("a")}}, space_header(apid), when(apid, 1));
  EXPECT_EQ(decode("0001c007000009"), "whole A: apid=1 a=9");
  EXPECT_EQ(decode("0002c007000009"), "unknown: apid=2");
  EXPECT_EQ(decode("00000000000009"), "whole Table: t=9");
  EXPECT_EQ(decode("ff00000000000009"), "unknown:");
}

TEST_F(ADecoder, HoldsASpacePacketToItsHeader) {
  const auto apid = number("apid", 11);
  container("A", {{number("a", 16)}}, space_header(apid), when(apid, 1));
  EXPECT_EQ(decode("0001c00000020009"), "short A: apid=1 a=9");
  EXPECT_EQ(decode("0001c00000000009"), "long A: apid=1 a=9");
  EXPECT_EQ(decoder().measure(from_hex("0001c0")), 0);
  EXPECT_EQ(decoder().measure(from_hex("0001c0000010")), 23);
  EXPECT_EQ(decoder().measure(from_hex("e001c0000010")), std::nullopt);
}

TEST_F(ADecoder, ChecksTheCrc) {
  // CRC-16/CCITT-FALSE of "123456789" is 0x29B1.
  edit(container("A", {{bytes("t", Parameter::Kind::text, {})}})).crc = PacketCrc::appended;
  EXPECT_EQ(decode("31323334353637383929b1"), "whole A: t=123456789");
  EXPECT_THAT(decode("31323334353637383029b1"), testing::StartsWith("bad_crc"));
}

TEST_F(ADecoder, MeasuresAPacketByItsContainer) {
  const auto count = number("n");
  container("A", {constant("aa"), {count}, {.what = number("x", 16), .count = by(count)}});
  EXPECT_EQ(decoder().measure(from_hex("aa020001")), 0);
  EXPECT_EQ(decoder().measure(from_hex("aa0200010002aa")), 6);
  EXPECT_EQ(decoder().measure(from_hex("ab")), std::nullopt);
}

TEST_F(ADecoder, KeepsThePacketsOfAFlawedContainerFromOthers) {
  const auto id = number("id");
  const auto base = abstract({{id}});
  container("Any", {{number("a")}}, base);
  container("Good", {{number("g")}}, base, when(id, 1));
  edit(container("Broken", {{number("b")}}, base)).flaw = Mistake{{}, "no such parameter"};
  EXPECT_EQ(decode("0105"), "whole Good: id=1 g=5");
  EXPECT_EQ(decode("0205"), "unsupported: id=2");
}

TEST_F(ADecoder, KeepsAPacketThatHasNoRoomForAFlawedChild) {
  const auto parent = container("Parent", {{number("id")}});
  edit(container("Broken", {{number("b")}}, parent)).flaw = Mistake{};
  EXPECT_EQ(decode("01"), "whole Parent: id=1");
  EXPECT_EQ(decode("0105"), "unsupported: id=1");
}

TEST_F(ADecoder, GivesNoValueWhereThereIsNone) {
  const auto level = number("level");
  edit(level).encoding = {.points = {{0, 0}, {10, 5}}, .extrapolates = false};
  container(
      "A",
      {{level}, {number("digits", 8, Kind::packed_bcd)}, {number("half", 16, Kind::floating)}});
  EXPECT_EQ(decode("03423c00"), "whole A: level=1.5 digits=42 half=1");
  EXPECT_EQ(decode("0b4a7e00"), "whole A: level=? digits=? half=" + format_real(std::nan("")));
}

TEST_F(ADecoder, DoesNotGuessAConditionOnAFlawedValue) {
  const auto mode = number("mode");
  edit(mode).calibration_flaw = Mistake{};
  container("A", {{mode}, {.what = number("x"), .condition = when(mode, 1)}, {number("y")}});
  EXPECT_EQ(decode("010203"), "unsupported A: mode=?");
  EXPECT_THAT(database.flaws.at(0).message, HasSubstr("depends on the value of \"mode\""));
}

TEST_F(ADecoder, TriesOnlyTheRootThatItIsGiven) {
  const auto id = number("id");
  const auto base = abstract({{id}});
  container("A", {{number("a")}}, base, when(id, 1));
  options.root =
      container("B", {{number("b")}}, base, {.parts = {when(id, 2), when(number("elsewhere"), 1)}});
  EXPECT_EQ(decode("0205"), "whole B: id=2 b=5");
  EXPECT_EQ(decode("0105"), "unknown: id=1");
}

TEST_F(ADecoder, PlacesEntriesFromEitherEnd) {
  const auto part =
      container("Part", {{.what = number("p"), .origin = Origin::container_start, .offset = {8}}});
  const auto base = abstract({{number("a")},
                              {.what = number("z"), .origin = Origin::packet_end, .offset = {8}},
                              {.what = number("last", 4), .origin = Origin::packet_end}});
  const auto packet = container("A", {{part}, {.what = number("b", 4), .offset = {8}}}, base);
  EXPECT_EQ(decode("010002003405"), "whole A: a=1 z=5 p=2 b=3 last=4");
  EXPECT_THAT(decode("0100020034"), testing::StartsWith("short"));
  EXPECT_EQ(
      encode(packet, {{"a", {"1"}}, {"p", {"2"}}, {"b", {"3"}}, {"last", {"4"}}, {"z", {"5"}}}),
      "010002003405");
}

TEST_F(ADecoder, IncludesAContainerWithItsBaseOrItsDerivedOnes) {
  const auto id = number("id");
  const auto header = abstract({{id}});
  const auto one = container("One", {{number("a")}}, header, when(id, 1));
  container("Two", {{number("b", 16)}}, header, when(id, 2));
  container("Both", {constant("ff"), {one}, {header}, {number("z")}});
  EXPECT_EQ(decode("ff010502000607"), "whole Both: id=1 a=5 id=2 b=6 z=7");
}

TEST_F(ADecoder, ReadsTextsAndBlobsOfEachExtent) {
  const auto size = number("size", 4);
  container("A", {{bytes("fixed", Parameter::Kind::text, {.bits = Amount{32}})},
                  {bytes("counted", Parameter::Kind::text, {.prefix_bits = 8})},
                  {bytes("ended", Parameter::Kind::text, {.terminator = "\r\n"})},
                  {size},
                  {bytes("blob", Parameter::Kind::blob, {.bits = by(size)})}});
  EXPECT_EQ(decode("41420000 0143 44450d0a cabc"),
            "whole A: fixed=AB counted=C ended=DE size=12 blob=0abc");
  EXPECT_EQ(decode("41420000 0143 4445"), "short A: fixed=AB counted=C");
  EXPECT_EQ(decode("41420000 ff43"), "short A: fixed=AB");
}

TEST_F(ADecoder, CalibratesEachRepeatInItsOwnContext) {
  const auto gain = number("gain");
  const auto volts = number("volts");
  edit(volts).contexts = {{when(gain, 1), {.scale = 10}}};
  container("A", {{.what = Entry::Group{{gain}, {volts}}, .count = Amount{2}, .gap = {8}}});
  EXPECT_EQ(decode("0102ff0003"), "whole A: gain=1 volts=20 gain=0 volts=3");
}

TEST_F(ADecoder, RemembersOnlyTheValuesOfGoodPackets) {
  const auto count = number("n");
  container("Set", {constant("01"), {count}, {number("pad")}});
  container("Use", {constant("02"), {.what = number("x"), .count = by(count)}});
  EXPECT_EQ(decode("0207"), "unsupported Use:");
  EXPECT_EQ(decode("010100"), "whole Set: n=1 pad=0");
  EXPECT_EQ(decode("0102"), "short Set: n=2");
  StateArchive saved;
  decoder().transfer(saved);
  EXPECT_EQ(decode("010300"), "whole Set: n=3 pad=0");
  StateArchive restored(saved.bytes());
  decoder().transfer(restored);
  EXPECT_EQ(decode("0207"), "whole Use: x=7");
}

TEST_F(ADecoder, FindsTheGravestLimitOfTheContext) {
  using Severity = Limit::Severity;
  const auto mode = number("mode");
  const auto heat = number("heat");
  edit(heat).limits = {{Severity::warning, {0, 10}},
                       {Severity::critical, {0, 20}},
                       {.severity = Severity::watch, .range = {0, 30}, .context = when(mode, 1)}};
  container("A", {{heat}, {mode}});
  const auto severity = [&](std::string_view hex) {
    const auto packet = from_hex(hex);
    const auto* limit = decoder().broken_limit(decoder().decode(packet).readings[0]);
    return limit != nullptr ? std::optional(limit->severity) : std::nullopt;
  };
  EXPECT_EQ(severity("0a00"), std::nullopt);
  EXPECT_EQ(severity("0b00"), Severity::warning);
  EXPECT_EQ(severity("1500"), Severity::critical);
  EXPECT_EQ(severity("1501"), std::nullopt);
  EXPECT_EQ(severity("1f01"), Severity::watch);
}

TEST_F(ADecoder, FindsOneOfThousandsOfSiblings) {
  const auto service = number("service");
  const auto sid = number("sid", 16);
  const auto base = abstract({{service}, {sid}});
  for (int index = 0; index < 2000; ++index) {
    container("P" + std::to_string(index), {}, base,
              {.parts = {when(service, 3), when(sid, index)}});
  }
  EXPECT_EQ(decode("0307cf"), "whole P1999: service=3 sid=1999");
  EXPECT_EQ(decode("0407cf"), "unknown: service=4 sid=1999");
}

TEST_F(ADecoder, GivesUpOnEndlessRepeatsOfNothing) {
  const auto count = number("n", 64);
  const Entry inner{.what = Entry::Group{}, .count = by(count)};
  container("A", {{count}, {.what = Entry::Group{inner}, .count = by(count)}});
  const auto packet = from_hex("ffffffffffffffff");
  const auto decoded = decoder().decode(packet);
  ASSERT_EQ(decoded.outcome, Outcome::unsupported);
  EXPECT_THAT(decoded.flaw->message, HasSubstr("more than 1000000"));
}

TEST_F(ADecoder, IsSparedLoopsAndIncludesThatMultiply) {
  const auto loop = container("Loop", {});
  edit(loop).base = loop;
  const auto nest = container("Nest", {});
  edit(nest).entries = {{nest}};
  auto part = container("Part", {{number("x")}});
  for (int level = 0; level < 30; ++level) {
    part = container("Part", {{part}, {part}});
  }
  settle(database);
  EXPECT_THAT(database[loop].flaw->message, HasSubstr("loop"));
  EXPECT_THAT(encode(nest), HasSubstr("includes itself"));
  EXPECT_THAT(database.flaws.back().message, HasSubstr("more than 100000 entries"));
}

/// Containers of fixed layouts, with criteria that often overlap.
Database random_tree(std::mt19937_64& random) {
  Database database;
  for (int index = 0; index < 8; ++index) {
    Container container{.is_abstract = random() % 4 == 0};
    if (index > 0 && random() % 8 != 0) {
      container.base = static_cast<ContainerId>(random() % (1 + index / 2));
      for (auto left = random() % 4; left > 0; --left) {
        const auto& entries = database[*container.base].entries;
        container.criteria.parts.push_back(when(std::get<ParameterId>(entries[random() % 2].what),
                                                static_cast<std::int64_t>(random() % 4)));
      }
    }
    for (const unsigned width : {2U, 2U, random() % 2 == 0 ? 4U : 12U}) {
      container.entries.push_back({database.add(Parameter{.encoding = {.width = width}})});
    }
    database.add(std::move(container));
  }
  return database;
}

TEST(FixedLayouts, GiveWhatASearchWould) {
  std::size_t whole = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const auto database = random_tree(random);
    auto unfixed = database;
    for (auto& container : unfixed.containers) {
      container.entries.push_back({.what = Entry::Group{}, .condition = when({}, 0)});
    }
    Decoder fixed(database, {});
    Decoder searching(unfixed, {});
    for (int round = 0; round < 100; ++round) {
      const auto bits = random();
      const std::string_view packet(reinterpret_cast<const char*>(&bits), 1 + random() % 5);
      const auto one = fixed.decode(packet);
      const auto other = searching.decode(packet);
      ASSERT_TRUE(
          one.outcome == other.outcome && one.container == other.container &&
          one.bits == other.bits &&
          std::ranges::equal(one.readings, other.readings, {}, &Reading::raw, &Reading::raw))
          << seed;
      whole += one.outcome == Outcome::whole ? 1 : 0;
    }
  }
  EXPECT_GT(whole, 1000);
}

}  // namespace
}  // namespace orrery::mission
