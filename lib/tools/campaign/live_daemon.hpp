#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "orrery/campaign/connection.hpp"
#include "orrery/campaign/daemon.hpp"

namespace orrery::campaign {

/// A daemon that somebody else has started. Its scenario is loaded afresh for each case; but a run
/// that is under way is somebody's work, so cases join that as it stands, unless told to reset it.
class LiveDaemon final : public Daemon {
 public:
  struct Options {
    std::filesystem::path socket;
    bool arms = false;
    bool resets = false;
  };

  /// Looks at the daemon, and changes nothing yet. One that holds another scenario than the
  /// campaign's is refused. What users should know goes to `notes`.
  static Result<std::unique_ptr<LiveDaemon>> reach(const Options& options, const Campaign& campaign,
                                                   std::vector<std::string>& notes);

  Result<std::filesystem::path> begin(const Case& test, const std::filesystem::path& folder,
                                      const Deadline& deadline, Findings& findings) override;
  void end(const Deadline& deadline, Findings& findings) override;

  /// After the last case: leaves the daemon standing by with the scenario as it had it.
  Result<> restore_scenario(const Deadline& deadline);

  /// Its reply to `sources`, when it was reached.
  [[nodiscard]] const Json& sources() const { return sources_; }

  LiveDaemon(Options options, std::filesystem::path scenario, Json source, Json sources, bool joins)
      : options_(std::move(options)),
        scenario_(std::move(scenario)),
        source_(std::move(source)),
        sources_(std::move(sources)),
        joins_(joins) {}

 private:
  Answer load_for(const Case& test, const std::filesystem::path& folder, const Deadline& deadline,
                  Findings& findings);

  Options options_;
  std::filesystem::path scenario_;  ///< The campaign's, of which the daemon may have a copy.
  Json source_;                     ///< The parameters of `load`.
  Json sources_;
  bool joins_;
  bool has_loaded_ = false;
  bool has_armed_ = false;      ///< For the present case.
  bool was_made_safe_ = false;  ///< By somebody else, whom the next case must not overrule.
  std::optional<Connection> connection_;  ///< While a case has a run.
};

}  // namespace orrery::campaign
