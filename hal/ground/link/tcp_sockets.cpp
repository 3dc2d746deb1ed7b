#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "orrery/ground/control_sockets.hpp"
#include "orrery/network/connectors.hpp"
#include "orrery/network/stream_driver.hpp"
#include "orrery/packets/packet_channel.hpp"

namespace orrery {
namespace {

constexpr WarningKind not_written{
    "telemetry_unsent", [](std::string_view cause, const Evidence& /*unused*/) {
      return fmt::format("telemetry could not be sent to the ground: {}", cause);
    }};

constexpr WarningKind not_read{
    "packet_dropped", [](std::string_view cause, const Evidence& evidence) {
      return fmt::format("{} bytes from the ground were dropped: {}", evidence.integers[0], cause);
    }};

constexpr WarningKind caller_refused{
    "ground_busy", [](std::string_view /*link*/, const Evidence& /*unused*/) {
      return std::string("a second ground system called, and was refused; a port takes one");
    }};

/// Space packets on a connection.
class PacketDriver final : public StreamDriver {
 public:
  PacketDriver() : StreamDriver(2 * Carriage::max_packet) {}

  /// `skipped` means that nothing more can be told apart.
  Outcome receive(int descriptor, Frame& frame) noexcept override {
    for (;;) {
      const auto size = space_packet_size(input());
      if (!size) {
        return Outcome::skipped;
      }
      if (*size > 0 && *size <= input().size()) {
        frame.bytes = input().substr(0, *size);
        consume(*size);
        return Outcome::done;
      }
      if (const auto outcome = read(descriptor); outcome != Outcome::done) {
        return outcome;
      }
    }
  }

  /// A packet is begun only where there is room, so that none is left half sent when a run ends.
  Outcome send(int descriptor, const Frame& frame) noexcept override {
    pollfd room{descriptor, POLLOUT, 0};
    return poll(&room, 1, 0) > 0 ? write(descriptor, {frame.bytes}) : Outcome::not_now;
  }

  [[nodiscard]] std::size_t unread() const noexcept { return input().size(); }
};

/// The kernel is not to end a connection that is only slow, which would leave half a packet.
void make_patient(const Descriptor& connection) noexcept {
  constexpr unsigned no_limit = 0;
  setsockopt(connection.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &no_limit, sizeof no_limit);
}

/// Whether the kernel has had to try again: the other side does not answer, or does not read.
bool is_stuck(const Descriptor& connection) noexcept {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(connection.get(), IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_backoff > 0;
}

/// A port that one ground system at a time calls.
class TcpPort {
 public:
  TcpPort(const Address& address, Notices& notices)
      : listener_(tcp_server_connector(address)), notices_(notices) {}

  Result<> open() {
    return listener_->connect()
        .map([this](Descriptor caller) { caller_ = std::move(caller); })
        .map_error([](const Error& error) {
          return Error{error.message, Blame::host};
        });
  }

  /// A system that calls again has ended its last connection before. So a caller is refused only
  /// if all has been read since it called, and that connection still works.
  std::optional<std::string_view> receive() noexcept {
    using enum Driver::Outcome;
    answer();
    if (!connection_) {
      return std::nullopt;
    }
    Frame frame;
    const auto outcome = driver_.receive(connection_.get(), frame);
    if (outcome == done) {
      return frame.bytes;
    }
    if (outcome != not_now) {
      hang_up(outcome == lost ? "the connection ended within a packet"
                              : "they begin no space packet, so the connection was closed");
    } else if (caller_ && is_stuck(connection_)) {
      hang_up("another system took the place of one that was stuck");
    } else if (std::exchange(caller_, {})) {
      notices_.warn(caller_refused, "ground");
    }
    return std::nullopt;
  }

  /// Why it has not been sent, or nothing.
  std::string_view send(std::string_view packet) noexcept {
    if (!connection_) {
      answer();
    }
    const auto outcome =
        connection_ ? driver_.send(connection_.get(), {.bytes = packet}) : Driver::Outcome::lost;
    return outcome == Driver::Outcome::done   ? ""
           : outcome == Driver::Outcome::lost ? "no ground system is connected"
                                              : "the ground system does not read fast enough";
  }

  [[nodiscard]] bool is_connected() const noexcept { return static_cast<bool>(connection_); }

 private:
  void answer() noexcept {
    if (!caller_) {
      caller_ = listener_->connect().value_or(Descriptor());
    }
    if (!connection_ && caller_) {
      make_patient(connection_ = std::exchange(caller_, {}));
    }
  }

  void hang_up(std::string_view cause) noexcept {
    if (const auto size = static_cast<std::int64_t>(driver_.unread()); size > 0) {
      notices_.warn(not_read, cause, {.integers = {size}});
    }
    driver_.reset();
    connection_ = {};
    answer();
  }

  std::shared_ptr<Connector> listener_;
  Notices& notices_;
  Descriptor connection_;
  Descriptor caller_;  ///< It has been accepted, and is next.
  PacketDriver driver_;
};

class TcpSockets final : public ControlSockets {
 public:
  TcpSockets(const ControlAddresses& addresses, Notices& notices)
      : notices_(notices), uplink_(addresses.telecommands, notices) {
    if (addresses.telemetry != addresses.telecommands) {
      downlink_.emplace(addresses.telemetry, notices);
    }
  }

  Result<> open(const ControlAddresses& addresses) {
    return uplink_.open().map_error(at_key("telecommands", addresses.telecommands)).and_then([&] {
      return downlink_ ? downlink_->open().map_error(at_key("telemetry", addresses.telemetry))
                       : Result<>();
    });
  }

  std::optional<std::string_view> receive() noexcept override {
    // Reading is how the end of a connection shows.
    if (const auto stray = downlink_ ? downlink_->receive() : std::nullopt) {
      notices_.warn(not_read, "they came to the port for telemetry",
                    {.integers = {std::ssize(*stray)}});
    }
    return uplink_.receive();
  }

  void send(std::string_view packet) noexcept override {
    // The ground could not tell where it ends, nor where any later packet begins.
    const auto cause = packet.empty() || space_packet_size(packet) != packet.size()
                           ? "it is no space packet of the length that its header says"
                           : (downlink_ ? *downlink_ : uplink_).send(packet);
    if (!cause.empty()) {
      notices_.warn(not_written, cause);
    }
  }

  [[nodiscard]] bool is_connected() const noexcept override {
    return uplink_.is_connected() && (!downlink_ || downlink_->is_connected());
  }

 private:
  Notices& notices_;
  TcpPort uplink_;
  std::optional<TcpPort> downlink_;  ///< Unless one port serves both ways.
};

}  // namespace

Result<std::unique_ptr<ControlSockets>> open_tcp_sockets(const ControlAddresses& addresses,
                                                         Notices& notices) {
  auto sockets = std::make_unique<TcpSockets>(addresses, notices);
  return sockets->open(addresses).map(
      [&]() -> std::unique_ptr<ControlSockets> { return std::move(sockets); });
}

}  // namespace orrery
