#include "orrery/data/wiring_map.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/qualified_name.hpp"

namespace orrery {
namespace {

constexpr WarningKind unit_mismatch{
    "unit_mismatch", [](std::string_view wire, const Evidence& evidence) {
      return fmt::format(
          "the wire {} carries the bare number, as {} and {} are not known to be of one kind; "
          "correct a unit, or give the connection convert: false",
          wire, evidence.words[0], evidence.words[1]);
    }};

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
      suggestion.consider(slot.qualified_name());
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
  return to.range && (to.definition != from.definition || to.range != from.range);
}

std::int64_t convert_integer(std::int64_t value, const UnitConversion& conversion) {
  using Limits = std::numeric_limits<std::int64_t>;
  const auto exact = static_cast<long double>(value) * conversion.multiplier + conversion.offset;
  return static_cast<std::int64_t>(std::clamp<long double>(exact, Limits::min(), Limits::max()));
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

Result<UnitConversion> WiringMap::plan_conversion(const Slot& source, const Slot& sink,
                                                  bool converts) {
  if (source.port.type == ValueType::boolean || source.port.type == ValueType::text) {
    return {};
  }
  const auto conversion = find_conversion(source.measure(), sink.measure());
  has_convertible_wire_ |= conversion && !conversion->changes_nothing();
  if (!converts) {
    return {};
  }
  if (!conversion) {
    notices_.warn(unit_mismatch,
                  mismatched_.emplace_back(source.port.name + " -> " + sink.port.name),
                  {.words = {source.unit(), sink.unit()}});
    return {};
  }
  if (sink.port.type == ValueType::integer && !conversion->keeps_integers()) {
    return failure(fmt::format(
        "{} ({}) cannot be converted for {} ({}), an int, without losing its value; make that a "
        "float, or give the connection convert: false",
        source.port.name, source.unit(), sink.port.name, sink.unit()));
  }
  return *conversion;
}

Result<> WiringMap::connect(ParameterId from, InputId to, bool converts) {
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
  const auto conversion = plan_conversion(source, sink, converts);
  if (!conversion) {
    return failure(conversion.error());
  }
  commands_.mark_wired(to);
  const auto& wire = wires_.emplace_back(Wire{from, to, *conversion});
  const auto& limited = commands_.defining_slot(to);
  const PlainWire plain{static_cast<std::uint32_t>(from), source.offset,
                        static_cast<std::uint32_t>(to), sink.offset};
  if (!conversion->changes_nothing() && source.port.type == ValueType::real) {
    converting_.push_back({plain, *conversion, limited.range});
  } else if (!conversion->changes_nothing() || !moves_one_word(source.port, sink.port)) {
    careful_.push_back(wire);
  } else if (needs_range_check(source, limited)) {
    checked_.push_back({plain, RangeCheck(limited)});
  } else {
    plain_.push_back(plain);
  }
  return {};
}

Result<> WiringMap::connect(std::string_view from, std::string_view to, bool converts) {
  const auto source = find_source(from);
  const auto destinations = find_destinations(to);
  if (!source || !destinations) {
    return failure(source ? destinations.error() : source.error());
  }
  for (const auto destination : *destinations) {
    if (auto connected = connect(*source, destination, converts); !connected) {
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
  const auto deliver = [&](const PlainWire wire, Word word) {
    if (pending[wire.to] == 0) {
      to_words[wire.to_offset] = word;
      to_stamps[wire.to] = from_stamps[wire.from];
    }
  };
  const auto copy = [&](const PlainWire wire) { deliver(wire, from_words[wire.from_offset]); };
  std::ranges::for_each(plain_, copy);
  for (const auto& wire : checked_) {
    if (wire.check.passes(from_words[wire.from_offset])) {
      copy(wire);
    } else {
      apply_with_care({static_cast<ParameterId>(wire.from), static_cast<InputId>(wire.to)});
    }
  }
  for (const auto& wire : converting_) {
    const auto value = wire.conversion.apply(decode<double>(&from_words[wire.from_offset]));
    if (!wire.range || wire.range->contains(value)) {
      deliver(wire, std::bit_cast<Word>(value));
    } else {
      apply_with_care(
          {static_cast<ParameterId>(wire.from), static_cast<InputId>(wire.to), wire.conversion});
    }
  }
  for (const auto& wire : careful_) {
    apply_with_care(wire);
  }
}

Value WiringMap::delivered(const Wire& wire, const Value& value) const noexcept {
  const auto number = wire.conversion.changes_nothing() ? std::nullopt : number_of(value);
  if (!number) {
    return value;
  }
  const auto* integer = std::get_if<std::int64_t>(&value);
  if (integer != nullptr && commands_.slots()[index_of(wire.to)].port.type == ValueType::integer) {
    return convert_integer(*integer, wire.conversion);
  }
  return wire.conversion.apply(*number);
}

void WiringMap::apply_with_care(const Wire& wire, bool checks_range) noexcept {
  const auto& sources = parameters_.slots();
  const auto& sink = commands_.defining_slot(wire.to);
  const auto stamp = sources.stamps()[index_of(wire.from)];
  const auto& source = sources[index_of(wire.from)];
  commands_.carry(wire.to, delivered(wire, sources.value(index_of(wire.from))), stamp,
                  checks_range && written_at(stamp) && needs_range_check(source, sink));
}

}  // namespace orrery
