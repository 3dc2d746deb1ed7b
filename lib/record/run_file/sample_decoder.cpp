#include "orrery/run_file/sample_decoder.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "orrery/core/bytes.hpp"
#include "orrery/run_file/compression.hpp"
#include "orrery/run_file/sample_layout.hpp"

namespace orrery {
namespace {

struct StoredColumn {
  std::size_t count = 0;   ///< Of its values.
  std::size_t order = 1;   ///< How many times they are summed.
  std::string_view marks;  ///< None if each row has a value.
  std::string_view heads;  ///< The first value of each order of differences.
  Word base = 0;
  std::uint8_t mask = 0xFF;
  std::string_view planes;
};

bool is_marked(std::string_view marks, std::size_t row) {
  return (static_cast<std::uint8_t>(marks[row / 8]) >> row % 8 & 1U) != 0;
}

StoredColumn take_column(ByteReader<>& fields, std::size_t rows,
                         std::span<const StoredColumn> earlier) {
  const auto form = fields.take_up_to(sample_layout::is_copy);
  if (form == sample_layout::is_copy) {
    const auto back = fields.take<std::uint32_t>();
    return fields.require(back > 0 && back <= earlier.size()) ? earlier[earlier.size() - back]
                                                              : StoredColumn();
  }
  StoredColumn column;
  column.count = rows;
  column.order = form & sample_layout::max_order;
  if ((form & sample_layout::has_marks) != 0) {
    column.marks = fields.take_bytes(sample_layout::size_of_marks(rows));
    fields.require(!fields.failed() && is_marked(column.marks, 0));
    column.count = 0;
    for (const char eight : column.marks) {
      column.count += std::popcount(static_cast<std::uint8_t>(eight));
    }
  }
  fields.require(column.order <= column.count);
  column.heads = fields.take_bytes(column.order * sizeof(Word));
  column.base = fields.take<Word>();
  column.mask = fields.take<std::uint8_t>();
  column.planes = fields.take_bytes(std::popcount(column.mask) * (column.count - column.order));
  return column;
}

/// A column of format 1 is first differences, with all its planes and nothing before them.
StoredColumn take_column_of_format_1(ByteReader<>& fields, std::size_t rows) {
  StoredColumn column;
  column.count = rows;
  column.planes = fields.take_bytes(rows * sizeof(Word));
  return column;
}

void restore_values(const StoredColumn& column, std::vector<Word>& values) {
  const auto heads = column.heads.size() / sizeof(Word);
  values.assign(column.count, column.base);
  const auto* byte = column.planes.data();
  for (unsigned plane = 0; plane < sizeof(Word); ++plane) {
    if ((column.mask >> plane & 1U) != 0) {
      for (auto& value : std::span(values).subspan(heads)) {
        value += Word{static_cast<std::uint8_t>(*byte++)} << 8 * plane;
      }
    }
  }
  for (auto order = column.order; order-- > 0;) {
    const auto sums = std::span(values).subspan(order);
    if (order < heads) {
      sums.front() = load<Word>(column.heads, order * sizeof(Word));
    }
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
  }
}

}  // namespace

bool decode_samples(std::string_view bytes, int format, std::int64_t count,
                    std::span<const std::size_t> columns, std::vector<Word>& rows) {
  // A few bytes can stand for any number of rows.
  constexpr auto most_words = max_block_size / sizeof(Word);
  const auto height = static_cast<std::size_t>(count);
  if (count < 1 || height > most_words) {
    return false;
  }
  std::vector<StoredColumn> stored;
  ByteReader fields(bytes);
  while (!fields.is_at_end()) {
    stored.push_back(format == 1 ? take_column_of_format_1(fields, height)
                                 : take_column(fields, height, stored));
  }
  if (fields.failed() || height * stored.size() > most_words ||
      std::ranges::any_of(columns, [&](auto index) { return index >= stored.size(); })) {
    return false;
  }

  rows.resize(height * columns.size());
  std::vector<Word> values;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const auto& column = stored[columns[place]];
    restore_values(column, values);
    for (std::size_t row = 0, taken = 0; row < height; ++row) {
      taken += column.marks.empty() || is_marked(column.marks, row) ? 1 : 0;
      rows[row * columns.size() + place] = values[taken - 1];
    }
  }
  return true;
}

}  // namespace orrery
