#pragma once

#include <optional>
#include <string>

#include "orrery/fmi/fmu_instance.hpp"
#include "orrery/fmi/fmu_ports.hpp"
#include "orrery/fmi/fmu_settings.hpp"
#include "orrery/fmi/fmu_start.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// One instance of a co-simulation FMU, of FMI 2.0 or 3.0. Its variables are its ports.
class FmuEquipment final : public Equipment {
 public:
  FmuEquipment(std::string model_id, FmuSettings settings);
  ~FmuEquipment() override;

  [[nodiscard]] ModelTraits traits() const override;
  Result<> start_from(const WiredPorts& wired, StartStage stage) override;

  void on_tick(const Tick& tick) override;
  void teardown() override;

  /// Throws an Interruption if the FMU fails to save or restore its state.
  void transfer(StateArchive& archive) override;
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override;

 private:
  Result<> configure(Simulation& simulation, Ports& ports) override;

  Result<> load(const FmuFile& fmu, Ports& ports);
  Result<> claim_process(const ModelDescription& model);
  void check_step(const ModelDescription& model, Duration period);
  void unload();

  FmuSettings settings_;
  Simulation* simulation_ = nullptr;
  std::string token_;
  bool can_save_state_ = false;
  bool has_ended_ = false;           ///< The FMU has asked for the run to end.
  std::unique_ptr<FmuStart> start_;  ///< Until it has been initialised.
  std::optional<FmuInstance> instance_;
  std::optional<FmuPorts> ports_;
};

}  // namespace orrery
