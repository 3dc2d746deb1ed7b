#include "orrery/checks/disturbances.hpp"

#include <fmt/core.h>

namespace orrery::checks {

Disturbances Disturbances::operator-(const Disturbances& earlier) const noexcept {
  return {overruns - earlier.overruns, holdover - earlier.holdover, gaps - earlier.gaps,
          foreign_commands - earlier.foreign_commands};
}

std::vector<std::string> Disturbances::beyond(const Disturbances& budget) const {
  std::vector<std::string> sentences;
  const auto compare = [&](std::int64_t Disturbances::*count, std::string_view one,
                           std::string_view several) {
    if (this->*count > budget.*count) {
      sentences.push_back(fmt::format("{} {} during the check, and the budget is {}", this->*count,
                                      this->*count == 1 ? one : several, budget.*count));
    }
  };
  compare(&Disturbances::overruns, "tick overran", "ticks overran");
  if (holdover > budget.holdover) {
    sentences.push_back(
        fmt::format("the PPS was in holdover for {} s of the check, and the budget is {} s",
                    format_seconds(holdover), format_seconds(budget.holdover)));
  }
  compare(&Disturbances::gaps, "loss left a gap in the recording",
          "losses left gaps in the recording");
  compare(&Disturbances::foreign_commands, "command came from someone else",
          "commands came from someone else");
  return sentences;
}

DisturbanceCounter::DisturbanceCounter(const SimulationMaster& master) : master_(master) {
  const std::string name = "pps.state";
  if (master.simulation().parameters.find(name)) {
    if (const auto probe = *Probe::find(master.simulation(), name); probe.type == ValueType::text) {
      pps_state_ = probe;
    }
  }
}

Duration DisturbanceCounter::holdover_of_last_tick() const noexcept {
  const auto& simulation = master_.simulation();
  const bool is_in_holdover =
      pps_state_ &&
      decode<FixedText>(pps_state_->words(Stores::of(simulation))).view() == "holdover";
  return is_in_holdover ? simulation.settings.dt : Duration::zero();
}

Disturbances DisturbanceCounter::totals() noexcept {
  const auto& notices = master_.simulation().notices;
  if (std::exchange(warnings_seen_, notices.raised()) != notices.raised()) {
    gaps_ = static_cast<std::int64_t>(notices.count("recording_gap"));
  }
  const auto* meter = master_.executive().meter();
  return {meter != nullptr ? static_cast<std::int64_t>(meter->overruns()) : 0, holdover_, gaps_,
          foreign_commands_.load() + master_.simulation().intake.ground_commands()};
}

bool DisturbanceCounter::has_recording_failed() const noexcept {
  return master_.simulation().notices.count("recording_failed") > 0;
}

}  // namespace orrery::checks
