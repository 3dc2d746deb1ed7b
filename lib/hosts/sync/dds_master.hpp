#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "orrery/sync/dds_rosters.hpp"

namespace orrery::dds {

/// The master's side of DdsSyncProtocol. It gives each seat to the first participant to claim it.
class Master {
 public:
  explicit Master(std::shared_ptr<Domain> domain);
  ~Master();

  /// Whether another master has the session, or is opening it now and has precedence.
  Result<bool> has_rival(Duration search);

  Result<> open(std::span<const ParticipantName> participants);

  /// Neither a participant nor another master takes notice of this one any more.
  void close_roster();

  void publish_tick(ParticipantId to, const Tick& tick,
                    std::span<const std::byte> payload) noexcept;
  Receipt wait_for_ready(ParticipantId from, Duration budget) noexcept;

 private:
  class Seat;

  /// Tells everyone, and so tells those who claimed the seat in vain.
  void announce_holder(std::uint32_t seat, std::uint64_t token);

  std::shared_ptr<Domain> domain_;
  const std::uint64_t incarnation_ = random_id();
  std::mutex roster_mutex_;
  Roster roster_{incarnation_};
  Writer<svf_Roster> roster_writer_;
  Writer<svf_Tick> tick_writer_;
  std::vector<std::unique_ptr<Seat>> seats_;  ///< Last, since their listeners use the rest.
};

}  // namespace orrery::dds
