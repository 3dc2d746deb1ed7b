#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace orrery {

/// A bounded queue from one thread to one other. Neither side ever waits or allocates.
/// An entry is a row of `width` elements, which is filled and read in place.
///
/// The producer releases `written_` after filling a row and the consumer acquires it before
/// reading; `read_` hands the row back in the same way.
template <class T>
class Ring {
 public:
  explicit Ring(std::size_t capacity, std::size_t width = 1)
      : capacity_(capacity), width_(width), cells_(capacity * width) {}

  /// Producer: the next free row, or an empty span when full. commit() sends it.
  std::span<T> claim() noexcept {
    const auto written = written_.load(std::memory_order_relaxed);
    const bool full = written - read_.load(std::memory_order_acquire) == capacity_;
    return full ? std::span<T>() : row(written);
  }

  void commit() noexcept { advance(written_, 1); }

  /// Consumer: the oldest row, or an empty span. release() frees it.
  std::span<T> front() noexcept {
    const auto read = read_.load(std::memory_order_relaxed);
    return read == written_.load(std::memory_order_acquire) ? std::span<T>() : row(read);
  }

  /// Consumer: the oldest rows, as many as lie side by side, up to `most`. Taking many at once
  /// spares the producer a cache miss for each.
  std::span<T> front(std::size_t most) noexcept {
    const auto read = read_.load(std::memory_order_relaxed);
    const auto rows = std::min(
        {most, written_.load(std::memory_order_acquire) - read, capacity_ - read % capacity_});
    return {row(read).data(), rows * width_};
  }

  void release(std::size_t rows = 1) noexcept { advance(read_, rows); }

  bool push(const T& element) noexcept {
    const auto free = claim();
    if (!free.empty()) {
      free.front() = element;
      commit();
    }
    return !free.empty();
  }

  std::optional<T> pop() noexcept {
    const auto oldest = front();
    if (oldest.empty()) {
      return std::nullopt;
    }
    const T element = oldest.front();
    release();
    return element;
  }

  /// Producer: no more rows than this are in use.
  [[nodiscard]] std::size_t size() const noexcept {
    return written_.load(std::memory_order_relaxed) - read_.load(std::memory_order_acquire);
  }

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  std::span<T> row(std::size_t count) { return {&cells_[count % capacity_ * width_], width_}; }

  static void advance(std::atomic<std::size_t>& count, std::size_t rows) {
    count.store(count.load(std::memory_order_relaxed) + rows, std::memory_order_release);
  }

  std::size_t capacity_;
  std::size_t width_;
  std::vector<T> cells_;
  alignas(64) std::atomic<std::size_t> written_{0};
  alignas(64) std::atomic<std::size_t> read_{0};
};

}  // namespace orrery
