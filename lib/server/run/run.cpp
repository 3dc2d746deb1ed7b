#include "orrery/run/run.hpp"

#include <csignal>

#include <fmt/core.h>
#include <pthread.h>

#include "orrery/checkpoint/checkpoint_rehearsal.hpp"
#include "orrery/checkpoint/checkpoint_track.hpp"
#include "orrery/core/text.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/realtime/memory_lock.hpp"
#include "orrery/realtime/priority_guard.hpp"
#include "orrery/replay/replay.hpp"
#include "orrery/run/tee_log.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/system/spare_stack.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// Well above the longest that a healthy scheduler thread sleeps.
constexpr Duration stall_threshold = 250ms;

/// How long the news of a run's end waits for its file.
constexpr Duration closing_patience = 30s;

/// The same for a process that has only two seconds to end in, and has used most of them.
constexpr Duration abandoning_patience = 300ms;

RunEnd end_of(Json summary) {
  summary.erase("recording");  // A file cannot tell its own final size.
  const auto& reason = summary["reason"];
  return {summary["result"], reason.is_string() ? reason.get<std::string>() : "", dump(summary)};
}

RecordedEvent event_of(const LogEntry& entry, SimTime now) {
  constexpr std::array<const char*, 3> kinds{"message", "warning", "error"};
  RecordedEvent event{entry.time.value_or(now), Calendar::zulu_time(),
                      kinds.at(index_of(entry.severity)), "", printable(entry.message)};
  for (const auto& [name, value] : entry.fields) {
    if (name == "ORRERY_METHOD") {
      event.kind = "request";
    }
    if (name == "ORRERY_METHOD" || name == "ORRERY_SUBJECT") {
      event.subject = value;
    }
  }
  return event;
}

IfSaved if_saved(const RunRequest& request) {
  if (request.overwrite) {
    return IfSaved::overwrite;
  }
  return request.must_save && !request.checkpoint() ? IfSaved::refuse_to_run : IfSaved::keep;
}

void prepare_scheduler_thread() {
  thread_local const SpareStack spare_stack;
  pthread_setname_np(pthread_self(), "orrery-sched");
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGTSTP}) {
    sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

std::string_view state_name(RunState state) {
  constexpr std::array<std::string_view, 5> names{"standby", "executing", "finished", "finished",
                                                  "failed"};
  return names.at(index_of(state));
}

std::string Stall::describe() const {
  return fmt::format("{} has not returned for {}", culprit, format_rounded(duration));
}

class Run::PendingJob final : public Request {
 public:
  using enum Job::Kind;

  explicit PendingJob(Job job)
      : Request(job.kind != changes && job.kind != halts), job_(std::move(job)) {}

  Status serve(SimulationMaster& master) noexcept override {
    attempt_ = job_.work(master);
    return attempt_ && (job_.kind == halts || job_.kind == stops) ? Status::when_halted
                                                                  : Status::answered;
  }

  void conclude(SimulationMaster& master) noexcept override { progress_ = master.progress(); }

  void finish() {
    finish(attempt_ ? Result<Progress>(progress_)
                    : failure(std::string(attempt_.error()), Blame::run));
  }

  void time_out(const Stall& stall, const Progress& progress) {
    if (job_.kind == releases || finished_) {
      return;
    }
    const auto stuck = "the simulation is stuck: " + stall.describe();
    if (job_.kind == stops) {
      finish(failure(stuck + "; the run stops if it does", Blame::run));
    } else if (withdraw()) {
      finish(failure(stuck, Blame::run));
    } else if (job_.kind == halts) {  // It has taken effect, and cannot be called refused.
      finish(progress);
    }
  }

  void finish(const Result<Progress>& outcome) {
    if (!std::exchange(finished_, true)) {
      job_.done(outcome);
    }
  }

 private:
  Job job_;
  Attempt<> attempt_;
  Progress progress_;
  bool finished_ = false;
};

Run::Run(RunRequest request, const Facilities& facilities, std::optional<Holdings> taken)
    : request_(std::move(request)),
      source_(request_.source),
      facilities_(facilities),
      taken_(std::move(taken)),
      gate_(facilities.wake),
      thread_([this] { live(); }) {}

Run::~Run() {
  cancel_loading();
  close();
  thread_.join();
}

void Run::live() {
  prepare_scheduler_thread();
  const auto loaded = guarded("loading", Blame::host, [&] {
    return check_record().and_then([&] { return read_start(); }).and_then([&](auto start) {
      const auto legacy = inherit_from(start);
      return load().and_then(
          [&] { return scenario_.is_sound() ? begin(std::move(start), legacy) : Result<>(); });
    });
  });
  if (!loaded) {
    scenario_.error = loaded.error();
  }
  if (scenario_.is_sound()) {
    trim_heap();  // No other thread can use what this one has freed while loading.
    was_granted_realtime_ = master().realtime_cpu().has_value();
    enter(Phase::ready);
    gate_.attend(*scenario_.master);
    scenario_.master->stop("stopped by unloading");
    finish_journal();
    journal_->stop();
  } else {
    enter(Phase::rejected);
    gate_.await_close();
  }
  scenario_.master.reset();
  enter(Phase::gone);
}

/// The checkpoint that the run begins with. The recording of a restored run has it inside.
Result<std::optional<StoredCheckpoint>> Run::read_start() const {
  if (request_.replay && StoredCheckpoint::is_in(request_.replay->file())) {
    return StoredCheckpoint::read(request_.replay->file());
  }
  if (const auto& file = request_.checkpoint()) {
    return StoredCheckpoint::open(*file);
  }
  return std::nullopt;
}

/// A replay has the recorded run's overrides, and is refused any other settings that it tries.
Legacy Run::inherit_from(const std::optional<StoredCheckpoint>& start) {
  Mistakes found_later;
  const auto root = start && !request_.replay
                        ? source_.documents->open(source_.file, found_later, source_.overrides)
                        : std::nullopt;
  if (!root) {
    return {};
  }
  Mapping keys(*root);
  keys.ignore_rest();
  auto legacy = legacy_of(start->checkpoint.terms,
                          read_outline(keys, facilities_.registry, /*in_private=*/true).settings);
  std::ranges::copy(legacy.overrides, std::back_inserter(source_.overrides));
  return legacy;
}

Result<> Run::load() {
  holdings_ = request_.replay ? Holdings() : Holdings::of(source_);
  if (taken_ && !holdings_.session.empty()) {
    // A script may start the next worker only when the last has exited, which takes the end of its
    // run. A load or a reset asks for that end anyway, but a restore has to keep the run.
    const bool must_dismiss_workers = holdings_.shares_session_with(*taken_) &&
                                      holdings_.has_attached_workers &&
                                      taken_->has_attached_workers && !request_.restore_once;
    if (must_dismiss_workers) {
      scenario_ = build(Purpose::precheck);
      if (!scenario_.is_sound()) {
        return {};
      }
      if (auto checked = check_bench(); !checked) {
        return checked;
      }
    }
    if (auto waited =
            wait_in(must_dismiss_workers ? Phase::needs_the_bench : Phase::needs_the_session);
        !waited) {
      return waited;
    }
  }
  scenario_.master.reset();
  scenario_ = build(request_.replay ? Purpose::replay : Purpose::run);
  return {};
}

Scenario Run::build(Purpose purpose) {
  return build_scenario(source(), facilities_.registry,
                        {purpose, facilities_.worker_program,
                         [this](const std::string& text) { remarks_.push(FixedText(text)); },
                         [this] { return !is_cancelled_.load(); }});
}

Result<> Run::permit_replay(const StoredCheckpoint& start) {
  if (facilities_.allows_io || request_.replay) {
    return {};
  }
  return rehearse_replay(start, source(), [this] { return build(Purpose::replay); });
}

/// Comes when the models are ready and restored, so that little is left which could refuse the run
/// after another has ended for it.
Result<> Run::take_the_bench() {
  constexpr auto device = Participant::Stage::device;
  auto& simulation = scenario_.master->simulation();
  holdings_.has_links = !request_.replay && master().live().has_links();
  holdings_.has_devices = !simulation.bench.devices().empty();
  if (!taken_ || !holdings_.has_ports_or_devices()) {
    return {};
  }
  return check_bench()
      .and_then([&] {
        return taken_->has_devices ? Result<>() : simulation.participants.open(device, device);
      })
      .and_then([&] { return wait_in(Phase::needs_the_bench); });
}

Result<> Run::check_bench() {
  return master().simulation().environment().check_open();
}

Result<> Run::wait_in(Phase phase) {
  enter(phase);
  while (this->phase() == phase && !is_cancelled_.load()) {
    std::this_thread::sleep_for(1ms);
  }
  return is_cancelled_.load() ? failure("loading was stopped", Blame::run) : Result<>();
}

/// Before anything is loaded, so that a name which is taken costs no other run its place.
Result<> Run::check_record() const {
  if (!request_.record) {
    return {};
  }
  if (std::error_code absent; request_.restore && request_.overwrite &&
                              equivalent(*request_.record, *request_.restore, absent)) {
    return failure("the recording would replace the checkpoint; choose another name");
  }
  return check_can_create(*request_.record, recording_target()->if_exists);
}

std::optional<RecordingTarget> Run::recording_target() const {
  if (request_.record) {
    const auto at_first = request_.overwrite ? IfExists::overwrite : IfExists::refuse;
    return RecordingTarget{.file = *request_.record,
                           .if_exists = request_.is_again ? IfExists::renumber : at_first,
                           .is_whole = request_.records_all};
  }
  if (const auto& folder = facilities_.run_folder) {
    return RecordingTarget{folder->file_for(scenario_.name, Calendar::zulu_time()),
                           IfExists::renumber, folder};
  }
  return std::nullopt;
}

/// The run file is made last, so that a run which cannot begin leaves none and replaces none.
Result<> Run::begin(std::optional<StoredCheckpoint> start, const Legacy& legacy) {
  auto& master = *scenario_.master;
  journal_.emplace(source(), scenario_, recording_target());
  for (const auto& change : legacy.changes) {
    if (change.matters_to(master.simulation())) {
      journal_->warn("from_checkpoint", change.key, change.message);
    }
  }
  sampler_.emplace(master);
  watcher_.emplace(master, facilities_.wake);
  if (request_.replay) {
    request_.replay->attach(master, start ? &start->checkpoint : nullptr);
  }
  auto& checkpoints = *journal_->find<CheckpointTrack>();
  const auto restore = [&] {
    return checkpoints.restore([this](const auto& stored) { return permit_replay(stored); })
        .and_then([this] { return take_the_bench(); });
  };
  return checkpoints.prepare(std::move(start), if_saved(request_))
      .and_then([&] { return master.initialise(restore); })
      .and_then([&] { return journal_->start(facilities_.wake); });
}

void Run::enter(Phase phase) {
  phase_.store(phase, std::memory_order_release);
  facilities_.wake();
}

void Run::pass_remarks_to(Log& log) {
  while (const auto remark = remarks_.pop()) {
    log.write({.message = std::string(remark->view())});
  }
}

void Run::pass_notices_to(Log& log) {
  if (scenario_.master) {
    TeeLog both(log, [this](const LogEntry& entry) { note(entry); });
    log_notices(scenario_.master->simulation().notices, both);
  }
}

void Run::note(const LogEntry& entry) {
  if (journal_ && journal_->is_recorded()) {
    journal_->note(event_of(entry, master().progress().time));
  }
}

Progress Run::progress() const {
  auto progress = master().progress();
  if (has_ended(progress.state) && journal_->is_recorded() && !is_over_) {
    progress.state = RunState::executing;
  }
  return progress;
}

bool Run::is_realtime() const {
  return master().realtime_cpu() && master().simulation().notices.count(not_realtime.name) == 0;
}

std::vector<WarningCount> Run::warnings() const {
  auto all = journal_->all_warnings();
  // A scheduler thread that is stuck cannot warn of its own demotion.
  if (was_granted_realtime_ && !master().realtime_cpu() &&
      std::ranges::count(all, not_realtime.name, &WarningCount::kind) == 0) {
    all.push_back({std::string(not_realtime.name), "(host)", 1,
                   not_realtime.explain({}, {.words = {PriorityGuard::demotion_cause}})});
  }
  return all;
}

void Run::submit(Job job) {
  // The other half of the gate is kept for the jobs that release: one for each feed, and a stop.
  static_assert(Sampler::max_subscriptions < Gate::capacity / 2);
  if (job.kind != Job::Kind::releases && jobs_.size() >= Gate::capacity / 2) {
    job.done(failure("too many requests are under way; try again", Blame::run));
    return;
  }
  gate_.submit(jobs_.emplace_back(std::move(job)));
}

void Run::poll(MonotonicTime now, Log& log) {
  // In this order: a job that has ended the run is then seen to have, and so are its notices.
  while (auto* request = gate_.collect()) {
    returned_.push_back(request);
  }
  const bool is_ended = has_ended(master().progress().state);
  pass_notices_to(log);
  if (is_ended && !is_over_) {
    await_journal(now);
  }
  pass_journal_warnings_to(log);
  for (; !returned_.empty() && is_ended == is_over_; returned_.pop_front()) {
    const auto* request = returned_.front();
    const auto job = std::ranges::find_if(jobs_, [&](auto& other) { return &other == request; });
    job->finish();
    jobs_.erase(job);
  }
  for (auto& awaited : std::exchange(awaited_, {})) {
    if (awaited.is_done()) {
      awaited.then();
    } else {
      awaited_.push_back(std::move(awaited));
    }
  }
  watch_heartbeat(now);
  if (stall_ && stall_->is_past_timeout) {
    for (auto& job : jobs_) {
      job.time_out(*stall_, master().progress());
    }
  }
}

void Run::finish_journal() {
  if (journal_->is_finishing()) {
    return;
  }
  if (!journal_->is_recorded()) {
    journal_->finish({});
  } else if (has_ended(master().progress().state)) {
    journal_->finish(end_of(summary_json(*this)));
  } else {  // Its peers have yet to agree to stop.
    journal_->finish(
        end_of(abandoned_summary_json(this, RunState::stopped, "stopped by unloading")));
  }
}

void Run::await_journal(MonotonicTime now) {
  finish_journal();
  ended_at_ = ended_at_.value_or(now);
  is_over_ = journal_->is_closed();
  if (!is_over_ && now - *ended_at_ > closing_patience) {
    is_over_ = true;
    journal_->warn_of_unclosed_file();
  }
}

void Run::pass_journal_warnings_to(Log& log) {
  for (const auto& [kind, name, count, message] : journal_->warnings()) {
    if (logged_warnings_.emplace(kind, name).second) {
      const LogEntry entry{Severity::warning,
                           message,
                           master().progress().time,
                           {{"ORRERY_SUBJECT", name}, {"ORRERY_WARNING", kind}}};
      log.write(entry);
      note(entry);
    }
  }
}

void Run::abandon(const std::string& reason, Log& log) {
  if (!journal_->is_finishing()) {
    pass_notices_to(log);
    journal_->finish(end_of(abandoned_summary_json(this, RunState::failed, reason)));
  }
  if (!std::exchange(is_over_, true) &&
      !sleep_until_true([this] { return journal_->is_closed(); }, abandoning_patience)) {
    journal_->warn_of_unclosed_file();
  }
  pass_journal_warnings_to(log);
}

void Run::watch_heartbeat(MonotonicTime now) {
  // A long gap between polls means that the whole process stood still, as under a debugger.
  const auto passed = std::min<Duration>(now - last_poll_.value_or(now), 100ms);
  last_poll_ = now;
  const auto heartbeat = master().heartbeat();
  silence_ = std::exchange(last_heartbeat_, heartbeat) == heartbeat ? silence_ + passed : 0ns;
  if (silence_ < stall_threshold) {
    stall_.reset();
    return;
  }
  const auto* culprit = master().busy_with();
  stall_ = Stall{culprit != nullptr ? *culprit : "the scheduler", silence_,
                 silence_ > master().simulation().settings.sync_timeout};
}

}  // namespace orrery
