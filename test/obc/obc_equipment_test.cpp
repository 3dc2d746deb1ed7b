#include <random>

#include <gtest/gtest.h>

#include "orrery/models/ideal_wheel.hpp"
#include "orrery/obc/ttc_equipment.hpp"
#include "orrery/pus/hex.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "support/heap_watch.hpp"
#include "support/saved_state.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// An OBC that points with one wheel, until its watchdog expires.
class Avionics {
 public:
  Avionics() {
    using enum mil1553::Direction;
    const obc::Settings settings{.mode = obc::Mode::pointing,
                                 .watchdog = 5s,
                                 .bus = "bus",
                                 .wheels = {{"rw"}},
                                 .housekeeping = {{1, 300ms, {"aocs.rw.speed"}}}};
    or_throw(master.add(make_ideal_wheel("rw")));
    or_throw(master.add(std::make_unique<ObcEquipment>("obc", settings)));
    or_throw(master.add(std::make_unique<TtcEquipment>("ttc"), 200ms));
    or_throw(master.add(std::make_unique<Mil1553Bus>(mil1553::BusPlan{
        "bus",
        mil1553::first_terminals(1),
        {{1, 1, "aocs.rw.torque_cmd", bc_to_rt}, {1, 2, "aocs.rw.speed", rt_to_bc}},
        mil1553::Controller::model})));
    for (const auto* name :
         {"ttc.ttc.uplink_lock", "dhs.obc.attitude_validity", "dhs.obc.attitude_w"}) {
      or_throw(master.schedule_command(SimTime(), name, std::int64_t{1}));
    }
    or_throw(master.schedule_command(SimTime(), "dhs.obc.attitude_x", 0.001));
    ttc_ = or_throw(TtcEquipment::find(master.simulation()));
    ttc_->downlink().add(tap_);
    or_throw(master.run(SimTime(500ms)));
  }

  /// Returns why it was lost.
  std::string_view send(pus::MessageType type, std::initializer_list<std::uint8_t> data = {}) {
    return send(type, pus::Bytes(data.begin(), data.size()));
  }

  std::string_view send(pus::MessageType type, pus::Bytes data) {
    auto packet = pus::begin_packet(pus::TelecommandHeader{.apid = 0x65, .type = type});
    return master.admit({ttc_->uplink(pus::finish(packet.put(data)).bytes())})->loss;
  }

  std::vector<std::string> telemetry() {
    std::vector<std::string> packets;
    while (const auto delivery = tap_.take()) {
      packets.push_back(pus::format_hex(delivery->item.packet.bytes()));
    }
    return packets;
  }

  [[nodiscard]] std::int64_t count(std::string_view name) const {
    return std::get<std::int64_t>(master.simulation().parameters.read(name)->value);
  }

  SimulationMaster master{{.dt = 100ms},
                          std::make_unique<SoftwareTickSource>(),
                          std::make_unique<InProcessSyncProtocol>(),
                          srdb()};

 private:
  static Srdb srdb() {
    Srdb srdb;
    srdb.define({.name = "aocs.rw.speed", .pus = PusMapping{.parameter_id = 1}});
    srdb.define({.name = "dhs.obc.target_x",
                 .classification = Classification::tc,
                 .pus = PusMapping{.parameter_id = 2}});
    return srdb;
  }

  Tap<obc::Report> tap_{1024};
  TtcEquipment* ttc_ = nullptr;
};

TEST(Obc, ARestoredRunGoesOnWithTheSameDigestAndTheSamePackets) {
  using enum pus::MessageType;
  Avionics first;
  first.send(create_housekeeping, {0, 7, 0, 0, 0, 200, 1, 0, 2, 0});
  first.send(enable_housekeeping, {1, 0, 7});
  first.send(disable_events, {1, 0, 6});
  or_throw(first.master.run(SimTime(1900ms)));
  first.send(are_you_alive);
  or_throw(first.master.run(SimTime(2s)));  // Its reply waits for the TTC.
  first.send(set_parameters, {1, 0, 2, 0x3F, 0x50, 0, 0, 0, 0, 0, 0});
  const auto saved = state_of(first.master);

  Avionics second;
  or_throw(MasterState::restore(second.master, saved));
  for (auto* each : {&first, &second}) {
    each->telemetry();
    or_throw(each->master.run(SimTime(10s)));
  }
  EXPECT_EQ(second.master.progress().digest, first.master.progress().digest);
  EXPECT_EQ(second.telemetry(), first.telemetry());
  EXPECT_EQ(second.count("dhs.obc.tc_executed"), 5);
  EXPECT_EQ(second.count("dhs.obc.restarts"), 1);
}

TEST(Obc, GainsFromAProgramAreCheckedToo) {
  SimulationMaster master({.dt = 100ms}, std::make_unique<SoftwareTickSource>());
  const auto added =
      master.add(std::make_unique<ObcEquipment>("obc", obc::Settings{.gains = {.derivative = 0}}));
  ASSERT_FALSE(added);
  EXPECT_NE(added.error().message.find("derivative"), std::string::npos);
}

TEST(Obc, AFloodIsCutOffAtTheQueueAndCounted) {
  Avionics avionics;
  for (std::size_t sent = 0; sent < obc::PacketServices::inbox_capacity; ++sent) {
    ASSERT_EQ(avionics.send(pus::MessageType::are_you_alive), "");
  }
  EXPECT_EQ(avionics.send(pus::MessageType::are_you_alive), "the OBC's queue is full");
  or_throw(avionics.master.run(SimTime(1s)));
  EXPECT_EQ(avionics.count("dhs.obc.tc_executed"), 64);
  EXPECT_EQ(avionics.count("ttc.ttc.tc_dropped"), 1);
}

TEST(Obc, RandomTelecommandsAreAllAnsweredWithoutTouchingTheHeap) {
  constexpr std::array<std::uint8_t, 4> services{3, 5, 17, 20};
  constexpr std::array<std::uint8_t, 6> subtypes{1, 3, 5, 6, 27, 31};
  constexpr std::int64_t steps = 500;
  constexpr std::int64_t each_step = 16;
  Avionics avionics;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): it has to repeat.
  watch_heap_on_this_thread();
  const auto before = watched_heap_calls();
  for (auto step = steps; step > 0; --step) {
    for (auto left = each_step; left > 0; --left) {
      std::array<std::uint8_t, 12> data{};
      for (auto& byte : data) {
        byte = static_cast<std::uint8_t>(random() % 3);
      }
      const auto service = services[random() % services.size()];
      const auto type = pus::message_type(service, subtypes[random() % subtypes.size()]);
      avionics.send(type, pus::Bytes(data).first(random() % data.size()));
    }
    avionics.master.steering().step(1);
    while (avionics.master.state() == RunState::executing) {
      avionics.master.advance();
    }
  }
  EXPECT_EQ(watched_heap_calls(), before);
  const auto executed = avionics.count("dhs.obc.tc_executed");
  EXPECT_GT(executed, 20);
  EXPECT_EQ(executed + avionics.count("dhs.obc.tc_rejected"), steps * each_step);
}

}  // namespace
}  // namespace orrery
