#include "orrery/ground/ground_link.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>

namespace orrery {
namespace {

constexpr std::string_view link_name = "ground";

constexpr WarningKind oversized_datagram{
    "packet_dropped", [](std::string_view /*link*/, const Evidence& evidence) {
      return fmt::format("the ground sent a datagram of {} bytes; a packet has at most {}",
                         evidence.numbers[0], Uplink::capacity);
    }};

constexpr WarningKind telemetry_unsent{
    "telemetry_unsent", [](std::string_view /*link*/, const Evidence& evidence) {
      return "telemetry could not be sent to the ground: " +
             std::generic_category().message(static_cast<int>(evidence.numbers[0]));
    }};

Duration monotonic_now() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

auto at_key(std::string_view key, const Address& address) {
  return [key, &address](const Error& error) {
    return Error{fmt::format("bench.ground.{}, {}: {}", key, address.text(), error.message),
                 error.blame};
  };
}

}  // namespace

Result<> GroundLink::open() {
  return open_uplink()
      .map_error(at_key("telecommands", addresses_.telecommands))
      .and_then(
          [this] { return open_downlink().map_error(at_key("telemetry", addresses_.telemetry)); })
      .map([this] {
        radio_->start_downlink([this](pus::Bytes packet) { send(packet); });
        is_open_.set(true);
      });
}

Result<> GroundLink::check_open() const {
  return check_can_listen(addresses_.telecommands, SOCK_DGRAM)
      .map_error(at_key("telecommands", addresses_.telecommands))
      .and_then([this] {
        return resolve(addresses_.telemetry)
            .map([](const auto& /*remote*/) {})
            .map_error(at_key("telemetry", addresses_.telemetry));
      });
}

Result<> GroundLink::open_uplink() {
  return resolve(addresses_.telecommands)
      .and_then([](const auto& local) { return open_datagram_socket(&local, nullptr); })
      .map([this](Descriptor opened) { uplink_ = std::move(opened); });
}

Result<> GroundLink::open_downlink() {
  return resolve(addresses_.telemetry).and_then([this](const auto& remote) -> Result<> {
    // Not connected: that would refuse a good packet for each that nobody had listened to.
    destination_ = remote;
    downlink_ =
        Descriptor(socket(remote.storage.ss_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!downlink_) {
      return failure("cannot open a UDP socket: " + errno_text(), Blame::host);
    }
    return {};
  });
}

Result<Decision> GroundLink::exchange(SimTime /*t*/, Intent /*own*/) {
  receive();
  return Decision{};
}

Result<Decision> GroundLink::poll_standby() {
  receive();
  return Decision{Intent::pause};
}

void GroundLink::receive() noexcept {
  for (auto left = obc::PacketServices::max_requests_per_step; left > 0; --left) {
    std::array<std::uint8_t, Uplink::capacity> buffer{};
    const auto size = recv(uplink_.get(), buffer.data(), buffer.size(), MSG_TRUNC);
    if (size < 0) {
      return;
    }
    last_heard_.set(monotonic_now().count());
    if (size > std::ssize(buffer)) {
      master_.simulation().notices.warn(oversized_datagram, link_name,
                                        {.numbers = {static_cast<double>(size)}});
    } else {
      master_.simulation().intake.count_ground_command();
      master_.admit({radio_->uplink(pus::Bytes(buffer).first(size)), SourceId(link_name)});
    }
  }
}

void GroundLink::after_tick(SimTime /*t*/) noexcept {
  radio_->after_tick();
}

void GroundLink::send(pus::Bytes packet) noexcept {
  if (sendto(downlink_.get(), packet.data(), packet.size(), 0, destination_.get(),
             destination_.size) < 0) {
    master_.simulation().notices.warn(telemetry_unsent, link_name,
                                      {.numbers = {static_cast<double>(errno)}});
  }
}

void GroundLink::close(SimTime /*now*/, Outcome& /*outcome*/) noexcept {
  is_open_.set(false);
  radio_->stop_downlink();
  uplink_ = {};
  downlink_ = {};
}

std::vector<LinkStatus> GroundLink::status() const {
  const Duration heard(last_heard_.get());
  return {{std::string(link_name), LinkTiming::realtime, is_open_.get(),
           heard == Duration::zero() ? std::nullopt : std::optional(monotonic_now() - heard)}};
}

}  // namespace orrery
