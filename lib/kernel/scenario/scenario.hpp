#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "orrery/config/documents.hpp"
#include "orrery/scenario/compared_settings.hpp"
#include "orrery/scenario/outline.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {

/// Copies share their documents, so building from a copy reads and parses no YAML file again.
struct ScenarioSource {
  std::filesystem::path file;
  std::vector<std::string> overrides{};  ///< `dotted.key=value`
  std::shared_ptr<Documents> documents = std::make_shared<Documents>();
};

struct Scenario {
  ScenarioSource source;
  std::string name;
  /// Not yet initialised. Null if the file is unreadable.
  std::unique_ptr<SimulationMaster> master;
  Mistakes mistakes;
  /// What the bench could not do, although the file may be right.
  std::optional<Error> error;
  /// Which worker hosts which equipment.
  std::map<std::string, std::string> placement;
  /// Whether it holds something, a session's name or a port, that no other run can have meanwhile.
  bool is_exclusive = false;
  Plans plans;
  /// What a checkpoint compares. Only of a scenario that is to run.
  std::vector<Setting> settings;

  [[nodiscard]] bool is_sound() const { return mistakes.empty() && !error; }
};

/// What a scenario is built for. Only a run touches the bench: the others start their workers in a
/// private session.
enum class Purpose {
  run,
  check,     ///< Workers that would attach are started here too, so that every mistake is found.
  precheck,  ///< Libraries of workers that attach are passed over: they may be on another host
             ///< only.
  replay,    ///< As `check`, and then it can run: flat out, with a recording in the bench's place.
};

struct BuildOptions {
  Purpose purpose = Purpose::run;
  /// The `orrery` program.
  std::filesystem::path worker_program{};
  /// Tells what loading is waiting for.
  std::function<void(std::string)> say = [](const std::string& /*text*/) {};
  /// False gives that wait up.
  std::function<bool()> keep_waiting = [] { return true; };
};

/// A scenario whose outline has been read. It has loaded nothing yet, and holds nothing.
class ScenarioDraft {
 public:
  ScenarioDraft(const ScenarioSource& source, const Registry& registry, BuildOptions options);

  /// Nothing if the file is unreadable.
  [[nodiscard]] const std::optional<Outline>& outline() const { return outline_; }
  [[nodiscard]] bool is_sound() const { return scenario_.is_sound(); }

  /// Reads the rest, as build_scenario() does.
  Scenario build() &&;

 private:
  const Registry& registry_;
  BuildOptions options_;
  Scenario scenario_;
  std::optional<Mapping> keys_;  ///< Of the root. It records its mistakes in `scenario_`.
  std::optional<Outline> outline_;
};

/// Builds the simulation that a file describes, and finds every mistake in it. Touches no hardware.
Scenario build_scenario(const ScenarioSource& source, const Registry& registry,
                        const BuildOptions& options = {});

/// The part of a scenario that one worker needs. Nothing if there are mistakes.
std::optional<Outline> read_worker_outline(const ScenarioSource& source, const Registry& registry,
                                           Mistakes& mistakes);

}  // namespace orrery
