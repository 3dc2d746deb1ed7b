#pragma once

#include <memory>

#include "orrery/network/counter.hpp"
#include "orrery/network/far_end.hpp"
#include "orrery/network/frame_stream.hpp"
#include "orrery/network/network_faults.hpp"
#include "orrery/network/signals.hpp"
#include "orrery/scenario/buses.hpp"

namespace orrery {

/// Traffic that is known beforehand, for the load.
struct PlannedFrame {
  Side from;
  Duration period;
  std::uint32_t address;
  std::size_t size;
  unsigned retries = 0;
  std::uint16_t flags = 0;  ///< Those that it is sent with.
};

struct LineTimes {
  Duration least;
  Duration most;
};

/// Sends and receives for some ends of a network with no code of the user's: described units, the
/// nodes of a database.
class Station {
 public:
  virtual ~Station() = default;

  /// The models have attached. A station may also add its ends before that.
  virtual void add_ends() {}

  /// The equipment is there, and it is known which ends are real. It declares its signals, and
  /// records any mistake at its key.
  virtual void attach() = 0;

  [[nodiscard]] virtual std::vector<PlannedFrame> planned_frames() const { return {}; }

  /// Adds what only it knows.
  virtual void declare_routes(Routes::Bus& /*bus*/) const {}

  /// The models have stepped, and the wires have been applied. act() follows.
  virtual void after_tick() {}

  /// Does what is due. Returns when it has more to do, or `never`.
  virtual SimTime act(SimTime now) = 0;

  /// Whether it has sent a real unit a frame with the flag `request`, and has not had the reply.
  [[nodiscard]] virtual bool awaits_far_end() const noexcept { return false; }

  virtual void transfer(StateArchive& archive) = 0;
};

/// A bus whose ends send each other bytes with an address. Each type of bus derives from it, and
/// says how they travel. All else is here: the ends, faults, the stream, and the real far end.
///
/// Traffic moves only in run(), which is an event: after each tick, whenever a frame or a station
/// is due, and each time that the far end is polled.
class Network : public Bus {
 public:
  static constexpr std::size_t max_ends = 250;

  struct Kind {
    const StreamCodec& codec;
    /// A receiver gets each frame whole, with its address. Otherwise it gets a stream of bytes.
    bool has_frames = true;
    /// All ends share one line, whichever way they send.
    bool is_shared = false;
    /// Otherwise described units and their host are heard by all, and hear all.
    bool has_sides = true;
    std::vector<const NetworkFault*> own_faults{};
    bool carries_only_text = false;  ///< Its characters have fewer than 8 bits.
  };

  Network(BusKeys& keys, Kind kind);

  /// For models: the network of that id in this process, or why there is none.
  static Result<Network*> find(const Simulation& simulation, std::string_view id);

  // For loading, before the bus is added.

  Result<EndId> add_end(End end);
  [[nodiscard]] std::optional<EndId> find_end(std::string_view name) const;
  [[nodiscard]] End& end_to_change(EndId id) { return ends_[index_of(id)]; }

  /// Adds the end of a described unit or of its host. If there is one of that name, such as a model
  /// that is on the bus by itself, `hear` listens beside that instead.
  Result<EndId> share_end(const std::string& name, Side side, End::Receive hear);

  void add_station(std::unique_ptr<Station> station) { stations_.push_back(std::move(station)); }

  /// Makes the far end real, unless `connector` is null, and reads the keys of the bench that all
  /// networks have. Every reader calls it once.
  void read_bench(BusKeys& keys, std::shared_ptr<Connector> connector,
                  std::unique_ptr<Driver> driver);

  // For the ends.

  /// Queues it. What a real unit's stand-in sends is checked, and goes nowhere.
  Attempt<> send(Frame frame) noexcept;

  /// The same, with a warning in place of a refusal.
  void send_or_warn(const Frame& frame) noexcept;

  /// Has the stations act at that time, or sooner.
  void wake(SimTime time) noexcept;

  /// Why an end may not send such a frame.
  [[nodiscard]] virtual Attempt<> check(std::uint32_t address, std::size_t size) const noexcept = 0;

  /// How long such a frame takes the line, at most.
  [[nodiscard]] virtual Duration line_time(std::uint32_t address,
                                           std::size_t size) const noexcept = 0;

  /// The same at least and at most, for a type of bus where the flags and the bytes matter too.
  [[nodiscard]] virtual LineTimes line_times(const PlannedFrame& frame) const noexcept {
    const auto time = line_time(frame.address, frame.size);
    return {time, time};
  }

  /// How much longer any frame takes to arrive.
  [[nodiscard]] virtual Duration latency() const noexcept { return {}; }

  [[nodiscard]] Simulation& simulation() const noexcept { return simulation_; }
  [[nodiscard]] SimTime now() const noexcept { return simulation_.scheduler.now(); }
  [[nodiscard]] Signals& signals() noexcept { return signals_; }
  [[nodiscard]] FrameStream& stream() noexcept { return stream_; }
  [[nodiscard]] const Kind& kind() const noexcept { return kind_; }
  [[nodiscard]] const std::vector<End>& ends() const noexcept { return ends_; }
  [[nodiscard]] const End& end(EndId id) const noexcept { return ends_[index_of(id)]; }
  [[nodiscard]] bool is_real() const noexcept { return far_end_ != nullptr; }
  [[nodiscard]] bool is_from_far_end(const Frame& frame) const noexcept {
    return is_real() && frame.sender == far_id_;
  }
  [[nodiscard]] bool hears(EndId listener, const Frame& frame) const noexcept;
  /// Whether a real end can go by its own clock.
  [[nodiscard]] bool keeps_real_time() const noexcept { return keeps_real_time_; }

  /// "line.wheel" if that end is real, and otherwise nothing.
  [[nodiscard]] std::string real_name(EndId id) const;

  Result<> attach(Simulation& simulation) final;
  void declare_routes(Routes& routes) const final;
  [[nodiscard]] Value as_carried(std::size_t message, const Value& value) const noexcept final {
    return signals_.as_carried(static_cast<SignalId>(message), value);
  }
  Result<> initialise(SimTime start_time) final;
  [[nodiscard]] StepPlan plan_step() final { return {}; }
  void before_tick(SimTime t) final;
  Attempt<> send_for_client(const Transmission& transmission) noexcept override;
  void transfer(StateArchive& archive) final;
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept final;
  [[nodiscard]] std::vector<FrameLoad> frame_loads() const final;

  [[nodiscard]] bool has_target(std::string_view target) const final;
  [[nodiscard]] std::vector<std::string> targets() const final { return faults_.targets(); }
  [[nodiscard]] Result<FaultEffect> resolve(const FaultRequest& request) const override;
  void adopt(SimTime time, std::span<const FaultEffect> in_force) noexcept override;

 protected:
  /// Every end is there. The type of bus makes room for them, and declares its own ports.
  virtual Result<> prepare() { return {}; }

  /// Takes a frame to carry from now on. It may be the far end's, which check() has not seen.
  virtual Attempt<> queue(const Frame& frame) noexcept = 0;

  /// Carries traffic up to now, with forward() and deliver() for each frame. Returns when there is
  /// more to do, or `never` if nothing is on its way.
  virtual SimTime advance() = 0;

  /// If not, what the far end sends is dropped with a warning.
  [[nodiscard]] virtual bool has_room_for_far_end() const noexcept { return true; }

  virtual void transfer_traffic(StateArchive& archive) = 0;

  /// The frame has arrived, or has been lost: it is shown, counted, and given to the other ends
  /// but for the far one. They may send.
  void deliver(const Frame& frame);

  void warn_of_flood() noexcept;

  /// Writes it to the far end, if there is one and it is to hear the frame.
  void forward(const Frame& frame) noexcept;

  /// Whether the far end takes a frame's time by itself, and so is to get it at its start. A replay
  /// does not know, so nothing but the time of forward() may depend on this.
  [[nodiscard]] bool is_far_end_a_line() const noexcept { return is_real() && far_end_->is_line(); }

  /// The type of bus keeps this in its own state.
  void set_deaf(EndId id, bool is_deaf) noexcept { ends_[index_of(id)].is_deaf = is_deaf; }

  [[nodiscard]] NetworkFaults& faults() noexcept { return faults_; }
  [[nodiscard]] EndId far_id() const noexcept { return far_id_; }

 private:
  void choose_real_ends();
  Result<> declare_ports();
  Result<> publish_services();
  [[nodiscard]] Result<> check_load() const;

  [[nodiscard]] SimTime next_fault_change() const noexcept;
  void after_tick();
  void run();
  bool poll_far_end() noexcept;
  bool await_far_end() noexcept;

  Simulation& simulation_;
  Kind kind_;
  std::vector<End> ends_;
  std::vector<std::unique_ptr<Station>> stations_;
  FrameStream stream_;
  NetworkFaults faults_;
  Signals signals_;
  Counter messages_;
  Counter bytes_;
  Counter errors_;

  std::unique_ptr<FarEnd> far_end_;
  EndId far_id_{};
  ParameterId connected_{};
  std::optional<Node> real_ends_;  ///< Until the bus is added.
  bool keeps_real_time_ = false;
  std::optional<Duration> wait_timeout_;  ///< With `timing: wait`.
  Duration poll_period_{};
  int held_frames_ = 0;  ///< Requests, and the far end's frames, that are on their way.
  bool has_waited_in_vain_ = false;

  ServiceId run_service_{};
  SimTime next_tick_;
  SimTime wake_time_ = never;
  EventId wake_event_{};
  bool is_running_ = false;
  bool has_more_to_do_ = false;
};

}  // namespace orrery
