#pragma once

#include <atomic>
#include <list>
#include <string>
#include <utility>

#include "orrery/core/result.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

enum class Ending { completed, stopped, failed };

/// How a run ends.
struct Outcome {
  Ending ending = Ending::completed;
  std::string reason{};
  Blame blame = Blame::run;

  /// Something has gone wrong while closing. The first failure is the one that counts.
  void fail(std::string why) {
    if (std::exchange(ending, Ending::failed) != Ending::failed) {
      reason = std::move(why);
    }
  }
};

/// A part of a run with a life of its own: a processor, the models and their buses, the workers, a
/// link, a device, the pacing. All calls but make_safe() come on the scheduler thread.
class Participant {
 public:
  /// They are opened and started in this order. The first three are inside the simulation. The
  /// others are outside: they touch nothing until they are opened, and a replay never opens them.
  enum class Stage { processor, models, workers, link, device, pacing };

  virtual ~Participant() = default;

  /// Whether open() should succeed, once the other runs of this process have been closed.
  [[nodiscard]] virtual Result<> check_open() const { return {}; }

  /// Ends loading. Nothing is transmitted or driven yet.
  virtual Result<> open() = 0;

  /// Simulation time starts to move, or moves again.
  virtual void start(SimTime /*now*/) noexcept {}

  /// Simulation time stands still.
  virtual void pause(SimTime /*now*/) noexcept {}

  /// Called now and then while time stands still. An error fails the run.
  virtual Result<> check_health() { return {}; }

  /// Stops transmitting and driving. The scheduler thread may be stuck or have crashed, so this may
  /// come on any thread or in a signal handler, and more than once.
  virtual void make_safe() noexcept {}

  /// The run has ended, and all has been made safe. It takes a fraction of a second at most. What
  /// is inside may hold processes from loading on, and is closed even if it was never opened.
  virtual void close(SimTime now, Outcome& outcome) noexcept = 0;
};

/// The participants of one run, each call going to those that are open.
class Participants {
 public:
  using Stage = Participant::Stage;

  /// For loading only. The participant lasts as long as the run.
  void add(Stage stage, Participant& participant);

  [[nodiscard]] Result<> check_open() const;

  /// Opens those of the stages from `first` to `last` that are not open yet.
  Result<> open(Stage first, Stage last);

  void start(SimTime now) const noexcept;
  void pause(SimTime now) const noexcept;
  [[nodiscard]] Result<> check_health() const;

  /// For any thread.
  void make_safe() const noexcept;

  /// Closes those of one stage, last first.
  void close(Stage stage, SimTime now, Outcome& outcome) noexcept;

 private:
  struct Member {
    Member(Stage its_stage, Participant* its_participant)
        : stage(its_stage), participant(its_participant) {}

    Stage stage;
    Participant* participant;
    std::atomic<bool> is_open{false};
  };

  std::list<Member> members_;  ///< In the order of their stages.
  mutable std::atomic<int> threads_making_safe_{0};
};

}  // namespace orrery
