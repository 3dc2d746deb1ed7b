#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/campaign/monte_carlo.hpp"
#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

struct Procedure {
  std::string name;  ///< Printable, and unique in its campaign.
  std::filesystem::path file;
  std::string hash;                                        ///< Of its text.
  std::optional<std::vector<std::string>> requirements{};  ///< If its text alone tells them.
};

/// What is to be tested, from a campaign file or from the arguments of `orrery test`.
struct Campaign {
  std::string name;
  std::filesystem::path scenario;
  std::vector<Procedure> procedures{};
  std::vector<std::string> overrides{};
  Duration timeout = std::chrono::minutes(5);  ///< Wall time, for each case.
  std::vector<Requirement> requirements{};
  Json budget = Json::object();  ///< As the procedures are given it.
  std::optional<MonteCarlo> monte_carlo{};
  bool records_all = false;  ///< Whatever the scenario says, and even where a replay could fill in.

  /// Adds a file, or the procedures in a folder and below it. One that is there already stays one.
  Result<> add_procedures(const std::filesystem::path& path);

  /// Whether an override or a draw gives this key of the scenario its value.
  [[nodiscard]] bool sets(std::string_view key) const;
};

/// Of an override, `KEY=VALUE`.
std::string_view key_of(std::string_view assignment);

/// Nothing if there are mistakes.
std::optional<Campaign> read_campaign(const std::filesystem::path& file, Mistakes& mistakes);

}  // namespace orrery::campaign
