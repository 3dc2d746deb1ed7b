#include "orrery/replay/replay_check.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/run_file/outputs.hpp"
#include "orrery/run_file/sample_cursor.hpp"

namespace orrery {
namespace {

Departure departure_in(StreamDifference stream, std::int64_t tick) {
  return {.tick = tick,
          .time = stream.time,
          .since = tick,
          .cause = std::move(stream.sentence),
          .stream = std::move(stream.name)};
}

/// Of all the streams in which `check` finds a difference, the earliest first.
template <class Check>
std::optional<Departure> earliest(std::list<ReplayedStream>& streams, std::int64_t tick,
                                  Check check) {
  std::vector<StreamDifference> found;
  for (auto& stream : streams) {
    if (auto difference = check(stream)) {
      found.push_back(std::move(*difference));
    }
  }
  if (found.empty()) {
    return std::nullopt;
  }
  std::ranges::stable_sort(found, {}, &StreamDifference::time);
  for (const auto& other : std::span(found).subspan(1)) {
    found.front().sentence += "; " + other.sentence;
  }
  return departure_in(std::move(found.front()), tick);
}

}  // namespace

ReplayCheck::ReplayCheck(RunReader file, SimulationMaster& master, std::int64_t first_tick,
                         std::function<void()> on_departure)
    : file_(std::move(file)),
      end_(file_.info().end),
      is_complete_(file_.info().result == "completed"),
      master_(master),
      on_departure_(std::move(on_departure)),
      digests_(file_),
      checked_(first_tick) {
  read_marks_in_gaps();
  if (auto change = find_output_change(file_.info(), master)) {
    departure_ = {.tick = first_tick,
                  .time = file_.info().first_time,
                  .since = first_tick,
                  .models = std::move(change->models),
                  .cause = std::move(change->sentence)};
  }
  follow_streams();
  master.environment().observers.of_digests.push_back(this);
  master.environment().observers.of_ticks.push_back(this);
}

void ReplayCheck::follow_streams() {
  const auto& run = file_.info();
  // Format 1 does not tell the messages of arming from those of the run.
  const bool may_hold_arming =
      !run.has_stream_hashes && std::ranges::count(run.units, "device", &RecordedUnit::kind) > 0;
  const auto note_lone = [&](const std::string& name, std::string_view holder) {
    if (!departure_) {
      departure_ = departure_in(
          {name, run.first_time, fmt::format("only the {} has the stream {}", holder, name)},
          checked_);
    }
  };
  for (auto* stream : master_.simulation().streams) {
    const auto* recorded = run.find_stream(stream->name());
    if (may_hold_arming || (recorded == nullptr && !run.has_stream_hashes)) {
      unrecorded_streams_.push_back(stream->name());
    } else if (recorded != nullptr && stream->codec().reads(recorded->info)) {
      streams_.emplace_back(file_, *recorded, *stream, master_);
    } else if (recorded != nullptr) {
      unread_streams_.push_back(stream->name());
    } else {
      note_lone(stream->name(), "replay");
    }
  }
  for (const auto& recorded : run.streams) {
    if (!find_stream(master_.simulation(), recorded.info.name)) {
      note_lone(recorded.info.name, "recorded run");
    }
  }
}

std::optional<Error> ReplayCheck::error() const {
  auto first = error_ ? error_ : digests_.error();
  for (const auto& stream : streams_) {
    first = first ? first : stream.error();
  }
  return first;
}

std::optional<Departure> ReplayCheck::check_end() const {
  return earliest(streams_, end_.ticks, [](auto& stream) { return stream.check_end(); });
}

/// Marks outlast the digests of a file that is trimmed, and narrow down where a difference began.
void ReplayCheck::read_marks_in_gaps() {
  auto gaps = file_.info().gaps;
  std::erase_if(gaps, [](const Gap& gap) { return gap.stream != digest_stream; });
  const auto keep = [&](const ProgressMark& mark) {
    if (std::ranges::any_of(gaps, [&](const Gap& gap) {
          return gap.first_time < mark.time && mark.time <= after(gap.last_time, file_.info().dt);
        })) {
      marked_[mark.ticks] = mark.digest;
    }
    return true;
  };
  if (const auto read = gaps.empty() ? Result<>() : file_.each_mark(keep); !read) {
    error_ = read.error();
  }
}

void ReplayCheck::observe(std::int64_t tick_index, std::uint64_t digest,
                          std::span<const Word> written) noexcept {
  if (departure_) {
    return;
  }
  // A digest covers all ticks before it too, so one that matches vouches for a gap.
  const auto recorded = tick_index + 1 == end_.ticks ? end_.digest : digests_.at(tick_index);
  const bool is_past_the_end = is_complete_ && tick_index >= end_.ticks;
  if (recorded ? *recorded != digest : is_past_the_end) {
    depart(tick_index, written);
    return;
  }
  if (!streams_.empty() && tick_index < end_.ticks) {
    departure_ =
        earliest(streams_, tick_index, [&](auto& stream) { return stream.check(tick_index); });
  }
  if (const auto mark = marked_.find(tick_index + 1);
      !departure_ && (recorded || (mark != marked_.end() && mark->second == digest))) {
    checked_ = tick_index + 1;
  }
}

void ReplayCheck::depart(std::int64_t tick_index, std::span<const Word> written) {
  const auto time = master_.simulation().scheduler.now();
  departure_ = {.tick = tick_index, .time = time, .since = checked_};
  if (tick_index >= end_.ticks && is_complete_) {
    departure_->cause = "the recorded run had ended by then";
    return;
  }
  auto recorded = read_fingerprints(file_, tick_index, time);
  if (!recorded) {
    error_ = recorded.error();
  }
  const bool is_known = recorded && !recorded->empty();
  for (auto& part : fingerprinted_parts(outputs_of(master_))) {
    if (is_known) {
      const auto then = recorded->extract(part.name);
      if (then && then.mapped() == part.fingerprint(written)) {
        continue;
      }
      departure_->models.push_back(part.name);
    }
    suspects_.push_back(std::move(part));
  }
  for (const auto& [gone, fingerprint] : recorded.value_or(Fingerprints())) {
    departure_->models.push_back(gone);
  }
}

// Samples are taken at this point of an instant, so this is where they can be compared.
void ReplayCheck::observe(const Tick& /*tick*/) noexcept {
  if (departure_ && on_departure_) {
    find_parameter();
    std::exchange(on_departure_, nullptr)();
  }
}

void ReplayCheck::find_parameter() {
  const auto& slots = master_.simulation().parameters.slots();
  const auto& recorded = file_.info().parameters;
  std::map<std::string_view, std::size_t> by_name;
  for (std::size_t index = 0; index < recorded.size(); ++index) {
    by_name[recorded[index].name] = index;
  }
  std::vector<std::size_t> ours;
  std::vector<std::size_t> theirs;
  for (const auto& part : suspects_) {
    for (auto index = part.outputs.first; index < part.outputs.last; ++index) {
      if (const auto found = by_name.find(slots[index].port.name); found != by_name.end()) {
        ours.push_back(index);
        theirs.push_back(found->second);
      }
    }
  }

  SampleCursor samples(file_, theirs, {departure_->time, departure_->time});
  const auto is_sampled = samples.next();
  if (!is_sampled) {
    error_ = is_sampled.error();
  }
  for (std::size_t item = 0; is_sampled.value_or(false) && item < ours.size(); ++item) {
    const auto& slot = slots[ours[item]];
    const auto then = samples.value(item);
    if (then && !std::ranges::equal(samples.words(item),
                                    slots.words().subspan(slot.offset, width_of(slot.port.type)))) {
      departure_->parameter = {slot.port.name, *then, slots.value(ours[item]), slot.labels()};
      // It also tells which of a group of models this is, or which model if no fingerprint does.
      auto& models = departure_->models;
      if (models.empty() || ours[item] < suspects_.front().outputs.last) {
        models.resize(std::max<std::size_t>(models.size(), 1));
        models.front() = slot.model_id;
      }
      return;
    }
  }
}

}  // namespace orrery
