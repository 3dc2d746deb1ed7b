// The SMI functions for the emulated processor.

#include "orrery/sim/emulator.hpp"
#include "orrery/sim/run_ahead.hpp"
#include "orrery/smi/smi_call.hpp"

using orrery::Emulator;
using orrery::smi_call;
using orrery::SmiCall;
using orrery::SmiPhase;

namespace {

constexpr auto emulator_phases = SmiPhase::loading | SmiPhase::running | SmiPhase::ending;

class ModelRegisters final : public orrery::RegisterWindow {
 public:
  ModelRegisters(orrery::SmiEquipment& model, SMIRegisterRead reader, SMIRegisterWrite writer,
                 void* context)
      : model_(model),
        name_("a register of " + model.model_id()),
        read_(reader),
        write_(writer),
        context_(context) {}

  std::uint32_t read(std::uint32_t offset) override {
    std::uint32_t value = 0;
    if (read_ != nullptr) {
      model_.enter(name_, [&] { value = read_(context_, offset); });
    }
    return value;
  }

  void write(std::uint32_t offset, std::uint32_t value) override {
    if (write_ != nullptr) {
      model_.enter(name_, [&] { write_(context_, offset, value); });
    }
  }

 private:
  orrery::SmiEquipment& model_;
  std::string name_;
  SMIRegisterRead read_;
  SMIRegisterWrite write_;
  void* context_;
};

SMIError refuse_without_emulator(const SmiCall& call) {
  return call.refuse(SMI_ERROR_ABSENT,
                     call.model.simulation().timeline.is_in_worker()
                         ? "a model in a worker cannot reach the emulator; keep it in the master"
                         : "the scenario has no emulator");
}

template <class Use>
int use_emulator(const SmiCall& call, orrery::SmiBytes bytes, Use use) {
  auto* emulator = find_emulator(call.model.simulation(), "").value_or(nullptr);
  if (emulator == nullptr) {
    return refuse_without_emulator(call);
  }
  orrery::RunAhead::await_turn();
  const orrery::Attempt<> done = use(*emulator);
  return done ? 0 : call.model.refuse(SMI_ERROR_ARGUMENT, call.function, done.error(), bytes);
}

}  // namespace

int SMIRaiseInterrupt(int level) {
  return smi_call<int>(__func__, emulator_phases, [&](const SmiCall& call) {
    return use_emulator(call, {}, [&](Emulator& emulator) { return emulator.interrupt(level); });
  });
}

int SMIReadMemory(uint32_t address, void* bytes, size_t size) {
  return smi_call<int>(__func__, emulator_phases, [&](const SmiCall& call) {
    return use_emulator(call, {address, size}, [&](Emulator& emulator) {
      return bytes == nullptr ? orrery::refusal("the buffer is a null pointer")
                              : emulator.read(address, {static_cast<std::byte*>(bytes), size});
    });
  });
}

int SMIWriteMemory(uint32_t address, const void* bytes, size_t size) {
  return smi_call<int>(__func__, emulator_phases, [&](const SmiCall& call) {
    return use_emulator(call, {address, size}, [&](Emulator& emulator) {
      return bytes == nullptr
                 ? orrery::refusal("the buffer is a null pointer")
                 : emulator.write(address, {static_cast<const std::byte*>(bytes), size});
    });
  });
}

int SMIServeRegisters(uint32_t address, uint32_t size, SMIRegisterRead read, SMIRegisterWrite write,
                      void* context) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) -> int {
    auto* emulator = find_emulator(call.model.simulation(), "").value_or(nullptr);
    if (emulator == nullptr) {
      return refuse_without_emulator(call);
    }
    auto& window = call.model.resources().windows.emplace_back(
        std::make_unique<ModelRegisters>(call.model, read, write, context));
    auto served = emulator->serve(address, size, *window);
    return served ? 0 : call.refuse_with(SMI_ERROR_ARGUMENT, std::move(served.error().message));
  });
}
