// The SMI functions for the flight computers.

#include <algorithm>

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

/// Null if there is none, or if there are several and the model has not chosen.
Emulator* emulator_of(const SmiCall& call) {
  const auto& all = call.model.simulation().emulators;
  return all.size() == 1 ? all.front() : call.model.resources().emulator;
}

SMIError refuse_without_emulator(const SmiCall& call) {
  const auto& simulation = call.model.simulation();
  return call.refuse(SMI_ERROR_ABSENT,
                     simulation.timeline.is_in_worker()
                         ? "a model in a worker cannot reach the emulator; keep it in the master"
                     : simulation.emulators.empty()
                         ? "the scenario has no emulator"
                         : "the scenario has several emulators; choose one with SMIUseEmulator");
}

template <class Use>
int use_emulator(const SmiCall& call, orrery::SmiBytes bytes, Use use) {
  auto* emulator = emulator_of(call);
  if (emulator == nullptr) {
    return refuse_without_emulator(call);
  }
  orrery::RunAhead::await_turn();
  const orrery::Attempt<> done = use(*emulator);
  return done ? 0 : call.model.refuse(SMI_ERROR_ARGUMENT, call.function, done.error(), bytes);
}

}  // namespace

int SMIUseEmulator(const char* id) {
  return smi_call<int>(__func__, emulator_phases, [&](const SmiCall& call) -> int {
    const auto& simulation = call.model.simulation();
    if (id == nullptr || *id == '\0') {
      return call.refuse(SMI_ERROR_ARGUMENT, "the id is empty, or a null pointer");
    }
    const auto found = std::ranges::find(simulation.emulators, std::string_view(id), &Emulator::id);
    if (found != simulation.emulators.end()) {
      call.model.resources().emulator = *found;
      return 0;
    }
    if (simulation.emulators.empty()) {
      return refuse_without_emulator(call);
    }
    return call.model.phase() == SmiPhase::loading
               ? call.refuse_with(SMI_ERROR_ABSENT, find_emulator(simulation, id).error().message)
               : call.refuse(SMI_ERROR_ABSENT, "no emulator has that id");
  });
}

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
    auto* emulator = emulator_of(call);
    if (emulator == nullptr) {
      return refuse_without_emulator(call);
    }
    auto& window = call.model.resources().windows.emplace_back(
        std::make_unique<ModelRegisters>(call.model, read, write, context));
    auto served = emulator->serve(address, size, *window);
    return served ? 0 : call.refuse_with(SMI_ERROR_ARGUMENT, std::move(served.error().message));
  });
}
