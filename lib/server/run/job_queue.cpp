#include "orrery/run/job_queue.hpp"

#include <algorithm>
#include <utility>

#include "orrery/run/sampler.hpp"

namespace orrery {
namespace {

Result<Progress> outcome_of(const Attempt<>& attempt, const Progress& progress) {
  return attempt ? Result<Progress>(progress) : failure(std::string(attempt.error()), Blame::run);
}

}  // namespace

class JobQueue::PendingJob final : public Request {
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

  [[nodiscard]] bool is_finished() const { return finished_; }
  void finish() { finish(outcome_of(attempt_, progress_)); }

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

JobQueue::JobQueue(Gate& gate) : gate_(gate) {}
JobQueue::~JobQueue() = default;

void JobQueue::submit(Job job) {
  // The other half of the gate is kept for the jobs that release: one for each feed, and a stop.
  static_assert(Sampler::max_subscriptions < Gate::capacity / 2);
  if (job.kind != Job::Kind::releases && jobs_.size() >= Gate::capacity / 2) {
    job.done(failure("too many requests are under way; try again", Blame::run));
    return;
  }
  gate_.submit(jobs_.emplace_back(std::move(job)));
}

std::optional<Result<Progress>> JobQueue::try_here(const Job& job) {
  Attempt<> attempt;
  Progress progress;
  const auto work = [&](SimulationMaster& master) {
    if (!job.is_light(master)) {
      return false;
    }
    attempt = job.work(master);
    progress = master.progress();
    return true;
  };
  // Jobs are finished, and so logged, in the order in which they were done.
  if (job.is_light && std::ranges::all_of(jobs_, &PendingJob::is_finished) && gate_.borrow(work)) {
    return outcome_of(attempt, progress);
  }
  return std::nullopt;
}

void JobQueue::collect() {
  while (auto* request = gate_.collect()) {
    collected_.push_back(request);
  }
}

void JobQueue::finish_collected() {
  for (const auto* request : std::exchange(collected_, {})) {
    const auto job = std::ranges::find_if(jobs_, [&](auto& other) { return &other == request; });
    job->finish();
    jobs_.erase(job);
  }
}

void JobQueue::finish_awaited() {
  for (auto& awaited : std::exchange(awaited_, {})) {
    if (awaited.is_done()) {
      awaited.then();
    } else {
      awaited_.push_back(std::move(awaited));
    }
  }
}

void JobQueue::time_out(const Stall& stall, const Progress& progress) {
  for (auto& job : jobs_) {
    job.time_out(stall, progress);
  }
}

}  // namespace orrery
