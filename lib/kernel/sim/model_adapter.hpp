#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "orrery/core/result.hpp"
#include "orrery/core/state_archive.hpp"
#include "orrery/sim/tick.hpp"

namespace orrery {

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
/// Every call comes on the scheduler thread, and an exception out of one fails the run.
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

  virtual void on_tick(const Tick& tick) = 0;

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
