#include "orrery/packets/typed_arguments.hpp"

#include "orrery/core/text.hpp"
#include "orrery/mission/contents.hpp"

namespace orrery {
namespace {

std::vector<std::string> split_at_commas(const std::vector<std::string>& texts,
                                         const Labels& labels) {
  std::vector<std::string> items;
  for (std::string_view rest : texts) {
    if (labels.value_of(rest)) {
      items.emplace_back(rest);
      continue;
    }
    for (bool has_more = !rest.empty(); has_more;) {
      const auto comma = rest.find(',');
      has_more = comma != std::string_view::npos;
      items.emplace_back(trimmed(rest.substr(0, comma)));
      rest.remove_prefix(has_more ? comma + 1 : 0);
    }
  }
  return items;
}

}  // namespace

Result<std::string> encode_typed(const mission::Database& database, mission::ContainerId command,
                                 mission::Arguments arguments,
                                 std::optional<mission::PacketCrc> crc) {
  for (const auto& field : mission::fields_of(database, command)) {
    const auto& parameter = database[field.parameter];
    for (const auto& name : {field.name, field.name + ".raw"}) {
      const auto given = arguments.find(name);
      if (given != arguments.end() && field.is_list &&
          parameter.kind != mission::Parameter::Kind::text) {
        given->second = split_at_commas(given->second, parameter.labels);
      }
    }
  }
  return mission::encode_command(database, command, arguments, crc);
}

}  // namespace orrery
