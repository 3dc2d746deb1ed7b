#include "orrery/peer/handshake.hpp"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <unistd.h>

#include "orrery/core/text.hpp"

namespace orrery::peer {
namespace {

constexpr std::size_t challenge_size = 32;
constexpr std::size_t proof_size = 32;

/// Empty if the library fails.
std::string hmac_sha256(std::string_view key, std::string_view message) {
  std::array<unsigned char, proof_size> code{};
  const auto* done = HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
                          reinterpret_cast<const unsigned char*>(message.data()), message.size(),
                          code.data(), nullptr);
  return done != nullptr ? std::string(code.begin(), code.end()) : std::string();
}

bool equal_in_constant_time(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

}  // namespace

Handshake::Handshake(const Proposal& proposal, MonotonicTime now)
    : proposal_(proposal), deadline_(now + timeout), our_challenge_(challenge_size, '\0') {
  if (getentropy(our_challenge_.data(), our_challenge_.size()) != 0) {
    refuse("this host gives no random numbers to challenge it with");
    return;
  }
  FrameWriter(output_, FrameKind::challenge).bytes(our_challenge_);
}

void Handshake::receive(std::string_view bytes) {
  if (state_ != State::under_way) {
    return;
  }
  if (has_header_) {
    return receive_payload(bytes);
  }
  const auto header = read_header(bytes);
  if (!header || !expects(*header)) {
    return refuse("it does not speak the peer protocol");
  }
  has_header_ = true;
  wanted_ = header->length;
  if (wanted_ == 0) {
    receive_payload({});
  }
}

void Handshake::check_time(MonotonicTime now) {
  if (state_ == State::under_way && now >= deadline_) {
    refuse("it did not finish the handshake in time");
  }
}

bool Handshake::expects(const FrameHeader& header) const {
  return header.kind == next_ &&
         (next_ != FrameKind::challenge || header.length == challenge_size) &&
         (next_ != FrameKind::proof || header.length == proof_size || header.length == 0);
}

void Handshake::receive_payload(std::string_view payload) {
  has_header_ = false;
  wanted_ = header_size;
  switch (next_) {
    case FrameKind::challenge:
      return receive_challenge(payload);
    case FrameKind::proof:
      return receive_proof(payload);
    case FrameKind::terms:
      return receive_terms(payload);
    default:
      return receive_verdict(payload);
  }
}

void Handshake::receive_challenge(std::string_view payload) {
  their_challenge_ = payload;
  if (!proposal_.listens) {
    FrameWriter(output_, FrameKind::proof).bytes(proof_of(false));
  }
  next_ = FrameKind::proof;
}

void Handshake::receive_proof(std::string_view payload) {
  if (payload.empty() != proposal_.key.empty()) {
    return refuse(payload.empty() ? "it has no key" : "it has a key, and this end has none");
  }
  if (!equal_in_constant_time(payload, proof_of(!proposal_.listens))) {
    return refuse("it has another key");
  }
  // The listener answers second, so that a stranger gets nothing to try guessed keys on.
  if (proposal_.listens) {
    FrameWriter(output_, FrameKind::proof).bytes(proof_of(true));
  }
  write_terms(proposal_.terms, output_);
  next_ = FrameKind::terms;
}

void Handshake::receive_terms(std::string_view payload) {
  auto theirs = read_terms(payload);
  if (!theirs) {
    return refuse("its terms are malformed");
  }
  if (auto agreed = agree(proposal_.terms, proposal_.needs, std::move(*theirs))) {
    agreement_ = std::move(*agreed);
  } else {
    cause_ = agreed.error().message;
  }
  FrameWriter(output_, FrameKind::verdict).text(cause_);
  next_ = FrameKind::verdict;
}

void Handshake::receive_verdict(std::string_view payload) {
  PayloadReader reader(payload);
  const auto objection = reader.text();
  if (!reader.fitted()) {
    return refuse("its verdict is malformed");
  }
  if (cause_.empty()) {
    cause_ = printable(objection);
  }
  state_ = cause_.empty() ? State::agreed : State::mismatched;
}

void Handshake::refuse(std::string_view cause) {
  state_ = State::refused;
  cause_ = cause;
}

// The role is part of the message, so that a proof cannot be reflected at its maker.
std::string Handshake::proof_of(bool listener) const {
  if (proposal_.key.empty()) {
    return {};
  }
  const auto challenges =
      proposal_.listens ? our_challenge_ + their_challenge_ : their_challenge_ + our_challenge_;
  return hmac_sha256(proposal_.key, (listener ? "listen" : "connect") + challenges);
}

}  // namespace orrery::peer
