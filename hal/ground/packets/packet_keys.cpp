#include "orrery/packets/packet_keys.hpp"

#include <set>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/network/database_flaws.hpp"
#include "orrery/packets/database_file.hpp"
#include "orrery/packets/packet_names.hpp"
#include "orrery/packets/packet_station.hpp"
#include "orrery/packets/typed_arguments.hpp"

namespace orrery {
namespace {

/// Null after a mistake. A file that serves a bus and the ground link is read once.
std::shared_ptr<const mission::Database> load_database(const Node& key, Simulation& simulation) {
  const auto path = key.ingredient();
  if (!path) {
    return nullptr;
  }
  auto& shared = simulation.shared_by<std::shared_ptr<const mission::Database>>(*path);
  if (!shared) {
    auto database = read_database_files(*path).and_then(parse_database);
    if (!database) {
      key.reject(database.error().describe());
      return nullptr;
    }
    warn_of_flaws(database->flaws, simulation.notices);
    shared = std::make_shared<const mission::Database>(std::move(*database));
  }
  return shared;
}

void reject_name(const PacketPlan& plan, const Node& key, std::string_view message) {
  const bool is_unread = plan.database->containers.empty();
  is_unread ? key.reject_unless_mistaken(message) : key.reject(message);
}

std::optional<mission::ContainerId> read_container(const PacketPlan& plan, mission::Direction way,
                                                   const Node& key) {
  const auto name = key.text();
  if (!name) {
    return std::nullopt;
  }
  const auto found = mission::find_container(*plan.database, way, *name);
  if (!found) {
    reject_name(plan, key, found.error().message);
  }
  return found ? std::optional(*found) : std::nullopt;
}

bool has_address(const PacketPlan& plan, mission::ContainerId packet, const Node& key) {
  const auto way = (*plan.database)[packet].direction;
  if (!plan.carriage.address(way)) {
    key.reject_unless_mistaken(
        fmt::format("give the bus `{}`, the address of such packets",
                    way == mission::Direction::telemetry ? "telemetry" : "telecommands"));
  }
  return plan.carriage.address(way).has_value();
}

/// The packets and the commands, by their names and by their paths.
using PacketIndex = std::map<std::string, std::set<mission::ContainerId>>;

PacketIndex index_packets(const mission::Database& database) {
  PacketIndex index;
  for (const auto way : {mission::Direction::telemetry, mission::Direction::telecommand}) {
    for (const auto& [container, name] : named_packets(database, way)) {
      index[name].insert(container);
      index[database[container].path].insert(container);
    }
  }
  return index;
}

std::optional<mission::ContainerId> find_packet(const PacketPlan& plan, const PacketIndex& index,
                                                const std::string& name, const Node& key) {
  const auto found = index.find(name);
  if (found == index.end()) {
    Suggestion suggestion(name);
    for (const auto& known : index) {
      suggestion.consider(known.first);
    }
    reject_name(plan, key,
                "the database has no packet or command " + quoted(name) + suggestion.hint());
    return std::nullopt;
  }
  if (found->second.size() > 1) {
    key.reject(quoted(name) + " is both a packet of telemetry and a command; rename one of them");
    return std::nullopt;
  }
  const auto packet = *found->second.begin();
  return has_address(plan, packet, key) ? std::optional(packet) : std::nullopt;
}

void add_sent(PacketPlan& plan, mission::ContainerId packet, const Node& key,
              std::optional<Duration> period) {
  if (std::ranges::count(plan.sent, packet, &PacketPlan::Sent::packet) == 0) {
    plan.sent.push_back({packet, key, period});
  }
}

void read_periods(const Node& node, bool are_sent, const PacketIndex& index, PacketPlan& plan) {
  for (const auto& [name, key] : Mapping(node).entries()) {
    const auto packet = find_packet(plan, index, name, key);
    const auto period = are_sent && key.is_null() ? std::nullopt : key.positive_time();
    if (packet && period) {
      plan.periods.emplace(*packet, *period);
    }
    if (packet && are_sent) {
      add_sent(plan, *packet, key, period);
    }
  }
}

void read_reactions(const Node& node, const PacketIndex& index, PacketPlan& plan) {
  for (const auto& [name, entry] : Mapping(node).entries()) {
    Mapping keys(entry);
    const auto cause = find_packet(plan, index, name, entry);
    PacketPlan::Reaction reaction{cause.value_or(mission::ContainerId()),
                                  {},
                                  keys.optional("call").one_or_more(),
                                  Mapping(keys.optional("set")).entries()};
    for (const auto& item : keys.optional("send").one_or_more()) {
      const auto reply_name = item.text();
      const auto reply = reply_name ? find_packet(plan, index, *reply_name, item) : std::nullopt;
      const auto& database = *plan.database;
      if (reply && cause && database[*reply].direction == database[*cause].direction) {
        item.reject("a reply goes the other way: telemetry answers a command");
      } else if (reply) {
        reaction.replies.push_back(*reply);
        add_sent(plan, *reply, item, std::nullopt);
      }
    }
    if (cause) {
      plan.reactions.push_back(std::move(reaction));
    }
  }
}

mission::Arguments read_arguments(const Node& node) {
  mission::Arguments arguments;
  for (const auto& [name, value] : Mapping(node).entries()) {
    auto& texts = arguments[name];
    for (const auto& item : value.one_or_more()) {
      texts.push_back(item.text().value_or(""));
    }
  }
  return arguments;
}

void read_schedule(const Node& node, const SimulationSettings& settings, PacketPlan& plan) {
  const auto& database = *plan.database;
  for (const auto& item : node.items()) {
    Mapping keys(item);
    const auto at = keys.required("at");
    const auto time = at.time();
    if (time && SimTime(*time) < settings.start_time) {
      at.reject("that is before the start time");
    }
    const auto key = keys.required("command");
    const auto arguments = read_arguments(keys.optional("arguments"));
    const auto command = read_container(plan, mission::Direction::telecommand, key);
    const auto bytes =
        command ? item.accept(encode_typed(database, *command, arguments, plan.crc)) : std::nullopt;
    if (time && bytes && has_address(plan, *command, key)) {
      plan.schedule.push_back(
          {SimTime(*time), *command, *bytes, mission::finish_of(database, *command, plan.crc)});
    }
  }
  std::ranges::stable_sort(plan.schedule, {}, &PacketPlan::Scheduled::time);
}

/// Null if there is no database, or after a mistake.
PacketStation* add_station(BusKeys& keys, Network& network, bool is_a_bus, CommandRoute& route) {
  auto& entry = keys.entry;
  const auto key = entry.optional("database");
  if (!key) {
    return nullptr;
  }
  // Without a database, the other keys are still read for their own mistakes.
  const auto database = load_database(key, network.simulation());
  PacketPlan plan{key, &keys.assembly.port_name,
                  database ? database : std::make_shared<mission::Database>()};
  plan.carriage = is_a_bus ? read_carriage(entry, network) : Carriage();
  plan.root = read_container(plan, mission::Direction::telemetry, entry.optional("root"));
  plan.crc = route.crc;
  if (const auto crc = entry.optional("crc").choice(mission::packet_crc_names)) {
    plan.crc = static_cast<mission::PacketCrc>(*crc);
  }
  const auto ports = Mapping(entry.optional("ports")).entries();
  plan.ports = {ports.begin(), ports.end()};
  const auto index = index_packets(*plan.database);
  if (is_a_bus) {
    read_periods(entry.optional("send"), /*are_sent=*/true, index, plan);
    read_reactions(entry.optional("when"), index, plan);
  }
  read_periods(entry.optional("periods"), /*are_sent=*/false, index, plan);
  read_schedule(entry.optional("schedule"), network.simulation().settings, plan);
  if (!database) {
    return nullptr;
  }

  route.database = plan.database;
  route.crc = plan.crc;
  auto owner = std::make_unique<PacketStation>(std::move(plan), network);
  auto* station = owner.get();
  network.add_station(std::move(owner));
  return station;
}

}  // namespace

bool has_packet_database(Mapping& entry) {
  const auto path = entry.optional("database").file();
  return path && is_mission_database(*path);
}

void read_packet_database(BusKeys& keys, Network& network) {
  auto& simulation = network.simulation();
  CommandRoute route{keys.id};
  if (auto* station = add_station(keys, network, /*is_a_bus=*/true, route)) {
    // An Uplink names its receiver by a service.
    const auto service = simulation.services.publish(
        keys.id + ".uplink", [](void* /*unused*/) {}, nullptr, station);
    route.receiver = keys.entry.node().accept(service).value_or(ServiceId());
    route.carriage = &station->carriage();
    add_command_route(simulation, std::move(route));
  }
}

void read_packet_database(BusKeys& keys, Network& network, CommandRoute& route) {
  add_station(keys, network, /*is_a_bus=*/false, route);
}

}  // namespace orrery
