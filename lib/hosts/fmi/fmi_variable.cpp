#include "orrery/fmi/fmi_variable.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

template <class T>
constexpr std::pair<std::int64_t, std::int64_t> range_of{std::numeric_limits<T>::min(),
                                                         std::numeric_limits<T>::max()};

std::pair<std::int64_t, std::int64_t> range_of_type(FmiType type) {
  switch (type) {
    case FmiType::int8:
      return range_of<std::int8_t>;
    case FmiType::uint8:
      return range_of<std::uint8_t>;
    case FmiType::int16:
      return range_of<std::int16_t>;
    case FmiType::uint16:
      return range_of<std::uint16_t>;
    case FmiType::int32:
      return range_of<std::int32_t>;
    case FmiType::uint32:
      return range_of<std::uint32_t>;
    case FmiType::uint64:
      return {0, range_of<std::int64_t>.second};
    default:
      return range_of<std::int64_t>;
  }
}

Result<FmiValue> find_item(const std::vector<FmiVariable::Item>& items, std::string_view text) {
  const auto number = parse_integer(text);
  std::vector<std::string> listed;
  Suggestion suggestion(text);
  for (const auto& [name, value] : items) {
    if (name == text || number == value) {
      return value;
    }
    suggestion.consider(name);
    listed.push_back(fmt::format("{} ({})", quoted(name), value));
  }
  return failure(fmt::format("{} is not one of {}{}", quoted(text), fmt::join(listed, ", "),
                             suggestion.hint()));
}

Result<> check_limits(const FmiVariable& variable, const FmiValue& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    if (const auto [least, most] = variable.integer_range(); *integer < least || *integer > most) {
      return failure(fmt::format("{} is not between {} and {}", *integer, least, most));
    }
  } else if (const auto* real = std::get_if<double>(&value)) {
    if (variable.min && !(*real >= std::get<double>(*variable.min))) {
      return failure(fmt::format("{} is below the minimum of {}", format_real(*real),
                                 format_real(std::get<double>(*variable.min))));
    }
    if (variable.max && !(*real <= std::get<double>(*variable.max))) {
      return failure(fmt::format("{} is above the maximum of {}", format_real(*real),
                                 format_real(std::get<double>(*variable.max))));
    }
    if (variable.type == FmiType::float32 && std::isfinite(*real) &&
        std::isinf(static_cast<float>(*real))) {
      return failure(format_real(*real) + " is too large for a Float32");
    }
  }
  return {};
}

/// Positive if the range allows, since many generators refuse any other seed.
std::int64_t seed_between(std::int64_t least, std::int64_t most, std::uint64_t bits) {
  least = most > 1 ? std::max<std::int64_t>(least, 1) : least;
  const auto count = static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least) + 1;
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(least) + bits % count);
}

/// A generator keeps only the whole part of a float seed, in 32 bits; unless it wants a fraction.
double real_seed(const FmiVariable& variable, std::uint64_t bits) {
  const auto [low, high] = variable.real_range();
  const double largest = variable.type == FmiType::float32 ? 0x1p24 : 0x1p31 - 1;
  const double least = std::ceil(std::max(low, -largest));
  const double most = std::floor(std::min(high, largest));
  if (most - least > 1) {
    return static_cast<double>(
        seed_between(static_cast<std::int64_t>(least), static_cast<std::int64_t>(most), bits));
  }
  const double from = std::isfinite(low) ? low : high - largest;
  const double to = std::isfinite(high) ? high : low + largest;
  return std::lerp(from, to, static_cast<double>(bits >> 11U) * 0x1p-53);
}

}  // namespace

Value port_value(const FmiValue& value) {
  return std::visit(
      []<class T>(const T& held) {
        return Value(std::conditional_t<std::same_as<T, std::string>, FixedText, T>(held));
      },
      value);
}

FmiValue fmi_value(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> FmiValue {
        if constexpr (std::same_as<T, FixedText>) {
          return std::string(held.view());
        } else {
          return held;
        }
      },
      value);
}

ValueType FmiVariable::port_type() const {
  if (type <= FmiType::float64) {
    return ValueType::real;
  }
  if (type <= FmiType::uint64) {
    return ValueType::integer;
  }
  return type == FmiType::boolean ? ValueType::boolean : ValueType::text;
}

std::pair<double, double> FmiVariable::real_range() const {
  constexpr auto infinity = std::numeric_limits<double>::infinity();
  return {std::get<double>(min.value_or(-infinity)), std::get<double>(max.value_or(infinity))};
}

std::pair<std::int64_t, std::int64_t> FmiVariable::integer_range() const {
  auto [least, most] = range_of_type(type);
  if (!items.empty()) {
    least = std::ranges::min(items, {}, &Item::value).value;
    most = std::ranges::max(items, {}, &Item::value).value;
  }
  least = min ? std::clamp(std::get<std::int64_t>(*min), least, most) : least;
  most = max ? std::clamp(std::get<std::int64_t>(*max), least, most) : most;
  return {least, most};
}

Result<FmiValue> FmiVariable::parse(std::string_view text) const {
  return port_type() == ValueType::text ? FmiValue(std::string(text))
                                        : parse_value(port_type(), text).map(fmi_value);
}

Result<FmiValue> FmiVariable::parse_setting(std::string_view text) const {
  return (items.empty() ? parse(text) : find_item(items, text)).and_then([&](FmiValue value) {
    return check_limits(*this, value).map([&] { return value; });
  });
}

std::optional<FmiValue> FmiVariable::seed_from(std::uint64_t bits) const {
  if (port_type() == ValueType::real) {
    return real_seed(*this, bits);
  }
  if (port_type() == ValueType::integer && items.empty()) {
    const auto [least, most] = integer_range();
    return seed_between(least, most, bits);
  }
  return type == FmiType::string ? std::optional(std::to_string(bits)) : std::nullopt;
}

}  // namespace orrery
