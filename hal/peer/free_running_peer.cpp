#include "orrery/peer/free_running_peer.hpp"

#include <limits>

#include <fmt/core.h>

#include "orrery/sim/input.hpp"

namespace orrery::peer {
namespace {

constexpr WarningKind peer_lost{"peer_lost", [](std::string_view id, const Evidence& /*unused*/) {
                                  return fmt::format("ticks of the peer {} did not arrive", id);
                                }};

constexpr WarningKind peer_repeated{
    "peer_repeated", [](std::string_view id, const Evidence& /*unused*/) {
      return fmt::format("a tick of the peer {} came again, and was dropped", id);
    }};

constexpr WarningKind peer_swapped{
    "peer_swapped", [](std::string_view id, const Evidence& /*unused*/) {
      return fmt::format("a tick of the peer {} came after a later one, and was dropped", id);
    }};

constexpr WarningKind peer_malformed{
    "peer_malformed", [](std::string_view id, const Evidence& evidence) {
      return fmt::format("the link to the peer {} dropped {}", id, evidence.words[0]);
    }};

constexpr WarningKind peer_stale{
    "peer_stale", [](std::string_view id, const Evidence& /*unused*/) {
      return fmt::format("a tick ran when the peer {} had been silent for more than its timeout",
                         id);
    }};

constexpr WarningKind peer_unheard{
    "peer_unheard", [](std::string_view id, const Evidence& /*unused*/) {
      return fmt::format("no value came from the peer {} in the whole run", id);
    }};

}  // namespace

void FreeRunningPeer::assess() noexcept {
  const auto now = std::chrono::steady_clock::now();
  const auto heard = age();
  first_tick_at_ = first_tick_at_.value_or(now);
  if (!settings().receive.empty() && heard.value_or(now - *first_tick_at_) > settings().timeout) {
    simulation().notices.warn(peer_stale, settings().id);
  }
  const std::array<Value, 2> values{
      heard ? to_seconds(*heard) : std::numeric_limits<double>::infinity(), is_connected()};
  admit(Readings{gauges_, values}, source(), simulation());
}

void FreeRunningPeer::say_goodbye(const Goodbye& goodbye) noexcept {
  Peer::say_goodbye(goodbye);
  if (first_tick_at_ && !settings().receive.empty() && !age()) {
    simulation().notices.warn(peer_unheard, settings().id);
  }
}

bool FreeRunningPeer::is_newest(std::uint64_t number, std::size_t bits) noexcept {
  const auto unused = 64 - bits;
  const auto lead =
      newest_ ? static_cast<std::int64_t>((number - *newest_) << unused) >> unused : 1;
  auto& notices = simulation().notices;
  if (lead <= 0) {
    notices.warn(lead == 0 ? peer_repeated : peer_swapped, settings().id);
    return false;
  }
  if (lead > 1) {
    // Capped, because the other end chooses the number and the count must not overflow.
    notices.warn(peer_lost, settings().id, {},
                 std::min<std::int64_t>(lead - 1, std::numeric_limits<std::int32_t>::max()));
  }
  newest_ = number;
  return true;
}

void FreeRunningPeer::count_malformed(std::string_view what) noexcept {
  simulation().notices.warn(peer_malformed, settings().id, {.words = {what}});
}

}  // namespace orrery::peer
