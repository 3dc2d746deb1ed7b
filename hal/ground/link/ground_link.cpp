#include "orrery/ground/ground_link.hpp"

#include <fmt/core.h>

#include "orrery/ground/packet_bytes.hpp"
#include "orrery/packets/packet_names.hpp"

namespace orrery {
namespace {

constexpr std::string_view signal_name = "ground.signal";
constexpr std::size_t waiting_capacity = std::size_t{256} << 10U;

constexpr WarningKind dropped_by_link{
    "packet_dropped", [](std::string_view /*link*/, const Evidence& evidence) {
      return fmt::format("{} was lost, as {}", evidence.words[0], evidence.words[1]);
    }};

double apid_in(std::string_view record) {
  return apid_of(frame_in(record).bytes);
}

/// Twice what the rate sends in the delay, since each packet takes some bytes beside its own.
std::size_t room_on_the_way(std::optional<std::int64_t> bitrate, Duration delay) {
  constexpr double mebibyte = 1 << 20U;
  const double bytes_a_second = bitrate ? 2 * static_cast<double>(*bitrate) / 8 : 1024;
  return static_cast<std::size_t>(
      std::min(mebibyte + bytes_a_second * to_seconds(delay), 64 * mebibyte));
}

}  // namespace

const StreamCodec ground_codec =
    as_frame_codec({.name = "ground",
                    .max_size = GroundLink::max_packet,
                    .fields = {{.name = "apid", .read = apid_in, .most = 0x7FF, .is_gist = true}},
                    .title = "Ground link",
                    .noun = "packet"});

GroundLink::Way::Way(std::optional<std::int64_t> rate, Duration delay)
    : bitrate(rate),
      capacity(room_on_the_way(rate, delay)),
      waiting(max_packet, waiting_capacity),
      travelling(max_packet, capacity) {}

Duration GroundLink::Way::time_to_send(std::size_t size) const noexcept {
  const auto bits = 8 * static_cast<std::int64_t>(size);
  return Duration(bitrate ? (bits * std::nano::den + *bitrate - 1) / *bitrate : 0);
}

bool GroundLink::SignalFaults::has_target(std::string_view target) const {
  return target == signal_name || target == fmt::format("ground.{}", signal_name);
}

Result<FaultEffect> GroundLink::SignalFaults::resolve(const FaultRequest& /*request*/) const {
  return failure("for a loss of signal, give the target ground and the kind cut");
}

GroundLink::GroundLink(BusKeys& keys, const Settings& settings)
    : Network(keys, {.codec = ground_codec}),
      delay_(settings.delay),
      uplink_(settings.bitrates[index_of(mission::Direction::telecommand)], delay_),
      downlink_(settings.bitrates[index_of(mission::Direction::telemetry)], delay_),
      losses_(LateLosses::add_to(simulation())) {
  const auto hear_on_ground = [this](const Frame& frame) {
    if (on_telemetry) {
      on_telemetry(frame.bytes);
    }
  };
  const auto hear_on_board = [this](const Frame& frame) {
    tell_sender(arriving_, radio_->receive(frame.bytes));
  };
  host_end_ = *add_end({"host", Side::host, hear_on_ground});
  radio_end_ = *add_end({"radio", Side::unit, hear_on_board});
}

Result<ServiceId> GroundLink::publish_uplink() {
  return simulation().services.publish(
      model_id() + ".uplink", [](void* /*unused*/) {}, nullptr, this);
}

void GroundLink::join_radio(Radio& radio) {
  radio_ = &radio;
  joined_to_ = radio.joined_to();
}

void GroundLink::declare_radio(Routes::Bus& own) const {
  own.joined_to = joined_to_;
  own.transit = [this](std::size_t size) {
    return uplink_.time_to_send(size) + delay_ + radio_->transit(size);
  };
}

Result<> GroundLink::prepare() {
  auto& commands = simulation().commands;
  simulation().faults.add_site(signal_faults_);
  return commands
      .declare({std::string(signal_name), PortDirection::in, ValueType::boolean}, model_id())
      .map([&](InputId input) {
        commands.slots().set(index_of(signal_ = input), true, SlotTable::unwritten);
      });
}

std::size_t GroundLink::downlink_capacity() const noexcept {
  return downlink_.capacity;
}

Attempt<> GroundLink::check(std::uint32_t address, std::size_t size) const noexcept {
  if (address != 0) {
    return refusal("a packet on the ground link has no address");
  }
  return size > max_packet ? refusal("a packet has at most 65542 bytes") : Attempt<>();
}

Duration GroundLink::line_time(std::uint32_t /*address*/, std::size_t size) const noexcept {
  return std::max(uplink_.time_to_send(size), downlink_.time_to_send(size));
}

LineTimes GroundLink::line_times(const PlannedFrame& frame) const noexcept {
  const auto time = (frame.from == Side::host ? uplink_ : downlink_).time_to_send(frame.size);
  return {time, time};
}

std::string_view GroundLink::receive(std::span<const std::uint8_t> packet) noexcept {
  loss_of_last_ = {};
  const auto loss = enter({.address = ++losses_.last_number,
                           .bytes = chars_of(packet),
                           .sender = host_end_,
                           .departure = now()});
  // What takes no time is settled now, so its sender learns as much as without a link.
  if (!uplink_.bitrate) {
    launch(uplink_);
    if (delay_ == Duration::zero()) {
      land(uplink_);
    }
  }
  return loss.empty() ? loss_of_last_ : loss;
}

bool GroundLink::send_down(std::string_view packet, SimTime departure) noexcept {
  return enter({.bytes = packet, .sender = radio_end_, .departure = departure}).empty();
}

/// A packet that is lost has been shown and counted, so it is not refused as well.
Attempt<> GroundLink::queue(const Frame& frame) noexcept {
  enter(frame);
  return {};
}

std::string_view GroundLink::enter(Frame frame) noexcept {
  const bool goes_up = end(frame.sender).side == Side::host;
  auto& way = goes_up ? uplink_ : downlink_;
  const auto size = frame.bytes.size();
  look_at_signal();
  launch(way);

  std::string_view loss;
  if (goes_up && !has_signal()) {
    loss = "the ground link has no signal";
    frame.flags |= frame_flag::lost;
  }
  const auto sent = std::max(way.waiting.latest_time(), now()) + way.time_to_send(size);
  const bool can_travel = way.travelling.has_room(way.waiting.size() + size);
  if (!can_travel || !way.waiting.push(sent, frame)) {
    loss = can_travel ? "the ground link's queue is full: more is sent than its data rate carries"
                      : "the ground link holds no more packets on their way";
    frame.flags |= frame_flag::lost;
    show(frame);
  }
  if (!loss.empty()) {
    simulation().notices.warn(dropped_by_link, end(frame.sender).name,
                              {.words = {goes_up ? "a telecommand" : "telemetry", loss}});
  }
  wake(now());
  return loss;
}

SimTime GroundLink::advance() {
  look_at_signal();
  for (auto* way : {&uplink_, &downlink_}) {
    launch(*way);
    land(*way);
  }
  return std::min({uplink_.waiting.next_time(), uplink_.travelling.next_time(),
                   downlink_.waiting.next_time(), downlink_.travelling.next_time()});
}

void GroundLink::launch(Way& way) noexcept {
  while (way.waiting.next_time() <= now()) {
    auto [frame, bytes] = way.waiting.take();
    mark(frame, loss_of(frame, way), "the ground link had no signal while it was sent");
    mark(frame, faults().damage(bytes, frame.sender), "a fault on the ground link took it");
    const auto arrival = now() + delay_ + faults().delay(network_fault::late, frame.sender);
    way.travelling.push(std::max(arrival, way.travelling.latest_time()), frame);
  }
}

void GroundLink::land(Way& way) {
  while (way.travelling.next_time() <= now()) {
    auto frame = way.travelling.take().frame;
    mark(frame, loss_of(frame, way), "the ground link had no signal when it arrived");
    show(frame);
    if (frame.sender == radio_end_) {
      radio_->note_arrival(!frame.has(frame_flag::trouble));
    }
  }
}

void GroundLink::mark(Frame& frame, std::uint16_t flags, std::string_view cause) noexcept {
  constexpr std::uint16_t unheard = frame_flag::lost | frame_flag::error;
  if (end(frame.sender).side == Side::host && (flags & unheard) != 0 && !frame.has(unheard)) {
    simulation().notices.warn(dropped_by_link, end(frame.sender).name,
                              {.words = {"a telecommand", cause}});
    tell_sender(frame.address, cause);
  }
  frame.flags |= flags;
}

void GroundLink::tell_sender(std::uint32_t number, std::string_view cause) noexcept {
  if (number != 0 && !cause.empty()) {
    losses_.found.push({number, now(), cause});
    loss_of_last_ = number == losses_.last_number ? cause : loss_of_last_;
  }
}

void GroundLink::show(Frame frame) {
  arriving_ = std::exchange(frame.address, 0);
  deliver(frame);
}

void GroundLink::look_at_signal() noexcept {
  const bool is_there = std::get<bool>(simulation().commands.slots().value(index_of(signal_))) &&
                        !faults().has(network_fault::cut, host_end_) &&
                        !faults().has(network_fault::cut, radio_end_);
  signal_since_ = is_there ? std::min(signal_since_, now()) : never;
}

/// Its last bit passes an antenna now. It has needed the signal since its first.
std::uint16_t GroundLink::loss_of(const Frame& frame, const Way& way) const noexcept {
  return signal_since_ > now() - way.time_to_send(frame.bytes.size()) ? frame_flag::lost : 0;
}

void GroundLink::transfer_traffic(StateArchive& archive) {
  archive(signal_since_, losses_.last_number);
  for (auto* way : {&uplink_, &downlink_}) {
    way->waiting.transfer(archive);
    way->travelling.transfer(archive);
  }
}

}  // namespace orrery
