#pragma once

#include <limits>

#include "orrery/data/slot_table.hpp"

namespace orrery {

/// A slot's valid range, copied to where a tick finds it. Each tick tests many slots, and looking
/// each up to make a Value of it would cost more than the models do.
class RangeCheck {
 public:
  /// Passes nothing.
  RangeCheck() = default;

  /// Passes nothing unless the slot is a number with a range.
  explicit RangeCheck(const Slot& slot) : is_real_(slot.port.type == ValueType::real) {
    if (slot.range && slot.port.type != ValueType::text) {
      range_ = *slot.range;
    }
  }

  [[nodiscard]] bool passes(Word word) const noexcept {
    return range_.contains(is_real_ ? decode<double>(&word)
                                    : static_cast<double>(decode<std::int64_t>(&word)));
  }

 private:
  ValidRange range_{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  bool is_real_ = true;
};

}  // namespace orrery
