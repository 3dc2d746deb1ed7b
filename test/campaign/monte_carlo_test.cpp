#include "orrery/campaign/monte_carlo.hpp"

#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "orrery/config/documents.hpp"

namespace orrery::campaign {
namespace {

using testing::HasSubstr;

MonteCarlo read_draws(const std::string& vary, Mistakes& mistakes) {
  Documents documents;
  documents.substitute("draws.yaml", "{cases: 10, seed: 5, vary: {" + vary + "}}");
  return read_monte_carlo(*documents.open("draws.yaml", mistakes));
}

MonteCarlo sound_draws(const std::string& vary) {
  Mistakes mistakes;
  auto monte_carlo = read_draws(vary, mistakes);
  EXPECT_TRUE(mistakes.empty()) << mistakes.sorted().front().describe();
  return monte_carlo;
}

constexpr int many_draws = 4000;

/// The mean and the standard deviation of x.
std::pair<double, double> moments_of(const std::string& distribution) {
  const auto monte_carlo = sound_draws("x: " + distribution);
  double sum = 0;
  double squares = 0;
  for (int number = 1; number <= many_draws; ++number) {
    const double x = monte_carlo.draw(number).parameters["x"];
    sum += x;
    squares += x * x;
  }
  const auto mean = sum / many_draws;
  return {mean, std::sqrt(squares / many_draws - mean * mean)};
}

TEST(MonteCarlo, EachDistributionHasItsMeanAndDeviation) {
  const auto half_normal = std::sqrt(2 / M_PI);
  for (const auto& [distribution, mean, deviation] :
       {std::tuple{"{uniform: [2, 8]}", 5.0, 6 / std::sqrt(12)},
        {"{normal: {mean: 7000, sigma: 0.01}}", 7000.0, 0.01},
        {"{normal: {mean: 0, sigma: 1, min: 0}}", half_normal, std::sqrt(1 - 2 / M_PI)},
        {"{integer: [1, 6]}", 3.5, std::sqrt(35.0 / 12)},
        {"{choice: [0, 0, 0, 4]}", 1.0, std::sqrt(3)}}) {
    const auto moments = moments_of(distribution);
    // Four standard errors.
    EXPECT_NEAR(moments.first, mean, 4 * deviation / std::sqrt(many_draws)) << distribution;
    EXPECT_NEAR(moments.second, deviation, deviation * 0.05) << distribution;
  }
}

// Users keep case numbers in their records, so no release may change these. They were worked out
// in Python, from the definition of SplitMix64.
TEST(MonteCarlo, ADrawIsTheSameInEveryReleaseWhateverElseIsDrawn) {
  for (const auto* others : {"", "a: {integer: [0, 9]}, "}) {
    const auto draw = sound_draws(std::string(others) + "x: {uniform: [0, 1], set: k}").draw(17);
    EXPECT_THAT(draw.overrides,
                testing::ElementsAre("simulation.seed=149467295832945", "k=0.653975"));
  }
}

TEST(MonteCarlo, AnOptionIsTypedByItsSpelling) {
  const auto draw = sound_draws(
                        "a: {choice: [1e3]}, b: {choice: [true]}, c: {choice: [5ms], set: k},"
                        "d: {choice: [9007199254740993]}")
                        .draw(1);
  EXPECT_EQ(draw.parameters["a"], 1000);
  EXPECT_EQ(draw.parameters["b"], true);
  EXPECT_EQ(draw.parameters["d"], "9007199254740993");
  EXPECT_EQ(draw.overrides.back(), R"(k="5ms")");
}

TEST(MonteCarlo, ADistributionThatCannotBeDrawnFromIsAMistake) {
  for (const auto& [vary, message] :
       std::map<std::string, std::string>{{"x: {}", "exactly one of"},
                                          {"x: {choice: [1], integer: [1, 2]}", "exactly one of"},
                                          {"x: {choice: []}", "one or more"},
                                          {"x: {uniform: [2, 1]}", "lower end comes first"},
                                          {"x: {uniform: [1]}", "two numbers"},
                                          {"x: {uniform: [0, .inf]}", "finite"},
                                          {"x: {normal: {mean: 0, sigma: 0}}", "more than 0"},
                                          {"x: {normal: {mean: 0, sigma: 1, min: 9}}", "around"},
                                          {"seed: {integer: [1, 2]}", "another name"}}) {
    Mistakes mistakes;
    read_draws(vary, mistakes);
    ASSERT_FALSE(mistakes.empty()) << vary;
    EXPECT_THAT(mistakes.sorted().front().message, HasSubstr(message));
  }
}

}  // namespace
}  // namespace orrery::campaign
