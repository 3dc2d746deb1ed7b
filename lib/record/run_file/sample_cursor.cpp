#include "orrery/run_file/sample_cursor.hpp"

#include <algorithm>
#include <map>

#include "orrery/run_file/sample_decoder.hpp"

namespace orrery {

SampleCursor::SampleCursor(const RunReader& reader, std::span<const std::size_t> parameters,
                           TimeRange range)
    : range_(range), start_time_(reader.info().start_time), dt_(reader.info().dt) {
  std::map<std::string_view, std::size_t> by_name;
  for (const auto index : parameters) {
    const auto& parameter = reader.info().parameters.at(index);
    const auto [entry, is_new] = by_name.try_emplace(parameter.stream, streams_.size());
    if (is_new) {
      streams_.push_back({reader.blocks(parameter.stream, range), parameter.every});
    }
    auto& columns = streams_[entry->second].columns;
    items_.push_back({parameter.type, entry->second, columns.size()});
    for (std::size_t word = 0; word < width_of(parameter.type); ++word) {
      columns.push_back(parameter.column + word);
    }
  }
}

Result<bool> SampleCursor::next() {
  do {
    std::optional<std::int64_t> earliest;
    for (auto& stream : streams_) {
      if (!stream.is_over && stream.tick == tick_) {
        if (const auto advanced = advance(stream); !advanced) {
          return failure(advanced.error());
        }
      }
      if (!stream.is_over) {
        earliest = std::min(stream.tick, earliest.value_or(stream.tick));
      }
    }
    if (!earliest) {
      return false;
    }
    tick_ = *earliest;
  } while (time() < range_.from);
  return time() <= range_.to;
}

std::optional<Value> SampleCursor::value(std::size_t item) const {
  const auto sample = words(item);
  return sample.empty() ? std::nullopt : std::optional(decode(items_[item].type, sample.data()));
}

std::span<const Word> SampleCursor::words(std::size_t item) const {
  const auto& [type, index, place] = items_[item];
  const auto& stream = streams_[index];
  if (stream.is_over || stream.tick != tick_ || stream.rows.empty()) {
    return {};
  }
  return std::span(stream.rows).subspan(stream.offset + place, width_of(type));
}

Result<> SampleCursor::advance(Stream& stream) const {
  stream.offset += stream.columns.size();
  if (stream.offset < stream.rows.size()) {
    stream.tick += stream.every;
    return {};
  }
  return stream.blocks.next().and_then([&](const std::optional<Block>& block) {
    stream.is_over = !block;
    return block ? load(stream, *block) : Result<>();
  });
}

Result<> SampleCursor::load(Stream& stream, const Block& block) const {
  const auto most_ticks = (never - std::max(start_time_, SimTime())) / dt_;
  const bool is_sound = block.count > 0 && block.first_tick >= 0 &&
                        block.first_tick <= block.last_tick && block.last_tick <= most_ticks &&
                        (block.last_tick - block.first_tick) / stream.every == block.count - 1 &&
                        decode_samples(block.data, stream.blocks.reader().info().format,
                                       block.count, stream.columns, stream.rows);
  if (!is_sound) {
    return failure(stream.blocks.reader().damage("the samples at " +
                                                 format_seconds(block.first_time) +
                                                 " s do not fit the table of parameters"));
  }
  stream.offset = 0;
  stream.tick = block.first_tick;
  return {};
}

}  // namespace orrery
