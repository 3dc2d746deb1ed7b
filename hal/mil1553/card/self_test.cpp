#include "orrery/card/self_test.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery::mil1553 {
namespace {

using TestWords = std::vector<std::uint16_t>;

constexpr unsigned receiving_terminal = 10;
constexpr unsigned sending_terminal = 21;
constexpr unsigned absent_terminal = 30;
constexpr auto self_test_timeout = std::chrono::milliseconds(500);

struct TestCase {
  std::string_view name;
  Transfer transfer;
  TestWords expected;
  bool times_out = false;
};

/// Each bit alone, set and then clear.
std::array<std::uint16_t, max_data_words> walking_bits() {
  std::array<std::uint16_t, max_data_words> words{};
  for (unsigned bit = 0; bit < 16; ++bit) {
    words[bit] = static_cast<std::uint16_t>(1U << bit);
    words[bit + 16] = static_cast<std::uint16_t>(~words[bit]);
  }
  return words;
}

TestWords around_data(TestWords before, const TestWords& after = {}) {
  const auto data = walking_bits();
  before.insert(before.end(), data.begin(), data.end());
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

std::vector<TestCase> test_cases() {
  const auto data = walking_bits();
  const auto mode = [](unsigned address, bool transmit, ModeCode code) {
    return CommandWord::make(address, transmit, 0, static_cast<unsigned>(code));
  };
  const auto receive = CommandWord::make(receiving_terminal, false, 1, 32);
  const auto transmit = CommandWord::make(sending_terminal, true, 1, 32);
  const auto to_all = CommandWord::make(broadcast_address, false, 1, 32);
  const auto sync = mode(receiving_terminal, true, ModeCode::synchronise);
  const auto vector = mode(receiving_terminal, true, ModeCode::transmit_vector);
  const auto sync_data = mode(receiving_terminal, false, ModeCode::synchronise_with_data);
  const auto sync_all = mode(broadcast_address, true, ModeCode::synchronise);
  const auto sync_data_all = mode(broadcast_address, false, ModeCode::synchronise_with_data);
  const auto to_nobody = CommandWord::make(absent_terminal, true, 1, 1);
  constexpr std::uint16_t received = receiving_terminal << 11U;
  constexpr std::uint16_t sent = sending_terminal << 11U;
  return {
      {"BC to RT", {receive, {}, data}, around_data({receive.bits}, {received})},
      {"RT to BC", {transmit}, around_data({transmit.bits, sent})},
      {"RT to RT",
       {receive, transmit},
       around_data({receive.bits, transmit.bits, sent}, {received})},
      {"mode code", {sync}, {sync.bits, received}},
      {"mode code, word from RT", {vector}, {vector.bits, received, 0}},
      {"mode code, word to RT", {sync_data, {}, data}, {sync_data.bits, data[0], received}},
      {"broadcast", {to_all, {}, data}, around_data({to_all.bits})},
      {"broadcast from RT", {to_all, transmit}, around_data({to_all.bits, transmit.bits, sent})},
      {"broadcast mode code", {sync_all}, {sync_all.bits}},
      {"broadcast mode code, word", {sync_data_all, {}, data}, {sync_data_all.bits, data[0]}},
      {"time-out and retry", {to_nobody}, {to_nobody.bits}, true},
  };
}

std::string problem_with(const Message& message, const TestCase& test, Line line) {
  const auto words = std::span(message.words).first(message.size);
  if (!std::ranges::equal(words, test.expected)) {
    return fmt::format("the monitor saw {:04X} instead of {:04X}", fmt::join(words, " "),
                       fmt::join(test.expected, " "));
  }
  if (message.line != line) {
    return "the monitor saw it on the wrong line";
  }
  const int errors = test.times_out ? error_bit::message | error_bit::timeout : 0;
  if (message.errors != errors) {
    return fmt::format("the monitor's error bits are {:04X} instead of {:04X}", message.errors,
                       errors);
  }
  return {};
}

/// A card whose simulation time is the wall clock's.
class CardUnderTest {
 public:
  CardUnderTest(Card& card, Clock& clock) : card_(card), clock_(clock), start_(clock.now()) {}
  CardUnderTest(const CardUnderTest&) = delete;
  CardUnderTest& operator=(const CardUnderTest&) = delete;
  ~CardUnderTest() { card_.close(); }

  std::string problem_in(TestCase test, Line line) {
    test.transfer.line = line;
    test.transfer.retries = test.times_out ? 1 : 0;
    catch_up();
    if (const auto sent = card_.send({&test.transfer, 1}); !sent) {
      return printable(sent.error());
    }
    auto problem = await(test, line);
    if (test.times_out) {
      auto in_retry = await(test, other_than(line));
      return problem.empty() && !in_retry.empty() ? "in the retry, " + in_retry : problem;
    }
    return problem;
  }

 private:
  void catch_up() { card_.advance(SimTime(clock_.now() - start_)); }

  /// The timeout is counted in sleeps, so a host that stalls does not fail the card.
  std::string await(const TestCase& test, Line line) {
    constexpr auto pause = std::chrono::milliseconds(1);
    for (Duration waited{}; waited < self_test_timeout; waited += pause) {
      clock_.sleep_until(clock_.now() + pause);
      catch_up();
      const auto message = card_.collect();
      if (!message) {
        return printable(message.error());
      }
      if (*message) {
        return problem_with(**message, test, line);
      }
    }
    return "the monitor saw nothing";
  }

  Card& card_;
  Clock& clock_;
  MonotonicTime start_;
};

}  // namespace

Result<std::vector<SelfTestCheck>> self_test(Card& card, Clock& clock) {
  CardSetup setup{.queue_size = 16, .uses_internal_loop = true};
  setup.terminals[receiving_terminal].emplace();
  setup.terminals[sending_terminal].emplace();
  CardUnderTest tested(card, clock);
  if (auto ready = card.open(setup).and_then([&] { return card.enable(); }); !ready) {
    return failure(ready.error());
  }
  if (const auto loaded = card.load(sending_terminal, 1, walking_bits()); !loaded) {
    return failure(printable(loaded.error()), Blame::host);
  }
  std::vector<SelfTestCheck> checks;
  for (const auto line : {Line::a, Line::b}) {
    for (const auto& test : test_cases()) {
      checks.push_back({std::string(test.name), line, tested.problem_in(test, line)});
    }
  }
  return checks;
}

}  // namespace orrery::mil1553
