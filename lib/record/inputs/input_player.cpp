#include "orrery/inputs/input_player.hpp"

#include <algorithm>

#include "orrery/core/text.hpp"
#include "orrery/inputs/input_kinds.hpp"

namespace orrery {
namespace {

/// An instant that failed gets its chance to fail again.
SimTime due_time_of(const InputRecord& record) {
  const bool is_within_instant =
      is_a<Halt>(record) && fields_of<StoredInput<Halt>>(record).is_within_instant;
  return is_within_instant ? after(record.time, Duration(1)) : record.time;
}

}  // namespace

InputPlayer::InputPlayer(const RunReader& file, SimulationMaster& master, std::uint64_t skipped,
                         std::uint64_t last)
    : reader_(file), master_(master), playback_{master}, last_(last) {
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
    master_.steering().stop(stop_reason_);
  }
}

bool InputPlayer::has_inputs_left() const {
  const auto is_input = [](const InputRecord& record) { return !is_a<Halt>(record); };
  return (ahead_ && is_input(*ahead_)) || std::ranges::any_of(inputs_, is_input);
}

void InputPlayer::after_tick() {
  while (!inputs_.empty() && is_a<Readings>(inputs_.front()) && is_due(inputs_.front())) {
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
  for (auto record = responses_.begin(); record != responses_.end() && record->time <= now();
       ++record) {
    if (record->source != question.source) {
      continue;
    }
    auto response = fields_of<StoredInput<Response>>(*record);
    if (response.topic == question.topic && response.ordinal == question.ordinal) {
      answered_block_ = record->block;
      answered_numbers_ = std::move(*response.numbers.storage);
      responses_.erase(record);
      return Response{question.source, question.topic, question.ordinal, answered_numbers_,
                      response.text};
    }
  }
  return std::nullopt;
}

void InputPlayer::read_next() {
  ahead_ = reader_.next();
  if (reader_.count() > last_) {
    ahead_.reset();
  }
}

void InputPlayer::read_up_to(SimTime time) noexcept {
  while (ahead_ && ahead_->time <= time) {
    (is_a<Response>(*ahead_) ? responses_ : inputs_).push_back(std::move(*ahead_));
    read_next();
  }
  // A simulation that has taken another course leaves some unasked for.
  while (!responses_.empty() && responses_.front().time < now()) {
    responses_.pop_front();
  }
}

bool InputPlayer::is_due(const InputRecord& record) const {
  const auto time = due_time_of(record);
  return time < now() || (time == now() && record.ticks <= master_.executive().ticks());
}

void InputPlayer::admit_next() {
  const auto record = std::move(inputs_.front());
  inputs_.pop_front();
  if (is_a<Halt>(record)) {
    const auto halt = fields_of<StoredInput<Halt>>(record);
    has_ended_run_ = true;
    has_failed_from_outside_ = halt.has_failed && !halt.is_within_instant;
  }
  playback_.source = SourceId(record.source);
  std::optional<Result<Admission>> played;
  with_kind_of(record, [&]<class Kind>() {
    if constexpr (requires { &Kind::play; }) {
      played = fields_of<Kind>(record).play(playback_);
    }
  });
  if ((!played || !*played) && !has_ended(master_.state()) && refused_++ == 0) {
    first_refusal_ =
        fmt::format("at {} s, {} {}: {}", format_seconds(record.time), printable(record.source),
                    record.describe(),
                    played ? played->error().message
                           : "this release does not know that kind of input; upgrade it");
  }
}

}  // namespace orrery
