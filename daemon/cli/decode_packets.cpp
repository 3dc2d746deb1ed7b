// orrery decode, for a file of packets and an XTCE file or a MIB

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "daemon/cli/database_arguments.hpp"
#include "daemon/cli/decode_report.hpp"
#include "daemon/cli/packet_finder.hpp"
#include "daemon/cli/packet_items.hpp"
#include "orrery/core/text.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/survey.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

using mission::space_packet::stated_size;

/// One pass through a file of packets.
class PacketDecoding {
 public:
  PacketDecoding(const mission::Database& database, const mission::Decoder::Options& options,
                 std::size_t skip, DecodeReport& report)
      : database_(database),
        skip_(skip),
        report_(report),
        decoder_(database, options),
        finder_(database, options, skip),
        items_(database, decoder_, report),
        long_sizes_(database.containers.size()) {
    const auto kinds = options.root ? std::vector{*options.root}
                                    : mission::packets_of(database, options.direction);
    has_headers_ = std::ranges::all_of(
        kinds, [&](auto kind) { return mission::is_space_packet(database, kind); });
  }

  DecodeReport::Totals run() {
    input_ = Descriptor(report_.file() == "-"
                            ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                            : ::open(report_.file().c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (!input_) {
      report_.stop("cannot read it: " + errno_text());
    }
    while (!has_ended_ && read_more()) {
      const auto before = offset_;
      if (has_headers_ && offset_ == 0 && unread_.size() == report_.file_size() &&
          finder_.is_one_odd_packet(unread_)) {
        take_packet(after_skip().size(), decoder_.decode(after_skip()));
      }
      while (take_next()) {
      }
      if (!report_.advance(offset_ - before)) {
        break;
      }
    }
    DecodeReport::Totals totals{{"packets", report_.count()}};
    for (std::size_t index = 0; index < mission::outcome_names.size(); ++index) {
      totals.emplace_back(mission::outcome_names[index],
                          report_.count(static_cast<mission::Outcome>(index)));
    }
    totals.emplace_back("stray_bytes", stray_bytes_);
    return totals;
  }

 private:
  static constexpr std::size_t max_size = mission::Database::max_packet_size;

  bool read_more() {
    std::memmove(buffer_.data(), unread_.data(), unread_.size());
    // A piece at a time, so that its items stay in the cache until they are printed.
    const auto room = std::min(buffer_.size() - unread_.size(), skip_ + max_size);
    const auto size = TEMP_FAILURE_RETRY(::read(input_.get(), &buffer_[unread_.size()], room));
    if (size < 0) {
      report_.stop("cannot read it: " + errno_text());
      return false;
    }
    has_ended_ = size == 0;
    unread_ = {buffer_.data(), unread_.size() + size};
    return true;
  }

  [[nodiscard]] std::string_view after_skip() const {
    return unread_.substr(std::min(skip_, unread_.size()));
  }

  /// False if more has to be read.
  bool take_next() {
    const auto size = next_size();
    if (!size) {
      return false;
    }
    const auto decoded = decoder_.decode(after_skip().substr(0, *size));
    if (has_headers_ && is_in_doubt(*size, decoded)) {
      const auto stray = finder_.stray_bytes(unread_, decoded.container.has_value(), has_ended_);
      if (stray != 0) {
        pass_over(stray.value_or(0));
        return stray.has_value();
      }
    }
    take_packet(*size, decoded);
    return true;
  }

  [[nodiscard]] bool is_in_doubt(std::size_t size, const mission::Decoded& decoded) const {
    return decoded.outcome != mission::Outcome::whole &&
           !(decoded.is_usable() && decoded.container &&
             long_sizes_[index_of(*decoded.container)] == size);
  }

  void pass_over(std::size_t size) {
    if (size > 0 && report_.takes_warnings()) {
      report_.warn({{report_.file()},
                    fmt::format("{} bytes from byte {} are no packet, and are passed over{}", size,
                                offset_, offset_ > 0 ? "; the packet before may be damaged" : "")});
    }
    unread_.remove_prefix(size);
    offset_ += size;
    stray_bytes_ += static_cast<std::int64_t>(size);
  }

  /// Nothing if more has to be read. At the end of the file, it may be more than there is.
  std::optional<std::size_t> next_size() {
    const auto bytes = after_skip();
    const auto size = has_headers_ ? stated_size(bytes) : size_by_container(bytes);
    if (size > 0 && size <= bytes.size()) {
      return size;
    }
    if (unread_.empty() || !(has_ended_ || bytes.size() >= 2 * max_size)) {
      return std::nullopt;
    }
    return std::max(size, bytes.size() + 1);
  }

  /// Bytes that begin no packet count as one unknown packet, up to where a known one may begin.
  std::size_t size_by_container(std::string_view bytes) {
    if (bytes.empty()) {
      return 0;
    }
    if (const auto size = decoder_.measure(bytes)) {
      return *size;
    }
    std::size_t end = 1;
    while (end < std::min(bytes.size(), max_size) && !decoder_.measure(bytes.substr(end))) {
      ++end;
    }
    if (end < bytes.size()) {
      return end < max_size && end > skip_ ? end - skip_ : end;
    }
    return has_ended_ ? end : 0;
  }

  void take_packet(std::size_t size, mission::Decoded decoded) {
    const auto bytes = after_skip().substr(0, size);
    if (decoded.outcome == mission::Outcome::too_long && decoded.container) {
      long_sizes_[index_of(*decoded.container)] = size;
    }
    if (decoded.outcome == mission::Outcome::bad_crc || !decoded.container) {
      decoded.readings = {};
    }
    if (bytes.size() < size) {
      decoded.outcome = mission::Outcome::too_short;
    }
    if (decoded.outcome != mission::Outcome::whole && report_.takes_warnings()) {
      warn(bytes.size() < size ? "the file ends within it" : trouble_of(decoded, bytes));
    }
    const auto kind = decoded.container ? index_of(*decoded.container) : report_.unknown_kind();
    if (report_.add(kind, decoded.outcome)) {
      items_.append({kind, offset_ + skip_, bytes, decoded});
    }
    const auto taken = std::min(unread_.size(), skip_ + size);
    unread_.remove_prefix(taken);
    offset_ += taken;
  }

  void warn(const std::string& trouble) {
    report_.warn(
        {{report_.file()}, fmt::format("the packet at byte {}: {}", offset_ + skip_, trouble)});
  }

  [[nodiscard]] std::string trouble_of(const mission::Decoded& decoded,
                                       std::string_view bytes) const {
    using enum mission::Outcome;
    const auto name = decoded.container ? quoted(database_[*decoded.container].name) : "any packet";
    switch (decoded.outcome) {
      case too_long:
        if (has_headers_ && stated_size(bytes) < bytes.size()) {
          return fmt::format("its header says {} bytes, but the file is one packet of {}",
                             stated_size(bytes), bytes.size());
        }
        return fmt::format("it has {} bytes, and the values of {} end after {}", bytes.size(), name,
                           (decoded.bits + 7) / 8);
      case too_short:
        return fmt::format("its {} bytes are too few for {}", bytes.size(), name);
      case bad_crc:
        return "its CRC is wrong, so its values are left out; see --crc";
      case unsupported:
        return "it is not decoded to its end" +
               (decoded.flaw != nullptr ? ", because of " + decoded.flaw->describe() : "");
      default:
        return has_headers_ && stated_size(bytes) > 0
                   ? fmt::format(
                         "the database does not describe it; it has APID {} and {} "
                         "bytes",
                         mission::space_packet::apid.get(bytes), bytes.size())
                   : fmt::format("the database does not describe its {} bytes", bytes.size());
    }
  }

  const mission::Database& database_;
  std::size_t skip_;
  bool has_headers_;  ///< Those of space packets, which tell their size.
  DecodeReport& report_;
  mission::Decoder decoder_;
  PacketFinder finder_;
  PacketItems items_;
  std::vector<std::size_t> long_sizes_;  ///< Of the last long packet of each kind.

  Descriptor input_;
  std::string buffer_ = std::string(finder_.window() + skip_ + max_size, '\0');
  std::string_view unread_ = std::string_view(buffer_).substr(0, 0);
  std::uint64_t offset_ = 0;  ///< Of `unread_` in the file.
  std::int64_t stray_bytes_ = 0;
  bool has_ended_ = false;
};

}  // namespace

int decode_packets(const Arguments& arguments, const Output& output) {
  using enum mission::Direction;
  mission::Decoder::Options options{
      .direction = arguments.has("--telecommands") ? telecommand : telemetry,
      .crc = packet_crc_of(arguments)};
  const auto skip = number_up_to(65'536, "--skip", arguments);
  const auto database = mission_database_of(arguments);
  if (arguments.has("--root")) {
    options.root = value_or_refuse(
        mission::find_container(database, options.direction, arguments.one("--root")));
  }
  std::vector<DecodeReport::Kind> kinds(database.containers.size());
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    const auto& container = database.containers[index];
    if (container.direction == options.direction && !container.is_abstract) {
      kinds[index] = {container.name, container.path};
    }
  }
  DecodeReport report(arguments, output, std::move(kinds), database.flaws);
  return report.run([&] { return PacketDecoding(database, options, skip, report).run(); });
}

}  // namespace orrery
