#pragma once

#include <memory>
#include <optional>

#include "orrery/core/notices.hpp"
#include "orrery/system/address.hpp"

namespace orrery {

/// Those of Yamcs' quickstart by default.
struct ControlAddresses {
  Address telecommands{"127.0.0.1", 10025};
  Address telemetry{"127.0.0.1", 10015};
};

/// The open sockets to a mission control system. They never wait, and warn of all that they drop.
class ControlSockets {
 public:
  virtual ~ControlSockets() = default;

  /// The next telecommand. It lasts until the next call.
  virtual std::optional<std::string_view> receive() noexcept = 0;

  /// All of the packet goes out, or none of it.
  virtual void send(std::string_view packet) noexcept = 0;

  [[nodiscard]] virtual bool is_connected() const noexcept { return true; }
};

/// One packet in each datagram. It listens for telecommands, and sends telemetry to its address.
Result<std::unique_ptr<ControlSockets>> open_udp_sockets(const ControlAddresses& addresses,
                                                         Notices& notices);

/// Space packets, one after the other. It listens at both addresses, which may be the same.
Result<std::unique_ptr<ControlSockets>> open_tcp_sockets(const ControlAddresses& addresses,
                                                         Notices& notices);

/// For `map_error`: says which key of `bench.ground` has the address.
inline auto at_key(std::string_view key, const Address& address) {
  return [key, &address](const Error& error) {
    return Error{"bench.ground." + std::string(key) + ", " + address.text() + ": " + error.message,
                 error.blame};
  };
}

}  // namespace orrery
