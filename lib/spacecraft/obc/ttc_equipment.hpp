#pragma once

#include "orrery/obc/broadcast.hpp"
#include "orrery/obc/obc_equipment.hpp"
#include "orrery/obc/telemetry_stream.hpp"
#include "orrery/sim/input.hpp"

namespace orrery {

/// Telemetry, tracking and command: passes packets between the ground and the OBC while the
/// transponder has lock. It is added after the OBC, and a run has at most one.
class TtcEquipment final : public Equipment, PacketReceiver {
 public:
  explicit TtcEquipment(std::string id) : Equipment(std::move(id)) {}

  /// For any thread, once loading has ended.
  static Result<TtcEquipment*> find(const Simulation& simulation);

  /// The input that brings it these bytes, of which there are at most Uplink::capacity.
  [[nodiscard]] Uplink uplink(pus::Bytes packet) const noexcept;

  /// The telemetry that it transmits.
  [[nodiscard]] Broadcast<obc::Report>& downlink() noexcept { return downlink_; }

  /// All that the OBC sends, whether it reaches the ground or not.
  [[nodiscard]] Stream& stream() noexcept { return *stream_; }

  [[nodiscard]] const obc::PacketServices& services() const noexcept { return *services_; }

  /// For loading only. Its reports go there from now on. Returns where they went before.
  TelemetrySink& divert(TelemetrySink& sink) noexcept { return *std::exchange(sink_, &sink); }

  void declare_routes(Routes& routes) const override { routes.computer->relay = model_id(); }
  void on_tick(const Tick& tick) override;
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override { return 1; }

 private:
  using Counter = OutPort<std::int64_t>;

  Result<> configure(Simulation& simulation, Ports& ports) override;
  std::string_view receive(pus::Bytes packet) noexcept override;
  static void clear_counters(void* receiver) noexcept;
  void count(Counter counter) noexcept { write(counter, read(counter) + 1); }

  Notices* notices_ = nullptr;
  obc::PacketServices* services_ = nullptr;
  ServiceId service_{};
  std::optional<TelemetryStream> stream_;
  TelemetrySink* sink_ = nullptr;
  Broadcast<obc::Report> downlink_;

  InPort<std::int64_t> uplink_lock_{};
  InPort<std::int64_t> downlink_active_{};
  OutPort<std::int64_t> has_lock_{};
  Counter tc_passed_{};
  Counter tc_dropped_{};
  Counter tm_passed_{};
  Counter tm_dropped_{};
};

}  // namespace orrery
