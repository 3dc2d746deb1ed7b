// The methods that load a run and steer it.

#include <fmt/core.h>

#include "orrery/methods/conversation.hpp"
#include "orrery/methods/methods.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/methods/status.hpp"
#include "orrery/run/sources.hpp"

namespace orrery {
namespace {

void steer(Call& call, Call::Work work) {
  call.perform(std::move(work), [&call](const Progress& progress) {
    return status_text(call.supervisor(), progress);
  });
}

void load_run(Call& call, RunRequest request) {
  call.supervisor().load(std::move(request), [self = call.shared_from_this()](const auto& outcome) {
    if (outcome) {
      self->send(status_text(self->supervisor()));
    } else {
      self->fail(rpc_error(outcome.error()));
    }
  });
}

void status(Call& call) {
  call.send(status_text(call.supervisor()));
}

void list_sources(Call& call) {
  call.reply(sources_json(call.supervisor().run()));
}

void load(Call& call) {
  const auto path_if_given = [&](const char* name) {
    return call.has(name) ? std::optional(call.path(name)) : std::nullopt;
  };
  load_run(call, {.source = {call.path("path"),
                             call.has("set") ? call.texts("set") : std::vector<std::string>()},
                  .record = path_if_given("record"),
                  .restore = path_if_given("restore"),
                  .overwrite = call.flag("overwrite")});
}

void reset(Call& call) {
  load_run(call, call.run().request().again());
}

template <auto Order>
void steer_by(Call& call) {
  steer(call, [](SimulationMaster& master) { return (master.steering().*Order)(); });
}

void arm(Call& call) {
  steer(call, &SimulationMaster::arm);
}

void disarm(Call& call) {
  // At once, since the scheduler thread may be waiting or stuck.
  call.simulation().bench.make_safe();
  steer(call, &SimulationMaster::disarm);
}

void stop(Call& call) {
  if (call.supervisor().is_loading()) {
    call.supervisor().cancel_load();
    status(call);
    return;
  }
  const auto reason = fmt::format("stopped by an operator (uid {})", call.conversation().uid());
  steer(call, [reason](SimulationMaster& master) {
    master.steering().stop(reason);
    return Attempt<>();
  });
}

void step(Call& call) {
  const auto ticks = call.has("ticks") ? call.positive_integer("ticks") : 1;
  steer(call, [ticks](SimulationMaster& master) { return master.steering().step(ticks); });
}

void run_until(Call& call) {
  const SimTime time(call.time("time"));
  steer(call, [time](SimulationMaster& master) { return master.steering().run_until(time); });
}

void speed(Call& call) {
  const auto factor = call.real("factor");
  if (const auto checked = check_speed(factor); !checked) {
    throw RpcError{RpcCode::invalid_params, "factor: " + std::string(checked.error())};
  }
  steer(call, [factor](SimulationMaster& master) { return master.set_speed(factor); });
}

}  // namespace

std::vector<Method> run_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  return {
      {"status",
       reads,
       "Tells where the run stands. It answers even when a model is stuck.",
       {},
       "Status.",
       status},
      {"sources",
       reads,
       "Tells what the run was made from, as that was when it was loaded.",
       {},
       "`{program, files: [{key, path, hash}]}`; `program` is the hash of the daemon.",
       list_sources},
      {"load",
       changes,
       "Loads a scenario and stands by. A bad one leaves the loaded one as it was.",
       {{"path", Type::text, "The file, as the daemon sees it."},
        {"set", Type::texts, "Overrides, each `dotted.key=value`.", false},
        {"record", Type::text, "The run file to write.", false},
        {"restore", Type::text, "A checkpoint to begin from.", false},
        {"overwrite", Type::boolean, "Whether files that the run writes may replace others.",
         false}},
       "Status.",
       load},
      {"reset",
       changes,
       "Goes back to the start of the scenario as it was loaded.",
       {},
       "Status.",
       reset},
      {"arm", changes, "Lets real devices transmit and drive their lines.", {}, "Status.", arm},
      {"disarm",
       changes,
       "Makes real outputs safe at once, and pauses.",
       {},
       "Status.",
       disarm,
       Method::Access::safety},
      {"start",
       changes,
       "Starts the run, or resumes it.",
       {},
       "Status.",
       steer_by<&Steering::start>},
      {"pause", halts, "Holds simulation time still.", {}, "Status.", steer_by<&Steering::pause>},
      {"stop",
       stops,
       "Ends the run; or, while a scenario is being loaded, gives that up.",
       {},
       "Status.",
       stop,
       Method::Access::safety},
      {"step",
       halts,
       "Runs some ticks from standby, and pauses.",
       {{"ticks", Type::integer, "How many; 1 by default.", false}},
       "Status, on arrival or when something else halts the run.",
       step},
      {"run_until",
       halts,
       "Runs everything before a time, and pauses.",
       {{"time", Type::time, "Simulation time."}},
       "Status, on arrival or when something else halts the run.",
       run_until},
      {"speed",
       changes,
       "Changes the speed of a paced run.",
       {{"factor", Type::number, "Simulated seconds per wall second."}},
       "Status.",
       speed},
  };
}

}  // namespace orrery
