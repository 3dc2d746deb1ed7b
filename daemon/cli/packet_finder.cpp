#include "daemon/cli/packet_finder.hpp"

#include "orrery/mission/survey.hpp"

namespace orrery {
namespace {

namespace header = mission::space_packet;

bool can_be_header(std::string_view packet) {
  return packet.size() < header::header_size || header::version.get(packet) == 0;
}

bool is_usual_header(std::string_view packet) {
  return packet.size() >= header::header_size && header::version.get(packet) == 0 &&
         header::flags.get(packet) == header::unsegmented;
}

}  // namespace

std::optional<std::size_t> PacketFinder::stray_bytes(std::string_view bytes, bool is_known,
                                                     bool has_ended) {
  const auto packet = after_skip(bytes);
  if (packet.size() < header::header_size ||
      ((is_known || is_usual_header(packet)) && leads_on(bytes, is_known ? 1 : 2, has_ended))) {
    return 0;
  }
  // What can be a packet is taken for one, unless a good one begins inside it.
  const bool can_be_packet = is_known || can_be_header(packet);
  const auto end =
      skip_ + (can_be_packet ? header::stated_size(packet) : mission::Database::max_packet_size);
  const bool has_all = has_ended || bytes.size() >= window();
  if (!has_all && can_be_packet && bytes.size() < end + skip_ + header::header_size) {
    return std::nullopt;
  }
  if (can_be_packet && end < bytes.size() && is_usual_header(packet) &&
      begins_good_packet(bytes.substr(end), has_ended)) {
    return 0;
  }
  for (std::size_t start = 1; start <= end && start < bytes.size(); ++start) {
    if (begins_good_packet(bytes.substr(start), has_ended)) {
      return can_be_packet && start == end ? 0 : start;
    }
  }
  if (!has_all) {
    return std::nullopt;
  }
  return can_be_packet ? 0 : std::min(end, bytes.size());
}

bool PacketFinder::is_one_odd_packet(std::string_view bytes) {
  const auto packet = after_skip(bytes);
  const auto size = header::stated_size(packet);
  if (size == 0 || size >= packet.size() || leads_on(bytes, 2, true) ||
      trial().decode(packet.substr(0, size)).is_usable()) {
    return false;
  }
  constexpr std::size_t crc_size = 2;
  const auto all = trial().decode(packet);
  return all.is_usable() && (all.bits + 7) / 8 + crc_size >= packet.size();
}

/// Whether the first length leads to so many usual headers, one after another, or to the end.
bool PacketFinder::leads_on(std::string_view bytes, int headers, bool has_ended) const {
  for (; headers > 0; --headers) {
    const auto size = skip_ + header::stated_size(after_skip(bytes));
    if (size >= bytes.size()) {
      return has_ended && size == bytes.size();
    }
    bytes.remove_prefix(size);
    if (!is_usual_header(after_skip(bytes))) {
      return false;
    }
  }
  return true;
}

bool PacketFinder::begins_good_packet(std::string_view bytes, bool has_ended) {
  const auto packet = after_skip(bytes);
  const auto size = header::stated_size(packet);
  if (size == 0 || size > packet.size() || !can_be_header(packet) ||
      !(is_usual_header(packet) || can_be_header(after_skip(packet.substr(size))))) {
    return false;
  }
  const auto decoded = trial().decode(packet.substr(0, size));
  return decoded.outcome == mission::Outcome::whole ||
         (decoded.is_usable() && is_usual_header(packet) && leads_on(bytes, 2, has_ended));
}

mission::Decoder& PacketFinder::trial() {
  return trial_ ? *trial_ : trial_.emplace(database_, options_);
}

}  // namespace orrery
