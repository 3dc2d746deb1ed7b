// What is said of an overrun, and what is kept of the frames around it.

#include <thread>

#include <gmock/gmock.h>

#include "support/paced_rig.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// A 10 ms frame on a host that counts. `eps` takes 12 us, but for what happens in tick 20.
struct CountingRig : Rig {
  explicit CountingRig(const ThreadUsage& used = {}, Duration wall = 0ns,
                       OverrunPolicy policy = OverrunPolicy::slip)
      : Rig({.overrun = policy}) {
    clock->used = ThreadUsage{};
    or_throw(master.add(scripted("eps", [this, used, wall](const Tick& tick) {
      const bool is_odd_one = tick.index == 20 && wall > 0ns;
      spend(is_odd_one ? wall : 12us, is_odd_one ? used : ThreadUsage{.cpu_time = 12us});
    })));
  }

  void spend(Duration wall, const ThreadUsage& more) {
    clock->time += wall;
    auto& used = *clock->used;
    used = {used.cpu_time + more.cpu_time, used.minor_faults + more.minor_faults,
            used.major_faults + more.major_faults, used.blocks + more.blocks,
            used.preemptions + more.preemptions};
  }

  [[nodiscard]] const FrameTrace& trace() const { return master.executive().meter()->trace(); }

  /// The sentence of the only overrun, which the warning about `subject` has to repeat.
  std::string explanation(std::string_view subject) {
    run_ticks(30 - master.executive().ticks());
    EXPECT_EQ(overruns(), 1);
    auto sentence = trace().overruns().at(0).value_or(OverrunReport{}).sentence();
    EXPECT_EQ(blamed(subject).message, sentence);
    return sentence;
  }
};

TEST(Explanation, AModelThatComputesIsNamedWithItsUsualCost) {
  EXPECT_EQ(CountingRig({.cpu_time = 13100us}, 13100us).explanation("eps"),
            "tick 20 was 3.1 ms late: eps took 13.1 ms, usually 12 us");
}

TEST(Explanation, AModelThatWasPreemptedIsNotBlamed) {
  EXPECT_EQ(
      CountingRig({.cpu_time = 100us, .preemptions = 2}, 13100us).explanation("(host)"),
      "tick 20 was 3.1 ms late: the host preempted the scheduler 2 times, for at least 13 ms, "
      "during eps; see orrery doctor");
}

TEST(Explanation, APreemptionDoesNotExcuseAModelThatWasTooSlowAnyway) {
  EXPECT_EQ(CountingRig({.cpu_time = 11ms, .preemptions = 1}, 30ms).explanation("eps"),
            "tick 20 was 20 ms late: eps took 30 ms, usually 12 us");
}

TEST(Explanation, AModelThatSleepsIsToldFromOneThatIsPreempted) {
  EXPECT_EQ(CountingRig({.cpu_time = 1ms, .blocks = 1, .preemptions = 1}, 15ms).explanation("eps"),
            "tick 20 was 5 ms late: eps took 15 ms, usually 12 us; the scheduler blocked once, and "
            "was off the processor for at least 14 ms");
}

TEST(Explanation, PageFaultsAreMentionedOnlyIfTheyCanMatter) {
  const auto said = [](const ThreadUsage& used) {
    return CountingRig(used, 15ms).explanation("eps");
  };
  EXPECT_THAT(said({.cpu_time = 15ms, .minor_faults = 9000}),
              testing::EndsWith("usually 12 us; the scheduler had 9000 page faults"));
  EXPECT_THAT(said({.major_faults = 1, .blocks = 1}), testing::EndsWith("had 1 page fault"));
  EXPECT_THAT(said({.cpu_time = 15ms, .minor_faults = 3}), testing::EndsWith("usually 12 us"));
}

TEST(Explanation, TimeThatWentWithoutAContextSwitchFallsOnTheHost) {
  EXPECT_THAT(CountingRig({.cpu_time = 1ms}, 15ms).explanation("(host)"),
              testing::HasSubstr("for at least 14 ms during eps, with no context switch"));
}

TEST(Explanation, ALateWakeUpIsTheHostsEvenIfAHeavyModelTookLonger) {
  Rig rig({.overrun = OverrunPolicy::slip, .spin = 0ns});
  rig.add_load("heavy", 8ms, 0, 99);
  rig.run_ticks(20);
  rig.clock->next_wake_up_delay = 3ms;
  rig.run_ticks(2);
  EXPECT_EQ(rig.blamed("(host)").message,
            "tick 20 was 1 ms late: the host woke the scheduler 3 ms late; see orrery doctor");
}

TEST(Explanation, ADelayThatNothingAccountsForIsUnknown) {
  CountingRig rig;
  rig.run_ticks(20);
  rig.master.advance();  // Sleeps a part of the way, and wakes on time.
  rig.spend(30ms, {.cpu_time = 30ms});
  EXPECT_THAT(rig.explanation("(unknown)"),
              testing::StartsWith("tick 20 was 11 ms late: the cause is unknown; it began 21 ms"));
}

TEST(Explanation, APreemptionWhileWaitingIsNoLateWakeUp) {
  CountingRig rig;
  rig.run_ticks(20);
  rig.master.advance();
  rig.spend(30ms, {.preemptions = 1});
  EXPECT_THAT(rig.explanation("(host)"),
              testing::HasSubstr("once, for at least 21 ms, before the work began"));
}

TEST(Explanation, WhatWasCountedDuringAPauseIsNoEvidence) {
  CountingRig rig({.cpu_time = 100us, .preemptions = 1}, 15ms);
  rig.run_ticks(20);
  ASSERT_TRUE(rig.master.steering().pause());
  rig.spend(5s, {.cpu_time = 1s, .major_faults = 4, .blocks = 100});
  EXPECT_THAT(rig.explanation("(host)"), testing::HasSubstr("preempted the scheduler once"));
}

TEST(Explanation, ABacklogNamesTheTickThatBeganIt) {
  CountingRig rig({.cpu_time = 25ms}, 25ms, OverrunPolicy::catch_up);
  rig.run_ticks(30);
  ASSERT_EQ(rig.overruns(), 2);
  const auto second = rig.trace().overruns().at(1).value();
  EXPECT_EQ(second.time, SimTime(210ms));
  EXPECT_EQ(second.sentence(),
            "tick 21 was 5.01 ms late, catching up after tick 20: eps took 25 ms, usually 12 us");
}

TEST(Explanation, ASlowObserverIsNotChargedToAModel) {
  struct Slow final : TickObserver {
    void observe(const Tick& tick) noexcept override {
      rig->spend(tick.index == 20 ? 15ms : 0ms, {.cpu_time = tick.index == 20 ? 15ms : 0ms});
    }
    CountingRig* rig = nullptr;
  } slow;
  CountingRig rig;
  slow.rig = &rig;
  rig.master.environment().observers.of_ticks.push_back(&slow);
  EXPECT_THAT(rig.explanation("(recording and subscriptions)"), testing::HasSubstr("took 15 ms"));
}

TEST(Costs, ShortFramesReadTheUsageLessOften) {
  Rig rig({}, 100us);
  rig.clock->usage_cost = 2us;
  rig.run_ticks(1);
  rig.clock->usage_reads = 0;
  rig.run_ticks(1000);
  EXPECT_GT(rig.clock->usage_reads, 100);
  EXPECT_LE(rig.clock->usage_reads * rig.clock->usage_cost, 500us);  // 0.5% of the run.
}

TEST(KeptFrames, ThoseAroundAnOverrunOutlastTheRecentOnes) {
  CountingRig rig({.cpu_time = 15ms, .minor_faults = 7}, 15ms);
  rig.run_ticks(2000);
  const auto& [instants, spans] = rig.trace().kept();
  ASSERT_EQ(instants.count(), 13);
  EXPECT_EQ(instants.at(0)->tick, 12);
  EXPECT_EQ(instants.at(12)->tick, 24);
  const auto late = instants.at(8).value();
  EXPECT_EQ(late.ended - late.due, 15ms);
  EXPECT_EQ(late.used.minor_faults, 7);
  std::vector<Duration> costs_of_eps;
  for (auto number = late.first_span; number < late.end_span; ++number) {
    if (spans.at(number)->name == "eps") {
      costs_of_eps.push_back(spans.at(number)->cost);
    }
  }
  EXPECT_THAT(costs_of_eps, testing::ElementsAre(15ms));
}

TEST(KeptFrames, NeighbouringOverrunsKeepEachFrameOnce) {
  Rig rig({.overrun = OverrunPolicy::slip});
  rig.add_load("first", 15ms, 2, 2);
  rig.add_load("second", 15ms, 9, 10);
  rig.run_ticks(30);
  const auto& instants = rig.master.executive().meter()->trace().kept().instants;
  ASSERT_EQ(instants.count(), 15);
  for (std::int64_t tick = 0; tick < 15; ++tick) {
    EXPECT_EQ(instants.at(static_cast<std::uint64_t>(tick))->tick, tick);
  }
}

TEST(KeptFrames, ALongBacklogDoesNotPushOutItsCause) {
  Rig rig;
  rig.add_load("staller", 30s, 10, 10);
  rig.run_ticks(3100);
  EXPECT_EQ(rig.overruns(), 2999);
  const auto& instants = rig.master.executive().meter()->trace().kept().instants;
  EXPECT_EQ(instants.count(), 13);
}

TEST(History, AReaderGetsARecordWholeOrNotAtAll) {
  using Record = std::array<std::uint64_t, 8>;
  constexpr std::uint64_t records = 100'000;
  History<Record> history(4);
  std::jthread writer([&] {
    for (std::uint64_t number = 0; number < records; ++number) {
      Record record{};
      record.fill(number);
      history.push(record);
    }
  });
  while (history.count() < records) {
    const auto number = history.oldest();
    if (const auto record = history.at(number)) {
      ASSERT_EQ(std::ranges::count(*record, number), 8);
    }
  }
  EXPECT_FALSE(history.at(records - 4));
  EXPECT_TRUE(history.at(records - 3));
  EXPECT_FALSE(history.at(records));
}

}  // namespace
}  // namespace orrery
