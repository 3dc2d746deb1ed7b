#include "orrery/bus/message_layout.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::mil1553 {
namespace {

std::string describe_other_sender(const MappedMessage& received) {
  return fmt::format("rt {} sa {} already receives from {}; a subaddress has one sender",
                     received.rt, received.sa,
                     received.source == nullptr
                         ? "the controller"
                         : fmt::format("rt {} sa {}", received.source->rt, received.source->sa));
}

}  // namespace

Checked<MessageLayout::Place> MessageLayout::add(const ParameterMapping& mapping, std::size_t index,
                                                 TerminalSet terminals) {
  if (auto checked = check_route(mapping.rt, mapping.sa, mapping.direction, mapping.to, terminals);
      !checked) {
    return tl::unexpected(checked.error());
  }
  if (const auto checked = check_encoding(mapping.encoding); !checked) {
    return flaw("encoding", checked.error().message);
  }
  auto& message =
      message_at(mapping.rt, mapping.direction != Direction::bc_to_rt, mapping.sa, index);
  if (message.source != nullptr) {
    return flaw("sa", describe_other_sender(message));
  }
  MappedMessage* received = nullptr;
  if (mapping.to) {
    received = &message_at(mapping.to->rt, false, mapping.to->sa, index);
    if (received->is_controllers || (received->source != nullptr && received->source != &message)) {
      return flaw("to.sa", describe_other_sender(*received));
    }
    received->source = &message;
  } else {
    message.is_controllers = true;
  }
  return claim_words(message, mapping).map([&](unsigned word) {
    return Place{&message, word, received};
  });
}

MappedMessage& MessageLayout::message_at(unsigned rt, bool is_transmit, unsigned sa,
                                         std::size_t mapping) {
  auto*& message = by_command_[CommandWord::make(rt, is_transmit, sa, 0).bits >> 5U];
  if (message == nullptr) {
    message =
        &messages_.emplace_back(MappedMessage{messages_.size(), rt, sa, is_transmit, mapping});
    claims_.emplace_back();
  }
  return *message;
}

Checked<unsigned> MessageLayout::claim_words(MappedMessage& message,
                                             const ParameterMapping& mapping) {
  const auto first = mapping.word.value_or(message.size);
  const auto count = mapping.encoding.words;
  if (first > max_data_words - count) {
    return flaw("word", fmt::format("{} would end at word {}, and a message has words 0 to 31; use "
                                    "another subaddress",
                                    quoted(mapping.parameter), std::uint64_t{first} + count - 1));
  }
  Claim claim{{}, mapping.parameter};
  Codec(mapping.encoding, ValueType::real).mark(std::span(claim.bits).subspan(first));
  for (const auto& other : claims_[message.index]) {
    for (auto word = first; word < first + count; ++word) {
      if ((other.bits[word] & claim.bits[word]) != 0) {
        return flaw("word", fmt::format("{} overlaps {} in word {} of rt {} sa {}",
                                        quoted(mapping.parameter), quoted(other.parameter), word,
                                        message.rt, message.sa));
      }
    }
  }
  claims_[message.index].push_back(std::move(claim));
  message.size = std::max(message.size, first + count);
  return first;
}

}  // namespace orrery::mil1553
