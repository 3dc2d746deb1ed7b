#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "orrery/core/result.hpp"
#include "orrery/sim/tick.hpp"

namespace orrery {

/// A participant's place in the list that the protocol was opened with.
enum class ParticipantId : std::uint32_t {};

/// A process, or a thread, that steps models for the master.
struct ParticipantName {
  std::string name;
  std::string model_id;  ///< Of the first model that it hosts.
};

/// What a bounded wait for the other side has brought.
struct Receipt {
  enum class Status {
    arrived,
    pending,  ///< Nothing yet.
    gone,     ///< The other side was there, and has ended or died.
  };

  Status status = Status::pending;
  std::int64_t tick = 0;
  std::span<const std::byte> payload{};  ///< Good until the next wait for the same sender.
};

/// A participant's end of a SyncProtocol. Ending it leaves the session.
class SyncParticipant {
 public:
  virtual ~SyncParticipant() = default;

  /// Each publication arrives once. One that was made before joining arrives too.
  virtual Receipt wait_for_tick(Duration budget) noexcept = 0;

  /// Answers the publication that arrived last.
  virtual void publish_ready(std::span<const std::byte> payload) noexcept = 0;
};

/// Carries ticks from the master to its participants, and their readiness back, with the values
/// that go with each. The two sides take turns. An answer counts only for the publication that it
/// answers, so a late one is never taken for a later tick's.
///
/// Making a protocol touches nothing. The master then calls open(), and a participant join().
/// What one side published before it went still arrives, ahead of `gone`.
class SyncProtocol {
 public:
  static constexpr std::size_t max_payload = std::size_t{256} * 1024;
  static constexpr std::size_t max_participants = 64;

  virtual ~SyncProtocol() = default;

  /// Becomes the master of the session, which no live master may hold already.
  virtual Result<> open(std::span<const ParticipantName> participants) = 0;

  /// Every participant has joined.
  virtual void seal() {}

  /// Lets another master open the session. The participants that have joined stay with this one.
  virtual void give_up_name() noexcept {}

  virtual void publish_tick(ParticipantId to, const Tick& tick,
                            std::span<const std::byte> payload) noexcept = 0;

  /// With no answer outstanding, this tells whether the participant is still there.
  virtual Receipt wait_for_ready(ParticipantId from, Duration budget) noexcept = 0;

  /// Tries for about `budget`, and gives null if no master has the session yet. It is an error if
  /// the master does not know the name, or if another participant has, or has had, it.
  virtual Result<std::unique_ptr<SyncParticipant>> join(const ParticipantName& participant,
                                                        Duration budget) = 0;
};

inline tl::unexpected<Error> unknown_participant(const ParticipantName& participant) {
  return failure("the master has no worker \"" + participant.name + "\"; give both one scenario");
}

inline tl::unexpected<Error> duplicate_participant(const ParticipantName& participant) {
  return failure("a worker \"" + participant.name + "\" has already joined this session",
                 Blame::host);
}

/// The name under which a master and its participants find each other.
struct Session {
  std::string name;         ///< Letters, digits, _ and -.
  bool is_made_up = false;  ///< Only the master's own children know it.
};

}  // namespace orrery
