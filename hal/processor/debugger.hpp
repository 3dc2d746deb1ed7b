#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>

#include "orrery/emulator/pause.hpp"
#include "orrery/emulator/protocol.h"
#include "orrery/sim/simulation.hpp"
#include "orrery/system/background_thread.hpp"

namespace orrery {

class ChildEmulator;
class EmulatorProcess;
class SimulationMaster;

/// What GDB is to attach to: a socket, or else a process.
struct GdbTarget {
  std::filesystem::path image;
  std::filesystem::path socket{};
  int process_id = 0;
};

/// Lets GDB at one computer. While GDB has stopped that, the scheduler thread is in a wait that has
/// no time-out and pauses simulation time. So the whole simulation stands, and cannot tell.
class Debugger {
 public:
  struct Wishes {
    bool is_awaited = false;   ///< Nothing is to run until GDB has attached.
    bool keeps_armed = false;  ///< Real outputs go on with their old values while time stands.
  };

  Debugger(SimulationMaster& master, ChildEmulator& emulator, EmulatorProcess& process);
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  virtual ~Debugger();

  /// For the I/O thread, before invite().
  virtual Result<GdbTarget> prepare() = 0;

  /// From now on, GDB is looked for.
  Attempt<> invite(Wishes wishes) noexcept;

  /// `never` unless GDB is attached, or wants to be.
  [[nodiscard]] SimTime next_look() const noexcept {
    return is_invited_ && has_caller_ ? simulation_.scheduler.now() : next_look_;
  }

  /// Sees whether GDB has come or wants to stop the computer, and waits for as long as it does.
  void look();

  /// The same while the run stands by, when a stop is no failure.
  void look_in_standby();

  /// Whether the child may be slow to answer, or may not answer at all, because of GDB.
  [[nodiscard]] virtual bool controls_child() const noexcept = 0;

  /// Brings controls_child() up to date, which takes a system call.
  virtual void check_control() noexcept {}

  /// Calls `poll(budget)` until it returns true, or the run is stopped.
  template <class Poll>
  WaitOutcome hold(Poll poll) {
    make_bench_safe();
    return pause_until(simulation_.timeline, wait_name_, poll);
  }

  // What happens to the computer.

  virtual void follow_boot() {}

  /// The child has sent a message_hit.
  virtual void stop_at_hit(const Message& /*hit*/, SimTime /*time*/) {}

  virtual void end(bool /*has_failed*/) noexcept {}

 protected:
  /// Returns whether GDB is attached afterwards.
  virtual bool attend(bool is_awaited) = 0;

  /// For prepare(). Another thread keeps asking `is_calling`, so that the scheduler thread need
  /// not.
  void post_lookout(std::function<bool()> is_calling);

  /// GDB has changed the program behind the run's back, or may have.
  void warn_of_change(const WarningKind& kind, std::string_view what = {}) noexcept;

  [[nodiscard]] SimulationMaster& master() const noexcept { return master_; }
  [[nodiscard]] Simulation& simulation() const noexcept { return simulation_; }
  [[nodiscard]] ChildEmulator& emulator() const noexcept { return emulator_; }
  [[nodiscard]] EmulatorProcess& process() const noexcept { return process_; }

 private:
  void make_bench_safe() noexcept;
  [[nodiscard]] bool drives_hardware() const noexcept;

  SimulationMaster& master_;
  Simulation& simulation_;
  ChildEmulator& emulator_;
  EmulatorProcess& process_;
  std::string wait_name_;
  Wishes wishes_;
  SimTime next_look_ = never;
  bool is_invited_ = false;
  std::atomic<bool> has_caller_{false};  ///< Only a hint to look: it publishes no data.
  std::optional<BackgroundThread> lookout_;
};

}  // namespace orrery
