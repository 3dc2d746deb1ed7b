#include "orrery/packets/packet_station.hpp"

#include "orrery/network/frame_refused.hpp"

namespace orrery {

using mission::Direction;

PacketStation::PacketStation(PacketPlan plan, Network& network)
    : plan_(std::move(plan)),
      network_(network),
      ways_{Way(*this, Direction::telemetry), Way(*this, Direction::telecommand)},
      channels_{PacketChannel(network, plan_.carriage, Direction::telemetry, ways_[0]),
                PacketChannel(network, plan_.carriage, Direction::telecommand, ways_[1])} {
  for (const auto& sent : plan_.sent) {
    if ((*plan_.database)[sent.packet].direction == Direction::telemetry) {
      way_of_others_ = Direction::telecommand;  // Orrery is the unit, so they command it.
    }
  }
}

void PacketStation::add_ends() {
  const auto join = [this](const char* name, Side side) {
    return plan_.key.accept(network_.share_end(name, side, [](const Frame& /*unused*/) {}))
        .value_or(EndId());
  };
  ends_ = {join("host", Side::host), join("unit", Side::unit)};
  plan_.key.accept(network_.add_end({.name = "database",
                                     .receive = [this](const Frame& frame) { hear(frame); },
                                     .is_monitor = true}));
}

void PacketStation::declare_counters() {
  const auto& id = network_.model_id();
  const auto declare = [&](Counter& counter, std::string_view name) {
    plan_.key.accept(
        counter.declare(network_.simulation(), id + ".packets." + std::string(name), id));
  };
  for (std::size_t outcome = 0; outcome < counters_.size(); ++outcome) {
    declare(counters_.at(outcome), mission::outcome_names.at(outcome));
  }
  declare(noise_, "noise");
}

void PacketStation::attach() {
  declare_counters();
  ports_.emplace(plan_, network_, ends_, channels_);
  std::ranges::for_each(plan_.sent, std::bind_front(&PacketStation::add_sender, this));
  std::ranges::for_each(plan_.reactions, std::bind_front(&PacketStation::add_reaction, this));
  if (!plan_.schedule.empty()) {
    outlet_for(Direction::telecommand);
  }
  plan_.key.accept(
      stream_.emplace(network_.model_id(), ports_->take_contents()).join(network_.simulation()));
}

PacketOutlet& PacketStation::outlet_for(Direction way) {
  auto& outlet = ways_.at(index_of(way)).outlet;
  return outlet ? *outlet
                : outlet.emplace(network_, channels_.at(index_of(way)), ends_.sender(way));
}

void PacketStation::add_sender(const PacketPlan::Sent& sent) {
  const auto direction = (*plan_.database)[sent.packet].direction;
  auto encoder = sent.key.accept(mission::Encoder::make(*plan_.database, sent.packet, plan_.crc));
  const auto kind = ports_->find(sent.packet);
  if (!encoder || !kind) {
    return;
  }
  auto& sender = senders_.emplace_back(plan_, ports_->kinds()[*kind], std::move(*encoder),
                                       outlet_for(direction), network_);
  auto& simulation = network_.simulation();
  sent.key.accept(simulation.services.publish(
      network_.model_id() + '.' + ports_->kinds()[*kind].name + ".send",
      [](void* own) { static_cast<PacketSender*>(own)->send(); }, &sender));
  if (sent.period && !network_.end(ends_.sender(direction)).is_real) {
    cycles_.push_back({&sender, *sent.period, simulation.settings.start_time});
  }
}

void PacketStation::add_reaction(const PacketPlan::Reaction& planned) {
  const auto kind = ports_->find(planned.cause);
  if (!kind) {
    return;
  }
  auto& reaction = reactions_[*kind];
  for (const auto& [port, value] : planned.settings) {
    if (const auto setting = ports_->add_setting(ports_->kinds()[*kind], port, value)) {
      reaction.settings.push_back(*setting);
    }
  }
  for (const auto& call : planned.calls) {
    const auto name = call.text();
    if (const auto id =
            name ? call.accept(network_.simulation().services.find(*name)) : std::nullopt) {
      reaction.calls.push_back(*id);
    }
  }
  for (auto& sender : senders_) {
    if (std::ranges::count(planned.replies, sender.container()) > 0) {
      reaction.replies.push_back(&sender);
    }
  }
}

std::vector<PlannedFrame> PacketStation::planned_frames() const {
  std::vector<PlannedFrame> frames;
  for (const auto& [sender, period, due] : cycles_) {
    const auto way = (*plan_.database)[sender->container()].direction;
    const auto size = sender->size_by_default() + plan_.carriage.framing.overhead();
    for (std::size_t left = size; left > 0; left -= frames.back().size) {
      frames.push_back({network_.end(ends_.sender(way)).side, period,
                        plan_.carriage.address(way).value_or(0),
                        std::min(left, plan_.carriage.piece)});
    }
  }
  return frames;
}

void PacketStation::declare_routes(Routes::Bus& bus) const {
  // An answer that is sent at once must not look older than its telecommand's arrival.
  bus.transit = [this](std::size_t size) {
    return channels_.at(index_of(Direction::telecommand)).least_transit(size);
  };
}

SimTime PacketStation::send_scheduled(SimTime now) noexcept {
  for (; next_scheduled_ < plan_.schedule.size(); ++next_scheduled_) {
    const auto& [time, command, bytes, finish] = plan_.schedule[next_scheduled_];
    if (time > now) {
      return time;
    }
    auto& outlet = outlet_for(Direction::telecommand);
    outlet.send((*plan_.database)[command].name,
                bytes.copy(outlet.room().data(), outlet.room().size()), finish);
  }
  return never;
}

SimTime PacketStation::act(SimTime now) {
  auto next = std::min({channels_[0].act(now), channels_[1].act(now), send_scheduled(now)});
  for (auto& [sender, period, due] : std::span(cycles_).first(has_begun_ ? cycles_.size() : 0)) {
    if (due <= now) {
      sender->send();
      due = after(due, period * ((now - due) / period + 1));
    }
    next = std::min(next, due);
  }
  return next;
}

std::string_view PacketStation::receive(std::span<const std::uint8_t> packet) noexcept {
  if (network_.end(ends_.host).is_real) {
    return "on this bench the host is real, and only that sends telecommands";
  }
  const auto sent =
      channels_.at(index_of(Direction::telecommand))
          .send({reinterpret_cast<const char*>(packet.data()), packet.size()}, ends_.host);
  return sent ? std::string_view() : sent.error();
}

void PacketStation::hear(const Frame& frame) noexcept {
  const auto way = plan_.carriage.direction_of(frame, network_, way_of_others_);
  if (!way) {
    return;
  }
  // A fault may have cut the receiver off. A client can send for either side.
  const auto receiver = ends_.receiver(*way);
  const bool is_from_client = index_of(frame.sender) < side_names.size();
  if (is_from_client || network_.end(receiver).is_real || network_.hears(receiver, frame)) {
    channels_.at(index_of(*way)).hear(frame);
  }
}

void PacketStation::Way::take(std::string_view packet, SimTime departure) noexcept {
  station.network_.signals().set_departure(departure);
  if (const auto kind = reader.read(packet, *station.ports_, *station.stream_, station.counters_)) {
    station.react(*kind);
  }
}

void PacketStation::react(std::size_t kind) noexcept {
  const auto found = reactions_.find(kind);
  if (found == reactions_.end()) {
    return;
  }
  const auto& [settings, calls, replies] = found->second;
  for (const auto& [signal, value] : settings) {
    network_.signals().deliver(signal, value);
  }
  for (const auto service : calls) {
    auto& simulation = network_.simulation();
    if (const auto event = simulation.timeline.schedule(service, {}, {}); !event) {
      warn_of_refusal(network_, *simulation.services[service].name, 0, event.error());
    }
  }
  std::ranges::for_each(replies, &PacketSender::send);
}

void PacketStation::transfer(StateArchive& archive) {
  for (std::size_t way = 0; way < ways_.size(); ++way) {
    ways_.at(way).reader.transfer(archive);
    channels_.at(way).transfer(archive);
    if (auto& outlet = ways_.at(way).outlet) {
      outlet->transfer(archive);
    }
  }
  for (auto& counter : counters_) {
    counter.transfer(archive);
  }
  noise_.transfer(archive);
  for (auto& cycle : cycles_) {
    archive(cycle.due);
  }
  archive(next_scheduled_, has_begun_);
}

}  // namespace orrery
