#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "orrery/core/time.hpp"

namespace orrery::campaign {

/// How long a job waits for another process: up to a deadline, or until the campaign is
/// interrupted.
class Patience {
 public:
  Patience(Duration limit, const std::atomic<bool>& is_interrupted)
      : limit_(limit), is_interrupted_(&is_interrupted) {}

  /// For clearing up, which gets a little time even after an interruption.
  [[nodiscard]] Patience renewed(Duration limit, Duration if_interrupted) const {
    Patience patience(limit, *is_interrupted_);
    patience.if_interrupted_ = if_interrupted;
    return patience;
  }

  /// How long it would still last, if nothing interrupted.
  [[nodiscard]] Duration left() const {
    return std::max<Duration>(limit_ - (std::chrono::steady_clock::now() - began_), {});
  }

  [[nodiscard]] bool lasts() const {
    return std::chrono::steady_clock::now() - began_ <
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
