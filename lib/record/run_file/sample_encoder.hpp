#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "orrery/data/value.hpp"

// A block of samples is a table of words, with a row for each tick. Each column is stored by
// itself, as the differences of whichever order leaves the least, with the bytes of equal weight
// together. What repeats plainly is left out here, which is many times quicker than having zstd
// find it. docs/run-file.md gives the format.
namespace orrery {

/// Gathers the rows of one block after another.
class SampleEncoder {
 public:
  /// A row has `width` words.
  explicit SampleEncoder(std::size_t width, std::size_t most_rows = SIZE_MAX);

  [[nodiscard]] std::size_t count() const { return count_; }
  /// For so many more rows.
  [[nodiscard]] std::size_t room() const { return capacity_ - count_; }

  /// Each row begins `stride` words after the one before.
  void add(const Word* first_row, std::size_t rows = 1, std::size_t stride = 0);

  /// The block, which has a row at least. The bytes are good until the next is finished.
  std::string_view finish();

 private:
  [[nodiscard]] Word* column(std::size_t index) const { return &table_[index * pitch_]; }
  std::size_t find_first_like(std::size_t index);

  std::size_t width_;
  std::size_t capacity_;
  std::size_t pitch_;  ///< From a column to the next.
  std::size_t count_ = 0;
  std::unique_ptr<Word[]> table_;
  std::vector<Word> scratch_;
  std::vector<std::uint32_t> by_hash_;  ///< A column for each hash.
  std::vector<char> bytes_;
};

}  // namespace orrery
