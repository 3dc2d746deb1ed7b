#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orrery/core/published.hpp"
#include "orrery/sim/bus.hpp"
#include "orrery/sim/cost_meter.hpp"
#include "orrery/sim/delegate.hpp"
#include "orrery/sim/emulator.hpp"
#include "orrery/sim/in_process_sync_protocol.hpp"
#include "orrery/sim/input.hpp"
#include "orrery/sim/link_set.hpp"
#include "orrery/sim/master_timeline.hpp"
#include "orrery/sim/model_list.hpp"
#include "orrery/sim/model_start.hpp"
#include "orrery/sim/port_faults.hpp"
#include "orrery/sim/tick_source.hpp"

namespace orrery {

enum class RunState : std::uint64_t { standby, executing, completed, stopped, failed };

constexpr bool has_ended(RunState state) {
  return state != RunState::standby && state != RunState::executing;
}

/// Where a run stands between two instants.
struct Progress {
  RunState state = RunState::standby;
  SimTime time;  ///< Everything before it has run, and nothing at it.
  std::int64_t ticks = 0;
  std::uint64_t digest = 0;
};

/// Is shown each tick once its instant is complete. It reads, and changes nothing.
class TickObserver {
 public:
  virtual ~TickObserver() = default;
  virtual void observe(const Tick& tick) noexcept = 0;
};

/// Is shown each tick as its digest is taken, before any other event at its time has run.
class DigestObserver {
 public:
  virtual ~DigestObserver() = default;

  /// `written` are the first words of the ParameterStore: those that the digest covers.
  virtual void observe(std::int64_t tick_index, std::uint64_t digest,
                       std::span<const Word> written) noexcept = 0;
};

/// Drives one run. One thread loads it, runs it and destroys it, and is called the scheduler
/// thread; others reach it through a Gate.
///
/// simulation_master.cpp loads, steers and ends a run; instant.cpp is what happens at an instant.
class SimulationMaster final : MasterTimeline::Host {
 public:
  SimulationMaster(const SimulationSettings& settings, std::unique_ptr<TickSource> tick_source,
                   std::unique_ptr<SyncProtocol> sync = std::make_unique<InProcessSyncProtocol>(),
                   Srdb srdb = {});
  SimulationMaster(const SimulationMaster&) = delete;
  SimulationMaster& operator=(const SimulationMaster&) = delete;
  ~SimulationMaster() override;

  // Loading.

  /// Models step in the order in which they are added: every tick, or every `period`.
  Result<> add(std::unique_ptr<ModelAdapter> model, std::optional<Duration> period = {});
  /// Says that no more models will come. Scheduling a command says so too. Parameters that are
  /// declared later describe the bench, and stay out of the digest.
  void end_models();
  Result<> connect(std::string_view from, std::string_view to);
  Result<> schedule_command(SimTime at, std::string_view name, const Value& value);
  void add_link(std::unique_ptr<Link> link) { links_.add(std::move(link)); }
  void delegate_to(std::unique_ptr<Delegate> delegate) { delegate_ = std::move(delegate); }
  void use_emulator(std::unique_ptr<Emulator> emulator);
  void observe(TickObserver& observer) { observers_.push_back(&observer); }
  void observe_digests(DigestObserver& observer) { digest_observers_.push_back(&observer); }

  /// For a replay: the run goes flat out, and opens no link and no device.
  void leave_bench();

  /// Time stops at `time`, though no event is there, for `on_arrival`, which gives the next such
  /// time or `never`.
  void set_landmark(SimTime time, std::function<SimTime()> on_arrival) {
    landmark_ = time;
    on_landmark_ = std::move(on_arrival);
  }

  /// `attend` is called every few milliseconds of a wait, and cancels it by returning false. It may
  /// read the stores and call stop(), but change nothing else.
  void while_waiting(std::function<bool()> attend) { attend_ = std::move(attend); }

  /// In place of initialise(), for checking a scenario: finds a model that cannot start from its
  /// inputs, and touches nothing outside.
  std::optional<StartFailure> rehearse() { return rehearse_start(models_, simulation_); }

  /// Ends loading: starts the emulator and the models, opens the links and the devices, asks the
  /// host for what the tick source needs, and stands by. `restore` is called when the models are
  /// ready, and nothing outside has been touched yet.
  Result<> initialise(const std::function<Result<>()>& restore = nullptr);

  /// For `restore`: runs flat out and unobserved up to `time`, with `source` standing in for all
  /// that is outside, and admits its inputs at that time too.
  Result<> replay_until(InputSource& source, SimTime time);

  // Running. None of this allocates until the run ends.

  /// Initialises if need be, and runs up to `time` or the stop time. A failed run is an error.
  Result<> run(SimTime time = never);

  Attempt<> start() noexcept;
  Attempt<> run_until(SimTime time) noexcept;
  Attempt<> step(std::int64_t ticks) noexcept;
  Attempt<> set_speed(double factor) noexcept;

  /// Lets the devices transmit and drive their lines. If they have outputs, the run starts only
  /// once this has been done.
  Attempt<> arm() noexcept;

  /// Makes the outputs safe at once, and pauses.
  Attempt<> disarm() noexcept;

  /// In lock-step with other simulators, the run halts only at a tick that all have agreed on.
  Attempt<> pause() noexcept;

  /// Ends the run early, unless it has ended. A wait, or an agreement, gets a moment to finish.
  void stop(std::string_view reason) noexcept;

  /// While executing: runs the next instant, or waits a short while for it to be due.
  void advance() noexcept;

  /// While not executing: hears what links and workers have to say. Returns when to call it again.
  Duration stand_by() noexcept;

  /// Applies an input before anything else at the present time. A refusal changes nothing.
  Attempt<Admission> admit(const Input& input) noexcept;

  void show_life() noexcept { ++heartbeat_; }

  [[nodiscard]] Simulation& simulation() noexcept { return simulation_; }
  [[nodiscard]] SyncProtocol& sync() noexcept { return *sync_; }
  [[nodiscard]] TickSource& tick_source() noexcept { return *tick_source_; }
  [[nodiscard]] RunState state() const noexcept { return state_; }
  [[nodiscard]] std::int64_t ticks() const noexcept { return ticks_; }
  [[nodiscard]] bool is_pacing() const noexcept { return meter_ && state_ == RunState::executing; }
  [[nodiscard]] SimTime next_tick_time() const noexcept;
  [[nodiscard]] bool has_time_to_spare(SimTime before) noexcept;
  [[nodiscard]] bool has_time_to_spare() noexcept { return has_time_to_spare(now()); }

  // For any thread, once initialised.

  [[nodiscard]] Progress progress() const noexcept { return progress_.get(); }
  /// Why the run stopped or failed. To be read only after progress() says that it has.
  [[nodiscard]] const std::string& reason() const noexcept { return reason_; }
  /// Likewise, whose fault a failure was: the run's own, or the host's.
  [[nodiscard]] Blame blame() const noexcept { return blame_; }
  /// Keeps changing for as long as the scheduler thread is not stuck. Going on to another model
  /// changes it too, so several slow ones are not taken for one that is stuck.
  [[nodiscard]] std::uint64_t heartbeat() const noexcept {
    return heartbeat_.get() + reinterpret_cast<std::uintptr_t>(busy_with());
  }
  /// The model or service that has the scheduler thread, or null.
  [[nodiscard]] const std::string* busy_with() const noexcept { return busy_with_.get(); }
  /// Nothing when running flat out.
  [[nodiscard]] std::optional<double> speed() const noexcept;
  [[nodiscard]] std::optional<int> realtime_cpu() const { return tick_source_->realtime_cpu(); }
  /// Null when running flat out.
  [[nodiscard]] const CostMeter* meter() const noexcept { return meter_.get(); }
  [[nodiscard]] const MasterTimeline& timeline() const noexcept { return timeline_; }
  /// How many of the ParameterStore's words the digest covers.
  [[nodiscard]] std::size_t digested_words() const noexcept { return digested_words_.value_or(0); }
  [[nodiscard]] const LinkSet& links() const noexcept { return links_; }
  [[nodiscard]] const ModelList& models() const noexcept { return models_; }
  [[nodiscard]] const Simulation& simulation() const noexcept { return simulation_; }

 private:
  friend class MasterState;

  [[nodiscard]] SimTime now() const noexcept { return simulation_.scheduler.now(); }

  bool may_run(SimTime instant);
  bool admit_recorded_inputs(SimTime instant);
  Admission admit_call(const Input& input, ServiceId service);
  bool follow(const Result<Decision>& decision);
  void run_instant();
  void run_tick();
  void step_models();
  void call(ServiceId id);
  void run_gap(SimTime instant);
  void complete_instant(SimTime instant, bool ticked) noexcept;

  bool keep_waiting() noexcept override;
  void excuse(Duration waited) noexcept override;

  Result<> start_models();
  Result<> teardown_models();
  void adopt_speed() noexcept;
  void enter(RunState state) noexcept {
    state_ = state;
    progress_.set({state_, now(), ticks_, digest_});
  }
  void halt() noexcept;
  bool finish_stopping() noexcept;
  void end(RunState state, std::string reason) noexcept;
  void end_by_exception() noexcept;

  Simulation simulation_;
  std::unique_ptr<TickSource> tick_source_;
  /// The scenario's own, while a replay goes flat out. Links and the timeline still point into it.
  std::unique_ptr<TickSource> idle_tick_source_;
  MasterTimeline timeline_;
  std::unique_ptr<SyncProtocol> sync_;
  std::unique_ptr<Delegate> delegate_;
  std::unique_ptr<Emulator> emulator_;
  ModelList models_{simulation_};
  PortFaults port_faults_{simulation_};
  LinkSet links_;
  std::unique_ptr<CostMeter> meter_;
  std::vector<TickObserver*> observers_;
  std::vector<DigestObserver*> digest_observers_;
  std::function<bool()> attend_;
  SimTime landmark_ = never;
  std::function<SimTime()> on_landmark_;
  ParameterId sim_time_{};
  std::optional<std::size_t> digested_words_;  ///< Known once all models are there.
  bool initialised_ = false;
  bool knows_stop_time_ = false;  ///< Some model does.

  RunState state_ = RunState::standby;
  SimTime goal_ = never;   ///< Where executing ends.
  bool has_goal_ = false;  ///< Whether someone waits for that, in step() or run_until().
  std::int64_t ticks_ = 0;
  std::int64_t ticks_exchanged_ = 0;
  std::uint64_t digest_ = 0;
  bool is_in_instant_ = false;  ///< Or in its gap, or in a service that an input has called.
  bool is_in_tick_ = false;
  bool is_attending_ = false;
  std::string reason_;
  Blame blame_ = Blame::run;

  /// A pause or a stop that has been asked for, and could not be had at once.
  Intent intent_ = Intent::proceed;
  FixedText stop_reason_;
  MonotonicTime stop_deadline_ = MonotonicTime::max();

  PublishedRecord<Progress> progress_;
  Published<std::uint64_t> heartbeat_;
  Published<const std::string*> busy_with_;
  Published<double> speed_;
};

}  // namespace orrery
