#include "orrery/run_file/stream_hash.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>

#include <xxhash.h>

#include "orrery/run_file/sample_decoder.hpp"

namespace orrery {

void StreamHasher::add(std::int64_t tick, const StreamRecord& record) noexcept {
  constexpr std::uint64_t golden = 0x9E37'79B9'7F4A'7C15;
  const bool is_first = tick != hash_.tick;
  ordinal_ = is_first || record.time != hash_.times.to ? 0 : ordinal_ + 1;
  const auto seed =
      static_cast<std::uint64_t>(record.time.time_since_epoch().count()) * golden + ordinal_;
  hash_ = {tick,
           {is_first ? record.time : hash_.times.from, record.time},
           hash_.count + 1,
           hash_.sum + XXH3_64bits_withSeed(record.bytes.data(), record.bytes.size(), seed)};
}

StreamHashCursor::StreamHashCursor(const RunReader& file, const std::string& stream)
    : blocks_(file.blocks(hashes_of(stream))) {
  std::ranges::copy_if(file.info().gaps, std::back_inserter(gaps_),
                       [name = hashes_of(stream)](const Gap& gap) { return gap.stream == name; });
  advance();
}

std::optional<StreamHash> StreamHashCursor::at(std::int64_t tick) {
  while (next_.tick <= tick && next_.tick != INT64_MAX) {
    last_ = next_;
    advance();
  }
  const auto is_in_between = [&, &run = blocks_.reader().info()](const Gap& gap) {
    return gap.first_time <= run.time_of_tick(tick) &&
           gap.last_time >= run.time_of_tick(last_.tick);
  };
  return error_ || std::ranges::any_of(gaps_, is_in_between) ? std::nullopt : std::optional(last_);
}

void StreamHashCursor::advance() {
  next_.tick = INT64_MAX;
  while (read_ == rows_.size()) {
    const auto block = blocks_.next();
    if (!block || !*block) {
      error_ = block ? std::nullopt : std::optional(block.error());
      if (const auto& run = blocks_.reader().info(); !error_ && run.has_stream_hashes &&
                                                     run.result == "completed" && gaps_.empty() &&
                                                     last_.tick != run.end.ticks + 1) {
        error_ = blocks_.reader().damage("the last hashes of a stream are missing");
      }
      return;
    }
    if (!decode_samples((*block)->data, blocks_.reader().info().format, (*block)->count,
                        std::array<std::size_t, width>{0, 1, 2, 3, 4}, rows_)) {
      error_ = blocks_.reader().damage("a block of a stream's hashes is not a table of them");
      return;
    }
    read_ = 0;
  }
  std::memcpy(static_cast<void*>(&next_), &rows_[read_], sizeof next_);
  read_ += width;
}

}  // namespace orrery
