#include "orrery/core/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

__extension__ using Wide = __int128;

struct Unit {
  std::string_view name;
  Duration length;
};

// The micro sign and the Greek mu look alike, and keyboards give either.
constexpr std::array<Unit, 10> units{{{"", 1s},
                                      {"ns", 1ns},
                                      {"us", 1us},
                                      {"\u00b5s", 1us},
                                      {"\u03bcs", 1us},
                                      {"ms", 1ms},
                                      {"s", 1s},
                                      {"min", 1min},
                                      {"h", 1h},
                                      {"d", 24h}}};

// No whole number of nanoseconds needs more in any unit, and this many times a day fits in Wide.
constexpr std::size_t max_significant_digits = 24;

/// `digits * 10^exponent`, where `digits` has no zero at either end.
struct Decimal {
  bool negative = false;
  std::string digits;
  std::int64_t exponent = 0;
};

bool take(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

bool take_sign(std::string_view& text) {
  return !take(text, '+') && take(text, '-');
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<Decimal> take_decimal(std::string_view& text) {
  Decimal number{.negative = take_sign(text)};
  number.digits = take_digits(text);
  if (take(text, '.')) {
    const auto fraction = take_digits(text);
    number.digits += fraction;
    number.exponent -= std::ssize(fraction);
  }
  if (number.digits.empty()) {
    return std::nullopt;
  }
  if (take(text, 'e') || take(text, 'E')) {
    const bool negative = take_sign(text);
    const auto digits = take_digits(text);
    if (digits.empty()) {
      return std::nullopt;
    }
    int power = std::numeric_limits<int>::max();  // Stands if the digits overflow.
    std::from_chars(digits.data(), digits.data() + digits.size(), power);
    number.exponent += negative ? -power : power;
  }
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  for (; number.digits.ends_with('0'); ++number.exponent) {
    number.digits.pop_back();
  }
  return number;
}

Attempt<Duration> scale(const Decimal& number, Duration unit) {
  constexpr Wide longest = Duration::max().count();
  const auto too_long = refusal("is too long; the limit is 292 years");
  const auto too_fine = refusal("is not a whole number of nanoseconds");
  if (number.digits.empty()) {
    return 0ns;
  }
  if (number.digits.size() > max_significant_digits) {
    return number.exponent < 0 ? too_fine : too_long;
  }
  Wide count = 0;
  for (const char digit : number.digits) {
    count = count * 10 + (digit - '0');
  }
  count *= unit.count();
  for (auto power = number.exponent; power < 0; ++power, count /= 10) {
    if (count % 10 != 0) {
      return too_fine;
    }
  }
  for (auto power = number.exponent; power > 0 && count <= longest; --power) {
    count *= 10;
  }
  if (count > longest) {
    return too_long;
  }
  return Duration(static_cast<std::int64_t>(number.negative ? -count : count));
}

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  auto rest = trimmed(text);
  const auto number = take_decimal(rest);
  if (rest.starts_with(',')) {
    return failure(quoted(text) + " is not a time; write a decimal point, not a comma");
  }
  const auto* unit = std::ranges::find(units, trimmed(rest), &Unit::name);
  if (!number || unit == units.end()) {
    return failure(quoted(text) +
                   " is not a time; write seconds, or a number with ns, us, ms, s, min, h or d");
  }
  const auto duration = scale(*number, unit->length);
  if (!duration) {
    return failure("the time " + quoted(text) + " " + std::string(duration.error()));
  }
  return *duration;
}

std::string format_seconds(Duration duration) {
  constexpr std::uint64_t second = 1'000'000'000;
  const auto bits = static_cast<std::uint64_t>(duration.count());
  const auto magnitude = duration < 0ns ? 0 - bits : bits;
  std::array<char, 24> text{'-'};
  auto* end = std::to_chars(&text[duration < 0ns ? 1 : 0], text.end(), magnitude / second).ptr;
  if (magnitude % second != 0) {
    auto* point = end;
    end = std::to_chars(point, text.end(), second + magnitude % second).ptr;
    *point = '.';
    while (end[-1] == '0') {
      --end;
    }
  }
  return {text.data(), end};
}

std::string format_rounded(Duration duration) {
  auto amount = static_cast<double>(duration.count());
  for (const std::string_view unit : {" ns", " us", " ms", " s"}) {
    if (std::abs(amount) < 999.5) {
      std::array<char, 16> digits{};
      std::to_chars(digits.begin(), digits.end(), amount, std::chars_format::general, 3);
      return std::string(digits.data()).append(unit);
    }
    amount /= 1000;
  }
  return std::to_string(std::chrono::round<std::chrono::seconds>(duration).count()) + " s";
}

}  // namespace orrery
