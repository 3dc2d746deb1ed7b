#include "orrery/xtce/ranges.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/xtce/criteria.hpp"

namespace orrery::xtce {
namespace {

using mission::Limit;

/// In the order of Limit::Severity.
constexpr std::array<std::string_view, 5> alarm_range_tags{
    "WatchRange", "WarningRange", "DistressRange", "CriticalRange", "SevereRange"};

mission::Range read_range(Element element, std::string_view also = {}) {
  element.allow("minInclusive minExclusive maxInclusive maxExclusive", also);
  const mission::Range all;
  mission::Range range{element.real("minInclusive", all.low),
                       element.real("maxInclusive", all.high)};
  if (element.has("minExclusive")) {
    range.is_low_open = element.real("minExclusive") >= range.low;
    range.low = std::max(std::nextafter(element.real("minExclusive"), all.high), range.low);
  }
  if (element.has("maxExclusive")) {
    range.is_high_open = element.real("maxExclusive") <= range.high;
    range.high = std::min(std::nextafter(element.real("maxExclusive"), all.low), range.high);
  }
  if (!range.contains(range.low)) {
    element.fail(
        fmt::format("{} holds no number: its minimum is above its maximum", element.tag()));
  }
  return range;
}

/// Nothing for "normal".
std::optional<Limit::Severity> read_level(Element element, const char* attribute,
                                          std::optional<std::string_view> fallback = {}) {
  const auto level = element.word(attribute, fallback);
  if (level == "normal") {
    return std::nullopt;
  }
  const auto& levels = mission::limit_severity_names;
  const auto* found = std::ranges::find(levels, level);
  if (found == levels.end()) {
    element.fail(fmt::format("unknown level {}{}", quoted(level), did_you_mean(level, levels)));
  }
  return static_cast<Limit::Severity>(found - levels.begin());
}

bool is_alarm_inside(Element element) {
  const auto form = element.word("rangeForm", "outside");
  if (!is_among(form, "inside outside")) {
    element.fail(fmt::format("rangeForm is inside or outside, not {}", quoted(form)));
  }
  return form == "inside";
}

void read_numeric_alarm(Element alarm, const DataType& type, std::vector<Limit>& limits) {
  const auto ranges = alarm.child("StaticAlarmRanges");
  ranges.allow("WatchRange WarningRange DistressRange CriticalRange SevereRange",
               "rangeForm timeUnits");
  if (ranges &&
      ranges.word("timeUnits", "seconds") != type.child("Encoding").word("units", "seconds")) {
    ranges.fail("an alarm in other units than its time's is not supported");
  }
  for (std::size_t level = 0; level < alarm_range_tags.size(); ++level) {
    if (const auto range = ranges.child(alarm_range_tags[level])) {
      limits.push_back(
          {static_cast<Limit::Severity>(level), read_range(range), is_alarm_inside(ranges)});
    }
  }
  const auto several = alarm.child("AlarmMultiRanges");
  several.allow("Range");
  for (const auto range : several.children("Range")) {
    if (const auto level = read_level(range, "level")) {
      limits.push_back({*level, read_range(range, "level rangeForm"), is_alarm_inside(range)});
    }
  }
}

void read_enumeration_alarm(Element alarm, const DataType& type, std::vector<Limit>& limits) {
  const auto list = alarm.child("EnumerationAlarmList");
  list.allow("EnumerationAlarm");
  std::map<std::string_view, std::optional<Limit::Severity>> levels;
  for (const auto each : list.children("EnumerationAlarm")) {
    each.allow("alarmLevel enumerationLabel enumerationValue");
    const auto label =
        each.word(each.has("enumerationValue") ? "enumerationValue" : "enumerationLabel");
    if (!type.labelled.contains(label)) {
      each.fail(fmt::format("the type has no label {}", quoted(label)));
    }
    levels[label] = read_level(each, "alarmLevel");
  }
  const auto otherwise = read_level(alarm, "defaultAlarmLevel", "normal");
  for (const auto& [label, values] : type.labelled) {
    const auto listed = levels.find(label);
    if (const auto level = listed != levels.end() ? listed->second : otherwise) {
      const mission::Range range{static_cast<double>(values.first),
                                 static_cast<double>(values.second)};
      limits.push_back({.severity = *level, .range = range, .is_inverted = true, .is_raw = true});
    }
  }
}

std::vector<Limit> read_alarm(Draft& draft, Element alarm, const DataType& type) {
  constexpr std::string_view others =
      "ChangeAlarmRanges ChangePerSecondAlarmRanges AlarmConditions CustomAlarm StringAlarmList";
  alarm.allow(
      "StaticAlarmRanges AlarmMultiRanges EnumerationAlarmList defaultAlarmLevel ContextMatch "
      "minViolations minConformance",
      others);
  for (const auto other : alarm.children(others)) {
    draft.note(other.unsupported());
  }
  std::vector<Limit> limits;
  if (alarm) {
    draft.spend(alarm, type.labelled.size() * sizeof(Limit));
    read_numeric_alarm(alarm, type, limits);
    read_enumeration_alarm(alarm, type, limits);
  }
  return limits;
}

}  // namespace

void read_valid_ranges(Element holder, bool has_contexts, mission::Parameter& parameter) {
  constexpr const char* calibrated = "validRangeAppliesToCalibrated";
  const bool is_set = holder.tag() == "ValidRangeSet";
  // XTCE 1.1 has the attribute on the type, and 1.2 on the range or the set.
  parameter.are_valid_raw = !holder.flag(calibrated, holder.parent().flag(calibrated, true));
  if (is_set) {
    holder.allow("ValidRange", calibrated);
    for (const auto range : holder.children("ValidRange")) {
      parameter.valid.push_back(read_range(range));
    }
  } else if (holder) {
    parameter.valid.push_back(read_range(holder, calibrated));
  }
  // So that a message says "from 9", and not "from 8.000000000000002".
  const auto& encoding = parameter.encoding;
  if (!encoding.is_float() && (parameter.are_valid_raw || (encoding.is_plain() && !has_contexts))) {
    for (auto& range : parameter.valid) {
      range = {std::ceil(range.low), std::floor(range.high)};
    }
  }
}

std::vector<Limit> read_limits(Draft& draft, const Variable& variable) {
  const auto& type = *variable.type;
  auto limits = read_alarm(draft, type.child("DefaultAlarm"), type);
  const auto list = type.child("ContextAlarmList BinaryContextAlarmList");
  list.allow("ContextAlarm");
  // Only the first context that holds counts, so each says that those before it do not.
  mission::Criteria no_earlier;
  std::size_t weight = 0;
  for (const auto alarm : list.children("ContextAlarm")) {
    const auto match = alarm.required("ContextMatch");
    const auto criteria = read_criteria(draft, match, {variable.command, &variable});
    auto context = no_earlier;
    context.parts.push_back(criteria);
    no_earlier.parts.push_back(negation_of(criteria));
    weight += size_of(criteria);
    auto own = read_alarm(draft, alarm, type);
    own.resize(std::max<std::size_t>(own.size(), 1));  // One without limits silences the default.
    for (auto& limit : own) {
      draft.spend(alarm, weight);
      limit.context = context;
      limits.push_back(std::move(limit));
    }
  }
  return limits;
}

}  // namespace orrery::xtce
