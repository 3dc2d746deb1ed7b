// A scenario, from its bytes to a built simulation. It is never run.

#include "orrery/scenario/scenario.hpp"

#include "daemon/registry.hpp"
#include "fuzz/targets/target.hpp"
#include "orrery/core/text.hpp"

namespace orrery::fuzz {
namespace {

/// Loads no code that the input names, and reaches no worker.
Registry harmless_registry() {
  auto registry = built_in_registry();
  registry.model_keys.clear();
  registry.sync_protocols = {{"shm", [](Mapping& /*bench*/, const Session& /*session*/) {
                                return std::unique_ptr<SyncProtocol>();
                              }}};
  return registry;
}

bool read_scenario(std::string_view text) {
  static const auto registry = harmless_registry();
  const ScenarioSource source{in_tree("config/scenarios/fuzzed.yaml")};
  source.documents->substitute(source.file, std::string(text));
  Mistakes mistakes;
  if (const auto outline = read_worker_outline(source, registry, mistakes);
      outline && !outline->workers.empty()) {
    return true;
  }
  const auto scenario = build_scenario(source, registry, {.purpose = Purpose::precheck});
  for (const auto& mistake : scenario.mistakes.sorted()) {
    require(!mistake.place.file.empty(), "a mistake names its file: " + mistake.message);
    require(is_utf8(mistake.describe()), "a mistake is text: " + printable(mistake.message));
  }
  return scenario.is_sound();
}

Inputs scenario_seeds() {
  return {content_of(in_tree("config/scenarios/bus.yaml")),
          content_of(in_tree("config/scenarios/pps.yaml")),
          content_of(in_tree("config/scenarios/wheels.yaml")),
          content_of(in_tree("test/system/fixtures/format-1-checkpoint.yaml")),
          R"(---
simulation: {dt: 1e-1, start_time: 0, seed: 4, epoch: "2026-01-01T00:00:00Z"}
bench: {tick: realtime, speed: 2, overrun: slip, realtime: {priority: 80, required: false}}
equipment:
  - &wheel {id: a, model: reaction_wheel}
  - {<<: *wheel, id: b, period: 200ms}
  - {id: c, model: ideal_wheel}
peers:
  - {id: p, listen: "127.0.0.1:7001", timing: wait, timeout: 5,
     send: [aocs.c.speed], receive: {sun: aocs.c.torque_cmd}}
checkpoints: [{at: 1.03, file: early.ckpt}]
)"};
}

}  // namespace

Target scenario_target() {
  return {"scenario", read_scenario, scenario_seeds};
}

}  // namespace orrery::fuzz
