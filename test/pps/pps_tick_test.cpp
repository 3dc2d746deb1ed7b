#include <gmock/gmock.h>

#include "pps/pps_rack.hpp"
#include "support/heap_watch.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using LockedRack = PpsRack<PpsTickSource>;

/// A perfect source, whose pulses come at whole seconds of the rack's time.
struct QuarterSeconds : LockedRack {
  explicit QuarterSeconds(OverrunPolicy policy = OverrunPolicy::catch_up, SimTime start = {})
      : LockedRack({.dt = 250ms, .start_time = start}, {.overrun = policy}) {
    simulate_input();
    load();
    master.stand_by();
  }

  void wait_in_second_tick(Duration length) {
    in_tick = [this, length](const Tick& tick) {
      if (tick.index == 1) {
        master.simulation().timeline.wait({"a card", 1h}, [&](Duration /*budget*/) {
          clock->time += length;
          return true;
        });
      }
    };
  }
};

TEST(PpsTick, StartsOnThePulseAfterTheTwoThatGiveThePhase) {
  QuarterSeconds rack;
  rack.run_until(1s);
  EXPECT_THAT(rack.ticks, ElementsAre(2000, 2250, 2500, 2750));
  EXPECT_EQ(rack.master.executive().meter()->overruns(), 0);
}

TEST(PpsTick, StartsOnTheNextPulseIfItHasListenedInStandby) {
  QuarterSeconds rack;
  rack.stand_by(7300ms);
  EXPECT_EQ(rack.value("pps.state"), Value(FixedText("locked")));
  rack.run_until(500ms);
  EXPECT_THAT(rack.ticks, ElementsAre(8000, 8250));
}

TEST(PpsTick, PutsWholeSecondsOnThePulsesWhateverTheStartTime) {
  QuarterSeconds rack(OverrunPolicy::catch_up, SimTime(40'500ms));
  rack.run_until(41'250ms);
  EXPECT_THAT(rack.ticks, ElementsAre(1500, 1750, 2000));
  EXPECT_THAT(rack.pulses, ElementsAre(SimTime(41s)));
}

TEST(PpsTick, FollowsTheSourcesRateWithoutAStep) {
  LockedRack rack({.dt = 100ms});
  rack.simulate_input({-200, 1us, 3, {{.kind = Glitch::Kind::jump, .at = 8s, .by = 2ms}}});
  rack.load();
  rack.run_until(21s);
  for (std::size_t tick = 1; tick < rack.ticks.size(); ++tick) {
    EXPECT_NEAR(rack.ticks[tick] - rack.ticks[tick - 1], 100.02, 0.052) << tick;
  }
  EXPECT_NEAR(rack.ticks[200], 22'000 / 0.9998 + 2, 0.005);
  EXPECT_NEAR(std::get<double>(rack.value("pps.drift")), -200, 0.5);
  EXPECT_EQ(rack.value("pps.state"), Value(FixedText("locked")));
  EXPECT_THAT(warning_of(rack.master, "pps_offset", "pps").message, HasSubstr("2 ms late"));
}

TEST(PpsTick, GoesOnTickingAndCallingServicesInHoldoverAndCountsIt) {
  LockedRack rack({.dt = 500ms});
  rack.simulate_input(
      {.glitches = {{Glitch::Kind::missing, 3s, 1h}, {Glitch::Kind::stray, 4500ms}}});
  rack.load();
  rack.run_until(5500ms);
  EXPECT_EQ(rack.ticks.back() - rack.ticks.front(), 5000);
  EXPECT_EQ(rack.pulses.size(), 6);
  EXPECT_EQ(rack.value("pps.state"), Value(FixedText("holdover")));
  EXPECT_EQ(rack.value("pps.missed"), Value(std::int64_t{5}));
  EXPECT_EQ(warning_of(rack.master, "pps_holdover", "pps").count, 5);
  EXPECT_EQ(warning_of(rack.master, "pps_rejected", "pps").count, 1);
}

TEST(PpsTick, ResumesAPauseOnTheMatchingPhase) {
  QuarterSeconds rack;
  rack.run_until(500ms);
  rack.stand_by(3100ms);
  rack.run_until(1s);
  EXPECT_THAT(rack.ticks, ElementsAre(2000, 2250, 6500, 6750));
  EXPECT_EQ(rack.master.executive().meter()->overruns(), 0);
}

TEST(PpsTick, ResumesOnTheMatchingPhaseAfterALongWait) {
  QuarterSeconds rack;
  rack.wait_in_second_tick(1400ms);
  rack.run_until(1s);
  EXPECT_THAT(rack.ticks, ElementsAre(2000, 2250, 4500, 4750));
  EXPECT_EQ(rack.master.executive().meter()->overruns(), 0);
  EXPECT_EQ(rack.master.timeline().paused(), 1400ms);
}

TEST(PpsTick, DoesNotGiveUpASecondForAWaitShorterThanAFrame) {
  QuarterSeconds rack;
  rack.wait_in_second_tick(200ms);
  rack.in_tick = [&, wait = rack.in_tick](const Tick& tick) {
    rack.clock->time += tick.index == 1 ? 100ms : 0ms;
    wait(tick);
  };
  rack.run_until(1s);
  EXPECT_THAT(rack.ticks, ElementsAre(2000, 2250, 2550, 2750));
}

TEST(PpsTick, KeepsItsPhaseUnderEveryOverrunPolicy) {
  const auto ticks_under = [](OverrunPolicy policy) {
    QuarterSeconds rack(policy);
    rack.in_tick = [&](const Tick& tick) { rack.clock->time += tick.index == 1 ? 400ms : 0ms; };
    rack.run_until(1s);
    EXPECT_EQ(rack.master.executive().meter()->overruns(), 1);
    return rack.ticks;
  };
  EXPECT_THAT(ticks_under(OverrunPolicy::catch_up), ElementsAre(2000, 2250, 2650, 2750));
  EXPECT_THAT(ticks_under(OverrunPolicy::slip), ElementsAre(2000, 2250, 3500, 3750));
  EXPECT_THAT(ticks_under(OverrunPolicy::skip), ElementsAre(2000, 2250, 3500, 3750));
}

TEST(PpsTick, SaysWhatItWaitsForAndTimesOutNamingTheLine) {
  LockedRack rack({.dt = 10ms});
  rack.attach_input();
  rack.load();
  std::string waiting_on;
  rack.master.while_waiting([&] {
    waiting_on = rack.master.timeline().waiting_on().view();
    return true;
  });
  EXPECT_FALSE(rack.master.run());
  EXPECT_EQ(waiting_on, "PPS from line 1 of chip 0");
  EXPECT_THAT(rack.master.outcome().reason,
              HasSubstr("no PPS came from line 1 of chip 0 in 5 s; check"));
  EXPECT_EQ(rack.elapsed(), 5000);
  EXPECT_TRUE(rack.ticks.empty());
}

TEST(PpsTick, SaysSoIfEdgesCameButNoPulses) {
  LockedRack rack({.dt = 10ms});
  rack.attach_input();
  rack.load();
  rack.gpio.edges = {rack.power_on - 700ms, rack.power_on - 500ms, rack.power_on};
  EXPECT_FALSE(rack.master.run());
  EXPECT_THAT(rack.master.outcome().reason,
              AllOf(HasSubstr("there were 3 edges"), HasSubstr("window")));
}

TEST(PpsTick, StopsPromptlyInEitherOfItsWaits) {
  for (const double stop_at : {300, 1300}) {
    QuarterSeconds rack;
    rack.master.while_waiting([&] {
      if (rack.elapsed() >= stop_at) {
        rack.master.steering().stop("enough");
      }
      return true;
    });
    rack.run_until(1s);
    EXPECT_EQ(rack.master.state(), RunState::stopped);
    EXPECT_LT(rack.elapsed(), stop_at + 350);
    EXPECT_TRUE(rack.ticks.empty());
  }
}

TEST(PpsTick, RefusesAnotherSpeed) {
  QuarterSeconds rack;
  EXPECT_THAT(std::string(rack.master.set_speed(2).error()), HasSubstr("follows a PPS"));
}

TEST(PpsTick, PutsItsOwnPulsesOutOnThoseThatComeIn) {
  LockedRack rack({.dt = 400ms});
  rack.simulate_input();
  rack.attach_output(20ms);
  rack.load();
  rack.master.stand_by();
  rack.run_until(1200ms);
  rack.stand_by(500ms);
  rack.run_until(2400ms);
  EXPECT_THAT(rack.edges_out, ElementsAre(2000, 2020, 3000, 3020, 5000, 5020));
}

TEST(PpsTick, NeverTouchesTheHeapWhateverTheSourceDoes) {
  LockedRack rack({.dt = 400ms});
  rack.simulate_input({.glitches = {{Glitch::Kind::storm, 3s, 1s, 1000},
                                    {Glitch::Kind::missing, 5s, 2s},
                                    {.kind = Glitch::Kind::jump, .at = 7s, .by = 2ms}}});
  rack.attach_output(20ms);
  rack.load();
  rack.ticks.reserve(100);
  rack.edges_out.reserve(100);
  rack.pulses.reserve(100);
  watch_heap_on_this_thread();
  const auto calls_before = watched_heap_calls();
  rack.run_until(10s);
  rack.stand_by(1s);
  rack.run_until(12s);
  EXPECT_EQ(watched_heap_calls(), calls_before);
  EXPECT_GT(warning_of(rack.master, "pps_offset", "pps").count, 0);
  EXPECT_GT(watched_heap_calls(), calls_before);  // Wording the warnings shows that it is watched.
}

}  // namespace
}  // namespace orrery
