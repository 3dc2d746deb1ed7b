#include "orrery/chapter10/date.hpp"

#include <fmt/core.h>

#include "orrery/core/calendar.hpp"

namespace orrery::chapter10 {
namespace {

// The first word of a time packet. Decimal digits follow it, four bits to each.
constexpr std::uint32_t time_code_mask = 0xF0;  ///< All set: there is no time.
constexpr std::uint32_t real_time_clock = 0x30;
constexpr std::uint32_t in_leap_year = 1U << 8U;
constexpr std::uint32_t has_month_and_year = 1U << 9U;

/// -1 if a digit is none.
int from_decimal_digits(unsigned digits) {
  int number = 0;
  for (int weight = 1; digits != 0; digits >>= 4U, weight *= 10) {
    if ((digits & 15U) > 9) {
      return -1;
    }
    number += weight * static_cast<int>(digits & 15U);
  }
  return number;
}

std::uint32_t to_decimal_digits(std::int64_t number) {
  std::uint32_t digits = 0;
  for (unsigned shift = 0; number != 0; number /= 10, shift += 4) {
    digits |= static_cast<std::uint32_t>(number % 10) << shift;
  }
  return digits;
}

}  // namespace

std::string Date::text() const {
  auto text = format_date(time);
  if (has_year) {
    return text;
  }
  text.pop_back();
  return fmt::format("{:03}:{}", floor<std::chrono::days>(time.time_since_epoch()).count() + 1,
                     text.substr(text.find('T') + 1));
}

std::optional<Date> read_date(std::string_view data) noexcept {
  using namespace std::chrono;
  if (data.size() < 10) {
    return std::nullopt;
  }
  const auto kind = load<std::uint32_t>(data, 0);
  const bool has_year = (kind & has_month_and_year) != 0;
  bool is_good = (kind & time_code_mask) != time_code_mask && (!has_year || data.size() >= 12);
  const auto field = [&](std::size_t at, unsigned shift, unsigned mask, int least, int most) {
    const int number =
        is_good ? from_decimal_digits(load<std::uint16_t>(data, at) >> shift & mask) : least;
    is_good = is_good && number >= least && number <= most;
    return is_good ? number : least;
  };
  const Duration time = Centiseconds(field(4, 0, 0x7FFF, 0, 6099)) +  // With a leap second.
                        minutes(field(6, 0, 0x7F, 0, 59)) + hours(field(6, 8, 0x3F, 0, 23));
  // A clock that was never set begins at day 0.
  const year_month_day date = has_year
                                  ? year(field(10, 0, 0x3FFF, 1950, 2200)) /
                                        field(8, 8, 0x1F, 1, 12) / field(8, 0, 0xFF, 1, 31)
                                  : year_month_day(sys_days(days(field(8, 0, 0x3FF, 0, 366) - 1)));
  return is_good && date.ok() ? std::optional(Date{sys_days(date) + time, has_year}) : std::nullopt;
}

std::array<char, 12> write_date(Centiseconds since_1970) noexcept {
  using namespace std::chrono;
  const auto midnight = floor<days>(since_1970);
  const year_month_day date{sys_days(midnight)};
  const hh_mm_ss time(since_1970 - midnight);
  std::array<char, 12> data{};
  store(data.data(),
        real_time_clock | has_month_and_year | (date.year().is_leap() ? in_leap_year : 0));
  store(&data[4], to_decimal_digits(time.hours().count()) << 24U |
                      to_decimal_digits(time.minutes().count()) << 16U |
                      to_decimal_digits(time.seconds().count()) << 8U |
                      to_decimal_digits(time.subseconds().count()));
  store(&data[8], to_decimal_digits(static_cast<int>(date.year())) << 16U |
                      to_decimal_digits(static_cast<unsigned>(date.month())) << 8U |
                      to_decimal_digits(static_cast<unsigned>(date.day())));
  return data;
}

}  // namespace orrery::chapter10
