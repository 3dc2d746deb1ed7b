#include "orrery/bus/monitor.hpp"

#include <fmt/core.h>

namespace orrery {
namespace {

constexpr WarningKind watch_dropped{
    "messages_dropped", [](std::string_view bus, const Evidence& /*unused*/) {
      return fmt::format(
          "a client that watches {} missed messages: it reads too slowly; filter them, or record",
          bus);
    }};

}  // namespace

Monitor::Monitor(const Mil1553Bus& bus, Notices& notices) : bus_(bus), notices_(notices) {
  reserve_pool(watches_, max_watches);
}

Attempt<> Monitor::add(Watch& watch) noexcept {
  if (watches_.size() == max_watches) {
    return refusal("16 clients are watching this bus already, which is the limit");
  }
  watches_.push_back(&watch);
  return {};
}

void Monitor::observe(const mil1553::Message& message) noexcept {
  for (auto* watch : watches_) {
    if (!watch->has_seen_traffic.get()) {
      const MessageFilter addresses{watch->filter.address, watch->filter.subaddress};
      watch->has_seen_traffic.set(addresses.passes(message));
    }
    if (watch->filter.passes(message) && !watch->tap.offer({&bus_, message})) {
      notices_.warn(watch_dropped, bus_.model_id());
    }
  }
}

}  // namespace orrery
