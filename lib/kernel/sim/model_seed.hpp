#pragma once

#include <cstdint>
#include <string_view>

#include "orrery/core/random.hpp"

namespace orrery {

/// One model's own seed. It follows from `simulation.seed` and the id alone, so it is the same
/// wherever the model runs, and whichever other models there are.
inline std::uint64_t model_seed(std::uint64_t simulation_seed, std::string_view model_id) noexcept {
  return RandomStream(simulation_seed, model_id).next();
}

}  // namespace orrery
