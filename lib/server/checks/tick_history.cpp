#include "orrery/checks/tick_history.hpp"

namespace orrery::checks {
namespace {

std::size_t rows_of_history(Duration dt, double speed, std::size_t row_bytes) {
  constexpr double wall_seconds = 10;
  constexpr std::size_t most_bytes = 32 * 1024 * 1024;
  constexpr double fewest_rows = 16;
  const std::size_t most_rows = most_bytes / row_bytes;
  const auto rows = std::min(wall_seconds * speed / to_seconds(dt), static_cast<double>(most_rows));
  return static_cast<std::size_t>(std::max(rows, fewest_rows));
}

}  // namespace

TickHistory::TickHistory(const Simulation& simulation, double speed)
    : outputs_(simulation.parameters.slots()),
      inputs_(simulation.commands.slots()),
      words_per_row_(outputs_.words().size() + inputs_.words().size()),
      stamps_per_row_(outputs_.size() + inputs_.size()),
      notes_(rows_of_history(simulation.settings.dt, speed,
                             sizeof(Notes) + (words_per_row_ + stamps_per_row_) * sizeof(Word))),
      words_(notes_.size() * words_per_row_),
      stamps_(notes_.size() * stamps_per_row_) {}

TickHistory::Notes& TickHistory::record(std::int64_t row) noexcept {
  const bool continues = newest_ >= 0 && (row == newest_ || row == newest_ + 1);
  oldest_ = continues ? std::max(oldest_, row + 1 - std::ssize(notes_)) : row;
  newest_ = row;
  auto* words = &words_[place(row) * words_per_row_];
  // Not std::ranges::copy, which takes what is const one by one.
  const auto append = [](auto from, auto* to) { return std::copy_n(from.data(), from.size(), to); };
  append(inputs_.words(), append(outputs_.words(), words));
  auto* stamps = &stamps_[place(row) * stamps_per_row_];
  append(inputs_.stamps(), append(outputs_.stamps(), stamps));
  return notes_[place(row)];
}

Stores TickHistory::stores(std::int64_t row) const noexcept {
  const auto* words = &words_[place(row) * words_per_row_];
  const auto* stamps = &stamps_[place(row) * stamps_per_row_];
  return {{words, words + outputs_.words().size()}, {stamps, stamps + outputs_.size()}};
}

}  // namespace orrery::checks
