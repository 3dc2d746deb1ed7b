#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "orrery/testing/simulator.hpp"

namespace orrery::campaign {

/// A daemon that somebody else has started. Its scenario is loaded afresh for each case; but a run
/// that is under way is somebody's work, so cases join that as it stands, unless told to reset it.
class LiveDaemon final : public Simulator {
 public:
  struct Options {
    std::filesystem::path socket;
    bool arms = false;
    bool resets = false;
  };

  /// Looks at the daemon, and changes nothing yet. What users should know goes to `notes`.
  static Result<std::unique_ptr<LiveDaemon>> reach(const Options& options, const Campaign& campaign,
                                                   std::vector<std::string>& notes);

  Result<std::filesystem::path> begin(const Case& test, const std::filesystem::path& folder,
                                      const Patience& patience, Findings& findings) override;
  void end(const Patience& patience, Findings& findings) override;
  [[nodiscard]] bool has_recorded() const override { return has_recorded_; }

  /// After the last case: leaves the daemon standing by with the scenario as it had it.
  Result<> hand_back(const Patience& patience);

  LiveDaemon(Options options, Json source, bool joins)
      : options_(std::move(options)), source_(std::move(source)), joins_(joins) {}

 private:
  Answer load_for(const Case& test, const std::filesystem::path& folder, const Patience& patience,
                  Findings& findings);

  Options options_;
  Json source_;  ///< The parameters of `load`.
  bool joins_;
  bool has_loaded_ = false;
  bool has_recorded_ = false;
  std::optional<Connection> connection_;  ///< While a case has a run.
};

}  // namespace orrery::campaign
