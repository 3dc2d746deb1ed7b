#include "orrery/writer/journal.hpp"

#include <algorithm>
#include <ctime>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/run_file/run_description.hpp"
#include "orrery/writer/input_track.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr Duration drain_interval = 10ms;

/// What a process that is killed can lose, but for the time of one commit.
constexpr Duration flush_interval = 500ms;

/// Flat out, this is reached sooner.
constexpr std::size_t full_batch = 1024 * 1024;

std::atomic<Journal*> newest_journal{nullptr};

std::string explain_loss(const Gap& gap, const RecordingStatus& status) {
  const auto missing =
      fmt::format("{} lacks records of {}, first at {} s", printable(status.file.string()),
                  gap.stream, format_seconds(gap.first_time));
  if (gap.cause == gap_cause::overflow) {
    return missing + ": they came faster than they could be compressed; narrow the key record";
  }
  if (gap.cause == gap_cause::slow_disk) {
    return missing + ": the disk does not keep up, or a reader keeps the file locked";
  }
  if (gap.cause == gap_cause::over_budget) {
    return missing + ": the budget is used up, and a replay ends there; raise --record-budget";
  }
  return missing + ": they could not be written";
}

/// Adds to the count of the same kind and name, or else to the list.
void count_warning(std::vector<WarningCount>& warnings, WarningCount warning) {
  const auto same = std::find_if(warnings.begin(), warnings.end(), [&](const auto& other) {
    return other.kind == warning.kind && other.name == warning.name;
  });
  if (same == warnings.end()) {
    warnings.push_back(std::move(warning));
  } else {
    same->count += warning.count;
  }
}

}  // namespace

Journal::Journal(const Scenario& scenario, std::optional<RecordingTarget> target)
    : scenario_(scenario),
      target_(std::move(target)),
      is_paced_(master().environment().tick_source().speed().has_value()) {
  sem_init(&doorbell_, 0, 0);
  auto description = describe_run(scenario);
  source_files_ = description.files;
  if (target_) {
    first_ = std::move(description);
  }
  if (target_ && !target_->is_whole) {
    plan_ = scenario.plans.find<RecordPlan>();
  }
  if (target_) {
    add_sample_tracks(*this);
    add_stream_tracks(*this);
    add_overrun_track(*this);
    add_fingerprint_track(*this);
  }
  add<InputTrack>();
}

Journal::~Journal() {
  stop();
  sem_destroy(&doorbell_);
}

Result<> Journal::start(std::function<void()> on_closed) {
  on_closed_ = std::move(on_closed);
  for (const auto& track : tracks_) {
    track->begin(first_);
  }
  if (target_) {
    if (auto checked = check_replaces_no_source("the recording", target_->file, source_files_);
        !checked) {
      return checked;
    }
    const auto progress = master().progress();
    first_.marks.push_back(mark_of(progress));
    marked_time_ = progress.time;
    auto writer = BackgroundWriter::start(*target_, std::exchange(first_, {}), is_paced_);
    if (writer) {
      writer_ = std::move(*writer);
      newest_journal = this;
    } else if (target_->folder) {
      creation_error_ = writer.error().message;
    } else {
      return failure(writer.error());
    }
  }
  thread_.emplace("orrery-journal", [this](const auto& /*is_ending*/) { work(); });
  return {};
}

void Journal::stop() {
  auto* self = this;
  newest_journal.compare_exchange_strong(self, nullptr);
  if (thread_) {
    is_stopping_ = true;
    finish({"stopped", "", ""});
    wake();
    thread_->end(Duration::max());
  }
}

std::int64_t Journal::tick_at(SimTime time) const {
  const auto& settings = master().simulation().settings;
  return (time - settings.start_time) / settings.dt;
}

void Journal::post(std::function<void(Batch&)> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  wake();
}

void Journal::note(RecordedEvent event) {
  if (writer_ && !is_closed()) {
    const std::scoped_lock lock(mutex_);
    events_.push_back(std::move(event));
  }
}

void Journal::warn(std::string kind, std::string name, std::string message) {
  const std::scoped_lock lock(mutex_);
  count_warning(warnings_, {std::move(kind), std::move(name), 1, std::move(message)});
}

void Journal::warn_of_unclosed_file() {
  if (const auto recording = status()) {
    warn("recording_failed", "(its end)",
         printable(recording->file.string()) +
             " lacks the end of the run: the disk does not answer, or a reader keeps it locked");
  }
}

void Journal::finish(RunEnd end) {
  const std::scoped_lock lock(mutex_);
  if (!is_finishing()) {
    end_ = std::move(end);
    is_finishing_ = true;
    wake();
  }
}

std::optional<RecordingStatus> Journal::status() const {
  if (!target_) {
    return std::nullopt;
  }
  return writer_ ? writer_->status()
                 : RecordingStatus{.file = target_->file, .error = creation_error_};
}

std::vector<WarningCount> Journal::warnings() const {
  std::unique_lock lock(mutex_);
  auto all = warnings_;
  lock.unlock();
  const auto recording = status().value_or(RecordingStatus());
  if (!recording.error.empty()) {
    all.push_back({"recording_failed", "(run file)", 1, recording.error});
  }
  for (const auto& gap : recording.gaps) {
    if (gap.is_loss()) {
      count_warning(all, {"recording_gap", gap.stream, static_cast<std::uint64_t>(gap.count),
                          explain_loss(gap, recording)});
    }
  }
  return all;
}

std::vector<WarningCount> Journal::all_warnings() const {
  auto all = master().simulation().notices.warnings();
  for (auto& warning : warnings()) {
    all.push_back(std::move(warning));
  }
  return all;
}

void Journal::close_before_dying(std::string_view cause) noexcept {
  if (auto* journal = newest_journal.load()) {
    if (!journal->has_cause_of_death_.test_and_set()) {
      journal->cause_of_death_ = FixedText(cause);
      journal->is_dying_ = true;
    }
    journal->wake();
    // The thread that died may hold a lock that the journal's needs.
    sleep_until_true([&] { return journal->is_closed(); }, 1s);
  }
}

void Journal::work() {
  Batch batch;
  auto next_flush = std::chrono::steady_clock::now() + flush_interval;
  const auto is_over = [this] { return is_finishing() || is_dying_; };
  for (nap(drain_interval); !is_over(); nap(drain_interval)) {
    const auto progress = master().progress();
    drain(batch);
    const auto now = std::chrono::steady_clock::now();
    if (now >= next_flush) {
      next_flush = now + flush_interval;
      flush(batch, progress);
    } else if (batch.size() < full_batch) {
      continue;
    }
    if (auto full = std::exchange(batch, {}); writer_ && !full.empty()) {
      writer_->write(std::move(full));
      // The queues fill meanwhile, and that holds the run.
      while (!is_paced_ && !is_over() && !writer_->await_room(drain_interval)) {
      }
    }
  }
  close(batch);
  for (bool is_last = false; !is_last;) {  // A task may still come.
    is_last = is_stopping_;
    drain(batch = {});
    nap(is_last ? 0s : 1s);
  }
}

void Journal::nap(Duration longest) {
  const auto until = (std::chrono::steady_clock::now() + longest).time_since_epoch();
  const timespec deadline{until / 1s, (until % 1s).count()};
  sem_clockwait(&doorbell_, CLOCK_MONOTONIC, &deadline);
  while (sem_trywait(&doorbell_) == 0) {
  }
}

void Journal::drain(Batch& batch) {
  std::unique_lock lock(mutex_);
  const auto tasks = std::exchange(tasks_, {});
  batch.append({.events = std::exchange(events_, {})});
  lock.unlock();
  for (const auto& track : tracks_) {
    track->drain(batch);
  }
  for (const auto& task : tasks) {
    task(batch);
  }
}

/// `progress` is from before the last drain, so all inputs up to it are in the batch.
void Journal::flush(Batch& batch, const Progress& progress) {
  for (const auto& track : tracks_) {
    track->flush(batch);
  }
  if (!writer_) {
    return;
  }
  if (std::exchange(marked_time_, progress.time) != progress.time) {
    batch.marks.push_back(mark_of(progress));
  }
  auto all = all_warnings();
  std::uint64_t total = 0;
  for (const auto& warning : all) {
    total += warning.count;
  }
  if (std::exchange(warnings_written_, total) != total) {
    batch.warnings = std::move(all);
  }
}

void Journal::close(Batch& batch) {
  const auto progress = master().progress();
  drain(batch);
  marked_time_.reset();
  flush(batch, progress);
  if (writer_) {
    RunEnd end;
    if (is_finishing()) {
      end = std::move(end_);  // Nobody writes to it any more.
    } else {
      const auto* culprit = master().executive().busy_with();
      end = {"failed",
             fmt::format("{} at {} s{}", cause_of_death_.view(), format_seconds(progress.time),
                         culprit != nullptr ? ", in " + *culprit : "")};
    }
    batch.events.push_back({progress.time, Calendar::zulu_time(), "end", "",
                            end.reason.empty() ? end.result : printable(end.reason)});
    batch.facts["result"] = end.result;
    batch.facts["reason"] = end.reason;
    batch.facts["summary"] = std::move(end.summary);
    writer_->write_last(std::move(batch));
    while (!writer_->await_close(drain_interval) && !is_stopping_) {
    }
    std::ignore = writer_->await_close(2s);
  }
  is_closed_ = true;
  on_closed_();
}

ProgressMark Journal::mark_of(const Progress& progress) const {
  ProgressMark mark{progress.ticks, progress.time, progress.digest, Calendar::zulu_time()};
  if (const auto* meter = master().executive().meter()) {
    mark.overruns = static_cast<std::int64_t>(meter->overruns());
    mark.lateness_p99 = meter->lateness().quantile(0.99);
    mark.lateness_max = meter->lateness().max();
  }
  return mark;
}

}  // namespace orrery
