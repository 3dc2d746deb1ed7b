#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "orrery/core/event_scheduler.hpp"
#include "orrery/sim/participant.hpp"

namespace orrery {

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
  SimTime processor_time{};  ///< By the processor's own count, at its last stop.
  std::uint64_t stops = 0;
  std::uint64_t accesses = 0;  ///< To register windows.
  Duration worst_overshoot{};  ///< How far past its time a stop has been.
};

/// A flight processor. It runs in the gaps between instants, and stands still while they are
/// served. If it dies, hangs or traps, the call that finds that out throws an Interruption.
/// Once it is open, the image is in memory and the processor stands at its entry.
class Emulator : public Participant {
 public:
  /// For loading only. The window lasts as long as the run.
  virtual Result<> serve(std::uint32_t address, std::uint32_t size, RegisterWindow& window) = 0;

  /// Runs the processor, and moves the scheduler's time with it: up to `limit`, or to an event that
  /// a window has scheduled meanwhile, or for one slice, whichever comes first.
  virtual void run_until(SimTime limit, EventScheduler& scheduler) = 0;

  /// Memory is in the processor's byte order.
  virtual Attempt<> read(std::uint32_t address, std::span<std::byte> bytes) = 0;
  virtual Attempt<> write(std::uint32_t address, std::span<const std::byte> bytes) = 0;

  /// Makes an interrupt of that level, from 1 to 15, pending.
  virtual Attempt<> interrupt(int level) = 0;

  [[nodiscard]] virtual EmulatorStatus status() const noexcept { return {}; }
};

}  // namespace orrery
