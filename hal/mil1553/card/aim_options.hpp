#pragma once

#include <cstdint>
#include <string>

namespace orrery::mil1553::aim {

/// The values are the library's.
enum class Coupling : std::uint8_t { isolated, transformer, direct, network, internal_loop };

inline constexpr unsigned last_board = 31;
inline constexpr unsigned last_channel = 8;
inline constexpr unsigned most_retries = 1;

struct Options {
  std::string library = "libaim_mil.so.24";
  unsigned board = 0;
  unsigned channel = 1;  ///< Counted from 1, as on the board's connector.
  Coupling coupling = Coupling::transformer;
};

}  // namespace orrery::mil1553::aim
