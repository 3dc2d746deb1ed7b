// Models and the emulated processor as the controller, and models as terminals.

#include "bus/bus_fixture.hpp"
#include "orrery/sim/emulator.hpp"

namespace orrery::mil1553 {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

BusPlan controlled_by(Controller controller) {
  auto plan = wheel_plan();
  plan.controller = controller;
  return plan;
}

TEST(ModelOnABus, ATerminalAnswersWithWhatItMadeOfTheMessageBefore) {
  WheelOnABus rig;
  auto& bus = rig.add_bus(controlled_by(Controller::model));
  std::vector<Duration> called_at;
  ASSERT_TRUE(bus.listen(3, [&](const Message& message) {
    called_at.push_back(rig.master.timeline().now().time_since_epoch());
    const std::array doubled{static_cast<std::uint16_t>(2 * message.data()[0])};
    EXPECT_TRUE(bus.load(3, 7, doubled));
  }));
  ASSERT_TRUE(bus.set_status(3, status_bit::service_request));
  or_throw(rig.master.add(scripted("obc", [&](const Tick& /*tick*/) {
    EXPECT_TRUE(bus.send({.command = CommandWord::make(3, false, 7, 1), .data = {0x21}}));
    EXPECT_TRUE(bus.send({CommandWord::make(3, true, 7, 1)}));
    EXPECT_TRUE(bus.send({CommandWord::make(4, true, 7, 1)}));
  })));
  rig.run(100ms);
  EXPECT_THAT(rig.traffic, ElementsAre("0-66 A 18E1 0021 1900", "68-134 A 1CE1 1900 0042",
                                       "136-202 A 24E1 2000 0000"));
  EXPECT_THAT(called_at, ElementsAre(66us, 134us));
}

TEST(ModelOnABus, SendingAsAMessageEndsDoesNotDelayItsReport) {
  WheelOnABus rig;
  auto& bus = rig.add_bus(controlled_by(Controller::model));
  std::vector<Duration> called_at;
  bus.listen([&](const Message& /*message*/) {
    called_at.push_back(rig.master.timeline().now().time_since_epoch());
  });
  ScriptedServices services;
  const auto send =
      services.publish(rig.master, "send", [&] { bus.send({CommandWord::make(4, true, 7, 1)}); });
  rig.master.simulation().timeline.schedule(send, 0s, 0s);
  rig.master.simulation().timeline.schedule(send, 0s, 66us);
  rig.run(100ms);
  EXPECT_THAT(called_at, ElementsAre(66us, 134us));
}

TEST(ModelOnABus, AControllerSendsWhatItWasHanded) {
  WheelOnABus rig;
  auto& bus = rig.add_bus(controlled_by(Controller::model));
  or_throw(rig.master.schedule_command(SimTime(), torque, 2.0));
  rig.run(300ms);
  EXPECT_THAT(rig.traffic, testing::IsEmpty());
  EXPECT_FALSE(bus.send_mapped({CommandWord::make(5, false, 1, 1)}));
  EXPECT_FALSE(bus.send_mapped({CommandWord::make(5, false, 3, 2)}));
  EXPECT_TRUE(bus.send_mapped({CommandWord::make(5, false, 1, 2)}));
  rig.run(400ms);
  EXPECT_EQ(rig.get(torque), 2);
}

TEST(ModelOnABus, ACommandThatNoModelEverSendsIsCounted) {
  WheelOnABus rig;
  rig.add_bus(controlled_by(Controller::model));
  or_throw(rig.master.schedule_command(SimTime(), torque, 2.0));
  rig.run(2s);
  EXPECT_EQ(warning_of(rig.master, "unsent_command", torque).count, 1);
}

TEST(ModelOnABus, WhatIsMappedOrAbsentCannotBeLoaded) {
  WheelOnABus rig;
  auto& bus = rig.add_bus();
  const std::array<std::uint16_t, 1> words{};
  for (int phase = 0; phase < 2; ++phase) {
    EXPECT_THAT(bus.load(5, 2, words).error(), HasSubstr("has mappings"));
    EXPECT_THAT(bus.load(6, 1, words).error(), HasSubstr("no terminal"));
    EXPECT_THAT(bus.load(5, 34, words).error(), HasSubstr("1 to 30"));
    or_throw(rig.master.initialise());
  }
}

/// A processor whose program is a list of register accesses, each at its time.
class ScriptedProcessor final : public Emulator {
 public:
  using Step = std::function<void(RegisterWindow&)>;

  explicit ScriptedProcessor(const Timeline& timeline) : timeline_(timeline) {}

  Result<> serve(std::uint32_t first, std::uint32_t /*size*/, RegisterWindow& served) override {
    address = first;
    window = &served;
    return {};
  }
  Result<> open() override { return {}; }
  void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override {}
  [[nodiscard]] SimTime due_time() const noexcept override {
    return program.empty() ? never : SimTime(program.begin()->first);
  }
  bool serve_report() override {
    program.extract(program.begin()).mapped()(*window);
    return true;
  }
  void run(SimTime /*horizon*/) override {}
  Attempt<> read(std::uint64_t /*address*/, std::span<std::byte> /*bytes*/) override { return {}; }
  Attempt<> write(std::uint64_t /*address*/, std::span<const std::byte> /*bytes*/) override {
    return {};
  }
  Attempt<> interrupt(int level) override {
    interrupts.emplace_back(level, timeline_.now().time_since_epoch());
    return {};
  }

  std::map<Duration, Step> program;
  std::uint32_t address = 0;
  RegisterWindow* window = nullptr;
  std::vector<std::pair<int, Duration>> interrupts;

 private:
  const Timeline& timeline_;
};

class ProcessorOnABus : public testing::Test {
 protected:
  ProcessorOnABus() {
    auto owner = std::make_unique<ScriptedProcessor>(rig.master.timeline());
    cpu = owner.get();
    rig.master.executive().add_emulator(std::move(owner));
    rig.add_bus(controlled_by(Controller::emulator));
  }

  void write_at(Duration time, const std::vector<std::pair<std::uint32_t, std::uint32_t>>& writes) {
    cpu->program[time] = [writes](RegisterWindow& window) {
      for (const auto& [offset, value] : writes) {
        window.write(offset, value);
      }
    };
  }

  std::uint32_t read_at(Duration time, std::uint32_t offset) {
    rig.run(time);
    return cpu->window->read(offset);
  }

  WheelOnABus rig;
  ScriptedProcessor* cpu;
};

TEST_F(ProcessorOnABus, ItSpinsUpAWheelByPolling) {
  EXPECT_EQ(cpu->address, 0x80000500);
  write_at(1ms, {{0x80, 0x3F00}, {0x84, 0}, {0x04, 0x2822}, {0x0C, 1}});
  write_at(101ms, {{0x04, 0x2C42}, {0x0C, 1}});
  EXPECT_EQ(read_at(1085us, 0x10), 1);
  EXPECT_EQ(read_at(1087us, 0x10), 2);
  EXPECT_EQ(read_at(102ms, 0x00), 0x15530001);
  EXPECT_EQ(read_at(102ms, 0x14), 0x2800);
  EXPECT_EQ(read_at(102ms, 0x20), 2);
  EXPECT_EQ(read_at(102ms, 0x80), 0x40A0);
  EXPECT_EQ(rig.get(speed), 5);
  EXPECT_THAT(cpu->interrupts, testing::IsEmpty());
}

TEST_F(ProcessorOnABus, ItIsInterruptedAtTheEndOfARetryAfterAFaultThatBeganInTheGap) {
  rig.add_fault({"bus.rt5", "no_response", "A"}, 500us);
  write_at(1ms, {{0x04, 0x2822}, {0x0C, 0xA01}});
  EXPECT_EQ(read_at(2ms, 0x10), 0b11010);
  EXPECT_THAT(cpu->interrupts, ElementsAre(std::pair(10, Duration(1160us))));
}

TEST_F(ProcessorOnABus, FailuresAndRefusalsShowInItsState) {
  write_at(1ms, {{0x04, 0x3822}, {0x0C, 0b1001}, {0x0C, 1}});
  write_at(3ms, {{0x08, 0x2822}, {0x0C, 0b101}});
  EXPECT_EQ(read_at(2ms, 0x10), 0b100110);
  EXPECT_EQ(read_at(2ms, 0x1C), 0x1200);
  EXPECT_EQ(read_at(4ms, 0x10), 0b100110);
  EXPECT_THAT(rig.traffic, ElementsAre("1000-1072 A 3822 0000 0000"));
}

TEST_F(ProcessorOnABus, ACommandThatItWillNeverSendIsCounted) {
  or_throw(rig.master.schedule_command(SimTime(), torque, 2.0));
  rig.run(1s);
  EXPECT_EQ(warning_of(rig.master, "unsent_command", torque).count, 1);
  EXPECT_EQ(rig.get(torque), 0);
}

}  // namespace
}  // namespace orrery::mil1553
