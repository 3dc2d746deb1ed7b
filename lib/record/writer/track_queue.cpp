#include "orrery/writer/track_queue.hpp"

namespace orrery {

std::size_t rows_of_a_queue(const Journal& journal, std::int64_t every, std::size_t width) {
  // Flat out, a queue has to last while the journal thread wakes, or compresses a block. Narrow
  // rows come no faster than ten million a second.
  const auto least_words_in_a_queue =
      std::clamp<std::size_t>(journal.is_paced() ? 0 : 16 * 1024 * width, 32 * 1024, 512 * 1024);
  constexpr std::size_t most_words_in_a_queue = 8 * 1024 * 1024;
  constexpr std::size_t least_rows = 16;

  auto& master = journal.master();
  const auto& settings = master.simulation().settings;
  const auto period = to_seconds(settings.dt) * static_cast<double>(every);
  const auto in_a_second = master.environment().tick_source().speed().value_or(0) / period;
  const auto in_the_run = (to_seconds(settings.stop_time.time_since_epoch()) -
                           to_seconds(settings.start_time.time_since_epoch())) /
                          period;
  const auto rows_in = [&](std::size_t words) {
    return static_cast<double>(words) / static_cast<double>(width);
  };
  const auto wanted =
      std::clamp(in_a_second, rows_in(least_words_in_a_queue), rows_in(most_words_in_a_queue));
  return static_cast<std::size_t>(std::clamp(in_the_run, 0.0, wanted)) + least_rows;
}

std::size_t rows_without_a_gap(std::span<const Word> rows, std::size_t width, std::int64_t every,
                               std::size_t most) {
  auto count = std::min(rows.size() / width, most);
  while (rows[(count - 1) * width] - rows[0] != (count - 1) * static_cast<Word>(every)) {
    count /= 2;
  }
  return count;
}

}  // namespace orrery
