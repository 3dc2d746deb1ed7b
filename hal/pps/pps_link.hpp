#pragma once

#include <memory>
#include <optional>

#include "orrery/pps/gpio_output.hpp"
#include "orrery/pps/pulse_actions.hpp"
#include "orrery/pps/receiver.hpp"
#include "orrery/sim/link.hpp"

namespace orrery {

struct PpsInput {
  std::unique_ptr<EdgeSource> source;
  DisciplineSettings discipline{};
  Duration timeout = std::chrono::seconds(5);
};

/// A run's PPS: its input, its output, and what its pulses do.
class PpsLink final : public Link {
 public:
  explicit PpsLink(SimulationMaster& master) : master_(master), actions_(master) {}

  // For loading only.

  void set_input(PpsInput input);
  Result<> set_output(std::unique_ptr<GpioOutput> output, Duration width);
  [[nodiscard]] PulseActions& actions() noexcept { return actions_; }
  /// Once the models and the actions are there: declares the parameters, and schedules the events.
  Result<> complete();

  /// Whether pulses act when a real source gives them.
  [[nodiscard]] bool acts_on_real_pulses() const { return role_ == InputRole::outside; }

  Result<> open() override;
  [[nodiscard]] bool is_in_lock_step() const noexcept override { return false; }
  Result<Decision> exchange(SimTime t, Intent own) override;
  void after_tick(SimTime t) noexcept override;
  Result<Decision> poll_standby() override;
  void start(SimTime now) noexcept override;
  void close(SimTime now, Outcome& outcome) noexcept override;
  [[nodiscard]] std::vector<LinkStatus> status() const override { return {}; }

 private:
  enum class InputRole {
    none,
    paces,      ///< The tick follows it, so its pulses are the whole simulated seconds.
    outside,    ///< Its pulses act when they come.
    simulated,  ///< Likewise, but it runs on simulation time.
  };

  void listen_in_simulation_time(SimTime t) noexcept;
  void listen_while_halted() noexcept;
  std::int64_t take_new_pulses() noexcept;
  void report_output() noexcept;

  SimulationMaster& master_;
  PulseActions actions_;

  std::optional<Receiver> receiver_;
  InputRole role_ = InputRole::none;
  std::int64_t pulses_taken_ = 1;  ///< The first is known for a pulse only when the second comes.

  std::unique_ptr<GpioOutput> output_;
  std::optional<ParameterId> sent_parameter_;
  std::int64_t sent_ = -1;
};

}  // namespace orrery
