#include "orrery/obc/value_field.hpp"

#include <cmath>

namespace orrery::obc {
namespace {

Encoding converted(Encoding encoding, const UnitConversion& conversion) {
  const auto stretch = [&](double& factor) {
    factor = factor * conversion.multiplier / conversion.divisor;
  };
  if (!encoding.polynomial.empty()) {
    std::ranges::for_each(encoding.polynomial, stretch);
    encoding.polynomial.front() += conversion.offset;
  } else if (!encoding.points.empty()) {
    for (auto& [raw, value] : encoding.points) {
      value = conversion.apply(value);
    }
  } else {
    stretch(encoding.scale);
    encoding.offset = conversion.apply(encoding.offset);
  }
  return encoding;
}

}  // namespace

ValueField ValueField::of(const Slot& slot) {
  using enum Encoding::Kind;
  const auto type = slot.port.type;
  if (const auto& encoding = slot.definition->encoding) {
    const auto conversion = find_conversion({slot.definition->unit}, slot.measure());
    return {type, converted(*encoding, conversion.value_or(UnitConversion()))};
  }
  if (type == ValueType::boolean) {
    return {type, {unsigned_integer, 8}};
  }
  return {type, {type == ValueType::real ? floating : signed_integer, 64}};
}

bool ValueField::put(pus::Packet& packet, const Value& value) const noexcept {
  const auto* integer = std::get_if<std::int64_t>(&value);
  const auto [raw, fits] =
      encoding.encode(integer != nullptr ? Number(*integer) : Number(number_of(value).value_or(0)));
  for (auto left = size(); left > 0; --left) {
    packet.put(static_cast<std::uint8_t>(raw >> 8 * (left - 1)));
  }
  return fits;
}

std::optional<Value> ValueField::take(pus::FieldReader& fields) const noexcept {
  std::uint64_t raw = 0;
  for (const auto byte : fields.take_bytes(size())) {
    raw = raw << 8U | byte;
  }
  if (raw > encoding.mask()) {
    return std::nullopt;
  }
  const auto number = encoding.decode(raw);
  const auto real = real_of(number);
  if (type == ValueType::boolean) {
    return real != 0;
  }
  // A calibration can miss a whole number by its rounding.
  const auto [whole, fits] = integer_of(number);
  const bool is_whole = fits && std::abs(real - static_cast<double>(whole)) < 1e-6;
  return type == ValueType::integer && is_whole ? Value(whole) : Value(real);
}

}  // namespace orrery::obc
