#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/fixed_text.hpp"
#include "orrery/sim/participant.hpp"

namespace orrery {

enum class LinkTiming {
  realtime,  ///< Never waits: takes the latest data, and reports its age.
  wait,      ///< Simulation time stands still until the answer comes, or the time-out.
};

inline constexpr std::array<std::string_view, 2> link_timing_names{"realtime", "wait"};

/// What a simulator means to do at an instant. Among simulators in lock-step, the latest in this
/// list that any of them means is what all do.
enum class Intent { proceed, pause, stop };

/// What the other side of a link has brought about.
struct Decision {
  Intent intent = Intent::proceed;
  FixedText reason{};  ///< For a stop that came from there: "stopped by the peer dynamics".
};

/// One connection, for the status.
struct LinkStatus {
  std::string id;
  LinkTiming timing;
  bool connected;
  std::optional<Duration> age;  ///< Wall time since its latest data came.
};

/// The hardware abstraction layer's view of something outside the simulation. It sends values from
/// the ParameterStore, brings values to the CommandStore, and waits only through Hal::wait().
/// An error fails the run.
class Link : public Participant {
 public:
  /// Whether the other side goes on by its own clock, whatever the speed of this one.
  [[nodiscard]] virtual bool keeps_own_time() const noexcept { return false; }

  /// Whether the other side halts when this one does. If so, a pause or a stop takes effect only
  /// when exchange() agrees to it, and is put to it again before each tick until then.
  [[nodiscard]] virtual bool is_in_lock_step() const noexcept = 0;

  /// Called once for each tick, when it is due and before anything at its time `t` runs.
  /// If its wait is cancelled, it returns a stop.
  virtual Result<Decision> exchange(SimTime t, Intent own) = 0;

  /// The tick at `t` has run. A link that never waits sends now, rather than a frame later.
  virtual void after_tick(SimTime /*t*/) noexcept {}

  /// Called every few milliseconds while standing by; it does not wait. `proceed` resumes the run,
  /// `stop` ends it, and `pause` changes nothing.
  virtual Result<Decision> poll_standby() = 0;

  /// For any thread.
  [[nodiscard]] virtual std::vector<LinkStatus> status() const = 0;
};

}  // namespace orrery
