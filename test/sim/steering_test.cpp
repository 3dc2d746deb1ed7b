#include "orrery/sim/steering.hpp"

#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using enum RunState;

/// A run with no models, whose clocks the test moves.
struct SteeredRun : Steering::Host {
  [[nodiscard]] SimTime now() const noexcept override { return time; }
  [[nodiscard]] SimTime next_tick_time() const noexcept override { return time; }
  [[nodiscard]] MonotonicTime wall_time() const noexcept override { return wall; }
  [[nodiscard]] bool needs_arming() const noexcept override { return is_disarmed; }
  [[nodiscard]] bool is_in_lock_step() const noexcept override { return has_peers; }
  [[nodiscard]] bool is_waiting() const noexcept override { return is_in_a_wait; }
  void enter(RunState state) noexcept override { entered.push_back(state); }

  void close(Outcome& outcome) noexcept override {
    ++closings;
    if (fails_to_close) {
      outcome.fail("the teardown broke");
    }
  }

  SimTime time;
  MonotonicTime wall;
  bool is_disarmed = false;
  bool has_peers = false;
  bool is_in_a_wait = false;
  bool fails_to_close = false;
  int closings = 0;
  std::vector<RunState> entered;
  Steering steering{*this, 100ms, SimTime(10s)};
};

struct RunControl : testing::Test, SteeredRun {};

TEST_F(RunControl, APauseIsAtOnceWithoutPeers) {
  ASSERT_TRUE(steering.start());
  ASSERT_TRUE(steering.start());
  ASSERT_TRUE(steering.pause());
  ASSERT_TRUE(steering.pause());
  EXPECT_THAT(entered, ElementsAre(executing, standby));
}

TEST_F(RunControl, APauseInLockStepWaitsForThePeersToAgree) {
  has_peers = true;
  ASSERT_TRUE(steering.start());
  ASSERT_TRUE(steering.pause());
  wall += 1h;
  steering.follow(Decision{Intent::proceed});
  steering.settle();
  EXPECT_EQ(steering.state(), executing);
  EXPECT_EQ(steering.intent(), Intent::pause);
  steering.follow(Decision{Intent::pause});
  EXPECT_EQ(steering.state(), standby);
  EXPECT_EQ(steering.intent(), Intent::proceed);
}

TEST_F(RunControl, APeerCanResumeAPausedRunButNotADisarmedOne) {
  is_disarmed = true;
  steering.follow(Decision{Intent::proceed});
  EXPECT_EQ(steering.state(), standby);
  is_disarmed = false;
  steering.follow(Decision{Intent::proceed});
  EXPECT_EQ(steering.state(), executing);
}

TEST_F(RunControl, AStopInLockStepGivesThePeersItsGraceAndNoMore) {
  has_peers = true;
  ASSERT_TRUE(steering.start());
  steering.stop("enough");
  wall += Steering::stop_grace;
  steering.stop("again");
  steering.settle();
  EXPECT_EQ(steering.state(), executing);
  wall += 1ns;
  steering.settle();
  EXPECT_EQ(steering.state(), stopped);
  EXPECT_EQ(steering.outcome().reason, "enough");
}

TEST_F(RunControl, AStopThatThePeersAgreeToKeepsItsOwnReason) {
  has_peers = true;
  ASSERT_TRUE(steering.start());
  steering.stop("enough");
  steering.follow(Decision{Intent::stop, FixedText("stopped by the peer")});
  EXPECT_EQ(steering.outcome().reason, "enough");
}

TEST_F(RunControl, AStopThatThePeersAnswerWithAPauseStillEndsTheRun) {
  has_peers = true;
  ASSERT_TRUE(steering.start());
  steering.stop("enough");
  steering.follow(Decision{Intent::pause});
  EXPECT_EQ(steering.state(), stopped);
}

TEST_F(RunControl, APeersStopGivesItsReasonAndALinksErrorFailsTheRun) {
  steering.follow(Decision{Intent::stop, FixedText("stopped by the peer")});
  EXPECT_EQ(steering.state(), stopped);
  EXPECT_EQ(steering.outcome().reason, "stopped by the peer");

  SteeredRun other;
  other.steering.follow(failure("the cable is out"));
  EXPECT_EQ(other.steering.state(), failed);
  EXPECT_EQ(other.steering.outcome().reason, "the cable is out");
}

TEST_F(RunControl, NothingIsClosedUnderAWaitHoweverLongItTakes) {
  is_in_a_wait = true;
  steering.stop("enough");
  EXPECT_FALSE(steering.is_grace_over());
  wall += 1h;
  steering.settle();
  EXPECT_TRUE(steering.is_grace_over());
  EXPECT_EQ(closings, 0);

  is_in_a_wait = false;
  steering.settle();
  EXPECT_THAT(entered, ElementsAre(stopped));
}

TEST_F(RunControl, OnlyAStopLimitsTheWaitsOfTheTeardown) {
  steering.renew_grace();
  wall += 1h;
  EXPECT_FALSE(steering.is_grace_over());
  is_in_a_wait = true;
  steering.stop("enough");
  wall += 1h;
  steering.renew_grace();
  wall += Steering::stop_grace;
  EXPECT_FALSE(steering.is_grace_over());
}

TEST_F(RunControl, TheGoalPausesTheRunAndTheStopTimeCompletesIt) {
  ASSERT_TRUE(steering.step(3));
  EXPECT_EQ(steering.goal(), SimTime(300ms));
  time = steering.goal();
  steering.reach_goal();
  ASSERT_TRUE(steering.step(INT64_MAX));
  EXPECT_EQ(steering.goal(), SimTime(10s));
  time = steering.goal();
  steering.reach_goal();
  EXPECT_THAT(entered, ElementsAre(executing, standby, executing, completed));
}

TEST_F(RunControl, AFreeRunTakesOneGoalAndRefusesASecond) {
  ASSERT_TRUE(steering.start());
  ASSERT_TRUE(steering.run_until(SimTime(2s)));
  EXPECT_THAT(std::string(steering.run_until(SimTime(1s)).error()), HasSubstr("under way"));
  EXPECT_FALSE(steering.start());
  EXPECT_EQ(steering.goal(), SimTime(2s));
}

TEST_F(RunControl, ATeardownThatFailsFailsTheRunButDoesNotHideAnEarlierFailure) {
  fails_to_close = true;
  steering.end({});
  EXPECT_EQ(steering.state(), failed);
  EXPECT_EQ(steering.outcome().reason, "the teardown broke");

  SteeredRun other;
  other.fails_to_close = true;
  other.steering.end({Ending::failed, "a model threw"});
  EXPECT_EQ(other.steering.outcome().reason, "a model threw");
}

TEST_F(RunControl, ADriverGetsOneTurnForEachRequest) {
  struct Counter final : Steering::Driver {
    void take_turn(Steering& /*steering*/) noexcept override { ++turns; }
    int turns = 0;
  } driver;
  steering.request_turn(driver);
  EXPECT_EQ(driver.turns, 0);
  steering.give_turn();
  steering.give_turn();
  EXPECT_EQ(driver.turns, 1);
}

RC_GTEST_PROP(AnyRunControl, AStopIsNeverLostAndClosesTheRunOnce, ()) {
  SteeredRun run;
  auto& steering = run.steering;
  run.has_peers = *rc::gen::arbitrary<bool>();
  const auto in_a_wait = [&] {
    run.is_in_a_wait = true;
    steering.stop("enough");
    run.is_in_a_wait = false;
  };
  const std::vector<std::function<void()>> moves{
      [&] { steering.start(); },
      [&] { steering.step(1); },
      [&] { steering.pause(); },
      [&] { steering.reach_goal(); },
      [&] { steering.settle(); },
      [&] { steering.follow(Decision{Intent::proceed}); },
      [&] { steering.follow(Decision{Intent::pause}); },
      [&] { run.is_disarmed = !run.is_disarmed; }};
  const auto play = [&] {
    for (const auto move : *rc::gen::arbitrary<std::vector<std::uint8_t>>()) {
      const bool was_executing = steering.is_executing();
      moves[move % moves.size()]();
      RC_ASSERT(was_executing || !run.is_disarmed || !steering.is_executing());
    }
  };
  play();
  RC_ASSERT(run.closings == 0);
  in_a_wait();
  play();
  run.wall += 1s;
  steering.settle();

  RC_ASSERT(run.closings == 1);
  RC_ASSERT(run.entered.back() == stopped);
  RC_ASSERT(std::ranges::adjacent_find(run.entered) == run.entered.end());
}

}  // namespace
}  // namespace orrery
