#include <array>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>
#include <linux/sock_diag.h>

#include "orrery/ground/control_sockets.hpp"

namespace orrery {
namespace {

constexpr WarningKind datagram_unsent{
    "telemetry_unsent", [](std::string_view /*link*/, const Evidence& evidence) {
      return "telemetry could not be sent to the ground: " +
             std::generic_category().message(static_cast<int>(evidence.integers[0]));
    }};

constexpr WarningKind datagram_overflow{
    "packet_dropped", [](std::string_view /*link*/, const Evidence& evidence) {
      return fmt::format(
          "telecommands came faster than the run takes them, and their socket's buffer of {} KiB "
          "was full; send more slowly, use TCP, or raise net.core.rmem_max",
          evidence.integers[0] / 1024);
    }};

/// The kernel gives what net.core.rmem_max allows, unless the process may override that.
void make_room_for_bursts(const Descriptor& socket) noexcept {
  constexpr int size = 4 << 20;
  if (setsockopt(socket.get(), SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof size) != 0) {
    setsockopt(socket.get(), SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
  }
}

class UdpSockets final : public ControlSockets {
 public:
  UdpSockets(Descriptor uplink, Descriptor downlink, const SocketAddress& destination,
             Notices& notices)
      : uplink_(std::move(uplink)),
        downlink_(std::move(downlink)),
        destination_(destination),
        notices_(notices) {
    make_room_for_bursts(uplink_);
  }

  std::optional<std::string_view> receive() noexcept override {
    const auto size = recv(uplink_.get(), datagram_.data(), datagram_.size(), 0);
    if (size < 0) {
      return std::nullopt;
    }
    count_overflow();
    return std::string_view(datagram_.data(), size);
  }

  void send(std::string_view packet) noexcept override {
    if (sendto(downlink_.get(), packet.data(), packet.size(), 0, destination_.get(),
               destination_.size) < 0) {
      notices_.warn(datagram_unsent, "ground", {.integers = {errno}});
    }
  }

 private:
  /// The kernel drops a datagram only while others wait, so it is enough to ask after each.
  void count_overflow() noexcept {
    std::array<std::uint32_t, SK_MEMINFO_VARS> memory{};
    socklen_t size = sizeof memory;
    if (getsockopt(uplink_.get(), SOL_SOCKET, SO_MEMINFO, memory.data(), &size) == 0 &&
        memory[SK_MEMINFO_DROPS] != drops_) {
      notices_.warn(datagram_overflow, "ground", {.integers = {memory[SK_MEMINFO_RCVBUF]}},
                    memory[SK_MEMINFO_DROPS] - drops_);
      drops_ = memory[SK_MEMINFO_DROPS];
    }
  }

  Descriptor uplink_;
  Descriptor downlink_;
  SocketAddress destination_;
  Notices& notices_;
  std::uint32_t drops_ = 0;
  std::array<char, UINT16_MAX> datagram_{};
};

}  // namespace

Result<std::unique_ptr<ControlSockets>> open_udp_sockets(const ControlAddresses& addresses,
                                                         Notices& notices) {
  auto uplink =
      resolve(addresses.telecommands)
          .and_then([](const auto& local) { return open_datagram_socket(&local, nullptr); })
          .map_error(at_key("telecommands", addresses.telecommands));
  const auto remote =
      resolve(addresses.telemetry).map_error(at_key("telemetry", addresses.telemetry));
  if (!uplink || !remote) {
    return failure(uplink ? remote.error() : uplink.error());
  }
  // Not connected: that would refuse a good packet for each that nobody had listened to.
  Descriptor downlink(
      socket(remote->storage.ss_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!downlink) {
    return failure("cannot open a UDP socket: " + errno_text(), Blame::host);
  }
  return std::make_unique<UdpSockets>(std::move(*uplink), std::move(downlink), *remote, notices);
}

}  // namespace orrery
