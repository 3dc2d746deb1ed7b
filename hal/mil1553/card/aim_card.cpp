#include "orrery/card/aim_card.hpp"

#include <algorithm>
#include <utility>

#include "orrery/card/aim_controller.hpp"
#include "orrery/card/aim_monitor.hpp"
#include "orrery/card/aim_terminals.hpp"
#include "orrery/mil1553/card_checks.hpp"
#include "orrery/mil1553/fixed_queue.hpp"
#include "orrery/system/background_thread.hpp"

namespace orrery::mil1553 {

struct AimCard::Parts {
  std::unique_ptr<aim::Channel> channel;
  std::optional<aim::Monitor> monitor;
  std::optional<aim::Controller> controller;
  std::optional<aim::Terminals> terminals;
  FixedQueue<Message> seen;
  SimTime now;
  SimTime last_seen = SimTime::min();
  SimTime paired_time;
  Duration paired_clock{};
  FixedText trouble;  ///< For collect() to report.
  bool has_trouble = false;
  bool was_enabled = false;  ///< At some time since the monitor was last drained.

  void note(const Attempt<>& outcome) noexcept {
    if (!outcome && !std::exchange(has_trouble, true)) {
      trouble = FixedText(outcome.error());
    }
  }
};

/// AIM's library may not be entered from a signal handler that has interrupted it. So a disable()
/// that comes during a call leaves the halt to the caller, which also undoes a start that crossed
/// it.
class AimCard::InLibrary {
 public:
  explicit InLibrary(AimCard& card) : card_(card) {
    card_.in_library_ = std::this_thread::get_id();
  }
  InLibrary(const InLibrary&) = delete;
  InLibrary& operator=(const InLibrary&) = delete;

  ~InLibrary() {
    card_.in_library_ = std::thread::id();
    card_.halt_if_asked();
  }

 private:
  AimCard& card_;
};

AimCard::AimCard(aim::Options options) : options_(std::move(options)) {}

AimCard::~AimCard() {
  close();
}

Result<> AimCard::open(const CardSetup& setup) {
  if (auto checked = check_setup(setup); !checked) {
    return checked;
  }
  if (!aim::is_settable(setup.timing.response) || !aim::is_settable(setup.timing.timeout)) {
    return failure(
        "an AIM card takes a response time and a time-out of 4 to 63.75 us, in steps of 0.25 us");
  }
  if (setup.timing.gap > std::chrono::milliseconds(15)) {
    return failure("an AIM card takes a gap of at most 15 ms");
  }
  close();
  auto opened = aim::Channel::open(options_);
  if (!opened) {
    return failure(opened.error());
  }
  auto parts = std::make_unique<Parts>();
  parts->channel = std::move(*opened);
  auto& channel = *parts->channel;
  aim::ResetInfo info{};
  channel.call(&aim::Library::reset, 0, aim::reset_all_but_buffers, &info);
  channel.couple(setup.uses_internal_loop ? aim::Coupling::internal_loop : options_.coupling);
  channel.call(&aim::Library::set_timeout, 0, aim::in_microseconds(setup.timing.timeout));
  if (setup.is_controller) {
    parts->controller.emplace(channel, setup);
  }
  if (std::ranges::any_of(setup.terminals, [](const auto& one) { return one.has_value(); })) {
    parts->terminals.emplace(channel, setup);
  }
  parts->paired_clock = parts->monitor.emplace(channel, setup.timing.timeout).read_clock();
  parts->seen = FixedQueue<Message>(2 * setup.queue_size);
  if (const auto outcome = channel.outcome(); !outcome) {
    return failure(printable(outcome.error()), Blame::host);
  }
  parts_ = std::move(parts);
  setup_ = setup;
  return {};
}

Result<> AimCard::enable() {
  if (!parts_) {
    return failure("the card is not open", Blame::run);
  }
  const InLibrary guard(*this);
  if (is_enabled_) {
    return {};
  }
  drain();
  is_halted_ = false;
  is_enabled_ = parts_->was_enabled = true;
  if (parts_->controller) {
    parts_->controller->forget();
  }
  if (parts_->terminals) {
    parts_->channel->call(&aim::Library::start_terminals, 0);
  }
  if (const auto outcome = parts_->channel->outcome(); !outcome) {
    disable();
    return failure(printable(outcome.error()), Blame::host);
  }
  return {};
}

void AimCard::disable() noexcept {
  if (is_enabled_.exchange(false)) {
    must_halt_ = true;
  }
  const auto caller = in_library_.load();
  if (caller == std::thread::id()) {
    halt_if_asked();
  }
  // The process may die as soon as this returns, so another thread is given time to do the halting.
  if (caller != std::this_thread::get_id()) {
    sleep_until_true([this] { return is_halted_ || is_enabled_; }, std::chrono::milliseconds(250));
  }
}

void AimCard::halt_if_asked() noexcept {
  if (!must_halt_.exchange(false)) {
    return;
  }
  if (parts_->controller) {
    parts_->channel->insist(&aim::Library::halt_controller, 0);
  }
  if (parts_->terminals) {
    parts_->channel->insist(&aim::Library::halt_terminals, 0);
  }
  is_halted_ = true;
}

void AimCard::close() noexcept {
  disable();
  setup_ = {.is_controller = false};
  parts_.reset();
}

void AimCard::advance(SimTime now) noexcept {
  if (!parts_) {
    return;
  }
  const InLibrary guard(*this);
  parts_->now = now;
  drain();
  parts_->paired_time = now;
  parts_->paired_clock = parts_->monitor->read_clock();
  feed();
}

void AimCard::drain() noexcept {
  auto& parts = *parts_;
  while (auto seen = parts.monitor->next()) {
    auto& message = seen->message;
    const auto time = parts.paired_time + (seen->time - parts.paired_clock);
    const auto earliest = std::max(parts.last_seen, parts.paired_time - seen->duration);
    parts.last_seen = message.time = std::min(std::max(time, earliest), parts.now);
    message.end = message.time + seen->duration;
    if (parts.controller) {
      parts.controller->identify(message);
    }
    if (parts.terminals && parts.was_enabled) {
      parts.terminals->find_takers(message);
    }
    if (parts.seen.room() > 0) {
      parts.seen.append() = message;
    } else {
      parts.note(refusal(card_dropped_messages));
    }
  }
  parts.was_enabled = is_enabled_;
  parts.note(parts.channel->outcome());
  if (parts.monitor->take_overflow()) {
    parts.note(refusal(card_dropped_messages));
  }
}

void AimCard::feed() noexcept {
  auto& controller = parts_->controller;
  // Preparing takes a while, in which the card may have been disabled.
  if (controller && is_enabled_ && controller->prepare(parts_->paired_clock) && is_enabled_) {
    controller->start();
  }
  parts_->note(parts_->channel->outcome());
}

Attempt<> AimCard::load(unsigned address, unsigned subaddress,
                        std::span<const std::uint16_t> words) noexcept {
  return check_load(setup_, address, subaddress, words.size()).and_then([&] {
    const InLibrary guard(*this);
    return parts_->terminals->load(address, subaddress, words);
  });
}

Attempt<> AimCard::set_status(unsigned address, std::uint16_t flags,
                              std::uint16_t vector) noexcept {
  return check_terminal(setup_, address).and_then([&] {
    const InLibrary guard(*this);
    return parts_->terminals->set_status(address, flags, vector);
  });
}

Attempt<> AimCard::set_faults(unsigned address, const TerminalFaults& faults) noexcept {
  return check_terminal(setup_, address).and_then([&] {
    const InLibrary guard(*this);
    return parts_->terminals->set_faults(address, faults);
  });
}

Attempt<> AimCard::can_make(const TerminalFaults& faults) const noexcept {
  return aim::can_inject(faults);
}

Attempt<> AimCard::send(std::span<const Transfer> frame) noexcept {
  if (auto checked = check_frame(setup_, frame); !checked) {
    return checked;
  }
  const InLibrary guard(*this);
  if (!is_enabled_) {
    return refusal(card_not_enabled);
  }
  return parts_->controller->queue(frame, parts_->paired_clock).map([this] { feed(); });
}

Attempt<> AimCard::play(const Message& /*message*/) noexcept {
  return refusal("a recording cannot be played through an AIM card");
}

Attempt<std::optional<Message>> AimCard::collect() noexcept {
  if (!parts_) {
    return std::nullopt;
  }
  if (parts_->seen.empty()) {
    const InLibrary guard(*this);
    drain();
    feed();
  }
  if (std::exchange(parts_->has_trouble, false)) {
    return refusal(parts_->trouble.view());
  }
  if (parts_->seen.empty()) {
    return std::nullopt;
  }
  const auto oldest = parts_->seen.front();
  parts_->seen.pop();
  return oldest;
}

}  // namespace orrery::mil1553
