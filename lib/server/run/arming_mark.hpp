#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "orrery/scenario/scenario.hpp"

namespace orrery {

/// A file that keeps a daemon from arming its bench unattended after a crash. It is on the disk
/// before the daemon may arm, and is removed only at a clean end: nothing has to happen in a crash.
class ArmingMark {
 public:
  /// Leaves the mark, unless it is there. Without a state folder, it lies in the user's own, under
  /// a name that follows from the scenario and its overrides.
  ArmingMark(const std::filesystem::path& state_folder, const ScenarioSource& source);

  /// Why only a person may arm the bench, if that is so.
  [[nodiscard]] const std::optional<std::string>& objection() const { return objection_; }

  /// A person has armed the bench, and so has seen to what came before.
  void acknowledge() { objection_.reset(); }

  /// The daemon is ending cleanly. A mark that no person has acknowledged stays.
  void remove();

 private:
  std::filesystem::path file_;
  std::optional<std::string> objection_;
};

}  // namespace orrery
