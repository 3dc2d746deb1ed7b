#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "orrery/card/aim_options.hpp"
#include "orrery/mil1553/card.hpp"

namespace orrery::mil1553 {

/// One channel of a board by AIM, through AIM's library. It has not run on hardware.
///
/// Each advance() pairs the simulation time with the card's clock. A message's time is counted on
/// from the last pair, but never past the present: so what happens on the bus while the simulation
/// stands still piles up at one instant, and the two clocks cannot drift apart.
class AimCard final : public Card {
 public:
  explicit AimCard(aim::Options options);
  AimCard(const AimCard&) = delete;
  AimCard& operator=(const AimCard&) = delete;
  ~AimCard() override;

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
  [[nodiscard]] Attempt<> can_make(const TerminalFaults& faults) const noexcept override;
  Attempt<> send(std::span<const Transfer> frame) noexcept override;
  Attempt<> play(const Message& message) noexcept override;
  Attempt<std::optional<Message>> collect() noexcept override;

 private:
  struct Parts;
  class InLibrary;

  void halt_if_asked() noexcept;
  void drain() noexcept;
  void feed() noexcept;

  aim::Options options_;
  CardSetup setup_{.is_controller = false};
  std::unique_ptr<Parts> parts_;  ///< Null unless the card is open.
  std::atomic<bool> is_enabled_{false};
  std::atomic<bool> must_halt_{false};
  std::atomic<bool> is_halted_{true};
  std::atomic<std::thread::id> in_library_;  ///< The thread that is, if any.
};

}  // namespace orrery::mil1553
