#pragma once

#include <algorithm>
#include <memory>
#include <unordered_set>
#include <vector>

#include "orrery/core/published.hpp"
#include "orrery/sim/model_adapter.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

/// Whether the text can name a model, a worker or a session.
Result<> check_identifier(std::string_view id);
Result<> check_model_id(const std::string& id, const std::unordered_set<std::string>& taken);
Result<> check_period(Duration period, Duration dt);

/// `cause`, as the reason of a run that cannot begin.
Error could_not_start(const std::string& model_id, const Error& cause);

/// The models of a run in their order of execution, and which of them are due in which tick.
class ModelList {
 public:
  /// Where one model's ports lie in the stores.
  struct Place {
    std::size_t first_input_word;
    std::size_t last_input_word;
    ParameterRange outputs;
  };

  explicit ModelList(Simulation& simulation) : simulation_(simulation) {}

  /// `period` is a whole multiple of dt.
  Result<> add(std::unique_ptr<ModelAdapter> model, Duration period);

  /// Initialises all, in order.
  Result<> initialise();
  /// The model is then owed its teardown.
  Result<> initialise(std::size_t index);
  void publish_initial_values() noexcept;

  /// Calls each model's raise_kept_warnings(), if one has asked for that.
  void raise_kept_warnings() noexcept {
    if (const auto wanted = ModelAdapter::kept_warnings.load(); wanted != warnings_raised_) {
      warnings_raised_ = wanted;
      std::ranges::for_each(models_, &ModelAdapter::raise_kept_warnings);
    }
  }

  /// The models that were due have stepped: publishes their outputs and takes their commands.
  void complete(std::int64_t tick_index, SimTime t) noexcept;

  /// Tears down the models that were initialised, last first. The first error is returned.
  /// `busy_with` is shown the id of each in its turn.
  Result<> teardown(Published<const std::string*>* busy_with = nullptr);
  /// Tears down only the last of them.
  Result<> teardown_last();

  /// Publishes what the models wrote after their last step.
  void publish_final_values(SimTime t) noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return models_.size(); }
  [[nodiscard]] const ModelAdapter& operator[](std::size_t index) const noexcept {
    return *models_[index];
  }
  [[nodiscard]] ModelAdapter& operator[](std::size_t index) noexcept { return *models_[index]; }
  [[nodiscard]] const Place& place(std::size_t index) const { return places_[index]; }
  [[nodiscard]] Duration period(std::size_t index) const;

  void transfer(std::size_t index, StateArchive& archive) {
    const RunningModel running(models_[index].get());
    models_[index]->transfer(archive);
  }

 private:
  /// Neighbours with one period. Their ports are neighbours too, and are published in one copy.
  struct Batch {
    Duration period;
    std::int64_t every;  ///< Ticks.
    std::size_t last_model;
    std::size_t last_input;
    ParameterRange outputs;

    [[nodiscard]] bool is_due(std::int64_t tick_index) const {
      return every == 1 || tick_index % every == 0;
    }
  };

  Simulation& simulation_;
  std::vector<std::unique_ptr<ModelAdapter>> models_;
  std::vector<Place> places_;
  std::vector<Batch> batches_;
  std::unordered_set<std::string> ids_;
  /// A model that failed to attach may have left services behind, so it is kept alive.
  std::vector<std::unique_ptr<ModelAdapter>> rejected_;
  std::vector<ModelAdapter*> initialised_;
  std::uint64_t warnings_raised_ = 0;
};

}  // namespace orrery
