#include "orrery/bus/mapped_values.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery::mil1553 {
namespace {

constexpr WarningKind saturated_in_words{
    "saturated", [](std::string_view name, const Evidence& evidence) {
      return fmt::format(
          "{} is {}, which does not fit its encoding on {}; the nearest that does "
          "was sent",
          name, format_real(evidence.numbers[0]), evidence.words[0]);
    }};

constexpr WarningKind saturated_in_port{
    "saturated", [](std::string_view name, const Evidence& evidence) {
      return fmt::format("{} carried a value that {} cannot hold; it has the nearest that it can",
                         evidence.words[0], name);
    }};

constexpr WarningKind unsent_command{
    "unsent_command", [](std::string_view name, const Evidence& evidence) {
      return fmt::format(
          "{} was commanded, but it is reached only over {}, whose controller makes "
          "its own messages",
          name, evidence.words[0]);
    }};

Checked<> check_is_number(std::string_view key, const Slot& port) {
  if (port.port.type == ValueType::text) {
    return flaw(key, quoted(port.port.name) + " is a string; a bus carries float, int and bool");
  }
  return {};
}

/// The wiring's own errors speak of wires.
std::string explain_missing_port(const Error& error, const std::string& name, bool is_other_kind,
                                 std::string_view advice) {
  return is_other_kind ? fmt::format("{} {}", quoted(name), advice) : error.message;
}

}  // namespace

Checked<> MappedValues::bind(const ParameterMapping& mapping, const MessageLayout::Place& place,
                             TerminalSet real_terminals) {
  fields_.resize(layout_.messages().size());
  auto& commands = simulation_.commands;
  if (place.message->is_transmit) {
    auto bound = bind_output(mapping, place);
    if (!bound || !mapping.to || mapping.to->parameter.empty()) {
      return bound;
    }
    return bind_input("to.parameter", mapping.to->parameter, *place.received, place.word,
                      mapping.encoding)
        .map([&](const Field* field) {
          for (const auto& sink : field->sinks) {
            commands.mark_wired(sink.input);
          }
        });
  }
  return bind_input("parameter", mapping.parameter, *place.message, place.word, mapping.encoding)
      .and_then([&](Field* field) -> Checked<> {
        std::vector<InputId> ports;
        for (const auto& sink : field->sinks) {
          ports.push_back(sink.input);
        }
        const auto name = slot_name(mapping.rt, *field->port);
        if (commands.find(name)) {
          return flaw("parameter", "there is already an IN port called " + quoted(name));
        }
        field->relay = relays_.emplace_back(*commands.declare_relay(
            ports, name, bus_id_, carrier_of(*field, mapping.rt, real_terminals)));
        field->source = commands.slots()[index_of(*field->relay)].offset;
        return {};
      });
}

Checked<> MappedValues::bind_output(const ParameterMapping& mapping,
                                    const MessageLayout::Place& place) {
  const auto& wiring = simulation_.wiring;
  const auto source = wiring.find_source(mapping.parameter);
  if (!source) {
    return flaw("parameter",
                explain_missing_port(source.error(), mapping.parameter,
                                     wiring.find_ports(mapping.parameter).has_value(),
                                     "is an IN port, and a terminal transmits an OUT port; did you "
                                     "mean the direction BC_to_RT?"));
  }
  const auto& port = simulation_.parameters.slots()[index_of(*source)];
  if (auto checked = check_is_number("parameter", port); !checked) {
    return checked;
  }
  const auto name = slot_name(mapping.rt, port);
  if (!copies_.contains(name)) {
    const auto copy = simulation_.parameters.declare({.name = name,
                                                      .type = port.port.type,
                                                      .unit = port.unit(),
                                                      .unit_definition = port.port.unit_definition,
                                                      .is_difference = port.port.is_difference,
                                                      .labels = port.labels()},
                                                     bus_id_);
    if (!copy) {
      return flaw("parameter", copy.error().message);
    }
    copies_[name] = *copy;
    simulation_.nan_watch.note_copy(*copy, *source);
  }
  terminals_of_equipment_[port.model_id] |= 1U << mapping.rt;
  fields_[place.message->index].push_back({.codec = Codec(mapping.encoding, port.port.type),
                                           .word = place.word,
                                           .port = &port,
                                           .source = port.offset,
                                           .copy = copies_[name]});
  return {};
}

Checked<MappedValues::Field*> MappedValues::bind_input(std::string_view key,
                                                       const std::string& name,
                                                       const MappedMessage& message, unsigned word,
                                                       const WordEncoding& encoding) {
  const auto& commands = simulation_.commands;
  const auto inputs = simulation_.wiring.find_ports(name);
  if (!inputs) {
    return flaw(key, explain_missing_port(inputs.error(), name,
                                          simulation_.wiring.find_source(name).has_value(),
                                          "is an OUT port, and a terminal receives into an IN "
                                          "port; did you mean the direction RT_to_BC?"));
  }
  const auto& first = commands.slots()[index_of(inputs->front())];
  if (auto checked = check_is_number(key, first); !checked) {
    return tl::unexpected(checked.error());
  }
  Field field{Codec(encoding, first.port.type), word, &first};
  for (const auto input : *inputs) {
    const auto& port = commands.slots()[index_of(input)];
    if (commands.entrance(input) != input || commands.is_wired(input)) {
      return flaw(key, fmt::format("{} of {} already has a mapping or a wire; an IN port takes one",
                                   quoted(port.port.name), port.model_id));
    }
    if (message.rt != broadcast_address) {
      terminals_of_equipment_[port.model_id] |= 1U << message.rt;
    }
    field.sinks.push_back({input, 1U << message.rt});
  }
  return &fields_[message.index].emplace_back(std::move(field));
}

std::string MappedValues::slot_name(unsigned rt, const Slot& port) const {
  return fmt::format("{}.rt{}.{}", bus_id_, rt, port.port.name);
}

Carrier MappedValues::carrier_of(const Field& field, unsigned rt, TerminalSet real) const {
  const TerminalSet reached = rt == broadcast_address ? real : real & (1U << rt);
  return {reached != 0 ? fmt::format("{}.rt{}", bus_id_, std::countr_zero(reached)) : "",
          [codec = field.codec](const Value& value) {
            Word word = 0;
            encode(value, &word);
            return codec.fits(word);
          }};
}

void MappedValues::seal() {
  for (const auto& message : layout_.messages()) {
    for (auto& field : fields_[message.index]) {
      for (auto& sink : field.sinks) {
        if (message.rt == broadcast_address) {
          const auto& owner = simulation_.commands.slots()[index_of(sink.input)].model_id;
          const auto known = terminals_of_equipment_.find(owner);
          sink.terminals = known != terminals_of_equipment_.end() ? known->second : ~0U;
        }
      }
    }
  }
  const auto& parameters = simulation_.parameters.slots();
  for (const auto& wire : simulation_.wiring.wires()) {
    if (parameters[index_of(wire.from)].model_id == bus_id_) {
      wires_from_copies_.push_back(wire);
    }
  }
  std::set<InputId> wired;
  for (const auto& wire : simulation_.wiring.wires()) {
    wired.insert(wire.to);
  }
  for (const auto relay : relays_) {
    if (!wired.contains(relay)) {
      unwired_relays_.push_back(relay);
    }
  }
}

void MappedValues::adopt_initial_values() noexcept {
  auto& commands = simulation_.commands;
  auto& slots = commands.slots();
  for (const auto relay : unwired_relays_) {
    if (!written_at(slots.stamps()[index_of(relay)])) {
      slots.words()[slots[index_of(relay)].offset] =
          slots.words()[commands.defining_slot(relay).offset];
    }
  }
}

void MappedValues::pack(const MappedMessage& message, DataBuffer& words) noexcept {
  auto& commands = simulation_.commands;
  const auto store =
      message.is_transmit ? simulation_.parameters.slots().words() : commands.slots().words();
  words = {};
  for (const auto& field : fields_[message.index]) {
    const auto value = store[field.source];
    if (!field.codec.put(value, std::span(words).subspan(field.word))) {
      simulation_.notices.warn(saturated_in_words, field.port->port.name,
                               {.numbers = {field.codec.number_in(value)}, .words = {bus_id_}});
      if (field.codec.is_default() && field.codec.type() == ValueType::integer) {
        changed_integer_ = field.port;
      }
    }
    if (field.relay && commands.pending()[index_of(*field.relay)] != 0) {
      commands.take(*field.relay);
    }
  }
}

void MappedValues::refuse_changed_integers() const {
  if (changed_integer_ != nullptr) {
    throw Interruption(
        fmt::format("{} has a value that float32, the default encoding of {}, changes; give its "
                    "mapping an encoding, such as int32 or int64",
                    changed_integer_->port.name, bus_id_));
  }
}

void MappedValues::unpack(const Message& message, TerminalSet takers, SimTime t,
                          bool was_packed) noexcept {
  const auto data = message.data();
  const auto first = message.command();
  const auto transmit = message.is_rt_to_rt ? CommandWord{message.words[1]} : first;
  if (transmit.is_transmit() && message.errors == 0) {
    for (const auto& field : fields_at(transmit)) {
      if (lies_within(field, data)) {
        simulation_.parameters.write(field.copy, value_in(field, data), t);
        has_fresh_copies_ = true;
      }
    }
  }
  if (first.is_transmit()) {
    return;
  }
  takers &= ~(message.is_rt_to_rt ? 1U << transmit.address() : 0U);
  for (const auto& field : fields_at(first)) {
    for (const auto& sink : field.sinks) {
      if ((sink.terminals & takers) != 0 && lies_within(field, data)) {
        simulation_.commands.carry(sink.input, value_in(field, data), t, !was_packed);
      }
    }
  }
}

void MappedValues::forward_copies() noexcept {
  if (!std::exchange(has_fresh_copies_, false)) {
    return;
  }
  for (const auto& wire : wires_from_copies_) {
    simulation_.wiring.carry(wire);  // The range is checked once a tick, with all the wires.
  }
}

void MappedValues::drop_commands() noexcept {
  auto& commands = simulation_.commands;
  for (const auto relay : relays_) {
    if (commands.pending()[index_of(relay)] != 0) {
      commands.take(relay);
      simulation_.notices.warn(unsent_command, commands.defining_slot(relay).port.name,
                               {.words = {bus_id_}});
    }
  }
}

std::vector<MappedField> MappedValues::mapped_fields() const {
  std::vector<MappedField> all;
  for (const auto& message : layout_.messages()) {
    for (const auto& field : fields_[message.index]) {
      all.push_back({CommandWord::make(message.rt, message.is_transmit, message.sa, 0), field.word,
                     field.codec.encoding(), field.codec.type(), field.port->port.name,
                     std::string(field.port->unit())});
    }
  }
  return all;
}

std::span<const MappedValues::Field> MappedValues::fields_at(CommandWord command) const noexcept {
  const auto* message = layout_.find(command);
  return message != nullptr ? std::span(fields_[message->index]) : std::span<const Field>();
}

Value MappedValues::value_in(const Field& field, std::span<const std::uint16_t> data) noexcept {
  const auto [word, fits] = field.codec.get(data.subspan(field.word));
  if (!fits) {
    simulation_.notices.warn(saturated_in_port, field.port->port.name, {.words = {bus_id_}});
  }
  return orrery::decode(field.codec.type(), &word);
}

}  // namespace orrery::mil1553
