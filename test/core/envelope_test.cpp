#include "orrery/core/envelope.hpp"

#include <cmath>

#include <gmock/gmock.h>

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsNan;
using testing::IsSupersetOf;
using testing::Pair;

TEST(Envelope, AGlitchOfOneSampleSurvivesThinning) {
  Envelope envelope(100'000, 120);
  for (int tick = 0; tick <= 100'000; ++tick) {
    envelope.add(tick, tick == 31'415 ? 9 : tick == 31'416 ? -9 : tick == 31'417 ? NAN : 0);
  }
  const auto points = envelope.finish();
  EXPECT_LE(points.size(), 3 * 120U);
  EXPECT_THAT(points, IsSupersetOf({Pair(31'415, 9), Pair(31'416, -9)}));
  EXPECT_THAT(points, testing::Contains(Pair(31'417, IsNan())));
}

TEST(Envelope, AStepAndABreakBeginAtTheirOwnTimeAndTheLineGoesOn) {
  Envelope envelope(8, 1);
  for (double time = 0; const auto value : {0.F, 0.F, 5.F, 5.F, NAN, NAN, 3.F, 3.F}) {
    envelope.add(time++, value);
  }
  EXPECT_THAT(envelope.finish(), ElementsAre(Pair(0, 0), Pair(2, 5), Pair(4, IsNan()), Pair(7, 3)));
}

}  // namespace
}  // namespace orrery
