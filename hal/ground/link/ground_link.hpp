#pragma once

#include "orrery/ground/radio.hpp"
#include "orrery/mission/database.hpp"
#include "orrery/network/frame_queue.hpp"
#include "orrery/network/network.hpp"
#include "orrery/sim/input.hpp"
#include "orrery/sim/late_losses.hpp"

namespace orrery {

extern const StreamCodec ground_codec;

/// The way between the ground, which is its host, and a spacecraft's Radio. Its frames are whole
/// packets. Each way, a packet waits for its turn, is sent at the data rate, and travels for the
/// delay. None overtakes another. While it waits and travels, an operator's telecommand has its
/// number among the LateLosses as its address.
class GroundLink final : public Network, private PacketReceiver {
 public:
  static constexpr std::size_t max_packet = mission::Database::max_packet_size;
  static constexpr Duration max_delay = std::chrono::hours(48);

  struct Settings {
    Duration delay{};
    /// Bits per second, by mission::Direction. Nothing for no limit.
    std::array<std::optional<std::int64_t>, 2> bitrates{};
  };

  GroundLink(BusKeys& keys, const Settings& settings);

  // For loading only.

  /// The service to which an Uplink goes.
  Result<ServiceId> publish_uplink();

  /// The radio lasts as long as the run.
  void join_radio(Radio& radio);

  /// Adds to the link's routes what it is joined to, and how long a telecommand takes to get there.
  void declare_radio(Routes::Bus& own) const;

  /// Is given each packet that arrives on the ground.
  std::function<void(std::string_view packet)> on_telemetry;

  // For the radio.

  /// `departure` is when the computer sent it. False if there was no room, and it has been lost.
  bool send_down(std::string_view packet, SimTime departure) noexcept;

  [[nodiscard]] bool has_signal() const noexcept { return signal_since_ != never; }

  /// How many bytes of telemetry can be on their way.
  [[nodiscard]] std::size_t downlink_capacity() const noexcept;

  [[nodiscard]] Attempt<> check(std::uint32_t address, std::size_t size) const noexcept override;
  [[nodiscard]] Duration line_time(std::uint32_t address, std::size_t size) const noexcept override;
  [[nodiscard]] LineTimes line_times(const PlannedFrame& frame) const noexcept override;
  [[nodiscard]] Duration latency() const noexcept override { return delay_; }

 private:
  struct Way {
    Way(std::optional<std::int64_t> rate, Duration delay);

    [[nodiscard]] Duration time_to_send(std::size_t size) const noexcept;

    std::optional<std::int64_t> bitrate;
    std::size_t capacity;   ///< Of both queues together.
    FrameQueue waiting;     ///< By when their last bits leave.
    FrameQueue travelling;  ///< By when those arrive.
  };

  /// A port's faults act while its model steps, and a bus has no step. So this refuses them.
  struct SignalFaults final : FaultSite {
    [[nodiscard]] bool has_target(std::string_view target) const override;
    [[nodiscard]] std::vector<std::string> targets() const override { return {}; }
    [[nodiscard]] Result<FaultEffect> resolve(const FaultRequest& request) const override;
    void adopt(SimTime /*time*/, std::span<const FaultEffect> /*in_force*/) noexcept override {}
  };

  Result<> prepare() override;
  Attempt<> queue(const Frame& frame) noexcept override;
  SimTime advance() override;
  void transfer_traffic(StateArchive& archive) override;
  std::string_view receive(std::span<const std::uint8_t> packet) noexcept override;

  /// Returns why it is lost, if that is known already.
  std::string_view enter(Frame frame) noexcept;
  void launch(Way& way) noexcept;
  void land(Way& way);
  /// Adds the flags. A telecommand that is lost by them is warned of.
  void mark(Frame& frame, std::uint16_t flags, std::string_view cause) noexcept;
  void tell_sender(std::uint32_t number, std::string_view cause) noexcept;
  void show(Frame frame);
  void look_at_signal() noexcept;
  [[nodiscard]] std::uint16_t loss_of(const Frame& frame, const Way& way) const noexcept;

  Duration delay_;
  Way uplink_;
  Way downlink_;
  EndId host_end_;
  EndId radio_end_;
  LateLosses& losses_;
  std::uint32_t arriving_ = 0;     ///< The number of the telecommand that is being delivered.
  std::string_view loss_of_last_;  ///< Why the telecommand with the last number is lost, if it is.
  Radio* radio_ = nullptr;
  std::string joined_to_;
  InputId signal_{};
  SignalFaults signal_faults_;
  SimTime signal_since_ = SimTime::min();  ///< Or `never`, while there is none.
};

}  // namespace orrery
