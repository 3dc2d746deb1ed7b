#pragma once

#include "orrery/emulator/child_emulator.hpp"
#include "orrery/emulator/linux_image.hpp"

namespace orrery {

/// A Linux program that runs on the host's processor, unchanged, in simulation time. The launcher
/// and the runtime in linux/ do that; this starts them, and words what they report.
class LinuxProgram final : public ChildEmulator {
 public:
  LinuxProgram(SimulationMaster& master, EmulatorSettings settings, LinuxImage image);

  [[nodiscard]] EmulatorPlan plan() const override;

  Result<> serve(std::uint32_t address, std::uint32_t size, RegisterWindow& window) override;
  Attempt<> read(std::uint64_t address, std::span<std::byte> bytes) override;
  Attempt<> write(std::uint64_t address, std::span<const std::byte> bytes) override;
  Attempt<> interrupt(int level) override { return check_interrupt(level); }
  [[nodiscard]] Attempt<> check_interrupt(int level) const override;

 private:
  Result<> boot(Boot kind) override;
  std::uint32_t serve_own(const Message& report) override;

  [[nodiscard]] Result<std::vector<std::string>> command(Boot kind);
  [[nodiscard]] std::string ask_why_silent();
  [[nodiscard]] std::string describe_failure(std::string_view lead);
  void warn_of_unjoined();

  LinuxImage image_;
  std::uint64_t boots_ = 0;
  /// The user, mount and IPC namespaces of the last boot, which hold its files.
  std::array<Descriptor, 3> namespaces_;
};

}  // namespace orrery
