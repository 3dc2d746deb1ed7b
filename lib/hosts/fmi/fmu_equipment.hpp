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
  [[nodiscard]] Threading threading() const override;
  Result<> start_from(const WiredPorts& wired, StartStage stage) override;

  void on_tick(const Tick& tick) override;
  void teardown() override;

  /// Throws an Interruption if the FMU fails to save or restore its state.
  void transfer(StateArchive& archive) override;
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override;

  // Side by side, so that a tick of many touches few pages.
  static void* operator new(std::size_t size);
  static void operator delete(void* memory);

 private:
  Result<> configure(Simulation& simulation, Ports& ports) override;

  Result<> load(FmuSource& source, Ports& ports);
  Result<> claim_process(const ModelDescription& model);
  void check_step(const ModelDescription& model, Duration period);
  void unload();

  // First what a step touches.
  bool has_ended_ = false;  ///< The FMU has asked for the run to end.
  std::optional<FmuPorts> ports_;
  std::optional<FmuInstance> instance_;

  FmuSettings settings_;
  Simulation* simulation_ = nullptr;
  std::filesystem::path library_;
  std::string token_;
  bool can_save_state_ = false;

  // Until it has been initialised.
  Result<std::shared_ptr<FmuSource>> source_;
  std::unique_ptr<FmuStart> start_;
};

}  // namespace orrery
