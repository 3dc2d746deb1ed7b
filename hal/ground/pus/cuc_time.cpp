#include "orrery/pus/cuc_time.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "orrery/core/calendar.hpp"

namespace orrery::pus {
namespace {

namespace chrono = std::chrono;

constexpr chrono::sys_days first_of(int year, unsigned month) {
  return chrono::year(year) / chrono::month(month) / 1;
}

/// The days that have followed a leap second since GPS time began, from the IERS's Bulletin C.
constexpr std::array days_after_leaps{
    first_of(1981, 7), first_of(1982, 7), first_of(1983, 7), first_of(1985, 7), first_of(1988, 1),
    first_of(1990, 1), first_of(1991, 1), first_of(1992, 7), first_of(1993, 7), first_of(1994, 7),
    first_of(1996, 1), first_of(1997, 7), first_of(1999, 1), first_of(2006, 1), first_of(2009, 1),
    first_of(2012, 7), first_of(2015, 7), first_of(2017, 1)};

std::int64_t gps_seconds(Duration epoch_time) {
  constexpr auto gps_epoch = first_of(1980, 1) + chrono::days(5);
  const auto date = floor<chrono::seconds>(epoch_origin) + floor<chrono::seconds>(epoch_time);
  const auto leaps = std::upper_bound(days_after_leaps.begin(), days_after_leaps.end(), date) -
                     days_after_leaps.begin();
  return (date - gps_epoch).count() + leaps;
}

}  // namespace

CucTime CucTime::from_epoch_time(Duration epoch_time) noexcept {
  const auto rest = epoch_time - floor<chrono::seconds>(epoch_time);
  return {usual_preamble, static_cast<std::uint32_t>(gps_seconds(epoch_time)),
          static_cast<std::uint16_t>(rest * 0x10000 / chrono::seconds(1))};
}

bool CucTime::holds(Duration epoch_time) noexcept {
  return std::in_range<std::uint32_t>(gps_seconds(epoch_time));
}

}  // namespace orrery::pus
