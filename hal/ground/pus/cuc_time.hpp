#pragma once

#include <cstdint>

#include "orrery/core/time.hpp"

namespace orrery::pus {

/// GPS time in the CCSDS unsegmented time code (CCSDS 301.0-B), with its preamble.
struct CucTime {
  /// A mission's own epoch, four bytes of seconds and two of a fraction.
  static constexpr std::uint8_t usual_preamble = 0x2E;

  std::uint8_t preamble = 0;
  std::uint32_t seconds = 0;   ///< Since 6 January 1980, with the leap seconds.
  std::uint16_t fraction = 0;  ///< In 65,536ths, rounded down.

  /// From a date in UTC, as the time since noon on 1 January 2000 without leap seconds.
  static CucTime from_epoch_time(Duration epoch_time) noexcept;

  /// Whether that date is from 6 January 1980 to February 2116. Beyond those the seconds wrap.
  static bool holds(Duration epoch_time) noexcept;

  bool operator==(const CucTime&) const = default;
};

}  // namespace orrery::pus
