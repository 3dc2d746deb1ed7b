#include "orrery/sim/lanes.hpp"

#include <algorithm>
#include <unordered_map>

namespace orrery {

Lanes::Lanes(Simulation& simulation, ModelList& models, std::span<const Assignment> assignments,
             Runner& own)
    : timeline_(simulation.timeline), steps_(simulation, own), events_(simulation, own) {
  std::unordered_map<const ModelAdapter*, Lane*> lanes_of_events;
  for (std::size_t index = 0; index < models.size(); ++index) {
    const auto& assignment = assignments[index];
    auto* lane = assignment.host;
    if (const auto number = assignment.thread; number > 0) {
      auto& thread = threads_.try_emplace(number, simulation, number).first->second;
      thread.steps().add(models, index);
      lane = &thread;
    } else if (lane == nullptr || assignment.steps_alone) {
      own.steps().add(models, index);
    }
    if (lane != nullptr && std::ranges::count(lanes_, lane) == 0) {
      lanes_.push_back(lane);
    }
    steps_.add(lane, assignment.steps_alone);
    if (!assignment.events_run_alone) {
      lanes_of_events[&models[index]] = lane;
    }
  }
  for (std::size_t index = 0; index < simulation.services.names().size(); ++index) {
    const auto service = static_cast<ServiceId>(index);
    if (const auto lane = lanes_of_events.find(simulation.services[service].owner);
        lane != lanes_of_events.end()) {
      events_.add(service, lane->second);
    }
  }
}

Result<> Lanes::prepare(TickSource& tick_source) {
  events_.make_room();
  for (auto& [number, thread] : threads_) {
    if (auto paced = thread.pace_by(tick_source); !paced) {
      return paced;
    }
  }
  return {};
}

void Lanes::set_frame(Duration frame, CostMeter& meter, Clock& clock,
                      std::span<Stopwatch::Cost> costs) {
  steps_.measure_by(meter);
  events_.measure_by(meter);
  for (auto* lane : lanes_) {
    lane->set_frame(frame, clock, costs);
  }
}

void Lanes::close() noexcept {
  timeline_.abandon_instant(true);
  std::ranges::for_each(lanes_, &Lane::wind_down);
  timeline_.abandon_instant(false);  // A teardown may wait.
  for (auto& [number, thread] : threads_) {
    thread.dismiss();
  }
}

}  // namespace orrery
