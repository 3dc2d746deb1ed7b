#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/result.hpp"

namespace orrery {

/// The words for the values of a whole number, such as the names of a mode.
class Labels {
 public:
  struct Label {
    std::int64_t low;
    std::int64_t high;  ///< A label can stand for a range, with both ends.
    std::string text;

    bool operator==(const Label&) const = default;
  };

  Labels() = default;
  explicit Labels(const std::map<std::int64_t, std::string>& texts);

  /// Refuses a value that has a label already. Several values may have the same one.
  Result<> add(Label label);
  Result<> add(std::int64_t value, std::string text) {
    return add({value, value, std::move(text)});
  }

  /// Null if that value has none.
  [[nodiscard]] const std::string* text_of(std::int64_t value) const noexcept;

  /// The lowest value with that label. Case counts only where two labels differ in nothing else.
  [[nodiscard]] std::optional<std::int64_t> value_of(std::string_view text) const noexcept;

  /// What a user has typed: a label, or else a whole number.
  [[nodiscard]] Result<std::int64_t> parse(std::string_view text) const;

  /// Ends a message about a text that is no label: `(off, on), not "of"; did you mean "off"?`
  [[nodiscard]] std::string instead_of(std::string_view text) const;

  [[nodiscard]] bool empty() const noexcept { return labels_.empty(); }
  [[nodiscard]] auto begin() const noexcept { return labels_.begin(); }
  [[nodiscard]] auto end() const noexcept { return labels_.end(); }

  bool operator==(const Labels&) const = default;

 private:
  std::vector<Label> labels_;  ///< Ascending.
};

/// Gives the labels of the parameter of that name, or null.
using LabelSource = std::function<const Labels*(const std::string& name)>;

}  // namespace orrery
