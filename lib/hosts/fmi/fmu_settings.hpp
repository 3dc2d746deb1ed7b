#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/labels.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

/// The log category that stands for all. Orrery takes it for an FMU that does not declare it, too.
inline constexpr std::string_view log_all = "logAll";

/// How a scenario uses an FMU. A variable goes by its name or an alias, and an element as `x[2]`.
struct FmuSettings {
  std::filesystem::path file;
  /// As text, which the variable's type reads. An array takes one value, or one for each element.
  std::map<std::string, std::vector<std::string>> start{};
  /// From a variable to its port.
  std::map<std::string, std::string> parameter_map{};
  /// Whether local variables that are not mapped get ports.
  bool locals = true;
  /// The categories to log besides warnings and errors.
  std::vector<std::string> log{};
  /// In place of the one that the FMU declares.
  std::optional<double> tolerance{};
  /// The variable that is set from the instance's seed.
  std::optional<std::string> seed{};
  /// The equipment's, if it is not dt.
  std::optional<Duration> period{};
  /// By port, for `start`.
  LabelSource labels{};
};

}  // namespace orrery
