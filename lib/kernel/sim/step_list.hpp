#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "orrery/core/published.hpp"
#include "orrery/sim/model_list.hpp"
#include "orrery/sim/running_model.hpp"

namespace orrery {

/// The steps of the models that one thread runs, in their order. All that a tick needs of them lies
/// here in flat arrays, so that it touches only those and the models' own variables.
class StepList {
 public:
  explicit StepList(Simulation& simulation) : simulation_(simulation) {}

  /// For loading only, once the models have started.
  void add(ModelList& models, std::size_t index);

  [[nodiscard]] std::size_t size() const noexcept { return steps_.size(); }
  [[nodiscard]] const std::string& id(std::size_t position) const noexcept {
    return steps_[position].model->model_id();
  }
  /// Its place among all the models.
  [[nodiscard]] std::size_t index(std::size_t position) const noexcept {
    return indexes_[position];
  }

  [[nodiscard]] bool has_any_due(std::int64_t tick_index) const noexcept {
    return std::ranges::any_of(rates_, [&](const Rate& rate) { return rate.is_due(tick_index); });
  }

  /// Brings what the first step touches into the cache.
  void warm_up() const noexcept;

  /// Steps those from `first` up to `last` that are due, and shows `busy_with` the id of each.
  /// `before(position)` and `after(position)` are called around it, and the latter can end the walk
  /// by returning false.
  template <class Before, class After>
  void run(std::int64_t tick_index, SimTime t, std::size_t first, std::size_t last,
           Published<const std::string*>& busy_with, Before before, After after);

 private:
  struct Step {
    StepPlan::Function function;
    void* context;  ///< Without a function: null, or the model whose on_tick() is the step.
    ModelAdapter* model;
    const void* later_memory;
    std::uint32_t first_variable;
    std::uint32_t input_count;
    std::uint32_t output_count;
  };

  /// Neighbours with one period.
  struct Rate {
    Duration period;
    double period_seconds;
    std::int64_t every;  ///< Ticks.
    std::size_t first;
    std::size_t last;

    [[nodiscard]] bool is_due(std::int64_t tick_index) const {
      return every == 1 || tick_index % every == 0;
    }
  };

  std::uint32_t append(std::vector<Variable> variables, std::size_t first_word);
  void warn_of_cut_text(const ModelAdapter& model) noexcept;

  Simulation& simulation_;
  std::vector<Step> steps_;
  std::vector<Variable> variables_;
  std::vector<Rate> rates_;
  std::vector<std::size_t> indexes_;
};

template <class Before, class After>
[[gnu::always_inline]] inline void StepList::run(std::int64_t tick_index, SimTime t,
                                                 std::size_t first, std::size_t last,
                                                 Published<const std::string*>& busy_with,
                                                 Before before, After after) {
  const Word* const inputs = simulation_.commands.slots().words().data();
  Word* const outputs = simulation_.parameters.draft().data();
  const RunningModel running(nullptr);
  for (const auto& rate : rates_) {
    if (!rate.is_due(tick_index)) {
      continue;
    }
    const Tick tick{tick_index, t, rate.period, rate.period_seconds};
    auto position = std::max(first, rate.first);
    const auto end = std::min(last, rate.last);
    if (position >= end) {
      continue;
    }
    const auto* variable = variables_.data() + steps_[position].first_variable;
    for (const auto& step : std::span(steps_).first(end).subspan(position)) {
      __builtin_prefetch(step.later_memory, 1);
      busy_with.set(&step.model->model_id());
      before(position);
      for (auto left = step.input_count; left > 0; --left, ++variable) {
        variable->store(inputs);
      }
      running.run(*step.model, step.model->model_id(), [&] {
        if (step.function != nullptr) {
          step.function(step.context, tick.t.time_since_epoch().count(), tick.dt.count());
        } else if (step.context != nullptr) {
          static_cast<ModelAdapter*>(step.context)->on_tick(tick);
        }
      });
      for (auto left = step.output_count; left > 0; --left, ++variable) {
        if (!variable->load(outputs)) [[unlikely]] {
          warn_of_cut_text(*step.model);
        }
      }
      if (!after(position++)) {
        return;
      }
    }
  }
}

/// Of a variable that its port cannot hold.
extern const WarningKind text_too_long;

}  // namespace orrery
