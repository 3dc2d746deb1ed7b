#include "orrery/writer/track_queue.hpp"

namespace orrery {

std::size_t rows_of_a_queue(SimulationMaster& master, std::int64_t every, std::size_t width) {
  constexpr std::size_t least_words_in_a_queue = 32 * 1024;
  constexpr std::size_t most_words_in_a_queue = 8 * 1024 * 1024;
  constexpr std::size_t least_rows = 16;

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

}  // namespace orrery
