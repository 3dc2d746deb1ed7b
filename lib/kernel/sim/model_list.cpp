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

Error could_not_start(const std::string& model_id, const Error& cause) {
  return {model_id + " could not start: " + cause.message, cause.blame};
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
  const auto& inputs = simulation_.commands.slots();
  const auto first_input_word = inputs.words().size();
  const ParameterRange before{.first = outputs.size(), .first_word = outputs.words().size()};
  const auto attach = [&] {
    const RunningModel running(model.get());
    return model->attach(simulation_);
  };
  if (auto attached = guarded(id, Blame::input, attach); !attached) {
    rejected_.push_back(std::move(model));
    return attached;
  }
  model->declare_routes(simulation_.routes);
  // A bare ModelAdapter writes to the store itself, and has no draft to publish over that.
  const bool has_draft = dynamic_cast<Equipment*>(model.get()) != nullptr;
  if (batches_.empty() || batches_.back().period != period ||
      batches_.back().outputs.last != before.first) {
    batches_.push_back({.period = period, .every = period / dt, .outputs = before});
  }
  models_.push_back(std::move(model));
  auto& batch = batches_.back();
  batch.last_model = models_.size();
  batch.last_input = inputs.size();
  batch.outputs.last = has_draft ? outputs.size() : before.first;
  batch.outputs.last_word = has_draft ? outputs.words().size() : before.first_word;
  places_.push_back(
      {first_input_word,
       inputs.words().size(),
       {before.first, batch.outputs.last, before.first_word, batch.outputs.last_word}});
  return {};
}

Result<> ModelList::initialise() {
  if (!rejected_.empty()) {
    return failure(rejected_.front()->model_id() + " could not be added, so this cannot run");
  }
  for (std::size_t index = 0; index < models_.size(); ++index) {
    if (const auto ready = initialise(index); !ready) {
      return failure(could_not_start(models_[index]->model_id(), ready.error()));
    }
  }
  return {};
}

Result<> ModelList::initialise(std::size_t index) {
  auto& model = *models_[index];
  const auto start = simulation_.settings.start_time;
  const RunningModel running(&model);
  return guarded("it", Blame::run, [&] { return model.initialise(start); }).map([&] {
    initialised_.push_back(&model);
  });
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

Result<> ModelList::teardown(Published<const std::string*>* busy_with) {
  const auto show = [&](const std::string* id) {
    if (busy_with != nullptr) {
      busy_with->set(id);
    }
  };
  Result<> outcome;
  while (!initialised_.empty()) {
    show(&initialised_.back()->model_id());
    auto ended = teardown_last();
    if (outcome) {
      outcome = std::move(ended);
    }
  }
  show(nullptr);
  return outcome;
}

Result<> ModelList::teardown_last() {
  if (initialised_.empty()) {
    return {};
  }
  auto& model = *initialised_.back();
  initialised_.pop_back();
  const RunningModel running(&model);
  return guarded(model.model_id(), Blame::run, [&] {
    model.teardown();
    return Result<>();
  });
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
