#include "orrery/bus/encoding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/core.h>

namespace orrery::mil1553 {
namespace {

using Kind = Encoding::Kind;

constexpr unsigned bits_per_word = 16;

/// The nearest integer from `least` to `most`, in two's complement. `beyond` is `most + 1`, which
/// unlike `most` is exact as a double.
Codec::Decoded rounded_into(double number, std::int64_t least, std::uint64_t most, double beyond) {
  const auto whole = std::round(number);
  if (std::isnan(whole)) {
    return {0, false};
  }
  if (whole < static_cast<double>(least)) {
    return {static_cast<Word>(least), false};
  }
  if (whole >= beyond) {
    return {most, false};
  }
  return {
      whole < 0 ? static_cast<Word>(static_cast<std::int64_t>(whole)) : static_cast<Word>(whole),
      true};
}

}  // namespace

Result<> check_encoding(const Encoding& encoding) {
  const bool is_float = encoding.kind == Kind::floating;
  if (encoding.words != 2 && encoding.words != 4 && (is_float || encoding.words != 1)) {
    return failure("an integer takes 1, 2 or 4 words, and a float 2 or 4");
  }
  if (is_float && (encoding.width != 0 || encoding.bit != 0)) {
    return failure("a float cannot be a bit field; choose an integer encoding, or bits");
  }
  const auto bits = encoding.words * bits_per_word;
  if (encoding.bit >= bits || encoding.width > bits - encoding.bit) {
    return failure(fmt::format("a field of width {} at bit {} does not fit in {} bits",
                               std::max(encoding.width, 1U), encoding.bit, bits));
  }
  if (!std::isnormal(encoding.scale) || !std::isfinite(encoding.offset)) {
    return failure("scale and offset are finite numbers, and scale is not zero");
  }
  return {};
}

Codec::Codec(const Encoding& encoding, ValueType type)
    : encoding_(encoding),
      type_(type),
      width_(encoding.width != 0 ? encoding.width : encoding.words * bits_per_word - encoding.bit),
      mask_(~std::uint64_t{0} >> (64 - width_)),
      is_scaled_(encoding.scale != 1 || encoding.offset != 0),
      is_exact_(type == ValueType::integer && encoding.kind != Kind::floating && !is_scaled_) {}

bool Codec::put(Word value, std::span<std::uint16_t> words) const noexcept {
  const auto [raw, fits] =
      is_exact_ ? raw_of_integer(static_cast<std::int64_t>(value)) : raw_of_real(number_in(value));
  put_raw(raw & mask_, words);
  // A float has too few digits for a large integer.
  const bool may_be_rounded =
      type_ == ValueType::integer && encoding_.kind == Kind::floating && !is_scaled_;
  return fits && (!may_be_rounded || get(words).value == value);
}

bool Codec::fits(Word value) const noexcept {
  std::array<std::uint16_t, 4> words{};
  return put(value, words);
}

Codec::Decoded Codec::get(std::span<const std::uint16_t> words) const noexcept {
  using Limits = std::numeric_limits<std::int64_t>;
  const auto raw = get_raw(words);
  if (is_exact_) {
    return encoding_.kind == Kind::signed_integer
               ? Decoded{static_cast<Word>(sign_extended(raw)), true}
               : Decoded{std::min<Word>(raw, Limits::max()), raw <= Word{Limits::max()}};
  }
  const auto unscaled = real_of_raw(raw);
  const auto number = is_scaled_ ? unscaled * encoding_.scale + encoding_.offset : unscaled;
  if (type_ == ValueType::real) {
    return {std::bit_cast<Word>(number), true};
  }
  return type_ == ValueType::boolean ? Decoded{number != 0 ? 1U : 0U, true}
                                     : rounded_into(number, Limits::min(), Limits::max(), 0x1p63);
}

double Codec::number_in(Word value) const noexcept {
  return type_ == ValueType::real ? std::bit_cast<double>(value)
                                  : static_cast<double>(static_cast<std::int64_t>(value));
}

void Codec::put_raw(std::uint64_t raw, std::span<std::uint16_t> words) const noexcept {
  raw <<= encoding_.bit;
  for (unsigned index = 0; index < encoding_.words; ++index, raw >>= bits_per_word) {
    words[encoding_.is_low_word_first ? index : encoding_.words - 1 - index] |=
        static_cast<std::uint16_t>(raw);
  }
}

std::uint64_t Codec::get_raw(std::span<const std::uint16_t> words) const noexcept {
  std::uint64_t raw = 0;
  for (unsigned index = 0; index < encoding_.words; ++index) {
    raw = raw << bits_per_word |
          words[encoding_.is_low_word_first ? encoding_.words - 1 - index : index];
  }
  return raw >> encoding_.bit & mask_;
}

Codec::Decoded Codec::raw_of_real(double number) const noexcept {
  const auto raw = is_scaled_ ? (number - encoding_.offset) / encoding_.scale : number;
  if (encoding_.kind == Kind::floating) {
    const bool is_single = encoding_.words == 2;
    const double most =
        is_single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    const bool fits = !std::isfinite(number) || std::abs(raw) <= most;
    const auto nearest = fits ? raw : std::copysign(most, raw);
    return {is_single ? std::bit_cast<std::uint32_t>(static_cast<float>(nearest))
                      : std::bit_cast<Word>(nearest),
            fits};
  }
  const auto half = mask_ >> 1U;
  const auto above_half = static_cast<double>(half + 1);
  return encoding_.kind == Kind::signed_integer
             ? rounded_into(raw, static_cast<std::int64_t>(~half), half, above_half)
             : rounded_into(raw, 0, mask_, 2 * above_half);
}

Codec::Decoded Codec::raw_of_integer(std::int64_t number) const noexcept {
  const bool is_signed = encoding_.kind == Kind::signed_integer;
  const auto most = static_cast<std::int64_t>(is_signed || width_ == 64 ? mask_ >> 1U : mask_);
  const auto nearest = std::clamp<std::int64_t>(number, is_signed ? -most - 1 : 0, most);
  return {static_cast<Word>(nearest), nearest == number};
}

double Codec::real_of_raw(std::uint64_t raw) const noexcept {
  switch (encoding_.kind) {
    case Kind::signed_integer:
      return static_cast<double>(sign_extended(raw));
    case Kind::unsigned_integer:
      return static_cast<double>(raw);
    case Kind::floating:
      break;
  }
  return encoding_.words == 2 ? std::bit_cast<float>(static_cast<std::uint32_t>(raw))
                              : std::bit_cast<double>(raw);
}

std::int64_t Codec::sign_extended(std::uint64_t raw) const noexcept {
  return static_cast<std::int64_t>(raw << (64 - width_)) >> (64 - width_);
}

}  // namespace orrery::mil1553
