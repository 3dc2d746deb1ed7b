#include "orrery/models/star_tracker.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <Eigen/Geometry>

#include "orrery/models/unit.hpp"

namespace orrery {
namespace {

class StarTracker final : public Unit {
 public:
  StarTracker(const std::string& id, const StarTrackerSettings& settings)
      : Unit("aocs", id, SettingsCheck::of(settings)), settings_(settings) {}

  void on_tick(const Tick& tick) override {
    const bool powered = is_on(power_);
    const auto attitude = true_attitude();
    const bool sees_stars = powered && attitude && !is_blinded() && !is_smeared();
    watched_ = sees_stars ? watched_ + tick.dt : Duration::zero();

    const double seconds = to_seconds(watched_);
    if (sees_stars && seconds >= settings_.acquisition_time) {
      put(quaternion_, to_quaternion((*attitude * error()).normalized()));
      report(Mode::tracking, 1);
    } else {
      report(powered ? Mode::acquiring : Mode::off,
             sees_stars ? seconds / settings_.acquisition_time : 0);
    }
  }

  void transfer(StateArchive& archive) override {
    Unit::transfer(archive);
    archive(watched_);
  }

 private:
  enum class Mode : std::uint8_t { off, acquiring, tracking };

  std::optional<Eigen::Quaterniond> true_attitude() noexcept {
    const auto [x, y, z] = get(true_vector_part_);
    const Quaternion parts{get(true_scalar_part_), x, y, z};
    if (!SettingsVisitor::has_direction(parts)) {
      complain(true_scalar_part_, "and the rest of its quaternion are 0, which is no attitude");
      return std::nullopt;
    }
    return Eigen::Quaterniond(parts[0], x, y, z);
  }

  bool is_blinded() noexcept {
    const Eigen::Vector3d sun(get(sun_).data());
    const bool sees_sun =
        get(illumination_) > 0 && sun.dot(boresight_) > exclusion_cosine_ * sun.norm();
    return get(sun_angle_) < settings_.sun_exclusion || sees_sun;
  }

  bool is_smeared() noexcept {
    const auto rate = get(rate_);
    return dot(rate, rate) > settings_.max_rate * settings_.max_rate;
  }

  /// A small turn about the axes of the body, not yet of unit length.
  Eigen::Quaterniond error() noexcept {
    const double half = settings_.noise / 2;
    return {1, noise(half), noise(half), noise(half)};
  }

  void report(Mode mode, double progress) noexcept {
    put(validity_, mode == Mode::tracking);
    write(mode_, static_cast<std::int64_t>(mode));
    write(progress_, progress);
  }

  StarTrackerSettings settings_;
  Eigen::Vector3d boresight_ = Eigen::Vector3d(settings_.boresight.data()).normalized();
  double exclusion_cosine_ = std::cos(radians(settings_.sun_exclusion));
  Duration watched_{};  ///< How long it has seen stars without a break.

  Input true_scalar_part_ = input("aocs.truth.quaternion_w", "", plus_or_minus(2), 1);
  VectorInput true_vector_part_ = vector_input("aocs.truth.quaternion", "", 2);
  VectorInput rate_ = vector_input("aocs.truth.rate", "rad/s", 1e6);
  VectorInput sun_ = vector_input("aocs.truth.sun", "", 2);
  Input illumination_ = input("aocs.truth.illumination", "", {0, 1}, 1);
  Input sun_angle_ = input(own("sun_angle"), "deg", {0, 180}, 180);
  Choice power_ = power_switch();
  QuaternionOutput quaternion_ = quaternion_output(own("quaternion"));
  Status validity_ = status(own("validity"));
  Status mode_ = status(own("mode"));
  Output progress_ = output(own("acquisition_progress"));
};

}  // namespace

void StarTrackerSettings::describe(SettingsVisitor& visit) {
  visit.direction("boresight", boresight);
  visit.number("sun_exclusion", sun_exclusion, {0, 180});
  visit.number("max_rate", max_rate, {0, 100});
  visit.number("acquisition_time", acquisition_time, {0, 1e6});
  visit.number("noise", noise, {0, 0.1});
}

std::unique_ptr<Equipment> make_star_tracker(const std::string& id,
                                             const StarTrackerSettings& settings) {
  return std::make_unique<StarTracker>(id, settings);
}

}  // namespace orrery
