#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "orrery/sim/sync_protocol.hpp"

// What the tests of every sync protocol share.

namespace orrery {

/// For what must happen: only a failing test waits this long.
inline constexpr Duration patience = std::chrono::seconds(20);

/// For what must not happen.
inline constexpr Duration a_moment = std::chrono::milliseconds(30);

inline const ParticipantName aocs{"aocs", "rw1"};
inline const ParticipantName power{"power", "eps.battery-1"};
inline constexpr ParticipantId first{0};
inline constexpr ParticipantId second{1};

/// Tests run side by side, so no two may share a session.
inline Session unique_session(bool is_made_up = false) {
  std::random_device random;
  return {"test-" + std::to_string(random()) + "-" + std::to_string(random()), is_made_up};
}

inline std::span<const std::byte> bytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}

/// "7: hello", "pending" or "gone".
inline std::string told(const Receipt& receipt) {
  if (receipt.status != Receipt::Status::arrived) {
    return receipt.status == Receipt::Status::gone ? "gone" : "pending";
  }
  const auto* const text = reinterpret_cast<const char*>(receipt.payload.data());
  return std::to_string(receipt.tick) + ": " + std::string(text, text + receipt.payload.size());
}

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

inline void open(SyncProtocol& master, const std::vector<ParticipantName>& participants) {
  or_throw(master.open(participants));
}

inline std::unique_ptr<SyncParticipant> join(SyncProtocol& protocol, const ParticipantName& who) {
  auto member = or_throw(protocol.join(who, patience));
  if (!member) {
    throw std::runtime_error(who.name + " found no master");
  }
  return member;
}

/// Answers each tick with its own payload, until the master goes.
inline void echo(SyncParticipant& member) {
  for (auto tick = member.wait_for_tick(patience); tick.status == Receipt::Status::arrived;
       tick = member.wait_for_tick(patience)) {
    member.publish_ready(tick.payload);
  }
}

/// Workers "w0", "w1" and so on.
inline std::vector<ParticipantName> crowd(std::size_t count) {
  std::vector<ParticipantName> participants;
  for (std::size_t index = 0; index < count; ++index) {
    participants.push_back({"w" + std::to_string(index), "model" + std::to_string(index)});
  }
  return participants;
}

/// Runs ticks with participants that echo, each with its own payload.
inline void expect_echoes(SyncProtocol& master, std::size_t participants, std::int64_t ticks) {
  for (std::int64_t tick = 0; tick < ticks; ++tick) {
    const auto payload = [&](std::uint32_t id) { return std::to_string(tick * 100 + id); };
    for (std::uint32_t id = 0; id < participants; ++id) {
      master.publish_tick(ParticipantId{id}, {tick}, bytes(payload(id)));
    }
    for (std::uint32_t id = 0; id < participants; ++id) {
      ASSERT_EQ(told(master.wait_for_ready(ParticipantId{id}, patience)),
                std::to_string(tick) + ": " + payload(id));
    }
  }
}

}  // namespace orrery
