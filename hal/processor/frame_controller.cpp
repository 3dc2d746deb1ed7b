#include "orrery/emulator/frame_controller.hpp"

#include <utility>

#include "orrery/network/frame_refused.hpp"

namespace orrery {
namespace {

namespace frame_register {
constexpr std::uint32_t receive = 0x00;
constexpr std::uint32_t receive_address = 0x04;
constexpr std::uint32_t receive_data = 0x08;
constexpr std::uint32_t overruns = 0x0C;
constexpr std::uint32_t send = 0x10;
constexpr std::uint32_t send_address = 0x14;
constexpr std::uint32_t send_data = 0x18;
constexpr std::uint32_t unsent = 0x1C;
}  // namespace frame_register

constexpr std::uint32_t no_frame = 0xFFFF'FFFF;

}  // namespace

FrameController::FrameController(Network& network, EndId end, Emulator& computer,
                                 std::optional<int> interrupt)
    : network_(network), end_(end), computer_(computer), interrupt_(interrupt) {}

bool FrameController::receive(const Frame& frame) noexcept {
  if (!queue_.push(network_.now(), frame)) {
    ++state_.overruns;
    return false;
  }
  if (interrupt_) {
    computer_.interrupt(*interrupt_);
  }
  return true;
}

void FrameController::reset() noexcept {
  while (!queue_.empty()) {
    queue_.take();
  }
  state_ = {};
}

std::uint32_t FrameController::read(std::uint32_t offset) {
  has_been_touched_ = true;
  switch (offset) {
    case frame_register::receive:
      return take_frame();
    case frame_register::receive_address:
      return state_.received.address;
    case frame_register::receive_data:
      return take_word();
    case frame_register::overruns:
      return state_.overruns;
    case frame_register::send_address:
      return state_.send_address;
    case frame_register::unsent:
      return state_.unsent;
    default:
      return 0;
  }
}

void FrameController::write(std::uint32_t offset, std::uint32_t value) {
  has_been_touched_ = true;
  if (offset == frame_register::send_address) {
    state_.send_address = value;
  } else if (offset == frame_register::send_data) {
    append_word(value);
  } else if (offset == frame_register::send) {
    send(value);
  }
}

std::uint32_t FrameController::take_frame() noexcept {
  if (queue_.empty()) {
    state_.received = {};
    return no_frame;
  }
  state_.received = queue_.take().frame;
  return static_cast<std::uint32_t>(state_.received.bytes.size());
}

// A word has the first of its bytes in its lowest bits, on every processor.

std::uint32_t FrameController::take_word() noexcept {
  auto& bytes = state_.received.bytes;
  std::uint32_t word = 0;
  for (unsigned shift = 0; shift < 32 && !bytes.empty(); shift += 8, bytes.remove_prefix(1)) {
    word |= std::uint32_t{static_cast<std::uint8_t>(bytes.front())} << shift;
  }
  return word;
}

void FrameController::append_word(std::uint32_t word) noexcept {
  for (unsigned shift = 0; shift < 32 && state_.written < to_send_.size(); shift += 8) {
    to_send_[state_.written++] = static_cast<char>(word >> shift);
  }
}

void FrameController::send(std::size_t count) noexcept {
  const auto written = std::exchange(state_.written, 0);
  const Attempt<> sent =
      count > max_frame_size ? refusal("the frame controller sends at most 8192 bytes")
      : count > written      ? refusal("fewer bytes than that were written to SEND_DATA")
                             : network_.send({.address = state_.send_address,
                                              .bytes = {to_send_.data(), count},
                                              .sender = end_});
  if (!sent) {
    ++state_.unsent;
    warn_of_refusal(network_, computer_.id(), count, sent.error());
  }
}

}  // namespace orrery
