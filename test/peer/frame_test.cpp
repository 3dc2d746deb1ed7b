#include "orrery/peer/frame.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "orrery/peer/terms.hpp"

namespace orrery::peer {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

TEST(Frame, ATickHasTheBytesOfTheDocumentsExample) {
  std::string bytes;
  FrameWriter(bytes, FrameKind::tick).stamp({3, SimTime(300ms), 100ms}).value(1.5);
  EXPECT_EQ(bytes,
            "ORRY\x05\x21\0\0\0"
            "\x03\0\0\0\0\0\0\0"
            "\0\xa3\xe1\x11\0\0\0\0"
            "\0\xe1\xf5\x05\0\0\0\0"
            "\0"
            "\0\0\0\0\0\0\xf8\x3f"sv);
}

RC_GTEST_PROP(Frame, ATickReadsBackAsItWasWritten,
              (std::int64_t tick, std::int64_t time, double real, bool flag,
               const std::string& text)) {
  const TickStamp stamp{tick, SimTime(Duration(time)), 1ns, flag ? Intent::stop : Intent::pause};
  const std::array<Value, 4> values{real, tick, flag, FixedText(text)};
  std::string bytes;
  {
    FrameWriter writer(bytes, FrameKind::tick);
    writer.stamp(stamp);
    for (const auto& value : values) {
      writer.value(value);
    }
  }
  PayloadReader reader(read_frame(bytes).value().payload);
  RC_ASSERT(reader.stamp() == stamp);
  for (const auto& value : values) {
    RC_ASSERT(reader.value(type_of(value)) == value);
  }
  RC_ASSERT(reader.fitted());
}

RC_GTEST_PROP(Frame, TermsReadBackWholeAndNeverInPart, (const std::vector<std::string>& names)) {
  Terms terms{.start_time = SimTime(1s), .step = 10ms};
  for (const auto& name : names) {
    terms.signals.push_back({name, static_cast<ValueType>(name.size() % 4), "rad/s"});
  }
  std::string bytes;
  write_terms(terms, bytes);
  const auto payload = read_frame(bytes).value().payload;
  RC_ASSERT(read_terms(payload) == terms);
  RC_ASSERT(!read_terms(payload.substr(0, *rc::gen::inRange<std::size_t>(0, payload.size())))
                 .has_value());
  RC_ASSERT(!read_terms(std::string(payload) + 'x').has_value());
}

TEST(Frame, AHeaderNeedsTheMagicAKnownKindAndABoundedLength) {
  EXPECT_TRUE(read_header("ORRY\x05\0\0\x10\0"sv));
  EXPECT_FALSE(read_header("ORRY\x05\x01\0\x10\0"sv));
  EXPECT_FALSE(read_header("ORRX\x05\0\0\0\0"sv));
  EXPECT_FALSE(read_header("ORRY\0\0\0\0\0"sv));
  EXPECT_FALSE(read_header("ORRY\x08\0\0\0\0"sv));
  EXPECT_FALSE(read_header("ORRY\x05\0\0\0"sv));
}

}  // namespace
}  // namespace orrery::peer
