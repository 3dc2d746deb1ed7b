#include <bit>
#include <cmath>

#include <gtest/gtest.h>

#include "orrery/sim/native_equipment.hpp"
#include "orrery/sim/simulation_master.hpp"
#include "orrery/sim/software_tick_source.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// A run of four ticks, whose one output is a function of the tick's number.
class OneOutput {
 public:
  template <class Function>
  OneOutput(Maths maths, Function function)
      : master({.dt = 1s, .stop_time = SimTime(4s), .maths = maths},
               std::make_unique<SoftwareTickSource>()) {
    Ports ports;
    const auto out = ports.out<decltype(function(0))>("m.out", "");
    or_throw(master.add(make_native_equipment(
        "m", std::move(ports),
        [=](Equipment& model, const Tick& tick) { model.write(out, function(tick.index)); })));
  }

  std::uint64_t digest() {
    or_throw(master.run());
    return master.progress().digest;
  }

  SimulationMaster master;
};

TEST(MathsOfARun, RunsThatTakeTurnsOnOneThreadKeepTheirOwn) {
  const auto sines = [](std::int64_t /*tick*/) {
    std::uint64_t bits = 0;
    for (int angle = 0; angle < 1000; ++angle) {
      bits += std::bit_cast<std::uint64_t>(std::sin(angle));
    }
    return std::bit_cast<std::int64_t>(bits);
  };
  const auto of_host = OneOutput(Maths::host, sines).digest();
  const auto of_portable = OneOutput(Maths::portable, sines).digest();
  EXPECT_NE(of_host, of_portable);

  OneOutput host(Maths::host, sines);
  OneOutput portable(Maths::portable, sines);
  for (const auto time : {1s, 2s, 3s}) {
    or_throw(host.master.run(SimTime(time)));
    or_throw(portable.master.run(SimTime(time)));
  }
  EXPECT_EQ(host.digest(), of_host);
  EXPECT_EQ(portable.digest(), of_portable);
}

TEST(MathsOfARun, AllNansDigestAlikeAndNothingElseDoes) {
  // Twice, since the first NaN of a port is also the one that is warned of.
  const auto digest_of = [](Maths maths, Word word, auto type) {
    return OneOutput(maths,
                     [=](std::int64_t tick) {
                       return std::bit_cast<decltype(type)>(tick % 2 == 1 ? word : 0);
                     })
        .digest();
  };
  constexpr Word plain = 0x7FF8'0000'0000'0000;
  for (const Word other : {0xFFF8'0000'0000'0000, 0x7FF0'0000'0000'0001UL, ~Word{0}}) {
    EXPECT_EQ(digest_of(Maths::portable, other, 0.0), digest_of(Maths::portable, plain, 0.0));
    EXPECT_NE(digest_of(Maths::host, other, 0.0), digest_of(Maths::host, plain, 0.0));
    EXPECT_NE(digest_of(Maths::portable, other, std::int64_t{}),
              digest_of(Maths::portable, plain, std::int64_t{}));
  }
  constexpr Word infinity = 0x7FF0'0000'0000'0000;
  EXPECT_NE(digest_of(Maths::portable, infinity, 0.0), digest_of(Maths::portable, plain, 0.0));
}

}  // namespace
}  // namespace orrery
