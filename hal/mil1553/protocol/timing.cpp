#include "orrery/mil1553/timing.hpp"

#include <algorithm>

namespace orrery::mil1553 {
namespace {

int statuses_in(const Transfer& transfer) {
  return (transfer.transmit_command ? 1 : 0) + (transfer.command.is_broadcast() ? 0 : 1);
}

Duration attempt_duration(const Transfer& transfer, Duration response) {
  const auto commands = transfer.transmit_command ? 2 : 1;
  const auto data = transfer.transmit_command.value_or(transfer.command).data_words();
  return (commands + data) * word_time + statuses_in(transfer) * (silence_of(response) + word_time);
}

}  // namespace

Duration duration_of(const Transfer& transfer, const Timing& timing) noexcept {
  return attempt_duration(transfer, timing.response);
}

Duration worst_duration_of(const Transfer& transfer, const Timing& timing) noexcept {
  const auto attempt = attempt_duration(transfer, timing.timeout);
  const int retries = statuses_in(transfer) > 0 ? transfer.retries : 0;
  return attempt + retries * (silence_of(timing.gap) + attempt);
}

Duration duration_of(const Message& message) noexcept {
  if (message.end > message.time) {
    return message.end - message.time;
  }
  auto duration = message.size * word_time;
  for (const auto response : message.response_times) {
    duration += std::max(silence_of(response), Duration::zero());
  }
  return duration;
}

}  // namespace orrery::mil1553
