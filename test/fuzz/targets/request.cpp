// Lines on the control socket, served by a run of the demo spacecraft. So telecommands get as far
// as the on-board computer.

#include <optional>
#include <semaphore>
#include <sstream>

#include "daemon/registry.hpp"
#include "fuzz/targets/target.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/rpc/json.hpp"
#include "orrery/run/supervisor.hpp"

namespace orrery::fuzz {
namespace {

using namespace std::chrono_literals;

/// A daemon without its socket.
class Daemon final : Log {
 public:
  Daemon() {
    const ScenarioSource source{in_tree("config/scenarios/demo.yaml"), {"simulation.stop_time=60"}};
    std::optional<LoadOutcome> outcome;
    supervisor_.load({source}, [&](const LoadOutcome& loaded) { outcome = loaded; });
    poll_until([&] { return outcome.has_value(); });
    require(outcome->has_value(), "the demo loads");
    supervisor_.forbid_loading("an input may not choose files");
  }

  ~Daemon() override {
    supervisor_.shut_down("the fuzzer is done with it");
    poll_until([&] { return supervisor_.is_down(); });
  }

  [[nodiscard]] bool has_ended() const { return orrery::has_ended(run().progress().state); }

  std::string serve(std::string_view lines) {
    const auto client = std::make_shared<Conversation>(supervisor_, 0);
    while (!lines.empty()) {
      const auto line = lines.substr(0, lines.find('\n'));
      lines.remove_prefix(std::min(line.size() + 1, lines.size()));
      if (!writes_a_file(line)) {
        await([&](const auto& done) { client->serve(line, done); });
      }
    }
    await([&](const auto& done) { client->let_go([done](const auto& /*outcome*/) { done(); }); },
          client->hold() != nullptr);
    return client->output();
  }

 private:
  static bool writes_a_file(std::string_view line) {
    const auto request = parse_request(line);
    return request && dump(plain(*request)).find("checkpoint.") != std::string::npos;
  }

  void write(const LogEntry& /*entry*/) override {}
  [[nodiscard]] Run& run() const { return *supervisor_.run(); }

  void poll_until(const std::function<bool()>& is_done) {
    while (supervisor_.poll(std::chrono::steady_clock::now()), !is_done()) {
      static_cast<void>(wakes_.try_acquire_for(1ms));
    }
  }

  /// A sound request can ask for hours of work. Then a stop has to bring its reply.
  void await(const std::function<void(std::function<void()>)>& ask, bool is_needed = true) {
    bool is_done = !is_needed;
    ask([&] { is_done = true; });
    const auto limit = std::chrono::steady_clock::now() + 5s;
    poll_until([&] { return is_done || std::chrono::steady_clock::now() > limit; });
    if (!is_done) {
      run().submit(
          {.work = [](SimulationMaster& master) { return master.steering().stop(""), Attempt<>(); },
           .kind = Job::Kind::stops});
      poll_until([&] { return is_done; });
    }
  }

  std::counting_semaphore<> wakes_{0};
  Supervisor supervisor_{{built_in_registry(), [this] { wakes_.release(); }}, *this};
};

/// Whether it has a result.
bool check_reply(const Json& reply) {
  if (reply.is_array()) {
    return std::count_if(reply.begin(), reply.end(), check_reply) == std::ssize(reply);
  }
  require(reply.is_object() && reply.value("jsonrpc", "") == "2.0", "a reply is JSON-RPC");
  if (reply.contains("error")) {
    require(reply["error"]["code"] != -32603, "no error is internal: " + dump(reply));
  }
  return !reply.contains("error");
}

bool serve_requests(std::string_view lines) {
  // Loading takes as long as a thousand requests.
  static std::unique_ptr<Daemon> daemon;
  if (!daemon || daemon->has_ended()) {
    daemon = std::make_unique<Daemon>();
    std::atexit([] { daemon.reset(); });
  }
  std::istringstream output(daemon->serve(lines));
  bool is_sound = true;
  for (std::string line; std::getline(output, line);) {
    is_sound = check_reply(Json::parse(line, nullptr, false)) && is_sound;
  }
  return is_sound;
}

std::string request(const std::string& method, const std::string& params = "") {
  return R"({"jsonrpc":"2.0","id":1,"method":")" + method + R"(","params":{)" + params + "}}\n";
}

Inputs request_seeds() {
  const auto step = request("step", R"("ticks":2)");
  return {
      '[' + request("status").replace(request("status").size() - 1, 1, "]"),
      request("get", R"("names":["dhs.obc.mode","aocs.rw_x.*"])"),
      request("inject", R"("name":"dhs.obc.mode_cmd","value":1,"at":"50s")"),
      request("peek", R"("name":"dhs.obc.mode_cmd")"),
      request("subscribe", R"("names":"dhs.obc.mode","every":2)") + step + request("unsubscribe"),
      request("parameters.list", R"("names":"eps.b*")") + request("equipment.list"),
      request("services.list") + request("events.list") + request("overruns.list"),
      request("faults.inject", R"("target":"aocs.rw_x.speed","kind":"bias","value":1e3)") + step,
      request("faults.inject", R"("target":"platform.rt5","kind":"no_response","duration":1)"),
      request("faults.list") + request("faults.clear") + request("pause"),
      request("bus.watch", R"("rt":5,"errors":false)") + step,
      request("packets.subscribe") + request("packets.raw", R"("hex":"1801c000")") + step,
      request("packets.send", R"("service":3,"subtype":1,"data":"000900010001000a")") + step,
      request("packets.send", R"("service":20,"subtype":1,"data":"00010001","ack":15)") + step,
      request("packets.set", R"("name":"dhs.obc.target_x","value":0.25)") + step,
      request("bench.hold", R"("name":"a","overruns":1)") +
          request("bench.wait", R"("duration":"100ms")") +
          request("bench.get", R"("names":["dhs.obc.mode"])") +
          request(
              "bench.check",
              R"("conditions":[{"name":"aocs.rw_x.speed","near":0,"tolerance":9}],"within":0.2)"),
  };
}

}  // namespace

Target request_target() {
  return {"request", serve_requests, request_seeds};
}

}  // namespace orrery::fuzz
