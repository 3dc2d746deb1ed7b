#include <array>
#include <csignal>

#include <gmock/gmock.h>

#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "orrery/smi/smi_equipment.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Four bytes of memory, and a program that writes one register and reads it back in each gap.
class FakeProcessor final : public Emulator {
 public:
  Result<> serve(std::uint32_t address, std::uint32_t size, RegisterWindow& window) override {
    served = {address, size};
    window_ = &window;
    return {};
  }
  Result<> open() override { return {}; }
  void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override {}

  [[nodiscard]] SimTime due_time() const noexcept override { return time_; }
  bool serve_report() override { return false; }
  void run(SimTime horizon) override {
    window_->write(4, written);
    read_back = window_->read(4);
    time_ = horizon;
  }

  Attempt<> read(std::uint64_t address, std::span<std::byte> bytes) override {
    if (is_dead) {
      throw Interruption("the processor has died");
    }
    if (address < ram) {
      return refusal("that is outside the memory");
    }
    std::memcpy(bytes.data(), &memory.at(address - ram), bytes.size());
    return {};
  }
  Attempt<> write(std::uint64_t address, std::span<const std::byte> bytes) override {
    if (address < ram) {
      return refusal("that is outside the memory");
    }
    std::memcpy(&memory.at(address - ram), bytes.data(), bytes.size());
    return {};
  }
  Attempt<> interrupt(int level) override {
    interrupts.push_back(level);
    return {};
  }

  std::uint32_t ram = 0x4000'0000;
  std::array<std::uint8_t, 4> memory{0xAB, 0xCD};
  std::array<std::uint32_t, 2> served{};
  std::uint32_t written = 0xF000'0000;
  std::uint32_t read_back = 0;
  std::vector<int> interrupts;
  bool is_dead = false;

 private:
  RegisterWindow* window_ = nullptr;
  SimTime time_;
};

class Device : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const auto file = std::filesystem::path(MODELS) / GetParam();
    if (!exists(file)) {
      GTEST_SKIP() << "this build has no compiler for " << GetParam();
    }
    auto owned = std::make_unique<FakeProcessor>();
    processor = owned.get();
    master.executive().add_emulator(std::move(owned));
    or_throw(master.add(std::make_unique<SmiEquipment>(
        "device", file.extension() == ".jar" ? java_code(file, "Tour") : native_code(file))));
  }

  std::string failure_of_run() {
    const auto outcome = master.run();
    return outcome ? "it did not fail" : outcome.error().message;
  }

  SimulationMaster master{{.dt = 1s, .stop_time = SimTime(2s)},
                          std::make_unique<SoftwareTickSource>()};
  FakeProcessor* processor = nullptr;
};

TEST_P(Device, ServesRegistersReachesMemoryInterruptsAndFinishes) {
  or_throw(master.run());
  EXPECT_THAT(processor->served, ElementsAre(0x8000'0500, 8));
  EXPECT_EQ(processor->read_back, 0xF000'0008);
  EXPECT_THAT(processor->memory, ElementsAre(0xAB, 0xCD, 0xAB, 0xCD));
  EXPECT_THAT(processor->interrupts, ElementsAre(5));
  EXPECT_TRUE(master.timeline().is_finishing());
}

TEST_P(Device, IsToldOfAnAccessOutsideTheMemory) {
  processor->ram = 0x5000'0000;
  EXPECT_THAT(
      failure_of_run(),
      HasSubstr("SMIReadMemory of 2 bytes at 0x40000000 was refused: that is outside the memory"));
}

TEST_P(Device, ReturnsBeforeADeadProcessorEndsTheRun) {
  processor->is_dead = true;
  EXPECT_EQ(failure_of_run(), "the processor has died");
  EXPECT_THAT(processor->interrupts, ElementsAre());
}

TEST_P(Device, FailsTheRunFromARegister) {
  processor->written = 0;
  EXPECT_THAT(failure_of_run(), AllOf(HasSubstr("a register of device"), HasSubstr("seized")));
}

INSTANTIATE_TEST_SUITE_P(Languages, Device,
                         testing::Values("libtour_cpp.so", "libtour_fortran.so", "libtour_ada.so",
                                         "tour_java.jar"));

TEST(Ada, TakesNoSignalAndStartsNoThread) {
  const auto file = std::filesystem::path(MODELS) / "libtour_ada.so";
  if (!exists(file)) {
    GTEST_SKIP() << "this build has no gnat";
  }
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal < SIGRTMIN; ++signal) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = handlers();
  const auto threads_before = threads();
  SimulationMaster master({.dt = 1s}, std::make_unique<SoftwareTickSource>());
  or_throw(master.add(std::make_unique<SmiEquipment>("m", file)));
  EXPECT_EQ(handlers(), before);
  EXPECT_LE(threads(), threads_before);  // A JVM of an earlier test may end one of its own.
}

}  // namespace
}  // namespace orrery
