#pragma once

#include <optional>
#include <string>

#include "orrery/core/time.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// The packets of GDB's remote protocol, on a stream socket that loses nothing.
class GdbConnection {
 public:
  static constexpr std::size_t max_packet_size = 0x4000;

  /// Ctrl-C comes outside any packet, and is given as this one.
  static constexpr std::string_view interrupt = "\x03";

  explicit GdbConnection(Descriptor socket) : socket_(std::move(socket)) {}

  /// False once GDB has gone, has stopped reading, or has sent too much.
  [[nodiscard]] bool is_open() const noexcept { return static_cast<bool>(socket_); }
  void close() noexcept { socket_ = {}; }

  /// The next packet, if it comes within `patience`.
  std::optional<std::string> receive(Duration patience);

  void send(std::string_view packet);

  /// From the next packet on.
  void stop_acknowledging() noexcept { acknowledges_ = false; }

 private:
  std::optional<std::string> take_packet();
  void write(std::string_view bytes);

  Descriptor socket_;
  std::string received_;
  bool acknowledges_ = true;
};

/// Waits for up to `patience` for something to read, or for the end.
bool is_readable(const Descriptor& descriptor, Duration patience) noexcept;

}  // namespace orrery
