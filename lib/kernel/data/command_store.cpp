#include "orrery/data/command_store.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery {
namespace {

constexpr WarningKind injected_tm{
    "injected_tm", [](std::string_view name, const Evidence& /*unused*/) {
      return fmt::format("{} was commanded, but the SRDB classifies it as telemetry", name);
    }};

constexpr WarningKind unheard_command{
    "unheard_command", [](std::string_view name, const Evidence& /*unused*/) {
      return fmt::format("{} was commanded, but no equipment has an IN port of that name", name);
    }};

constexpr WarningKind command_conflict{
    "command_conflict", [](std::string_view name, const Evidence& evidence) {
      return fmt::format(
          "{} got two values for one step; the model sees that of the {}, not that "
          "of the {}{}",
          name, evidence.words[0], evidence.words[0] == evidence.words[1] ? "earlier " : "",
          evidence.words[1]);
    }};

constexpr WarningKind saturated{
    "saturated", [](std::string_view name, const Evidence& evidence) {
      return fmt::format("a wire carried {} to {}, which holds the nearest that it can",
                         format_real(evidence.numbers[0]), name);
    }};

constexpr WarningKind text_cut{
    "saturated", [](std::string_view name, const Evidence& evidence) {
      return fmt::format("a wire carried a text to {}, which holds only its first {} bytes", name,
                         evidence.integers[0]);
    }};

}  // namespace

std::string_view CommandSource::kind_name() const noexcept {
  constexpr std::array<std::string_view, 4> names{"initial", "wire", "schedule", "injection"};
  return names[index_of(kind)];
}

Result<InputId> CommandStore::declare(PortDefinition port, std::string model_id) {
  auto target = find(port.name);
  if (target && slot(*target).port.type != port.type) {
    const auto& other = slot(*target);
    return failure(fmt::format("{} is {} here but {} in {}; IN ports of one name have one type",
                               quoted(port.name), name_of(port.type), name_of(other.port.type),
                               other.model_id));
  }
  const auto index = slots_.add(std::move(port), std::move(model_id), srdb_);
  sources_.push_back({CommandSource::Kind::initial});
  pending_.push_back(0);
  wired_.push_back(false);
  if (pending_list_.capacity() < slots_.size()) {
    reserve_pool(pending_list_, 2 * slots_.size());
  }
  if (!target) {
    target = by_name_[slots_[index].port.name] = static_cast<CommandId>(targets_.size());
    targets_.emplace_back();
    destinations_.emplace_back();
  }
  const auto id = static_cast<InputId>(index);
  routes_.push_back({id, id, id});
  destinations_[index_of(*target)].push_back(id);
  auto& namesakes = targets_[index_of(*target)];
  if (!namesakes.empty()) {
    for (const auto input : {namesakes.front(), id}) {
      qualified_names_[input] = slots_[index_of(input)].qualified_name();
    }
  }
  return namesakes.emplace_back(id);
}

Result<InputId> CommandStore::declare_relay(std::span<const InputId> ports, std::string name,
                                            std::string bus_id, Carrier carrier) {
  const auto& first = slots_[index_of(ports.front())];
  auto definition = first.port;
  definition.name = std::move(name);
  definition.unit = first.unit();
  definition.labels = first.labels();
  auto declared = declare_relay(std::move(definition), std::move(bus_id), std::move(carrier));
  return declared.map([&](InputId relay) {
    auto& destinations = destinations_[index_of(*find(first.port.name))];
    for (const auto port : ports) {
      routes_[index_of(port)].entrance = relay;
      std::erase(destinations, port);
    }
    destinations.push_back(relay);
    routes_[index_of(relay)].port = ports.front();
    return relay;
  });
}

Result<InputId> CommandStore::declare_relay(PortDefinition port, std::string bus_id,
                                            Carrier carrier) {
  return declare(std::move(port), std::move(bus_id)).map([&](InputId relay) {
    routes_[index_of(relay)].is_relay = true;
    carriers_[relay] = std::move(carrier);
    return relay;
  });
}

void CommandStore::declare_unheard() {
  for (const auto& [name, definition] : srdb_.definitions()) {
    if (!find(name)) {
      declare({name, PortDirection::in, definition.type}, "");
    }
  }
}

std::optional<CommandId> CommandStore::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

Result<CommandId> CommandStore::only(InputId id) const {
  const auto& port = slots_[index_of(id)];
  const auto all = by_name_.at(port.port.name);
  if (inputs(all).size() == 1) {
    return all;
  }
  for (const auto other : inputs(all)) {
    if (other != id && entrance(other) == entrance(id)) {
      return failure(fmt::format(
          "one mapping of {} carries {} to both {} and {}; command them by that name, or map each "
          "as EQUIPMENT.PORT",
          slots_[index_of(entrance(id))].model_id, port.port.name, port.model_id,
          slots_[index_of(other)].model_id));
    }
  }
  return static_cast<CommandId>(index_of(id) | one_port);
}

const std::string& CommandStore::name(CommandId id) const noexcept {
  const auto* route = route_of_one_port(id);
  return route != nullptr ? qualified_names_.find(route->self)->second : slot(id).port.name;
}

const Carrier* CommandStore::carrier(InputId id) const {
  const auto found = carriers_.find(id);
  return found != carriers_.end() ? &found->second : nullptr;
}

Result<Command> CommandStore::prepare(CommandId target, const Value& value) const {
  const auto& named = slot(target).port;
  const auto converted = convert(value, named.type);
  if (!converted) {
    return failure(fmt::format("{} takes a value of type {}, and {} is not one", named.name,
                               name_of(named.type), format_value(value)));
  }
  const auto* integer = std::get_if<std::int64_t>(&*converted);
  const auto* text = std::get_if<FixedText>(&*converted);
  for (const auto input : inputs(target)) {
    const auto& port = slots_[index_of(input)].port;
    if (integer != nullptr && (*integer < port.least || *integer > port.most)) {
      return failure(fmt::format("{} holds {} to {}, and {} does not fit", port.name, port.least,
                                 port.most, *integer));
    }
    if (text != nullptr && std::ssize(text->view()) > port.most) {
      return failure(fmt::format("{} holds {} bytes of text, and {} has {}", port.name, port.most,
                                 quoted(text->view()), text->view().size()));
    }
  }
  return Command{target, *converted};
}

Result<Command> CommandStore::prepare_text(CommandId target, std::string_view text) const {
  const auto& named = slot(target).port;
  const auto value = parse_value(named.type, text, slot(target).labels());
  if (!value) {
    return failure(fmt::format("{} is of type {}: {}", named.name, name_of(named.type),
                               value.error().message));
  }
  for (const auto input : inputs(target)) {
    const auto& other = slots_[index_of(input)];
    if (!other.labels().empty() && find_label(text, slot(target).labels()) != nullptr &&
        parse_value(named.type, text, other.labels()) != *value) {
      return failure(fmt::format("{} has other labels in {} than in {}; name one of them, as {}",
                                 named.name, other.model_id, slot(target).model_id,
                                 other.qualified_name()));
    }
  }
  return prepare(target, *value);
}

void CommandStore::inject(const Command& command, const CommandSource& source, SimTime t) noexcept {
  const auto& named = defining_slot(inputs(command.target).front());
  named.check_range(command.value, notices_);
  if (named.definition != nullptr && named.definition->classification == Classification::tm) {
    notices_.warn(injected_tm, named.port.name);
  } else if (named.model_id.empty()) {
    notices_.warn(unheard_command, named.port.name);
  }

  std::optional<Evidence> conflict;
  for (const auto input : destinations(command.target)) {
    const auto index = index_of(input);
    const bool is_pending = pending_[index] != 0;
    const auto rival = current(input).source;
    const bool wins = !is_pending || source.kind >= rival.kind;
    if (is_pending || is_wired(input)) {
      conflict = wins ? Evidence{.words = {source.kind_name(), rival.kind_name()}}
                      : Evidence{.words = {rival.kind_name(), source.kind_name()}};
    }
    if (wins) {
      slots_.set(index, command.value, t);
      sources_[index] = source;
    }
    if (!is_pending && !named.model_id.empty()) {
      pending_[index] = 1;
      pending_list_.push_back(input);
    }
  }
  if (conflict) {
    notices_.warn(command_conflict, named.port.name, *conflict);
  }
}

void CommandStore::carry(InputId id, const Value& carried, SimTime t, bool check_range) noexcept {
  if (pending_[index_of(id)] != 0) {
    return;
  }
  const auto& sink = slots_[index_of(id)];
  auto value = convert(carried, sink.port.type).value_or(zero_of(sink.port.type));
  if (auto* integer = std::get_if<std::int64_t>(&value)) {
    const auto nearest = std::clamp(*integer, sink.port.least, sink.port.most);
    if (nearest != *integer) {
      notices_.warn(saturated, sink.port.name, {.numbers = {static_cast<double>(*integer)}});
      *integer = nearest;
    }
  } else if (auto* text = std::get_if<FixedText>(&value);
             text != nullptr && std::ssize(text->view()) > sink.port.most) {
    notices_.warn(text_cut, sink.port.name, {.integers = {sink.port.most}});
    *text = FixedText(fitted(text->view(), sink.port.most));
  }
  if (check_range) {
    defining_slot(id).check_range(value, notices_);
  }
  slots_.set(index_of(id), value, t);
}

std::optional<CommandEntry> CommandStore::peek(InputId id) const noexcept {
  return pending_[index_of(id)] != 0 ? std::optional(current(id)) : std::nullopt;
}

std::optional<CommandEntry> CommandStore::take(InputId id) noexcept {
  const auto entry = peek(id);
  pending_[index_of(id)] = 0;
  std::erase(pending_list_, id);
  return entry;
}

CommandEntry CommandStore::current(InputId id) const noexcept {
  const auto index = index_of(id);
  const auto entry = slots_.entry(index);
  const bool from_wire = is_wired(id) && pending_[index] == 0;
  return {entry.value, entry.t,
          from_wire ? CommandSource{CommandSource::Kind::wire} : sources_[index]};
}

void CommandStore::transfer(StateArchive& archive) {
  slots_.transfer(archive, slots_.size());
  archive(sources_, pending_, pending_list_);
}

}  // namespace orrery
