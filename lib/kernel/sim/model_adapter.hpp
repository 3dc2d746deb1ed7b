#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "orrery/core/result.hpp"
#include "orrery/core/state_archive.hpp"
#include "orrery/sim/tick.hpp"
#include "orrery/sim/variable.hpp"

namespace orrery {

class Lane;
class ModelAdapter;
struct Routes;
struct Simulation;

/// What the master has to know of a model to start it and to restore it.
struct ModelTraits {
  /// Its initialise() touches nothing outside the model, so checking a scenario may call it.
  bool starts_in_check = false;
  /// Its initial state follows from its inputs, so it needs start_from().
  bool starts_from_inputs = false;
  /// Its saved state may hold the stop time, and then cannot run past that.
  bool knows_stop_time = false;
  /// The offsets of the IN ports that it starts with a value of its own for, wired or not.
  std::vector<std::uint32_t> given_inputs{};
  /// Without this, its step only copies ports, and so calls no other model.
  bool has_step_code = true;
  /// Null unless it only stands in for a model that runs there.
  Lane* host = nullptr;
};

/// Whether a model can run beside others, on another thread.
struct Threading {
  enum class Leave : std::uint8_t {
    bound,    ///< To the scheduler thread.
    if_told,  ///< It could, but its code may share state with other models'.
    free,     ///< It touches only its own state and ports, the timeline, notices and its links.
  };

  Leave leave = Leave::bound;
  /// Unless it is free: "it uses a bus".
  std::string reason = "it may reach other parts of the simulation";

  static Threading unbound() { return {Leave::free, ""}; }

  /// Of a model that is free but for its library. `sharing` is how that may share state, or empty.
  static Threading unless(std::string sharing) {
    return {sharing.empty() ? Leave::free : Leave::if_told, std::move(sharing)};
  }
};

/// What a model's step is: its inputs are copied to its variables, its code runs, and its other
/// variables are copied to its outputs. The code is a function, or an on_tick(), or nothing.
struct StepPlan {
  /// The times are in nanoseconds.
  using Function = void (*)(void* context, std::int64_t time, std::int64_t dt);

  Function function = nullptr;
  void* context = nullptr;
  ModelAdapter* ticked = nullptr;
  std::vector<Variable> inputs{};
  std::vector<Variable> outputs{};
};

/// Some of a model's ports, by their offsets, which ascend.
struct WiredPorts {
  std::vector<std::uint32_t> inputs;   ///< They hold their sources' initial values.
  std::vector<std::uint32_t> outputs;  ///< A wire starts at each.
};

enum class StartStage : std::uint8_t {
  trial,  ///< The model is in a loop, and only writes the outputs that these inputs would give.
  last,
};

/// The least that the SimulationMaster can drive. Most models are Equipment instead.
/// Every call comes on the scheduler thread, unless threading() allows another for its steps and
/// events. An exception out of one fails the run.
class ModelAdapter {
 public:
  explicit ModelAdapter(std::string model_id) : model_id_(std::move(model_id)) {}
  ModelAdapter(const ModelAdapter&) = delete;
  ModelAdapter& operator=(const ModelAdapter&) = delete;
  virtual ~ModelAdapter() = default;

  [[nodiscard]] const std::string& model_id() const noexcept { return model_id_; }

  /// The model is being added: it declares parameters and services, and schedules events.
  /// It touches no hardware, since this is also how a scenario is checked.
  virtual Result<> attach(Simulation& /*simulation*/) { return {}; }

  /// Every model has been added, and the run is about to stand by at `start_time`.
  virtual Result<> initialise(SimTime /*start_time*/) { return {}; }

  /// For loading, from attach() on.
  [[nodiscard]] virtual ModelTraits traits() const { return {}; }

  /// Once attach() has succeeded: adds the ways by which it passes values on without a wire.
  virtual void declare_routes(Routes& /*routes*/) const {}

  /// After every initialise(): the model takes its initial inputs, and writes its initial outputs.
  virtual Result<> start_from(const WiredPorts& /*wired*/, StartStage /*stage*/) { return {}; }

  /// For loading, once attach() has succeeded.
  [[nodiscard]] virtual Threading threading() const { return {}; }

  /// Asked once, when all models have started.
  [[nodiscard]] virtual StepPlan plan_step() { return {.ticked = this}; }

  virtual void on_tick(const Tick& /*tick*/) {}

  // For a model whose code cannot throw through its own frames. See RunningModel.

  /// Is called while an exception out of its step or its service is being handled.
  virtual void hold_exception() { throw; }
  /// That code, which is known as `who`, has returned after RunningModel::fail().
  virtual void throw_failure(const std::string& /*who*/) {}

  /// Raises the warnings that other threads have left with it.
  virtual void raise_kept_warnings() noexcept {}
  /// Any thread raises this, to have raise_kept_warnings() called in the next tick.
  static inline constinit std::atomic<std::uint64_t> kept_warnings{0};

  /// The run has ended, in whatever way. Called once if initialise() succeeded.
  virtual void teardown() {}

  /// Saves or restores whatever state the model keeps outside the stores.
  virtual void transfer(StateArchive& /*archive*/) {}

  /// Declares that its ports and transfer() hold all its state. The number is raised whenever
  /// transfer() changes. With a refusal, a checkpoint is restored by replaying the run instead.
  /// It is the same from attach() on, and any thread may ask.
  [[nodiscard]] virtual Attempt<std::uint32_t> state_version() const noexcept {
    return refusal("it has not declared, with state_version(), that all its state is saved");
  }

 private:
  std::string model_id_;
};

}  // namespace orrery
