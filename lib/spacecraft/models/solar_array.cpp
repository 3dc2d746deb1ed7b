#include "orrery/models/solar_array.hpp"

#include <algorithm>
#include <optional>

#include <Eigen/Core>

#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

class SolarArray final : public Unit {
 public:
  SolarArray(const std::string& id, const SolarArraySettings& settings)
      : Unit("eps", id, SettingsCheck::of(settings)),
        peak_power_(settings.peak_power),
        normal_(to_vector(Eigen::Vector3d(settings.normal.data()).normalized())) {
    if (SettingsVisitor::has_direction(settings.normal)) {
      sun_ = vector_input("aocs.truth.sun", "", 2);
    }
  }

  void on_tick(const Tick& /*tick*/) override {
    const double incidence = sun_ ? std::clamp(dot(normal_, get(*sun_)), 0.0, 1.0) : 1;
    write(power_, peak_power_ * get(illumination_) * incidence);
  }

 private:
  double peak_power_;
  Vector3 normal_;
  std::optional<VectorInput> sun_;  ///< Only of a fixed array.
  Input illumination_ = input(own("illumination"), "", {0, 1}, 1);
  Output power_ = output(own("generated_power"), "W");
};

}  // namespace

std::unique_ptr<Equipment> make_solar_array(const std::string& id,
                                            const SolarArraySettings& settings) {
  return std::make_unique<SolarArray>(id, settings);
}

}  // namespace orrery
