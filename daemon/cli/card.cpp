// The commands that work on a MIL-STD-1553 card without a scenario.

#include <fmt/core.h>

#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/cli/views.hpp"
#include "orrery/card/card_keys.hpp"
#include "orrery/card/self_test.hpp"
#include "orrery/core/handle.hpp"
#include "orrery/core/text.hpp"
#include "orrery/realtime/system_clock.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

using mil1553::ChosenCard;

unsigned card_number(const Arguments& arguments, std::string_view option, unsigned least,
                     unsigned most) {
  const auto number =
      arguments.has(option) ? parse_integer(arguments.one(option)).value_or(-1) : least;
  if (number < least || number > most) {
    throw rpc_error(Error{fmt::format("{} takes a number from {} to {}", option, least, most)});
  }
  return static_cast<unsigned>(number);
}

ChosenCard aim_card_named_by(const Arguments& arguments) {
  mil1553::aim::Options options{
      .board = card_number(arguments, "--board", 0, mil1553::aim::last_board),
      .channel = card_number(arguments, "--channel", 1, mil1553::aim::last_channel)};
  if (arguments.has("--library")) {
    options.library = arguments.one("--library");
  }
  return mil1553::choose_aim_card(options);
}

Result<ChosenCard> plugin_card_named_by(const Arguments& arguments) {
  mil1553::PluginOptions options;
  for (const auto& option : arguments.all("--option")) {
    const auto sign = option.find('=');
    if (sign == 0 || sign == std::string::npos) {
      return failure("--option takes KEY=VALUE, not " + quoted(option));
    }
    options.emplace_back(option.substr(0, sign), option.substr(sign + 1));
  }
  return mil1553::choose_plugin_card(arguments.one("--card"), std::move(options));
}

Result<ChosenCard> card_named_by(const Arguments& arguments) {
  const auto name = arguments.has("--card") ? arguments.one("--card") : "aim";
  const bool is_plugin = name.find_first_of("./") != std::string::npos;
  if (!is_plugin && name != "aim" && name != "virtual") {
    return failure("--card takes aim, virtual or a plug-in's file, not " + quoted(name));
  }
  if (name != "aim" &&
      (arguments.has("--board") || arguments.has("--channel") || arguments.has("--library"))) {
    return failure("--board, --channel and --library are for an AIM card");
  }
  if (is_plugin) {
    return plugin_card_named_by(arguments);
  }
  if (arguments.has("--option")) {
    return failure("--option is for a plug-in");
  }
  return name == "aim" ? aim_card_named_by(arguments) : mil1553::choose_virtual_card();
}

std::string describe_self_test(const Json& report) {
  Table table;
  for (const auto& check : report["checks"]) {
    table.add({check["ok"] ? "ok" : "FAILED", view::cell(check["line"]), view::cell(check["name"]),
               check["ok"] ? "" : view::cell(check["problem"])});
  }
  return fmt::format("{}\nThe {} {} its self-test on the internal loop.\n", table.text(),
                     view::cell(report["card"]), report["ok"] ? "passed" : "FAILED");
}

int run_self_test(const Arguments& arguments, Output& output) {
  const auto chosen = value_or_refuse(card_named_by(arguments));
  SystemClock clock;
  const auto checks = value_or_refuse(mil1553::self_test(*chosen.card, clock));
  bool has_passed = true;
  auto rows = Json::array();
  for (const auto& [name, line, problem] : checks) {
    has_passed = has_passed && problem.empty();
    rows.push_back({{"name", name},
                    {"line", mil1553::line_names.at(index_of(line))},
                    {"ok", problem.empty()},
                    {"problem", problem.empty() ? Json() : Json(problem)}});
  }
  return output.report({{"ok", has_passed}, {"card", chosen.name}, {"checks", rows}},
                       describe_self_test, has_passed ? 0 : static_cast<int>(Blame::run));
}

}  // namespace

std::vector<Subcommand> card_commands() {
  using enum Argument::Count;
  return {{"bus selftest",
           "Test a MIL-STD-1553 card on its internal loop, without driving the wire",
           {{"--card", optional, "aim (the default), virtual, or a plug-in's file", "CARD"},
            {"--board", optional, "The AIM board, counted from 0", "N"},
            {"--channel", optional, "The board's channel, counted from 1", "N"},
            {"--library", optional, "AIM's library, if it is not installed", "FILE"},
            {"--option", any, "An option for a plug-in", "KEY=VALUE"}},
           run_self_test}};
}

}  // namespace orrery
