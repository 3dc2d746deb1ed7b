#include "orrery/checkpoint/checkpoint_terms.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

constexpr const char* output_prefix = "the output ";

std::string endpoint_name(const Slot& slot) {
  return slot.port.name + " of " + slot.model_id;
}

/// In the order of their words in the digest.
std::vector<std::string> outputs_in(const std::vector<Term>& terms) {
  std::vector<std::string> outputs;
  for (const auto& term : terms) {
    if (term.section == Term::Section::ports && term.subject.starts_with(output_prefix)) {
      outputs.push_back(term.subject);
    }
  }
  return outputs;
}

/// The digest has no names, so two outputs that have changed places can leave it as it was.
std::optional<std::string> difference_in_order(const std::vector<std::string>& saved,
                                               const std::vector<std::string>& present) {
  const auto [old, now] = std::ranges::mismatch(saved, present);
  if (old == saved.end() || now == present.end()) {
    return std::nullopt;
  }
  return fmt::format("it has {} where the scenario has {}", printable(*old), printable(*now));
}

/// Each subject is a scenario's key.
std::vector<Term> inherited_terms(const SimulationSettings& settings) {
  constexpr auto section = Term::Section::simulation;
  return {{section, "simulation.start_time", format_seconds(settings.start_time)},
          {section, "simulation.seed", std::to_string(settings.seed)},
          {section, "simulation.convert", settings.converts_units ? "true" : "false"},
          {section, "simulation.maths", std::string(name_of(settings.maths))},
          {section, "simulation.epoch", format_date(settings.calendar.epoch)},
          {section, "simulation.mission_start", format_date(settings.calendar.mission_start)}};
}

}  // namespace

std::vector<Term> terms_of(const Scenario& scenario) {
  using enum Term::Section;
  const auto& master = std::as_const(*scenario.master);
  const auto& shared = master.simulation();
  auto terms = inherited_terms(shared.settings);
  terms.push_back({simulation, "simulation.dt", format_seconds(shared.settings.dt)});
  const auto& models = master.executive().models();
  for (std::size_t index = 0; index < models.size(); ++index) {
    const auto& id = models[index].model_id();
    terms.push_back({equipment, "the equipment or bus " + id});
    terms.push_back({order, "the place of " + id + " in the order", std::to_string(index + 1)});
    terms.push_back({settings, "the period of " + id, format_seconds(models.period(index))});
  }
  const auto& outputs = shared.parameters.slots();
  const auto& inputs = shared.commands.slots();
  for (const auto* table : {&outputs, &inputs}) {
    for (const auto& slot : *table) {
      if (table == &outputs ? slot.offset < master.executive().digested_words()
                            : !slot.model_id.empty()) {
        terms.push_back({ports,
                         (table == &outputs ? output_prefix : "the input ") + endpoint_name(slot),
                         std::string(name_of(slot.port.type))});
      }
    }
  }
  for (const auto& [from, to, conversion] : shared.wiring.wires()) {
    const auto wire = fmt::format("the wire from {} to {}", outputs[index_of(from)].port.name,
                                  endpoint_name(inputs[index_of(to)]));
    terms.push_back({wires, wire});
    if (!conversion.changes_nothing()) {
      terms.push_back({wires, "the conversion on " + wire, conversion.describe()});
    }
  }
  for (const auto& [key, value] : scenario.settings) {
    terms.push_back({settings, key, value});
  }
  return terms;
}

InheritedSettings inherited_settings(std::span<const Term> saved,
                                     const SimulationSettings& settings) {
  InheritedSettings inherited;
  for (const auto& own : inherited_terms(settings)) {
    const auto then = std::ranges::find(saved, own.subject, &Term::subject);
    if (then == saved.end()) {
      continue;
    }
    // All are given, or the start of the mission would follow a changed epoch.
    inherited.overrides.push_back(own.subject + '=' + then->value);
    if (then->value != own.value) {
      inherited.changes.push_back(
          {own.subject, fmt::format("{} stays {}, as in the checkpoint; the scenario has {}",
                                    own.subject, printable(then->value), own.value)});
    }
  }
  return inherited.changes.empty() ? InheritedSettings() : inherited;
}

bool InheritedSettings::Change::matters_to(const Simulation& simulation) const {
  return key != "simulation.convert" || simulation.wiring.has_convertible_wire();
}

std::optional<std::string> difference_of(std::vector<Term> saved, std::vector<Term> present) {
  auto in_order = difference_in_order(outputs_in(saved), outputs_in(present));
  const auto key = [](const Term& term) { return std::tie(term.section, term.subject); };
  std::ranges::sort(saved, {}, key);
  std::ranges::sort(present, {}, key);
  const auto [old, now] =
      std::mismatch(saved.begin(), saved.end(), present.begin(), present.end(),
                    [&](auto& a, auto& b) { return key(a) == key(b) && a.value == b.value; });
  if (old == saved.end() && now == present.end()) {
    return in_order;
  }
  if (now == present.end() || (old != saved.end() && key(*old) < key(*now))) {
    return fmt::format("it has {}, and the scenario does not", printable(old->subject));
  }
  if (old == saved.end() || key(*now) < key(*old)) {
    return fmt::format("the scenario has {}, and it does not", printable(now->subject));
  }
  return fmt::format("{} is {} in it, and {} in the scenario", printable(old->subject),
                     printable(old->value), printable(now->value));
}

}  // namespace orrery
