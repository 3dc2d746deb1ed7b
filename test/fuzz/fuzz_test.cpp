// Keeps the fuzzer's targets in working order, and what it has found mended.

#include <gtest/gtest.h>

#include "fuzz/targets/target.hpp"
#include "orrery/core/text.hpp"

namespace orrery::fuzz {

void PrintTo(const Target& target, std::ostream* stream) {
  *stream << target.name;
}

namespace {

using Parser = testing::TestWithParam<Target>;

TEST_P(Parser, TakesItsSeedsAndSurvivesWhatOnceBrokeIt) {
  const auto& target = GetParam();
  for (const auto& seed : target.seeds()) {
    EXPECT_TRUE(target.run(seed)) << printable(seed);
  }
  std::error_code none;
  const auto findings = in_tree("test/fuzz/findings") / target.name;
  for (const auto& file : std::filesystem::directory_iterator(findings, none)) {
    EXPECT_NO_THROW(target.run(content_of(file))) << file;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Parser, testing::ValuesIn(all_targets()));

}  // namespace
}  // namespace orrery::fuzz
