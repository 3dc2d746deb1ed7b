#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "orrery/sync/mailbox.hpp"

namespace orrery::sync {

/// The receiving end of a mailbox.
class Inbox {
 public:
  explicit Inbox(Mailbox& mailbox) : mailbox_(mailbox) {}

  /// Waits for a new message: the `wanted` one, or else any.
  template <class IsSenderDead>
  Receipt await(std::optional<Mailbox::Sequence> wanted, IsSenderDead is_sender_dead,
                Duration budget) noexcept {
    bool is_dead = false;
    bool is_late = false;
    // Each verdict follows a fresh look at the mailbox, so last words come ahead of `gone`.
    while (true) {
      const auto state = mailbox_.state();
      if (state.sequence != last_ && (!wanted || state.sequence == *wanted)) {
        if (const auto receipt = mailbox_.read(state.sequence, *buffer_)) {
          last_ = state.sequence;
          return *receipt;
        }
      }
      if (state.is_closed || is_dead) {
        return {Receipt::Status::gone};
      }
      if (is_late) {
        return {Receipt::Status::pending};
      }
      const auto slice = std::min(budget, liveness_period);
      if (!mailbox_.wait_for_change(state, slice)) {
        budget -= slice;
        is_late = budget == Duration::zero();
        is_dead = is_sender_dead();
      }
    }
  }

  [[nodiscard]] Mailbox::Sequence last() const { return last_; }

 private:
  /// A sender that is killed wakes nobody, so the receiver asks after it this often.
  static constexpr Duration liveness_period = std::chrono::milliseconds(10);

  Mailbox& mailbox_;
  Mailbox::Sequence last_{};
  std::unique_ptr<Mailbox::Buffer> buffer_ = std::make_unique<Mailbox::Buffer>();
};

}  // namespace orrery::sync
