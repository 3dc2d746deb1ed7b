#include "orrery/sim/port_faults.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "orrery/core/pool.hpp"
#include "orrery/core/random.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/data/qualified_name.hpp"

namespace orrery {
namespace {

enum class PortFault : std::uint16_t { stuck, bias, scale, noise, fail, silent };

constexpr std::array<std::string_view, 6> port_fault_names{"stuck", "bias", "scale",
                                                           "noise", "fail", "silent"};

/// An effect's scope: what its subject numbers.
enum class Reach : std::uint16_t { output, input, inputs_of_a_name };

struct PortTarget {
  Reach reach;
  std::size_t subject;
  const Slot* slot;
};

/// As in a wire, a target is `EQUIPMENT.PORT` or a name alone. As in a read, an OUT port comes
/// first.
std::optional<PortTarget> find_port(const Simulation& simulation, std::string_view target) {
  const auto& outputs = simulation.parameters.slots();
  const auto& commands = simulation.commands;
  if (const auto id = find_qualified(simulation.parameters, target)) {
    return PortTarget{Reach::output, index_of(*id), &outputs[index_of(*id)]};
  }
  if (const auto input = find_qualified(commands, target)) {
    return PortTarget{Reach::input, index_of(*input), &commands.slots()[index_of(*input)]};
  }
  if (const auto id = simulation.parameters.find(target)) {
    return PortTarget{Reach::output, index_of(*id), &outputs[index_of(*id)]};
  }
  if (const auto name = commands.find(target); name && !commands.slot(*name).model_id.empty()) {
    return PortTarget{Reach::inputs_of_a_name, index_of(*name), &commands.slot(*name)};
  }
  return std::nullopt;
}

bool is_relay(const CommandStore& commands, const PortTarget& target) {
  return commands.is_relay(target.reach == Reach::input
                               ? static_cast<InputId>(target.subject)
                               : commands.inputs(static_cast<CommandId>(target.subject)).front());
}

Result<Value> read_stuck_value(const Slot& slot, const std::string& text) {
  const auto& port = slot.port;
  if (port.type == ValueType::text) {
    return failure("a port of type string sticks at the text that it has; leave out the value");
  }
  auto value = parse_value(port.type, text, slot.labels());
  if (!value) {
    return failure(
        fmt::format("{} is of type {}: {}", port.name, name_of(port.type), value.error().message));
  }
  if (const auto* integer = std::get_if<std::int64_t>(&*value);
      integer != nullptr && (*integer < port.least || *integer > port.most)) {
    return failure(fmt::format("{} holds {} to {}", port.name, port.least, port.most));
  }
  return value;
}

Result<double> read_amount(const PortDefinition& port, const FaultRequest& request) {
  if (port.type != ValueType::real && port.type != ValueType::integer) {
    return failure(fmt::format("{} is of type {}, which takes only stuck, fail and silent",
                               port.name, name_of(port.type)));
  }
  if (!request.value) {
    return failure(request.kind +
                   " needs a value: the offset for bias, the factor for scale, the "
                   "standard deviation for noise");
  }
  auto amount = parse_real(*request.value);
  if (amount && (!std::isfinite(*amount) || (request.kind == "noise" && *amount < 0))) {
    return failure(quoted(*request.value) + " cannot be the value of " + request.kind);
  }
  return amount;
}

/// IEEE binary128, which is what a long double is on aarch64. On x86-64 that has 49 bits fewer.
#if defined(__x86_64__)
using Quad = __float128;
#else
using Quad = long double;
#endif

/// Rounds halves away from zero, and keeps to what the port can hold.
template <class Wide>
std::int64_t scale_integer(const PortDefinition& port, std::int64_t value, double factor,
                           double offset) {
  const auto exact = std::clamp(static_cast<Wide>(value) * factor + offset,
                                static_cast<Wide>(port.least), static_cast<Wide>(port.most));
  const auto whole = static_cast<std::int64_t>(exact);
  return whole + static_cast<std::int64_t>(2 * (exact - static_cast<Wide>(whole)));
}

Word scale_and_shift(const PortDefinition& port, Word word, double factor, double offset) {
  if (port.type == ValueType::real) {
    return std::bit_cast<Word>(decode<double>(&word) * factor + offset);
  }
  const auto scale =
      ThreadMaths::get() == Maths::host ? scale_integer<long double> : scale_integer<Quad>;
  return static_cast<Word>(scale(port, decode<std::int64_t>(&word), factor, offset));
}

bool freezes(const FaultEffect& effect) {
  const auto kind = static_cast<PortFault>(effect.kind);
  return kind == PortFault::silent || (kind == PortFault::stuck && !effect.word);
}

std::span<Word> words_of(const Slot& slot, std::span<Word> words) {
  return words.subspan(slot.offset, width_of(slot.port.type));
}

}  // namespace

void PortFaults::Shadow::fit(const SlotTable& table) {
  words.resize(table.words().size());
  stamps.resize(table.size());
}

void PortFaults::Shadow::keep(const SlotTable& table, std::size_t index) noexcept {
  const auto& slot = table[index];
  std::copy_n(&table.words()[slot.offset], width_of(slot.port.type), &words[slot.offset]);
  stamps[index] = table.stamps()[index];
}

void PortFaults::Shadow::put_back(SlotTable& table, std::size_t index) const noexcept {
  const auto& slot = table[index];
  std::copy_n(&words[slot.offset], width_of(slot.port.type), &table.words()[slot.offset]);
  table.stamps()[index] = stamps[index];
}

void PortFaults::Shadow::transfer(StateArchive& archive, const SlotTable& table,
                                  std::size_t index) {
  archive.block(std::as_writable_bytes(words_of(table[index], words)));
  archive(stamps[index]);
}

void PortFaults::seal() {
  reserve_pool(effects_, simulation_.faults.capacity());
  for (auto* side : {&outputs_, &inputs_}) {
    reserve_pool(side->faulty, side->table.size());
    side->truth.fit(side->table);
    side->held.fit(side->table);
    side->frozen.resize(side->table.size());
  }
  simulation_.parameters.use_filter(*this);
}

bool PortFaults::has_target(std::string_view target) const {
  const auto port = find_port(simulation_, target);
  return port && port->slot->model_id != "svf";
}

std::vector<std::string> PortFaults::targets() const {
  std::vector<std::string> names;
  for (const auto* side : {&outputs_, &inputs_}) {
    for (const auto& slot : side->table) {
      if (!slot.model_id.empty() && slot.model_id != "svf") {
        names.push_back(slot.port.name);
      }
    }
  }
  return names;
}

Result<FaultEffect> PortFaults::resolve(const FaultRequest& request) const {
  const auto target = *find_port(simulation_, request.target);
  const auto* name = std::ranges::find(port_fault_names, request.kind);
  if (name == port_fault_names.end()) {
    return failure(fmt::format("a port has no fault {}; it has {}{}", quoted(request.kind),
                               fmt::join(port_fault_names, ", "),
                               did_you_mean(request.kind, port_fault_names)));
  }
  if (request.line) {
    return failure("only a fault on a bus has a line");
  }
  if (target.reach != Reach::output && is_relay(simulation_.commands, target)) {
    return failure(
        "that is a bus controller's copy; put the fault on the port, or on its terminal");
  }
  FaultEffect effect{.subject = static_cast<std::uint32_t>(target.subject),
                     .kind = static_cast<std::uint16_t>(name - port_fault_names.begin()),
                     .scope = static_cast<std::uint16_t>(target.reach)};
  const auto kind = static_cast<PortFault>(effect.kind);
  if (kind == PortFault::bias || kind == PortFault::scale || kind == PortFault::noise) {
    return read_amount(target.slot->port, request).map([&](double amount) {
      effect.value = amount;
      return effect;
    });
  }
  if (!request.value) {
    return effect;
  }
  if (kind != PortFault::stuck) {
    return failure(request.kind + " takes no value");
  }
  return read_stuck_value(*target.slot, *request.value).map([&](const Value& value) {
    encode(value, &effect.word.emplace());
    if (find_label(*request.value, target.slot->labels()) != nullptr) {
      effect.value = *number_of(value);
    }
    return effect;
  });
}

template <class Visit>
void PortFaults::for_each_port(const FaultEffect& effect, Visit visit) noexcept {
  const auto reach = static_cast<Reach>(effect.scope);
  if (reach != Reach::inputs_of_a_name) {
    visit(reach == Reach::output ? outputs_ : inputs_, effect.subject);
    return;
  }
  for (const auto input : simulation_.commands.inputs(static_cast<CommandId>(effect.subject))) {
    visit(inputs_, index_of(input));
  }
}

void PortFaults::adopt(SimTime /*time*/, std::span<const FaultEffect> in_force) noexcept {
  // A port freezes at what was last seen of it, so that is kept before the old faults are lifted.
  enum : std::uint8_t { was_frozen = 1, stays_frozen = 2 };
  for (const auto& effect : in_force) {
    for_each_port(effect, [&](Side& side, std::size_t index) {
      if (freezes(effect) && std::exchange(side.frozen[index], stays_frozen) == 0) {
        side.held.keep(side.table, index);
      }
    });
  }
  for (const auto index : outputs_.faulty) {
    outputs_.truth.put_back(outputs_.table, index);
  }
  for (auto* side : {&outputs_, &inputs_}) {
    for (const auto index : side->faulty) {
      side->frozen[index] &= stays_frozen;
    }
    side->faulty.clear();
  }

  effects_.assign(in_force.begin(), in_force.end());
  for (const auto& effect : effects_) {
    for_each_port(effect, [](Side& side, std::size_t index) {
      side.frozen[index] = side.frozen[index] != 0 ? was_frozen : 0;
      if (const auto place = std::ranges::lower_bound(side.faulty, index);
          place == side.faulty.end() || *place != index) {
        side.faulty.insert(place, index);
      }
    });
  }
  for (const auto index : outputs_.faulty) {
    filter(index);
  }
}

void PortFaults::filter(std::size_t index) noexcept {
  distort(outputs_, index, outputs_.table.stamps()[index]);
}

void PortFaults::distort_inputs(SimTime t) noexcept {
  for (const auto index : inputs_.faulty) {
    distort(inputs_, index, t);
    if (!simulation_.bench.devices().empty()) {  // It may be on its way to a real unit.
      inputs_.table[index].check_range(inputs_.table.value(index), simulation_.notices);
    }
  }
}

void PortFaults::restore_inputs() noexcept {
  for (const auto index : inputs_.faulty) {
    inputs_.truth.put_back(inputs_.table, index);
  }
}

/// Noise is a function of the seed, the port and `moment`. So it has no state, and no fault changes
/// another's.
void PortFaults::distort(Side& side, std::size_t index, SimTime moment) noexcept {
  const auto& slot = side.table[index];
  const auto words = words_of(slot, side.table.words());
  RandomStream noise(simulation_.settings.seed, slot.port.name);
  noise.stir(RandomStream(moment.time_since_epoch().count(), slot.model_id).next());

  const auto apply_effect = [&](const FaultEffect& effect) {
    switch (static_cast<PortFault>(effect.kind)) {
      case PortFault::stuck:
        std::ranges::copy(words_of(slot, side.held.words), words.begin());
        words[0] = effect.word.value_or(words[0]);
        break;
      case PortFault::bias:
        words[0] = scale_and_shift(slot.port, words[0], 1, effect.value);
        break;
      case PortFault::scale:
        words[0] = scale_and_shift(slot.port, words[0], effect.value, 0);
        break;
      case PortFault::noise:
        words[0] = scale_and_shift(slot.port, words[0], 1, effect.value * noise.normal());
        break;
      case PortFault::fail:
        std::ranges::fill(words, 0);
        break;
      case PortFault::silent:
        side.held.put_back(side.table, index);
        break;
    }
  };
  side.truth.keep(side.table, index);
  for (const auto& effect : effects_) {
    for_each_port(effect, [&](const Side& reached_side, std::size_t reached) {
      if (&reached_side == &side && reached == index) {
        apply_effect(effect);
      }
    });
  }
}

bool PortFaults::reach_parameters_from(std::size_t first) const noexcept {
  return std::ranges::any_of(simulation_.faults.faults(), [&](const Fault& fault) {
    const auto port = find_port(simulation_, fault.target.view());
    return port && port->reach == Reach::output && port->subject >= first;
  });
}

void PortFaults::transfer(StateArchive& archive) {
  archive(effects_);
  for (auto* side : {&outputs_, &inputs_}) {
    if (archive.restoring()) {
      std::ranges::fill(side->frozen, 0);
    }
    archive(side->faulty);
    for (const auto index : side->faulty) {
      archive(side->frozen.at(index));
      side->truth.transfer(archive, side->table, index);
      side->held.transfer(archive, side->table, index);
    }
  }
}

}  // namespace orrery
