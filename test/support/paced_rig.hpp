#pragma once

#include <gtest/gtest.h>

#include "orrery/realtime/realtime_tick_source.hpp"
#include "support/manual_clock.hpp"
#include "support/scripted_model.hpp"

namespace orrery {

using Milliseconds = std::vector<double>;

/// A paced master on a manual clock. Its first model notes when each tick was released.
struct Rig {
  explicit Rig(const RealtimeOptions& options = {}, Duration dt = std::chrono::milliseconds(10))
      : master({.dt = dt}, tick_source(options)) {
    or_throw(master.add(scripted("witness", [this](const Tick&) { note_release(); })));
  }

  std::unique_ptr<TickSource> tick_source(RealtimeOptions options) {
    auto manual = std::make_unique<ManualClock>();
    clock = manual.get();
    options.request = std::nullopt;
    return std::make_unique<RealtimeTickSource>(options, std::move(manual));
  }

  void note_release() { releases.push_back(clock->time); }

  /// A model that takes `cost` in the ticks from `first` to `last`.
  void add_load(const std::string& id, Duration cost, std::int64_t first, std::int64_t last) {
    or_throw(master.add(scripted(id, [this, cost, first, last](const Tick& tick) {
      clock->time += tick.index >= first && tick.index <= last ? cost : Duration::zero();
    })));
  }

  void add_event(Duration cycle, Duration delta, std::function<void()> body) {
    const auto service = services.publish(master, "event", std::move(body));
    ASSERT_TRUE(master.simulation().scheduler.schedule(service, cycle, delta));
  }

  /// Leaves the run executing, just after the last of so many more ticks.
  void run_ticks(std::int64_t ticks) {
    or_throw(master.initialise());
    ASSERT_TRUE(master.steering().start());
    for (const auto goal = master.executive().ticks() + ticks;
         master.executive().ticks() < goal && master.state() == RunState::executing;) {
      master.advance();
    }
  }

  [[nodiscard]] Milliseconds timeline() const {
    Milliseconds times;
    for (const auto release : releases) {
      times.push_back(std::chrono::duration<double, std::milli>(release - releases[0]).count());
    }
    return times;
  }

  /// The time spent spinning before the next tick.
  Duration next_spin() {
    clock->spun = {};
    run_ticks(1);
    return clock->spun;
  }

  [[nodiscard]] std::uint64_t overruns() const { return master.executive().meter()->overruns(); }
  [[nodiscard]] WarningCount blamed(std::string_view name) const {
    return warning_of(master, "overrun", name);
  }

  ManualClock* clock = nullptr;
  std::vector<MonotonicTime> releases;
  ScriptedServices services;
  SimulationMaster master;
};

}  // namespace orrery
