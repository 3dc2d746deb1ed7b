#include "orrery/sim/model_thread.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include "orrery/core/pool.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/system/spare_stack.hpp"

namespace orrery {

ModelThread::ModelThread(Simulation& simulation, std::size_t number)
    : simulation_(simulation),
      number_(number),
      title_(fmt::format("thread {}", number)),
      runner_(simulation),
      thread_(&ModelThread::serve, this) {
  reserve_pool(held_, max_held_notices + 1);  // One may come after the last job.
}

ModelThread::~ModelThread() {
  dismiss();
}

Result<> ModelThread::pace_by(TickSource& tick_source) {
  tick_source_ = &tick_source;
  give(Order::pace);
  return guarded(title_, Blame::host, [this] {
    await_stop();
    return Result<>();
  });
}

void ModelThread::dismiss() noexcept {
  if (thread_.joinable()) {
    wind_down();
    give(Order::leave);
    thread_.join();
    is_busy_ = false;
  }
}

bool ModelThread::begin_tick(const Tick& tick) {
  tick_ = tick;
  return runner_.steps().has_any_due(tick.index);
}

void ModelThread::start_steps(std::size_t first, std::size_t last) {
  first_ = first;
  last_ = last;
  give(Order::steps);
}

void ModelThread::start_events(std::span<EarlyEvent> events) {
  events_ = events;
  give(Order::events);
}

Lane::Stop ModelThread::await_stop() {
  await_answer();
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  return stop_;
}

void ModelThread::give_turn() {
  give(Order::turn);
  await_stop();
}

void ModelThread::wind_down() noexcept {
  await_answer();
  if (stop_.needs_turn) {
    give(Order::turn);
    await_answer();
  }
  failure_ = nullptr;
}

void ModelThread::set_frame(Duration frame, Clock& clock, std::span<Stopwatch::Cost> costs) {
  if (!stopwatch_) {
    runner_.time_by(stopwatch_.emplace(clock, runner_.steps(), costs));
  }
  stopwatch_->set_frame(frame_ = frame);
}

std::optional<Lap> ModelThread::take_slowest() noexcept {
  return stopwatch_ ? stopwatch_->take_slowest() : std::nullopt;
}

void ModelThread::give(Order order) noexcept {
  order_ = order;
  is_busy_ = true;
  ordered_.ring(orders_given_ += Doorbell::least_change);
}

// Not bounded, as a model on the scheduler thread is not: one that is stuck stalls the run.
void ModelThread::await_answer() noexcept {
  if (!std::exchange(is_busy_, false)) {
    return;
  }
  answered_.wait_for_change(orders_given_ - Doorbell::least_change, Duration::max());
  for (const auto& notice : held_) {
    simulation_.notices.raise(notice);
  }
  held_.clear();
}

void ModelThread::serve() {
  pthread_setname_np(pthread_self(), fmt::format("models {}", number_).c_str());
  const SpareStack spare_stack;
  Notices::hold_by(this);
  for (std::unique_ptr<PacedThread> pacing;; answered_.ring(last_order_)) {
    ordered_.wait_for_change(last_order_, Duration::max());
    last_order_ += Doorbell::least_change;
    if (order_ == Order::leave) {
      return;
    }
    try {
      carry_out(pacing);
    } catch (...) {
      failure_ = std::current_exception();
      stop_ = {};
    }
  }
}

void ModelThread::carry_out(std::unique_ptr<PacedThread>& pacing) {
  if (order_ == Order::pace) {
    auto prepared = tick_source_->prepare_thread(number_, title_, simulation_.notices);
    if (!prepared) {
      throw Interruption(prepared.error().message, prepared.error().blame);
    }
    pacing = std::move(*prepared);
    return;
  }
  if (pacing) {
    pacing->review(frame_, simulation_.notices);
  }
  if (stopwatch_) {
    stopwatch_->start();
  }
  stop_ = {(order_ == Order::steps ? runner_.step_ahead(tick_, first_, last_, wait_for_turn_)
                                   : runner_.call_ahead(events_, wait_for_turn_))
               .done};
}

void ModelThread::wait_for_turn(std::size_t done) noexcept {
  stop_ = {done, true};
  answered_.ring(last_order_);
  ordered_.wait_for_change(last_order_, Duration::max());
  last_order_ += Doorbell::least_change;
  if (stopwatch_) {
    stopwatch_->start();
  }
}

bool ModelThread::hold(const Notice& notice) noexcept {
  if (held_.size() == max_held_notices) {
    RunAhead::await_turn();
  }
  const bool has_turn = order_ == Order::turn || order_ == Order::pace;
  if (!has_turn && held_.size() < held_.capacity()) {
    held_.push_back(notice);
  }
  return !has_turn;
}

}  // namespace orrery
