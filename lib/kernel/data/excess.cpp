#include "orrery/data/excess.hpp"

#include <cmath>

#include <fmt/core.h>

#include "orrery/data/labelled_value.hpp"

namespace orrery {
namespace {

std::optional<Excess> excess_at(const CommandStore& commands, InputId input, const Value& value) {
  return find_excess(commands.defining_slot(input), value, commands.carrier(input),
                     commands.slots()[index_of(input)].model_id);
}

}  // namespace

std::optional<Excess> find_excess(const Slot& slot, const Value& value, const Carrier* carrier,
                                  std::string_view way) {
  const auto number = number_of(value);
  if (!number) {
    return std::nullopt;
  }
  const auto excess = [&](std::string_view cause) {
    return Excess{fmt::format("{}{}{} for {} {}", format_value(value, slot.labels()),
                              slot.unit().empty() ? "" : " ", slot.unit(), slot.port.name, cause),
                  carrier != nullptr ? carrier->real_unit : ""};
  };
  if (slot.range ? !slot.range->contains(*number) : !std::isfinite(*number)) {
    return excess(slot.range
                      ? fmt::format("is beyond its limits, {} to {}", format_real(slot.range->low),
                                    format_real(slot.range->high))
                      : "is not a finite number");
  }
  if (carrier != nullptr && !carrier->fits(convert(value, slot.port.type).value_or(value))) {
    return excess("does not fit its encoding on " + std::string(way));
  }
  return std::nullopt;
}

void keep_the_graver(std::optional<Excess>& kept, std::optional<Excess> found) {
  if (found && (!kept || (kept->real_unit.empty() && !found->real_unit.empty()))) {
    kept = std::move(found);
  }
}

std::optional<Excess> find_excess(const CommandStore& commands, const Command& command) {
  std::optional<Excess> excess;
  for (const auto input : commands.destinations(command.target)) {
    keep_the_graver(excess, excess_at(commands, input, command.value));
  }
  return excess;
}

std::optional<Excess> find_excess(const WiringMap& wiring, const CommandStore& commands,
                                  ParameterId output, const Value& value) {
  std::optional<Excess> excess;
  for (const auto& wire : wiring.wires()) {
    if (wire.from == output) {
      keep_the_graver(excess, excess_at(commands, wire.to, wiring.delivered(wire, value)));
    }
  }
  return excess;
}

Result<> protect_real_units(const std::optional<Excess>& excess) {
  if (excess && !excess->real_unit.empty()) {
    return failure(fmt::format(
        "{}, and would reach the real {}; if you mean that, give force: true, or --force",
        excess->description, excess->real_unit));
  }
  return {};
}

Result<> check_one_unit(const CommandStore& commands, CommandId target) {
  const Slot* first = nullptr;
  for (const auto input : commands.inputs(target)) {
    const auto& slot = commands.slots()[index_of(input)];
    if (first == nullptr || first->unit().empty()) {
      first = &slot;
    } else if (find_conversion(first->measure(), slot.measure()) != UnitConversion()) {
      return failure(fmt::format("{} is in {} in {}, but in {} in {}; name one of them, as {}",
                                 slot.port.name, first->unit(), first->model_id, slot.unit(),
                                 slot.model_id, slot.qualified_name()));
    }
  }
  return {};
}

}  // namespace orrery
