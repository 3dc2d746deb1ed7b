#include "orrery/core/time.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "orrery/core/calendar.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(Time, IsReadExactlyInEverySpelling) {
  const std::vector<std::pair<std::string, Duration>> cases{{"0.1", 100ms},
                                                            {"1e-3", 1ms},
                                                            {"4.1", 4'100'000'000ns},
                                                            {"100ms", 100ms},
                                                            {"250 us", 250us},
                                                            {"250 µs", 250us},
                                                            {"250 μs", 250us},
                                                            {"40ns", 40ns},
                                                            {"2s", 2s},
                                                            {"5min", 300s},
                                                            {"1h", 3600s},
                                                            {"200d", 4800h},
                                                            {".5", 500ms},
                                                            {"-1.5", -1500ms},
                                                            {"+2.", 2s},
                                                            {"0e999999999999", 0s},
                                                            {"1e-10 min", 6ns},
                                                            {"1.000000000000", 1s},
                                                            {"17280000.000000001", 4800h + 1ns}};
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(or_throw(parse_duration(text)), expected) << text;
  }
}

TEST(Time, IsRefusedWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0,1", "comma"},
      {"1e-10", "whole number of nanoseconds"},
      {"0.5ns", "whole number"},
      {"1e10", "292 years"},
      {"9223372036854775808ns", "292 years"},
      {"1e99999999999", "292 years"},
      {"", "not a time"},
      {"ms", "not a time"},
      {"1 m", "not a time"},
      {"1e", "not a time"},
      {".nan", "not a time"},
      {"1 2", "not a time"}};
  for (const auto& [text, cause] : cases) {
    const auto parsed = parse_duration(text);
    ASSERT_FALSE(parsed) << text;
    EXPECT_THAT(parsed.error().message, HasSubstr(cause)) << text;
  }
}

TEST(Time, IsWrittenWithoutTrailingZeros) {
  EXPECT_EQ(format_seconds(1030ms), "1.03");
  EXPECT_EQ(format_seconds(30s), "30");
  EXPECT_EQ(format_seconds(-1ns), "-0.000000001");
  EXPECT_EQ(format_rounded(3'123'456ns), "3.12 ms");
  EXPECT_EQ(format_rounded(999'999ns), "1 ms");
}

RC_GTEST_PROP(Time, ReadsBackAsItWasWritten, (std::int64_t count)) {
  RC_PRE(count != std::numeric_limits<std::int64_t>::min());
  RC_ASSERT(or_throw(parse_duration(format_seconds(Duration(count)))).count() == count);
}

TEST(Calendar, ReadsDatesAsUnixTimeCountsThem) {
  const ZuluTime new_year_2026(1'767'225'600s);
  for (const auto* text : {"2026-01-01T00:00:00Z", "2026-01-01", "2026-01-01 01:30:00+01:30",
                           "2025-12-31T19:00-05:00", "2026-01-01T01:30:00+0130"}) {
    EXPECT_EQ(or_throw(parse_date(text)), new_year_2026) << text;
  }
  EXPECT_EQ(format_date(new_year_2026 + 61500ms), "2026-01-01T00:01:01.5Z");
  for (const auto* text : {"2026-02-30", "01/02/2026", "2026-01-01T25:00:00Z", "9999-01-01", ""}) {
    EXPECT_FALSE(parse_date(text)) << text;
  }
}

TEST(Calendar, CountsEpochTimeFromNoonAndMissionTimeFromItsStart) {
  const Calendar calendar{or_throw(parse_date("2000-01-02T12:00:00Z")),
                          or_throw(parse_date("2000-01-02T13:00:00Z"))};
  EXPECT_EQ(calendar.epoch_time(SimTime(5s)), 24h + 5s);
  EXPECT_EQ(calendar.mission_time(SimTime(5s)), 5s - 1h);
}

}  // namespace
}  // namespace orrery
