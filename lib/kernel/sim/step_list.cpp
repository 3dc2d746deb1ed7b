#include "orrery/sim/step_list.hpp"

#include <fmt/core.h>

namespace orrery {
namespace {

/// How many steps early a model's memory is asked for. Each lies in a page of its own, so the
/// processor cannot guess the next. The globals of private copies all fall in one set of the cache,
/// which holds eight.
constexpr std::size_t prefetch_distance = 4;

/// Fewer words than this are quicker to copy one by one than by a call.
constexpr std::ptrdiff_t shortest_block = 6;

/// Whether one copy can move the variable after the other.
bool continues(const Variable& before, const Variable& variable) {
  return before.storage <= Storage::int64 && variable.storage <= Storage::int64 &&
         variable.address == before.address + sizeof(Word) && variable.offset == before.offset + 1;
}

}  // namespace

const WarningKind text_too_long{
    "smi_text_cut", [](std::string_view id, const Evidence& /*unused*/) {
      return fmt::format("{} wrote a text of more than 255 bytes; the port holds its beginning",
                         id);
    }};

void StepList::add(ModelList& models, std::size_t index) {
  auto& model = models[index];
  auto plan = model.plan_step();
  void* const context = plan.function != nullptr ? plan.context : plan.ticked;
  if (size() >= prefetch_distance) {
    const auto& variables = plan.outputs.empty() ? plan.inputs : plan.outputs;
    steps_[size() - prefetch_distance].later_memory =
        variables.empty() ? context : variables.front().address;
  }

  const auto period = models.period(index);
  if (rates_.empty() || rates_.back().period != period) {
    rates_.push_back({period, to_seconds(period), period / simulation_.settings.dt, size()});
  }
  const auto& place = models.place(index);
  const auto first_variable = static_cast<std::uint32_t>(variables_.size());
  const auto input_count = append(std::move(plan.inputs), place.first_input_word);
  const auto output_count = append(std::move(plan.outputs), place.outputs.first_word);
  steps_.push_back(
      {plan.function, context, &model, this, first_variable, input_count, output_count});
  indexes_.push_back(index);
  rates_.back().last = size();
}

void StepList::warm_up() const noexcept {
  if (steps_.empty()) {
    return;
  }
  const auto& step = steps_.front();
  __builtin_prefetch(reinterpret_cast<const void*>(step.function));
  __builtin_prefetch(step.context);
  __builtin_prefetch(rates_.data());
  for (const auto& variable : std::span(variables_).first(std::min(step.input_count, 16U))) {
    __builtin_prefetch(variable.address);
  }
}

/// Returns how many copies they take.
std::uint32_t StepList::append(std::vector<Variable> variables, std::size_t first_word) {
  constexpr std::ptrdiff_t longest_block = 1 << 20;  // Its bytes are counted in 24 bits.
  const auto count_before = variables_.size();
  for (auto& variable : variables) {
    variable.offset += static_cast<std::uint32_t>(first_word);
  }
  for (auto first = variables.begin(); first != variables.end();) {
    auto last = first + 1;
    while (last != variables.end() && last - first < longest_block && continues(last[-1], *last)) {
      ++last;
    }
    if (last - first < shortest_block) {
      variables_.insert(variables_.end(), first, last);
    } else {
      auto& block = variables_.emplace_back(first->address, Storage::words, first->offset);
      block.size = (last - first) * sizeof(Word) & 0xFF'FFFFU;
    }
    first = last;
  }
  return static_cast<std::uint32_t>(variables_.size() - count_before);
}

void StepList::warn_of_cut_text(const ModelAdapter& model) noexcept {
  simulation_.notices.warn(text_too_long, model.model_id());
}

}  // namespace orrery
