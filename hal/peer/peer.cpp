#include "orrery/peer/peer.hpp"

#include <fmt/core.h>

#include "orrery/sim/input.hpp"

namespace orrery::peer {
namespace {

constexpr WarningKind peer_refused{
    "peer_refused", [](std::string_view id, const Evidence& evidence) {
      return fmt::format("a connection was not accepted as the peer {}; the first because {}", id,
                         evidence.words[0]);
    }};

Proposal propose(const PeerSettings& settings, const Simulation& simulation) {
  Proposal proposal{.listens = settings.listen.has_value(),
                    .key = settings.key,
                    .terms = {.timing = settings.timing,
                              .transport = settings.transport,
                              .start_time = simulation.settings.start_time,
                              .step = simulation.settings.dt}};
  for (const auto id : settings.send) {
    const auto& slot = simulation.parameters.slots()[index_of(id)];
    proposal.terms.signals.push_back({slot.port.name, slot.port.type, slot.unit()});
  }
  for (const auto& route : settings.receive) {
    const auto& slot = simulation.commands.slots()[index_of(route.input)];
    proposal.needs.push_back(
        {route.name, slot.port.type, settings.checks_units ? slot.unit() : ""});
  }
  return proposal;
}

}  // namespace

Peer::Peer(PeerSettings settings, Simulation& simulation)
    : settings_(std::move(settings)),
      simulation_(simulation),
      proposal_(propose(settings_, simulation)),
      source_("peer " + settings_.id),
      latest_(settings_.receive.size()) {
  for (const auto& route : settings_.receive) {
    ports_.push_back(route.input);
  }
}

void Peer::deliver() noexcept {
  // The ports keep the values of a peer that has fallen silent, with their time: so they go stale.
  const auto heard = age();
  const bool is_silent =
      !heard || (settings_.timing == LinkTiming::realtime && *heard > settings_.timeout);
  if (!is_silent && !ports_.empty()) {
    admit(Delivery{ports_, latest_}, source_, simulation_);
  }
}

std::optional<Duration> Peer::age() const noexcept {
  const auto heard_at = heard_at_.get();
  if (heard_at == MonotonicTime()) {
    return std::nullopt;
  }
  return std::chrono::steady_clock::now() - heard_at;
}

std::int64_t Peer::tick_at(SimTime t) const noexcept {
  return (t - simulation_.settings.start_time) / simulation_.settings.dt;
}

std::vector<Value>& Peer::fresh_values() noexcept {
  heard_at_.set(std::chrono::steady_clock::now());
  return latest_;
}

Result<> Peer::open(Connector& connector) {
  return connector.add(address(), proposal_, slot_);
}

const Address& Peer::address() const noexcept {
  return settings_.listen ? *settings_.listen : *settings_.connect;
}

void Peer::write_tick(const TickStamp& stamp) noexcept {
  FrameWriter writer(slot_.connection()->outbox(), FrameKind::tick);
  writer.stamp(stamp);
  for (const auto id : settings_.send) {
    writer.value(simulation_.parameters.slots().value(index_of(id)));
  }
}

void Peer::report() noexcept {
  const auto refusals = slot_.refusals.load();
  if (const auto more = refusals - std::exchange(refusals_reported_, refusals); more > 0) {
    simulation_.notices.warn(peer_refused, settings_.id, {.words = {slot_.first_refusal.get()}},
                             more);
  }
}

void Peer::say_goodbye(const Goodbye& goodbye) noexcept {
  if (auto* open = slot_.connection()) {
    FrameWriter(open->outbox(), FrameKind::goodbye).goodbye(goodbye);
    open->flush();
  }
}

void Peer::linger(MonotonicTime deadline) noexcept {
  if (auto* open = slot_.connection()) {
    open->linger(deadline);
    slot_.give_back();
  }
}

}  // namespace orrery::peer
