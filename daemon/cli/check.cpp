#include <algorithm>

#include <fmt/format.h>

#include "daemon/cli/confined.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/cli/views.hpp"
#include "daemon/console_log.hpp"
#include "daemon/registry.hpp"
#include "orrery/core/text.hpp"
#include "orrery/emulator/child_emulator.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/system/child_process.hpp"

namespace orrery {
namespace {

std::string endpoint(const Json& end) {
  return view::cell(end["equipment"]) + '.' + view::cell(end["port"]);
}

std::string describe_wires(const Json& wires) {
  const auto converts = [](const Json& wire) { return !wire["conversion"].is_null(); };
  Table table({"WIRE FROM", "TO", std::ranges::any_of(wires, converts) ? "CONVERTS" : ""});
  for (const auto& wire : wires) {
    table.add({endpoint(wire["from"]), endpoint(wire["to"]),
               converts(wire)
                   ? fmt::format("{} to {}: {}", view::cell(wire["from"]["unit"]),
                                 view::cell(wire["to"]["unit"]), view::cell(wire["conversion"]))
                   : ""});
  }
  return table.text();
}

std::string describe_frames(const Json& bus) {
  const auto time = [](const Json& seconds) {
    return format_rounded(parse_duration(view::cell(seconds)).value_or(Duration()));
  };
  const auto percent = [](double load) { return fmt::format("{:.1f}%", 100 * load); };
  Table table({"BUS", "FRAME", "LENGTH", "MESSAGES", "BUSY", "LOAD", "WITH RETRIES"});
  for (const auto& frame : bus["frames"]) {
    table.add({view::cell(bus["id"]), view::cell(frame["name"]), time(frame["length"]),
               view::cell(frame["messages"]), time(frame["busy"]), percent(frame["load"]),
               percent(frame["worst_load"])});
  }
  return table.text();
}

/// An emulator that this host lacks is no mistake in the scenario, so it is a note.
void add_emulator(Json& report, const ChildEmulator& emulator) {
  const auto plan = emulator.plan();
  report["emulators"].push_back({{"id", emulator.id()},
                                 {"type", emulator.status().type},
                                 {"image", plan.image.string()},
                                 {"memory", plan.memory.empty() ? Json() : Json(plan.memory)},
                                 {"registers", plan.registers},
                                 {"joins", emulator.joins().names()}});
  if (!plan.is_installed) {
    report["notes"].push_back(plan.is_installed.error().message);
  }
}

std::string describe_emulator_plan(const Json& emulator) {
  auto text = fmt::format("{}: {} runs {}\n", view::cell(emulator["id"]),
                          emulator["memory"].is_null() ? view::cell(emulator["type"])
                                                       : "the " + view::cell(emulator["type"]),
                          printable(view::cell(emulator["image"])));
  if (!emulator["memory"].is_null()) {
    const auto registers = emulator["registers"].get<std::vector<std::string>>();
    text += fmt::format("  {}{}{}\n", view::cell(emulator["memory"]),
                        registers.empty() ? "" : "; registers at ", fmt::join(registers, ", "));
  }
  for (const auto& join : emulator["joins"]) {
    text += "  " + printable(view::cell(join)) + '\n';
  }
  return text;
}

std::string describe_check(const Json& report) {
  if (!report["ok"]) {
    return "";
  }
  const auto& stop_time = report["stop_time"];
  auto text = fmt::format(
      "{} is sound: dt {} s, {}, {} in the command schedule, an SRDB of {} TM and {} TC\n",
      printable(view::cell(report["name"])), view::cell(report["dt"]),
      stop_time.is_null() ? "no stop time" : "stop at " + view::cell(stop_time) + " s",
      view::cell(report["commands"]), view::cell(report["srdb"]["tm"]),
      view::cell(report["srdb"]["tc"]));
  if (!report["equipment"].empty()) {
    text += '\n' + view::equipment(report["equipment"]);
  }
  if (!report["wires"].empty()) {
    text += '\n' + describe_wires(report["wires"]);
  }
  for (const auto& bus : report["buses"]) {
    text += bus["frames"].empty() ? "" : '\n' + describe_frames(bus);
  }
  for (const auto& emulator : report["emulators"]) {
    text += '\n' + describe_emulator_plan(emulator);
  }
  for (const auto& device : report["hardware"]) {
    text += "\nreal hardware: " + printable(view::cell(device["name"])) +
            (device["has_outputs"] ? ", which has to be armed\n" : "\n");
  }
  text += report["notes"].empty() ? "" : "\n";
  for (const auto& note : report["notes"]) {
    text += "note: " + printable(view::cell(note)) + '\n';
  }
  return text;
}

int check(const Arguments& arguments, Output& output) {
  allow_many_descriptors();
  const auto scenario =
      build_scenario({arguments.one("SCENARIO"), arguments.all("--set")}, built_in_registry(),
                     {Purpose::check, sibling_program("orrery")});
  ConsoleLog log;
  if (scenario.master) {
    log_notices(scenario.master->simulation().notices, log);
  }
  if (scenario.mistakes.empty() && scenario.error) {
    return output.fail(rpc_error(*scenario.error));
  }
  for (const auto& mistake : scenario.mistakes.sorted()) {
    log.write({.message = mistake.describe()});
  }
  auto report = check_json(scenario);
  if (scenario.is_sound()) {
    report["emulators"] = Json::array();
    for (const auto* emulator : scenario.master->simulation().emulators) {
      add_emulator(report, dynamic_cast<const ChildEmulator&>(*emulator));
    }
    if (report["emulators"].size() == 1) {
      report["emulator"] = report["emulators"][0];
    }
  }
  return output.report(report, describe_check,
                       scenario.mistakes.empty() ? 0 : static_cast<int>(Blame::input));
}

}  // namespace

Subcommand check_command() {
  return {"check",
          "Find every mistake in a scenario, without touching hardware",
          {scenario_argument, set_argument, allow_io_argument},
          std::bind_front(run_confined, check)};
}

}  // namespace orrery
