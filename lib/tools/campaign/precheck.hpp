#pragma once

#include <string>

#include "orrery/rpc/rpc_error.hpp"
#include "orrery/scenario/scenario.hpp"

namespace orrery::campaign {

/// What has to be known of a scenario before any case is run on it.
struct Precheck {
  /// Unless it is empty, two cases cannot run at once: "it has real hardware".
  std::string why_one_at_a_time;
  bool has_real_outputs = false;
  bool says_what_to_record = false;
};

/// Finds every mistake in the scenario, and touches no hardware. Models are loaded in a copy of
/// this process, which has to have one thread: if they crash or hang, the cases will say so.
tl::expected<Precheck, RpcError> precheck(const ScenarioSource& source, const Registry& registry,
                                          Duration timeout);

}  // namespace orrery::campaign
