#pragma once

#include <array>
#include <bit>
#include <cassert>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "orrery/core/state_archive.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

/// What an event calls. The scheduler only carries it, which keeps the event list plain data.
enum class ServiceId : std::uint32_t {};

/// Positive, and never given out twice.
enum class EventId : std::int64_t {};

struct ScheduledEvent {
  EventId id;
  ServiceId service;
  Duration cycle_time;   ///< Zero for a one-shot event.
  Duration remain_time;  ///< From now to its next run.
  std::uint64_t rank;    ///< Of two events with the same Remain Time, the lower runs first.
};

/// A repeat count that never runs out. Any negative count means the same.
inline constexpr std::int32_t for_ever = -1;

struct EventPlan {
  ServiceId service;
  Duration cycle_time{};            ///< Zero for a one-shot event.
  Duration delta_time{};            ///< From now to its first run.
  std::int32_t repeats = for_ever;  ///< How often a cyclic event runs after the first time.
  bool is_immediate = false;        ///< It goes ahead of all events that are not.
};

/// What is to be different about a pending event. To an event that is running, a cycle time and a
/// count apply from this run; to any other, from its next.
struct EventChange {
  std::optional<Duration> cycle_time{};
  std::optional<std::int32_t> repeats{};
  std::optional<SimTime> next_time{};
};

/// Whether an event with that cycle time can be changed so.
Attempt<> check_change(const EventChange& change, Duration cycle_time, SimTime now) noexcept;

/// An event that is to run at the present time.
struct DueEvent {
  EventId id{};
  /// If this is its last run, the id of the first event that is added during it. Otherwise zero.
  EventId successor{};
  Duration cycle_time{};
  std::uint64_t rank = 0;
  ServiceId service{};
};

inline constexpr std::string_view no_such_event = "there is no such pending event";

/// The event list, and the owner of simulation time. Events that are due together run in the order
/// in which they were created, and a cyclic event keeps its place in that order.
///
/// Cyclic events of one period and phase stand in a ring, in their order, and share one place in
/// the list. The next event is the winner of a knock-out tournament among the places. A change
/// replays only that place's matches, one in each round. Unlike a heap's, that path is known
/// beforehand, so it has no branch to mispredict and takes the same time for every event.
class EventScheduler {
 public:
  static constexpr std::size_t max_events = std::size_t{1} << 22U;

  explicit EventScheduler(SimTime start) : now_(start) {}

  /// Ends loading. From here on nothing allocates, and `spare` more events can be pending.
  void seal(std::size_t spare);

  /// The event first runs `delta_time` from now, then every `cycle_time` unless that is zero.
  Attempt<EventId> schedule(ServiceId service, Duration cycle_time, Duration delta_time) {
    return add({service, cycle_time, delta_time});
  }
  Attempt<EventId> add(const EventPlan& plan);

  /// The event keeps its place in the order of creation. One in its last run is no longer pending.
  Attempt<> change(EventId id, const EventChange& change) noexcept;

  /// False if there is no such event. An event may remove itself while it runs.
  bool remove(EventId id) noexcept;

  [[nodiscard]] std::optional<ScheduledEvent> find(EventId id) const noexcept;

  /// Appends the pending events, in no order, as far as the capacity of `events` goes.
  void list(std::vector<ScheduledEvent>& events) const noexcept;

  /// Fills `events`, which has room for capacity(), with those that are due now, in their order.
  void list_due(std::vector<DueEvent>& events) const noexcept;

  /// The first of them. There is one.
  [[nodiscard]] DueEvent next_due() const noexcept { return describe_due(slot_of(winner_)); }

  /// Changes whenever an event that is or becomes due now is added, changed or removed.
  [[nodiscard]] std::uint64_t revision() const noexcept { return revision_; }

  [[nodiscard]] std::size_t size() const noexcept { return slots_.size() - vacancies_.size(); }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] SimTime now() const noexcept { return now_; }

  /// When the event with the shortest Remain Time is due, or `never`.
  [[nodiscard]] SimTime next_time() const noexcept { return winner_.time; }

  /// `time` lies between now() and next_time().
  void advance_to(SimTime time) noexcept {
    assert(now_ <= time && time <= next_time());
    now_ = time;
    running_ = {};
  }

  /// Takes the next event, which is due now, and arms it again if it is cyclic.
  ServiceId take_next() noexcept {
    assert(next_time() == now_);
    const auto index = slot_of(winner_);
    const auto& slot = slots_[index];
    if (rival_rank_ == 0 || slot.repeats >= 0) {
      return take_and_replay();
    }
    const auto& link = links_[index];
    const auto next = turns_[link.next];
    if (next.time != now_ || next.rank > rival_rank_) {
      return take_and_replay();
    }
    running_ = slot.id;
    turns_[index].time = after(now_, slot.cycle_time);
    rounds_.front()[link.place].rank = winner_.rank = next.rank;
    return slot.service;
  }

  void transfer(StateArchive& archive);

 private:
  static constexpr std::size_t max_rounds = std::countr_zero(max_events);

  /// An event's place in the order of execution. By default it is nobody's, and comes last.
  struct Turn {
    SimTime time = never;
    /// From the top: a bit that only immediate events lack, the count of events created before,
    /// and the slot's index.
    std::uint64_t rank = std::numeric_limits<std::uint64_t>::max();

    [[nodiscard]] bool is_taken() const { return rank != Turn().rank; }
  };

  struct Slot {
    Duration cycle_time;
    EventId id;
    ServiceId service;
    std::int32_t repeats;  ///< After the next run. Zero if there is no cycle time.
  };

  /// A pending event's neighbours in its ring, which may be itself. From the ring's first event on,
  /// the turns ascend and lie within one cycle, so the first is the last once it is armed again.
  struct Link {
    std::uint32_t next;
    std::uint32_t previous;
    std::uint32_t place;
  };

  static std::uint32_t slot_of(Turn turn) noexcept { return turn.rank % max_events; }

  [[nodiscard]] std::optional<std::uint32_t> pending_slot(EventId id) const noexcept;
  [[nodiscard]] ScheduledEvent describe(std::size_t index) const noexcept;
  [[nodiscard]] DueEvent describe_due(std::size_t index) const noexcept;
  template <class Visit>
  void visit_match(std::size_t round, std::size_t match, SimTime latest, Visit visit) const;
  ServiceId take_and_replay() noexcept;
  void begin_streak(std::size_t place) noexcept;
  void end_streak() noexcept;
  void enter(Turn turn);
  bool join(std::size_t place, Turn turn) noexcept;
  std::uint32_t take_place();
  void leave(std::uint32_t index) noexcept;
  void vacate(std::uint32_t index) noexcept;
  void revise(SimTime time) noexcept { revision_ += time == now_ ? 1 : 0; }
  void replay(std::size_t place, Turn turn) noexcept;

  SimTime now_;
  Turn winner_;
  EventId running_{};
  /// While one ring has a streak of events that are due now, the earliest rank that any other place
  /// has now; otherwise zero. The ring wins without its matches being replayed, so after the first
  /// round they show a rank that it has had.
  std::uint64_t rival_rank_ = 0;

  // By slot.
  std::vector<Slot> slots_;
  std::vector<Turn> turns_;
  std::vector<Link> links_;
  std::vector<std::uint32_t> vacancies_;

  /// The first round has the turn of each place's first event. Turns 2n and 2n + 1 meet in match n,
  /// and the earlier becomes turn n of the next round.
  std::array<std::vector<Turn>, max_rounds> rounds_;
  std::size_t round_count_ = 0;
  std::uint32_t place_count_ = 0;
  std::vector<std::uint32_t> free_places_;
  /// By a hash of period and phase, the place that was last taken for such an event. It is only a
  /// hint: an event that cannot join there takes a place of its own.
  std::array<std::uint32_t, 1024> likely_places_{};

  std::size_t capacity_ = max_events;
  std::uint64_t created_ = 0;
  std::uint64_t revision_ = 0;
};

}  // namespace orrery
