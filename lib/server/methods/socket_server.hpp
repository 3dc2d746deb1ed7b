#pragma once

#include <memory>

#include "orrery/rpc/event_loop.hpp"
#include "orrery/run/supervisor.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// Moves lines between the clients of a listening socket and their conversations. A client that is
/// slow, silent or endless costs a bounded amount of memory and holds up nobody else.
class SocketServer {
 public:
  static constexpr std::size_t max_clients = 256;
  static constexpr std::size_t max_line = 1024 * 1024;

  SocketServer(EventLoop& loop, Supervisor& supervisor, Descriptor listener);
  SocketServer(const SocketServer&) = delete;
  SocketServer& operator=(const SocketServer&) = delete;
  ~SocketServer();

  /// Sends the samples that are waiting, and lets go of clients that have left.
  void poll();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace orrery
