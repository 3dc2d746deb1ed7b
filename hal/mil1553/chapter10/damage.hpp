#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace orrery::chapter10 {

/// A place where a recording is not whole.
struct Damage {
  enum class Kind : std::uint8_t {
    cut,
    junk,
    bad_length,
    bad_checksum,
    malformed,
    missing,
    overflow,
    unreadable,
  };

  Kind kind;
  std::uint64_t offset;    ///< In bytes from the start of the file.
  std::uint64_t size = 0;  ///< How many bytes were passed over.

  [[nodiscard]] std::string_view name() const noexcept;
  [[nodiscard]] std::string_view cause() const noexcept;

  /// "at byte 6680: a packet's checksum is wrong; 36 bytes are passed over"
  [[nodiscard]] std::string describe() const;

  bool operator==(const Damage&) const = default;
};

using DamageHandler = std::function<void(const Damage&)>;

}  // namespace orrery::chapter10
