#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "orrery/peer/frame.hpp"
#include "orrery/peer/terms.hpp"

namespace orrery::peer {

/// All that one end brings to a handshake.
struct Proposal {
  bool listens = false;
  std::string key;  ///< Empty if none is required.
  Terms terms;
  std::vector<Signal> needs;
};

/// One end's part in a handshake: challenge, proof, terms, verdict. It does no I/O of its own, and
/// reads no clock. Once it has left the state `under_way`, nothing changes it.
class Handshake {
 public:
  static constexpr Duration timeout = std::chrono::seconds(5);

  enum class State {
    under_way,
    agreed,
    mismatched,  ///< The other end is the peer, but the two cannot work together.
    refused,     ///< The other end has not shown that it is the peer.
  };

  Handshake(const Proposal& proposal, MonotonicTime now);

  /// The bytes to send before reading on, or before acting on the state.
  std::string take_output() { return std::exchange(output_, {}); }

  /// How many bytes to read next: a header, or its payload. A payload is only asked for once its
  /// header is in order, so a stranger costs little, and what follows the handshake stays unread.
  [[nodiscard]] std::size_t wanted() const { return state_ == State::under_way ? wanted_ : 0; }

  /// Takes as many bytes as are wanted.
  void receive(std::string_view bytes);

  /// Refuses the other end once the time-out has passed.
  void check_time(MonotonicTime now);

  [[nodiscard]] State state() const { return state_; }

  /// Why the state is `mismatched` or `refused`.
  [[nodiscard]] const std::string& cause() const { return cause_; }

  /// For the state `agreed`.
  Agreement take_agreement() { return std::move(agreement_); }

 private:
  [[nodiscard]] bool expects(const FrameHeader& header) const;
  void receive_payload(std::string_view payload);
  void receive_challenge(std::string_view payload);
  void receive_proof(std::string_view payload);
  void receive_terms(std::string_view payload);
  void receive_verdict(std::string_view payload);
  void refuse(std::string_view cause);
  [[nodiscard]] std::string proof_of(bool listener) const;

  const Proposal& proposal_;
  MonotonicTime deadline_;
  State state_ = State::under_way;
  FrameKind next_ = FrameKind::challenge;
  bool has_header_ = false;  ///< Of the next frame.
  std::size_t wanted_ = header_size;
  std::string our_challenge_;
  std::string their_challenge_;
  std::string output_;
  std::string cause_;
  Agreement agreement_;
};

}  // namespace orrery::peer
