#include <cstddef>

#include "card_bench.hpp"
#include "orrery/card/plugin_card.hpp"
#include "orrery/card/plugin_table.hpp"

namespace orrery::mil1553 {
namespace {

using testing::HasSubstr;

OrreryCardPlugin loop_table() {
  return or_throw(load_plugin(LOOP_CARD));
}

std::string refusal_of(const OrreryCardPlugin& table) {
  const auto adopted = adopt_plugin(&table);
  return adopted ? "" : adopted.error().message;
}

TEST(Plugin, AnotherVersionIsRefusedAndBothAreNamed) {
  auto table = loop_table();
  table.version = 2;
  EXPECT_THAT(refusal_of(table),
              HasSubstr("version 2 of the card interface, and Orrery version 1"));
  EXPECT_THAT(adopt_plugin(nullptr).error().message, HasSubstr("declines version 1"));
}

TEST(Plugin, StructuresOfOtherSizesAreRefused) {
  for (const auto size :
       {&OrreryCardPlugin::size, &OrreryCardPlugin::setup_size, &OrreryCardPlugin::transfer_size,
        &OrreryCardPlugin::fault_size, &OrreryCardPlugin::message_size}) {
    auto table = loop_table();
    table.*size = 8;
    EXPECT_THAT(refusal_of(table), HasSubstr("other sizes"));
  }
}

TEST(Plugin, ATableMayBeShorterOrLongerButHasTheEssentials) {
  auto table = loop_table();
  table.size = offsetof(OrreryCardPlugin, load);
  EXPECT_EQ(or_throw(adopt_plugin(&table)).send, table.send);
  EXPECT_EQ(or_throw(adopt_plugin(&table)).load, nullptr);
  table.size = sizeof table + 64;
  EXPECT_EQ(or_throw(adopt_plugin(&table)).load, table.load);
  table.disable = nullptr;
  EXPECT_THAT(refusal_of(table), HasSubstr("no `disable`"));
}

TEST(Plugin, TheStructuresOfVersionOneKeepTheirSizes) {
  EXPECT_THAT((std::array{sizeof(OrreryCardSetup), sizeof(OrreryCardTransfer),
                          sizeof(OrreryCardFault), sizeof(OrreryCardMessage)}),
              testing::ElementsAre(296, 88, 16, 128));
}

TEST(Plugin, AFileThatIsNoPluginIsTheHostsFault) {
  for (const auto& [file, cause] :
       {std::pair("libm.so.6", "No such file"), std::pair(AIM_STANDIN, "add `type: aim`")}) {
    const auto error = PluginCard(file, {}).open({}).error();
    EXPECT_THAT(error.message, HasSubstr(cause));
    EXPECT_EQ(error.blame, Blame::host);
  }
}

TEST(Plugin, ItsOwnRefusalIsPassedOn) {
  EXPECT_THAT(PluginCard(LOOP_CARD, {{"slot", "3"}}).open({}).error().message,
              HasSubstr("libloop_card.so\": the loop card takes no options"));
}

TEST(Plugin, WithoutAnInternalLoopItIsNotOpenedForASelfTest) {
  EXPECT_THAT(PluginCard(VIRTUAL_PLUGIN, {}).open({.uses_internal_loop = true}).error().message,
              HasSubstr("no internal loop"));
}

using LoopCard = CardBench;

TEST_F(LoopCard, WhatAPluginLeavesOutIsRefused) {
  card = std::make_unique<PluginCard>(LOOP_CARD, PluginOptions());
  start();
  EXPECT_EQ(card->set_faults(5, {{{.is_silent = true}, {}}}).error(),
            "the card's plug-in makes no faults");
  EXPECT_FALSE(card->set_status(5, status_bit::busy, 0));
  EXPECT_FALSE(card->play({.size = 1}));
  EXPECT_TRUE(card->set_faults(5, {}));
  EXPECT_TRUE(card->set_status(5, 0, 0));
}

}  // namespace
}  // namespace orrery::mil1553
