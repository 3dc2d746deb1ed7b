#include "orrery/methods/methods_checks.hpp"

#include <fmt/core.h>

#include "orrery/checks/real_units.hpp"
#include "orrery/checks/verdict.hpp"
#include "orrery/core/text.hpp"
#include "orrery/data/calibration.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/rpc/label_json.hpp"

namespace orrery {
namespace {

using checks::CursorWait;
using checks::refuse;
using checks::Task;

constexpr std::size_t max_conditions = 16;

/// Copying more than this could make the next tick late.
constexpr std::size_t max_names_at_cursor = 256;

void hold_bench(Call& call) {
  const auto count = [&](const char* name) { return call.has(name) ? call.count(name) : 0; };
  const checks::Disturbances budget{count("overruns"),
                                    call.has("holdover") ? call.time("holdover") : Duration(),
                                    count("gaps"), count("foreign_commands")};
  const auto name =
      fmt::format("{} (uid {})",
                  call.has("name") ? printable(fitted(call.text("name"), 200)) : "without a name",
                  call.conversation().uid());
  (void)call.run();  // There is nothing to hold in an empty daemon.
  call.conversation().take_hold().join(call, name, budget, call.flag("keep_records"));
}

void release_bench(Call& call) {
  if (!call.conversation().hold()) {
    throw RpcError{RpcCode::refused, "this connection does not hold the bench"};
  }
  auto& readings = call.conversation().hold()->readings();
  readings.collect_late_losses();
  auto errors = readings.errors(call.has("returned"));
  if (call.has("returned") && !call.flag("returned") && !readings.has_given(false)) {
    errors.push_back(
        {{"message", "the procedure returned false, but only checks decide; use sim.verify"}});
  }
  call.conversation().let_go(
      [self = call.shared_from_this(), errors](const Result<Progress>& outcome) {
        if (outcome) {
          self->reply({{"time", time_json(outcome->time)},
                       {"digest", fmt::format("{:016x}", outcome->digest)},
                       {"errors", errors}});
        } else {
          self->fail(rpc_error(outcome.error()));
        }
      });
}

/// Adds what the replies of bench.wait and bench.check share, but for the doubts.
void add_span(JsonText& reply, const Hold& hold, const checks::Position& start,
              const CursorWait& wait) {
  reply.add("from", start.time)
      .add("time", wait.end.time)
      .add("cursor", wait.end.time)
      .add("expired", wait.has_expired())
      .add("heard", hold.counts_text(wait.end.records));
}

std::string freshness(const Call& call) {
  return call.has("fresh") ? call.text("fresh") : "true";
}

void check_is_readable(const std::string& name, const Slot& slot, const CursorWait::Result& result,
                       SimTime time) {
  const auto value = format_value(result.entry.value, slot.labels());
  if (result.finding == checks::Finding::unwritten) {
    throw RpcError{RpcCode::refused,
                   fmt::format("{} has never been written by {} s; wait for it, or ask for its "
                               "initial {} with fresh: false",
                               name, format_seconds(time), value)};
  }
  if (result.finding == checks::Finding::stale) {
    throw RpcError{RpcCode::refused,
                   fmt::format("{} is stale at {} s: it was last written at {} s, as {}; to read "
                               "it all the same, ask with fresh: false",
                               name, format_seconds(time), format_seconds(*result.entry.t), value)};
  }
}

Task<JsonText> get_at_cursor(Hold& hold, const Call& call) {
  const auto names = call.texts("names");
  if (names.size() > max_names_at_cursor) {
    refuse(fmt::format("names: the limit is {} at a time", max_names_at_cursor));
  }
  CursorWait wait{CursorWait::Kind::reading};
  for (const auto& name : names) {
    add_port(hold, wait, call, name, freshness(call));
  }
  const auto& parameters = call.simulation().parameters;
  std::map<std::size_t, std::size_t> raw_of;  // From a condition to that of its port NAME.raw.
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (const auto id = find_raw_port(parameters, *wait.conditions[index].probe.slot)) {
      raw_of[index] = wait.conditions.size();
      add_port(hold, wait, call, parameters.slots()[index_of(*id)].port.name, "false");
    }
  }
  wait = co_await hold.wait(std::move(wait));
  for (std::size_t index = 0; index < names.size(); ++index) {
    check_is_readable(names[index], *wait.conditions[index].probe.slot, wait.results[index],
                      wait.end.time);
  }
  const auto doubts = hold.doubts(*wait.start, wait);
  JsonText values;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto& entry = wait.results[index].entry;
    const bool is_new = wait.lags[index].is_over;
    const auto& probe = wait.conditions[index].probe;
    const auto raw = raw_of.contains(index) ? std::optional(wait.results[raw_of[index]].entry.value)
                                            : std::nullopt;
    if (std::ranges::find(names, names[index]) ==
        names.begin() + static_cast<std::ptrdiff_t>(index)) {
      auto value = entry_text(entry);
      add_label_and_raw(value, *probe.slot, entry.value, raw);
      value.add("type", name_of(probe.type)).add("unit", probe.slot->unit());
      values.add(names[index], value.add("is_new", is_new).add("invalid_because", doubts));
    }
    const bool counts_as_new = is_new || freshness(call) == "false";
    hold.readings().add(names[index], checks::procedure_value(entry.value), counts_as_new, doubts);
    if (const auto* label = label_of(entry.value, probe.slot->labels());
        label != nullptr && counts_as_new) {
      hold.readings().add(names[index], *label, /*is_new=*/true);
    }
  }
  co_return values;
}

/// What has no history is read at the present, which may be ahead of the cursor of a paced run.
Task<JsonText> note_reading_of_present(Hold& hold, const Call& call) {
  const auto name = call.text("name");
  const SimTime time(call.time("time"));
  CursorWait wait{CursorWait::Kind::reading};
  if (checks::find_in_unit_under_test(call.simulation(), name)) {
    add_port(hold, wait, call, name, "false");
  }
  wait = co_await hold.wait(std::move(wait));
  auto doubts = hold.doubts(*wait.start, wait);
  // One tick is allowed, as for the way of an action.
  if (time - wait.end.time > call.simulation().settings.dt * 3 / 2) {
    doubts.push_back(
        fmt::format("a reading for {} s was taken at {} s, as the run had gone on; call catchUp() "
                    "before peek, readMemory or readVariable",
                    format_seconds(wait.end.time), format_seconds(time)));
  }
  auto& readings = hold.readings();
  readings.add(name, call.json("value"),
               wait.lags.empty() ? !readings.is_at_action(wait.end.time) : wait.lags[0].is_over,
               doubts);
  co_return JsonText();
}

void note_reading(Call& call) {
  if (call.has("time")) {
    on_the_bench<note_reading_of_present>(call);
    return;
  }
  hold_of(call).readings().add(call.text("name"), call.json("value"), /*is_new=*/false);
  call.reply(Json::object());
}

void accept_loss(Call& call) {
  call.reply({{"lost", hold_of(call).readings().accept_loss(call.positive_integer("ticket"))}});
}

Task<JsonText> wait_at_cursor(Hold& hold, const Call& call) {
  if (!call.has("duration") && !hold.last_span) {
    refuse("duration: there is no wait to carry on with");
  }
  auto wait =
      call.has("duration") ? CursorWait{.length = call.time("duration")} : hold.last_span->rest();
  wait.slot = call.has("subscription") ? std::optional(hold.subscription(call).slot) : std::nullopt;
  const bool marks = call.flag("mark");
  const bool is_from_mark = call.flag("from_mark");
  wait = co_await hold.wait(std::move(wait));
  hold.last_span = wait;
  hold.mark = marks ? wait.start : hold.mark;
  const auto& start = is_from_mark && hold.mark ? *hold.mark : *wait.start;
  JsonText reply;
  add_span(reply.add("invalid_because", hold.doubts(start, wait)), hold, start, wait);
  co_return reply;
}

Task<JsonText> check_at_cursor(Hold& hold, const Call& call) {
  if (call.has("within") && call.has("during")) {
    refuse("a check has within or during, not both; make one check after the other");
  }
  const auto* span = call.has("within") ? "within" : "during";
  CursorWait wait{CursorWait::Kind::instant};
  if (call.has(span)) {
    wait = {call.has("within") ? CursorWait::Kind::within : CursorWait::Kind::during,
            call.time(span)};
  }
  std::vector<std::string_view> keys{"name", "fresh"};
  keys.insert(keys.end(), checks::Criterion::keys.begin(), checks::Criterion::keys.end());
  const auto requests = call.objects("conditions", keys, max_conditions);
  std::vector<checks::Criterion> criteria;
  for (const auto& request : requests) {
    if (!request.has("name")) {
      refuse(R"(conditions: each needs a "name")");
    }
    auto& condition = add_port(hold, wait, request, request.text("name"), freshness(request));
    auto limits = call.json("conditions")[criteria.size()];
    limits.erase("name");
    limits.erase("fresh");
    try {
      criteria.emplace_back(limits, condition.probe.slot).apply_to(condition);
    } catch (const RpcError& error) {
      refuse(condition.name + ": " + error.message);
    }
  }
  wait = co_await hold.wait(std::move(wait));
  hold.last_span = wait.is_span() ? wait : hold.last_span;
  for (std::size_t index = 0; wait.has_passed() && index < requests.size(); ++index) {
    hold.readings().add(requests[index].text("name"),
                        checks::procedure_value(wait.results[index].entry.value), /*is_new=*/true);
  }
  auto findings = object_of({{"invalid_because", hold.doubts(*wait.start, wait)}});
  checks::add_findings(findings, wait, criteria, span_words(call, span));
  JsonText reply(findings);
  add_span(reply, hold, *wait.start, wait);
  co_return reply;
}

void verify_value(Call& call) {
  auto& hold = hold_of(call);
  call.reply(checks::verify(call.text("label"), call.json("value"),
                            checks::Criterion(call.json("condition")), hold.readings(),
                            hold.cursor()));
}

}  // namespace

Hold& hold_of(const Call& call) {
  const auto& hold = call.conversation().hold();
  if (!hold) {
    throw RpcError{RpcCode::refused, "this connection does not hold the bench; call bench.hold"};
  }
  if (!hold->is_current()) {
    throw RpcError{RpcCode::refused, "the run has been replaced; call bench.hold again"};
  }
  return *hold;
}

std::string span_words(const Call& call, const char* key) {
  const auto time = call.has(key) ? call.text(key) : "";
  return time.empty() ? "" : fmt::format(" {} {}{}", key, time, parse_real(time) ? "s" : "");
}

checks::Condition& add_port(Hold& hold, CursorWait& wait, const Call& call, const std::string& name,
                            const std::string& fresh) {
  const auto probe = value_or_refuse(checks::find_in_unit_under_test(call.simulation(), name));
  auto& condition = wait.conditions.emplace_back(checks::Condition{probe});
  const bool is_replaced = probe.slot->port.name != name &&
                           checks::Probe::find(call.simulation(), name)->slot != probe.slot;
  condition.name = is_replaced ? probe.slot->port.name : name;
  condition.accepts_initial_value = fresh == "false";
  if (fresh != "false") {
    condition.max_age = fresh == "true" ? hold.flow().usual_age(probe) : call.time("fresh");
  }
  wait.lags.emplace_back(hold.lag(hold.flow().writer(probe), wait)).value = probe;
  wait.is_on_a_bus = wait.is_on_a_bus || hold.flow().is_written_by_bus(probe);
  return condition;
}

std::vector<Method> check_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  // Waits and checks serve the holder alone, and are not commands for the log.
  std::vector<Method> methods{
      {"bench.hold",
       changes,
       "Holds the bench for this connection, with a budget for each check.",
       {{"name", Type::text, "For the status.", false},
        {"overruns", Type::number, "Ticks that may overrun; 0 by default.", false},
        {"holdover", Type::time, "How long the PPS may be in holdover; 0 by default.", false},
        {"gaps", Type::number, "Losses that the recording may have; 0 by default.", false},
        {"foreign_commands", Type::number, "Commands of others; 0 by default.", false},
        {"keep_records", Type::boolean,
         "Whether the records of streams are kept for `bench.expect`, and not sent.", false}},
       "`{time, lock_step, injected}`",
       hold_bench},
      {"bench.release",
       changes,
       "Ends the hold, and the faults and events that were made during it.",
       {{"returned", Type::boolean,
         "If the script has come to its end: false if it returned false, and else true.", false}},
       "`{time, digest, errors}`",
       release_bench},
      {"bench.get",
       reads,
       "Reads parameters at the cursor, and says whether the last action had reached each.",
       {{"names", Type::texts, "Exact; up to 256."},
        {"fresh", Type::value, "How old they may be. With false, any value will do.", false}},
       "`{NAME: {value, t, model_id, type, unit, is_new, invalid_because}}`, with `label` and "
       "`raw` as in `get`.",
       on_the_bench<get_at_cursor>},
      {"bench.wait",
       reads,
       "Moves the cursor on.",
       {{"duration", Type::time, "By default, what is left of the last wait.", false},
        {"subscription", Type::integer, "Ends at the first tick that gives this something.", false},
        {"mark", Type::boolean, "Whether to mark where it begins.", false},
        {"from_mark", Type::boolean, "Whether the bench is judged from the last mark.", false}},
       "`{from, time, cursor, expired, heard, invalid_because}`",
       on_the_bench<wait_at_cursor>},
      {"bench.check",
       reads,
       "Judges conditions at the cursor, and at every tick from there.",
       {{"conditions", Type::objects,
         "Up to 16 of `{name, equals, near, tolerance, between, low, high, above, below, fresh}`."},
        {"within", Type::time, "All have to be met at one tick of this span.", false},
        {"during", Type::time, "All have to be met at every tick of this span.", false}},
       "As `bench.wait`, with `passed`, `tick`, `conditions`, `checks` and `notes`.",
       on_the_bench<check_at_cursor>},
      {"bench.verify",
       reads,
       "Judges a value of the script's own, and the readings that it may rest on.",
       {{"label", Type::text, "For the report."},
        {"value", Type::any, "A number, a boolean or a string."},
        {"condition", Type::object, "As one of `bench.check`, without `name` and `fresh`."}},
       "`{checks, ticket}`",
       verify_value},
      {"bench.note_reading",
       reads,
       "Says that the script has read something by another method than `bench.get`.",
       {{"name", Type::text, "A parameter's, or any other."},
        {"value", Type::any, "What it read.", false},
        {"time", Type::time, "When. Without it, the value is an `old` one of a record.", false}},
       "`{}`",
       note_reading},
      {"bench.accept_loss",
       reads,
       "Tells why an action has been lost so far, which is then no error.",
       {{"ticket", Type::integer, "From the action's reply."}},
       "`{lost}`: the cause, or null.",
       accept_loss},
      {"bench.catch_up",
       reads,
       "Moves the cursor to the next tick of the run.",
       {},
       "`{time, cursor}`",
       [](Call& call) { hold_of(call).catch_up(call); }},
  };
  std::ranges::move(stream_check_methods(), std::back_inserter(methods));
  return methods;
}

}  // namespace orrery
