#include "orrery/checkpoint/checkpoint_agenda.hpp"

#include <algorithm>
#include <set>

namespace orrery {
namespace {

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

template <class Item>
std::size_t count_missed_items(const Agenda& agenda, std::span<const Agenda> history,
                               std::vector<Item> Agenda::*items, SimTime Item::*time) {
  std::set<Item> past;
  for (const auto& earlier : history) {
    std::erase_if(past, [&](const Item& item) { return item.*time >= earlier.from; });
    for (const auto& item : earlier.*items) {
      if (item.*time >= earlier.from) {
        past.insert(item);
      }
    }
  }
  return std::ranges::count_if(agenda.*items, [&](const Item& item) {
    return item.*time < agenda.from && !past.contains(item);
  });
}

}  // namespace

ResolvedAgenda ResolvedAgenda::of(const Simulation& simulation) {
  const auto faults = simulation.faults.faults();
  return {simulation.schedule.plan(), {faults.begin(), faults.end()}};
}

Result<ResolvedAgenda> ResolvedAgenda::of(const Agenda& agenda, const Simulation& simulation) {
  ResolvedAgenda resolved;
  for (const auto& item : agenda.commands) {
    const auto command = simulation.find_command(item.name).and_then(
        [&](CommandId target) { return simulation.commands.prepare_text(target, item.value); });
    if (!command) {
      return failure(command.error());
    }
    resolved.commands.push_back({item.at, *command});
  }
  for (const auto& item : agenda.faults) {
    auto fault = simulation.faults.prepare(
        {item.target, item.kind, unless_empty(item.line), unless_empty(item.value)});
    if (!fault) {
      return failure(fault.error());
    }
    fault->from = item.from;
    fault->until = item.until;
    resolved.faults.push_back(*fault);
  }
  return resolved;
}

Agenda ResolvedAgenda::by_names(const Simulation& simulation) const {
  Agenda agenda;
  for (const auto& [at, command] : commands) {
    const auto* text = std::get_if<FixedText>(&command.value);
    agenda.commands.push_back(
        {at, simulation.commands.name(command.target),
         text != nullptr ? std::string(text->view()) : format_value(command.value)});
  }
  for (const auto& fault : faults) {
    agenda.faults.push_back({fault.from, fault.until, std::string(fault.target.view()),
                             std::string(fault.kind.view()), std::string(fault.line.view()),
                             std::string(fault.value.view())});
  }
  return agenda;
}

void ResolvedAgenda::adopt(SimTime from, Simulation& simulation) const {
  if (from == SimTime::min()) {
    simulation.faults.forget_plan();  // Recorded inputs go by the ids that the faults had then.
  }
  simulation.schedule.replan(from, commands);
  simulation.faults.replan(from, faults);
}

std::size_t count_missed(const Agenda& agenda, std::span<const Agenda> history) {
  return count_missed_items(agenda, history, &Agenda::commands, &Agenda::Command::at) +
         count_missed_items(agenda, history, &Agenda::faults, &Agenda::Fault::from);
}

}  // namespace orrery
