#include "orrery/emulator/emulator_faults.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

enum FaultKind : std::uint16_t { reset, halt, power_off };

constexpr std::array<std::string_view, 3> fault_kinds{"reset", "halt", "power_off"};

}  // namespace

Result<FaultEffect> EmulatorFaults::resolve(const FaultRequest& request) const {
  const auto* kind = std::ranges::find(fault_kinds, request.kind);
  if (kind == fault_kinds.end()) {
    return failure(fmt::format("a computer has no fault {}; it has {}", quoted(request.kind),
                               fmt::join(fault_kinds, ", ")));
  }
  if (request.value || request.line) {
    return failure(request.kind + " takes no " + (request.value ? "value" : "line"));
  }
  return FaultEffect{.kind = static_cast<std::uint16_t>(kind - fault_kinds.begin())};
}

/// A reset acts once, as it begins. Faults begin in the order of their times, and then of their
/// ids.
void EmulatorFaults::adopt(SimTime /*time*/, std::span<const FaultEffect> in_force) noexcept {
  change_.is_off = std::ranges::count(in_force, power_off, &FaultEffect::kind) > 0;
  change_.is_halted = std::ranges::count(in_force, halt, &FaultEffect::kind) > 0;
  const auto seen = last_begun_;
  for (const auto& fault : table_.faults()) {
    if (const std::pair begun(fault.from, fault.id);
        fault.is_in_force && has_target(fault.target.view()) && begun > seen) {
      last_begun_ = std::max(last_begun_, begun);
      change_.is_reset = change_.is_reset || fault.effect.kind == reset;
    }
  }
  have_changed_ = true;
}

EmulatorFaults::Change EmulatorFaults::take_change() noexcept {
  const auto change = change_;
  have_changed_ = change_.is_reset = false;
  return change;
}

}  // namespace orrery
