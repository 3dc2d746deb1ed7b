#pragma once

#include <map>
#include <string>
#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/sim/assembly.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

struct SampledPort {
  std::string name;  ///< As `*` lists it.
  const Slot* slot;
};

/// What the scenario's key `record` asks for. Without that, it is everything at every tick.
struct RecordPlan {
  struct Choice {
    std::string pattern;
    std::int64_t every = 1;
  };

  /// A parameter goes by the first that it matches.
  std::vector<Choice> parameters{{"*"}};
  bool has_buses = true;
  std::int64_t digest_every = 1;  ///< In ticks.

  /// The parameters to sample, by the number of ticks between two samples, in the stores' order.
  [[nodiscard]] std::map<std::int64_t, std::vector<SampledPort>> ports_by_rate(
      const Simulation& simulation) const;
};

/// The scenario's part `record`. Its plan is a RecordPlan.
void read_record(const Node& node, const Node& bench, Assembly& assembly);

}  // namespace orrery
