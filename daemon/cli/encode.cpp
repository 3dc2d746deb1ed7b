// orrery encode

#include <fmt/format.h>

#include "daemon/cli/database_arguments.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/console_log.hpp"
#include "orrery/core/text.hpp"
#include "orrery/ground_module/command_json.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/encoder.hpp"
#include "orrery/packets/typed_arguments.hpp"
#include "orrery/rpc/rpc_error.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery {
namespace {

int list_commands(const mission::Database& database, mission::Direction direction,
                  const std::string& pattern, Output& output) {
  auto commands = commands_json(database, direction, pattern);
  if (commands.empty()) {
    throw rpc_error(Error{"the database has no command" +
                          (pattern == "*" ? "" : " whose name fits " + quoted(pattern))});
  }
  return output.report(object_of({{"commands", std::move(commands)}}), describe_commands);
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
  const auto bytes = encode_typed(database, *command, named_values(arguments.all("ARGUMENT")), crc);
  if (!bytes) {
    const auto status = output.fail(rpc_error(bytes.error()));
    if (const auto usage = command_json(database, *command); usage["flaw"].is_null()) {
      fmt::print(stderr, "{}", describe_command(usage));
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
