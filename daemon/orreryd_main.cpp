#include <CLI/CLI.hpp>

#include "daemon/service.hpp"

int main(int argc, char** argv) try {
  orrery::ServiceOptions options;
  auto& first_run = options.first_run;
  std::string scenario_file;
  std::string mode = "660";

  CLI::App app("Orrery's simulator service. Steer it with the orrery command.", "orreryd");
  app.set_version_flag("--version", "orreryd " ORRERY_VERSION);
  auto* scenario = app.add_option("SCENARIO", scenario_file, "Load this, and stand by");
  auto* start = app.add_flag("--start", options.start, "Start the run at once")->needs(scenario);
  app.add_flag("--arm", options.arm, "Arm the bench for that run")->needs(start);
  app.add_option("--set", first_run.source.overrides, "Override a key of the scenario")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->needs(scenario);
  const auto add_file = [&](const char* name, auto& path, const char* help) {
    app.add_option_function<std::string>(
           name, [&path](const auto& text) { path = text; }, help)
        ->type_name("FILE")
        ->needs(scenario);
  };
  add_file("--record", first_run.record, "Write that run's file here, whatever its size");
  add_file("--restore", first_run.restore, "Begin that run from a checkpoint");
  app.add_flag("--overwrite", first_run.overwrite, "Let the files that it writes replace others")
      ->needs(scenario);
  app.add_flag("--allow-io", options.allows_io,
               "Let a restore by replay reach devices and the network");
  app.add_option("--socket", options.socket, "Listen here, unless systemd passes a socket")
      ->type_name("PATH")
      ->envname("ORRERY_SOCKET")
      ->capture_default_str();
  app.add_option("--socket-mode", mode, "Who may connect, in octal")
      ->type_name("MODE")
      ->capture_default_str()
      ->check([](const std::string& text) {
        const bool is_octal = text.find_first_not_of("01234567") == std::string::npos;
        return is_octal && (text.size() == 3 || text.size() == 4) ? "" : "write it like 660";
      });
  app.add_option("--socket-group", options.access.group, "The socket's group")->type_name("GROUP");
  app.add_option("--state-dir", options.state_directory, "Keep run files and the last summary here")
      ->type_name("DIR")
      ->envname("STATE_DIRECTORY");
  app.add_option_function<std::string>(
         "--record-budget",
         [&](const std::string& text) {
           const auto budget = orrery::parse_budget(text);
           options.record_budget =
               budget ? *budget
                      : throw CLI::ValidationError("--record-budget", budget.error().message);
         },
         "What those run files may take in all; 0 keeps none")
      ->type_name("SIZE")
      ->default_str("2GiB");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(orrery::Blame::input);
  }
  first_run.source.file = scenario_file;
  options.access.mode = static_cast<unsigned>(std::stoul(mode, nullptr, 8));
  return orrery::run_service(options);
} catch (const std::exception& exception) {
  std::cerr << "error: " << exception.what() << '\n';
  return static_cast<int>(orrery::Blame::host);
}
