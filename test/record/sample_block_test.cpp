#include "orrery/run_file/sample_block.hpp"

#include <numeric>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace orrery {
namespace {

TEST(SampleBlock, HasEachColumnsDifferencesWithTheLowestBytesFirst) {
  const std::vector<Word> rows{0x0201, 7, 0x0203, 6};
  std::string bytes;
  encode_samples(rows, 2, bytes);

  std::string expected{1, 2, 2, 0};
  expected.append(12, 0).append({7, '\xFF'});
  for (int plane = 1; plane < 8; ++plane) {
    expected.append({0, '\xFF'});
  }
  EXPECT_EQ(bytes, expected);
}

RC_GTEST_PROP(SampleBlock, GivesBackEveryBitOfAnyTable, (std::vector<Word> rows)) {
  const auto width = *rc::gen::inRange<std::size_t>(1, 5);
  rows.resize((rows.size() / width + 1) * width);
  std::vector<std::size_t> columns(width);
  std::iota(columns.begin(), columns.end(), 0);

  std::string bytes;
  encode_samples(rows, width, bytes);
  std::vector<Word> decoded;
  decode_samples(bytes, rows.size() / width, columns, decoded);
  RC_ASSERT(decoded == rows);
}

}  // namespace
}  // namespace orrery
