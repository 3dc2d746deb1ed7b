#pragma once

#include <memory>

#include "orrery/sync/dds_rosters.hpp"

namespace orrery::dds {

/// How a participant joins. Discovery can outlast one call's budget, so the handshake
/// goes on from call to call:
///
///  1. An open roster names the master's incarnation and the participant's seat.
///  2. A Tick for that seat, be it only the greeting, shows that ticks get through.
///  3. The participant claims the seat on its Ready topic.
///  4. The roster names the seat's holder, which shows that answers get through.
class Handshake {
 public:
  Handshake(std::shared_ptr<Domain> domain, ParticipantName participant);
  ~Handshake();

  [[nodiscard]] const ParticipantName& participant() const { return participant_; }

  /// Null if the handshake is not over yet.
  Result<std::unique_ptr<SyncParticipant>> join(Duration budget);

 private:
  class Member;

  /// Takes the handshake with this master as far as it can go now.
  Result<std::unique_ptr<SyncParticipant>> advance(const Roster& roster);

  std::shared_ptr<Domain> domain_;
  ParticipantName participant_;
  std::unique_ptr<Member> member_;  ///< From step 1 on.
  Rosters rosters_;
  Entity roster_reader_;
};

}  // namespace orrery::dds
