#pragma once

#include <optional>
#include <vector>

#include "orrery/network/frame_queue.hpp"
#include "orrery/network/network.hpp"
#include "orrery/sim/emulator.hpp"

namespace orrery {

/// The registers through which a processor sends and receives whole frames, on a bus for which its
/// board has no controller. docs/frame-controller.md has their table.
class FrameController final : public RegisterWindow {
 public:
  static constexpr std::uint32_t size = 0x20;
  static constexpr std::size_t max_frame_size = 8192;

  /// `interrupt` is raised for each frame that joins the queue.
  FrameController(Network& network, EndId end, Emulator& computer, std::optional<int> interrupt);

  /// False if the frame is lost, for want of room.
  bool receive(const Frame& frame) noexcept;

  /// The processor boots.
  void reset() noexcept;

  [[nodiscard]] bool has_been_touched() const noexcept { return has_been_touched_; }

  std::uint32_t read(std::uint32_t offset) override;
  void write(std::uint32_t offset, std::uint32_t value) override;

 private:
  /// What a boot clears, beside the queue.
  struct State {
    Frame received{};  ///< Its bytes are those that have not been read.
    std::uint32_t send_address = 0;
    std::size_t written = 0;  ///< Bytes of the frame to send.
    std::uint32_t overruns = 0;
    std::uint32_t unsent = 0;
  };

  std::uint32_t take_frame() noexcept;
  std::uint32_t take_word() noexcept;
  void append_word(std::uint32_t word) noexcept;
  void send(std::size_t count) noexcept;

  Network& network_;
  EndId end_;
  Emulator& computer_;
  std::optional<int> interrupt_;
  FrameQueue queue_{max_frame_size};
  std::vector<char> to_send_ = std::vector<char>(max_frame_size);
  State state_;
  bool has_been_touched_ = false;
};

}  // namespace orrery
