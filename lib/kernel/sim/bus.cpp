#include "orrery/sim/bus.hpp"

#include <algorithm>

#include "orrery/sim/simulation.hpp"

namespace orrery {

Bus::~Bus() {
  if (list_ != nullptr) {
    std::erase(*list_, this);
  }
}

void Bus::join(Simulation& simulation) {
  list_ = &simulation.buses;
  if (std::ranges::count(*list_, this) == 0) {
    list_->push_back(this);
  }
}

}  // namespace orrery
