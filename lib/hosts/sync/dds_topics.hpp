#pragma once

#include <algorithm>
#include <cctype>
#include <random>
#include <span>

#include <svf_sim.h>

#include "orrery/sync/dds_domain.hpp"

// The topics of svf_sim.idl, and the values that go in their samples.

namespace orrery::dds {

inline Topic<svf_Roster> roster_topic() {
  return {"SVF/Sim/Roster", &svf_Roster_desc};
}

inline Topic<svf_Tick> tick_topic() {
  return {"SVF/Sim/Tick", &svf_Tick_desc};
}

/// A topic's name has no "-" or ".". Two ids may thus share one, and then the seat tells them
/// apart.
inline Topic<svf_Ready> ready_topic(std::string model_id) {
  std::ranges::replace_if(
      model_id, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return {"SVF/Sim/Ready/" + model_id, &svf_Ready_desc};
}

/// An incarnation or a token.
inline std::uint64_t random_id() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>(1)(random);
}

/// For writing only, which changes nothing though the C type is not const.
inline dds_sequence_octet lend(std::span<const std::byte> bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  return {size, size, reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data())), false};
}

inline std::span<const std::byte> bytes_of(const dds_sequence_octet& sequence) {
  return std::as_bytes(std::span(sequence._buffer, sequence._length));
}

}  // namespace orrery::dds
