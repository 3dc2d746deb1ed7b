#pragma once

#include <functional>
#include <vector>

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/bus/monitor_filter.hpp"
#include "orrery/core/broadcast.hpp"
#include "orrery/core/published.hpp"

namespace orrery {

/// Shows a bus's messages to other threads, and never waits for them. It filters on the scheduler
/// thread, so that the traffic of a busy bus cannot crowd out the rare error that someone awaits.
class Monitor final : public BusObserver {
 public:
  static constexpr std::size_t max_watches = 16;

  struct Sighting {
    const Mil1553Bus* bus;
    mil1553::Message message;
  };

  /// One client's share. It may be added to several monitors of one run.
  struct Watch {
    MessageFilter filter;
    Tap<Sighting> tap{4096};
    /// Whether any message has had the filter's addresses, with trouble or without.
    Published<bool> has_seen_traffic{};
  };

  Monitor(const Mil1553Bus& bus, Notices& notices);

  [[nodiscard]] const Mil1553Bus& bus() const noexcept { return bus_; }

  Attempt<> add(Watch& watch) noexcept;
  void remove(const Watch& watch) noexcept { std::erase(watches_, &watch); }

  void observe(const mil1553::Message& message) noexcept override;
  void after_delivery(SimTime /*now*/) override { on_delivery(); }

  /// Called on the scheduler thread, each time that the bus may have written its parameters.
  std::function<void()> on_delivery = [] {};

 private:
  const Mil1553Bus& bus_;
  Notices& notices_;
  std::vector<Watch*> watches_;
};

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
