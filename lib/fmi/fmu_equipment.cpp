#include "orrery/fmi/fmu_equipment.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <mutex>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/system/float_modes.hpp"
#include "orrery/system/running_model.hpp"

namespace orrery {
namespace {

constexpr WarningKind fmu_step{
    "fmu_step", [](std::string_view id, const Evidence& evidence) {
      return fmt::format(
          "{} is stepped every {} s, which is not a whole multiple of its fixedInternalStepSize of "
          "{} s, so its outputs will lag; change its period",
          id, format_real(evidence.numbers[0]), format_real(evidence.numbers[1]));
    }};

/// The FMUs that allow one instance in a process. They go by simulation, because a daemon loads the
/// next scenario before it lets go of the last.
struct SoleInstances {
  std::mutex mutex;
  std::map<std::pair<const Simulation*, std::string>, const FmuEquipment*> by_token;
};

SoleInstances& sole_instances() {
  static auto& all = *new SoleInstances;  // Outlives any static model.
  return all;
}

}  // namespace

FmuEquipment::FmuEquipment(std::string model_id, FmuSettings settings)
    : Equipment(std::move(model_id)), settings_(std::move(settings)) {
  // What a worker that crashed has left behind goes when its master ends.
  [[maybe_unused]] static const int once = std::atexit(ScratchFolder::sweep);
}

FmuEquipment::~FmuEquipment() {
  unload();
  const std::lock_guard lock(sole_instances().mutex);
  std::erase_if(sole_instances().by_token, [&](const auto& entry) { return entry.second == this; });
}

Result<> FmuEquipment::configure(Simulation& simulation, Ports& ports) {
  simulation_ = &simulation;
  return FmuFile::open(settings_.file).and_then([&](const FmuFile& fmu) -> Result<> {
    if (const auto loaded = guarded("it", Blame::input, [&] { return load(fmu, ports); });
        !loaded) {
      unload();
      return failure(fmu.blame(loaded.error()));
    }
    return {};
  });
}

// The FMU is initialised here, so that checking a scenario finds what it refuses.
Result<> FmuEquipment::load(const FmuFile& fmu, Ports& ports) {
  const auto& model = fmu.description();
  token_ = model.token;
  can_save_state_ = model.can_save_state;
  const auto plan = plan_fmu(model_id(), model, settings_);
  if (!plan.mistakes.empty()) {
    return failure(plan.mistakes.front().message);
  }
  const RunningModel running(model_id());
  const KeptFloatModes float_modes;
  auto library = claim_process(model).and_then([&] { return FmuLibrary::load(fmu); });
  if (!library) {
    return failure(library.error());
  }
  instance_.emplace(std::move(*library), model, model_id(), simulation_->notices);
  start(plan);
  ports_.emplace(plan, *instance_, ports, simulation_->notices);
  check_step(model);
  return {};
}

Result<> FmuEquipment::claim_process(const ModelDescription& model) {
  if (!model.is_once_per_process) {
    return {};
  }
  const std::lock_guard lock(sole_instances().mutex);
  const auto [holder, is_first] = sole_instances().by_token.emplace(
      std::pair(simulation_, model.identifier + model.token), this);
  if (!is_first) {
    return failure(
        fmt::format("it declares canBeInstantiatedOnlyOncePerProcess, and {} is already an "
                    "instance of it; give each a worker of its own",
                    holder->second->model_id()));
  }
  return {};
}

void FmuEquipment::start(const FmuPlan& plan) {
  std::vector<const FmuPlan::Variable*> sizes;
  std::vector<const FmuPlan::Variable*> inputs;
  std::vector<const FmuPlan::Variable*> others;
  for (const auto& variable : plan.variables) {
    const auto causality = variable.declared->causality;
    if (variable.is_set) {
      (causality == Causality::structural_parameter ? sizes
       : causality == Causality::input              ? inputs
                                                    : others)
          .push_back(&variable);
    }
  }
  const auto set = [&](const std::vector<const FmuPlan::Variable*>& variables) {
    for (const auto* variable : variables) {
      try {
        set_variable(*instance_, *variable->declared, variable->start);
      } catch (const Interruption& refusal) {
        throw Interruption(fmt::format("it refuses the start of {}: {}",
                                       quoted(variable->declared->name), refusal.what()));
      }
    }
  };

  if (settings_.log) {
    instance_->log_only(*settings_.log);
  }
  if (!sizes.empty()) {
    instance_->enter_configuration();
    set(sizes);
    instance_->exit_configuration();
  }
  set(others);
  instance_->enter_initialisation(to_seconds(simulation_->settings.start_time.time_since_epoch()));
  set(inputs);
  instance_->exit_initialisation();
}

void FmuEquipment::check_step(const ModelDescription& model) {
  if (model.internal_step) {
    const auto period = to_seconds(settings_.period.value_or(simulation_->settings.dt));
    if (std::abs(std::remainder(period, *model.internal_step)) > 1e-9 * period) {
      simulation_->notices.warn(fmu_step, model_id(), {.numbers = {period, *model.internal_step}});
    }
  }
}

Result<> FmuEquipment::power_on(SimTime /*start_time*/) {
  const RunningModel running(model_id());
  ports_->receive_initial(*this);
  return {};
}

void FmuEquipment::on_tick(const Tick& tick) {
  if (has_ended_) [[unlikely]] {
    simulation_->timeline.finish();
    return;
  }
  try {
    const RunningModel running(model_id());
    ports_->send(*this);
    has_ended_ = !instance_->step(to_seconds(tick.t.time_since_epoch()), tick.dt_seconds);
    ports_->receive(*this);
  } catch (const Interruption& cause) {
    throw Interruption(
        fmt::format("at {} s, {} failed: {}", format_seconds(tick.t), model_id(), cause.what()));
  }
  if (has_ended_) [[unlikely]] {
    simulation_->notices.say(model_id(), "the FMU asks for the run to end");
    simulation_->timeline.finish();
  }
}

void FmuEquipment::teardown() {
  const auto ended = guarded("it", Blame::run, [&] {
    const RunningModel running(model_id());
    instance_->terminate();
    return Result<>();
  });
  unload();
  if (!ended) {
    throw Interruption(
        fmt::format("{} failed as the run ended: {}", model_id(), ended.error().message));
  }
}

void FmuEquipment::unload() {
  const RunningModel running(model_id());
  ports_.reset();
  instance_.reset();
}

Attempt<std::uint32_t> FmuEquipment::state_version() const noexcept {
  if (!can_save_state_) {
    return refusal("its FMU does not declare both canGetAndSetFMUState and canSerializeFMUState");
  }
  return 1;
}

void FmuEquipment::transfer(StateArchive& archive) {
  const auto refuse = [&](std::string_view cause) {
    throw Interruption(fmt::format("the state of {} cannot be {}: {}", model_id(),
                                   archive.restoring() ? "restored" : "saved", cause),
                       Blame::input);
  };
  std::vector<char> token(token_.begin(), token_.end());
  archive(token);
  if (!std::ranges::equal(token, token_)) {
    refuse("it was saved from another FMU");
  }
  archive(has_ended_);
  ports_->transfer(archive);
  try {
    const RunningModel running(model_id());
    auto state = archive.restoring() ? std::vector<std::byte>() : instance_->save();
    archive(state);
    if (archive.restoring()) {
      instance_->restore(state);
    }
  } catch (const Interruption& cause) {
    refuse(cause.what());
  }
}

}  // namespace orrery
