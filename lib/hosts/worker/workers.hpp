#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "orrery/sim/simulation_master.hpp"
#include "orrery/worker/remote_worker.hpp"

namespace orrery {

/// The workers of one run, on the master's side.
class Workers final : public Delegate {
 public:
  /// Opens the master's session, starts the workers that have a command, and waits for all to join.
  /// The master owns what is returned.
  static Result<Workers*> gather(SimulationMaster& master, const std::vector<WorkerPlan>& plans,
                                 Duration join_timeout);

  /// What takes a hosted model's place in the master's list. They are added in the plans' order.
  /// Null if there is no such worker, or it is lost.
  [[nodiscard]] std::unique_ptr<ModelAdapter> stand_in(std::string_view worker,
                                                       std::string model_id);

  Result<> open() override;
  Result<> check_health() override;
  void close(SimTime now, Outcome& outcome) noexcept override;
  void fetch_ports() override;
  void send_ports() override;

 private:
  std::deque<RemoteWorker> workers_;
};

}  // namespace orrery
