#pragma once

#include "orrery/bus/mil1553_bus.hpp"

namespace orrery {

/// The first observer of that class, or null. For any thread, once loading has ended.
template <class Observer>
Observer* find_observer(const Bus& bus) {
  if (const auto* own = dynamic_cast<const Mil1553Bus*>(&bus)) {
    for (const auto& observer : own->observers()) {
      if (auto* found = dynamic_cast<Observer*>(observer.get())) {
        return found;
      }
    }
  }
  return nullptr;
}

}  // namespace orrery
