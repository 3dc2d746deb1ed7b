#include "orrery/bus/sent_transfers.hpp"

#include <algorithm>

#include "orrery/mil1553/timing.hpp"

namespace orrery::mil1553 {
namespace {

/// Tags wrap around.
bool is_earlier_tag(std::uint32_t a, std::uint32_t b) {
  return static_cast<std::int32_t>(a - b) < 0;
}

}  // namespace

void SentTransfers::tag(std::span<Transfer> frame) noexcept {
  for (auto& transfer : frame) {
    last_tag_ = std::max(last_tag_ + 1, 1U);
    transfer.tag = last_tag_;
  }
}

void SentTransfers::add(std::span<const Transfer> frame, SimTime now, bool is_packed) noexcept {
  for (const auto& transfer : frame) {
    queue_.append() = {after(now, transfer.offset), duration_of(transfer, timing_), transfer.tag,
                       is_packed ? 1U : 0U};
  }
}

bool SentTransfers::note(const Message& message) noexcept {
  if (message.tag == 0) {
    return false;
  }
  while (!queue_.empty() && is_earlier_tag(queue_.front().tag, message.tag)) {
    queue_.pop();
  }
  if (queue_.empty() || queue_.front().tag != message.tag) {
    return false;
  }
  const auto sent = queue_.front();
  // Only its length is taken from the card, since a real card's clock is its own.
  free_at_ = after(std::max(free_at_, sent.earliest),
                   message.end - message.time + silence_of(timing_.gap));
  if (message.is_last_attempt) {
    queue_.pop();
  }
  return sent.is_packed != 0;
}

bool SentTransfers::contains(std::uint32_t tag) noexcept {
  return tag != 0 && !queue_.empty() && !is_earlier_tag(tag, queue_.front().tag);
}

SimTime SentTransfers::first_end() noexcept {
  return queue_.empty() ? never
                        : after(std::max(free_at_, queue_.front().earliest), queue_.front().length);
}

SimTime SentTransfers::last_end_before(SimTime limit) noexcept {
  auto last = never;
  auto free_at = free_at_;
  for (std::size_t index = 0; index < queue_.size(); ++index) {
    const auto end = after(std::max(free_at, queue_[index].earliest), queue_[index].length);
    if (end >= limit) {
      break;
    }
    last = end;
    free_at = after(end, silence_of(timing_.gap));
  }
  return last;
}

void SentTransfers::transfer(StateArchive& archive) {
  queue_.transfer(archive);
  archive(free_at_, last_tag_);
}

}  // namespace orrery::mil1553
