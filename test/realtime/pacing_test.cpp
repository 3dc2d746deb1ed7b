#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "support/paced_rig.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// The tick that is due at 20 ms ends at 75 ms.
struct StalledRig : Rig {
  explicit StalledRig(OverrunPolicy policy) : Rig({.overrun = policy}) {
    add_load("staller", 55ms, 2, 2);
    add_load("bystander", 0ms, 0, 0);
    run_ticks(10);
  }
};

TEST(Overrun, CatchUpRunsTheLateTicksBackToBack) {
  const StalledRig rig(OverrunPolicy::catch_up);
  EXPECT_EQ(rig.timeline(), Milliseconds({0, 10, 20, 75, 75, 75, 75, 75, 80, 90}));
  // The frames that should have ended at 30, 40, 50, 60 and 70 ms.
  EXPECT_EQ(rig.overruns(), 5);
  EXPECT_EQ(rig.blamed("staller").count, 5);
}

TEST(Overrun, SlipMovesEveryLaterTickByTheLateness) {
  const StalledRig rig(OverrunPolicy::slip);
  EXPECT_EQ(rig.timeline(), Milliseconds({0, 10, 20, 75, 85, 95, 105, 115, 125, 135}));
  EXPECT_EQ(rig.overruns(), 1);
  EXPECT_THAT(rig.blamed("staller").message, HasSubstr("staller took 55"));
}

TEST(Overrun, SkipMovesThemByWholeFrames) {
  const StalledRig rig(OverrunPolicy::skip);
  EXPECT_EQ(rig.timeline(), Milliseconds({0, 10, 20, 80, 90, 100, 110, 120, 130, 140}));
  EXPECT_EQ(rig.overruns(), 1);
  EXPECT_EQ(rig.blamed("staller").count, 1);
}

TEST(Overrun, StopFailsTheRunAndNamesTheModel) {
  const StalledRig rig(OverrunPolicy::stop);
  EXPECT_EQ(rig.timeline(), Milliseconds({0, 10, 20}));
  EXPECT_EQ(rig.overruns(), 1);
  EXPECT_EQ(rig.master.state(), RunState::failed);
  EXPECT_THAT(rig.master.outcome().reason, HasSubstr("staller took 55"));
}

TEST(Overrun, WorkThatExactlyFillsTheFrameIsNone) {
  Rig rig;
  rig.add_load("full", 10ms, 0, 9);
  rig.run_ticks(10);
  EXPECT_EQ(rig.overruns(), 0);
}

TEST(Overrun, EachIsCountedButFewAreLogged) {
  Rig rig({.overrun = OverrunPolicy::slip});
  rig.add_load("staller", 55ms, 0, 200);
  rig.run_ticks(200);
  EXPECT_EQ(rig.blamed("staller").count, 200);
  std::vector<std::uint64_t> logged;
  while (const auto notice = rig.master.simulation().notices.next()) {
    logged.push_back(notice->count);
  }
  EXPECT_EQ(logged, std::vector<std::uint64_t>({1, 10, 100}));
}

TEST(Blame, ALateWakeUpFallsOnTheHost) {
  Rig rig({.overrun = OverrunPolicy::slip});
  rig.add_load("innocent", 1ms, 0, 9);
  rig.run_ticks(3);
  rig.clock->next_wake_up_delay = 30ms;
  rig.run_ticks(3);
  EXPECT_EQ(rig.overruns(), 1);
  EXPECT_THAT(rig.blamed("(host)").message, HasSubstr("the host woke the scheduler"));
}

TEST(Blame, TooMuchWorkDoesNotFallOnAHostThatWasSlightlyLate) {
  Rig rig({.overrun = OverrunPolicy::skip, .spin = 0ns});
  rig.clock->wake_up_delay = 200us;
  for (int model = 0; model < 150; ++model) {
    rig.add_load("m" + std::to_string(model), 100us, 0, 9);
  }
  rig.run_ticks(3);
  EXPECT_EQ(rig.blamed("(overload)").count, 3);
  EXPECT_THAT(rig.blamed("(overload)").message, HasSubstr("too much work"));
}

TEST(Blame, AStallThatHasBeenSlippedIsNotBlamedAgain) {
  Rig rig({.overrun = OverrunPolicy::slip});
  rig.add_load("staller", 55ms, 1, 1);
  rig.add_load("heavy", 7ms, 2, 9);
  rig.add_load("light", 4ms, 2, 9);
  rig.run_ticks(6);
  EXPECT_EQ(rig.blamed("staller").count, 1);
  EXPECT_EQ(rig.blamed("heavy").count, 4);
}

TEST(Blame, ASlowEventIsNamed) {
  Rig rig({.overrun = OverrunPolicy::slip});
  rig.add_event(0s, 13ms, [&] { rig.clock->time += 55ms; });
  rig.run_ticks(5);
  EXPECT_EQ(rig.overruns(), 1);
  EXPECT_EQ(rig.blamed("event").count, 1);
}

TEST(Blame, ASlowServiceThatAnOperatorCallsIsNamed) {
  Rig rig({.overrun = OverrunPolicy::slip});
  const auto service = rig.services.publish(rig.master, "slow", [&] { rig.clock->time += 55ms; });
  rig.run_ticks(2);
  rig.master.advance();  // Sleeps a part of the way to the next tick.
  ASSERT_TRUE(rig.master.admit({ServiceCall{service}}));
  rig.run_ticks(2);
  EXPECT_EQ(rig.overruns(), 1);
  EXPECT_THAT(rig.blamed("slow").message, HasSubstr("slow took 55"));
}

TEST(Pacing, APauseKeepsWhatWasLeftOfTheWait) {
  Rig rig;
  rig.run_ticks(3);
  rig.clock->time += 4ms;
  ASSERT_TRUE(rig.master.steering().pause());
  rig.clock->time += 5s;
  rig.run_ticks(3);
  EXPECT_EQ(rig.timeline(), Milliseconds({0, 10, 20, 5030, 5040, 5050}));
  EXPECT_EQ(rig.overruns(), 0);
}

TEST(Pacing, SpeedOneFiveOneChangesTheIntervalAndNothingElse) {
  Rig rig;
  rig.run_ticks(3);
  ASSERT_TRUE(rig.master.set_speed(5));
  rig.run_ticks(3);
  rig.clock->time += 1ms;  // Half of the frame, so half of a slow frame is left.
  ASSERT_TRUE(rig.master.set_speed(1));
  rig.run_ticks(3);
  EXPECT_EQ(rig.timeline(), Milliseconds({0, 10, 20, 22, 24, 26, 32, 42, 52}));
  EXPECT_EQ(rig.overruns(), 0);
}

TEST(Pacing, ASpeedSetWhilePausedHoldsFromTheResumption) {
  Rig rig;
  rig.run_ticks(2);
  ASSERT_TRUE(rig.master.steering().pause());
  rig.clock->time += 1s;
  ASSERT_TRUE(rig.master.set_speed(5));
  for (const double impossible : {0.0, -1.0, 1e7, std::nan("")}) {
    EXPECT_FALSE(rig.master.set_speed(impossible));
  }
  rig.run_ticks(2);
  EXPECT_EQ(rig.timeline(), Milliseconds({0, 10, 1012, 1014}));
}

TEST(Pacing, AnHourAtAnOddSpeedEndsOnTheNanosecond) {
  for (const auto& [speed, wall] : std::map<double, Duration>{
           {0.7, 5'142'857'142'857ns}, {3, 1200s}, {7.3, 493'150'684'932ns}}) {
    Rig rig({.speed = speed}, 100ms);
    rig.clock->wake_up_delay = 7us;
    rig.run_ticks(36'001);
    EXPECT_EQ((rig.releases.back() - rig.releases.front()).count(), wall.count()) << speed;
    EXPECT_EQ(rig.overruns(), 0);
  }
}

TEST(Pacing, EventsBetweenTicksWaitForTheirOwnTime) {
  Rig rig({.speed = 2});
  rig.add_event(8ms, 3ms, [&] { rig.note_release(); });
  rig.run_ticks(3);
  EXPECT_EQ(rig.timeline(), Milliseconds({0, 1.5, 5, 5.5, 9.5, 10}));
}

TEST(Pacing, ALongWaitIsCutIntoPiecesForRequests) {
  Rig rig({}, 10s);
  rig.run_ticks(1);
  while (rig.master.executive().ticks() == 1) {
    const auto before = rig.clock->time;
    rig.master.advance();
    ASSERT_LE(rig.clock->time - before, 3ms);
  }
}

TEST(Spin, TheMarginGrowsToCoverALateHostAndShrinksOnAPromptOne) {
  Rig rig;
  rig.clock->wake_up_delay = 400us;
  rig.run_ticks(5);
  EXPECT_EQ(rig.releases[4] - rig.releases[3], 10ms);
  EXPECT_GT(rig.next_spin(), 0us);

  rig.clock->wake_up_delay = 0us;
  rig.run_ticks(10'000);
  EXPECT_LT(rig.next_spin(), 20us);
}

TEST(Spin, AFixedMarginDoesNotAdapt) {
  Rig rig({.spin = 50us});
  rig.clock->wake_up_delay = 45us;
  rig.run_ticks(5);
  EXPECT_EQ(rig.next_spin(), 5us);
}

// Each reading of the clock stands for some of an instant's own preparations.
TEST(Spin, AnInstantPreparesBeforeItsDeadlineAndItsFirstModelIsEnteredAtIt) {
  Rig rig;
  rig.clock->read_cost = 500ns;
  rig.run_ticks(4);
  const auto& meter = *rig.master.executive().meter();
  EXPECT_EQ(rig.releases[3], meter.trace().recent().instants.at(3)->due);
  EXPECT_EQ(meter.lateness().max(), 0ns);
}

TEST(Spin, PreparationsThatOutlastTheHeadStartAreLateness) {
  Rig rig;
  rig.clock->read_cost = 4us;
  rig.run_ticks(4);
  const auto& meter = *rig.master.executive().meter();
  const auto instant = *meter.trace().recent().instants.at(3);
  EXPECT_GT(instant.began, instant.due);
  EXPECT_EQ(rig.releases[3], instant.began);
}

TEST(Spin, WithoutAMarginTheHostsDelayIsTheLateness) {
  Rig rig({.spin = 0us});
  rig.clock->wake_up_delay = 45us;
  rig.run_ticks(5);
  EXPECT_EQ(rig.clock->spun, 0us);
  EXPECT_EQ(rig.master.executive().meter()->lateness().max(), 45us);
}

TEST(Spin, NoMarginPassesAQuarterOfAFrame) {
  for (const auto spin : {std::optional<Duration>(), std::optional<Duration>(1s)}) {
    Rig rig({.spin = spin}, 400us);
    rig.run_ticks(5);
    EXPECT_EQ(rig.next_spin(), 100us);
  }
}

TEST(Spin, DenseEventsStillLeaveThreeQuartersOfTheTimeToOthers) {
  Rig rig;
  rig.add_event(100us, 0s, [] {});
  rig.run_ticks(101);
  EXPECT_LE(rig.clock->spun, 1010ms / 4);
}

/// Ten thousand models at 1 kHz, on a clock that takes 25 ns to read. One of them may stall.
struct CrowdedRig : Rig {
  explicit CrowdedRig(Duration stall) : Rig({.overrun = OverrunPolicy::slip}, 1ms) {
    clock->read_cost = 25ns;
    for (int model = 1; model < 10'000; ++model) {
      add_load("m" + std::to_string(model), model == 7777 ? stall : 0ns, 0, 1000);
    }
  }
};

TEST(Costs, TimingTenThousandModelsTakesAtMostTwoPercentOfAFrameAndReachesEach) {
  CrowdedRig rig(0ms);
  rig.run_ticks(1);
  for (int tick = 0; tick < 100; ++tick) {
    rig.clock->reads = 0;
    rig.run_ticks(1);
    ASSERT_LE(rig.clock->reads * rig.clock->read_cost, 20us);
  }
  for (std::size_t model = 0; model < 10'000; ++model) {
    ASSERT_GT(rig.master.executive().cost(model)->count(), 0) << model;
  }
}

TEST(Costs, AGroupIsBlamedFirstAndThenTheModelItself) {
  CrowdedRig rig(5ms);
  rig.run_ticks(4);
  EXPECT_EQ(rig.blamed("(several models)").count, 1);
  EXPECT_THAT(rig.blamed("(several models)").message, HasSubstr("the models from m77"));
  EXPECT_EQ(rig.blamed("m7777").count, 3);
}

TEST(Costs, AFewModelsAreEachTimedAtEveryStep) {
  Rig rig;
  rig.add_load("steady", 3ms, 0, 9);
  rig.run_ticks(10);
  EXPECT_EQ(rig.master.executive().cost(0)->max(), 0ms);
  EXPECT_EQ(rig.master.executive().cost(1)->max(), 3ms);
  EXPECT_EQ(rig.master.executive().cost(1)->count(), 10);
}

/// Adds a model whose hardware takes `delay` to answer in tick 2.
void add_slow_hardware(Rig& rig, Duration delay) {
  or_throw(rig.master.add(scripted("card", [&rig, delay](const Tick& tick) {
    const auto answer_at = rig.clock->time + (tick.index == 2 ? delay : 0ns);
    rig.master.simulation().timeline.wait({"card", 5s}, [&](Duration budget) {
      rig.clock->time = std::min(rig.clock->time + budget, answer_at);
      return rig.clock->time == answer_at;
    });
  })));
}

TEST(Costs, TheWorkOfAFrameIsThatOfItsTickAndItsEventsWithoutTheWaits) {
  Rig rig;
  rig.add_load("steady", 2ms, 0, 9);
  rig.add_event(5ms, 1ms, [&] { rig.clock->time += 500us; });
  add_slow_hardware(rig, 3ms);
  rig.run_ticks(10);
  EXPECT_EQ(rig.master.executive().meter()->frame_work().count(), 9);
  EXPECT_EQ(rig.master.executive().meter()->frame_work().max(), 3ms);
}

TEST(HalWait, ThatOutlastsItsFrameIsPausedTimeAndCausesNoOverrunOrBurst) {
  for (const auto policy : {OverrunPolicy::catch_up, OverrunPolicy::stop}) {
    Rig rig({.overrun = policy});
    add_slow_hardware(rig, 2s);
    rig.run_ticks(5);
    ASSERT_EQ(rig.releases.size(), 5U);
    EXPECT_EQ(rig.releases[3] - rig.releases[2], 2s + 10ms);
    EXPECT_EQ(rig.releases[4] - rig.releases[3], 10ms);
    EXPECT_EQ(rig.master.executive().meter()->overruns(), 0U);
    EXPECT_EQ(rig.master.timeline().paused(), 2s);
  }
}

TEST(HalWait, ThatEndsWithinItsFrameCausesNoDrift) {
  Rig rig;
  add_slow_hardware(rig, 7ms);
  rig.run_ticks(5);
  EXPECT_EQ(rig.releases[4] - rig.releases[0], 40ms);
  EXPECT_EQ(rig.master.timeline().paused(), 7ms);
}

TEST(HalWait, DoesNotExcuseAModelThatOverrunsByItself) {
  Rig rig;
  add_slow_hardware(rig, 7ms);
  rig.add_load("slow", 25ms, 2, 2);
  rig.run_ticks(3);
  EXPECT_EQ(rig.master.executive().meter()->overruns(), 1U);
  EXPECT_EQ(rig.master.simulation().notices.warnings().at(0).name, "slow");
}

}  // namespace
}  // namespace orrery
