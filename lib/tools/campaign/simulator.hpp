#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "orrery/campaign/findings.hpp"
#include "orrery/campaign/patience.hpp"
#include "orrery/campaign/plan.hpp"
#include "orrery/rpc/client.hpp"

namespace orrery::campaign {

/// The daemon that one job runs its cases on, one after another.
class Simulator {
 public:
  static constexpr std::string_view run_file_name = "run.orr";

  virtual ~Simulator() = default;

  /// Makes a run ready for a case, and records it in `folder` if it can. Returns its socket, which
  /// takes connections at once, though the scenario may still be loading.
  virtual Result<std::filesystem::path> begin(const Case& test, const std::filesystem::path& folder,
                                              const Patience& patience, Findings& findings) = 0;

  /// Follows every begin(), whatever came of it. The run file is closed afterwards.
  virtual void end(const Patience& patience, Findings& findings) = 0;

  /// Whether the last case should have a run file.
  [[nodiscard]] virtual bool has_recorded() const = 0;
};

/// A connection whose daemon may hang.
class Connection {
 public:
  static Result<Connection> open(const std::filesystem::path& socket);

  /// After a call that was given up, every call fails.
  Answer call(std::string_view method, const Patience& patience,
              const Json& params = Json::object());

  /// Stops the run if `stops`, and tells the findings how it went and what it ran on.
  Result<> wind_up(bool stops, const Patience& patience, Findings& findings);

  /// Whether the daemon has left a call unanswered, rather than hung up.
  [[nodiscard]] bool is_given_up() const { return is_given_up_; }

 private:
  explicit Connection(Client client) : client_(std::move(client)) {}

  Client client_;
  bool is_given_up_ = false;
};

}  // namespace orrery::campaign
