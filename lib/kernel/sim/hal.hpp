#pragma once

#include <string_view>

#include "orrery/core/time.hpp"

namespace orrery {

enum class WaitOutcome {
  answered,
  timed_out,
  cancelled,  ///< The run is being stopped.
};

struct Wait {
  std::string_view on;  ///< What the status shows: "peer dynamics".
  Duration timeout;
  /// A wait for hardware pauses simulation time. One for the simulator's own workers is part of
  /// the frame's work, and can cause an overrun.
  bool pauses_time = true;
  /// Whether a model learns how such a pause ended. A replay then ends it in the same way.
  bool is_input = true;
};

/// The one way for the scheduler thread to wait for something outside. Meanwhile the status says
/// `waiting` and on what, the socket answers, and the watchdog is fed.
class Hal {
 public:
  virtual ~Hal() = default;

  /// Calls `poll(budget)` until it returns true. It may block for up to that budget, and should.
  template <class Poll>
  WaitOutcome wait(const Wait& wait, Poll poll) {
    return wait_erased(
        wait, [](void* erased, Duration budget) { return (*static_cast<Poll*>(erased))(budget); },
        &poll);
  }

 protected:
  using ErasedPoll = bool (*)(void* context, Duration budget);

  virtual WaitOutcome wait_erased(const Wait& wait, ErasedPoll poll, void* context) = 0;
};

}  // namespace orrery
