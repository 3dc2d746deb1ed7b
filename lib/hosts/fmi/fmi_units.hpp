#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace pugi {
class xml_node;
}

namespace orrery {

/// What a description's UnitDefinitions say that its units mean.
class FmiUnits {
 public:
  explicit FmiUnits(const pugi::xml_node& definitions);

  /// In SI, as PortDefinition::unit_definition has it. Empty if the description does not say.
  [[nodiscard]] std::string definition(std::string_view unit) const;

  /// Nothing if the unit is not a length of time. No unit at all is the second.
  [[nodiscard]] std::optional<double> seconds_in(std::string_view unit) const;

 private:
  /// A value in SI is `factor` times one in the unit, plus `offset`.
  struct Meaning {
    std::string powers;  ///< Such as " kg m2 s-2".
    double factor;
    double offset;
  };

  std::map<std::string, Meaning, std::less<>> meanings_;
};

}  // namespace orrery
