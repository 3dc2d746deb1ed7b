#include "orrery/run_file/batch.hpp"

#include <algorithm>
#include <iterator>

#include "orrery/run_file/compression.hpp"

namespace orrery {
namespace {

template <class Row>
void move_rows(std::vector<Row>& from, std::vector<Row>& to) {
  std::move(from.begin(), from.end(), std::back_inserter(to));
}

}  // namespace

void Batch::add_block(Block block, std::string_view plain) {
  block.data = compress_block(plain);
  blocks.push_back(std::move(block));
}

void Batch::append(Batch&& later) {
  for (auto& [name, value] : later.facts) {
    facts[name] = std::move(value);
  }
  if (!later.warnings.empty()) {
    warnings = std::move(later.warnings);
  }
  move_rows(later.overrides, overrides);
  move_rows(later.files, files);
  move_rows(later.units, units);
  move_rows(later.outputs, outputs);
  move_rows(later.parameters, parameters);
  move_rows(later.streams, streams);
  move_rows(later.marks, marks);
  move_rows(later.events, events);
  move_rows(later.gaps, gaps);
  move_rows(later.blocks, blocks);
}

std::vector<Gap> Batch::shed(std::string_view cause, bool vital_too) {
  std::vector<Gap> lost;
  std::erase_if(blocks, [&](const Block& block) {
    if (block.is_vital && !vital_too) {
      return false;
    }
    merge_gap(lost, gap_of(block, cause));
    return true;
  });
  if (vital_too) {
    for (const auto& event : events) {
      merge_gap(lost, {std::string(events_stream), event.time, event.time, 1, std::string(cause)});
    }
    events.clear();
    marks.clear();
    if (facts.contains("result")) {
      declare_incomplete(facts["result"], facts["reason"]);
    }
  }
  auto all = lost;
  for (const auto& gap : gaps) {
    merge_gap(all, gap);
  }
  gaps = std::move(all);
  return lost;
}

std::size_t Batch::size() const {
  auto bytes = marks.size() * sizeof(ProgressMark) + gaps.size() * sizeof(Gap);
  for (const auto& event : events) {
    bytes += sizeof event + event.message.size();
  }
  for (const auto& block : blocks) {
    bytes += sizeof block + block.data.size();
  }
  return bytes;
}

bool Batch::empty() const {
  return facts.empty() && warnings.empty() && overrides.empty() && files.empty() && units.empty() &&
         outputs.empty() && parameters.empty() && streams.empty() && marks.empty() &&
         events.empty() && gaps.empty() && blocks.empty();
}

void merge_gap(std::vector<Gap>& gaps, const Gap& gap) {
  const auto same = std::find_if(gaps.begin(), gaps.end(), [&](const Gap& other) {
    return other.stream == gap.stream && other.cause == gap.cause;
  });
  if (same == gaps.end()) {
    gaps.push_back(gap);
    return;
  }
  same->first_time = std::min(same->first_time, gap.first_time);
  same->last_time = std::max(same->last_time, gap.last_time);
  same->count += gap.count;
}

Gap gap_of(const Block& block, std::string_view cause) {
  return {block.stream, block.first_time, block.last_time, block.count, std::string(cause)};
}

}  // namespace orrery
