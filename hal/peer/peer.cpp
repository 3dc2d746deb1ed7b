#include "orrery/peer/peer.hpp"

#include "orrery/sim/input.hpp"

namespace orrery::peer {

Peer::Peer(PeerSettings settings, Simulation& simulation)
    : settings_(std::move(settings)),
      simulation_(simulation),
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

}  // namespace orrery::peer
