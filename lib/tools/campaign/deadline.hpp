#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "orrery/core/time.hpp"

namespace orrery::campaign {

/// When a job stops waiting for another process. An interruption of the campaign brings it forward.
class Deadline {
 public:
  Deadline(Duration limit, const std::atomic<bool>& is_interrupted)
      : limit_(limit), is_interrupted_(&is_interrupted) {}

  /// A new one from now, which gives a little time even after an interruption.
  [[nodiscard]] Deadline for_cleanup(Duration limit, Duration if_interrupted) const {
    Deadline deadline(limit, *is_interrupted_);
    deadline.if_interrupted_ = if_interrupted;
    return deadline;
  }

  /// The time to it, if nothing interrupted.
  [[nodiscard]] Duration left() const {
    return std::max<Duration>(limit_ - (std::chrono::steady_clock::now() - began_), {});
  }

  [[nodiscard]] bool has_passed() const {
    return std::chrono::steady_clock::now() - began_ >=
           (is_interrupted() ? std::min(if_interrupted_, limit_) : limit_);
  }

  [[nodiscard]] bool is_interrupted() const { return is_interrupted_->load(); }
  [[nodiscard]] Duration limit() const { return limit_; }

 private:
  MonotonicTime began_ = std::chrono::steady_clock::now();
  Duration limit_;
  Duration if_interrupted_{};
  const std::atomic<bool>* is_interrupted_;
};

}  // namespace orrery::campaign
