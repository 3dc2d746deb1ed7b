#include "orrery/mil1553/exchange.hpp"

#include <algorithm>
#include <bit>

#include "orrery/mil1553/timing.hpp"

namespace orrery::mil1553 {
namespace {

using DataWords = std::span<const std::uint16_t>;

/// A message in the making. Its `end` is how far the bus has come.
class Exchange {
 public:
  Exchange(VirtualTerminals& terminals, Message& message)
      : terminals_(terminals), message_(message) {}

  void carry(const Transfer& transfer, const Timing& timing) {
    const auto command = transfer.command;
    put(command.bits);
    DataWords data;
    if (transfer.transmit_command) {
      const auto transmit = *transfer.transmit_command;
      message_.is_rt_to_rt = true;
      put(transmit.bits);
      if (!answer(transmit, tell(transmit, {}), timing, 0, fault_at(command).extra_words)) {
        tell(command, {}, transmit.address());
        return;
      }
      if (!data_.empty() && data_.size() != command.data_words()) {
        flag(error_bit::word_count);
      }
      data = fault_at(transmit).has_bad_parity ? DataWords() : data_;
    } else if (!command.is_transmit()) {
      put_data(std::span(transfer.data).first(command.data_words()), fault_at(command).extra_words);
      data = data_;
    }

    const auto reply = tell(command, data, sender());
    if (!command.is_broadcast()) {
      answer(command, reply, timing, message_.is_rt_to_rt ? 1 : 0, 0);
    } else if (is_garbled_for_all()) {
      flag(error_bit::invalid_word);
    }
  }

  void overhear() {
    if (message_.is_rt_to_rt) {
      tell(CommandWord{message_.words[1]}, {});
    }
    const auto command = message_.command();
    tell(command, command.is_transmit() ? DataWords() : message_.data(), sender());
  }

 private:
  /// In a transfer between terminals, the one that transmits. It takes no part in receiving.
  [[nodiscard]] unsigned sender() const {
    return message_.is_rt_to_rt ? CommandWord{message_.words[1]}.address() : broadcast_address;
  }

  /// Gives a command to those whom it addresses. Nobody replies to a broadcast.
  VirtualTerminal::Reply tell(CommandWord command, DataWords data,
                              unsigned except = broadcast_address) {
    if (command.is_broadcast()) {
      for (auto left = terminals_.present & ~(1U << except); left != 0; left &= left - 1) {
        tell_one(static_cast<unsigned>(std::countr_zero(left)), command, data);
      }
    } else if ((terminals_.present >> command.address() & 1U) != 0) {
      return tell_one(command.address(), command, data);
    }
    return {};
  }

  VirtualTerminal::Reply tell_one(unsigned address, CommandWord command, DataWords data) {
    auto reply = terminals_.at[address].hear(command, message_.line, data);
    message_.taken_by |= reply.is_taken ? 1U << address : 0U;
    return reply;
  }

  /// Puts a terminal's status and data on the bus, or waits for them in vain.
  bool answer(CommandWord command, const VirtualTerminal::Reply& reply, const Timing& timing,
              std::size_t which, int receivers_extra_words) {
    const auto& fault = fault_at(command);
    const auto response = fault.response == Duration::zero() ? timing.response : fault.response;
    if (!reply.is_sent || response > timing.timeout) {
      message_.end += silence_of(timing.timeout);
      flag(error_bit::timeout | (fault.is_garbled ? error_bit::invalid_word : 0U));
      return false;
    }
    message_.response_times[which] = response;
    message_.end += silence_of(response);
    put(reply.status);
    put_data(reply.data, fault.extra_words != 0 ? fault.extra_words : receivers_extra_words);
    if (fault.has_bad_parity) {
      flag(error_bit::invalid_word);
    }
    return true;
  }

  void put(std::uint16_t word) {
    message_.words[message_.size++] = word;
    message_.end += word_time;
  }

  /// Words too many are zeros, as the message's are to begin with.
  void put_data(DataWords words, int extra_words) {
    if (words.empty()) {
      return;
    }
    constexpr int most = Message::max_words - 4;
    const auto count = std::clamp(static_cast<int>(words.size()) + extra_words, 0, most);
    const auto place = std::span(message_.words).subspan(message_.size, std::size_t(count));
    for (std::size_t index = 0; index < std::min(words.size(), place.size()); ++index) {
      place[index] = words[index];
    }
    data_ = place;
    message_.size = static_cast<std::uint8_t>(message_.size + count);
    message_.end += count * word_time;
    if (extra_words != 0) {
      flag(error_bit::word_count);
    }
  }

  void flag(unsigned errors) {
    message_.errors = static_cast<std::uint16_t>(message_.errors | errors | error_bit::message);
  }

  /// An absent terminal never has a fault.
  const TerminalFault& fault_at(CommandWord command) {
    static constexpr TerminalFault none;
    return command.is_broadcast() ? none : terminals_.at[command.address()].fault(message_.line);
  }

  bool is_garbled_for_all() {
    for (auto left = terminals_.present; left != 0; left &= left - 1) {
      const auto address = static_cast<unsigned>(std::countr_zero(left));
      if (!terminals_.at[address].fault(message_.line).is_garbled) {
        return false;
      }
    }
    return terminals_.present != 0;
  }

  VirtualTerminals& terminals_;
  Message& message_;
  DataWords data_;  ///< Within the message.
};

}  // namespace

void carry(const Transfer& transfer, const Timing& timing, VirtualTerminals& terminals,
           Message& message) noexcept {
  message.end = message.time;
  Exchange(terminals, message).carry(transfer, timing);
}

void overhear(VirtualTerminals& terminals, Message& message) noexcept {
  Exchange(terminals, message).overhear();
}

}  // namespace orrery::mil1553
