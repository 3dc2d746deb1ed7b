#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "orrery/checks/condition.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery::checks {

/// What the bench has done wrong, or may do wrong during one check.
struct Disturbances {
  std::int64_t overruns = 0;
  Duration holdover{};
  std::int64_t gaps = 0;
  std::int64_t foreign_commands = 0;

  bool operator==(const Disturbances&) const = default;
  Disturbances operator-(const Disturbances& earlier) const noexcept;

  /// A sentence for each that is more than the budget allows.
  [[nodiscard]] std::vector<std::string> beyond(const Disturbances& budget) const;
};

/// Keeps running totals, so that those of any span are a difference.
class DisturbanceCounter {
 public:
  explicit DisturbanceCounter(const SimulationMaster& master);

  /// For any thread: one that came over the socket. Those of the ground link are counted anyway.
  void count_foreign_command() noexcept { ++foreign_commands_; }

  // For the scheduler thread.

  [[nodiscard]] bool counts_ticks() const noexcept { return pps_state_.has_value(); }
  void count_tick() noexcept {
    if (counts_ticks()) {
      holdover_ += holdover_of_last_tick();
    }
  }
  [[nodiscard]] Duration holdover_of_last_tick() const noexcept;
  [[nodiscard]] Disturbances totals() noexcept;

  /// Whether a bus recording has ended early: a gap that never closes.
  [[nodiscard]] bool has_recording_failed() const noexcept;

 private:
  const SimulationMaster& master_;
  std::optional<Probe> pps_state_;
  Duration holdover_{};
  std::int64_t gaps_ = 0;
  std::uint64_t warnings_seen_ = 0;
  std::atomic<std::int64_t> foreign_commands_{0};
};

}  // namespace orrery::checks
