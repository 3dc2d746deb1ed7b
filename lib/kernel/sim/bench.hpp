#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "orrery/core/result.hpp"

namespace orrery {

/// Something real that a run is attached to: a card, a GPIO line.
class Device {
 public:
  virtual ~Device() = default;

  /// "the aim card of platform". For any thread.
  [[nodiscard]] virtual std::string name() const = 0;

  /// Whether it transmits or drives anything once armed. For any thread.
  [[nodiscard]] virtual bool has_outputs() const noexcept = 0;

  /// What is real behind it: "platform.controller", "platform.rt5". For any thread.
  [[nodiscard]] virtual std::vector<std::string> real_units() const { return {}; }

  /// Claims the device, which may then listen. Nothing is transmitted or driven yet.
  virtual Result<> open() = 0;

  virtual Result<> arm() { return {}; }

  /// Stops transmitting and driving until the next arm(). The scheduler thread may be stuck or have
  /// crashed, so this may come on any thread or in a signal handler, and more than once.
  virtual void make_safe() noexcept {}

  /// Lets go of it. It has been made safe.
  virtual void close() noexcept = 0;
};

/// The real devices of a run, and the one switch that lets their outputs out.
class Bench {
 public:
  Bench() = default;
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  /// For loading only. The device lasts as long as the run.
  void add(Device& device);

  /// For loading only: the devices are to be left alone.
  void forget_devices() noexcept {
    devices_.clear();
    has_outputs_ = false;
  }

  Result<> open();
  Result<> arm();
  void close() noexcept;

  // For any thread.

  void make_safe() const noexcept;

  /// For a process that is about to die: whichever of its benches is armed.
  static void make_all_safe() noexcept;

  [[nodiscard]] const std::vector<Device*>& devices() const noexcept { return devices_; }
  [[nodiscard]] bool is_armed() const noexcept { return is_armed_.load(); }
  [[nodiscard]] bool needs_arming() const noexcept { return has_outputs_ && !is_armed(); }

 private:
  std::vector<Device*> devices_;
  bool has_outputs_ = false;
  std::atomic<std::size_t> opened_{0};
  mutable std::atomic<bool> is_armed_{false};
};

}  // namespace orrery
