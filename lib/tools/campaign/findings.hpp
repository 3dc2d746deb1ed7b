#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// Gathers all that is reported about one case, and alone decides its verdict. A case passes only
/// on evidence: its script has reached its end, made a check, and nothing speaks against it.
class Findings {
 public:
  /// Beyond these, what has passed is only counted, so that an endless loop fills no memory.
  static constexpr std::size_t max_listed = 10'000;
  static constexpr std::size_t max_reasons = 100;

  explicit Findings(CaseResult start);

  /// One line of what main.mjs reports.
  void read_line(std::string_view line);

  /// What its checks saw cannot be relied on then.
  void simulator_broke(std::string reason) { add(simulator_faults_, std::move(reason)); }
  void script_broke(std::string reason) { add(script_faults_, std::move(reason)); }
  void evidence_is_lost(std::string reason) { add(doubts_, std::move(reason)); }

  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// "; it was last heard of at line 12, at 3 s", or nothing.
  [[nodiscard]] const std::string& last_place() const { return last_place_; }

  [[nodiscard]] CaseResult conclude() &&;

  /// Its verdict and reasons are conclude()'s to write.
  CaseResult result;

  bool is_recorded = false;               ///< Whether the case should have a run file.
  std::uint64_t earlier_idle_faults = 0;  ///< Of a run that the case has joined.

  // What the case was made from.
  Json daemon_sources;  ///< The reply to `sources`, or null.
  std::vector<std::string> script_files;
  std::map<std::string, std::set<std::string>> script_listings;  ///< The names in each folder.
  std::map<std::string, std::string> script_probes;              ///< What was at each path.

 private:
  static void add(std::vector<std::string>& reasons, std::string reason);

  void add_event(const Json& event);
  void add_check(Check check);

  /// As Check::helper.
  [[nodiscard]] std::string helper_name(const std::filesystem::path& file) const;
  [[nodiscard]] std::string place_in(const std::string& file, int line,
                                     const std::string& time) const;

  std::filesystem::path procedure_;  ///< Its real path, which is what Node.js names.
  std::vector<std::string> simulator_faults_;
  std::vector<std::string> failures_;
  std::vector<std::string> script_faults_;
  std::vector<std::string> doubts_;
  std::size_t unlisted_ = 0;
  bool has_ended_ = false;
  std::string last_place_;
};

}  // namespace orrery::campaign
