#include "orrery/inputs/input_player.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/obc/ttc_equipment.hpp"

namespace orrery {
namespace {

bool is_failure_within_instant(const InputRecord& record) {
  return record.kind == input_kind::halt && record.get<bool>(2) == true;
}

/// An instant that failed gets its chance to fail again.
SimTime due_time_of(const InputRecord& record) {
  return is_failure_within_instant(record) ? after(record.time, Duration(1)) : record.time;
}

template <class Time>
std::optional<Time> time_in(const InputRecord& record, std::size_t index) {
  const auto count = record.get<std::int64_t>(index);
  return count ? std::optional(Time(Duration(*count))) : std::nullopt;
}

/// One that the scenario made keeps its number.
template <class Id>
Id renumbered(const std::map<std::int64_t, Id>& ids, std::int64_t recorded) {
  const auto found = ids.find(recorded);
  return found != ids.end() ? found->second : static_cast<Id>(recorded);
}

}  // namespace

InputPlayer::InputPlayer(const RunReader& file, SimulationMaster& master, std::uint64_t skipped,
                         std::uint64_t last)
    : reader_(file), master_(master), simulation_(master.simulation()), last_(last) {
  read_next();
  while (ahead_ && reader_.count() <= skipped) {
    read_next();
  }
}

void InputPlayer::before_instant() {
  read_up_to(now());
  while (!inputs_.empty() && is_due(inputs_.front()) && !has_ended(master_.state())) {
    admit_next();
  }
  if (!ahead_ && reader_.error() && !has_ended(master_.state())) {
    master_.admit({Halt{.has_failed = true, .reason = reader_.error()->message}, {}});
  } else if (now() >= stop_time_) {
    has_ended_run_ = true;
    master_.stop(stop_reason_);
  }
}

bool InputPlayer::has_inputs_left() const {
  const auto is_input = [](const InputRecord& record) { return record.kind != input_kind::halt; };
  return (ahead_ && is_input(*ahead_)) || std::ranges::any_of(inputs_, is_input);
}

void InputPlayer::after_tick() {
  while (!inputs_.empty() && inputs_.front().kind == input_kind::readings &&
         is_due(inputs_.front())) {
    admit_next();
  }
}

SimTime InputPlayer::next_time(SimTime limit) {
  read_up_to(limit);
  const auto due = std::min(inputs_.empty() ? never : due_time_of(inputs_.front()), stop_time_);
  return due > now() ? std::min(due, limit) : limit;
}

std::optional<Response> InputPlayer::answer(const Response& question) noexcept {
  read_up_to(now());
  const auto is_later = [this](const InputRecord& record) { return record.time > now(); };
  const auto found = std::ranges::find_if(responses_, [&](const InputRecord& record) {
    return is_later(record) ||
           (record.integer(1) == question.ordinal && record.text(0) == question.topic &&
            record.source == question.source);
  });
  if (found == responses_.end() || is_later(*found)) {
    return std::nullopt;
  }
  response_ = std::move(*found);
  responses_.erase(found);
  numbers_.clear();
  for (std::size_t index = 3; index < response_.fields.size(); ++index) {
    numbers_.push_back(response_.integer(index));
  }
  return Response{question.source, question.topic, question.ordinal, numbers_, response_.text(2)};
}

void InputPlayer::read_next() {
  ahead_ = reader_.next();
  if (reader_.count() > last_) {
    ahead_.reset();
  }
}

void InputPlayer::read_up_to(SimTime time) noexcept {
  while (ahead_ && ahead_->time <= time) {
    (ahead_->kind == input_kind::response ? responses_ : inputs_).push_back(std::move(*ahead_));
    read_next();
  }
  // A simulation that has taken another course leaves some unasked for.
  while (!responses_.empty() && responses_.front().time < now()) {
    responses_.pop_front();
  }
}

bool InputPlayer::is_due(const InputRecord& record) const {
  const auto time = due_time_of(record);
  return time < now() || (time == now() && record.ticks <= master_.ticks());
}

void InputPlayer::admit_next() {
  const auto record = std::move(inputs_.front());
  inputs_.pop_front();
  const auto admission = resolve(record).and_then([&](const Action& action) -> Result<Admission> {
    const auto admitted = master_.admit({action, SourceId(record.source)});
    return admitted ? Result<Admission>(*admitted) : failure(std::string(admitted.error()));
  });
  if (admission && record.kind == input_kind::schedule) {
    events_[record.integer(3)] = admission->event;
  } else if (admission && record.kind == input_kind::fault) {
    faults_[record.integer(6)] = admission->fault;
  } else if (!admission && !has_ended(master_.state()) && refused_++ == 0) {
    first_refusal_ =
        fmt::format("at {} s, {} {}: {}", format_seconds(record.time), printable(record.source),
                    record.describe(), admission.error().message);
  }
}

Result<InputPlayer::Action> InputPlayer::resolve(const InputRecord& record) {
  const auto kind = record.kind;
  if (kind == input_kind::delivery) {
    return resolve_delivery(record);
  }
  if (kind == input_kind::readings) {
    return resolve_readings(record);
  }
  if (kind == input_kind::inject) {
    return simulation_.find_command(record.text(0))
        .and_then([&](CommandId id) { return simulation_.commands.prepare(id, record.value(1)); })
        .map([&](const Command& command) -> Action {
          return Injection{command, time_in<SimTime>(record, 2)};
        });
  }
  if (kind == input_kind::call) {
    return simulation_.services.find(record.text(0)).map([](ServiceId service) -> Action {
      return ServiceCall{service};
    });
  }
  if (kind == input_kind::schedule) {
    return simulation_.services.find(record.text(0)).map([&](ServiceId service) -> Action {
      return EventCreation{service, Duration(record.integer(1)), Duration(record.integer(2))};
    });
  }
  if (kind == input_kind::unschedule) {
    return EventDeletion{renumbered(events_, record.integer(0))};
  }
  if (kind == input_kind::fault) {
    return resolve_fault(record);
  }
  if (kind == input_kind::clear) {
    const auto fault = record.get<std::int64_t>(0);
    return FaultClearing{fault ? std::optional(renumbered(faults_, *fault)) : std::nullopt};
  }
  if (kind == input_kind::uplink) {
    return resolve_uplink(record);
  }
  if (kind == input_kind::halt) {
    has_ended_run_ = true;
    if (is_failure_within_instant(record)) {
      return Halt{.reason = "stopped where the recorded run failed"};
    }
    has_failed_from_outside_ = record.get<bool>(1) == true;
    return Halt{.has_failed = has_failed_from_outside_, .reason = record.text(0)};
  }
  return failure("this release does not know that kind of input; upgrade it");
}

Result<InputPlayer::Action> InputPlayer::resolve_fault(const InputRecord& record) const {
  const auto given = [&](std::size_t index) {
    const std::string text(record.text(index));
    return text.empty() ? std::nullopt : std::optional(text);
  };
  return simulation_.faults
      .prepare({std::string(record.text(0)), std::string(record.text(1)), given(2), given(3)})
      .map([&](Fault fault) -> Action {
        // The value's text is kept only as far as it is shown.
        fault.effect.value = record.get<double>(7).value_or(fault.effect.value);
        if (const auto word = record.get<std::int64_t>(8); word && fault.effect.word) {
          fault.effect.word = static_cast<std::uint64_t>(*word);
        }
        return FaultInjection{fault, time_in<SimTime>(record, 4), time_in<Duration>(record, 5)};
      });
}

Result<InputPlayer::Action> InputPlayer::resolve_uplink(const InputRecord& record) const {
  const auto packet = record.text(1);
  if (packet.size() > Uplink::capacity) {
    return failure("the packet is too long");
  }
  return TtcEquipment::find(simulation_).map([&](const TtcEquipment* ttc) -> Action {
    return ttc->uplink(std::vector<std::uint8_t>(packet.begin(), packet.end()));
  });
}

Result<InputPlayer::Action> InputPlayer::resolve_delivery(const InputRecord& record) {
  const auto& slots = simulation_.commands.slots();
  auto [entry, is_new] = ports_.try_emplace(record.names);
  auto& [ids, fields] = entry->second;
  for (std::size_t index = 0; is_new && index < record.names->size(); ++index) {
    const auto& wanted = (*record.names)[index];
    const auto slot = std::ranges::find_if(slots, [&](const Slot& other) {
      return other.port.name == wanted.name && other.model_id == wanted.model_id;
    });
    if (slot != slots.end()) {
      ids.push_back(static_cast<InputId>(slot - slots.begin()));
      fields.push_back(index + 1);
    }
  }
  values_.clear();
  for (const auto field : fields) {
    values_.push_back(record.value(field));
  }
  return Delivery{ids, values_};
}

/// A scenario on another bench has other parameters, and no use for these.
Result<InputPlayer::Action> InputPlayer::resolve_readings(const InputRecord& record) {
  const auto& parameters = simulation_.parameters;
  auto [entry, is_new] = parameters_.try_emplace(record.names);
  auto& [ids, fields] = entry->second;
  for (std::size_t index = 0; is_new && index < record.names->size(); ++index) {
    if (const auto id = parameters.find((*record.names)[index].name)) {
      ids.push_back(*id);
      fields.push_back(index + 1);
    }
  }
  values_.clear();
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const auto type = parameters.slots()[index_of(ids[index])].port.type;
    values_.push_back(convert(record.value(fields[index]), type).value_or(zero_of(type)));
  }
  return Readings{ids, values_};
}

}  // namespace orrery
