#include "orrery/emulator/joins.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/network/frame_queue.hpp"
#include "orrery/network/frame_refused.hpp"

namespace orrery {
namespace {

constexpr WarningKind emulator_overrun{
    "emulator_overrun", [](std::string_view port, const Evidence& evidence) {
      return fmt::format("{} has lost what came to {}: its flight software does not read as fast",
                         evidence.words[0], port);
    }};

constexpr WarningKind io_unjoined{
    "io_unjoined", [](std::string_view name, const Evidence& evidence) {
      return fmt::format(
          "{0} asks for {1} {2}, which leads nowhere; to join it to a bus, add "
          "{{{1}: {2}, bus: BUS}} to its io",
          evidence.words[0], evidence.words[1], printable(name));
    }};

constexpr WarningKind io_untouched{
    "io_untouched", [](std::string_view controller, const Evidence& evidence) {
      return fmt::format(
          "{} has never read or written {}; check that `registers` is the address that its flight "
          "software uses",
          evidence.words[0], controller);
    }};

/// One for each character of the longest piece.
constexpr std::size_t max_halts = 256;

std::string port_name(const ChannelPort& port) {
  switch (port.kind) {
    case port_uart:
      return fmt::format("UART {}", port.number);
    case port_udp:
      return fmt::format("UDP port {}", port.number);
    case port_tcp:
      return fmt::format("TCP port {}", port.number);
    default:
      return port.name;
  }
}

Result<> check_type(const ChannelPort& port, const Network& network) {
  const auto type = network.kind().codec.name;
  const std::string_view wanted = port.kind == port_udp   ? "datagram"
                                  : port.kind == port_can ? "can"
                                  : port.kind == port_tcp ? "serial or datagram"
                                                          : "serial";
  if (wanted.find(type) == std::string_view::npos) {
    return failure(fmt::format("{} needs a bus of type {}, and {} is of type {}", port_name(port),
                               wanted, network.model_id(), type));
  }
  return {};
}

bool has_address(const ChannelPort& port, const Network& network) {
  return (port.kind == port_udp || port.kind == port_tcp) && network.kind().has_frames;
}

}  // namespace

Joins::Joins(Simulation& simulation, std::string id, Receive receive)
    : simulation_(simulation), id_(std::move(id)), receive_(std::move(receive)) {
  halts_.reserve(max_halts);
}

Result<> Joins::add(ChannelPort port, std::string_view bus) {
  if (ports_.size() == channel_max_ports) {
    return failure(fmt::format("a computer has at most {} joins", ports_.size()));
  }
  if (std::ranges::count(ports_, port_name(port), port_name) > 0) {
    return failure(port_name(port) + " is joined already");
  }
  const auto found = Network::find(simulation_, bus);
  if (auto fits = found.and_then([&](auto* one) { return check_type(port, *one); }); !fits) {
    return fits;
  }
  auto* network = *found;
  const auto other = std::ranges::find(joins_, network, &Join::network);
  if (other != joins_.end()) {
    const auto& first = ports_[other - joins_.begin()];
    if (!has_address(port, *network) || first.number == port.number) {
      return failure(fmt::format("{} is on {} already", port_name(first), bus));
    }
  }
  const auto end =
      other != joins_.end()
          ? other->end
          : network->add_end({.name = id_,
                              .receive = [this, network](auto& frame) { hear(*network, frame); },
                              .is_model = true});
  return end.map([&](EndId id) {
    port.character_ns = network->kind().has_frames ? 0 : network->line_time(0, 1).count();
    ports_.push_back(port);
    joins_.push_back(
        {network, id, simulation_.notices.keep(fmt::format("{} on {}", port_name(port), bus))});
    names_.push_back(joins_.back().name);
  });
}

Result<> Joins::add_controller(Emulator& computer, std::uint32_t address,
                               std::optional<int> interrupt, std::string_view bus) {
  const auto network = Network::find(simulation_, bus);
  if (!network) {
    return failure(network.error());
  }
  if (!(*network)->kind().has_frames) {
    return failure(
        fmt::format("{} is a serial line, which has no frames; join it to a `uart`", bus));
  }
  const auto name =
      simulation_.notices.keep(fmt::format("the frame controller at {:#010x} on {}", address, bus));
  const auto hear = [this, name, index = controllers_.size()](const Frame& frame) {
    if (activity_ == Activity::running && !controllers_[index].registers->receive(frame)) {
      simulation_.notices.warn(emulator_overrun, name, {.words = {id_}});
    }
  };
  return (*network)
      ->add_end({.name = id_, .receive = hear, .is_model = true})
      .and_then([&](EndId end) {
        names_.push_back(name);
        controllers_.push_back(
            {std::make_unique<FrameController>(**network, end, computer, interrupt), name});
        return computer.serve(address, FrameController::size, *controllers_.back().registers);
      });
}

void Joins::reset() noexcept {
  boot_time_ = simulation_.scheduler.now();
  halts_.clear();
  for (const auto& controller : controllers_) {
    controller.registers->reset();
  }
}

void Joins::enter(Activity activity) noexcept {
  const auto now = simulation_.scheduler.now();
  if (std::exchange(activity_, activity) == Activity::halted && !halts_.empty()) {
    halts_.back().until = now;
  }
  if (activity == Activity::halted) {
    if (halts_.size() == max_halts) {
      halts_.erase(halts_.begin());
    }
    halts_.push_back({now});
  }
}

/// A fault acts after what arrives at its own time.
bool Joins::was_running(SimTime time) const noexcept {
  const auto halt = std::ranges::lower_bound(halts_, time, {}, &Halt::until);
  return time > boot_time_ && (halt == halts_.end() || time <= halt->from);
}

void Joins::hear(const Network& network, const Frame& frame) {
  for (std::uint32_t index = 0; index < ports_.size() && activity_ != Activity::down; ++index) {
    const auto& port = ports_[index];
    if (joins_[index].network != &network) {
      continue;
    }
    if (!network.kind().has_frames) {
      hear_characters(index, frame);
    } else if (activity_ == Activity::running &&
               (!has_address(port, network) || port.number == frame.address)) {
      receive_(index, frame);
    }
  }
}

/// The piece has just ended. A halted computer finds its share when it goes on.
void Joins::hear_characters(std::uint32_t port, const Frame& piece) {
  const auto& line = *joins_[port].network;
  const auto size = piece.bytes.size();
  const auto is_heard = [&](std::size_t place) {
    const auto earlier = line.line_time(0, size) - line.line_time(0, place + 1);
    return was_running(piece.has(frame_flag::has_travelled) ? line.now() : line.now() - earlier);
  };
  for (std::size_t first = 0, end = 0; first < size; first = ++end) {
    while (end < size && is_heard(end)) {
      ++end;
    }
    if (end > first) {
      receive_(port, {.bytes = piece.bytes.substr(first, end - first)});
    }
  }
}

SendResult Joins::send(std::uint32_t port, std::uint32_t address, std::string_view bytes) noexcept {
  if (port >= joins_.size()) {
    return send_refused;
  }
  const auto& [network, end, name] = joins_[port];
  const auto sent = network->send(
      {.address = network->kind().has_frames ? address : 0, .bytes = bytes, .sender = end});
  if (sent) {
    return send_queued;
  }
  const bool is_full = sent.error() == bus_queue_full;
  const bool is_tried_again =
      is_full && (ports_[port].kind == port_tcp || ports_[port].kind == port_device);
  if (!is_tried_again) {
    warn_of_refusal(*network, id_, bytes.size(), sent.error());
  }
  return is_full ? send_no_room : send_refused;
}

void Joins::warn_of_overrun(std::uint32_t port) noexcept {
  simulation_.notices.warn(emulator_overrun, joins_[port].name, {.words = {id_}});
}

void Joins::warn_of_unjoined(std::uint32_t kind, std::string_view name) {
  simulation_.notices.warn(io_unjoined, name, {.words = {id_, port_keys.at(kind)}});
}

void Joins::warn_of_untouched() noexcept {
  for (const auto& [registers, name] : controllers_) {
    if (!registers->has_been_touched()) {
      simulation_.notices.warn(io_untouched, name, {.words = {id_}});
    }
  }
}

}  // namespace orrery
