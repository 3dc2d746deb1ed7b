#include "orrery/campaign/plan.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/run_file/run_file.hpp"

namespace orrery::campaign {
namespace {

/// Otherwise the report would give values that the scenario never got.
Result<> check_overrides_against_draws(const Campaign& campaign, const MonteCarlo& monte_carlo) {
  for (const auto& assignment : campaign.overrides) {
    if (const auto key = key_of(assignment); monte_carlo.sets(key)) {
      return failure(
          fmt::format("{} cannot be set, as monte_carlo draws it for each case", printable(key)));
    }
  }
  return {};
}

/// Draw by draw, so that a campaign which is cut short has tried every procedure alike.
std::vector<Case> all_cases(const Campaign& campaign) {
  std::vector<Case> cases;
  const auto& monte_carlo = campaign.monte_carlo;
  for (std::int64_t number = 1; number <= (monte_carlo ? monte_carlo->cases : 1); ++number) {
    auto draw = monte_carlo ? monte_carlo->draw(number) : Draw();
    draw.overrides.insert(draw.overrides.begin(), campaign.overrides.begin(),
                          campaign.overrides.end());
    for (const auto& procedure : campaign.procedures) {
      cases.push_back({monte_carlo ? fmt::format("{}#{}", procedure.name, number) : procedure.name,
                       procedure, monte_carlo ? number : 0, draw});
    }
  }
  return cases;
}

Result<> keep_numbers(std::vector<Case>& cases, const std::vector<std::int64_t>& numbers,
                      const Campaign& campaign) {
  for (const auto number : numbers) {
    if (!campaign.monte_carlo) {
      return failure("only a campaign with monte_carlo numbers its cases; use --filter NAME");
    }
    if (number < 1 || number > campaign.monte_carlo->cases) {
      return failure(fmt::format("there is no --case {}: the numbers are 1 to {}", number,
                                 campaign.monte_carlo->cases));
    }
  }
  std::erase_if(cases, [&](const Case& each) {
    return !numbers.empty() && std::ranges::count(numbers, each.number) == 0;
  });
  return {};
}

/// Each filter has to match: one that is misspelt would quietly leave cases out.
Result<> keep_matches(std::vector<Case>& cases, const std::vector<std::string>& filters) {
  const auto fits = [](const std::string& filter, const Case& each) {
    return matches(filter, each.name) || matches(filter, each.procedure.name) ||
           matches(filter, each.procedure.file.filename().string());
  };
  for (const auto& filter : filters) {
    if (std::ranges::none_of(cases, [&](const Case& each) { return fits(filter, each); })) {
      Suggestion suggestion(filter);
      for (const auto& each : cases) {
        suggestion.consider(each.procedure.name);
      }
      const auto hint = suggestion.hint();
      return failure(fmt::format("--filter {} matches no case{}", quoted(filter),
                                 hint.empty() ? "; give a whole name, or a pattern with *" : hint));
    }
  }
  std::erase_if(cases, [&](const Case& each) {
    return !filters.empty() &&
           std::ranges::none_of(filters, [&](const auto& filter) { return fits(filter, each); });
  });
  return {};
}

/// Of what the cases are, and not of where their files lie, which differs from host to host.
std::string fingerprint_of(const Campaign& campaign, const std::vector<Case>& cases) {
  auto text = dump({campaign.name, campaign.budget, hash_of_file(campaign.scenario).value_or("")});
  for (const auto& each : cases) {
    text += dump({each.name, each.procedure.hash, each.draw.parameters, each.draw.overrides});
  }
  return hash_of_bytes(text);
}

Result<> keep_shard(Plan& plan, Shard shard, const Campaign& campaign) {
  if (shard.count > plan.cases.size()) {
    return failure(fmt::format("there are more shards ({}) than cases ({}); use fewer", shard.count,
                               plan.cases.size()));
  }
  shard.fingerprint = fingerprint_of(campaign, plan.cases);
  for (auto& each : std::exchange(plan.cases, {})) {
    shard.names.push_back(each.name);
    if (shard.owner_of(shard.names.size() - 1) == shard.index) {
      plan.cases.push_back(std::move(each));
    }
  }
  plan.shard = std::move(shard);
  return {};
}

}  // namespace

std::filesystem::path Case::folder() const {
  // A "#" would have to be quoted in a link, and in some shells.
  return std::filesystem::path("cases") /
         (number == 0 ? procedure.name : fmt::format("{}.{}", procedure.name, number));
}

void Plan::list_also(const Campaign& campaign, const std::vector<CaseResult>& results) {
  std::set<std::string> chosen;
  for (const auto& each : cases) {
    chosen.insert(each.name);
  }
  auto listed = chosen;
  for (const auto& result : results) {
    listed.insert(result.name);
  }
  cases = all_cases(campaign);
  std::erase_if(cases, [&](const Case& each) { return !listed.contains(each.name); });
  for (auto& each : cases) {
    each.is_chosen = chosen.contains(each.name);
  }
}

Result<Shard> parse_shard(std::string_view text) {
  const auto slash = text.find('/');
  const auto index = parse_integer(text.substr(0, slash)).value_or(0);
  const auto count =
      slash == std::string_view::npos ? 0 : parse_integer(text.substr(slash + 1)).value_or(0);
  if (index < 1 || index > count) {
    return failure(quoted(text) + " is not I/N with I from 1 to N, such as 2/8");
  }
  return Shard{static_cast<std::size_t>(index), static_cast<std::size_t>(count)};
}

Result<Plan> make_plan(const Campaign& campaign, const Selection& selection) {
  if (campaign.procedures.empty()) {
    return failure("name one or more procedures: .mjs files, or folders of them");
  }
  Plan plan{all_cases(campaign)};
  plan.cases_in_campaign = plan.cases.size();
  const auto& monte_carlo = campaign.monte_carlo;
  return (monte_carlo ? check_overrides_against_draws(campaign, *monte_carlo) : Result<>())
      .and_then([&] { return keep_numbers(plan.cases, selection.numbers, campaign); })
      .and_then([&] { return keep_matches(plan.cases, selection.filters); })
      .and_then([&] {
        return selection.shard ? keep_shard(plan, *selection.shard, campaign) : Result<>();
      })
      .map([&] { return std::move(plan); });
}

}  // namespace orrery::campaign
