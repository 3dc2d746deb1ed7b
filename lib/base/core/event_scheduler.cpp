#include "orrery/core/event_scheduler.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "orrery/core/handle.hpp"
#include "orrery/core/pool.hpp"

namespace orrery {
namespace {

constexpr std::uint64_t slot_count = EventScheduler::max_events;
constexpr std::uint64_t max_created = std::numeric_limits<std::int64_t>::max() / slot_count;
constexpr std::uint64_t timed_bit = std::uint64_t{1} << 63U;

/// Turns compare as one 128-bit number, which needs no branch.
template <class Turn>
auto key_of(Turn turn) {
  __extension__ using Key = __int128;
  return Key{turn.time.time_since_epoch().count()} << 64U | turn.rank;
}

template <class Turn>
Turn earlier_of(Turn a, Turn b) {
  const auto least = std::min(key_of(a), key_of(b));
  return {SimTime(Duration(static_cast<std::int64_t>(least >> 64U))),
          static_cast<std::uint64_t>(least)};
}

/// How many turns a round needs so that `places` can take part. Always whole matches.
std::size_t width_of_round(std::size_t round, std::size_t places) {
  const auto places_per_match = std::size_t{2} << round;
  return 2 * ((places + places_per_match - 1) / places_per_match);
}

std::size_t hash_of_rhythm(Duration cycle_time, SimTime time) {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
  const std::uint64_t phase = (time.time_since_epoch() % cycle_time).count();
  return (cycle_time.count() * golden_ratio + phase) * golden_ratio >> 54U;
}

/// The id of a slot's next tenant leads to the same slot, and no one holds it yet.
EventId next_in_slot(EventId id) {
  return static_cast<EventId>(index_of(id) + slot_count);
}

}  // namespace

Attempt<> check_change(const EventChange& change, Duration cycle_time, SimTime now) noexcept {
  cycle_time = change.cycle_time.value_or(cycle_time);
  if (cycle_time < Duration::zero()) {
    return refusal("the cycle time is negative");
  }
  if (cycle_time == Duration::zero() && change.repeats.value_or(0) != 0) {
    return refusal("an event that repeats needs a cycle time");
  }
  if (change.next_time && (*change.next_time < now || *change.next_time == never)) {
    return refusal("the time has passed, or is at the end of simulation time");
  }
  return {};
}

void EventScheduler::seal(std::size_t spare) {
  capacity_ = std::clamp(size() + spare, slots_.size(), max_events);
  for (std::size_t round = 0; round < max_rounds; ++round) {
    reserve_pool(rounds_[round], width_of_round(round, capacity_));
  }
  reserve_pool(slots_, capacity_);
  reserve_pool(turns_, capacity_);
  reserve_pool(links_, capacity_);
  reserve_pool(vacancies_, capacity_);
  reserve_pool(free_places_, capacity_);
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
    vacancies_.push_back(static_cast<std::uint32_t>(slots_.size()));
    slots_.push_back({.id = static_cast<EventId>(slots_.size() + 1)});
    turns_.emplace_back();
    links_.emplace_back();
  }
  const auto index = vacancies_.back();
  vacancies_.pop_back();
  slots_[index].cycle_time = cycle_time;
  slots_[index].service = service;
  slots_[index].repeats = cycle_time > Duration::zero() ? repeats : 0;
  enter({time, (is_immediate ? 0 : timed_bit) + created_++ * slot_count + index});
  return slots_[index].id;
}

Attempt<> EventScheduler::change(EventId id, const EventChange& change) noexcept {
  const auto index = pending_slot(id);
  if (!index) {
    return refusal(no_such_event);
  }
  auto& slot = slots_[*index];
  if (const auto checked = check_change(change, slot.cycle_time, now_); !checked) {
    return checked;
  }
  const auto cycle_time = change.cycle_time.value_or(slot.cycle_time);
  const bool is_cyclic = cycle_time > Duration::zero();
  auto turn = turns_[*index];
  revise(turn.time);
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
  leave(*index);
  enter({change.next_time.value_or(turn.time), turn.rank | timed_bit});
  return {};
}

bool EventScheduler::remove(EventId id) noexcept {
  const auto index = pending_slot(id);
  if (index) {
    revise(turns_[*index].time);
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

// Going down from the final passes over the vacant places, of which a burst can leave very many.
template <class Visit>
void EventScheduler::visit_match(std::size_t round, std::size_t match, SimTime latest,
                                 Visit visit) const {
  for (const auto index : {2 * match, 2 * match + 1}) {
    const auto turn = rounds_[round][index];
    if (!turn.is_taken() || turn.time > latest) {
      continue;
    }
    if (round > 0) {
      visit_match(round - 1, index, latest, visit);
      continue;
    }
    auto slot = slot_of(turn);
    do {
      visit(slot);
      slot = links_[slot].next;
    } while (slot != slot_of(turn) && turns_[slot].time <= latest);
  }
}

void EventScheduler::list(std::vector<ScheduledEvent>& events) const noexcept {
  if (winner_.is_taken()) {
    visit_match(round_count_ - 1, 0, never, [&](std::size_t index) {
      if (events.size() < events.capacity()) {
        events.push_back(describe(index));
      }
    });
  }
}

void EventScheduler::list_due(std::vector<DueEvent>& events) const noexcept {
  events.clear();
  if (winner_.is_taken()) {
    visit_match(round_count_ - 1, 0, now_,
                [&](std::size_t index) { events.push_back(describe_due(index)); });
  }
  if (!std::ranges::is_sorted(events, {}, &DueEvent::rank)) {
    std::ranges::sort(events, {}, &DueEvent::rank);
  }
}

ServiceId EventScheduler::take_and_replay() noexcept {
  const auto index = slot_of(winner_);
  auto& slot = slots_[index];
  running_ = slot.id;
  rival_rank_ = 0;
  if (slot.repeats == 0) {
    vacate(index);
    return slot.service;
  }
  slot.repeats -= slot.repeats > 0 ? 1 : 0;
  const Turn turn{after(now_, slot.cycle_time), winner_.rank};
  const auto link = links_[index];
  turns_[index].time = turn.time;
  if (link.next == index) {
    replay(link.place, turn);
    return slot.service;
  }
  replay(link.place, turns_[link.next]);
  if (slot_of(winner_) == link.next && turns_[links_[link.next].next].time == now_) {
    begin_streak(link.place);
  }
  return slot.service;
}

void EventScheduler::begin_streak(std::size_t place) noexcept {
  Turn rival;
  for (const auto& round : std::span(rounds_).first(round_count_)) {
    rival = earlier_of(rival, round[place ^ 1U]);
    place /= 2;
  }
  rival_rank_ = rival.time == now_ ? rival.rank : Turn().rank;
}

void EventScheduler::end_streak() noexcept {
  if (std::exchange(rival_rank_, 0) != 0) {
    replay(links_[slot_of(winner_)].place, winner_);
  }
}

// The rings and the tournament follow from the turns, and are made anew. Version 1 of this state
// has room for a tournament's winner and rounds, which are passed over.
void EventScheduler::transfer(StateArchive& archive) {
  Turn unused_winner;
  std::size_t unused_round_count = 0;
  archive(now_, unused_winner, unused_round_count, slots_, vacancies_, created_, turns_);
  if (!archive.restoring()) {
    return;
  }
  archive.take_rest();
  turns_.resize(slots_.size());
  links_.resize(slots_.size());
  std::ranges::for_each(rounds_, &std::vector<Turn>::clear);
  free_places_.clear();
  round_count_ = place_count_ = 0;
  winner_ = {};
  rival_rank_ = 0;
  auto pending = turns_;
  std::erase_if(pending, [](Turn turn) { return !turn.is_taken(); });
  std::ranges::sort(pending, {}, key_of<Turn>);
  std::ranges::for_each(pending, [this](Turn turn) { enter(turn); });
  if (capacity_ < slots_.size()) {  // It was saved with a larger pool.
    seal(0);
  }
}

std::optional<std::uint32_t> EventScheduler::pending_slot(EventId id) const noexcept {
  const auto index = static_cast<std::uint32_t>((index_of(id) - 1) % slot_count);
  const bool pending = index < slots_.size() && slots_[index].id == id && turns_[index].is_taken();
  return pending ? std::optional(index) : std::nullopt;
}

ScheduledEvent EventScheduler::describe(std::size_t index) const noexcept {
  const auto& slot = slots_[index];
  const auto& turn = turns_[index];
  const auto remain = turn.time == never ? Duration::max() : turn.time - now_;
  return {slot.id, slot.service, slot.cycle_time, remain, turn.rank};
}

// The slot that was vacated last is the next to be let.
DueEvent EventScheduler::describe_due(std::size_t index) const noexcept {
  const auto& slot = slots_[index];
  return {slot.id, slot.repeats == 0 ? next_in_slot(slot.id) : EventId{}, slot.cycle_time,
          turns_[index].rank, slot.service};
}

void EventScheduler::enter(Turn turn) {
  end_streak();
  const auto index = slot_of(turn);
  const auto cycle_time = slots_[index].cycle_time;
  auto* likely = cycle_time > Duration::zero()
                     ? &likely_places_[hash_of_rhythm(cycle_time, turn.time)]
                     : nullptr;
  turns_[index] = turn;
  revise(turn.time);
  if (likely == nullptr || !join(*likely, turn)) {
    const auto place = take_place();
    links_[index] = {index, index, place};
    replay(place, turn);
    if (likely != nullptr) {
      *likely = place;
    }
  }
}

/// False unless the event can be the last in the ring of that place.
bool EventScheduler::join(std::size_t place, Turn turn) noexcept {
  if (place >= place_count_ || !rounds_.front()[place].is_taken()) {
    return false;
  }
  const auto first_turn = rounds_.front()[place];
  const auto first = slot_of(first_turn);
  const auto last = links_[first].previous;
  const auto index = slot_of(turn);
  const auto cycle_time = slots_[index].cycle_time;
  if (slots_[first].cycle_time != cycle_time || key_of(turn) < key_of(turns_[last]) ||
      key_of(turn) > key_of(Turn{after(first_turn.time, cycle_time), first_turn.rank})) {
    return false;
  }
  links_[index] = {first, last, links_[first].place};
  links_[last].next = links_[first].previous = index;
  return true;
}

std::uint32_t EventScheduler::take_place() {
  if (!free_places_.empty()) {
    const auto place = free_places_.back();
    free_places_.pop_back();
    return place;
  }
  if (round_count_ == 0 || place_count_ == std::size_t{1} << round_count_) {
    rounds_[round_count_++].push_back(winner_);  // A new final, against the places to come.
  }
  for (std::size_t round = 0; round < round_count_; ++round) {
    rounds_[round].resize(width_of_round(round, place_count_ + 1));
  }
  return place_count_++;
}

void EventScheduler::leave(std::uint32_t index) noexcept {
  end_streak();
  const auto [next, previous, place] = links_[index];
  turns_[index] = {};
  links_[previous].next = next;
  links_[next].previous = previous;
  if (next == index) {
    free_places_.push_back(place);
  }
  if (slot_of(rounds_.front()[place]) == index) {
    replay(place, turns_[next]);
  }
}

void EventScheduler::vacate(std::uint32_t index) noexcept {
  slots_[index].id = next_in_slot(slots_[index].id);
  vacancies_.push_back(index);
  leave(index);
}

inline void EventScheduler::replay(std::size_t place, Turn turn) noexcept {
  for (auto& round : std::span(rounds_).first(round_count_)) {
    round[place] = turn;
    turn = earlier_of(turn, round[place ^ 1U]);
    place /= 2;
  }
  winner_ = turn;
}

}  // namespace orrery
