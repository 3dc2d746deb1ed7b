#include "daemon/cli/database_arguments.hpp"

#include <fmt/format.h>

#include "daemon/cli/table.hpp"
#include "orrery/core/text.hpp"
#include "orrery/packets/database_file.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {

mission::Database mission_database_of(const Arguments& arguments) {
  auto database = read_database_files(arguments.one("--database")).and_then(parse_database);
  if (!database) {
    throw rpc_error(std::vector{database.error()});
  }
  return std::move(*database);
}

std::optional<mission::PacketCrc> packet_crc_of(const Arguments& arguments) {
  if (!arguments.has("--crc")) {
    return std::nullopt;
  }
  const auto& names = mission::packet_crc_names;
  const auto* found = std::ranges::find(names, arguments.one("--crc"));
  if (found == names.end()) {
    throw rpc_error(Error{fmt::format("--crc: expected one of {}, not {}", fmt::join(names, ", "),
                                      quoted(arguments.one("--crc")))});
  }
  return static_cast<mission::PacketCrc>(found - names.begin());
}

std::size_t number_up_to(std::size_t most, std::string_view option, const Arguments& arguments) {
  const auto number = parse_integer(arguments.has(option) ? arguments.one(option) : "0");
  if (!number || *number < 0 || std::cmp_greater(*number, most)) {
    throw rpc_error(Error{fmt::format("{}: expected a whole number from 0 to {}, not {}", option,
                                      most, quoted(arguments.one(option)))});
  }
  return static_cast<std::size_t>(*number);
}

mission::Arguments named_values(const std::vector<std::string>& words) {
  mission::Arguments values;
  for (const auto& word : words) {
    const auto equals = word.find('=');
    if (equals == std::string::npos) {
      throw rpc_error(Error{"expected NAME=VALUE, not " + quoted(word)});
    }
    values[word.substr(0, equals)].push_back(word.substr(equals + 1));
  }
  return values;
}

std::string describe_command(const Json& command) {
  const std::string description = command["description"];
  auto words =
      printable(command["name"].get<std::string>() +
                (command.contains("link") ? " (" + command["link"].get<std::string>() + ')' : "") +
                (description.empty() ? "" : ": " + description)) +
      '\n';
  if (!command["flaw"].is_null()) {
    return words + "  cannot be sent: " + printable(command["flaw"].get<std::string>()) + '\n';
  }
  Table table;
  for (const auto& argument : command["arguments"]) {
    const auto& initial = argument["default"];
    table.add({"", argument["name"],
               (argument["list"].get<bool>() ? "a list, each " : "") +
                   argument["takes"].get<std::string>(),
               initial.is_null() ? "" : "default " + initial.get<std::string>(),
               argument["description"]});
  }
  return words + table.text();
}

std::string describe_commands(const Json& list) {
  std::string words;
  for (const auto& command : list["commands"]) {
    words += describe_command(command);
  }
  return words;
}

}  // namespace orrery
