// orrery encode

#include <fmt/format.h>

#include "daemon/cli/database_arguments.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/console_log.hpp"
#include "orrery/core/text.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/encoder.hpp"
#include "orrery/rpc/rpc_error.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery {
namespace {

/// What may be typed for it: "IDLE or TORQUE", "a number, -0.5 to 0.5 Nm".
std::string values_of_argument(const mission::Parameter& parameter) {
  constexpr std::array<std::string_view, 4> kinds{"a number", "true or false", "a text",
                                                  "bytes in hexadecimal"};
  std::vector<std::string> choices;
  for (const auto& label : parameter.labels) {
    choices.push_back(label.text);
  }
  if (!choices.empty()) {
    return fmt::format("{}", fmt::join(choices, " | "));
  }
  for (const auto& [low, high] : parameter.valid) {
    choices.push_back(low == high ? format_real(low)
                                  : format_real(low) + " to " + format_real(high));
  }
  return fmt::format("{}{}{}{}{}", kinds[index_of(parameter.kind)],
                     parameter.unit.empty() ? "" : " in ", parameter.unit,
                     choices.empty()           ? ""
                     : parameter.are_valid_raw ? ", raw "
                                               : ", ",
                     fmt::join(choices, " or "));
}

Json default_of_argument(const mission::Parameter& parameter) {
  if (!parameter.initial) {
    return {};
  }
  if (const auto* bytes = std::get_if<std::string>(&*parameter.initial)) {
    return parameter.kind == mission::Parameter::Kind::blob ? in_hexadecimal(*bytes) : *bytes;
  }
  const auto& number = std::get<Number>(*parameter.initial);
  if (const auto* label = parameter.labels.text_of(integer_of(number).value)) {
    return *label;
  }
  const auto text = std::visit([](auto each) { return fmt::format("{}", each); }, number);
  return parameter.is_initial_raw && !parameter.encoding.is_integer() ? "raw " + text : text;
}

Json command_json(const mission::Database& database, mission::ContainerId command) {
  auto arguments = Json::array();
  for (const auto& field : mission::fields_of(database, command)) {
    if (const auto& parameter = database[field.parameter]; !field.is_fixed) {
      arguments.push_back(object_of({{"name", field.name},
                                     {"description", parameter.description},
                                     {"takes", values_of_argument(parameter)},
                                     {"list", field.is_list},
                                     {"default", default_of_argument(parameter)}}));
    }
  }
  const auto encoder = mission::Encoder::make(database, command);
  return object_of({{"name", database[command].name},
                    {"path", database[command].path},
                    {"description", database[command].description},
                    {"arguments", std::move(arguments)},
                    {"flaw", encoder ? Json() : Json(encoder.error().message)}});
}

std::string command_words(const Json& command) {
  const std::string description = command["description"];
  auto words = printable(command["name"].get<std::string>() +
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

int list_commands(const mission::Database& database, mission::Direction direction,
                  const std::string& pattern, Output& output) {
  auto commands = Json::array();
  for (const auto command : mission::packets_of(database, direction)) {
    if (matches(pattern, database[command].name)) {
      commands.push_back(command_json(database, command));
    }
  }
  if (commands.empty()) {
    throw rpc_error(Error{"the database has no command" +
                          (pattern == "*" ? "" : " whose name fits " + quoted(pattern))});
  }
  return output.report(object_of({{"commands", std::move(commands)}}), [](const Json& result) {
    std::string words;
    for (const auto& command : result["commands"]) {
      words += command_words(command);
    }
    return words;
  });
}

/// Commas part the items of a list, unless they can be part of an item.
Result<mission::Arguments> typed_arguments(const mission::Database& database,
                                           mission::ContainerId command,
                                           const std::vector<std::string>& words) {
  const auto fields = mission::fields_of(database, command);
  mission::Arguments typed;
  for (const std::string_view word : words) {
    const auto equals = word.find('=');
    if (equals == std::string_view::npos) {
      return failure("expected NAME=VALUE, not " + quoted(word));
    }
    const std::string name(word.substr(0, equals));
    auto value = word.substr(equals + 1);
    const bool is_split = std::ranges::any_of(fields, [&](const mission::Field& field) {
      const auto& parameter = database[field.parameter];
      return (name == field.name || name == field.name + ".raw") && field.is_list &&
             parameter.kind != mission::Parameter::Kind::text && !parameter.labels.value_of(value);
    });
    auto& items = typed[name];
    for (std::size_t comma = 0; is_split && (comma = value.find(',')) != std::string_view::npos;) {
      items.emplace_back(value.substr(0, comma));
      value.remove_prefix(comma + 1);
    }
    if (!is_split || equals + 1 < word.size()) {
      items.emplace_back(value);
    }
  }
  return typed;
}

int encode_packet(const Arguments& arguments, Output& output) {
  using enum mission::Direction;
  const auto direction = arguments.has("--telemetry") ? telemetry : telecommand;
  const auto crc = packet_crc_of(arguments);
  const auto sequence = static_cast<std::uint16_t>(number_up_to(16'383, "--sequence", arguments));
  const auto database = mission_database_of(arguments);
  const auto name = arguments.has("COMMAND") ? arguments.one("COMMAND") : "*";
  if (name.find('*') != std::string::npos && !arguments.has("ARGUMENT")) {
    return list_commands(database, direction, name, output);
  }
  const auto command = mission::find_container(database, direction, name);
  if (!command) {
    const auto status = output.fail(rpc_error(command.error()));
    ConsoleLog().write({.message = "without a command, orrery encode lists them all"});
    return status;
  }
  const auto bytes = typed_arguments(database, *command, arguments.all("ARGUMENT"))
                         .and_then([&](const auto& typed) {
                           return mission::encode_command(database, *command, typed, crc);
                         });
  if (!bytes) {
    const auto status = output.fail(rpc_error(bytes.error()));
    if (const auto usage = command_json(database, *command); usage["flaw"].is_null()) {
      fmt::print(stderr, "{}", command_words(usage));
    }
    return status;
  }
  auto how = mission::finish_of(database, *command, crc);
  how.sequence = sequence;
  if (arguments.has("--sequence") && !how.is_space_packet) {
    throw rpc_error(
        Error{"--sequence: " + quoted(name) + " is no space packet, so it has no count"});
  }
  auto packet = *bytes + std::string(2, '\0');
  packet.resize(mission::finish(packet, bytes->size(), how));
  return output.report(
      object_of({{"name", database[*command].name},
                 {"hex", in_hexadecimal(*bytes)},
                 {"packet", in_hexadecimal(packet)}}),
      [](const Json& result) { return result["packet"].get<std::string>() + '\n'; });
}

}  // namespace

Subcommand encode_command() {
  using enum Argument::Count;
  return {"encode",
          "Print the packet of a telecommand, or list the telecommands of a database",
          {{"COMMAND", optional, "Its name. Without it, or with a * in it, commands are listed"},
           {"ARGUMENT", any, "NAME=VALUE; a list is NAME=1,2 and a raw value NAME.raw=VALUE"},
           {"--database", one, "The XTCE file or the MIB folder", "PATH"},
           {"--sequence", optional, "The packet's sequence count", "N"},
           crc_argument,
           {"--telemetry", flag, "Make a packet of telemetry instead"}},
          encode_packet};
}

}  // namespace orrery
