#include "orrery/rpc/json.hpp"

#include <limits>

#include <gtest/gtest.h>

#include "orrery/rpc/json_text.hpp"

namespace orrery {
namespace {

TEST(Json, ALineIsWhatTheLibraryWrites) {
  auto json =
      Json::parse(R"({"": [], "a\"b": {}, "c": [[], {}, [null, true, false], {"d": {"e": 1}}],
    "integers": [0, -1, -9223372036854775808, 18446744073709551615],
    "floats": [0.1, -0.0, 2.0, 1e300, 5e-324], "text": "\u00e9\ud83d\ude80"})");
  json["nan"] = std::numeric_limits<double>::quiet_NaN();
  for (int byte = 0; byte < 256; ++byte) {
    const std::string text{'a', static_cast<char>(byte), 'z'};
    json["bytes"][text] = text;
  }
  EXPECT_EQ(dump(json), json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

TEST(Json, TheFloatsOfARequestAreWrittenAsNumbers) {
  EXPECT_EQ(dump(or_throw(parse_request(R"({"a": [0.50, 1e2]})"))), R"({"a":[0.5,100.0]})");
}

TEST(Json, AnObjectIsWrittenMemberByMember) {
  using namespace std::chrono_literals;
  JsonText text;
  EXPECT_EQ(text.text(), "{}");
  text.add("a\"", JsonText().add("b", "\n")).add("c", JsonText()).add("d", std::optional<int>());
  text.add("e", SimTime(1500ms)).add("f", never).add("g", Duration(-1)).add("h", true);
  EXPECT_EQ(text.text(),
            R"({"a\"":{"b":"\n"},"c":{},"d":null,"e":"1.5","f":null,"g":"-0.000000001","h":true})");
}

TEST(Json, ARequestIsRefusedForARepeatedKeyDeepNestingOrAZeroByte) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_TRUE(parse_request(nested(16)));
  for (const auto& [text, words] : {std::pair<std::string, std::string>{nested(17), "limit of 16"},
                                    {R"({"a": 1, "\u0061": 2})", R"("a" is repeated)"},
                                    {std::string("{}\0x", 4), "zero byte"},
                                    {"[1e999]", "overflow"},
                                    {"[1,]", "column 4"}}) {
    const auto read = parse_request(text);
    ASSERT_FALSE(read) << text;
    EXPECT_NE(read.error().message.find(words), std::string::npos) << read.error().message;
  }
}

}  // namespace
}  // namespace orrery
