// Pulses out, and what pulses do, with a tick that does not follow them.

#include <gmock/gmock.h>

#include "pps/pps_rack.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using PacedRack = PpsRack<RealtimeTickSource>;

/// Its first instant is due at 0.2 ms.
struct PulsingRack : PacedRack {
  PulsingRack(Duration dt, Duration width, const RealtimeOptions& options = {})
      : PacedRack({.dt = dt, .stop_time = SimTime(3s)}, options) {
    attach_output(width);
    load();
  }
};

TEST(PpsOutput, PulsesAtEachSecondEvenBetweenTicksAndNotAtTheStopTime) {
  PulsingRack rack(400ms, 30ms);
  rack.run_until(3s);
  EXPECT_THAT(rack.edges_out, ElementsAre(0.2, 30.2, 1000.2, 1030.2, 2000.2, 2030.2));
  EXPECT_THAT(rack.ticks, ElementsAre(0.2, 400.2, 800.2, 1200.2, 1600.2, 2000.2, 2400.2, 2800.2));
  EXPECT_EQ(rack.value("pps.sent"), Value(std::int64_t{3}));
}

TEST(PpsOutput, IsNotDelayedOrStretchedByTheTicksAtItsEdges) {
  PulsingRack rack(100ms, 100ms);
  rack.clock->read_cost = 10ns;
  rack.in_tick = [&](const Tick& /*tick*/) { rack.clock->time += 40ms; };
  rack.run_until(1500ms);
  ASSERT_EQ(rack.edges_out.size(), 4);
  EXPECT_NEAR(rack.edges_out[2], rack.ticks[10], 0.002);
  EXPECT_NEAR(rack.edges_out[3] - rack.edges_out[2], 100, 0.002);
}

TEST(PpsOutput, KeepsItsWidthWhenItIsLateOrTheRunIsFaster) {
  PulsingRack late(250ms, 30ms);
  late.in_tick = [&](const Tick& tick) { late.clock->time += tick.index == 3 ? 350ms : 0ms; };
  late.run_until(1500ms);
  EXPECT_THAT(late.edges_out, ElementsAre(0.2, 30.2, 1100.2, 1130.2));

  PulsingRack fast(250ms, 30ms, {.speed = 10});
  fast.run_until(1500ms);
  EXPECT_THAT(fast.edges_out, ElementsAre(0.2, 30.2, 100.2, 130.2));
}

TEST(PpsOutput, GoesIdleInAPauseAndGivesEachPulseOnce) {
  PulsingRack rack(10ms, 100ms);
  rack.run_until(50ms);
  EXPECT_THAT(rack.edges_out, ElementsAre(0.2, 50.2));
  rack.run_until(1s);
  EXPECT_EQ(rack.edges_out.size(), 2);
  rack.run_until(1200ms);
  EXPECT_THAT(rack.edges_out, ElementsAre(0.2, 50.2, 1000.6, 1100.6));
}

TEST(PpsOutput, GoesIdleOnDisarmStopFailureAndASignal) {
  const std::vector<std::function<void(SimulationMaster&)>> endings{
      [](SimulationMaster& master) { master.disarm(); },
      [](SimulationMaster& master) { master.steering().stop("enough"); },
      [](SimulationMaster& master) {
        while (master.state() == RunState::executing) {
          master.advance();
        }
      },
      [](SimulationMaster& /*master*/) { Bench::make_all_safe(); }};
  for (const auto& ending : endings) {
    PulsingRack rack(10ms, 500ms);
    rack.in_tick = [](const Tick& tick) { tick.index == 2 ? throw std::runtime_error("") : 0; };
    rack.master.steering().start();
    rack.master.advance();
    ASSERT_EQ(rack.gpio.level, true);
    ending(rack.master);
    EXPECT_EQ(rack.gpio.level, false);
    EXPECT_LT(rack.elapsed(), 30);
  }
}

TEST(PpsOutput, FailsTheRunIfItsLineCannotBeSet) {
  PulsingRack rack(100ms, 10ms);
  rack.run_until(500ms);
  rack.gpio.is_unplugged = true;
  EXPECT_FALSE(rack.master.run());
  EXPECT_THAT(rack.master.outcome().reason,
              HasSubstr("line \"PPS_OUT\" cannot be driven: No such device"));
}

TEST(PpsOutput, AddsNoEvent) {
  PulsingRack with(400ms, 30ms);
  PacedRack without({.dt = 400ms});
  without.load();
  EXPECT_EQ(with.master.simulation().scheduler.size(),
            without.master.simulation().scheduler.size());
}

TEST(Pulses, FallAtEachWholeSimulatedSecondWithoutAnInput) {
  PacedRack rack({.dt = 400ms});
  rack.load();
  rack.run_until(2500ms);
  EXPECT_THAT(rack.pulses, ElementsAre(SimTime(0s), SimTime(1s), SimTime(2s)));
}

/// A processor that only notes its interrupts.
struct InterruptLog final : Emulator {
  Result<> serve(std::uint32_t /*address*/, std::uint32_t /*size*/,
                 RegisterWindow& /*window*/) override {
    return {};
  }
  Result<> open() override { return {}; }
  void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override {}
  [[nodiscard]] SimTime due_time() const noexcept override { return now; }
  bool serve_report() override { return false; }
  void run(SimTime horizon) override { now = horizon; }
  Attempt<> read(std::uint64_t /*address*/, std::span<std::byte> /*bytes*/) override { return {}; }
  Attempt<> write(std::uint64_t /*address*/, std::span<const std::byte> /*bytes*/) override {
    return {};
  }

  Attempt<> interrupt(int level) override {
    taken.emplace_back(now, level);
    return {};
  }

  SimTime now;
  std::vector<std::pair<SimTime, int>> taken;
};

TEST(Pulses, InterruptTheEmulatorOnTheSecondOrWhenTheyCome) {
  const auto interrupts = [](bool has_input) {
    PacedRack rack({.dt = 400ms});
    auto emulator = std::make_unique<InterruptLog>();
    const auto& taken = emulator->taken;
    rack.master.executive().add_emulator(std::move(emulator));
    or_throw(rack.link->actions().add_interrupt(6));
    if (has_input) {
      rack.simulate_input();
    }
    rack.load();
    rack.run_until(1500ms);
    return std::vector(taken);
  };
  EXPECT_THAT(interrupts(false), ElementsAre(Pair(SimTime(0s), 6), Pair(SimTime(1s), 6)));
  EXPECT_THAT(interrupts(true), ElementsAre(Pair(SimTime(1200ms), 6)));
}

TEST(Pulses, FromALineActBeforeTheNextTickButNotThoseOfAPause) {
  PacedRack rack({.dt = 100ms});
  rack.attach_input();
  rack.load();
  const auto pulse_at = [&](Duration time) { rack.gpio.edges.push_back(rack.power_on + time); };
  rack.in_tick = [&](const Tick& tick) {
    if (tick.index == 2 || tick.index == 12 || tick.index == 22) {
      pulse_at(tick.t.time_since_epoch() + 50ms);
    }
  };
  rack.run_until(3s);
  pulse_at(3250ms);
  rack.stand_by(500ms);
  rack.run_until(3500ms);
  EXPECT_THAT(rack.pulses, ElementsAre(SimTime(1300ms), SimTime(2300ms)));
  EXPECT_EQ(rack.value("pps.pulses"), Value(std::int64_t{4}));
}

TEST(Pulses, FromASimulatedSourceDependOnSimulationTimeAlone) {
  for (const Duration piece : {6000ms, 300ms}) {
    PacedRack rack({.dt = 100ms}, {.speed = 100});
    rack.simulate_input({.drift_ppm = -50, .glitches = {{Glitch::Kind::missing, 3s, 2s}}});
    rack.load();
    for (auto goal = piece; goal <= 6s; goal += piece) {
      rack.run_until(goal);
      rack.stand_by(10ms);
    }
    EXPECT_THAT(rack.pulses, ElementsAre(SimTime(1100ms), SimTime(2100ms), SimTime(5100ms)));
  }
}

TEST(Pulses, ThatMakeAServiceFailEndTheRunBeforeTheTick) {
  PacedRack rack({.dt = 500ms});
  rack.simulate_input();
  rack.services.publish(rack.master, "broken", [] { throw std::runtime_error("no"); });
  or_throw(rack.link->actions().add_service("broken"));
  rack.load();
  EXPECT_FALSE(rack.master.run());
  EXPECT_THAT(rack.master.outcome().reason, HasSubstr("at 1 s, broken threw"));
  EXPECT_EQ(rack.ticks.size(), 2);
}

}  // namespace
}  // namespace orrery
