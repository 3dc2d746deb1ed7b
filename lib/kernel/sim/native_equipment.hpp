#pragma once

#include <concepts>
#include <memory>

#include "orrery/sim/equipment.hpp"

namespace orrery {

/// Equipment made from a step function. Declare the ports in a factory and capture their handles:
/// each call of the factory then makes an independent instance.
///
/// The function cannot change what it captures. State lives in ports, where it is seen and saved.
template <std::invocable<Equipment&, const Tick&> Step>
class NativeEquipment final : public Equipment {
 public:
  NativeEquipment(std::string model_id, Ports ports, Step step)
      : Equipment(std::move(model_id), std::move(ports)), step_(std::move(step)) {}

  void on_tick(const Tick& tick) override { step_(*this, tick); }
  [[nodiscard]] Threading threading() const override { return Threading::unbound(); }
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override { return 1; }

 private:
  const Step step_;
};

template <class Step>
std::unique_ptr<Equipment> make_native_equipment(std::string model_id, Ports ports, Step step) {
  return std::make_unique<NativeEquipment<Step>>(std::move(model_id), std::move(ports),
                                                 std::move(step));
}

}  // namespace orrery
