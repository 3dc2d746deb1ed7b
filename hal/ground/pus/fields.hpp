#pragma once

#include <array>
#include <cassert>
#include <concepts>
#include <cstdint>
#include <span>

#include "orrery/core/bytes.hpp"

// Bytes, and the big-endian numbers in them.
namespace orrery::pus {

using Bytes = std::span<const std::uint8_t>;

/// A packet, held in place.
class Packet {
 public:
  static constexpr std::size_t capacity = 1024;

  /// There is room for it.
  template <std::unsigned_integral T>
  Packet& put(T number) noexcept {
    size_ += sizeof number;
    return put_at(size_ - sizeof number, number);
  }

  Packet& put(Bytes more) noexcept {
    for (const auto byte : more) {
      put(byte);
    }
    return *this;
  }

  template <std::unsigned_integral T>
  Packet& put_at(std::size_t offset, T number) noexcept {
    assert(offset + sizeof number <= capacity);
    store<std::endian::big>(&bytes_[offset], number);
    return *this;
  }

  [[nodiscard]] Bytes bytes() const noexcept { return Bytes(bytes_).first(size_); }

 private:
  std::size_t size_ = 0;
  std::array<std::uint8_t, capacity> bytes_{};
};

using FieldReader = ByteReader<Bytes, std::endian::big>;

}  // namespace orrery::pus
