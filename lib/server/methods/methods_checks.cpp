// The methods with which a test procedure holds the bench, waits and checks.

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/methods/bus_messages.hpp"
#include "orrery/methods/condition_request.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/hold.hpp"
#include "orrery/methods/methods.hpp"
#include "orrery/obc/events.hpp"
#include "orrery/obc/obc_settings.hpp"

namespace orrery {
namespace {

/// Copying more than this could make the next tick late.
constexpr std::size_t max_names_at_cursor = 256;

Hold& hold_of(const Call& call) {
  const auto& hold = call.conversation().hold();
  if (!hold) {
    throw RpcError{RpcCode::refused, "this connection does not hold the bench; call bench.hold"};
  }
  if (!hold->judge()) {
    throw RpcError{RpcCode::refused, "the run has been replaced; call bench.hold again"};
  }
  return *hold;
}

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
  call.conversation().take_hold().join(call, name, budget);
}

void release_bench(Call& call) {
  if (!call.conversation().hold()) {
    throw RpcError{RpcCode::refused, "this connection does not hold the bench"};
  }
  call.conversation().let_go([self = call.shared_from_this()](const Result<Progress>& outcome) {
    if (outcome) {
      self->reply({{"time", time_json(outcome->time)},
                   {"digest", fmt::format("{:016x}", outcome->digest)}});
    } else {
      self->fail(rpc_error(outcome.error()));
    }
  });
}

void catch_up_with_run(Call& call) {
  const auto cursor = std::make_shared<SimTime>();
  call.perform(
      [judge = hold_of(call).judge(), cursor](SimulationMaster& /*master*/) {
        judge->catch_up();
        *cursor = judge->cursor();
        return Attempt<>();
      },
      [cursor](const Progress& /*progress*/) -> Json {
        return {{"time", time_json(*cursor)}};
      });
}

Json reading_json(const checks::Probe& probe, const ParameterEntry& entry) {
  auto json = entry_json(entry);
  json["type"] = name_of(probe.type);
  json["unit"] = probe.slot->unit();
  return json;
}

/// Why the bench cannot be trusted for the span of a trial, a sentence for each cause.
std::vector<std::string> doubts_about(const checks::Trial& trial, const Run& run,
                                      const Hold& hold) {
  const auto& budget = hold.budget();
  // The run file's losses arise on the threads that write it, where the judge does not see them.
  const auto recording = run.journal().status().value_or(RecordingStatus());
  const auto first_tick = *trial.from - run.master().simulation().settings.dt;
  auto disturbances = trial.disturbances;
  for (const auto& gap : recording.gaps) {
    const bool goes_on = gap.cause == gap_cause::over_budget;
    if (gap.is_loss() && gap.first_time < trial.end && (goes_on || gap.last_time >= first_tick)) {
      ++disturbances.gaps;
    }
  }
  auto doubts = disturbances.beyond(budget);
  if (disturbances.overruns > budget.overruns) {
    const auto number = static_cast<std::uint64_t>(trial.before.overruns);
    if (const auto first = run.master().meter()->trace().overruns().at(number)) {
      doubts.front() += "; " + first->sentence();
    }
  }
  if (trial.has_recording_failed || !recording.error.empty()) {
    doubts.emplace_back("a recording has failed, and may not hold the check");
  }
  if (trial.notifications_lost > 0) {
    doubts.push_back(
        fmt::format("the procedure read too slowly, and missed {} of the subscription's items",
                    trial.notifications_lost));
  }
  std::ranges::move(
      hold.leftovers().doubts(run.master().simulation(), trial.end, budget.foreign_commands),
      std::back_inserter(doubts));
  return doubts;
}

/// What the replies of bench.wait and bench.check share.
Json span_json(const Call& call, const checks::Trial& trial) {
  const auto& hold = hold_of(call);
  auto heard = Json::object();
  for (std::size_t stream = 0; stream < trial.heard.size(); ++stream) {
    if (const auto subscription = hold.subscriptions()[stream]; subscription != 0) {
      heard[std::to_string(subscription)] = trial.heard[stream];
    }
  }
  return {{"from", time_json(trial.from)},
          {"time", time_json(trial.end)},
          {"expired", trial.end >= trial.deadline},
          {"heard", std::move(heard)},
          {"invalid_because", doubts_about(trial, call.run(), hold)}};
}

void add_lags(Hold& hold, checks::Trial& trial, checks::Look look) {
  for (const auto& condition : trial.conditions) {
    const auto& probe = condition.probe;
    trial.lags.emplace_back(hold.lag(hold.flow().writer(probe), look)).value = probe;
  }
}

/// Why a reading is refused, or nothing.
std::string why_unreadable(const std::string& name, const checks::Trial::Result& result,
                           SimTime time) {
  const auto value = format_value(result.entry.value);
  if (result.finding == checks::Finding::unwritten) {
    return fmt::format(
        "{} has never been written by {} s; wait for it, or ask for its initial {} "
        "with fresh: false",
        name, format_seconds(time), value);
  }
  if (result.finding == checks::Finding::stale) {
    return fmt::format(
        "{} is stale at {} s: it was last written at {} s, as {}; to read it all the "
        "same, ask with fresh: false",
        name, format_seconds(time), format_seconds(*result.entry.t), value);
  }
  return {};
}

void get_at_cursor(Call& call) {
  auto& hold = hold_of(call);
  const auto names = call.texts("names");
  if (names.size() > max_names_at_cursor) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("names: the limit is {} at a time", max_names_at_cursor)};
  }
  checks::Trial trial{.is_instant = true, .is_reading = true};
  for (const auto& name : names) {
    trial.conditions.push_back(checks::requested_port(call, name, hold.flow()));
  }
  add_lags(hold, trial, {checks::Look::Kind::reading});
  hold.conduct(call, std::move(trial), [&call, &hold, names](const checks::Trial& read) -> Answer {
    const auto doubts = doubts_about(read, call.run(), hold);
    auto values = Json::object();
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto& result = read.results[index];
      if (auto why = why_unreadable(names[index], result, read.end); !why.empty()) {
        return tl::unexpected(
            RpcError{RpcCode::refused, std::move(why), {{"time", time_json(read.end)}}});
      }
      auto& value = values[names[index]] = reading_json(read.conditions[index].probe, result.entry);
      value["is_new"] = read.lags[index].is_over;
      value["new_from"] = time_json(hold.new_from(read.conditions[index].probe));
      value["invalid_because"] = doubts;
    }
    return Answer(tl::in_place, std::move(values));
  });
}

std::size_t stream_of(const Hold& hold, std::int64_t subscription) {
  const auto& subscriptions = hold.subscriptions();
  const auto* const found = std::ranges::find(subscriptions, subscription);
  if (found == subscriptions.end()) {
    throw RpcError{RpcCode::invalid_params,
                   "subscription: it is not one of telemetry, bus messages or console lines that "
                   "was made during this hold"};
  }
  return static_cast<std::size_t>(found - subscriptions.begin());
}

void wait_at_cursor(Call& call) {
  auto& hold = hold_of(call);
  checks::Trial trial;
  const Feed* feed = nullptr;
  if (call.has("subscription")) {
    trial.stream = stream_of(hold, call.positive_integer("subscription"));
    feed = &call.conversation().feeds().at(call.positive_integer("subscription"));
  }
  if (call.has("duration")) {
    trial.length = call.time("duration");
  } else if (const auto* last = hold.last_trial()) {
    trial.length = last->length;
    trial.from = last->from;
    trial.deadline = std::max(last->deadline, last->end);
    trial.before = last->before;
    trial.heard_before = last->heard;
    trial.lags = last->conditions.empty() ? last->lags : trial.lags;
  } else {
    throw RpcError{RpcCode::invalid_params, "duration: there is no wait to carry on with"};
  }
  if (call.flag("past_action")) {
    const checks::Look look{checks::Look::Kind::span};
    trial.lags = {hold.lag(checks::SignalFlow::clock, look)};
    for (const auto& sender : feed != nullptr ? feed->senders() : std::vector<std::string>()) {
      trial.lags.push_back(hold.lag(hold.flow().named(sender), look));
    }
  }
  hold.conduct(call, std::move(trial),
               [&call, &hold, feed, marks = call.flag("mark"),
                is_from_mark = call.flag("from_mark")](const checks::Trial& judged) {
                 if (marks) {
                   hold.mark_start_of(judged);
                 }
                 auto json = span_json(call, is_from_mark ? hold.from_mark(judged) : judged);
                 const auto why_dead = feed != nullptr ? feed->why_dead(*judged.from) : "";
                 json["dead"] = why_dead.empty() ? Json() : Json(why_dead);
                 return Answer(tl::in_place, std::move(json));
               });
}

template <class T>
void add_extremes(Json& json, const checks::Limits<T>& limits) {
  if (limits.least <= limits.most) {
    json["least"] = value_json(limits.least);
    json["most"] = value_json(limits.most);
  }
}

Json finding_json(const checks::Condition& condition, const checks::Trial::Result& result) {
  const auto& probe = condition.probe;
  auto json = reading_json(probe, result.entry);
  json["name"] = condition.name;
  json["finding"] = checks::finding_names.at(index_of(result.finding));
  if (probe.type == ValueType::real) {
    add_extremes(json, condition.reals);
  } else if (probe.type == ValueType::integer) {
    add_extremes(json, condition.integers);
  }
  for (auto sample = result.samples.rbegin(); sample != result.samples.rend(); ++sample) {
    json["samples"].push_back(
        Json::array({time_json(sample->first), value_json(decode(probe.type, &sample->second))}));
  }
  return json;
}

void check_at_cursor(Call& call) {
  auto& hold = hold_of(call);
  if (call.has("within") && call.has("during")) {
    throw RpcError{RpcCode::invalid_params,
                   "a check has within or during, not both; make one check after the other"};
  }
  const auto* span = call.has("within") ? "within" : "during";
  checks::Trial trial{.length = call.has(span) ? call.time(span) : Duration(),
                      .conditions = checks::requested_conditions(call, hold.flow()),
                      .once = call.has("within"),
                      .is_instant = !call.has(span)};
  using Kind = checks::Look::Kind;
  add_lags(hold, trial, {trial.is_instant ? Kind::instant : Kind::span, trial.length});
  trial.is_on_a_bus = std::ranges::any_of(trial.conditions, [&](const auto& condition) {
    return hold.flow().is_written_by_bus(condition.probe);
  });
  hold.conduct(call, std::move(trial), [&call](const checks::Trial& judged) {
    auto json = span_json(call, judged);
    json["passed"] = judged.is_found == judged.once;
    json["tick"] = time_json(judged.tick);
    for (std::size_t index = 0; index < judged.conditions.size(); ++index) {
      json["conditions"].push_back(finding_json(judged.conditions[index], judged.results[index]));
    }
    return Answer(tl::in_place, std::move(json));
  });
}

void list_vocabulary(Call& call) {
  auto words = message_vocabulary();
  words["failure"] = pus::failure_names;
  words["mode"] = obc::mode_names;
  for (const auto& kind : obc::event_kinds) {
    words["event"].push_back(kind.name);
  }
  for (const auto& kind : pus::report_kinds) {
    words["name"].push_back(kind.name);
  }
  if (call.has("subscription")) {
    words["kinds"] = call.conversation().feeds().at(call.positive_integer("subscription")).kinds();
  }
  call.reply(words);
}

}  // namespace

std::vector<Method> check_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  // Waits and checks serve the holder alone, and are not commands for the log.
  return {
      {"bench.hold",
       changes,
       "Holds the bench for this connection, with a budget for each check.",
       {{"name", Type::text, "For the status.", false},
        {"overruns", Type::number, "Ticks that may overrun; 0 by default.", false},
        {"holdover", Type::time, "How long the PPS may be in holdover; 0 by default.", false},
        {"gaps", Type::number, "Losses that the recording may have; 0 by default.", false},
        {"foreign_commands", Type::number, "Commands of others; 0 by default.", false}},
       "`{time, lock_step, dt, injected}`",
       hold_bench},
      {"bench.release",
       changes,
       "Ends the hold, and the faults and events that were made during it.",
       {},
       "`{time, digest}`",
       release_bench},
      {"bench.get",
       reads,
       "Reads parameters at the cursor, and says whether the last action had reached each.",
       {{"names", Type::texts, "Exact; up to 256."},
        {"fresh", Type::value, "How old they may be. With false, any value will do.", false}},
       "`{NAME: {value, t, model_id, type, unit, is_new, new_from, invalid_because}}`",
       get_at_cursor},
      {"bench.wait",
       reads,
       "Moves the cursor on.",
       {{"duration", Type::time, "By default, what is left of the last wait.", false},
        {"subscription", Type::integer, "Ends at the first tick that gives this something.", false},
        {"past_action", Type::boolean,
         "Whether it goes on until the last action can show: in a tick, and in the subscription.",
         false},
        {"mark", Type::boolean, "Whether to mark where it begins.", false},
        {"from_mark", Type::boolean, "Whether the bench is judged from the last mark.", false}},
       "`{from, time, expired, heard, dead, invalid_because}`",
       wait_at_cursor},
      {"bench.check",
       reads,
       "Judges conditions at the cursor, and at every tick from there.",
       {{"conditions", Type::objects,
         "Up to 16 of `{name, equals, near, tolerance, low, high, above, below, fresh}`."},
        {"within", Type::time, "All have to be met at one tick of this span.", false},
        {"during", Type::time, "All have to be met at every tick of this span.", false}},
       "As `bench.wait`, with `passed`, `tick` and `conditions`.",
       check_at_cursor},
      {"bench.catch_up",
       reads,
       "Moves the cursor to the next tick of the run.",
       {},
       "`{time}`",
       catch_up_with_run},
      {"bench.vocabulary",
       reads,
       "Lists the words that the fields of packets and bus messages can hold.",
       {{"subscription", Type::integer, "Adds the `kinds` of item that it can be given.", false}},
       "`{FIELD: [WORD], kinds}`",
       list_vocabulary},
  };
}

}  // namespace orrery
