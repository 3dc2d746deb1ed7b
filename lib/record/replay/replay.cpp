#include "orrery/replay/replay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/checkpoint/checkpoint.hpp"
#include "orrery/compare/diff.hpp"
#include "orrery/core/backtrace_mark.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/outputs.hpp"
#include "orrery/run_file/run_description.hpp"

namespace orrery {
namespace {

const Gap* first_gap_in_inputs(const RunInfo& info) {
  const Gap* first = nullptr;
  for (const auto& gap : info.gaps) {
    if (gap.stream == input_stream && (first == nullptr || gap.first_time < first->first_time)) {
      first = &gap;
    }
  }
  return first;
}

/// A run that has ended in good order says so among its inputs. This is for one that could not.
SimTime horizon_of(const RunInfo& info) {
  // A model that crashed the process, or never returned, gets its chance to do it again.
  const auto end = info.result == "completed" ? never
                   : info.result == "failed"  ? after(info.end.time, Duration(1))
                                              : info.end.time;
  const auto* gap = first_gap_in_inputs(info);
  return gap != nullptr ? std::min(end, gap->first_time) : end;
}

bool has_reached_the_end(const RunInfo& info, const Progress& progress) {
  return progress.ticks >= info.end.ticks && progress.time >= info.end.time;
}

/// Two ends between the same two ticks, such as a flight program's exit, may lie a little apart.
bool has_completed_instead_of_failing(const RunInfo& info, const Progress& progress) {
  return info.result == "failed" && progress.state == RunState::completed &&
         progress.ticks >= info.end.ticks;
}

/// A backtrace is left out: it names the host's libraries, and earlier releases gave none.
bool has_same_reason(const RunInfo& info, const SimulationMaster& master) {
  const auto cause = [](std::string_view reason) {
    return reason.substr(0, reason.find(backtrace_mark));
  };
  return cause(master.outcome().reason) == cause(info.reason);
}

/// Why the way in which a replay has ended is not the run's; empty if it is.
std::string cause_of_other_ending(const RunInfo& info, const SimulationMaster& master) {
  const auto progress = master.progress();
  const bool is_at_the_end = has_reached_the_end(info, progress);
  if (progress.state == RunState::failed) {
    if (!is_at_the_end || info.result != "failed") {
      return "the replay failed: " + master.outcome().reason;
    }
    return has_same_reason(info, master)
               ? ""
               : "the replay failed for another reason: " + master.outcome().reason;
  }
  if ((is_at_the_end && info.result == "failed") ||
      has_completed_instead_of_failing(info, progress)) {
    return "the recorded run failed, and the replay did not";
  }
  if (progress.state != RunState::completed) {
    return "";
  }
  if (!is_at_the_end || info.result == "stopped") {
    return "the replay was complete, and the recorded run went on";
  }
  return info.has_its_end() && progress.time > info.end.time ? "the recorded run had ended by then"
                                                             : "";
}

/// An event or a teardown may set an output after the last tick, which no digest covers.
std::optional<Departure> find_other_final_value(const RunInfo& info,
                                                const SimulationMaster& master) {
  const FinalValues finals(info);
  const auto& slots = master.simulation().parameters.slots();
  for (std::size_t index = 0;
       index < slots.size() && slots[index].offset < master.executive().digested_words(); ++index) {
    const auto& port = slots[index].port;
    if (const auto then = finals.value(port.name, name_of(port.type));
        then && (type_of(*then) != port.type ||
                 !agree(*then, FinalValues::as_summarised(slots.value(index)), {}))) {
      return Departure{.tick = info.end.ticks,
                       .time = info.end.time,
                       .since = info.end.ticks,
                       .models = {slots[index].model_id},
                       .parameter = Departure::Parameter{port.name, *then, slots.value(index),
                                                         slots[index].labels()},
                       .cause = "the run ends with other values"};
    }
  }
  return std::nullopt;
}

}  // namespace

Replay::Replay(RunReader file, bool stops_at_departure)
    : file_(std::move(file)),
      stops_at_departure_(stops_at_departure),
      horizon_(horizon_of(file_.info())),
      source_(source_of(file_.info())) {}

Result<std::shared_ptr<Replay>> Replay::open(const std::filesystem::path& file,
                                             const ReplayOptions& options) {
  for (const auto& folder : options.folders) {
    if (std::error_code absent; !is_directory(folder, absent)) {
      return failure("--files: there is no folder " + printable(folder.string()));
    }
  }
  return RunReader::open(file).and_then([&](RunReader reader) -> Result<std::shared_ptr<Replay>> {
    auto replay = std::make_shared<Replay>(std::move(reader), options.stops_at_departure);
    const auto& info = replay->file_.info();
    auto& source = replay->source_;
    const auto found = locate_files(replay->file_, options.folders);
    std::ranges::move(overrides_for(info, found), std::back_inserter(source.overrides));
    std::ranges::copy(options.overrides, std::back_inserter(source.overrides));
    // An override may have put something else in the place of a file that is gone.
    const auto to_load = files_named_by(source, info);
    if (const auto checked = check_all_there(replay->file_, to_load).and_then([&] {
          return check_folders_are_used(info, options.folders, to_load);
        });
        !checked) {
      return failure(checked.error());
    }
    replay->changed_ = changed_among(info, to_load);
    return replay;
  });
}

void Replay::attach(SimulationMaster& master, const Checkpoint* start) {
  first_tick_ = start != nullptr ? start->state.progress.ticks : 0;
  player_.emplace(file_, master, start != nullptr ? start->inputs : 0);
  player_->stop_at(horizon_, "stopped where the recording ends");
  master.replay(&*player_);
  check_.emplace(file_, master, first_tick_, [this] {
    if (stops_at_departure_) {
      player_->stop_at(SimTime::min(), "stopped at the first difference");
    }
  });
}

ReplayVerdict Replay::verdict(const SimulationMaster& master) const {
  const auto& info = file_.info();
  const auto progress = master.progress();
  const auto ticks = check_->ticks_checked();
  const auto again = has_failed_again(master);
  const bool is_whole = has_run_its_course(progress) && ticks >= info.end.ticks &&
                        info.result != incomplete_result && first_gap_in_inputs(info) == nullptr;
  auto departure = check_->departure() ? check_->departure() : other_ending(master);
  if (!departure && is_whole && progress.state != RunState::failed) {
    departure = find_other_final_value(info, master);
  }
  if (!departure && is_whole) {
    departure = check_->check_end();
  }
  auto sentences = notes(master);
  if (departure) {
    std::ranges::move(notes_on_causes(info, master.simulation().settings.maths),
                      std::back_inserter(sentences));
  }
  return {.departure = std::move(departure),
          .ticks = ticks,
          .recorded_ticks = info.end.ticks,
          .has_failed_again = again,
          .has_evidence = (ticks > first_tick_ || again == true) && player_->refused() == 0 &&
                          check_->unread_streams().empty(),
          .is_whole = is_whole,
          .changed_files = changed_,
          .notes = std::move(sentences)};
}

/// False while it goes on, and if its user has stopped it early.
bool Replay::has_run_its_course(const Progress& progress) const {
  if (progress.state != RunState::stopped || player_->has_ended_run()) {
    return has_ended(progress.state);
  }
  // A stop that cancelled a wait comes again as the outcome of that wait.
  return file_.info().result == "stopped" && has_reached_the_end(file_.info(), progress) &&
         !player_->has_inputs_left();
}

std::optional<bool> Replay::has_failed_again(const SimulationMaster& master) const {
  const auto& info = file_.info();
  const auto progress = master.progress();
  if (info.result != "failed" || !has_run_its_course(progress) ||
      (progress.time < info.end.time && !has_completed_instead_of_failing(info, progress)) ||
      player_->has_failed_from_outside()) {
    return std::nullopt;
  }
  return progress.state == RunState::failed && has_same_reason(info, master);
}

std::optional<Departure> Replay::other_ending(const SimulationMaster& master) const {
  const auto& info = file_.info();
  const auto progress = master.progress();
  auto cause = has_run_its_course(progress) ? cause_of_other_ending(info, master) : "";
  if (cause.empty()) {
    return std::nullopt;
  }
  const auto tick = std::min(progress.ticks, info.end.ticks);
  return Departure{.tick = tick,
                   .time = std::min(progress.time, info.end.time),
                   .since = std::min(check_->ticks_checked(), tick),
                   .cause = std::move(cause)};
}

std::vector<std::string> Replay::notes(const SimulationMaster& master) const {
  const auto& info = file_.info();
  const auto progress = master.progress();
  std::vector<std::string> notes;
  if (const auto version = info.fact("version"); version != ORRERY_VERSION) {
    notes.push_back(fmt::format("It was recorded by Orrery {}, and this is {}.", printable(version),
                                ORRERY_VERSION));
  }
  for (const auto& document : edited_documents(info)) {
    notes.push_back(fmt::format(
        "{} has been edited since. The replay uses the recorded text; try a change with --set.",
        printable(document.string())));
  }
  if (const auto time = info.fact("restored_at"); !time.empty()) {
    notes.push_back(
        fmt::format("The run was restored at {} s, and so is the replay.", printable(time)));
  }
  if (info.result == incomplete_result) {
    notes.push_back(fmt::format("The recording is incomplete from {} s on: {}.",
                                format_seconds(info.end.time), printable(info.reason)));
  } else if (const auto* gap = first_gap_in_inputs(info)) {
    notes.push_back(fmt::format("The file lacks inputs from {} s on, so a replay ends there.",
                                format_seconds(gap->first_time)));
  } else if (!info.is_closed()) {
    notes.push_back(fmt::format("The run was killed, or is still going on: its file ends at {} s.",
                                format_seconds(info.end.time)));
  } else if (player_->has_failed_from_outside()) {
    notes.push_back("The run failed, for a cause outside it: " + printable(info.reason));
  } else if (const auto again = has_failed_again(master)) {
    notes.push_back(
        fmt::format("The run failed, {}: {}",
                    *again ? "and so did the replay" : "but the replay did not fail in that way",
                    printable(info.reason)));
  } else if (info.result == "failed") {
    notes.push_back(fmt::format("The run failed at {} s, which the replay has not run: {}",
                                format_seconds(info.end.time), printable(info.reason)));
  }
  if (progress.state == RunState::failed && check_->departure() && !has_same_reason(info, master)) {
    notes.push_back("The replay failed: " + printable(master.outcome().reason));
  }
  if (const auto& streams = check_->unrecorded_streams(); !streams.empty()) {
    notes.push_back("A file of format 1 has no hashes of streams, so these were not compared: " +
                    some_of(streams) + '.');
  }
  for (const auto& stream : check_->unread_streams()) {
    notes.push_back(
        fmt::format("The stream {} was recorded with another codec, so it cannot be compared.",
                    printable(stream)));
  }
  if (player_->refused() > 0) {
    notes.push_back(fmt::format("This simulation refused {} of the inputs, first {}",
                                player_->refused(), player_->first_refusal()));
  }
  return notes;
}

}  // namespace orrery
