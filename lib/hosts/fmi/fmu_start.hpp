#pragma once

#include <span>
#include <vector>

#include "orrery/fmi/fmu_instance.hpp"
#include "orrery/fmi/fmu_plan.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// Takes a new instance through its initialisation, and holds what only that needs.
/// A value that the FMU refuses throws an Interruption.
class FmuStart {
 public:
  /// `model` outlives it.
  FmuStart(const ModelDescription& model, const std::string& id, const FmuSettings& settings,
           std::uint64_t seed);
  FmuStart(const FmuStart&) = delete;
  FmuStart& operator=(const FmuStart&) = delete;

  [[nodiscard]] FmuPlan& plan() { return plan_; }

  /// Sets the start values, and leaves the FMU in initialisation mode.
  void enter(FmuInstance& instance, const FmuInstance::Experiment& experiment);

  // From here on, the plan's ports have been declared.

  /// The offsets of the IN ports that the scenario gives a start.
  [[nodiscard]] std::vector<std::uint32_t> given_inputs() const;

  /// Gives the FMU the values of the IN ports at the offsets `wired`, and their start for the rest.
  void feed(FmuInstance& instance, Equipment& equipment, std::span<const std::uint32_t> wired);

  /// Writes what a wire can take from the FMU, as far as initialisation has come.
  void show_outputs(FmuInstance& instance, Equipment& equipment) const;

  /// Ends initialisation, and has the ports of inputs and parameters show what the FMU has.
  void exit(FmuInstance& instance, Equipment& equipment, Notices& notices);

 private:
  FmuPlan plan_;
  /// What the FMU has for each of the plan's variables, if that is known.
  std::vector<std::vector<FmiValue>> held_;
};

}  // namespace orrery
