#include "orrery/methods/reports.hpp"

#include <fmt/core.h>

#include "orrery/sim/bus.hpp"

namespace orrery {
namespace {

Json buses_json(const Simulation& simulation) {
  auto list = Json::array();
  for (const auto* bus : simulation.buses) {
    auto frames = Json::array();
    for (const auto& frame : bus->frame_loads()) {
      frames.push_back({{"name", frame.name},
                        {"length", format_seconds(frame.length)},
                        {"messages", frame.messages},
                        {"busy", format_seconds(frame.busy)},
                        {"load", to_seconds(frame.busy) / to_seconds(frame.length)},
                        {"worst_load", to_seconds(frame.worst) / to_seconds(frame.length)}});
    }
    list.push_back({{"id", bus->model_id()}, {"frames", std::move(frames)}});
  }
  return list;
}

Json endpoint_json(const Slot& slot) {
  return {{"equipment", slot.model_id}, {"port", slot.port.name}, {"unit", slot.unit()}};
}

/// What is allowed, but may not be meant.
Json notes_json(const Simulation& simulation) {
  auto notes = Json::array();
  const auto differ = [](const std::string& a, const std::string& b) {
    return !a.empty() && !b.empty() && a != b;
  };
  for (const auto* table : {&simulation.parameters.slots(), &simulation.commands.slots()}) {
    for (const auto& slot : *table) {
      if (slot.definition != nullptr && differ(slot.port.unit, slot.definition->unit)) {
        notes.push_back(fmt::format("{} is in {} in {}, but in {} in the SRDB", slot.port.name,
                                    slot.port.unit, slot.model_id, slot.definition->unit));
      }
    }
  }
  for (const auto& warning : simulation.notices.warnings()) {
    if (warning.kind == "unit_mismatch" || warning.kind == "maths_escape") {
      notes.push_back(warning.message);
    }
  }
  if (const auto late =
          simulation.schedule.count_from(simulation.settings.last_tick_time() + Duration(1));
      late > 0) {
    notes.push_back(
        fmt::format("commands that come after the last tick, and never fire: {}", late));
  }
  return notes;
}

}  // namespace

Json equipment_json(const Scenario& scenario) {
  const auto& master = *scenario.master;
  const auto& models = master.executive().models();
  auto list = Json::array();
  for (std::size_t index = 0; index < models.size(); ++index) {
    const auto worker = scenario.placement.find(models[index].model_id());
    const bool is_local = worker == scenario.placement.end();
    const auto* cost = is_local ? master.executive().cost(index) : nullptr;
    list.push_back({{"id", models[index].model_id()},
                    {"period", format_seconds(models.period(index))},
                    {"worker", is_local ? Json() : Json(worker->second)},
                    {"thread", is_local ? Json(master.executive().thread_of(index)) : Json()},
                    {"cost_ns", cost != nullptr && cost->count() > 0 ? quantiles_text(*cost).tree()
                                                                     : Json()}});
  }
  return list;
}

RpcError rpc_error(const LoadFailure& failure) {
  return failure.mistakes.empty() ? rpc_error(failure.error) : rpc_error(failure.mistakes);
}

Json check_json(const Scenario& scenario) {
  Json json{{"ok", scenario.mistakes.empty()},
            {"errors", mistakes_json(scenario.mistakes.sorted())},
            {"srdb", {{"tm", 0}, {"tc", 0}}}};
  if (!scenario.master) {
    return json;
  }
  const auto& simulation = std::as_const(*scenario.master).simulation();
  json["srdb"] = {{"tm", simulation.srdb.count(Classification::tm)},
                  {"tc", simulation.srdb.count(Classification::tc)}};
  if (!scenario.mistakes.empty()) {
    return json;
  }
  json["name"] = scenario.name;
  json["dt"] = format_seconds(simulation.settings.dt);
  json["stop_time"] = time_json(simulation.settings.stop_time);
  json["equipment"] = equipment_json(scenario);
  json["buses"] = buses_json(simulation);
  json["hardware"] = hardware_json(simulation.bench);
  json["faults"] = simulation.faults.faults().size();
  json["commands"] = simulation.schedule.size();
  json["services"] = simulation.services.names();
  json["notes"] = notes_json(simulation);
  json["warnings"] = warnings_json(simulation.notices.warnings());
  auto& wires = json["wires"] = Json::array();
  for (const auto& wire : simulation.wiring.wires()) {
    wires.push_back(
        {{"from", endpoint_json(simulation.parameters.slots()[index_of(wire.from)])},
         {"to", endpoint_json(simulation.commands.slots()[index_of(wire.to)])},
         {"conversion",
          wire.conversion.changes_nothing() ? Json() : Json(wire.conversion.describe())}});
  }
  return json;
}

}  // namespace orrery
