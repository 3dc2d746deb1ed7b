#include <cstdlib>
#include <deque>
#include <thread>

#include <malloc.h>
#include <unistd.h>

#include "orrery/config/documents.hpp"
#include "orrery/sync/dds_config.hpp"
#include "orrery/sync/dds_sync_protocol.hpp"
#include "support/temporary_folder.hpp"
#include "sync/sync_fixture.hpp"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct Reading {
  DdsSettings settings;
  std::vector<std::string> mistakes;
};

Reading read_bench(const std::string& text) {
  TemporaryFolder folder;
  Documents documents;
  Mistakes mistakes;
  Mapping bench(documents.open(folder.write("bench.yaml", text), mistakes).value());
  Reading reading{read_dds_settings(bench)};
  for (const auto& mistake : mistakes.sorted()) {
    reading.mistakes.push_back(mistake.message);
  }
  return reading;
}

TEST(DdsKeys, AreRead) {
  const auto [settings, mistakes] = read_bench("dds: {domain: 7, interface: eth1, peers: [a, b]}");
  EXPECT_THAT(mistakes, IsEmpty());
  EXPECT_EQ(settings.domain, 7);
  EXPECT_EQ(settings.interface, "eth1");
  EXPECT_THAT(settings.peers, ElementsAre("a", "b"));
}

TEST(DdsKeys, AreChecked) {
  EXPECT_THAT(read_bench("dds: {domain: 233}").mistakes, ElementsAre(HasSubstr("232")));
  EXPECT_THAT(read_bench("dds: {peers: rack}").mistakes, ElementsAre(HasSubstr("which interface")));
  EXPECT_THAT(read_bench("dds: {interface: 'lo\"/>', peers: ['${HOME}']}").mistakes,
              ElementsAre(HasSubstr("an interface's name"), HasSubstr("a host's name")));
}

TEST(DdsConfig, HoldsNoTextOfTheUsers) {
  const auto config = dds::cyclone_config({.interface = "lo", .peers = {"localhost"}},
                                          {"</Tag><Odd>"}, dds::Role::master);
  EXPECT_THAT(or_throw(config), Not(testing::ContainsRegex("Odd|localhost|\"lo\"")));
}

TEST(Dds, AMissingInterfaceIsRefusedWithThoseThatExist) {
  DdsSyncProtocol master(unique_session(), {.interface = "nowhere0"});
  EXPECT_THAT(error_of(master.open(std::vector{aocs})), HasSubstr("lo (127.0.0.1)"));
}

TEST(Dds, IgnoresTheEnvironmentsConfiguration) {
  setenv("CYCLONEDDS_URI", "<NotEvenValid", 1);
  DdsSyncProtocol master(unique_session(true));
  EXPECT_EQ(error_of(master.open(std::vector{aocs})), "no error");
  unsetenv("CYCLONEDDS_URI");
}

TEST(Dds, DomainsAreApart) {
  const auto session = unique_session(true);
  DdsSyncProtocol master(session, {.domain = 1});
  open(master, {aocs});
  EXPECT_EQ(or_throw(DdsSyncProtocol(session).join(aocs, 10 * a_moment)), nullptr);
  EXPECT_NE(or_throw(DdsSyncProtocol(session, {.domain = 1}).join(aocs, patience)), nullptr);
}

TEST(Dds, AWorkerFindsTheLastOfTheMastersThatAHostCanHave) {
  // A domain to itself, below the ports that the kernel hands out.
  const DdsSettings settings{.domain = 10 + getpid() % 90};
  std::deque<DdsSyncProtocol> masters;
  Session session;
  for (int count = 0; count < dds::most_masters_on_a_host; ++count) {
    session = unique_session(true);
    open(masters.emplace_back(session, settings), {aocs});
  }
  EXPECT_NE(or_throw(DdsSyncProtocol(session, settings).join(aocs, patience)), nullptr);
}

TEST(Dds, ModelIdsThatShareATopicDoNotShareAnswers) {
  const auto session = unique_session(true);
  const std::vector<ParticipantName> participants{{"one", "a-b"}, {"two", "a.b"}};
  DdsSyncProtocol side(session);
  std::vector<std::jthread> threads;
  DdsSyncProtocol master(session);
  open(master, participants);
  threads.reserve(participants.size());
  for (const auto& participant : participants) {
    threads.emplace_back([member = join(side, participant)] { echo(*member); });
  }
  expect_echoes(master, participants.size(), 20);
}

TEST(Dds, KeepAllDoesNotKeepEveryTick) {
  const auto session = unique_session(true);
  DdsSyncProtocol side(session);
  std::jthread worker;
  DdsSyncProtocol master(session);
  open(master, {aocs});
  worker = std::jthread([member = join(side, aocs)] { echo(*member); });

  const std::string payload(10'000, 'x');
  constexpr std::int64_t ticks = 3000;
  const auto before = mallinfo2().uordblks;
  for (std::int64_t tick = 0; tick < ticks; ++tick) {
    master.publish_tick(first, {tick}, bytes(payload));
    ASSERT_EQ(master.wait_for_ready(first, patience).tick, tick);
  }
  // The two histories would take 60 MB. What awaits acknowledgement is at most 1 MiB each.
  EXPECT_LT(mallinfo2().uordblks, before + 10'000'000);
}

}  // namespace
}  // namespace orrery
