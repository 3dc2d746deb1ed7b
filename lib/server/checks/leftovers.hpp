#pragma once

#include <string>
#include <vector>

#include "orrery/sim/simulation.hpp"

namespace orrery::checks {

/// An event that a client has made. The event list does not know who made which.
struct MadeEvent {
  EventId id;
  ServiceId service;
};

/// "fault 1 (stuck 0 on aocs.rw_x.speed, from 2 s)"
std::string fault_words(const Fault& fault);

/// Whether it has not ended by itself before that time.
bool outlasts(const Fault& fault, SimTime time) noexcept;

/// What others have left on a run that a procedure joins.
class Leftovers {
 public:
  /// Makes room. `events` are all that clients have made.
  explicit Leftovers(const std::vector<MadeEvent>& events = {});

  /// For the scheduler thread, as the hold begins.
  void survey(const Simulation& simulation) noexcept;

  /// The procedure ends a fault, or all of others; or an event. What has acted by then still
  /// counts, unless the procedure is only beginning.
  void clear_fault(std::optional<FaultId> id, SimTime time, bool is_beginning);
  void delete_event(EventId id, SimTime time);

  /// A sentence for each that has acted by `end`. So many commands and events are allowed.
  [[nodiscard]] std::vector<std::string> doubts(const Simulation& simulation, SimTime end,
                                                std::int64_t budget) const;

  /// A sentence for each IN port that holds a value of someone else's.
  [[nodiscard]] std::vector<std::string> injections(const Simulation& simulation) const;

  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }

  /// The IN ports with an injection that their models had not yet seen, as the hold began.
  [[nodiscard]] const std::vector<InputId>& pending() const { return pending_; }
  [[nodiscard]] SimTime joined() const { return joined_; }

 private:
  struct LeftEvent {
    MadeEvent made;
    SimTime time = never;
  };

  struct LeftCommand {
    SimTime time;
    InputId port;  ///< Not its slot, since this outlasts a run that is restored.
    Value value;
    SourceId source;
  };

  SimTime joined_;
  std::vector<Fault> faults_;
  std::vector<Fault> cleared_;  ///< Of the scenario.
  std::vector<LeftEvent> events_;
  std::vector<LeftCommand> commands_;
  std::vector<LeftCommand> injections_;
  std::vector<InputId> pending_;
  bool is_whole_ = true;
};

}  // namespace orrery::checks
