#pragma once

#include <memory>

#include "orrery/sim/sync_protocol.hpp"
#include "orrery/sync/dds_settings.hpp"

namespace orrery {

namespace dds {
class Handshake;
class Master;
}  // namespace dds

/// For participants on any host, over Eclipse Cyclone DDS. Cyclone allocates and locks inside each
/// publication, and receives on threads of its own, which start in open() or join().
class DdsSyncProtocol final : public SyncProtocol {
 public:
  explicit DdsSyncProtocol(Session session, DdsSettings settings = {});
  ~DdsSyncProtocol() override;

  Result<> open(std::span<const ParticipantName> participants) override;
  void give_up_name() noexcept override;
  void publish_tick(ParticipantId to, const Tick& tick,
                    std::span<const std::byte> payload) noexcept override;
  Receipt wait_for_ready(ParticipantId from, Duration budget) noexcept override;
  Result<std::unique_ptr<SyncParticipant>> join(const ParticipantName& participant,
                                                Duration budget) override;

 private:
  Session session_;
  DdsSettings settings_;
  std::unique_ptr<dds::Master> master_;
  std::unique_ptr<dds::Handshake> handshake_;  ///< While a join is under way.
};

/// `bench.sync: dds`, with the keys under `bench.dds`.
std::unique_ptr<SyncProtocol> read_dds_sync(Mapping& bench, const Session& session);

}  // namespace orrery
