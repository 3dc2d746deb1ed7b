#include <CLI/CLI.hpp>

#include "daemon/cli/completion.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/crash_guard.hpp"
#include "orrery/core/text.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

constexpr int bad_usage = static_cast<int>(Blame::input);

constexpr std::array<Argument, 2> common_options{
    {{"--json", Argument::Count::flag, "Print one JSON document"},
     {"--socket", Argument::Count::optional,
      "The control socket. Commands for a running daemon default to $ORRERY_SOCKET, else the "
      "service's",
      "PATH"}}};

void declare(CLI::App& app, const Argument& argument, Arguments& given) {
  auto& values = given[argument.name];
  if (argument.count == Argument::Count::flag) {
    app.add_flag_callback(
        std::string(argument.name), [&values] { values = {"true"}; }, std::string(argument.help));
    return;
  }
  auto* option = app.add_option(std::string(argument.name), values, std::string(argument.help));
  option->type_name(std::string(argument.placeholder))
      ->required(argument.count == Argument::Count::one);
  if (argument.count != Argument::Count::any) {
    option->expected(1);
  }
  // Otherwise an option would swallow the positional arguments after it.
  if (argument.count != Argument::Count::any || argument.name.starts_with('-')) {
    option->allow_extra_args(false);
  }
}

std::vector<Subcommand> all_commands() {
  std::vector<Subcommand> commands{run_command(),    check_command(), decode_command(),
                                   encode_command(), xtce_command(),  doctor_command(),
                                   worker_command(), debug_command()};
  for (auto more :
       {campaign_commands(), replay_commands(), run_file_commands(), trace_commands(),
        console_commands(), bus_commands(), card_commands(), fmu_commands(), verb_commands(),
        emulator_commands(), packet_commands(), checkpoint_commands()}) {
    std::ranges::move(more, std::back_inserter(commands));
  }
  return commands;
}

/// The first words of the commands that have two.
const std::map<std::string, std::string> families{
    {"bus", "Watch a bus, send on it, read a recording, test a card"},
    {"checkpoint", "Save a run, and go back to where it was"},
    {"emulator", "Look into the flight computers"},
    {"fmu", "Look into a supplier's FMU"},
    {"packet", "Send telecommands, and watch telemetry"}};

CLI::App& add_parser(CLI::App& app, const Subcommand& command) {
  const std::string group = command.needs_daemon ? "Commands for a running daemon" : "Commands";
  auto* parent = &app;
  std::string name(command.name);
  if (const auto space = name.find(' '); space != std::string::npos) {
    const auto& [family, summary] = *families.find(name.substr(0, space));
    const auto known = app.get_subcommands(
        [&, &wanted = family](const CLI::App* parser) { return parser->get_name() == wanted; });
    parent = known.empty() ? app.add_subcommand(family, summary)->group(group) : known.front();
    if (!command.needs_daemon) {
      parent->group(group);
    }
    parent->require_subcommand(0, 1);
    name.erase(0, space + 1);
  }
  return *parent->add_subcommand(name, std::string(command.summary))->group(group);
}

/// The program, a family or a command: as far as the command line goes.
CLI::App& chosen_in(CLI::App& app) {
  return app.get_subcommands().empty() ? app : chosen_in(*app.get_subcommands().front());
}

/// Words that people try, which are too far from the command's name to be taken for a slip.
const std::map<std::string, std::string> synonyms{{"inject", "set"}, {"resume", "start"}};

void report_unknown_command(CLI::App& parent, const std::string& word) {
  std::vector<std::string> names;
  for (const auto* parser : parent.get_subcommands({})) {
    names.push_back(parser->get_name());
  }
  const auto hint = did_you_mean(synonyms.contains(word) ? synonyms.at(word) : word, names);
  const auto family = parent.get_parent() != nullptr ? parent.get_name() + ' ' : "";
  std::cerr << "error: there is no command " << quoted(family + word)
            << (hint.empty() ? "; see orrery " + family + "--help" : hint) << '\n';
}

int run_program(int argc, char** argv) {
  const auto commands = all_commands();
  // The shells' scripts ask this of a line that is unfinished, which no parser would take.
  if (argc > 1 && std::string_view(argv[1]) == "--complete") {
    const std::vector<std::string> words(argv + 2, argv + argc);
    for (const auto& word : completions(words, commands, common_options)) {
      std::cout << word << '\n';
    }
    return 0;
  }

  CLI::App app("Orrery, a real-time hardware-in-the-loop spacecraft simulator.", "orrery");
  app.set_version_flag("--version", "orrery " ORRERY_VERSION);
  app.require_subcommand(0, 1);
  Arguments given;
  const auto declare_common = [&](CLI::App& target) {
    for (const auto& option : common_options) {
      declare(target, option, given);
    }
  };
  declare_common(app);
  std::map<const CLI::App*, const Subcommand*> command_of;
  for (const auto& command : commands) {
    auto& parser = add_parser(app, command);
    command_of[&parser] = &command;
    for (const auto& argument : command.arguments) {
      declare(parser, argument, given);
    }
    declare_common(parser);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    auto& chosen = chosen_in(app);
    if (!command_of.contains(&chosen) && !chosen.remaining().empty() &&
        error.get_exit_code() != 0) {
      report_unknown_command(chosen, chosen.remaining().front());
      return bad_usage;
    }
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  const auto command = command_of.find(&chosen_in(app));
  if (command == command_of.end()) {
    std::cerr << app.help();
    return bad_usage;
  }
  Output output(given.has("--json"));
  try {
    return command->second->run(given, output);
  } catch (const RpcError& error) {
    return output.fail(error);
  }
}

}  // namespace
}  // namespace orrery

int main(int argc, char** argv) try {
  orrery::guard_against_crashes();
  return orrery::run_program(argc, argv);
} catch (const std::exception& exception) {
  std::cerr << "error: " << exception.what() << '\n';
  return static_cast<int>(orrery::Blame::host);
}
