#include "orrery/mib/telemetry_parameters.hpp"

#include <algorithm>

#include "orrery/mib/calibrations.hpp"
#include "orrery/mib/parameter_type.hpp"

namespace orrery::mib {
namespace {

/// The alarms for all whole raw values but the expected ones.
void add_alarms_between(std::vector<mission::Range> expected, mission::Limit alarm,
                        std::vector<mission::Limit>& limits) {
  std::ranges::sort(expected, {}, &mission::Range::low);
  alarm.is_inverted = true;
  alarm.is_raw = true;
  auto next = mission::Range().low;
  for (const auto& range : expected) {
    if (range.low > next) {
      alarm.range = {next, range.low - 1};
      limits.push_back(alarm);
    }
    next = std::max(next, range.high + 1);
  }
  alarm.range = {.low = next};
  limits.push_back(alarm);
}

/// A context's limits replace the others, but in a MIB they apply as well.
void repeat_in_contexts(Draft& draft, std::vector<mission::Limit>& limits) {
  std::map<std::pair<mission::ParameterId, mission::Datum>, mission::Criteria> contexts;
  std::vector<mission::Limit> general;
  for (const auto& limit : limits) {
    if (limit.context.empty()) {
      general.push_back(limit);
    } else {
      const auto& condition = limit.context.comparisons.front();
      contexts[{condition.left.parameter, std::get<mission::Datum>(condition.right)}] =
          limit.context;
    }
  }
  draft.spend(contexts.size() * general.size());
  for (const auto& [key, context] : contexts) {
    for (const auto& limit : general) {
      limits.emplace_back(limit).context = context;
    }
  }
}

}  // namespace

TelemetryParameters::TelemetryParameters(Draft& draft) : draft_(draft) {
  const auto& rows = draft["pcf"].rows();
  for (const auto& pcf : rows) {
    const auto name = pcf.text("NAME");
    if (const auto flaw = draft.attempt([&] { by_name_.emplace(name, add(pcf)); })) {
      by_name_.emplace(name, tl::unexpected(*flaw));
    }
  }
  for (const auto& pcf : rows) {
    if (const auto& id = by_name_.at(pcf.text("NAME"))) {
      auto& parameter = draft.database().parameters[index_of(*id)];
      parameter.calibration_flaw = draft.attempt([&] { calibrate(parameter, pcf); });
      draft.attempt([&] { add_limits(parameter, pcf); });
    }
  }
}

mission::ParameterId TelemetryParameters::named_by(const Row& row, std::string_view column) const {
  const auto found = by_name_.find(row.text(column));
  if (found == by_name_.end()) {
    throw row.mistake(column, "is not in pcf.dat");
  }
  if (!found->second) {
    throw Mistake(found->second.error());
  }
  return *found->second;
}

mission::ParameterId TelemetryParameters::add(const Row& pcf) {
  const auto name = draft_["pcf"].named_by(pcf, "NAME").text("NAME");
  if (name.empty()) {
    throw pcf.mistake("NAME", "is no name");
  }
  if (const char nature = pcf.letter("NATUR", "RDHPSC"); nature != 'R') {
    throw pcf.mistake("NAME", nature == 'C' ? "is a constant of the ground, which is not supported"
                                            : "is a synthetic parameter, which is not supported");
  }
  // The slot of a deduced value can be read, though not its type.
  if (pcf.whole("PTC", 1, 13) == 11 && pcf.has("WIDTH")) {
    return draft_.add(
        mission::Parameter{.name = std::string(name),
                           .description = std::string(pcf.text("DESCR")),
                           .encoding = {.width = static_cast<unsigned>(pcf.whole("WIDTH", 1, 64))},
                           .place = pcf.place()});
  }
  auto parameter = typed_parameter(pcf, name);
  if (!bits_of(parameter)) {
    parameter.extent.prefix_bits = length_bits_of(pcf);
  }
  return draft_.add(std::move(parameter));
}

mission::Comparison TelemetryParameters::condition_of(const Row& row,
                                                      std::string_view column) const {
  const auto found = by_name_.find(row.text(column));
  if (found != by_name_.end() && !(found->second && is_whole(draft_.database()[*found->second]))) {
    throw row.mistake(column, "is no whole number in a packet, so this condition is not supported");
  }
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  return equals(named_by(row, column), row.whole("VALPAR", -most, most, 1));
}

void TelemetryParameters::calibrate(mission::Parameter& parameter, const Row& pcf) {
  if (pcf.whole("PTC", 1, 13) == 11) {
    throw pcf.mistake("NAME", "is deduced, which is not supported; only its bits are given");
  }
  if (pcf.has("VALID")) {
    parameter.validity.comparisons.push_back(condition_of(pcf, "VALID"));
  }
  const auto choices = sorted_by("POS", draft_["cur"].rows_of(parameter.name));
  if (pcf.letter("CATEG", "NST") == 'S') {
    if (!choices.empty()) {
      throw choices.front()->mistake("PNAME", "chooses among texts, which is not supported");
    }
    parameter.labels = telemetry_labels(draft_, parameter, pcf);
    return;
  }
  mission::Criteria has_choice{.is_any = true};
  for (const auto* cur : choices) {
    has_choice.comparisons.push_back(condition_of(*cur, "RLCHK"));
    parameter.contexts.push_back({{{has_choice.comparisons.back()}},
                                  telemetry_calibration(draft_, parameter, pcf, *cur, "SELECT")});
  }
  if (pcf.has("CURTX")) {
    parameter.encoding = telemetry_calibration(draft_, parameter, pcf, pcf, "CURTX");
  } else if (!choices.empty()) {
    parameter.validity.parts.push_back(std::move(has_choice));
  }
  if (pcf.has("CURTX") || !choices.empty()) {
    parameter.kind = mission::Parameter::Kind::number;
  }
}

void TelemetryParameters::add_limits(mission::Parameter& parameter, const Row& pcf) {
  const auto* ocf = draft_["ocf"].find(parameter.name);
  if (ocf == nullptr) {
    return;
  }
  const bool is_raw = ocf->letter("INTER", "UC") == 'U';
  const bool has_texts = ocf->letter("CODIN", "RIA") == 'A';
  if (pcf.whole("PTC", 1, 13) > 6) {
    throw ocf->mistake("NAME", "is no number, so its limits are not checked");
  }
  // The rows of one type and condition are one set of expected values.
  std::map<std::tuple<char, std::string_view, std::string_view>,
           std::pair<mission::Limit, std::vector<mission::Range>>>
      sets;
  std::vector<mission::Limit> limits;
  for (const auto* ocp : draft_["ocp"].rows_of(parameter.name)) {
    const char type = ocp->letter("TYPE", "SHDCE");
    if (type != 'S' && type != 'H') {
      draft_.note(ocp->mistake("TYPE", "is not checked; only soft and hard limits are"));
      continue;
    }
    using enum mission::Limit::Severity;
    mission::Limit limit{.severity = type == 'S' ? warning : critical, .is_raw = is_raw};
    if (ocp->has("RLCHK")) {
      limit.context.comparisons.push_back(condition_of(*ocp, "RLCHK"));
    }
    if (!has_texts && pcf.letter("CATEG", "NST") != 'S' && ocp->has("HVALU")) {
      limit.range = {ocp->has("LVALU") ? ocp->real("LVALU") : limit.range.low, ocp->real("HVALU")};
      limits.push_back(std::move(limit));
      continue;
    }
    if (!is_whole(parameter) || !(has_texts || is_raw || parameter.encoding.is_integer())) {
      throw ocp->mistake("HVALU", "is missing; a limit has two ends");
    }
    auto& [alarm, expected] =
        sets[{type, ocp->text("RLCHK"), ocp->has("RLCHK") ? ocp->text("VALPAR") : ""}];
    alarm = std::move(limit);
    if (has_texts) {
      draft_.spend(parameter.labels.end() - parameter.labels.begin());
      std::ranges::copy(values_of_label(parameter.labels, *ocp, "LVALU"),
                        std::back_inserter(expected));
    } else {
      expected.push_back({ocp->real("LVALU"), ocp->real("LVALU")});
    }
  }
  for (const auto& [key, set] : sets) {
    add_alarms_between(set.second, set.first, limits);
  }
  repeat_in_contexts(draft_, limits);
  parameter.limits = std::move(limits);
}

}  // namespace orrery::mib
