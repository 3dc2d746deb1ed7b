// Which jobs the I/O thread does itself. This thread plays its part.

#include <future>
#include <thread>

#include <gtest/gtest.h>

#include "daemon/registry.hpp"
#include "orrery/run/supervisor.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {
namespace {

class LightJob : public testing::Test, Log {
 protected:
  LightJob() {
    const auto file = folder_.write("scenario.yaml", R"(
      simulation: {dt: 1}
      equipment: [{id: w, model: ideal_wheel}]
      faults: [{at: 1, target: aocs.w.speed, kind: stuck}])");
    supervisor_.load({{file}}, [](const LoadOutcome& outcome) { ASSERT_TRUE(outcome); });
    poll_until([&] { return !supervisor_.is_loading(); });
  }

  ~LightJob() override {
    supervisor_.shut_down("the test is over");
    poll_until([&] { return supervisor_.is_down(); });
  }

  [[nodiscard]] orrery::Run& run() const { return *supervisor_.run(); }

  void complete(Job job) {
    run().submit(std::move(job));
    poll_until([&] { return !run().has_jobs(); });
  }

  /// Says whether an injection is light, once this thread has been lent the run, and admits one.
  bool inject() {
    const auto& simulation = run().master().simulation();
    const auto target = or_throw(simulation.find_command("aocs.w.torque_cmd"));
    const Injection injection{or_throw(simulation.commands.prepare(target, 1.0))};
    std::optional<bool> is_light;
    const auto judge = [&](const auto& /*master*/) {
      return is_light.emplace(run().is_injection_light());
    };
    const auto admit = [&, here = std::this_thread::get_id()](SimulationMaster& master) {
      if (is_light) {
        EXPECT_EQ(std::this_thread::get_id() == here, *is_light);
        EXPECT_TRUE(master.admit({injection, SourceId("test")}));
      }
      return Attempt<>();
    };
    while (!is_light) {
      complete({.work = admit, .is_light = judge});
    }
    return *is_light;
  }

 private:
  void write(const LogEntry& /*entry*/) override {}

  void poll_until(const std::function<bool()>& is_done) {
    while (supervisor_.poll(std::chrono::steady_clock::now()), !is_done()) {
      std::this_thread::yield();
    }
  }

  TemporaryFolder folder_;
  Supervisor supervisor_{{built_in_registry(), [] {}}, *this};
};

TEST_F(LightJob, AnInjectionThatWouldBeginAFaultGoesToTheSchedulerThread) {
  EXPECT_TRUE(inject());
  complete(
      {.work = [](auto& master) { return master.steering().step(1); }, .kind = Job::Kind::halts});
  EXPECT_FALSE(inject());
  EXPECT_TRUE(inject());
}

TEST_F(LightJob, InjectionsGoToTheSchedulerThreadBeforeTheyCouldWaitForTheJournal) {
  std::promise<void> is_held;
  std::promise<void> may_go_on;
  run().journal().post([&, future = may_go_on.get_future().share()](Batch& /*batch*/) {
    is_held.set_value();
    future.wait();
  });
  is_held.get_future().wait();
  // The queue has room for 2,048 of them.
  int count = 0;
  while (count < 2000 && inject()) {
    ++count;
  }
  may_go_on.set_value();
  EXPECT_GT(count, 0);
  EXPECT_LT(count, 2000);
}

}  // namespace
}  // namespace orrery
