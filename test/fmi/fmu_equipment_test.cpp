#include "orrery/fmi/fmu_equipment.hpp"

#include <cmath>
#include <thread>

#include <gmock/gmock.h>

#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "support/heap_watch.hpp"
#include "support/saved_state.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct FmuRun {
  explicit FmuRun(const std::string& name, FmuSettings settings = {}) {
    settings.file = std::filesystem::path(FMU_FOLDER) / (name + ".fmu");
    or_throw(master.add(std::make_unique<FmuEquipment>("fmu", std::move(settings))));
  }

  void command(Duration at, std::string_view port, const Value& value) {
    or_throw(master.schedule_command(SimTime(at), port, value));
  }

  void run_until(Duration time) { or_throw(master.run(SimTime(time))); }

  template <class T = double>
  T value(std::string_view port) {
    return std::get<T>(master.simulation().parameters.read(port)->value);
  }

  SimulationMaster master{{.dt = 100ms}, std::make_unique<SoftwareTickSource>()};
};

class EachStandard : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Fmu, EachStandard, testing::Values("Lag2", "Lag3"));

TEST_P(EachStandard, ARestoredRunEndsAsTheUnbrokenOneDoes) {
  const auto prepare = [](FmuRun& run) {
    run.command(200ms, "fmu.gain", 2.0);
    run.command(700ms, "fmu.gain", 1.0);  // Back to what a new instance believes it has sent.
    or_throw(run.master.initialise());
  };
  const FmuSettings settings{.start = {{"u", {"1"}}}};
  FmuRun unbroken(GetParam(), settings);
  prepare(unbroken);
  unbroken.run_until(800ms);
  const auto saved = state_of(unbroken.master);
  unbroken.run_until(1s);

  FmuRun restored(GetParam(), settings);
  prepare(restored);
  or_throw(MasterState::restore(restored.master, saved));
  restored.run_until(1s);

  EXPECT_NEAR(restored.value("fmu.x"), 1 - std::pow(0.9, 5) * std::pow(0.8, 5), 1e-12);
  EXPECT_EQ(restored.value("fmu.x"), unbroken.value("fmu.x"));
  EXPECT_EQ(restored.value<std::int64_t>("fmu.tunings"), 2);
}

TEST(FmuEquipmentTest, SaysWhyAnFmuCannotBeSaved) {
  FmuRun run("Echo");
  run.run_until(1s);
  EXPECT_THAT(MasterState::obstacles(run.master, state_of(run.master)),
              testing::ElementsAre(HasSubstr("canSerializeFMUState")));
}

TEST(FmuEquipmentTest, RefusesAWrongNameThatNoScenarioHasChecked) {
  EXPECT_THAT(
      [] {
        FmuRun("Lag3", {.parameter_map = {{"gian", "k"}}});
      },
      ThrowsMessage<std::runtime_error>(HasSubstr("did you mean \"gain\"?")));
}

TEST(FmuEquipmentTest, AFileIsReadOnceUntilItsInstancesHaveStarted) {
  const auto file = std::filesystem::path(FMU_FOLDER) / "Lag3.fmu";
  FmuRun run("Lag3");
  const std::weak_ptr source = or_throw(FmuSource::open(file));
  EXPECT_FALSE(source.expired());
  run.run_until(100ms);
  EXPECT_TRUE(source.expired());
}

TEST(FmuEquipmentTest, AFailureIsExplainedOnWhicheverThreadStepsIt) {
  FmuRun run("Lag3", {.start = {{"mishap", {"error"}}}});
  or_throw(run.master.initialise());
  std::thread([&] {
    EXPECT_THAT([&] { run.run_until(1s); },
                ThrowsMessage<std::runtime_error>(HasSubstr("the cell is 100% flat")));
  }).join();
}

TEST(FmuEquipmentTest, SteppingDoesNotTouchTheHeap) {
  // On a thread of its own, since a thread stays watched.
  std::thread([] {
    FmuRun echo("Echo");
    echo.command(1s, "fmu.string_in", FixedText("a text too long for a short string"));
    FmuRun lag("Lag2", {.start = {{"mishap", {"warning"}}}});
    lag.command(1s, "fmu.gain", 2.0);
    echo.run_until(100ms);
    lag.run_until(100ms);

    watch_heap_on_this_thread();
    const auto before = watched_heap_calls();
    echo.run_until(5s);
    lag.run_until(5s);
    EXPECT_EQ(watched_heap_calls(), before);
    EXPECT_EQ(echo.value<FixedText>("fmu.string_out").view(), "a text too long for a short string");
  }).join();
}

}  // namespace
}  // namespace orrery
