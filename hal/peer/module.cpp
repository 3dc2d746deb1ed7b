#include "orrery/peer/module.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "orrery/config/read_file.hpp"
#include "orrery/core/text.hpp"
#include "orrery/peer/own_ports.hpp"
#include "orrery/peer/peer_link.hpp"
#include "orrery/peer/port_keys.hpp"
#include "orrery/scenario/registry.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace peer {
namespace {

constexpr std::size_t max_id_size = 64;
constexpr std::size_t min_key_size = 16;

Result<> check_id(const std::string& id, std::set<std::string>& taken) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (id.empty() || id.size() > max_id_size || !std::ranges::all_of(id, is_allowed)) {
    return failure(quoted(id) + " cannot be an id; use 1 to 64 of A-Z, a-z, 0-9, _ and -");
  }
  if (!taken.insert(id).second) {
    return failure("another peer has the id " + quoted(id));
  }
  return {};
}

std::optional<Address> read_address(const Node& node) {
  const auto text = node.text();
  return text ? node.accept(Address::parse(*text)) : std::nullopt;
}

Result<std::string> load_key(const std::filesystem::path& file) {
  auto key = config::read_file(file);
  if (!key) {
    return failure(fmt::format("cannot read {}: {}", quoted(file.string()), key.error().message));
  }
  key->erase(key->find_last_not_of("\r\n") + 1);
  if (key->size() < min_key_size) {
    return failure(fmt::format("a key has at least {} bytes; make one with: openssl rand -hex 32",
                               min_key_size));
  }
  return key;
}

template <class Enum, std::size_t Size>
Enum read_choice(const Node& node, const std::array<std::string_view, Size>& names, Enum usual) {
  return static_cast<Enum>(node.choice(names).value_or(index_of(usual)));
}

/// Reads format, transport and timing. Each decides what the next may be, and its default.
void read_manner(Mapping& keys, PeerSettings& settings) {
  settings.format = read_choice(keys.optional("format"), format_names, Format::orrery);
  const bool is_packed = settings.format == Format::packed;

  const auto transport = keys.optional("transport");
  settings.transport =
      read_choice(transport, transport_names, is_packed ? Transport::udp : Transport::tcp);
  const bool is_udp = settings.transport == Transport::udp;
  if (is_packed && !is_udp) {
    transport.reject("packed records go by udp");
  }

  const auto timing = keys.optional("timing");
  settings.timing =
      read_choice(timing, link_timing_names, is_udp ? LinkTiming::realtime : LinkTiming::wait);
  if (is_udp && settings.timing == LinkTiming::wait) {
    timing.reject("lock-step needs tcp and the format orrery; over udp, use timing: realtime");
  }
}

/// False if there is no address to use.
bool read_addresses(Mapping& keys, PeerSettings& settings) {
  const auto listen = keys.optional("listen");
  const auto connect = keys.optional("connect");
  settings.listen = read_address(listen);
  settings.connect = read_address(connect);
  if (listen && connect && settings.format != Format::packed) {
    connect.reject("give listen or connect, not both; the other simulator has the other");
  } else if (!listen && !connect && keys.node().is_mapping()) {
    keys.node().reject("give one of the keys listen and connect");
  }
  return settings.listen || settings.connect;
}

/// A replay shakes no hands, and the key may well be on the rack alone.
void read_handshake(Mapping& keys, PeerSettings& settings, bool is_replay) {
  const auto key_file = keys.optional("key_file");
  if (key_file && settings.format == Format::packed) {
    key_file.reject("packed records have no handshake, so they cannot require a key");
  } else if (const auto file = key_file.file(); file && !is_replay) {
    settings.key = key_file.accept(load_key(*file)).value_or("");
  }
  settings.connect_timeout =
      keys.optional("connect_timeout").positive_time().value_or(settings.connect_timeout);
  settings.checks_units = keys.optional("check_units").boolean().value_or(true);
}

using PortsByPeer = std::map<std::string, const OwnPorts*>;

/// Comes before the equipment, so that buses and wires find these ports. PeerKeys reads the rest.
PortsByPeer add_own_ports(const Node& list, SimulationMaster& master) {
  PortsByPeer added;
  std::set<std::string> ids;
  for (const auto& item : list.is_list() ? list.items() : std::vector<Node>()) {
    if (!item.is_mapping()) {
      continue;
    }
    Mapping keys(item);
    keys.ignore_rest();
    const auto id_node = keys.optional("id");
    const auto id = id_node.is_scalar() ? id_node.text().value_or("") : "";
    if (const auto ports = keys.optional("ports"); check_id(id, ids) && ports) {
      auto model = std::make_unique<OwnPorts>(id, ports, master.simulation().srdb);
      const auto* own = model.get();
      added[id] = id_node.accept(master.add(std::move(model))) ? own : nullptr;
    }
  }
  return added;
}

/// Says when the values of the peer's own OUT ports are stale.
void read_step(Mapping& keys, PeerSettings& settings, Duration dt) {
  const auto node = keys.optional("step");
  const auto step = std::max(node.positive_time().value_or(dt), dt);
  const bool has_outputs = settings.own_ports != nullptr && !settings.own_ports->received().empty();
  const bool waits = settings.timing == LinkTiming::wait;
  if (node && !waits) {
    node.reject("only a peer in lock-step has a step; this one's values are stale after timeout");
  }
  if (has_outputs) {
    settings.step = waits ? step : settings.step;
    settings.own_ports->declare_ways(
        settings.send, std::min<Duration>(waits                      ? step - dt
                                          : keys.optional("timeout") ? settings.timeout
                                                                     : std::chrono::seconds(1),
                                          std::chrono::days(365)));
  }
}

/// The peers of one scenario, which must not clash.
class PeerKeys {
 public:
  PeerKeys(Simulation& simulation, const PortNameReader& port_name, PortsByPeer own_ports,
           const Node& bench)
      : ports_(simulation, port_name),
        own_ports_(std::move(own_ports)),
        benches_(bench),
        run_(simulation.settings),
        is_replay_(simulation.environment().is_recorded()) {}

  std::optional<PeerSettings> read(const Node& item) {
    Mapping keys(item);
    const auto id_node = keys.required("id");
    const auto id = id_node.text();
    const bool has_id = id && id_node.accept(check_id(*id, ids_));

    PeerSettings settings{.id = id.value_or("")};
    settings.timeout = keys.optional("timeout").positive_time().value_or(run_.sync_timeout);
    read_manner(keys, settings);
    const bool has_address = read_addresses(keys, settings);
    if (settings.listen && !addresses_.insert(settings.listen->text()).second) {
      item.reject("another peer listens on " + settings.listen->text() + "; each needs a port");
    }
    read_handshake(keys, settings, is_replay_);
    keys.optional("ports");
    if (has_id) {
      settings.own_ports = own_ports_[*id];
      Mapping bench(benches_.optional(*id));
      settings.is_hardware = bench.optional("hardware").boolean().value_or(false);
    }
    ports_.read(keys, settings);
    read_step(keys, settings, run_.dt);
    return has_id && has_address ? std::optional(std::move(settings)) : std::nullopt;
  }

 private:
  PortKeys ports_;
  PortsByPeer own_ports_;
  Mapping benches_;
  const SimulationSettings& run_;
  bool is_replay_;
  std::set<std::string> ids_;
  std::set<std::string> addresses_;
};

}  // namespace
}  // namespace peer

namespace {

void read_peers(const Node& list, const Node& bench, Assembly& assembly) {
  const auto own_ports = peer::add_own_ports(list, assembly.master);
  assembly.after_wiring.emplace_back([list, bench, own_ports, &assembly] {
    auto& simulation = assembly.master.simulation();
    const auto items = list.items();
    auto link = std::make_unique<peer::PeerLink>(simulation);
    peer::PeerKeys keys(simulation, assembly.port_name, own_ports, bench);
    // A replay takes the peers' values from its file.
    const bool goes_flat_out =
        !assembly.master.live().tick_source().speed() && !simulation.environment().is_recorded();
    for (const auto& item : items) {
      auto settings = keys.read(item);
      if (settings && settings->timing == LinkTiming::realtime && goes_flat_out) {
        item.reject_unless_mistaken(fmt::format(
            "this peer keeps real time, and a run that goes flat out would leave it behind; set "
            "bench.tick to realtime or pps{}",
            settings->transport == peer::Transport::tcp ? ", or give the peer timing: wait" : ""));
      }
      if (settings) {
        item.accept(link->add(std::move(*settings)));
      }
    }
    if (!items.empty()) {  // Even after a mistake, since the bench may point to its peers.
      assembly.master.live().add(std::move(link));
    }
  });
}

}  // namespace

void peer_module(Registry& registry) {
  registry.parts.push_back({.name = "peers", .read = read_peers, .is_compared = false});
}

}  // namespace orrery
