#pragma once

#include "orrery/core/published.hpp"
#include "orrery/obc/packet_services.hpp"
#include "orrery/sim/stream.hpp"

namespace orrery {

extern const StreamCodec telemetry_codec;

/// Takes the TTC's reports: the stream, or a ground link that lies before it.
class TelemetrySink {
 public:
  virtual ~TelemetrySink() = default;

  /// At each step of the TTC, before its reports.
  virtual void note_downlink(SimTime now, bool is_up) noexcept = 0;

  virtual void publish(const obc::Report& report, bool is_lost) noexcept = 0;
};

/// The stream `telemetry`: all that the OBC sends, whether it reaches the ground or not.
class TelemetryStream final : public Stream, public TelemetrySink {
 public:
  TelemetryStream(std::string ttc, const obc::PacketServices& services)
      : Stream("telemetry", telemetry_codec, std::move(ttc)), services_(services) {}

  void note_downlink(SimTime now, bool is_up) noexcept override {
    up_until_.set(is_up ? never : std::min(up_until_.get(), now));
  }

  void publish(const obc::Report& report, bool is_lost) noexcept override;

  [[nodiscard]] std::vector<FieldValue::Object> kinds(const StreamFilter& filter) const override;
  [[nodiscard]] std::string why_dead(const StreamFilter& filter, TimeSpan span,
                                     bool has_traffic) const override;
  [[nodiscard]] bool may_be_idle(const StreamFilter& /*filter*/) const override { return false; }

 private:
  [[nodiscard]] std::string setup() const override;

  const obc::PacketServices& services_;
  Published<SimTime> up_until_;
};

}  // namespace orrery
