#include "orrery/xtce/containers.hpp"

#include <utility>

#include "orrery/core/text.hpp"
#include "orrery/xtce/criteria.hpp"
#include "orrery/xtce/data_encoding.hpp"
#include "orrery/xtce/entries.hpp"
#include "orrery/xtce/reader.hpp"

namespace orrery::xtce {
namespace {

using mission::Direction;

void mark_as_carried(Variable& variable, Direction direction) {
  if (!std::exchange(variable.is_carried[index_of(direction)], true)) {
    for (auto* part : variable.parts) {
      mark_as_carried(*part, direction);
    }
  }
}

/// What the ancillary data of a container say, or else those of the nearest element around it.
std::optional<bool> said_of_space_packets(Element definition) {
  for (auto holder = definition; holder; holder = holder.parent()) {
    if (holder.tag().ends_with("Set")) {  // It has none, and may be long.
      continue;
    }
    for (const auto set : holder.children("AncillaryDataSet")) {
      for (const auto data : set.children("AncillaryData")) {
        if (data.word("name", "") == space_packets_key) {
          return data.checked(parse_boolean(data.text()), space_packets_key);
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void Containers::define(Element definition) {
  const auto path = path_of(definition);
  draft_.spend(definition, path.size());
  if (names_.add(path, definition) && definition.tag() == "SequenceContainer") {
    declare(definition, Direction::telemetry);
  }
}

mission::ContainerId Containers::declare(Element definition, Direction direction) {
  const auto [found, is_new] = ids_.try_emplace({definition.identity(), direction});
  if (is_new) {
    draft_.spend(definition, sizeof(mission::Container));
    found->second = draft_.database.add(mission::Container{.name = std::string(definition.name()),
                                                           .path = path_of(definition),
                                                           .description = definition.description(),
                                                           .direction = direction,
                                                           .place = definition.place()});
    declared_.push_back({definition, found->second, direction});
  }
  return found->second;
}

void Containers::declare_entries(Element definition, Command& command) {
  declare_entries(definition, Direction::telecommand, &command);
}

void Containers::declare_entries(Element definition, Direction direction, Command* command) {
  for (const auto list : definition.children("EntryList")) {
    for (const auto entry : list.children()) {
      draft_.attempt([&] {
        if (auto* variable = variable_of_entry(draft_, entry, command)) {
          draft_.spend(entry, variable->entries * sizeof(mission::Entry));
          mark_as_carried(*variable, direction);
          if (command != nullptr) {
            command->placed.insert(variable);
          }
        } else if (entry.tag() == "ContainerRefEntry") {
          declare(names_.get(entry, "containerRef").definition, direction);
        }
      });
    }
  }
}

void Containers::declare_the_rest() {
  std::size_t next = 0;
  while (next < declared_.size()) {  // It grows meanwhile.
    const auto each = declared_[next++];
    declare_entries(each.definition, each.direction, nullptr);
    draft_[each.id].flaw = draft_.attempt([&] {
      if (const auto base = each.definition.child("BaseContainer")) {
        const auto id = declare(names_.get(base, "containerRef").definition, each.direction);
        draft_[each.id].base = id;
      }
    });
  }
  for (const auto& container : draft_.database.containers) {
    if (container.base) {
      bases_.insert(*container.base);
    }
  }
  for (const auto& variable : draft_.variables) {
    if (variable.id && !variable.flaw && variable.type->is_crc) {
      crc_fields_.insert(*variable.id);
    }
  }
}

void Containers::read_all() {
  for (const auto& each : declared_) {
    read(each.definition, each.id, {.direction = each.direction});
    const auto flaw = draft_.attempt([&] {
      auto& container = draft_[each.id];
      // Only a MetaCommand can be sent.
      container.is_abstract =
          each.direction == Direction::telecommand || each.definition.flag("abstract", false);
      std::ignore = names_.at(container.path);
    });
    if (flaw) {
      draft_[each.id].flaw = flaw;
    }
  }
}

void Containers::read(Element definition, mission::ContainerId id, const Scope& scope) {
  const auto include = [&](Element entry) {
    const auto part = names_.get(entry, "containerRef").definition;
    return mission::Entry{
        included_.emplace_back(entry, ids_.at({part.identity(), *scope.direction})).second};
  };
  auto& container = draft_[id];
  const auto flaw = draft_.attempt([&] {
    const auto base = definition.child("BaseContainer");
    base.allow("containerRef RestrictionCriteria");
    if (const auto restriction = base.child("RestrictionCriteria")) {
      read_restriction(restriction, container, scope);
    }
    definition.allow(
        "abstract idlePattern EntryList BaseContainer BinaryEncoding DefaultRateInStream "
        "RateInStreamSet");
    container.is_space_packet = said_of_space_packets(definition);
    container.entries = read_entries(draft_, definition.child("EntryList"), scope, include);
  });
  if (flaw && !container.flaw) {
    container.flaw = flaw;
  }
  find_crc_field(id);
  const auto unknown_form = draft_.attempt([&] {
    if (const auto encoding = definition.child("BinaryEncoding")) {
      read_binary_encoding(encoding, id, scope);
    }
  });
  if (unknown_form) {
    container.entries.insert(container.entries.begin(), {*unknown_form});
  }
}

void Containers::read_restriction(Element restriction, mission::Container& container,
                                  const Scope& scope) {
  try {
    container.criteria = read_criteria(draft_, restriction, scope);
  } catch (const Mistake&) {
    // Those that can be read still tell which packets the flaw is about.
    for (const auto each : restriction.child("ComparisonList").children("Comparison")) {
      draft_.attempt(
          [&] { container.criteria.parts.push_back(read_comparison(draft_, each, scope)); });
    }
    throw;
  }
}

void Containers::read_binary_encoding(Element encoding, mission::ContainerId id,
                                      const Scope& scope) {
  auto& container = draft_[id];
  check_container_encoding(encoding);
  if (const auto detection = encoding.child("ErrorDetectCorrect")) {
    if (is_pus_crc(detection)) {
      container.crc = container.crc.value_or(mission::PacketCrc::appended);
    } else {
      container.send_flaw = detection.mistake("only the CRC-16 of PUS is checked and filled in");
      draft_.note(*container.send_flaw);
    }
  }
  // The schema demands a size beside a CRC. That of a whole packet changes none of its values.
  const auto size = encoding.child("SizeInBits");
  if (size && !encoding.child("ErrorDetectCorrect") && !bases_.contains(id)) {
    container.entries.push_back({mission::Entry::Group(), mission::Entry::Origin::container_start,
                                 read_amount(draft_, size, scope)});
  }
}

void Containers::find_crc_field(mission::ContainerId id) {
  auto& container = draft_[id];
  for (const auto& entry : container.entries) {
    const auto* field = std::get_if<mission::ParameterId>(&entry.what);
    if (field == nullptr || !crc_fields_.contains(*field)) {
      continue;
    }
    const bool is_last = entry.origin == mission::Entry::Origin::packet_end ||
                         (&entry == &container.entries.back() && !bases_.contains(id));
    if (is_last && !entry.count && entry.condition.empty()) {
      container.crc = mission::PacketCrc::last_field;
    } else {
      draft_.note(
          {container.place, "a CRC is checked and filled in only as a packet's last value"});
    }
  }
}

void Containers::note_included_crcs() {
  for (const auto& [entry, part] : included_) {
    if (draft_[part].crc) {
      draft_.note(entry.mistake("the CRC of an included container is not checked or filled in"));
    }
  }
}

}  // namespace orrery::xtce
