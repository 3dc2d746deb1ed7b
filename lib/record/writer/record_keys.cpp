#include "orrery/writer/record_keys.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/qualified_name.hpp"
#include "orrery/data/selection.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

std::int64_t read_sampling_period(const Node& node, Duration dt, std::int64_t otherwise) {
  const auto period = node.positive_time();
  if (!period || dt <= Duration::zero()) {
    return otherwise;
  }
  if (*period % dt != Duration::zero()) {
    node.reject(fmt::format("{} s is not a whole multiple of simulation.dt, {} s",
                            format_seconds(*period), format_seconds(dt)));
    return otherwise;
  }
  return *period / dt;
}

Result<Selection> select_one(const Simulation& simulation, const std::string& pattern) {
  return Selection::resolve(simulation.parameters, simulation.commands, {&pattern, 1});
}

RecordPlan read_record_plan(const Node& node, const Assembly& assembly) {
  const auto& simulation = assembly.master.simulation();
  const auto dt = simulation.settings.dt;
  RecordPlan plan;
  Mapping keys(node);
  plan.has_buses = keys.optional("buses").boolean().value_or(true);
  plan.digest_every = keys.optional("digest_every").integer(1, 1'000'000).value_or(1);
  const auto usual = read_sampling_period(keys.optional("period"), dt, 1);
  const auto parameters = keys.optional("parameters");
  if (!parameters) {
    plan.parameters.front().every = usual;
    return plan;
  }
  plan.parameters.clear();
  for (auto name : parameters.one_or_more()) {
    auto every = usual;
    if (name.is_mapping()) {
      Mapping entry(name);
      name = entry.required("name");
      every = read_sampling_period(entry.optional("period"), dt, usual);
    }
    if (const auto pattern = name.text()) {
      plan.parameters.push_back({*pattern, every});
      if (assembly.port_name(name)) {
        name.accept(select_one(simulation, *pattern));
      }
    }
  }
  return plan;
}

}  // namespace

std::map<std::int64_t, std::vector<SampledPort>> RecordPlan::ports_by_rate(
    const Simulation& simulation) const {
  std::map<std::int64_t, std::vector<SampledPort>> ports;
  const auto all = *select_one(simulation, "*");
  for (std::size_t item = 0; item < all.size(); ++item) {
    const auto& slot = all.slot(item);
    const auto& name = all.name(item);
    const bool has_one_name = slot.port.direction != PortDirection::in ||
                              !shares_its_name(simulation.parameters, simulation.commands, slot);
    const auto qualified = has_one_name ? slot.qualified_name() : name;
    const auto choice = std::find_if(parameters.begin(), parameters.end(), [&](const auto& one) {
      return matches(one.pattern, name) || one.pattern == qualified;
    });
    if (choice != parameters.end()) {
      ports[choice->every].push_back({name, &slot});
    }
  }
  return ports;
}

void read_record(const Node& node, const Node& /*bench*/, Assembly& assembly) {
  // Only then have the bench's own parameters been declared.
  assembly.after_wiring.emplace_back(
      [node, &assembly] { assembly.plans.others.emplace_back(read_record_plan(node, assembly)); });
}

}  // namespace orrery
