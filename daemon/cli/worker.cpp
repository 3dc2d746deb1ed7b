#include "orrery/worker/worker.hpp"

#include <atomic>
#include <csignal>

#include <fmt/core.h>
#include <unistd.h>

#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/registry.hpp"
#include "orrery/config/read_file.hpp"
#include "orrery/core/text.hpp"
#include "orrery/realtime/priority_guard.hpp"
#include "orrery/rpc/rpc_error.hpp"
#include "orrery/scenario/makeup.hpp"
#include "orrery/scenario/scenario.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> is_stopping{false};

void stop_on_signals() {
  for (const int signal : {SIGTERM, SIGINT}) {
    std::signal(signal, [](int /*signal*/) {
      is_stopping.store(true);
      alarm(1);  // Ends the process if a model never returns.
    });
  }
}

Result<std::unique_ptr<SyncParticipant>> join(Outline& outline,
                                              const ParticipantName& participant) {
  const auto deadline =
      std::chrono::steady_clock::now() + std::min<Duration>(outline.join_timeout, 24h);
  while (std::chrono::steady_clock::now() < deadline && !is_stopping.load()) {
    if (auto joined = outline.sync->join(participant, 50ms); !joined || *joined) {
      return joined;
    }
  }
  if (is_stopping.load()) {
    return nullptr;
  }
  return failure(fmt::format("no master opened the session {} within bench.join_timeout ({})",
                             outline.session.name, format_rounded(outline.join_timeout)),
                 Blame::host);
}

Result<> host(Outline& outline, const std::string& name) {
  std::vector<std::string> names;
  const WorkerItem* own = nullptr;
  for (const auto& item : outline.workers) {
    names.push_back(item.placement.name);
    own = item.placement.name == name ? &item : own;
  }
  if (own == nullptr) {
    return failure("no equipment has the worker " + quoted(name) + did_you_mean(name, names));
  }
  if (outline.session.is_made_up) {
    return failure("a worker attaches by the session's name; set bench.session");
  }

  const auto worker = std::make_unique<Worker>(outline.settings);
  ParticipantName participant{name};
  for (auto& item : outline.equipment) {
    if (item.worker == name) {
      participant.model_id = participant.model_id.empty() ? item.id : participant.model_id;
      worker->offer(std::move(item.model), item.period,
                    own->attaches ? makeup_of(item, built_in_registry()) : Makeup());
    }
  }
  return join(outline, participant).and_then([&](const std::unique_ptr<SyncParticipant>& master) {
    const auto prepare = [&](Notices& notices) {
      return outline.tick_source->prepare_worker(own->placement, notices);
    };
    const auto report_demotions = [&name](Notices& notices) {
      if (auto* guard = PriorityGuard::of_this_thread()) {
        guard->report(name, notices);
      }
    };
    return master ? worker->serve(*master, {prepare, [] { return is_stopping.load(); },
                                            report_demotions, outline.tick_source->clock()})
                  : Result<>();
  });
}

int run_worker(const Arguments& arguments, Output& output) {
  if (!arguments.has("--name")) {
    return output.fail({RpcCode::invalid_params, "say which worker this is, with --name"});
  }
  stop_on_signals();
  allow_many_descriptors();
  const ScenarioSource source{arguments.one("SCENARIO"), arguments.all("--set")};
  if (arguments.has("--text")) {
    auto text = config::read_file(arguments.one("--text"));
    if (!text) {
      return output.fail({RpcCode::invalid_params, "--text: " + text.error().message});
    }
    source.documents->substitute(source.file, std::move(*text));
  }
  Mistakes mistakes;
  auto outline = read_worker_outline(source, built_in_registry(), mistakes);
  if (!outline) {
    return output.fail(rpc_error(mistakes.sorted()));
  }
  const auto name = arguments.one("--name");
  if (const auto hosted = host(*outline, name); !hosted) {
    const auto& [message, blame] = hosted.error();
    return output.fail(rpc_error(Error{fmt::format("worker {}: {}", name, message), blame}));
  }
  return output.report({{"ok", true}}, [](const Json& /*result*/) { return ""; });
}

}  // namespace

Subcommand worker_command() {
  return {"worker",
          "Host a scenario's equipment for a master in another process",
          {scenario_argument,
           {"--name", Argument::Count::optional, "The `worker` of the equipment to host", "NAME"},
           set_argument,
           {"--text", Argument::Count::optional,
            "Read the scenario from here, as if it were at SCENARIO", "FILE"}},
          run_worker};
}

}  // namespace orrery
