#pragma once

#include <cstdint>
#include <span>

#include "orrery/data/value.hpp"

namespace orrery::mil1553 {

/// How a number lies in data words. It is `raw * scale + offset`.
struct Encoding {
  enum class Kind : std::uint8_t { floating, signed_integer, unsigned_integer };

  Kind kind = Kind::floating;
  unsigned words = 2;  ///< 1, 2 or 4.
  /// An integer may be a field of `width` bits, of which the lowest is `bit`. Zero is all the rest.
  unsigned width = 0;
  unsigned bit = 0;
  double scale = 1;
  double offset = 0;
  bool is_low_word_first = false;
  bool is_default = false;  ///< Nobody chose it, so nobody has accepted what it loses.
};

Result<> check_encoding(const Encoding& encoding);

/// Converts between one type of port and one encoding. Values are as the stores keep them.
class Codec {
 public:
  struct Decoded {
    Word value;
    bool fits;  ///< Otherwise it is the nearest that the port's type holds.
  };

  /// The encoding has been checked, and the type is not text.
  Codec(const Encoding& encoding, ValueType type);

  /// Adds the value to `words`, in which its bits are zero. False if it did not fit: then it is
  /// the nearest that does, or zero for a NaN in an integer.
  bool put(Word value, std::span<std::uint16_t> words) const noexcept;

  [[nodiscard]] Decoded get(std::span<const std::uint16_t> words) const noexcept;

  /// Whether put() would find room for it.
  [[nodiscard]] bool fits(Word value) const noexcept;

  /// Sets the bits that a value takes.
  void mark(std::span<std::uint16_t> words) const noexcept { put_raw(mask_, words); }

  [[nodiscard]] const Encoding& encoding() const noexcept { return encoding_; }
  [[nodiscard]] unsigned words() const noexcept { return encoding_.words; }
  [[nodiscard]] ValueType type() const noexcept { return type_; }
  [[nodiscard]] bool is_default() const noexcept { return encoding_.is_default; }

  /// For warnings.
  [[nodiscard]] double number_in(Word value) const noexcept;

 private:
  void put_raw(std::uint64_t raw, std::span<std::uint16_t> words) const noexcept;
  [[nodiscard]] std::uint64_t get_raw(std::span<const std::uint16_t> words) const noexcept;
  [[nodiscard]] Decoded raw_of_real(double number) const noexcept;
  [[nodiscard]] Decoded raw_of_integer(std::int64_t number) const noexcept;
  [[nodiscard]] double real_of_raw(std::uint64_t raw) const noexcept;
  [[nodiscard]] std::int64_t sign_extended(std::uint64_t raw) const noexcept;

  Encoding encoding_;
  ValueType type_;
  unsigned width_;
  std::uint64_t mask_;
  bool is_scaled_;
  bool is_exact_;  ///< From integer to integer, which no double may come between.
};

}  // namespace orrery::mil1553
