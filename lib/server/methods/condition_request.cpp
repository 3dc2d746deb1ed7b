#include "orrery/methods/condition_request.hpp"

#include <fmt/core.h>

#include "orrery/checks/real_units.hpp"
#include "orrery/core/text.hpp"

namespace orrery::checks {
namespace {

constexpr std::size_t max_conditions = 16;

/// It holds every double and every 64-bit integer exactly.
using ExactNumber = long double;
static_assert(std::numeric_limits<ExactNumber>::digits >= 64);

RpcError bad_condition(const Probe& probe, std::string_view cause) {
  return {RpcCode::invalid_params, fmt::format("{}: {}", probe.slot->port.name, cause)};
}

void read_equality(const Call& request, Condition& condition) {
  const auto value = parse_value(condition.probe.type, request.text("equals"));
  if (!value) {
    throw bad_condition(condition.probe, "equals: " + value.error().message);
  }
  if (const auto* real = std::get_if<double>(&*value)) {
    condition.wants_nan = std::isnan(*real);
    condition.reals.low = condition.reals.high = *real;
  } else if (const auto* text = std::get_if<FixedText>(&*value)) {
    condition.text = *text;
  } else {
    condition.integers.low = condition.integers.high =
        std::get<std::int64_t>(*convert(*value, ValueType::integer));
  }
}

/// Gives `limits` those of the request. False if no number lies between them.
template <class T>
bool read_limits(const Call& request, const Probe& probe, Limits<T>& limits) {
  constexpr bool is_whole = std::is_integral_v<T>;
  const auto number = [&](const char* key) -> ExactNumber {
    if (const auto whole = parse_integer(request.text(key)); is_whole && whole) {
      return static_cast<ExactNumber>(*whole);
    }
    if (std::isnan(request.real(key))) {
      throw bad_condition(probe, fmt::format("{} is NaN", key));
    }
    return request.real(key);
  };
  const auto next = [](ExactNumber from, T towards) -> ExactNumber {
    if constexpr (is_whole) {
      return towards > 0 ? std::floor(from) + 1 : std::ceil(from) - 1;
    } else {
      return std::nextafter(static_cast<T>(from), towards);
    }
  };
  auto low = static_cast<ExactNumber>(limits.low);
  auto high = static_cast<ExactNumber>(limits.high);
  if (request.has("near")) {
    const auto centre = number("near");
    const auto tolerance = number("tolerance");
    if (!std::isfinite(centre) || !std::isfinite(tolerance) || tolerance < 0) {
      throw bad_condition(probe, "near and tolerance are finite, and tolerance is not negative");
    }
    low = std::max(low, centre - tolerance);
    high = std::min(high, centre + tolerance);
  }
  low = request.has("low") ? std::max(low, number("low")) : low;
  high = request.has("high") ? std::min(high, number("high")) : high;
  low = request.has("above") ? std::max(low, next(number("above"), Limits<T>::top)) : low;
  high = request.has("below") ? std::min(high, next(number("below"), Limits<T>::bottom)) : high;
  low = is_whole ? std::ceil(low) : low;
  high = is_whole ? std::floor(high) : high;
  if (low > high) {
    return false;
  }
  limits = {static_cast<T>(low), static_cast<T>(high)};
  return true;
}

Condition read_condition(const Call& request, const SignalFlow& flow) {
  if (!request.has("name")) {
    throw RpcError{RpcCode::invalid_params, R"(conditions: each needs a "name")"};
  }
  auto condition = requested_port(request, request.text("name"), flow);
  const auto& probe = condition.probe;

  if (request.has("near") != request.has("tolerance")) {
    throw bad_condition(probe, "near and tolerance go together");
  }
  const bool has_limits = std::ranges::any_of(std::array{"near", "low", "high", "above", "below"},
                                              [&](const char* key) { return request.has(key); });
  if (has_limits == request.has("equals")) {
    throw bad_condition(probe, "a condition has either equals or limits");
  }
  if (!has_limits) {
    read_equality(request, condition);
  } else if (probe.type == ValueType::boolean || probe.type == ValueType::text) {
    throw bad_condition(probe, fmt::format("a {} has no limits; use equals", name_of(probe.type)));
  } else if (!(probe.type == ValueType::real ? read_limits(request, probe, condition.reals)
                                             : read_limits(request, probe, condition.integers))) {
    throw bad_condition(probe, fmt::format("no {} lies within those limits", name_of(probe.type)));
  }
  return condition;
}

}  // namespace

Condition requested_port(const Call& request, const std::string& name, const SignalFlow& flow) {
  Condition condition{Call::accept(find_in_unit_under_test(request.simulation(), name))};
  const auto* slot = condition.probe.slot;
  condition.name = Probe::find(request.simulation(), name)->slot == slot ? name : slot->port.name;
  if (!request.has("fresh") || request.text("fresh") == "true") {
    condition.max_age = flow.usual_age(condition.probe);
  } else if (request.text("fresh") == "false") {
    condition.accepts_initial_value = true;
  } else {
    condition.max_age = request.time("fresh");
  }
  return condition;
}

std::vector<Condition> requested_conditions(const Call& call, const SignalFlow& flow) {
  constexpr std::array<std::string_view, 9> keys{"name", "equals", "near",  "tolerance", "low",
                                                 "high", "above",  "below", "fresh"};
  std::vector<Condition> conditions;
  for (const auto& request : call.objects("conditions", keys, max_conditions)) {
    conditions.push_back(read_condition(request, flow));
  }
  return conditions;
}

}  // namespace orrery::checks
