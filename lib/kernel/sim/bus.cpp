#include "orrery/sim/bus.hpp"

#include <utility>

#include "orrery/sim/simulation.hpp"

namespace orrery {

Bus::~Bus() {
  if (list_ != nullptr) {
    std::erase(*list_, this);
  }
}

void Bus::join(Simulation& simulation) {
  if (std::exchange(list_, &simulation.buses) == nullptr) {
    list_->push_back(this);
  }
}

}  // namespace orrery
