#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/result.hpp"
#include "orrery/fmi/fmi_variable.hpp"

namespace orrery {

/// What an FMU says of itself in modelDescription.xml.
struct ModelDescription {
  std::string version;
  std::string model_name;
  std::string description;
  std::string tool;
  std::string token;                    ///< The instantiationToken, or the guid.
  std::vector<std::string> interfaces;  ///< Such as "CoSimulation".
  std::vector<std::string> log_categories;
  std::optional<double> default_step;  ///< In seconds.
  std::optional<double> tolerance;
  /// The seconds in the unit of its independent variable. Nothing if that is not a time.
  std::optional<double> time_unit = 1;
  std::vector<FmiVariable> variables;

  // These are of the co-simulation interface.
  std::string identifier;  ///< Empty if it has none.
  bool is_once_per_process = false;
  bool needs_its_tool = false;
  bool can_save_state = false;          ///< It can both get its state and serialise it.
  std::optional<double> internal_step;  ///< In seconds.

  [[nodiscard]] bool is_fmi3() const { return version.starts_with('3'); }
};

/// Reads a description of FMI 2.0 or 3.0.
Result<ModelDescription> parse_model_description(std::string_view xml);

}  // namespace orrery
