#include "orrery/ground/mission_control.hpp"

#include <fmt/core.h>

namespace orrery {
namespace {

constexpr std::string_view link_name = "ground";
constexpr int most_telecommands_at_once = 16;

constexpr WarningKind oversized_telecommand{
    "packet_dropped", [](std::string_view /*link*/, const Evidence& evidence) {
      return fmt::format("the ground sent a {} of {} bytes; a telecommand has at most {}",
                         evidence.words[0], evidence.integers[0], Uplink::capacity);
    }};

Duration monotonic_now() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

}  // namespace

Result<> MissionControl::open() {
  collect();  // What a restore by replay has brought is past.
  const auto open_sockets =
      settings_.protocol == Protocol::tcp ? open_tcp_sockets : open_udp_sockets;
  return open_sockets(settings_.addresses, master_.simulation().notices).map([this](auto sockets) {
    sockets_ = std::move(sockets);
    is_connected_.set(sockets_->is_connected());
  });
}

Result<> MissionControl::check_open() const {
  const auto& [telecommands, telemetry] = settings_.addresses;
  const bool is_tcp = settings_.protocol == Protocol::tcp;
  const auto uplink = check_can_listen(telecommands, is_tcp ? SOCK_STREAM : SOCK_DGRAM);
  const auto downlink = is_tcp ? check_can_listen(telemetry, SOCK_STREAM)
                               : resolve(telemetry).map([](const auto& /*remote*/) {});
  return uplink ? downlink.map_error(at_key("telemetry", telemetry))
                : uplink.map_error(at_key("telecommands", telecommands));
}

Result<Decision> MissionControl::exchange(SimTime /*t*/, Intent /*own*/) {
  receive();
  return Decision{};
}

Result<Decision> MissionControl::poll_standby() {
  receive();
  return Decision{Intent::pause};
}

void MissionControl::receive() noexcept {
  auto& simulation = master_.simulation();
  for (auto left = most_telecommands_at_once; sockets_ && left > 0; --left) {
    const auto packet = sockets_->receive();
    is_connected_.set(sockets_->is_connected());
    if (!packet) {
      return;
    }
    last_heard_.set(monotonic_now().count());
    if (packet->size() > Uplink::capacity) {
      simulation.notices.warn(
          oversized_telecommand, link_name,
          {.words = {settings_.protocol == Protocol::tcp ? "packet" : "datagram"},
           .integers = {std::ssize(*packet)}});
    } else {
      simulation.intake.count_ground_command();
      master_.admit({route_.uplink(*packet), SourceId(link_name)});
    }
  }
}

void MissionControl::send(std::string_view telemetry) noexcept {
  if (sockets_) {
    sockets_->send(telemetry);
  }
}

void MissionControl::close(SimTime /*now*/, Outcome& /*outcome*/) noexcept {
  is_connected_.set(false);
  sockets_.reset();
}

std::vector<LinkStatus> MissionControl::status() const {
  const Duration heard(last_heard_.get());
  return {{std::string(link_name), LinkTiming::realtime, is_connected_.get(),
           heard == Duration::zero() ? std::nullopt : std::optional(monotonic_now() - heard)}};
}

}  // namespace orrery
