#include "orrery/peer/realtime_peer.hpp"

#include <fmt/core.h>

namespace orrery::peer {
namespace {

constexpr WarningKind peer_mismatch{
    "peer_mismatch", [](std::string_view id, const Evidence& evidence) {
      return fmt::format("the peer {} does not match this simulator: {}", id, evidence.words[0]);
    }};

constexpr WarningKind peer_disconnected{
    "peer_disconnected", [](std::string_view id, const Evidence& evidence) {
      return fmt::format("the peer {} {}; its last values hold until it is back", id,
                         evidence.words[0]);
    }};

}  // namespace

void RealtimePeer::report() noexcept {
  Peer::report();
  const auto mismatch = slot().mismatch.get();
  if (!mismatch.empty() && !std::exchange(has_reported_mismatch_, true)) {
    simulation().notices.warn(peer_mismatch, settings().id, {.words = {mismatch}});
  }
}

void RealtimePeer::receive() noexcept {
  if (auto* connection = slot().connection()) {
    receive_datagrams(*connection);
    receive_stream(*connection);
  }
}

void RealtimePeer::send(SimTime t) noexcept {
  auto* connection = slot().connection();
  // A peer that does not keep up misses this tick, and sees the gap in the numbers.
  if (connection == nullptr || !connection->flush()) {
    return;
  }
  write_tick({tick_at(t), t, simulation().settings.dt});
  if (settings().transport == Transport::udp) {
    connection->flush_as_datagram();
  } else {
    connection->flush();
  }
}

void RealtimePeer::receive_datagrams(Connection& connection) noexcept {
  for (int i = 0; i < max_messages_per_look; ++i) {
    const auto datagram = connection.next_datagram();
    if (!datagram) {
      return;
    }
    if (const auto frame = read_frame(*datagram); !frame || !take_tick(*frame, connection)) {
      count_malformed("a datagram that is not a tick frame");
    }
  }
}

void RealtimePeer::receive_stream(Connection& connection) noexcept {
  for (int i = 0; i < max_messages_per_look; ++i) {
    const auto frame = connection.next_frame();
    if (!frame) {
      break;
    }
    if (frame->kind == FrameKind::goodbye) {
      return hang_up(PayloadReader(frame->payload).goodbye().ending == Ending::failed ? "failed"
                                                                                      : "");
    }
    if (!take_tick(*frame, connection)) {
      count_malformed("a frame that is not a well-formed tick");
    }
  }
  if (!connection.fault().empty()) {
    hang_up(connection.fault());
  }
}

bool RealtimePeer::take_tick(const Frame& frame, Connection& connection) noexcept {
  const auto stamp =
      frame.kind == FrameKind::tick ? connection.read_tick(frame.payload) : std::nullopt;
  if (stamp && is_newest(stamp->tick, 64)) {
    connection.pick_values(fresh_values());
  }
  return stamp.has_value();
}

void RealtimePeer::hang_up(std::string_view fault) noexcept {
  if (!fault.empty()) {
    simulation().notices.warn(peer_disconnected, settings().id, {.words = {fault}});
  }
  forget_sequence();
  slot().give_back();
}

}  // namespace orrery::peer
