#pragma once

#include <atomic>
#include <functional>

#include "orrery/bus/bus_faults.hpp"
#include "orrery/bus/card_responses.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery::mil1553 {

/// The card of one bus, as a run uses it. A real one is a device of the bench, and what it
/// says is an input of the run.
///
/// bus_card_arming.cpp has what a device does; bus_card.cpp, the rest.
class BusCard final : public Device {
 public:
  /// Is shown the messages that arming comes upon.
  using Witness = std::function<void(const Message&)>;

  BusCard(const BusPlan& plan, BusBench bench, Simulation& simulation, Witness witness);

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] bool has_outputs() const noexcept override {
    return setup_.is_controller || simulated_ != 0;
  }
  [[nodiscard]] std::vector<std::string> real_units() const override;
  Result<> open() override;
  Result<> arm() override;
  void make_safe() noexcept override;
  void close(SimTime now, Outcome& outcome) noexcept override;

  [[nodiscard]] bool is_real() const noexcept { return bench_.card.is_real; }
  [[nodiscard]] bool is_open() const noexcept { return is_open_; }
  [[nodiscard]] bool is_controller() const noexcept { return setup_.is_controller; }
  [[nodiscard]] TerminalSet simulated_terminals() const noexcept { return simulated_; }

  /// Brings the card to `time`, unless it is there already.
  void advance(SimTime time) noexcept;

  // These two may come before open(), and then allocate.
  Attempt<> load(unsigned address, unsigned subaddress, std::span<const std::uint16_t> words);
  Attempt<> set_status(unsigned address, std::uint16_t flags, std::uint16_t vector);

  void set_faults(const BusFaults& faults) noexcept;

  /// Whether the card is able to make a fault. For any thread.
  [[nodiscard]] Result<> check_fault(const FaultEffect& effect) const;

  Attempt<> play(const Message& message) noexcept { return outcome(card_.play(message)); }

  /// Tags the transfers, and sends them.
  Attempt<> send(std::span<Transfer> frame, bool is_packed) noexcept;

  /// The next message that has ended, or null. It lasts until the next call. With `timing: wait`
  /// this waits for one that is due. If the card is lost it throws an Interruption.
  const Message* next_message();

  /// As next_message(), for a run that is ending: it neither waits nor throws.
  const Message* leftover_message() noexcept;

  [[nodiscard]] SentTransfers& sent() noexcept {
    if (is_real()) {
      responses_.follow_restarts(sent_);
    }
    return sent_;
  }

  /// Counts what the card would not do, where nobody else can be told.
  void note_refusal(const Attempt<>& attempt) noexcept;

  void transfer(StateArchive& archive);

 private:
  Attempt<> lasting(const Attempt<>& attempt) noexcept;
  Attempt<> outcome(const Attempt<>& attempt) noexcept;
  void forget_sent() noexcept;
  const Message* next_real_message();
  const Message* waiting_message() noexcept;
  bool collect();
  bool wait_for_message();
  [[noreturn]] void give_up() const;
  Result<> check_wire_is_free();
  Result<> listen_for_rivals();
  Result<> check_addresses_are_free();
  Result<> probe_addresses();
  [[nodiscard]] Result<> check_is_no_rival(const Message& message) const;

  BusBench bench_;
  Card& card_;
  Simulation& simulation_;
  Witness witness_;
  std::string bus_id_;
  std::string name_;
  TerminalSet simulated_;
  Duration listening_time_;  ///< Before the first arming.
  CardSetup setup_;
  SentTransfers sent_;
  CardResponses responses_;
  BusFaults faults_{};
  std::vector<std::function<Attempt<>()>> once_open_;
  std::array<FixedText, 16> causes_{};  ///< Of the card's refusals, each once.
  Message message_;
  SimTime now_;
  bool is_open_ = false;
  bool has_been_armed_ = false;
  std::atomic<bool> is_armed_{false};
};

}  // namespace orrery::mil1553
