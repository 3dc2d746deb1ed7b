#include "orrery/bus/card_responses.hpp"

#include <algorithm>

namespace orrery::mil1553 {
namespace {

/// A message is recorded as these numbers, and then its words. Run files depend on their order.
constexpr std::size_t numbers_in_a_message = 11;

class AbsentCard final : public Card {
 public:
  Result<> open(const CardSetup& /*setup*/) override { return {}; }
  Result<> enable() override { return {}; }
  void disable() noexcept override {}
  void close() noexcept override {}
  void advance(SimTime /*now*/) noexcept override {}
  Attempt<> load(unsigned /*address*/, unsigned /*subaddress*/,
                 std::span<const std::uint16_t> /*words*/) noexcept override {
    return {};
  }
  Attempt<> set_status(unsigned /*address*/, std::uint16_t /*flags*/,
                       std::uint16_t /*vector*/) noexcept override {
    return {};
  }
  Attempt<> set_faults(unsigned /*address*/, const TerminalFaults& /*faults*/) noexcept override {
    return {};
  }
  Attempt<> send(std::span<const Transfer> /*frame*/) noexcept override { return {}; }
  Attempt<> play(const Message& /*message*/) noexcept override { return {}; }
  Attempt<std::optional<Message>> collect() noexcept override { return std::nullopt; }
};

}  // namespace

CardResponses::CardResponses(Intake& intake, const std::string& bus_id)
    : source_("card of " + bus_id),
      message_(intake, "message"),
      leftover_(intake, "last message"),
      refusal_(intake, "refusal"),
      restart_(intake, "restart") {}

Attempt<> CardResponses::outcome(const Attempt<>& attempt) noexcept {
  if (const auto response = refusal_.ask(source_)) {
    return refusal(response->text);
  }
  if (!attempt) {
    refusal_.note(source_, {}, attempt.error());
  }
  return attempt;
}

void CardResponses::follow_restarts(SentTransfers& sent) noexcept {
  if (const auto response = restart_.ask(source_); response && !response->numbers.empty()) {
    sent.clear();
    sent.continue_after(static_cast<std::uint32_t>(response->numbers.front()));
  } else if (std::exchange(has_restarted_, false)) {
    restart_.note(source_, std::array{std::int64_t{sent.last_tag()}});
  }
}

const Message* CardResponses::note(Question& question, const Message* message) noexcept {
  if (message == nullptr) {
    return nullptr;
  }
  std::array<std::int64_t, numbers_in_a_message + Message::max_words> numbers{
      message->time.time_since_epoch().count(),
      message->end.time_since_epoch().count(),
      message->response_times[0].count(),
      message->response_times[1].count(),
      message->taken_by,
      message->tag,
      message->attempt,
      message->is_last_attempt ? 1 : 0,
      message->line == Line::b ? 1 : 0,
      message->is_rt_to_rt ? 1 : 0,
      message->errors};
  const auto size = std::min<std::size_t>(message->size, Message::max_words);
  std::copy_n(message->words.begin(), size, numbers.begin() + numbers_in_a_message);
  question.note(source_, std::span(numbers).first(numbers_in_a_message + size));
  return message;
}

const Message* CardResponses::recall(const std::optional<Response>& response) noexcept {
  const auto numbers = response ? response->numbers : std::span<const std::int64_t>();
  if (numbers.size() < numbers_in_a_message ||
      numbers.size() > numbers_in_a_message + Message::max_words) {
    return nullptr;
  }
  const auto words = numbers.subspan(numbers_in_a_message);
  recalled_ = {.time = SimTime(Duration(numbers[0])),
               .end = SimTime(Duration(numbers[1])),
               .response_times = {Duration(numbers[2]), Duration(numbers[3])},
               .taken_by = static_cast<std::uint32_t>(numbers[4]),
               .tag = static_cast<std::uint32_t>(numbers[5]),
               .attempt = static_cast<std::uint8_t>(numbers[6]),
               .is_last_attempt = numbers[7] != 0,
               .line = numbers[8] != 0 ? Line::b : Line::a,
               .is_rt_to_rt = numbers[9] != 0,
               .errors = static_cast<std::uint16_t>(numbers[10]),
               .size = static_cast<std::uint8_t>(words.size())};
  std::ranges::transform(words, recalled_.words.begin(),
                         [](std::int64_t word) { return static_cast<std::uint16_t>(word); });
  return &recalled_;
}

std::unique_ptr<Card> make_absent_card() {
  return std::make_unique<AbsentCard>();
}

}  // namespace orrery::mil1553
