#pragma once

#include <optional>
#include <span>
#include <vector>

#include "orrery/run_file/run_reader.hpp"

namespace orrery {

/// Walks the ticks at which any of some parameters was sampled, with one block of each rate in
/// memory. Ticks that lie in a gap are passed over.
class SampleCursor {
 public:
  /// `parameters` are indexes into the reader's. An item is an index into this list.
  SampleCursor(const RunReader& reader, std::span<const std::size_t> parameters,
               TimeRange range = {});

  /// Moves to the first tick, or the next. False after the last.
  Result<bool> next();

  [[nodiscard]] std::int64_t tick() const { return tick_; }
  [[nodiscard]] SimTime time() const { return start_time_ + tick_ * dt_; }

  /// As it was after this tick. Nothing if it was not sampled then.
  [[nodiscard]] std::optional<Value> value(std::size_t item) const;

  /// The same as a store holds it, for comparing bits; or empty.
  [[nodiscard]] std::span<const Word> words(std::size_t item) const;

 private:
  struct Stream {
    BlockCursor blocks;
    std::int64_t every;
    std::vector<std::size_t> columns{};  ///< That are wanted.
    std::vector<Word> rows{};            ///< Of the present block, with those columns only.
    std::size_t offset = 0;              ///< Of the present row.
    std::int64_t tick = 0;
    bool is_over = false;
  };

  struct Item {
    ValueType type;
    std::size_t stream;
    std::size_t place;  ///< In a row.
  };

  Result<> advance(Stream& stream) const;
  Result<> load(Stream& stream, const Block& block) const;

  std::vector<Stream> streams_;
  std::vector<Item> items_;
  TimeRange range_;
  SimTime start_time_;
  Duration dt_;
  std::int64_t tick_ = 0;
};

}  // namespace orrery
