#pragma once

#include <atomic>

#include "orrery/console/http.hpp"
#include "orrery/core/result.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery::console {

/// HTTP on a port of the loopback interface.
class Server {
 public:
  /// With 0, the kernel chooses a free port.
  static Result<Server> listen(int port);

  [[nodiscard]] int port() const { return port_; }

  /// Returns after interrupt(), or if the socket fails.
  void serve(const HttpHandler& handler, const std::atomic<bool>& is_ending) const;

  /// Safe in a signal handler.
  void interrupt() const noexcept;

 private:
  Server() = default;

  decltype(&orrery_serve_http) serve_ = nullptr;
  Descriptor listener_;
  int port_ = 0;
};

}  // namespace orrery::console
