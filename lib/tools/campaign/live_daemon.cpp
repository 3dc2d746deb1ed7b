#include "orrery/campaign/live_daemon.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "orrery/campaign/provenance.hpp"
#include "orrery/campaign/scenario_outputs.hpp"
#include "orrery/core/text.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

Result<Json> call_once(const fs::path& socket, std::string_view method, const Deadline& deadline,
                       const Json& params = Json::object()) {
  return Connection::open(socket).and_then([&](Connection connection) {
    return connection.call(method, deadline, params).map_error([](const RpcError& error) {
      return Error{error.message, Blame::host};
    });
  });
}

bool is_under_way(const Json& status) {
  const auto state = status.value("state", "");
  return state == "executing" || state == "waiting" ||
         (state == "standby" && status.value("ticks", 0L) > 0);
}

bool has_real_outputs(const Json& status) {
  const auto devices = status.value("hardware", Json::array());
  return std::any_of(devices.begin(), devices.end(),
                     [](const Json& device) { return device.value("has_outputs", false); });
}

// These two say how what the daemon has loaded differs from what was named, and what to do. They
// are empty if it does not.

std::string difference_in_overrides(const Campaign& campaign,
                                    const std::vector<std::string>& overrides) {
  for (const auto& assignment : overrides) {
    if (!campaign.sets(key_of(assignment))) {
      return fmt::format("it has the override {0}; add --set {0}, or load the scenario without it",
                         shell_word(assignment));
    }
  }
  return "";
}

std::string difference_in_files(const fs::path& scenario, const Json& sources) {
  auto files = sources_from(sources, scenario);
  std::stable_partition(files.begin(), files.end(),
                        [](const Source& file) { return file.key == source_key::scenario; });
  for (const auto& file : files) {
    const auto hash = present_hash(file);
    if (file.key == source_key::linked && hash != file.hash && !hash.empty()) {
      return fmt::format("it has an earlier build of {}; restart the daemon", file.path);
    }
    if (file.key != source_key::linked && hash != file.hash) {
      return fmt::format("{} {}; name the daemon's scenario, or run: orrery load {}", file.path,
                         hash.empty() ? "cannot be read" : "is not what the daemon has loaded",
                         shell_word(scenario.string()));
    }
  }
  return "";
}

}  // namespace

Result<std::unique_ptr<LiveDaemon>> LiveDaemon::reach(const Options& options,
                                                      const Campaign& campaign,
                                                      std::vector<std::string>& notes) {
  const std::atomic<bool> never_interrupted{false};
  const Deadline deadline(30s, never_interrupted);
  auto status = call_once(options.socket, "status", deadline);
  // Until it has loaded a scenario, nothing tells whether that is ours.
  while (status && status->value("loading", false)) {
    if (deadline.has_passed()) {
      return failure("the daemon is still loading a scenario; try again", Blame::host);
    }
    std::this_thread::sleep_for(20ms);
    status = call_once(options.socket, "status", deadline);
  }
  if (!status) {
    return failure(status.error());
  }
  if (status->contains("held_by")) {
    return failure(fmt::format("the procedure {} holds the daemon's bench; wait until it ends",
                               value_text(status->at("held_by"))),
                   Blame::host);
  }
  const auto sources = call_once(options.socket, "sources", deadline);
  if (!sources) {
    return failure(fmt::format("the daemon does not say what it has loaded ({}); restart it with "
                               "this release of Orrery",
                               sources.error().message),
                   Blame::host);
  }
  const auto path = status->value("path", fs::absolute(campaign.scenario).string());
  const auto overrides = status->value("set", std::vector<std::string>());
  for (const auto& difference : {difference_in_files(campaign.scenario, *sources),
                                 difference_in_overrides(campaign, overrides)}) {
    if (!difference.empty()) {
      return failure(printable(fmt::format("the daemon holds another scenario, {}, than {}: {}",
                                           path, campaign.scenario.string(), difference)));
    }
  }
  const bool joins = is_under_way(*status) && !options.resets;
  if (joins && (campaign.monte_carlo || campaign.records_all || campaign.overrides != overrides)) {
    return failure(
        "the daemon's run is under way, so its scenario cannot be changed by set, record_all or "
        "monte_carlo; add --reset to stop that run and begin each case afresh");
  }
  if (!joins && !options.arms && has_real_outputs(*status)) {
    return failure("the daemon's bench has real outputs, and each case has to arm them; add --arm",
                   Blame::host);
  }
  if (joins) {
    notes.emplace_back(
        "the daemon's run is under way, so the cases join it as it stands, and keep no run file; "
        "--reset would begin each afresh");
  }
  return std::make_unique<LiveDaemon>(options, campaign.scenario,
                                      Json{{"path", path}, {"set", overrides}}, *sources, joins);
}

Answer LiveDaemon::load_for(const Case& test, const fs::path& folder, const Deadline& deadline,
                            Findings& findings) {
  if (options_.resets) {
    // If this is refused, so is the load, which says why.
    [[maybe_unused]] const auto stopped = connection_->call("stop", deadline);
  }
  auto source = source_;
  source["set"] = test.draw.overrides;
  auto recorded = source;
  recorded["set"] = with_outputs_in(folder, scenario_, test.draw.overrides);
  recorded["record"] = fs::absolute(folder / run_file_name).string();
  auto status = connection_->call("load", deadline, recorded);
  findings.is_recorded = status.has_value();
  if (status) {
    return status;
  }
  // A service has its own user, and its own view of the disk.
  return connection_->call("load", deadline, source).map([&](Json loaded) {
    const auto own = loaded.value("recording", Json::object()).value("file", "");
    findings.result.notes.push_back(fmt::format("the case has no run file here: {}{}",
                                                status.error().message,
                                                own.empty() ? "" : "; the daemon keeps " + own));
    return loaded;
  });
}

Result<fs::path> LiveDaemon::begin(const Case& test, const fs::path& folder,
                                   const Deadline& deadline, Findings& findings) {
  if (was_made_safe_) {
    return failure(
        "the bench was disarmed or stopped during an earlier case, so it is not armed again; when "
        "it is safe, go on with --rerun-failed");
  }
  auto connection = Connection::open(options_.socket);
  if (!connection) {
    return failure(connection.error());
  }
  connection_.emplace(std::move(*connection));
  const auto status =
      joins_ ? connection_->call("status", deadline) : load_for(test, folder, deadline, findings);
  if (!status) {
    connection_.reset();  // Whatever it is running is not this case's to stop.
    return failure("the daemon could not begin the case: " + status.error().message);
  }
  if (joins_ && (source_["path"] != status->value("path", "") ||
                 status->value("set", Json::array()) != source_["set"])) {
    connection_.reset();
    return failure("the daemon has been given another scenario, or other overrides, meanwhile");
  }
  has_loaded_ = !joins_;
  // The daemon finds the paths in overrides from its own directory.
  if (const auto loaded = connection_->call("sources", deadline)) {
    if (const auto difference = difference_in_files(scenario_, *loaded); !difference.empty()) {
      return failure("the daemon holds another scenario: " + difference);
    }
  }
  if (joins_) {
    findings.result.bench.joined_at = status->value("time", "");
    findings.earlier_idle_faults = idle_faults_in(*status);
  }
  if (const auto armed = options_.arms ? connection_->call("arm", deadline) : Answer(); !armed) {
    return failure("the bench could not be armed: " + armed.error().message);
  }
  has_armed_ = options_.arms && has_real_outputs(*status);
  return options_.socket;
}

void LiveDaemon::end(const Deadline& deadline, Findings& findings) {
  const auto cleanup = deadline.for_cleanup(60s, 1s);
  if (std::exchange(has_armed_, false)) {
    const auto status = connection_->call("status", cleanup).value_or(Json::object());
    const auto result = status.value("result", "");
    was_made_safe_ = result == "stopped" || (result.empty() && !status.value("armed", false));
  }
  if (connection_) {
    const auto finished = connection_->finish_run(!joins_, cleanup, findings);
    if (!finished) {
      findings.simulator_broke(finished.error().message);
    }
  }
  connection_.reset();
}

Result<> LiveDaemon::restore_scenario(const Deadline& deadline) {
  if (!has_loaded_) {
    return {};
  }
  return call_once(options_.socket, "load", deadline, source_).map([](const Json& /*status*/) {});
}

}  // namespace orrery::campaign
