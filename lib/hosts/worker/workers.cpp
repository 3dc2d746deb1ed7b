#include "orrery/worker/workers.hpp"

#include "orrery/sim/equipment.hpp"

namespace orrery {
namespace {

/// Gives a hosted model its place in the order of execution, and its ports theirs in the stores.
/// So the stores, and with them the digest, are laid out alike wherever the model runs.
class StandIn final : public Equipment {
 public:
  StandIn(std::string model_id, RemoteWorker& worker)
      : Equipment(std::move(model_id)), worker_(worker) {}

  [[nodiscard]] ModelTraits traits() const override { return hosting_.traits; }

  Result<> start_from(const WiredPorts& wired, StartStage stage) override {
    worker_.start_from(hosting_.index, wired, stage);
    return {};
  }

  /// Only if it has to step alone.
  void on_tick(const Tick& /*tick*/) override { worker_.step(hosting_.index); }
  void teardown() override { worker_.teardown(hosting_.index); }
  void transfer(StateArchive& archive) override { worker_.transfer(hosting_.index, archive); }

  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override {
    if (!hosting_.why_not_saved.empty()) {
      return refusal(hosting_.why_not_saved);
    }
    return hosting_.state_version;
  }

 private:
  Result<> configure(Simulation& simulation, Ports& ports) override {
    services_ = &simulation.services;
    hosting_ = worker_.attach(model_id(), ports);
    return {};
  }

  Result<> power_on(SimTime /*start_time*/) override {
    return services_->check_links(model_id()).map([this] { worker_.initialise(hosting_.index); });
  }

  RemoteWorker& worker_;
  Hosting hosting_;
  const ServiceTable* services_ = nullptr;
};

}  // namespace

Result<Workers*> Workers::gather(SimulationMaster& master, const std::vector<WorkerPlan>& plans,
                                 Duration join_timeout) {
  auto owned = std::make_unique<Workers>();
  auto* self = owned.get();
  std::vector<ParticipantName> participants;
  for (const auto& plan : plans) {
    const auto id = static_cast<ParticipantId>(participants.size());
    self->workers_.emplace_back(master.simulation(), master.sync(), id, plan);
    participants.push_back({plan.name, plan.models.front().id});
  }
  master.executive().delegate_to(std::move(owned));

  const auto join = [&] {
    auto outcome = master.sync().open(participants);
    for (auto& worker : self->workers_) {
      outcome = outcome ? worker.start() : outcome;
    }
    return outcome.map([&] {
      for (auto& worker : self->workers_) {
        worker.await_joining(join_timeout);
      }
      master.sync().seal();
    });
  };
  return guarded("joining", Blame::host, join).map([self] { return self; });
}

std::unique_ptr<ModelAdapter> Workers::stand_in(std::string_view worker, std::string model_id) {
  const auto is_named = [&](const RemoteWorker& other) { return other.plan().name == worker; };
  const auto host = std::ranges::find_if(workers_, is_named);
  return host == workers_.end() || host->is_lost()
             ? nullptr
             : std::make_unique<StandIn>(std::move(model_id), *host);
}

Result<> Workers::open() {
  return guarded("a worker", Blame::run, [this] {
    for (auto& worker : workers_) {
      worker.prepare();
    }
    return Result<>();
  });
}

Result<> Workers::check_health() {
  for (auto& worker : workers_) {
    if (auto health = worker.check_health(); !health) {
      return health;
    }
  }
  return {};
}

void Workers::close(SimTime /*now*/, Outcome& outcome) noexcept {
  for (auto& worker : workers_) {
    auto ended = guarded(worker.title(), Blame::run, [&] {
      worker.dismiss();
      return Result<>();
    });
    if (!ended) {
      outcome.fail(std::move(ended.error().message));
    }
  }
}

void Workers::fetch_ports() {
  for (auto& worker : workers_) {
    worker.fetch_ports();
  }
}

void Workers::send_ports() {
  for (auto& worker : workers_) {
    worker.send_ports();
  }
}

}  // namespace orrery
