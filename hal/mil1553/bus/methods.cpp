// The methods for the MIL-STD-1553 monitor.

#include "orrery/methods/methods.hpp"

#include <fmt/core.h>

#include "orrery/bus/message_codec.hpp"
#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/bus/module.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/stream_feed.hpp"

namespace orrery {
namespace {

std::vector<Stream*> watched_streams(const Call& call) {
  if (call.has("bus")) {
    return {&value_or_refuse(Mil1553Bus::find(call.simulation(), call.text("bus")))->stream()};
  }
  auto streams = call.simulation().streams;
  std::erase_if(streams, [](const Stream* stream) { return &stream->codec() != &mil1553_codec; });
  if (streams.empty()) {
    throw RpcError{RpcCode::refused, "the scenario has no bus to watch"};
  }
  return streams;
}

void watch_buses(Call& call) {
  auto where = Json::object();
  for (const auto* name : {"rt", "sa"}) {
    if (call.has(name)) {
      where[name] = call.text(name);
    }
  }
  if (call.flag("errors")) {
    where["trouble"] = true;
  }
  const auto feed = std::make_shared<StreamFeed>(call, "bus.message", watched_streams(call), where);
  if (call.conversation().hold() && feed->kinds().empty()) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("rt: there is no terminal {}, so the watch could see nothing; see "
                               "the rt_count or terminals of the bus",
                               call.text("rt"))};
  }
  call.follow(feed);
}

}  // namespace

std::vector<Method> bus_methods() {
  using Type = MethodParameter::Type;
  return {{"bus.watch",
           Job::Kind::reads,
           "Starts `bus.message` notifications.",
           {{"bus", Type::text, "Its id; all by default.", false},
            {"rt", Type::number, "Only this terminal; 31 is broadcast.", false},
            {"sa", Type::number, "Only this subaddress.", false},
            {"errors", Type::boolean, "If true, only errors, refusals and retries.", false}},
           "`{subscription}`",
           watch_buses}};
}

}  // namespace orrery
