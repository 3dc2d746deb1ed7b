#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "orrery/core/labels.hpp"
#include "orrery/data/value.hpp"

namespace orrery {

struct Encoding;

enum class Classification : std::uint8_t { tm, tc };

struct ValidRange {
  double low;
  double high;

  /// False for NaN.
  [[nodiscard]] bool contains(double number) const { return low <= number && number <= high; }

  bool operator==(const ValidRange&) const = default;
};

struct PusMapping {
  std::uint16_t apid;
  std::uint8_t service;
  std::uint8_t subservice;
  std::uint16_t parameter_id;
};

struct ParameterDefinition {
  std::string name;
  std::string description;
  std::string unit;
  ValueType type = ValueType::real;
  Classification classification = Classification::tm;
  std::string domain;
  std::string model_id;
  std::optional<ValidRange> valid_range;
  std::optional<PusMapping> pus;
  Labels labels{};
  /// How a packet carries it: its raw bits, and their calibration. Null if that is not said.
  std::shared_ptr<const Encoding> encoding{};
  /// The SRDB's calibration alone, as of a raw float64. OpenSVF's files give no raw type.
  std::shared_ptr<const Encoding> calibration{};
};

/// The spacecraft reference database: what each parameter is, as opposed to its value.
class Srdb {
 public:
  using Definitions = std::map<std::string, ParameterDefinition, std::less<>>;

  /// Adds a definition, or replaces the one of the same name.
  void define(ParameterDefinition definition);

  /// Null if the name is not defined.
  [[nodiscard]] const ParameterDefinition* find(std::string_view name) const;

  [[nodiscard]] std::size_t count(Classification classification) const;
  [[nodiscard]] const Definitions& definitions() const { return definitions_; }

 private:
  Definitions definitions_;
};

}  // namespace orrery
