#include "orrery/sim/bench.hpp"

#include <gmock/gmock.h>

#include "orrery/sim/software_tick_source.hpp"
#include "support/scripted_model.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Relay final : Device {
  [[nodiscard]] std::string name() const override { return "a relay"; }
  [[nodiscard]] bool has_outputs() const noexcept override { return is_output; }
  Result<> open() override {
    is_open = !is_missing;
    return is_open ? Result<>() : failure("there is no relay", Blame::host);
  }
  Result<> arm() override {
    if (is_disarmed_meanwhile) {
      Bench::make_all_safe();
    }
    is_driven = !is_jammed;
    return is_driven ? Result<>() : failure("the relay is jammed", Blame::host);
  }
  void make_safe() noexcept override { is_driven = false; }
  void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override { is_open = false; }

  bool is_output = true;
  bool is_missing = false;
  bool is_jammed = false;
  bool is_disarmed_meanwhile = false;
  bool is_open = false;
  bool is_driven = false;
};

struct RealBench : testing::Test {
  Result<> load(ScriptedModel::Step step = [](const Tick&) {}) {
    master.simulation().bench.add(first);
    master.simulation().bench.add(second);
    or_throw(master.add(scripted("model", std::move(step))));
    return master.initialise();
  }

  Relay first;
  Relay second;
  SimulationMaster master{{.dt = 100ms, .stop_time = SimTime(1s)},
                          std::make_unique<SoftwareTickSource>()};
};

TEST_F(RealBench, IsNotDrivenAndDoesNotStartUntilItIsArmed) {
  ASSERT_TRUE(load());
  EXPECT_TRUE(first.is_open);
  EXPECT_FALSE(first.is_driven);
  EXPECT_THAT(std::string(master.steering().start().error()), HasSubstr("orrery arm"));
  EXPECT_FALSE(master.steering().step(1));
  ASSERT_TRUE(master.arm());
  EXPECT_TRUE(first.is_driven && second.is_driven);
  EXPECT_TRUE(master.run());
  EXPECT_FALSE(first.is_driven || first.is_open);
}

TEST_F(RealBench, NeedsNoArmingToListen) {
  first.is_output = second.is_output = false;
  ASSERT_TRUE(load());
  EXPECT_TRUE(master.run());
}

TEST_F(RealBench, GoesSafeWhenAModelFails) {
  ASSERT_TRUE(load([](const Tick&) { throw std::runtime_error("broken"); }));
  ASSERT_TRUE(master.arm());
  EXPECT_FALSE(master.run());
  EXPECT_FALSE(first.is_driven || second.is_driven);
}

TEST_F(RealBench, PausesOnceSomeoneElseHasMadeItSafe) {
  ASSERT_TRUE(load([](const Tick& tick) {
    if (tick.index == 2) {
      Bench::make_all_safe();
    }
  }));
  ASSERT_TRUE(master.arm());
  ASSERT_TRUE(master.run());
  EXPECT_EQ(master.state(), RunState::standby);
  EXPECT_EQ(master.executive().ticks(), 3);
  EXPECT_FALSE(first.is_driven);
  ASSERT_TRUE(master.arm());
  ASSERT_TRUE(master.run());
  EXPECT_EQ(master.state(), RunState::completed);
}

TEST_F(RealBench, IsArmedWholeOrNotAtAll) {
  second.is_jammed = true;
  ASSERT_TRUE(load());
  EXPECT_FALSE(master.arm());
  EXPECT_FALSE(first.is_driven);
  EXPECT_EQ(master.outcome().reason, "the relay is jammed");
}

TEST_F(RealBench, StaysSafeIfItIsDisarmedWhileBeingArmed) {
  first.is_disarmed_meanwhile = true;
  ASSERT_TRUE(load());
  ASSERT_TRUE(master.arm());
  EXPECT_FALSE(first.is_driven || second.is_driven);
  EXPECT_FALSE(master.steering().start());
}

TEST_F(RealBench, LetsGoOfTheOthersWhenOneDeviceIsMissing) {
  second.is_missing = true;
  EXPECT_EQ(load().error().blame, Blame::host);
  EXPECT_FALSE(first.is_open);
}

TEST_F(RealBench, RefusesAnotherSpeed) {
  ASSERT_TRUE(load());
  EXPECT_THAT(std::string(master.set_speed(2).error()), HasSubstr("real hardware"));
}

}  // namespace
}  // namespace orrery
