#include "orrery/realtime/priority_guard.hpp"

#include <thread>

#include <gtest/gtest.h>
#include <sched.h>

#include "orrery/realtime/cpu_pin.hpp"
#include "orrery/realtime/fifo_priority.hpp"
#include "realtime/privileges.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using Interval = StarvationRule::Interval;

constexpr Interval stuck{20ms, 20ms, false, false};
constexpr Interval by_turns{40ms, 20ms, true, false};
constexpr Interval resting{100ms, 20ms, true, true};

/// How long that goes on before the rule changes its mind. An hour stands for never.
Duration time_until(bool is_allowed, StarvationRule& rule, const Interval& interval) {
  auto time = interval.length;
  while (time < 1h && rule.allows_priority(interval) != is_allowed) {
    time += interval.length;
  }
  return time;
}

Duration time_to_demotion(const Interval& interval, Duration frame = 1ms) {
  StarvationRule rule;
  rule.set_frame(frame);
  return time_until(false, rule, interval);
}

TEST(StarvationRule, DemotesWithinASecondWhateverFillsTheCpu) {
  EXPECT_EQ(time_to_demotion(stuck), 760ms);
  EXPECT_EQ(time_to_demotion(by_turns), 760ms);
  EXPECT_EQ(time_to_demotion({20ms, 19'950us, true, true}), 760ms) << "sleeps that leave nothing";
  EXPECT_EQ(time_to_demotion({40ms, 20ms, false, true}), 760ms) << "only the kernel makes it stop";
}

TEST(StarvationRule, LeavesARunAloneThatSleepsFiveMicrosecondsInAHundred) {
  EXPECT_EQ(time_to_demotion({20ms, 19ms, true, true}, 100us), 1h);
}

TEST(StarvationRule, LetsAModelTakeNearlyAllOfALongFrame) {
  StarvationRule rule;
  rule.set_frame(4s);
  for (auto time = 0ms; time < 1min; time += 20ms) {
    const bool ends_frame = time % 4s == 3980ms;
    ASSERT_TRUE(rule.allows_priority(ends_frame ? Interval{20ms, 10ms, true, true} : stuck));
  }
  EXPECT_EQ(time_to_demotion(stuck, 4s), 5020ms);
  EXPECT_EQ(time_to_demotion(stuck, Duration::max()), 10'020ms);
}

TEST(StarvationRule, DoesNotBlameAThreadForAStopOfTheWholeProcess) {
  EXPECT_TRUE(StarvationRule().allows_priority({1min, 20ms, true, false}));
}

TEST(StarvationRule, GivesThePriorityBackOnlyAfterARestThatDoublesEachTime) {
  StarvationRule rule;
  for (const auto rest : {1s, 2s, 4s}) {
    time_until(false, rule, stuck);
    EXPECT_EQ(time_until(true, rule, stuck), 1h);
    EXPECT_EQ(time_until(true, rule, resting), rest);
  }
}

bool is_fifo() {
  return (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_FIFO;
}

TEST(PriorityGuard, DemotesASpinningThreadAndPromotesItOnceItRests) {
  if (!FifoPriority().acquire(1, KernelFiles())) {
    GTEST_SKIP() << "SCHED_FIFO is not allowed here";
  }
  in_child([] {
    set_limit(RLIMIT_CPU, 10, 10);
    CpuPin pin;
    FifoPriority priority;
    ASSERT_TRUE(pin.acquire({}, KernelFiles()) && priority.acquire(1, KernelFiles()));
    SystemClock clock;
    while (is_fifo()) {
      clock.spin_until(clock.now() + 1ms);
    }
    Notices notices;
    priority.guard().report("(host)", notices);
    priority.guard().report("(host)", notices);
    EXPECT_EQ(notices.count("not_realtime"), 1);
    while (!is_fifo()) {
      std::this_thread::sleep_until(clock.spin_until(clock.now() + 1ms) + 4ms);
    }
  });
}

}  // namespace
}  // namespace orrery
