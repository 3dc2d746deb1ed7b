#pragma once

#include <exception>
#include <functional>
#include <thread>

#include "orrery/sim/lane.hpp"
#include "orrery/sim/runner.hpp"
#include "orrery/sim/tick_source.hpp"
#include "orrery/system/doorbell.hpp"

namespace orrery {

/// One of `bench.threads`, other than the scheduler thread. Its models are those of the master's
/// own Simulation. While one of its jobs has its turn, the scheduler thread does nothing but wait,
/// so the job uses all that is shared as if it ran there.
///
/// Ordering: the two threads take turns at the members below the doorbells, and each rings when it
/// hands them over.
class ModelThread final : public Lane, Notices::Holder {
 public:
  /// `number` is from 1.
  ModelThread(Simulation& simulation, std::size_t number);
  ~ModelThread() override;

  /// For loading only.
  [[nodiscard]] StepList& steps() noexcept { return runner_.steps(); }

  /// Has the thread ask the host for what a paced one needs.
  Result<> pace_by(TickSource& tick_source);

  /// Ends the thread.
  void dismiss() noexcept;

  [[nodiscard]] const std::string& title() const override { return title_; }
  bool begin_tick(const Tick& tick) override;
  void start_steps(std::size_t first, std::size_t last) override;
  void start_events(std::span<EarlyEvent> events) override;
  Stop await_stop() override;
  void give_turn() override;
  void wind_down() noexcept override;
  void set_frame(Duration frame, Clock& clock, std::span<Stopwatch::Cost> costs) override;
  std::optional<Lap> take_slowest() noexcept override;
  [[nodiscard]] const std::string* busy_with() const noexcept override {
    return runner_.busy_with();
  }

 private:
  enum class Order : std::uint8_t { steps, events, turn, pace, leave };

  /// More than this in one go, and the job waits for its turn to say them.
  static constexpr std::size_t max_held_notices = 256;

  // For the scheduler thread.
  void give(Order order) noexcept;
  void await_answer() noexcept;

  // For this thread.
  void serve();
  void carry_out(std::unique_ptr<PacedThread>& pacing);
  void wait_for_turn(std::size_t done) noexcept;
  bool hold(const Notice& notice) noexcept override;

  Simulation& simulation_;
  std::size_t number_;
  std::string title_;
  std::uint32_t orders_given_ = 0;
  bool is_busy_ = false;

  alignas(64) Doorbell ordered_{};
  alignas(64) Doorbell answered_{};

  alignas(64) Order order_{};
  Tick tick_;
  std::size_t first_ = 0;
  std::size_t last_ = 0;
  std::span<EarlyEvent> events_;
  Stop stop_;
  std::exception_ptr failure_;
  std::vector<Notice> held_;
  TickSource* tick_source_ = nullptr;
  Duration frame_{};
  std::optional<LaneStopwatch> stopwatch_;

  alignas(64) Runner runner_;
  Runner::WaitForTurn wait_for_turn_ = [this](std::size_t done) { wait_for_turn(done); };
  std::uint32_t last_order_ = 0;
  std::thread thread_;
};

}  // namespace orrery
