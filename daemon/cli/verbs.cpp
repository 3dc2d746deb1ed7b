// The operator's verbs. Each is a call on the control socket and a view of its result.

#include <fmt/core.h>

#include "daemon/cli/verb.hpp"
#include "daemon/cli/views.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

using enum Argument::Count;

/// A verb that makes the run go on fails if the run does.
Action advance(std::string_view method) {
  return [=](Client& client, const Json& params, Output& output) {
    const auto status = answer_of(client.call(method, params));
    return output.report(status, view::brief_status,
                         status["state"] == "failed" ? static_cast<int>(Blame::run) : 0);
  };
}

int load_scenario(Client& client, Json params, Output& output) {
  // The daemon has another working directory, and other descriptors.
  const auto path = params["scenario"].get<std::string>();
  if (path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/")) {
    throw RpcError{RpcCode::invalid_params,
                   "the daemon cannot read this command's pipe; save the scenario in a file"};
  }
  params["path"] = path;
  params.erase("scenario");
  for (const auto* file : {"path", "record", "restore"}) {
    if (const auto given = params.value(file, ""); !given.empty()) {
      params[file] = std::filesystem::absolute(given).string();
    }
  }
  return call_and_view("load", view::status)(client, params, output);
}

view::Units units_of(Client& client, const Json& names) {
  view::Units units;
  for (const auto& port : answer_of(client.call("parameters.list", {{"names", names}}))) {
    units.try_emplace(port["name"], port["unit"]);
    units.try_emplace(port["qualified_name"], port["unit"]);
  }
  return units;
}

int get(Client& client, Json params, Output& output) {
  return output.report(answer_of(client.call("get", params)), [&](const Json& values) {
    return view::values(values, units_of(client, params["names"]));
  });
}

std::string describe_sample(const Json& sample, const view::Units& units) {
  auto line = view::cell(sample["time"]) + " s";
  const auto labels = sample.value("labels", Json::object());
  for (const auto& item : sample["values"].items()) {
    const auto& unit = units.at(item.key());
    const Json entry{{"value", item.value()}, {"label", labels.value(item.key(), Json())}};
    line += fmt::format("  {} = {}{}{}", item.key(), view::labelled_cell(entry),
                        unit.empty() ? "" : " ", unit);
  }
  return line;
}

int watch(Client& client, const Json& params, Output& output) {
  return print_feed(client, "subscribe", params, output, [&] {
    return [units = units_of(client, params.value("names", Json()))](const Json& sample) {
      return describe_sample(sample, units);
    };
  });
}

std::string excess(const Json& result) {
  const auto& sentence = result["beyond_limits"];
  return sentence.is_null() ? "" : "warning: " + printable(view::cell(sentence)) + '\n';
}

std::string injected(const Json& result) {
  if (!result["heard"]) {
    return "accepted, but it changes nothing: no equipment has an IN port of that name\n";
  }
  const auto value = printable(view::labelled_cell(result));
  return (result["at"].is_null()
              ? fmt::format("set to {} at {} s, for the next step\n", value,
                            view::cell(result["time"]))
              : fmt::format("will be set to {} at {} s\n", value, view::cell(result["at"]))) +
         excess(result);
}

std::string peeked(const Json& result) {
  const auto who = view::cell(result["source_id"]);
  return printable(fmt::format("{} ({}{}{})", view::labelled_cell(result),
                               view::cell(result["source"]), who.empty() ? "" : ", by " + who,
                               result["pending"] ? ", not yet seen by the model" : "")) +
         '\n';
}

std::string scheduled(const Json& result) {
  return fmt::format("event {}, scheduled at {} s\n", view::cell(result["id"]),
                     view::cell(result["time"]));
}

std::string faulted(const Json& result) {
  return fmt::format("fault {}, from {} s\n", view::cell(result["id"]), view::cell(result["at"])) +
         excess(result);
}

std::string cleared(const Json& result) {
  return fmt::format("{} cleared at {} s\n", view::cell(result["cleared"]),
                     view::cell(result["time"]));
}

std::string done(const Json& result) {
  return fmt::format("done at {} s\n", view::cell(result["time"]));
}

}  // namespace

std::vector<Subcommand> verb_commands() {
  const Argument names{"NAMES", any, "Parameters, exact or with * (quote it); all by default"};
  auto remote_set = set_argument;
  remote_set.help = "Override a key of the scenario; a path starts from the daemon's directory";
  const Argument port{"NAME", one, "An IN port's name, or EQUIPMENT.PORT"};
  const Argument force{"--force", flag, "Let a value beyond the limits reach a real unit"};
  const Argument service{"SERVICE", one, "INSTANCE.name"};
  return {
      verb("status", "Show where the run stands", {}, call_and_view("status", view::status)),
      verb("load", "Load a scenario",
           {scenario_argument,
            remote_set,
            {"--record", optional, "Write a run file", "FILE"},
            {"--restore", optional, "Begin from a checkpoint", "FILE"},
            {"--overwrite", flag, "Replace files that exist"}},
           load_scenario),
      verb("arm", "Let real devices transmit and drive their lines", {},
           call_and_view("arm", view::status)),
      verb("disarm", "Make real outputs safe at once, and pause", {},
           call_and_view("disarm", view::status)),
      verb("start", "Start the run, or resume it", {}, call_and_view("start", view::brief_status)),
      verb("pause", "Hold simulation time still", {}, call_and_view("pause", view::brief_status)),
      verb("step", "Run some ticks, and pause", {{"TICKS", optional, "How many; 1 by default"}},
           advance("step")),
      verb("run-until", "Run up to a simulation time, and pause",
           {{"TIME", one, "Seconds, or with a unit"}}, advance("run_until")),
      verb("speed", "Change the speed of a paced run",
           {{"FACTOR", one, "Simulated seconds per wall second"}},
           call_and_view("speed", view::brief_status)),
      verb("stop", "End the run", {}, call_and_view("stop", view::status)),
      verb("reset", "Go back to the start of the scenario", {},
           call_and_view("reset", view::brief_status)),
      verb("get", "Read parameters, all from one tick", {names}, get),
      verb("set", "Command an IN port",
           {port,
            {"VALUE", one,
             "A value of the port's type, or a label; put -- before one like -.5 or -Infinity"},
            {"--at", optional, "At this simulation time, rather than now", "TIME"},
            force},
           call_and_view("inject", injected)),
      verb("peek", "Show what an IN port holds, and from whom", {port},
           call_and_view("peek", peeked)),
      verb("watch", "Print samples of parameters; with --json, one document a line",
           {names, {"--every", optional, "Ticks between samples", "N"}, count_argument}, watch),
      verb("parameters", "List ports with their units and ranges", {names},
           call_and_view("parameters.list", view::parameters)),
      verb("equipment", "List the models, and what their steps cost", {},
           call_and_view("equipment.list", view::equipment)),
      verb("services", "List the published services", {},
           call_and_view("services.list", view::services)),
      verb("call", "Call a service now", {service}, call_and_view("services.call", done)),
      verb("events", "List the pending events", {}, call_and_view("events.list", view::events)),
      verb("schedule", "Schedule a service",
           {service,
            {"--delta", optional, "From now to the first run; 0 by default", "TIME"},
            {"--cycle", optional, "Between runs; once by default", "TIME"}},
           call_and_view("events.schedule", scheduled)),
      verb("unschedule", "Delete a pending event", {{"ID", one, "As listed by events"}},
           call_and_view("events.delete", done)),
      verb("fault", "Make something go wrong",
           {{"TARGET", one, "A port, BUS.rtN, or BUS for all its terminals"},
            {"KIND", one, "As in a scenario, such as stuck or no_response"},
            {"--line", optional, "On one line only", "A|B"},
            {"--value", optional, "For the kinds that take one", "VALUE"},
            {"--at", optional, "At this simulation time, rather than now", "TIME"},
            {"--duration", optional, "Until it is cleared, by default", "TIME"},
            force},
           call_and_view("faults.inject", faulted)),
      verb("faults", "List the faults that are in force or to come", {},
           call_and_view("faults.list", view::faults)),
      verb("clear", "End a fault", {{"ID", optional, "As listed by faults; all by default"}},
           call_and_view("faults.clear", cleared)),
  };
}

}  // namespace orrery
