#include "orrery/layout/encoding.hpp"

#include <cmath>
#include <limits>
#include <random>

#include <gtest/gtest.h>

namespace orrery {
namespace {

using Kind = Encoding::Kind;
using Encoded = std::pair<std::uint64_t, bool>;

Encoded encoded(const Encoding& encoding, const Number& value) {
  const auto [raw, fits] = encoding.encode(value);
  return {raw, fits};
}

TEST(Encoding, ReadsTwosComplementAndIeeeFloats) {
  EXPECT_EQ((Encoding{Kind::signed_integer, 12}.decode(0xFFF)), Number(-1));
  EXPECT_EQ((Encoding{Kind::signed_integer, 12}.decode(0x800)), Number(-2048));
  EXPECT_EQ((Encoding{Kind::signed_integer, 1}.decode(1)), Number(-1));
  EXPECT_EQ((Encoding{Kind::unsigned_integer, 64}.decode(1ULL << 63U)), Number(0x1p63));
  EXPECT_EQ((Encoding{Kind::floating, 32}.decode(0xC0200000)), Number(-2.5));
  EXPECT_EQ((Encoding{Kind::floating, 64, 2, 1}.decode(0x3FF8'0000'0000'0000)), Number(4.0));
}

TEST(Encoding, RoundsToTheNearestAndSaturatesWhatDoesNotFit) {
  const Encoding celsius{Kind::signed_integer, 8, 0.5, -10};
  EXPECT_EQ(encoded(celsius, -9.7), Encoded(1, true));
  EXPECT_EQ(encoded(celsius, -74.2), Encoded(0x80, true));
  EXPECT_EQ(encoded(celsius, -74.3), Encoded(0x80, false));
  EXPECT_EQ(encoded({}, 0.5), Encoded(1, true));
  EXPECT_EQ(encoded({}, std::nextafter(0.5, 0)), Encoded(0, true));
  EXPECT_EQ(encoded({Kind::signed_integer}, -2.5), Encoded(0xFD, true));
  EXPECT_EQ(encoded({.width = 64}, 0x1p52 - 1), Encoded((1ULL << 52U) - 1, true));
  EXPECT_EQ(encoded(celsius, 54), Encoded(0x7F, false));
  EXPECT_EQ(encoded(celsius, std::nan("")), Encoded(0, false));
  EXPECT_EQ(encoded({Kind::unsigned_integer, 8}, -1), Encoded(0, false));
  EXPECT_EQ(encoded({Kind::unsigned_integer, 64}, 0x1p64), Encoded(UINT64_MAX, false));
  EXPECT_EQ(encoded({Kind::floating, 32}, 1e39), Encoded(0x7F7FFFFF, false));
  EXPECT_EQ(encoded({Kind::floating, 32}, 16'777'217), Encoded(0x4B800000, false));
}

TEST(Encoding, KeepsEveryBitOfAnInteger) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 10'000; ++round) {
    const auto width = static_cast<unsigned>(1 + random() % 64);
    const Encoding encoding{
        width == 64 || round % 2 == 0 ? Kind::signed_integer : Kind::unsigned_integer, width};
    const auto raw = random() & encoding.mask();
    ASSERT_EQ(encoded(encoding, encoding.decode(raw)), Encoded(raw, true)) << width;
  }
}

TEST(Encoding, FollowsAPolynomialOrTheLinesBetweenPoints) {
  EXPECT_EQ((Encoding{.polynomial = {1, 2, 3}}.decode(10)), Number(321.0));
  const Encoding table{.points = {{10, 0}, {20, 100}, {40, 110}}};
  EXPECT_EQ(table.decode(15), Number(50.0));
  EXPECT_EQ(table.decode(30), Number(105.0));
  EXPECT_EQ(table.decode(0), Number(-100.0));
  EXPECT_EQ(table.decode(60), Number(120.0));
}

TEST(Encoding, FindsTheRawValueOfEachCalibratedOne) {
  const Encoding encodings[] = {
      {.polynomial = {0, 0, 1}},  // It turns back just below its range.
      {.polynomial = {5, -0.25, -0.001}},
      {.kind = Kind::signed_integer, .polynomial = {0, 1, 0, 1}},
      {.points = {{0, 150}, {100, 20}, {255, -55}}},
      {.scale = -0.1, .offset = 3},
  };
  for (const auto& encoding : encodings) {
    ASSERT_TRUE(encoding.check() && encoding.is_invertible());
    for (std::uint64_t raw = 0; raw < 256; ++raw) {
      ASSERT_EQ(encoded(encoding, encoding.decode(raw)), Encoded(raw, true));
    }
  }
}

TEST(Encoding, SaturatesBeyondACalibration) {
  const Encoding square{.polynomial = {0, 0, 1}};
  EXPECT_EQ(encoded(square, -0.1), Encoded(0, true));
  EXPECT_EQ(encoded(square, -1.0), Encoded(0, false));
  EXPECT_EQ(encoded(square, 256.0 * 256), Encoded(255, false));
  EXPECT_EQ(encoded({.points = {{0, 150}, {255, -55}}}, -100.0), Encoded(255, false));
}

TEST(Encoding, KnowsACalibrationThatTurnsBack) {
  EXPECT_FALSE((Encoding{.kind = Kind::signed_integer, .polynomial = {0, 0, 1}}.is_invertible()));
  EXPECT_FALSE((Encoding{.points = {{0, 0}, {10, 5}, {20, 1}}}.is_invertible()));
}

TEST(Encoding, RefusesWhatHasNoMeaning) {
  const Encoding encodings[] = {
      {.width = 0},
      {.width = 65},
      {Kind::floating, 24},
      {.scale = 0},
      {.offset = std::numeric_limits<double>::infinity()},
      {.scale = 2, .polynomial = {0, 1}},
      {.points = {{1, 1}}},
      {.points = {{2, 1}, {1, 2}}},
  };
  for (const auto& encoding : encodings) {
    EXPECT_FALSE(encoding.check()) << &encoding - encodings;
  }
}

}  // namespace
}  // namespace orrery
