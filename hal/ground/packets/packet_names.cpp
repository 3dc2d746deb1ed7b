#include "orrery/packets/packet_names.hpp"

#include <unordered_map>

#include "orrery/core/bytes.hpp"
#include "orrery/mission/contents.hpp"

namespace orrery {

std::vector<NamedPacket> named_packets(const mission::Database& database, mission::Direction way) {
  const auto containers = mission::packets_of(database, way);
  std::unordered_map<std::string_view, int> namesakes;
  for (const auto container : containers) {
    ++namesakes[database[container].name];
  }
  std::vector<NamedPacket> packets;
  for (const auto container : containers) {
    const auto& own = database[container];
    packets.push_back({container, namesakes[own.name] > 1 ? own.path : own.name});
  }
  return packets;
}

std::uint16_t apid_of(std::string_view packet) noexcept {
  return load<std::uint16_t, std::endian::big>(packet, 0) & 0x7FFU;
}

}  // namespace orrery
