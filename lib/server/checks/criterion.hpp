#pragma once

#include <optional>
#include <string>

#include "orrery/checks/condition.hpp"
#include "orrery/rpc/rpc_error.hpp"

// A procedure's values are JSON, and a number that JSON cannot hold is `{"$number": "NaN"}`.
namespace orrery::checks {

/// It holds every double and every 64-bit integer exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

std::optional<Number> number_in(const Json& value);

/// Turns the text by which a reply spells such a number into the number.
Json as_number(Json value);

/// NaN equals NaN, and 1.0 equals 1.
bool are_equal(const Json& a, const Json& b);

/// For messages.
std::string show(const Json& value);

/// The same, with the label of a value that has one.
std::string show(const Json& value, const Labels& labels);

/// Throws the RpcError of a request that is wrong.
[[noreturn]] void refuse(std::string message);

/// Refuses a misspelt word, with what may have been meant.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view word,
                                 std::span<const std::string_view> known);

/// What a value has to be, whether it is a parameter's, a record's field or the script's own.
class Criterion {
 public:
  static constexpr std::array<std::string_view, 8> keys{"equals", "near", "tolerance", "between",
                                                        "low",    "high", "above",     "below"};

  /// Refuses one that nothing could meet, or that has another key. The labels of `port` stand for
  /// their values.
  explicit Criterion(const Json& request, const Slot* port = nullptr);

  [[nodiscard]] bool is_met_by(const Json& value) const;

  /// Gives the condition the limits that mean the same in the type of its port.
  void apply_to(Condition& condition) const;

  /// Whether it asks for a label, which a value of any sort may have.
  [[nodiscard]] bool is_of_label() const { return label_ != nullptr; }

  /// A value of the sort that can meet it.
  [[nodiscard]] Json example() const { return equals_.is_null() ? Json(0) : equals_; }

  /// "above 1 and below 2"
  [[nodiscard]] const std::string& words() const { return words_; }

  /// Adds `low` and `high` to a check, for its plot.
  void add_limits(Json& check) const;

 private:
  /// A number; or a label, from the least of its values to the greatest.
  struct Limit {
    Number low;
    Number high;
    std::string words;
    const std::string* label = nullptr;
  };

  [[nodiscard]] Limit limit_at(Number number) const;
  [[nodiscard]] std::optional<Limit> read_label(const Json& value, std::string_view key) const;
  [[nodiscard]] Limit read_limit(const Json& value, std::string_view key) const;
  void read_equals(const Json& value);
  void read_limits(const Json& request);
  void enclose(Number low, Number high, const std::string& words);
  template <class T>
  [[nodiscard]] Limits<T> limits(ValueType type) const;

  const Slot* port_;  ///< Null unless it has labels.
  Json equals_;
  const std::string* label_ = nullptr;  ///< If `equals_` is one.
  Number low_ = Limits<Number>::bottom;
  Number high_ = Limits<Number>::top;
  std::optional<Number> above_;
  std::optional<Number> below_;
  std::string words_;
};

/// As a report has it: a number that JSON cannot hold is text.
Json report_value(const Json& value);

}  // namespace orrery::checks
