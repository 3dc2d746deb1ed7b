#include "orrery/checks/stream_check.hpp"

#include <gmock/gmock.h>

namespace orrery::checks {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Type = StreamField::Type;

const StreamCodec frames{.name = "frames",
                         .fields = {{.name = "port"},
                                    {.name = "state", .type = Type::text, .labels = {"up", "down"}},
                                    {.name = "bytes", .type = Type::bytes, .is_raw = true},
                                    {.name = "values", .type = Type::values}},
                         .noun = "frame"};

Json json(std::string_view text) {
  return or_throw(parse_request(text));
}

/// A run of one tick a second, in which the records of a script come at their times.
class StreamCheckTest : public testing::Test, StreamCheck::Host {
 protected:
  void comes(int second, std::string_view fields) {
    auto record = plain(json(fields));
    record["time"] = std::to_string(second);
    script_.emplace(SimTime(std::chrono::seconds(second)), record);
  }

  void move(Duration length, Move move) {
    now_ += length;
    for (; !script_.empty() && script_.begin()->first < now_; script_.erase(script_.begin())) {
      log_.add(script_.begin()->second);
    }
    log_.follow(log_.size(), stimulus_.classify(move, {now_}));
  }

  StreamCheck::Outcome check(Search search, std::string_view pattern, Duration length = {},
                             bool may_be_dead = false) {
    StreamCheck check(*this, log_, {"link", search, json(pattern), length, "", may_be_dead});
    return check.run().await_resume();
  }

  bool passes(Search search, std::string_view pattern, Duration length = {}) {
    return check(search, pattern, length).measurement.has_passed;
  }

  std::string refusal(std::string_view pattern) {
    try {
      check(Search::none, pattern, 3s);
    } catch (const RpcError& error) {
      return error.message;
    }
    return "none";
  }

  SimTime now_;
  RecordLog log_{frames};
  SimTime new_from_ = SimTime::min();
  Json new_values_;
  std::string why_dead_;
  std::function<bool(const Json&)> clients_test_;
  Json looked_at_;
  int questions_ = 0;

 private:
  Task<CursorWait> wait_for_record(CursorWait wait) override {
    if (!wait.start) {
      wait.start = Position{now_};
      wait.deadline = now_ + wait.length;
    }
    const auto next = script_.empty() ? wait.deadline : script_.begin()->first + 1s;
    move(std::max(std::min(next, wait.deadline), now_) - now_, Move::check);
    wait.end.time = now_;
    co_return wait;
  }

  Task<Json> wait_for_new(std::vector<std::string> /*names*/) override {
    move(std::max(new_from_ + 1s, now_) - now_, Move::instant);
    co_return new_values_;
  }

  Task<Json> ask(Json question) override {
    ++questions_;
    auto reply = Json::object();
    reply["looked_at"] = looked_at_;
    for (const auto& candidate : question["candidates"]) {
      if (reply["answers"].emplace_back(clients_test_(candidate[0]["value"])) == true &&
          question["each"] == false) {
        break;
      }
    }
    co_return reply;
  }

  std::vector<Lag> lags() override { return {}; }
  SimTime new_from(const std::string& /*name*/) override { return new_from_; }
  [[nodiscard]] const Json& kinds() const override { return kinds_; }
  [[nodiscard]] std::string why_dead(TimeSpan /*span*/) const override { return why_dead_; }

  std::multimap<SimTime, Json> script_;
  Stimulus stimulus_;
  Json kinds_ = json(R"([{"port": [1], "values": {"x": null}}, {"port": [2], "values": {}}])");
};

TEST_F(StreamCheckTest, ExpectWaitsForTheFirstMatchAndUsesItUp) {
  comes(1, R"({"port": 1, "state": "up"})");
  comes(3, R"({"port": 2, "state": "up"})");
  const auto outcome = check(Search::within, R"({"port": {"above": 1}})", 9s);
  EXPECT_EQ(outcome.measurement.found, R"(link: {port: 2, state: "up"} came at 3 s)");
  EXPECT_EQ(now_, SimTime(4s));
  EXPECT_FALSE(passes(Search::back, R"({"port": 2})"));
  EXPECT_TRUE(passes(Search::back, R"({"port": 1})"));
}

TEST_F(StreamCheckTest, AFailureNamesTheLastOtherRecord) {
  comes(1, R"({"port": 1})");
  const auto outcome = check(Search::within, R"({"port": 2})", 5s);
  EXPECT_FALSE(outcome.measurement.has_passed);
  EXPECT_EQ(outcome.measurement.found,
            "link: no such frame had come by 5 s; the last of 1 others was {port: 1}");
}

TEST_F(StreamCheckTest, EachMoveOfTheCursorPutsAsideWhatTheManualSays) {
  const std::map<Move, std::array<bool, 3>> is_seen{{Move::action, {false, false, false}},
                                                    {Move::wait, {true, false, false}},
                                                    {Move::catch_up, {false, false, true}},
                                                    {Move::during, {true, false, true}},
                                                    {Move::check, {true, true, true}}};
  for (const auto& [kind, expected] : is_seen) {
    for (const auto search : {Search::back, Search::within, Search::none}) {
      move(0s, Move::check);
      move(0s, Move::action);
      comes(-1, R"({"port": 1})");
      move(0s, Move::check);
      move(0s, kind);
      EXPECT_EQ(check(search, "{}").record.is_object(), expected.at(index_of(search)))
          << index_of(kind) << ' ' << index_of(search);
    }
  }
}

TEST_F(StreamCheckTest, ActionsInARowAreOneStimulus) {
  comes(0, R"({"port": 1})");
  move(0s, Move::action);
  move(1s, Move::action);
  EXPECT_FALSE(passes(Search::none, R"({"port": 1})"));
}

TEST_F(StreamCheckTest, APatternThatNothingCouldMatchIsRefused) {
  EXPECT_THAT(refusal(R"({"prot": 1})"), HasSubstr(R"(did you mean "port")"));
  EXPECT_THAT(refusal(R"({"state": "dwon"})"), HasSubstr(R"(did you mean "down")"));
  EXPECT_THAT(refusal(R"({"port": "1"})"), HasSubstr("port is a number"));
  EXPECT_THAT(refusal(R"({"port": [1]})"), HasSubstr("port is a number"));
  EXPECT_THAT(refusal(R"({"port": 3})"), HasSubstr("nothing that this stream can bring is like"));
  EXPECT_THAT(refusal(R"({"port": 2, "values": {"x": 1}})"), HasSubstr("can bring is like"));
  EXPECT_THAT(refusal(R"({"values": {"y": 1}})"), HasSubstr("can bring has y"));
  EXPECT_THAT(refusal(R"("up")"), HasSubstr("a pattern is a function, or an object"));
  clients_test_ = [](const Json& /*word*/) { return false; };
  EXPECT_THAT(refusal(R"({"state": {"$test": 0, "$regexp": true, "source": "/x/"}})"),
              HasSubstr(R"(there is no state "/x/")"));
}

TEST_F(StreamCheckTest, SilenceProvesNothingOnADeadStreamOrIfAMatchWasLost) {
  comes(1, R"({"port": 1, "lost": true})");
  EXPECT_THAT(refusal(R"({"port": 1})"), HasSubstr("was sent at 1 s"));
  EXPECT_EQ(refusal(R"({"port": 2})"), "none");
  EXPECT_FALSE(passes(Search::back, R"({"port": 1})"));
  why_dead_ = "it is unplugged";
  EXPECT_EQ(refusal(R"({"port": 2})"), "the check could not fail, as it is unplugged");
  EXPECT_TRUE(
      check(Search::none, R"({"port": 2})", 1s, /*may_be_dead=*/true).measurement.has_passed);
}

TEST_F(StreamCheckTest, AnOldValueMatchesOnlyIfTheNewOneWouldToo) {
  new_from_ = SimTime(3s);
  new_values_ = json(R"({"x": 5})");
  comes(1, R"({"port": 1, "bytes": "00", "values": {"x": 0}})");
  EXPECT_FALSE(passes(Search::within, R"({"values": {"x": 0}})", 5s));
  EXPECT_FALSE(passes(Search::back, R"({"bytes": "00"})"));
  EXPECT_THAT(refusal(R"({"values": {"x": 5}})"),
              HasSubstr("no frame had brought a new value of x"));
  const auto outcome = check(Search::back, R"({"values": {"x": {"below": 9}}})");
  EXPECT_TRUE(outcome.measurement.has_passed);
  EXPECT_EQ(outcome.old, json(R"([["values", "x"]])"));
}

TEST_F(StreamCheckTest, WithinDoesNotGoBackToAValueThatHasBeenReplaced) {
  comes(0, R"({"port": 1, "values": {"x": 1}})");
  comes(1, R"({"port": 1, "values": {"x": 2}})");
  comes(2, R"({"port": 2, "values": {}})");
  move(3s, Move::check);
  EXPECT_FALSE(passes(Search::within, R"({"values": {"x": 1}})", 1s));
  EXPECT_TRUE(passes(Search::within, R"({"values": {"x": 2}})", 1s));
  EXPECT_TRUE(passes(Search::back, R"({"values": {"x": 1}})"));
}

TEST_F(StreamCheckTest, NumbersThatJsonCannotHoldAreExact) {
  comes(0, R"({"port": 1, "values": {"x": "9007199254740993"}})");
  comes(0, R"({"port": 1, "values": {"x": "NaN"}})");
  move(1s, Move::check);
  EXPECT_FALSE(passes(Search::back, R"({"values": {"x": 9007199254740992}})"));
  EXPECT_TRUE(passes(Search::back, R"({"values": {"x": {"$number": "9007199254740993"}}})"));
  EXPECT_FALSE(passes(Search::back, R"({"values": {"x": {"above": 0}}})"));
  EXPECT_TRUE(passes(Search::back, R"({"values": {"x": {"$number": "NaN"}}})"));
}

TEST_F(StreamCheckTest, TheClientIsAskedOnceAboutAllThatTheRestOfThePatternLetsThrough) {
  for (const auto* record : {R"({"port": 1, "bytes": "0a"})", R"({"port": 2, "bytes": "0b"})",
                             R"({"port": 1, "bytes": "0c"})", R"({"port": 1, "bytes": "0d"})"}) {
    comes(0, record);
  }
  move(1s, Move::check);
  std::vector<Json> offered;
  clients_test_ = [&](const Json& bytes) { return offered.emplace_back(bytes) == "0c"; };
  EXPECT_TRUE(passes(Search::back, R"({"port": 1, "bytes": {"$test": 0}})"));
  EXPECT_EQ(Json(offered), json(R"(["0a", "0c"])"));
  EXPECT_EQ(questions_, 1);
}

TEST_F(StreamCheckTest, WhatAFunctionLooksAtIsHeldToTheSameRules) {
  new_from_ = SimTime(99s);
  comes(0, R"({"port": 1, "values": {"x": 0}})");
  clients_test_ = [](const Json& /*record*/) { return false; };
  looked_at_ = json(R"([{"test": 0, "keys": ["values", "x"]}])");
  EXPECT_THAT(refusal(R"({"$test": 0})"), HasSubstr("a new value of x"));
  looked_at_ = json(R"([{"test": 0, "keys": ["prot"]}])");
  EXPECT_THAT(refusal(R"({"$test": 0})"), HasSubstr(R"(did you mean "port")"));
}

TEST_F(StreamCheckTest, RecordsThatHaveMadeWayAreAnErrorAndNoPass) {
  const Json record;
  for (std::size_t count = 0; count <= RecordLog::capacity; ++count) {
    log_.add(record);
  }
  EXPECT_THAT(refusal("{}"), HasSubstr("more frames have come than are kept"));
}

}  // namespace
}  // namespace orrery::checks
