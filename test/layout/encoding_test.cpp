#include "orrery/layout/encoding.hpp"

#include <cmath>
#include <limits>
#include <random>
#include <sstream>

#include <gtest/gtest.h>

#include "orrery/core/text.hpp"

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

void expect_both_ways(const Encoding& encoding, std::uint64_t raw, const Number& value) {
  EXPECT_EQ(encoding.decode(raw), value) << std::hex << raw;
  EXPECT_EQ(encoded(encoding, value), Encoded(raw, true));
}

bool has_no_value(const Encoding& encoding, std::uint64_t raw) {
  return std::isnan(real_of(encoding.decode(raw)));
}

/// "raw 2 *"
Encoding with_formula(const std::string& text) {
  Encoding encoding;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const auto number = parse_real(word);
    encoding.formula.push_back({number ? "number" : word, number.value_or(0)});
  }
  return encoding;
}

TEST(Encoding, HasTheOlderKindsOfInteger) {
  expect_both_ways({Kind::sign_magnitude, 12}, 0x805, -5);
  expect_both_ways({Kind::ones_complement, 12}, 0xFFA, -5);
  expect_both_ways({Kind::sign_magnitude, 64}, ~0ULL, -INT64_MAX);
  expect_both_ways({Kind::bcd, 24}, 0x010209, 129);
  expect_both_ways({Kind::packed_bcd, 64}, 0x9999'9999'9999'9990, 9'999'999'999'999'990);
  EXPECT_EQ((Encoding{Kind::ones_complement}.decode(0xFF)), Number(0));
  EXPECT_EQ(encoded({Kind::sign_magnitude}, -128), Encoded(0xFF, false));
  EXPECT_EQ(encoded({Kind::packed_bcd}, 100), Encoded(0x99, false));
  EXPECT_TRUE(has_no_value({Kind::packed_bcd}, 0x1A));
  EXPECT_TRUE(
      has_no_value({.kind = Kind::bcd, .points = {{0, 1}, {5, 2}}, .has_steps = true}, 0x10));
}

TEST(Encoding, HasTheExamplesOfMilStd1750A) {
  const Encoding single{Kind::mil_1750a, 32};
  expect_both_ways(single, 0x7FFFFF7F, (1 - 0x1p-23) * 0x1p127);
  expect_both_ways(single, 0x4000007F, 0x1p126);
  expect_both_ways(single, 0x50000004, 10.0);
  expect_both_ways(single, 0x40000001, 1.0);
  expect_both_ways(single, 0x400000FF, 0.25);
  expect_both_ways(single, 0x40000080, 0x1p-129);
  expect_both_ways(single, 0x00000000, 0.0);
  expect_both_ways(single, 0x80000000, -1.0);
  expect_both_ways(single, 0xBFFFFF80, -(0.5 + 0x1p-23) * 0x1p-128);
  expect_both_ways(single, 0x9FFFFF04, -(0.75 + 0x1p-23) * 16);
  const Encoding extended{Kind::mil_1750a, 48};
  expect_both_ways(extended, 0x400000'7F'0000, 0x1p126);
  expect_both_ways(extended, 0x800000'7F'0000, -0x1p127);
  expect_both_ways(extended, 0x800000'FF'0000, -0.5);
  expect_both_ways(extended, 0xA00000'FF'0000, -0.375);
  expect_both_ways(extended, 0x400000'01'0001, 1 + 0x1p-38);
  EXPECT_EQ(encoded(single, 1 - 0x1p-30), Encoded(0x40000001, true));
  EXPECT_EQ(encoded(single, 1e39), Encoded(0x7FFFFF7F, false));
  EXPECT_EQ(encoded(single, std::nan("")), Encoded(0, false));
}

TEST(Encoding, HasHalfFloats) {
  const Encoding half{Kind::floating, 16};
  expect_both_ways(half, 0x3C00, 1.0);
  expect_both_ways(half, 0xC000, -2.0);
  expect_both_ways(half, 0x0001, 0x1p-24);
  expect_both_ways(half, 0x7BFF, 65504.0);
  EXPECT_EQ(encoded(half, 1.0 / 3), Encoded(0x3555, true));
  EXPECT_EQ(encoded(half, 1e5), Encoded(0x7BFF, false));
  for (std::uint64_t raw = 0; raw <= 0x7C00; ++raw) {
    ASSERT_EQ(encoded(half, half.decode(raw)), Encoded(raw, true));
  }
}

TEST(Encoding, HasNoValueBeyondPointsThatDoNotExtrapolate) {
  Encoding table{.points = {{10, 1}, {20, 2}, {30, 4}}, .extrapolates = false};
  expect_both_ways(table, 25, 3.0);
  expect_both_ways(table, 30, 4.0);
  EXPECT_TRUE(has_no_value(table, 9) && has_no_value(table, 31));
  EXPECT_EQ(encoded(table, 4.2), Encoded(30, false));
  table.has_steps = true;
  expect_both_ways(table, 20, 2.0);
  EXPECT_EQ(table.decode(29), Number(2.0));
  EXPECT_FALSE(table.encode(3.0).fits);
}

TEST(Encoding, FollowsTheCurveOfAThermistor) {
  // Steinhart and Hart's equation, for 10 kOhm at 25 degrees Celsius.
  const Encoding kelvin{.width = 16, .logarithmic = {1.129148e-3, 2.34125e-4, 0, 8.76741e-8}};
  EXPECT_NEAR(real_of(kelvin.decode(10'000)), 298.15, 0.001);
  EXPECT_EQ(encoded(kelvin, 298.1497), Encoded(10'000, true));
  EXPECT_TRUE(kelvin.is_invertible() && has_no_value(kelvin, 0));
  EXPECT_EQ(encoded(kelvin, 100.0), Encoded(65'535, false));
}

TEST(Encoding, EvaluatesAFormulaInPostfixOrder) {
  const std::pair<const char*, double> formulas[] = {
      {"raw 2 -", 4},    {"raw 2 ^", 36},    {"raw 2 y^x", 64},        {"raw 4 %", 2},
      {"raw x!", 720},   {"raw -4 div", -1}, {"raw 2 swap /", 1 / 3.}, {"raw 1 over + *", 42},
      {"raw dup *", 36}, {"raw 1 drop", 6},  {"raw 3 & 2 <<", 8},      {"raw ~", -7},
      {"raw 6 >= !", 0}, {"raw 0 atan2", 0},
  };
  for (const auto& [text, value] : formulas) {
    ASSERT_TRUE(with_formula(text).check()) << text;
    EXPECT_DOUBLE_EQ(real_of(with_formula(text).decode(6)), value) << text;
  }
  EXPECT_TRUE(has_no_value(with_formula("raw 1/x 1/x"), 0));
  for (const auto* text : {"raw +", "raw 1", "raw sqrt", "raw drop"}) {
    EXPECT_FALSE(with_formula(text).check()) << text;
  }
}

TEST(Encoding, DoesNotTakeAPoleForAValue) {
  const auto hyperbola = with_formula("raw 100.3 - 1/x");
  EXPECT_FALSE(hyperbola.is_invertible());
  EXPECT_FALSE(hyperbola.encode(0.0).fits);
  EXPECT_EQ(encoded(hyperbola, 0.01), Encoded(200, true));
}

TEST(Encoding, InvertsACalibrationOfAFloat) {
  expect_both_ways({.kind = Kind::floating, .width = 32, .polynomial = {1, 0, 0, 1}}, 0xC0000000,
                   -7.0);
  expect_both_ways({.kind = Kind::floating, .width = 64, .polynomial = {1, 0.5}}, 1ULL << 62U, 2.0);
}

TEST(Encoding, RefusesWhatHasNoMeaning) {
  const Encoding encodings[] = {
      {.width = 0},
      {.width = 65},
      {Kind::floating, 24},
      {Kind::mil_1750a, 64},
      {Kind::bcd, 12},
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
