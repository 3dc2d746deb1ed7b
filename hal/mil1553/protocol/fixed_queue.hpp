#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "orrery/core/state_archive.hpp"

namespace orrery::mil1553 {

/// A bounded queue for one thread, which unlike a Ring can be emptied, saved and restored.
template <class T>
class FixedQueue {
 public:
  explicit FixedQueue(std::size_t capacity = 0) : cells_(capacity) {}

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t room() const noexcept { return cells_.size() - size_; }

  T& operator[](std::size_t index) noexcept { return cells_[wrapped(first_ + index)]; }
  T& front() noexcept { return cells_[first_]; }

  /// A new last element, with whatever its cell held before. There is room().
  T& append() noexcept { return (*this)[size_++]; }

  /// Starting over when empty keeps a queue that is often drained within the processor's cache.
  void pop() noexcept { first_ = --size_ == 0 ? 0 : wrapped(first_ + 1); }

  void clear() noexcept { first_ = size_ = 0; }

  void transfer(StateArchive& archive) {
    archive(size_);
    size_ = std::min(size_, cells_.size());
    for (std::size_t index = 0; index < size_; ++index) {
      archive((*this)[index]);
    }
  }

 private:
  [[nodiscard]] std::size_t wrapped(std::size_t index) const noexcept {
    return index < cells_.size() ? index : index - cells_.size();
  }

  std::vector<T> cells_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace orrery::mil1553
