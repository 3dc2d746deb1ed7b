#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "orrery/sim/intake.hpp"
#include "orrery/sim/participant.hpp"

namespace orrery {

/// Something real that a run is attached to: a card, a GPIO line. Once open, it may listen.
class Device : public Participant {
 public:
  /// "the aim card of platform". For any thread.
  [[nodiscard]] virtual std::string name() const = 0;

  /// Whether it transmits or drives anything once armed. For any thread.
  [[nodiscard]] virtual bool has_outputs() const noexcept = 0;

  /// What is real behind it: "platform.controller", "platform.rt5". For any thread.
  [[nodiscard]] virtual std::vector<std::string> real_units() const { return {}; }

  /// Lets it transmit and drive its lines, until make_safe().
  virtual Result<> arm() { return {}; }
};

/// The real devices of a run, and the one switch that lets their outputs out.
class Bench {
 public:
  Bench(Participants& participants, const Intake& intake)
      : participants_(participants), intake_(intake) {}
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  /// For loading only. The device lasts as long as the run. A replay leaves it out.
  void add(Device& device);

  Result<> arm();

  /// The run is ending: makes it safe for good.
  void release() noexcept;

  // For any thread.

  void make_safe() const noexcept;

  /// For a process that is about to die: whichever of its benches is armed.
  static void make_all_safe() noexcept;

  [[nodiscard]] const std::vector<Device*>& devices() const noexcept { return devices_; }
  [[nodiscard]] bool is_armed() const noexcept { return is_armed_.load(); }
  [[nodiscard]] bool needs_arming() const noexcept { return has_outputs_ && !is_armed(); }

 private:
  Participants& participants_;
  const Intake& intake_;
  std::vector<Device*> devices_;
  bool has_outputs_ = false;
  mutable std::atomic<bool> is_armed_{false};
};

}  // namespace orrery
