#include "orrery/sim/gate.hpp"

#include <thread>

#include <gtest/gtest.h>

#include "orrery/sim/software_tick_source.hpp"
#include "support/scripted_model.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

struct Errand final : Request {
  using Work = std::function<void(SimulationMaster&)>;

  explicit Errand(Work what = nullptr, Status how = Status::answered)
      : work(std::move(what)), status(how) {}

  Status serve(SimulationMaster& master) noexcept override {
    ++times_served;
    if (work) {
      work(master);
    }
    return status;
  }
  void conclude(SimulationMaster& master) noexcept override { concluded = master.progress(); }

  Work work;
  Status status;
  int times_served = 0;
  Progress concluded;
};

/// A run that is always about to be late.
struct HurriedTickSource final : TickSource {
  std::optional<Release> await(SimTime /*instant*/) noexcept override { return Release{}; }
  bool has_time_to_spare(SimTime /*instant*/) noexcept override { return false; }
  Attempt<> set_speed(double /*factor*/, SimTime /*now*/) noexcept override { return {}; }
};

/// Plays both sides of a gate on one thread, so that the order is certain.
struct Bench {
  explicit Bench(std::unique_ptr<TickSource> source = std::make_unique<SoftwareTickSource>())
      : master({.dt = 1s}, std::move(source)) {}

  /// Submits the errands, and attends until the last of them has been served.
  void serve(const std::vector<Errand*>& errands) {
    or_throw(master.initialise());
    for (auto* errand : errands) {
      ASSERT_TRUE(gate.submit(*errand));
    }
    awaited = errands.size();
    gate.attend(master);
  }

  void collect() {
    while (auto* request = gate.collect()) {
      returned.push_back(request);
    }
    was_lent.push_back(gate.borrow([](auto& /*master*/) { return true; }));
    if (returned.size() == awaited) {
      gate.close();
    }
  }

  SimulationMaster master;
  Gate gate{[this] { collect(); }};
  std::vector<Request*> returned;
  std::size_t awaited = 0;
  std::vector<bool> was_lent;  ///< At each ring.
};

TEST(Gate, RequestsComeBackInOrderAndAWithdrawnOneUnserved) {
  Bench bench;
  Errand withdrawn;
  Errand first([&](auto& /*master*/) { EXPECT_TRUE(withdrawn.withdraw()); });
  Errand last;
  bench.serve({&first, &withdrawn, &last});
  EXPECT_EQ(bench.returned, std::vector<Request*>({&first, &withdrawn, &last}));
  EXPECT_EQ(withdrawn.times_served, 0);
  EXPECT_EQ(last.times_served, 1);
  EXPECT_FALSE(last.withdraw());
}

TEST(Gate, AStepComesBackOnArrivalAndOthersAreServedMeanwhile) {
  Bench bench;
  Errand step([](auto& master) { master.steering().step(5); }, Request::Status::when_halted);
  Errand look;
  bench.serve({&step, &look});
  EXPECT_EQ(bench.returned, std::vector<Request*>({&look, &step}));
  EXPECT_EQ(step.concluded.time, SimTime(5s));
  EXPECT_EQ(step.concluded.state, RunState::standby);
}

TEST(Gate, APauseSendsBackTheStepThatItCutsShort) {
  Bench bench;
  Errand step([](auto& master) { master.steering().step(5); }, Request::Status::when_halted);
  Errand pause([](auto& master) { master.steering().pause(); });
  Errand next([](auto& master) { master.steering().step(2); }, Request::Status::when_halted);
  bench.serve({&step, &pause, &next});
  EXPECT_EQ(step.concluded.ticks, 0);
  EXPECT_EQ(next.concluded.ticks, 2);
}

TEST(Gate, AFullGateRefusesAndAFloodDoesNotHoldUpTheRun) {
  Bench bench;
  std::vector<Errand> flood(Gate::capacity);
  flood.front().work = [](auto& master) { master.steering().start(); };
  for (auto& errand : flood) {
    ASSERT_TRUE(bench.gate.submit(errand));
  }
  Errand extra;
  EXPECT_FALSE(bench.gate.submit(extra));

  or_throw(bench.master.initialise());
  bench.awaited = flood.size();
  bench.gate.attend(bench.master);
  EXPECT_GT(flood.back().concluded.ticks, 0);
  EXPECT_TRUE(bench.gate.submit(extra));
}

TEST(Gate, ARunWithNoTimeToSpareServesOneRequestATick) {
  Bench bench(std::make_unique<HurriedTickSource>());
  Errand start([](auto& master) { master.steering().start(); });
  Errand first;
  Errand second;
  bench.serve({&start, &first, &second});
  EXPECT_EQ(first.concluded.ticks, 1);
  EXPECT_EQ(second.concluded.ticks, 2);
}

TEST(Gate, DenseEventsDoNotKeepARequestWaitingForADistantTick) {
  Bench bench(std::make_unique<HurriedTickSource>());
  ScriptedServices services;
  const auto service = services.publish(bench.master, "dense", [] {});
  ASSERT_TRUE(bench.master.simulation().scheduler.schedule(service, 100us, 0s));
  Errand start([](auto& master) { master.steering().start(); });
  Errand first;
  Errand second;
  bench.serve({&start, &first, &second});
  EXPECT_LT(second.concluded.time, SimTime(10ms));
}

TEST(Gate, AStepRingsOnceAndTheMasterCanBeBorrowedByThen) {
  Bench bench;
  Errand step([](auto& master) { master.steering().step(5); }, Request::Status::when_halted);
  bench.serve({&step});
  EXPECT_EQ(bench.was_lent, std::vector{true});
  EXPECT_FALSE(bench.gate.borrow([](auto& /*master*/) { return true; }));
}

TEST(Gate, ARunThatExecutesOrHasEndedIsNotLent) {
  for (const auto& order : {Errand::Work([](auto& master) { master.steering().start(); }),
                            Errand::Work([](auto& master) { master.steering().stop(""); })}) {
    Bench bench;
    Errand errand(order);
    bench.serve({&errand});
    EXPECT_EQ(bench.was_lent, std::vector{false});
  }
}

TEST(Gate, ABorrowerCannotOvertakeARequest) {
  SimulationMaster master({.dt = 1s}, std::make_unique<SoftwareTickSource>());
  or_throw(master.initialise());
  Errand errand;
  Gate gate([&] {
    gate.collect();
    gate.submit(errand);
    EXPECT_FALSE(gate.borrow([](auto& /*master*/) { return true; }));
    gate.close();
  });
  gate.submit(errand);
  gate.attend(master);
}

TEST(Gate, AnotherThreadCanSendOneRequestAgainAndAgainAndBorrowInBetween) {
  SimulationMaster master({.dt = 1s}, std::make_unique<SoftwareTickSource>());
  std::atomic<int> rings = 0;
  Gate gate([&] {
    ++rings;
    rings.notify_one();
  });
  std::thread scheduler([&] {
    or_throw(master.initialise());
    gate.attend(master);
  });
  Errand step([](auto& attended) { attended.steering().step(1); }, Request::Status::when_halted);
  for (int round = 0; round < 50; ++round) {
    gate.submit(step);
    for (int heard = rings; gate.collect() == nullptr; heard = rings) {
      rings.wait(heard);
    }
    const auto look = [&](SimulationMaster& lent) {
      EXPECT_EQ(lent.executive().ticks(), round + 1);
      return true;
    };
    while (!gate.borrow(look)) {
      std::this_thread::yield();
    }
  }
  gate.close();
  scheduler.join();
  EXPECT_EQ(step.concluded.ticks, 50);
}

}  // namespace
}  // namespace orrery
