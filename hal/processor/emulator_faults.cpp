#include "orrery/emulator/emulator_faults.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/emulator/child_emulator.hpp"
#include "orrery/emulator/pause.hpp"

namespace orrery {
namespace {

enum FaultKind : std::uint16_t { reset, halt, power_off, flip_bit };

constexpr std::array<std::string_view, 4> fault_kinds{"reset", "halt", "power_off", "flip_bit"};

constexpr std::size_t max_cleared_flips = 256;

constexpr WarningKind fault_without_effect{
    "fault_without_effect", [](std::string_view id, const Evidence& evidence) {
      return fmt::format("the fault {} on {} at {} s did nothing: {}", evidence.words[0], id,
                         format_seconds(Duration(evidence.integers[0])), evidence.words[1]);
    }};

void activate(EmulatorFaults::Lines& lines, const FaultEffect& effect) {
  lines.is_off |= effect.kind == power_off;
  lines.is_reset |= effect.kind == reset;
  lines.is_halted |= effect.kind == halt;
}

bool acts_once(const Fault& fault) {
  return fault.effect.kind == flip_bit || (fault.effect.kind == reset && fault.until == never);
}

}  // namespace

EmulatorFaults::EmulatorFaults(Simulation& simulation, ChildEmulator& emulator)
    : simulation_(simulation), emulator_(emulator) {
  cleared_flips_.reserve(max_cleared_flips);
}

bool EmulatorFaults::has_target(std::string_view target) const {
  return target.substr(0, target.find('@')) == emulator_.id();
}

std::vector<std::string> EmulatorFaults::targets() const {
  return {emulator_.id()};
}

Result<FaultEffect> EmulatorFaults::resolve(const FaultRequest& request) const {
  const auto& id = emulator_.id();
  const auto* kind = std::ranges::find(fault_kinds, request.kind);
  if (kind == fault_kinds.end()) {
    return failure(fmt::format("a computer has no fault {}; it has {}", quoted(request.kind),
                               fmt::join(fault_kinds, ", ")));
  }
  if (request.line) {
    return failure(request.kind + " takes no line");
  }
  const FaultEffect effect{.kind = static_cast<std::uint16_t>(kind - fault_kinds.begin())};
  if (effect.kind == flip_bit) {
    if (request.target == id || !request.value) {
      return failure(
          fmt::format("flip_bit needs a place as its target, {0}@ADDRESS or "
                      "{0}@VARIABLE, and the number of the bit as its value",
                      id));
    }
    return resolve_flip(std::string_view(request.target).substr(id.size() + 1), *request.value);
  }
  if (request.target != id) {
    return failure(fmt::format("{} is of the whole computer, so its target is {}", *kind, id));
  }
  return request.value ? failure(request.kind + " takes no value") : Result<FaultEffect>(effect);
}

/// A Linux program's variable is looked up again when the fault acts, as it may only then have its
/// address. A library is not there before that, so a name in one has to be taken on trust.
Result<FaultEffect> EmulatorFaults::resolve_flip(std::string_view place,
                                                 std::string_view value) const {
  const bool is_linked_late = !emulator_.has_fixed_addresses();
  const FaultEffect later{.kind = flip_bit};
  if (emulator_.symbols().image().empty()) {
    return later;  // The scenario has a mistake at its image, and one is enough.
  }
  if (is_linked_late && place.find(".so") != std::string_view::npos &&
      place.find(':') != std::string_view::npos) {
    return parse_integer(value).value_or(-1) >= 0 ? Result<FaultEffect>(later)
                                                  : failure(quoted(value) + " is not a bit");
  }
  return locate(place, value).map([&](const FaultEffect& effect) {
    return is_linked_late && !parse_integer(place) ? later : effect;
  });
}

/// The effect has the address of the byte as its word, and the bit of that byte as its subject.
Result<FaultEffect> EmulatorFaults::locate(std::string_view place, std::string_view value) const {
  const auto address = parse_integer(place);
  const auto variable = address
                            ? ProgramVariable{.address = static_cast<std::uint64_t>(*address),
                                              .type = {.kind = DataType::Kind::bytes, .size = 1}}
                            : emulator_.symbols().find(place);
  if (!variable) {
    return failure(variable.error());
  }
  const auto& type = variable->type;
  if (!type.parts.empty() || !std::has_single_bit(type.bits > 0 ? 1 : type.size) || type.size > 8) {
    return failure(quoted(place) + " is not one number; name a member, an element or an address");
  }
  if (type.size > 1 && type.order == ByteOrder::unknown) {
    return failure("the type or byte order of " + quoted(place) +
                   " is not known for sure; name an address");
  }
  const std::int64_t width = type.bits > 0 ? type.bits : 8 * static_cast<int>(type.size);
  const auto bit = parse_integer(value).value_or(-1);
  if (bit < 0 || bit >= width) {
    return failure(fmt::format("{} has the bits from 0 to {}, and not {}",
                               address ? "the byte at an address" : quoted(place), width - 1,
                               quoted(value)));
  }
  const bool is_reversed = type.order == ByteOrder::big;
  const auto position = type.first_bit + (is_reversed ? width - 1 - bit : bit);
  const auto byte = variable->address + position / 8;
  if (const auto allowed = emulator_.check_writable(byte, 1); !allowed) {
    return failure(fmt::format("no bit at {:#x} can be flipped: {}", byte, allowed.error()));
  }
  return FaultEffect{
      .subject = static_cast<std::uint32_t>(is_reversed ? 7 - position % 8 : position % 8),
      .kind = flip_bit,
      .word = byte};
}

void EmulatorFaults::adopt(SimTime time, std::span<const FaultEffect> in_force) noexcept {
  if (is_completing_) {
    return;
  }
  for (const auto& fault : simulation_.faults.faults()) {
    if (fault.from > time || fault.until > time || !has_target(fault.target.view()) ||
        fault.effect.kind != flip_bit) {
      continue;
    }
    if (cleared_flips_.size() < max_cleared_flips) {
      cleared_flips_.push_back(fault);
    } else {
      warn_unless(refusal("too many flips were cleared before they could act"), fault);
    }
  }
  for (const auto& effect : in_force) {
    activate(pulsed_, effect);
  }
  have_changed_ = true;
}

bool EmulatorFaults::is_in_force_here(const Fault& fault) const noexcept {
  return fault.is_in_force && has_target(fault.target.view());
}

EmulatorFaults::Lines EmulatorFaults::held() const noexcept {
  Lines lines;
  for (const auto& fault : simulation_.faults.faults()) {
    if (is_in_force_here(fault) && !acts_once(fault)) {
      activate(lines, fault.effect);
    }
  }
  return lines;
}

void EmulatorFaults::complete() {
  auto& table = simulation_.faults;
  const auto now = simulation_.scheduler.now();
  for (const auto& fault : cleared_flips_) {
    warn_unless(act(fault), fault);
  }
  cleared_flips_.clear();
  is_completing_ = true;
  for (std::size_t index = 0; index < table.faults().size();) {
    const auto& fault = table.faults()[index];
    const bool is_new = is_in_force_here(fault) && (fault.from == now || acts_once(fault));
    if (is_new) {
      warn_unless(act(fault), fault);
    }
    if (is_new && acts_once(fault)) {
      table.clear(fault.id, now);
    } else {
      ++index;
    }
  }
  pulsed_ = {};
  have_changed_ = is_completing_ = false;
}

void EmulatorFaults::warn_unless(const Attempt<>& acted, const Fault& fault) noexcept {
  if (!acted) {
    simulation_.notices.warn(
        fault_without_effect, emulator_.id(),
        {.words = {fault_kinds.at(fault.effect.kind), acted.error()},
         .integers = {simulation_.scheduler.now().time_since_epoch().count()}});
  }
}

Attempt<> EmulatorFaults::act(const Fault& fault) {
  using enum ChildEmulator::State;
  const auto kind = fault.effect.kind;
  if (kind == power_off || (kind == reset && !held().is_off)) {
    return {};
  }
  if (emulator_.state() != running && emulator_.state() != halted) {
    return refusal(emulator_.why_not_running());
  }
  return kind == flip_bit ? flip(fault) : Attempt<>();
}

Attempt<> EmulatorFaults::flip(const Fault& fault) {
  Result<FaultEffect> effect = fault.effect;
  if (!effect->word) {
    pause_for(simulation_.timeline, emulator_.id(), [&] {
      effect = locate(fault.target.view().substr(emulator_.id().size() + 1), fault.value.view());
    });
  }
  if (!effect) {
    return refusal(simulation_.notices.keep(effect.error().message));
  }
  std::array<std::byte, 1> byte{};
  return emulator_.read(*effect->word, byte).and_then([&] {
    byte[0] ^= std::byte{1} << effect->subject;
    return emulator_.write(*effect->word, byte);
  });
}

}  // namespace orrery
