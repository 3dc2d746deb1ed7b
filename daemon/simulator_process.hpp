#pragma once

#include <functional>
#include <optional>

#include "orrery/methods/socket_server.hpp"
#include "orrery/rpc/socket_file.hpp"

namespace orrery {

/// What `orreryd` and `orrery run` have in common: a supervisor on the I/O thread, perhaps a
/// socket, and an end within two seconds of a signal whatever the models do.
class SimulatorProcess {
 public:
  explicit SimulatorProcess(Log& log, std::optional<RunFolder> run_folder = {},
                            bool allows_io = false);

  Result<> listen(const std::filesystem::path& path, const SocketAccess& access);
  void serve(Descriptor listener);

  /// Starts the run that is loaded, after arming it if `arm`. `refused` hears why it could not.
  void start_run(bool arm, const std::function<void(const Error&)>& refused);

  /// Runs until shut_down() or a signal. Returns false if a scheduler thread had to be left behind,
  /// and then the process has to end through abandon().
  bool run(const std::function<void(MonotonicTime)>& on_poll);

  void shut_down(const std::string& reason);
  [[nodiscard]] const std::optional<std::string>& shutdown_reason() const { return reason_; }

  [[noreturn]] void abandon(int exit_status);

  [[nodiscard]] Supervisor& supervisor() { return supervisor_; }

 private:
  void poll(MonotonicTime now);
  void suspend();

  EventLoop loop_;
  Supervisor supervisor_;
  std::optional<SocketFile> socket_file_;
  std::optional<SocketServer> server_;
  std::uint64_t generation_ = 0;
  std::optional<std::string> reason_;
  MonotonicTime give_up_at_;
};

}  // namespace orrery
