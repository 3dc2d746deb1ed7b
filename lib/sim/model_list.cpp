#include "orrery/sim/model_list.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/equipment.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {

Result<> check_identifier(std::string_view id) {
  const auto allowed = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '-';
  };
  if (id.empty() || id.size() > 64 || !std::ranges::all_of(id, allowed)) {
    return failure(quoted(id) + " cannot be an id; use 1 to 64 of A-Z, a-z, 0-9, _ and -");
  }
  return {};
}

Result<> check_model_id(const std::string& id, const std::unordered_set<std::string>& taken) {
  if (id == "svf") {
    return failure("the id \"svf\" is the simulator's own; choose another");
  }
  if (taken.contains(id)) {
    return failure("the id " + quoted(id) + " is already in use");
  }
  return check_identifier(id);
}

Result<> check_period(Duration period, Duration dt) {
  if (dt <= Duration::zero() || period < dt || period % dt != Duration::zero()) {
    return failure(fmt::format("a period of {} s is not a whole multiple of dt, which is {} s",
                               format_seconds(period), format_seconds(dt)));
  }
  return {};
}

Result<> ModelList::add(std::unique_ptr<ModelAdapter> model, Duration period) {
  const auto& id = model->model_id();
  const auto dt = simulation_.settings.dt;
  if (auto checked = check_model_id(id, ids_).and_then([&] { return check_period(period, dt); });
      !checked) {
    return checked;
  }
  ids_.insert(id);

  const auto& outputs = simulation_.parameters.slots();
  const ParameterRange before{.first = outputs.size(), .first_word = outputs.words().size()};
  if (auto attached = guarded(id, Blame::input, [&] { return model->attach(simulation_); });
      !attached) {
    rejected_.push_back(std::move(model));
    return attached;
  }
  // A bare ModelAdapter writes to the store itself, and has no draft to publish over that.
  const bool has_draft = dynamic_cast<Equipment*>(model.get()) != nullptr;
  if (batches_.empty() || batches_.back().period != period ||
      batches_.back().outputs.last != before.first) {
    batches_.push_back({.period = period,
                        .period_seconds = to_seconds(period),
                        .every = period / dt,
                        .first_model = models_.size(),
                        .outputs = before});
  }
  models_.push_back(std::move(model));
  auto& batch = batches_.back();
  batch.last_model = models_.size();
  batch.last_input = simulation_.commands.slots().size();
  batch.outputs.last = has_draft ? outputs.size() : before.first;
  batch.outputs.last_word = has_draft ? outputs.words().size() : before.first_word;
  return {};
}

Result<> ModelList::initialise() {
  if (!rejected_.empty()) {
    return failure(rejected_.front()->model_id() + " could not be added, so this cannot run");
  }
  for (const auto& model : models_) {
    const auto& id = model->model_id();
    const auto start = simulation_.settings.start_time;
    if (auto ready = guarded("it", Blame::run, [&] { return model->initialise(start); }); !ready) {
      return failure(id + " could not start: " + ready.error().message, ready.error().blame);
    }
    ++initialised_;
  }
  return {};
}

void ModelList::publish_initial_values() noexcept {
  for (const auto& batch : batches_) {
    simulation_.parameters.publish_initial(batch.outputs);
  }
}

void ModelList::complete(std::int64_t tick_index, SimTime t) noexcept {
  for (const auto& batch : batches_) {
    if (batch.is_due(tick_index)) {
      simulation_.parameters.publish(batch.outputs, t);
    }
  }
  simulation_.commands.take_if([&](InputId input) {
    const auto batch = std::ranges::upper_bound(batches_, index_of(input), {}, &Batch::last_input);
    return batch->is_due(tick_index);
  });
}

Result<> ModelList::teardown() {
  Result<> outcome;
  while (initialised_ > 0) {
    auto& model = *models_[--initialised_];
    auto ended = guarded(model.model_id(), Blame::run, [&] {
      model.teardown();
      return Result<>();
    });
    if (outcome) {
      outcome = std::move(ended);
    }
  }
  return outcome;
}

void ModelList::publish_final_values(SimTime t) noexcept {
  for (const auto& batch : batches_) {
    simulation_.parameters.publish_changes(batch.outputs, t);
  }
}

Duration ModelList::period(std::size_t index) const {
  return std::ranges::upper_bound(batches_, index, {}, &Batch::last_model)->period;
}

}  // namespace orrery
