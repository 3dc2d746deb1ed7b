#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "orrery/run_file/sample_decoder.hpp"
#include "orrery/run_file/sample_encoder.hpp"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::Optional;

std::optional<std::vector<Word>> decoded(std::string_view bytes, std::size_t count,
                                         std::size_t width, int format = 2) {
  std::vector<std::size_t> columns(width);
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<Word> rows;
  return decode_samples(bytes, format, static_cast<std::int64_t>(count), columns, rows)
             ? std::optional(rows)
             : std::nullopt;
}

std::string word_of(char lowest) {
  return lowest + std::string(7, 0);
}

/// Four rows, as docs/run-file.md has them.
std::string block_of_each_form() {
  const auto constant = '\0' + word_of(7) + '\0';
  const auto second_order = '\2' + word_of(1) + word_of(3) + word_of(2) + std::string{2, 0, 1};
  const auto marked = std::string{8, 0b1001} + word_of(0) + std::string{1, 5, 6};
  return constant + second_order + marked + std::string{16, 2, 0, 0, 0};
}

/// Of a column of a thousand rows.
template <class ValueAt>
std::size_t encoded_size(ValueAt value_at, std::size_t copies = 1) {
  SampleEncoder encoder(copies);
  for (int row = 0; row < 1000; ++row) {
    encoder.add(std::vector(copies, std::bit_cast<Word>(value_at(row))).data());
  }
  return encoder.finish().size();
}

TEST(SampleBlock, IsReadAsTheManualHasIt) {
  EXPECT_THAT(decoded(block_of_each_form(), 4, 4),
              Optional(ElementsAre(7, 1, 5, 1, 7, 4, 5, 4, 7, 9, 5, 9, 7, 272, 6, 272)));
}

TEST(SampleBlock, OfFormat1HasEachColumnsDifferencesWithTheLowestBytesFirst) {
  std::string bytes{1, 2, 2, 0};
  bytes.append(12, 0).append({7, '\xFF'});
  for (int plane = 1; plane < 8; ++plane) {
    bytes.append({0, '\xFF'});
  }
  EXPECT_THAT(decoded(bytes, 2, 2, 1), Optional(ElementsAre(0x0201, 7, 0x0203, 6)));
  EXPECT_FALSE(decoded(bytes + '\0', 2, 2, 1));
}

TEST(SampleBlock, ThatIsCutOrMakesNoSenseIsRefused) {
  const auto bytes = block_of_each_form();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(decoded(bytes.substr(0, size), 4, 4)) << size;
  }
  EXPECT_FALSE(decoded(std::string{16, 1, 0, 0, 0}, 4, 1)) << "a copy of nothing";
  EXPECT_FALSE(decoded(std::string{8, 2} + word_of(0) + '\0', 4, 1)) << "no first value";
  EXPECT_FALSE(decoded('\2' + std::string(25, 0), 1, 1)) << "more heads than values";
  EXPECT_FALSE(decoded(std::string(10, 0), std::size_t{1} << 40U, 1)) << "too many rows";
}

RC_GTEST_PROP(SampleBlock, ThatIsDamagedIsRefusedOrGivesItsRows, (char damage)) {
  auto bytes = block_of_each_form();
  bytes[*rc::gen::inRange<std::size_t>(0, bytes.size())] = damage;
  if (const auto rows = decoded(bytes, 4, 4)) {
    RC_ASSERT(rows->size() == 16U);
  }
}

TEST(SampleBlock, LeavesOutWhatIsPlainToSee) {
  const auto noise = [](int row) { return std::mt19937_64(row)(); };
  EXPECT_EQ(encoded_size([](int) { return 0.1; }), 10);
  EXPECT_LT(encoded_size([](int row) { return std::int64_t{row} * row; }), 40);
  EXPECT_LT(encoded_size([](int row) { return 3 + std::sin(row * 1e-3) / 2; }), 1100);
  EXPECT_LT(encoded_size([&](int row) { return noise(row) % 100 - 50; }), 1100);
  EXPECT_LT(encoded_size([&](int row) { return noise(row / 10); }), 1000);
  EXPECT_EQ(encoded_size(noise, 3), encoded_size(noise) + 10);
}

/// Each column is noise of some bits, summed up some times and held for some rows; or nearly a
/// copy.
std::vector<Word> random_table(std::size_t count, std::size_t width, std::mt19937_64& random) {
  std::vector<Word> rows(count * width);
  for (std::size_t column = 0; column < width; ++column) {
    const auto mask = (random() >> random() % 64 << random() % 64) * (random() % 4 != 0 ? 1 : 0);
    const auto hold = random() % 2 == 0 ? 1 : 1 + random() % 20;
    const bool is_copy = column > 0 && random() % 4 == 0;
    std::vector<Word> sums(1 + random() % 9);
    std::ranges::generate(sums, std::ref(random));
    for (std::size_t row = 0; row < count; ++row) {
      if (random() % hold == 0) {
        sums.front() = random() & mask;
        std::partial_sum(sums.begin(), sums.end(), sums.begin());
      }
      rows[row * width + column] = is_copy ? rows[row * width + column - 1] : sums.back();
    }
    rows[random() % count * width + column] += random() % 4 == 0 ? 1 : 0;
  }
  return rows;
}

RC_GTEST_PROP(SampleBlock, GivesBackEveryBitOfOneTableAfterAnother, (std::uint64_t seed)) {
  std::mt19937_64 random(seed);
  const auto width = 1 + random() % 9;
  SampleEncoder encoder(width);
  for (const std::size_t most : {300, 3, 40}) {
    const auto count = 1 + random() % most;
    const auto rows = random_table(count, width, random);
    while (encoder.count() < count) {
      encoder.add(&rows[encoder.count() * width], 1 + random() % (count - encoder.count()), width);
    }
    RC_ASSERT(decoded(encoder.finish(), count, width) == std::optional(rows));
  }
}

TEST(SampleBlock, MayBeFullOfNoise) {
  constexpr std::size_t width = 1001;
  SampleEncoder encoder(width);
  const auto count = encoder.room();
  std::vector<Word> rows(count * width);
  std::ranges::generate(rows, std::mt19937_64());
  encoder.add(rows.data(), count, width);
  EXPECT_EQ(decoded(encoder.finish(), count, width), rows);
}

}  // namespace
}  // namespace orrery
