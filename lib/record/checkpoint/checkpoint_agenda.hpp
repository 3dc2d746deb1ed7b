#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "orrery/sim/simulation.hpp"

namespace orrery {

/// A scenario's commands and faults, by names. A run that has been restored into other scenarios
/// has had several, each from the time of its restoring.
struct Agenda {
  struct Command {
    SimTime at;
    std::string name;
    std::string value;

    auto operator<=>(const Command&) const = default;
  };

  struct Fault {
    SimTime from;
    SimTime until;
    std::string target;
    std::string kind;
    std::string line;   ///< Empty if there is none.
    std::string value;  ///< Likewise.

    auto operator<=>(const Fault&) const = default;
  };

  SimTime from = SimTime::min();
  std::uint64_t first_input = 0;  ///< How many the run had had by then.
  std::vector<Command> commands{};
  std::vector<Fault> faults{};
};

/// The same by handles.
struct ResolvedAgenda {
  std::vector<PlannedCommand> commands;
  std::vector<Fault> faults;

  /// The scenario's, before anything has run.
  static ResolvedAgenda of(const Simulation& simulation);
  static Result<ResolvedAgenda> of(const Agenda& agenda, const Simulation& simulation);

  /// For any thread.
  [[nodiscard]] Agenda by_names(const Simulation& simulation) const;

  /// What is planned for `from` and later becomes this.
  void adopt(SimTime from, Simulation& simulation) const;
};

/// How many of an agenda's items are before its `from`, and were not in the run's `history`.
std::size_t count_missed(const Agenda& agenda, std::span<const Agenda> history);

}  // namespace orrery
