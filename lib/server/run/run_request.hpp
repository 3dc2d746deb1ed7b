#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "orrery/run_file/run_folder.hpp"
#include "orrery/scenario/scenario.hpp"

namespace orrery {

class Replay;

/// What every run of a process needs from it.
struct Facilities {
  const Registry& registry;
  /// Asks for a poll soon. Any thread may call it, and it does not block.
  std::function<void()> wake;
  /// The `orrery` program, for local workers.
  std::filesystem::path worker_program{};
  /// Takes the runs that name no file to record to.
  std::optional<RunFolder> run_folder{};
  /// Whether a restore by replay may repeat what models did to devices and the network.
  bool allows_io = false;
};

/// What a run is asked to be.
struct RunRequest {
  ScenarioSource source;
  std::optional<std::filesystem::path> record{};   ///< The run file to write.
  std::optional<std::filesystem::path> restore{};  ///< The checkpoint to begin from.
  bool overwrite = false;            ///< Files that the run writes may replace existing ones.
  bool records_all = false;          ///< Whatever the scenario's `record` says.
  bool is_again = false;             ///< The files of the run before are there, and are kept.
  std::shared_ptr<Replay> replay{};  ///< Stands in for the bench. `source` is then its own.
  /// Takes the place of `restore` until a reset.
  std::optional<std::filesystem::path> restore_once{};
  /// A scenario's checkpoint whose file exists is refused, not passed over.
  bool must_save = false;

  [[nodiscard]] const std::optional<std::filesystem::path>& checkpoint() const {
    return restore_once ? restore_once : restore;
  }

  /// For a reset.
  [[nodiscard]] RunRequest again() const {
    auto request = *this;
    request.is_again = true;
    request.restore_once.reset();
    return request;
  }
};

}  // namespace orrery
