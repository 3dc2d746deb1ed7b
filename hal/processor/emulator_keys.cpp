#include "orrery/emulator/emulator_keys.hpp"

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/emulator/board.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

/// A procedure listens to each console, and needs subscriptions for other streams too.
constexpr std::size_t max_emulators = 8;
static_assert(max_emulators <= PriorityGuard::max_followers);

constexpr std::array<std::string_view, 3> on_crash_names{"fail", "halt", "reset"};

std::optional<int> read_int(const Node& node, int least, int most) {
  const auto number = node.integer(least, most);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::filesystem::path read_console_file(const Node& node, const std::filesystem::path& image) {
  auto file = node.file().value_or("");
  if (file.empty()) {
    return file;
  }
  std::error_code ignored;
  const auto name = quoted(file.filename().string());
  if (is_directory(file, ignored)) {
    node.reject("that is a folder; name a file in it");
  } else if (file.has_parent_path() && !is_directory(file.parent_path(), ignored)) {
    node.reject("there is no folder " + printable(file.parent_path().string()));
  } else if (equivalent(file, image, ignored) || equivalent(file, node.place().file, ignored)) {
    node.reject("the console would overwrite " + name + ", which the run needs");
  }
  return file;
}

/// What `keys` leave out stays as it is in `settings`.
EmulatorSettings read_bench(Mapping& keys, EmulatorSettings settings) {
  const auto take = [](auto& setting, const auto& given) {
    if (given) {
      setting = *given;
    }
  };
  take(settings.console.is_logged, keys.optional("log_console").boolean());
  take(settings.bench.program, keys.optional("program").file());
  take(settings.bench.slice, keys.optional("slice").positive_time());
  take(settings.bench.timeout, keys.optional("timeout").positive_time());
  take(settings.bench.cpu, read_int(keys.optional("cpu"), 0, CPU_SETSIZE - 1));
  take(settings.bench.priority, read_int(keys.optional("priority"), 1, 99));
  return settings;
}

/// A fault could mean either. A scenario may do that with the default id, which then takes none.
void offer_faults(ChildEmulator& emulator, const Node& id_node, SimulationMaster& master) {
  auto& simulation = master.simulation();
  const auto& id = emulator.id();
  const auto& models = master.executive().models();
  bool is_taken = simulation.parameters.find(id) || simulation.commands.find(id);
  for (std::size_t index = 0; index < models.size(); ++index) {
    is_taken = is_taken || models[index].model_id() == id;
  }
  if (!is_taken) {
    simulation.faults.add_site(emulator.faults());
  } else if (id_node) {
    id_node.reject(quoted(id) + " is also the name of equipment, a bus or a port; choose another");
  }
}

void read_emulator(Mapping& keys, const Node& id_node, EmulatorSettings settings,
                   Assembly& assembly) {
  std::vector type_names(board_names.begin(), board_names.end());
  type_names.emplace_back("linux");
  const auto type = keys.required("type").choice(type_names);
  const auto image_node = keys.required("image");
  const auto image = image_node.ingredient();
  auto& simulation = assembly.master.simulation();
  auto& recordings = assembly.plans.recordings;
  if (const auto node = keys.optional("console"); node && !simulation.environment().is_recorded()) {
    settings.console.file = read_console_file(node, image.value_or(""));
    const auto is_same = [&](const std::filesystem::path& other) {
      return other.lexically_normal() == settings.console.file.lexically_normal();
    };
    if (std::error_code ignored;
        std::ranges::any_of(recordings, is_same) && !is_other(settings.console.file, ignored)) {
      node.reject("the run writes that file already; give each computer its own");
    }
    recordings.push_back(settings.console.file);
  }
  settings.on_crash =
      static_cast<OnCrash>(keys.optional("on_crash").choice(on_crash_names).value_or(0));
  if (!type) {
    keys.ignore_rest();
    return;
  }
  EmulatorKeys own{keys, assembly, *type, image_node, image, std::move(settings)};
  auto emulator = *type < board_names.size() ? read_processor(own) : read_linux_program(own);
  assembly.after_wiring.emplace_back(
      std::bind_front(offer_faults, std::ref(*emulator), id_node, std::ref(assembly.master)));
  assembly.master.executive().add_emulator(std::move(emulator));
}

/// Under /dev, and none of those that every Linux program has.
bool is_free_device(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 11> taken{"console", "full",    "null",  "random",
                                                   "shm",     "stderr",  "stdin", "stdout",
                                                   "tty",     "urandom", "zero"};
  return path.string().starts_with("/dev/") && path == path.lexically_normal() &&
         path.has_filename() &&
         std::ranges::count(taken, path.lexically_relative("/dev").begin()->native()) == 0;
}

std::optional<ChannelPort> read_port(PortKind kind, const Node& node) {
  ChannelPort port{.kind = kind};
  if (kind != port_device && kind != port_can) {
    const auto number = read_int(node, kind == port_uart ? 0 : 1, UINT16_MAX);
    port.number = number.value_or(0);
    return number ? std::optional(port) : std::nullopt;
  }
  const auto name = node.text();
  const std::size_t longest = kind == port_can ? 15 : sizeof port.name - 1;
  if (name && (name->empty() || name->size() > longest)) {
    node.reject(fmt::format("expected 1 to {} characters", longest));
  } else if (name && kind == port_device && !is_free_device(*name)) {
    node.reject("expected the path of a serial device that the program opens, such as /dev/ttyS1");
  } else if (name) {
    name->copy(port.name, longest);
    return port;
  }
  return std::nullopt;
}

}  // namespace

void read_join(Mapping& item, std::span<const PortKind> kinds, ChildEmulator& emulator,
               Assembly& assembly) {
  const auto bus = item.required("bus").text();
  std::vector<std::string_view> names;
  std::optional<ChannelPort> port;
  int given = 0;
  for (const auto kind : kinds) {
    if (const auto node = item.optional(names.emplace_back(port_keys.at(kind)))) {
      port = read_port(kind, node);
      ++given;
    }
  }
  if (given != 1) {
    item.node().reject(fmt::format("expected one of the keys {}", fmt::join(names, ", ")));
  } else if (port && bus) {
    assembly.after_equipment.emplace_back([&emulator, node = item.node(), port, bus] {
      node.accept(emulator.joins().add(*port, *bus));
    });
  }
}

void read_emulators(const Node& node, const Node& bench, Assembly& assembly) {
  Mapping bench_keys(bench);
  const auto common = read_bench(bench_keys, {});
  Mapping benches(bench_keys.optional("computers"));
  const auto items = node.is_list() ? node.items() : node ? std::vector{node} : std::vector<Node>();
  if (items.size() > max_emulators) {
    node.reject(fmt::format("a scenario has at most {} computers", max_emulators));
    benches.ignore_rest();
    return;
  }
  std::unordered_set<std::string> ids;
  for (const auto& item : items) {
    Mapping keys(item);
    keys.optional("description");
    const auto id_node = node.is_list() ? keys.required("id") : keys.optional("id");
    const auto id = id_node.text().value_or(common.id);
    if (!id_node.accept(check_model_id(id, ids))) {
      keys.ignore_rest();
      benches.ignore_rest();
      continue;
    }
    ids.insert(id);
    Mapping own_bench(benches.optional(id));
    auto settings = read_bench(own_bench, common);
    settings.id = settings.console.computer = id;
    settings.console.stream += items.size() > 1 ? '/' + id : "";
    read_emulator(keys, id_node, std::move(settings), assembly);
  }
}

}  // namespace orrery
