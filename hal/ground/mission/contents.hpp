#pragma once

#include "orrery/mission/database.hpp"

// What can be told of a database without a packet.
namespace orrery::mission {

/// Of a container, with those that it includes written out, and each repeat counted once.
inline constexpr std::size_t max_entries = 100'000;
/// In one packet.
inline constexpr std::size_t max_values = 131'072;
/// The entries, repeats and comparisons that one packet may take, in all containers that are tried.
inline constexpr std::size_t max_work = 1'000'000;

/// A reader calls it last. It turns loops and nesting beyond the limits into flaws.
void settle(Database& database);

/// By its name or its path. The error suggests others.
Result<ContainerId> find_container(const Database& database, Direction direction,
                                   std::string_view name);

/// The containers that a whole packet can be: neither abstract, nor only a part of others.
std::vector<ContainerId> packets_of(const Database& database, Direction direction);

/// One parameter of a kind of packet.
struct Field {
  ParameterId parameter;
  /// Its short name; or its path, if another parameter of this packet has that name.
  std::string name;
  bool is_list = false;
  std::optional<std::size_t> count = 1;  ///< Nothing if that depends on the packet.
  bool is_optional = false;              ///< It has a condition.
  /// Nobody chooses it in a packet that is sent: a criterion fixes it, or it is a space packet's
  /// length, sequence count or CRC.
  bool is_fixed = false;
};

/// In order, from the root on, each once, and without the hidden ones. `crc` takes the place of
/// what the database says.
std::vector<Field> fields_of(const Database& database, ContainerId container,
                             std::optional<PacketCrc> crc = {});

/// What the database says outright, by way of its bases.
std::optional<bool> said_to_be_space_packet(const Database& database, ContainerId container);

/// Whether it begins with the header of a CCSDS space packet. docs/xtce.md has the rule.
bool is_space_packet(const Database& database, ContainerId container);

/// What the database says, by way of its bases.
PacketCrc crc_of(const Database& database, ContainerId container);

}  // namespace orrery::mission
