#include "orrery/core/calendar.hpp"

#include <optional>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

using namespace std::chrono;

Duration saturating_sum(Duration a, Duration b) {
  Duration::rep sum = 0;
  if (__builtin_add_overflow(a.count(), b.count(), &sum)) {
    return b > 0ns ? Duration::max() : Duration::min();
  }
  return Duration(sum);
}

/// Takes the fields of a date from the front of a text, and remembers any that is wrong.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  bool skip(std::string_view any_of) {
    const bool found = !rest_.empty() && any_of.find(rest_.front()) != std::string_view::npos;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  int number(std::size_t digits, int most, std::string_view then = "") {
    int value = 0;
    for (std::size_t i = 0; i < digits && good_; ++i) {
      const int digit = rest_.empty() ? 0 : rest_.front() - '0';
      good_ = skip("0123456789");
      value = value * 10 + digit;
    }
    good_ = good_ && value <= most && (then.empty() || skip(then));
    return value;
  }

  Duration fraction() {
    Duration sum = 0ns;
    for (Duration place = 100ms; place > 0ns && rest_.find_first_of("0123456789") == 0;
         place /= 10) {
      sum += place * number(1, 9);
    }
    return sum;
  }

  [[nodiscard]] bool complete() const { return good_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool good_ = true;
};

/// The colon may be missing, as it is in the zone that strftime writes.
Duration hours_and_minutes(Fields& fields) {
  const hours hour(fields.number(2, 23));
  fields.skip(":");
  return hour + minutes(fields.number(2, 59));
}

Duration utc_time_of_day(Fields& fields) {
  auto time = hours_and_minutes(fields);
  if (fields.skip(":")) {
    time += seconds(fields.number(2, 59));
    time += fields.skip(".") ? fields.fraction() : 0ns;
  }
  if (fields.skip("+")) {
    return time - hours_and_minutes(fields);
  }
  if (fields.skip("-")) {
    return time + hours_and_minutes(fields);
  }
  fields.skip("Zz");
  return time;
}

std::string two_digits(std::int64_t number) {
  return std::to_string(100 + number).substr(1);
}

}  // namespace

Duration Calendar::epoch_time(SimTime time) const noexcept {
  return saturating_sum(time.time_since_epoch(), epoch - epoch_origin);
}

Duration Calendar::mission_time(SimTime time) const noexcept {
  return saturating_sum(time.time_since_epoch(), epoch - mission_start);
}

ZuluTime Calendar::zulu_time() noexcept {
  return system_clock::now();
}

Result<ZuluTime> parse_date(std::string_view text) {
  Fields fields(trimmed(text));
  const year_month_day date{year(fields.number(4, 9999, "-")), month(fields.number(2, 12, "-")),
                            day(fields.number(2, 31))};
  const auto time = fields.skip("Tt ") ? utc_time_of_day(fields) : 0ns;
  if (!fields.complete() || !date.ok()) {
    return failure(quoted(text) + " is not a date; write it like 2026-01-31T12:00:00Z");
  }
  // Any two such dates are less than 292 years apart, so their difference fits.
  if (date.year() < 1950y || date.year() > 2200y) {
    return failure("the date " + quoted(text) + " is outside the years 1950 to 2200");
  }
  return sys_days(date) + time;
}

std::string format_date(ZuluTime date) {
  const auto midnight = floor<days>(date);
  const year_month_day civil(midnight);
  const hh_mm_ss time(date - midnight);
  return std::to_string(static_cast<int>(civil.year())) + '-' +
         two_digits(static_cast<unsigned>(civil.month())) + '-' +
         two_digits(static_cast<unsigned>(civil.day())) + 'T' + two_digits(time.hours().count()) +
         ':' + two_digits(time.minutes().count()) + ':' + two_digits(time.seconds().count()) +
         format_seconds(time.subseconds()).substr(1) + 'Z';
}

}  // namespace orrery
