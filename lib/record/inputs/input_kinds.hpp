#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "orrery/data/labelled_value.hpp"
#include "orrery/inputs/input_fields.hpp"
#include "orrery/inputs/playback.hpp"
#include "orrery/sim/bus.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery {

struct InputTraits {
  std::string_view kind;      ///< As it is stored.
  std::string_view method{};  ///< How the names of the socket methods that make it begin.
  bool has_list = false;      ///< Its first field is a list's number, and the others are values.
};

/// One kind of input as a run file holds it. Each alternative of Input::action has one, with:
///
///   fields()    Its fields in their stored order, for writing and for reading.
///   of()        Makes it from what the run has admitted. It may not allocate.
///   play()      Finds its names in a simulation, and admits it there.
///   describe()  Says what happened.
///   is_action() Only if that depends on the record. Else, all but a list of values are actions.
template <class Action>
struct StoredInput;

/// " at 1.5 s", or nothing.
template <class Time>
std::string time_clause(std::string_view word, const std::optional<Time>& time) {
  return time ? fmt::format(" {} {} s", word, format_seconds(*time)) : "";
}

template <>
struct StoredInput<Injection> {
  static constexpr InputTraits traits{"inject", "inject"};
  std::string_view name;
  Value value;
  std::optional<SimTime> at;

  void fields(auto& code) { code(name, value, at); }

  static StoredInput of(const Injection& injection, auto& recorder) {
    const auto& [target, given] = injection.command;
    return {recorder.simulation().commands.name(target), given, injection.at};
  }

  Result<Admission> play(Playback& playback) const {
    return playback.simulation.find_command(name)
        .and_then([&](CommandId id) { return playback.simulation.commands.prepare(id, value); })
        .and_then([&](const Command& command) {
          return playback.admit(Injection{command, at});
        });
  }

  [[nodiscard]] std::string describe(const LabelSource& source = {}) const {
    const auto* labels = source ? source(std::string(name)) : nullptr;
    return fmt::format("set {} to {}{}", name,
                       labels != nullptr ? format_value(value, *labels) : format_value(value),
                       time_clause("at", at));
  }
};

template <>
struct StoredInput<EventCreation> {
  static constexpr InputTraits traits{"schedule", "events.schedule"};
  std::string_view service;
  Duration cycle{};
  Duration delta{};
  EventId event{};

  void fields(auto& code) { code(service, cycle, delta, event); }

  static StoredInput of(const EventCreation& creation, auto& recorder) {
    return {*recorder.simulation().services[creation.service].name, creation.cycle_time,
            creation.delta_time, recorder.admission().event};
  }

  Result<Admission> play(Playback& playback) const {
    auto admission = playback.simulation.services.find(service).and_then([&](ServiceId id) {
      return playback.admit(EventCreation{id, cycle, delta});
    });
    if (admission) {
      playback.events.note(event, admission->event);
    }
    return admission;
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format(
        "scheduled {} as event {} in {} s{}", service, fmt::underlying(event),
        format_seconds(delta),
        cycle != Duration::zero() ? time_clause("and then every", std::optional(cycle)) : "");
  }
};

template <>
struct StoredInput<EventDeletion> {
  static constexpr InputTraits traits{"unschedule", "events.delete"};
  EventId event{};

  void fields(auto& code) { code(event); }

  static StoredInput of(const EventDeletion& deletion, auto& /*recorder*/) {
    return {deletion.event};
  }

  Result<Admission> play(Playback& playback) const {
    return playback.admit(EventDeletion{playback.events(event)});
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("deleted event {}", fmt::underlying(event));
  }
};

template <>
struct StoredInput<ServiceCall> {
  static constexpr InputTraits traits{"call", "services.call"};
  std::string_view service;

  void fields(auto& code) { code(service); }

  static StoredInput of(const ServiceCall& call, auto& recorder) {
    return {*recorder.simulation().services[call.service].name};
  }

  Result<Admission> play(Playback& playback) const {
    return playback.simulation.services.find(service).and_then(
        [&](ServiceId id) { return playback.admit(ServiceCall{id}); });
  }

  [[nodiscard]] std::string describe() const { return fmt::format("called {}", service); }

  /// The others are a device's interrupts.
  static bool is_action(const InputRecord& record) { return record.is_requested(); }
};

template <>
struct StoredInput<FaultInjection> {
  static constexpr InputTraits traits{"fault", "faults.inject"};
  std::string_view target;
  std::string_view kind;
  std::string_view line;
  std::string_view value;  ///< Only as far as it is shown. `number` and `word` are exact.
  std::optional<SimTime> at;
  std::optional<Duration> duration;
  FaultId id{};
  std::optional<double> number;
  std::optional<std::uint64_t> word;

  void fields(auto& code) { code(target, kind, line, value, at, duration, id, number, word); }

  static StoredInput of(const FaultInjection& injection, auto& recorder) {
    const auto& fault = injection.fault;
    return {.target = fault.target.view(),
            .kind = fault.kind.view(),
            .line = fault.line.view(),
            .value = fault.value.view(),
            .at = injection.at,
            .duration = injection.duration,
            .id = recorder.admission().fault,
            .number = fault.effect.value,
            .word = fault.effect.word};
  }

  Result<Admission> play(Playback& playback) const {
    const auto given = [](std::string_view text) {
      return text.empty() ? std::nullopt : std::optional(std::string(text));
    };
    auto admission =
        playback.simulation.faults
            .prepare({std::string(target), std::string(kind), given(line), given(value)})
            .and_then([&](Fault fault) {
              fault.effect.value = number.value_or(fault.effect.value);
              if (word && fault.effect.word) {
                fault.effect.word = word;
              }
              return playback.admit(FaultInjection{fault, at, duration});
            });
    if (admission) {
      playback.faults.note(id, admission->fault);
    }
    return admission;
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("injected fault {}: {}{}{} on {}{}{}{}{}", fmt::underlying(id), kind,
                       value.empty() ? "" : " of ", value, target, line.empty() ? "" : " line ",
                       line, time_clause("at", at), time_clause("for", duration));
  }
};

template <>
struct StoredInput<FaultClearing> {
  static constexpr InputTraits traits{"clear", "faults.clear"};
  std::optional<FaultId> fault;

  void fields(auto& code) { code(fault); }

  static StoredInput of(const FaultClearing& clearing, auto& /*recorder*/) {
    return {clearing.fault};
  }

  Result<Admission> play(Playback& playback) const {
    return playback.admit(fault ? FaultClearing{playback.faults(*fault)} : FaultClearing{});
  }

  [[nodiscard]] std::string describe() const {
    return fault ? fmt::format("cleared fault {}", fmt::underlying(*fault)) : "cleared all faults";
  }
};

template <>
struct StoredInput<Uplink> {
  static constexpr InputTraits traits{"uplink", "packets."};
  std::string_view receiver;
  std::string_view packet;

  void fields(auto& code) { code(receiver, packet); }

  static StoredInput of(const Uplink& uplink, auto& recorder) {
    return {*recorder.simulation().services[uplink.receiver].name,
            {reinterpret_cast<const char*>(uplink.bytes.data()), uplink.size}};
  }

  Result<Admission> play(Playback& playback) const {
    if (packet.size() > Uplink::capacity) {
      return failure("the packet is too long");
    }
    const auto service = playback.simulation.services.find(receiver);
    if (!service) {
      return failure("the equipment that took it is not in the scenario");
    }
    Uplink uplink{*service, static_cast<std::uint32_t>(packet.size())};
    std::ranges::copy(packet, uplink.bytes.begin());
    return playback.admit(uplink);
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("sent the telecommand {:02x}",
                       fmt::join(std::vector<std::uint8_t>(packet.begin(), packet.end()), ""));
  }
};

template <>
struct StoredInput<Transmission> {
  static constexpr InputTraits traits{"transmission", "bus.send"};
  std::string_view bus;
  std::int64_t address = 0;
  bool is_from_unit = false;
  std::string_view bytes;

  void fields(auto& code) { code(bus, address, is_from_unit, bytes); }

  static StoredInput of(const Transmission& sent, auto& recorder) {
    return {recorder.simulation().buses[sent.bus]->model_id(), sent.address, sent.is_from_unit,
            sent.data()};
  }

  Result<Admission> play(Playback& playback) const {
    const auto& buses = playback.simulation.buses;
    const auto found = std::ranges::find(buses, bus, &Bus::model_id);
    if (found == buses.end() || bytes.size() > Transmission::capacity) {
      return failure("the scenario has no bus that takes it");
    }
    Transmission sent{static_cast<std::size_t>(found - buses.begin()),
                      static_cast<std::uint32_t>(address), is_from_unit,
                      static_cast<std::uint32_t>(bytes.size())};
    std::ranges::copy(bytes, sent.bytes.begin());
    return playback.admit(sent);
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("sent {} on {}{}", in_hexadecimal(bytes), bus,
                       address != 0 ? fmt::format(" with the address {:#x}", address) : "");
  }
};

/// A value for each name of a list.
struct ListedValues {
  std::int64_t list = 0;
  Tail<Value> values;
  InputRecord::Names names{};  ///< Of one that has been read.

  void fields(auto& code) { code(list, values); }

  [[nodiscard]] std::string enumerate(std::string text) const {
    for (std::size_t place = 0; names && place < names->size(); ++place) {
      text += fmt::format("{} {} = {}", place > 0 ? "," : "", (*names)[place].name,
                          format_value(values.items[place]));
    }
    return text;
  }
};

template <>
struct StoredInput<Delivery> : ListedValues {
  static constexpr InputTraits traits{.kind = "delivery", .has_list = true};

  static StoredInput of(const Delivery& delivery, auto& recorder) {
    const auto& slots = recorder.simulation().commands.slots();
    return {{recorder.list_of(delivery.ports, slots), {delivery.values}}};
  }

  Result<Admission> play(Playback& playback) const {
    const auto& slots = playback.simulation.commands.slots();
    const auto& [ids, places] = playback.ports.of(names, [&](const auto& wanted) {
      const auto slot = std::ranges::find_if(slots, [&](const Slot& other) {
        return other.port.name == wanted.name && other.model_id == wanted.model_id;
      });
      const auto id = static_cast<InputId>(slot - slots.begin());
      return slot != slots.end() ? std::optional(id) : std::nullopt;
    });
    playback.values.clear();
    for (const auto place : places) {
      playback.values.push_back(values.items[place]);
    }
    return playback.admit(Delivery{ids, playback.values});
  }

  [[nodiscard]] std::string describe() const { return enumerate("delivered"); }
};

template <>
struct StoredInput<Readings> : ListedValues {
  static constexpr InputTraits traits{.kind = "readings", .has_list = true};

  static StoredInput of(const Readings& readings, auto& recorder) {
    const auto& slots = recorder.simulation().parameters.slots();
    return {{recorder.list_of(readings.parameters, slots), {readings.values}}};
  }

  Result<Admission> play(Playback& playback) const {
    const auto& store = playback.simulation.parameters;
    const auto& [ids, places] =
        playback.parameters.of(names, [&](const auto& wanted) { return store.find(wanted.name); });
    playback.values.clear();
    for (std::size_t index = 0; index < ids.size(); ++index) {
      const auto type = store.slots()[index_of(ids[index])].port.type;
      playback.values.push_back(convert(values.items[places[index]], type).value_or(zero_of(type)));
    }
    return playback.admit(Readings{ids, playback.values});
  }

  [[nodiscard]] std::string describe() const { return enumerate("reported"); }
};

template <>
struct StoredInput<Halt> : Halt {
  static constexpr InputTraits traits{"halt"};

  void fields(auto& code) { code(reason, has_failed, is_within_instant); }

  static StoredInput of(const Halt& halt, auto& /*recorder*/) { return {halt}; }

  /// A failure within an instant is played after that instant, which has then not failed again.
  Result<Admission> play(Playback& playback) const {
    return playback.admit(is_within_instant
                              ? Halt{.reason = "stopped where the recorded run failed"}
                              : Halt{.has_failed = has_failed, .reason = reason});
  }

  [[nodiscard]] std::string describe() const {
    return (has_failed ? "the run failed: " : "") + std::string(reason);
  }
};

/// It is not played, but given when the simulation asks.
template <>
struct StoredInput<Response> {
  static constexpr InputTraits traits{"response"};
  std::string_view topic;
  std::int64_t ordinal = 0;
  std::string_view text;
  Tail<std::int64_t> numbers;

  void fields(auto& code) { code(topic, ordinal, text, numbers); }

  static StoredInput of(const Response& response) {
    return {response.topic, response.ordinal, response.text, {response.numbers}};
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("{}:{}{}{}{}", topic, text.empty() ? "" : " ", text,
                       numbers.items.empty() ? "" : " ", fmt::join(numbers.items, " "));
  }

  /// A time-out, a refusal, a card that was lost. Beside numbers, the text is a device's bytes,
  /// unless they count a wait's polls.
  [[nodiscard]] bool is_action(const InputRecord& /*record*/) const {
    return !text.empty() && (numbers.items.empty() || topic == "wait");
  }
};

template <class Action>
bool is_a(const InputRecord& record) {
  return record.kind == StoredInput<Action>::traits.kind;
}

/// `Kind` is the record's StoredInput.
template <class Kind>
Kind fields_of(const InputRecord& record) {
  Kind kind{};
  FieldDecoder decoder(record.fields);
  kind.fields(decoder);
  if constexpr (Kind::traits.has_list) {
    kind.names = record.names;
  }
  return kind;
}

/// Calls `visit<Kind>()` with the record's StoredInput, unless that is of a later release.
void with_kind_of(const InputRecord& record, const auto& visit) {
  const auto try_each = [&]<class... Actions>(std::type_identity<std::variant<Actions...>>) {
    ((is_a<Actions>(record) ? visit.template operator()<StoredInput<Actions>>() : void()), ...);
  };
  try_each(std::type_identity<decltype(Input::action)>());
  try_each(std::type_identity<std::variant<Response>>());
}

inline InputTraits traits_of(const InputRecord& record) {
  InputTraits traits{record.kind};
  with_kind_of(record, [&]<class Kind>() { traits = Kind::traits; });
  return traits;
}

}  // namespace orrery
