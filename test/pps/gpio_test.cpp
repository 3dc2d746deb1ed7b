#include <gmock/gmock.h>

#include "orrery/pps/gpio_output.hpp"
#include "pps/fake_gpio.hpp"

namespace orrery {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

std::string refusal_of(const GpioAddress& address, const GpioHost& host) {
  const auto line = address.claim(host, Edge::rising);
  EXPECT_TRUE(!line && line.error().blame == Blame::host);
  return line ? "" : line.error().message;
}

TEST(GpioAddress, FindsAChipByNumberNamePathOrLabelAndALineByNumberOrName) {
  FakeGpio gpio;
  const auto path = (gpio.folder.path() / "gpiochip1").string();
  for (const auto& address : std::vector<GpioAddress>{
           {"1", 1U}, {"gpiochip1", 1U}, {path, 1U}, {"expander", 1U}, {"expander", "SPARE"}}) {
    ASSERT_TRUE(address.claim(gpio.host(), Edge::falling)) << address.describe();
    EXPECT_EQ(gpio.last_request.chip, path);
    EXPECT_EQ(gpio.last_request.offset, 1);
    EXPECT_EQ(gpio.last_request.edge, Edge::falling);
  }
}

TEST(GpioAddress, SaysWhatTheKernelLacksForThisLibgpiod) {
  FakeGpio gpio;
  gpio.forbidden = "gpiochip0";
  gpio.refusal = EINVAL;
  EXPECT_THAT(refusal_of({"0", "PPS_IN"}, gpio.host()), HasSubstr("CONFIG_GPIO_CDEV_V1"));
}

TEST(GpioAddress, FindsANamedLineOnAnyChipThatItMayOpen) {
  FakeGpio gpio;
  gpio.forbidden = "gpiochip0";
  ASSERT_TRUE((GpioAddress{"", "PPS_OUT"}.claim(gpio.host(), std::nullopt)));
  EXPECT_THAT(gpio.last_request.chip, EndsWith("gpiochip1"));
  EXPECT_THAT(refusal_of({"", "PPS_IN"}, gpio.host()),
              AllOf(HasSubstr("may not open"), HasSubstr("gpiochip0"), HasSubstr("udev")));
}

TEST(GpioAddress, SaysWhatIsAbsentAndWhatThereIs) {
  FakeGpio gpio;
  EXPECT_THAT(refusal_of({"7", 1U}, gpio.host()),
              AllOf(HasSubstr("gpiochip7; this host has"), HasSubstr("gpiochip1")));
  EXPECT_THAT(refusal_of({"socc", 1U}, gpio.host()), HasSubstr("no chip has that label"));
  EXPECT_THAT(refusal_of({"soc", 4U}, gpio.host()),
              HasSubstr("line 4 of chip soc: the chip has only 4 lines"));
  EXPECT_THAT(refusal_of({"", "PPS_INN"}, gpio.host()), HasSubstr("did you mean \"PPS_IN\"?"));
  EXPECT_THAT(refusal_of({"", "SPARE"}, gpio.host()), HasSubstr("could be line 3 of"));
  EXPECT_THAT(refusal_of({"", "PPS_IN"}, {&gpio, "/nowhere"}), HasSubstr("has no GPIO chip"));
  EXPECT_THAT(refusal_of({"0", 1U}, {nullptr}), HasSubstr("install libgpiod-dev"));
}

TEST(GpioAddress, NamesWhoHoldsABusyLine) {
  FakeGpio gpio;
  EXPECT_THAT(refusal_of({"0", 2U}, gpio.host()), HasSubstr("held by \"heartbeat\""));
  EXPECT_THAT(refusal_of({"", "GPS"}, gpio.host()), HasSubstr("give its /dev/pps device"));
  const auto ours = GpioAddress{"0", 1U}.claim(gpio.host(), Edge::rising);
  EXPECT_THAT(refusal_of({"", "PPS_IN"}, gpio.host()), HasSubstr("held by \"orrery["));
}

TEST(GpioOutput, IsNotDrivenUntilItIsArmed) {
  FakeGpio gpio;
  GpioOutput output({"", "PPS_OUT"}, Polarity::active_low, gpio.host());
  or_throw(output.open());
  output.set(true);
  output.make_safe();
  EXPECT_EQ(gpio.level, std::nullopt);
  or_throw(output.arm());
  EXPECT_EQ(gpio.level, true);
  output.set(true);
  EXPECT_EQ(gpio.level, false);
  EXPECT_EQ(output.sent(), 1);
}

TEST(GpioOutput, EndsIdleWhenItIsMadeSafeJustAsAPulseBegins) {
  FakeGpio gpio;
  GpioOutput output({"", "PPS_OUT"}, Polarity::active_high, gpio.host());
  or_throw(output.open());
  or_throw(output.arm());
  gpio.before_next_set = [&] { output.make_safe(); };
  output.set(true);
  EXPECT_EQ(gpio.level, false);
}

}  // namespace
}  // namespace orrery
