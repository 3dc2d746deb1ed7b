#include "orrery/sync/dds_handshake.hpp"

#include <atomic>
#include <thread>

#include "orrery/sync/local_inbox.hpp"
#include "orrery/sync/refusals.hpp"

namespace orrery::dds {
namespace {

constexpr Duration join_period = std::chrono::milliseconds(1);

}  // namespace

/// A participant's side of one seat of one master.
class Handshake::Member final : public SyncParticipant, public Listener<svf_Tick> {
 public:
  Member(std::shared_ptr<Domain> domain, std::uint64_t incarnation, std::uint32_t seat)
      : domain_(std::move(domain)), incarnation_(incarnation), seat_(seat) {}

  Result<> connect(const ParticipantName& participant) {
    writer_ = domain_->writer(ready_topic(participant.model_id));
    reader_ = domain_->reader(tick_topic(), *this);
    return writer_.check().and_then([&] { return reader_.check(); });
  }

  [[nodiscard]] bool is_for(const Roster& roster) const {
    return roster.incarnation == incarnation_;
  }

  [[nodiscard]] bool holds(const Roster::Seat& seat) const { return seat.holder == token_; }

  void claim_once_greeted() {
    if (is_greeted_ && !has_claimed_) {
      has_claimed_ = write(0, 0, {});
    }
  }

  Receipt wait_for_tick(Duration budget) noexcept override {
    const auto receipt = ticks_.await(std::nullopt, budget);
    if (receipt.status == Receipt::Status::arrived) {
      tick_ = receipt.tick;
    }
    return receipt;
  }

  void publish_ready(std::span<const std::byte> payload) noexcept override {
    if (!write(ticks_.taken(), tick_, payload)) {
      ticks_.close();
    }
  }

  void on_sample(const svf_Tick& tick) override {
    if (is_mine(tick)) {
      ticks_.deliver(tick.serial, tick.index, bytes_of(tick.payload));
      is_greeted_ = true;
    }
  }

  void on_loss(const svf_Tick& keys) override {
    if (is_mine(keys)) {
      ticks_.close();
    }
  }

 private:
  [[nodiscard]] bool is_mine(const svf_Tick& tick) const {
    return tick.incarnation == incarnation_ && tick.addressee == seat_;
  }

  bool write(std::uint64_t serial, std::int64_t tick, std::span<const std::byte> payload) noexcept {
    return writer_.write({token_, incarnation_, seat_, serial, tick, lend(payload)});
  }

  std::shared_ptr<Domain> domain_;
  std::uint64_t incarnation_;
  std::uint32_t seat_;
  std::uint64_t token_ = random_id();
  std::atomic<bool> is_greeted_ = false;
  bool has_claimed_ = false;
  std::int64_t tick_ = 0;
  sync::LocalInbox ticks_;
  Writer<svf_Ready> writer_;
  Entity reader_;
};

Handshake::Handshake(std::shared_ptr<Domain> domain, ParticipantName participant)
    : domain_(std::move(domain)),
      participant_(std::move(participant)),
      roster_reader_(domain_->reader(roster_topic(), rosters_)) {}

Handshake::~Handshake() = default;

Result<std::unique_ptr<SyncParticipant>> Handshake::join(Duration budget) {
  if (const auto reading = roster_reader_.check(); !reading) {
    return failure(reading.error());
  }
  // A master that seated this participant and then went has left last words.
  const auto is_worth_asking = [&](const Roster& roster) {
    const auto is_mine = [&](const Roster::Seat& seat) { return member_ && member_->holds(seat); };
    return roster.is_open && (!roster.is_lost || std::ranges::any_of(roster.seats, is_mine));
  };
  const auto start = std::chrono::steady_clock::now();
  const auto left = [&] { return budget - (std::chrono::steady_clock::now() - start); };
  while (const auto roster = rosters_.await(is_worth_asking, left())) {
    auto joined = advance(*roster);
    if (!joined || *joined || left() <= Duration::zero()) {
      return joined;
    }
    std::this_thread::sleep_for(join_period);
  }
  return nullptr;
}

Result<std::unique_ptr<SyncParticipant>> Handshake::advance(const Roster& roster) {
  if (roster.version != svf_protocol_version) {
    return sync::other_version(roster.version, svf_protocol_version);
  }
  const auto seat = std::ranges::find_if(roster.seats, [&](const Roster::Seat& candidate) {
    return candidate.participant.name == participant_.name &&
           candidate.participant.model_id == participant_.model_id;
  });
  if (seat == roster.seats.end()) {
    return unknown_participant(participant_);
  }
  if (member_ && member_->holds(*seat)) {
    return std::move(member_);
  }
  if (seat->holder != 0) {
    return duplicate_participant(participant_);
  }
  if (!member_ || !member_->is_for(roster)) {
    const auto index = static_cast<std::uint32_t>(seat - roster.seats.begin());
    member_ = std::make_unique<Member>(domain_, roster.incarnation, index);
    if (const auto connected = member_->connect(participant_); !connected) {
      return failure(connected.error());
    }
  }
  member_->claim_once_greeted();
  return nullptr;
}

}  // namespace orrery::dds
