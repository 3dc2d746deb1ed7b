#include "orrery/checks/watcher.hpp"

#include "orrery/checks/wait_driver.hpp"
#include "orrery/sim/bus.hpp"

namespace orrery {

Watcher::Watcher(SimulationMaster& master, std::function<void()> wake)
    : master_(master), wake_(std::move(wake)) {
  master.environment().observers.of_ticks.push_back(this);
  for (auto* bus : master.simulation().buses) {
    bus->on_delivery = [this] {
      if (cursor_ != nullptr) {
        cursor_->observe_delivery();
      }
    };
  }
}

std::shared_ptr<checks::WaitDriver> Watcher::make_driver() const {
  return std::make_shared<checks::WaitDriver>(master_, wake_);
}

void Watcher::seat(std::shared_ptr<checks::WaitDriver>& driver) noexcept {
  if (driver_) {
    driver_->close(master_);
  }
  driver_.swap(driver);
  cursor_ = driver_ ? &driver_->cursor() : nullptr;
  if (driver_) {
    driver_->open(master_);
  }
}

void Watcher::observe(const Tick& tick) noexcept {
  if (cursor_ != nullptr && cursor_->observe(tick)) {
    master_.steering().request_turn(*driver_);
  }
}

}  // namespace orrery
