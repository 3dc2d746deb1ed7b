#include "orrery/data/wiring_map.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/qualified_name.hpp"

namespace orrery {
namespace {

std::optional<ParameterId> lookup(const ParameterStore& store, std::string_view endpoint) {
  const auto id = find_qualified(store, endpoint);
  return id ? id : store.find(endpoint);
}

std::vector<InputId> lookup(const CommandStore& store, std::string_view endpoint) {
  if (const auto input = find_qualified(store, endpoint)) {
    return {*input};
  }
  if (const auto name = store.find(endpoint); name && !store.slot(*name).model_id.empty()) {
    return {store.inputs(*name).begin(), store.inputs(*name).end()};
  }
  return {};
}

std::string suggest(const SlotTable& slots, std::string_view endpoint) {
  Suggestion suggestion(endpoint);
  for (const auto& slot : slots) {
    if (!slot.model_id.empty()) {
      suggestion.consider(slot.port.name);
      suggestion.consider(slot.model_id + '.' + slot.port.name);
    }
  }
  return suggestion.hint();
}

bool moves_one_word(const PortDefinition& from, const PortDefinition& to) {
  return from.type == to.type && width_of(to.type) == 1 && to.least <= from.least &&
         from.most <= to.most;
}

/// A source of the same name is checked against the same range when it is published.
bool needs_range_check(const Slot& from, const Slot& to) {
  return to.has_range() && to.definition != from.definition;
}

}  // namespace

Result<ParameterId> WiringMap::find_source(std::string_view endpoint) const {
  if (const auto id = lookup(parameters_, endpoint)) {
    if (parameters_.slots()[index_of(*id)].port.direction == PortDirection::state) {
      return failure(quoted(endpoint) + " is a model's own state; a wire starts at an OUT port");
    }
    return *id;
  }
  if (!lookup(commands_, endpoint).empty()) {
    return failure(quoted(endpoint) + " is an IN port; a wire starts at an OUT port");
  }
  return failure("there is no OUT port " + quoted(endpoint) +
                 suggest(parameters_.slots(), endpoint));
}

Result<std::vector<InputId>> WiringMap::find_destinations(std::string_view endpoint) const {
  return find_ports(endpoint).map([this](const std::vector<InputId>& ports) {
    std::vector<InputId> entrances;
    for (const auto port : ports) {
      const auto entrance = commands_.entrance(port);
      if (entrance == port || std::ranges::count(entrances, entrance) == 0) {
        entrances.push_back(entrance);
      }
    }
    return entrances;
  });
}

Result<std::vector<InputId>> WiringMap::find_ports(std::string_view endpoint) const {
  if (auto inputs = lookup(commands_, endpoint); !inputs.empty()) {
    return inputs;
  }
  if (lookup(parameters_, endpoint)) {
    return failure(quoted(endpoint) + " is an OUT port; a wire ends at an IN port");
  }
  return failure("there is no IN port " + quoted(endpoint) + suggest(commands_.slots(), endpoint));
}

Result<> WiringMap::connect(ParameterId from, InputId to) {
  const auto& source = parameters_.slots()[index_of(from)];
  const auto& sink = commands_.slots()[index_of(to)];
  if (commands_.is_wired(to)) {
    const auto other = std::ranges::find(wires_, to, &Wire::to);
    if (other == wires_.end()) {
      return failure(fmt::format("{} of {} is already fed by a bus or a peer; an IN port takes one",
                                 sink.port.name, sink.model_id));
    }
    return failure(fmt::format("{} of {} already has a wire, from {}; an IN port takes one",
                               sink.port.name, sink.model_id,
                               parameters_.slots()[index_of(other->from)].port.name));
  }
  if (!widens(source.port.type, sink.port.type)) {
    return failure(fmt::format("{} ({}) cannot be wired to {} ({}) without losing its value",
                               source.port.name, name_of(source.port.type), sink.port.name,
                               name_of(sink.port.type)));
  }
  commands_.mark_wired(to);
  wires_.push_back({from, to});
  const PlainWire plain{static_cast<std::uint32_t>(from), source.offset,
                        static_cast<std::uint32_t>(to), sink.offset};
  if (!moves_one_word(source.port, sink.port)) {
    careful_.push_back({from, to});
  } else if (needs_range_check(source, commands_.defining_slot(to))) {
    checked_.push_back({plain, RangeCheck(commands_.defining_slot(to))});
  } else {
    plain_.push_back(plain);
  }
  return {};
}

Result<> WiringMap::connect(std::string_view from, std::string_view to) {
  const auto source = find_source(from);
  const auto destinations = find_destinations(to);
  if (!source || !destinations) {
    return failure(source ? destinations.error() : source.error());
  }
  for (const auto destination : *destinations) {
    if (auto connected = connect(*source, destination); !connected) {
      return connected;
    }
  }
  return {};
}

void WiringMap::apply() noexcept {
  const auto from_words = parameters_.slots().words();
  const auto from_stamps = parameters_.slots().stamps();
  const auto to_words = commands_.slots().words();
  const auto to_stamps = commands_.slots().stamps();
  const auto pending = commands_.pending();
  const auto copy = [&](const PlainWire wire) {
    if (pending[wire.to] == 0) {
      to_words[wire.to_offset] = from_words[wire.from_offset];
      to_stamps[wire.to] = from_stamps[wire.from];
    }
  };
  std::ranges::for_each(plain_, copy);
  for (const auto& wire : checked_) {
    if (wire.check.passes(from_words[wire.from_offset])) {
      copy(wire);
    } else {
      apply_with_care({static_cast<ParameterId>(wire.from), static_cast<InputId>(wire.to)});
    }
  }
  for (const auto& wire : careful_) {
    apply_with_care(wire);
  }
}

void WiringMap::apply_with_care(const Wire& wire) noexcept {
  const auto& sources = parameters_.slots();
  const auto& sink = commands_.defining_slot(wire.to);
  const auto stamp = sources.stamps()[index_of(wire.from)];
  const auto& source = sources[index_of(wire.from)];
  commands_.carry(wire.to, sources.value(index_of(wire.from)), stamp,
                  written_at(stamp) && needs_range_check(source, sink));
}

}  // namespace orrery
