// The part of Encoding that lies between a field's bits and its raw number.

#include "orrery/layout/raw_numbers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace orrery {
namespace {

using Kind = Encoding::Kind;
using Limits = std::numeric_limits<std::int64_t>;

/// The nearest integer from `least` to `most`, in two's complement.
[[gnu::always_inline]] inline Fit<std::uint64_t> rounded_into(double number, std::int64_t least,
                                                              std::uint64_t most) noexcept {
  if (std::abs(number) < 0x1p52) {  // Nearly all are, and so are spared a call of std::round().
    const auto nearest = static_cast<std::int64_t>(number + std::copysign(0.5 - 0x1p-54, number));
    if (nearest >= least && std::cmp_less_equal(nearest, most)) {
      return {static_cast<std::uint64_t>(nearest), true};
    }
  }
  const auto whole = std::round(number);
  // Exact: a `most` that a double cannot hold is rounded up to this power of two.
  const auto beyond = static_cast<double>(most) + 1;
  if (std::isnan(whole)) {
    return {0, false};
  }
  if (whole < static_cast<double>(least)) {
    return {static_cast<std::uint64_t>(least), false};
  }
  if (whole >= beyond) {
    return {most, false};
  }
  return {whole < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(whole))
                    : static_cast<std::uint64_t>(whole),
          true};
}

unsigned bits_of_digit(const Encoding& encoding) noexcept {
  return encoding.kind == Kind::bcd ? 8 : 4;
}

[[gnu::always_inline]] inline std::pair<std::int64_t, std::uint64_t> whole_range(
    const Encoding& encoding) noexcept {
  const auto half = encoding.mask() >> 1U;
  switch (encoding.kind) {
    case Kind::signed_integer:
      return {static_cast<std::int64_t>(~half), half};
    case Kind::sign_magnitude:
    case Kind::ones_complement:
      return {-static_cast<std::int64_t>(half), half};
    case Kind::bcd:
    case Kind::packed_bcd: {
      std::uint64_t nines = 0;
      for (unsigned bit = 0; bit < encoding.width; bit += bits_of_digit(encoding)) {
        nines = 10 * nines + 9;
      }
      return {0, nines};
    }
    default:
      return {0, encoding.mask()};
  }
}

/// `whole` is in two's complement, and in the encoding's range.
[[gnu::always_inline]] inline std::uint64_t bits_of_whole(const Encoding& encoding,
                                                          std::uint64_t whole) noexcept {
  const bool is_negative = static_cast<std::int64_t>(whole) < 0;
  switch (encoding.kind) {
    case Kind::sign_magnitude:
      return is_negative ? -whole | std::uint64_t{1} << (encoding.width - 1) : whole;
    case Kind::ones_complement:
      return (is_negative ? whole - 1 : whole) & encoding.mask();
    case Kind::bcd:
    case Kind::packed_bcd: {
      std::uint64_t digits = 0;
      for (unsigned bit = 0; whole > 0; bit += bits_of_digit(encoding), whole /= 10) {
        digits |= whole % 10 << bit;
      }
      return digits;
    }
    default:
      return whole & encoding.mask();
  }
}

Number from_bcd(std::uint64_t raw, unsigned step) noexcept {
  std::int64_t whole = 0;
  for (std::int64_t weight = 1; raw > 0; raw >>= step, weight *= 10) {
    const auto digit = static_cast<std::int64_t>(raw % (1U << step));
    if (digit > 9) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    whole += digit * weight;
  }
  return whole;
}

// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.

constexpr std::uint64_t half_sign = 0x8000;
constexpr std::uint64_t half_infinity = 0x7C00;
constexpr std::uint64_t half_nan = 0x7E00;

double from_half(std::uint64_t raw) noexcept {
  const auto rest = raw % half_sign;
  const auto binade = std::max<std::uint64_t>(rest >> 10U, 1) - 1;
  const auto size = rest < half_infinity ? std::ldexp(static_cast<double>(rest - (binade << 10U)),
                                                      static_cast<int>(binade) - 24)
                    : rest == half_infinity ? std::numeric_limits<double>::infinity()
                                            : std::numeric_limits<double>::quiet_NaN();
  return raw >= half_sign ? -size : size;
}

std::uint64_t to_half(double number) noexcept {
  const auto sign = std::signbit(number) ? half_sign : 0;
  if (!std::isfinite(number)) {
    return std::isnan(number) ? half_nan : sign | half_infinity;
  }
  const auto binade = std::ilogb(std::max(std::abs(number), 0x1p-14)) + 14;
  const auto steps = std::nearbyint(std::ldexp(std::abs(number), 24 - binade));
  return sign | static_cast<std::uint64_t>(binade * 1024 + steps);
}

// MIL-STD-1750A: 24 bits of a fraction, 8 of an exponent, and in 48 bits 16 more of the fraction.
// Both are in two's complement.

double from_1750a(std::uint64_t raw, unsigned width) noexcept {
  const auto bits = raw << (48 - width);
  const auto fraction = static_cast<std::int64_t>(bits >> 24U << 40U | (bits & 0xFFFFU) << 24U);
  return std::ldexp(static_cast<double>(fraction), static_cast<std::int8_t>(bits >> 16U) - 63);
}

std::uint64_t to_1750a(double number, unsigned width) noexcept {
  const int places = static_cast<int>(width) - 9;
  int exponent = 0;
  auto fraction = std::frexp(number, &exponent);
  fraction = std::ldexp(std::nearbyint(std::ldexp(fraction, places)), -places);
  // The two highest bits of a normalised fraction differ.
  if (fraction == 1) {
    fraction = 0.5;
    ++exponent;
  } else if (fraction == -0.5) {
    fraction = -1;
    --exponent;
  }
  if (exponent < -128) {
    return 0;
  }
  const auto bits = static_cast<std::uint64_t>(static_cast<std::int64_t>(fraction * 0x1p39));
  const std::uint64_t power = static_cast<std::uint8_t>(exponent);
  return ((bits >> 16U & 0xFFFFFFU) << 24U | power << 16U | (bits & 0xFFFFU)) >> (48 - width);
}

Fit<std::uint64_t> as_float(const Encoding& encoding, double raw) noexcept {
  const auto [least, most] = encoding.raw_range();
  const bool is_ieee = encoding.kind == Kind::floating;
  const bool fits = (least <= raw && raw <= most) || (is_ieee && !std::isfinite(raw));
  const auto nearest = fits ? raw : std::isnan(raw) ? 0 : std::clamp(raw, least, most);
  return {!is_ieee               ? to_1750a(nearest, encoding.width)
          : encoding.width == 16 ? to_half(nearest)
          : encoding.width == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(nearest))
                                 : std::bit_cast<std::uint64_t>(nearest),
          fits};
}

}  // namespace

Fit<std::int64_t> integer_of(const Number& number) noexcept {
  if (const auto* integer = std::get_if<std::int64_t>(&number)) {
    return {*integer, true};
  }
  const auto [bits, fits] = rounded_into(real_of(number), Limits::min(), Limits::max());
  return {static_cast<std::int64_t>(bits), fits};
}

std::pair<double, double> Encoding::raw_range() const noexcept {
  if (kind == Kind::mil_1750a) {
    return {-0x1p127, 0x1p127 - (width == 32 ? 0x1p104 : 0x1p88)};
  }
  if (kind == Kind::floating) {
    const double most = width == 16   ? 65504
                        : width == 32 ? double{std::numeric_limits<float>::max()}
                                      : std::numeric_limits<double>::max();
    return {-most, most};
  }
  const auto [least, most] = whole_range(*this);
  return {static_cast<double>(least), static_cast<double>(most)};
}

Number Encoding::rare_raw_number(std::uint64_t raw) const noexcept {
  const auto half = mask() >> 1U;
  switch (kind) {
    case Kind::floating:
      return from_half(raw);
    case Kind::mil_1750a:
      return from_1750a(raw, width);
    case Kind::sign_magnitude:
      return static_cast<std::int64_t>(raw > half ? -(raw & half) : raw);
    case Kind::ones_complement:
      return static_cast<std::int64_t>(raw > half ? raw - mask() : raw);
    default:
      return from_bcd(raw, bits_of_digit(*this));
  }
}

Fit<std::uint64_t> bits_of_raw(const Encoding& encoding, double raw) noexcept {
  if (encoding.is_float()) {
    return as_float(encoding, raw);
  }
  const auto [least, most] = whole_range(encoding);
  const auto [nearest, fits] = rounded_into(raw, least, most);
  return {bits_of_whole(encoding, nearest), fits};
}

Fit<std::uint64_t> Encoding::encode_raw(const Number& raw) const noexcept {
  const auto* integer = std::get_if<std::int64_t>(&raw);
  if (integer == nullptr) {
    return bits_of_raw(*this, real_of(raw));
  }
  if (is_float()) {
    auto encoded = as_float(*this, real_of(raw));
    // A float has too few digits for a large integer.
    encoded.fits &= integer_of(raw_number(encoded.value)).value == *integer;
    return encoded;
  }
  const auto [least, most] = whole_range(*this);
  const auto nearest = std::clamp(
      *integer, least, static_cast<std::int64_t>(std::min<std::uint64_t>(most, Limits::max())));
  return {bits_of_whole(*this, static_cast<std::uint64_t>(nearest)), nearest == *integer};
}

}  // namespace orrery
