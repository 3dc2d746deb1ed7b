#include "orrery/fmi/fmu_start.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/fmi/fmu_batch.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

void set_or_explain(FmuInstance& instance, const FmiVariable& variable,
                    std::span<const FmiValue> values, std::string_view what) {
  try {
    set_variable(instance, variable, values);
  } catch (const Interruption& refusal) {
    throw Interruption(
        fmt::format("it refuses {} {}: {}", what, quoted(variable.name), refusal.what()));
  }
}

/// The standard leaves an input's start to the importer, and voids that of a resized array.
bool needs_setting(const FmuPlan::Variable& variable) {
  return !variable.start.empty() && (variable.is_set || variable.is_resized ||
                                     variable.declared->causality == Causality::input);
}

void show_in_ports(const FmuPlan::Variable& variable, std::span<const FmiValue> values,
                   Equipment& equipment) {
  for (std::size_t element = 0; element < values.size(); ++element) {
    encode(port_value(values[element]),
           equipment.words_of(variable.direction(), variable.offset_of(element)));
  }
}

/// But for the rounding of a Float32, and of the digits in a description.
bool is_same_value(FmiType type, const FmiValue& a, const FmiValue& b) {
  const auto* x = std::get_if<double>(&a);
  if (x == nullptr || a == b) {
    return a == b;
  }
  const double y = std::get<double>(b);
  return (std::isnan(*x) && std::isnan(y)) ||
         std::abs(*x - y) < (type == FmiType::float32 ? 1e-6 : 1e-14) * std::abs(*x);
}

/// A description can be out of date, and an FMU can ignore or limit what it is given.
void ask_for_parameter(FmuInstance& instance, const FmuPlan::Variable& variable,
                       std::vector<FmiValue>& held, const std::string& id, Notices& notices) {
  const auto& declared = *variable.declared;
  if (!held.empty() && !instance.has_getter(declared.type)) {
    return;
  }
  auto got = get_variable(instance, declared, variable.count, held);
  const auto [ours, its] = std::ranges::mismatch(
      held, got, [&](const auto& a, const auto& b) { return is_same_value(declared.type, a, b); });
  if (ours != held.end()) {
    notices.say(id, fmt::format("the FMU has {} for {}, and not its start of {}",
                                format_value(port_value(*its)), variable.ports[its - got.begin()],
                                format_value(port_value(*ours))));
  }
  if (its != got.end()) {
    held = std::move(got);
  }
}

}  // namespace

FmuStart::FmuStart(const ModelDescription& model, const std::string& id,
                   const FmuSettings& settings, std::uint64_t seed)
    : plan_(plan_fmu(id, model, settings, seed)) {
  for (const auto& variable : plan_.variables) {
    held_.push_back(variable.start);
  }
}

void FmuStart::enter(FmuInstance& instance, const FmuInstance::Experiment& experiment) {
  std::vector<const FmuPlan::Variable*> sizes;
  std::vector<const FmuPlan::Variable*> inputs;
  std::vector<const FmuPlan::Variable*> others;
  for (const auto& variable : plan_.variables) {
    const auto causality = variable.declared->causality;
    if (needs_setting(variable)) {
      (causality == Causality::structural_parameter ? sizes
       : causality == Causality::input              ? inputs
                                                    : others)
          .push_back(&variable);
    }
  }
  const auto set = [&](const std::vector<const FmuPlan::Variable*>& variables) {
    for (const auto* variable : variables) {
      set_or_explain(instance, *variable->declared, variable->start, "the start of");
    }
  };

  if (!sizes.empty()) {
    // An array among them has its size only once the scalars are set.
    std::stable_partition(sizes.begin(), sizes.end(),
                          [](const auto* variable) { return !variable->is_resized; });
    instance.enter_configuration();
    set(sizes);
    instance.exit_configuration();
  }
  set(others);
  instance.enter_initialisation(experiment);
  set(inputs);
}

std::vector<std::uint32_t> FmuStart::given_inputs() const {
  std::vector<std::uint32_t> offsets;
  for (const auto& variable : plan_.variables) {
    if (!variable.is_set || !variable.declared->is_driven()) {
      continue;
    }
    const auto& some = variable.set_elements;
    for (std::size_t index = 0; index < (some.empty() ? variable.count : some.size()); ++index) {
      offsets.push_back(variable.offset_of(some.empty() ? index : some[index]));
    }
  }
  return offsets;
}

void FmuStart::feed(FmuInstance& instance, Equipment& equipment,
                    std::span<const std::uint32_t> wired) {
  for (std::size_t index = 0; index < held_.size(); ++index) {
    auto& variable = plan_.variables[index];
    const auto& declared = *variable.declared;
    if (!declared.is_driven()) {
      continue;
    }
    auto values = variable.start;
    for (std::size_t element = 0; element < variable.ports.size(); ++element) {
      const auto offset = variable.offset_of(element);
      if (!std::ranges::binary_search(wired, offset)) {
        continue;
      }
      if (values.empty()) {
        values = held_[index] = variable.start = get_variable(instance, declared, variable.count);
      }
      values[element] =
          fmi_value(decode(declared.port_type(), equipment.words_of(PortDirection::in, offset)));
    }
    if (values != held_[index]) {
      set_or_explain(instance, declared, values, "what the wire brings to");
      held_[index] = std::move(values);
    }
  }
}

void FmuStart::show_outputs(FmuInstance& instance, Equipment& equipment) const {
  for (const auto& variable : plan_.variables) {
    if (!variable.ports.empty() && variable.direction() == PortDirection::out) {
      show_in_ports(variable, get_variable(instance, *variable.declared, variable.count),
                    equipment);
    }
  }
}

void FmuStart::exit(FmuInstance& instance, Equipment& equipment, Notices& notices) {
  instance.exit_initialisation();
  for (std::size_t index = 0; index < held_.size(); ++index) {
    const auto& variable = plan_.variables[index];
    if (variable.ports.empty()) {
      continue;
    }
    if (variable.declared->is_parameter()) {
      ask_for_parameter(instance, variable, held_[index], equipment.model_id(), notices);
    }
    show_in_ports(variable, held_[index], equipment);
  }
}

}  // namespace orrery
