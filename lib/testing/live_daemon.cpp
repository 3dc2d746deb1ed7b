#include "orrery/testing/live_daemon.hpp"

#include <fmt/core.h>

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

Result<Json> call_once(const fs::path& socket, std::string_view method, const Patience& patience,
                       const Json& params = Json::object()) {
  return Connection::open(socket).and_then([&](Connection connection) {
    return connection.call(method, patience, params).map_error([](const RpcError& error) {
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

}  // namespace

Result<std::unique_ptr<LiveDaemon>> LiveDaemon::reach(const Options& options,
                                                      const Campaign& campaign,
                                                      std::vector<std::string>& notes) {
  const std::atomic<bool> never_interrupted{false};
  const auto status = call_once(options.socket, "status", Patience(30s, never_interrupted));
  if (!status) {
    return failure(status.error());
  }
  if (status->contains("held_by")) {
    return failure(fmt::format("the procedure {} holds the daemon's bench; wait until it ends",
                               value_text(status->at("held_by"))),
                   Blame::host);
  }
  const bool joins = is_under_way(*status) && !options.resets;
  if (joins && (campaign.monte_carlo || campaign.records_all || !campaign.overrides.empty())) {
    return failure(
        "the daemon's run is under way, so its scenario cannot be changed by set, record_all or "
        "monte_carlo; add --reset to stop that run and begin each case afresh");
  }
  if (!joins && !options.arms && has_real_outputs(*status)) {
    return failure("the daemon's bench has real outputs, and each case has to arm them; add --arm",
                   Blame::host);
  }
  // A rack's daemon knows its own bench, which the scenario of a desk does not.
  const fs::path path = status->value("path", fs::absolute(campaign.scenario).string());
  if (std::error_code ignored;
      !fs::equivalent(path, campaign.scenario, ignored) && status->contains("path")) {
    notes.push_back(fmt::format("the cases run on the daemon's scenario, {}, in place of {}",
                                path.string(), campaign.scenario.string()));
  }
  if (joins) {
    notes.emplace_back(
        "the daemon's run is under way, so the cases join it as it stands, and keep no run file; "
        "--reset would begin each afresh");
  }
  return std::make_unique<LiveDaemon>(
      options, Json{{"path", path.string()}, {"set", status->value("set", Json::array())}}, joins);
}

Answer LiveDaemon::load_for(const Case& test, const fs::path& folder, const Patience& patience,
                            Findings& findings) {
  if (options_.resets) {
    // If this is refused, so is the load, which says why.
    [[maybe_unused]] const auto stopped = connection_->call("stop", patience);
  }
  auto source = source_;
  for (const auto& assignment : test.draw.overrides) {
    source["set"].push_back(assignment);
  }
  auto recorded = source;
  recorded["record"] = fs::absolute(folder / run_file_name).string();
  auto status = connection_->call("load", patience, recorded);
  has_recorded_ = status.has_value();
  if (status) {
    return status;
  }
  // A service has its own user, and its own view of the disk.
  return connection_->call("load", patience, source).map([&](Json loaded) {
    const auto own = loaded.value("recording", Json::object()).value("file", "");
    findings.result.notes.push_back(fmt::format("the case has no run file here: {}{}",
                                                status.error().message,
                                                own.empty() ? "" : "; the daemon keeps " + own));
    return loaded;
  });
}

Result<fs::path> LiveDaemon::begin(const Case& test, const fs::path& folder,
                                   const Patience& patience, Findings& findings) {
  has_recorded_ = false;
  auto connection = Connection::open(options_.socket);
  if (!connection) {
    return failure(connection.error());
  }
  connection_.emplace(std::move(*connection));
  const auto status =
      joins_ ? connection_->call("status", patience) : load_for(test, folder, patience, findings);
  if (!status) {
    connection_.reset();  // Whatever it is running is not this case's to stop.
    return failure("the daemon could not begin the case: " + status.error().message);
  }
  has_loaded_ = !joins_;
  if (joins_) {
    findings.result.bench.joined_at = status->value("time", "");
  }
  if (const auto armed = options_.arms ? connection_->call("arm", patience) : Answer(); !armed) {
    return failure("the bench could not be armed: " + armed.error().message);
  }
  return options_.socket;
}

void LiveDaemon::end(const Patience& patience, Findings& findings) {
  if (connection_) {
    const auto wound_up = connection_->wind_up(!joins_, patience.renewed(60s, 1s), findings);
    if (!wound_up) {
      findings.simulator_broke(wound_up.error().message);
    }
  }
  connection_.reset();
}

Result<> LiveDaemon::hand_back(const Patience& patience) {
  if (!has_loaded_) {
    return {};
  }
  return call_once(options_.socket, "load", patience, source_).map([](const Json& /*status*/) {});
}

}  // namespace orrery::campaign
