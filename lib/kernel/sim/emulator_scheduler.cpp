#include "orrery/sim/emulator_scheduler.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {
namespace {

/// Each report takes a round trip, so a gap with many would be long on the wall clock.
constexpr int reports_per_gap = 256;

/// A gap ends after those, so all further ones are of one time.
constexpr int max_reports_at_one_time = 200'000;

constexpr Duration least_step{1};

}  // namespace

void EmulatorScheduler::add(std::unique_ptr<Emulator> emulator) {
  for (const auto& other : emulators_) {
    if (const auto both = std::min(emulator->quantum(), other->quantum()); both > Duration()) {
      quantum_ = quantum_ > Duration() ? std::min(quantum_, both) : both;
    }
  }
  simulation_.emulators.push_back(emulator.get());
  simulation_.participants.add(Participant::Stage::processor, *emulator);
  emulators_.push_back(std::move(emulator));
}

/// While all sleep, time goes straight to the first that wakes. A paced run then waits there.
void EmulatorScheduler::begin_gap(SimTime limit) noexcept {
  gap_end_ = limit;
  for (const auto& emulator : emulators_) {
    const auto slice_end = after(simulation_.scheduler.now(), emulator->slice());
    gap_end_ = std::min(gap_end_, std::max(slice_end, emulator->due_time()));
  }
  reports_ = 0;
}

bool EmulatorScheduler::run_gap() {
  auto& scheduler = simulation_.scheduler;
  for (;;) {
    if (timeline_.is_finishing()) {
      gap_end_ = std::min(gap_end_, scheduler.now() + least_step);
    }
    auto& first = first_due();
    const auto due = std::max(first.due_time(), scheduler.now());
    if (const auto end = std::min(gap_end_, next_change()); due >= end) {
      scheduler.advance_to(end);
      return true;
    }
    scheduler.advance_to(due);
    simulation_.notices.set_time(due);
    if (!first.serve_report()) {
      first.run(horizon_of(first));
      continue;
    }
    if (++reports_ > max_reports_at_one_time) {
      throw Interruption(
          fmt::format("at {} s, the flight software of {} has printed or sent {} times while no "
                      "time passed; it "
                      "has to wait for something in its loop",
                      format_seconds(due), first.id(), max_reports_at_one_time));
    }
    gap_end_ = reports_ < reports_per_gap ? gap_end_ : due + least_step;
    if (scheduler.next_time() == due) {
      return false;
    }
  }
}

Emulator& EmulatorScheduler::first_due() const noexcept {
  return **std::ranges::min_element(emulators_, {}, [this](const auto& emulator) {
    return std::max(emulator->due_time(), simulation_.scheduler.now());
  });
}

SimTime EmulatorScheduler::next_change() const noexcept {
  return std::min(simulation_.scheduler.next_time(), simulation_.faults.next_change());
}

SimTime EmulatorScheduler::horizon_of(const Emulator& emulator) const noexcept {
  const auto now = simulation_.scheduler.now();
  if (quantum_ > Duration() && emulator.quantum() > Duration()) {
    const auto begun = (now - simulation_.settings.start_time) % quantum_;
    return std::min(next_change(), after(now, quantum_ - begun));
  }
  auto horizon = std::min(next_change(), gap_end_);
  for (const auto& other : emulators_) {
    horizon = other.get() == &emulator ? horizon : std::min(horizon, other->due_time());
  }
  return std::max(horizon, now + least_step);
}

}  // namespace orrery
