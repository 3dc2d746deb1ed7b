#pragma once

#include "orrery/sim/simulation.hpp"

namespace orrery {

class ChildEmulator;

/// The faults of one computer. A boot takes a while and may fail, so they act at the computer's
/// next turn: after the events of their time, and before its instructions of that time.
class EmulatorFaults final : public FaultSite {
 public:
  /// What faults do to the computer for as long as they last.
  struct Lines {
    bool is_off = false;
    bool is_reset = false;
    bool is_halted = false;
  };

  EmulatorFaults(Simulation& simulation, ChildEmulator& emulator);

  [[nodiscard]] bool have_changed() const noexcept { return have_changed_; }

  /// Each line that has been active since complete(), however briefly.
  [[nodiscard]] Lines pulsed() const noexcept { return pulsed_; }

  /// Those that stay active.
  [[nodiscard]] Lines held() const noexcept;

  /// The computer has followed the lines. This flips bits, warns of each fault that could not act,
  /// and ends those that act once.
  void complete();

  [[nodiscard]] bool has_target(std::string_view target) const override;
  [[nodiscard]] std::vector<std::string> targets() const override;
  [[nodiscard]] Result<FaultEffect> resolve(const FaultRequest& request) const override;
  void adopt(SimTime time, std::span<const FaultEffect> in_force) noexcept override;

 private:
  [[nodiscard]] bool is_in_force_here(const Fault& fault) const noexcept;
  [[nodiscard]] Result<FaultEffect> resolve_flip(std::string_view place,
                                                 std::string_view value) const;
  [[nodiscard]] Result<FaultEffect> locate(std::string_view place, std::string_view value) const;
  void warn_unless(const Attempt<>& acted, const Fault& fault) noexcept;
  Attempt<> act(const Fault& fault);
  Attempt<> flip(const Fault& fault);

  Simulation& simulation_;
  ChildEmulator& emulator_;
  Lines pulsed_;
  std::vector<Fault> cleared_flips_;  ///< They have left the table, and are still to act.
  bool have_changed_ = false;
  bool is_completing_ = false;
};

}  // namespace orrery
