#include "orrery/peer/own_ports.hpp"

#include <algorithm>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery::peer {
namespace {

void read_valid_range(const Node& node, PortDefinition& port) {
  const auto ends = node.is_list() ? node.items() : std::vector<Node>();
  if (ends.size() == 2) {
    port.low = ends[0].real().value_or(port.low);
    port.high = ends[1].real().value_or(port.high);
  }
  if (node && (ends.size() != 2 || !(port.low < port.high))) {
    node.reject("expected two numbers, as [low, high]");
  } else if (node && (port.direction != PortDirection::in || port.type == ValueType::text)) {
    node.reject("only a number that is an IN port has a range here; others get one from the SRDB");
  }
}

}  // namespace

OwnPorts::OwnPorts(const std::string& peer_id, const Node& list, const Srdb& srdb)
    : ModelAdapter(peer_id) {
  std::ranges::for_each(list.items(), [&](const Node& item) { read_port(item, srdb); });
}

void OwnPorts::read_port(const Node& item, const Srdb& srdb) {
  Mapping keys(item);
  const auto name_node = keys.required("name");
  const auto name = name_node.text();
  const auto direction =
      keys.required("direction").choice(std::span(port_direction_names).first(2));
  PortDefinition port{
      .name = model_id() + '.' + name.value_or(""),
      .direction = static_cast<PortDirection>(direction.value_or(0)),
      .type = static_cast<ValueType>(keys.optional("type").choice(value_type_names).value_or(0)),
      .unit = keys.optional("unit").text().value_or("")};
  read_valid_range(keys.optional("valid_range"), port);
  const auto initial_node = keys.optional("initial");
  const auto text = initial_node.text();
  const auto* definition = srdb.find(port.name);
  const auto& labels = definition != nullptr ? definition->labels : port.labels;
  const auto initial =
      (text ? initial_node.accept(parse_value(port.type, *text, labels)) : std::nullopt)
          .value_or(zero_of(port.type));
  if (const auto number = number_of(initial);
      number && (*number < port.low || *number > port.high)) {
    item.reject("it would start outside its valid_range; give an initial value within that");
  }
  if (!name || !direction) {
    return;
  }
  if (name->empty() || name->size() > 128 || name->find('*') != std::string::npos ||
      printable(*name) != *name) {
    name_node.reject(quoted(*name) +
                     " is not a name; use 1 to 128 bytes of printable text without *");
  } else if (std::ranges::any_of(declared_,
                                 [&](const auto& other) { return other.port.name == port.name; })) {
    name_node.reject("this peer has a port " + quoted(*name) + " already");
  } else {
    declared_.push_back({std::move(port), initial});
  }
}

Result<> OwnPorts::attach(Simulation& simulation) {
  simulation_ = &simulation;
  auto& inputs = simulation.commands.slots();
  first_word_ = inputs.words().size();
  for (const auto& declared : std::exchange(declared_, {})) {
    const auto& port = declared.port;
    const auto add_to = [&](auto& store, std::vector<Route>& routes) {
      return store.declare(port, model_id()).map([&](auto id) {
        store.slots().set(index_of(id), declared.initial, SlotTable::unwritten);
        routes.push_back({port.name.substr(model_id().size() + 1), &store.slots()[index_of(id)],
                          index_of(id), true});
      });
    };
    if (auto added = port.direction == PortDirection::in ? add_to(simulation.commands, sent_)
                                                         : add_to(simulation.parameters, received_);
        !added) {
      return added;
    }
  }
  taken_.resize(inputs.words().size() - first_word_);
  return {};
}

void OwnPorts::declare_ways(const std::vector<Route>& sent, Duration cycle) const {
  Routes::Bus way{.id = model_id(), .period = simulation_->settings.dt};
  for (const auto& route : sent) {
    if (!route.is_own) {
      way.messages.push_back({.source = static_cast<ParameterId>(route.index)});
    }
  }
  for (const auto& route : received_) {
    way.messages.push_back({.copy = static_cast<ParameterId>(route.index), .cycle = cycle});
  }
  simulation_->routes.buses.push_back(std::move(way));
}

void OwnPorts::on_tick(const Tick& /*tick*/) {
  std::ranges::copy(simulation_->commands.slots().words().subspan(first_word_, taken_.size()),
                    taken_.begin());
  has_stepped_ = true;
}

Value OwnPorts::taken(const Route& route) const noexcept {
  return has_stepped_ ? decode(route.slot->port.type, &taken_[route.slot->offset - first_word_])
                      : simulation_->commands.slots().value(route.index);
}

void OwnPorts::transfer(StateArchive& archive) {
  archive(has_stepped_);
  archive.block(std::as_writable_bytes(std::span(taken_)));
}

}  // namespace orrery::peer
