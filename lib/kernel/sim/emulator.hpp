#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "orrery/sim/participant.hpp"

namespace orrery {

struct Simulation;

/// 32-bit registers in the processor's address space that a part of the simulation serves. During
/// a call the processor stands still, and simulation time is that of its access.
class RegisterWindow {
 public:
  virtual ~RegisterWindow() = default;

  /// `offset` is in bytes, and a multiple of four.
  virtual std::uint32_t read(std::uint32_t offset) = 0;
  virtual void write(std::uint32_t offset, std::uint32_t value) = 0;
};

struct EmulatorStatus {
  std::string_view type;
  std::string_view state;
  SimTime processor_time{};  ///< By the processor's own count, at its last stop.
  std::uint64_t stops = 0;
  std::uint64_t accesses = 0;  ///< To register windows.
  Duration worst_overshoot{};  ///< How far past its time a stop has been.
};

/// A flight computer. It runs in the gaps between instants, and stands still while they are
/// served. If it dies, hangs or traps, the call that finds that out throws an Interruption.
/// Once it is open, the image is in memory and the processor stands at its entry.
class Emulator : public Participant {
 public:
  /// That of a scenario's only one, unless it is given another.
  static constexpr std::string_view default_id = "emulator";

  explicit Emulator(std::string id = std::string(default_id)) : id_(std::move(id)) {}

  [[nodiscard]] const std::string& id() const noexcept { return id_; }

  /// For loading only. The window lasts as long as the run.
  virtual Result<> serve(std::uint32_t address, std::uint32_t size, RegisterWindow& window) = 0;

  /// Memory is in the processor's byte order.
  virtual Attempt<> read(std::uint64_t address, std::span<std::byte> bytes) = 0;
  virtual Attempt<> write(std::uint64_t address, std::span<const std::byte> bytes) = 0;

  /// Makes the interrupt of that number pending.
  virtual Attempt<> interrupt(int level) = 0;

  /// Refuses what interrupt() would, and raises nothing.
  [[nodiscard]] virtual Attempt<> check_interrupt(int /*level*/) const { return {}; }

  [[nodiscard]] virtual EmulatorStatus status() const noexcept { return {}; }

  /// Its program has ended with success.
  [[nodiscard]] virtual bool has_exited() const noexcept { return false; }

  // For the EmulatorScheduler.

  /// When it next executes, or has something to report; or `never`. A time that has passed is now.
  [[nodiscard]] virtual SimTime due_time() const noexcept = 0;

  /// It is due. If it stands at something that it has done to the simulation, this carries that
  /// out and is true.
  virtual bool serve_report() = 0;

  /// It is due, and has no report. It runs on its own up to `horizon`, or to its next report.
  /// Simulation time stays where it is.
  virtual void run(SimTime horizon) = 0;

  /// The longest that it is to run before the scheduler looks up.
  [[nodiscard]] virtual Duration slice() const noexcept { return Duration::max(); }

  /// Zero if it sleeps from one due time to the next. A processor may act at any time, and this is
  /// how far it may be ahead of another.
  [[nodiscard]] virtual Duration quantum() const noexcept { return {}; }

 private:
  std::string id_;
};

/// The emulator of that id. An empty id means the only one.
Result<Emulator*> find_emulator(const Simulation& simulation, std::string_view id);

}  // namespace orrery
