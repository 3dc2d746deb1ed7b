// The EmulatorScheduler, with made-up computers that act on each other at random.

#include <random>

#include <gmock/gmock.h>

#include "orrery/realtime/realtime_tick_source.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "support/manual_clock.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr Duration test_quantum = 5us;
constexpr SimTime test_end{400us};

/// Who did what, and when. Each deed depends on all that its computer has seen.
using Deeds = std::vector<std::tuple<std::int64_t, std::string, std::uint64_t>>;

/// A program of steps, whose times are multiples of 100 ns so that they often meet.
class MadeUpComputer final : public Emulator {
 public:
  /// `act` carries out a report, and gives its answer. A Linux program's steps may take no time.
  MadeUpComputer(std::string id, bool is_processor, std::uint64_t seed, Duration slice,
                 const Timeline& timeline, std::function<std::uint64_t(std::uint64_t)> act)
      : Emulator(std::move(id)),
        is_processor_(is_processor),
        slice_(slice),
        timeline_(timeline),
        act_(std::move(act)),
        state_(seed) {}

  Result<> open() override { return {}; }
  void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override {}
  Result<> serve(std::uint32_t /*address*/, std::uint32_t /*size*/,
                 RegisterWindow& /*window*/) override {
    return {};
  }
  Attempt<> read(std::uint64_t /*address*/, std::span<std::byte> /*bytes*/) override { return {}; }
  Attempt<> write(std::uint64_t /*address*/, std::span<const std::byte> /*bytes*/) override {
    return {};
  }

  Attempt<> interrupt(int level) override {
    const auto now = timeline_.now();
    worst_lead = std::max(worst_lead, last_step_ - now);
    stir(level);
    if (is_asleep_) {
      next_step_ = std::min(next_step_, std::max(now, stands_at_));
    }
    return {};
  }

  [[nodiscard]] Duration slice() const noexcept override { return slice_; }
  [[nodiscard]] Duration quantum() const noexcept override {
    return is_processor_ ? test_quantum : 0us;
  }
  [[nodiscard]] SimTime due_time() const noexcept override {
    return has_report_ ? last_step_ : is_processor_ && is_asleep_ ? stands_at_ : next_step_;
  }

  bool serve_report() override {
    if (!std::exchange(has_report_, false)) {
      return false;
    }
    EXPECT_EQ(timeline_.now(), last_step_);
    stir(act_(state_));
    return true;
  }

  void run(SimTime horizon) override {
    while (!has_report_ && next_step_ < horizon) {
      last_step_ = next_step_;
      stir(last_step_.time_since_epoch().count());
      has_report_ = state_ % 5 == 0;
      is_asleep_ = !has_report_ && state_ % 7 == 0;
      const auto length = is_asleep_ ? state_ % 199 + 1 : state_ % 3 + (is_processor_ ? 1 : 0);
      next_step_ += 100ns * static_cast<std::int64_t>(length);
    }
    stands_at_ = is_processor_ ? horizon : last_step_;
  }

  /// How far it had run past the time of an interrupt.
  Duration worst_lead{};

 private:
  void stir(std::uint64_t word) { state_ = (state_ + word + 1) * 0x9E37'79B9'7F4A'7C15 >> 7U; }

  bool is_processor_;
  Duration slice_;
  const Timeline& timeline_;
  std::function<std::uint64_t(std::uint64_t)> act_;
  std::uint64_t state_;
  SimTime last_step_;
  SimTime next_step_;
  SimTime stands_at_;
  bool is_asleep_ = false;
  bool has_report_ = false;
};

/// `kinds` has a P for each processor, and an L for each Linux program.
struct MadeUpRun {
  MadeUpRun(std::string_view kinds, std::uint64_t seed, Duration slice, bool is_paced = false)
      : master({.dt = 70us, .stop_time = test_end}, tick_source(is_paced)) {
    for (const char kind : kinds) {
      const auto id = kind + std::to_string(computers.size());
      auto computer = std::make_unique<MadeUpComputer>(
          id, kind == 'P', seed * 10 + computers.size(), slice, master.timeline(),
          [this, id](std::uint64_t state) { return act(id, state); });
      computers.push_back(computer.get());
      master.executive().add_emulator(std::move(computer));
    }
    service = *master.simulation().services.publish(
        "test.service", [](void* self) { static_cast<MadeUpRun*>(self)->serve_event(); }, this);
  }

  static std::unique_ptr<TickSource> tick_source(bool is_paced) {
    if (!is_paced) {
      return std::make_unique<SoftwareTickSource>();
    }
    RealtimeOptions options;
    options.request = std::nullopt;
    return std::make_unique<RealtimeTickSource>(options, std::make_unique<ManualClock>());
  }

  void note(const std::string& who, std::uint64_t what) {
    deeds.emplace_back(master.timeline().now().time_since_epoch().count(), who, what);
  }

  /// Some reports interrupt a computer at once, and some by an event, as a bus does.
  std::uint64_t act(const std::string& id, std::uint64_t state) {
    note(id, state);
    constexpr std::array<Duration, 4> delays{0ns, 1ns, 300ns, 7us};
    if (const auto choice = state / 5 % 12; choice < delays.size()) {
      EXPECT_TRUE(master.simulation().timeline.schedule(service, {}, delays.at(choice)));
    } else if (choice == delays.size()) {
      computers[deeds.size() % computers.size()]->interrupt(1);
    }
    return deeds.size();
  }

  void serve_event() {
    note("event", 0);
    computers[deeds.size() % computers.size()]->interrupt(2);
  }

  /// An input, whose kind follows from its time.
  void admit_input() {
    const auto time = master.timeline().now().time_since_epoch();
    const Input call{ServiceCall{service}, {}};
    const Input event{EventCreation{service, {}, time % 3us}, {}};
    EXPECT_TRUE(master.admit(deeds.size() % 2 == 0 ? call : event));
  }

  Deeds finish() {
    or_throw(master.run());
    return deeds;
  }

  SimulationMaster master;
  std::vector<MadeUpComputer*> computers;
  ServiceId service{};
  Deeds deeds;
};

/// Gives a run the inputs of another.
struct InputTimes final : InputSource {
  InputTimes(MadeUpRun& replay, std::span<const SimTime> times) : run(replay), left(times) {}

  void before_instant() override {
    for (; !left.empty() && left.front() <= run.master.timeline().now(); left = left.subspan(1)) {
      run.admit_input();
    }
  }
  void after_tick() override {}
  SimTime next_time(SimTime limit) override {
    return left.empty() ? limit : std::min(limit, left.front());
  }
  std::optional<Response> answer(const Response& /*question*/) noexcept override { return {}; }

  MadeUpRun& run;
  std::span<const SimTime> left;
};

class Computers : public testing::TestWithParam<const char*> {
 protected:
  static constexpr std::uint64_t seeds = 4;
};

TEST_P(Computers, DoTheSameHoweverTheRunIsSlicedSteppedOrPaced) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    const auto whole = MadeUpRun(GetParam(), seed, 1s).finish();
    ASSERT_GT(whole.size(), 20);
    EXPECT_EQ(MadeUpRun(GetParam(), seed, 700ns).finish(), whole);
    EXPECT_EQ(MadeUpRun(GetParam(), seed, 1013ns, /*is_paced=*/true).finish(), whole);

    // Halts at, just before and just after the deeds.
    MadeUpRun stepped(GetParam(), seed, 1s);
    std::mt19937 random(seed);
    for (const auto& [time, who, what] : whole) {
      const SimTime goal(Duration(time + static_cast<int>(random() % 3) - 1));
      if (goal > stepped.master.timeline().now() && goal < test_end) {
        or_throw(stepped.master.run(goal));
      }
    }
    EXPECT_EQ(stepped.finish(), whole);
  }
}

TEST_P(Computers, DoTheSameInAReplayOfInputsThatCameWheneverAGapEnded) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    MadeUpRun live(GetParam(), seed, 1100ns);
    std::mt19937 random(seed);
    std::vector<SimTime> times;
    or_throw(live.master.initialise());
    ASSERT_TRUE(live.master.steering().start());
    while (live.master.steering().is_executing()) {
      if (const auto now = live.master.timeline().now(); random() % 8 == 0 && now < test_end) {
        times.push_back(now);
        live.admit_input();
      }
      live.master.advance();
    }
    ASSERT_GT(times.size(), 3);

    MadeUpRun replay(GetParam(), seed, 1s);
    InputTimes inputs(replay, times);
    replay.master.replay(&inputs);
    EXPECT_EQ(replay.finish(), live.deeds);
  }
}

TEST_P(Computers, AreServedInTheOrderOfTimeAndOnlyTwoProcessorsRunAheadByLessThanAQuantum) {
  const std::string_view kinds = GetParam();
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    MadeUpRun run(kinds, seed, 1s);
    const auto time_of = [](const auto& deed) { return std::get<0>(deed); };
    EXPECT_TRUE(std::ranges::is_sorted(run.finish(), {}, time_of));
    for (const auto* computer : run.computers) {
      const bool runs_ahead = computer->id()[0] == 'P' && std::ranges::count(kinds, 'P') > 1;
      EXPECT_LT(computer->worst_lead, runs_ahead ? test_quantum : 1ns) << computer->id();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Mixes, Computers,
                         testing::Values("P", "L", "PL", "LP", "LL", "PP", "LPL", "PLP", "LLL",
                                         "PPP"),
                         [](const auto& each) { return std::string(each.param); });

TEST(EmulatorScheduler, FailsARunWhoseComputerActsWithoutEndAtOneTime) {
  struct Chatterer final : Emulator {
    Result<> open() override { return {}; }
    void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override {}
    Result<> serve(std::uint32_t /*address*/, std::uint32_t /*size*/,
                   RegisterWindow& /*window*/) override {
      return {};
    }
    Attempt<> read(std::uint64_t /*at*/, std::span<std::byte> /*bytes*/) override { return {}; }
    Attempt<> write(std::uint64_t /*at*/, std::span<const std::byte> /*bytes*/) override {
      return {};
    }
    Attempt<> interrupt(int /*level*/) override { return {}; }
    [[nodiscard]] SimTime due_time() const noexcept override { return SimTime(250ms); }
    bool serve_report() override { return true; }
    void run(SimTime /*horizon*/) override {}
  };
  SimulationMaster master({.dt = 1s}, std::make_unique<SoftwareTickSource>());
  master.executive().add_emulator(std::make_unique<Chatterer>());
  EXPECT_THAT(master.run().error().message,
              testing::AllOf(HasSubstr("at 0.25 s"), HasSubstr("while no time passed")));
}

}  // namespace
}  // namespace orrery
