#pragma once

#include <memory>
#include <vector>

#include "orrery/sim/emulator.hpp"
#include "orrery/sim/master_timeline.hpp"

namespace orrery {

/// Runs the flight computers in the gaps between instants, one at a time.
///
/// What a computer does belongs to the time at which it begins: it comes after the events of that
/// time, and before any later one. The computer that is due first runs up to the next event, or to
/// where another is due. That rule does not mention where a gap is cut, which is why slicing,
/// pacing and stepping change nothing.
///
/// Two processors are always due, and would take turns at each instruction. So each of them runs
/// ahead to the next event or multiple of the quantum, wherever the gap ends. What it does is still
/// served at its own time, but what is done to it meanwhile reaches it up to a quantum late.
class EmulatorScheduler {
 public:
  EmulatorScheduler(Simulation& simulation, const MasterTimeline& timeline)
      : simulation_(simulation), timeline_(timeline) {}

  /// For loading only.
  void add(std::unique_ptr<Emulator> emulator);

  [[nodiscard]] bool empty() const noexcept { return emulators_.empty(); }

  /// The gap is to end at `limit`, or after a slice.
  void begin_gap(SimTime limit) noexcept;

  /// Moves simulation time through the gap. False if a computer has made an event due at the time
  /// of its own report: that is to be run before anything is admitted, and then the gap goes on.
  bool run_gap();

 private:
  [[nodiscard]] Emulator& first_due() const noexcept;
  [[nodiscard]] SimTime next_change() const noexcept;
  [[nodiscard]] SimTime horizon_of(const Emulator& emulator) const noexcept;

  Simulation& simulation_;
  const MasterTimeline& timeline_;
  std::vector<std::unique_ptr<Emulator>> emulators_;
  Duration quantum_{};  ///< Zero unless there are two processors.
  SimTime gap_end_;
  int reports_ = 0;
};

}  // namespace orrery
