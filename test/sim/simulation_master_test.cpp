#include "orrery/sim/simulation_master.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include <gmock/gmock.h>

#include "orrery/models/ideal_wheel.hpp"
#include "orrery/sim/native_equipment.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "support/saved_state.hpp"
#include "support/scripted_model.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Numbers = std::vector<double>;
using Words = std::vector<std::string>;

constexpr SimulationSettings two_seconds{.dt = 100ms, .stop_time = SimTime(2s)};

/// A master that runs flat out, and the few kinds of model that these tests need.
struct Desk {
  explicit Desk(const SimulationSettings& settings = two_seconds, Srdb srdb = {})
      : master(settings, std::make_unique<SoftwareTickSource>(),
               std::make_unique<InProcessSyncProtocol>(), std::move(srdb)) {}

  /// Writes `initial`, plus `rise` for each tick so far.
  void add_source(const std::string& id, const std::string& name, double initial, double rise = 0) {
    Ports ports;
    const auto out = ports.out(name, "", initial);
    or_throw(master.add(make_native_equipment(id, ports, [=](Equipment& self, const Tick& tick) {
      self.write(out, initial + rise * static_cast<double>(tick.index + 1));
    })));
  }

  /// Returns what the port held at each step.
  const Numbers& add_sink(const std::string& id, const std::string& name,
                          std::optional<Duration> period = {}) {
    auto* seen = &sinks.emplace_back();
    Ports ports;
    const auto in = ports.in(name);
    const auto step = [=](Equipment& self, const Tick&) { seen->push_back(self.read(in)); };
    or_throw(master.add(make_native_equipment(id, ports, step), period));
    return *seen;
  }

  void command(Duration at, std::string_view name, double value) {
    or_throw(master.schedule_command(SimTime(at), name, value));
  }

  Attempt<Admission> inject(std::string_view name, double value, std::optional<SimTime> at = {}) {
    const auto target = or_throw(master.simulation().find_command(name));
    return master.admit({Injection{{target, value}, at}, SourceId("operator")});
  }

  void add_event(const std::string& name, Duration cycle, Duration delta,
                 std::function<void()> body) {
    const auto service = services.publish(master, name, std::move(body));
    ASSERT_TRUE(master.simulation().scheduler.schedule(service, cycle, delta));
  }

  void run(Duration until = Duration::max()) { or_throw(master.run(SimTime(until))); }

  void step(std::int64_t ticks) {
    or_throw(master.initialise());
    ASSERT_TRUE(master.steering().step(ticks));
    while (master.state() == RunState::executing) {
      master.advance();
    }
  }

  [[nodiscard]] ParameterEntry read(std::string_view name) const {
    return master.simulation().parameters.read(name).value();
  }
  [[nodiscard]] double number(std::string_view name) const {
    return std::get<double>(read(name).value);
  }
  [[nodiscard]] std::string time() const { return format_seconds(master.progress().time); }
  [[nodiscard]] std::uint64_t count(std::string_view kind, std::string_view name) const {
    return warning_of(master, kind, name).count;
  }

  std::deque<Numbers> sinks;
  ScriptedServices services;
  SimulationMaster master;
};

TEST(Time, ACommandAtOneSecondActsOnNineOfTwentyTicks) {
  Desk desk;
  or_throw(desk.master.add(make_ideal_wheel("rw")));
  desk.command(1s, "aocs.rw.torque_cmd", 0.1);
  desk.run();

  EXPECT_EQ(desk.master.state(), RunState::completed);
  EXPECT_EQ(desk.master.executive().ticks(), 20);
  EXPECT_EQ(desk.time(), "2");
  EXPECT_NEAR(desk.number("aocs.rw.speed"), 9, 1e-12);
  EXPECT_EQ(desk.read("aocs.rw.speed").t, SimTime(1900ms));
  EXPECT_EQ(desk.read("aocs.rw.speed").model_id, "rw");
}

TEST(Time, ACommandFiresOnTheFirstTickAtOrAfterItsTimeAndIsSeenOnTheNext) {
  Desk desk;
  const auto& seen = desk.add_sink("sink", "x");
  desk.command(1s, "x", 1);
  desk.command(1101ms, "x", 2);
  desk.run(1400ms);
  EXPECT_EQ(seen, Numbers({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2}));
}

TEST(Time, StepsOfFortyMillisecondsFillAThousandSecondsExactly) {
  Desk desk({.dt = 40ms, .stop_time = SimTime(1000s)});
  desk.run();
  EXPECT_EQ(desk.master.executive().ticks(), 25'000);
}

TEST(Time, AStopBetweenTicksEndsTheRunThere) {
  Desk desk({.dt = 400ms, .stop_time = SimTime(1s)});
  desk.run();
  EXPECT_EQ(desk.master.executive().ticks(), 3);
  EXPECT_EQ(desk.time(), "1");
}

TEST(Time, TicksCountFromTheStartTimeAndTheModelsSeeItInTheStore) {
  Desk desk({.dt = 500ms, .start_time = SimTime(250ms), .stop_time = SimTime(1750ms)});
  Numbers times;
  or_throw(desk.master.add(
      scripted("model", [&](const Tick&) { times.push_back(desk.number("svf.sim_time")); })));
  desk.run();
  EXPECT_EQ(times, Numbers({0.25, 0.75, 1.25}));
}

TEST(Time, ARunEndsWhereTimeWouldOverflow) {
  Desk desk({.dt = Duration::max() / 2 + 1ns});
  desk.run();
  EXPECT_EQ(desk.master.executive().ticks(), 2);
  EXPECT_EQ(desk.master.state(), RunState::completed);
}

TEST(Time, ImpossibleSettingsAreRefusedByName) {
  const auto refusal_of = [](const SimulationSettings& settings) {
    const auto ran = Desk(settings).master.run();
    return ran ? "" : ran.error().message;
  };
  EXPECT_THAT(refusal_of({.dt = 0s}), HasSubstr("dt"));
  EXPECT_THAT(refusal_of({.dt = -1s}), HasSubstr("dt"));
  EXPECT_THAT(refusal_of({.dt = 1s, .start_time = SimTime(-1s)}), HasSubstr("start_time"));
  EXPECT_THAT(refusal_of({.dt = 1s, .start_time = SimTime(2s), .stop_time = SimTime(1s)}),
              HasSubstr("stop_time"));
}

TEST(Order, AnEventRunsAtItsExactNanosecond) {
  Desk desk({.dt = 1s, .stop_time = SimTime(5s)});
  SimTime ran;
  desk.add_event("event", 0s, 4100ms, [&] { ran = desk.master.simulation().scheduler.now(); });
  desk.run();
  EXPECT_EQ(ran.time_since_epoch().count(), 4'100'000'000);
}

TEST(Order, InputsComeFirstThenModelsAsListedThenEventsAsCreated) {
  Desk desk;
  std::string order;
  desk.add_event("cyclic", 100ms, 0s, [&] { order += 'c'; });
  desk.add_event("once", 0s, 100ms, [&] { order += 'o'; });
  const auto input = desk.services.publish(desk.master, "input", [&] { order += 'i'; });
  or_throw(desk.master.add(scripted("z", [&](const Tick&) { order += 'Z'; })));
  or_throw(desk.master.add(scripted("a", [&](const Tick&) { order += 'A'; })));
  desk.step(1);
  ASSERT_TRUE(desk.master.admit({ServiceCall{input}}));
  desk.step(1);
  EXPECT_EQ(order, "ZAciZAco");
}

TEST(Order, ASlowModelKeepsItsPlaceAndGetsItsPeriodAsDt) {
  Desk desk;
  Words steps;
  for (const auto& [id, period] : {std::pair("a", 100ms), {"slow", 300ms}, {"b", 100ms}}) {
    const auto step = [&steps, name = id](const Tick& tick) {
      steps.push_back(name + (' ' + format_seconds(tick.dt)));
    };
    or_throw(desk.master.add(scripted(id, step), period));
  }
  desk.step(4);
  EXPECT_EQ(steps, Words({"a 0.1", "slow 0.3", "b 0.1", "a 0.1", "b 0.1", "a 0.1", "b 0.1", "a 0.1",
                          "slow 0.3", "b 0.1"}));
}

TEST(Order, APeriodIsAWholeMultipleOfDt) {
  for (const auto period : {0ms, 50ms, 150ms, -100ms}) {
    EXPECT_FALSE(Desk().master.add(make_ideal_wheel("rw"), period));
  }
}

TEST(Steering, TenStepsOfAMillisecondGiveAHundredthOfASecond) {
  Desk desk({.dt = 1ms});
  desk.step(4);
  desk.step(6);
  EXPECT_EQ(desk.time(), "0.01");
  EXPECT_EQ(desk.master.executive().ticks(), 10);
  EXPECT_EQ(desk.master.state(), RunState::standby);
}

TEST(Steering, RunUntilRunsAllBeforeItsTimeAndNothingAtIt) {
  Desk desk;
  int calls = 0;
  desk.add_event("event", 0s, 1030ms, [&] { ++calls; });
  desk.run(1030ms);
  EXPECT_EQ(desk.time(), "1.03");
  EXPECT_EQ(desk.master.executive().ticks(), 11);
  EXPECT_EQ(calls, 0);

  desk.step(1);
  EXPECT_EQ(desk.time(), "1.2");
  EXPECT_EQ(desk.master.executive().ticks(), 12);
  EXPECT_EQ(calls, 1);
}

TEST(Steering, APauseHoldsTimeAndForgetsTheGoal) {
  Desk desk;
  or_throw(desk.master.initialise());
  ASSERT_TRUE(desk.master.steering().step(5));
  desk.master.advance();
  ASSERT_TRUE(desk.master.steering().pause());
  desk.master.advance();
  EXPECT_EQ(desk.time(), "0.1");
  desk.step(std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(desk.master.state(), RunState::completed);
}

TEST(Steering, ARefusalChangesNothing) {
  Desk desk;
  const auto& seen = desk.add_sink("sink", "x");
  desk.step(2);
  EXPECT_FALSE(desk.master.steering().run_until(SimTime(100ms)));
  EXPECT_FALSE(desk.master.steering().step(0));
  EXPECT_FALSE(desk.master.steering().step(-1));
  EXPECT_FALSE(desk.master.set_speed(2));
  EXPECT_FALSE(desk.inject("x", 1, SimTime(100ms)));
  EXPECT_FALSE(desk.inject("x", 1, SimTime(2s)));
  EXPECT_FALSE(desk.master.admit({EventDeletion{EventId{12'345}}}));
  EXPECT_EQ(desk.master.state(), RunState::standby);
  desk.run();
  EXPECT_EQ(seen, Numbers(20, 0));
}

TEST(Steering, AStoppedRunStaysStopped) {
  Desk desk;
  desk.add_sink("sink", "x");
  desk.step(2);
  desk.master.steering().stop("enough");
  desk.master.steering().stop("again");
  EXPECT_FALSE(desk.master.steering().start());
  EXPECT_FALSE(desk.inject("x", 1));
  EXPECT_EQ(desk.master.state(), RunState::stopped);
  EXPECT_EQ(desk.master.outcome().reason, "enough");
}

TEST(Failure, AnExceptionNamesItsModelAndLeavesTheLastWholeTick) {
  Desk desk;
  desk.add_source("counter", "count", 0, 1);
  or_throw(desk.master.add(scripted("fragile", [](const Tick& tick) {
    if (tick.index == 3) {
      throw std::runtime_error("bearing seized");
    }
  })));
  EXPECT_FALSE(desk.master.run());
  EXPECT_EQ(desk.master.state(), RunState::failed);
  EXPECT_EQ(desk.master.outcome().reason, "at 0.3 s, fragile threw an exception: bearing seized");
  EXPECT_EQ(desk.number("count"), 3);
}

TEST(Failure, AnEventThatBreedsWithoutDelayFailsTheRun) {
  Desk desk;
  auto& simulation = desk.master.simulation();
  desk.add_event("breeder", 0s, 0s, [&] { simulation.scheduler.schedule(ServiceId{0}, 0s, 0s); });
  EXPECT_FALSE(desk.master.run());
  EXPECT_THAT(desk.master.outcome().reason, HasSubstr("breeder"));
}

TEST(Wires, AValueArrivesAtTheNextStepWhateverTheOrderOfTheModels) {
  Desk desk;
  const auto& before = desk.add_sink("before", "in");
  desk.add_source("source", "out", 0, 1);
  const auto& behind = desk.add_sink("behind", "in");
  or_throw(desk.master.connect("source.out", "in"));
  desk.step(3);
  EXPECT_EQ(before, Numbers({0, 1, 2}));
  EXPECT_EQ(behind, before);
}

TEST(Wires, ALoadSeesItsSupplyFromTickZeroAndDoesNotTrip) {
  Desk desk;
  const auto& volts = desk.add_sink("load", "load.volts");
  desk.add_source("supply", "supply.volts", 28);
  or_throw(desk.master.connect("supply.volts", "load.volts"));
  desk.step(2);
  EXPECT_EQ(volts, Numbers({28, 28}));
}

TEST(Wires, TheyWidenNumbersAndCarryTextButNeverNarrow) {
  Desk desk;
  Ports ports;
  ports.out<bool>("flag", "", true);
  ports.out<std::int64_t>("count", "", 7);
  ports.out<FixedText>("mode", "", FixedText("sun pointing"));
  ports.out("real");
  ports.state("inner");
  const auto from_flag = ports.in<std::int64_t>("from_flag");
  const auto from_count = ports.in("from_count");
  const auto from_mode = ports.in<FixedText>("from_mode");
  std::string seen;
  or_throw(desk.master.add(make_native_equipment("unit", ports, [&](Equipment& self, const Tick&) {
    EXPECT_EQ(self.read(from_flag), 1);
    EXPECT_EQ(self.read(from_count), 7);
    seen = self.read(from_mode).view();
  })));
  EXPECT_FALSE(desk.master.connect("real", "from_flag"));
  EXPECT_FALSE(desk.master.connect("mode", "from_count"));
  EXPECT_FALSE(desk.master.connect("flag", "from_mode"));
  EXPECT_FALSE(desk.master.connect("inner", "from_count"));
  or_throw(desk.master.connect("flag", "from_flag"));
  or_throw(desk.master.connect("count", "from_count"));
  or_throw(desk.master.connect("mode", "from_mode"));
  EXPECT_FALSE(desk.master.connect("real", "from_count")) << "an IN port takes one wire";
  desk.step(1);
  EXPECT_EQ(seen, "sun pointing");
}

TEST(Commands, AnInjectionBeatsTheScheduleWhichBeatsAWire) {
  Desk desk;
  desk.add_source("source", "out", 1);
  const auto& seen = desk.add_sink("sink", "in");
  or_throw(desk.master.connect("out", "in"));
  desk.command(0ms, "in", 2);
  desk.command(200ms, "in", 2);
  desk.step(3);
  ASSERT_TRUE(desk.inject("in", 3));
  desk.step(2);
  EXPECT_EQ(seen, Numbers({1, 2, 1, 3, 1}));
  EXPECT_EQ(desk.count("command_conflict", "in"), 3);
}

TEST(Commands, AnInjectionWaitsForASlowModelAndBeatsWhatComesLater) {
  Desk desk;
  desk.add_source("source", "out", 1);
  const auto& seen = desk.add_sink("sink", "in", 400ms);
  or_throw(desk.master.connect("out", "in"));
  desk.command(200ms, "in", 2);
  desk.command(500ms, "in", 2);
  desk.step(1);
  ASSERT_TRUE(desk.inject("in", 3));
  desk.step(12);
  EXPECT_EQ(seen, Numbers({1, 3, 2, 1}));
  EXPECT_EQ(desk.count("command_conflict", "in"), 3);
}

TEST(Commands, OfTwoEqualSourcesTheLaterWinsAndThePortKeepsIt) {
  Desk desk;
  const auto& seen = desk.add_sink("sink", "in");
  desk.command(0s, "in", 1);
  desk.command(0s, "in", 2);
  desk.step(3);
  EXPECT_EQ(seen, Numbers({0, 2, 2}));
  EXPECT_EQ(desk.count("command_conflict", "in"), 1);
}

TEST(Commands, AnInjectionWithATimeJoinsTheSchedule) {
  Desk desk;
  const auto& seen = desk.add_sink("sink", "in");
  desk.step(1);
  ASSERT_TRUE(desk.inject("in", 5, SimTime(200ms)));
  desk.step(3);
  EXPECT_EQ(seen, Numbers({0, 0, 0, 5}));
  EXPECT_EQ(desk.count("command_conflict", "in"), 0);
}

TEST(Commands, ASharedNameReachesEveryInputAndReadsAsTheOutput) {
  Desk desk;
  desk.add_source("source", "bus", 28);
  const auto& wired = desk.add_sink("wired", "bus");
  const auto& loose = desk.add_sink("loose", "bus");
  or_throw(desk.master.connect("source.bus", "wired.bus"));
  desk.command(0s, "bus", 5);
  desk.step(3);
  EXPECT_EQ(wired, Numbers({28, 5, 28}));
  EXPECT_EQ(loose, Numbers({0, 5, 5}));
  EXPECT_EQ(desk.number("bus"), 28);
}

TEST(Commands, PeekLeavesACommandPendingAndTakeDoesNot) {
  Desk desk;
  desk.add_sink("sink", "in");
  desk.command(0s, "in", 1);
  desk.step(1);
  auto& commands = desk.master.simulation().commands;
  const auto input = commands.inputs(commands.find("in").value()).front();
  EXPECT_EQ(commands.peek(input).value().source.id.view(), "scenario");

  ASSERT_TRUE(desk.inject("in", 2));
  EXPECT_EQ(commands.peek(input).value().source.id.view(), "operator");
  const auto taken = commands.take(input).value();
  EXPECT_EQ(std::get<double>(taken.value), 2);
  EXPECT_EQ(taken.t, SimTime(100ms));
  EXPECT_EQ(taken.source.kind_name(), "injection");
  EXPECT_FALSE(commands.peek(input));
  EXPECT_FALSE(commands.take(input));
}

Srdb small_srdb() {
  Srdb srdb;
  srdb.define({.name = "level", .valid_range = ValidRange{0, 17}});
  srdb.define(
      {.name = "order", .classification = Classification::tc, .valid_range = ValidRange{0, 1}});
  return srdb;
}

TEST(Validation, AValueOutOfRangeIsCountedEachTimeAndKept) {
  Desk desk(two_seconds, small_srdb());
  desk.add_source("source", "level", 0, 1);
  const auto& seen = desk.add_sink("sink", "order");
  desk.command(0s, "order", 2);
  desk.run();
  EXPECT_EQ(desk.count("out_of_range", "level"), 3);
  EXPECT_EQ(desk.count("out_of_range", "order"), 1);
  EXPECT_EQ(desk.number("level"), 20);
  EXPECT_EQ(seen.back(), 2);
}

TEST(Validation, AModelThatWritesATelecommandIsCountedAndLoggedSparingly) {
  Desk desk(two_seconds, small_srdb());
  desk.add_source("source", "order", 0);
  desk.run();
  EXPECT_EQ(desk.count("model_wrote_tc", "order"), 20);
  auto& notices = desk.master.simulation().notices;
  EXPECT_EQ(notices.next().value().count, 1);
  EXPECT_EQ(notices.next().value().count, 10);
  EXPECT_FALSE(notices.next());
}

TEST(Validation, InjectedTelemetryWarnsButWiredTelemetryDoesNot) {
  Desk desk(two_seconds, small_srdb());
  desk.add_source("source", "level", 1);
  desk.add_sink("sink", "level");
  or_throw(desk.master.connect("source.level", "sink.level"));
  desk.step(3);
  EXPECT_EQ(desk.count("injected_tm", "level"), 0);
  ASSERT_TRUE(desk.inject("level", 2));
  desk.run();
  EXPECT_EQ(desk.count("injected_tm", "level"), 1);
}

/// Counts its steps outside the stores, and writes the count to one by itself.
class BareCounter final : public ModelAdapter {
 public:
  BareCounter() : ModelAdapter("bare") {}

  Result<> attach(Simulation& simulation) override {
    store_ = &simulation.parameters;
    return store_->declare({.name = "steps"}, model_id()).map([this](auto id) { id_ = id; });
  }
  void on_tick(const Tick& tick) override { store_->write(id_, ++steps_, tick.t); }
  void transfer(StateArchive& archive) override { archive(steps_); }
  Attempt<std::uint32_t> state_version() const noexcept override { return 1; }

 private:
  ParameterStore* store_ = nullptr;
  ParameterId id_{};
  double steps_ = 0;
};

TEST(BareModel, ItsWritesAreKeptAndWiredBetweenThoseOfEquipment) {
  Desk desk;
  desk.add_source("first", "a", 0, 10);
  or_throw(desk.master.add(std::make_unique<BareCounter>()));
  desk.add_source("last", "b", 0, 100);
  const auto& seen = desk.add_sink("sink", "in");
  or_throw(desk.master.connect("bare.steps", "in"));
  desk.step(3);
  desk.master.steering().stop("done");
  EXPECT_EQ(seen, Numbers({0, 1, 2}));
  EXPECT_EQ(Numbers({desk.number("a"), desk.number("steps"), desk.number("b")}),
            Numbers({30, 3, 300}));
}

/// The digest of two outputs that are zero, but for `value` in one of them at one tick.
std::uint64_t digest_with(std::size_t port, std::int64_t at_tick, double value) {
  Desk desk;
  Ports ports;
  const std::array outputs{ports.out("a"), ports.out("b")};
  or_throw(desk.master.add(make_native_equipment("unit", ports, [=](Equipment& self, auto& tick) {
    self.write(outputs.at(port), tick.index == at_tick ? value : 0);
  })));
  desk.run();
  return desk.master.progress().digest;
}

TEST(Digest, ItTellsOneBitOfOnePortAtOneTick) {
  const auto digest = digest_with(0, 5, 1);
  EXPECT_EQ(digest, digest_with(0, 5, 1));
  EXPECT_NE(digest, digest_with(0, 5, std::nextafter(1, 2)));
  EXPECT_NE(digest, digest_with(0, 6, 1));
  EXPECT_NE(digest, digest_with(1, 5, 1));
}

/// Has state of every kind: ports, a slow model, a model's own, events and commands to come.
struct BusyDesk : Desk {
  BusyDesk() {
    or_throw(master.add(make_ideal_wheel("fast")));
    or_throw(master.add(std::make_unique<BareCounter>()));
    or_throw(master.add(make_ideal_wheel("slow"), 400ms));
    or_throw(master.connect("aocs.fast.speed", "aocs.slow.torque_cmd"));
    command(200ms, "aocs.fast.torque_cmd", 0.1);
    command(900ms, "aocs.slow.torque_cmd", 7);
    command(1500ms, "aocs.fast.torque_cmd", -0.3);
    add_event("kick", 670ms, 670ms, [this] { inject("aocs.fast.torque_cmd", number("steps")); });
    or_throw(master.initialise());
  }
};

TEST(SavedState, APartOfAnotherVersionIsNamedAndNothingIsRestored) {
  BusyDesk first;
  first.run(1s);
  auto saved = state_of(first.master);
  std::ranges::find(saved.parts, "bare", &SavedPart::name)->version = 7;

  BusyDesk second;
  EXPECT_EQ(MasterState::restore(second.master, saved).error().message,
            "bare: its state is of version 7, and is now of version 1");
  EXPECT_EQ(second.master.simulation().scheduler.now(), SimTime());
}

TEST(SavedState, AModelThatHasDeclaredNothingIsNotTakenToHaveNoState) {
  Desk desk;
  or_throw(desk.master.add(scripted("silent", [](const Tick& /*tick*/) {})));
  or_throw(desk.master.initialise());
  EXPECT_THAT(MasterState::obstacles(desk.master, state_of(desk.master)),
              testing::ElementsAre(testing::StartsWith("silent: it has not declared")));
}

TEST(Digest, ARunRestoredIntoAFreshMasterEndsLikeTheUnbrokenOne) {
  BusyDesk unbroken;
  unbroken.run();
  for (const auto at : {0ms, 680ms, 1000ms, 1030ms}) {
    BusyDesk first;
    first.run(at);
    const auto saved = state_of(first.master);

    BusyDesk second;
    or_throw(MasterState::restore(second.master, saved));
    EXPECT_EQ(second.time(), first.time());
    for (auto* desk : {&first, &second}) {
      desk->run();
      EXPECT_EQ(desk->master.executive().ticks(), 20);
      EXPECT_EQ(desk->master.progress().digest, unbroken.master.progress().digest) << at.count();
    }
  }
}

}  // namespace
}  // namespace orrery
