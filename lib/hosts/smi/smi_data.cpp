#include "orrery/smi/smi_data.hpp"

#include <array>

#include <fmt/core.h>

namespace orrery {
namespace {

/// By SMIType.
constexpr std::array storages{Storage::float64, Storage::int64,   Storage::int32,
                              Storage::boolean, Storage::float32, Storage::int16,
                              Storage::int8,    Storage::uint32,  Storage::uint16,
                              Storage::uint8,   Storage::text,    Storage::padded_text};

using PortWords = std::array<Word, width_of(ValueType::text)>;

/// Nothing if there is none, or it is a mistake.
std::optional<Value> start_value(StartParameters& start, const std::string& name,
                                 const PortDefinition& port) {
  if (port.type == ValueType::real) {
    return start.real(name);
  }
  if (port.type == ValueType::boolean) {
    return start.boolean(name);
  }
  if (port.type == ValueType::integer) {
    const auto value = start.integer(name);
    if (value && (*value < port.least || *value > port.most)) {
      start.reject(name,
                   fmt::format("must be from {} to {}, not {}", port.least, port.most, *value));
      return std::nullopt;
    }
    return value;
  }
  const auto text = start.text(name);
  if (text && std::ssize(*text) > port.most) {
    start.reject(name, fmt::format("the model has room for {} bytes of text", port.most));
    return std::nullopt;
  }
  return text ? std::optional<Value>(FixedText(*text)) : std::nullopt;
}

PortDirection direction_of(SMIAccess access) {
  if (access == SMI_STATE) {
    return PortDirection::state;
  }
  return access == SMI_IN ? PortDirection::in : PortDirection::out;
}

}  // namespace

bool SmiData::is_valid(SMIType type, SMIAccess access) {
  return static_cast<unsigned>(type) <= SMI_PADDED_TEXT &&
         static_cast<unsigned>(access) <= SMI_STATE;
}

template <class Use>
void SmiData::start_each(const Publication& publication, StartParameters& start, Use use) {
  Variable variable(publication.address, storages[publication.type]);
  const auto count = variable.is_text() ? 1 : publication.count;
  if (variable.is_text()) {
    variable.size = publication.count & 0xFF'FFFFU;
  }
  for (std::size_t index = 0; index < count; ++index, variable.address += variable.size) {
    const auto name =
        count == 1 ? publication.name : fmt::format("{}[{}]", publication.name, index);
    if (const auto value = start_value(start, name, variable.port())) {
      PortWords words{};
      encode(*value, words.data());
      variable.store(words.data());
    }
    use(name, variable);
  }
}

void SmiData::publish(SMIId id, Publication publication, StartParameters& start) {
  if (!start.empty()) {
    start_each(publication, start, [](const std::string& /*name*/, Variable /*variable*/) {});
  }
  undeclared_.emplace(id, std::move(publication));
}

bool SmiData::set_unit(SMIId id, std::string unit) {
  const auto found = undeclared_.find(id);
  if (found != undeclared_.end()) {
    found->second.unit = std::move(unit);
  }
  return found != undeclared_.end();
}

void SmiData::declare(const std::string& model_id, Ports& ports, StartParameters& start) {
  const auto publications = std::exchange(undeclared_, {});
  // One variable may be published under two names, so all are set before any is read.
  for (const auto& entry : start.empty() ? undeclared_ : publications) {
    start_each(entry.second, start, [](const std::string& /*name*/, Variable /*variable*/) {});
  }
  StartParameters none;
  for (const auto& entry : publications) {
    const auto& publication = entry.second;
    start_each(publication, none, [&](const std::string& name, Variable variable) {
      auto port = variable.port();
      port.name = model_id + '.' + name;
      port.direction = direction_of(publication.access);
      port.unit = publication.unit;
      PortWords words{};
      variable.load(words.data());
      const auto initial = decode(port.type, words.data());
      variable.offset = ports.add(std::move(port), initial);
      (publication.access == SMI_IN ? inputs_ : outputs_).push_back(variable);
    });
  }
}

void SmiData::transfer(StateArchive& archive) {
  for (const auto* variables : {&inputs_, &outputs_}) {
    for (const auto& variable : *variables) {
      archive.block({variable.address, variable.size});
    }
  }
}

}  // namespace orrery
