#include "orrery/obc/catalogue.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/qualified_name.hpp"

namespace orrery::obc {
namespace {

constexpr WarningKind service_unserved{
    "pus_unserved", [](std::string_view name, const Evidence& evidence) {
      return fmt::format(
          "the SRDB gives {} to service ({},{}), but the OBC carries it only by services 3 and 20; "
          "write {}",
          name, evidence.integers[0], evidence.integers[1], evidence.words[0]);
    }};

constexpr WarningKind apid_unserved{
    "pus_unserved", [](std::string_view name, const Evidence& /*unused*/) {
      return fmt::format(
          "the SRDB gives {} the APID of idle packets, so it has the OBC's; write one below 2047",
          name);
    }};

constexpr WarningKind parameter_saturated{
    "saturated", [](std::string_view name, const Evidence& evidence) {
      return fmt::format("{} is {}, which its raw_type cannot hold; the packet has the nearest",
                         name, evidence.numbers[0]);
    }};

pus::MessageType carrier_of(const ParameterDefinition& definition) {
  return pus::message_type(definition.pus->service, definition.pus->subservice);
}

void warn_if_unserved(const ParameterDefinition& definition, Notices& notices) {
  using enum pus::MessageType;
  constexpr auto opensvf_set_parameters = pus::message_type(20, 1);
  const auto carrier = carrier_of(definition);
  const bool is_command = definition.classification == Classification::tc;
  if (is_command ? carrier != set_parameters && carrier != opensvf_set_parameters
                 : carrier != housekeeping && carrier != parameters) {
    notices.warn(service_unserved, definition.name,
                 {.words = {is_command ? "(20,3) for a TC" : "(3,25) or (20,2) for a TM"},
                  .integers = {definition.pus->service, definition.pus->subservice}});
  }
  if (definition.pus->apid > pus::max_apid) {
    notices.warn(apid_unserved, definition.name);
  }
}

}  // namespace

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

bool Catalogue::Entry::is_on_request_only() const noexcept {
  return carrier_of(*definition) == pus::MessageType::parameters;
}

Result<> Catalogue::fill(Simulation& simulation) {
  simulation_ = &simulation;
  entries_.clear();
  apids_ = {own_apid_};
  for (const auto& [name, definition] : simulation.srdb.definitions()) {
    const auto output = simulation.parameters.find(name);
    auto input = simulation.commands.find(name);
    if (input && simulation.commands.slot(*input).model_id.empty()) {
      input.reset();  // Only the SRDB has that name.
    }
    if (!definition.pus || (!output && !input)) {
      continue;
    }
    const auto apid = definition.pus->apid > pus::max_apid ? own_apid_ : definition.pus->apid;
    Entry entry{definition.pus->parameter_id, apid, &definition, {}, output, input};
    if (slot(entry).port.type != ValueType::text) {
      entry.field = ValueField::of(slot(entry));
      entries_.push_back(std::move(entry));
      apids_.push_back(apid);
      warn_if_unserved(definition, simulation.notices);
    }
  }
  std::ranges::sort(apids_);
  apids_.erase(std::unique(apids_.begin(), apids_.end()), apids_.end());
  std::ranges::stable_sort(entries_, {}, &Entry::id);
  if (const auto twin = std::ranges::adjacent_find(entries_, {}, &Entry::id);
      twin != entries_.end()) {
    return failure(fmt::format("the SRDB gives the parameter_id {:#06x} to both {} and {}",
                               twin->id, quoted(twin[0].definition->name),
                               quoted(twin[1].definition->name)));
  }
  return {};
}

const Catalogue::Entry* Catalogue::find(std::uint16_t id, std::uint16_t apid) const noexcept {
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return found != entries_.end() && found->id == id && reaches(apid, found->apid) ? &*found
                                                                                  : nullptr;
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

const Slot& Catalogue::slot(const Entry& entry) const noexcept {
  return entry.output ? simulation_->parameters.slots()[index_of(*entry.output)]
                      : simulation_->commands.slot(*entry.input);
}

void Catalogue::put(const Entry& entry, pus::Packet& packet) const noexcept {
  const auto& commands = simulation_->commands;
  const auto value = entry.output ? simulation_->parameters.read(*entry.output).value
                                  : commands.current(commands.inputs(*entry.input).front()).value;
  if (!entry.field.put(packet, value)) {
    simulation_->notices.warn(parameter_saturated, entry.definition->name,
                              {.numbers = {number_of(value).value_or(0)}});
  }
}

pus::Verdict<Command> Catalogue::prepare(const Entry& entry, const Value& value) const noexcept {
  const auto& commands = simulation_->commands;
  if (!entry.is_settable()) {
    return pus::rejection(pus::Failure::not_settable);
  }
  const auto converted = convert(value, commands.slot(*entry.input).port.type);
  const auto number = number_of(value).value_or(0);
  const auto cannot_hold = [&](InputId input) {
    const auto& target = commands.slots()[index_of(input)];
    const auto* integer = std::get_if<std::int64_t>(&*converted);
    return (target.range && !target.range->contains(number)) ||
           (integer != nullptr && (*integer < target.port.least || *integer > target.port.most));
  };
  if (!converted || !std::isfinite(number) ||
      std::ranges::any_of(commands.inputs(*entry.input), cannot_hold)) {
    return pus::rejection(pus::Failure::out_of_range);
  }
  return Command{*entry.input, *converted};
}

}  // namespace orrery::obc
