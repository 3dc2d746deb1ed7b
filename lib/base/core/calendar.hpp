#pragma once

#include <string>
#include <string_view>

#include "orrery/core/time.hpp"

namespace orrery {

/// Where epoch time counts from: 2000-01-01 12:00, as in the SMP standard.
inline constexpr ZuluTime epoch_origin{std::chrono::seconds(946'728'000)};

/// Ties simulation time to dates. Leap seconds are not counted.
struct Calendar {
  ZuluTime epoch = epoch_origin;          ///< The date at simulation time zero.
  ZuluTime mission_start = epoch_origin;  ///< The date at mission time zero.

  [[nodiscard]] Duration epoch_time(SimTime time) const noexcept;
  [[nodiscard]] Duration mission_time(SimTime time) const noexcept;

  /// The wall clock. It can step, so nothing is ever paced by it.
  [[nodiscard]] static ZuluTime zulu_time() noexcept;
};

/// Reads an RFC 3339 date such as "2026-01-01T00:00:00Z". Without a zone it is UTC, and without a
/// time of day it is midnight.
Result<ZuluTime> parse_date(std::string_view text);

/// RFC 3339 in UTC, with as many decimals as it needs.
std::string format_date(ZuluTime date);

}  // namespace orrery
