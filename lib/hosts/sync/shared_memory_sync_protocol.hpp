#pragma once

#include <memory>
#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/sim/sync_protocol.hpp"

namespace orrery {

namespace shm {
class Segment;
}

/// For participants in other processes of the same user on this host. While the other side answers
/// promptly, a tick costs no allocation, lock or system call.
class SharedMemorySyncProtocol final : public SyncProtocol {
 public:
  explicit SharedMemorySyncProtocol(Session session);
  ~SharedMemorySyncProtocol() override;

  Result<> open(std::span<const ParticipantName> participants) override;
  void seal() override;
  void give_up_name() noexcept override;
  void publish_tick(ParticipantId to, const Tick& tick,
                    std::span<const std::byte> payload) noexcept override;
  Receipt wait_for_ready(ParticipantId from, Duration budget) noexcept override;
  Result<std::unique_ptr<SyncParticipant>> join(const ParticipantName& participant,
                                                Duration budget) override;

 private:
  struct Exchange;

  Session session_;
  std::unique_ptr<shm::Segment> segment_;
  std::vector<Exchange> exchanges_;  ///< For each participant.
};

/// `bench.sync: shm`, which has no keys of its own.
std::unique_ptr<SyncProtocol> read_shared_memory_sync(Mapping& bench, const Session& session);

}  // namespace orrery
