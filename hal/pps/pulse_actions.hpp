#pragma once

#include <cstdint>
#include <vector>

#include "orrery/sim/simulation_master.hpp"

namespace orrery {

/// What each pulse does. Interrupting the emulators is a service like the others.
class PulseActions {
 public:
  explicit PulseActions(SimulationMaster& master);
  PulseActions(const PulseActions&) = delete;
  PulseActions& operator=(const PulseActions&) = delete;

  // For loading only. They act in the order in which they are added.

  Result<> add_service(std::string_view name);
  /// An empty id means the only emulator.
  Result<> add_interrupt(int level, std::string_view emulator = {});

  /// Makes them events at each whole simulated second.
  Result<> schedule();

  /// A pulse has come from outside, between two instants. False if that has ended the run.
  bool admit_pulse() noexcept;

 private:
  static void interrupt(void* self);
  void transfer(StateArchive& archive);

  SimulationMaster& master_;
  std::vector<ServiceId> services_;
  std::vector<EventId> events_;
  std::vector<std::pair<Emulator*, int>> interrupts_;
};

}  // namespace orrery
