#include "orrery/checks/watcher.hpp"

#include "orrery/bus/monitor.hpp"
#include "orrery/checks/judge.hpp"

namespace orrery {

Watcher::Watcher(SimulationMaster& master, std::function<void()> wake)
    : master_(master), wake_(std::move(wake)) {
  master.observe(*this);
  for (const auto* bus : master.simulation().buses) {
    if (auto* monitor = find_observer<Monitor>(*bus)) {
      monitor->on_delivery = [this] {
        if (judge_) {
          judge_->observe_delivery();
        }
      };
    }
  }
}

std::shared_ptr<checks::Judge> Watcher::make_judge() const {
  return std::make_shared<checks::Judge>(master_, wake_);
}

void Watcher::seat(std::shared_ptr<checks::Judge>& judge) noexcept {
  if (judge_) {
    judge_->close(master_);
  }
  judge_.swap(judge);
  if (judge_) {
    judge_->open(master_);
  }
}

void Watcher::observe(const Tick& tick) noexcept {
  if (judge_) {
    judge_->observe(master_, tick);
  }
}

}  // namespace orrery
