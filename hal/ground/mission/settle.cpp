// settle() of contents.hpp: what makes a database keep the promises of database.hpp.

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/survey.hpp"
#include "orrery/mission/values.hpp"

namespace orrery::mission {
namespace {

Mistake add_flaw(Database& database, const Place& place, const std::string& name,
                 const std::string& cause) {
  return database.flaws.emplace_back(Mistake{place, fmt::format("{} {}", quoted(name), cause)});
}

void for_each_entry(std::vector<Entry>& entries, const auto& visit) {
  for (auto& entry : entries) {
    visit(entry);
    if (auto* group = std::get_if<Entry::Group>(&entry.what)) {
      for_each_entry(*group, visit);
    }
  }
}

void cut_long_lineages(Database& database) {
  std::vector<Container*> too_long;
  for (auto& container : database.containers) {
    auto base = container.base;
    for (std::size_t depth = 1; base && depth < Database::max_depth; ++depth) {
      base = database[*base].base;
    }
    if (base) {
      too_long.push_back(&container);
    }
  }
  for (auto* container : too_long) {
    container->base.reset();
    container->criteria = {};
    container->flaw =
        add_flaw(database, container->place, container->name,
                 fmt::format("has bases that form a loop, or more than {} above each other",
                             Database::max_depth - 1));
  }
}

/// Why the criteria can never be decided.
std::optional<std::string> obstacle_in(const Database& database, const Criteria& criteria) {
  std::optional<std::string> obstacle;
  for_each_reference(criteria, [&](Reference reference) {
    const auto& parameter = database[reference.parameter];
    if (!reference.is_raw && parameter.calibration_flaw && !has_bytes(parameter)) {
      obstacle = fmt::format("depends on the value of {}, whose definition has a flaw",
                             quoted(parameter.name));
    }
  });
  for_each_comparison(criteria, [&](const Comparison& comparison) {
    const auto& parameter = database[comparison.left.parameter];
    if (has_bytes(parameter) && comparison.relation > Comparison::Operator::unequal) {
      obstacle = fmt::format("compares {} by size; a text or a blob is only equal or unequal",
                             quoted(parameter.name));
    }
  });
  return obstacle;
}

/// Such criteria would seem not to hold, and a packet be read in the wrong way.
void flag_undecidable_criteria(Database& database) {
  bool has_spread = true;
  for (std::size_t pass = 0; has_spread && pass < Database::max_depth; ++pass) {
    has_spread = false;
    for (auto& parameter : database.parameters) {
      for (const auto& context : parameter.contexts) {
        const auto obstacle = obstacle_in(database, context.criteria);
        if (obstacle && !parameter.calibration_flaw) {
          parameter.calibration_flaw =
              add_flaw(database, parameter.place, parameter.name, *obstacle);
          has_spread = true;
        }
      }
    }
  }
  for (auto& container : database.containers) {
    if (const auto obstacle = obstacle_in(database, container.criteria)) {
      container.flaw = add_flaw(database, container.place, container.name, *obstacle);
      container.criteria.parts.clear();
      std::erase_if(container.criteria.comparisons, [&](const Comparison& comparison) {
        return container.criteria.is_any || obstacle_in(database, {.comparisons = {comparison}});
      });
    }
    for_each_entry(container.entries, [&](Entry& entry) {
      if (const auto obstacle = obstacle_in(database, entry.condition)) {
        entry = {add_flaw(database, container.place, container.name, *obstacle)};
      }
    });
  }
}

/// An included container brings the entries of its bases, but for those that the packet has passed
/// through already. One that is abstract goes on with its derived containers whose criteria hold.
/// Such an entry is pointed at a container without a name that spells this out.
class IncludedLineages {
 public:
  explicit IncludedLineages(Database& database)
      : database_(database), children_(database.containers.size()) {
    for (std::size_t index = 0; index < database.containers.size(); ++index) {
      const auto& container = database.containers[index];
      if (container.base && (!container.criteria.empty() || container.flaw)) {
        children_[index_of(*container.base)].push_back(static_cast<ContainerId>(index));
      }
    }
  }

  void spell_out() {
    for (std::size_t index = 0; index < children_.size(); ++index) {
      for_each_entry(database_.containers[index].entries, [&](Entry& entry) {
        if (auto* part = std::get_if<ContainerId>(&entry.what)) {
          *part = whole_of(*part, static_cast<ContainerId>(index));
        }
      });
    }
    // Their own includes are settled by now.
    std::vector<Container> wholes(wholes_.size());
    for (const auto& [lineage, id] : wholes_) {
      const auto& part = database_[lineage.back()];
      auto& whole = wholes[index_of(id) - children_.size()];
      whole = {.direction = part.direction, .is_abstract = true, .place = part.place};
      for (const auto member : lineage) {
        append(database_[member].entries, whole.entries);
      }
      if (part.is_abstract) {
        append_children(lineage.back(), whole.entries);
      }
      if (copied_ > Database::max_parameters) {
        whole.entries = {{add_flaw(database_, part.place, part.name,
                                   "is included with its bases, and too many others are as well")}};
      }
    }
    std::ranges::move(wholes, std::back_inserter(database_.containers));
  }

 private:
  ContainerId whole_of(ContainerId part, ContainerId holder) {
    auto lineage = lineage_of(database_, part);
    const auto passed = lineage_of(database_, holder);
    const auto own =
        std::mismatch(lineage.begin(), lineage.end() - 1, passed.begin(), passed.end());
    const bool has_passed_it = own.second != passed.end() && *own.second == part;
    lineage.erase(lineage.begin(), own.first);
    const bool goes_on = database_[part].is_abstract && !children_[index_of(part)].empty();
    if (has_passed_it || (lineage.size() == 1 && !goes_on)) {
      return part;
    }
    const auto id = static_cast<ContainerId>(children_.size() + wholes_.size());
    return wholes_.emplace(std::move(lineage), id).first->second;
  }

  void append(const std::vector<Entry>& entries, std::vector<Entry>& whole) {
    if (copied_ <= Database::max_parameters) {
      auto copy = entries;
      for_each_entry(copy, [&](Entry& /*entry*/) { ++copied_; });
      std::ranges::move(copy, std::back_inserter(whole));
    }
  }

  void append_children(ContainerId parent, std::vector<Entry>& whole) {
    for (const auto id : children_[index_of(parent)]) {
      const auto& child = database_[id];
      if (++copied_ > Database::max_parameters) {
        return;
      }
      Entry::Group entries;
      append(child.flaw ? Entry::Group{{*child.flaw}} : child.entries, entries);
      append_children(id, entries);
      whole.push_back({.what = std::move(entries), .condition = child.criteria});
    }
  }

  Database& database_;
  std::vector<std::vector<ContainerId>> children_;
  std::map<std::vector<ContainerId>, ContainerId> wholes_;
  std::size_t copied_ = 0;
};

/// Puts a mistake in the place of each entry that closes a loop, or goes beyond a limit.
class Nesting {
 public:
  explicit Nesting(Database& database) : database_(database), sizes_(database.containers.size()) {}

  void limit() {
    for (std::size_t index = 0; index < sizes_.size(); ++index) {
      size_of(index, 0);
    }
  }

 private:
  /// With all includes written out.
  struct Size {
    std::size_t entries = 0;
    std::size_t depth = 0;
  };

  static constexpr Size endless{0, Database::max_depth};

  Size size_of(std::size_t container, std::size_t level) {
    if (!sizes_[container]) {
      sizes_[container] = endless;  // For an include that leads back here.
      auto& holder = database_.containers[container];
      sizes_[container] = size_of(holder.entries, holder, level);
    }
    return *sizes_[container];
  }

  Size size_of(std::vector<Entry>& entries, const Container& holder, std::size_t level) {
    Size size;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
      auto* group = std::get_if<Entry::Group>(&entry->what);
      const auto* part = std::get_if<ContainerId>(&entry->what);
      const auto inner = group == nullptr && part == nullptr ? Size()
                         : level >= Database::max_depth      ? endless
                         : group != nullptr                  ? size_of(*group, holder, level + 1)
                                                             : size_of(index_of(*part), level + 1);
      const bool is_too_deep = inner.depth >= Database::max_depth;
      if (is_too_deep || size.entries + inner.entries >= max_entries) {
        const auto cause =
            is_too_deep
                ? fmt::format("includes itself, or nests more than {} deep", Database::max_depth)
                : fmt::format("has more than {} entries, with those that it includes", max_entries);
        *entry = {add_flaw(database_, holder.place, holder.name, cause)};
        entries.erase(entry + 1, entries.end());
        return {size.entries + 1, std::max<std::size_t>(size.depth, 1)};
      }
      size = {size.entries + inner.entries + 1, std::max(size.depth, inner.depth + 1)};
    }
    return size;
  }

  Database& database_;
  std::vector<std::optional<Size>> sizes_;
};

/// Flags of zero would make each packet that is sent the middle of a longer one.
void default_to_unsegmented(Database& database) {
  std::map<ParameterId, std::uint64_t> defaults;
  for (std::size_t index = 0; index < database.containers.size(); ++index) {
    const auto container = static_cast<ContainerId>(index);
    for (const auto& spot : spots_of(database, container, header_entries)) {
      const auto* id = spot.parameter();
      if (id != nullptr && spot.start == space_packet::flags.start && !defaults.contains(*id) &&
          !database[*id].initial && !has_bytes(database[*id]) && spot.bits >= 2 &&
          spot.bits <= 32 && is_space_packet(database, container)) {
        defaults[*id] = space_packet::unsegmented << (*spot.bits - 2);
      }
    }
  }
  for (const auto& [id, raw] : defaults) {
    auto& parameter = database.parameters[index_of(id)];
    parameter.initial = parameter.encoding.raw_number(raw);
    parameter.is_initial_raw = true;
  }
}

void flag_fixed_values_out_of_range(Database& database) {
  for (auto& command : database.containers) {
    for_each_equality(command.criteria, [&](Reference reference, const Datum& value) {
      const auto& argument = database[reference.parameter];
      const auto& encoding = argument.encoding;
      const auto* number = std::get_if<Number>(&value);
      if (command.direction != Direction::telecommand || number == nullptr ||
          !argument.contexts.empty()) {
        return;
      }
      const auto raw = reference.is_raw ? encoding.encode_raw(*number) : encoding.encode(*number);
      if (raw.fits && !is_in_range(argument, encoding, raw.value)) {
        command.send_flaw =
            add_flaw(database, command.place, command.name,
                     fmt::format("gives {} a value outside its range", quoted(argument.name)));
      }
    });
  }
}

}  // namespace

void settle(Database& database) {
  cut_long_lineages(database);
  flag_undecidable_criteria(database);
  IncludedLineages(database).spell_out();
  Nesting(database).limit();
  default_to_unsegmented(database);
  flag_fixed_values_out_of_range(database);
}

}  // namespace orrery::mission
