#pragma once

#include <algorithm>
#include <optional>

#include "orrery/core/time.hpp"

namespace orrery {

/// Something outside that is either active or idle.
class Signal {
 public:
  virtual ~Signal() = default;
  virtual void set(bool is_active) noexcept = 0;
};

/// A pulse on a signal at each whole simulated second. Its edges are not events, so the simulation
/// cannot tell that they are there.
class SecondMarks {
 public:
  SecondMarks(Signal& signal, Duration width) : signal_(signal), width_(width) {}

  void start(SimTime now) noexcept {
    next_ = next_.value_or(std::chrono::ceil<std::chrono::seconds>(now));
  }

  [[nodiscard]] SimTime next() const noexcept { return next_.value_or(never); }

  void rise(MonotonicTime now) noexcept {
    signal_.set(true);
    end_ = now + width_;
    next_ = after(next(), std::chrono::seconds(1));
  }

  void fall() noexcept {
    if (end_) {
      signal_.set(false);
      end_.reset();
    }
  }

  /// When the pulse that is out has to end, if before work that begins at `busy`. It ends up to 1%
  /// early rather than wait for that work, because widths are often a whole number of frames.
  [[nodiscard]] std::optional<MonotonicTime> end_before(MonotonicTime busy) const noexcept {
    return end_ && *end_ - width_ / 100 <= busy ? end_by(busy) : std::nullopt;
  }

  /// When it has to end, to be over by `limit`.
  [[nodiscard]] std::optional<MonotonicTime> end_by(MonotonicTime limit) const noexcept {
    return end_ ? std::optional(std::min(*end_, limit)) : std::nullopt;
  }

 private:
  Signal& signal_;
  Duration width_;
  std::optional<SimTime> next_;
  std::optional<MonotonicTime> end_;
};

}  // namespace orrery
