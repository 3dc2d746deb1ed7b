#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "orrery/emulator/console.hpp"
#include "orrery/emulator/emulator_process.hpp"
#include "orrery/emulator/image.hpp"
#include "orrery/emulator/program_exit.hpp"
#include "orrery/sim/emulator.hpp"

namespace orrery {

class SimulationMaster;

/// Where and how an emulator runs. None of it changes what the flight software does.
struct EmulatorBench {
  std::filesystem::path program{};
  std::optional<Duration> slice{};
  std::optional<Duration> timeout{};
  std::optional<int> cpu{};
  std::optional<int> priority{};
};

/// What an emulator is going to run.
struct EmulatorPlan {
  Board board;
  std::filesystem::path image;
  std::vector<AddressRange> windows;
  Result<> is_installed;  ///< On this host.
};

/// Schedules a processor that is emulated in a child process, by whichever back end.
///
/// An instruction belongs to the time at which it begins: it runs before the events of any later
/// time, and after all others. That rule does not mention where the processor stops, which is why
/// slicing, pacing and stepping change nothing.
class ChildEmulator final : public Emulator {
 public:
  ChildEmulator(SimulationMaster& master, Board board, Image image, Console::Settings console = {},
                EmulatorBench bench = {});

  /// Until open().
  [[nodiscard]] EmulatorPlan plan() const;

  Result<> serve(std::uint32_t address, std::uint32_t size, RegisterWindow& window) override;
  Result<> open() override;
  void close(SimTime now, Outcome& outcome) noexcept override;
  void run_until(SimTime limit, EventScheduler& scheduler) override;
  Attempt<> read(std::uint32_t address, std::span<std::byte> bytes) override;
  Attempt<> write(std::uint32_t address, std::span<const std::byte> bytes) override;
  Attempt<> interrupt(int level) override;
  Result<> check_health() override;

  [[nodiscard]] EmulatorStatus status() const noexcept override { return status_; }

 private:
  struct Window {
    AddressRange range;
    RegisterWindow* registers;
  };

  /// What a model wrote while loading, before there was a processor.
  struct Patch {
    std::uint32_t address;
    std::vector<std::byte> bytes;
  };

  Result<> complete_loading();
  void map(const AddressRange& range);
  void follow_scheduler_thread() noexcept;
  [[nodiscard]] Duration slice() const noexcept;
  void take_console();
  void end_program(const FatalTrap& trap);
  void note_stop(SimTime time, SimTime limit);
  std::uint32_t serve_access(const Message& access);

  SimulationMaster& master_;
  Simulation& simulation_;
  Board board_;
  EmulatorBench bench_;
  std::optional<Image> image_;  ///< Until the child has it.
  std::vector<Patch> patches_;
  std::vector<Window> windows_;
  Console console_;
  ProgramExit exit_;
  EmulatorProcess process_;
  std::uint32_t interrupts_ = 0;  ///< They go with the next message that lets the processor run.
  bool has_run_ = false;
  EmulatorStatus status_;
};

}  // namespace orrery
