#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "orrery/data/value.hpp"

namespace orrery {

/// How a value crosses the C interface. An enumeration crosses as an integer.
enum class FmiType : std::uint8_t {
  float32,
  float64,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  boolean,
  string,
  binary,
  clock,
};

/// As FMI 3 spells them.
inline constexpr std::array<std::string_view, 14> fmi_type_names{
    "Float32", "Float64", "Int8",   "UInt8",   "Int16",  "UInt16", "Int32",
    "UInt32",  "Int64",   "UInt64", "Boolean", "String", "Binary", "Clock"};

enum class Causality : std::uint8_t {
  local,
  input,
  output,
  parameter,
  calculated_parameter,
  structural_parameter,
  independent,
};

inline constexpr std::array<std::string_view, 7> causality_names{
    "local",      "input", "output", "parameter", "calculatedParameter", "structuralParameter",
    "independent"};

enum class Variability : std::uint8_t { constant, fixed, tunable, discrete, continuous };

inline constexpr std::array<std::string_view, 5> variability_names{"constant", "fixed", "tunable",
                                                                   "discrete", "continuous"};

/// Like Value, but a text may have any length.
using FmiValue = std::variant<double, std::int64_t, bool, std::string>;

/// As much of a value as a port can hold.
Value port_value(const FmiValue& value);
FmiValue fmi_value(const Value& value);

/// One variable of an FMU's description.
struct FmiVariable {
  struct Item {
    std::string name;
    std::int64_t value;
  };

  struct Dimension {
    std::int64_t size = 0;
    std::optional<std::size_t> parameter;  ///< The index of the variable that gives the size.
  };

  std::string name;
  std::vector<std::string> aliases;
  std::string description;
  std::uint32_t reference = 0;
  FmiType type = FmiType::float64;
  std::string type_name;  ///< As the description spells it.
  Causality causality = Causality::local;
  Variability variability = Variability::continuous;
  bool is_clocked = false;
  bool takes_start = false;
  std::string unit;
  std::string unit_definition;  ///< As PortDefinition has it.
  bool is_difference = false;   ///< Its relativeQuantity.
  std::optional<FmiValue> min;
  std::optional<FmiValue> max;
  std::vector<Item> items;  ///< Of an enumeration.
  std::vector<Dimension> dimensions;
  /// Empty if there is none, or none that we can hold. One value stands for a whole array.
  std::vector<FmiValue> start;

  /// False for what only event mode can reach, and for bytes.
  [[nodiscard]] bool fits_a_port() const { return !is_clocked && type < FmiType::binary; }

  /// Whether it can be set between steps.
  [[nodiscard]] bool is_driven() const {
    return causality == Causality::input ||
           (causality == Causality::parameter && variability == Variability::tunable);
  }

  [[nodiscard]] bool is_parameter() const {
    return causality == Causality::parameter || causality == Causality::structural_parameter;
  }

  [[nodiscard]] ValueType port_type() const;

  /// What a float may be, by its limits.
  [[nodiscard]] std::pair<double, double> real_range() const;

  /// What an integer may be, by its type, its limits and its items.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> integer_range() const;

  /// Reads a value of the variable's type.
  [[nodiscard]] Result<FmiValue> parse(std::string_view text) const;

  /// As parse(), but within the variable's limits, and an item may go by its name.
  [[nodiscard]] Result<FmiValue> parse_setting(std::string_view text) const;

  /// A seed that the variable can hold, made from random bits. Nothing for a Boolean or an
  /// enumeration.
  [[nodiscard]] std::optional<FmiValue> seed_from(std::uint64_t bits) const;
};

}  // namespace orrery
