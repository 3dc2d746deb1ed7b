#pragma once

#include "orrery/mil1553/card.hpp"
#include "orrery/mil1553/fixed_queue.hpp"

namespace orrery::mil1553 {

/// The transfers that a card has been given and has not finished, and when each should end. A card
/// reports a message only afterwards, so this is how the bus knows when to look.
class SentTransfers {
 public:
  SentTransfers(std::size_t capacity, const Timing& timing) : queue_(capacity), timing_(timing) {}

  [[nodiscard]] std::size_t room() const noexcept { return queue_.room(); }
  [[nodiscard]] bool empty() const noexcept { return queue_.empty(); }

  /// Gives the transfers the tags that come next.
  void tag(std::span<Transfer> frame) noexcept;

  [[nodiscard]] std::uint32_t last_tag() const noexcept { return last_tag_; }
  void continue_after(std::uint32_t tag) noexcept { last_tag_ = tag; }

  /// The card has taken them at `now`. There is room().
  void add(std::span<const Transfer> frame, SimTime now, bool is_packed) noexcept;

  /// The card has reported this. Returns whether its data were packed from mapped values.
  bool note(const Message& message) noexcept;

  /// The bus is free from now on.
  void clear() noexcept {
    queue_.clear();
    free_at_ = SimTime::min();
  }

  [[nodiscard]] bool contains(std::uint32_t tag) noexcept;

  // If nothing more goes wrong:

  /// When the next message ends, or `never`.
  [[nodiscard]] SimTime first_end() noexcept;

  /// When the last message to end before `limit` does, or `never`.
  [[nodiscard]] SimTime last_end_before(SimTime limit) noexcept;

  void transfer(StateArchive& archive);

 private:
  struct Sent {
    SimTime earliest;
    Duration length;
    std::uint32_t tag;
    std::uint32_t is_packed;
  };

  FixedQueue<Sent> queue_;
  Timing timing_;
  SimTime free_at_;
  std::uint32_t last_tag_ = 0;
};

}  // namespace orrery::mil1553
