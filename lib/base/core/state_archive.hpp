#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "orrery/core/pool.hpp"

namespace orrery {

/// Saves state or restores it. A part lists its fields once, in `transfer(StateArchive&)`, so the
/// two directions cannot drift apart.
///
/// Fields are copied as they lie in memory. So whoever changes what a part transfers, or a type in
/// it, raises that part's version; older checkpoints are then restored by replay.
class StateArchive {
 public:
  /// An archive to save into.
  StateArchive() = default;

  /// An archive to restore from.
  explicit StateArchive(std::vector<std::byte> saved)
      : bytes_(std::move(saved)), restoring_(true) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (field(fields), ...);
  }

  /// So that saving this much neither allocates nor takes a page fault.
  void reserve(std::size_t size) { reserve_pool(bytes_, size); }

  /// Transfers memory whose size is fixed by the scenario.
  void block(std::span<std::byte> memory) {
    if (!restoring_) {
      append(memory);
    } else if (holds(memory.size())) {
      std::ranges::copy(std::span(bytes_).subspan(used_, memory.size()), memory.begin());
      used_ += memory.size();
    }
  }

  // For a part that only passes on the state of another.
  void append(std::span<const std::byte> saved) {
    bytes_.insert(bytes_.end(), saved.begin(), saved.end());
  }
  std::span<const std::byte> take_rest() {
    return std::span(bytes_).subspan(std::exchange(used_, bytes_.size()));
  }

  [[nodiscard]] bool restoring() const { return restoring_; }

  /// After restoring: whether the parts took exactly what had been saved.
  [[nodiscard]] bool fitted() const { return !ran_short_ && used_ == bytes_.size(); }

  [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  template <class T>
  void field(T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    block(std::as_writable_bytes(std::span(&value, 1)));
  }

  template <class T>
  void field(std::vector<T>& values) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    auto size = values.size();
    field(size);
    if (!restoring_ || (holds(size) && holds(size * sizeof(T)))) {
      values.resize(size);
      block(std::as_writable_bytes(std::span(values)));
    }
  }

  bool holds(std::size_t size) {
    ran_short_ = ran_short_ || size > bytes_.size() - used_;
    return !ran_short_;
  }

  std::vector<std::byte> bytes_;
  std::size_t used_ = 0;
  bool restoring_ = false;
  bool ran_short_ = false;
};

}  // namespace orrery
