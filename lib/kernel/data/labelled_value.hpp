#pragma once

#include <string>
#include <string_view>

#include "orrery/core/labels.hpp"
#include "orrery/data/value.hpp"

// The values of a port that has labels, as people type and read them.
namespace orrery {

/// Null if it has none. A float has the label of the whole number that it equals.
const std::string* label_of(const Value& value, const Labels& labels) noexcept;

/// The label that `text` spells, or null. A number is never taken for one, so that it means the
/// same with labels as without.
const std::string* find_label(std::string_view text, const Labels& labels);

/// Reads a value of that type, or a label.
Result<Value> parse_value(ValueType type, std::string_view text, const Labels& labels);

/// The same for a port that has not been declared yet. Only what is no value is looked up.
Result<Value> parse_start_value(ValueType type, std::string_view text, const std::string& port,
                                const LabelSource& source);

/// "pointing (2)"
std::string labelled(std::string_view label, std::string_view number);

/// The same, or the number alone.
std::string format_value(const Value& value, const Labels& labels);

}  // namespace orrery
