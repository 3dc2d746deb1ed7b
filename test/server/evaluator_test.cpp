#include "orrery/checks/evaluator.hpp"

#include <cmath>
#include <vector>

#include <gtest/gtest.h>

namespace orrery::checks {
namespace {

using namespace std::chrono_literals;
using Kind = CursorWait::Kind;

/// One real value, a tick each second, and a cursor at 5 s: so the first row is of the tick at 4 s.
class EvaluatorTest : public testing::Test {
 protected:
  /// For a value from 0 to 1.
  static CursorWait unit_check(Kind kind, Duration length = {}) {
    CursorWait wait{kind, length, {Condition{Probe{nullptr, ValueType::real, 0, 0, 0}}}};
    static const Slot slot{};
    wait.conditions[0].probe.slot = &slot;
    wait.conditions[0].reals = {0, 1};
    wait.results.resize(1);
    return wait;
  }

  /// An action at the cursor, which a model of that period shows at its next step.
  static Lag action_at_the_cursor(Duration period) {
    Lag lag;
    lag.write.emplace(std::vector{Leg{period}}, SimTime(5s), SimTime());
    return lag;
  }

  void begin(CursorWait wait, SimTime cursor = SimTime(5s), bool allows_shortcut = false) {
    wait_ = std::move(wait);
    evaluator_.begin(wait_, {cursor}, allows_shortcut);
  }

  Stores holding(double value) {
    word_ = std::bit_cast<Word>(value);
    return {{&word_, nullptr}, {&stamp_, nullptr}};
  }

  /// Shows a row for each value, and gives how many the evaluator has taken.
  std::size_t show(const std::vector<double>& values) {
    std::size_t taken = 0;
    for (; taken < values.size() && evaluator_.is_open(); ++taken) {
      stamp_ = evaluator_.tick_of(evaluator_.row());
      if (!evaluator_.pass_over(holding(values[taken]), stamp_)) {
        evaluator_.see(holding(values[taken]), records_);
      }
    }
    return taken;
  }

  SimulationSettings settings_{.dt = 1s, .stop_time = SimTime(20s)};
  Evaluator evaluator_{settings_};
  CursorWait wait_;
  RecordCounts records_{};
  Word word_{};
  SimTime stamp_;
};

TEST_F(EvaluatorTest, DuringSeesTheRowAtTheCursorAndOneForEachTick) {
  for (const bool allows_shortcut : {false, true}) {
    begin(unit_check(Kind::during, 3s), SimTime(5s), allows_shortcut);
    EXPECT_EQ(show({0.5, 0, 1, 0.25, 9}), 4);
    EXPECT_TRUE(wait_.has_passed());
    EXPECT_EQ(wait_.end.time, SimTime(8s));
    EXPECT_EQ(wait_.conditions[0].reals.least, 0);
    EXPECT_EQ(wait_.conditions[0].reals.most, 1);
  }
}

TEST_F(EvaluatorTest, AGlitchOfOneTickFailsDuringAndLeavesTheCursorAfterIt) {
  for (const bool allows_shortcut : {false, true}) {
    begin(unit_check(Kind::during, 9s), SimTime(5s), allows_shortcut);
    EXPECT_EQ(show({0, 0, 0, NAN, 0}), 4);
    EXPECT_FALSE(wait_.has_passed());
    EXPECT_EQ(wait_.results[0].finding, Finding::not_a_number);
    EXPECT_EQ(wait_.tick, SimTime(7s));
    EXPECT_EQ(wait_.end.time, SimTime(8s));
  }
}

TEST_F(EvaluatorTest, WithinTakesNoTimeIfItIsMetAtTheCursor) {
  begin(unit_check(Kind::within, 3s));
  EXPECT_EQ(show({1, 9}), 1);
  EXPECT_TRUE(wait_.has_passed());
  EXPECT_EQ(wait_.end.time, SimTime(5s));
}

TEST_F(EvaluatorTest, WithinDoesNotSeeTheTickAtItsDeadline) {
  begin(unit_check(Kind::within, 2s));
  EXPECT_EQ(show({9, 9, 9, 1}), 3);
  EXPECT_FALSE(wait_.has_passed());
  EXPECT_TRUE(wait_.has_expired());
}

TEST_F(EvaluatorTest, ASpanAtTheStartPassesOverTheInitialValues) {
  begin(unit_check(Kind::during, 2s), SimTime());
  EXPECT_EQ(evaluator_.row(), 1);
}

TEST_F(EvaluatorTest, AValueFromBeforeTheActionPassesNoKindOfCheck) {
  for (const auto kind : {Kind::instant, Kind::within, Kind::during}) {
    auto wait = unit_check(kind);
    wait.lags = {action_at_the_cursor(4s)};
    begin(wait);
    EXPECT_EQ(show({1, 1, 1, 1, 9, 9}), 5) << "the model steps at 8 s";
    EXPECT_FALSE(wait_.has_passed());
  }
}

TEST_F(EvaluatorTest, AReadingTakesNoTimeAndSaysThatItIsOld) {
  auto wait = unit_check(Kind::reading);
  wait.lags = {action_at_the_cursor(4s)};
  begin(wait);
  EXPECT_EQ(show({1, 1}), 1);
  EXPECT_FALSE(wait_.lags[0].is_over);
  EXPECT_EQ(wait_.end.time, SimTime(5s));
}

TEST_F(EvaluatorTest, AnActionThatCannotShowBeforeTheStopTimeInterrupts) {
  auto wait = unit_check(Kind::instant);
  wait.lags = {action_at_the_cursor(30s)};
  begin(wait);
  show({1});
  EXPECT_TRUE(wait_.interruption.starts_with("the last action cannot show"));
}

TEST_F(EvaluatorTest, OnlyAWaitThatMayEndEarlyCanReachPastTheStopTime) {
  begin(unit_check(Kind::during, 16s));
  EXPECT_FALSE(evaluator_.is_open());
  EXPECT_FALSE(wait_.interruption.empty());

  begin(unit_check(Kind::within, 16s));
  show({9, 1});
  EXPECT_TRUE(wait_.has_passed() && wait_.interruption.empty());

  begin(unit_check(Kind::within, 16s));
  show(std::vector<double>(30, 9));
  EXPECT_FALSE(wait_.interruption.empty());
}

TEST_F(EvaluatorTest, WhatABusWritesBetweenTicksFailsDuringAtItsOwnTime) {
  auto wait = unit_check(Kind::during, 9s);
  wait.is_on_a_bus = true;
  begin(wait, SimTime(5s), /*allows_shortcut=*/true);
  show({0, 0});
  ASSERT_TRUE(evaluator_.watches_between_ticks());
  evaluator_.see_between_ticks(holding(7), 6, SimTime(5250ms));
  EXPECT_EQ(show({0, 0}), 1);
  EXPECT_FALSE(wait_.has_passed());
  EXPECT_EQ(wait_.tick, SimTime(5250ms));
  EXPECT_EQ(wait_.results[0].entry.value, Value(7.0));
}

TEST_F(EvaluatorTest, AWaitForARecordEndsWithItAndItsRestKeepsTheDeadline) {
  begin({.length = 4s, .slot = 3});
  records_[2] = 1;
  show({0, 0});
  EXPECT_TRUE(evaluator_.is_open());
  records_[3] = 1;
  show({0});
  EXPECT_EQ(wait_.end.time, SimTime(7s));

  wait_.end.records = records_;
  begin(wait_.rest(), SimTime(7s));
  EXPECT_EQ(show({0, 0, 0, 0}), 3);
  EXPECT_EQ(wait_.start->time, SimTime(5s));
  EXPECT_EQ(wait_.end.time, SimTime(9s));
}

}  // namespace
}  // namespace orrery::checks
