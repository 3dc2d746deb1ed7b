#include "bus/bus_fixture.hpp"
#include "orrery/mil1553/virtual_card.hpp"

namespace orrery::mil1553 {
namespace {

using testing::HasSubstr;

/// A card with a clock of its own, on which a millisecond passes each time that it is polled, and
/// with a real unit on its wire that transmits 3.0 from subaddress 2.
class RackCard final : public Card {
 public:
  explicit RackCard(std::optional<unsigned> unit) : unit_(unit) {}

  Result<> open(const CardSetup& given) override {
    auto whole = setup = given;
    if (unit_) {
      whole.terminals[*unit_].emplace();
    }
    return wire_.open(whole).map(
        [this] { wire_.load(unit_.value_or(31), 2, std::array<std::uint16_t, 1>{0x4040}); });
  }
  Result<> enable() override {
    is_enabled = true;
    return wire_.enable();
  }
  void disable() noexcept override {
    is_enabled = false;
    wire_.disable();
  }
  void close() noexcept override { wire_.close(); }
  void advance(SimTime /*now*/) noexcept override {}
  Attempt<> load(unsigned address, unsigned subaddress,
                 std::span<const std::uint16_t> words) noexcept override {
    EXPECT_TRUE(setup.terminals[address]);
    return wire_.load(address, subaddress, words);
  }
  Attempt<> set_status(unsigned address, std::uint16_t flags,
                       std::uint16_t vector) noexcept override {
    return wire_.set_status(address, flags, vector);
  }
  Attempt<> set_faults(unsigned address, const TerminalFaults& faults) noexcept override {
    if (!makes_faults) {
      return refusal("no faults");
    }
    return address == unit_ ? Attempt<>() : wire_.set_faults(address, faults);
  }
  Attempt<> send(std::span<const Transfer> frame) noexcept override {
    sent += frame.size();
    return wire_.send(frame);
  }
  Attempt<> play(const Message& message) noexcept override { return wire_.play(message); }
  Attempt<std::optional<Message>> collect() noexcept override {
    if (overheard) {
      return std::exchange(overheard, std::nullopt);
    }
    auto collected = wire_.collect();
    if (*collected) {
      (*collected)->taken_by &= unit_ ? ~(1U << *unit_) : ~0U;
    } else if (!is_stuck) {
      wire_.advance(clock_ += 1ms);
    }
    return collected;
  }

  /// It answers at an address that the card plays too.
  void plug_in(unsigned unit) { unit_ = unit; }

  CardSetup setup;
  std::optional<Message> overheard;
  bool is_enabled = false;
  bool is_stuck = false;
  bool makes_faults = true;
  std::size_t sent = 0;

 private:
  std::optional<unsigned> unit_;
  VirtualCard wire_;
  SimTime clock_;
};

struct Rack : WheelOnABus {
  explicit Rack(BusBench bench, std::optional<unsigned> unit = {}) {
    auto owner = std::make_unique<RackCard>(unit);
    card = owner.get();
    bench.card = {std::move(owner), "test card", true};
    add_bus(wheel_plan(), std::move(bench));
    or_throw(master.schedule_command(SimTime(1s), torque, 0.1));
  }

  void arm() {
    or_throw(master.initialise());
    ASSERT_TRUE(master.arm()) << master.outcome().reason;
  }

  RackCard* card;
};

TEST(RealCard, NothingIsTransmittedUntilTheBenchIsArmedOrAfterTheEnd) {
  Rack rack({.waits = true, .timeout = 1min});
  EXPECT_THAT(rack.master.run().error().message, HasSubstr("not armed"));
  EXPECT_FALSE(rack.card->is_enabled);
  EXPECT_EQ(rack.card->sent, 0);
  rack.arm();
  EXPECT_TRUE(rack.card->is_enabled);
  rack.run(2s);
  EXPECT_FALSE(rack.card->is_enabled);
}

TEST(RealCard, WaitingForItGivesTheDigestOfTheDesk) {
  WheelOnABus desk;
  desk.add_bus();
  or_throw(desk.master.schedule_command(SimTime(1s), torque, 0.1));
  desk.add_fault({"bus.rt5", "no_response", "A"}, 1200ms);
  desk.run(2s);
  Rack rack({.waits = true, .timeout = 1min});
  rack.add_fault({"bus.rt5", "no_response", "A"}, 1200ms);
  rack.arm();
  rack.run(2s);
  EXPECT_EQ(rack.count("bus.retries"), 16);
  EXPECT_EQ(rack.master.progress().digest, desk.master.progress().digest);
  EXPECT_GT(rack.master.timeline().paused(), 0s);
}

TEST(RealCard, ARealTerminalTakesThePlaceOfItsModel) {
  Rack rack({.real_terminals = 1U << 5U, .timeout = 1min}, 5);
  EXPECT_THAT(rack.master.simulation().faults.prepare({"bus.rt5", "busy"}).error().message,
              HasSubstr("is real"));
  rack.arm();
  rack.run(2s);
  EXPECT_FALSE(rack.card->setup.terminals[5]);
  EXPECT_EQ(rack.get("bus.rt5." + speed), 3);
  EXPECT_EQ(rack.get(torque), 0);
  EXPECT_THAT(rack.traffic, testing::Contains(HasSubstr("2822 3DCC CCCD 2800")).Times(10));
}

TEST(RealCard, ArmingFindsARealUnitAtASimulatedAddress) {
  Rack rack({.timeout = 1min}, 3);
  or_throw(rack.master.initialise());
  EXPECT_FALSE(rack.master.arm());
  EXPECT_THAT(rack.master.outcome().reason, HasSubstr("a real unit answers at address 3"));
  EXPECT_FALSE(rack.card->is_enabled);
}

TEST(RealCard, ArmingAgainFindsAUnitThatWasPluggedInMeanwhile) {
  Rack rack({.waits = true, .timeout = 1min});
  rack.arm();
  rack.run(1s);
  ASSERT_TRUE(rack.master.disarm());
  rack.card->plug_in(3);
  EXPECT_FALSE(rack.master.arm());
  EXPECT_THAT(rack.master.outcome().reason, HasSubstr("a real unit answers at address 3"));
  EXPECT_FALSE(rack.card->is_enabled);
}

TEST(RealCard, ArmingFindsASecondControllerButPassesOverNoise) {
  for (const bool is_noise : {false, true}) {
    Rack rack({.timeout = 1min});
    or_throw(rack.master.initialise());
    rack.card->overheard = {
        .errors = is_noise ? error_bit::invalid_word : error_bit::timeout,
        .size = 1,
        .words = {0x3C21},
    };
    EXPECT_EQ(rack.master.arm().has_value(), is_noise);
    EXPECT_EQ(rack.card->is_enabled, is_noise);
    EXPECT_EQ(rack.master.outcome().reason.find("a real controller") == std::string::npos,
              is_noise);
  }
}

TEST(RealCard, TryingTheAddressesDoesNotDelayTheFirstFrame) {
  Rack rack({.waits = true, .timeout = 1min});
  rack.arm();
  rack.run(175us);  // Two messages of 86 us, 2 us apart.
  EXPECT_EQ(rack.count("bus.messages"), 2);
}

TEST(RealCard, OneThatCannotSilenceItsTerminalsIsArmedWithAWarning) {
  Rack rack({.timeout = 1min});
  rack.card->makes_faults = false;
  rack.arm();
  EXPECT_EQ(rack.card->sent, 0);
  EXPECT_THAT(warning_of(rack.master, "card_refused", "bus").message, HasSubstr("cannot silence"));
}

TEST(RealCard, ARealControllerLeavesTheCardNothingToSend) {
  Rack rack({.is_controller_real = true});
  rack.arm();
  rack.run(2s);
  EXPECT_FALSE(rack.card->setup.is_controller);
  EXPECT_EQ(rack.card->sent, 0);
  EXPECT_EQ(warning_of(rack.master, "unsent_command", torque).count, 1);
}

TEST(RealCard, OneThatStopsReportingFailsTheRun) {
  for (const bool waits : {true, false}) {
    Rack rack({.waits = waits, .timeout = 20ms});
    rack.arm();
    rack.card->is_stuck = true;
    EXPECT_THAT(rack.master.run().error().message,
                HasSubstr("test card of bus has not reported a message within 20"));
    EXPECT_FALSE(rack.card->is_enabled);
  }
}

TEST(RealCard, ARunGoesOnAfterBeingDisarmedInMidFrame) {
  Rack rack({.waits = true, .timeout = 1min});
  rack.arm();
  rack.run(100'010us);
  ASSERT_TRUE(rack.master.disarm());
  rack.arm();
  rack.run(2s);
  EXPECT_EQ(rack.count("bus.messages"), 38);
}

}  // namespace
}  // namespace orrery::mil1553
