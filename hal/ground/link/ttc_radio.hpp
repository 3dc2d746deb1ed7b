#pragma once

#include "orrery/ground/ground_link.hpp"
#include "orrery/obc/ttc_equipment.hpp"

namespace orrery {

/// Joins the ground link to the demo's TTC. It holds each report back from the stream `telemetry`
/// until the link has brought it to the ground, or lost it. A report keeps its own time, so that
/// its values cannot pass for new.
class TtcRadio final : public Radio, public Station, private TelemetrySink {
 public:
  /// For loading only. The link keeps the radio.
  static void join(GroundLink& link, TtcEquipment& ttc);

  TtcRadio(GroundLink& link, TtcEquipment& ttc);

  [[nodiscard]] const std::string& joined_to() const noexcept override { return ttc_.model_id(); }
  std::string_view receive(std::string_view packet) noexcept override;
  void note_arrival(bool is_intact) noexcept override;

  void attach() override {}
  SimTime act(SimTime /*now*/) override { return never; }
  void transfer(StateArchive& archive) override;

 private:
  void note_downlink(SimTime now, bool is_up) noexcept override;
  void publish(const obc::Report& report, bool is_lost) noexcept override;
  void hold(const obc::Report& report, bool is_lost) noexcept;
  void release(const Frame& held, bool is_lost) noexcept;

  GroundLink& link_;
  TtcEquipment& ttc_;
  TelemetrySink& stream_;
  /// In their order: the reports on the link, and those that were lost behind one of them.
  FrameQueue held_;
  std::size_t on_link_ = 0;
  SimTime transmits_since_ = never;
};

}  // namespace orrery
