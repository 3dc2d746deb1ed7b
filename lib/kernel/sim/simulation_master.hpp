#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "orrery/sim/bus.hpp"
#include "orrery/sim/executive.hpp"
#include "orrery/sim/in_process_sync_protocol.hpp"
#include "orrery/sim/input.hpp"
#include "orrery/sim/live.hpp"
#include "orrery/sim/model_start.hpp"
#include "orrery/sim/recorded.hpp"
#include "orrery/sim/steering.hpp"

namespace orrery {

/// Where a run stands between two instants.
struct Progress {
  RunState state = RunState::standby;
  SimTime time;  ///< Everything before it has run, and nothing at it.
  std::int64_t ticks = 0;
  std::uint64_t digest = 0;
};

/// Drives one run: the Steering says whether it goes on, the Environment when, and the Executive
/// does the work. One thread loads it, runs it and destroys it, and is called the scheduler thread;
/// others reach it through a Gate.
class SimulationMaster final : MasterTimeline::Host, Steering::Host {
 public:
  SimulationMaster(const SimulationSettings& settings, std::unique_ptr<TickSource> tick_source,
                   std::unique_ptr<SyncProtocol> sync = std::make_unique<InProcessSyncProtocol>(),
                   Srdb srdb = {});
  SimulationMaster(const SimulationMaster&) = delete;
  SimulationMaster& operator=(const SimulationMaster&) = delete;
  ~SimulationMaster() override;

  // Loading.

  /// Before anything is added: a recording is to stand in for the bench. This is called again when
  /// it is there.
  void replay(InputSource* source = nullptr);

  /// Models step in the order in which they are added: every tick, or every `period`.
  Result<> add(std::unique_ptr<ModelAdapter> model, std::optional<Duration> period = {},
               ThreadWish wish = {}) {
    return executive_.add(std::move(model), period.value_or(simulation_.settings.dt),
                          std::move(wish));
  }
  /// Deals the models to this many threads. No model can be added after this.
  Result<> use_threads(std::size_t count) {
    const auto failed = executive_.use_threads(std::max<std::size_t>(count, 1));
    return failed ? failure(failed->cause) : Result<>();
  }
  Result<> connect(std::string_view from, std::string_view to);
  /// No model can be added after this.
  Result<> schedule_command(SimTime at, std::string_view name, const Value& value);

  /// Time stops at `time`, though no event is there, for `on_arrival`, which gives the next such
  /// time or `never`.
  void set_landmark(SimTime time, std::function<SimTime()> on_arrival) {
    landmark_ = time;
    on_landmark_ = std::move(on_arrival);
  }

  /// `attend` is called every few milliseconds of a wait, and cancels it by returning false. It may
  /// read the stores and stop the run, but change nothing else.
  void while_waiting(std::function<bool()> attend) { attend_ = std::move(attend); }

  /// Ends loading: opens the participants, and stands by. `restore` is called when the models are
  /// ready, and nothing outside has been touched yet.
  Result<> initialise(const std::function<Result<>()>& restore = nullptr);

  /// For `restore`: runs flat out and unobserved up to `time`, with `source` standing in for all
  /// that is outside, and admits its inputs at that time too.
  Result<> replay_until(InputSource& source, SimTime time);

  // Running. None of this allocates until the run ends.

  /// Initialises if need be, and runs up to `time` or the stop time. A failed run is an error.
  Result<> run(SimTime time = never);

  Attempt<> set_speed(double factor) noexcept;

  /// Lets the devices transmit and drive their lines. If they have outputs, the run starts only
  /// once this has been done.
  Attempt<> arm() noexcept;

  /// Makes the outputs safe at once, and pauses.
  Attempt<> disarm() noexcept;

  /// While executing: runs the next instant, or waits a short while for it to be due.
  void advance() noexcept;

  /// While not executing: hears what the participants have to say. Returns when to call it again.
  Duration stand_by() noexcept;

  /// Applies an input before anything else at the present time. A refusal changes nothing.
  Attempt<Admission> admit(const Input& input) noexcept;

  [[nodiscard]] Simulation& simulation() noexcept { return simulation_; }
  [[nodiscard]] Executive& executive() noexcept { return executive_; }
  [[nodiscard]] Steering& steering() noexcept { return steering_; }
  [[nodiscard]] Environment& environment() const noexcept { return simulation_.environment(); }
  /// The bench that the scenario describes. A replay has it too, and leaves it unopened.
  [[nodiscard]] Live& live() noexcept { return live_; }
  [[nodiscard]] SyncProtocol& sync() noexcept { return *sync_; }
  [[nodiscard]] RunState state() const noexcept { return steering_.state(); }
  [[nodiscard]] bool is_pacing() const noexcept {
    return executive_.meter() && steering_.is_executing();
  }
  [[nodiscard]] bool has_time_to_spare(SimTime before) noexcept;

  // For any thread, once initialised.

  [[nodiscard]] Progress progress() const noexcept { return progress_.get(); }
  /// To be read only after progress() says that the run has ended.
  [[nodiscard]] const Outcome& outcome() const noexcept { return steering_.outcome(); }
  /// Keeps changing for as long as the scheduler thread is not stuck. Going on to another model
  /// changes it too, so several slow ones are not taken for one that is stuck.
  [[nodiscard]] std::uint64_t heartbeat() const noexcept {
    return heartbeat_.get() + executive_.activity();
  }
  /// Nothing when running flat out.
  [[nodiscard]] std::optional<double> speed() const noexcept;
  [[nodiscard]] const Simulation& simulation() const noexcept { return simulation_; }
  [[nodiscard]] const Executive& executive() const noexcept { return executive_; }
  [[nodiscard]] const Live& live() const noexcept { return live_; }
  [[nodiscard]] const MasterTimeline& timeline() const noexcept { return timeline_; }

 private:
  friend class MasterState;

  template <class Outside>
  void advance_in(Outside& environment) noexcept;
  template <class Outside>
  bool may_run(Outside& environment, SimTime instant);
  void review(TickSource& tick_source, SimTime instant) noexcept;
  Admission admit_call(const Input& input, ServiceId service);
  void adopt_speed() noexcept;
  void publish(RunState state) noexcept {
    progress_.set({state, now(), executive_.ticks(), executive_.digest()});
  }
  void end_by_exception() noexcept;

  // For the timeline.
  bool keep_waiting() noexcept override;
  void excuse(Duration waited) noexcept override;

  // For the steering.
  [[nodiscard]] SimTime now() const noexcept override { return simulation_.scheduler.now(); }
  [[nodiscard]] SimTime next_tick_time() const noexcept override {
    return executive_.next_tick_time();
  }
  [[nodiscard]] MonotonicTime wall_time() const noexcept override { return timeline_.wall_time(); }
  [[nodiscard]] bool needs_arming() const noexcept override { return environment().needs_arming(); }
  [[nodiscard]] bool is_in_lock_step() const noexcept override {
    return environment().is_in_lock_step();
  }
  [[nodiscard]] bool is_waiting() const noexcept override { return is_attending_; }
  void close(Outcome& outcome) noexcept override;
  void enter(RunState state) noexcept override;

  Simulation simulation_;
  Live live_;
  Recorded recorded_;
  MasterTimeline timeline_;
  std::unique_ptr<SyncProtocol> sync_;
  Executive executive_{simulation_, timeline_};
  Steering steering_{*this, simulation_.settings.dt, simulation_.settings.stop_time};
  bool is_initialised_ = false;

  std::function<bool()> attend_;
  bool is_attending_ = false;
  SimTime landmark_ = never;
  std::function<SimTime()> on_landmark_;

  PublishedRecord<Progress> progress_;
  Published<std::uint64_t> heartbeat_;
  Published<double> speed_;
};

}  // namespace orrery
