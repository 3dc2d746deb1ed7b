#pragma once

#include <algorithm>

#include "orrery/core/time.hpp"

namespace orrery {

/// Decides when a real-time thread has to give up its priority, and when it may take it back.
class StarvationRule {
 public:
  /// What has happened since the last look at the thread.
  struct Interval {
    Duration length;
    Duration cpu_time;
    bool has_slept;
    bool others_have_run;  ///< Ordinary threads, on its CPU.
  };

  /// A model may rightly take a whole frame.
  void set_frame(Duration frame) noexcept {
    allowance_ = std::max(shortest_allowance, std::min(frame, longest_frame) * 5 / 4);
  }

  /// Whether the thread may be real-time from now on.
  bool allows_priority(const Interval& interval) noexcept {
    // The kernel's throttling lets others run too, but a thread that needs it is no less stuck.
    const bool has_rested = interval.has_slept && interval.others_have_run &&
                            interval.cpu_time < interval.length - interval.length / 100;
    starving_ = has_rested ? Duration() : starving_ + std::min(interval.length, longest_interval);
    if (is_allowed_ && starving_ > allowance_) {
      is_allowed_ = false;
      rest_owed_ = probation_;
      probation_ = std::min(2 * probation_, longest_probation);
    } else if (!is_allowed_ && has_rested) {
      rest_owed_ -= interval.length;
      is_allowed_ = rest_owed_ <= Duration();
    }
    return is_allowed_;
  }

 private:
  /// Less than the 950 ms after which the kernel's throttling would hide a CPU that is never free.
  static constexpr Duration shortest_allowance = std::chrono::milliseconds(750);
  static constexpr Duration longest_frame = std::chrono::seconds(8);
  /// One long interval proves little: the whole process may have stood still, as in a debugger.
  static constexpr Duration longest_interval = std::chrono::milliseconds(250);
  static constexpr Duration longest_probation = std::chrono::hours(1);

  Duration allowance_ = shortest_allowance;
  Duration starving_{};
  bool is_allowed_ = true;
  /// It doubles, as threads that overload one CPU by turns each seem to rest once they are demoted.
  Duration probation_ = std::chrono::seconds(1);
  Duration rest_owed_{};
};

}  // namespace orrery
