#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <thread>

namespace orrery {

/// A word that one thread writes and any may read. It orders nothing else, so it costs a plain
/// move.
template <class T>
class Published {
 public:
  [[nodiscard]] T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  void set(T value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void operator+=(T amount) noexcept { set(get() + amount); }
  void operator++() noexcept { *this += 1; }

 private:
  static_assert(std::atomic<T>::is_always_lock_free);
  std::atomic<T> value_{};
};

/// Several words that one thread writes, without ever waiting, and that any may read as a whole.
///
/// A sequence lock. The version is odd during a write. A reader that sees a word of a write has
/// acquired the odd version stored before it, so its second look at the version differs.
template <class T>
class PublishedRecord {
 public:
  void set(const T& record) noexcept {
    const auto words = std::bit_cast<Words>(record);
    const auto version = version_.load(std::memory_order_relaxed);
    version_.store(version + 1, std::memory_order_relaxed);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < size; ++i) {
      words_[i].store(words[i], std::memory_order_release);
    }
    version_.store(version + 2, std::memory_order_release);
  }

  [[nodiscard]] T get() const noexcept {
    for (Words words{};; std::this_thread::yield()) {
      const auto version = version_.load(std::memory_order_acquire);
      for (std::size_t i = 0; i < size; ++i) {
        words[i] = words_[i].load(std::memory_order_acquire);
      }
      if (version % 2 == 0 && version == version_.load(std::memory_order_relaxed)) {
        return std::bit_cast<T>(words);
      }
    }
  }

 private:
  static constexpr std::size_t size = sizeof(T) / sizeof(std::uint64_t);
  using Words = std::array<std::uint64_t, size>;

  std::atomic<std::uint64_t> version_{0};
  std::array<std::atomic<std::uint64_t>, size> words_{};
};

}  // namespace orrery
