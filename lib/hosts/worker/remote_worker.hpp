#pragma once

#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "orrery/sim/lane.hpp"
#include "orrery/sim/ports.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/system/child_process.hpp"
#include "orrery/worker/message.hpp"
#include "orrery/worker/remote_warnings.hpp"

namespace orrery {

struct HostedModel {
  std::string id;
  Duration period;
  Makeup makeup{};  ///< Empty unless the worker attaches, with a scenario of its own.
};

struct WorkerPlan {
  std::string name;
  std::vector<HostedModel> models{};
  /// Starts it. Empty for one that attaches by itself.
  std::vector<std::string> command{};
  std::string input{};  ///< For that command.
};

/// What a worker says of a model that it has loaded.
struct Hosting {
  std::size_t index = 0;  ///< Among that worker's.
  std::uint32_t state_version = 0;
  std::string why_not_saved{};
  ModelTraits traits{};
};

/// One worker, as the master sees it. Every wait for it is bounded; when one fails, or the worker
/// does, an Interruption names it and the tick. Its part as a Lane is in remote_worker_lane.cpp.
class RemoteWorker final : public Lane {
 public:
  RemoteWorker(Simulation& simulation, SyncProtocol& sync, ParticipantId id, WorkerPlan plan);

  [[nodiscard]] const WorkerPlan& plan() const { return plan_; }
  [[nodiscard]] const std::string& title() const override { return title_; }

  Result<> start();
  /// `timeout` also bounds each step of its loading.
  void await_joining(Duration timeout);

  /// Whether it has died or stopped answering.
  [[nodiscard]] bool is_lost() const { return is_busy_; }

  /// Has the worker load a model, and takes over that model's ports, services and events.
  Hosting attach(const std::string& model_id, Ports& ports);

  // What a ModelAdapter does, for the model of that index. Each has a time-out of its own.
  void initialise(std::size_t model);
  void start_from(std::size_t model, const WiredPorts& wired, StartStage stage);
  void step(std::size_t model);
  void teardown(std::size_t model);

  bool begin_tick(const Tick& tick) override;
  void start_steps(std::size_t first, std::size_t last) override;
  void end_tick() override;
  void start_events(std::span<EarlyEvent> events) override;
  Stop await_stop() override;
  void give_turn() override;
  void wind_down() noexcept override;
  void set_frame(Duration frame, Clock& clock, std::span<Stopwatch::Cost> costs) override;
  std::optional<Lap> take_slowest() noexcept override { return std::exchange(slowest_, {}); }

  void prepare();
  Result<> check_health();
  void dismiss();
  void fetch_ports();
  void send_ports();
  /// Saves the same bytes as that model would in the master, and restores from them.
  void transfer(std::size_t model, StateArchive& archive);

 private:
  /// Neighbouring words of one of the master's stores.
  struct WordRange {
    std::size_t first;
    std::size_t size;
  };

  /// One model's words in the stores.
  struct Attached {
    std::string_view id;  ///< The plan's.
    WordRange inputs;
    WordRange outputs;
  };

  /// What an order is for, outside a tick: "tearing down", "gyro".
  struct Activity {
    std::string_view verb;
    std::string_view model_id;
  };

  struct RemoteService {
    RemoteWorker* worker;
    ServiceId theirs;
    ServiceId ours;
  };

  /// What has become of the jobs that it was last started on.
  enum class Jobs : std::uint8_t { ended, running, waiting, in_turn };

  /// A process that has left its session is about to end, and how it ends is worth a short wait.
  static constexpr Duration time_to_die = std::chrono::milliseconds(200);

  static void call(void* service);

  void send_frame();
  void order_steps(Order order, std::size_t first, std::size_t last);
  Stop await_stop(Duration timeout);
  void read_effects(MessageReader& message);
  void give_turn(Duration timeout);
  void note_slowest(MessageReader& message);

  void send();
  MessageReader receive(Duration timeout);
  /// Serves the worker's requests until it has carried out the order, or stopped short of that.
  MessageReader await_done(Duration timeout);
  [[nodiscard]] Duration usual_timeout() const {
    return is_initialised_ ? simulation_.settings.sync_timeout : loading_timeout_;
  }
  MessageReader carry_out();
  MessageReader carry_out(Activity activity);
  /// Whether it can take an order, now that the run is ending.
  [[nodiscard]] bool can_end_in_order() const { return has_joined_ && !is_busy_; }
  void serve(Report request, MessageReader& message);
  void take_service(std::string_view name);
  void serve_schedule(MessageReader& message);
  void serve_change(MessageReader& message);
  /// Gives what the service threw, which has to wait until this worker has finished its order.
  std::exception_ptr serve_call(MessageReader& message);
  void serve_wait(MessageReader& message);
  [[nodiscard]] ServiceId our_service(ServiceId theirs) const;

  std::span<std::byte> input_bytes(WordRange range);
  std::span<std::byte> output_bytes(WordRange range);
  void read_ports(std::size_t model, MessageReader message);
  void put_inputs();
  void read_outputs(MessageReader& message);
  [[nodiscard]] std::string occasion() const;
  [[nodiscard]] std::string obituary();

  Simulation& simulation_;
  SyncProtocol& sync_;
  ParticipantId id_;
  WorkerPlan plan_;
  std::string title_;
  std::optional<ChildProcess> child_;

  std::vector<std::int64_t> periods_in_ticks_;
  std::vector<WordRange> inputs_;
  std::vector<WordRange> outputs_;
  std::deque<RemoteService> services_;
  std::vector<ServiceId> their_services_;  ///< By ours.
  std::vector<ServiceLink> links_;         ///< Ours, by the worker's.
  std::vector<PortDefinition> new_ports_;
  std::vector<Attached> attached_;
  RemoteWarnings warnings_;

  MessageWriter message_;
  Duration loading_timeout_{};
  Tick tick_;  ///< The latest. Every message is stamped with it.
  Activity activity_;
  bool has_joined_ = false;
  bool is_initialised_ = false;
  bool has_stopped_short_ = false;  ///< With its last report.

  Jobs jobs_ = Jobs::ended;
  std::span<EarlyEvent> events_;  ///< Empty if the jobs are steps.
  bool lacks_inputs_ = false;     ///< Of the present tick.
  bool owes_outputs_ = false;
  std::optional<Duration> unsent_frame_;
  std::optional<Lap> slowest_;

  /// An order is unanswered. If the run ends like this, the worker cannot be torn down in turn.
  bool is_busy_ = false;
};

}  // namespace orrery
