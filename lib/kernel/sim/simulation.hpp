#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <typeindex>

#include "orrery/core/calendar.hpp"
#include "orrery/core/event_scheduler.hpp"
#include "orrery/core/notices.hpp"
#include "orrery/data/command_schedule.hpp"
#include "orrery/data/excess.hpp"
#include "orrery/data/nan_watch.hpp"
#include "orrery/data/wiring_map.hpp"
#include "orrery/maths/maths_escapes.hpp"
#include "orrery/sim/bench.hpp"
#include "orrery/sim/fault_table.hpp"
#include "orrery/sim/intake.hpp"
#include "orrery/sim/routes.hpp"
#include "orrery/sim/service_table.hpp"
#include "orrery/sim/timeline.hpp"

namespace orrery {

class Bus;
class Emulator;
class Stream;

/// How many more of each can be pending while running than were at the end of loading.
struct Pools {
  std::size_t events = 4096;
  std::size_t commands = 1024;
  std::size_t faults = 256;
};

struct SimulationSettings {
  Duration dt{};
  SimTime start_time{};
  SimTime stop_time = never;
  std::uint64_t seed = 0;
  Duration sync_timeout = std::chrono::seconds(5);
  Calendar calendar{};
  Pools pools{};
  bool converts_units = true;  ///< On each wire that does not say.
  Maths maths = Maths::portable;

  /// Before start_time if there is no tick at all.
  [[nodiscard]] SimTime last_tick_time() const noexcept {
    const auto span = stop_time - start_time - Duration(1);
    return start_time + (span < Duration::zero() ? span : span - span % dt);
  }
};

Result<> check_settings(const SimulationSettings& settings);

/// All that the models of one run share. It belongs to the scheduler thread. Once loading has
/// ended, other threads may look at names and definitions, but not at values.
struct Simulation {
  /// The calling thread takes on the maths of the settings.
  Simulation(const SimulationSettings& chosen, Timeline& access, Srdb database);

  /// What commands for a name, or for `EQUIPMENT.PORT`, go to; or why there is nothing.
  [[nodiscard]] Result<CommandId> find_command(std::string_view name) const;

  /// Refuses a fault whose target could be two ports, or whose value would be in two units.
  [[nodiscard]] Result<> check_target(const Fault& fault) const;

  /// Of a fault that has a port stick at a value.
  [[nodiscard]] std::optional<Excess> find_excess(const Fault& fault) const;

  /// Those of the OUT port of that name, or else of its IN ports. Null if there is no such port.
  [[nodiscard]] const Labels* find_labels(std::string_view name) const;

  [[nodiscard]] Environment& environment() const noexcept { return intake.environment(); }

  /// For loading only: the one `T` that this run's instances of a file have in common.
  template <class T>
  T& shared_by(const std::filesystem::path& file) {
    auto& shared = shared_by_file[{typeid(T), file.native()}];
    shared = shared ? shared : std::make_shared<T>();
    return *static_cast<T*>(shared.get());
  }

  std::map<std::pair<std::type_index, std::string>, std::shared_ptr<void>> shared_by_file;

  const SimulationSettings settings;
  Srdb srdb;           ///< A part may define its own ports there, before it declares them.
  Timeline& timeline;  ///< Models and links go through this, never to the scheduler itself.
  Notices notices;
  EventScheduler scheduler{settings.start_time};
  ServiceTable services;
  ParameterStore parameters{srdb, notices};
  CommandStore commands{srdb, notices};
  WiringMap wiring{parameters, commands, notices};
  NanWatch nan_watch{parameters, commands, notices};
  MathsEscapes maths_escapes{settings.maths, notices};
  CommandSchedule schedule;
  FaultTable faults;
  Routes routes;
  Intake intake{scheduler};
  Participants participants;
  Bench bench{participants, intake};

  /// What parts of the bench have to save, by name. It is restored where both runs have it.
  std::map<std::string, std::function<void(StateArchive&)>> bench_state;

  // The master owns these, and a worker's models have none.
  std::vector<Bus*> buses;
  std::vector<Stream*> streams;
  std::vector<Emulator*> emulators;
};

}  // namespace orrery
