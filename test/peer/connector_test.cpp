#include "orrery/peer/connector.hpp"

#include <atomic>

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <poll.h>

namespace orrery::peer {
namespace {

using namespace std::chrono_literals;

/// A connector on a loopback port, whose clock the test moves. The test is the other end.
class Connecting : public testing::Test {
 protected:
  Connecting() {
    // The port stays bound, so no other test gets it. Both sockets reuse it, and only one listens.
    constexpr int on = 1;
    setsockopt(port.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    EXPECT_EQ(bind(port.get(), address.get(), address.size), 0);
    getsockname(port.get(), address.get(), &address.size);
  }

  static Descriptor new_socket() { return Descriptor(socket(AF_INET, SOCK_STREAM, 0)); }

  void start(bool listens) {
    ours.listens = listens;
    if (!listens) {
      listen(port.get(), 4);
    }
    const auto number = ntohs(reinterpret_cast<const sockaddr_in*>(address.get())->sin_port);
    ASSERT_TRUE(connector.add({"127.0.0.1", number}, ours, slot));
    connector.start();
  }

  Descriptor dial() {
    auto stream = new_socket();
    EXPECT_EQ(connect(stream.get(), address.get(), address.size), 0);
    return stream;
  }

  Descriptor answer() { return Descriptor(accept(port.get(), nullptr, nullptr)); }

  /// Shorter once the connector has closed its end.
  static std::string read(const Descriptor& stream, std::size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(recv(stream.get(), bytes.data(), size, MSG_WAITALL), 0));
    return bytes;
  }

  static void await_challenge(const Descriptor& stream) { read(stream, header_size + 32); }
  static bool is_closed(const Descriptor& stream) { return read(stream, 1).empty(); }

  static Handshake::State shake_hands(const Descriptor& stream, const Proposal& theirs) {
    Handshake handshake(theirs, {});
    while (stream.write_all(handshake.take_output()) && handshake.wanted() > 0) {
      handshake.receive(read(stream, handshake.wanted()));
    }
    return handshake.state();
  }

  /// Until the connector has looked at its deadlines, at the present time, from start to end.
  void await_poll() {
    for (int left = 3; left > 0; --left) {
      readings.wait(readings.load());
    }
  }

  void await_connection() {
    while (!slot.is_lent()) {
      await_poll();
    }
  }

  SocketAddress address = resolve({"127.0.0.1", 0}).value();
  Descriptor port = new_socket();
  Proposal ours{.terms = {.step = 10ms}};
  ConnectionSlot slot;
  std::atomic<Duration> elapsed{};
  std::atomic<int> readings{0};
  Connector connector{[this] {
    const auto now = MonotonicTime(elapsed.load());
    ++readings;
    readings.notify_all();
    return now;
  }};
};

TEST_F(Connecting, ASilentCallerIsDroppedAfterFiveSeconds) {
  start(true);
  const auto silent = dial();
  await_challenge(silent);
  elapsed = 5s - 1ns;
  await_poll();
  EXPECT_EQ(slot.refusals, 0);
  elapsed = 5s;
  EXPECT_TRUE(is_closed(silent));
  EXPECT_EQ(slot.refusals, 1);
  EXPECT_EQ(slot.first_refusal.get(), "it did not finish the handshake in time");
}

TEST_F(Connecting, SilentCallersCannotKeepThePeerOut) {
  start(true);
  std::vector<Descriptor> silent;
  while (silent.size() < 20) {
    await_challenge(silent.emplace_back(dial()));
  }
  EXPECT_EQ(shake_hands(dial(), {.terms = ours.terms}), Handshake::State::agreed);
  for (const auto& stream : silent) {
    EXPECT_TRUE(is_closed(stream));
  }
  EXPECT_TRUE(slot.is_lent());
  EXPECT_EQ(slot.refusals, 20);
}

TEST_F(Connecting, ASecondCallerIsRefusedUntilTheConnectionIsGivenBack) {
  start(true);
  const auto first = dial();
  shake_hands(first, {.terms = ours.terms});
  await_connection();
  EXPECT_TRUE(is_closed(dial()));
  EXPECT_EQ(slot.first_refusal.get(), "the peer is connected already");

  slot.give_back();
  EXPECT_TRUE(is_closed(first));
  EXPECT_EQ(shake_hands(dial(), {.terms = ours.terms}), Handshake::State::agreed);
}

TEST_F(Connecting, AMismatchIsReportedAndDialledAgainAfterHalfASecond) {
  start(false);
  const auto first = answer();
  shake_hands(first, {.listens = true, .terms = {.step = 15ms}});
  EXPECT_TRUE(is_closed(first));
  EXPECT_EQ(slot.mismatch.get(), "the step 0.015 s is not a whole multiple of the step 0.01 s");
  EXPECT_EQ(slot.refusals, 0);

  elapsed = 500ms - 1ns;
  await_poll();
  pollfd callers{.fd = port.get(), .events = POLLIN};
  EXPECT_EQ(poll(&callers, 1, 0), 0);
  elapsed = 500ms;
  EXPECT_EQ(shake_hands(answer(), {.listens = true, .terms = ours.terms}),
            Handshake::State::agreed);
  await_connection();
}

}  // namespace
}  // namespace orrery::peer
