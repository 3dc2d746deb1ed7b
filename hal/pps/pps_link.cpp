#include "orrery/pps/pps_link.hpp"

#include <fmt/core.h>

#include "orrery/pps/pps_tick_source.hpp"

namespace orrery {

void PpsLink::set_input(PpsInput input) {
  auto& simulation = master_.simulation();
  auto* device = dynamic_cast<Device*>(input.source.get());
  if (device != nullptr) {
    simulation.bench.add(*device);
  }
  receiver_.emplace(std::move(input.source), input.discipline, simulation);
  if (auto* follower = dynamic_cast<PpsTickSource*>(&master_.live().tick_source())) {
    follower->follow(*receiver_, simulation.timeline, input.timeout);
    role_ = InputRole::paces;
  } else {
    role_ = device != nullptr ? InputRole::outside : InputRole::simulated;
  }
}

Result<> PpsLink::set_output(std::unique_ptr<GpioOutput> output, Duration width) {
  auto* paced = dynamic_cast<PacedTickSource*>(&master_.live().tick_source());
  if (paced == nullptr) {
    return failure("a run that goes flat out gives no PPS; set bench.tick to realtime or pps");
  }
  if (const auto second = 1 / paced->speed().value_or(1); to_seconds(width) >= second) {
    return failure(fmt::format("a width of {} s leaves no gap between pulses that are {} s apart",
                               format_seconds(width), second));
  }
  output_ = std::move(output);
  paced->mark_seconds(*output_, width);
  master_.simulation().bench.add(*output_);
  return {};
}

Result<> PpsLink::complete() {
  if (output_) {
    const auto declared = master_.simulation().parameters.declare(
        {.name = "pps.sent", .type = ValueType::integer}, "pps");
    if (!declared) {
      return failure(declared.error());
    }
    sent_parameter_ = *declared;
    report_output();
  }
  const bool acts_on_the_second = role_ == InputRole::none || role_ == InputRole::paces;
  return (receiver_ ? receiver_->declare_parameters() : Result<>()).and_then([&] {
    return acts_on_the_second ? actions_.schedule() : Result<>();
  });
}

/// A run that has been restored has had the simulated pulses up to its time.
Result<> PpsLink::open() {
  const auto& settings = master_.simulation().settings;
  for (std::int64_t tick = 0; role_ == InputRole::simulated && tick < master_.executive().ticks();
       ++tick) {
    listen_in_simulation_time(settings.start_time + tick * settings.dt);
    take_new_pulses();
  }
  return {};
}

Result<Decision> PpsLink::exchange(SimTime t, Intent /*own*/) {
  if (role_ == InputRole::outside) {
    receiver_->poll(master_.timeline().wall_time());
  } else if (role_ == InputRole::simulated) {
    listen_in_simulation_time(t);
  }
  for (auto pulses = take_new_pulses(); pulses > 0; --pulses) {
    if (!actions_.admit_pulse()) {
      return Decision{Intent::pause};  // The run has ended, and this keeps the tick from running.
    }
  }
  return output_ ? output_->health().map([] { return Decision{}; }) : Decision{};
}

void PpsLink::after_tick(SimTime /*t*/) noexcept {
  report_output();
}

Result<Decision> PpsLink::poll_standby() {
  listen_while_halted();
  return Decision{Intent::pause};
}

void PpsLink::start(SimTime /*now*/) noexcept {
  listen_while_halted();
}

void PpsLink::close(SimTime /*now*/, Outcome& /*outcome*/) noexcept {
  report_output();
}

void PpsLink::listen_in_simulation_time(SimTime t) noexcept {
  while (!receiver_->poll(MonotonicTime(t.time_since_epoch()))) {
  }
}

void PpsLink::listen_while_halted() noexcept {
  if (role_ == InputRole::paces || role_ == InputRole::outside) {
    receiver_->poll(master_.timeline().wall_time());
    take_new_pulses();
  }
}

/// How many are to act as inputs.
std::int64_t PpsLink::take_new_pulses() noexcept {
  if (role_ == InputRole::none || role_ == InputRole::paces) {
    return 0;
  }
  const auto pulses = std::max(receiver_->discipline().counts().pulses, pulses_taken_);
  return pulses - std::exchange(pulses_taken_, pulses);
}

void PpsLink::report_output() noexcept {
  if (sent_parameter_ && std::exchange(sent_, output_->sent()) != output_->sent()) {
    const Value sent = sent_;
    admit(Readings{{&*sent_parameter_, 1}, {&sent, 1}}, SourceId("pps"), master_.simulation());
  }
}

}  // namespace orrery
