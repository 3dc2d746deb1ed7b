#pragma once

#include <functional>
#include <memory>

#include "orrery/core/time.hpp"

namespace asio {
class io_context;
}

namespace orrery {

/// The I/O thread's loop.
class EventLoop {
 public:
  /// From here on TERM, INT and HUP no longer end the process by themselves.
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  /// Runs until stop(). Calls `on_poll` every 10 ms and after wake(), and `on_signal` with a
  /// signal's name.
  void run(std::function<void(MonotonicTime)> on_poll,
           std::function<void(std::string_view)> on_signal);
  void stop();

  /// For any thread. It neither blocks nor allocates.
  void wake() noexcept;

  [[nodiscard]] asio::io_context& context();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace orrery
