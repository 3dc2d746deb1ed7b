#include "orrery/sim/gate.hpp"

#include <utility>

#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// So that a flood of requests cannot stop a run that always has time to spare.
constexpr int requests_per_instant = 32;

/// So that dense events cannot keep a request waiting for a tick that is seconds away.
constexpr int max_instants_passed_over = 32;

}  // namespace

bool Gate::submit(Request& request) {
  if (under_way_ == capacity) {
    return false;
  }
  ++under_way_;
  request.decided_.store(false);
  inbound_.push(&request);
  ring_scheduler();
  return true;
}

Request* Gate::collect() noexcept {
  auto* request = outbound_.pop().value_or(nullptr);
  under_way_ -= request != nullptr ? 1 : 0;
  return request;
}

void Gate::close() {
  closed_.store(true);
  ring_scheduler();
}

void Gate::attend(SimulationMaster& master) {
  master.while_waiting([&] {
    serve_during_wait(master);
    return !closed_.load();
  });
  while (!closed_.load(std::memory_order_acquire)) {
    const auto state = master.state();
    if (state == RunState::executing) {
      pass_on_news();
      if (has_requests()) {
        serve_between_instants(master);
      }
      master.advance();
    } else if (const auto patience = master.stand_by(); has_requests()) {
      pass_on_news();
      serve(next_request(), master);
    } else if (master.state() == state) {
      idle(patience, state == RunState::standby ? &master : nullptr);
    }
    if (!master.steering().is_executing()) {
      send_back_held(master);
      has_news_ = has_news_ || master.state() != state;
    }
  }
  master.while_waiting(nullptr);
}

void Gate::await_close() {
  while (!closed_.load()) {
    idle(1s);
  }
}

void Gate::serve_between_instants(SimulationMaster& master) noexcept {
  // A run that never has time to spare still serves one request a tick, or it could not be stopped.
  bool overdue =
      master.executive().ticks() > passed_over_in_tick_.value_or(master.executive().ticks()) ||
      instants_passed_over_ >= max_instants_passed_over;
  for (int served = 0; served < requests_per_instant && has_requests(); ++served) {
    if (!std::exchange(overdue, false) &&
        !master.has_time_to_spare(master.simulation().scheduler.now())) {
      passed_over_in_tick_ = master.executive().ticks();
      ++instants_passed_over_;
      return;
    }
    serve(next_request(), master);
    send_back_held(master);
    pass_on_news();
  }
  passed_over_in_tick_.reset();
}

void Gate::serve_during_wait(SimulationMaster& master) noexcept {
  for (int served = 0; served < requests_per_instant && !inbound_.front().empty(); ++served) {
    if (auto& request = **inbound_.pop(); request.suits_waits_) {
      serve(request, master);
      pass_on_news();
    } else {
      deferred_.push(&request);
    }
  }
}

inline bool Gate::has_requests() noexcept {
  return !inbound_.front().empty() || !deferred_.front().empty();
}

Request& Gate::next_request() noexcept {
  return **(deferred_.front().empty() ? inbound_ : deferred_).pop();
}

void Gate::serve(Request& request, SimulationMaster& master) noexcept {
  instants_passed_over_ = 0;
  if (request.decided_.exchange(true)) {
    outbound_.push(&request);
    has_news_ = true;
  } else if (request.serve(master) == Request::Status::answered) {
    send_back(request, master);
  } else {
    held_.push(&request);
  }
}

void Gate::send_back_held(SimulationMaster& master) noexcept {
  const auto& steering = master.steering();
  while (!steering.is_executing() && steering.intent() != Intent::stop && !held_.front().empty()) {
    send_back(**held_.pop(), master);
  }
}

inline void Gate::pass_on_news() noexcept {
  if (has_news_) {
    has_news_ = false;
    ring_sender_();
  }
}

void Gate::send_back(Request& request, SimulationMaster& master) noexcept {
  request.conclude(master);
  outbound_.push(&request);
  has_news_ = true;
}

void Gate::idle(Duration longest, SimulationMaster* to_lend) {
  std::unique_lock lock(doorbell_mutex_);
  lent_ = to_lend;
  // Only now, since the sender may take this thread's processor at once, and want the master.
  lock.unlock();
  pass_on_news();
  lock.lock();
  doorbell_.wait_for(lock, longest, [this] { return closed_.load() || !inbound_.front().empty(); });
  lent_ = nullptr;
}

void Gate::ring_scheduler() {
  // Passing through the lock means that idle() is either before its look or already waiting.
  { const std::lock_guard lock(doorbell_mutex_); }
  doorbell_.notify_one();
}

}  // namespace orrery
