#include "orrery/sync/dds_sync_protocol.hpp"

#include "orrery/sync/dds_handshake.hpp"
#include "orrery/sync/dds_master.hpp"
#include "orrery/sync/refusals.hpp"

namespace orrery {

DdsSyncProtocol::DdsSyncProtocol(Session session, DdsSettings settings)
    : session_(std::move(session)), settings_(std::move(settings)) {}

DdsSyncProtocol::~DdsSyncProtocol() = default;

Result<> DdsSyncProtocol::open(std::span<const ParticipantName> participants) {
  const auto domain = dds::Domain::enter(settings_, session_, dds::Role::master);
  if (!domain) {
    return failure(domain.error());
  }
  auto master = std::make_unique<dds::Master>(*domain);
  if (!session_.is_made_up) {
    const auto has_rival = master->has_rival(settings_.rival_search);
    if (!has_rival) {
      return failure(has_rival.error());
    }
    if (*has_rival) {
      return sync::second_master(session_.name);
    }
  }
  return master->open(participants).map([&] { master_ = std::move(master); });
}

void DdsSyncProtocol::give_up_name() noexcept {
  if (master_) {
    master_->close_roster();
  }
}

void DdsSyncProtocol::publish_tick(ParticipantId to, const Tick& tick,
                                   std::span<const std::byte> payload) noexcept {
  master_->publish_tick(to, tick, payload);
}

Receipt DdsSyncProtocol::wait_for_ready(ParticipantId from, Duration budget) noexcept {
  return master_->wait_for_ready(from, budget);
}

Result<std::unique_ptr<SyncParticipant>> DdsSyncProtocol::join(const ParticipantName& participant,
                                                               Duration budget) {
  if (!handshake_ || handshake_->participant().name != participant.name) {
    const auto domain = dds::Domain::enter(settings_, session_, dds::Role::participant);
    if (!domain) {
      return failure(domain.error());
    }
    handshake_ = std::make_unique<dds::Handshake>(*domain, participant);
  }
  auto joined = handshake_->join(budget);
  if (!joined || *joined) {
    handshake_.reset();
  }
  return joined;
}

std::unique_ptr<SyncProtocol> read_dds_sync(Mapping& bench, const Session& session) {
  return std::make_unique<DdsSyncProtocol>(session, read_dds_settings(bench));
}

}  // namespace orrery
