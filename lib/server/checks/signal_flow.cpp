#include "orrery/checks/signal_flow.hpp"

#include <set>

#include "orrery/sim/bus.hpp"
#include "orrery/sim/emulator.hpp"

namespace orrery::checks {
namespace {

/// How often a controller is taken to send each message, if its rate is not known.
constexpr Duration unknown_cycle = std::chrono::seconds(1);

/// Nobody knows what flight software passes on, so a way through it counts as this much longer. It
/// is taken only where there is no other.
constexpr Duration detour_through_software = std::chrono::hours(24);

/// How many bytes a packet is taken to have, before it has come.
constexpr std::size_t usual_answer_size = 64;

/// Of `EQUIPMENT.PORT`, `INSTANCE.service`, `BUS.rtN` or `COMPUTER@ADDRESS`.
std::string first_part(std::string_view name) {
  return std::string(name.substr(0, name.find_first_of(".@")));
}

/// Otherwise Orrery makes it, from a port.
bool is_made_by_its_sender(const Routes::Message& message) {
  return !message.source && !message.relay;
}

}  // namespace

SignalFlow::SignalFlow(const SimulationMaster& master)
    : simulation_(master.simulation()),
      has_unknown_ways_(!simulation_.emulators.empty() || master.live().has_links() ||
                        !simulation_.buses.empty()) {
  add({{simulation_.settings.dt}});
  const auto& models = master.executive().models();
  for (std::size_t index = 0; index < models.size(); ++index) {
    models_[models[index].model_id()] = add({{.period = models.period(index), .is_step = true}});
  }
  for (const auto* emulator : simulation_.emulators) {
    emulators_[emulator->id()] =
        add({.leg = {simulation_.settings.dt, Duration(1)}, .is_flight_software = true});
  }
  for (const auto& bus : simulation_.routes.buses) {
    add_bus(bus);
  }
  for (const auto& wire : simulation_.wiring.wires()) {
    wired_[wire.to] = wire.from;
    for (const auto reader : readers(wire.to)) {
      connect(writer(wire.from), reader);
    }
  }
  for (const auto& link : simulation_.services.links()) {
    connect(named(link.model_id), named(first_part(link.name)));
  }
  for (const auto& fault : simulation_.faults.plan()) {
    note_fault(fault);
  }
  if (const auto& computer = simulation_.routes.computer) {
    add_computer(*computer);
  }
  for (const auto& bus : simulation_.routes.buses) {
    if (bus.transit) {
      add_packet_link(bus);
    }
  }
  for (const auto& bus : simulation_.routes.buses) {
    if (!bus.joined_to.empty()) {
      join(links_.at(bus.id));
    }
  }
}

void SignalFlow::add_events(std::span<const ScheduledEvent> events) {
  for (const auto& event : events) {
    if (event.service == ServiceTable::tick || event.cycle_time == Duration::zero()) {
      continue;
    }
    auto& step = writers_[named(first_part(*simulation_.services[event.service].name))].leg;
    if (step.is_step) {
      const bool is_first = step.longest_cycle == Duration::zero();
      step.shortest_cycle =
          is_first ? event.cycle_time : std::min(step.shortest_cycle, event.cycle_time);
      step.longest_cycle = std::max(step.longest_cycle, event.cycle_time);
    }
  }
}

SignalFlow::Node SignalFlow::add(Writer writer) {
  writers_.push_back(std::move(writer));
  return writers_.size() - 1;
}

void SignalFlow::add_bus(const Routes::Bus& bus) {
  const auto cycle = bus.cycle.value_or(bus.period);
  const auto message_to = [&](auto port, const Routes::Message* message = nullptr) {
    const auto own = message != nullptr ? *message : Routes::Message();
    const auto turn =
        own.is_sent_on_change ? Duration() : own.cycle.value_or(bus.cycle.value_or(unknown_cycle));
    return Leg{.period = bus.period,
               .delivery = Probe::of(simulation_, port),
               .patience = simulation_.settings.dt + turn + own.transit,
               .slack = own.transit,
               .is_dated_by_departure = message != nullptr && bus.dates_by_departure};
  };

  // A fault on the bus has shown once each message has had its turn.
  auto whole_cycle = bus.counter ? message_to(*bus.counter) : Leg{bus.period};
  whole_cycle.delay = bus.counter ? cycle - bus.period : cycle;
  const auto traffic = traffic_[bus.id] = add({whole_cycle});
  const auto model = models_.at(bus.id);
  connect(traffic, model);
  const auto sent = sent_[bus.id] = add({bus.counter ? message_to(*bus.counter) : Leg{bus.period}});
  for (const auto& listener : bus.listeners) {
    connect(traffic, named(listener));
    connect(sent, named(listener));
  }

  const bool is_peer = std::ranges::count(simulation_.buses, bus.id, &Bus::model_id) == 0;
  for (const auto& declared : bus.messages) {
    std::optional<Node> sender;
    if (declared.source) {
      sender = owner(simulation_.parameters.slots()[index_of(*declared.source)]);
    }
    if (is_peer && declared.source) {
      connect(writer(*declared.source), model);
    }
    if (const auto copy = declared.copy) {
      auto source = sender.value_or(model);
      if (is_peer) {  // Its next message may have crossed the one that took an action there.
        source = add({message_to(*copy, &declared), {source}, traffic});
      }
      copies_[*copy] = add({message_to(*copy, &declared), {source}, traffic, sender});
      writers_.back().holds = declared.is_sent_on_change;
      if (declared.relay) {
        relayed_.emplace(*declared.relay, copies_[*copy]);
      }
    }
    for (const auto input : declared.destinations) {
      // What a real terminal has taken is written nowhere. A bus with relays or listeners of its
      // own gives it to the unit's model too.
      const bool is_written =
          declared.real_receiver.empty() || declared.relay || !bus.listeners.empty();
      auto leg = is_written ? message_to(input, &declared) : Leg{cycle};
      leg.slack += std::max(declared.cycle.value_or(cycle) - leg.period, Duration());
      const auto message = received_[input] = add({leg, {}, traffic, sender});
      relayed_.emplace(simulation_.commands.entrance(input), message);
      const auto receiver = owner(simulation_.commands.slots()[index_of(input)]);
      connect(message, receiver);
      connect(sent, receiver);
      if (sender) {
        connect(*sender, message);
      }
    }
  }
  for (const auto& listener : bus.listeners) {
    if (const auto computer = emulators_.find(listener); computer != emulators_.end()) {
      add_flight_software(bus, computer->second);
    }
  }
}

/// It may read any message of its bus, and send any that Orrery does not make.
void SignalFlow::add_flight_software(const Routes::Bus& bus, Node computer) {
  for (const auto& declared : bus.messages) {
    const auto copy = copies_.at(declared.copy.value());
    connect(copy, computer);
    if (is_made_by_its_sender(declared)) {
      connect(computer, copy);
      for (const auto input : declared.destinations) {
        connect(computer, received_.at(input));
      }
    }
  }
}

/// A telecommand reaches all who listen. If Orrery cannot see who answers, that is a computer too.
void SignalFlow::add_packet_link(const Routes::Bus& bus) {
  const Leg at_once{Duration(1)};
  const auto downlink = add({at_once});
  const PacketLink link{&bus, add({at_once}), downlink,
                        add({{Duration(1), bus.transit(usual_answer_size)}, {downlink}}),
                        simulation_.services.find(bus.id + ".uplink").has_value()};
  links_.emplace(bus.id, link);
  const auto unseen = bus.joined_to.empty() ? add({.leg = {simulation_.settings.dt, Duration(1)},
                                                   .sources = {link.uplink},
                                                   .is_flight_software = true})
                                            : link.downlink;
  for (const auto& listener : bus.listeners) {
    connect(link.uplink, named(listener));
  }
  for (const auto& declared : bus.messages) {
    if (is_made_by_its_sender(declared)) {
      connect(unseen, copies_.at(declared.copy.value()));
    } else if (link.takes_telecommands && !declared.cycle && !declared.is_sent_on_change) {
      // It comes only as an answer, which does not wait for its model's next step.
      const auto copy = copies_.at(declared.copy.value());
      connect(link.uplink, copy);
      writers_[copy].sender.reset();
      writers_[copy].leg.period = at_once.period;
    }
    for (const auto input : declared.destinations) {
      if (declared.is_sent_on_change) {
        connect(link.uplink, owner(simulation_.commands.slots()[index_of(input)]));
      }
    }
  }
  if (unseen != link.downlink) {
    connect(unseen, link.downlink);
  }
}

/// The ground link brings the telemetry of what it is joined to.
void SignalFlow::join(const PacketLink& link) {
  const auto other = links_.find(link.bus->joined_to);
  if (other == links_.end()) {
    connect(link.uplink, computer_.value_or(clock));
    connect(named(link.bus->joined_to), link.downlink);
    return;
  }
  const auto& bus = *other->second.bus;
  connect(link.uplink, other->second.uplink);
  connect(other->second.downlink, link.downlink);
  connect(traffic_.at(bus.id), link.downlink);
  for (const auto& listener : bus.listeners) {
    connect(named(listener), link.downlink);
  }
  for (const auto& declared : bus.messages) {
    if (!is_made_by_its_sender(declared)) {
      connect(copies_.at(declared.copy.value()), link.downlink);
    }
  }
}

void SignalFlow::add_computer(const Routes::Computer& declared) {
  const auto computer = computer_.emplace(named(declared.id));
  requests_ = add({writers_[computer].leg});
  if (!declared.relay.empty()) {
    connect(computer, relay_.emplace(named(declared.relay)));
  }
  const auto traffic = named(declared.bus);
  for (const auto& [copy, message] : copies_) {
    if (writers_[message].traffic == traffic) {
      connect(message, computer);
    }
  }
  for (const auto& [port, message] : received_) {
    if (writers_[message].traffic == traffic && !writers_[message].sender) {
      connect(computer, message);
    }
  }
}

void SignalFlow::connect(Node from, Node to) {
  writers_[to].sources.push_back(from);
  // Whoever gets a message also sees that it stays away.
  if (const auto traffic = writers_[from].traffic) {
    writers_[to].sources.push_back(*traffic);
  }
}

SignalFlow::Node SignalFlow::owner(const Slot& slot) const {
  const auto model = models_.find(slot.model_id);
  return model != models_.end() ? model->second : clock;
}

SignalFlow::Node SignalFlow::named(const std::string& model_id) const {
  for (const auto* nodes : {&traffic_, &models_, &emulators_}) {
    if (const auto found = nodes->find(model_id); found != nodes->end()) {
      return found->second;
    }
  }
  return clock;
}

SignalFlow::Node SignalFlow::writer(ParameterId output) const {
  const auto copy = copies_.find(output);
  return copy != copies_.end() ? copy->second
                               : owner(simulation_.parameters.slots()[index_of(output)]);
}

std::optional<SignalFlow::Node> SignalFlow::writer(const Probe& probe) const {
  if (!probe.is_input()) {
    return writer(static_cast<ParameterId>(probe.index));
  }
  const auto input = static_cast<InputId>(probe.index);
  if (const auto message = received_.find(input); message != received_.end()) {
    return message->second;
  }
  if (const auto wire = wired_.find(input); wire != wired_.end()) {
    return writer(wire->second);
  }
  return simulation_.commands.is_wired(input) ? std::optional(clock) : std::nullopt;
}

bool SignalFlow::is_written_by_bus(const Probe& probe) const {
  const auto node = writer(probe);
  return node && (writers_[*node].traffic || traffic_.contains(probe.slot->model_id));
}

std::vector<SignalFlow::Node> SignalFlow::readers(InputId input) const {
  if (!simulation_.commands.is_relay(input)) {
    return {owner(simulation_.commands.slots()[index_of(input)])};
  }
  std::vector<Node> messages;
  for (auto [each, end] = relayed_.equal_range(input); each != end; ++each) {
    messages.push_back(each->second);
  }
  return messages;
}

std::vector<SignalFlow::Node> SignalFlow::entrances(const Fault& fault) const {
  const std::string target(fault.target.view());
  const auto probe = Probe::find(simulation_, target);
  if (!probe) {
    return {named(first_part(target))};
  }
  return {probe->is_input() ? owner(*probe->slot) : writer(static_cast<ParameterId>(probe->index))};
}

std::vector<SignalFlow::Node> SignalFlow::entrances(const decltype(Input::action)& action) const {
  const auto provider = [&](ServiceId service) {
    // The service of a bus with a database sends a packet, as a telecommand that asks for it does.
    const auto id = first_part(*simulation_.services[service].name);
    const auto link = links_.find(id);
    return std::vector{link != links_.end() && link->second.takes_telecommands ? link->second.uplink
                                                                               : named(id)};
  };
  std::vector<Node> nodes;
  if (const auto bus = telecommand_in(action).first; !bus.empty()) {
    nodes = {links_.at(bus).uplink};
  } else if (const auto* injection = std::get_if<Injection>(&action)) {
    for (const auto input : simulation_.commands.destinations(injection->command.target)) {
      std::ranges::copy(readers(input), std::back_inserter(nodes));
    }
  } else if (const auto* fault = std::get_if<FaultInjection>(&action)) {
    nodes = entrances(fault->fault);
  } else if (const auto* call = std::get_if<ServiceCall>(&action)) {
    nodes = provider(call->service);
  } else if (const auto* event = std::get_if<EventCreation>(&action)) {
    nodes = provider(event->service);
  } else if (const auto* sent = std::get_if<Transmission>(&action)) {
    nodes = {sent_.at(simulation_.buses[sent->bus]->model_id())};
  } else if (const auto* uplink = std::get_if<Uplink>(&action)) {
    const auto& computer = simulation_.routes.computer;
    const bool goes_on = computer && computer->reaches_units({uplink->bytes.data(), uplink->size});
    nodes = {(goes_on ? computer_ : requests_).value_or(clock)};
  }
  return nodes;
}

std::pair<std::string, std::size_t> SignalFlow::telecommand_in(
    const decltype(Input::action)& action) const {
  if (const auto* uplink = std::get_if<Uplink>(&action)) {
    const auto id = first_part(*simulation_.services[uplink->receiver].name);
    return {links_.contains(id) ? id : "", uplink->size};
  }
  if (const auto* sent = std::get_if<Transmission>(&action); sent && !sent->is_from_unit) {
    const auto link = links_.find(simulation_.buses[sent->bus]->model_id());
    return {link != links_.end() && !link->second.bus->joined_to.empty() ? link->first : "",
            sent->size};
  }
  return {};
}

SimTime SignalFlow::time_of_entry(const decltype(Input::action)& action, SimTime time) {
  const auto [id, size] = telecommand_in(action);
  if (id.empty()) {
    return time;
  }
  auto& link = links_.at(id);
  std::map<std::string, Duration> lateness;  // By bus.
  for (const auto& fault : delays_) {
    const auto bus = first_part(fault.target.view());
    if ((bus == id || bus == link.bus->joined_to) && fault.from <= time && time < fault.until) {
      lateness[bus] =
          std::max(lateness[bus], parse_duration(fault.value.view()).value_or(Duration()));
    }
  }
  const auto transit = link.bus->transit(size);
  const auto alone = after(time, transit + lateness[id] + lateness[link.bus->joined_to]);
  return link.busy_until = std::max(alone, after(link.busy_until, transit - link.bus->transit(0)));
}

void SignalFlow::note_fault(const Fault& fault) {
  if (fault.kind.view() == "late") {
    delays_.push_back(fault);
  }
}

void SignalFlow::forget_fault(std::optional<FaultId> id) {
  std::erase_if(delays_, [id](const Fault& fault) { return fault.id == id.value_or(fault.id); });
}

std::optional<SignalFlow::Node> SignalFlow::answers_of(const std::string& sender) const {
  for (const auto& [id, link] : links_) {
    if (id == sender || (link.bus->joined_to == sender && !links_.contains(sender))) {
      return link.arrival;
    }
  }
  return std::nullopt;
}

bool SignalFlow::is_transmission(Node node) const {
  return std::ranges::any_of(sent_, [node](const auto& each) { return each.second == node; }) ||
         std::ranges::any_of(links_,
                             [node](const auto& each) { return each.second.uplink == node; });
}

std::vector<Leg> SignalFlow::next_write(Node node) const {
  const auto& writer = writers_[node];
  if (!writer.sender) {
    return {writer.leg};
  }
  // A terminal transmits what its model has written last, also in a frame that began before that.
  auto message = writer.leg;
  message.period = Duration(1);
  return {writers_[*writer.sender].leg, message};
}

/// Dijkstra's search, backwards from the goal.
SignalFlow::Ways SignalFlow::find_ways_to(Node goal) const {
  Ways ways;
  std::set<std::tuple<Duration, Node, Node>> frontier{{writers_[goal].leg.period, goal, goal}};
  while (!frontier.empty()) {
    const auto [longest, node, next] = frontier.extract(frontier.begin()).value();
    if (ways.try_emplace(node, next).second) {
      for (const auto source : writers_[node].sources) {
        const auto& writer = writers_[source];
        const auto length = writer.is_flight_software ? detour_through_software : writer.leg.period;
        frontier.emplace(longest + length, source, node);
      }
    }
  }
  return ways;
}

std::vector<Leg> SignalFlow::route(Node from, Node to) {
  if (from == requests_ && (to == computer_ || to == relay_)) {
    from = computer_.value_or(from);
  }
  auto& ways = ways_[to];
  if (ways.empty()) {
    ways = find_ways_to(to);
  }
  if (!ways.contains(from)) {
    return {};
  }
  std::vector legs{writers_[from].leg};
  for (auto node = from; node != to; node = ways.at(node)) {
    auto leg = writers_[ways.at(node)].leg;
    if (leg.is_step && legs.back().is_step) {
      leg.delay = Duration(1);  // A model sees another's output only in a later tick.
    }
    legs.push_back(leg);
  }
  return legs;
}

Duration SignalFlow::usual_age(const Probe& probe) const {
  const auto dt = simulation_.settings.dt;
  if (!probe.is_input()) {
    const auto& author = writers_[writer(static_cast<ParameterId>(probe.index))];
    if (author.traffic) {
      return author.holds ? Duration::max() : author.leg.patience;
    }
    // The counts of a bus, and the parameters of the bench, are written only when they change.
    return author.leg.is_step && !is_written_by_bus(probe) ? author.leg.period - dt
                                                           : Duration::max();
  }
  const auto input = static_cast<InputId>(probe.index);
  if (received_.contains(input) || !simulation_.commands.is_wired(input)) {
    return Duration::max();  // A command holds until the next.
  }
  // A wire brings its source's stamp, and a peer the tick's. Both yield to a command that waits.
  const auto& reader = writers_[readers(input).front()].leg;
  const auto pending = std::max(reader.period, reader.patience);
  const auto wire = wired_.find(input);
  const auto carried = wire != wired_.end() ? usual_age(Probe::of(simulation_, wire->second)) : dt;
  return carried == Duration::max() ? carried : carried + pending - dt;
}

}  // namespace orrery::checks
