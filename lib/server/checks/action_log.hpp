#pragma once

#include <map>

#include "orrery/checks/cursor_wait.hpp"
#include "orrery/checks/signal_flow.hpp"

namespace orrery::checks {

/// When and where a procedure has acted, so that no check passes on a value from before that.
class ActionLog {
 public:
  /// It is taken at `time`, and is at its entrances at `entry`.
  void add(const std::vector<SignalFlow::Node>& entrances, SimTime time, SimTime entry);

  /// The procedure has chosen to let time pass up to then.
  void note_wait(SimTime end) { waited_until_ = end; }
  [[nodiscard]] bool has_waited() const { return waited_until_ != SimTime::min(); }

  /// For the values that `writer` makes.
  [[nodiscard]] Lag lag(SignalFlow& flow, std::optional<SignalFlow::Node> writer,
                        const CursorWait& wait, SimTime start_time) const;

  /// The first tick at which they can show every action. Nothing if none has a way to them.
  [[nodiscard]] std::optional<SimTime> soonest(SignalFlow& flow, SignalFlow::Node writer,
                                               SimTime start_time) const;

 private:
  std::map<SignalFlow::Node, SimTime> latest_;
  std::optional<SimTime> last_;
  SimTime waited_until_ = SimTime::min();
};

}  // namespace orrery::checks
