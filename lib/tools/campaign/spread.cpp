#include "orrery/campaign/spread.hpp"

#include <map>
#include <tuple>

#include "orrery/campaign/plot.hpp"

namespace orrery::campaign {
namespace {

/// NaN, the infinities and the largest integers are texts in JSON.
bool is_of_a_number(const Check& check) {
  const bool has_limit = !check.low.is_null() || !check.high.is_null();
  return check.actual.is_number() || (check.actual.is_string() && has_limit);
}

double worst_for_limits(const Check& check, double least, double most) {
  const auto low = plotted(check.low);
  const auto high = plotted(check.high);
  const bool is_least = !std::isnan(low) && (std::isnan(high) || least - low < high - most);
  return is_least ? least : most;
}

void add_to_spread(Spread& spread, const Check& check, const CaseResult& result) {
  // The extremes of `within` are those of the approach, which the check allows to be anything.
  const bool is_during = check.span == "during";
  const auto actual = plotted(check.actual);
  const auto least = is_during ? std::fmin(plotted(check.least), actual) : actual;
  const auto most = is_during ? std::fmax(plotted(check.most), actual) : actual;
  if (least < spread.least || std::isnan(spread.least)) {
    spread.least = least;
    spread.least_in = &result;
  }
  if (most > spread.greatest || std::isnan(spread.greatest)) {
    spread.greatest = most;
    spread.greatest_in = &result;
  }
  spread.is_expected_alike &= check.expected == spread.check->expected;
  ++spread.count;
  if (std::isnan(actual)) {
    ++spread.not_a_number;
    return;
  }
  const auto numbers = static_cast<double>(spread.count - spread.not_a_number);
  const auto before = numbers > 1 ? spread.mean * (numbers - 1) : 0;
  spread.mean = (before + worst_for_limits(check, least, most)) / numbers;
}

}  // namespace

std::vector<Spread> spreads_of(const Report& report) {
  using Text = std::string_view;
  std::map<std::tuple<Text, Text, int, Text, Text>, Spread> by_place;
  for (const auto& result : report.cases) {
    for (const auto& check : result.checks) {
      if (result.number > 0 && is_of_a_number(check)) {
        const auto place = by_place.try_emplace(
            {result.procedure, check.helper, check.line, check.name, check.span},
            Spread{&check, &result, &result});
        add_to_spread(place.first->second, check, result);
      }
    }
  }
  std::vector<Spread> spreads;
  for (const auto& [place, spread] : by_place) {
    if (spread.count > 1) {
      spreads.push_back(spread);
    }
  }
  return spreads;
}

}  // namespace orrery::campaign
