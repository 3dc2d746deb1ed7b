#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "orrery/core/ring.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

class SimulationMaster;

/// Work for the scheduler thread, between two instants. The sender makes it, with room for its
/// answer, and destroys it; so serving it allocates nothing.
class Request {
 public:
  enum class Status { answered, when_halted };

  /// A request that only reads, or stops the run, can be served in the middle of a wait.
  explicit Request(bool suits_waits = false) : suits_waits_(suits_waits) {}
  virtual ~Request() = default;

  /// `when_halted` holds the request back until the run stops executing.
  virtual Status serve(SimulationMaster& master) noexcept = 0;

  /// The scheduler thread's last touch, just before the request goes back.
  virtual void conclude(SimulationMaster& /*master*/) noexcept {}

  /// Sender: gives up. If true, the request will come back unserved; if false, it is too late.
  bool withdraw() noexcept { return !decided_.exchange(true); }

 private:
  friend class Gate;
  bool suits_waits_;
  std::atomic<bool> decided_{false};
};

/// The one way into a simulation from another thread. Requests go in, and come back answered.
class Gate {
 public:
  static constexpr std::size_t capacity = 1024;

  /// `ring_sender` is called on the scheduler thread when requests have come back or the run has
  /// halted, and may not block.
  explicit Gate(std::function<void()> ring_sender) : ring_sender_(std::move(ring_sender)) {}

  // For the sending thread.

  /// False if too many are under way. The request stays alive until collect() returns it, and can
  /// then be submitted again.
  bool submit(Request& request);
  Request* collect() noexcept;
  void close();

  /// Calls `use` with the master on this thread, which saves waking the other one twice. That is
  /// possible only while the run stands by, its thread sleeps and no request is under way;
  /// otherwise this is false. `use` may not run a model, steer the run or wait, and its result is
  /// returned.
  template <class Use>
  bool borrow(Use use) {
    const std::lock_guard lock(doorbell_mutex_);
    return under_way_ == 0 && lent_ != nullptr && use(*lent_);
  }

  // For the scheduler thread.

  /// Runs `master`, serving requests between its instants, until close().
  void attend(SimulationMaster& master);

  /// For a thread that has nothing to run.
  void await_close();

 private:
  [[nodiscard]] bool has_requests() noexcept;
  Request& next_request() noexcept;
  void serve(Request& request, SimulationMaster& master) noexcept;
  void serve_during_wait(SimulationMaster& master) noexcept;
  void serve_between_instants(SimulationMaster& master) noexcept;
  void send_back_held(SimulationMaster& master) noexcept;
  void pass_on_news() noexcept;
  void send_back(Request& request, SimulationMaster& master) noexcept;
  void idle(Duration longest, SimulationMaster* to_lend = nullptr);
  void ring_scheduler();

  Ring<Request*> inbound_{capacity};
  Ring<Request*> outbound_{capacity};
  std::size_t under_way_ = 0;  ///< The sender's count. It keeps both rings from filling.
  std::atomic<bool> closed_{false};
  std::function<void()> ring_sender_;

  Ring<Request*> deferred_{capacity};  ///< Until the wait in which they came is over.
  Ring<Request*> held_{capacity};      ///< Until the run halts.
  bool has_news_ = false;
  std::optional<std::int64_t> passed_over_in_tick_;
  int instants_passed_over_ = 0;

  // Only a scheduler thread that is not executing touches these.
  std::mutex doorbell_mutex_;
  std::condition_variable doorbell_;
  /// Set under the lock, which the scheduler thread has to take again before it touches the master.
  SimulationMaster* lent_ = nullptr;
};

}  // namespace orrery
