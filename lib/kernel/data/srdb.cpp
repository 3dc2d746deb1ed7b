#include "orrery/data/srdb.hpp"

#include <algorithm>

namespace orrery {

void Srdb::define(ParameterDefinition definition) {
  auto name = definition.name;
  definitions_.insert_or_assign(std::move(name), std::move(definition));
}

const ParameterDefinition* Srdb::find(std::string_view name) const {
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? nullptr : &found->second;
}

std::size_t Srdb::count(Classification classification) const {
  return std::ranges::count(definitions_, classification,
                            [](const auto& entry) { return entry.second.classification; });
}

}  // namespace orrery
