#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "orrery/core/text.hpp"

namespace orrery {

/// Text that is stored in place, so that the scheduler thread can copy it. Unused bytes are zero.
template <std::uint8_t Capacity>
class BasicFixedText {
 public:
  static constexpr std::size_t capacity = Capacity;

  BasicFixedText() = default;

  /// Keeps as much of `text` as fits.
  explicit BasicFixedText(std::string_view text) noexcept { append(text); }

  BasicFixedText& append(std::string_view text) noexcept {
    const auto kept = fitted(text, capacity - size_);
    std::ranges::copy(kept, bytes_.begin() + size_);
    size_ = static_cast<std::uint8_t>(size_ + kept.size());
    return *this;
  }

  [[nodiscard]] std::string_view view() const noexcept { return {bytes_.data(), size_}; }

  bool operator==(const BasicFixedText&) const = default;

 private:
  std::uint8_t size_ = 0;
  std::array<char, capacity> bytes_{};
};

using FixedText = BasicFixedText<255>;

}  // namespace orrery
