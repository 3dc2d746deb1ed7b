#pragma once

#include <algorithm>
#include <array>

#include "transfer.hpp"

namespace orrery::hosted {

/// Bytes that wait in a device or a socket.
class ByteQueue {
 public:
  /// About what Linux gives a socket.
  static constexpr std::size_t capacity = std::size_t{256} << 10U;

  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] std::size_t room() const { return capacity - size(); }
  [[nodiscard]] std::string_view bytes() const { return {&bytes_[begin_], size()}; }

  /// There is room.
  void append(std::string_view more) {
    if (end_ + more.size() >= bytes_.size()) {
      std::ranges::copy(bytes(), bytes_.data());
      end_ -= std::exchange(begin_, 0);
    }
    std::ranges::copy(more, &bytes_[end_]);
    end_ += more.size();
  }

  void drop(std::size_t count) {
    begin_ += count;
    if (begin_ == end_) {
      begin_ = end_ = 0;
    }
  }

 private:
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::array<char, 2 * capacity> bytes_;  ///< Left as it is, so that unused pages cost nothing.
};

}  // namespace orrery::hosted
