#pragma once

#include "orrery/bus/bus_plan.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery::mil1553 {

/// Why a message did not do its job, or nothing if it did.
std::string_view failure_of(const Message& message) noexcept;

/// Counts a bus's traffic, shows that as parameters, and warns of each transfer that fails.
class BusHealth {
 public:
  explicit BusHealth(Simulation& simulation) : simulation_(simulation) {}

  /// For loading only.
  Result<> declare(const BusPlan& plan);

  void count(const Message& message) noexcept;

  /// Writes what has been counted since the last call.
  void publish(SimTime t) noexcept;

  void transfer(StateArchive& archive) { archive(totals_, states_); }

 private:
  struct Totals {
    std::int64_t messages = 0;
    std::int64_t retries = 0;
    std::int64_t failures = 0;
  };

  struct TerminalState {
    std::int64_t failures = 0;
    std::int64_t status = 0;
    std::int64_t is_healthy = 1;
  };

  void note_answer(unsigned address, std::optional<std::uint16_t> status) noexcept;

  Simulation& simulation_;
  Totals totals_;
  std::array<TerminalState, broadcast_address + 1> states_{};
  TerminalSet terminals_ = 0;
  TerminalSet changed_ = 0;
  bool has_counted_ = false;
  std::array<ParameterId, 3> total_ids_{};
  std::array<std::array<ParameterId, 3>, broadcast_address> state_ids_{};
  std::array<std::string, broadcast_address + 1> names_;  ///< "platform.rt5"
};

}  // namespace orrery::mil1553
