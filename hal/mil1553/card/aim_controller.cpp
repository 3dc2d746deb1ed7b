#include "orrery/card/aim_controller.hpp"

#include <algorithm>

#include "orrery/mil1553/card_checks.hpp"
#include "orrery/mil1553/timing.hpp"

namespace orrery::mil1553::aim {
namespace {

using std::chrono::microseconds;

constexpr Duration shortest_card_gap = microseconds(11);
constexpr Duration longest_wait = 0xFFFF * time_step;

}  // namespace

Controller::Controller(Channel& channel, const CardSetup& setup)
    : channel_(channel), timing_(setup.timing), waiting_(setup.queue_size), sent_(2 * max_batch) {
  channel_.call(&Library::init_controller, 0, retry_once_on_other_line, 0, 0, 0);
  for (unsigned index = 0; index < max_batch; ++index) {
    HeaderInfo info{};
    channel_.call(&Library::define_controller_header, 0, index + 1, channel_.buffer_id(index), 0, 0,
                  0, BufferMode::cyclic, 0, 0, 0, 0, &info);
  }
}

Attempt<> Controller::queue(std::span<const Transfer> frame, Duration now) noexcept {
  for (const auto& transfer : frame) {
    if (transfer.retries > most_retries) {
      return refusal("an AIM card retries on the other line at most once");
    }
    if (transfer.transmit_command &&
        transfer.transmit_command->data_words() != transfer.command.data_words()) {
      return refusal("an AIM card gives both commands of a transfer the same word count");
    }
  }
  if (frame.size() > waiting_.room()) {
    return refusal(card_queue_full);
  }
  for (const auto& transfer : frame) {
    waiting_.append() = {transfer, now + transfer.offset};
  }
  return {};
}

bool Controller::prepare(Duration now) noexcept {
  if (waiting_.empty() || !is_idle()) {
    return false;
  }
  instructions_ = 0;
  unsigned transfers = 0;
  Duration planned{};  // From the start of the batch.
  for (; transfers < max_batch && !waiting_.empty(); ++transfers, waiting_.pop()) {
    const auto& [transfer, earliest] = waiting_.front();
    // The card's clock can jump back, when it finds a time code or at the end of a year.
    const auto due = std::min(earliest - now, transfer.offset);
    const auto waits = static_cast<std::size_t>(std::max(due - planned, {}) / longest_wait) + 1;
    if (instructions_ + waits + 1 > max_instructions) {
      break;
    }
    while (planned < due) {
      const auto steps =
          (std::min(due - planned, longest_wait) + time_step - Duration(1)) / time_step;
      emit(Instruction::wait, static_cast<unsigned>(steps));
      planned += steps * time_step;
    }
    const auto slot = slot_of(transfer);
    define(transfer, transfers, slot);
    planned += slot;
  }
  if (transfers > 0) {
    define_frames();
  }
  return transfers > 0;
}

void Controller::start() noexcept {
  constexpr float no_minor_frame_time = 0.001F;
  U32 major_address = 0;
  std::array<U32, 64> minor_addresses{};
  channel_.call(&Library::start_controller, 0, start_at_once, 1, no_minor_frame_time, 0,
                &major_address, minor_addresses.data());
  is_running_ = true;
}

bool Controller::is_idle() noexcept {
  if (is_running_) {
    ControllerStatus status{};
    channel_.call(&Library::read_controller, 0, &status);
    is_running_ = status.state != controller_halted;
  }
  return !is_running_;
}

Duration Controller::slot_of(const Transfer& transfer) const noexcept {
  // After a broadcast the card waits out the time-out, to see that nobody answers.
  const auto least =
      transfer.command.is_broadcast() ? timing_.timeout + microseconds(1) : shortest_card_gap;
  return std::chrono::ceil<microseconds>(duration_of(transfer, timing_) +
                                         silence_of(std::max(timing_.gap, least)));
}

void Controller::define(const Transfer& transfer, unsigned index, Duration slot) noexcept {
  const auto command = transfer.command;
  const auto transmit = transfer.transmit_command.value_or(command);
  const bool is_answered = !command.is_broadcast() || transfer.transmit_command;
  const auto id = static_cast<U16>(index + 1);
  TransferDefinition definition{
      .id = id,
      .header = id,
      .line = static_cast<U8>(transfer.line),
      .count = static_cast<U8>(command.bits & 31U),
      .retry = is_answered ? transfer.retries : U8{0},
      .gap = static_cast<U16>(slot / microseconds(1)),
  };
  if (transmit.is_transmit()) {
    definition.kind = transfer.transmit_command ? TransferKind::rt_to_rt : TransferKind::rt_to_bc;
    definition.transmit_address = static_cast<U8>(transmit.address());
    definition.transmit_subaddress = static_cast<U8>(transmit.subaddress());
  } else {
    channel_.write(BufferOwner::controller, index, transfer.data);
  }
  if (!command.is_transmit()) {
    definition.receive_address = static_cast<U8>(command.address());
    definition.receive_subaddress = static_cast<U8>(command.subaddress());
  }
  U32 address = 0;
  channel_.call(&Library::define_transfer, 0, &definition, &address);
  emit(Instruction::transfer, id);

  if (sent_.room() == 0) {
    sent_.pop();
  }
  sent_.append() = {command, transfer.tag, 0, definition.retry};
}

void Controller::emit(Instruction instruction, unsigned operand) noexcept {
  auto& frame = frames_[instructions_ / MinorFrame::capacity];
  const auto place = instructions_++ % MinorFrame::capacity;
  frame.instructions[place] = instruction;
  frame.operands[place] = static_cast<U16>(operand);
  frame.size = static_cast<U8>(place + 1);
}

void Controller::define_frames() noexcept {
  MajorFrame major{};
  for (; major.size * MinorFrame::capacity < instructions_; ++major.size) {
    auto& frame = frames_[major.size];
    major.frames[major.size] = frame.id = static_cast<U8>(major.size + 1);
    channel_.call(&Library::define_minor_frame, 0, &frame);
  }
  channel_.call(&Library::define_major_frame, 0, &major);
}

void Controller::identify(Message& message) noexcept {
  std::size_t unseen = 0;
  while (unseen < sent_.size() && sent_[unseen].command != message.command()) {
    ++unseen;
  }
  if (unseen == sent_.size()) {
    return;
  }
  for (; unseen > 0; --unseen) {
    sent_.pop();
  }
  auto& sent = sent_.front();
  message.tag = sent.tag;
  message.attempt = sent.attempt++;
  message.is_last_attempt = message.errors == 0 || message.attempt == sent.retries;
  if (message.is_last_attempt) {
    sent_.pop();
  }
}

void Controller::forget() noexcept {
  waiting_.clear();
  sent_.clear();
}

}  // namespace orrery::mil1553::aim
