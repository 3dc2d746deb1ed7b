#include <deque>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "orrery/sim/software_tick_source.hpp"
#include "orrery/sim/stream_tap.hpp"
#include "support/scripted_model.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

/// A letter is a sender's digit, a receiver's digit, whether it is urgent, and a text.
const StreamCodec letter_codec{
    .name = "letter",
    .header_size = 3,
    .max_size = 8,
    .fields = {{.name = "party",
                .read = number_at<std::uint8_t, 0>,
                .most = 9,
                .is_address = true,
                .read_other = number_at<std::uint8_t, 1>},
               {"urgent", StreamField::Type::flag, number_at<std::uint8_t, 2>},
               {"text", StreamField::Type::text}},
    .noun = "letter"};

class Letters : public testing::Test {
 protected:
  Letters() { or_throw(stream.join(master.simulation())); }

  void send(char from, char to, bool is_urgent, const std::string& text) {
    stream.publish(SimTime(), std::string{from, to, is_urgent ? '\1' : '\0'} + text);
  }

  StreamTap& tap(const std::vector<std::pair<std::string, std::string>>& terms = {}) {
    StreamFilter filter;
    for (const auto& [name, value] : terms) {
      or_throw(filter.allow(letter_codec, name, value));
    }
    auto& made = taps.emplace_back(std::vector<StreamTap::Source>{{&stream, filter}},
                                   master.simulation().notices);
    EXPECT_TRUE(made.attach());
    return made;
  }

  std::vector<std::string> texts_in(StreamTap& from) const {
    std::vector<std::string> texts;
    while (const auto delivery = from.next()) {
      texts.push_back(stream.decoder()->row(delivery->record).cells.back());
    }
    return texts;
  }

  SimulationMaster master{{.dt = 1s},
                          std::make_unique<SoftwareTickSource>(),
                          std::make_unique<InProcessSyncProtocol>()};
  Stream stream{"post", letter_codec};
  std::deque<StreamTap> taps;
};

TEST_F(Letters, WhatIsPublishedWhileLoadingIsNoPartOfTheRun) {
  auto& all = tap();
  send(1, 2, false, "early");
  or_throw(master.initialise());
  send(1, 2, false, "late");
  EXPECT_THAT(texts_in(all), ElementsAre("late"));
}

TEST_F(Letters, AFilterTakesEitherPartyAndNeedsEveryField) {
  or_throw(master.initialise());
  auto& chosen = tap({{"party", "2"}, {"party", "0x3"}, {"urgent", "true"}});
  send(1, 4, true, "a");
  EXPECT_THAT(chosen.why_dead({}), HasSubstr("no letter at all"));
  send(2, 1, false, "b");
  EXPECT_EQ(chosen.why_dead({}), "");
  send(1, 2, true, "c");
  send(3, 1, true, "d");
  EXPECT_THAT(texts_in(chosen), ElementsAre("c", "d"));
}

TEST_F(Letters, ABadFilterIsRefusedWithWhatWouldDo) {
  StreamFilter filter;
  EXPECT_EQ(filter.allow(letter_codec, "party", "10").error().message,
            "party: expected a number from 0 to 9, not \"10\"");
  EXPECT_THAT(filter.allow(letter_codec, "text", "a").error().message,
              HasSubstr("can use party, urgent"));
}

TEST_F(Letters, ASlowClientLearnsWhereAndHowManyWereDropped) {
  or_throw(master.initialise());
  auto& slow = tap();
  auto& choosy = tap({{"urgent", "true"}});
  const auto capacity = slow.counts().capacity;
  for (std::size_t count = 0; count < capacity + 3; ++count) {
    send(1, 2, false, "");
  }
  EXPECT_EQ(texts_in(slow).size(), capacity);
  send(1, 2, true, "rare");
  EXPECT_EQ(slow.next()->dropped, 3);
  EXPECT_EQ(choosy.next()->dropped, 0);
  EXPECT_EQ(warning_of(master, "messages_dropped", "post").count, 3);
}

TEST_F(Letters, ARecordOfAnotherSizeThanTheCodecsIsDroppedWithAWarning) {
  or_throw(master.initialise());
  auto& all = tap();
  send(1, 2, false, "too long");
  stream.publish(SimTime(), "");
  EXPECT_FALSE(all.next());
  EXPECT_EQ(warning_of(master, "record_refused", "post").count, 2);
}

TEST_F(Letters, TwoStreamsCannotHaveOneName) {
  EXPECT_FALSE(Stream("post", letter_codec).join(master.simulation()));
}

TEST(DroppingQueue, GivesManyRowsAtOnceAsFarAsTheyLieSideBySide) {
  DroppingQueue<int> queue(4, 2);
  const auto add = [&](std::initializer_list<int> numbers) {
    for (const int number : numbers) {
      std::ranges::fill(queue.claim(), number);
      queue.commit();
    }
  };
  const auto front = [&](std::size_t most) {
    const auto rows = queue.front(most);
    return std::vector(rows.begin(), rows.end());
  };
  add({1, 2, 3});
  EXPECT_THAT(front(2), testing::ElementsAre(1, 1, 2, 2));
  queue.release(2);
  add({4});
  queue.drop(SimTime());
  add({5});
  EXPECT_THAT(front(4), testing::ElementsAre(3, 3, 4, 4));
  queue.release(2);
  EXPECT_THAT(front(4), testing::ElementsAre(5, 5));
  EXPECT_EQ(queue.dropped_before_front(), 1);
}

TEST(DroppingQueue, EachLossIsReportedOnceWithItsTimes) {
  DroppingQueue<int> queue(1);
  for (const auto second : {1s, 2s}) {
    queue.drop(SimTime(second));
  }
  EXPECT_THAT(*queue.take_loss(), testing::FieldsAre(2, SimTime(1s), SimTime(2s)));
  EXPECT_FALSE(queue.take_loss());
  queue.drop(SimTime(5s));
  EXPECT_THAT(*queue.take_loss(), testing::FieldsAre(1, SimTime(5s), SimTime(5s)));
}

}  // namespace
}  // namespace orrery
