#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/core/random.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery::campaign {

inline constexpr std::int64_t max_cases = 100'000;

/// A value that differs from case to case.
struct Dispersion {
  std::string name;
  std::function<Json(RandomStream&)> draw;
  std::vector<std::string> keys;  ///< Of the scenario, which take the value.
};

/// What one number stands for.
struct Draw {
  Json parameters = Json::object();
  std::vector<std::string> overrides{};  ///< `dotted.key=value`
};

struct MonteCarlo {
  std::int64_t cases = 1;
  std::int64_t seed = 0;
  std::vector<Dispersion> dispersions;

  /// Each value depends on the seed, the number and its own name only, and on nothing of the host.
  [[nodiscard]] Draw draw(std::int64_t number) const;

  /// Whether a value is put at this key of the scenario.
  [[nodiscard]] bool sets(std::string_view key) const;

  /// The names of the values that are put at no key, which only a script can read.
  [[nodiscard]] std::vector<std::string> script_parameters() const;
};

MonteCarlo read_monte_carlo(const Node& node);

}  // namespace orrery::campaign
