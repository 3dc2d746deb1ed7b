#include "orrery/bus/plan_keys.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/bus/message_keys.hpp"

namespace orrery::mil1553 {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_mappings = 20'000;

Timing read_timing(Mapping& keys) {
  const auto read = [&](std::string_view key, Duration usual, Duration least, Duration most) {
    const auto node = keys.optional(key);
    const auto time = node.time().value_or(usual);
    if (time < least || time > most) {
      node.reject(fmt::format("must be from {} to {}, not {} s", format_rounded(least),
                              format_rounded(most), format_seconds(time)));
      return usual;
    }
    return time;
  };
  const Timing usual;
  return {read("response_time", usual.response, 4us, 12us),
          read("response_timeout", usual.timeout, 14us, 10ms), read("gap", usual.gap, 4us, 10ms)};
}

/// Nothing if the scenario leaves it to the mappings and messages.
std::optional<TerminalSet> read_terminals(Mapping& keys) {
  const auto count = keys.optional("rt_count");
  const auto list = keys.optional("terminals");
  if (count && list) {
    list.reject("give either rt_count or terminals");
  }
  if (!list) {
    const auto number = read_count(count, 0, 31);
    return number ? std::optional(first_terminals(*number)) : std::nullopt;
  }
  TerminalSet terminals = 0;
  for (const auto& item : list.one_or_more()) {
    if (const auto address = read_count(item, 0, 30)) {
      if (holds(terminals, *address)) {
        item.reject(fmt::format("two terminals cannot have the address {}", *address));
      }
      terminals |= 1U << *address;
    }
  }
  return terminals;
}

TerminalSet terminals_named_in(const BusPlan& plan) {
  TerminalSet terminals = 0;
  const auto add = [&](const auto& items) {
    for (const auto& item : items) {
      terminals |= 1U << item.rt | (item.to ? 1U << item.to->rt : 0U);
    }
  };
  add(plan.mappings);
  add(plan.frames.messages.value_or(std::vector<MessagePlan>()));
  return terminals & ~(1U << broadcast_address);
}

/// The node at a path of keys, or the nearest above it that is written.
Node node_at(const Node& node, std::string_view path) {
  if (path.empty() || !node.is_mapping()) {
    return node;
  }
  const auto key = path.substr(0, path.find('.'));
  Mapping keys(node);
  keys.ignore_rest();
  const auto below = keys.optional(key);
  return below ? node_at(below, path.substr(std::min(key.size() + 1, path.size()))) : node;
}

}  // namespace

BusPlan PlanKeys::read(Mapping& keys, std::string id) {
  static constexpr std::array<std::string_view, 3> controllers{"schedule", "model", "emulator"};
  BusPlan plan{.id = std::move(id), .timing = read_timing(keys)};
  const auto terminals = read_terminals(keys);
  plan.line = read_enum<Line>(keys.optional("line"), line_names).value_or(plan.line);
  plan.retries = read_retries(keys.optional("retries")).value_or(plan.retries);
  plan.controller =
      read_enum<Controller>(keys.optional("controller"), controllers).value_or(plan.controller);

  const auto list = keys.optional("mappings");
  auto items = list.items();
  if (items.size() > max_mappings) {
    list.reject(fmt::format("a bus has at most {} mappings", max_mappings));
    items.clear();
  }
  for (const auto& item : items) {
    if (auto mapping = read_mapping(item)) {
      plan.mappings.push_back(std::move(*mapping));
      mappings_.push_back(item);
    }
  }
  has_left_out_mappings_ = mappings_.size() < items.size();

  if (const auto frames = keys.optional("frames")) {
    plan.frames = read_frames(frames);
    if (plan.controller != Controller::schedule) {
      frames.reject(
          "frames are for the bus's own controller; a model or the emulator makes its own");
    }
  }
  if (const auto registers = keys.optional("registers")) {
    plan.registers = read_count(registers, 0, 0xFFFF'FF00).value_or(plan.registers);
    if (plan.controller != Controller::emulator) {
      registers.reject("only a bus whose controller is the emulator has registers");
    }
  }
  if (const auto emulator = keys.optional("emulator")) {
    plan.emulator = emulator.text().value_or("");
    if (plan.controller != Controller::emulator) {
      emulator.reject("this names the computer of controller: emulator, so give that too");
    }
  }
  plan.terminals = terminals ? *terminals : terminals_named_in(plan);
  return plan;
}

FramePlan PlanKeys::read_frames(const Node& node) {
  frames_ = node;
  Mapping keys(node);
  FramePlan frames{keys.optional("minor").positive_time(), keys.optional("major").positive_time()};
  if (const auto list = keys.optional("messages")) {
    frames.messages.emplace();
    for (const auto& item : list.items()) {
      if (auto message = read_message(item)) {
        frames.messages->push_back(std::move(*message));
        messages_.push_back(item);
      } else {
        has_left_out_messages_ = true;
      }
    }
  }
  return frames;
}

const Node& PlanKeys::part_of(const Flaw& found) const {
  if (found.part == Flaw::Part::mapping) {
    return mappings_[found.index];
  }
  if (found.part == Flaw::Part::message && found.index < messages_.size()) {
    return messages_[found.index];
  }
  return found.part == Flaw::Part::bus ? entry_ : frames_;
}

void PlanKeys::report(const Flaw& found, const PortNameReader& port_name) const {
  using enum Flaw::Part;
  // What seems unmapped, or never sent, may be so only for what was left out.
  if ((found.part == message && found.key == "sa" && has_left_out_mappings_) ||
      (found.part == mapping && found.key.empty() && has_left_out_messages_)) {
    return;
  }
  const auto node = node_at(part_of(found), found.key);
  if (!found.key.ends_with("parameter") || port_name(node)) {
    node.reject(found.message);
  }
}

}  // namespace orrery::mil1553
