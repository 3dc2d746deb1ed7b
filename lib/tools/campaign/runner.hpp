#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "orrery/campaign/plan.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
struct Registry;
}

namespace orrery::campaign {

struct CampaignRequest {
  Campaign campaign;
  Selection selection{};
  std::filesystem::path out{};
  std::optional<std::size_t> jobs{};  ///< By default, one for each CPU.
  bool arms = false;
  bool reruns_failed = false;
  std::optional<std::filesystem::path> socket{};
  bool resets = false;
  /// The command that would run one case alone.
  std::function<std::string(const Case&)> repeat{};
};

struct CampaignProgress {
  Totals done;
  std::size_t cases = 0;
  std::vector<std::string> running{};
  Duration elapsed{};
};

/// Is told how a campaign goes, on the thread that runs it.
struct Callbacks {
  /// Notes, and the files that were removed or moved.
  std::function<void(const std::string&)> log;
  std::function<void(const CaseResult&)> case_ended;
  std::function<void(const CampaignProgress&)> progress;
};

/// Runs the cases and writes the reports, which account for every case from the first moment on.
/// SIGINT, SIGTERM and SIGHUP end it early. It fails only before the first case, or if the reports
/// cannot be written. The process has to have one thread.
tl::expected<Report, RpcError> run(const CampaignRequest& request, const Registry& registry,
                                   const Callbacks& callbacks);

}  // namespace orrery::campaign
