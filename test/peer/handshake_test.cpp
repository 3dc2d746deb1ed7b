#include "orrery/peer/handshake.hpp"

#include <functional>

#include <gmock/gmock.h>
#include <openssl/hmac.h>

namespace orrery::peer {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using State = Handshake::State;

constexpr MonotonicTime start(1000s);
constexpr std::string_view not_the_protocol = "it does not speak the peer protocol";

// Frames are spelt out from docs/peer-protocol.md, and not made by the code under test.
std::string frame(FrameKind kind, const std::string& payload) {
  const auto size = payload.size();
  return "ORRY"s + static_cast<char>(kind) + static_cast<char>(size) +
         static_cast<char>(size >> 8U) + "\0\0"s + payload;
}

const std::string their_challenge(32, 'c');

/// Version 1, wait, TCP, from time 0 in steps of 256 ns, with the float "a" in "V".
const std::string spelt_terms =
    "\1\0\1\0"s + std::string(8, '\0') + "\0\1\0\0\0\0\0\0\1\0\0\0\1\0a\0\1\0V"s;

/// What an honest end without a key sends.
const std::array honest_frames{frame(FrameKind::challenge, their_challenge),
                               frame(FrameKind::proof, ""), frame(FrameKind::terms, spelt_terms),
                               frame(FrameKind::verdict, "\0\0"s)};

std::string hmac(const std::string& key, const std::string& message) {
  std::array<unsigned char, 32> code{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(message.data()), message.size(), code.data(),
       nullptr);
  return {code.begin(), code.end()};
}

Proposal proposal(bool listens, std::string key = "") {
  const Signal signal{"a", ValueType::real, "V"};
  return {listens, std::move(key), {.step = 256ns, .signals = {signal}}, {signal}};
}

/// One end, with the bytes that have come and that it has not read.
struct End {
  explicit End(Proposal chosen) : offer(std::move(chosen)), handshake(offer, start) {}

  /// Returns its answer.
  std::string give(const std::string& bytes = "") {
    unread += bytes;
    while (handshake.wanted() > 0 && handshake.wanted() <= unread.size()) {
      const auto next = unread.substr(0, handshake.wanted());
      unread.erase(0, next.size());
      handshake.receive(next);
    }
    return handshake.take_output();
  }

  void give_honest_frames(std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) {
      give(honest_frames.at(index));
    }
  }

  std::string take_challenge() { return give().substr(header_size); }

  void expect(State state, std::string_view cause = "") const {
    EXPECT_EQ(handshake.state(), state);
    EXPECT_EQ(handshake.cause(), cause);
  }

  Proposal offer;
  Handshake handshake;
  std::string unread;
};

void shake_hands(End& one, End& other) {
  auto bytes = one.give();
  do {
    bytes = one.give(other.give(bytes));
  } while (!bytes.empty());
}

TEST(Handshake, BeginsWithAFreshChallenge) {
  const auto first = End(proposal(true)).give();
  EXPECT_EQ(first.substr(0, header_size), "ORRY\1\x20\0\0\0"s);
  EXPECT_THAT(first, SizeIs(header_size + 32));
  EXPECT_NE(first, End(proposal(true)).give());
}

TEST(Handshake, OfTheConnectingEndProvesItselfFirst) {
  End end(proposal(false, "key"));
  const auto challenges = their_challenge + end.take_challenge();
  EXPECT_EQ(end.give(honest_frames[0]),
            frame(FrameKind::proof, hmac("key", "connect" + challenges)));
  EXPECT_EQ(end.give(frame(FrameKind::proof, hmac("key", "listen" + challenges))),
            honest_frames[2]);
  EXPECT_EQ(end.give(honest_frames[2]), honest_frames[3]);
  end.expect(State::under_way);
  EXPECT_EQ(end.give(honest_frames[3]), "");
  end.expect(State::agreed);
}

TEST(Handshake, OfTheListenerSaysNothingMoreUntilItHasTheProof) {
  End end(proposal(true, "key"));
  const auto challenges = end.take_challenge() + their_challenge;
  EXPECT_EQ(end.give(honest_frames[0]), "");
  EXPECT_EQ(end.give(frame(FrameKind::proof, hmac("key", "connect" + challenges))),
            frame(FrameKind::proof, hmac("key", "listen" + challenges)) + honest_frames[2]);
  EXPECT_EQ(end.give(honest_frames[2] + honest_frames[3]), honest_frames[3]);
  end.expect(State::agreed);
}

TEST(Handshake, LeavesWhatFollowsItUnread) {
  End end(proposal(true));
  end.give_honest_frames(3);
  end.give(honest_frames[3] + frame(FrameKind::tick, "values"));
  end.expect(State::agreed);
  EXPECT_EQ(end.unread, frame(FrameKind::tick, "values"));
}

TEST(Handshake, FindsEachNeededSignalAmongThoseSent) {
  auto sending = proposal(true, "key");
  sending.terms.signals = {{"spare"}, {"on", ValueType::boolean}, {"a", ValueType::integer, "V"}};
  sending.terms.step = 1024ns;
  auto receiving = proposal(false, "key");
  receiving.needs = {{"a", ValueType::real, ""}, {"on", ValueType::integer, "V"}};
  End sender(sending);
  End receiver(receiving);
  shake_hands(sender, receiver);

  sender.expect(State::agreed);
  receiver.expect(State::agreed);
  const auto agreement = receiver.handshake.take_agreement();
  EXPECT_EQ(agreement.theirs, sending.terms);
  EXPECT_THAT(agreement.sources, ElementsAre(2, 1));
}

TEST(Handshake, WithTheWrongKeyIsRefusedAndLearnsNothing) {
  for (const auto& [ours, theirs, cause] : {std::array{"key", "other", "it has another key"},
                                            {"key", "", "it has no key"},
                                            {"", "key", "it has a key, and this end has none"}}) {
    End listener(proposal(true, ours));
    End caller(proposal(false, theirs));
    EXPECT_THAT(listener.give(caller.give(listener.give())), IsEmpty());
    listener.expect(State::refused, cause);
  }
}

TEST(Handshake, RefusesItsOwnProofWhenThatIsSentBack) {
  End end(proposal(false, "key"));
  const auto challenge = end.give();
  EXPECT_THAT(end.give(end.give(challenge)), IsEmpty());
  end.expect(State::refused, "it has another key");
}

TEST(Handshake, RefusesTheProofOfAnEarlierHandshake) {
  End earlier(proposal(true, "key"));
  const auto sent = End(proposal(false, "key")).give(earlier.give());
  earlier.give(sent);
  earlier.expect(State::under_way);

  End later(proposal(true, "key"));
  later.give(sent);
  later.expect(State::refused, "it has another key");
}

TEST(Handshake, TakesNoSecondProofAfterAWrongOne) {
  End end(proposal(true, "key"));
  const auto proof = hmac("key", "connect" + end.take_challenge() + their_challenge);
  end.give(honest_frames[0] + frame(FrameKind::proof, std::string(32, 'x')));
  end.handshake.receive(frame(FrameKind::proof, proof).substr(0, header_size));
  end.handshake.receive(proof);
  end.expect(State::refused, "it has another key");
  EXPECT_THAT(end.give(), IsEmpty());
}

TEST(Handshake, RefusesAFrameThatIsRepeatedOrOutOfOrderByItsHeader) {
  std::vector frames(honest_frames.begin(), honest_frames.end());
  for (const auto kind : {FrameKind::tick, FrameKind::resume, FrameKind::goodbye}) {
    frames.push_back(frame(kind, "payload"));
  }
  for (const bool listens : {true, false}) {
    for (std::size_t step = 0; step < honest_frames.size(); ++step) {
      for (const auto& next : frames) {
        if (next != honest_frames.at(step)) {
          SCOPED_TRACE(testing::Message() << "kind " << int{next[4]} << " at step " << step);
          End end(proposal(listens));
          end.give_honest_frames(step);
          end.give(next);
          end.expect(State::refused, not_the_protocol);
          EXPECT_EQ(end.unread, next.substr(header_size));
        }
      }
    }
  }
}

TEST(Handshake, RefusesWhatIsMalformedAtEachStep) {
  auto no_step = spelt_terms;
  no_step[13] = '\0';
  auto unknown_timing = spelt_terms;
  unknown_timing[2] = '\2';
  constexpr std::string_view bad_terms = "its terms are malformed";
  const std::vector<std::tuple<std::size_t, std::string, std::string_view>> cases{
      {0, "GET / HTTP/1.1\r\n", not_the_protocol},
      {0, frame(FrameKind::challenge, std::string(31, 'c')), not_the_protocol},
      {1, frame(FrameKind::proof, "short"), not_the_protocol},
      {2, "ORRY\3\1\0\x10\0"s, not_the_protocol},  // One byte over the limit.
      {2, frame(FrameKind::terms, ""), bad_terms},
      {2, frame(FrameKind::terms, spelt_terms.substr(0, spelt_terms.size() - 1)), bad_terms},
      {2, frame(FrameKind::terms, spelt_terms + "x"), bad_terms},
      {2, frame(FrameKind::terms, no_step), bad_terms},
      {2, frame(FrameKind::terms, unknown_timing), bad_terms},
      {3, frame(FrameKind::verdict, ""), "its verdict is malformed"},
      {3, frame(FrameKind::verdict, "\0\0x"s), "its verdict is malformed"}};
  for (const auto& [step, bytes, cause] : cases) {
    SCOPED_TRACE(testing::PrintToString(bytes));
    End end(proposal(true));
    end.give_honest_frames(step);
    end.give(bytes);
    end.expect(State::refused, cause);
  }
}

TEST(Handshake, ObjectsToAnotherVersionWhateverFollowsItsNumber) {
  const auto cause = "one end speaks version 1 of the protocol and the other version 2"s;
  End end(proposal(true));
  end.give_honest_frames(2);
  EXPECT_EQ(end.give(frame(FrameKind::terms, "\2\0anything"s)),
            frame(FrameKind::verdict, std::string{static_cast<char>(cause.size()), '\0'} + cause));
  end.give(honest_frames[3]);
  end.expect(State::mismatched, cause);
}

TEST(Handshake, OfEndsThatDoNotFitTellsBothWhy) {
  const std::vector<std::pair<std::function<void(Proposal&)>, std::string>> cases{
      {[](auto& end) { end.terms.timing = LinkTiming::realtime; }, "the other timing: realtime"},
      {[](auto& end) { end.terms.transport = Transport::udp; }, "the other transport: udp"},
      {[](auto& end) { end.terms.start_time = SimTime(2s); }, "one end has the start time"},
      {[](auto& end) { end.terms.step = 300ns; }, "is not a whole multiple"},
      {[](auto& end) { end.needs[0].name = "A"; }, R"(does not send; did you mean "a"?)"},
      {[](auto& end) { end.needs[0].type = ValueType::integer; }, "as float but received as int"},
      {[](auto& end) { end.needs[0].unit = "mV"; }, R"(unit "V" but received in "mV")"},
      {[](auto& end) {
         end.terms.signals.resize(4100, {"b", ValueType::text});
       },
       "and tcp carries 1048576"}};
  for (const auto& [change, cause] : cases) {
    auto changed = proposal(false);
    change(changed);
    End one(proposal(true));
    End other(changed);
    shake_hands(one, other);
    for (const auto* end : {&one, &other}) {
      EXPECT_EQ(end->handshake.state(), State::mismatched) << cause;
      EXPECT_THAT(end->handshake.cause(), HasSubstr(cause));
    }
  }
}

TEST(Handshake, OfFreeRunningEndsAllowsOtherStartTimes) {
  auto early = proposal(true);
  auto late = proposal(false);
  early.terms.timing = late.terms.timing = LinkTiming::realtime;
  late.terms.start_time = SimTime(2s);
  End one(early);
  End other(late);
  shake_hands(one, other);
  one.expect(State::agreed);
  other.expect(State::agreed);
}

TEST(Handshake, MakesTheOtherEndsObjectionSafeToPrint) {
  End end(proposal(true));
  end.give_honest_frames(3);
  end.give(frame(FrameKind::verdict, "\3\0no\x1b"s));
  end.expect(State::mismatched, R"(no\x1b)");
}

TEST(Handshake, HasFiveSecondsInAllHoweverFarItHasCome) {
  for (std::size_t step = 0; step < honest_frames.size(); ++step) {
    End end(proposal(true));
    end.handshake.check_time(start + 5s - 1ns);
    end.give_honest_frames(step);
    end.expect(State::under_way);
    end.handshake.check_time(start + 5s);
    end.give(honest_frames.at(step));
    end.expect(State::refused, "it did not finish the handshake in time");
  }
}

TEST(Handshake, ThatIsOverDoesNotTimeOut) {
  End end(proposal(true));
  end.give_honest_frames(4);
  end.handshake.check_time(start + 1h);
  end.expect(State::agreed);
}

}  // namespace
}  // namespace orrery::peer
