#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "orrery/card/aim_api.hpp"
#include "orrery/mil1553/exchange.hpp"

namespace orrery::mil1553::aim {

using StandinBuffer = std::array<U16, max_data_words>;

/// Adds a line to the file that AIM_STANDIN_LOG names.
void standin_log(const std::string& line);

IrigTime irig_time_of(SimTime time);

/// One channel of the stand-in board: what the library's calls have set, and the bus behind it.
struct StandinChannel {
  struct Header {
    U16 buffer = 0;  ///< Zero until it is defined.
    U16 depth = 1;
    U16 current = 0;
  };

  struct Subaddress {
    bool is_enabled = true;
    U16 header = 0;
    U16 status_mask = status_bit::message_error;
    Injected injected = Injected::nothing;
  };

  struct Terminal {
    bool is_enabled = false;
    bool is_fresh = true;
    AnsweredLines lines = AnsweredLines::both;
    Duration response{};
    U16 status = 0;
    std::array<std::array<Subaddress, 32>, 4> subaddresses{};  ///< By AddressKind.
  };

  /// Reads the other end of the wire from the environment.
  StandinChannel(const std::vector<StandinBuffer>& board_buffers, SimTime now);

  /// Carries every message that begins before `now`.
  void run_until(SimTime now);

  void start_controller(SimTime now);
  void halt_controller() { program_.clear(); }
  [[nodiscard]] bool is_controller_busy(SimTime now) const;

  /// The monitor's entries for the messages that have ended, up to `most` of them.
  std::vector<U32> take_entries(SimTime now, std::size_t most);

  bool is_reset = false;
  bool has_controller = false;
  bool may_retry = false;
  bool are_terminals_started = false;
  int monitor_steps = 0;  ///< Of the five that start it, in their order.
  SimTime flushed_at;     ///< As on most boards, the queue has only what had ended by then.
  bool is_queue_stopped = false;
  std::array<Coupling, 2> couplings{};
  Timing timing;
  std::map<unsigned, Terminal> terminals;
  std::array<Header, 512> terminal_headers{};
  std::array<Header, 512> controller_headers{};
  std::map<unsigned, TransferDefinition> transfers;
  std::map<unsigned, MinorFrame> minor_frames;
  std::vector<U8> major_frame;

 private:
  [[nodiscard]] bool is_on_wire(Line line) const;
  [[nodiscard]] Transfer transfer_of(const TransferDefinition& definition) const;
  void run_instruction();
  void run_other_controller();
  Message exchange(const Transfer& transfer, SimTime time, Line line, bool is_own);
  void present(unsigned address, CommandWord command, Line line);
  void record(const Message& message);

  const std::vector<StandinBuffer>& buffers_;
  VirtualTerminals bus_;
  std::uint32_t other_terminals_ = 0;
  std::vector<Transfer> other_frame_;
  SimTime next_other_frame_;
  std::deque<std::pair<Instruction, U16>> program_;
  SimTime next_instruction_;
  SimTime last_end_;
  std::deque<std::pair<SimTime, U32>> entries_;
};

}  // namespace orrery::mil1553::aim
