#pragma once

#include <filesystem>
#include <string_view>

#include "orrery/campaign/deadline.hpp"
#include "orrery/campaign/findings.hpp"
#include "orrery/campaign/plan.hpp"

namespace orrery::campaign {

/// The daemon that one job runs its cases on, one after another.
class Daemon {
 public:
  static constexpr std::string_view run_file_name = "run.orr";

  virtual ~Daemon() = default;

  /// Makes a run ready for a case, and records it in `folder` if it can. Returns its socket, which
  /// takes connections at once, though the scenario may still be loading.
  virtual Result<std::filesystem::path> begin(const Case& test, const std::filesystem::path& folder,
                                              const Deadline& deadline, Findings& findings) = 0;

  /// Follows every begin(), whatever came of it. The run file is closed afterwards.
  virtual void end(const Deadline& deadline, Findings& findings) = 0;
};

}  // namespace orrery::campaign
