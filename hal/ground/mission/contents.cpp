#include "orrery/mission/contents.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/survey.hpp"

namespace orrery::mission {
namespace {

void mark_included(const std::vector<Entry>& entries, std::vector<bool>& is_included) {
  for (const auto& entry : entries) {
    if (const auto* part = std::get_if<ContainerId>(&entry.what)) {
      is_included[index_of(*part)] = true;
    } else if (const auto* group = std::get_if<Entry::Group>(&entry.what)) {
      mark_included(*group, is_included);
    }
  }
}

}  // namespace

Result<ContainerId> find_container(const Database& database, Direction direction,
                                   std::string_view name) {
  const auto* what = direction == Direction::telemetry ? "container" : "telecommand";
  std::vector<ContainerId> found;
  for (std::size_t index = 0; index < database.containers.size() && !name.empty(); ++index) {
    const auto& container = database.containers[index];
    if (container.direction == direction && container.path == name) {
      return static_cast<ContainerId>(index);
    }
    if (container.direction == direction && container.name == name) {
      found.push_back(static_cast<ContainerId>(index));
    }
  }
  if (found.size() == 1) {
    return found.front();
  }
  std::vector<std::string> names;
  for (const auto id : found.empty() ? packets_of(database, direction) : found) {
    names.push_back(found.empty() ? database[id].name : database[id].path);
  }
  if (!found.empty()) {
    return failure(fmt::format("more than one {} has the name {}; give its path: {}", what,
                               quoted(name), some_of(names)));
  }
  const auto hint = did_you_mean(name, names);
  return failure(fmt::format("the database has no {} {}{}", what, quoted(name),
                             !hint.empty() || names.empty() ? hint : "; it has " + some_of(names)));
}

std::vector<ContainerId> packets_of(const Database& database, Direction direction) {
  std::vector<bool> is_included(database.containers.size());
  for (const auto& container : database.containers) {
    mark_included(container.entries, is_included);
  }
  std::vector<ContainerId> packets;
  for (std::size_t index = 0; index < database.containers.size(); ++index) {
    const auto& container = database.containers[index];
    if (container.direction == direction && !container.is_abstract &&
        (container.base || !is_included[index])) {
      packets.push_back(static_cast<ContainerId>(index));
    }
  }
  return packets;
}

std::vector<Field> fields_of(const Database& database, ContainerId container,
                             std::optional<PacketCrc> crc) {
  const auto spots = spots_of(database, container);
  const auto fixed = fixed_values_of(database, container, spots);
  const bool has_header = is_space_packet(database, container);
  const auto* crc_spot = crc.value_or(crc_of(database, container)) == PacketCrc::last_field
                             ? crc_among(spots)
                             : nullptr;
  std::vector<Field> fields;
  std::map<ParameterId, std::size_t> indices;
  std::map<std::string_view, std::size_t> bearers;  // Of each name.
  for (const auto& spot : spots) {
    const auto* id = spot.parameter();
    if (id == nullptr || database[*id].is_hidden) {
      continue;
    }
    const auto count = spot.counts.empty() ? std::optional(spot.times) : std::nullopt;
    if (const auto [known, is_new] = indices.emplace(*id, fields.size()); !is_new) {
      auto& field = fields[known->second];
      const bool is_counted = field.count && count && !field.is_optional && !spot.is_optional;
      field.count = is_counted ? std::optional(*field.count + *count) : std::nullopt;
      field.is_list = true;
      field.is_optional &= spot.is_optional;
      continue;
    }
    ++bearers[database[*id].name];
    const bool is_of_link = has_header && is_filled_by_link(spot);
    fields.push_back({.parameter = *id,
                      .name = database[*id].name,
                      .is_list = spot.is_list,
                      .count = spot.is_list && spot.is_optional ? std::nullopt : count,
                      .is_optional = spot.is_optional,
                      .is_fixed = fixed.contains(*id) || is_of_link || &spot == crc_spot});
  }
  for (auto& field : fields) {
    if (const auto& parameter = database[field.parameter];
        bearers[parameter.name] > 1 && !parameter.path.empty()) {
      field.name = parameter.path;
    }
  }
  return fields;
}

PacketCrc crc_of(const Database& database, ContainerId container) {
  const auto& own = database[container];
  return own.crc ? *own.crc : own.base ? crc_of(database, *own.base) : PacketCrc::none;
}

}  // namespace orrery::mission
