#include "orrery/worker/worker.hpp"

#include <thread>

#include <gmock/gmock.h>

#include "orrery/models/ideal_wheel.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "orrery/worker/workers.hpp"
#include "support/saved_state.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const SimulationSettings settings{.dt = 100ms, .stop_time = SimTime(2s)};

/// A master with rw_x of its own, and one model hosted on a thread.
struct Bench {
  explicit Bench(std::unique_ptr<ModelAdapter> hosted, const SimulationSettings& theirs = settings)
      : worker(theirs), id(hosted->model_id()) {
    worker.offer(std::move(hosted), settings.dt);
    thread = std::jthread([this, &sync = master->sync()] {
      worker.serve(*or_throw(sync.join({"aocs", id}, 30s)), {});
    });
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() { master.reset(); }

  Result<> load() {
    or_throw(master->add(make_ideal_wheel("rw_x")));
    return Workers::gather(*master, {{"aocs", {{id, settings.dt}}}}, 30s).and_then([&](auto* all) {
      return master->add(all->stand_in("aocs", id));
    });
  }

  void load_wired() {
    or_throw(load());
    or_throw(master->connect("aocs.rw_x.speed", "aocs.rw_y.torque_cmd"));
    or_throw(master->schedule_command(SimTime(1s), "aocs.rw_x.torque_cmd", 0.1));
    or_throw(master->initialise());
  }

  [[nodiscard]] double speed() const {
    return std::get<double>(master->simulation().parameters.read("aocs.rw_y.speed")->value);
  }

  std::unique_ptr<SimulationMaster> master =
      std::make_unique<SimulationMaster>(settings, std::make_unique<SoftwareTickSource>());
  Worker worker;
  std::string id;
  std::jthread thread;
};

TEST(Worker, StepsItsModelOnWhatTheWireBrought) {
  Bench bench(make_ideal_wheel("rw_y"));
  bench.load_wired();
  or_throw(bench.master->run());
  EXPECT_DOUBLE_EQ(bench.speed(), 10 * (1 + 2 + 3 + 4 + 5 + 6 + 7 + 8));
}

TEST(Worker, IsSavedAndRestoredWithItsMaster) {
  Bench unbroken(make_ideal_wheel("rw_y"));
  unbroken.load_wired();
  or_throw(unbroken.master->run(SimTime(1500ms)));
  const auto saved = state_of(*unbroken.master);
  or_throw(unbroken.master->run());

  Bench restored(make_ideal_wheel("rw_y"));
  restored.load_wired();
  or_throw(MasterState::restore(*restored.master, saved));
  or_throw(restored.master->run());
  EXPECT_EQ(restored.master->progress().digest, unbroken.master->progress().digest);
}

TEST(Worker, PassesOnItsModelsWishToFinish) {
  struct Finishing final : Equipment {
    Finishing() : Equipment("finishing") {}
    Result<> configure(Simulation& simulation, Ports& /*ports*/) override {
      timeline = &simulation.timeline;
      return {};
    }
    void on_tick(const Tick& /*tick*/) override { timeline->finish(); }
    Timeline* timeline = nullptr;
  };
  Bench bench(std::make_unique<Finishing>());
  or_throw(bench.load());
  EXPECT_FALSE(bench.master->timeline().is_finishing());
  or_throw(bench.master->run());
  EXPECT_TRUE(bench.master->timeline().is_finishing());
}

TEST(Worker, WithAnotherStepIsRefusedAtTheHandshake) {
  Bench bench(make_ideal_wheel("rw_y"), {.dt = 50ms});
  const auto loaded = bench.load();
  ASSERT_FALSE(loaded);
  EXPECT_THAT(loaded.error().message, HasSubstr("differ in dt"));
}

TEST(Worker, RefusesAModelThatWorksOnTheStoresDirectly) {
  struct Bare final : ModelAdapter {
    Bare() : ModelAdapter("bare") {}
    void on_tick(const Tick& /*tick*/) override {}
  };
  Bench bench(std::make_unique<Bare>());
  const auto loaded = bench.load();
  ASSERT_FALSE(loaded);
  EXPECT_THAT(loaded.error().message, HasSubstr("keep it in the master"));
}

}  // namespace
}  // namespace orrery
