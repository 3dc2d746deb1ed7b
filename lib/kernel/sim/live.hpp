#pragma once

#include <memory>
#include <vector>

#include "orrery/sim/environment.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

/// The bench as the scenario describes it: its tick source, its links and its devices.
class Live final : public Environment {
 public:
  Live(Simulation& simulation, std::unique_ptr<TickSource> tick_source);

  void add(std::unique_ptr<Link> link);

  [[nodiscard]] bool has_links() const noexcept { return !links_.empty(); }
  /// For any thread.
  [[nodiscard]] std::vector<LinkStatus> link_status() const;
  /// For any thread, once open.
  [[nodiscard]] std::optional<int> realtime_cpu() const { return tick_source_->realtime_cpu(); }

  [[nodiscard]] TickSource& tick_source() noexcept override { return *tick_source_; }
  [[nodiscard]] Result<> check_open() const override;
  Result<> open() override;
  Attempt<> set_speed(double factor, SimTime now) noexcept override;
  [[nodiscard]] bool needs_arming() const noexcept override {
    return simulation_.bench.needs_arming();
  }
  [[nodiscard]] bool is_in_lock_step() const noexcept override;
  [[nodiscard]] bool awaits_exchange(SimTime t) const noexcept override {
    return has_links() && t != last_exchange_;
  }
  Result<Decision> exchange(SimTime t, Intent own) override;
  void after_tick(SimTime t) override {
    for (const auto& link : links_) {
      link->after_tick(t);
    }
  }
  Result<Decision> poll_standby() override;

 private:
  /// The tick source's life cycle. It is opened last, so that the memory which it locks is all
  /// there.
  class Pacing final : public Participant {
   public:
    explicit Pacing(Live& live) : source_(*live.tick_source_), simulation_(live.simulation_) {}

    [[nodiscard]] Result<> check_open() const override { return source_.check_host(); }
    Result<> open() override {
      return source_.prepare(simulation_.settings.dt, simulation_.notices);
    }
    void start(SimTime now) noexcept override { source_.start(now); }
    void pause(SimTime now) noexcept override { source_.stop(now); }
    void close(SimTime now, Outcome& /*outcome*/) noexcept override { source_.stop(now); }

   private:
    TickSource& source_;
    Simulation& simulation_;
  };

  Simulation& simulation_;
  std::unique_ptr<TickSource> tick_source_;
  Pacing pacing_{*this};
  std::vector<std::unique_ptr<Link>> links_;
  SimTime last_exchange_ = never;
};

}  // namespace orrery
