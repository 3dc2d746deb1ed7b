#include <algorithm>

#include <fmt/core.h>

#include "orrery/bus/mil1553_bus.hpp"

namespace orrery {

void Mil1553Bus::declare_routes(Routes& routes) const {
  const auto& id = plan_.id;
  const auto& wiring = simulation_->wiring;
  const auto& outputs = simulation_->parameters;
  Routes::Bus bus{.id = id,
                  .period = simulation_->settings.dt,
                  .counter = outputs.find(id + ".messages"),
                  .real_controller = has_real_controller() ? "controller of " + id : ""};
  if (has_real_controller() && window_) {
    bus.replaced[plan_.emulator] = bus.real_controller;
  }
  const auto& frames = frames_.loads();
  if (std::ranges::any_of(frames, [](const FrameLoad& frame) { return frame.messages > 0; })) {
    bus.period = frames.front().length;
    bus.cycle = bus.period * std::ssize(frames);
  }

  const auto real_unit_at = [&](unsigned rt) {
    return mil1553::holds(real_terminals(), rt) ? fmt::format("{}.rt{}", id, rt) : "";
  };
  for (const auto& mapping : plan_.mappings) {
    auto& message = bus.messages.emplace_back();
    auto receiver = mapping.to;
    if (mapping.direction == mil1553::Direction::bc_to_rt) {
      receiver = {mapping.rt, mapping.sa, mapping.parameter};
    } else {
      message.source = *wiring.find_source(mapping.parameter);
      const auto& port = outputs.slots()[index_of(*message.source)].port;
      message.copy = outputs.find(fmt::format("{}.rt{}.{}", id, mapping.rt, port.name));
      message.real_sender = real_unit_at(mapping.rt);
    }
    if (receiver && !receiver->parameter.empty()) {
      message.destinations = wiring.find_ports(receiver->parameter).value_or(message.destinations);
      message.real_receiver = real_unit_at(receiver->rt);
    }
  }
  routes.buses.push_back(std::move(bus));
}

Value Mil1553Bus::as_carried(std::size_t message, const Value& value) const noexcept {
  const mil1553::Codec codec(plan_.mappings[message].encoding, type_of(value));
  std::array<std::uint16_t, 4> words{};
  Word word = 0;
  encode(value, &word);
  codec.put(word, words);
  word = codec.get(words).value;
  return decode(codec.type(), &word);
}

}  // namespace orrery
