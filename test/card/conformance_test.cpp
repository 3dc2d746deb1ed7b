// What every card does. Words are spelt out from the standard's bit layouts: 2822 is RT 5, receive,
// subaddress 1, two words; 2C42 is RT 5, transmit, subaddress 2, two words; 2800 is RT 5's status.

#include "card_bench.hpp"
#include "orrery/card/plugin_card.hpp"
#include "orrery/mil1553/virtual_card.hpp"

namespace orrery::mil1553 {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint16_t timed_out = error_bit::message | error_bit::timeout;
constexpr std::uint32_t rt5 = 1U << 5U;
constexpr std::uint32_t rt6 = 1U << 6U;

class Conformance : public CardBench, public testing::WithParamInterface<std::string_view> {
 protected:
  Conformance() {
    if (GetParam() == "virtual") {
      card = std::make_unique<VirtualCard>();
    } else if (GetParam() == "plugin") {
      card = std::make_unique<PluginCard>(VIRTUAL_PLUGIN, PluginOptions());
    }
  }

  void fault_both_lines(const TerminalFault& fault) {
    ASSERT_TRUE(card->set_faults(5, {fault, fault}));
  }
};

INSTANTIATE_TEST_SUITE_P(Cards, Conformance, testing::Values("virtual", "aim", "plugin"),
                         [](const auto& one) { return std::string(one.param); });

TEST_P(Conformance, EachOfTheTenFormatsHasItsWordsAndItsLength) {
  struct Case {
    Format format;
    Transfer transfer;
    Words words;
    int responses;
    std::uint32_t takers;
  };
  using enum Format;
  const CommandWord from_6{0x3442};
  const std::vector<Case> cases{
      {bc_to_rt, {{0x2822}, {}, {1, 2}}, {0x2822, 1, 2, 0x2800}, 1, rt5},
      {rt_to_bc, {from_6}, {0x3442, 0x3000, 7, 8}, 1, rt6},
      {rt_to_rt, {{0x2822}, from_6}, {0x2822, 0x3442, 0x3000, 7, 8, 0x2800}, 2, rt5 | rt6},
      {mode, {{0x2C01}}, {0x2C01, 0x2800}, 1, rt5},
      {mode_transmit, {{0x2FF0}}, {0x2FF0, 0x2800, 0xBEEF}, 1, rt5},
      {mode_receive, {{0x2811}, {}, {9}}, {0x2811, 9, 0x2800}, 1, rt5},
      {broadcast, {{0xF822}, {}, {1, 2}}, {0xF822, 1, 2}, 0, rt5 | rt6},
      {broadcast_rt_to_rt, {{0xF822}, from_6}, {0xF822, 0x3442, 0x3000, 7, 8}, 1, rt5 | rt6},
      {broadcast_mode, {{0xFC01}}, {0xFC01}, 0, rt5 | rt6},
      {broadcast_mode_receive, {{0xF811}, {}, {9}}, {0xF811, 9}, 0, rt5 | rt6},
  };
  setup.timing.response = 5250ns;
  start();
  ASSERT_TRUE(card->load(6, 2, Words{7, 8}));
  ASSERT_TRUE(card->set_status(5, 0, 0xBEEF));
  for (const auto line : {Line::a, Line::b}) {
    for (auto [format, transfer, words, responses, takers] : cases) {
      SCOPED_TRACE(static_cast<int>(format));
      transfer.line = line;
      transfer.tag = 77;
      const auto sent_at = now;
      const auto message = once(transfer);
      EXPECT_EQ(words_of(message), words);
      EXPECT_EQ(message.format(), format);
      EXPECT_EQ(message.time, sent_at);
      EXPECT_EQ(message.end - message.time, std::ssize(words) * 20us + responses * (5250ns - 2us));
      EXPECT_THAT(message.response_times,
                  ElementsAre(responses > 0 ? 5250ns : 0ns, responses > 1 ? 5250ns : 0ns));
      EXPECT_EQ(message.line, line);
      EXPECT_EQ(message.errors, 0);
      EXPECT_EQ(message.taken_by, takers);
      EXPECT_EQ(message.tag, 77U);
    }
  }
}

TEST_P(Conformance, ACountOfZeroIsThirtyTwoWordsAndWhatWasNotLoadedIsZero) {
  start();
  Words expected(33);
  expected[0] = 0x2800;
  EXPECT_EQ(answer(0x2C40), expected);
  ASSERT_TRUE(card->load(5, 2, Words(32, 0xFFFF)));
  ASSERT_TRUE(card->load(5, 2, Words{4}));
  expected[1] = 4;
  EXPECT_EQ(answer(0x2C40), expected);
}

TEST_P(Conformance, ATerminalSendsItsLatestLoad) {
  start();
  for (std::uint16_t value = 1; value < 10; ++value) {
    ASSERT_TRUE(card->load(5, 2, Words{value, value}));
    EXPECT_THAT(answer(0x2C42), ElementsAre(0x2800, value, value));
  }
}

TEST_P(Conformance, ALoadDoesNotChangeAMessageThatHasBegun) {
  start();
  ASSERT_TRUE(card->load(5, 2, Words{1, 1}));
  send({{{0x2C42}}});
  EXPECT_THAT(pass(50us), IsEmpty());
  ASSERT_TRUE(card->load(5, 2, Words{2, 2}));
  EXPECT_THAT(pass(1ms).at(0).data(), ElementsAre(1, 1));
}

TEST_P(Conformance, SilenceOnLineATimesOutAndTheRetryIsOnB) {
  start();
  ASSERT_TRUE(card->set_faults(5, {{{.is_silent = true}, {}}}));
  const auto messages = attempts({.command = {0x2822}, .data = {1, 2}, .tag = 3});
  ASSERT_EQ(messages.size(), 2U);
  const auto &first = messages[0], &retry = messages[1];
  EXPECT_THAT(words_of(first), ElementsAre(0x2822, 1, 2));
  EXPECT_EQ(first.errors, timed_out);
  EXPECT_EQ(first.end - first.time, 3 * 20us + 14us - 2us);
  EXPECT_EQ(first.taken_by, 0U);
  EXPECT_FALSE(first.is_last_attempt);
  EXPECT_THAT(words_of(retry), ElementsAre(0x2822, 1, 2, 0x2800));
  EXPECT_GE(retry.time - first.end, 4us - 2us);
  EXPECT_EQ(std::tuple(retry.line, retry.attempt, retry.is_last_attempt, retry.tag, retry.taken_by),
            std::tuple(Line::b, 1, true, 3, rt5));

  ASSERT_TRUE(card->set_faults(5, {}));
  EXPECT_EQ(attempts({{0x2822}}).at(0).errors, 0);
}

TEST_P(Conformance, AnAbsentOrSilentTerminalTimesOutOnBothLines) {
  start();
  fault_both_lines({.is_silent = true});
  for (const CommandWord command : {CommandWord{0x2C42}, CommandWord{0x3C42}}) {
    const auto messages = attempts({.command = command, .line = Line::b});
    ASSERT_EQ(messages.size(), 2U);
    EXPECT_EQ(std::pair(messages[0].line, messages[1].line), std::pair(Line::b, Line::a));
    EXPECT_EQ(messages[1].errors, timed_out);
    EXPECT_TRUE(messages[1].is_last_attempt);
  }
  EXPECT_EQ(once({{0xF822}}).taken_by, rt6);
}

TEST_P(Conformance, AnAnswerCountsUpToTheTimeOutAndNoLater) {
  start();
  fault_both_lines({.response = 14us});
  const auto just = once({{0x2822}});
  EXPECT_EQ(just.errors, 0);
  EXPECT_EQ(just.response_times[0], 14us);
  fault_both_lines({.response = 14250ns});
  const auto late = once({{0x2822}});
  EXPECT_EQ(late.errors, timed_out);
  EXPECT_EQ(late.taken_by, rt5);
}

TEST_P(Conformance, ABusyTerminalGivesItsStatusAndMovesNoData) {
  start();
  fault_both_lines({.is_busy = true});
  EXPECT_THAT(answer(0x2C42), ElementsAre(0x2808));
  const auto messages = attempts({{0x2822}});
  ASSERT_EQ(messages.size(), 1U);
  EXPECT_EQ(messages[0].status(), 0x2808);
  EXPECT_EQ(messages[0].taken_by, 0U);
}

TEST_P(Conformance, BadParityIsAnInvalidWordUntilItIsCleared) {
  start();
  ASSERT_TRUE(card->load(5, 2, Words{1, 2}));
  fault_both_lines({.has_bad_parity = true});
  const auto messages = attempts({{0x2C42}});
  ASSERT_EQ(messages.size(), 2U);
  EXPECT_EQ(messages[0].errors, error_bit::message | error_bit::invalid_word);
  fault_both_lines({});
  EXPECT_EQ(once({{0x2C42}}).errors, 0);
  EXPECT_THAT(answer(0x2C42), ElementsAre(0x2800, 1, 2));
}

TEST_P(Conformance, AWrongWordCountChangesWhatIsSentAndSpoilsWhatIsReceived) {
  start();
  for (const std::int8_t extra : std::array<std::int8_t, 2>{1, -1}) {
    fault_both_lines({.extra_words = extra});
    const auto sent = once({{0x2C42}});
    EXPECT_EQ(std::ssize(sent.data()), 2 + extra);
    EXPECT_EQ(sent.errors, error_bit::message | error_bit::word_count);
    const auto received = once({{0x2822}});
    EXPECT_EQ(received.errors & timed_out, timed_out);
    EXPECT_EQ(received.taken_by, 0U);
  }
}

TEST_P(Conformance, AFaultIsMadeOrRefusedButNeverIgnored) {
  start();
  const auto healthy = once({{0x2C42}});
  for (const TerminalFault& fault : std::vector<TerminalFault>{{.is_busy = true},
                                                               {.has_bad_parity = true},
                                                               {.is_garbled = true},
                                                               {.extra_words = 3},
                                                               {.response = 9100ns},
                                                               {.response = 1ms}}) {
    for (const auto& faults : {TerminalFaults{fault, {}}, TerminalFaults{fault, fault}}) {
      const bool is_made = card->set_faults(5, faults).has_value();
      EXPECT_EQ(card->can_make(faults).has_value(), is_made);
      const auto message = once({{0x2C42}});
      EXPECT_EQ(message.errors != 0 || message.end - message.time != healthy.end - healthy.time,
                is_made);
      fault_both_lines({});
    }
  }
}

TEST_P(Conformance, AnIllegalCommandGetsMessageErrorAndNoData) {
  setup.terminals[5] = {.receives = 1U << 1U, .transmits = 1U << 2U};
  start();
  EXPECT_THAT(answer(0x2C62), ElementsAre(0x2C00));
  EXPECT_THAT(answer(0x2C09), ElementsAre(0x2C00));  // A reserved mode code.
  const auto message = once({{0x2841}});
  EXPECT_EQ(message.status(), 0x2C00);
  EXPECT_EQ(message.taken_by, 0U);
  EXPECT_EQ(once({{0xF841}}).taken_by, rt6);
  EXPECT_THAT(answer(0x2C41), ElementsAre(0x2800, 0));
}

TEST_P(Conformance, StatusAndLastCommandReportOnTheMessageBefore) {
  start();
  once({{0xF822}});
  EXPECT_THAT(answer(0x2C12), ElementsAre(0x2810, 0xF822));
  EXPECT_THAT(answer(0x2C02), ElementsAre(0x2810));
  EXPECT_THAT(answer(0x2C12), ElementsAre(0x2810, 0x2C02));
  EXPECT_THAT(answer(0x2C01), ElementsAre(0x2800));
}

TEST_P(Conformance, TheSubsystemsFlagsAreInTheStatusAndControlIsAcceptedOnlyWhenOffered) {
  open();
  ASSERT_TRUE(card->set_status(5, 0x0107, 0));
  or_throw(card->enable());
  EXPECT_THAT(answer(0x2C01), ElementsAre(0x2905));
  EXPECT_THAT(answer(0x2C00), ElementsAre(0x2907));
}

TEST_P(Conformance, ShutdownSilencesTheOtherLineUntilOverrideOrReset) {
  start();
  for (const std::uint16_t remedy : Words{0x2C05, 0x2C08}) {
    EXPECT_THAT(answer(0x2C04), ElementsAre(0x2800));
    EXPECT_THAT(answer(0x2C01, Line::b), IsEmpty());
    EXPECT_THAT(answer(remedy), ElementsAre(0x2800));
    EXPECT_THAT(answer(0x2C01, Line::b), ElementsAre(0x2800));
  }
}

TEST_P(Conformance, FramesKeepTheirOrderTheirGapsAndTheirOffsets) {
  start();
  const auto began = now;
  send({{.command = {0x2822}, .tag = 1},
        {.command = {0xFC01}, .tag = 2},
        {.command = {0x2822}, .tag = 3},
        {.command = {0x2822}, .offset = 40ms, .tag = 4}});
  send({{.command = {0x2822}, .tag = 5}});
  auto messages = pass(41ms);
  std::ranges::copy(pass(1ms), std::back_inserter(messages));
  ASSERT_EQ(messages.size(), 5U);
  for (std::size_t index = 1; index < messages.size(); ++index) {
    EXPECT_EQ(messages[index].tag, index + 1);
    EXPECT_GE(messages[index].time - messages[index - 1].end, 4us - 2us);
  }
  EXPECT_EQ(messages[3].time, began + 40ms);
}

TEST_P(Conformance, ALongFrameArrivesWholeAndOneTooLongIsRefusedWhole) {
  start();
  std::vector<Transfer> frame;
  for (std::uint16_t index = 0; index < 1025; ++index) {
    frame.push_back({.command = {0x2821}, .data = {index}, .tag = index});
  }
  EXPECT_FALSE(card->send(frame));
  frame.resize(600);
  send(frame);
  std::uint16_t seen = 0;
  for (int step = 0; step < 5; ++step) {
    for (const auto& message : pass(20ms)) {
      ASSERT_EQ(std::pair(message.tag, message.data()[0]), std::pair(std::uint32_t{seen}, seen));
      ++seen;
    }
  }
  EXPECT_EQ(seen, 600);
}

TEST_P(Conformance, NothingIsSentBeforeEnableOrAfterDisable) {
  const Transfer transfer{{0x2822}};
  open();
  EXPECT_FALSE(card->send({&transfer, 1}));
  EXPECT_THAT(pass(1ms), IsEmpty());

  or_throw(card->enable());
  send({transfer, {.command = {0x2822}, .offset = 5ms}});
  send({transfer});
  EXPECT_EQ(pass(1ms).size(), 1U);
  card->disable();
  EXPECT_FALSE(card->send({&transfer, 1}));
  EXPECT_THAT(pass(1ms), IsEmpty());

  or_throw(card->enable());
  EXPECT_THAT(pass(10ms), IsEmpty());
  EXPECT_EQ(once(transfer).errors, 0);
}

TEST_P(Conformance, ARecordingIsPlayedAsItIsOrRefused) {
  start();
  const Message recorded{.time = now + 100us,
                         .response_times = {5us},
                         .line = Line::b,
                         .size = 3,
                         .words = {0x2821, 9, 0x2801}};
  if (!card->play(recorded)) {
    EXPECT_EQ(GetParam(), "aim");
    EXPECT_THAT(pass(1ms), IsEmpty());
    return;
  }
  const auto message = pass(1ms).at(0);
  EXPECT_EQ(words_of(message), words_of(recorded));
  EXPECT_EQ(std::tuple(message.time, message.end, message.line, message.taken_by),
            std::tuple(recorded.time, recorded.time + 63us, Line::b, rt5));
}

TEST_P(Conformance, WhatMakesNoSenseIsRefused) {
  EXPECT_FALSE(card->enable());
  EXPECT_FALSE(card->load(5, 1, {}));
  EXPECT_FALSE(card->open({.timing = {.response = 20us}}));
  start();
  EXPECT_FALSE(card->load(7, 1, {}));
  EXPECT_FALSE(card->load(31, 1, {}));
  EXPECT_FALSE(card->load(5, 0, {}));
  EXPECT_FALSE(card->load(5, 31, {}));
  EXPECT_FALSE(card->load(5, 1, Words(33)));
  EXPECT_FALSE(card->set_status(7, 0, 0));
  EXPECT_FALSE(card->set_faults(99, {}));
  EXPECT_FALSE(card->set_faults(5, {{{.response = 1us}, {.response = 1us}}}));
  const Transfer to_itself{{0x2822}, CommandWord{0x2C42}};
  EXPECT_FALSE(card->send({&to_itself, 1}));

  setup.is_controller = false;
  start();
  const Transfer proper{{0x2822}};
  EXPECT_EQ(card->send({&proper, 1}).error(), "the card is not the bus controller");
}

TEST_P(Conformance, MessagesThatAreNotCollectedInTimeAreReportedAsLost) {
  setup.queue_size = 2;
  start();
  for (int frame = 0; frame < 3; ++frame) {
    send({{{0x2822}}, {{0x2822}}});
    standin.elapse(1ms);
    card->advance(now += 1ms);
  }
  EXPECT_THAT(std::string(card->collect().error()), testing::HasSubstr("dropped"));
  EXPECT_EQ(pass(1ms).size(), 4U);
}

}  // namespace
}  // namespace orrery::mil1553
