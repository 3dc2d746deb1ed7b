#include "orrery/data/qualified_name.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

struct QualifiedName {
  explicit QualifiedName(std::string_view name)
      : model_id(name.substr(0, name.find('.'))),
        port(name.substr(std::min(model_id.size() + 1, name.size()))) {}

  std::string_view model_id;
  std::string_view port;
};

}  // namespace

std::optional<ParameterId> find_qualified(const ParameterStore& store, std::string_view name) {
  const QualifiedName qualified(name);
  const auto id = store.find(qualified.port);
  return id && store.slots()[index_of(*id)].model_id == qualified.model_id ? id : std::nullopt;
}

std::optional<InputId> find_qualified(const CommandStore& store, std::string_view name) {
  const QualifiedName qualified(name);
  if (const auto command = store.find(qualified.port); command && !qualified.model_id.empty()) {
    for (const auto input : store.inputs(*command)) {
      if (store.slots()[index_of(input)].model_id == qualified.model_id) {
        return input;
      }
    }
  }
  return std::nullopt;
}

Result<> check_is_unambiguous(const ParameterStore& parameters, const CommandStore& commands,
                              std::string_view name) {
  const auto refuse = [&](const Slot& named, const Slot& qualified) {
    return failure(fmt::format("{} names a port of {}, and also the port {} of {}; write {} or {}",
                               quoted(name), named.model_id, qualified.port.name,
                               qualified.model_id, named.qualified_name(), qualified.port.name));
  };
  const auto output = parameters.find(name);
  if (const auto other = output ? find_qualified(parameters, name) : std::nullopt;
      output && other) {
    return refuse(parameters.slots()[index_of(*output)], parameters.slots()[index_of(*other)]);
  }
  const auto input = commands.find(name);
  const auto other = find_qualified(commands, name);
  if (input && other && !commands.slot(*input).model_id.empty()) {
    return refuse(commands.slot(*input), commands.slots()[index_of(*other)]);
  }
  return {};
}

bool shares_its_name(const ParameterStore& parameters, const CommandStore& commands,
                     const Slot& input) {
  const auto namesakes = commands.find(input.port.name);
  return parameters.find(input.port.name) || (namesakes && commands.inputs(*namesakes).size() > 1);
}

}  // namespace orrery
