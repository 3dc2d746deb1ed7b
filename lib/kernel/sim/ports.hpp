#pragma once

#include <string>
#include <vector>

#include "orrery/data/port.hpp"

namespace orrery {

/// A handle to one of a model's own IN ports.
template <ValueAlternative T>
struct InPort {
  std::uint32_t offset;
};

/// A handle to one of a model's own OUT or state ports.
template <ValueAlternative T>
struct OutPort {
  std::uint32_t offset;
};

/// The ports of one Equipment, while they are being declared.
class Ports {
 public:
  template <ValueAlternative T = double>
  InPort<T> in(std::string name, std::string unit = "", std::type_identity_t<T> initial = {}) {
    return {add_typed(std::move(name), PortDirection::in, std::move(unit), Value(initial))};
  }

  template <ValueAlternative T = double>
  OutPort<T> out(std::string name, std::string unit = "", std::type_identity_t<T> initial = {}) {
    return {add_typed(std::move(name), PortDirection::out, std::move(unit), Value(initial))};
  }

  /// A value that the model keeps from step to step. Held here, it is visible and it is saved.
  template <ValueAlternative T = double>
  OutPort<T> state(std::string name, std::string unit = "", std::type_identity_t<T> initial = {}) {
    return {add_typed(std::move(name), PortDirection::state, std::move(unit), Value(initial))};
  }

  /// For ports whose type is known only when loading. `initial` has that type. Returns the offset.
  std::uint32_t add(PortDefinition port, const Value& initial) {
    auto& words = port.direction == PortDirection::in ? inputs_ : outputs_;
    const auto offset = words.size();
    words.resize(offset + width_of(port.type));
    encode(initial, &words[offset]);
    definitions_.push_back(std::move(port));
    return static_cast<std::uint32_t>(offset);
  }

 private:
  friend class Equipment;

  std::uint32_t add_typed(std::string name, PortDirection direction, std::string unit,
                          const Value& initial) {
    return add({std::move(name), direction, type_of(initial), std::move(unit)}, initial);
  }

  std::vector<PortDefinition> definitions_;
  std::vector<Word> inputs_;
  std::vector<Word> outputs_;
};

}  // namespace orrery
