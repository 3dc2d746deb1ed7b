#include "orrery/fmi/fmu_equipment.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <memory_resource>
#include <mutex>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/model_seed.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/system/float_modes.hpp"
#include "orrery/system/shared_state.hpp"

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

std::pmr::memory_resource& equipment_memory() {
  static auto& pool = *new std::pmr::synchronized_pool_resource;  // Outlives any static model.
  return pool;
}

}  // namespace

void* FmuEquipment::operator new(std::size_t size) {
  return equipment_memory().allocate(size);
}

void FmuEquipment::operator delete(void* memory) {
  equipment_memory().deallocate(memory, sizeof(FmuEquipment));
}

FmuEquipment::FmuEquipment(std::string model_id, FmuSettings settings)
    : Equipment(std::move(model_id)),
      settings_(std::move(settings)),
      source_(FmuSource::open(settings_.file)) {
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
  const auto opened = source_;  // It outlasts unload().
  return opened.and_then([&](const auto& source) -> Result<> {
    if (const auto loaded = guarded("it", Blame::input, [&] { return load(*source, ports); });
        !loaded) {
      unload();
      return failure(source->file().blame(loaded.error()));
    }
    return {};
  });
}

// Initialisation begins here, and ends in start_from(), once the wires are known.
Result<> FmuEquipment::load(FmuSource& source, Ports& ports) {
  const auto& model = source.file().description();
  token_ = model.token;
  can_save_state_ = model.can_save_state;
  const auto& run = simulation_->settings;
  start_ =
      std::make_unique<FmuStart>(model, model_id(), settings_, model_seed(run.seed, model_id()));
  auto& plan = start_->plan();
  if (!plan.mistakes.empty()) {
    return failure(plan.mistakes.front().message);
  }
  const KeptFloatModes float_modes;
  auto library = claim_process(model).and_then([&] { return FmuLibrary::load(source); });
  if (!library) {
    return failure(library.error());
  }
  library_ = (*library)->file();
  simulation_->maths_escapes.examine(library_, settings_.file);
  instance_.emplace(std::move(*library), model, model_id(), settings_.log, simulation_->notices);
  instance_->choose_log(model, settings_.log);
  const auto period = settings_.period.value_or(run.dt);
  start_->enter(*instance_, {run.start_time, run.stop_time, period,
                             settings_.tolerance ? settings_.tolerance : model.tolerance});
  ports_.emplace(plan, *instance_, ports, simulation_->notices);
  check_step(model, period);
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

void FmuEquipment::check_step(const ModelDescription& model, Duration period) {
  const auto seconds = to_seconds(period);
  if (model.internal_step &&
      std::abs(std::remainder(seconds, *model.internal_step)) > 1e-9 * seconds) {
    simulation_->notices.warn(fmu_step, model_id(), {.numbers = {seconds, *model.internal_step}});
  }
}

// Instances share a library only if it has no variables.
Threading FmuEquipment::threading() const {
  return Threading::unless(simulation_->shared_by<SharedState>(settings_.file).find_in(library_));
}

ModelTraits FmuEquipment::traits() const {
  return {.starts_in_check = true,
          .starts_from_inputs = true,
          .knows_stop_time = true,
          .given_inputs = start_ ? start_->given_inputs() : std::vector<std::uint32_t>()};
}

Result<> FmuEquipment::start_from(const WiredPorts& wired, StartStage stage) {
  const KeptFloatModes float_modes;
  try {
    start_->feed(*instance_, *this, wired.inputs);
    if (stage == StartStage::trial) {
      start_->show_outputs(*instance_, *this);
    } else {
      std::exchange(start_, nullptr)->exit(*instance_, *this, simulation_->notices);
      source_ = nullptr;
      ports_->begin(*instance_, *this, wired.outputs);
    }
  } catch (const Interruption& refusal) {
    return failure(refusal.what(), Blame::input);
  }
  return {};
}

void FmuEquipment::on_tick(const Tick& tick) {
  if (has_ended_) [[unlikely]] {
    simulation_->timeline.finish();
    return;
  }
  __builtin_prefetch(&*instance_);
  ports_->prefetch();
  try {
    ports_->send(*instance_, *this);
    has_ended_ = !instance_->step(tick.t, tick.dt);
    ports_->receive(*instance_, *this);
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
  const RunningModel running(this);
  ports_.reset();
  instance_.reset();
  start_.reset();
  source_ = nullptr;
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
