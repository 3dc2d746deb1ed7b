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

Result<> PulseActions::add_interrupt(int level, std::string_view emulator) {
  auto& simulation = master_.simulation();
  if (simulation.emulators.empty()) {
    return failure("there is no emulator to interrupt");
  }
  const auto found = find_emulator(simulation, emulator);
  if (!found) {
    return failure(fmt::format("{}, as in {{{}: {}}}", found.error().message,
                               simulation.emulators.front()->id(), level));
  }
  if (const auto known = (*found)->check_interrupt(level); !known) {
    return failure(std::string(known.error()));
  }
  interrupts_.emplace_back(*found, level);
  if (interrupts_.size() > 1) {
    return {};
  }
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
  for (const auto& [emulator, level] : static_cast<PulseActions*>(self)->interrupts_) {
    if (const auto raised = emulator->interrupt(level); !raised) {
      throw Interruption(
          fmt::format("the PPS cannot interrupt {}: {}", emulator->id(), raised.error()));
    }
  }
}

}  // namespace orrery
