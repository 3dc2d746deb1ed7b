// orrery decode

#include <fmt/core.h>

#include "daemon/cli/database_arguments.hpp"
#include "daemon/cli/decode_report.hpp"
#include "orrery/packets/database_file.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

int decode_file(const Arguments& arguments, Output& output) {
  const auto database = arguments.one("--database");
  const bool has_packets = is_mission_database(database);
  if (has_packets && arguments.has("--interface")) {
    throw rpc_error(Error{"--interface is for a candump log with a DBC file"});
  }
  for (const auto* option : {"--root", "--skip", "--crc", "--telecommands"}) {
    if (std::error_code unknown;
        !has_packets && arguments.has(option) && std::filesystem::exists(database, unknown)) {
      throw rpc_error(Error{fmt::format(
          "{} is for packets, and {} is neither an XTCE file nor a MIB folder", option, database)});
    }
  }
  return has_packets ? decode_packets(arguments, output) : decode_log(arguments, output);
}

}  // namespace

Subcommand decode_command() {
  using enum Argument::Count;
  return {"decode",
          "Print the values in a file of packets, or in a candump log",
          {{"FILE", one, "The packets or the log; - is standard input"},
           {"--database", one, "The XTCE file, the MIB folder or the DBC file", "PATH"},
           {"--name", any, "Only the packets or messages of this name; * stands for any characters",
            "NAME"},
           {"--summary", flag, "Print only the counts, by name and outcome"},
           {"--csv", flag, "Print a table, with a column for each parameter"},
           {"--raw", flag, "Print raw values in place of engineering values"},
           {"--root", optional, "The container that each packet begins with", "CONTAINER"},
           {"--skip", optional, "Pass over this many bytes before each packet", "BYTES"},
           crc_argument,
           {"--telecommands", flag, "The packets are telecommands"},
           {"--interface", any, "Only the frames of this interface", "NAME"}},
          decode_file};
}

}  // namespace orrery
