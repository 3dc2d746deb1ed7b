#include "orrery/data/units.hpp"

#include <numbers>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace orrery {
namespace {

using std::numbers::pi;

double converted(double value, std::string_view from, std::string_view to) {
  return find_conversion({from}, {to}).value().apply(value);
}

struct Equality {
  double value;
  std::string_view from;
  double expected;
  std::string_view to;
};

TEST(Units, GiveTheRoundNumbersThatPeopleExpectToTheLastBit) {
  for (const auto& [value, from, expected, to] : std::to_array<Equality>(
           {{180, "deg/s", pi, "rad/s"}, {pi, "rad", 180, "°"},      {60, "rpm", 360, "deg/s"},
            {3300, "mV", 3.3, "V"},      {7000, "km", 7e6, "m"},     {36, "km/h", 10, "m/s"},
            {100, "degC", 212, "degF"},  {-40, "°F", -40, "deg C"},  {0, "degC", 273.15, "K"},
            {30, "dBm", 0, "dBW"},       {50, "%", 0.5, "1"},        {2, "Ah", 7200, "C"},
            {1, "kWh", 3.6, "MJ"},       {1, "gauss", 100, "µT"},    {5, "mNm", 0.005, "N.m"},
            {1, "nmi", 1852, "m"},       {1, "MiB", 1'048'576, "B"}, {8, "kbps", 1, "kB/s"},
            {1, "deg/h", 1, "arcsec/s"}, {1, "bar", 1000, "hPa"},    {60, "1/min", 1, "Hz"},
            {1, "degC/min", 60, "K/h"},  {2, "ms", 2000, "us"}})) {
    EXPECT_EQ(converted(value, from, to), expected) << from << " to " << to;
  }
}

TEST(Units, AgreeWithTheFactorsOfNistSp811) {
  EXPECT_NEAR(converted(1, "lbf.s", "Ns"), 4.448222, 5e-7);
  EXPECT_NEAR(converted(1, "psi", "Pa"), 6894.757, 5e-4);
  EXPECT_NEAR(converted(1, "rpm", "rad/s"), 0.1047198, 5e-8);
  EXPECT_NEAR(converted(1, "lbf.ft", "Nm"), 1.355818, 5e-7);
  EXPECT_NEAR(converted(1, "Torr", "Pa"), 133.3224, 5e-5);
  EXPECT_NEAR(converted(1, "arcmin", "rad"), 2.908882e-4, 5e-11);
}

TEST(Units, ReadEachSpellingOfOneUnitAsTheSame) {
  for (const auto* spelling : {"kg.m2/s", "kg*m^2/s", "kg m² s⁻¹", "kg·m**2 / s", "N.m.s", "Nms",
                               "(kg.m2)/(s)", "J.s", " N m s ", "kgm2/s", "N-m.s"}) {
    EXPECT_EQ(find_conversion({spelling}, {"m2.kg.s-1"}), UnitConversion()) << spelling;
  }
  EXPECT_EQ(find_conversion({"J/(kg.K)"}, {"J/kg/degC"}), UnitConversion());
}

TEST(Units, DoNotConvertBetweenKindsOrGuess) {
  using Pair = std::pair<std::string_view, std::string_view>;
  for (const auto& [from, to] : std::to_array<Pair>({{"rpm", "Nm"},
                                                     {"Hz", "rad/s"},
                                                     {"rpm", "1/min"},
                                                     {"rad", "1"},
                                                     {"dBm", "W"},
                                                     {"g", "m/s2"},
                                                     {"C", "K"},
                                                     {"counts", "LSB"},
                                                     {"mph", "m/s"},
                                                     {"W/m2.K", "W/(m2.K)"},
                                                     {"Nm2", "J2"},
                                                     {"m2x", "m2"},
                                                     {"m0", "1"},
                                                     {"m/", "m"},
                                                     {"(m", "m"},
                                                     {"()", "1"},
                                                     {"m99999999999", "m"},
                                                     {"bps", "Hz"},
                                                     {"dBW/Hz", "dBm/Hz"},
                                                     {"dBm/kHz", "dBm/Hz"}})) {
    EXPECT_EQ(find_conversion({from}, {to}), std::nullopt) << from << " to " << to;
  }
}

TEST(Units, LeaveAValueAloneThatHasNoUnitOrTheSameOne) {
  EXPECT_EQ(find_conversion({"counts"}, {"counts"}), UnitConversion());
  EXPECT_EQ(find_conversion({""}, {"deg"}), UnitConversion());
  EXPECT_EQ(find_conversion({"deg"}, {""}), UnitConversion());
}

TEST(Units, LeaveTheOffsetOutOfADifference) {
  EXPECT_EQ(find_conversion({"degC", "", true}, {"K"}), UnitConversion());
  EXPECT_EQ(find_conversion({"K"}, {"degF", "", true}).value().apply(5), 9);
}

TEST(Units, TakeAModelsOwnDefinitionWhereTheNameMeansNothingOrSomethingElse) {
  EXPECT_DOUBLE_EQ(find_conversion({"knot", "0.5144 m s-1"}, {"m/s"}).value().apply(10), 5.144);
  EXPECT_DOUBLE_EQ(find_conversion({"g", "9.81 m s-2"}, {"m/s2"}).value().apply(2), 19.62);
  EXPECT_DOUBLE_EQ(find_conversion({"C", "1 K @ 273.15"}, {"K"}).value().apply(20), 293.15);
  EXPECT_EQ(find_conversion({"deg/s", "0.01745 s-1"}, {"rad/s"}).value().apply(180), pi);
  EXPECT_DOUBLE_EQ(find_conversion({"1/min", "0.1 rad s-1"}, {"rad/s"}).value().apply(60), 6);
  EXPECT_EQ(find_conversion({"r/min", "0.10472 s-1"}, {"Hz"}), std::nullopt);
}

RC_GTEST_PROP(Units, ReadAnyTextWithoutHarmAndGiveBackWhatWentThereAndBack, ()) {
  const auto piece = rc::gen::element<std::string>("m", "k", "s", "deg", "rad", "C", "F", "h", "N",
                                                   "/", ".", "(", ")", "2", "-", "^", " ", "°");
  const auto text = [&] {
    std::string joined;
    for (auto left = *rc::gen::inRange(1, 5); left > 0; --left) {
      joined += *piece;
    }
    return joined;
  };
  const auto unit = text();
  const auto other = *rc::gen::element<std::string>("k", "m", "u") + unit;
  const auto there = find_conversion({unit}, {other});
  const auto back = find_conversion({other}, {unit});
  RC_ASSERT(there.has_value() == back.has_value());
  if (there && back) {
    RC_ASSERT(std::abs(back->apply(there->apply(12.5)) - 12.5) < 1e-9);
  }
}

}  // namespace
}  // namespace orrery
