#pragma once

#include "orrery/debug/gdb_session.hpp"
#include "orrery/emulator/debugger.hpp"

namespace orrery {

/// Serves GDB's remote protocol for an emulated processor, on a Unix socket. The scheduler thread
/// does that itself, while it waits.
class BoardDebugger final : public Debugger, public StoppedProcessor {
 public:
  BoardDebugger(SimulationMaster& master, ChildEmulator& emulator, EmulatorProcess& process,
                Architecture architecture);
  ~BoardDebugger() override;

  Result<GdbTarget> prepare() override;

  /// With a watchpoint the processor looks at memory after each instruction, which is slow.
  [[nodiscard]] bool controls_child() const noexcept override {
    return session_ && !session_->plan().watchpoints.empty();
  }

  void follow_boot() override;
  void stop_at_hit(const Message& hit, SimTime time) override;
  void end(bool has_failed) noexcept override;

  /// The program has crashed, and the registers are as it left them. GDB gets to look, if it is
  /// attached. Returns `what` with a backtrace.
  std::string examine_crash(const std::string& what);

  [[nodiscard]] Architecture architecture() const override { return architecture_; }
  std::optional<std::uint32_t> read_register(int number) override;
  bool write_register(int number, std::uint32_t value) override;
  bool read_memory(std::uint32_t address, std::span<std::byte> bytes) override;
  bool write_memory(std::uint32_t address, std::span<const std::byte> bytes) override;

 private:
  struct Listener;

  bool attend(bool is_awaited) override;
  [[nodiscard]] bool is_off() const noexcept;
  void accept_gdb();
  void stop(SimTime time, GdbSession::Signal signal, std::optional<std::uint32_t> watched = {});
  void send_plan();

  Architecture architecture_;
  std::shared_ptr<Listener> listener_;  ///< The I/O thread makes it, before the first invitation.
  std::optional<GdbSession> session_;
  SimTime stopped_at_;
  bool is_stop_wanted_ = false;  ///< As soon as the instruction under way has ended.
  bool has_told_of_standby_ = false;
};

}  // namespace orrery
