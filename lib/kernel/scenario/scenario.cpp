#include "orrery/scenario/scenario.hpp"

#include <fmt/core.h>

#include "orrery/data/srdb_loader.hpp"
#include "orrery/scenario/connections.hpp"
#include "orrery/scenario/makeup.hpp"
#include "orrery/sim/port_device.hpp"
#include "orrery/worker/workers.hpp"

namespace orrery {
namespace {

std::vector<std::string> worker_command(const std::string& name, const Outline& outline,
                                        const ScenarioSource& source, const BuildOptions& options) {
  std::vector<std::string> command{options.worker_program, "worker", "--name=" + name};
  for (const auto& assignment : source.overrides) {
    command.push_back("--set=" + assignment);
  }
  command.push_back("--set=bench.session='" + outline.session.name + "'");
  command.push_back("--set=bench.sync=" + std::string(outline.sync_name));
  if (options.purpose == Purpose::replay) {
    command.emplace_back("--set=bench.tick=software");
  }
  // The file may have changed since it was read, so its text goes to the worker's input.
  command.insert(command.end(), {"--text=/dev/stdin", "--", source.file});
  return command;
}

std::vector<WorkerPlan> plan_workers(const Outline& outline, const ScenarioSource& source,
                                     const Registry& registry, const BuildOptions& options) {
  std::vector<WorkerPlan> plans;
  for (const auto& worker : outline.workers) {
    if (worker.attaches && options.purpose == Purpose::precheck) {
      continue;
    }
    const bool attaches = worker.attaches && options.purpose == Purpose::run;
    auto& plan = plans.emplace_back(WorkerPlan{worker.placement.name});
    for (const auto& item : outline.equipment) {
      if (item.worker == plan.name) {
        plan.models.push_back(
            {item.id, item.period, attaches ? makeup_of(item, registry) : Makeup()});
      }
    }
    if (attaches) {
      options.say(fmt::format("waiting for worker {} to attach to the session {}", plan.name,
                              outline.session.name));
    } else {
      plan.command = worker_command(plan.name, outline, source, options);
      plan.input = source.documents->text_of(source.file);
    }
  }
  return plans;
}

/// False if its ports are not there afterwards.
bool add_equipment(EquipmentItem& item, SimulationMaster& master, Workers* workers) {
  auto model = std::move(item.model);
  if (model && !item.worker.empty()) {
    if (auto stand_in = workers != nullptr ? workers->stand_in(item.worker, item.id) : nullptr) {
      model = std::move(stand_in);
    } else if (!item.is_built_in) {
      // Without its worker, nothing will run. Only our own models are safe to load for their ports.
      return false;
    }
  }
  const auto kind = item.node.is_scalar() ? item.node.text().value_or("") : "";
  return model && item.node.accept(master.add(std::move(model), item.period, {kind, item.thread}));
}

/// Only a model that has been told its thread can be refused it.
void deal_to_threads(Executive& executive, const Outline& outline) {
  if (const auto failed = executive.use_threads(outline.threads)) {
    const auto& id = executive.models()[failed->model].model_id();
    std::ranges::find(outline.equipment, id, &EquipmentItem::id)
        ->thread_node.reject(failed->cause.message);
  }
}

/// So that a check finds the start values that an FMU refuses.
void rehearse(SimulationMaster& master, const Outline& outline) {
  if (const auto failed = rehearse_start(master.executive().models(), master.simulation())) {
    const auto item = std::ranges::find(outline.equipment, failed->model_id, &EquipmentItem::id);
    item->node.reject(could_not_start(failed->model_id, failed->cause).message);
  }
}

void assemble(Scenario& scenario, Mapping& keys, Outline& outline, const Registry& registry,
              const BuildOptions& options) {
  const auto& source = scenario.source;
  auto& documents = *source.documents;
  const auto worker_plans = scenario.mistakes.empty()
                                ? plan_workers(outline, source, registry, options)
                                : std::vector<WorkerPlan>();
  scenario.name = outline.name.value_or(scenario.name);
  scenario.master = std::make_unique<SimulationMaster>(
      outline.settings, std::move(outline.tick_source), std::move(outline.sync),
      read_srdb(keys.optional("srdb"), documents));
  auto& master = *scenario.master;
  master.while_waiting(options.keep_waiting);
  if (options.purpose == Purpose::replay) {
    master.replay();
  }

  Workers* workers = nullptr;
  if (!worker_plans.empty()) {
    const auto gathered = Workers::gather(master, worker_plans, outline.join_timeout);
    workers = gathered.value_or(nullptr);
    scenario.error = gathered ? std::nullopt : std::optional(gathered.error());
  }

  Assembly assembly{master, registry, documents};
  for (std::size_t index = 0; index < registry.parts.size(); ++index) {
    const auto& part = registry.parts[index];
    part.read(keys.optional(part.name), outline.bench_of_part[index], assembly);
  }

  std::vector<std::string> missing;
  for (auto& item : outline.equipment) {
    if (!add_equipment(item, master, workers)) {
      missing.push_back(item.id);
    }
    if (!item.worker.empty()) {
      scenario.placement[item.id] = item.worker;
    }
  }
  const bool is_complete = missing.empty();
  Connections connections(master.simulation(), scenario.mistakes, std::move(missing));
  assembly.port_name = [&](const Node& node) { return connections.port_name(node); };
  for (const auto& step : assembly.after_equipment) {
    step();
  }
  master.executive().end_models();
  if (is_complete) {  // Otherwise a service may be that of a model that is not there.
    for (const auto& item : outline.equipment) {
      item.node.accept(master.simulation().services.check_links(item.id));
    }
    deal_to_threads(master.executive(), outline);
  }

  connections.read_wiring(keys.optional("wiring"), documents);
  for (const auto& step : assembly.after_wiring) {
    step();
  }
  connections.read_commands(keys.optional("commands"));
  connections.read_faults(keys.optional("faults"));
  scenario.plans = std::move(assembly.plans);
  for (const auto* device : master.simulation().bench.devices()) {
    if (dynamic_cast<const PortDevice*>(device) != nullptr) {
      scenario.plans.restore_refusals.push_back(device->name() +
                                                " is real, and its state cannot be put back");
    }
  }
  const bool is_check = options.purpose == Purpose::check || options.purpose == Purpose::precheck;
  if (is_check && is_complete && scenario.is_sound()) {
    rehearse(master, outline);
  } else if (!is_check && scenario.is_sound()) {
    scenario.settings = compared_settings(keys.node(), documents, registry);
  }
  if (options.purpose == Purpose::replay) {
    return;
  }
  scenario.is_exclusive = master.live().has_links() ||
                          !master.simulation().bench.devices().empty() ||
                          (!outline.workers.empty() && outline.has_named_session);
}

/// Equipment is read before the SRDB, and a worker's host need not have that at all. So this reads
/// it apart, at the first question, and leaves its mistakes to the master's own reading.
LabelSource labels_in_srdb(const ScenarioSource& source) {
  struct Reading {
    ScenarioSource source;
    Mistakes mistakes{};
    std::optional<Srdb> srdb{};
  };
  return [reading = std::make_shared<Reading>(Reading{source})](const std::string& name) {
    auto& [scenario, mistakes, srdb] = *reading;
    if (!srdb) {
      const auto root = scenario.documents->open(scenario.file, mistakes, scenario.overrides);
      srdb = root ? read_srdb(Mapping(*root).optional("srdb"), *scenario.documents) : Srdb();
    }
    const auto* definition = srdb->find(name);
    return definition != nullptr ? &definition->labels : nullptr;
  };
}

}  // namespace

ScenarioDraft::ScenarioDraft(const ScenarioSource& source, const Registry& registry,
                             BuildOptions options)
    : registry_(registry),
      options_(std::move(options)),
      scenario_{.source = source, .name = source.file.stem().string()} {
  if (auto root = source.documents->open(source.file, scenario_.mistakes, source.overrides)) {
    outline_ = read_outline(keys_.emplace(std::move(*root)), registry, labels_in_srdb(source),
                            options_.purpose != Purpose::run);
  }
}

Scenario ScenarioDraft::build() && {
  if (outline_) {
    assemble(scenario_, *keys_, *outline_, registry_, options_);
  }
  outline_.reset();
  keys_.reset();  // Which finds the keys that nobody has read.
  return std::move(scenario_);
}

Scenario build_scenario(const ScenarioSource& source, const Registry& registry,
                        const BuildOptions& options) {
  return ScenarioDraft(source, registry, options).build();
}

std::optional<Outline> read_worker_outline(const ScenarioSource& source, const Registry& registry,
                                           Mistakes& mistakes) {
  std::optional<Outline> outline;
  if (const auto root = source.documents->open(source.file, mistakes, source.overrides)) {
    Mapping keys(*root);
    outline = read_outline(keys, registry, labels_in_srdb(source));
    keys.ignore_rest();  // They are the master's, and the files they name may be on its host only.
  }
  return mistakes.empty() ? std::move(outline) : std::nullopt;
}

}  // namespace orrery
