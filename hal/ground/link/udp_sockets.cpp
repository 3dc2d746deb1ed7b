#include <array>
#include <cerrno>
#include <system_error>

#include "orrery/ground/control_sockets.hpp"

namespace orrery {
namespace {

constexpr WarningKind datagram_unsent{
    "telemetry_unsent", [](std::string_view /*link*/, const Evidence& evidence) {
      return "telemetry could not be sent to the ground: " +
             std::generic_category().message(static_cast<int>(evidence.integers[0]));
    }};

class UdpSockets final : public ControlSockets {
 public:
  UdpSockets(Descriptor uplink, Descriptor downlink, const SocketAddress& destination,
             Notices& notices)
      : uplink_(std::move(uplink)),
        downlink_(std::move(downlink)),
        destination_(destination),
        notices_(notices) {}

  std::optional<std::string_view> receive() noexcept override {
    const auto size = recv(uplink_.get(), datagram_.data(), datagram_.size(), 0);
    return size < 0 ? std::nullopt : std::optional(std::string_view(datagram_.data(), size));
  }

  void send(std::string_view packet) noexcept override {
    if (sendto(downlink_.get(), packet.data(), packet.size(), 0, destination_.get(),
               destination_.size) < 0) {
      notices_.warn(datagram_unsent, "ground", {.integers = {errno}});
    }
  }

 private:
  Descriptor uplink_;
  Descriptor downlink_;
  SocketAddress destination_;
  Notices& notices_;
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
