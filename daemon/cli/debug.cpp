// The ways to GDB: `orrery debug`, and the --gdb of `run` and `replay`.

#include "daemon/cli/debug.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "daemon/cli/verb.hpp"
#include "orrery/campaign/report.hpp"
#include "orrery/core/text.hpp"
#include "orrery/emulator/emulator_calls.hpp"
#include "orrery/system/pointers_to.hpp"

namespace orrery {
namespace {

/// For what `emulator.debug` gives. A Linux program's libraries are in its own mount namespace, and
/// Orrery takes each of its system calls as a SIGSYS.
std::vector<std::string> gdb_command(const Json& target) {
  if (target.contains("pid")) {
    const int pid = target["pid"];
    return {"gdb",  "-q",
            "-iex", fmt::format("set sysroot /proc/{}/root", pid),
            "-iex", "handle SIGSYS nostop noprint pass",
            "-p",   std::to_string(pid)};
  }
  return {"gdb-multiarch", "-q", target["image"], "-ex",
          "target remote " + target["socket"].get<std::string>()};
}

std::string shell_line(std::vector<std::string> words) {
  std::ranges::transform(words, words.begin(), campaign::shell_word);
  return printable(fmt::to_string(fmt::join(words, " ")));
}

int start_gdb(Client& client, Json params, Output& output) {
  const bool only_prints = params.erase("print") > 0 || output.as_json();
  if (params.erase("keep-armed") > 0) {
    params["keep_armed"] = true;
  }
  const auto target = answer_of(client.call("emulator.debug", params));
  auto command = gdb_command(target);
  if (only_prints) {
    return output.report(target, [&](const Json& /*json*/) { return shell_line(command) + '\n'; });
  }
  const auto words = pointers_to(command);
  execvp(words.front(), words.data());
  throw rpc_error(Error{fmt::format("cannot start {0}: {1}; install the package {0}, or give "
                                    "another GDB the same arguments: {2}",
                                    command.front(), errno_text(), shell_line(command)),
                        Blame::host});
}

}  // namespace

std::optional<GdbStart> GdbStart::of(const Arguments& arguments) {
  const auto refuse = [](const std::string& why) { throw rpc_error(Error{why}); };
  if (!arguments.has(gdb_argument.name)) {
    for (const auto& option : {gdb_at_argument, gdb_emulator_argument, keep_armed_argument}) {
      if (arguments.has(option.name)) {
        refuse(std::string(option.name) + " is for --gdb; add that");
      }
    }
    return std::nullopt;
  }
  GdbStart start;
  start.emulator_ = arguments.has("--emulator") ? arguments.one("--emulator") : "";
  start.arms_ = arguments.has("--arm");
  start.keeps_armed_ = arguments.has(keep_armed_argument.name);
  if (start.arms_ && !start.keeps_armed_) {
    refuse(
        "at a breakpoint, armed outputs would go on with old values; add --keep-armed if that is "
        "safe");
  }
  if (arguments.has("--until")) {
    refuse("with --gdb, give the time as --at");
  }
  if (arguments.has("--at")) {
    start.at_ = SimTime(
        value_or_refuse(parse_duration(arguments.one("--at")).map_error([](const Error& error) {
          return Error{"--at: " + error.message};
        })));
  }
  return start;
}

void GdbStart::start_run(SimulatorProcess& process, const Refused& refused) const {
  auto& run = *process.supervisor().run();
  const auto& simulation = run.master().simulation();
  const auto first = run.master().progress().time;
  const auto at = at_.value_or(first);
  if (const auto emulator = find_emulator(simulation, emulator_); !emulator) {
    return refused({"--gdb: " + emulator.error().message});
  }
  if (at < first || at >= simulation.settings.stop_time) {
    return refused({at < first ? fmt::format("--at: the run begins at {} s", format_seconds(first))
                               : fmt::format("--at: the run ends at {} s",
                                             format_seconds(simulation.settings.stop_time))});
  }
  run.submit({[arms = arms_, at](SimulationMaster& master) {
                return (arms ? master.arm() : Attempt<>()).and_then([&] {
                  return master.steering().run_until(at);
                });
              },
              [*this, &process, refused](const Result<Progress>& outcome) {
                if (has_ended(process.supervisor().run()->master().progress().state)) {
                  process.supervisor().log().write(
                      {Severity::warning, "the run has ended before GDB could attach"});
                } else if (outcome) {
                  await_gdb(process, refused);
                } else {
                  refused({outcome.error().message, Blame::host});
                }
              },
              Job::Kind::halts});
}

void GdbStart::await_gdb(SimulatorProcess& process, const Refused& refused) const {
  auto& run = *process.supervisor().run();
  auto& debugger =
      dynamic_cast<ChildEmulator&>(**find_emulator(run.master().simulation(), emulator_))
          .debugger();
  const auto target = debugger.prepare();
  if (!target) {
    return refused(target.error());
  }
  const Debugger::Wishes wishes{.is_awaited = true, .keeps_armed = keeps_armed_};
  run.submit({[&debugger, wishes](SimulationMaster& master) {
                return debugger.invite(wishes).and_then([&] { return master.steering().start(); });
              },
              [&process, refused, target](const Result<Progress>& outcome) {
                if (!outcome) {
                  return refused({"--gdb: " + outcome.error().message});
                }
                process.supervisor().log().write(
                    {.message = "waiting for GDB; in another terminal, type: " +
                                shell_line(gdb_command(gdb_target_json(*target))),
                     .time = outcome->time});
              }});
}

Subcommand debug_command() {
  return verb("debug", "Attach GDB to the flight software",
              {{"EMULATOR", Argument::Count::optional, "Which computer, if there are several"},
               {"--print", Argument::Count::flag, "Only print the line that starts GDB"},
               keep_armed_argument},
              start_gdb);
}

}  // namespace orrery
