#include "orrery/checkpoint/checkpoint_track.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/run_description.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/writer/input_track.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {
namespace {

/// How many of a scenario's checkpoints have their room made ahead of time.
constexpr std::size_t checkpoints_ahead = 4;

constexpr std::size_t max_parts_logged = 8;

constexpr WarningKind checkpoint_skipped{
    "checkpoint_skipped", [](std::string_view file, const Evidence& evidence) {
      return fmt::format("{} is not saved: {}", file, evidence.words[0]);
    }};

/// Neither need exist yet.
bool is_one_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  const auto resolved = [](const std::filesystem::path& path) {
    std::error_code unknown;
    const auto whole = weakly_canonical(absolute(path, unknown), unknown);
    return unknown ? path : whole;
  };
  return resolved(a) == resolved(b);
}

void log_saving(const Snapshot& snapshot, Notices& notices) noexcept {
  notices.say("checkpoint", FixedText("saving ").append(snapshot.file.native()).view());
  std::size_t logged = 0;
  for (const auto& part : snapshot.checkpoint.state.parts) {
    if (!part.obstacle.empty() && logged++ < max_parts_logged) {
      FixedText line(part.name);
      line.append(" cannot be saved, so restoring will replay the run: ").append(part.obstacle);
      notices.say("checkpoint", line.view());
    }
  }
}

}  // namespace

CheckpointTrack::CheckpointTrack(Journal& journal)
    : journal_(journal), inputs_(*journal.find<InputTrack>()), origin_(journal.scenario()) {}

CheckpointTrack::~CheckpointTrack() {
  if (writer_) {
    writer_->end(Duration::max());
  }
}

Result<> CheckpointTrack::prepare(std::optional<StoredCheckpoint> start, IfSaved if_saved) {
  start_ = std::move(start);
  if (auto fit = start_ ? origin_.check_fit(*start_) : Result<>(); !fit) {
    return fit;
  }
  auto& simulation = journal_.master().simulation();
  const auto restored_at = start_ ? start_->checkpoint.state.progress.time : SimTime::min();
  for (auto& item : journal_.scenario().plans.find<std::vector<PlannedCheckpoint>>()) {
    const auto skip = [&](std::string_view cause) {
      simulation.notices.warn(checkpoint_skipped,
                              subjects_.emplace_back(printable(item.file.string())),
                              {.words = {cause}});
    };
    std::error_code unknown;
    const bool is_there = exists(item.file, unknown);
    item.overwrite = item.overwrite || if_saved == IfSaved::overwrite;
    if (item.at < restored_at || (item.at == restored_at && is_there)) {
      continue;
    }
    if (auto checked = check_is_not_in_use(item.file); !checked) {
      return checked;
    }
    if (item.at > simulation.settings.stop_time) {
      skip("its time is after simulation.stop_time");
    } else if (is_there && !item.overwrite && if_saved == IfSaved::keep) {
      skip("the file exists, and is kept; give the checkpoint overwrite: true");
    } else if (auto checked = check_checkpoint_path(item.file, item.overwrite); !checked) {
      return checked;
    } else {
      planned_.push_back(std::move(item));
    }
  }
  snapshots_.resize(planned_.size());
  return start_ ? inputs_.inherit(start_->file, start_->checkpoint.inputs) : Result<>();
}

Result<> CheckpointTrack::restore(const Origin::ReplayPermit& permit) {
  return start_ ? origin_.restore(*start_, permit) : Result<>();
}

Result<> CheckpointTrack::check_is_not_in_use(const std::filesystem::path& file) const {
  const auto is_it = [&](const auto& other) { return is_one_file(other, file); };
  if (const auto recording = journal_.status();
      (recording && is_it(recording->file)) ||
      std::ranges::any_of(journal_.scenario().plans.recordings, is_it)) {
    return failure(printable(file.string()) +
                   " is to be both a recording and a checkpoint; choose another name");
  }
  return check_replaces_no_source("the checkpoint", file, journal_.source_files());
}

void CheckpointTrack::begin(Batch& first) {
  if (start_ && journal_.is_recorded()) {  // A replay has to begin there too.
    first.facts["restored_at"] = format_seconds(start_->checkpoint.state.progress.time);
    or_throw(add_checkpoint(first, start_->checkpoint));
  }
  start_.reset();
  make_room_for_planned(journal_.master().progress().time);  // No other thread is there to.
  journal_.master().set_landmark(take_planned(), [this] { return take_planned(); });
}

std::shared_ptr<Snapshot> CheckpointTrack::make_room(std::filesystem::path file,
                                                     bool overwrite) const {
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->file = std::move(file);
  snapshot->overwrite = overwrite;
  snapshot->checkpoint.state = MasterState::blank(journal_.master());
  reserve_pool(snapshot->warning_counts, Notices::max_tallies);
  return snapshot;
}

Attempt<> CheckpointTrack::take(Snapshot& snapshot) noexcept {
  auto& master = journal_.master();
  return MasterState::save(master, snapshot.checkpoint.state).map([&] {
    snapshot.checkpoint.inputs = inputs_.count();
    master.simulation().notices.take_count(snapshot.warning_counts);
    master.simulation().notices.set_time(snapshot.checkpoint.state.progress.time);
    log_saving(snapshot, master.simulation().notices);
    ++taken_;
  });
}

/// Takes those that are due, and gives the time of the next.
SimTime CheckpointTrack::take_planned() noexcept {
  const auto now = journal_.master().simulation().scheduler.now();
  for (auto next = planned_taken_.load(); next < planned_.size(); planned_taken_ = ++next) {
    if (planned_[next].at > now) {
      return planned_[next].at;
    }
    const auto has_room = [&] { return next < planned_ready_.load(); };
    if (!(has_room() || journal_.wait_until(has_room)) || !take(*snapshots_[next])) {
      break;  // The run is ending.
    }
  }
  return never;
}

void CheckpointTrack::make_room_for_planned(SimTime at_least_until) {
  // Flat out, the run waits for the disk rather than filling the memory.
  const auto waiting = journal_.is_paced() ? 0 : handed_over_ - finished_.load();
  const auto last =
      planned_taken_.load() + checkpoints_ahead - std::min(waiting, checkpoints_ahead);
  for (auto next = planned_ready_.load();
       next < planned_.size() && (next < last || planned_[next].at <= at_least_until);
       planned_ready_ = ++next) {
    snapshots_[next] = make_room(planned_[next].file, planned_[next].overwrite);
    snapshots_[next]->is_planned = true;
  }
}

void CheckpointTrack::drain(Batch& /*batch*/) {
  for (; planned_handed_over_ < planned_taken_.load(); ++planned_handed_over_) {
    hand_over(std::move(snapshots_[planned_handed_over_]));
  }
  make_room_for_planned(SimTime::min());
}

// Nobody hears that the run has ended before its checkpoints are there.
void CheckpointTrack::flush(Batch& /*batch*/) {
  if (journal_.is_finishing()) {
    sleep_until_true([this] { return finished_.load() == handed_over_; }, Duration::max());
  }
}

void CheckpointTrack::write(std::shared_ptr<Snapshot> snapshot) {
  journal_.post([this, snapshot = std::move(snapshot)](Batch& /*batch*/) { hand_over(snapshot); });
}

void CheckpointTrack::hand_over(std::shared_ptr<Snapshot> snapshot) {
  snapshot->copy_inputs = inputs_.copier(snapshot->checkpoint.inputs);
  ++handed_over_;
  const std::scoped_lock lock(mutex_);
  queue_.push_back(std::move(snapshot));
  if (!is_writing_) {
    is_writing_ = true;
    writer_.emplace("orrery-save", [this](const auto& /*is_ending*/) { write_all(); });
  }
}

void CheckpointTrack::write_all() {
  std::unique_lock lock(mutex_);
  while (!queue_.empty()) {
    const auto snapshot = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    snapshot->outcome = guarded("saving", Blame::host, [&] { return store(*snapshot); });
    if (!snapshot->outcome && snapshot->is_planned) {
      journal_.warn("checkpoint_failed", printable(snapshot->file.string()),
                    snapshot->outcome.error().message);
    }
    lock.lock();
    snapshot->is_done = true;
    ++finished_;
  }
  is_writing_ = false;
}

Result<> CheckpointTrack::store(Snapshot& snapshot) const {
  auto& checkpoint = snapshot.checkpoint;
  origin_.describe(checkpoint);
  checkpoint.warnings = journal_.master().simulation().notices.warnings(snapshot.warning_counts);
  Batch batch{.facts = {{"version", ORRERY_VERSION},
                        {"created", format_date(Calendar::zulu_time())},
                        {"name", journal_.scenario().name},
                        {"scenario", journal_.scenario().source.file.string()},
                        {"time", format_seconds(checkpoint.state.progress.time)}}};
  return add_checkpoint(batch, checkpoint).and_then([&] {
    return write_checkpoint(snapshot.file, snapshot.overwrite, batch, snapshot.copy_inputs);
  });
}

}  // namespace orrery
