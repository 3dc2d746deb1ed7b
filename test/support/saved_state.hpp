#pragma once

#include "orrery/sim/master_state.hpp"

namespace orrery {

inline SavedState state_of(SimulationMaster& master) {
  auto state = MasterState::blank(master);
  if (const auto saved = MasterState::save(master, state); !saved) {
    throw std::runtime_error(std::string(saved.error()));
  }
  return state;
}

}  // namespace orrery
