#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "orrery/sim/model_adapter.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

/// Whether the text can name a model, a worker or a session.
Result<> check_identifier(std::string_view id);
Result<> check_model_id(const std::string& id, const std::unordered_set<std::string>& taken);
Result<> check_period(Duration period, Duration dt);

/// The models of a run in their order of execution, and which of them are due in which tick.
class ModelList {
 public:
  explicit ModelList(Simulation& simulation) : simulation_(simulation) {}

  /// `period` is a whole multiple of dt.
  Result<> add(std::unique_ptr<ModelAdapter> model, Duration period);

  Result<> initialise();
  void publish_initial_values() noexcept;

  /// Calls `step(index, model, tick)` for each model that is due, in order.
  template <class Step>
  void for_each_due(std::int64_t tick_index, SimTime t, Step step) {
    const std::span models(models_);
    for (const auto& batch : batches_) {
      if (batch.is_due(tick_index)) {
        const Tick tick{tick_index, t, batch.period, batch.period_seconds};
        for (auto index = batch.first_model, last = batch.last_model; index < last; ++index) {
          step(index, *models[index], tick);
        }
      }
    }
  }

  /// The models that were due have stepped: publishes their outputs and takes their commands.
  void complete(std::int64_t tick_index, SimTime t) noexcept;

  /// Tears down the models that were initialised, last first. The first error is returned.
  Result<> teardown();

  /// Publishes what the models wrote after their last step.
  void publish_final_values(SimTime t) noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return models_.size(); }
  [[nodiscard]] const ModelAdapter& operator[](std::size_t index) const noexcept {
    return *models_[index];
  }
  [[nodiscard]] Duration period(std::size_t index) const;

  void transfer(std::size_t index, StateArchive& archive) { models_[index]->transfer(archive); }

 private:
  /// Neighbours with one period. Their ports are neighbours too, and are published in one copy.
  struct Batch {
    Duration period;
    double period_seconds;
    std::int64_t every;  ///< Ticks.
    std::size_t first_model;
    std::size_t last_model;
    std::size_t last_input;
    ParameterRange outputs;

    [[nodiscard]] bool is_due(std::int64_t tick_index) const {
      return every == 1 || tick_index % every == 0;
    }
  };

  Simulation& simulation_;
  std::vector<std::unique_ptr<ModelAdapter>> models_;
  std::vector<Batch> batches_;
  std::unordered_set<std::string> ids_;
  /// A model that failed to attach may have left services behind, so it is kept alive.
  std::vector<std::unique_ptr<ModelAdapter>> rejected_;
  std::size_t initialised_ = 0;
};

}  // namespace orrery
