#pragma once

#include <vector>

#include "orrery/data/selection.hpp"
#include "orrery/sim/dropping_queue.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {

/// A stream of samples from the scheduler thread to the I/O thread. When the reader falls behind,
/// new samples are dropped and counted.
class Subscription {
 public:
  struct Sample {
    SimTime time;
    std::int64_t tick;
    std::uint64_t dropped;  ///< Since the sample before.
    std::span<const Word> capture;
  };

  Subscription(Selection selection, std::int64_t every);

  [[nodiscard]] const Selection& selection() const { return selection_; }

  /// I/O thread: the oldest sample, which is good until release().
  [[nodiscard]] std::optional<Sample> front() noexcept;
  void release() noexcept { queue_.release(); }

 private:
  friend class Sampler;

  bool record(const Tick& tick) noexcept;

  Selection selection_;
  std::int64_t every_;
  DroppingQueue<Word> queue_;
};

/// Fills the subscriptions of a run. It belongs to the scheduler thread.
class Sampler final : public TickObserver {
 public:
  static constexpr std::size_t max_subscriptions = 256;

  explicit Sampler(SimulationMaster& master);

  Attempt<> add(Subscription& subscription) noexcept;
  void remove(const Subscription& subscription) noexcept;
  void observe(const Tick& tick) noexcept override;

 private:
  SimulationMaster& master_;
  std::vector<Subscription*> subscriptions_;
};

}  // namespace orrery
