#pragma once

#include <filesystem>
#include <string_view>

#include "orrery/campaign/deadline.hpp"
#include "orrery/campaign/findings.hpp"
#include "orrery/rpc/client.hpp"

namespace orrery::campaign {

/// A connection whose daemon may hang.
class Connection {
 public:
  static Result<Connection> open(const std::filesystem::path& socket);

  /// After a call that was given up, every call fails.
  Answer call(std::string_view method, const Deadline& deadline,
              const Json& params = Json::object());

  /// Stops the run if `stops`, and tells the findings how it went and what it ran on.
  Result<> finish_run(bool stops, const Deadline& deadline, Findings& findings);

  /// Whether the daemon has left a call unanswered, rather than hung up.
  [[nodiscard]] bool is_given_up() const { return is_given_up_; }

 private:
  explicit Connection(Client client) : client_(std::move(client)) {}

  Client client_;
  bool is_given_up_ = false;
};

/// How many faults of the run could not act.
std::uint64_t idle_faults_in(const Json& status);

}  // namespace orrery::campaign
