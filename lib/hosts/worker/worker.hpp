#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "orrery/sim/runner.hpp"
#include "orrery/worker/message.hpp"

namespace orrery {

/// Hosts models for a master in another process, or on another thread. To its models it is the
/// timeline: their events live in the master, which sends them when they are due. Running
/// those and the steps is in worker_jobs.cpp.
class Worker final : Timeline {
 public:
  explicit Worker(const SimulationSettings& settings);

  /// The model is loaded when the master asks, which keeps the order of events the master's.
  void offer(std::unique_ptr<ModelAdapter> model, Duration period, Makeup makeup = {});

  struct Hooks {
    /// The models are ready: the time to ask the host for real time.
    std::function<Result<>(Notices&)> prepare = [](Notices& /*notices*/) { return Result<>(); };
    /// Asked now and then. True ends serving.
    std::function<bool()> is_stopping = [] { return false; };
    /// Called before the worker's warnings go to the master: the time to raise the host's.
    std::function<void(Notices&)> before_report = [](Notices& /*notices*/) {};
    /// What the models are timed by in a paced run. It may be null.
    Clock* clock = nullptr;
  };

  /// Carries out the master's orders until its run ends. It is an error to lose the master, or to
  /// have failed it.
  Result<> serve(SyncParticipant& master, Hooks hooks);

 private:
  struct Offer {
    std::unique_ptr<ModelAdapter> model;
    Duration period;
    Makeup makeup;
  };

  [[nodiscard]] SimTime now() const noexcept override { return now_; }
  [[nodiscard]] bool is_in_worker() const noexcept override { return true; }
  Attempt<EventId> add_in_turn(const EventPlan& plan) override;
  Attempt<> change_in_turn(EventId event, ServiceId first, ServiceId last,
                           const EventChange& change) override;
  bool remove_in_turn(EventId event, ServiceId first, ServiceId last) override;
  void finish_in_turn() override;
  WaitOutcome wait_in_turn(const Wait& wait, ErasedPoll poll, void* context) override;
  Attempt<> call_through_master(ServiceLink link);
  Attempt<> read_refusal(MessageReader& answer);

  /// Sends message_, and returns the master's next message; or nothing, when there is no master.
  std::optional<MessageReader> exchange();
  std::optional<MessageReader> receive();
  /// As exchange(), for a request. What is returned has had its Order::answer taken off.
  std::optional<MessageReader> ask();

  /// Leaves the report in message_.
  Result<> carry_out(Order order, MessageReader& message);
  void report_failure(const Error& error);
  Result<> greet(MessageReader& message);
  Result<> attach(MessageReader& message);
  Result<> start(std::size_t model, MessageReader& message);
  void step(Order order, MessageReader& message);
  void run_events(MessageReader& message);
  void call(MessageReader& message);
  void pace(Duration frame);
  template <class Run>
  Runner::Progress run_ahead(Run run);
  void wait_for_turn(std::size_t done);
  void report_stop(std::size_t done, bool needs_turn);
  /// Begins the report that ends this worker's turn, after all that it has to say.
  MessageWriter& report(Report kind);
  ServiceId read_service(MessageReader& message) const;
  std::size_t read_model(MessageReader& message) const;
  std::span<std::byte> inputs_of(std::size_t model);
  std::span<std::byte> outputs_of(std::size_t model);
  Result<> restore(MessageReader& message);
  void announce_ports(const SlotTable& slots, std::size_t first);
  void announce_services();
  void pass_on_notices();

  Simulation simulation_;
  ModelList models_{simulation_};
  Runner runner_{simulation_};
  Runner::WaitForTurn wait_for_turn_ = [this](std::size_t done) { wait_for_turn(done); };
  std::optional<LaneStopwatch> stopwatch_;
  std::vector<EarlyEvent> events_;  ///< Of the present order.
  bool is_ahead_ = false;           ///< Its jobs can then reach no other process's models.
  Blueprint blueprint_;
  std::map<std::string, Offer> offers_;
  SimTime now_;

  SyncParticipant* master_ = nullptr;
  Hooks hooks_;
  MessageWriter message_;
  std::vector<std::byte> state_;  ///< Of the model that is crossing.
  std::int64_t tick_ = 0;
  bool is_alone_ = false;
  std::size_t announced_services_ = 0;
  std::size_t announced_links_ = 0;
  std::uint64_t warnings_raised_ = 0;
  std::vector<std::uint64_t> warnings_passed_on_;
  std::set<std::string, std::less<>> refusals_;  ///< The master's, kept so that views of them last.
};

}  // namespace orrery
