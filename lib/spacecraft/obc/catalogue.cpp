#include "orrery/obc/catalogue.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/qualified_name.hpp"

namespace orrery::obc {

pus::Verdict<IdList> IdList::take(pus::FieldReader& fields) noexcept {
  const std::size_t count = fields.take<std::uint8_t>();
  IdList list;
  while (list.size() < std::min(count, max_items)) {
    list.add(fields.take<std::uint16_t>());
  }
  if (count == 0 || count > max_items || fields.failed()) {
    return pus::rejection(pus::Failure::bad_data);
  }
  return list;
}

void put_value(pus::Packet& packet, const Value& value) noexcept {
  Word word = 0;
  encode(value, &word);
  if (type_of(value) == ValueType::boolean) {
    packet.put(static_cast<std::uint8_t>(word));
  } else {
    packet.put(word);
  }
}

Value take_value(pus::FieldReader& fields, ValueType type) noexcept {
  const Word word = type == ValueType::boolean ? fields.take<std::uint8_t>() : fields.take<Word>();
  return decode(type, &word);
}

Result<> Catalogue::fill(Simulation& simulation) {
  simulation_ = &simulation;
  entries_.clear();
  for (const auto& [name, definition] : simulation.srdb.definitions()) {
    const auto output = simulation.parameters.find(name);
    auto input = simulation.commands.find(name);
    if (input && simulation.commands.slot(*input).model_id.empty()) {
      input.reset();  // Only the SRDB has that name.
    }
    if (!definition.pus || (!output && !input)) {
      continue;
    }
    const auto& slot = output ? simulation.parameters.slots()[index_of(*output)]
                              : simulation.commands.slot(*input);
    if (slot.port.type != ValueType::text) {
      entries_.push_back(
          {definition.pus->parameter_id, &definition, slot.port.type, output, input});
    }
  }
  std::ranges::stable_sort(entries_, {}, &Entry::id);
  if (const auto twin = std::ranges::adjacent_find(entries_, {}, &Entry::id);
      twin != entries_.end()) {
    return failure(fmt::format("the SRDB gives the parameter_id {:#06x} to both {} and {}",
                               twin->id, quoted(twin[0].definition->name),
                               quoted(twin[1].definition->name)));
  }
  return {};
}

const Catalogue::Entry* Catalogue::find(std::uint16_t id) const noexcept {
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return found != entries_.end() && found->id == id ? &*found : nullptr;
}

Result<const Catalogue::Entry*> Catalogue::find(std::string_view name) const {
  const auto output = find_qualified(simulation_->parameters, name);
  const auto input = simulation_->find_command(name);
  for (const auto& entry : entries_) {
    if (entry.definition->name == name || (output && entry.output == output) ||
        (input && entry.input == *input)) {
      return &entry;
    }
  }
  if (input && simulation_->commands.name(*input) != simulation_->commands.slot(*input).port.name) {
    return failure(quoted(name) +
                   " is one of several IN ports that are one parameter on board; "
                   "leave out the equipment");
  }
  if (output || input || simulation_->parameters.find(name)) {
    return failure(quoted(name) +
                   " is not on board; that takes a port that is no string, with a "
                   "pus.parameter_id in the SRDB");
  }
  Suggestion suggestion(name);
  for (const auto& entry : entries_) {
    suggestion.consider(entry.definition->name);
  }
  return failure("there is no on-board parameter " + quoted(name) + suggestion.hint());
}

Value Catalogue::read(const Entry& entry) const noexcept {
  const auto& commands = simulation_->commands;
  return entry.output ? simulation_->parameters.read(*entry.output).value
                      : commands.current(commands.inputs(*entry.input).front()).value;
}

pus::Verdict<Command> Catalogue::prepare(const Entry& entry, const Value& value) const noexcept {
  const auto& commands = simulation_->commands;
  if (!entry.input || entry.definition->classification != Classification::tc) {
    return pus::rejection(pus::Failure::not_settable);
  }
  const auto converted = convert(value, commands.slot(*entry.input).port.type);
  const auto number = number_of(value).value_or(0);
  const auto cannot_hold = [&](InputId input) {
    const auto& slot = commands.slots()[index_of(input)];
    const auto* integer = std::get_if<std::int64_t>(&*converted);
    return (slot.range && !slot.range->contains(number)) ||
           (integer != nullptr && (*integer < slot.port.least || *integer > slot.port.most));
  };
  if (!converted || !std::isfinite(number) ||
      std::ranges::any_of(commands.inputs(*entry.input), cannot_hold)) {
    return pus::rejection(pus::Failure::out_of_range);
  }
  return Command{*entry.input, *converted};
}

}  // namespace orrery::obc
