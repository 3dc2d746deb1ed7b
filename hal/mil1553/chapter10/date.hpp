#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "orrery/chapter10/packet.hpp"
#include "orrery/core/time.hpp"

namespace orrery::chapter10 {

/// What a recorder's clock said. Many know only the day of the year.
struct Date {
  ZuluTime time;  ///< Without a year, it counts from 1970.
  bool has_year = true;

  /// RFC 3339; without a year, IRIG's "343:16:47:12.3478327".
  [[nodiscard]] std::string text() const;
};

/// The finest that a time packet can say.
using Centiseconds = std::chrono::duration<std::int64_t, std::centi>;

/// Nothing if a time packet's data hold no date from 1950 to 2200.
std::optional<Date> read_date(std::string_view data) noexcept;

/// The data of a time packet, with day, month and year.
std::array<char, 12> write_date(Centiseconds since_1970) noexcept;

}  // namespace orrery::chapter10
