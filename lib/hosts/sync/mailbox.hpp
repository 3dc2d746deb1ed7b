#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "orrery/sim/sync_protocol.hpp"
#include "orrery/system/doorbell.hpp"

namespace orrery::sync {

inline constexpr std::size_t cache_line = 64;

/// Holds the latest message from one thread to another. It may lie in shared memory, and all zeros
/// is an empty one. A message of up to 40 bytes stays within the first cache line.
///
/// Ordering: the sender stores `begun_`, then the contents with release, then `state_` with
/// release. The receiver loads `state_` with acquire, so it sees at least that message's contents.
/// It loads those with acquire too, so if any was a later message's, it then sees that message's
/// `begun_` and drops the copy.
class alignas(cache_line) Mailbox {
 public:
  /// Tells a message from its neighbours. It wraps, so it is compared only for equality.
  enum class Sequence : std::uint32_t {};

  /// What a receiver sees at one glance.
  struct State {
    Sequence sequence{};
    bool is_closed = false;

    bool operator==(const State&) const = default;
  };

  /// The receiver's own copy of a payload, which the sender cannot change under it.
  using Buffer = std::array<std::uint64_t, SyncProtocol::max_payload / sizeof(std::uint64_t)>;

  /// Of the message with this serial number. The first message's is 1.
  static Sequence sequence_of(std::uint64_t serial) noexcept;

  /// How many messages later `to` is.
  static std::uint32_t distance(Sequence from, Sequence to) noexcept;

  void post(Sequence sequence, std::int64_t tick, std::span<const std::byte> payload) noexcept;

  /// Nothing more will be posted. The last message stays.
  void close() noexcept;

  [[nodiscard]] State state() const noexcept;

  /// Nothing if the sender has begun another message since state() showed `sequence`.
  [[nodiscard]] std::optional<Receipt> read(Sequence sequence, Buffer& buffer) const noexcept;

  /// Spins, then sleeps, until the state is no longer `seen`. False if `budget` ran out first.
  bool wait_for_change(State seen, Duration budget) noexcept;

 private:
  Doorbell state_;  ///< A sequence above a flag.
  std::atomic<Sequence> begun_;
  std::atomic<std::uint32_t> size_;
  std::atomic<std::int64_t> tick_;
  std::array<std::atomic<std::uint64_t>, std::tuple_size_v<Buffer>> payload_;
};

}  // namespace orrery::sync
