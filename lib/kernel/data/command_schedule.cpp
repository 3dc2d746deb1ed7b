#include "orrery/data/command_schedule.hpp"

#include <algorithm>
#include <tuple>

#include "orrery/core/pool.hpp"

namespace orrery {
namespace {

constexpr std::string_view scenario_source = "scenario";

}  // namespace

void CommandSchedule::seal(std::size_t spare) {
  spare_ = spare;
  capacity_ = heap_.size() + spare;
  reserve_pool(heap_, capacity_);
}

Attempt<> CommandSchedule::add(SimTime at, const Command& command, const SourceId& source) {
  if (heap_.size() >= capacity_) {
    return refusal("the command schedule is full; raise simulation.pools.commands");
  }
  heap_.push_back({at, added_++, command, {CommandSource::Kind::schedule, source}});
  std::push_heap(heap_.begin(), heap_.end(), later);
  return {};
}

void CommandSchedule::fire(SimTime t, CommandStore& store) noexcept {
  while (!heap_.empty() && heap_.front().at <= t) {
    store.inject(heap_.front().command, heap_.front().source, t);
    std::pop_heap(heap_.begin(), heap_.end(), later);
    heap_.pop_back();
  }
}

std::size_t CommandSchedule::count_from(SimTime t) const noexcept {
  return std::ranges::count_if(heap_, [t](const Entry& entry) { return entry.at >= t; });
}

std::vector<PlannedCommand> CommandSchedule::plan() const {
  std::vector<PlannedCommand> planned;
  for (const auto& entry : in_order_of_adding()) {
    if (entry.source.id.view() == scenario_source) {
      planned.push_back({entry.at, entry.command});
    }
  }
  return planned;
}

// All are added again, since a scenario's commands come before an operator's of the same time.
void CommandSchedule::replan(SimTime from, std::span<const PlannedCommand> next) {
  const auto old = in_order_of_adding();
  heap_.clear();
  make_room(old.size() + next.size());
  for (const auto& [at, command] : next) {
    if (at >= from) {
      add(at, command, SourceId(scenario_source));
    }
  }
  for (const auto& entry : old) {
    if (entry.at < from || entry.source.id.view() != scenario_source) {
      add(entry.at, entry.command, entry.source.id);
    }
  }
}

void CommandSchedule::transfer(StateArchive& archive) {
  archive(heap_, added_);
  if (archive.restoring()) {
    make_room(heap_.size());
  }
}

std::vector<CommandSchedule::Entry> CommandSchedule::in_order_of_adding() const {
  auto entries = heap_;
  std::ranges::sort(entries, {}, &Entry::rank);
  return entries;
}

void CommandSchedule::make_room(std::size_t size) {
  if (size + spare_ > capacity_) {
    capacity_ = size + spare_;
    reserve_pool(heap_, capacity_);
  }
}

bool CommandSchedule::later(const Entry& a, const Entry& b) {
  return std::tie(a.at, a.rank) > std::tie(b.at, b.rank);
}

}  // namespace orrery
