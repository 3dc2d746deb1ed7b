#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace orrery {

/// The latest records of one thread, which overwrites the oldest and never waits. Any thread may
/// read them, by their number. `T` is a whole number of words, without padding.
///
/// The writer releases the count that condemns a record before it releases the words that replace
/// it. So a reader that has acquired any such word sees that count at its second look.
template <class T>
class History {
 public:
  /// Keeps one less than `capacity`, rounded up to a power of two.
  explicit History(std::size_t capacity) : rows_(std::bit_ceil(capacity)) {}

  void push(const T& record) noexcept {
    const auto words = std::bit_cast<Words>(record);
    const auto number = count_.load(std::memory_order_relaxed);
    auto& row = rows_[number & (rows_.size() - 1)];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < size; ++i) {
      row[i].store(words[i], std::memory_order_release);
    }
    count_.store(number + 1, std::memory_order_release);
  }

  /// How many have ever been pushed. They are numbered from 0.
  [[nodiscard]] std::uint64_t count() const noexcept {
    return count_.load(std::memory_order_acquire);
  }

  /// The number of the oldest that is still there.
  [[nodiscard]] std::uint64_t oldest() const noexcept {
    const auto pushed = count();
    return pushed < rows_.size() ? 0 : pushed - rows_.size() + 1;
  }

  /// Nothing if it has been overwritten, or is still to come.
  [[nodiscard]] std::optional<T> at(std::uint64_t number) const noexcept {
    if (number >= count()) {
      return std::nullopt;
    }
    Words words{};
    const auto& row = rows_[number & (rows_.size() - 1)];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < size; ++i) {
      words[i] = row[i].load(std::memory_order_acquire);
    }
    return number >= oldest() ? std::optional(std::bit_cast<T>(words)) : std::nullopt;
  }

 private:
  static constexpr std::size_t size = sizeof(T) / sizeof(std::uint64_t);
  using Words = std::array<std::uint64_t, size>;

  std::vector<std::array<std::atomic<std::uint64_t>, size>> rows_;
  std::atomic<std::uint64_t> count_{0};
};

}  // namespace orrery
