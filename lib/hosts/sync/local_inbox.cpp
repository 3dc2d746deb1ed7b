#include "orrery/sync/local_inbox.hpp"

#include <sched.h>

namespace orrery::sync {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// A few round trips on one host.
constexpr Duration longest_yielding = 150us;

/// A yield that takes this long went to some other program, as the next ones would.
constexpr Duration time_slice = 1ms;
constexpr Duration crowded_spell = 20ms;

}  // namespace

void LocalInbox::deliver(std::uint64_t serial, std::int64_t tick,
                         std::span<const std::byte> payload) {
  const std::lock_guard lock(senders_);
  if (!is_closed_ && serial > newest_ && payload.size() <= SyncProtocol::max_payload) {
    newest_ = serial;
    mailbox_->post(Mailbox::sequence_of(serial), tick, payload);
  }
}

void LocalInbox::close() {
  const std::lock_guard lock(senders_);
  is_closed_ = true;
  mailbox_->close();
}

Receipt LocalInbox::await(std::optional<Mailbox::Sequence> wanted, Duration budget) noexcept {
  const auto never_dies = [] { return false; };  // The transport calls close() instead.
  const auto receipt = inbox_.await(wanted, never_dies, yield_while_empty(budget));
  taken_ += Mailbox::distance(Mailbox::sequence_of(taken_), inbox_.last());
  return receipt;
}

// The transport's thread needs a core to deliver on. Spinning may keep it from this one, and
// sleeping costs two wake-ups for each message. Yielding does neither, unless this is a real-time
// thread, which yields only to its equals.
Duration LocalInbox::yield_while_empty(Duration budget) noexcept {
  const auto start = steady_clock::now();
  if (budget <= Duration::zero() || start < crowded_until_ ||
      sched_getscheduler(0) != SCHED_OTHER) {
    return budget;
  }
  const Mailbox::State empty{inbox_.last()};
  Duration spent{};
  while (mailbox_->state() == empty && spent < std::min(budget, longest_yielding)) {
    sched_yield();
    spent = steady_clock::now() - start;
  }
  if (spent > time_slice) {
    crowded_until_ = start + spent + crowded_spell;
  }
  return budget - spent;
}

}  // namespace orrery::sync
