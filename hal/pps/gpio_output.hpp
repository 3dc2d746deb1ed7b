#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "orrery/pps/gpio_address.hpp"
#include "orrery/realtime/second_marks.hpp"
#include "orrery/sim/bench.hpp"

namespace orrery {

enum class Polarity { active_high, active_low };

/// Pulses on a GPIO line, which is left an input until it is armed.
///
/// make_safe() may come on another thread. It clears `is_armed_` before it sets the line idle, and
/// set() looks at that again after it has set the line active, so the last word is always idle.
/// It counts itself in `visitors_` before it looks at `is_driven_`, and close() does the reverse,
/// so the line is never freed under it.
class GpioOutput final : public Signal, public Device {
 public:
  GpioOutput(GpioAddress address, Polarity polarity, GpioHost host = {})
      : address_(std::move(address)),
        idles_high_(polarity == Polarity::active_low),
        host_(std::move(host)) {}

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] bool has_outputs() const noexcept override { return true; }
  Result<> open() override;
  Result<> arm() override;
  void make_safe() noexcept override;
  void close(SimTime now, Outcome& outcome) noexcept override;

  void set(bool is_active) noexcept override;

  [[nodiscard]] std::int64_t sent() const noexcept { return sent_; }

  /// An error once set() has failed.
  [[nodiscard]] Result<> health() const;

 private:
  GpioAddress address_;
  bool idles_high_;
  GpioHost host_;
  std::unique_ptr<GpioLine> line_;
  std::int64_t sent_ = 0;
  int failure_ = 0;  ///< An errno.

  std::atomic<bool> is_armed_{false};
  std::atomic<bool> is_driven_{false};
  std::atomic<int> visitors_{0};
};

}  // namespace orrery
