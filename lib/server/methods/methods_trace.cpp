// The methods for overruns. They read the meter's rings from this thread, so they answer even while
// a model is stuck.

#include "orrery/methods/methods.hpp"
#include "orrery/methods/trace_json.hpp"

namespace orrery {
namespace {

void list_live_overruns(Call& call) {
  const auto* meter = call.run().master().executive().meter();
  call.reply(overruns_json(meter != nullptr ? list_overruns(meter->trace()) : OverrunList()));
}

void trace_overrun(Call& call) {
  const auto tick = call.has("tick") ? std::optional(value_or_refuse(parse_tick(call.text("tick"))))
                                     : std::nullopt;
  const auto* meter = call.run().master().executive().meter();
  if (meter == nullptr) {
    throw RpcError{RpcCode::refused,
                   "a run that is flat out has no frames to trace; set bench.tick to realtime"};
  }
  call.reply(perfetto_json(value_or_refuse(read_trace(meter->trace(), tick))));
}

}  // namespace

std::vector<Method> trace_methods() {
  return {
      {"overruns.list",
       Job::Kind::reads,
       "Lists the latest overruns, each with its cause.",
       {},
       "`{count, overruns}`; each is `{tick, time, late_ns, cause, name, message, backlog}`.",
       list_live_overruns},
      {"overruns.trace",
       Job::Kind::reads,
       "Gives the frames around an overrun, or the latest if there has been none.",
       {{"tick", MethodParameter::Type::integer, "Of the overrun; the worst by default.", false}},
       "A document in the Trace Event Format, for Perfetto.",
       trace_overrun},
  };
}

}  // namespace orrery
