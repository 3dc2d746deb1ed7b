#include "orrery/bus/controller_window.hpp"

namespace orrery::mil1553 {
namespace {

namespace window_register {
constexpr std::uint32_t id = 0x00;
constexpr std::uint32_t command = 0x04;
constexpr std::uint32_t command2 = 0x08;
constexpr std::uint32_t control = 0x0C;
constexpr std::uint32_t state = 0x10;
constexpr std::uint32_t status = 0x14;
constexpr std::uint32_t status2 = 0x18;
constexpr std::uint32_t errors = 0x1C;
constexpr std::uint32_t count = 0x20;
constexpr std::uint32_t data = 0x80;
}  // namespace window_register

namespace control_bit {
constexpr std::uint32_t start = 1U << 0U;
constexpr std::uint32_t line_b = 1U << 1U;
constexpr std::uint32_t rt_to_rt = 1U << 2U;
constexpr std::uint32_t no_retry = 1U << 3U;
}  // namespace control_bit

namespace state_bit {
constexpr std::uint32_t busy = 1U << 0U;
constexpr std::uint32_t done = 1U << 1U;
constexpr std::uint32_t failed = 1U << 2U;
constexpr std::uint32_t retried = 1U << 3U;
constexpr std::uint32_t line_b = 1U << 4U;
constexpr std::uint32_t refused = 1U << 5U;
}  // namespace state_bit

}  // namespace

ControllerWindow::ControllerWindow(Mil1553Bus& bus, Emulator& emulator)
    : bus_(bus), emulator_(emulator) {
  at(window_register::id) = 0x1553'0001;
  bus.listen([this](const Message& message) { hear(message); });
}

void ControllerWindow::notice_drop() {
  if (tag_ != 0 && !bus_.is_under_way(tag_)) {
    finish(state_bit::failed);
  }
}

std::uint32_t ControllerWindow::read(std::uint32_t offset) {
  notice_drop();
  return offset < size ? at(offset) : 0;
}

void ControllerWindow::write(std::uint32_t offset, std::uint32_t value) {
  using namespace window_register;
  if (offset == command || offset == command2 || (offset >= data && offset < size)) {
    at(offset) = value & 0xFFFFU;
  } else if (offset == control && (value & control_bit::start) != 0) {
    start(value);
  }
}

void ControllerWindow::start(std::uint32_t bits) {
  if (bus_.is_under_way(tag_)) {
    at(window_register::state) |= state_bit::refused;
    return;
  }
  const auto word_at = [this](std::uint32_t offset) {
    return static_cast<std::uint16_t>(at(offset));
  };
  Transfer transfer{
      .command = {word_at(window_register::command)},
      .line = (bits & control_bit::line_b) != 0 ? Line::b : Line::a,
      .retries = (bits & control_bit::no_retry) != 0 ? std::uint8_t{0} : bus_.plan().retries};
  if ((bits & control_bit::rt_to_rt) != 0) {
    transfer.transmit_command = {word_at(window_register::command2)};
  }
  for (std::uint32_t index = 0; index < max_data_words; ++index) {
    transfer.data[index] = word_at(window_register::data + 4 * index);
  }
  using namespace window_register;
  at(state) = state_bit::busy;
  at(status) = at(status2) = at(errors) = at(count) = 0;
  interrupt_level_ = static_cast<int>(bits >> 8U & 15U);
  tag_ = bus_.send(transfer).value_or(0);
  if (tag_ == 0) {
    finish(state_bit::failed | state_bit::refused);
  }
}

void ControllerWindow::hear(const Message& message) {
  if (tag_ == 0 || message.tag != tag_ || !message.is_last_attempt) {
    return;
  }
  using namespace window_register;
  at(status) = message.status(0).value_or(0);
  at(status2) = message.is_rt_to_rt ? message.status(1).value_or(0) : 0;
  at(errors) = message.errors;
  if (message.errors == 0 && (message.is_rt_to_rt || message.command().is_transmit())) {
    const auto words = message.data();
    at(count) = static_cast<std::uint32_t>(std::min(words.size(), max_data_words));
    std::copy_n(words.begin(), at(count), &at(data));
  }
  finish((failure_of(message).empty() ? 0 : state_bit::failed) |
         (message.attempt > 0 ? state_bit::retried : 0) |
         (message.line == Line::b ? state_bit::line_b : 0));
}

void ControllerWindow::finish(std::uint32_t flags) {
  auto& state = at(window_register::state);
  state = (state & state_bit::refused) | state_bit::done | flags;
  tag_ = 0;
  if (interrupt_level_ != 0) {
    emulator_.interrupt(interrupt_level_);
  }
}

}  // namespace orrery::mil1553
