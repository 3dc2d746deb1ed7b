#include "orrery/checks/verdict.hpp"

#include <fmt/core.h>

#include "orrery/data/labelled_value.hpp"
#include "orrery/rpc/label_json.hpp"

namespace orrery::checks {
namespace {

template <class T>
void add_extremes(Json& json, const Limits<T>& limits) {
  if (limits.least <= limits.most) {
    json["least"] = value_json(limits.least);
    json["most"] = value_json(limits.most);
  }
}

Json evidence_json(const Condition& condition, const CursorWait::Result& result) {
  const auto type = condition.probe.type;
  auto json = Json::object();
  if (type == ValueType::real) {
    add_extremes(json, condition.reals);
  } else if (type == ValueType::integer) {
    add_extremes(json, condition.integers);
  }
  for (auto sample = result.samples.rbegin(); sample != result.samples.rend(); ++sample) {
    json["samples"].push_back(
        Json::array({time_json(sample->first), value_json(decode(type, &sample->second))}));
  }
  return json;
}

std::string finding_words(const Condition& condition, const CursorWait::Result& result,
                          SimTime time) {
  const std::string unit(result.finding == Finding::not_a_number ? ""
                                                                 : condition.probe.slot->unit());
  const auto number = show(procedure_value(result.entry.value)) + (unit.empty() ? "" : " " + unit);
  const auto* label = label_of(result.entry.value, condition.probe.slot->labels());
  const auto value = label != nullptr ? labelled(*label, number) : number;
  const auto at = format_seconds(time);
  if (result.finding == Finding::unwritten) {
    return fmt::format("{} has never been written by {} s, and holds its initial {}",
                       condition.name, at, value);
  }
  if (result.finding == Finding::stale) {
    return fmt::format("{} is stale at {} s: it was last written at {} s, as {}", condition.name,
                       at, format_seconds(*result.entry.t), value);
  }
  return fmt::format("{} is {} at {} s", condition.name, value, at);
}

}  // namespace

Json check_json(const Measurement& measurement, SimTime from, SimTime time,
                const std::vector<std::string>& doubts) {
  const auto* raw = measurement.has_passed ? "PASS" : "FAIL";
  return object_of({{"verdict", doubts.empty() ? raw : "INVALID"},
                    {"raw", raw},
                    {"name", measurement.name},
                    {"expected", measurement.expected},
                    {"actual", measurement.actual},
                    {"unit", ""},
                    {"message", measurement.found + "; expected " + measurement.expected},
                    {"from", time_json(from)},
                    {"time", time_json(time)},
                    {"invalid_because", doubts}});
}

void add_findings(Json& reply, const CursorWait& wait, std::span<const Criterion> criteria,
                  const std::string& span_words) {
  const auto from = wait.start->time;
  const bool has_waited = !wait.is_span() && wait.end.time != from;
  // A check that a tick has decided is dated by that tick, and not by the cursor after it.
  const auto time =
      has_waited || (wait.is_found && wait.end.time != from) ? wait.tick : wait.end.time;
  reply["passed"] = wait.has_passed();
  reply["tick"] = time_json(wait.tick);
  reply["notes"] = Json::array();
  if (has_waited) {
    reply["notes"].push_back(fmt::format(
        "the check waited from {} s for the last action to take effect", format_seconds(from)));
  }
  for (std::size_t index = 0; index < criteria.size(); ++index) {
    const auto& condition = wait.conditions[index];
    const auto& result = wait.results[index];
    auto evidence = evidence_json(condition, result);
    auto& entry = reply["conditions"].emplace_back(entry_json(result.entry));
    const auto& labels = condition.probe.slot->labels();
    add_label(entry, result.entry.value, labels);
    entry["type"] = name_of(condition.probe.type);
    entry["unit"] = condition.probe.slot->unit();
    entry["name"] = condition.name;
    entry["finding"] = finding_names.at(index_of(result.finding));
    entry.update(evidence);
    // Conditions that were met when another failed have not been seen through.
    if ((result.finding == Finding::met) != wait.has_passed()) {
      continue;
    }

    auto found = finding_words(condition, result, time);
    if (!wait.is_span()) {
      found += has_waited ? ", after waiting for the last action" : "";
      evidence.erase("least");
      evidence.erase("most");
    } else {
      evidence["span"] = wait.kind == CursorWait::Kind::within ? "within" : "during";
      if (evidence.contains("least") && evidence["least"] != evidence["most"]) {
        found +=
            fmt::format(", after values from {} to {}", show(as_number(evidence["least"]), labels),
                        show(as_number(evidence["most"]), labels));
      }
    }
    auto check = check_json({wait.has_passed(), condition.name, entry["value"], found,
                             criteria[index].words() + span_words},
                            from, time, reply["invalid_because"].get<std::vector<std::string>>());
    check["is_parameter"] = true;
    check["unit"] = entry["unit"];
    if (const auto label = entry.value("label", Json()); !label.is_null()) {
      check["label"] = label;
    }
    check.update(evidence);
    criteria[index].add_limits(check);
    reply["checks"].push_back(std::move(check));
  }
}

Json verify(const std::string& label, const Json& value, const Criterion& criterion,
            Readings& readings, SimTime time) {
  const auto number = number_in(value);
  if (!number && !value.is_boolean() && !value.is_string()) {
    refuse("the value has to be a number, a boolean or a string");
  }
  const bool has_passed = criterion.is_met_by(value);
  const auto found = fmt::format("{} is {} at {} s", label, show(value), format_seconds(time));
  auto check = check_json({has_passed, label, report_value(value), found, criterion.words()}, time,
                          time, readings.take_doubts());
  criterion.add_limits(check);
  Json reply;
  reply["checks"].push_back(std::move(check));
  if (const auto ticket = has_passed ? readings.check_is_new(value) : std::nullopt) {
    reply["ticket"] = *ticket;
  }
  if (has_passed && number && std::isnan(*number) && !readings.has_given(value)) {
    refuse(label +
           " is NaN, which no reading has given; if that is meant, verify that it is NaN "
           "with the language's own test, such as Number.isNaN");
  }
  return reply;
}

Json procedure_value(const Value& value) {
  return std::holds_alternative<FixedText>(value) ? value_json(value)
                                                  : as_number(value_json(value));
}

}  // namespace orrery::checks
