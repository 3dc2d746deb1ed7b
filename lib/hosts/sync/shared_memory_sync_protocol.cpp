#include "orrery/sync/shared_memory_sync_protocol.hpp"

#include <algorithm>
#include <cassert>
#include <thread>

#include <fmt/core.h>

#include "orrery/core/handle.hpp"
#include "orrery/sync/dds_settings.hpp"
#include "orrery/sync/inbox.hpp"
#include "orrery/sync/segment.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using shm::Seat;
using shm::Segment;
using sync::Inbox;
using sync::Mailbox;

constexpr Duration join_period = 2ms;

std::string_view name_of(const Seat& seat) {
  return {seat.name.begin(), std::ranges::find(seat.name, '\0')};
}

class Member final : public SyncParticipant {
 public:
  Member(std::unique_ptr<Segment> segment, Seat& seat)
      : segment_(std::move(segment)), seat_(seat), ticks_(seat.tick) {}

  ~Member() override { seat_.ready.close(); }

  Receipt wait_for_tick(Duration budget) noexcept override {
    const auto is_master_dead = [&] { return !segment_->is_held_by_another(shm::Lock::master); };
    const auto receipt = ticks_.await(std::nullopt, is_master_dead, budget);
    if (receipt.status == Receipt::Status::arrived) {
      unanswered_tick_ = receipt.tick;
    }
    return receipt;
  }

  void publish_ready(std::span<const std::byte> payload) noexcept override {
    // A second message under one sequence could tear the master's copy of the first.
    if (const auto tick = std::exchange(unanswered_tick_, std::nullopt)) {
      seat_.ready.post(ticks_.last(), *tick, payload);
    }
  }

 private:
  std::unique_ptr<Segment> segment_;
  Seat& seat_;
  Inbox ticks_;
  std::optional<std::int64_t> unanswered_tick_;
};

Result<std::unique_ptr<SyncParticipant>> take_seat(std::unique_ptr<Segment> segment,
                                                   const ParticipantName& participant) {
  const auto seats = segment->seats();
  const auto seat = std::ranges::find(seats, participant.name, name_of);
  if (seat == seats.end()) {
    return unknown_participant(participant);
  }
  // The lock comes first, since a seat that is taken and not locked means a dead participant.
  if (!segment->try_lock(shm::seat_lock(seat - seats.begin())) || seat->is_taken.exchange(true)) {
    return duplicate_participant(participant);
  }
  return std::make_unique<Member>(std::move(segment), *seat);
}

}  // namespace

/// The master's side of one seat. An answer bears the sequence of the tick that it answers.
struct SharedMemorySyncProtocol::Exchange {
  Seat& seat;
  Inbox answers;
  std::uint64_t published = 0;
};

SharedMemorySyncProtocol::SharedMemorySyncProtocol(Session session)
    : session_(std::move(session)) {}

SharedMemorySyncProtocol::~SharedMemorySyncProtocol() {
  if (segment_) {
    // First, so that a participant which joins again on `gone` cannot meet this segment.
    segment_->unlink();
  }
  for (const auto& exchange : exchanges_) {
    exchange.seat.tick.close();
  }
}

Result<> SharedMemorySyncProtocol::open(std::span<const ParticipantName> participants) {
  assert(participants.size() <= max_participants);
  constexpr auto longest_name = sizeof(Seat::name);
  for (const auto& participant : participants) {
    if (participant.name.size() > longest_name) {
      return failure(fmt::format("the name of worker \"{}\" is longer than {} characters",
                                 participant.name, longest_name));
    }
  }

  Segment::sweep();
  auto created = Segment::create(session_.name, participants.size());
  if (!created) {
    return failure(created.error());
  }
  segment_ = std::move(*created);
  for (const auto& participant : participants) {
    auto& seat = segment_->seats()[exchanges_.size()];
    std::ranges::copy(participant.name, seat.name.begin());
    exchanges_.push_back({seat, Inbox(seat.ready)});
  }
  segment_->header().seat_count = static_cast<std::uint32_t>(participants.size());
  segment_->header().is_open.store(true, std::memory_order_release);
  return {};
}

void SharedMemorySyncProtocol::seal() {
  // Nobody else will ask for a made-up name, and without it a killed master leaves nothing.
  if (session_.is_made_up) {
    give_up_name();
  }
}

void SharedMemorySyncProtocol::give_up_name() noexcept {
  if (segment_) {
    segment_->unlink();
  }
}

void SharedMemorySyncProtocol::publish_tick(ParticipantId to, const Tick& tick,
                                            std::span<const std::byte> payload) noexcept {
  auto& exchange = exchanges_[index_of(to)];
  exchange.seat.tick.post(Mailbox::sequence_of(++exchange.published), tick.index, payload);
}

Receipt SharedMemorySyncProtocol::wait_for_ready(ParticipantId from, Duration budget) noexcept {
  auto& exchange = exchanges_[index_of(from)];
  const auto is_participant_dead = [&] {
    return exchange.seat.is_taken && !segment_->is_held_by_another(shm::seat_lock(index_of(from)));
  };
  return exchange.answers.await(Mailbox::sequence_of(exchange.published), is_participant_dead,
                                budget);
}

Result<std::unique_ptr<SyncParticipant>> SharedMemorySyncProtocol::join(
    const ParticipantName& participant, Duration budget) {
  while (true) {
    auto segment = Segment::attach(session_.name);
    if (!segment) {
      return failure(segment.error());
    }
    if (*segment) {
      return take_seat(std::move(*segment), participant);
    }
    if (budget <= Duration::zero()) {
      return nullptr;
    }
    std::this_thread::sleep_for(std::min(budget, join_period));
    budget -= join_period;
  }
}

std::unique_ptr<SyncProtocol> read_shared_memory_sync(Mapping& bench, const Session& session) {
  // Checked and then unused, so that a scenario can change `bench.sync` and nothing else.
  read_dds_settings(bench);
  return std::make_unique<SharedMemorySyncProtocol>(session);
}

}  // namespace orrery
