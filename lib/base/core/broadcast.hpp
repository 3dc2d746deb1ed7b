#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "orrery/core/pool.hpp"
#include "orrery/core/result.hpp"
#include "orrery/core/ring.hpp"

namespace orrery {

/// What a tap has been offered. It belongs to the scheduler thread.
struct TapCounts {
  std::uint64_t taken = 0;
  std::uint64_t lost = 0;
  std::uint64_t capacity = 1024;
};

/// One other thread's share of a Broadcast. When that thread falls behind, new items are dropped
/// and counted.
template <class T>
class Tap {
 public:
  struct Delivery {
    T item;
    std::uint64_t dropped;  ///< Since the delivery before.
  };

  explicit Tap(std::size_t capacity) : ring_(capacity) {}

  /// For the scheduler thread. False if the item was dropped.
  bool offer(const T& item) noexcept {
    const bool fits = ring_.push({item, dropped_});
    dropped_ = fits ? 0 : dropped_ + 1;
    ++(fits ? counts_.taken : counts_.lost);
    return fits;
  }

  [[nodiscard]] const TapCounts& counts() const noexcept { return counts_; }

  /// For the other thread.
  std::optional<Delivery> take() noexcept { return ring_.pop(); }

 private:
  Ring<Delivery> ring_;
  std::uint64_t dropped_ = 0;
  TapCounts counts_;
};

/// Hands what the scheduler thread sees to whoever has asked for it, and never waits for them.
template <class T>
class Broadcast {
 public:
  static constexpr std::size_t max_taps = 16;

  Broadcast() { reserve_pool(taps_, max_taps); }

  Attempt<> add(Tap<T>& tap) noexcept {
    if (taps_.size() == max_taps) {
      return refusal("16 clients are following this already, which is the limit");
    }
    taps_.push_back(&tap);
    return {};
  }

  void remove(const Tap<T>& tap) noexcept { std::erase(taps_, &tap); }

  /// False if any tap had to drop it.
  bool publish(const T& item) noexcept {
    bool is_whole = true;
    for (auto* tap : taps_) {
      is_whole = tap->offer(item) && is_whole;
    }
    return is_whole;
  }

 private:
  std::vector<Tap<T>*> taps_;
};

}  // namespace orrery
