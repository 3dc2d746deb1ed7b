#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "orrery/campaign/campaign.hpp"

namespace orrery::campaign {

/// One procedure with one draw.
struct Case {
  std::string name;  ///< "slew", or in a Monte Carlo campaign "slew#17".
  Procedure procedure;
  std::int64_t number = 0;  ///< Of the draw, from 1; 0 if there is none.
  Draw draw{};              ///< Its overrides are all of the case's, the campaign's too.
  bool is_chosen = true;    ///< Otherwise it is only listed, and not run.

  /// Its own, below that of the reports.
  [[nodiscard]] std::filesystem::path folder() const;
};

/// Which of a campaign's cases are wanted. What is empty leaves none out.
struct Selection {
  std::vector<std::string> filters{};
  std::vector<std::int64_t> numbers{};
  std::optional<Shard> shard{};
};

/// Reads "2/8".
Result<Shard> parse_shard(std::string_view text);

struct Plan {
  std::vector<Case> cases;
  std::size_t cases_in_campaign = 0;
  std::optional<Shard> shard;  ///< With all that merging needs filled in.

  /// Puts back, as not chosen, the cases that were left out and have one of these results.
  void list_also(const Campaign& campaign, const std::vector<CaseResult>& results);
};

/// Never gives a plan without cases.
Result<Plan> make_plan(const Campaign& campaign, const Selection& selection);

}  // namespace orrery::campaign
