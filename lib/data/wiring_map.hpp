#pragma once

#include <string_view>
#include <vector>

#include "orrery/data/command_store.hpp"
#include "orrery/data/parameter_store.hpp"

namespace orrery {

struct Wire {
  ParameterId from;
  InputId to;
};

/// Point-to-point connections from OUT ports to IN ports.
/// An endpoint is `EQUIPMENT.PORT`, or a port's name alone.
class WiringMap {
 public:
  WiringMap(const ParameterStore& parameters, CommandStore& commands)
      : parameters_(parameters), commands_(commands) {}

  [[nodiscard]] Result<ParameterId> find_source(std::string_view endpoint) const;

  /// A name alone means every IN port that is called so. A relay stands in for its ports.
  [[nodiscard]] Result<std::vector<InputId>> find_destinations(std::string_view endpoint) const;

  /// As find_destinations(), but the ports themselves.
  [[nodiscard]] Result<std::vector<InputId>> find_ports(std::string_view endpoint) const;

  /// For loading only. A wire may widen a value (bool, int, float) but never narrows it.
  Result<> connect(ParameterId from, InputId to);
  Result<> connect(std::string_view from, std::string_view to);

  /// Copies each source to its destination, unless a command is pending there.
  void apply() noexcept;

  [[nodiscard]] const std::vector<Wire>& wires() const { return wires_; }

 private:
  /// A wire that moves one word and needs no check: nearly all of them.
  struct PlainWire {
    std::uint32_t from;
    std::uint32_t from_offset;
    std::uint32_t to;
    std::uint32_t to_offset;
  };

  /// One that is plain for as long as its value is within the destination's range.
  struct CheckedWire : PlainWire {
    RangeCheck check;
  };

  void apply_with_care(const Wire& wire) noexcept;

  const ParameterStore& parameters_;
  CommandStore& commands_;

  std::vector<Wire> wires_;
  std::vector<PlainWire> plain_;
  std::vector<CheckedWire> checked_;
  std::vector<Wire> careful_;
};

}  // namespace orrery
