#include "orrery/pps/pulse_actions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {

PulseActions::PulseActions(SimulationMaster& master) : master_(master) {
  master.simulation().bench_state["(pps)"] = [this](StateArchive& archive) { transfer(archive); };
}

Result<> PulseActions::add_service(std::string_view name) {
  return master_.simulation().services.find(name).and_then([&](ServiceId service) -> Result<> {
    if (std::ranges::find(services_, service) != services_.end()) {
      return failure(quoted(name) + " is listed twice");
    }
    services_.push_back(service);
    return {};
  });
}

Result<> PulseActions::add_interrupt(int level) {
  auto& simulation = master_.simulation();
  if (simulation.emulators.empty()) {
    return failure("there is no emulator to interrupt");
  }
  level_ = level;
  return simulation.services.publish("pps.interrupt", interrupt, this).map([this](ServiceId id) {
    services_.push_back(id);
  });
}

Result<> PulseActions::schedule() {
  constexpr Duration second = std::chrono::seconds(1);
  auto& scheduler = master_.simulation().scheduler;
  const auto first = (second - scheduler.now().time_since_epoch() % second) % second;
  for (const auto service : services_) {
    const auto event = scheduler.schedule(service, second, first);
    if (!event) {
      return failure(std::string(event.error()));
    }
    events_.push_back(*event);
  }
  return {};
}

// Whether pulses are events or inputs depends on the bench, which may be another after a restore.
void PulseActions::transfer(StateArchive& archive) {
  const bool are_events = !events_.empty();
  archive(events_);
  if (are_events && events_.empty()) {
    or_throw(schedule());
  }
  for (; !are_events && !events_.empty(); events_.pop_back()) {
    master_.simulation().scheduler.remove(events_.back());
  }
}

bool PulseActions::admit_pulse() noexcept {
  return std::ranges::all_of(services_, [this](ServiceId service) {
    return master_.admit({ServiceCall{service}, SourceId("pps")}) && !has_ended(master_.state());
  });
}

void PulseActions::interrupt(void* self) {
  const auto& actions = *static_cast<PulseActions*>(self);
  if (const auto raised = actions.master_.simulation().emulators.front()->interrupt(actions.level_);
      !raised) {
    throw Interruption(fmt::format("the PPS cannot interrupt the emulator: {}", raised.error()));
  }
}

}  // namespace orrery
