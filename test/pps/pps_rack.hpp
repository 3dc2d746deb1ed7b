#pragma once

#include <cmath>

#include "orrery/pps/gpio_input.hpp"
#include "orrery/pps/pps_link.hpp"
#include "orrery/pps/pps_tick_source.hpp"
#include "orrery/pps/simulated_source.hpp"
#include "orrery/realtime/realtime_tick_source.hpp"
#include "pps/fake_gpio.hpp"
#include "support/manual_clock.hpp"
#include "support/scripted_model.hpp"

namespace orrery {

/// A master with a PPS, on a manual clock. Times are noted in ms from its making.
template <class Source>
struct PpsRack {
  using Milliseconds = std::vector<double>;

  explicit PpsRack(const SimulationSettings& settings, const RealtimeOptions& options = {})
      : master(settings, tick_source(options)) {
    auto owned = std::make_unique<PpsLink>(master);
    link = owned.get();
    master.live().add(std::move(owned));
    or_throw(master.add(scripted("witness", [this](const Tick& tick) {
      ticks.push_back(elapsed());
      in_tick(tick);
    })));
    master.executive().end_models();
    services.publish(master, "on_pps",
                     [this] { pulses.push_back(master.simulation().scheduler.now()); });
    or_throw(link->actions().add_service("on_pps"));
  }

  std::unique_ptr<TickSource> tick_source(RealtimeOptions options) {
    auto manual = std::make_unique<ManualClock>();
    clock = manual.get();
    power_on = clock->time;
    options.request = std::nullopt;
    return std::make_unique<Source>(options, std::move(manual));
  }

  void simulate_input(SimulatedSourceSettings settings = {}) {
    link->set_input({std::make_unique<SimulatedSource>(std::move(settings))});
  }

  void attach_input() {
    link->set_input({std::make_unique<GpioInput>(GpioAddress{"0", 1U}, Edge::rising, gpio.host())});
  }

  void attach_output(Duration width) {
    gpio.on_change = [this](bool is_high) {
      if (is_high || !edges_out.empty()) {
        edges_out.push_back(elapsed());
      }
    };
    or_throw(link->set_output(std::make_unique<GpioOutput>(GpioAddress{"", "PPS_OUT"},
                                                           Polarity::active_high, gpio.host()),
                              width));
  }

  void load() {
    or_throw(link->complete());
    or_throw(master.initialise());
    master.arm();
  }

  void run_until(Duration time) { or_throw(master.run(SimTime(time))); }

  void stand_by(Duration length) {
    for (const auto end = clock->time + length; clock->time < end;) {
      clock->time += master.stand_by();
    }
  }

  /// To the microsecond.
  [[nodiscard]] double elapsed() const {
    return std::round(to_seconds(clock->time - power_on) * 1e6) / 1e3;
  }

  [[nodiscard]] Value value(std::string_view name) const {
    return master.simulation().parameters.read(name).value().value;
  }

  FakeGpio gpio;
  ManualClock* clock = nullptr;
  MonotonicTime power_on;
  std::function<void(const Tick&)> in_tick = [](const Tick& /*tick*/) {};
  Milliseconds ticks;
  Milliseconds edges_out;
  std::vector<SimTime> pulses;
  ScriptedServices services;
  SimulationMaster master;
  PpsLink* link = nullptr;
};

}  // namespace orrery
