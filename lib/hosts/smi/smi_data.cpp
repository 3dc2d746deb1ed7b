#include "orrery/smi/smi_data.hpp"

#include <cstring>
#include <limits>

#include <fmt/core.h>

namespace orrery {
namespace {

using Bytes = std::span<std::byte>;

/// A C type that stands behind a port of another. It may be a member of a packed structure.
template <class Stored, class PortType>
struct NumberLayout {
  using Port = PortType;
  static constexpr std::size_t size = sizeof(Stored);

  static Port load(Bytes bytes) {
    Stored stored{};
    std::memcpy(&stored, bytes.data(), sizeof stored);
    return static_cast<Port>(stored);
  }

  static void store(Bytes bytes, Port value) {
    const auto stored = static_cast<Stored>(value);
    std::memcpy(bytes.data(), &stored, sizeof stored);
  }

  static void bound(PortDefinition& port, Bytes /*bytes*/) {
    if constexpr (std::is_same_v<Port, std::int64_t>) {
      port.least = std::int64_t{std::numeric_limits<Stored>::min()};
      port.most = std::int64_t{std::numeric_limits<Stored>::max()};
    }
  }

  static std::optional<Port> start(StartParameters& start, const std::string& name, Bytes) {
    if constexpr (std::is_same_v<Port, double>) {
      return start.real(name);
    } else if constexpr (std::is_same_v<Port, bool>) {
      return start.boolean(name);
    } else {
      const auto value = start.integer(name);
      if (value && !std::in_range<Stored>(*value)) {
        start.reject(
            name, fmt::format("must be from {} to {}, not {}", std::numeric_limits<Stored>::min(),
                              std::numeric_limits<Stored>::max(), *value));
        return std::nullopt;
      }
      return value;
    }
  }
};

/// Characters, filled up with `Filler`. A C string keeps room for its zero.
template <char Filler>
struct TextLayout {
  using Port = FixedText;
  static constexpr std::size_t size = 1;

  static std::size_t room(Bytes bytes) {
    return std::min(FixedText::capacity, bytes.size() - (Filler == '\0' ? 1 : 0));
  }

  static std::string_view whole(Bytes bytes) {
    std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    text = text.substr(0, text.find('\0'));
    return text.substr(0, text.find_last_not_of(Filler) + 1);
  }

  static Port load(Bytes bytes) { return FixedText(whole(bytes)); }

  static void store(Bytes bytes, const Port& value) {
    const auto text = fitted(value.view(), room(bytes));
    std::memset(bytes.data(), Filler, bytes.size());
    std::memcpy(bytes.data(), text.data(), text.size());
  }

  static void bound(PortDefinition& port, Bytes bytes) {
    port.most = static_cast<std::int64_t>(room(bytes));
  }

  static std::optional<Port> start(StartParameters& start, const std::string& name, Bytes bytes) {
    const auto text = start.text(name);
    if (text && text->size() > room(bytes)) {
      start.reject(name, fmt::format("the model has room for {} bytes of text", room(bytes)));
      return std::nullopt;
    }
    return text ? std::optional(FixedText(*text)) : std::nullopt;
  }
};

template <class Use>
void with_layout(SMIType type, Use use) {
  switch (type) {
    case SMI_FLOAT64:
      return use(NumberLayout<double, double>());
    case SMI_FLOAT32:
      return use(NumberLayout<float, double>());
    case SMI_INT64:
      return use(NumberLayout<std::int64_t, std::int64_t>());
    case SMI_INT32:
      return use(NumberLayout<std::int32_t, std::int64_t>());
    case SMI_INT16:
      return use(NumberLayout<std::int16_t, std::int64_t>());
    case SMI_INT8:
      return use(NumberLayout<std::int8_t, std::int64_t>());
    case SMI_UINT32:
      return use(NumberLayout<std::uint32_t, std::int64_t>());
    case SMI_UINT16:
      return use(NumberLayout<std::uint16_t, std::int64_t>());
    case SMI_UINT8:
      return use(NumberLayout<std::uint8_t, std::int64_t>());
    case SMI_BOOL:
      return use(NumberLayout<std::uint8_t, bool>());
    case SMI_TEXT:
      return use(TextLayout<'\0'>());
    case SMI_PADDED_TEXT:
      return use(TextLayout<' '>());
  }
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
  with_layout(publication.type, [&]<class Layout>(Layout) {
    const bool is_text = std::is_same_v<typename Layout::Port, FixedText>;
    const auto count = is_text ? 1 : publication.count;
    const auto size = is_text ? publication.count : Layout::size;
    for (std::size_t index = 0; index < count; ++index) {
      const auto name =
          count == 1 ? publication.name : fmt::format("{}[{}]", publication.name, index);
      const Bytes bytes(static_cast<std::byte*>(publication.address) + index * size, size);
      if (const auto value = Layout::start(start, name, bytes)) {
        Layout::store(bytes, *value);
      }
      use(name, Variable{bytes.data(), publication.type, static_cast<std::uint32_t>(size)});
    }
  });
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
      PortDefinition port{.name = model_id + '.' + name,
                          .direction = direction_of(publication.access),
                          .unit = publication.unit};
      Value initial;
      with_layout(variable.type, [&]<class Layout>(Layout) {
        initial = Layout::load({variable.address, variable.size});
        Layout::bound(port, {variable.address, variable.size});
      });
      port.type = type_of(initial);
      variable.offset = ports.add(std::move(port), initial);
      (publication.access == SMI_IN ? inputs_ : outputs_).push_back(variable);
    });
  }
}

void SmiData::write_inputs(const Equipment& equipment) const noexcept {
  for (const auto& variable : inputs_) {
    with_layout(variable.type, [&]<class Layout>(Layout) {
      Layout::store({variable.address, variable.size},
                    equipment.read(InPort<typename Layout::Port>{variable.offset}));
    });
  }
}

bool SmiData::read_outputs(Equipment& equipment) const noexcept {
  bool all_fit = true;
  for (const auto& variable : outputs_) {
    with_layout(variable.type, [&]<class Layout>(Layout) {
      const Bytes bytes(variable.address, variable.size);
      equipment.write(OutPort<typename Layout::Port>{variable.offset}, Layout::load(bytes));
      if constexpr (std::is_same_v<typename Layout::Port, FixedText>) {
        all_fit &= bytes.size() <= FixedText::capacity ||
                   Layout::whole(bytes).size() <= FixedText::capacity;
      }
    });
  }
  return all_fit;
}

void SmiData::transfer(StateArchive& archive) {
  for (const auto* variables : {&inputs_, &outputs_}) {
    for (const auto& variable : *variables) {
      archive.block({variable.address, variable.size});
    }
  }
}

}  // namespace orrery
