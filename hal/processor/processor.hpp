#pragma once

#include "orrery/emulator/board_debugger.hpp"
#include "orrery/emulator/child_emulator.hpp"
#include "orrery/emulator/image.hpp"
#include "orrery/emulator/program_exit.hpp"

namespace orrery {

/// A board whose processor is emulated instruction by instruction, by whichever back end.
class Processor final : public ChildEmulator {
 public:
  /// Less than a character at 115200 baud, or a CAN frame at 1 Mbit/s with its data.
  static constexpr Duration default_quantum = std::chrono::microseconds(50);

  Processor(SimulationMaster& master, EmulatorSettings settings, Board board, Image image,
            Duration quantum = default_quantum);

  [[nodiscard]] EmulatorPlan plan() const override;
  [[nodiscard]] Duration quantum() const noexcept override { return quantum_; }
  [[nodiscard]] bool has_fixed_addresses() const noexcept override { return true; }

  Result<> serve(std::uint32_t address, std::uint32_t size, RegisterWindow& window) override;
  Attempt<> read(std::uint64_t address, std::span<std::byte> bytes) override;
  Attempt<> write(std::uint64_t address, std::span<const std::byte> bytes) override;
  Attempt<> interrupt(int level) override;
  [[nodiscard]] Attempt<> check_interrupt(int level) const override;
  [[nodiscard]] Attempt<> check_writable(std::uint64_t address, std::size_t size) const override;

 private:
  struct Window {
    AddressRange range;
    RegisterWindow* registers;
  };

  /// What memory holds at a boot, beside the image.
  struct Patch {
    std::uint64_t address;
    std::vector<std::byte> bytes;
  };

  Result<> boot(Boot kind) override;
  void prepare_to_run() noexcept override;
  std::uint32_t serve_own(const Message& report) override;
  void note_stop(SimTime time, SimTime horizon) override;
  void read_line(std::string_view line) noexcept override { exit_.read(line); }

  std::vector<Patch> save_ram();
  Result<> complete_boot(const std::vector<Patch>& saved_ram);
  void apply(const std::vector<Patch>& patches);
  void map(const AddressRange& range);
  void end_by_trap(const FatalTrap& trap);
  void end_abruptly(const std::optional<std::string>& failure);
  void note_reset(std::string_view cause);
  void note_loss(std::uint32_t port, Loss loss);
  std::uint32_t serve_access(const Message& access);

  Board board_;
  Image image_;
  Duration quantum_;
  std::string no_such_interrupt_;
  BoardDebugger& debugger_;
  bool has_booted_ = false;
  std::vector<Patch> patches_;  ///< What models wrote while loading. Each boot has it.
  std::vector<Window> windows_;
  ProgramExit exit_;
  SimTime last_reset_;
  int quick_resets_ = 0;  ///< In a row.
};

}  // namespace orrery
