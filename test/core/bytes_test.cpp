#include "orrery/core/bytes.hpp"

#include <array>
#include <span>

#include <gtest/gtest.h>

namespace orrery {
namespace {

using namespace std::string_view_literals;

TEST(Bytes, NumbersAreLittleEndianAndATextFollowsItsLength) {
  std::string bytes;
  append_number(bytes, std::uint16_t{0x0102});
  append_number(bytes, std::int32_t{-2});
  append_number(bytes, 1.0);
  append_text<std::uint16_t>(bytes, "ab");
  EXPECT_EQ(bytes, "\2\1\xFE\xFF\xFF\xFF\0\0\0\0\0\0\xF0\x3F\2\0ab"sv);

  ByteReader reader(bytes);
  EXPECT_EQ(reader.take<std::uint16_t>(), 0x0102);
  EXPECT_EQ(reader.take<std::int32_t>(), -2);
  EXPECT_EQ(reader.take<double>(), 1.0);
  EXPECT_FALSE(reader.fitted());
  EXPECT_EQ(reader.take_text<std::uint16_t>(), "ab");
  EXPECT_TRUE(reader.fitted());
}

TEST(Bytes, ABigEndianNumberHasItsHighByteFirst) {
  std::array<std::uint8_t, 7> bytes{1, 2, 3};
  store<std::endian::big>(&bytes[3], std::uint32_t{0x04050607});
  EXPECT_EQ(bytes, (std::array<std::uint8_t, 7>{1, 2, 3, 4, 5, 6, 7}));

  ByteReader<std::span<const std::uint8_t>, std::endian::big> reader(bytes);
  EXPECT_EQ(reader.take<std::uint8_t>(), 1);
  EXPECT_EQ(reader.take<std::uint16_t>(), 0x0203);
  EXPECT_EQ(reader.take<std::uint32_t>(), 0x04050607U);
}

TEST(Bytes, ANumberThatIsNotWhollyThereIsZero) {
  EXPECT_EQ(load<std::uint16_t>("\1\2\3"sv, 1), 0x0302);
  EXPECT_EQ(load<std::uint16_t>("\1\2\3"sv, 2), 0);
  EXPECT_EQ(load<std::uint16_t>("\1\2\3"sv, SIZE_MAX), 0);
}

TEST(Bytes, AReaderThatRanShortGivesNothingMore) {
  ByteReader reader("\xFF\xFF\xFF\xFFtext"sv);
  EXPECT_EQ(reader.take_text(), "");
  EXPECT_EQ(reader.take<std::uint8_t>(), 0);
  EXPECT_TRUE(reader.failed());
  EXPECT_TRUE(reader.is_at_end());
  EXPECT_FALSE(reader.fitted());
}

TEST(Bytes, ANumberOutsideItsRangeFailsTheReader) {
  for (const auto bytes : {"\2\3"sv, "\2\xFF"sv}) {
    ByteReader reader(bytes);
    EXPECT_EQ(reader.take_up_to<std::int8_t>(2), 2);
    EXPECT_FALSE(reader.failed());
    EXPECT_EQ(reader.take_up_to<std::int8_t>(2), 0);
    EXPECT_TRUE(reader.failed());
  }
}

}  // namespace
}  // namespace orrery
