#include <gmock/gmock.h>

#include "models/testbed.hpp"
#include "orrery/models/battery.hpp"
#include "orrery/models/dynamics.hpp"
#include "orrery/models/gyroscope.hpp"
#include "orrery/models/magnetometer.hpp"
#include "orrery/models/magnetorquer.hpp"
#include "orrery/models/pcdu.hpp"
#include "orrery/models/reaction_wheel.hpp"
#include "orrery/models/solar_array.hpp"
#include "orrery/models/star_tracker.hpp"
#include "orrery/models/transponder.hpp"
#include "support/saved_state.hpp"

namespace orrery {
namespace {

/// One of each model, all of them busy.
struct BusyPlatform : Testbed {
  BusyPlatform() {
    add(make_dynamics("body", {.body = {.rate = {0.01, 0, 0.01}}}));
    add(make_reaction_wheel("rw", {.speed = 100}), 200ms);
    add(make_magnetorquer("mtq"));
    add(make_magnetometer("mag", {.bias_walk = 1e-9}));
    add(make_gyroscope("gyro"));
    add(make_star_tracker("str"));
    add(make_solar_array("array"));
    add(make_pcdu("pcdu"));
    add(make_battery("battery"));
    add(make_transponder("sbt"));
    wire_each("aocs.body.quaternion", "aocs.truth.quaternion", "wxyz");
    wire_each("aocs.body.rate", "aocs.truth.rate");
    wire_each("aocs.body.field", "aocs.truth.field");
    wire_each("aocs.body.field", "aocs.mtq.b_field");
    wire_each("aocs.mtq.torque", "aocs.body.external1.torque");
    wire_each("aocs.rw.momentum", "aocs.body.wheel1.momentum");
    wire("eps.array.generated_power", "eps.solar_input");
    wire("eps.battery.voltage", "eps.battery_voltage_in");
    wire("eps.pcdu.charge_current", "eps.battery.charge_current_in");
    command(0s, "aocs.rw.torque_cmd", 0.001);
    command(0s, "aocs.mtq.dipole_y", 5.0);
    command(2s, "aocs.body.wheel2.momentum_z", 0.001);
    command(3s, "aocs.body.wheel2.momentum_z", not_a_number);
    or_throw(master.initialise());
  }
};

TEST(Platform, ARestoredRunEndsWithTheDigestOfTheUnbrokenOne) {
  BusyPlatform unbroken;
  unbroken.run(15s);
  ASSERT_EQ(unbroken["aocs.str.validity"], 1);
  for (const Duration at : {0ms, 1100ms, 5000ms, 12'030ms}) {
    BusyPlatform first;
    first.run(at);
    const auto saved = state_of(first.master);

    BusyPlatform second;
    or_throw(MasterState::restore(second.master, saved));
    second.run(15s);
    EXPECT_EQ(second.master.progress().digest, unbroken.master.progress().digest) << at.count();
  }
}

TEST(Platform, SettingsFromAProgramAreCheckedToo) {
  const auto refusal_of = [](std::unique_ptr<Equipment> model) {
    const auto added = Testbed().master.add(std::move(model));
    return added ? "" : added.error().message;
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal_of(make_battery("b", {.capacity = not_a_number})), HasSubstr("capacity: "));
  EXPECT_THAT(refusal_of(make_reaction_wheel("w", {.axis = {}})), HasSubstr("axis: must not be"));
  EXPECT_THAT(refusal_of(make_dynamics("d", {.wheels = 1 << 30})), HasSubstr("from 0 to 16"));
  EXPECT_THAT(refusal_of(make_dynamics("d", {.body = {.products = {3, 0, 0}}})),
              HasSubstr("positive definite"));
}

}  // namespace
}  // namespace orrery
