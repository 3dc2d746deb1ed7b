// The command that writes a mission's database as XTCE.

#include <fmt/core.h>

#include "daemon/cli/confined.hpp"
#include "daemon/cli/output_file.hpp"
#include "daemon/console_log.hpp"
#include "daemon/registry.hpp"
#include "orrery/core/text.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/packets/command_route.hpp"
#include "orrery/packets/database_file.hpp"
#include "orrery/run_file/run_description.hpp"
#include "orrery/system/child_process.hpp"
#include "orrery/xtce/writer.hpp"

namespace orrery {
namespace {

void check_is_no_source(const Arguments& arguments, const std::vector<SourceFile>& sources) {
  if (const auto checked = check_replaces_no_source("the export", arguments.one("OUT"), sources);
      !checked) {
    throw RpcError{RpcCode::invalid_params, checked.error().message};
  }
}

mission::Database database_at(const Arguments& arguments) {
  const auto path = arguments.one("FILE");
  check_is_no_source(arguments, {{.path = path}});
  auto database = read_database_files(path).and_then(parse_database);
  if (!database) {
    throw RpcError{RpcCode::invalid_params, database.error().describe()};
  }
  return std::move(*database);
}

mission::Database database_of_scenario(const Arguments& arguments) {
  allow_many_descriptors();
  const auto scenario =
      build_scenario({arguments.one("FILE"), arguments.all("--set")}, built_in_registry(),
                     {Purpose::check, sibling_program("orrery")});
  if (!scenario.mistakes.empty()) {
    throw rpc_error(scenario.mistakes.sorted());
  }
  if (scenario.error) {
    throw rpc_error(*scenario.error);
  }
  check_is_no_source(arguments, describe_run(scenario).files);
  const auto& route = *value_or_refuse(find_command_route(
      scenario.master->simulation(), arguments.has("--link") ? arguments.one("--link") : ""));
  if (!route.database) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("{} has no database; give it one, or choose another with --link",
                               quoted(route.id))};
  }
  auto database = *route.database;
  for (auto& container : database.containers) {
    container.crc = !route.crc ? container.crc : container.base ? std::nullopt : route.crc;
  }
  return database;
}

int export_xtce(const Arguments& arguments, Output& output) {
  const bool is_database = is_mission_database(arguments.one("FILE"));
  if (is_database && (arguments.has("--link") || arguments.has("--set"))) {
    throw RpcError{RpcCode::invalid_params, "--link and --set are only for a scenario"};
  }
  const auto database = is_database ? database_at(arguments) : database_of_scenario(arguments);
  OutputFile file(arguments.one("OUT"), arguments.has("--overwrite"), {}, output);
  const auto written = xtce::write(database);
  std::vector<std::string> warnings;
  for (const auto* mistakes : {&database.flaws, &written.omissions}) {
    for (const auto& mistake : *mistakes) {
      ConsoleLog().write({Severity::warning, warnings.emplace_back(mistake.describe())});
    }
  }
  if (const auto done = file.write(written.text); !done) {
    throw rpc_error(done.error());
  }
  file.finish();
  const auto summary = [&](const Json& /*report*/) {
    return fmt::format("wrote {} packets with {} parameters, and {} telecommands, to {}\n",
                       written.packets, written.parameters, written.telecommands,
                       printable(arguments.one("OUT")));
  };
  return file.is_standard_output() ? 0
                                   : output.report({{"file", arguments.one("OUT")},
                                                    {"packets", written.packets},
                                                    {"parameters", written.parameters},
                                                    {"telecommands", written.telecommands},
                                                    {"warnings", warnings}},
                                                   summary);
}

}  // namespace

Subcommand xtce_command() {
  using enum Argument::Count;
  return {"xtce",
          "Write a mission's database as XTCE, for a mission control system",
          {{"FILE", one, "A scenario, an XTCE file or a MIB folder"},
           {"OUT", one, "The file to write; - for standard output"},
           {"--link", optional, "The bus whose database it is; the ground link by default", "ID"},
           set_argument,
           allow_io_argument,
           overwrite_output_argument},
          std::bind_front(run_confined, export_xtce)};
}

}  // namespace orrery
