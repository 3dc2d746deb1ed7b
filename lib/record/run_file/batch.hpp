#pragma once

#include <map>
#include <string>
#include <vector>

#include "orrery/core/notices.hpp"
#include "orrery/run_file/run_file.hpp"

namespace orrery {

/// Rows on their way into a file, which takes all of them or none.
struct Batch {
  /// Compresses `plain` as the block's data.
  void add_block(Block block, std::string_view plain);

  /// Takes over the rows of a later batch.
  void append(Batch&& later);

  /// Gives up the blocks that are not vital; with `vital_too`, all blocks, events and marks.
  /// A last batch then says that its file is incomplete. Returns the gaps that this has added.
  std::vector<Gap> shed(std::string_view cause, bool vital_too);

  /// Roughly, in bytes, of the rows that keep coming.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const;

  std::map<std::string, std::string> facts;  ///< Each replaces the one of its name.
  std::vector<WarningCount> warnings;        ///< All so far, or none.
  std::vector<std::string> overrides;
  std::vector<SourceFile> files;
  std::vector<RecordedUnit> units;
  std::vector<RecordedOutput> outputs;
  std::vector<RecordedParameter> parameters;
  std::vector<RecordedStream> streams;
  std::vector<ProgressMark> marks;
  std::vector<RecordedEvent> events;
  std::vector<Gap> gaps;
  std::vector<Block> blocks;
};

/// Widens the gap of the same stream and cause, or else adds one.
void merge_gap(std::vector<Gap>& gaps, const Gap& gap);

/// The gap that a block leaves.
Gap gap_of(const Block& block, std::string_view cause);

}  // namespace orrery
