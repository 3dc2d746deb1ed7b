#include "daemon/cli/database_arguments.hpp"

#include <fmt/format.h>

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

}  // namespace orrery
