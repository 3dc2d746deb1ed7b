#include "orrery/mib/commands.hpp"

#include <fmt/core.h>

#include "orrery/mib/command_arguments.hpp"
#include "orrery/mib/parameter_type.hpp"
#include "orrery/mission/contents.hpp"

namespace orrery::mib {
namespace {

constexpr std::int64_t sequence_count_start = 18;
constexpr std::int64_t primary_header_bits = 48;
constexpr std::int64_t max_area_bits = 9999;

class CommandReader {
 public:
  explicit CommandReader(Draft& draft) : draft_(draft) {}

  void add_command(const Row& ccf) {
    mission::Container command{.name = std::string(ccf.text("CNAME")),
                               .description = std::string(ccf.text("DESCR")),
                               .direction = mission::Direction::telecommand,
                               .place = ccf.place()};
    command.flaw = draft_.attempt([&] {
      if (draft_["ccf"].find(command.name) == nullptr || command.name.empty()) {
        throw ccf.mistake("CNAME", "is no name");
      }
      const auto type = ccf.text("CTYPE");
      if (type == "R" || type == "F" || type == "T" || type == "N") {
        throw ccf.mistake("CTYPE", "is for a frame or a ground station, which is not supported");
      }
      const auto& header = header_of(ccf);
      const bool has_crc = header.is_space_packet && type != "S";
      command.crc = has_crc ? mission::PacketCrc::appended : mission::PacketCrc::none;
      fill_in(header, ccf, command);
      command.entries.push_back(placed(header.bits, elements_of(ccf)));
    });
    if (command.flaw && draft_["ccf"].rows_of(command.name).front() != &ccf) {
      return;
    }
    draft_.add(std::move(command));
  }

 private:
  /// A part of a header that each command has its own value for, in a column of ccf.
  struct Slot {
    std::string_view column;
    std::int64_t start;
    std::int64_t bits;
    std::int64_t initial;
    std::optional<mission::ParameterId> parameter;  ///< If it tells commands apart.
  };

  struct Header {
    std::optional<mission::ContainerId> container{};
    std::vector<Slot> slots{};
    std::int64_t bits = 0;
    bool is_space_packet = false;
  };

  const Header& header_of(const Row& ccf) {
    const auto [found, is_new] = headers_.try_emplace(ccf.text("PKTID"));
    auto& header = found->second;
    if (is_new) {
      if (const auto flaw = draft_.attempt([&] { header = add_header(ccf); })) {
        header = tl::unexpected(*flaw);
      }
    }
    if (!header) {
      throw Mistake(header.error());
    }
    return *header;
  }

  Header add_header(const Row& ccf) {
    const auto rows = sorted_by("BIT", draft_["pcdf"].rows_of(ccf.text("PKTID")));
    if (rows.empty()) {
      if (draft_["tcp"].rows_of(ccf.text("PKTID")).empty() || ccf.has("APID")) {
        throw ccf.mistake("PKTID",
                          "is not in pcdf.dat, so the commands with this header cannot be "
                          "sent; add the header's rows");
      }
      return {};
    }
    Header header;
    mission::Container container{.name = fmt::format("header {}", ccf.text("PKTID")),
                                 .direction = mission::Direction::telecommand,
                                 .is_abstract = true,
                                 .place = rows.front()->place()};
    for (const auto* pcdf : rows) {
      const auto start = pcdf->whole("BIT", header.bits, max_area_bits);
      if (auto entry = part_of(*pcdf, start, header)) {
        container.entries.push_back(placed(start, *entry));
      }
    }
    header.container = draft_.add(std::move(container));
    header.is_space_packet = mission::is_space_packet(draft_.database(), *header.container);
    for (const auto* pcdf : rows) {
      check_filling(*pcdf, header);
    }
    return header;
  }

  /// A link fills in the sequence count and the length of a space packet, and nothing else.
  static void check_filling(const Row& pcdf, const Header& header) {
    const char type = pcdf.letter("TYPE", "FATSKPO");
    const auto start = pcdf.whole("BIT", 0, max_area_bits);
    if (type == 'P' && !header.is_space_packet) {
      throw pcdf.mistake("TYPE", "can be filled in only in the header of a space packet");
    }
    if (type == 'F' && header.is_space_packet && start >= sequence_count_start &&
        start < primary_header_bits && pcdf.real("VALUE", 'H') != 0) {
      throw pcdf.mistake("VALUE", "is a part of the sequence count, which is not supported");
    }
  }

  /// Beyond the primary header a fixed value is only what is sent, so that the packets of another
  /// source are recognised too.
  std::optional<decltype(mission::Entry::what)> part_of(const Row& pcdf, std::int64_t start,
                                                        Header& header) {
    const char type = pcdf.letter("TYPE", "FATSKPO");
    const auto bits = pcdf.whole("LEN", 1, type == 'F' ? max_area_bits : 63);
    header.bits = start + bits;
    if (type == 'F' && (start < primary_header_bits || bits > 63)) {
      return fixed_area_of(pcdf, bits);
    }
    const auto initial = value_of(pcdf, type, bits);
    if (type == 'K') {
      header.slots.push_back({"ACK", start, bits, initial, std::nullopt});
      return std::nullopt;
    }
    const auto id =
        draft_.add_hidden(std::string(pcdf.text(type == 'F' ? "DESC" : "PNAME")), bits, initial);
    if (type == 'A' || type == 'T' || type == 'S') {
      const auto* column = type == 'A' ? "APID" : type == 'T' ? "TYPE" : "STYPE";
      header.slots.push_back({column, start, bits, initial, id});
    }
    return id;
  }

  std::int64_t value_of(const Row& pcdf, char type, std::int64_t bits) {
    if (type != 'F' && !pcdf.has("VALUE")) {
      return 0;
    }
    const auto* pcpc = type == 'F' ? nullptr : draft_["pcpc"].find(pcdf.text("PNAME"));
    const bool is_signed = pcpc != nullptr && pcpc->letter("CODE", "UI") == 'I';
    const char radix = type == 'F' ? 'H' : is_signed ? 'D' : pcdf.letter("RADIX", "HDO");
    const Encoding encoding{
        is_signed ? Encoding::Kind::signed_integer : Encoding::Kind::unsigned_integer,
        static_cast<unsigned>(bits)};
    const auto raw = encoding.encode(pcdf.number("VALUE", radix));
    if (!raw.fits) {
      throw pcdf.mistake("VALUE", fmt::format("does not fit {} bits", bits));
    }
    return static_cast<std::int64_t>(raw.value);
  }

  void fill_in(const Header& header, const Row& ccf, mission::Container& command) {
    command.base = header.container;
    draft_.spend(header.slots.size());
    for (const auto& slot : header.slots) {
      const auto most = most_in_bits(slot.bits);
      if (slot.parameter) {
        command.criteria.comparisons.push_back(
            equals(*slot.parameter, ccf.whole(slot.column, 0, most)));
      } else {
        const auto flags = ccf.whole(slot.column, 0, most, slot.initial);
        command.entries.push_back(
            placed(slot.start, draft_.add_hidden("acknowledgements", slot.bits, flags)));
      }
    }
  }

  mission::Entry::Group elements_of(const Row& ccf) {
    const auto name = ccf.text("CNAME");
    const auto rows = sorted_by("BIT", draft_["cdf"].rows_of(name));
    if (ccf.whole("NPARS", 0, 1'000'000, 0) > std::ssize(rows)) {
      throw ccf.mistake("NPARS", fmt::format("is more than its {} rows in cdf.dat", rows.size()));
    }
    std::map<std::string, int> uses;
    return nest(rows, [&](const Row& cdf) -> Element {
      const char type = cdf.letter("ELTYPE", "EFA");
      const bool counts = cdf.whole("GRPSIZE", 0, 9999, 0) > 0;
      if (type == 'A') {
        const auto area = fixed_area_of(cdf, cdf.whole("ELLEN", 1, max_area_bits));
        draft_.spend(area.bytes.size() / 32);
        return {mission::Entry{area}, {counts ? integer_of(cdf.number("VALUE", 'H')).value : 0}};
      }
      auto argument = argument_of(draft_, cdf);
      if (counts && !(is_whole(argument) && argument.encoding.is_integer())) {
        throw cdf.mistake("PNAME", "counts a group, but is no whole number");
      }
      if (type == 'F') {
        const auto bits = fixed_argument_of(argument, cdf);
        draft_.spend(bits.bytes.size() / 32);
        return {mission::Entry{bits},
                {counts ? integer_of(std::get<Number>(*argument.initial)).value : 0}};
      }
      while (const auto earlier = uses[argument.name]++) {
        argument.name += fmt::format("_{}", earlier);
      }
      argument.path = fmt::format("/{}/{}", name, argument.name);
      const auto id = draft_.add(std::move(argument));
      return {mission::Entry{id}, {0, {{id, true}}}};
    });
  }

  Draft& draft_;
  std::map<std::string_view, tl::expected<Header, Mistake>> headers_;
};

}  // namespace

void read_commands(Draft& draft) {
  CommandReader reader(draft);
  for (const auto& ccf : draft["ccf"].rows()) {
    reader.add_command(ccf);
  }
}

}  // namespace orrery::mib
