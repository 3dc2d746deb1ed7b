#pragma once

#include <atomic>
#include <memory>

#include "orrery/mil1553/card.hpp"
#include "orrery/mil1553/exchange.hpp"
#include "orrery/mil1553/fixed_queue.hpp"

namespace orrery::mil1553 {

/// A card and its bus, in simulation time.
///
/// advance() carries each message that begins before the new time, whole. So a message uses the
/// buffers and faults of the instant at which it begins, however the calls are spaced.
class VirtualCard final : public Card {
 public:
  Result<> open(const CardSetup& setup) override;
  Result<> enable() override;
  void disable() noexcept override;
  void close() noexcept override;
  void advance(SimTime now) noexcept override;
  Attempt<> load(unsigned address, unsigned subaddress,
                 std::span<const std::uint16_t> words) noexcept override;
  Attempt<> set_status(unsigned address, std::uint16_t flags,
                       std::uint16_t vector) noexcept override;
  Attempt<> set_faults(unsigned address, const TerminalFaults& faults) noexcept override;
  Attempt<> send(std::span<const Transfer> frame) noexcept override;
  Attempt<> play(const Message& message) noexcept override;
  Attempt<std::optional<Message>> collect() noexcept override;

  /// Whether the card is enabled belongs to the bench, and is left as it is.
  void transfer(StateArchive& archive) override;

 private:
  struct Waiting {
    Transfer transfer;
    SimTime earliest;
  };

  /// Completes a disable(), which may have come from another thread.
  void drop_if_disabled() noexcept;
  void carry_transfer(SimTime time) noexcept;
  void carry_recorded(SimTime time) noexcept;
  Message& next_message() noexcept;

  CardSetup setup_{.is_controller = false};
  std::unique_ptr<VirtualTerminals> terminals_;  ///< Null unless the card is open.
  FixedQueue<Waiting> transfers_;
  FixedQueue<Message> recorded_;
  FixedQueue<Message> carried_;
  Message blank_;  ///< Copying this is faster than how GCC clears a message.
  Message overflow_;
  SimTime now_;
  SimTime free_at_ = SimTime::min();  ///< When the next message can begin.
  std::uint8_t attempt_ = 0;          ///< At the first of `transfers_`.
  bool has_dropped_ = false;
  std::atomic<bool> is_enabled_{false};
  std::atomic<bool> was_disabled_{false};
};

}  // namespace orrery::mil1553
