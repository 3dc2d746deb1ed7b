#pragma once

#include <limits>
#include <span>
#include <vector>

#include "orrery/data/command_store.hpp"

namespace orrery {

/// One item of a scenario's `commands`.
struct PlannedCommand {
  SimTime at;
  Command command;
};

/// Commands that wait for their time. Those of one time fire in the order in which they were added.
class CommandSchedule {
 public:
  /// Ends loading. From here on nothing allocates, and `spare` more commands can wait.
  void seal(std::size_t spare);

  Attempt<> add(SimTime at, const Command& command, const SourceId& source);

  /// Injects every command that is due at or before `t`.
  void fire(SimTime t, CommandStore& store) noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return heap_.size(); }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  /// How many wait for `t` or a later time.
  [[nodiscard]] std::size_t count_from(SimTime t) const noexcept;

  /// Calls `visit(at, command, source)` for each that waits, in no order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& entry : heap_) {
      visit(entry.at, entry.command, entry.source.id);
    }
  }

  /// The scenario's own that are still waiting, in its order.
  [[nodiscard]] std::vector<PlannedCommand> plan() const;

  /// Replaces the scenario's own for `from` and later by those of `next`. Allocates.
  void replan(SimTime from, std::span<const PlannedCommand> next);

  void transfer(StateArchive& archive);

 private:
  struct Entry {
    SimTime at;
    std::uint64_t rank = 0;
    Command command;
    CommandSource source;
  };

  static bool later(const Entry& a, const Entry& b);
  [[nodiscard]] std::vector<Entry> in_order_of_adding() const;
  void make_room(std::size_t size);

  std::vector<Entry> heap_;
  std::size_t capacity_ = std::numeric_limits<std::size_t>::max();
  std::size_t spare_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace orrery
