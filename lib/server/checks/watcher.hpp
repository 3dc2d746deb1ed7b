#pragma once

#include <functional>
#include <memory>

#include "orrery/checks/leftovers.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {

namespace checks {
class Cursor;
class WaitDriver;
}  // namespace checks

/// Shows each tick of a run to the cursor of the procedure that holds the bench, if there is one.
class Watcher final : public TickObserver {
 public:
  Watcher(SimulationMaster& master, std::function<void()> wake);

  /// For any thread.
  [[nodiscard]] std::shared_ptr<checks::WaitDriver> make_driver() const;

  /// Puts `driver`, which may be null, in the place of the present one. That comes back in it, so
  /// that another thread can free it.
  void seat(std::shared_ptr<checks::WaitDriver>& driver) noexcept;

  void observe(const Tick& tick) noexcept override;

  /// Those of clients that did not hold the bench. It belongs to the I/O thread.
  std::vector<checks::MadeEvent> made_events;

 private:
  SimulationMaster& master_;
  std::function<void()> wake_;
  std::shared_ptr<checks::WaitDriver> driver_;
  checks::Cursor* cursor_ = nullptr;
};

}  // namespace orrery
