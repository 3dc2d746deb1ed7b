#include "orrery/xtce/commands.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/xtce/criteria.hpp"

namespace orrery::xtce {
namespace {

constexpr auto upwards = mission::Direction::telecommand;

/// The command, or the furthest of its bases, whose entries have that argument; or null.
const Command* placer_of(const Variable& argument, const Command& command) {
  const Command* placer = nullptr;
  for (const auto* each = &command; each != nullptr; each = each->base) {
    for (const auto* part = &argument; part != nullptr; part = part->whole) {
      placer = each->placed.contains(part) ? each : placer;
    }
  }
  return placer;
}

bool lacks_entries(const mission::Database& database, std::optional<mission::ContainerId> id) {
  for (std::size_t depth = 0; id && depth < mission::Database::max_depth; ++depth) {
    if (!database[*id].entries.empty() || database[*id].flaw) {
      return false;
    }
    id = database[*id].base;
  }
  return !id;
}

}  // namespace

void Commands::define(Element definition) {
  const auto path = path_of(definition);
  draft_.spend(definition, sizeof(mission::Container) + 3 * path.size());
  if (!names_.add(path, definition, commands_.size())) {
    return;
  }
  const auto id = draft_.database.add(mission::Container{.name = std::string(definition.name()),
                                                         .path = path,
                                                         .description = definition.description(),
                                                         .direction = upwards,
                                                         .place = definition.place()});
  auto& command = commands_.emplace_back(Command{definition, path, id});
  command.flaw = draft_.attempt([&] {
    if (definition.tag() == "BlockMetaCommand") {
      throw definition.unsupported();
    }
    definition.allow(
        "abstract BaseMetaCommand ArgumentList CommandContainer TransmissionConstraintList",
        "SystemName DefaultSignificance ContextSignificanceList Interlock VerifierSet "
        "ParameterToSetList ParametersToSuspendAlarmsOnSet");
    definition.child("ArgumentList").allow("Argument");
    draft_[id].is_abstract = definition.flag("abstract", false);
    command.container = definition.child("CommandContainer");
  });
  try {
    if (command.container) {
      own_containers_.add(path_of(command.container), command.container, commands_.size() - 1);
    }
  } catch (const Mistake&) {
    // Files often give two of them one name, which matters only if something refers to it.
  }
}

void Commands::find_bases() {
  for (auto& command : commands_) {
    command.flaw = command.flaw ? command.flaw : draft_.attempt([&] {
      std::ignore = names_.at(command.path);
      if (const auto base = command.definition.child("BaseMetaCommand")) {
        base.allow("metaCommandRef ArgumentAssignmentList");
        command.base = &commands_[names_.get(base, "metaCommandRef").index];
      }
    });
  }
  for (auto& command : commands_) {
    const auto* base = command.base;
    for (std::size_t depth = 1; base != nullptr && depth < mission::Database::max_depth; ++depth) {
      base = base->base;
    }
    if (base != nullptr) {
      command.base = nullptr;
      command.flaw = command.definition.mistake(fmt::format(
          "its base commands form a loop, or are more than {}", mission::Database::max_depth - 1));
      draft_.note(*command.flaw);
    }
  }
}

/// As in Yamcs, a command begins with its base command even if its container does not say so.
std::optional<mission::ContainerId> Commands::base_container_of(const Command& command) {
  const auto base = command.container.child("BaseContainer");
  if (command.base == nullptr) {
    if (!base) {
      return std::nullopt;
    }
    const auto* own = containers_.names().find(base, "containerRef") == nullptr
                          ? own_containers_.find(base, "containerRef")
                          : nullptr;
    return own != nullptr ? commands_[own->index].id
                          : containers_.declare(
                                containers_.names().get(base, "containerRef").definition, upwards);
  }
  if (base) {
    const auto* giver = command.base;
    while (giver->base != nullptr && !giver->container && !giver->flaw) {
      giver = giver->base;
    }
    const auto reference = base.name("containerRef");
    if (!giver->flaw &&
        reference.substr(reference.rfind('/') + 1) != giver->container.word("name", "")) {
      base.fail(
          fmt::format("{} is not the container of the base command {}, which is not supported",
                      quoted(reference), quoted(command.base->definition.name())));
    }
  }
  return command.base->id;
}

void Commands::declare_containers() {
  for (auto& command : commands_) {
    containers_.declare_entries(command.container, command);
    command.flaw = command.flaw ? command.flaw : draft_.attempt([&] {
      const auto base = base_container_of(command);
      draft_[command.id].base = base;
    });
  }
}

void Commands::read(const Command& command) {
  const auto list = command.definition.child("BaseMetaCommand").child("ArgumentAssignmentList");
  list.allow("ArgumentAssignment");
  for (const auto assignment : list.children("ArgumentAssignment")) {
    assignment.allow("argumentName argumentValue");
    const auto& argument = get_argument(draft_, assignment, "argumentName", command.base);
    const auto id = id_of(argument, assignment);
    auto value = read_literal(*argument.type, assignment, assignment.word("argumentValue"), false);
    assignments_[&command].push_back(
        {&argument,
         {{id, value.is_raw}, mission::Comparison::Operator::equal, std::move(value.datum)}});
  }
  if (command.container) {
    containers_.read(command.container, command.id, {.command = &command, .direction = upwards});
  }
  // One that only has a timeOut asks for nothing.
  for (const auto each : command.definition.child("TransmissionConstraintList").children()) {
    if (!each.children().empty()) {
      draft_[command.id].send_flaw =
          each.mistake("a TransmissionConstraint cannot be checked, so its command is not sent");
      draft_.note(*draft_[command.id].send_flaw);
    }
  }
  if (const auto interlock = command.definition.child("Interlock")) {
    draft_.note(interlock.mistake("Interlock is not supported: later commands do not wait"));
  }
}

/// A container's criteria speak of what its base has read. So if an assigned argument is among a
/// command's own entries, those move into a base of their own.
void Commands::apply_assignments(const Command& command) {
  mission::Criteria after_entries;
  for (const auto* giver = &command; giver != nullptr; giver = giver->base) {
    for (const auto& [argument, equality] : assignments_[giver]) {
      draft_.spend(command.definition, sizeof(equality));
      const auto* placer = placer_of(*argument, command);
      if (placer == &command) {
        after_entries.comparisons.push_back(equality);
      } else if (giver == &command && (placer != nullptr || argument->is_referred_to)) {
        draft_[command.id].criteria.comparisons.push_back(equality);
      }
    }
  }
  if (!after_entries.empty()) {
    auto& own = draft_[command.id];
    const auto base = draft_.database.add(
        mission::Container{.name = "",
                           .direction = upwards,
                           .is_abstract = true,
                           .base = own.base,
                           .criteria = std::exchange(own.criteria, std::move(after_entries)),
                           .entries = std::exchange(own.entries, {}),
                           .place = own.place});
    draft_[command.id].base = base;
  }
}

void Commands::read_all() {
  for (const auto& command : commands_) {
    if (const auto flaw = command.flaw ? command.flaw : draft_.attempt([&] { read(command); })) {
      draft_[command.id].flaw = flaw;
    }
  }
  for (const auto& command : commands_) {
    apply_assignments(command);
    if (auto& own = draft_[command.id];
        !own.is_abstract && lacks_entries(draft_.database, command.id)) {
      own.send_flaw = command.definition.mistake(
          fmt::format("the command {} has no entries, and so no bytes", quoted(own.name)));
      draft_.note(*own.send_flaw);
    }
  }
}

}  // namespace orrery::xtce
