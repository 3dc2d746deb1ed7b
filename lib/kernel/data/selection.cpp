#include "orrery/data/selection.hpp"

#include <algorithm>
#include <unordered_set>

#include "orrery/core/text.hpp"
#include "orrery/data/qualified_name.hpp"

namespace orrery {
namespace {

struct Readable {
  const SlotTable* table;
  std::size_t index;
  std::string name;
};

std::optional<Readable> find(const ParameterStore& parameters, const CommandStore& commands,
                             std::string_view name) {
  const auto found = [&](const auto& store, auto id) {
    return Readable{&store.slots(), index_of(id), std::string(name)};
  };
  if (const auto id = parameters.find(name)) {
    return found(parameters, *id);
  }
  if (const auto id = commands.find(name); id && !commands.slot(*id).model_id.empty()) {
    return found(commands, commands.inputs(*id).front());
  }
  if (const auto id = find_qualified(parameters, name)) {
    return found(parameters, *id);
  }
  const auto id = find_qualified(commands, name);
  return id ? std::optional(found(commands, *id)) : std::nullopt;
}

std::vector<Readable> find_all(const ParameterStore& parameters, const CommandStore& commands,
                               std::string_view pattern) {
  std::vector<Readable> found;
  const auto add = [&](std::string_view name) {
    if (auto readable = matches(pattern, name) ? find(parameters, commands, name) : std::nullopt) {
      found.push_back(std::move(*readable));
    }
  };
  if (pattern.find('*') == std::string_view::npos) {
    add(pattern);
    return found;
  }
  for (const auto* table : {&parameters.slots(), &commands.slots()}) {
    for (const auto& slot : *table) {
      add(slot.port.name);
    }
  }
  for (const auto& slot : commands.slots()) {
    if (!slot.model_id.empty() && shares_its_name(parameters, commands, slot)) {
      add(slot.qualified_name());
    }
  }
  return found;
}

std::string explain_absence(const ParameterStore& parameters, const CommandStore& commands,
                            std::string_view pattern) {
  if (pattern.find('*') != std::string_view::npos) {
    return "no parameter matches " + quoted(pattern);
  }
  if (commands.find(pattern)) {
    return quoted(pattern) + " is in the SRDB, but no equipment has a port of that name";
  }
  Suggestion suggestion(pattern);
  for (const auto& readable : find_all(parameters, commands, "*")) {
    suggestion.consider(readable.name);
    suggestion.consider((*readable.table)[readable.index].qualified_name());
  }
  return "there is no parameter " + quoted(pattern) + suggestion.hint();
}

}  // namespace

Result<Selection> Selection::resolve(const ParameterStore& parameters, const CommandStore& commands,
                                     std::span<const std::string> patterns) {
  Selection selection;
  std::unordered_set<std::string> chosen;
  for (const auto& pattern : patterns) {
    const auto found = find_all(parameters, commands, pattern);
    if (found.empty()) {
      return failure(explain_absence(parameters, commands, pattern));
    }
    for (const auto& [table, index, name] : found) {
      const auto& slot = (*table)[index];
      if (chosen.insert(name).second) {
        const auto width = static_cast<std::uint32_t>(width_of(slot.port.type));
        selection.items_.push_back({table, static_cast<std::uint32_t>(index), slot.offset, width,
                                    static_cast<std::uint32_t>(selection.width_)});
        selection.names_.push_back(name);
        selection.width_ += 1 + width;
      }
    }
  }
  return selection;
}

const Slot& Selection::slot(std::size_t item) const noexcept {
  return (*items_[item].table)[items_[item].index];
}

void Selection::capture(std::span<Word> capture) const noexcept {
  for (const auto& item : items_) {
    const auto* value = &item.table->words()[item.offset];
    capture[item.position] = std::bit_cast<Word>(item.table->stamps()[item.index]);
    capture[item.position + 1] = *value;
    if (item.width > 1) {
      std::copy_n(value, item.width, &capture[item.position + 1]);
    }
  }
}

ParameterEntry Selection::entry(std::size_t item, std::span<const Word> capture) const {
  const auto position = items_[item].position;
  return {decode(slot(item).port.type, &capture[position + 1]),
          written_at(std::bit_cast<SimTime>(capture[position])), slot(item).model_id};
}

}  // namespace orrery
