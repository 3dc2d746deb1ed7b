#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "orrery/sim/dropping_queue.hpp"

namespace orrery {

/// One reader's share of a Broadcast. When it falls behind, new items are dropped and counted.
template <class T>
class Tap {
 public:
  struct Delivery {
    T item;
    std::uint64_t dropped;  ///< Since the delivery before.
  };

  explicit Tap(std::size_t capacity) : queue_(capacity) {}

  /// For the scheduler thread.
  void offer(const T& item) noexcept {
    if (const auto row = queue_.claim(); !row.empty()) {
      row.front() = item;
      queue_.commit();
    } else {
      queue_.drop(item.time);
    }
  }

  /// For one thread, which may be another.
  std::optional<Delivery> take() noexcept {
    const auto row = queue_.front();
    if (row.empty()) {
      return std::nullopt;
    }
    const Delivery delivery{row.front(), queue_.dropped_before_front()};
    queue_.release();
    return delivery;
  }

 private:
  DroppingQueue<T> queue_;
};

/// Hands items whole to the parts of a program that have asked for them, and never waits.
template <class T>
class Broadcast {
 public:
  /// Not while the run is executing.
  void add(Tap<T>& tap) { taps_.push_back(&tap); }
  void remove(const Tap<T>& tap) noexcept { std::erase(taps_, &tap); }

  void publish(const T& item) noexcept {
    for (auto* tap : taps_) {
      tap->offer(item);
    }
  }

 private:
  std::vector<Tap<T>*> taps_;
};

}  // namespace orrery
