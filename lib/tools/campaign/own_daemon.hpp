#pragma once

#include <filesystem>
#include <optional>

#include "orrery/campaign/connection.hpp"
#include "orrery/campaign/daemon.hpp"
#include "orrery/rpc/socket_file.hpp"
#include "orrery/system/child_process.hpp"

namespace orrery::campaign {

/// Starts a new `orreryd` for each case, so nothing that one case does can reach the next.
class OwnDaemon final : public Daemon {
 public:
  static constexpr std::string_view log_name = "simulator.log";

  OwnDaemon(std::filesystem::path scenario, std::filesystem::path socket, bool arms)
      : scenario_(std::move(scenario)), socket_(std::move(socket)), arms_(arms) {}

  Result<std::filesystem::path> begin(const Case& test, const std::filesystem::path& folder,
                                      const Deadline& deadline, Findings& findings) override;
  void end(const Deadline& deadline, Findings& findings) override;

 private:
  Result<> start(const Case& test, const std::filesystem::path& folder);

  std::filesystem::path scenario_;
  std::filesystem::path socket_;
  bool arms_;

  std::filesystem::path log_;
  std::optional<SocketFile> socket_file_;
  std::optional<Connection> connection_;
  std::optional<ChildProcess> daemon_;
};

}  // namespace orrery::campaign
