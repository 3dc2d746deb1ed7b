#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "orrery/core/result.hpp"

namespace orrery {

/// A whole number stays one, since a double cannot hold them all.
using Number = std::variant<double, std::int64_t>;

inline double real_of(const Number& number) noexcept {
  const auto* real = std::get_if<double>(&number);
  return real != nullptr ? *real : static_cast<double>(*std::get_if<std::int64_t>(&number));
}

template <class T>
struct Fit {
  T value;
  bool fits;  ///< Otherwise it is the nearest that does, or zero for a NaN.
};

/// The nearest whole number.
Fit<std::int64_t> integer_of(const Number& number) noexcept;

/// What a field's raw bits mean. The value is `raw * scale + offset`, or that of a calibration.
struct Encoding {
  enum class Kind : std::uint8_t {
    unsigned_integer,
    signed_integer,  ///< Two's complement.
    floating,        ///< IEEE 754, of 16, 32 or 64 bits.
    sign_magnitude,
    ones_complement,
    bcd,         ///< A decimal digit in each byte.
    packed_bcd,  ///< One in each half.
    mil_1750a,   ///< A float of 32 or 48 bits.
  };

  /// One step of a formula in postfix order: it pushes a number, or applies an operator.
  struct Term {
    /// "raw", "number", or as XTCE spells it: "+", "^", "ln".
    std::string operation;
    double number = 0;
  };

  Kind kind = Kind::unsigned_integer;
  unsigned width = 8;
  double scale = 1;
  double offset = 0;
  std::vector<double> polynomial{};  ///< The coefficients of 1, raw, raw squared and so on.
  /// Raw values in ascending order, each with its value. Straight lines join them, and go on beyond
  /// the ends.
  std::vector<std::pair<double, double>> points{};
  bool has_steps = false;    ///< A point's value holds up to the next point.
  bool extrapolates = true;  ///< Otherwise a raw value beyond the points has no value.
  /// The value is 1 over this polynomial in the raw value's natural logarithm.
  std::vector<double> logarithmic{};
  std::vector<Term> formula{};

  [[nodiscard]] Result<> check() const;

  /// Whether each value has one raw value. Otherwise encode() takes one of those that it has.
  [[nodiscard]] bool is_invertible() const;

  [[nodiscard]] bool is_float() const noexcept {
    return kind == Kind::floating || kind == Kind::mil_1750a;
  }

  /// Whether the value is the raw number.
  [[nodiscard]] bool is_plain() const noexcept {
    return scale == 1 && offset == 0 && !is_calibrated();
  }

  /// Whether decode() gives whole numbers.
  [[nodiscard]] bool is_integer() const noexcept { return !is_float() && is_plain(); }

  // For an encoding that has been checked.

  [[nodiscard]] std::uint64_t mask() const noexcept { return ~std::uint64_t{0} >> (64 - width); }

  /// The least raw number and the greatest that is finite.
  [[nodiscard]] std::pair<double, double> raw_range() const noexcept;

  /// The bits as a number, before any scaling. One above the range of int64 becomes a double, and
  /// BCD with a digit above 9 a NaN.
  [[nodiscard]] Number raw_number(std::uint64_t raw) const noexcept;
  /// A NaN if the calibration gives that raw number no value.
  [[nodiscard]] Number decode(std::uint64_t raw) const noexcept;

  [[nodiscard]] Fit<std::uint64_t> encode_raw(const Number& raw) const noexcept;
  [[nodiscard]] Fit<std::uint64_t> encode(const Number& value) const noexcept;

 private:
  [[nodiscard]] bool is_calibrated() const noexcept {
    return !polynomial.empty() || !points.empty() || !logarithmic.empty() || !formula.empty();
  }
  [[nodiscard]] Number rare_raw_number(std::uint64_t raw) const noexcept;
  [[nodiscard]] double calibrated(double raw) const noexcept;
};

// A variant that is returned from a call goes through memory, which costs more than the work.

[[gnu::always_inline]] inline Number Encoding::raw_number(std::uint64_t raw) const noexcept {
  if (kind == Kind::unsigned_integer) {
    return std::in_range<std::int64_t>(raw) ? Number(static_cast<std::int64_t>(raw))
                                            : Number(static_cast<double>(raw));
  }
  if (kind == Kind::signed_integer) {
    return static_cast<std::int64_t>(raw << (64 - width)) >> (64 - width);
  }
  if (kind == Kind::floating && width != 16) {
    return width == 32 ? double{std::bit_cast<float>(static_cast<std::uint32_t>(raw))}
                       : std::bit_cast<double>(raw);
  }
  const auto rare = rare_raw_number(raw);
  const auto* whole = std::get_if<std::int64_t>(&rare);
  return whole != nullptr ? Number(*whole) : Number(real_of(rare));
}

[[gnu::always_inline]] inline Number Encoding::decode(std::uint64_t raw) const noexcept {
  if (is_plain()) {
    return raw_number(raw);
  }
  const auto real = real_of(raw_number(raw));
  return is_calibrated() ? calibrated(real) : real * scale + offset;
}

}  // namespace orrery
