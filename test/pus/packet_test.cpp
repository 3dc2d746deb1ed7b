// The expected bytes were made with the spacepackets library.

#include "orrery/pus/packet.hpp"

#include <gmock/gmock.h>

#include "orrery/core/calendar.hpp"
#include "orrery/core/text.hpp"
#include "orrery/pus/hex.hpp"

namespace orrery::pus {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view ping = "1865c00700062f110100003727";

std::vector<std::uint8_t> bytes_of(std::string_view hex) {
  return or_throw(parse_hex(hex, Packet::capacity));
}

template <class Header>
std::string built(const Header& header, std::string_view data = "") {
  auto packet = begin_packet(header);
  return format_hex(finish(packet.put(bytes_of(data))).bytes());
}

TEST(Packet, TheCrcHasTheCataloguedCheckValue) {
  EXPECT_EQ(crc_of(bytes_of("313233343536373839")), 0x29B1);
}

TEST(Packet, AConnectionTestAndItsReplyAreThoseOfAnotherImplementation) {
  EXPECT_EQ(built(TelecommandHeader{0x65, 7, MessageType::are_you_alive}), ping);
  EXPECT_EQ(built(TelemetryHeader{0x65, 7, MessageType::alive}),
            "0865c007000f201102000000000000000000000085c1");
}

TEST(Packet, EveryFieldOfATelecommandIsInItsPlace) {
  const TelecommandHeader header{0x7FE, 0x3FFF, message_type(20, 3), 9, 0xBEEF};
  const auto expected = bytes_of("1ffeffff0009291403beef01020328d7");
  EXPECT_EQ(built(header, "010203"), format_hex(expected));
  const auto message = read_telecommand(expected).value();
  EXPECT_EQ(message.header, header);
  EXPECT_THAT(message.data, ElementsAre(1, 2, 3));
}

TEST(Packet, EveryFieldOfTelemetryIsInItsPlace) {
  const CucTime time{0x40, 0x61050038, 0xD0EC};
  const TelemetryHeader header{0x123, 300, message_type(3, 25), 0x0102, 0xBEEF, time};
  const auto expected = bytes_of("0923c12c00122003190102beef4061050038d0ec0001ff171d");
  EXPECT_EQ(built(header, "0001ff"), format_hex(expected));
  const auto message = read_telemetry(expected).value();
  EXPECT_EQ(message.header, header);
  EXPECT_THAT(message.data, ElementsAre(0, 1, 0xFF));
}

// GPS week 1930 began on 1 January 2017, and week 1024 on 22 August 1999, 13 s before UTC's day.
TEST(CucTime, IsGpsTimeWithItsLeapSeconds) {
  constexpr std::uint32_t week = 7 * 86'400;
  const auto since_2000 = [](const char* date) {
    return or_throw(parse_date(date)) - epoch_origin;
  };
  const auto at = [&](const char* date) { return CucTime::from_epoch_time(since_2000(date)); };
  EXPECT_EQ(at("1980-01-06T00:00:00Z"), (CucTime{0x2E, 0, 0}));
  EXPECT_EQ(at("1999-08-21T23:59:47.25Z"), (CucTime{0x2E, 1024 * week, 0x4000}));
  EXPECT_EQ(at("2016-12-31T23:59:59Z").seconds, 1930 * week + 16);
  EXPECT_EQ(at("2017-01-01T00:00:00Z").seconds, 1930 * week + 18);
  EXPECT_FALSE(CucTime::holds(since_2000("1980-01-05T23:59:59.9Z")));
  EXPECT_TRUE(CucTime::holds(since_2000("2116-02-01")));
  EXPECT_FALSE(CucTime::holds(since_2000("2116-03-01")));
}

TEST(Packet, TheSequenceCountWrapsAtFourteenBits) {
  EXPECT_EQ(built(TelecommandHeader{0x65, 0x4007, MessageType::are_you_alive}), ping);
}

TEST(Packet, NoFlippedBitGoesUnnoticed) {
  for (std::size_t bit = 0; bit < ping.size() * 4; ++bit) {
    auto bytes = bytes_of(ping);
    bytes[bit / 8] ^= static_cast<std::uint8_t>(1U << bit % 8);
    const bool is_in_length = bit / 16 == 2;
    EXPECT_EQ(read_telecommand(bytes).error(),
              is_in_length ? Failure::bad_length : Failure::bad_crc);
  }
}

TEST(Packet, AnyOtherLengthIsRejected) {
  for (std::size_t size = 0; size < 20; ++size) {
    auto bytes = bytes_of(ping);
    if (size != bytes.size()) {
      bytes.resize(size);
      EXPECT_EQ(read_telecommand(bytes).error(), Failure::bad_length) << size;
    }
  }
}

TEST(Packet, TelemetryIsNoTelecommand) {
  const auto reply = bytes_of(built(TelemetryHeader{0x65, 7, MessageType::alive}));
  EXPECT_EQ(read_telecommand(reply).error(), Failure::bad_header);
}

TEST(Packet, AShortRequestIdIsFilledWithZeros) {
  EXPECT_EQ(request_id(bytes_of(ping)), 0x1865C007U);
  EXPECT_EQ(request_id(bytes_of("1865c0")), 0x1865C000U);
}

TEST(Hex, TakesSpacesAndNamesWhatIsWrong) {
  EXPECT_THAT(bytes_of("0x01 aB  ff"), ElementsAre(1, 0xAB, 0xFF));
  EXPECT_THAT(parse_hex("010", 9).error().message, HasSubstr("\"0\" at character 3"));
  EXPECT_THAT(parse_hex("01-1", 9).error().message, HasSubstr("\"-1\" at character 3"));
  EXPECT_THAT(parse_hex("010203", 2).error().message, HasSubstr("the limit is 2 bytes"));
}

}  // namespace
}  // namespace orrery::pus
