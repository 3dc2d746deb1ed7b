#include "orrery/packets/packet_sender.hpp"

#include "orrery/network/frame_refused.hpp"
#include "orrery/packets/packet_names.hpp"

namespace orrery {

void PacketOutlet::send(std::string_view name, Attempt<std::size_t> size,
                        mission::Finish how) noexcept {
  const auto sent = size.and_then([&](std::size_t unfinished) {
    how.sequence = sequences_[apid_of({room_.data(), unfinished})]++;
    return channel_.send({room_.data(), mission::finish(room_, unfinished, how)}, end_);
  });
  if (!sent) {
    warn_of_refusal(network_, name, size.value_or(0), sent.error());
  }
}

PacketSender::PacketSender(const PacketPlan& plan, const PacketKind& kind, mission::Encoder encoder,
                           PacketOutlet& outlet, Network& network)
    : kind_(kind),
      encoder_(std::move(encoder)),
      finish_(mission::finish_of(*plan.database, kind.container, plan.crc)),
      outlet_(outlet),
      network_(network) {
  size_by_default_ = encoder_.encode(*this, outlet_.room()).value_or(0);
  has_values_ = true;
}

void PacketSender::send() noexcept {
  outlet_.send(kind_.name, encoder_.encode(*this, outlet_.room()), finish_);
}

const PacketPort* PacketSender::port_of(mission::ParameterId parameter,
                                        std::size_t item) const noexcept {
  const auto found = kind_.quantities.find(parameter);
  if (!has_values_ || found == kind_.quantities.end() || item >= found->second->items.size()) {
    return nullptr;
  }
  const auto& [port, raw] = found->second->items[item];
  return port.has_value_to_send ? &port : raw && raw->has_value_to_send ? &*raw : nullptr;
}

std::optional<PacketSender::Given> PacketSender::value(mission::ParameterId parameter,
                                                       std::size_t item) noexcept {
  const auto* port = port_of(parameter, item);
  if (port == nullptr) {
    return std::nullopt;
  }
  // Only a float port has a calibrated value.
  const auto& quantity = *kind_.quantities.find(parameter)->second;
  return Given{network_.signals().take(port->signal),
               quantity.type != ValueType::real || port != &quantity.items[item].value};
}

void PacketSender::note_misfit(mission::ParameterId parameter, std::size_t item) noexcept {
  if (const auto* port = port_of(parameter, item)) {
    auto& signals = network_.signals();
    signals.note_misfit(port->signal, signals.take(port->signal));
  }
}

}  // namespace orrery
