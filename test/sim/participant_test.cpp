#include "orrery/sim/participant.hpp"

#include <gmock/gmock.h>

#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Stage = Participant::Stage;

/// Writes down what is done to it.
struct Logged final : Participant {
  Logged(std::string its_name, std::vector<std::string>& its_calls)
      : name(std::move(its_name)), calls(its_calls) {}

  Result<> open() override {
    calls.push_back("open " + name);
    return is_broken ? failure(name + " is broken") : Result<>();
  }
  void start(SimTime /*now*/) noexcept override { calls.push_back("start " + name); }
  void pause(SimTime /*now*/) noexcept override { calls.push_back("pause " + name); }
  Result<> check_health() override { return is_broken ? failure(name + " died") : Result<>(); }
  void make_safe() noexcept override { calls.push_back("secure " + name); }
  void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override {
    calls.push_back("close " + name);
  }

  std::string name;
  std::vector<std::string>& calls;
  bool is_broken = false;
};

struct NoInputs final : InputSource {
  void before_instant() override {}
  void after_tick() override {}
  SimTime next_time(SimTime limit) override { return limit; }
  std::optional<Response> answer(const Response& /*question*/) noexcept override { return {}; }
};

struct LifeCycle : testing::Test {
  LifeCycle() {
    auto& participants = master.simulation().participants;
    participants.add(Stage::device, device);
    participants.add(Stage::link, link);
    participants.add(Stage::processor, cpu);
  }

  std::vector<std::string> take_calls() { return std::exchange(calls, {}); }

  std::vector<std::string> calls;
  Logged cpu{"cpu", calls};
  Logged link{"link", calls};
  Logged device{"device", calls};
  NoInputs recording;
  SimulationMaster master{{.dt = 100ms, .stop_time = SimTime(1s)},
                          std::make_unique<SoftwareTickSource>()};
};

TEST_F(LifeCycle, GoesByStagesAndMakesAllSafeBeforeItClosesAny) {
  ASSERT_TRUE(master.initialise());
  EXPECT_THAT(take_calls(), ElementsAre("open cpu", "open link", "open device"));
  ASSERT_TRUE(master.run(SimTime(200ms)));
  EXPECT_THAT(take_calls(), ElementsAre("start cpu", "start link", "start device", "pause cpu",
                                        "pause link", "pause device"));
  master.steering().stop("enough");
  EXPECT_THAT(take_calls(), ElementsAre("secure cpu", "secure link", "secure device", "close link",
                                        "close device", "close cpu"));
}

TEST_F(LifeCycle, ClosesOnlyWhatWasOpenedOutside) {
  link.is_broken = true;
  EXPECT_THAT(master.initialise().error().message, HasSubstr("link is broken"));
  EXPECT_THAT(calls, ElementsAre("open cpu", "open link", "secure cpu", "close cpu"));
}

TEST_F(LifeCycle, FailsARunWhoseParticipantDiesWhileItStandsBy) {
  ASSERT_TRUE(master.initialise());
  device.is_broken = true;
  master.stand_by();
  EXPECT_EQ(master.state(), RunState::failed);
  EXPECT_EQ(master.outcome().reason, "device died");
}

TEST_F(LifeCycle, OfAReplayTouchesNothingOutside) {
  master.replay(&recording);
  ASSERT_TRUE(master.run());
  EXPECT_THAT(calls, ElementsAre("open cpu", "start cpu", "secure cpu", "close cpu"));
}

TEST_F(LifeCycle, ReplaysThePastUnobservedBeforeItOpensTheBench) {
  struct Counter final : TickObserver {
    void observe(const Tick& /*tick*/) noexcept override { ++ticks; }
    int ticks = 0;
  } observer;
  master.simulation().environment().observers.of_ticks.push_back(&observer);
  ASSERT_TRUE(master.initialise([&] { return master.replay_until(recording, SimTime(300ms)); }));
  EXPECT_THAT(calls, ElementsAre("open cpu", "start cpu", "pause cpu", "open link", "open device"));
  EXPECT_FALSE(master.simulation().environment().is_recorded());
  ASSERT_TRUE(master.run());
  EXPECT_EQ(observer.ticks, 7);
}

}  // namespace
}  // namespace orrery
