#include "orrery/journal/replay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/journal/checkpoint.hpp"
#include "orrery/journal/run_description.hpp"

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

Result<> check_all_found(const RunInfo& info, const FilesByKey& found) {
  for (const auto& file : info.files) {
    if (!file.text && !found.contains(file.key)) {
      return failure(
          fmt::format("{} ({}) is no longer at {}, nor beside the run file; say where it is with "
                      "--files FOLDER",
                      printable(file.path.filename().string()), printable(file.key),
                      printable((info.directory / file.path).lexically_normal().string())));
    }
  }
  return {};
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
    const auto found = locate_files(replay->file_, options.folders);
    // An override may put something else in the place of a file that is gone.
    if (const auto checked = check_all_found(info, found); !checked && options.overrides.empty()) {
      return failure(checked.error());
    }
    auto& overrides = replay->source_.overrides;
    std::ranges::move(overrides_for(info, found), std::back_inserter(overrides));
    std::ranges::copy(options.overrides, std::back_inserter(overrides));
    replay->changed_ = changed_among(info, found);
    return replay;
  });
}

void Replay::attach(SimulationMaster& master, const Checkpoint* start) {
  changed_ = changed_among(file_.info(), source_.documents->ingredients());
  player_.emplace(file_, master, start != nullptr ? start->inputs : 0);
  player_->stop_at(horizon_, "stopped where the recording ends");
  master.simulation().intake.draw_on(&*player_);
  check_.emplace(file_, master, start != nullptr ? start->state.progress.ticks : 0, [this] {
    if (stops_at_departure_) {
      player_->stop_at(SimTime::min(), "stopped at the first difference");
    }
  });
}

ReplayVerdict Replay::verdict(const SimulationMaster& master) const {
  return {.departure = check_->departure() ? check_->departure() : early_end(master),
          .ticks = check_->ticks_checked(),
          .recorded_ticks = file_.info().end.ticks,
          .has_failed_again = has_failed_again(master),
          .changed_files = changed_,
          .notes = notes(master)};
}

std::optional<bool> Replay::has_failed_again(const SimulationMaster& master) const {
  const auto& info = file_.info();
  const auto progress = master.progress();
  if (info.result != "failed" || !has_ended(progress.state) || progress.time < info.end.time ||
      player_->has_failed_from_outside()) {
    return std::nullopt;
  }
  return progress.state == RunState::failed && master.reason() == info.reason;
}

/// The replay has ended of itself where the recorded run went on, or has failed where that did not.
std::optional<Departure> Replay::early_end(const SimulationMaster& master) const {
  const auto& info = file_.info();
  const auto progress = master.progress();
  const bool has_failed = progress.state == RunState::failed;
  const bool is_early = progress.ticks < info.end.ticks;
  if (has_failed ? !is_early && info.result == "failed"
                 : !is_early || progress.state != RunState::completed) {
    return std::nullopt;
  }
  return Departure{.tick = progress.ticks,
                   .time = progress.time,
                   .since = std::min(check_->ticks_checked(), progress.ticks),
                   .cause = has_failed ? "the replay failed: " + master.reason()
                                       : "the replay was complete, and the recorded run went on"};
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
  if (const auto* gap = first_gap_in_inputs(info)) {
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
  }
  if (progress.state == RunState::failed && check_->departure() && master.reason() != info.reason) {
    notes.push_back("The replay failed: " + printable(master.reason()));
  }
  if (player_->refused() > 0) {
    notes.push_back(fmt::format("This simulation refused {} of the inputs, first {}",
                                player_->refused(), player_->first_refusal()));
  }
  return notes;
}

}  // namespace orrery
