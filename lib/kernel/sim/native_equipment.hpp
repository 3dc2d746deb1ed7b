#pragma once

#include <concepts>
#include <memory>
#include <memory_resource>

#include "orrery/sim/equipment.hpp"

namespace orrery {

/// Where NativeEquipment lives, side by side. On the ordinary heap each would lie among the names
/// that were loaded with it, and a tick of thousands would spend most of its time on cache misses.
inline std::pmr::memory_resource& native_equipment_memory() {
  static auto& pool = *new std::pmr::synchronized_pool_resource;  // Outlives any static model.
  return pool;
}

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
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override { return 1; }

  static void* operator new(std::size_t size) {
    return native_equipment_memory().allocate(size, alignof(NativeEquipment));
  }
  static void operator delete(void* memory) {
    native_equipment_memory().deallocate(memory, sizeof(NativeEquipment), alignof(NativeEquipment));
  }

 private:
  const Step step_;
};

template <class Step>
std::unique_ptr<Equipment> make_native_equipment(std::string model_id, Ports ports, Step step) {
  return std::make_unique<NativeEquipment<Step>>(std::move(model_id), std::move(ports),
                                                 std::move(step));
}

}  // namespace orrery
