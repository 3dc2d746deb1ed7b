#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orrery/inputs/input_player.hpp"
#include "orrery/replay/replay_check.hpp"
#include "orrery/replay/replay_files.hpp"
#include "orrery/scenario/scenario.hpp"

namespace orrery {

struct Checkpoint;

struct ReplayOptions {
  std::vector<std::string> overrides{};          ///< On top of the recorded run's.
  std::vector<std::filesystem::path> folders{};  ///< Where the models' files are now.
  bool stops_at_departure = true;
};

struct ReplayVerdict {
  /// Nothing if the replay has been the same as far as it has come.
  std::optional<Departure> departure;
  std::int64_t ticks = 0;           ///< That are known to be the same.
  std::int64_t recorded_ticks = 0;  ///< That the run had, as far as its file goes.
  /// Whether the run's failure came again, if it had one and the replay has got there.
  std::optional<bool> has_failed_again;
  /// Something has been compared, and the simulation has taken every input. Else there is no
  /// verdict.
  bool has_evidence = false;
  /// All of the run has been compared, and how it ended too if the file has come that far.
  bool is_whole = false;
  std::vector<ChangedFile> changed_files;
  std::vector<std::string> notes;  ///< Sentences on what the verdict does not cover.
};

/// A recorded run, run again. It belongs to the scheduler thread from attach() on; another may ask
/// for the verdict while the run has halted.
class Replay {
 public:
  static Result<std::shared_ptr<Replay>> open(const std::filesystem::path& file,
                                              const ReplayOptions& options);

  [[nodiscard]] const RunReader& file() const { return file_; }

  /// To be built with Purpose::replay.
  [[nodiscard]] const ScenarioSource& source() const { return source_; }

  /// The models' files whose bytes are not what the recorded run had. It is known before any
  /// of them is loaded.
  [[nodiscard]] const std::vector<ChangedFile>& changed_files() const { return changed_; }

  /// Before the master is initialised. `start` is the checkpoint that the run began with, or null.
  void attach(SimulationMaster& master, const Checkpoint* start);

  [[nodiscard]] ReplayVerdict verdict(const SimulationMaster& master) const;

  /// Why the file could not be read to its end. There is no verdict then.
  [[nodiscard]] std::optional<Error> error() const {
    return player_->error() ? player_->error() : check_->error();
  }

  /// Use open().
  Replay(RunReader file, bool stops_at_departure);

 private:
  [[nodiscard]] bool has_run_its_course(const Progress& progress) const;
  [[nodiscard]] std::optional<Departure> other_ending(const SimulationMaster& master) const;
  [[nodiscard]] std::optional<bool> has_failed_again(const SimulationMaster& master) const;
  [[nodiscard]] std::vector<std::string> notes(const SimulationMaster& master) const;

  RunReader file_;
  bool stops_at_departure_;
  /// The file does not hold all the inputs from here on.
  SimTime horizon_ = never;
  std::int64_t first_tick_ = 0;
  ScenarioSource source_;
  std::vector<ChangedFile> changed_;
  std::optional<InputPlayer> player_;
  std::optional<ReplayCheck> check_;
};

}  // namespace orrery
