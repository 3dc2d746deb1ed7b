#include "orrery/ground/ground_keys.hpp"

#include "orrery/ground/bus_radio.hpp"
#include "orrery/ground/mission_control.hpp"
#include "orrery/ground/packet_bytes.hpp"
#include "orrery/ground/ttc_radio.hpp"
#include "orrery/network/connectors.hpp"
#include "orrery/obc/obc_keys.hpp"
#include "orrery/obc/packet_database.hpp"
#include "orrery/packets/packet_keys.hpp"

namespace orrery {
namespace {

const std::string ground_id = "ground";

GroundLink::Settings read_link_settings(Mapping& keys) {
  const auto delay = keys.optional("delay");
  const auto bitrate = [&](std::string_view key) {
    return keys.optional(key).integer(1, 100'000'000'000);
  };
  GroundLink::Settings settings{delay.time().value_or(Duration()),
                                {bitrate("downlink_bitrate"), bitrate("uplink_bitrate")}};
  if (settings.delay < Duration() || settings.delay > GroundLink::max_delay) {
    delay.reject("expected a time from 0 to 48 hours");
    settings.delay = {};
  }
  return settings;
}

/// What the link does not say about its packets, it takes from a bus that has a database.
void join_bus(const Node& id, Mapping& keys, GroundLink& link, CommandRoute& route) {
  const auto text = id.text();
  const auto bus = text ? id.accept(Network::find(link.simulation(), *text)) : std::nullopt;
  if (!bus) {
    return keys.ignore_rest();
  }
  const auto* of_bus = find_command_route(link.simulation(), *text).value_or(nullptr);
  if (of_bus != nullptr) {
    route.database = of_bus->database;
    route.crc = of_bus->crc;
  }
  const auto carriage =
      of_bus != nullptr && !has_carriage(keys) ? *of_bus->carriage : read_carriage(keys, **bus);
  id.accept(BusRadio::join(link, **bus, carriage, route));
}

/// Gives the route the demo's own database, once the OBC has its parameters.
void describe_demo(Assembly& assembly) {
  assembly.after_wiring.emplace_back([&assembly] {
    auto& simulation = assembly.master.simulation();
    const auto ttc = TtcEquipment::find(simulation);
    if (const auto route = find_command_route(simulation, ground_id); ttc && route) {
      (*route)->has_one_sequence = true;
      if (!(*route)->database) {
        (*route)->database =
            std::make_shared<mission::Database>(obc::describe_packets((*ttc)->services()));
      }
    }
  });
}

void join_ttc(const Node& node, GroundLink& link) {
  if (const auto ttc = TtcEquipment::find(link.simulation())) {
    TtcRadio::join(link, **ttc);
  } else {
    node.reject_unless_mistaken(
        "give the `bus` of the flight computer, or add equipment of the models obc and ttc");
  }
}

/// Reads the top-level key. The link is added after the equipment.
GroundLink& read_link(const Node& node, Assembly& assembly) {
  auto& simulation = assembly.master.simulation();
  Mapping keys(node);
  std::map<std::string, std::string> no_devices;
  BusKeys bus_keys{ground_id, keys, keys, assembly, no_devices};
  auto link = std::make_unique<GroundLink>(bus_keys, read_link_settings(keys));
  const auto uplink = node.accept(link->publish_uplink());
  auto& route = add_command_route(simulation, {ground_id, uplink.value_or(ServiceId())});
  const auto bus = keys.optional("bus");
  if (bus) {
    join_bus(bus, keys, *link, route);
  } else if (const auto up = keys.optional("telecommands"), down = keys.optional("telemetry");
             up || down) {
    (up ? up : down)
        .reject(
            "this is an address on the flight computer's `bus`, so give that too. If it is where "
            "the mission control system is, put it under bench.ground");
  }
  read_packet_database(bus_keys, *link, route);
  if (!bus) {
    describe_demo(assembly);
  }

  const auto owner = std::make_shared<std::unique_ptr<GroundLink>>(std::move(link));
  assembly.after_equipment.emplace_back([owner, node, bus, &master = assembly.master] {
    auto& added = **owner;
    if (!bus) {
      join_ttc(node, added);
    }
    added.join(master.simulation());
    if (node.accept(master.add(std::move(*owner)))) {
      added.declare_radio(master.simulation().routes.buses.back());
    }
  });
  return **owner;
}

MissionControl::Settings read_control_settings(const Node& bench) {
  using Protocol = MissionControl::Protocol;
  Mapping keys(bench);
  const auto protocol = keys.optional("protocol").choice(MissionControl::protocol_names);
  MissionControl::Settings settings{static_cast<Protocol>(protocol.value_or(0)), {}};
  auto& [telecommands, telemetry] = settings.addresses;
  telecommands = read_address(keys.optional("telecommands")).value_or(telecommands);
  telemetry = read_address(keys.optional("telemetry")).value_or(telemetry);
  if (settings.protocol == Protocol::udp && telecommands == telemetry) {
    bench.reject("telemetry would come back as telecommands; give them different ports");
  }
  return settings;
}

MissionControl& add_control(const MissionControl::Settings& settings, SimulationMaster& master) {
  auto owner = std::make_unique<MissionControl>(
      master, **find_command_route(master.simulation(), ground_id), settings);
  auto& control = *owner;
  master.live().add(std::move(owner));
  return control;
}

void listen_to_ttc(MissionControl& control, TtcEquipment& ttc) {
  // It is emptied at each tick, so it holds all that the TTC can pass.
  const auto tap = std::make_shared<Tap<obc::Report>>(obc::Outbox::capacity);
  ttc.downlink().add(*tap);
  control.collect = [tap, &control] {
    while (const auto delivery = tap->take()) {
      control.send(chars_of(delivery->item.packet.bytes()));
    }
  };
}

/// Without a link, operators and the mission control system reach the demo's TTC at once.
void reach_ttc(const Node& bench, const MissionControl::Settings& settings,
               SimulationMaster& master) {
  const auto ttc = TtcEquipment::find(master.simulation());
  if (ttc) {
    add_command_route(master.simulation(), {ground_id, (*ttc)->uplink({}).receiver});
  }
  if (bench && ttc) {
    listen_to_ttc(add_control(settings, master), **ttc);
  } else if (bench) {
    bench.reject(ttc.error().message +
                 ", or the top-level key `ground`, which names the bus of your flight software");
  }
}

}  // namespace

void read_ground(const Node& node, const Node& bench, Assembly& assembly) {
  auto& master = assembly.master;
  assembly.after_wiring.emplace_back([&assembly] { check_obc_names(assembly); });
  const auto settings = read_control_settings(bench);
  if (!node) {
    describe_demo(assembly);
    assembly.after_equipment.emplace_back([=, &master] { reach_ttc(bench, settings, master); });
  } else if (auto& link = read_link(node, assembly); bench) {
    link.on_telemetry = std::bind_front(&MissionControl::send, &add_control(settings, master));
  }
}

}  // namespace orrery
