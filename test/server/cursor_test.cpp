#include <gmock/gmock.h>

#include "orrery/checks/wait_driver.hpp"
#include "orrery/checks/watcher.hpp"
#include "orrery/realtime/realtime_tick_source.hpp"
#include "orrery/sim/native_equipment.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "support/manual_clock.hpp"

namespace orrery::checks {
namespace {

using namespace std::chrono_literals;
using Kind = CursorWait::Kind;
using testing::HasSubstr;

/// A run of one tick a second, whose port `count` is the number of the tick. The test is the
/// scheduler thread, and a paced run has a manual clock.
class HeldRun {
 public:
  explicit HeldRun(bool is_paced) : master({.dt = 1s}, tick_source(is_paced)) {
    Ports ports;
    const auto count = ports.out("count");
    or_throw(master.add(make_native_equipment(
        "counter", std::move(ports), [this, count](Equipment& counter, const Tick& tick) {
          counter.write(count, static_cast<double>(tick.index));
          records->taken += records_per_tick;
          if (tick.index == slow_tick) {
            clock_->time += 1500ms;
          }
        })));
    watcher_.emplace(master, [this] { ++wakes; });
    or_throw(master.initialise());
    auto seated = driver = watcher_->make_driver();
    watcher_->seat(seated);
    driver->cursor().catch_up();
  }

  std::shared_ptr<CursorWait> count_check(Kind kind, Duration length, double low, double high) {
    CursorWait wait{kind, length, {Condition{*Probe::find(master.simulation(), "count")}}};
    wait.conditions[0].reals = {low, high};
    wait.results.resize(1);
    wait.results[0].samples.reserve(CursorWait::max_samples);
    return std::make_shared<CursorWait>(std::move(wait));
  }

  bool pursue(std::shared_ptr<CursorWait> wait) { return driver->pursue(master, wait); }

  void run_until_news() {
    while (master.state() == RunState::executing && !driver->has_news()) {
      master.advance();
    }
  }

  void run_ticks(std::int64_t ticks) {
    for (const auto goal = master.executive().ticks() + ticks; master.executive().ticks() < goal;) {
      master.advance();
    }
  }

  /// As the I/O thread does it.
  CursorWait finish(const std::shared_ptr<CursorWait>& wait) {
    while (!pursue(wait)) {
      run_until_news();
    }
    return *wait;
  }

  CursorWait wait(Duration length) {
    return finish(std::make_shared<CursorWait>(CursorWait{.length = length}));
  }

  void subscribe() {
    std::shared_ptr<const QueueCounts> counts = records;
    driver->cursor().count_records(0, counts);
    driver->cursor().catch_up();
  }

 private:
  std::unique_ptr<TickSource> tick_source(bool is_paced) {
    if (!is_paced) {
      return std::make_unique<SoftwareTickSource>();
    }
    auto clock = std::make_unique<ManualClock>();
    clock_ = clock.get();
    return std::make_unique<RealtimeTickSource>(RealtimeOptions{.request = std::nullopt},
                                                std::move(clock));
  }

  ManualClock* clock_ = nullptr;
  std::optional<Watcher> watcher_;

 public:
  SimulationMaster master;
  std::shared_ptr<WaitDriver> driver;
  std::shared_ptr<QueueCounts> records =
      std::make_shared<QueueCounts>(QueueCounts{.capacity = 1024});
  std::uint64_t records_per_tick = 0;
  std::int64_t slow_tick = -1;
  int wakes = 0;
};

class BothCursors : public testing::TestWithParam<bool> {
 protected:
  HeldRun run_{GetParam()};
};

TEST_P(BothCursors, StopAtTheTickAfterTheOneThatDecides) {
  run_.wait(1s);
  const auto met = run_.finish(run_.count_check(Kind::within, 9s, 3, 99));
  EXPECT_TRUE(met.has_passed());
  EXPECT_EQ(met.end.time, SimTime(4s));

  const auto broken = run_.finish(run_.count_check(Kind::during, 9s, 0, 5));
  EXPECT_FALSE(broken.has_passed());
  EXPECT_EQ(broken.start->time, SimTime(4s));
  EXPECT_EQ(broken.tick, SimTime(6s));
  EXPECT_EQ(broken.end.time, SimTime(7s));
}

TEST_P(BothCursors, CountTheRecordsUpToTheCursor) {
  run_.subscribe();
  run_.records_per_tick = 2;
  EXPECT_EQ(run_.wait(3s).end.records[0], 6);
  const auto next = run_.finish(std::make_shared<CursorWait>(CursorWait{.length = 9s, .slot = 0}));
  EXPECT_EQ(next.end.time, SimTime(4s));
  EXPECT_EQ(next.end.records[0], 8);
}

TEST_P(BothCursors, AreInterruptedByAPauseFromOutside) {
  const auto wait = std::make_shared<CursorWait>(CursorWait{.length = 9s});
  ASSERT_FALSE(run_.pursue(wait));
  run_.run_ticks(2);
  run_.master.steering().pause();
  EXPECT_TRUE(run_.pursue(wait));
  EXPECT_THAT(wait->interruption, HasSubstr("paused from outside"));
}

TEST_P(BothCursors, ChargeAForeignCommandToTheNextCheckOnly) {
  run_.wait(1s);
  run_.driver->cursor().count_foreign_command();
  for (const int expected : {1, 0}) {
    const auto wait = run_.wait(3s);
    EXPECT_EQ((wait.end.disturbances - wait.start->disturbances).foreign_commands, expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Checks, BothCursors, testing::Bool(), [](const auto& instance) {
  return instance.param ? "paced" : "flat_out";
});

TEST(LockStepCursor, LeavesTheRunStandingAtTheCursor) {
  HeldRun run(/*is_paced=*/false);
  run.finish(run.count_check(Kind::within, 99s, 3, 99));
  EXPECT_EQ(run.master.state(), RunState::standby);
  EXPECT_EQ(run.master.executive().ticks(), 4);
}

TEST(LockStepCursor, HaltsTheRunForItsRecordsAndThenGoesOn) {
  HeldRun run(/*is_paced=*/false);
  run.records->capacity = 16;
  run.subscribe();
  run.records_per_tick = 5;
  const auto wait = std::make_shared<CursorWait>(CursorWait{.length = 9s});
  ASSERT_FALSE(run.pursue(wait));
  run.run_until_news();
  EXPECT_EQ(run.master.executive().ticks(), 2);
  EXPECT_EQ(run.finish(wait).end.time, SimTime(9s));
  EXPECT_EQ(wait->interruption, "");
}

TEST(PacedCursor, JudgesThePastOfARunThatHasGoneOnAndKeepsSamples) {
  HeldRun run(/*is_paced=*/true);
  run.wait(2s);
  run.run_ticks(8);
  const auto wait = run.count_check(Kind::during, 9s, 0, 3);
  EXPECT_TRUE(run.pursue(wait));
  EXPECT_EQ(wait->tick, SimTime(4s));
  EXPECT_EQ(wait->results[0].samples.front(), std::pair(SimTime(4s), std::bit_cast<Word>(4.0)));
  EXPECT_EQ(run.master.state(), RunState::executing);
  EXPECT_EQ(run.wakes, 1);
}

TEST(PacedCursor, IsInterruptedBehindItsHistoryUntilItCatchesUp) {
  HeldRun run(/*is_paced=*/true);
  run.wait(1s);
  run.run_ticks(40);
  EXPECT_THAT(run.wait(1s).interruption, HasSubstr("further behind"));
  EXPECT_EQ(run.driver->cursor().catch_up().time, SimTime(41s));
  EXPECT_EQ(run.wait(1s).interruption, "");
}

TEST(PacedCursor, ChargesAnOverrunToTheWaitThatHasItsTick) {
  HeldRun run(/*is_paced=*/true);
  run.slow_tick = 4;
  for (const int expected : {0, 1, 0}) {
    const auto wait = run.wait(3s);
    EXPECT_EQ((wait.end.disturbances - wait.start->disturbances).overruns, expected);
  }
}

}  // namespace
}  // namespace orrery::checks
