#include "orrery/models/ideal_wheel.hpp"

namespace orrery {
namespace {

/// Its step is planned as that of an SMI model is: two variables and a function.
class IdealWheel final : public Equipment {
 public:
  using Equipment::Equipment;

  [[nodiscard]] Threading threading() const override { return Threading::unbound(); }

  [[nodiscard]] StepPlan plan_step() override {
    return {.function = step,
            .context = this,
            .inputs = {{&torque_, Storage::float64}},
            .outputs = {{&speed_, Storage::float64}}};
  }

  /// Its state is its OUT port, which has been restored by now.
  void transfer(StateArchive& /*archive*/) override { speed_ = read(OutPort<double>{0}); }
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override { return 1; }

 private:
  Result<> configure(Simulation& /*simulation*/, Ports& ports) override {
    ports.in("aocs." + model_id() + ".torque_cmd", "Nm");
    ports.out("aocs." + model_id() + ".speed", "rpm");
    return {};
  }

  static void step(void* context, std::int64_t /*time*/, std::int64_t dt) {
    constexpr double rpm_per_newton_metre_second = 100;
    auto& wheel = *static_cast<IdealWheel*>(context);
    wheel.speed_ += wheel.torque_ * rpm_per_newton_metre_second * to_seconds(Duration(dt));
  }

  double torque_ = 0;
  double speed_ = 0;
};

}  // namespace

std::unique_ptr<Equipment> make_ideal_wheel(const std::string& id) {
  return std::make_unique<IdealWheel>(id);
}

}  // namespace orrery
