// The commands for the flight computers.

#include <fmt/core.h>

#include "daemon/cli/table.hpp"
#include "daemon/cli/verb.hpp"
#include "daemon/cli/views.hpp"

namespace orrery {
namespace {

constexpr Argument emulator_argument{"--emulator", Argument::Count::optional,
                                     "Which computer, if there are several", "ID"};

std::string describe_emulators(const Json& statuses) {
  Table table({"ID", "TYPE", "STATE", "TIME"});
  for (const auto& status : statuses) {
    table.add({view::cell(status["id"]), view::cell(status["type"]), view::cell(status["state"]),
               view::cell(status["processor_time"])});
  }
  return statuses.empty() ? "the scenario has no emulator\n" : table.text();
}

std::string describe_emulator(const Json& status) {
  Table table;
  table.add({"id", view::cell(status["id"])});
  table.add({"type", view::cell(status["type"])});
  table.add({"state", view::cell(status["state"])});
  table.add({"processor time", view::cell(status["processor_time"]) + " s"});
  table.add({"stops", view::cell(status["stops"])});
  table.add({"register accesses", view::cell(status["accesses"])});
  table.add({"worst overshoot", view::cell(status["worst_overshoot_ns"]) + " ns"});
  return table.text();
}

int print_console(Client& client, const Json& params, Output& output) {
  return print_feed(client, "emulator.console", params, output, [] {
    return [](const Json& line) {
      return fmt::format("[{} s] {}", view::cell(line["time"]), line["text"].get<std::string>());
    };
  });
}

std::string remark_on_state(const Json& reading) {
  return reading["state"] == "running"
             ? ""
             : "(the computer's state is: " + view::cell(reading["state"]) + ")\n";
}

/// Four words to a line.
std::string describe_memory(const Json& memory) {
  const auto digits = memory["data"].get<std::string>();
  std::string text;
  for (std::size_t line = 0; line < digits.size(); line += 32) {
    text += fmt::format("{:#010x} ", memory["address"].get<std::uint64_t>() + line / 2);
    for (auto word = line; word < std::min(line + 32, digits.size()); word += 8) {
      text += ' ' + digits.substr(word, 8);
    }
    text += '\n';
  }
  return text + remark_on_state(memory);
}

std::string describe_variable(const Json& variable) {
  const auto& value = variable["value"];
  const bool is_bare = value.is_string() && variable["shape"] != "text";
  return (is_bare ? value.get<std::string>() : dump(value)) +
         (variable["type"].is_null() ? "\n(bytes of no known type; build with -g, or give --type)\n"
                                     : "\n") +
         remark_on_state(variable);
}

/// No name begins with a digit or a sign.
int print_memory(Client& client, Json params, Output& output) {
  const std::string place = params["address"];
  if (place.find_first_of("0123456789+-") == 0) {
    return call_and_view("emulator.read", describe_memory)(client, std::move(params), output);
  }
  params.erase("address");
  params["name"] = place;
  return call_and_view("emulator.variable", describe_variable)(client, std::move(params), output);
}

}  // namespace

std::vector<Subcommand> emulator_commands() {
  return {
      verb("emulator list", "List the flight computers and their states", {},
           call_and_view("emulator.list", describe_emulators)),
      verb("emulator status", "Show how closely a computer follows simulation time",
           {emulator_argument}, call_and_view("emulator.status", describe_emulator)),
      verb("emulator console", "Print what the flight software prints, line by line",
           {count_argument, emulator_argument}, print_console),
      verb(
          "emulator read", "Print a computer's memory, or a variable of its program",
          {{"ADDRESS", Argument::Count::one, "Such as 0x40000000, or a name such as state.mode"},
           {"SIZE", Argument::Count::optional, "At an address, in bytes; 4 by default"},
           {"--type", Argument::Count::optional, "Read a variable as this, such as uint16", "TYPE"},
           emulator_argument},
          print_memory),
  };
}

}  // namespace orrery
