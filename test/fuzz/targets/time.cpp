// Times, dates and numbers, as they stand in files, flags and requests.

#include "orrery/core/time.hpp"

#include <cmath>

#include "fuzz/targets/target.hpp"
#include "orrery/core/calendar.hpp"
#include "orrery/core/text.hpp"

namespace orrery::fuzz {
namespace {

template <class T, class Format>
bool reads_back(std::string_view text, Result<T> (*parse)(std::string_view), Format format) {
  const auto parsed = parse(text);
  if (!parsed) {
    require(printable(parsed.error().message) == parsed.error().message, "an error is printable");
    return false;
  }
  const auto written = format(*parsed);
  const auto again = parse(written);
  require(again && format(*again) == written, written + " reads back");
  return true;
}

bool read_scalar(std::string_view text) {
  const std::array taken{
      reads_back(text, parse_duration, [](Duration time) { return format_seconds(time); }),
      reads_back(text, parse_date, format_date),
      reads_back(text, parse_integer, [](std::int64_t number) { return std::to_string(number); }),
      reads_back(text, parse_real, format_real),
      reads_back(text, parse_boolean, [](bool flag) { return std::string(flag ? "on" : "off"); })};
  return taken != decltype(taken){};
}

}  // namespace

Target time_target() {
  return {"time", read_scalar, [] {
            return Inputs{"0.1",   "-1e-3", "250 µs", "200d",       "9223372036.854775807",
                          "0x101", ".inf",  "OFF",    "2026-01-01", "2026-02-28T23:59:59.25+01:30"};
          }};
}

}  // namespace orrery::fuzz
