#include "orrery/peer/endpoint.hpp"

#include <fmt/core.h>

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

Endpoint::Endpoint(const PeerSettings& settings, Simulation& simulation)
    : settings_(settings), simulation_(simulation), proposal_(propose(settings, simulation)) {}

Result<> Endpoint::open(Connector& connector) {
  return connector.add(address(), proposal_, slot_);
}

const Address& Endpoint::address() const noexcept {
  return settings_.listen ? *settings_.listen : *settings_.connect;
}

void Endpoint::write_tick(const TickStamp& stamp) noexcept {
  FrameWriter writer(connection()->outbox(), FrameKind::tick);
  writer.stamp(stamp);
  for (const auto id : settings_.send) {
    writer.value(simulation_.parameters.slots().value(index_of(id)));
  }
}

void Endpoint::report_refusals() noexcept {
  const auto refusals = slot_.refusals.load();
  if (const auto more = refusals - std::exchange(refusals_reported_, refusals); more > 0) {
    simulation_.notices.warn(peer_refused, settings_.id, {.words = {slot_.first_refusal.get()}},
                             more);
  }
}

void Endpoint::say_goodbye(const Goodbye& goodbye) noexcept {
  if (auto* open = connection()) {
    FrameWriter(open->outbox(), FrameKind::goodbye).goodbye(goodbye);
    open->flush();
  }
}

void Endpoint::linger(MonotonicTime deadline) noexcept {
  if (auto* open = connection()) {
    open->linger(deadline);
    hang_up();
  }
}

}  // namespace orrery::peer
