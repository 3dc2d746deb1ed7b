#include "orrery/run/run.hpp"

#include <csignal>

#include <pthread.h>

#include "orrery/core/text.hpp"
#include "orrery/realtime/memory_lock.hpp"
#include "orrery/realtime/priority_guard.hpp"
#include "orrery/run/summary.hpp"
#include "orrery/system/spare_stack.hpp"
#include "orrery/writer/input_track.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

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

Run::Run(RunRequest request, const Facilities& facilities, std::optional<Holdings> taken, Log& log)
    : facilities_(facilities),
      log_(log),
      loader_(std::move(request), facilities, std::move(taken), loaded_),
      gate_(facilities.wake),
      thread_([this] { live(); }) {}

Run::~Run() {
  loader_.cancel();
  close();
  thread_.join();
}

void Run::live() {
  prepare_scheduler_thread();
  loader_.load();
  if (loaded_.scenario.is_sound()) {
    trim_heap();  // No other thread can use what this one has freed while loading.
    was_granted_realtime_ = master().live().realtime_cpu().has_value();
    enter(Phase::ready);
    gate_.attend(*loaded_.scenario.master);
    loaded_.scenario.master->steering().stop("stopped by unloading");
    finish_journal();
    journal().stop();
  } else {
    enter(Phase::rejected);
    gate_.await_close();
  }
  loaded_.scenario.master.reset();
  enter(Phase::gone);
}

void Run::enter(Phase phase) {
  phase_.store(phase, std::memory_order_release);
  facilities_.wake();
}

void Run::pass_on_notices() {
  if (loaded_.scenario.master) {
    TeeLog both(log_, [this](const LogEntry& entry) { note(entry); });
    log_notices(loaded_.scenario.master->simulation().notices, both);
  }
}

void Run::submit(Job job) {
  if (const auto outcome = jobs_.try_here(job)) {
    pass_on_notices();
    job.done(*outcome);
  } else {
    jobs_.submit(std::move(job));
  }
}

bool Run::is_injection_light() const {
  // A fault that begins or ends first is told to a model or a device.
  const auto& simulation = master().simulation();
  const auto* inputs = journal().find<InputTrack>();
  return !simulation.faults.has_change_by(simulation.scheduler.now()) && inputs != nullptr &&
         inputs->has_room();
}

void Run::note(const LogEntry& entry) {
  if (loaded_.journal && journal().is_recorded()) {
    journal().note(event_of(entry, master().progress().time));
  }
}

Progress Run::progress() const {
  auto progress = master().progress();
  if (has_ended(progress.state) && journal().is_recorded() && !is_over_) {
    progress.state = RunState::executing;
  }
  return progress;
}

bool Run::is_realtime() const {
  return master().live().realtime_cpu() &&
         master().simulation().notices.count(not_realtime.name) == 0;
}

std::vector<WarningCount> Run::warnings() const {
  auto all = journal().all_warnings();
  // A scheduler thread that is stuck cannot warn of its own demotion.
  if (was_granted_realtime_ && !master().live().realtime_cpu() &&
      std::ranges::count(all, not_realtime.name, &WarningCount::kind) == 0) {
    all.push_back({std::string(not_realtime.name), "(host)", 1,
                   not_realtime.explain({}, {.words = {PriorityGuard::demotion_cause}})});
  }
  return all;
}

void Run::poll(MonotonicTime now) {
  // In this order: a job that has ended the run is then seen to have, and so are its notices.
  jobs_.collect();
  const bool is_ended = has_ended(master().progress().state);
  pass_on_notices();
  if (is_ended && !is_over_) {
    await_journal(now);
  }
  pass_on_journal_warnings();
  if (is_ended == is_over_) {
    jobs_.finish_collected();
  }
  jobs_.finish_awaited();
  stall_watch_.poll(master(), now);
  if (stall() && stall()->is_past_timeout) {
    jobs_.time_out(*stall(), master().progress());
  }
}

void Run::finish_journal() {
  if (journal().is_finishing()) {
    return;
  }
  if (!journal().is_recorded()) {
    journal().finish({});
  } else if (has_ended(master().progress().state)) {
    journal().finish(end_of(summary_json(*this)));
  } else {  // Its peers have yet to agree to stop.
    journal().finish(
        end_of(abandoned_summary_json(this, RunState::stopped, "stopped by unloading")));
  }
}

void Run::await_journal(MonotonicTime now) {
  finish_journal();
  ended_at_ = ended_at_.value_or(now);
  is_over_ = journal().is_closed();
  if (!is_over_ && now - *ended_at_ > closing_patience) {
    is_over_ = true;
    journal().warn_of_unclosed_file();
  }
}

void Run::pass_on_journal_warnings() {
  for (const auto& [kind, name, count, message] : journal().warnings()) {
    if (logged_warnings_.emplace(kind, name).second) {
      const LogEntry entry{Severity::warning,
                           message,
                           master().progress().time,
                           {{"ORRERY_SUBJECT", name}, {"ORRERY_WARNING", kind}}};
      log_.write(entry);
      note(entry);
    }
  }
}

void Run::abandon(const std::string& reason) {
  if (!journal().is_finishing()) {
    pass_on_notices();
    journal().finish(end_of(abandoned_summary_json(this, RunState::failed, reason)));
  }
  if (!std::exchange(is_over_, true) &&
      !sleep_until_true([this] { return journal().is_closed(); }, abandoning_patience)) {
    journal().warn_of_unclosed_file();
  }
  pass_on_journal_warnings();
}

}  // namespace orrery
