#include "orrery/bus/monitor_keys.hpp"

#include <fmt/core.h>

#include "orrery/bus/player.hpp"
#include "orrery/bus/recorder.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

/// Rejects a file that a Player or a Recorder of the scenario has already.
template <class User>
void reject_if_used(const Node& node, const std::filesystem::path& file,
                    const Simulation& simulation, std::string_view use) {
  const auto resolved = [](const std::filesystem::path& path) {
    std::error_code error;
    const auto whole = weakly_canonical(absolute(path, error), error);
    return error ? path : whole;
  };
  for (const auto* bus : simulation.buses) {
    if (const auto* user = find_observer<User>(*bus);
        user != nullptr && resolved(user->path()) == resolved(file)) {
      node.reject(fmt::format("{} {} this file; choose another", bus->model_id(), use));
    }
  }
}

/// `play` is a file, or a mapping that names one.
std::optional<Playlist> read_playlist(const Node& node, const SimulationSettings& settings) {
  Playlist playlist{.at = settings.start_time};
  auto file = node;
  std::optional<std::uint16_t> wanted;
  if (node.is_mapping()) {
    Mapping keys(node);
    file = keys.required("file");
    const auto channel = keys.optional("channel");
    wanted = channel.integer(0, 0xFFFF);
    const auto at = keys.optional("at");
    playlist.at = SimTime(at.time().value_or(settings.start_time.time_since_epoch()));
    if (playlist.at < settings.start_time) {
      at.reject("this is before simulation.start_time; to leave out the beginning, use skip");
    }
    const auto skip = keys.optional("skip");
    playlist.skip = skip.time().value_or(Duration::zero());
    if (playlist.skip < Duration::zero()) {
      skip.reject("this cannot be negative; to begin later, use at");
    }
    if (channel && !wanted) {
      return std::nullopt;
    }
  }
  const auto path = file.ingredient();
  const auto channel = path ? file.accept(find_channel(*path, wanted)) : std::nullopt;
  if (!channel) {
    return std::nullopt;
  }
  playlist.file = *path;
  playlist.channel = *channel;
  return playlist;
}

void read_play_key(Mapping& entry, Mapping& bench_entry, Mil1553Bus& bus, Simulation& simulation) {
  const auto node = entry.optional("play");
  if (!node) {
    return;
  }
  if (bus.plan().controller != mil1553::Controller::schedule || entry.optional("frames")) {
    node.reject("a recording is the bus's controller; take away controller and frames");
  } else if (const auto real = bench_entry.optional("controller");
             real.is_scalar() && real.text() == "real") {
    real.reject("this bus plays a recording, and cannot have a second controller");
  }
  bus.leave_to_recording();
  if (auto playlist = read_playlist(node, simulation.settings)) {
    reject_if_used<Recorder>(node, playlist->file, simulation, "records to");
    auto player = std::make_unique<Player>(std::move(*playlist), bus, simulation);
    node.accept(player->attach());
    bus.add_observer(std::move(player));
  }
}

void read_record_key(const Node& node, Mil1553Bus& bus, SimulationMaster& master) {
  auto& simulation = master.simulation();
  if (const auto file = node.file(); file && !simulation.environment().is_recorded()) {
    reject_if_used<Recorder>(node, *file, simulation, "records to");
    reject_if_used<Player>(node, *file, simulation, "plays");
    const bool is_paced = master.live().tick_source().speed().has_value();
    bus.add_observer(std::make_unique<Recorder>(*file, bus.model_id(), simulation, is_paced));
  }
}

}  // namespace

void read_monitor_keys(Mapping& entry, Mapping& bench_entry, Mil1553Bus& bus, Assembly& assembly) {
  auto& simulation = assembly.master.simulation();
  read_play_key(entry, bench_entry, bus, simulation);
  read_record_key(bench_entry.optional("record"), bus, assembly.master);
}

}  // namespace orrery
