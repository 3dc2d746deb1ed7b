#pragma once

#include <memory>
#include <mutex>

#include "orrery/sync/inbox.hpp"

namespace orrery::sync {

/// Hands the latest message from a transport's threads to the one that waits, which takes no lock.
/// Messages that nobody waits for replace each other, so memory stays flat.
class LocalInbox {
 public:
  /// Drops a message that is too large, is not the newest, or comes after close().
  void deliver(std::uint64_t serial, std::int64_t tick, std::span<const std::byte> payload);

  void close();

  /// Waits for a new message: the `wanted` one, or else any.
  Receipt await(std::optional<Mailbox::Sequence> wanted, Duration budget) noexcept;

  /// The serial of the message that await() gave last.
  [[nodiscard]] std::uint64_t taken() const { return taken_; }

 private:
  /// Returns what is left of the budget.
  Duration yield_while_empty(Duration budget) noexcept;

  std::unique_ptr<Mailbox> mailbox_ = std::make_unique<Mailbox>();

  std::mutex senders_;
  std::uint64_t newest_ = 0;
  bool is_closed_ = false;

  Inbox inbox_{*mailbox_};
  std::uint64_t taken_ = 0;
  MonotonicTime crowded_until_{};
};

}  // namespace orrery::sync
