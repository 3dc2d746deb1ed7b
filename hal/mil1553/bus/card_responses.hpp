#pragma once

#include <memory>
#include <string>

#include "orrery/bus/sent_transfers.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/intake.hpp"

namespace orrery::mil1553 {

/// All that a bus learns from a real card, as inputs of the run. In a replay, the recording
/// answers and the card is not asked.
class CardResponses {
 public:
  CardResponses(Intake& intake, const std::string& bus_id);

  /// What `next()` gives: a message that lasts until the next call, null, or an Interruption.
  template <class Next>
  const Message* message(Next next) {
    if (const auto response = message_.ask(source_); message_.is_replayed()) {
      if (response && response->numbers.empty()) {
        throw Interruption(std::string(response->text));
      }
      return recall(response);
    }
    try {
      return note(message_, next());
    } catch (const Cancellation&) {
      throw;  // The stop is an input of its own.
    } catch (const Interruption& loss) {
      message_.note(source_, {}, loss.what());
      throw;
    }
  }

  /// The same when the run is ending, and `next()` does not throw.
  template <class Next>
  const Message* leftover(Next next) noexcept {
    const auto response = leftover_.ask(source_);
    return leftover_.is_replayed() ? recall(response) : note(leftover_, next());
  }

  /// Whether the card has done as it was told. A refusal lasts until the next call.
  Attempt<> outcome(const Attempt<>& attempt) noexcept;

  /// The card has dropped what it had to send, as it does when it is armed or made safe.
  void note_restart() noexcept { has_restarted_ = true; }

  /// Comes before each look at `sent`, so that a replay sees it restarted where the run did.
  void follow_restarts(SentTransfers& sent) noexcept;

 private:
  const Message* note(Question& question, const Message* message) noexcept;
  const Message* recall(const std::optional<Response>& response) noexcept;

  std::string source_;
  Question message_;
  Question leftover_;
  Question refusal_;
  Question restart_;
  Message recalled_;
  bool has_restarted_ = false;
};

/// What a replay has in the place of a real card. It does nothing, and refuses nothing.
std::unique_ptr<Card> make_absent_card();

}  // namespace orrery::mil1553
