#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>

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
    for (std::size_t index = 0; index < sizeof number; ++index) {
      bytes_.at(offset + index) =
          static_cast<std::uint8_t>(number >> (8 * (sizeof number - 1 - index)));
    }
    return *this;
  }

  [[nodiscard]] Bytes bytes() const noexcept { return Bytes(bytes_).first(size_); }

 private:
  std::size_t size_ = 0;
  std::array<std::uint8_t, capacity> bytes_{};
};

/// Reads one field after another. Past the end it reads zeros, and remembers that it did.
class FieldReader {
 public:
  explicit FieldReader(Bytes bytes) noexcept : rest_(bytes) {}

  template <std::unsigned_integral T>
  T take() noexcept {
    if (rest_.size() < sizeof(T)) {
      rest_ = {};
      ran_short_ = true;
      return 0;
    }
    std::uint64_t number = 0;
    for (const auto byte : rest_.first(sizeof(T))) {
      number = number << 8U | byte;
    }
    rest_ = rest_.subspan(sizeof(T));
    return static_cast<T>(number);
  }

  [[nodiscard]] Bytes rest() const noexcept { return rest_; }
  [[nodiscard]] bool ran_short() const noexcept { return ran_short_; }

  /// Whether the fields that were read are exactly those that were there.
  [[nodiscard]] bool fitted() const noexcept { return !ran_short_ && rest_.empty(); }

 private:
  Bytes rest_;
  bool ran_short_ = false;
};

}  // namespace orrery::pus
