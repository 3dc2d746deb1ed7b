#include "orrery/bus/player.hpp"

#include <gmock/gmock.h>

#include "orrery/chapter10/writer.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/sim/software_tick_source.hpp"
#include "support/saved_state.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using Heard = std::pair<SimTime, std::uint16_t>;

/// Ten messages to RT1, 30 ms apart, each of which carries its number.
std::string numbered_recording() {
  std::string bytes;
  chapter10::Writer writer("a", epoch_origin, [&](std::string_view packet, std::size_t /*count*/) {
    bytes += packet;
    return true;
  });
  for (std::uint16_t number = 0; number < 10; ++number) {
    writer.add({.time = SimTime(7s + number * 30ms),
                .response_times = {8us},
                .size = 3,
                .words = {0x0821, number, 0x0800}});
  }
  writer.finish();
  return bytes;
}

/// What RT1 should take, from that message on. Each lasts 66 us.
std::vector<Heard> heard_from(std::uint16_t first) {
  std::vector<Heard> heard;
  for (auto number = first; number < 10; ++number) {
    heard.emplace_back(SimTime(number * 30ms + 66us), number);
  }
  return heard;
}

struct Playback {
  explicit Playback(const std::filesystem::path& file) {
    auto bus = std::make_unique<Mil1553Bus>("a", 1, std::vector<mil1553::ParameterMapping>());
    auto& simulation = master.simulation();
    bus->join(simulation);
    bus->leave_to_recording();
    auto player =
        std::make_unique<Player>(Playlist{file, chapter10::Writer::bus_channel}, *bus, simulation);
    or_throw(player->attach());
    bus->add_observer(std::move(player));
    EXPECT_TRUE(bus->listen(1, [this](const mil1553::Message& message) {
      heard.emplace_back(master.simulation().timeline.now(), message.data()[0]);
    }));
    or_throw(master.add(std::move(bus)));
    or_throw(master.initialise());
  }

  std::vector<Heard> heard;
  SimulationMaster master{{.dt = 100ms, .stop_time = SimTime(1s)},
                          std::make_unique<SoftwareTickSource>()};
};

TEST(Player, GoesOnFromARestoredStateWithAMessageInFlight) {
  TemporaryFolder folder;
  const auto file = folder.write("a.c10", numbered_recording());
  Playback unbroken(file);
  or_throw(unbroken.master.run(SimTime(120ms + 30us)));
  const auto saved = state_of(unbroken.master);
  or_throw(unbroken.master.run());
  EXPECT_EQ(unbroken.heard, heard_from(0));

  Playback restored(file);
  or_throw(MasterState::restore(restored.master, saved));
  or_throw(restored.master.run());
  EXPECT_EQ(restored.heard, heard_from(4));
}

}  // namespace
}  // namespace orrery
