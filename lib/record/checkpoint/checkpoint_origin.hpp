#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "orrery/checkpoint/checkpoint.hpp"
#include "orrery/scenario/scenario.hpp"

namespace orrery {

/// What a run has come from: its scenario, and the checkpoints that it has been restored from. A
/// checkpoint says this of its run, and is restored only where it agrees.
class Origin {
 public:
  /// The scenario is sound, and its master is not initialised yet.
  explicit Origin(const Scenario& scenario);

  /// Changes nothing.
  [[nodiscard]] Result<> check_fit(const StoredCheckpoint& stored) const;

  /// Is asked before the models repeat their past.
  using ReplayPermit = std::function<Result<>(const StoredCheckpoint&)>;

  /// For SimulationMaster::initialise(): brings the run to a checkpoint that fits, by its state if
  /// that can be done, and else by replay. After an error the run is of no use.
  Result<> restore(const StoredCheckpoint& stored, const ReplayPermit& permit);

  /// For any thread, once loading has ended. It reads the models' files.
  void describe(Checkpoint& checkpoint) const;

 private:
  /// It is hashed only when a checkpoint needs that, and may have been built anew by then.
  struct Ingredient {
    std::string key;
    std::filesystem::path path;
    std::filesystem::file_time_type written;
  };

  [[nodiscard]] std::vector<Checkpoint::Ingredient> hash_ingredients() const;
  [[nodiscard]] std::vector<std::string> changed_files(const Checkpoint& checkpoint) const;
  Result<std::string> bring_back(const StoredCheckpoint& stored, const ReplayPermit& permit);
  Result<> replay(const StoredCheckpoint& stored);
  void adopt_agenda(const Checkpoint& checkpoint);

  const Scenario& scenario_;
  SimulationMaster& master_;
  std::vector<Ingredient> ingredients_;
  ResolvedAgenda agenda_;
  std::vector<Agenda> history_;  ///< Empty unless the run has been restored.
};

/// Fails if restoring by replay would repeat what a model has done to a device or the network.
///
/// The models of a live run cannot be confined, as that lasts. So a second simulation of the same
/// parsed text is replayed under confinement first. `options` are for Purpose::replay.
Result<> rehearse_replay(const StoredCheckpoint& stored, const ScenarioSource& source,
                         const Registry& registry, const BuildOptions& options);

}  // namespace orrery
