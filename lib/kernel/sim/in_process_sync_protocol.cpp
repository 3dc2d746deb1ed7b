#include "orrery/sim/in_process_sync_protocol.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "orrery/core/handle.hpp"

namespace orrery {
namespace {

struct Message {
  std::uint64_t number = 0;
  std::int64_t tick = 0;
  std::vector<std::byte> payload;
};

struct Seat {
  std::string name;
  Message tick{};
  Message ready{};
  Message ready_as_read{};
  bool is_taken = false;
  bool is_left = false;
};

}  // namespace

struct InProcessSyncProtocol::Room {
  template <class Change>
  void change(Change apply) {
    const std::lock_guard lock(mutex);
    apply();
    changed.notify_all();
  }

  /// Waits for `message` to be wanted, and keeps a copy that outlasts the lock.
  template <class IsWanted>
  Receipt await(const Message& message, IsWanted is_wanted, const bool& is_gone, Message& copy,
                Duration budget) {
    std::unique_lock lock(mutex);
    const auto has_arrived = [&] { return message.number != copy.number && is_wanted(); };
    changed.wait_for(lock, budget, [&] { return has_arrived() || is_gone; });
    if (!has_arrived()) {
      return {is_gone ? Receipt::Status::gone : Receipt::Status::pending};
    }
    copy = message;
    return {Receipt::Status::arrived, copy.tick, copy.payload};
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Seat> seats;
  bool is_open = false;
  bool is_closed = false;
};

class InProcessSyncProtocol::Member final : public SyncParticipant {
 public:
  Member(std::shared_ptr<Room> room, Seat& seat) : room_(std::move(room)), seat_(seat) {}
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  ~Member() override {
    room_->change([&] { seat_.is_left = true; });
  }

  Receipt wait_for_tick(Duration budget) noexcept override {
    return room_->await(
        seat_.tick, [] { return true; }, room_->is_closed, last_, budget);
  }

  void publish_ready(std::span<const std::byte> payload) noexcept override {
    room_->change([&] {
      seat_.ready = {last_.number, last_.tick, {payload.begin(), payload.end()}};
    });
  }

 private:
  std::shared_ptr<Room> room_;
  Seat& seat_;
  Message last_;
};

InProcessSyncProtocol::InProcessSyncProtocol() : room_(std::make_shared<Room>()) {}

InProcessSyncProtocol::~InProcessSyncProtocol() {
  room_->change([&] { room_->is_closed = true; });
}

Result<> InProcessSyncProtocol::open(std::span<const ParticipantName> participants) {
  Result<> outcome;
  room_->change([&] {
    if (std::exchange(room_->is_open, true)) {
      outcome = failure("this session already has a master", Blame::host);
      return;
    }
    for (const auto& participant : participants) {
      room_->seats.push_back({participant.name});
    }
  });
  return outcome;
}

void InProcessSyncProtocol::publish_tick(ParticipantId to, const Tick& tick,
                                         std::span<const std::byte> payload) noexcept {
  auto& message = room_->seats[index_of(to)].tick;
  room_->change([&] {
    message = {message.number + 1, tick.index, {payload.begin(), payload.end()}};
  });
}

Receipt InProcessSyncProtocol::wait_for_ready(ParticipantId from, Duration budget) noexcept {
  auto& seat = room_->seats[index_of(from)];
  const auto is_current = [&] { return seat.ready.number == seat.tick.number; };
  return room_->await(seat.ready, is_current, seat.is_left, seat.ready_as_read, budget);
}

Result<std::unique_ptr<SyncParticipant>> InProcessSyncProtocol::join(
    const ParticipantName& participant, Duration budget) {
  std::unique_lock lock(room_->mutex);
  if (!room_->changed.wait_for(lock, budget, [&] { return room_->is_open; })) {
    return nullptr;
  }
  const auto seat = std::ranges::find(room_->seats, participant.name, &Seat::name);
  if (seat == room_->seats.end()) {
    return unknown_participant(participant);
  }
  if (std::exchange(seat->is_taken, true)) {
    return duplicate_participant(participant);
  }
  return std::make_unique<Member>(room_, *seat);
}

}  // namespace orrery
