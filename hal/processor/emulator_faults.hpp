#pragma once

#include "orrery/sim/simulation.hpp"

namespace orrery {

/// The faults of one computer. It only says what is to happen, as a boot takes a while and may
/// fail.
class EmulatorFaults final : public FaultSite {
 public:
  struct Change {
    bool is_off = false;
    bool is_halted = false;
    bool is_reset = false;  ///< A reset has begun since the last change was taken.
  };

  EmulatorFaults(const Simulation& simulation, std::string id)
      : table_(simulation.faults), id_(std::move(id)) {}

  [[nodiscard]] bool have_changed() const noexcept { return have_changed_; }
  Change take_change() noexcept;

  [[nodiscard]] bool has_target(std::string_view target) const override { return target == id_; }
  [[nodiscard]] std::vector<std::string> targets() const override { return {id_}; }
  [[nodiscard]] Result<FaultEffect> resolve(const FaultRequest& request) const override;
  void adopt(SimTime time, std::span<const FaultEffect> in_force) noexcept override;

 private:
  const FaultTable& table_;
  std::string id_;
  Change change_;
  bool have_changed_ = false;
  std::pair<SimTime, FaultId> last_begun_{SimTime::min(), {}};
};

}  // namespace orrery
