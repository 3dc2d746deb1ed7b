#pragma once

#include <memory>

#include "orrery/sim/sync_protocol.hpp"

namespace orrery {

/// For participants on other threads of this process, which join through the master's own object.
/// It takes locks, so it suits desks and tests; a run without participants never calls it.
class InProcessSyncProtocol final : public SyncProtocol {
 public:
  InProcessSyncProtocol();
  ~InProcessSyncProtocol() override;

  Result<> open(std::span<const ParticipantName> participants) override;
  void publish_tick(ParticipantId to, const Tick& tick,
                    std::span<const std::byte> payload) noexcept override;
  Receipt wait_for_ready(ParticipantId from, Duration budget) noexcept override;
  Result<std::unique_ptr<SyncParticipant>> join(const ParticipantName& participant,
                                                Duration budget) override;

 private:
  struct Room;
  class Member;

  std::shared_ptr<Room> room_;
};

}  // namespace orrery
