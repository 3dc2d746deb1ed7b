#include "orrery/sync/mailbox.hpp"

#include <algorithm>
#include <cassert>
#include <climits>
#include <cstring>
#include <ctime>

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace orrery::sync {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// An atomic that took a lock would take one that the other process cannot see.
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

constexpr std::uint32_t asleep_flag = 1;
constexpr std::uint32_t closed_flag = 2;
constexpr std::uint32_t flags = asleep_flag | closed_flag;
constexpr int flag_bits = 2;

constexpr std::size_t word_size = sizeof(std::uint64_t);

/// Longer than waking a sleeper takes, or two sides that have once slept would never spin again.
constexpr Duration longest_spin = 50us;

/// Reading the clock costs as much as several looks.
constexpr int looks_per_clock_reading = 32;

Mailbox::State decode(std::uint32_t word) {
  return {Mailbox::Sequence{word & ~flags}, (word & closed_flag) != 0};
}

void relax_processor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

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
  sender_cpu_.store(cpu, std::memory_order_relaxed);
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
  wake_if_asleep(state_.exchange(static_cast<std::uint32_t>(sequence), std::memory_order_release));
}

void Mailbox::close() noexcept {
  wake_if_asleep(state_.fetch_or(closed_flag, std::memory_order_release));
}

Mailbox::State Mailbox::state() const noexcept {
  return decode(state_.load(std::memory_order_acquire));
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
  if (budget <= Duration::zero()) {
    return state() != seen;
  }
  const auto start = steady_clock::now();
  // On the sender's own processor, spinning only keeps the sender from running.
  const bool shares_cpu = sender_cpu_.load(std::memory_order_relaxed) == sched_getcpu();
  if (!shares_cpu && spin(seen, std::min(budget, longest_spin))) {
    return true;
  }
  while (state() == seen) {
    const auto left = budget - (steady_clock::now() - start);
    if (left <= Duration::zero()) {
      return false;
    }
    sleep(seen, left);
  }
  return true;
}

bool Mailbox::spin(State seen, Duration budget) const noexcept {
  const auto deadline = steady_clock::now() + budget;
  do {
    for (int look = 0; look < looks_per_clock_reading; ++look) {
      if (state() != seen) {
        return true;
      }
      relax_processor();
    }
  } while (steady_clock::now() < deadline);
  return false;
}

void Mailbox::sleep(State seen, Duration budget) noexcept {
  const auto word = state_.fetch_or(asleep_flag, std::memory_order_relaxed) | asleep_flag;
  if (decode(word) == seen) {
    const timespec timeout{.tv_sec = budget / 1s, .tv_nsec = (budget % 1s).count()};
    syscall(SYS_futex, &state_, FUTEX_WAIT, word, &timeout);
  }
  state_.fetch_and(~asleep_flag, std::memory_order_relaxed);
}

void Mailbox::wake_if_asleep(std::uint32_t state_before) noexcept {
  if ((state_before & asleep_flag) != 0) {
    syscall(SYS_futex, &state_, FUTEX_WAKE, INT_MAX);
  }
}

}  // namespace orrery::sync
