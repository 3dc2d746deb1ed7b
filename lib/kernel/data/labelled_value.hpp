#pragma once

#include <string>
#include <string_view>

#include "orrery/core/labels.hpp"
#include "orrery/data/value.hpp"

// The values of a port that has labels, as people type and read them.
namespace orrery {

/// Null if it has none. A float has the label of the whole number that it equals.
const std::string* label_of(const Value& value, const Labels& labels) noexcept;

/// The label that `text` spells, or null. A number is never taken for one, so that it means the same
/// with labels as without.
const std::string* find_label(std::string_view text, const Labels& labels);

/// Reads a value of that type, or a label.
Result<Value> parse_value(ValueType type, std::string_view text, const Labels& labels);

/// "pointing (2)"
std::string format_value(const Value& value, const Labels& labels);

}  // namespace orrery
