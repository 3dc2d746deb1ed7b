#include "orrery/card/aim_monitor.hpp"

#include <algorithm>
#include <utility>

#include "orrery/mil1553/timing.hpp"

namespace orrery::mil1553::aim {
namespace {

constexpr std::size_t entries_per_read = 16'384;

constexpr U32 bit_field(U32 entry, unsigned lowest, unsigned width) {
  return entry >> lowest & ((1U << width) - 1);
}

constexpr U32 entry_kind(U32 entry) {
  return entry >> 28U;
}

Duration time_of_year(const IrigTime& time) {
  using namespace std::chrono;
  return days(time.day) + hours(time.hour) + minutes(time.minute) + seconds(time.second) +
         microseconds(time.microsecond);
}

U16 chapter10_errors(U32 flags) {
  constexpr std::array<std::pair<U32, U16>, 5> meanings{{
      {error_flag::no_response, error_bit::timeout},
      {error_flag::invalid_word, error_bit::invalid_word},
      {error_flag::sync, error_bit::sync},
      {error_flag::format, error_bit::format},
      {error_flag::too_many_words | error_flag::too_few_words, error_bit::word_count},
  }};
  unsigned errors = 0;
  for (const auto& [flag, error] : meanings) {
    errors |= (flags & flag) != 0 ? unsigned{error} | error_bit::message : 0U;
  }
  return static_cast<U16>(errors);
}

}  // namespace

Monitor::Monitor(Channel& channel, Duration timeout)
    : channel_(channel), timeout_(timeout), entries_(entries_per_read) {
  CaptureSetup capture{capture_continuously};
  U32 size = 0;
  channel_.call(&Library::init_monitor, 0);
  channel_.call(&Library::set_capture, 0, &capture);
  channel_.call(&Library::start_monitor, 0);
  channel_.call(&Library::open_queue, channel_.number() - 1, &size);
  channel_.call(&Library::control_queue, channel_.number() - 1, start_queue);
}

Monitor::~Monitor() {
  channel_.insist(&Library::halt_monitor, 0);
  channel_.insist(&Library::control_queue, channel_.number() - 1, stop_queue);
  channel_.insist(&Library::close_queue, channel_.number() - 1);
}

Duration Monitor::read_clock() noexcept {
  IrigTime time{};
  channel_.call(&Library::read_time, &time);
  return time_of_year(time);
}

std::optional<Monitor::Seen> Monitor::next() noexcept {
  // The card hands over only whole messages, so one ends where the next begins or the queue does.
  while (decoded_ < fetched_ || fetch()) {
    const auto entry = entries_[decoded_];
    if (entry_kind(entry) == entry::time_high) {
      if (auto seen = finish()) {
        return seen;
      }
      begun_ = Seen();
    }
    if (begun_) {
      decode(entry);
    }
    ++decoded_;
  }
  return finish();
}

bool Monitor::take_overflow() noexcept {
  return std::exchange(has_overflowed_, false);
}

bool Monitor::fetch() noexcept {
  QueueRead request{channel_.number() - 1, entries_.data(), entries_per_read * sizeof(U32)};
  QueueStatus status{};
  // On most boards the driver fills the queue, and by itself only every 50 ms.
  channel_.call(&Library::control_queue, channel_.number() - 1, flush_queue);
  channel_.call(&Library::read_queue, &request, &status);
  has_overflowed_ = has_overflowed_ || (status.flags & queue_trouble) != 0;
  decoded_ = 0;
  fetched_ = std::min(status.bytes_read / sizeof(U32), entries_per_read);
  return fetched_ > 0;
}

void Monitor::decode(U32 entry) noexcept {
  switch (entry_kind(entry)) {
    case entry::time_high:
      begun_->time += time_of_year({.day = bit_field(entry, 11, 9),
                                    .hour = bit_field(entry, 6, 5),
                                    .minute = bit_field(entry, 0, 6)});
      break;
    case entry::time_low:
      begun_->time +=
          time_of_year({.second = bit_field(entry, 20, 6), .microsecond = bit_field(entry, 0, 20)});
      break;
    case entry::error:
      begun_->message.errors |= chapter10_errors(entry);
      break;
    default:
      if (entry_kind(entry) >= entry::command) {
        decode_word(entry);
      }
  }
}

void Monitor::decode_word(U32 entry) noexcept {
  auto& message = begun_->message;
  const auto kind = entry_kind(entry) & ~entry::on_line_b;
  const auto gap = bit_field(entry, 16, 9) * time_step;
  if (message.size == 0) {
    message.line = (entry_kind(entry) & entry::on_line_b) != 0 ? Line::b : Line::a;
  } else {
    begun_->duration += std::max(silence_of(gap), Duration::zero());
  }
  begun_->duration += word_time;
  if (kind == entry::second_command) {
    message.is_rt_to_rt = true;
  } else if (kind == entry::status) {
    message.response_times[message.response_times[0] == Duration::zero() ? 0 : 1] = gap;
  }
  if (message.size < Message::max_words) {
    message.words[message.size++] = static_cast<U16>(entry);
  }
}

std::optional<Monitor::Seen> Monitor::finish() noexcept {
  auto seen = std::exchange(begun_, std::nullopt);
  if (!seen || seen->message.size == 0) {
    return std::nullopt;
  }
  if ((seen->message.errors & error_bit::timeout) != 0) {
    seen->duration += silence_of(timeout_);
  }
  return seen;
}

}  // namespace orrery::mil1553::aim
