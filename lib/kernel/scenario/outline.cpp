#include "orrery/scenario/outline.hpp"

#include <algorithm>
#include <random>
#include <unordered_set>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/model_list.hpp"

namespace orrery {
namespace {

constexpr std::int64_t newest_version = 1;
constexpr std::int64_t max_pool = 1'000'000;
constexpr std::int64_t max_faults = 10'000;
constexpr std::int64_t max_threads = 64;

Pools read_pools(const Node& node) {
  Mapping keys(node);
  Pools pools;
  pools.events = keys.optional("events").integer(0, max_pool).value_or(pools.events);
  pools.commands = keys.optional("commands").integer(0, max_pool).value_or(pools.commands);
  pools.faults = keys.optional("faults").integer(0, max_faults).value_or(pools.faults);
  return pools;
}

SimulationSettings read_settings(const Node& node) {
  Mapping keys(node);
  if (!node) {
    return {.dt = Duration(1)};
  }
  // Every period is a multiple of a nanosecond, so a bad dt causes no further mistakes.
  SimulationSettings settings{.dt = keys.required("dt").positive_time().value_or(Duration(1))};

  const auto start = keys.optional("start_time");
  const auto stop = keys.optional("stop_time");
  settings.start_time = SimTime(start.time().value_or(Duration::zero()));
  settings.stop_time = SimTime(stop.time().value_or(never.time_since_epoch()));
  if (const auto checked = check_settings(settings); !checked) {
    (settings.start_time < SimTime() ? start : stop).reject(checked.error().message);
    settings.start_time = {};
    settings.stop_time = never;
  }

  settings.seed = keys.optional("seed").integer(0).value_or(0);
  settings.converts_units = keys.optional("convert").boolean().value_or(true);
  settings.maths = static_cast<Maths>(keys.optional("maths").choice(maths_names).value_or(0));
  settings.sync_timeout =
      keys.optional("sync_timeout").positive_time().value_or(settings.sync_timeout);
  auto& calendar = settings.calendar;
  calendar.epoch = keys.optional("epoch").date().value_or(calendar.epoch);
  calendar.mission_start = keys.optional("mission_start").date().value_or(calendar.epoch);
  settings.pools = read_pools(keys.optional("pools"));
  return settings;
}

/// Each entry checks its keys, chosen or not, so that a file which is right at the desk is also
/// right on the rack.
template <class Reader, class... More>
auto read_choice(Mapping& bench, std::size_t chosen,
                 const std::vector<Registry::Entry<Reader>>& entries, const More&... more) {
  std::invoke_result_t<Reader, Mapping&, const More&...> choice;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (auto read = entries[index].read(bench, more...); index == chosen) {
      choice = std::move(read);
    }
  }
  return choice;
}

std::optional<std::string> read_identifier(const Node& node) {
  auto text = node.text();
  return text && node.accept(check_identifier(*text)) ? text : std::nullopt;
}

Session make_up_session() {
  std::random_device random;
  return {fmt::format("run-{:08x}{:08x}", random(), random()), true};
}

/// What an entry of `equipment` is: the key that says so, and who reads the rest.
struct Kind {
  Node node;
  Registry::ReadModel read;
  bool is_built_in;
};

std::optional<Kind> read_kind(Mapping& entry, const Registry& registry) {
  std::vector<Kind> kinds;
  if (const auto node = entry.optional("model")) {
    const auto model = node.choice(names_of(registry.models));
    if (!model) {
      entry.ignore_rest();
      return std::nullopt;
    }
    kinds.push_back({node, registry.models[*model].read, true});
  }
  for (const auto& kind : registry.model_keys) {
    if (const auto node = entry.optional(kind.name)) {
      kinds.push_back({node, kind.read, false});
    }
  }
  if (kinds.size() == 1) {
    return kinds.front();
  }
  if (entry.node().is_mapping()) {
    entry.node().reject(fmt::format("give exactly one of the keys model, {}",
                                    fmt::join(names_of(registry.model_keys), ", ")));
  }
  return std::nullopt;
}

std::vector<EquipmentItem> read_equipment(const Node& list, const Registry& registry, Duration dt,
                                          const LabelSource& labels) {
  std::vector<EquipmentItem> equipment;
  std::unordered_set<std::string> ids;
  for (const auto& item : list.items()) {
    Mapping entry(item);
    const auto id_node = entry.required("id");
    const auto id = id_node.text();
    const bool has_id = id && id_node.accept(check_model_id(*id, ids));

    const auto period_node = entry.optional("period");
    auto period = period_node.positive_time();
    if (period && !period_node.accept(check_period(*period, dt))) {
      period.reset();
    }
    auto worker = read_identifier(entry.optional("worker")).value_or("");
    const auto thread_node = entry.optional("thread");
    const auto thread = thread_node.integer(0, max_threads - 1);
    if (thread && !worker.empty()) {
      thread_node.reject("a worker has one thread; give either worker or thread");
    }

    const auto kind = read_kind(entry, registry);
    auto model = kind ? kind->read(id.value_or(""), entry, labels) : nullptr;
    if (id) {
      ids.insert(*id);
      equipment.push_back({*id, period.value_or(dt), worker, has_id ? std::move(model) : nullptr,
                           kind && kind->is_built_in, kind ? kind->node : item, item,
                           worker.empty() ? thread : std::nullopt, thread_node});
    }
  }
  return equipment;
}

std::vector<WorkerItem> read_workers(const Node& node, const Outline& outline) {
  std::vector<WorkerItem> workers;
  std::unordered_set<std::string> names;
  Mapping by_name(node);
  for (const auto& item : outline.equipment) {
    if (item.worker.empty() || !names.insert(item.worker).second) {
      continue;
    }
    if (workers.size() == SyncProtocol::max_participants) {
      item.node.reject(fmt::format("a scenario has at most {} workers", workers.size()));
      break;
    }
    Mapping keys(by_name.optional(item.worker));
    auto& worker = workers.emplace_back(WorkerItem{{item.worker}});
    worker.placement.cpu = keys.optional("cpu").integer(0, 65'535);
    worker.placement.priority = keys.optional("priority").integer(1, 99);
    worker.placement.dt = outline.settings.dt;
    const auto attach = keys.optional("attach");
    worker.attaches = attach.boolean().value_or(false);
    if (worker.attaches && !outline.has_named_session) {
      attach.reject("a worker attaches by the session's name; set bench.session");
    }
  }
  return workers;
}

}  // namespace

Outline read_outline(Mapping& root, const Registry& registry, const LabelSource& labels,
                     bool in_private) {
  const auto version = root.optional("version");
  if (version.integer(1) > newest_version) {
    version.reject(
        fmt::format("this Orrery reads scenarios up to version {}; upgrade it", newest_version));
  }
  Outline outline{root.optional("name").text(), read_settings(root.required("simulation"))};
  ThreadMaths::set(outline.settings.maths);  // A model may compute as soon as it is made.

  Mapping bench(root.optional("bench"));
  const auto tick = bench.optional("tick").choice(names_of(registry.tick_sources));
  outline.tick_source = read_choice(bench, tick.value_or(0), registry.tick_sources);
  const auto session = read_identifier(bench.optional("session"));
  outline.has_named_session = session.has_value();
  outline.session = session && !in_private ? Session{*session} : make_up_session();
  const auto chosen = bench.optional("sync").choice(names_of(registry.sync_protocols));
  const auto protocol = in_private ? 0 : chosen.value_or(0);
  outline.sync_name = registry.sync_protocols.at(protocol).name;
  outline.sync = read_choice(bench, protocol, registry.sync_protocols, outline.session);
  outline.join_timeout =
      bench.optional("join_timeout").positive_time().value_or(outline.join_timeout);
  outline.threads = bench.optional("threads").integer(1, max_threads).value_or(1);
  outline.equipment =
      read_equipment(root.optional("equipment"), registry, outline.settings.dt, labels);
  outline.workers = read_workers(bench.optional("workers"), outline);
  for (const auto& part : registry.parts) {
    outline.bench_of_part.push_back(part.has_bench_key ? bench.optional(part.name) : bench.node());
  }
  return outline;
}

}  // namespace orrery
