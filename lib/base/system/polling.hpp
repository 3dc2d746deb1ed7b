#pragma once

#include <algorithm>
#include <thread>

#include "orrery/core/time.hpp"

namespace orrery {

/// For Hal::wait() on something that cannot wake the thread: looks at it every `interval`.
template <class Condition>
auto polling(Condition is_done, Duration interval = std::chrono::microseconds(50)) {
  return [is_done, interval](Duration budget) {
    if (is_done()) {
      return true;
    }
    std::this_thread::sleep_for(std::min(budget, interval));
    return false;
  };
}

}  // namespace orrery
