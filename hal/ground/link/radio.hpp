#pragma once

#include <functional>

#include "orrery/pus/packet.hpp"
#include "orrery/sim/input.hpp"

namespace orrery {

/// The spacecraft's end of the ground link.
class Radio {
 public:
  using Downlink = std::function<void(pus::Bytes packet)>;

  virtual ~Radio() = default;

  /// The input that brings it these bytes, of which there are at most Uplink::capacity.
  [[nodiscard]] virtual Uplink uplink(pus::Bytes packet) const noexcept = 0;

  /// Between these two, each telemetry packet goes there, by the next after_tick() at the latest.
  virtual void start_downlink(Downlink downlink) = 0;
  virtual void stop_downlink() noexcept = 0;

  virtual void after_tick() noexcept {}
};

}  // namespace orrery
