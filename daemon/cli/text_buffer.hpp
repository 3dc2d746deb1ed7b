#pragma once

#include <charconv>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace orrery {

/// Gathers millions of short pieces. Unlike std::string's and fmt's, its appending is inlined.
class TextBuffer {
 public:
  [[gnu::always_inline]] void append(std::string_view text) {
    std::memcpy(extend(text.size()), text.data(), text.size());
  }

  /// By default with the fewest digits that read back as the same number.
  void append_number(auto number, auto... format) {
    constexpr std::size_t longest = 32;
    auto* start = extend(longest);
    size_ = std::to_chars(start, start + longest, number, format...).ptr - bytes_.data();
  }

  /// The same, and quicker for one with few decimals, as most that were measured have.
  void append_real(double number);

  /// Adds that many characters, for the caller to fill.
  [[gnu::always_inline]] char* extend(std::size_t size) {
    if (size_ + size > bytes_.size()) [[unlikely]] {
      bytes_.resize(2 * (size_ + size));
    }
    size_ += size;
    return &bytes_[size_ - size];
  }

  /// Appends a part of itself.
  void repeat(std::size_t start, std::size_t size) {
    auto* end = extend(size);
    std::memcpy(end, &bytes_[start], size);
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Empties it. The text is good until the next append.
  std::string_view take() noexcept { return {bytes_.data(), std::exchange(size_, 0)}; }

 private:
  std::string bytes_;
  std::size_t size_ = 0;
};

}  // namespace orrery
