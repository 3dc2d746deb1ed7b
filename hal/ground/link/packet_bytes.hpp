#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// A bus holds a packet as characters, and an Uplink and the demo as bytes.
namespace orrery {

inline std::string_view chars_of(std::span<const std::uint8_t> packet) noexcept {
  return {reinterpret_cast<const char*>(packet.data()), packet.size()};
}

inline std::span<const std::uint8_t> bytes_of(std::string_view packet) noexcept {
  return {reinterpret_cast<const std::uint8_t*>(packet.data()), packet.size()};
}

}  // namespace orrery
