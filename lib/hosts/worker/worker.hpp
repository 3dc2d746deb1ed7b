#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "orrery/sim/model_list.hpp"
#include "orrery/worker/message.hpp"

namespace orrery {

/// Hosts models for a master in another process, or on another thread. To its models it is the
/// timeline: their events live in the master, which calls their services by round trip.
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
  Attempt<EventId> add(const EventPlan& plan) override;
  Attempt<> change(EventId event, ServiceId first, ServiceId last,
                   const EventChange& change) override;
  bool remove(EventId event, ServiceId first, ServiceId last) override;
  void finish() override;
  WaitOutcome wait_erased(const Wait& wait, ErasedPoll poll, void* context) override;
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
  Result<> step(MessageReader& message);
  Result<> call(MessageReader& message);
  std::size_t read_model(MessageReader& message) const;
  std::span<std::byte> inputs_of(std::size_t model);
  std::span<std::byte> outputs_of(std::size_t model);
  Result<> restore(MessageReader& message);
  void announce_ports(const SlotTable& slots, std::size_t first);
  void announce_services();
  void pass_on_notices();

  Simulation simulation_;
  ModelList models_{simulation_};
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
