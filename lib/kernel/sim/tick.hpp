#pragma once

#include <cstdint>

#include "orrery/core/time.hpp"

namespace orrery {

/// One step, as a model sees it.
struct Tick {
  std::int64_t index = 0;  ///< The simulation's tick, counted from 0.
  SimTime t;
  Duration dt{};          ///< The model's own period.
  double dt_seconds = 0;  ///< The same, for arithmetic.
};

}  // namespace orrery
