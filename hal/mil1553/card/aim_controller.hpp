#pragma once

#include <span>

#include "orrery/card/aim_channel.hpp"
#include "orrery/mil1553/card.hpp"
#include "orrery/mil1553/fixed_queue.hpp"

namespace orrery::mil1553::aim {

/// The card's bus controller. It is given what is waiting as a batch that runs once, so it falls
/// silent by itself if the host stops. Times are on the card's clock.
class Controller {
 public:
  /// Each transfer of a batch has one of the channel's first buffers.
  static constexpr unsigned max_batch = 255;

  Controller(Channel& channel, const CardSetup& setup);

  Attempt<> queue(std::span<const Transfer> frame, Duration now) noexcept;

  /// Puts the next batch on the card, if there is one and the last has ended. start() sends it.
  [[nodiscard]] bool prepare(Duration now) noexcept;
  void start() noexcept;

  /// Gives a message the tag and the attempt of the transfer that it belongs to.
  void identify(Message& message) noexcept;

  void forget() noexcept;

 private:
  static constexpr std::size_t max_instructions = 8 * MinorFrame::capacity;

  struct Waiting {
    Transfer transfer;
    Duration earliest;
  };

  struct Sent {
    CommandWord command;
    std::uint32_t tag;
    std::uint8_t attempt;
    std::uint8_t retries;
  };

  [[nodiscard]] bool is_idle() noexcept;
  [[nodiscard]] Duration slot_of(const Transfer& transfer) const noexcept;
  void define(const Transfer& transfer, unsigned index, Duration slot) noexcept;
  void emit(Instruction instruction, unsigned operand) noexcept;
  void define_frames() noexcept;

  Channel& channel_;
  Timing timing_;
  FixedQueue<Waiting> waiting_;
  FixedQueue<Sent> sent_;  ///< Not yet seen by the monitor, which may be a batch behind.
  std::array<MinorFrame, max_instructions / MinorFrame::capacity> frames_{};
  std::size_t instructions_ = 0;
  bool is_running_ = false;
};

}  // namespace orrery::mil1553::aim
