#include "orrery/mil1553/virtual_card.hpp"

#include <algorithm>
#include <utility>

#include "orrery/mil1553/card_checks.hpp"
#include "orrery/mil1553/timing.hpp"

namespace orrery::mil1553 {

Result<> VirtualCard::open(const CardSetup& setup) {
  if (auto checked = check_setup(setup); !checked) {
    return checked;
  }
  close();
  setup_ = setup;
  terminals_ = std::make_unique<VirtualTerminals>();
  for (unsigned address = 0; address < broadcast_address; ++address) {
    if (const auto& terminal = setup.terminals[address]) {
      terminals_->at[address] = VirtualTerminal(address, *terminal);
      terminals_->present |= 1U << address;
    }
  }
  transfers_ = FixedQueue<Waiting>(setup.queue_size);
  recorded_ = FixedQueue<Message>(setup.queue_size);
  carried_ = FixedQueue<Message>(2 * setup.queue_size);
  return {};
}

Result<> VirtualCard::enable() {
  if (!terminals_) {
    return failure("the card is not open", Blame::run);
  }
  drop_if_disabled();
  is_enabled_ = true;
  return {};
}

void VirtualCard::disable() noexcept {
  if (is_enabled_.exchange(false)) {
    was_disabled_ = true;
  }
}

void VirtualCard::close() noexcept {
  disable();
  drop_if_disabled();
  setup_ = {.is_controller = false};
  terminals_.reset();
  carried_.clear();
  now_ = {};
  free_at_ = SimTime::min();
  has_dropped_ = false;
}

void VirtualCard::drop_if_disabled() noexcept {
  if (was_disabled_.exchange(false)) {
    transfers_.clear();
    recorded_.clear();
    attempt_ = 0;
  }
}

void VirtualCard::advance(SimTime now) noexcept {
  now_ = now;
  while (is_enabled_.load(std::memory_order_relaxed)) {
    const auto to_send = transfers_.empty() ? never : transfers_.front().earliest;
    const auto to_play = recorded_.empty() ? never : recorded_.front().time;
    const auto time = std::max(free_at_, std::min(to_send, to_play));
    if (time >= now) {
      return;
    }
    if (attempt_ > 0 || to_send <= to_play) {
      carry_transfer(time);
    } else {
      carry_recorded(time);
    }
  }
}

void VirtualCard::carry_transfer(SimTime time) noexcept {
  const auto& transfer = transfers_.front().transfer;
  auto& message = next_message() = blank_;
  message.time = time;
  message.tag = transfer.tag;
  message.attempt = attempt_;
  message.line = attempt_ % 2 == 0 ? transfer.line : other_than(transfer.line);
  carry(transfer, setup_.timing, *terminals_, message);
  free_at_ = message.end + silence_of(setup_.timing.gap);

  // Only a status word, or the lack of one, tells the controller that a message has failed.
  const bool is_answered = !transfer.command.is_broadcast() || message.is_rt_to_rt;
  message.is_last_attempt = message.errors == 0 || !is_answered || attempt_ == transfer.retries;
  if (message.is_last_attempt) {
    attempt_ = 0;
    transfers_.pop();
  } else {
    ++attempt_;
  }
}

void VirtualCard::carry_recorded(SimTime time) noexcept {
  auto& message = next_message() = recorded_.front();
  recorded_.pop();
  message.end = after(time, duration_of(message));
  message.time = time;
  message.taken_by = 0;
  message.tag = 0;
  if (message.errors == 0) {
    overhear(*terminals_, message);
  }
  free_at_ = after(message.end, silence_of(setup_.timing.gap));
}

Message& VirtualCard::next_message() noexcept {
  if (carried_.room() == 0) {
    has_dropped_ = true;
    return overflow_;
  }
  return carried_.append();
}

Attempt<> VirtualCard::load(unsigned address, unsigned subaddress,
                            std::span<const std::uint16_t> words) noexcept {
  const auto checked = check_load(setup_, address, subaddress, words.size());
  if (checked) {
    terminals_->at[address].load(subaddress, words);
  }
  return checked;
}

Attempt<> VirtualCard::set_status(unsigned address, std::uint16_t flags,
                                  std::uint16_t vector) noexcept {
  const auto checked = check_terminal(setup_, address);
  if (checked) {
    terminals_->at[address].set_status(flags, vector);
  }
  return checked;
}

Attempt<> VirtualCard::set_faults(unsigned address, const TerminalFaults& faults) noexcept {
  return check_faults(setup_, address, faults).map([&] {
    terminals_->at[address].fault(Line::a) = faults[0];
    terminals_->at[address].fault(Line::b) = faults[1];
  });
}

Attempt<> VirtualCard::send(std::span<const Transfer> frame) noexcept {
  if (auto checked = check_frame(setup_, frame); !checked) {
    return checked;
  }
  if (!is_enabled_) {
    return refusal(card_not_enabled);
  }
  if (frame.size() > transfers_.room()) {
    return refusal(card_queue_full);
  }
  for (const auto& transfer : frame) {
    auto& waiting = transfers_.append();
    waiting.transfer = transfer;
    waiting.earliest = after(now_, transfer.offset);
  }
  return {};
}

Attempt<> VirtualCard::play(const Message& message) noexcept {
  if (auto checked = check_recorded(message); !checked) {
    return checked;
  }
  if (!is_enabled_) {
    return refusal(card_not_enabled);
  }
  if (recorded_.room() == 0) {
    return refusal(card_queue_full);
  }
  auto& waiting = recorded_.append() = message;
  waiting.time = std::max(message.time, now_);
  waiting.end = after(waiting.time, duration_of(message));
  return {};
}

Attempt<std::optional<Message>> VirtualCard::collect() noexcept {
  if (std::exchange(has_dropped_, false)) {
    return refusal(card_dropped_messages);
  }
  if (carried_.empty() || carried_.front().end > now_) {
    return std::nullopt;
  }
  const auto& oldest = carried_.front();
  carried_.pop();  // Its cell is left as it is.
  return oldest;
}

void VirtualCard::transfer(StateArchive& archive) {
  drop_if_disabled();
  archive(now_, free_at_, attempt_, has_dropped_);
  for (unsigned address = 0; address < broadcast_address; ++address) {
    if (setup_.terminals[address]) {
      archive(terminals_->at[address]);
    }
  }
  transfers_.transfer(archive);
  recorded_.transfer(archive);
  carried_.transfer(archive);
}

}  // namespace orrery::mil1553
