#pragma once

#include <optional>
#include <string>

#include "orrery/sim/simulation_master.hpp"

namespace orrery {

/// The scheduler thread has not been seen for a while.
struct Stall {
  std::string culprit;
  Duration duration;
  bool is_past_timeout;

  [[nodiscard]] std::string describe() const;
};

/// Follows the heartbeat of a scheduler thread, from another thread.
class StallWatch {
 public:
  /// To be called every few milliseconds.
  void poll(const SimulationMaster& master, MonotonicTime now);

  [[nodiscard]] const std::optional<Stall>& stall() const { return stall_; }

 private:
  std::uint64_t last_heartbeat_ = 0;
  std::optional<MonotonicTime> last_poll_;
  Duration silence_{};
  std::optional<Stall> stall_;
};

}  // namespace orrery
