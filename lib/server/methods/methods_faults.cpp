// The methods that make things go wrong on purpose.

#include "orrery/checks/leftovers.hpp"
#include "orrery/core/pool.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/excess_request.hpp"
#include "orrery/methods/methods.hpp"

namespace orrery {
namespace {

void inject_fault(Call& call) {
  const auto text = [&](const char* name) {
    return call.has(name) ? std::optional(call.text(name)) : std::nullopt;
  };
  FaultInjection injection{value_or_refuse(call.simulation().faults.prepare(
      {call.text("target"), call.text("kind"), text("line"), text("value")}))};
  value_or_refuse(call.simulation().check_target(injection.fault));
  if (call.has("at")) {
    injection.at = SimTime(call.time("at"));
  }
  if (call.has("duration") && (injection.duration = call.time("duration")) == Duration::zero()) {
    throw RpcError{RpcCode::invalid_params, "duration: must be more than zero"};
  }
  const auto excess = accept_excess(call, call.simulation().find_excess(injection.fault));
  call.admit(injection, [at = injection.at, excess](const Admission& admission) -> Json {
    return {{"id", admission.fault},
            {"beyond_limits", excess},
            {"time", time_json(admission.time)},
            {"at", time_json(at.value_or(admission.time))}};
  });
}

void clear_faults(Call& call) {
  FaultClearing clearing;
  if (call.has("id")) {
    clearing.fault = static_cast<FaultId>(call.positive_integer("id"));
  }
  const auto plan = call.simulation().faults.plan();
  call.admit(clearing, [clearing, plan](const Admission& admission) -> Json {
    auto planned = Json::array();
    for (const auto& fault : plan) {
      if (fault.id == clearing.fault.value_or(fault.id) &&
          checks::outlasts(fault, admission.time)) {
        planned.push_back(checks::fault_words(fault));
      }
    }
    return {{"cleared", admission.cleared},
            {"time", time_json(admission.time)},
            {"of_scenario", std::move(planned)}};
  });
}

Json fault_json(const Fault& fault, SimTime now) {
  const auto text_or_null = [](std::string_view text) {
    return text.empty() ? Json() : Json(text);
  };
  return {{"id", fault.id},
          {"target", fault.target.view()},
          {"kind", fault.kind.view()},
          {"line", text_or_null(fault.line.view())},
          {"value", text_or_null(fault.value.view())},
          {"at", time_json(fault.from)},
          {"until", time_json(fault.until)},
          {"active", fault.from <= now}};
}

void list_faults(Call& call) {
  const auto faults = std::make_shared<std::vector<Fault>>();
  reserve_pool(*faults, call.simulation().faults.capacity());
  call.perform(
      [faults](SimulationMaster& master) {
        std::ranges::copy(master.simulation().faults.faults(), std::back_inserter(*faults));
        return Attempt<>();
      },
      [faults](const Progress& progress) {
        auto list = Json::array();
        for (const auto& fault : *faults) {
          if (fault.until > progress.time) {
            list.push_back(fault_json(fault, progress.time));
          }
        }
        return list;
      });
}

}  // namespace

std::vector<Method> fault_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  return {
      {"faults.inject",
       changes,
       "Begins a fault, now or later.",
       {{"target", Type::text, "A port, `BUS.rtN`, or `BUS` for all its terminals."},
        {"kind", Type::text, "As in a scenario."},
        {"line", Type::text, "`A` or `B`; both by default.", false},
        {"value", Type::value, "For the kinds that take one.", false},
        {"at", Type::time, "When it begins; now by default.", false},
        {"duration", Type::time, "Until it is cleared, by default.", false},
        force_parameter,
        strict_parameter},
       "`{id, time, at, beyond_limits}`",
       inject_fault},
      {"faults.list",
       reads,
       "Lists the faults that are in force or still to come.",
       {},
       "A list of `{id, target, kind, line, value, at, until, active}`.",
       list_faults},
      {"faults.clear",
       changes,
       "Ends a fault, or calls it off.",
       {{"id", Type::integer, "As listed; all by default.", false}},
       "`{cleared, time, of_scenario}`; the last names those that the scenario had planned.",
       clear_faults},
  };
}

}  // namespace orrery
