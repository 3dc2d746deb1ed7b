#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "orrery/data/command_store.hpp"
#include "orrery/data/parameter_store.hpp"

namespace orrery {

struct Wire {
  ParameterId from;
  InputId to;
  UnitConversion conversion{};
};

/// Point-to-point connections from OUT ports to IN ports.
/// An endpoint is `EQUIPMENT.PORT`, or a port's name alone.
class WiringMap {
 public:
  WiringMap(const ParameterStore& parameters, CommandStore& commands, Notices& notices)
      : parameters_(parameters), commands_(commands), notices_(notices) {}

  [[nodiscard]] Result<ParameterId> find_source(std::string_view endpoint) const;

  /// A name alone means every IN port that is called so. A relay stands in for its ports.
  [[nodiscard]] Result<std::vector<InputId>> find_destinations(std::string_view endpoint) const;

  /// As find_destinations(), but the ports themselves.
  [[nodiscard]] Result<std::vector<InputId>> find_ports(std::string_view endpoint) const;

  /// For loading only. A wire may widen a value (bool, int, float) but never narrows it.
  /// One that `converts` does so between units of one kind, and warns of units of different kinds.
  Result<> connect(ParameterId from, InputId to, bool converts = true);
  Result<> connect(std::string_view from, std::string_view to, bool converts = true);

  /// Copies each source to its destination, unless a command is pending there.
  void apply() noexcept;

  /// The same for one wire, whose value is not held against a range.
  void carry(const Wire& wire) noexcept { apply_with_care(wire, false); }

  /// What a value at the wire's start is at its end.
  [[nodiscard]] Value delivered(const Wire& wire, const Value& value) const noexcept;

  [[nodiscard]] const std::vector<Wire>& wires() const { return wires_; }

  /// Whether some wire joins different units of one kind, be they converted or not.
  [[nodiscard]] bool has_convertible_wire() const noexcept { return has_convertible_wire_; }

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

  /// One that converts a float.
  struct ConvertingWire : PlainWire {
    UnitConversion conversion;
    std::optional<ValidRange> range;
  };

  Result<UnitConversion> plan_conversion(const Slot& source, const Slot& sink, bool converts);
  void apply_with_care(const Wire& wire, bool checks_range = true) noexcept;

  const ParameterStore& parameters_;
  CommandStore& commands_;
  Notices& notices_;

  std::vector<Wire> wires_;
  std::vector<PlainWire> plain_;
  std::vector<CheckedWire> checked_;
  std::vector<ConvertingWire> converting_;
  std::vector<Wire> careful_;
  std::deque<std::string> mismatched_;  ///< The names of wires, which warnings point at.
  bool has_convertible_wire_ = false;
};

}  // namespace orrery
