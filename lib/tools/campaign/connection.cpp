#include "orrery/campaign/connection.hpp"

namespace orrery::campaign {
namespace {

using namespace std::chrono_literals;

void record_bench(const Json& status, BenchRecord& bench) {
  bench.scenario = status.value("path", "");
  bench.dt = status.value("dt", "");
  bench.paced = status.contains("speed");
  bench.realtime = status.at("realtime");
  bench.ticks = status.at("ticks");
  const auto& timing = status.at("timing");
  bench.overruns = timing.at("overruns");
  bench.lateness_p99_ns = timing.at("lateness_ns").at("p99");
  bench.lateness_max_ns = timing.at("lateness_ns").at("max");
  for (const auto& device : status.at("hardware")) {
    bench.real.push_back(device.at("name"));
    for (const auto& unit : device.value("units", Json::array())) {
      bench.real.push_back(unit);
    }
  }
  for (const auto& link : status.value("links", Json::array())) {
    bench.peers.push_back(link.at("id"));
  }
}

void record_status(const Json& status, Findings& findings) {
  auto& result = findings.result;
  record_bench(status, result.bench);
  for (const auto& warning : status.at("warnings")) {
    result.warnings.push_back(
        {warning.at("kind"), warning.at("name"), warning.at("count"), warning.at("message")});
  }
  if (idle_faults_in(status) > findings.earlier_idle_faults) {
    findings.evidence_is_lost(
        "a fault did nothing, so the case has not met it; see the warning fault_without_effect");
  }
  result.time = status.at("time");
  result.digest = status.at("digest");
  if (status.value("result", "") == "failed") {
    findings.simulator_broke("the run failed: " + status.value("reason", ""));
  }
}

}  // namespace

std::uint64_t idle_faults_in(const Json& status) {
  std::uint64_t count = 0;
  for (const auto& warning : status.value("warnings", Json::array())) {
    count += warning.at("kind") == "fault_without_effect" ? warning.value("count", 0U) : 0;
  }
  return count;
}

Result<Connection> Connection::open(const std::filesystem::path& socket) {
  return Client::connect(socket).map([](Client client) { return Connection(std::move(client)); });
}

Answer Connection::call(std::string_view method, const Deadline& deadline, const Json& params) {
  if (!is_given_up_) {
    client_.request(method, params);
  }
  while (!is_given_up_ && !client_.await(20ms)) {
    is_given_up_ = deadline.has_passed();
  }
  if (is_given_up_) {
    return tl::unexpected(RpcError{
        RpcCode::host_unfit, "the daemon did not answer \"" + std::string(method) + "\" in time"});
  }
  return client_.reply().map(without_nulls);
}

Result<> Connection::finish_run(bool stops, const Deadline& deadline, Findings& findings) {
  // These three are answered even while a model is stuck.
  const auto models = call("equipment.list", deadline);
  findings.daemon_sources = call("sources", deadline).value_or(Json());
  auto status = call("status", deadline);
  if (!status) {
    return failure(status.error().message);
  }
  for (const auto& model : models.value_or(Json::array())) {
    findings.result.bench.models.push_back(model.at("id"));
  }
  Result<> outcome;
  if (auto stopped = stops ? call("stop", deadline) : status) {
    status = std::move(stopped);
  } else if (status->contains("stalled_for")) {
    outcome = failure(status->value("waiting_on", "a model") + " has not returned");
  } else {
    outcome = failure("the run could not be stopped: " + stopped.error().message);
  }
  record_status(*status, findings);
  return outcome;
}

}  // namespace orrery::campaign
