#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/data/port.hpp"
#include "orrery/fmi/fmu_settings.hpp"
#include "orrery/fmi/model_description.hpp"

namespace orrery {

/// A description and a scenario's settings put together: sizes, start values and ports.
struct FmuPlan {
  static constexpr std::size_t max_values = 1'000'000;

  struct Variable {
    const FmiVariable* declared = nullptr;
    std::size_t count = 1;
    std::vector<FmiValue> start;  ///< One for each element, or none if only the FMU knows.
    bool is_set = false;          ///< The scenario gives `start`.
    std::vector<std::size_t> set_elements;  ///< If it gives only some.
    bool is_resized = false;                ///< The FMU's own start is then void.
    bool is_mapped = false;
    std::vector<std::string> ports;  ///< One for each element, or none.
    std::uint32_t offset = 0;        ///< Of the first port, once it is declared.

    [[nodiscard]] std::uint32_t offset_of(std::size_t element) const {
      return offset + static_cast<std::uint32_t>(element * width_of(declared->port_type()));
    }

    [[nodiscard]] PortDirection direction() const;
  };

  /// The entry `name` under the scenario's `key` is wrong; without a key, the FMU itself.
  struct Mistake {
    std::string_view key;
    std::string name;
    std::string message;
  };

  std::vector<Variable> variables;
  std::vector<Mistake> mistakes;
};

/// The plan points into `model`. `seed` is the instance's.
FmuPlan plan_fmu(const std::string& id, const ModelDescription& model, const FmuSettings& settings,
                 std::uint64_t seed = 0);

}  // namespace orrery
