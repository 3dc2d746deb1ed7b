#include "orrery/core/event_scheduler.hpp"

#include <algorithm>
#include <cassert>
#include <limits>
#include <span>

#include "orrery/core/handle.hpp"
#include "orrery/core/pool.hpp"

namespace orrery {
namespace {

constexpr std::uint64_t slot_count = EventScheduler::max_events;
constexpr std::uint64_t max_created = std::numeric_limits<std::int64_t>::max() / slot_count;
constexpr std::uint64_t timed_bit = std::uint64_t{1} << 63U;

/// Compares as one 128-bit number, which needs no branch.
template <class Turn>
Turn earlier_of(Turn a, Turn b) {
  __extension__ using Key = __int128;
  const auto key = [](Turn turn) {
    return Key{turn.time.time_since_epoch().count()} << 64U | turn.rank;
  };
  const auto least = std::min(key(a), key(b));
  return {SimTime(Duration(static_cast<std::int64_t>(least >> 64U))),
          static_cast<std::uint64_t>(least)};
}

/// How many turns a round needs so that `slots` can take part. Always whole matches.
std::size_t width_of_round(std::size_t round, std::size_t slots) {
  const auto slots_per_match = std::size_t{2} << round;
  return 2 * ((slots + slots_per_match - 1) / slots_per_match);
}

}  // namespace

void EventScheduler::seal(std::size_t spare) {
  capacity_ = std::clamp(size() + spare, slots_.size(), max_events);
  for (std::size_t round = 0; round < max_rounds; ++round) {
    reserve_pool(rounds_[round], width_of_round(round, capacity_));
  }
  reserve_pool(slots_, capacity_);
  reserve_pool(vacancies_, capacity_);
}

Attempt<EventId> EventScheduler::add(const EventPlan& plan) {
  const auto& [service, cycle_time, delta_time, repeats, is_immediate] = plan;
  if (cycle_time < Duration::zero()) {
    return refusal("the cycle time is negative");
  }
  if (delta_time < Duration::zero()) {
    return refusal("the delta time is negative");
  }
  const auto time = after(now_, delta_time);
  if (time == never) {
    return refusal("the delta time passes the end of simulation time, at 292 years");
  }
  if (size() >= capacity_) {
    return refusal("the pool of events is full; raise simulation.pools.events");
  }
  if (created_ == max_created) {
    return refusal("this run has created 2^41 events, which is the limit");
  }
  if (vacancies_.empty()) {
    add_slot();
  }
  const auto index = vacancies_.back();
  vacancies_.pop_back();
  slots_[index].cycle_time = cycle_time;
  slots_[index].service = service;
  slots_[index].repeats = cycle_time > Duration::zero() ? repeats : 0;
  replay(index, {time, (is_immediate ? 0 : timed_bit) + created_++ * slot_count + index});
  return slots_[index].id;
}

Attempt<> EventScheduler::change(EventId id, const EventChange& change) noexcept {
  const auto index = pending_slot(id);
  if (!index) {
    return refusal(no_such_event);
  }
  auto& slot = slots_[*index];
  const auto cycle_time = change.cycle_time.value_or(slot.cycle_time);
  const bool is_cyclic = cycle_time > Duration::zero();
  if (cycle_time < Duration::zero()) {
    return refusal("the cycle time is negative");
  }
  if (!is_cyclic && change.repeats.value_or(0) != 0) {
    return refusal("an event that repeats needs a cycle time");
  }
  if (change.next_time && (*change.next_time < now_ || *change.next_time == never)) {
    return refusal("the time has passed, or is at the end of simulation time");
  }

  auto turn = rounds_.front()[*index];
  auto repeats = slot.cycle_time > Duration::zero() ? slot.repeats : for_ever;
  repeats = is_cyclic ? change.repeats.value_or(repeats) : 0;
  // take_next() has armed a running event already, by its old cycle time and count.
  if (id == running_ && turn.time == after(now_, slot.cycle_time)) {
    if (!change.next_time && (!is_cyclic || change.repeats == 0)) {
      vacate(*index);
      return {};
    }
    turn.time = after(now_, cycle_time);
  }
  if (id == running_ && change.repeats > 0) {
    --repeats;
  }
  slot.cycle_time = cycle_time;
  slot.repeats = repeats;
  replay(*index, {change.next_time.value_or(turn.time), turn.rank | timed_bit});
  return {};
}

bool EventScheduler::remove(EventId id) noexcept {
  const auto index = pending_slot(id);
  if (index) {
    vacate(*index);
  }
  if (id != EventId{} && id == running_) {
    running_ = {};
    return true;
  }
  return index.has_value();
}

std::optional<ScheduledEvent> EventScheduler::find(EventId id) const noexcept {
  const auto index = pending_slot(id);
  return index ? std::optional(describe(*index)) : std::nullopt;
}

void EventScheduler::list(std::vector<ScheduledEvent>& events) const noexcept {
  if (winner_.is_taken()) {
    list_match(round_count_ - 1, 0, events);
  }
}

ServiceId EventScheduler::take_next() noexcept {
  assert(next_time() == now_);
  const auto index = winner_.rank % slot_count;
  auto& slot = slots_[index];
  running_ = slot.id;
  if (slot.repeats < 0 || slot.repeats-- > 0) {
    replay(index, {after(now_, slot.cycle_time), winner_.rank});
  } else {
    vacate(index);
  }
  return slot.service;
}

void EventScheduler::transfer(StateArchive& archive) {
  archive(now_, winner_, round_count_, slots_, vacancies_, created_);
  for (auto& round : rounds_) {
    archive(round);
  }
  if (archive.restoring() && capacity_ < slots_.size()) {  // It was saved with a larger pool.
    seal(0);
  }
}

std::optional<std::size_t> EventScheduler::pending_slot(EventId id) const noexcept {
  const auto index = (index_of(id) - 1) % slot_count;
  const bool pending =
      index < slots_.size() && slots_[index].id == id && rounds_.front()[index].is_taken();
  return pending ? std::optional(index) : std::nullopt;
}

ScheduledEvent EventScheduler::describe(std::size_t index) const noexcept {
  const auto& slot = slots_[index];
  const auto& turn = rounds_.front()[index];
  const auto remain = turn.time == never ? Duration::max() : turn.time - now_;
  return {slot.id, slot.service, slot.cycle_time, remain, turn.rank};
}

// Going down from the final passes over the vacant slots, of which a burst can leave very many.
void EventScheduler::list_match(std::size_t round, std::size_t match,
                                std::vector<ScheduledEvent>& events) const noexcept {
  for (const auto index : {2 * match, 2 * match + 1}) {
    if (!rounds_[round][index].is_taken() || events.size() == events.capacity()) {
      continue;
    }
    if (round == 0) {
      events.push_back(describe(index));
    } else {
      list_match(round - 1, index, events);
    }
  }
}

void EventScheduler::add_slot() {
  vacancies_.push_back(static_cast<std::uint32_t>(slots_.size()));
  slots_.push_back({.id = static_cast<EventId>(slots_.size() + 1)});
  if (round_count_ == 0 || slots_.size() > std::size_t{1} << round_count_) {
    rounds_[round_count_++].push_back(winner_);  // A new final, against the slots to come.
  }
  for (std::size_t round = 0; round < round_count_; ++round) {
    rounds_[round].resize(width_of_round(round, slots_.size()));
  }
}

void EventScheduler::vacate(std::size_t index) noexcept {
  // The slot's next tenant gets an id that leads to the same slot and that no one holds yet.
  slots_[index].id = static_cast<EventId>(index_of(slots_[index].id) + slot_count);
  vacancies_.push_back(static_cast<std::uint32_t>(index));
  replay(index, Turn());
}

inline void EventScheduler::replay(std::size_t index, Turn turn) noexcept {
  for (auto& round : std::span(rounds_).first(round_count_)) {
    round[index] = turn;
    turn = earlier_of(turn, round[index ^ 1U]);
    index /= 2;
  }
  winner_ = turn;
}

}  // namespace orrery
