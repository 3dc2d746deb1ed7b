#pragma once

#include <string>
#include <string_view>

#include "orrery/core/time.hpp"

namespace orrery {

/// The spacecraft's end of the ground link. It hands telemetry to GroundLink::send_down().
class Radio {
 public:
  virtual ~Radio() = default;

  /// The id of the bus or the model to which it joins the link.
  [[nodiscard]] virtual const std::string& joined_to() const noexcept = 0;

  /// How long a packet of that size takes between the radio and the computer.
  [[nodiscard]] virtual Duration transit(std::size_t /*size*/) const noexcept { return {}; }

  /// A telecommand has arrived. If it gets no further, this warns and returns why.
  virtual std::string_view receive(std::string_view packet) noexcept = 0;

  /// The oldest packet that send_down() has taken is on the ground now, or would have been.
  virtual void note_arrival(bool /*is_intact*/) noexcept {}
};

}  // namespace orrery
