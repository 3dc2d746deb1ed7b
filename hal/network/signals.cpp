#include "orrery/network/signals.hpp"

#include <map>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

constexpr WarningKind saturated_in_message{"saturated",
                                           [](std::string_view name, const Evidence& evidence) {
                                             return fmt::format(
                                                 "{} is {}, which does not fit its field; the "
                                                 "nearest that does was sent, or an empty cell",
                                                 name, format_real(evidence.numbers[0]));
                                           }};

constexpr WarningKind saturated_in_copy{
    "saturated", [](std::string_view name, const Evidence& evidence) {
      return fmt::format(
          "a message carried {}, which {} cannot hold; it has the nearest that it can",
          format_real(evidence.numbers[0]), name);
    }};

constexpr WarningKind command_for_real_sender{
    "unsent_command", [](std::string_view name, const Evidence& /*unused*/) {
      return fmt::format("{} was commanded, but on this bench a real unit sends it", name);
    }};

/// It is built from its parts: copying a variant that has just been written stalls the processor.
[[gnu::always_inline]] inline Number converted(const Number& number,
                                               const UnitConversion& conversion) noexcept {
  if (!conversion.changes_nothing()) {
    return conversion.apply(real_of(number));
  }
  return std::visit([](auto part) { return Number(part); }, number);
}

Fit<Value> value_for(ValueType type, const Number& number) noexcept {
  if (type == ValueType::integer) {
    const auto [integer, fits] = integer_of(number);
    return {integer, fits};
  }
  return {type == ValueType::real ? Value(real_of(number)) : Value(real_of(number) != 0), true};
}

}  // namespace

Result<PortDefinition> Signals::define_port(Ways& ways) const {
  const auto& plan = ways.plan;
  const Slot* slot = nullptr;
  if (plan.source) {
    slot = &simulation_.parameters.slots()[index_of(*plan.source)];
  } else if (!plan.destinations.empty()) {
    slot = &simulation_.commands.slots()[index_of(plan.destinations.front())];
  } else {
    return PortDefinition{
        .name = plan.name, .type = plan.type, .unit = plan.unit, .labels = plan.labels};
  }
  const auto& port = slot->port;
  if (port.type == ValueType::text) {
    return failure(quoted(port.name) + " is a string; a bus carries float, int and bool");
  }
  const UnitOfMeasure in_message{.name = plan.unit, .is_difference = port.is_difference};
  const auto to_message = find_conversion(slot->measure(), in_message);
  const auto to_port = find_conversion(in_message, slot->measure());
  if (!to_message || !to_port) {
    return failure(
        fmt::format("{} is in {} and its field in {}, which are not known to be of one kind; "
                    "correct a unit, or "
                    "take the field's away",
                    port.name, slot->unit(), printable(plan.unit)));
  }
  ways.to_message = *to_message;
  ways.to_port = *to_port;
  if (to_port->changes_nothing()) {
    if (plan.source) {
      simulation_.parameters.slots().lend_labels(index_of(*plan.source), plan.labels);
    }
    for (const auto input : plan.destinations) {
      simulation_.commands.slots().lend_labels(index_of(input), plan.labels);
    }
  }
  return PortDefinition{.name = plan.name,
                        .type = port.type,
                        .unit = slot->unit().empty() ? plan.unit : slot->unit(),
                        .unit_definition = port.unit_definition,
                        .is_difference = port.is_difference,
                        .labels = slot->labels()};
}

Result<> Signals::declare_input(const Ways& ways, PortDefinition port, Signal& signal) {
  const auto& plan = ways.plan;
  auto& commands = simulation_.commands;
  for (const auto input : plan.destinations) {
    if (commands.entrance(input) != input ||
        (commands.is_wired(input) && !plan.shares_destinations)) {
      return failure(quoted(commands.slots()[index_of(input)].port.name) +
                     " is fed by a bus or a peer already; an IN port takes one");
    }
    if (!plan.has_input) {
      commands.mark_wired(input);
    }
  }
  if (plan.source || !plan.has_input) {
    return {};
  }
  if (commands.find(plan.name)) {
    return failure("there is already an IN port called " + quoted(plan.name));
  }
  // A relay has the limits of its model's port, so those of the field are added here.
  Carrier carrier{plan.real_receiver, [fits = plan.fits, low = plan.low, high = plan.high,
                                       conversion = ways.to_message](const Value& value) {
                    Word word = 0;
                    encode(value, &word);
                    const auto sent = converted(number_in(type_of(value), word), conversion);
                    return fits(sent) && !(real_of(sent) < low || real_of(sent) > high);
                  }};
  port.direction = PortDirection::in;
  port.low = plan.low;
  port.high = plan.high;
  return (plan.destinations.empty()
              ? commands.declare_relay(std::move(port), bus_id_, std::move(carrier))
              : commands.declare_relay(plan.destinations, plan.name, bus_id_, std::move(carrier)))
      .map([&](InputId relay) {
        signal.relay = relay;
        if (!plan.real_sender.empty()) {
          unsent_.push_back(relay);
        }
      });
}

Result<SignalId> Signals::declare(SignalPlan plan) {
  Ways ways{std::move(plan)};
  Signal signal;
  return define_port(ways)
      .and_then([&](const PortDefinition& port) {
        signal.type = port.type;
        return simulation_.parameters.declare(port, bus_id_).and_then([&](ParameterId copy) {
          signal.copy = copy;
          return declare_input(ways, port, signal);
        });
      })
      .map([&] {
        if (ways.plan.source && ways.plan.real_sender.empty()) {
          simulation_.nan_watch.note_copy(signal.copy, *ways.plan.source);
        }
        signals_.push_back(signal);
        ways_.push_back(std::move(ways));
        return static_cast<SignalId>(signals_.size() - 1);
      });
}

void Signals::seal() {
  std::multimap<ParameterId, Wire> all_wires;
  for (const auto& wire : simulation_.wiring.wires()) {
    all_wires.emplace(wire.from, wire);
  }
  auto& inputs = simulation_.commands.slots();
  const auto& outputs = simulation_.parameters.slots();
  for (std::size_t index = 0; index < signals_.size(); ++index) {
    auto& signal = signals_[index];
    auto& [plan, to_message, to_port, wires] = ways_[index];
    if (signal.type == ValueType::text) {
      continue;
    }
    for (auto [wire, end] = all_wires.equal_range(signal.copy); wire != end; ++wire) {
      wires.push_back(wire->second);
    }
    signal.is_converted = !to_message.changes_nothing();
    signal.is_only_shown = !signal.is_converted && plan.destinations.empty() && wires.empty() &&
                           !(plan.source && bus_.has_shadows());
    const auto initial = plan.destinations.empty()
                             ? value_for(signal.type, converted(plan.initial, to_port)).value
                             : inputs.value(index_of(plan.destinations.front()));
    simulation_.parameters.write(signal.copy, initial, SlotTable::unwritten);
    encode(initial, &signal.taken);
    if (plan.source) {
      signal.word = &outputs.words()[outputs[index_of(*plan.source)].offset];
    } else if (signal.relay) {
      if (!written_at(inputs.stamps()[index_of(*signal.relay)])) {
        inputs.set(index_of(*signal.relay), initial, SlotTable::unwritten);
      }
      signal.word = &inputs.words()[inputs[index_of(*signal.relay)].offset];
    }
  }
}

void Signals::declare_routes(Routes::Bus& bus) const {
  for (std::size_t index = 0; index < signals_.size(); ++index) {
    const auto& plan = ways_[index].plan;
    bus.messages.push_back({.source = plan.source,
                            .copy = signals_[index].copy,
                            .destinations = plan.destinations,
                            .real_sender = plan.real_sender,
                            .real_receiver = plan.real_receiver,
                            .relay = signals_[index].relay,
                            .cycle = plan.cycle,
                            .transit = plan.transit,
                            .is_sent_on_change = plan.is_sent_on_change});
  }
}

void Signals::take_command(InputId relay) noexcept {
  simulation_.commands.take(relay);
}

void Signals::note_misfit(SignalId id, const Number& value) noexcept {
  simulation_.notices.warn(saturated_in_message, ways_[index_of(id)].plan.name,
                           {.numbers = {real_of(value)}});
}

void Signals::deliver_with_care(SignalId id, const Number& value) noexcept {
  const auto& signal = signals_[index_of(id)];
  const auto& [plan, to_message, to_port, wires] = ways_[index_of(id)];
  const auto [arrived, fits] = value_for(signal.type, converted(value, to_port));
  if (!fits) {
    simulation_.notices.warn(saturated_in_copy, plan.name, {.numbers = {real_of(value)}});
  }
  simulation_.parameters.write(signal.copy, arrived, departure_);
  for (const auto input : plan.destinations) {
    simulation_.commands.carry(input, arrived, departure_, !signal.relay);
  }
  for (const auto& wire : wires) {
    simulation_.wiring.carry(wire);  // The range is checked once a tick, with all the wires.
  }
  bus_.after_message(departure_, simulation_.scheduler.now());
}

Value Signals::as_carried(SignalId id, const Value& value) const noexcept {
  const auto type = signals_[index_of(id)].type;
  const auto& [plan, to_message, to_port, wires] = ways_[index_of(id)];
  Word word = 0;
  encode(value, &word);
  const auto sent = converted(number_in(type, word), to_message);
  return value_for(type, converted(plan.as_carried(sent), to_port)).value;
}

void Signals::transfer(StateArchive& archive) {
  for (auto& signal : signals_) {
    archive(signal.taken);
  }
  archive(departure_);
}

void Signals::drop_commands() noexcept {
  auto& commands = simulation_.commands;
  for (const auto relay : unsent_) {
    if (commands.pending()[index_of(relay)] != 0) {
      commands.take(relay);
      simulation_.notices.warn(command_for_real_sender, commands.defining_slot(relay).port.name);
    }
  }
}

}  // namespace orrery
