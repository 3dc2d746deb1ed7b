#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "orrery/core/published.hpp"
#include "orrery/core/ring.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

/// What a queue has been offered. It belongs to the scheduler thread.
struct QueueCounts {
  std::uint64_t taken = 0;
  std::uint64_t lost = 0;
  std::uint64_t capacity = 0;
};

/// Carries rows of `width` elements from the scheduler thread to one other. A row that finds no
/// room is dropped and counted. The reader learns of that with the next row, or by take_loss().
template <class T>
class DroppingQueue {
 public:
  struct Loss {
    std::uint64_t count;
    SimTime first;  ///< No later than the first that was dropped.
    SimTime last;
  };

  explicit DroppingQueue(std::size_t capacity, std::size_t width = 1)
      : ring_(capacity, width), dropped_before_(capacity), counts_{.capacity = capacity} {}

  [[nodiscard]] std::size_t capacity() const noexcept { return ring_.capacity(); }

  // For the scheduler thread.

  /// A row to fill in and commit(). If it is empty, ask again later, or drop().
  std::span<T> claim() noexcept { return ring_.claim(); }

  void commit() noexcept {
    dropped_before_[back_] = std::exchange(dropped_, 0);
    back_ = next_to(back_);
    ++counts_.taken;
    ring_.commit();
  }

  void drop(SimTime time) noexcept {
    ++dropped_;
    const auto first = counts_.lost == reported_.get() ? time : loss_.get().first;
    loss_.set({++counts_.lost, first, time});
  }

  [[nodiscard]] const QueueCounts& counts() const noexcept { return counts_; }

  // For the other thread.

  /// The oldest row, or an empty span. It is good until release().
  std::span<const T> front() noexcept { return ring_.front(); }

  /// The oldest rows that lie side by side, up to `most`.
  std::span<const T> front(std::size_t most) noexcept { return ring_.front(most); }

  /// How many were dropped between the oldest row and the one before.
  [[nodiscard]] std::uint64_t dropped_before_front() const noexcept {
    return dropped_before_[front_];
  }

  void release(std::size_t rows = 1) noexcept {
    front_ = next_to(front_ + rows - 1);
    ring_.release(rows);
  }

  /// What has been dropped since the last call.
  std::optional<Loss> take_loss() noexcept {
    auto loss = loss_.get();
    const auto reported = reported_.get();
    reported_.set(loss.count);
    loss.count -= reported;
    return loss.count > 0 ? std::optional(loss) : std::nullopt;
  }

 private:
  [[nodiscard]] std::size_t next_to(std::size_t row) const noexcept {
    return row + 1 == capacity() ? 0 : row + 1;
  }

  Ring<T> ring_;
  std::vector<std::uint64_t> dropped_before_;  ///< By row, and handed over with the ring's rows.
  QueueCounts counts_;
  std::size_t back_ = 0;
  std::uint64_t dropped_ = 0;
  PublishedRecord<Loss> loss_;  ///< Its count is of the whole run.
  alignas(64) std::size_t front_ = 0;
  Published<std::uint64_t> reported_;
};

}  // namespace orrery
