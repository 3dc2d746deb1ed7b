#pragma once

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/sim/emulator.hpp"

namespace orrery::mil1553 {

/// The registers through which an emulated processor is the bus controller, one transfer at a
/// time. docs/mil1553-interfaces.md has their table.
class ControllerWindow final : public RegisterWindow {
 public:
  static constexpr std::uint32_t size = 0x100;

  ControllerWindow(Mil1553Bus& bus, Emulator& emulator);

  std::uint32_t read(std::uint32_t offset) override;
  void write(std::uint32_t offset, std::uint32_t value) override;

  /// Fails a transfer that the card dropped when the bench was disarmed. Software that sleeps until
  /// the interrupt would never ask.
  void notice_drop();

  void transfer(StateArchive& archive) { archive(registers_, tag_, interrupt_level_); }

 private:
  std::uint32_t& at(std::uint32_t offset) { return registers_[offset / 4]; }
  void start(std::uint32_t bits);
  void hear(const Message& message);
  void finish(std::uint32_t flags);

  Mil1553Bus& bus_;
  Emulator& emulator_;
  std::array<std::uint32_t, size / 4> registers_{};
  std::uint32_t tag_ = 0;  ///< Of the transfer that is under way.
  int interrupt_level_ = 0;
};

}  // namespace orrery::mil1553
