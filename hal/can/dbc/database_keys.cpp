#include "orrery/dbc/database_keys.hpp"

#include <set>

#include "orrery/core/text.hpp"
#include "orrery/dbc/database_station.hpp"
#include "orrery/network/database_flaws.hpp"

namespace orrery {
namespace {

std::set<std::string> nodes_of(const dbc::Database& database) {
  std::set<std::string> all(database.nodes().begin(), database.nodes().end());
  for (const auto& message : database.messages()) {
    all.insert(message.sender);
  }
  return all;
}

std::set<std::string> read_played_nodes(const Node& key, const std::set<std::string>& all) {
  const std::vector<std::string_view> names(all.begin(), all.end());
  std::set<std::string> chosen;
  for (const auto& item : key.one_or_more()) {
    if (const auto index = item.choice(names)) {
      chosen.emplace(names[*index]);
    }
  }
  return key ? chosen : all;
}

std::map<std::string, Node> read_bound_ports(const Node& key, const dbc::Database& database) {
  std::set<std::string> signals;
  for (const auto& message : database.messages()) {
    for (const auto& field : message.layout.fields()) {
      signals.insert(message.name + '.' + field.name);
    }
  }
  std::map<std::string, Node> ports;
  for (const auto& [signal, port] : Mapping(key).entries()) {
    if (signals.contains(signal)) {
      ports.emplace(signal, port);
    } else {
      port.reject("the database has no such MESSAGE.SIGNAL" + did_you_mean(signal, signals));
    }
  }
  return ports;
}

}  // namespace

void read_database(BusKeys& keys, Network& network) {
  const auto file = keys.entry.optional("database");
  const auto nodes = keys.entry.optional("nodes");
  const auto ports = keys.entry.optional("ports");
  const auto path = file.ingredient();
  if (!path) {
    if (!file && (nodes || ports)) {
      (nodes ? nodes : ports).reject("this is about a DBC file; give the bus a database");
    }
    return;
  }
  auto database = dbc::Database::read(*path);
  if (!database) {
    file.reject(database.error().describe());
    return;
  }
  warn_of_flaws(database->flaws(), network.simulation().notices);
  const auto all = nodes_of(*database);
  dbc::DatabaseStation::Keys chosen{file,
                                    all,
                                    read_played_nodes(nodes, all),
                                    static_cast<bool>(nodes),
                                    read_bound_ports(ports, *database),
                                    keys.assembly};
  network.add_station(
      std::make_unique<dbc::DatabaseStation>(std::move(*database), std::move(chosen), network));
}

}  // namespace orrery
