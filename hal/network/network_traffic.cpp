// What a Network does while the run goes on.

#include <fmt/core.h>

#include "orrery/network/frame_refused.hpp"
#include "orrery/network/network.hpp"
#include "orrery/sim/input.hpp"

namespace orrery {
namespace {

/// So that a flood cannot hold a tick up.
constexpr int most_arrivals_in_a_poll = 64;

constexpr WarningKind bus_flood{"bus_flood", [](std::string_view bus, const Evidence& /*unused*/) {
                                  return fmt::format(
                                      "the far end of {} sends more than the bus can take, so some "
                                      "of it is late or dropped; check the rates of both",
                                      bus);
                                }};

constexpr WarningKind frame_refused{
    "bus_unsent", [](std::string_view bus, const Evidence& evidence) {
      const auto [cause, sender] = evidence.words;
      return fmt::format("{} bytes{}{} were not sent on {}: {}", evidence.integers[0],
                         sender.empty() ? "" : " from ", sender, bus, cause);
    }};

}  // namespace

void warn_of_refusal(const Network& network, std::string_view sender, std::size_t size,
                     std::string_view cause) noexcept {
  network.simulation().notices.warn(
      frame_refused, network.model_id(),
      {.words = {cause, sender}, .integers = {static_cast<std::int64_t>(size)}});
}

Attempt<> Network::send(Frame frame) noexcept {
  frame.departure = now();
  return check(frame.address, frame.bytes.size()).and_then([&] {
    return end(frame.sender).is_real ? Attempt<>() : queue(frame).map([&] {
      held_frames_ += wait_timeout_ && frame.has(frame_flag::request) ? 1 : 0;
      wake(now());
    });
  });
}

void Network::send_or_warn(const Frame& frame) noexcept {
  if (const auto sent = send(frame); !sent) {
    warn_of_refusal(*this, end(frame.sender).name, frame.bytes.size(), sent.error());
  }
}

Attempt<> Network::send_for_client(const Transmission& transmission) noexcept {
  const auto side = transmission.is_from_unit ? Side::unit : Side::host;
  return send({.address = transmission.address,
               .bytes = transmission.data(),
               .sender = static_cast<EndId>(side)});
}

void Network::wake(SimTime time) noexcept {
  if (is_running_) {
    has_more_to_do_ = true;
    return;
  }
  if (time >= next_tick_ || (now() <= wake_time_ && wake_time_ <= time)) {
    return;
  }
  auto& timeline = simulation_.timeline;
  if (wake_time_ != never) {
    timeline.remove(wake_event_, run_service_, run_service_);
  }
  const auto event = timeline.schedule(run_service_, Duration::zero(), time - now());
  wake_event_ = event.value_or(EventId());
  wake_time_ = event ? time : never;
  if (!event) {
    warn_of_refusal(*this, "", 0, event.error());
  }
}

/// The models are to see what has arrived by now. Stations act after them, on their new values.
void Network::before_tick(SimTime /*t*/) {
  poll_far_end();
  const auto before = messages_.count();
  advance();
  if (messages_.count() != before) {
    after_delivery();
  }
}

void Network::after_tick() {
  next_tick_ = after(now(), simulation_.settings.dt);
  signals_.drop_commands();
  is_running_ = true;
  std::ranges::for_each(stations_, &Station::after_tick);
  run();
}

void Network::run() {
  wake_time_ = wake_time_ <= now() ? never : wake_time_;
  const auto before = messages_.count();
  is_running_ = true;
  auto next = never;
  for (has_more_to_do_ = true; has_more_to_do_;) {
    advance();
    next = never;
    for (const auto& station : stations_) {
      next = std::min(next, station->act(now()));
    }
    has_more_to_do_ = false;
    const auto on_its_way = advance();
    next = std::min(next, on_its_way);
    held_frames_ = on_its_way == never ? 0 : held_frames_;
    has_more_to_do_ |= await_far_end();
  }
  is_running_ = false;
  if (messages_.count() != before) {
    after_delivery();
  }
  wake(std::min(next, next_fault_change()));
}

/// A fault may start traffic or stop it, so the bus looks at that very time.
SimTime Network::next_fault_change() const noexcept {
  auto next = never;
  if (const auto& table = simulation_.faults; table.has_change_by(next_tick_)) {
    for (const auto& fault : table.faults()) {
      if (fault.target.view().starts_with(model_id())) {
        next = std::min(next, fault.is_in_force ? fault.until : fault.from);
      }
    }
  }
  return next;
}

bool Network::hears(EndId listener, const Frame& frame) const noexcept {
  const auto& own = end(listener);
  const bool is_from_own_twin = own.is_real && own.side == Side::either && is_from_far_end(frame);
  return listener != frame.sender && !own.is_deaf && !frame.has(frame_flag::lost | own.ignores) &&
         (own.side == Side::either || own.side != end(frame.sender).side) && !is_from_own_twin &&
         (faults_.empty() || !faults_.has(network_fault::cut, own.is_real ? far_id_ : listener));
}

void Network::deliver(const Frame& frame) {
  // What has not reached the far end is lost, to the models of real units too. The other simulated
  // ends still hear it.
  const bool is_unsent = is_real() && hears(far_id_, frame) && far_end_->has_failed_to_send();
  auto shown = frame;
  shown.flags |= is_unsent ? frame_flag::lost : std::uint16_t{0};
  signals_.set_departure(frame.departure);
  if (wait_timeout_ && (frame.has(frame_flag::request) || is_from_far_end(frame))) {
    held_frames_ = std::max(held_frames_ - 1, 0);
    has_waited_in_vain_ = has_waited_in_vain_ && !frame.has(frame_flag::request);
  }
  stream_.show(now(), shown);
  messages_.add(simulation_);
  bytes_.add(simulation_, std::ssize(frame.bytes));
  if (shown.has(frame_flag::trouble)) {
    errors_.add(simulation_);
  }
  for (std::size_t index = 0; index < ends_.size(); ++index) {
    const auto& each = ends_[index];
    if (each.receive && !(is_unsent && (each.is_real || each.is_monitor)) &&
        hears(static_cast<EndId>(index), frame)) {
      each.receive(frame);
    }
  }
}

void Network::warn_of_flood() noexcept {
  simulation_.notices.warn(bus_flood, model_id());
}

void Network::forward(const Frame& frame) noexcept {
  if (is_real() && hears(far_id_, frame)) {
    far_end_->send(frame);
  }
}

/// Whether anything has come.
bool Network::poll_far_end() noexcept {
  if (!is_real()) {
    return false;
  }
  int arrivals = 0;
  for (; arrivals < most_arrivals_in_a_poll && has_room_for_far_end(); ++arrivals) {
    auto arrival = far_end_->receive();
    if (!arrival) {
      return arrivals > 0;
    }
    if (!arrival->frame) {
      simulation_.parameters.write(connected_, arrival->is_connected, now());
      continue;
    }
    auto& frame = *arrival->frame;
    frame.sender = far_id_;
    frame.departure =
        now() - (frame.has(frame_flag::has_travelled) ? line_time(frame.address, frame.bytes.size())
                                                      : Duration());
    if (queue(frame)) {
      held_frames_ += wait_timeout_ ? 1 : 0;
    } else {
      warn_of_flood();
    }
  }
  if (arrivals == most_arrivals_in_a_poll || far_end_->discard()) {
    warn_of_flood();
  }
  return arrivals > 0;
}

/// Once the request has left, and all that has come has been looked at, time stands still for the
/// reply. A replay polls at the same points.
bool Network::await_far_end() noexcept {
  if (!wait_timeout_ || held_frames_ > 0 ||
      std::ranges::none_of(stations_, &Station::awaits_far_end)) {
    return false;
  }
  has_waited_in_vain_ = has_waited_in_vain_ || !far_end_->await(*wait_timeout_);
  return poll_far_end();
}

void Network::adopt(SimTime /*time*/, std::span<const FaultEffect> in_force) noexcept {
  faults_.adopt(in_force);
}

}  // namespace orrery
