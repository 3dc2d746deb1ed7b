#include "orrery/xtce/writer.hpp"

#include <sstream>

#include <fmt/core.h>

#include "orrery/xtce/writing.hpp"

namespace orrery::xtce {
namespace {

using mission::Entry;

/// XTCE has a leading size only for texts. So a blob's becomes a parameter of its own.
void split_leading_sizes(mission::Database& database, std::vector<Entry>& entries,
                         std::map<mission::ParameterId, mission::ParameterId>& sizes) {
  for (auto& entry : entries) {
    if (auto* group = std::get_if<Entry::Group>(&entry.what)) {
      split_leading_sizes(database, *group, sizes);
    } else if (const auto* held = std::get_if<mission::ParameterId>(&entry.what)) {
      const auto id = *held;
      const auto extent = database[id].extent;
      if (database[id].kind == mission::Parameter::Kind::blob && extent.prefix_bits > 0 &&
          !extent.bits) {
        const auto size = sizes[id] = database.add(
            {.name = database[id].name + "_size", .encoding = {.width = extent.prefix_bits}});
        database.parameters[index_of(id)].extent = {mission::Amount{0, {{size, true}}, 8}};
      }
      if (sizes.contains(id)) {
        entry.what = Entry::Group{{sizes[id]}, {id}};
      }
    }
  }
}

/// The schema has no empty sets.
void prune_empty_sets(pugi::xml_node section) {
  for (auto set = section.first_child(); !set.empty();) {
    if (const auto looked_at = std::exchange(set, set.next_sibling()); !looked_at.first_child()) {
      section.remove_child(looked_at);
    }
  }
}

}  // namespace

Written write(const mission::Database& database) {
  auto simplified = database;
  std::map<mission::ParameterId, mission::ParameterId> sizes;
  for (auto& container : simplified.containers) {
    split_leading_sizes(simplified, container.entries, sizes);
  }

  pugi::xml_document document;
  writing::add(document, "SpaceSystem", "xmlns", "http://www.omg.org/spec/XTCE/20180204", "name",
               writing::NameSet().claim(database.name));
  const auto telemetry = document.first_child().append_child("TelemetryMetaData");
  const auto commands = document.first_child().append_child("CommandMetaData");
  Written written;
  writing::write_telemetry(simplified, telemetry, written);
  writing::write_commands(simplified, commands, written);
  prune_empty_sets(telemetry);
  prune_empty_sets(commands);

  std::ostringstream text;
  document.save(text, "  ");
  written.text = std::move(text).str();
  return written;
}

}  // namespace orrery::xtce
