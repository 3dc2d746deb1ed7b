#pragma once

#include "orrery/ground/radio.hpp"
#include "orrery/obc/ttc_equipment.hpp"

namespace orrery {

/// The radio of the demo spacecraft.
class TtcRadio final : public Radio {
 public:
  explicit TtcRadio(TtcEquipment& ttc) : ttc_(ttc) {}

  [[nodiscard]] Uplink uplink(pus::Bytes packet) const noexcept override {
    return ttc_.uplink(packet);
  }

  void start_downlink(Downlink downlink) override {
    downlink_ = std::move(downlink);
    ttc_.downlink().add(telemetry_);
  }

  void stop_downlink() noexcept override { ttc_.downlink().remove(telemetry_); }

  void after_tick() noexcept override {
    while (const auto delivery = telemetry_.take()) {
      downlink_(delivery->item.packet.bytes());
    }
  }

 private:
  TtcEquipment& ttc_;
  Downlink downlink_;
  /// Emptied at each tick, so it holds all that the TTC can pass.
  Tap<obc::Report> telemetry_{obc::Outbox::capacity};
};

}  // namespace orrery
