#include "orrery/sync/mailbox.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace orrery::sync {
namespace {

// An atomic that took a lock would take one that the other process cannot see.
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

constexpr std::uint32_t closed_flag = Doorbell::least_change;
constexpr int flag_bits = 2;

constexpr std::size_t word_size = sizeof(std::uint64_t);

}  // namespace

Mailbox::Sequence Mailbox::sequence_of(std::uint64_t serial) noexcept {
  return Sequence{static_cast<std::uint32_t>(serial) << flag_bits};
}

std::uint32_t Mailbox::distance(Sequence from, Sequence to) noexcept {
  return (static_cast<std::uint32_t>(to) - static_cast<std::uint32_t>(from)) >> flag_bits;
}

void Mailbox::post(Sequence sequence, std::int64_t tick,
                   std::span<const std::byte> payload) noexcept {
  assert(payload.size() <= SyncProtocol::max_payload);
  // The stores come in one burst, so that a spinning receiver cannot take the line back between.
  const int cpu = sched_getcpu();
  const std::size_t whole_words = payload.size() / word_size;
  std::uint64_t last_word = 0;
  std::ranges::copy(payload.subspan(whole_words * word_size),
                    std::as_writable_bytes(std::span(&last_word, 1)).begin());

  begun_.store(sequence, std::memory_order_relaxed);
  size_.store(static_cast<std::uint32_t>(payload.size()), std::memory_order_release);
  tick_.store(tick, std::memory_order_release);
  for (std::size_t index = 0; index < whole_words; ++index) {
    std::uint64_t word = 0;
    std::memcpy(&word, &payload[index * word_size], word_size);
    payload_[index].store(word, std::memory_order_release);
  }
  if (payload.size() % word_size != 0) {
    payload_[whole_words].store(last_word, std::memory_order_release);
  }
  state_.ring(static_cast<std::uint32_t>(sequence), cpu);
}

void Mailbox::close() noexcept {
  state_.set_bits(closed_flag);
}

Mailbox::State Mailbox::state() const noexcept {
  const auto word = state_.value();
  return {Sequence{word & ~closed_flag}, (word & closed_flag) != 0};
}

std::optional<Receipt> Mailbox::read(Sequence sequence, Buffer& buffer) const noexcept {
  // A crashing sender may have left any size.
  const auto size =
      std::min<std::size_t>(size_.load(std::memory_order_acquire), SyncProtocol::max_payload);
  const auto tick = tick_.load(std::memory_order_acquire);
  for (std::size_t index = 0; index * word_size < size; ++index) {
    buffer[index] = payload_[index].load(std::memory_order_acquire);
  }
  if (begun_.load(std::memory_order_relaxed) != sequence) {
    return std::nullopt;
  }
  return Receipt{Receipt::Status::arrived, tick, std::as_bytes(std::span(buffer)).first(size)};
}

bool Mailbox::wait_for_change(State seen, Duration budget) noexcept {
  return state_.wait_for_change(
      static_cast<std::uint32_t>(seen.sequence) | (seen.is_closed ? closed_flag : 0), budget);
}

}  // namespace orrery::sync
