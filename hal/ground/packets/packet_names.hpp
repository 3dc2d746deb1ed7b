#pragma once

#include "orrery/mission/database.hpp"

namespace orrery {

struct NamedPacket {
  mission::ContainerId container;
  std::string name;  ///< Its short name; or its path, if another that goes its way has that name.
};

/// All that go one way.
std::vector<NamedPacket> named_packets(const mission::Database& database, mission::Direction way);

/// What a space packet's header says. Any other bytes give some number below 2048 too.
std::uint16_t apid_of(std::string_view packet) noexcept;

}  // namespace orrery
