// What only the virtual card does. The rest is in the cards' conformance suite.

#include "orrery/mil1553/virtual_card.hpp"

#include <random>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>

#include "orrery/mil1553/timing.hpp"

namespace orrery::mil1553 {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using BusWords = std::vector<std::uint16_t>;

/// A controller and the terminals 5 and 6.
struct VirtualBench {
  VirtualBench() {
    CardSetup setup{.queue_size = 512};
    setup.terminals[5].emplace();
    setup.terminals[6].emplace();
    or_throw(card.open(setup));
    or_throw(card.enable());
  }

  std::vector<Message> pass(Duration duration) {
    card.advance(now += duration);
    std::vector<Message> messages;
    while (const auto message = card.collect().value()) {
      messages.push_back(*message);
    }
    return messages;
  }

  std::vector<Message> run(const std::vector<Transfer>& frame) {
    EXPECT_TRUE(card.send(frame));
    return pass(1s);
  }

  /// The words after the command.
  BusWords after(std::uint16_t command, Line line = Line::a, std::uint16_t word = 0) {
    const auto message =
        run({{.command = {command}, .data = {word}, .line = line, .retries = 0}}).at(0);
    return {message.words.begin() + 1, message.words.begin() + message.size};
  }

  VirtualCard card;
  SimTime now;
};

auto all_of(const std::vector<Message>& messages) {
  std::vector<std::tuple<SimTime, SimTime, Line, unsigned, unsigned, decltype(Message::words)>> all;
  all.reserve(messages.size());
  for (const auto& one : messages) {
    all.emplace_back(one.time, one.end, one.line, one.errors, one.taken_by, one.words);
  }
  return all;
}

/// Any command word at all to the terminals 5 to 7 or to all, with faults on one line.
void give_random_traffic(VirtualCard& card, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  std::vector<Transfer> frame;
  for (int index = 0; index < 100; ++index) {
    const unsigned address = std::array{5U, 6U, 7U, 31U}[below(4)];
    auto& transfer = frame.emplace_back(
        Transfer{.command = CommandWord::make(address, below(2) == 0, below(4), below(32)),
                 .data = {static_cast<std::uint16_t>(below(2))},
                 .line = static_cast<Line>(below(2)),
                 .retries = static_cast<std::uint8_t>(below(3)),
                 .offset = below(20'000) * 1us});
    if (address != 6 && below(4) == 0) {
      transfer.command = CommandWord::make(address, false, 1, below(32));
      transfer.transmit_command = CommandWord::make(6, true, 1, below(32));
    }
  }
  ASSERT_TRUE(card.load(6, 1, BusWords(32, 0x1234)));
  ASSERT_TRUE(card.set_faults(5 + below(2), {{{.has_bad_parity = below(2) == 0,
                                               .extra_words = static_cast<std::int8_t>(below(256))},
                                              {}}}));
  ASSERT_TRUE(card.send(frame));
}

TEST(VirtualCard, ARetryBeginsOneGapAfterTheTimeOut) {
  VirtualBench bench;
  ASSERT_TRUE(bench.card.set_faults(5, {{{.is_silent = true}, {}}}));
  const auto messages = bench.run({{{0x2822}}, {{0x3022}}});
  ASSERT_EQ(messages.size(), 3U);
  EXPECT_EQ(messages[1].time, SimTime(60us + 12us + 2us));
  EXPECT_EQ(messages[2].time, SimTime(74us + 86us + 2us));
}

TEST(VirtualCard, AMessageIsCollectedAtTheNanosecondOfItsEnd) {
  VirtualBench bench;
  const Transfer transfer{{0x2821}};
  ASSERT_TRUE(bench.card.send({&transfer, 1}));
  EXPECT_THAT(bench.pass(66us - 1ns), IsEmpty());
  EXPECT_EQ(bench.pass(1ns).size(), 1U);
}

TEST(VirtualCard, ALoadAtTheInstantWhenAMessageBeginsIsInIt) {
  VirtualBench bench;
  const Transfer transfer{.command = {0x2C41}, .offset = 1ms};
  ASSERT_TRUE(bench.card.send({&transfer, 1}));
  bench.pass(1ms);
  ASSERT_TRUE(bench.card.load(5, 2, BusWords{3}));
  EXPECT_THAT(bench.pass(1ms).at(0).data(), ElementsAre(3));
}

TEST(VirtualCard, RetriesAlternateBetweenTheLines) {
  std::vector<Line> lines;
  for (const auto& message : VirtualBench().run({{.command = {0x3C41}, .retries = 3}})) {
    lines.push_back(message.line);
  }
  EXPECT_THAT(lines, ElementsAre(Line::a, Line::b, Line::a, Line::b));
}

TEST(VirtualCard, ABadCountLatchesMessageErrorUntilTheNextCommand) {
  VirtualBench bench;
  ASSERT_TRUE(bench.card.set_faults(5, {{{.extra_words = 2}, {}}}));
  EXPECT_THAT(bench.after(0x2821, Line::a, 9), ElementsAre(9, 0, 0));
  EXPECT_THAT(bench.after(0x2C12, Line::b), ElementsAre(0x2C00, 0x2821));
  EXPECT_THAT(bench.after(0x2C02), ElementsAre(0x2C00));
  EXPECT_THAT(bench.after(0x2C01), ElementsAre(0x2800));
}

TEST(VirtualCard, AGarbledCommandLeavesNoTraceInTheTerminal) {
  VirtualBench bench;
  bench.after(0x2C01);
  ASSERT_TRUE(bench.card.set_faults(5, {{{.is_garbled = true}, {}}}));
  EXPECT_EQ(bench.run({{.command = {0x2821}, .retries = 0}}).at(0).errors,
            error_bit::message | error_bit::timeout | error_bit::invalid_word);
  EXPECT_THAT(bench.after(0x2C12, Line::b), ElementsAre(0x2800, 0x2C01));
}

TEST(VirtualCard, AReceiverWhoseSenderFailsDoesNotAnswerAndLatchesMessageError) {
  for (const auto& [fault, size] :
       std::vector<std::pair<TerminalFault, int>>{{{.is_silent = true}, 2},
                                                  {{.is_busy = true}, 3},
                                                  {{.has_bad_parity = true}, 5},
                                                  {{.extra_words = 1}, 6}}) {
    VirtualBench bench;
    ASSERT_TRUE(bench.card.set_faults(6, {{fault, {}}}));
    const auto message =
        bench.run({{.command = {0x2822}, .transmit_command = {{0x3442}}, .retries = 0}}).at(0);
    EXPECT_EQ(message.size, size);
    EXPECT_EQ(message.status(1), std::nullopt);
    EXPECT_EQ(message.taken_by & 1U << 5U, 0U);
    EXPECT_THAT(bench.after(0x2C02), ElementsAre(0x2C00));
  }
}

TEST(VirtualCard, TheTerminalFlagIsInhibitedUntilOverrideOrReset) {
  VirtualBench bench;
  ASSERT_TRUE(bench.card.set_status(5, status_bit::terminal_flag, 0));
  EXPECT_THAT(bench.after(0x2C06), ElementsAre(0x2800));
  EXPECT_THAT(bench.after(0x2C07), ElementsAre(0x2801));
  bench.after(0xFC06);
  EXPECT_THAT(bench.after(0x2C08), ElementsAre(0x2800));
  EXPECT_THAT(bench.after(0x2C01), ElementsAre(0x2801));
}

TEST(VirtualCard, ASelectedShutdownActsOnlyOnTheOtherLine) {
  VirtualBench bench;
  bench.after(0x2814, Line::a, 0);
  EXPECT_THAT(bench.after(0x2C01), ElementsAre(0x2800));
  bench.after(0x2814, Line::a, 1);
  EXPECT_THAT(bench.after(0x2C01, Line::b), IsEmpty());
  bench.after(0x2815, Line::a, 1);
  EXPECT_THAT(bench.after(0x2C01, Line::b), ElementsAre(0x2800));
}

TEST(VirtualCard, AModeCodeThatMayNotBeBroadcastIsIllegal) {
  for (const std::uint16_t command : BusWords{0xFC00, 0xFC02, 0xFC10, 0xFC12, 0xFC13}) {
    VirtualBench bench;
    EXPECT_THAT(bench.after(command), IsEmpty());
    EXPECT_THAT(bench.after(0x2C02), ElementsAre(0x2C10));
  }
}

TEST(VirtualCard, ARecordingWaitsUntilTheBusIsFree) {
  VirtualBench bench;
  ASSERT_TRUE(bench.card.play({.time = SimTime(10us), .size = 1, .words = {0xFC01}}));
  const auto messages = bench.run({{{0x2821}}});
  ASSERT_EQ(messages.size(), 2U);
  EXPECT_EQ(std::pair(messages[1].time, messages[1].end), std::pair(SimTime(68us), SimTime(88us)));
}

TEST(VirtualCard, TrafficIsTheSameInOneStepInManyAndAcrossARestore) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    VirtualBench whole;
    give_random_traffic(whole.card, seed);
    const auto expected = whole.pass(1s);
    ASSERT_GE(expected.size(), 100U);

    VirtualBench first;
    give_random_traffic(first.card, seed);
    std::vector<Message> messages;
    while (messages.size() < 50) {
      std::ranges::copy(first.pass(seed * 7001ns), std::back_inserter(messages));
    }
    StateArchive saved;
    first.card.transfer(saved);
    VirtualBench second;
    StateArchive restored(saved.bytes());
    second.card.transfer(restored);
    ASSERT_TRUE(restored.fitted());
    std::ranges::copy(second.pass(1s), std::back_inserter(messages));
    EXPECT_EQ(all_of(messages), all_of(expected)) << seed;
  }
}

TEST(Timing, AMessageLastsAsTheStandardSays) {
  const Timing timing;
  EXPECT_EQ(duration_of(Transfer{{0x2820}}, timing), 20us * (32 + 2) + 8us - 2us);
  EXPECT_EQ(duration_of(Transfer{{0x2822}, CommandWord{0x3442}}, timing), 20us * 6 + 2 * 6us);
  EXPECT_EQ(duration_of(Transfer{{0xFC01}}, timing), 20us);
}

TEST(Timing, TheWorstCaseIsReachedBySlowBadAnswers) {
  VirtualBench bench;
  const TerminalFault slow_and_bad{.has_bad_parity = true, .response = 14us};
  ASSERT_TRUE(bench.card.set_faults(5, {slow_and_bad, slow_and_bad}));
  const Transfer transfer{.command = {0x2C42}, .retries = 2};
  EXPECT_EQ(worst_duration_of(transfer, {}), 3 * (80us + 12us) + 2 * 2us);
  EXPECT_EQ(bench.run({transfer}).back().end, SimTime(worst_duration_of(transfer, {})));
  EXPECT_EQ(worst_duration_of(Transfer{{0xFC01}}, {}), 20us);
}

}  // namespace
}  // namespace orrery::mil1553
