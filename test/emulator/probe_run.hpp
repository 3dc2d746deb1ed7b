#pragma once

#include <functional>

#include <gmock/gmock.h>

#include "orrery/emulator/back_end.hpp"
#include "orrery/emulator/processor.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "probe.h"

namespace orrery {

inline std::filesystem::path probe_for(BoardType type) {
  return PROBE_FOLDER "/emulator_probe-" + std::string(Board::standard(type).name()) + ".elf";
}

inline std::array<std::byte, 4> in_order_of(const Board& board, std::uint32_t word) {
  std::array bytes{std::byte(word >> 24U), std::byte(word >> 16U), std::byte(word >> 8U),
                   std::byte(word)};
  if (!board.is_big_endian()) {
    std::ranges::reverse(bytes);
  }
  return bytes;
}

/// The probe on one board, with a register window that takes notes.
struct ProbeRun final : RegisterWindow {
  struct Store {
    SimTime time;
    std::uint32_t offset;
    std::uint32_t value;

    bool operator==(const Store&) const = default;
  };

  ProbeRun(const Board& board, Task task, const EmulatorBench& bench = {},
           const SimulationSettings& settings = {.dt = std::chrono::seconds(1)},
           const Console::Settings& console = {})
      : master(settings, std::make_unique<SoftwareTickSource>()),
        mailbox(static_cast<std::uint32_t>(board.ram.address + mailbox_offset)),
        board_(board) {
    auto patient = bench;
    patient.timeout = std::chrono::seconds(50);
    master.executive().add_emulator(
        std::make_unique<Processor>(master, EmulatorSettings{.console = console, .bench = patient},
                                    board, or_throw(Image::read(probe_for(board.type), board))));
    or_throw(emulator().serve(probe_window, 0x20, *this));
    post(0, task);
  }

  /// Writes a word of the mailbox.
  void post(std::uint32_t index, std::uint32_t word) {
    EXPECT_TRUE(emulator().write(mailbox + 4 * index, in_order_of(board_, word)));
  }

  [[nodiscard]] std::vector<std::uint32_t> values() const {
    std::vector<std::uint32_t> all(stores.size());
    std::ranges::transform(stores, all.begin(), &Store::value);
    return all;
  }

  /// Why the run fails within a second.
  std::string failure() {
    const auto result = master.run(SimTime(std::chrono::seconds(1)));
    return result ? "" : result.error().message;
  }

  Emulator& emulator() { return *master.simulation().emulators.front(); }
  SimTime now() { return master.simulation().scheduler.now(); }
  void run_to(Duration time) { or_throw(master.run(SimTime(time))); }

  /// Makes a service of `action`, which may be done once.
  ServiceId service(std::function<void()> action) {
    action_ = std::move(action);
    return *master.simulation().services.publish(
        "test.service", [](void* self) { static_cast<ProbeRun*>(self)->action_(); }, this);
  }

  void pulse_every(Duration cycle) {
    const auto pulse = service([this] { emulator().interrupt(probe_level); });
    EXPECT_TRUE(master.simulation().timeline.schedule(pulse, cycle, cycle));
  }

  std::uint32_t read(std::uint32_t offset) override { return 0x1122'3300 + offset; }
  void write(std::uint32_t offset, std::uint32_t value) override {
    stores.push_back({now(), offset, value});
    on_store();
  }

  SimulationMaster master;
  std::uint32_t mailbox;
  std::vector<Store> stores;
  std::function<void()> on_store = [] {};

 private:
  Board board_;
  std::function<void()> action_;
};

/// Skips a board whose emulator or compiler is missing.
class ProbeTest : public testing::TestWithParam<BoardType> {
 protected:
  void SetUp() override {
    if (const auto command = back_end_command(board); !command) {
      GTEST_SKIP() << command.error().message;
    }
    if (!exists(probe_for(board.type))) {
      GTEST_SKIP() << "the cross compiler for the " << board.name() << " is not installed";
    }
  }

  /// The probe's slowest: the ERC32 takes five cycles for a store that follows a load.
  [[nodiscard]] Duration longest_instruction() const {
    return Duration(board.type == BoardType::erc32 ? 500 : 32);
  }

  Board board = Board::standard(GetParam());
};

inline std::string board_test_name(const testing::TestParamInfo<BoardType>& each) {
  std::string name(Board::standard(each.param).name());
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace orrery
