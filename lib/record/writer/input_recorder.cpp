#include "orrery/writer/input_recorder.hpp"

#include <algorithm>

#include "orrery/writer/journal.hpp"

namespace orrery {
namespace {

constexpr std::size_t pieces_per_wake = 1024;

/// Half a second of a thousand values at 1 kHz, where there is a bench to bring that many.
std::size_t input_pieces_for(const SimulationMaster& master) {
  const bool has_bench = !master.links().empty() || !master.simulation().bench.devices().empty();
  return has_bench ? 32'768 : 2048;
}

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

}  // namespace

InputRecorder::InputRecorder(Journal& journal)
    : journal_(journal),
      master_(journal.master()),
      simulation_(master_.simulation()),
      ring_(input_pieces_for(master_)) {}

template <class Field>
void InputRecorder::put(const Field& field) noexcept {
  if constexpr (is_optional<Field>) {
    field ? put(*field) : put(false);
  } else if constexpr (std::is_same_v<Field, Value>) {
    std::visit([this](const auto& value) { this->put(value); }, field);
  } else if constexpr (std::is_same_v<Field, SimTime>) {
    put(field.time_since_epoch());
  } else if constexpr (std::is_same_v<Field, Duration>) {
    put(field.count());
  } else if constexpr (std::is_same_v<Field, bool>) {
    put_number(InputTag::boolean, field ? 1 : 0, 1);
  } else if constexpr (std::is_same_v<Field, double>) {
    put_number(InputTag::real, std::bit_cast<std::uint64_t>(field), 8);
  } else if constexpr (std::is_integral_v<Field> || std::is_enum_v<Field>) {
    put_number(InputTag::integer, static_cast<std::uint64_t>(field), 8);
  } else if constexpr (std::is_convertible_v<Field, std::string_view>) {
    put_number(InputTag::text, field.size(), 4);
    put_bytes(field);
  } else {
    put(field.view());
  }
}

template <class... Fields>
void InputRecorder::begin(std::string_view kind, const Fields&... fields) noexcept {
  put(simulation_.scheduler.now());
  put(master_.ticks());
  put(source_);
  put(kind);
  (put(fields), ...);
}

template <class Id>
void InputRecorder::write_values(std::string_view kind, std::span<const Id> ids,
                                 const SlotTable& slots, std::span<const Value> values) noexcept {
  const auto named = std::span(lists_).first(std::min(lists_named_, lists_.size()));
  auto list = static_cast<std::size_t>(std::ranges::find(named, ids.data()) - named.begin());
  if (list == named.size()) {
    list = lists_named_++ % lists_.size();
    lists_[list] = ids.data();
    begin(input_kind::names, list);
    for (const auto id : ids) {
      put(slots[index_of(id)].model_id);
      put(slots[index_of(id)].port.name);
    }
    finish();
  }
  begin(kind, list);
  for (const auto& value : values) {
    put(value);
  }
}

bool InputRecorder::see(const Input& input, const Admission& admission) noexcept {
  source_ = input.source.view();
  std::visit([&](const auto& action) { write(action, admission); }, input.action);
  finish();
  return !has_failed_;
}

bool InputRecorder::see(const Response& response) noexcept {
  source_ = response.source;
  begin(input_kind::response, response.topic, response.ordinal, response.text);
  for (const auto number : response.numbers) {
    put(number);
  }
  finish();
  return !has_failed_;
}

void InputRecorder::write(const Injection& injection, const Admission& /*admission*/) noexcept {
  const auto& [target, value] = injection.command;
  begin(input_kind::inject, simulation_.commands.name(target), value, injection.at);
}

void InputRecorder::write(const EventCreation& creation, const Admission& admission) noexcept {
  begin(input_kind::schedule, *simulation_.services[creation.service].name, creation.cycle_time,
        creation.delta_time, admission.event);
}

void InputRecorder::write(const EventDeletion& deletion, const Admission& /*admission*/) noexcept {
  begin(input_kind::unschedule, deletion.event);
}

void InputRecorder::write(const ServiceCall& call, const Admission& /*admission*/) noexcept {
  begin(input_kind::call, *simulation_.services[call.service].name);
}

void InputRecorder::write(const FaultInjection& injection, const Admission& admission) noexcept {
  const auto& fault = injection.fault;
  begin(input_kind::fault, fault.target, fault.kind, fault.line, fault.value, injection.at,
        injection.duration, admission.fault, fault.effect.value, fault.effect.word);
}

void InputRecorder::write(const FaultClearing& clearing, const Admission& /*admission*/) noexcept {
  begin(input_kind::clear, clearing.fault);
}

void InputRecorder::write(const Uplink& uplink, const Admission& /*admission*/) noexcept {
  // NOLINTNEXTLINE(*-reinterpret-cast): a text of a record is any bytes.
  const std::string_view packet(reinterpret_cast<const char*>(uplink.bytes.data()), uplink.size);
  begin(input_kind::uplink, *simulation_.services[uplink.receiver].name, packet);
}

void InputRecorder::write(const Delivery& delivery, const Admission& /*admission*/) noexcept {
  write_values(input_kind::delivery, delivery.ports, simulation_.commands.slots(), delivery.values);
}

void InputRecorder::write(const Readings& readings, const Admission& /*admission*/) noexcept {
  write_values(input_kind::readings, readings.parameters, simulation_.parameters.slots(),
               readings.values);
}

void InputRecorder::write(const Halt& halt, const Admission& /*admission*/) noexcept {
  begin(input_kind::halt, halt.reason, halt.has_failed, halt.is_within_instant);
}

void InputRecorder::put_number(InputTag tag, std::uint64_t number, std::size_t size) noexcept {
  std::array<char, 9> bytes{static_cast<char>(tag)};
  for (std::size_t index = 0; index < 8; ++index) {
    bytes[1 + index] = static_cast<char>(number >> (8 * index));
  }
  put_bytes({bytes.data(), 1 + size});
}

void InputRecorder::put_bytes(std::string_view bytes) noexcept {
  while (!bytes.empty() && claim()) {
    const auto copied =
        bytes.copy(piece_->bytes.data() + piece_->size, piece_->bytes.size() - piece_->size);
    piece_->size = static_cast<std::uint8_t>(piece_->size + copied);
    bytes.remove_prefix(copied);
  }
}

void InputRecorder::finish() noexcept {
  put_number(InputTag::end, 0, 0);
  if (!has_failed_) {
    piece_->is_last = true;
    commit();
    ++count_;
  }
}

void InputRecorder::commit() noexcept {
  piece_ = nullptr;
  ring_.commit();
  // A paced thread makes no system call: the journal polls.
  if (++pieces_ % pieces_per_wake == 0 && !journal_.is_paced()) {
    journal_.wake();
  }
}

/// Makes `piece_` one that has room.
bool InputRecorder::claim() noexcept {
  if (piece_ != nullptr && piece_->size < piece_->bytes.size()) {
    return true;
  }
  if (piece_ != nullptr) {
    commit();
  }
  const auto has_room = [this] { return !ring_.claim().empty(); };
  has_failed_ =
      has_failed_ || !(has_room() || (journal_.has_started() && journal_.wait_until(has_room)));
  if (!has_failed_) {
    piece_ = ring_.claim().data();
    piece_->size = 0;
    piece_->is_last = false;
  }
  return !has_failed_;
}

std::string_view InputRecorder::take() {
  if (std::exchange(is_taken_whole_, false)) {
    taken_.clear();
  }
  while (!is_taken_whole_ && !ring_.front().empty()) {
    const auto& piece = ring_.front().front();
    taken_.append(piece.bytes.data(), piece.size);
    is_taken_whole_ = piece.is_last;
    ring_.release();
  }
  return is_taken_whole_ ? std::string_view(taken_) : std::string_view();
}

}  // namespace orrery
