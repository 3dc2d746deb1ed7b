#include "orrery/core/event_scheduler.hpp"

#include <algorithm>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Events : public testing::Test {
 protected:
  EventId add(unsigned service, Duration delta, Duration cycle = 0s) {
    return scheduler.schedule(ServiceId{service}, cycle, delta).value();
  }

  unsigned run_next() {
    scheduler.advance_to(scheduler.next_time());
    return static_cast<unsigned>(scheduler.take_next());
  }

  /// The services that run before `end`, in order.
  std::vector<unsigned> run_until(Duration end) {
    std::vector<unsigned> services;
    while (scheduler.next_time() < SimTime(end)) {
      services.push_back(run_next());
    }
    scheduler.advance_to(SimTime(end));
    return services;
  }

  EventScheduler scheduler{SimTime()};
};

TEST_F(Events, ACountOfNRunsNPlusOneTimesAndItsSlotThenServesAnother) {
  scheduler.add({ServiceId{1}, 1s, 0s, 2});
  scheduler.add({ServiceId{2}, 1s, 0s, 0});
  EXPECT_THAT(run_until(10s), ElementsAre(1, 2, 1, 1));
  add(3, 0s);
  EXPECT_THAT(run_until(20s), ElementsAre(3));
}

TEST_F(Events, AChangedEventKeepsItsPlaceAndANewCycleBeginsAtItsNextRun) {
  const auto moved = add(1, 5s);
  add(2, 2s, 2s);
  ASSERT_TRUE(scheduler.change(moved, {.next_time = SimTime(2s)}));
  ASSERT_TRUE(scheduler.change(moved, {.cycle_time = 4s}));
  EXPECT_THAT(run_until(7s), ElementsAre(1, 2, 2, 1, 2));
}

TEST_F(Events, OneThatEndsItsOwnRepeatsDoesNotRunAgain) {
  const auto counted = add(1, 0s, 1s);
  const auto cycled = add(2, 0s, 1s);
  run_next();
  ASSERT_TRUE(scheduler.change(counted, {.repeats = 0}));
  run_next();
  ASSERT_TRUE(scheduler.change(cycled, {.cycle_time = 0s}));
  EXPECT_EQ(scheduler.size(), 0);
}

TEST_F(Events, DueTogetherRunInOrderOfCreationWhateverElseComesAndGoes) {
  const auto early = add(90, 1s);
  add(1, 2s);
  const auto between = add(91, 2s);
  add(2, 2s);
  scheduler.remove(early);
  scheduler.remove(between);
  add(3, 2s);
  add(4, 2s);
  EXPECT_THAT(run_until(3s), ElementsAre(1, 2, 3, 4));
}

TEST_F(Events, ThatAreCyclicKeepTheirPlace) {
  add(1, 0s, 1s);
  add(2, 2s);
  add(3, 0s, 2s);
  EXPECT_THAT(run_until(3s), ElementsAre(1, 3, 1, 1, 2, 3));
}

TEST_F(Events, NeverRunAfterRemovingThemselvesOrAnother) {
  const auto cyclic = add(1, 1s, 1s);
  const auto due_too = add(2, 1s);
  const auto once = add(3, 1s);
  EXPECT_EQ(run_next(), 1);
  EXPECT_TRUE(scheduler.remove(cyclic));
  EXPECT_TRUE(scheduler.remove(due_too));
  EXPECT_EQ(run_next(), 3);
  EXPECT_TRUE(scheduler.remove(once));
  EXPECT_FALSE(scheduler.remove(once));
  EXPECT_EQ(scheduler.next_time(), never);
}

TEST_F(Events, HaveARemainTimeThatCountsDownAndStartsAgain) {
  const auto id = add(1, 30ms, 100ms);
  run_until(10ms);
  EXPECT_EQ(scheduler.find(id)->remain_time, 20ms);
  run_until(40ms);
  EXPECT_EQ(scheduler.find(id)->remain_time, 90ms);
}

TEST_F(Events, AreListedWhilePendingAndAsFarAsThereIsRoom) {
  const auto listed = [this](std::size_t room) {
    std::vector<ScheduledEvent> events;
    events.reserve(room);
    scheduler.list(events);
    std::vector<unsigned> services;
    std::ranges::transform(events, std::back_inserter(services),
                           [](const auto& event) { return static_cast<unsigned>(event.service); });
    return services;
  };
  EXPECT_THAT(listed(10), ElementsAre());
  for (unsigned service = 0; service < 100; ++service) {
    add(service, 1s, service % 40 == 0 ? 1s : 0s);
  }
  run_until(2s);
  EXPECT_THAT(listed(10), UnorderedElementsAre(0, 40, 80));
  EXPECT_EQ(listed(2).size(), 2);
}

TEST_F(Events, DoNotDrift) {
  add(1, 0s, 40ms);
  EXPECT_EQ(run_until(1000s).size(), 25'000);
}

TEST_F(Events, WithImpossibleTimesAreRefused) {
  run_until(1s);
  EXPECT_THAT(scheduler.schedule({}, -1ns, 0s).error(), HasSubstr("cycle time is negative"));
  EXPECT_THAT(scheduler.schedule({}, 0s, -1ns).error(), HasSubstr("delta time is negative"));
  EXPECT_THAT(scheduler.schedule({}, 0s, Duration::max()).error(), HasSubstr("292 years"));
}

TEST_F(Events, AreRefusedWhileThePoolIsFull) {
  add(1, 1s);
  scheduler.seal(1);
  const auto last = add(2, 1s);
  EXPECT_THAT(scheduler.schedule({}, 0s, 1s).error(), HasSubstr("full"));
  scheduler.remove(last);
  add(3, 1s);
  EXPECT_THAT(run_until(2s), ElementsAre(1, 3));
}

TEST_F(Events, CannotBeReachedByAStaleOrInventedId) {
  const auto stale = add(1, 1s);
  scheduler.remove(stale);
  EXPECT_NE(add(2, 1s), stale);
  for (const auto id : {stale, EventId{0}, EventId{-1}, EventId{12345}}) {
    EXPECT_FALSE(scheduler.find(id));
    EXPECT_FALSE(scheduler.remove(id));
  }
  EXPECT_THAT(run_until(2s), ElementsAre(2));
}

TEST_F(Events, GoOnAfterARestoreAsInTheUnbrokenRun) {
  add(1, 0s, 2s);
  add(2, 1s);
  const auto doomed = add(3, 5s);
  run_until(3s);
  StateArchive saved;
  scheduler.transfer(saved);
  const auto next_id = add(4, 1s);

  scheduler = EventScheduler(SimTime());
  StateArchive restored(saved.bytes());
  scheduler.transfer(restored);
  EXPECT_TRUE(restored.fitted());
  EXPECT_EQ(scheduler.now(), SimTime(3s));
  EXPECT_EQ(add(4, 1s), next_id);
  EXPECT_TRUE(scheduler.remove(doomed));
  EXPECT_THAT(run_until(7s), ElementsAre(1, 4, 1));
}

TEST_F(Events, ThatAreDueAreListedInOrderWithTheIdThatASuccessorGets) {
  add(1, 0s, 2s);
  const auto once = add(2, 0s);
  add(3, 1s);
  add(4, 0s, 2s);
  std::vector<DueEvent> due;
  scheduler.list_due(due);
  ASSERT_EQ(due.size(), 3);
  EXPECT_EQ(due[0].successor, EventId{});
  EXPECT_EQ(due[1].id, once);
  EXPECT_EQ(due[2].service, ServiceId{4});
  run_next();
  run_next();
  EXPECT_EQ(add(5, 1s), due[1].successor);
}

/// The event list at its simplest: it is searched from the front for the earliest.
class PlainEvents : public Events {
 protected:
  struct Plain {
    EventId id;
    unsigned service;
    SimTime due;
    Duration cycle;
  };

  static std::int64_t pick(std::size_t count) {
    return *rc::gen::resize(rc::kNominalSize,
                            rc::gen::inRange<std::int64_t>(0, static_cast<std::int64_t>(count)));
  }

  /// Several at a time, so that they share a place.
  void add_some() {
    const Duration delta(pick(8));
    const Duration cycle(pick(4) * pick(3));
    for (auto left = 1 + pick(2) * pick(5); left > 0; --left, ++added) {
      list.push_back({add(added, delta, cycle), added, scheduler.now() + delta, cycle});
    }
  }

  void remove_one() {
    const auto victim = list.begin() + pick(list.size());
    RC_ASSERT(scheduler.find(victim->id)->remain_time == victim->due - scheduler.now());
    RC_ASSERT(scheduler.remove(victim->id));
    list.erase(victim);
  }

  void move_one() {
    auto& moved = list[pick(list.size())];
    moved.due = scheduler.now() + Duration(pick(4));
    moved.cycle = Duration(pick(4));
    RC_ASSERT(scheduler.change(moved.id, {moved.cycle, {}, moved.due}).has_value());
  }

  void restore() {
    StateArchive saved;
    scheduler.transfer(saved);
    StateArchive restored(saved.bytes());
    scheduler = EventScheduler(SimTime());
    scheduler.transfer(restored);
  }

  void run_one() {
    const auto next = std::ranges::min_element(list, {}, &Plain::due);
    RC_ASSERT(run_next() == next->service);
    RC_ASSERT(scheduler.now() == next->due);
    next->due += next->cycle;
    if (next->cycle == 0s) {
      list.erase(next);
    }
  }

  void compare_due() {
    std::vector<DueEvent> due;
    scheduler.list_due(due);
    auto expected = list;
    std::erase_if(expected, [&](const Plain& event) { return event.due != scheduler.now(); });
    RC_ASSERT(std::ranges::equal(due, expected, {}, &DueEvent::id, &Plain::id));
  }

  std::vector<Plain> list;
  unsigned added = 0;
};

RC_GTEST_FIXTURE_PROP(PlainEvents, RunAsTheSchedulersDo, ()) {
  for (unsigned step = 0; step < 300; ++step) {
    const auto action = list.empty() ? 0 : pick(20);
    if (action < 2) {
      add_some();
    } else if (action < 4) {
      remove_one();
    } else if (action == 4) {
      move_one();
    } else if (action == 5 && pick(4) == 0) {
      restore();
    } else {
      run_one();
    }
    RC_ASSERT(scheduler.size() == list.size());
    compare_due();
  }
}

}  // namespace
}  // namespace orrery
