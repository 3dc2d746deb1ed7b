#include "orrery/checks/real_units.hpp"
#include "orrery/checks/stream_check.hpp"
#include "orrery/checks/verdict.hpp"
#include "orrery/methods/feeds.hpp"
#include "orrery/methods/methods_checks.hpp"

namespace orrery {
namespace {

using checks::CursorWait;
using checks::refuse;
using checks::Task;

class StreamHost final : public checks::StreamCheck::Host {
 public:
  StreamHost(Hold& hold, const Call& call)
      : hold_(hold), call_(call), subscription_(hold.subscription(call)) {
    if (!subscription_.log) {
      refuse(
          "subscription: its records are not kept; it has to be of one kind of stream, without "
          "rows, on a hold with keep_records");
    }
    if (subscription_.kinds.is_null()) {
      subscription_.kinds = feed().kinds();
    }
  }

  [[nodiscard]] checks::RecordLog& log() const { return *subscription_.log; }
  [[nodiscard]] const Feed& feed() const { return *subscription_.feed; }
  [[nodiscard]] const Json& kinds() const override { return subscription_.kinds; }
  [[nodiscard]] std::string why_dead(TimeSpan span) const override { return feed().why_dead(span); }

  [[nodiscard]] const Slot* find_port(const std::string& name) const override {
    return checks::Probe::find(call_.simulation(), name)
        .map(&checks::Probe::slot)
        .value_or(nullptr);
  }

  [[nodiscard]] Json unfinished_record(TimeSpan span) const override {
    return feed().unfinished_item(span);
  }

  Task<Json> ask(Json question) override {
    auto answer = co_await hold_.ask(std::move(question));
    (void)hold_.subscription(call_);  // The client may have ended it meanwhile.
    co_return answer;
  }

  Task<CursorWait> wait_for_record(CursorWait wait) override {
    wait.slot = subscription_.slot;
    return hold_.wait(std::move(wait));
  }

  Task<Json> wait_for_new(std::vector<std::string> names) override {
    CursorWait wait{CursorWait::Kind::instant};
    for (const auto& name : names) {
      add_port(hold_, wait, call_, name, "false");
    }
    wait = co_await hold_.wait(std::move(wait));
    auto values = Json::object();
    for (std::size_t index = 0; index < names.size(); ++index) {
      values[names[index]] = checks::procedure_value(wait.results[index].entry.value);
    }
    co_return values;
  }

  std::vector<checks::Lag> lags() override {
    std::vector lags{hold_.lag(checks::SignalFlow::clock, CursorWait())};
    for (const auto& sender : feed().senders()) {
      lags.push_back(hold_.lag(hold_.flow().named(sender), CursorWait()));
      if (const auto answers = hold_.flow().answers_of(sender)) {
        lags.push_back(hold_.lag(answers, CursorWait()));
      }
    }
    return lags;
  }

  SimTime new_from(const std::string& name) override {
    if (const auto known = new_from_.find(name); known != new_from_.end()) {
      return known->second;
    }
    const auto& simulation = call_.simulation();
    value_or_refuse(checks::Probe::find(simulation, name));
    const auto probe = checks::find_in_unit_under_test(simulation, name);
    const auto time = probe ? hold_.new_from(*probe) : std::nullopt;
    return new_from_[name] = time ? after(*time, log().codec().lateness * simulation.settings.dt)
                                  : SimTime::min();
  }

 private:
  Hold& hold_;
  const Call& call_;
  Hold::Subscription& subscription_;
  std::map<std::string, SimTime> new_from_;
};

Task<JsonText> check_stream(Hold& hold, const Call& call) {
  using checks::Search;
  StreamHost host(hold, call);
  const auto* span = call.has("during") ? "during" : "within";
  checks::StreamCheck::Request request{call.text("name"), Search::back, call.json("pattern")};
  if (call.has(span)) {
    request.search = call.has("during") ? Search::none : Search::within;
    request.length = call.time(span);
    request.span_words = span_words(call, span);
  }
  const bool is_about_all = request.pattern == Json::object();
  const auto& fields = host.log().codec().fields;
  const bool is_known_to_be_down =
      hold.readings().knows_of_loss() && std::ranges::count(fields, "lost", &StreamField::name) > 0;
  request.may_be_dead = call.flag("link_down") ||
                        (is_about_all && (is_known_to_be_down || host.feed().may_be_idle()));

  checks::StreamCheck check(host, host.log(), request);
  const auto outcome = co_await check.run();
  const auto& wait = outcome.wait;
  const auto start = request.search == Search::back ? hold.stimulus().start() : *wait.start;
  if (request.search == Search::none) {
    hold.note_move(checks::Move::during, wait.end);
  }
  auto reply = Json::object();
  reply["checks"].push_back(
      checks::check_json(outcome.measurement, start.time, wait.end.time, hold.doubts(start, wait)));
  reply["cursor"] = time_json(hold.cursor());
  reply["record"] = outcome.record;
  reply["old"] = outcome.old;
  co_return reply;
}

Task<JsonText> check_no_record(Hold& hold, const Call& call) {
  if (!call.has("during")) {
    refuse("during: expected a time");
  }
  return check_stream(hold, call);
}

void answer_question(Call& call) {
  hold_of(call).answer(call,
                       {{"answers", call.json("answers")}, {"looked_at", call.json("looked_at")}});
}

void add_words(Json& words, const std::vector<StreamField>& fields) {
  for (const auto& field : fields) {
    for (const auto label : field.labels) {
      words[std::string(field.name)].push_back(label);
    }
    add_words(words, field.members);
  }
}

void list_vocabulary(Call& call) {
  auto words = Json::object();
  for (const auto* codec : call.supervisor().registry().codecs) {
    add_words(words, codec->fields);
  }
  call.reply(words);
}

}  // namespace

std::vector<Method> stream_check_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  const MethodParameter subscription{"subscription", Type::integer, "Of a stream."};
  const MethodParameter name{"name", Type::text, "Of the stream, for the report."};
  const MethodParameter pattern{"pattern", Type::any, "The fields that matter."};
  return {
      {"bench.expect",
       reads,
       "Checks that a record like the pattern has come.",
       {subscription, name, pattern, {"within", Type::time, "How long to wait for one.", false}},
       "`{checks, cursor, record, old}`, or a question for `bench.answer`.",
       on_the_bench<check_stream>},
      {"bench.expect_none",
       reads,
       "Checks that no record like the pattern comes.",
       {subscription,
        name,
        pattern,
        {"during", Type::time, "For how long."},
        {"link_down", Type::boolean, "Whether the stream is expected to be down.", false}},
       "As `bench.expect`.",
       on_the_bench<check_no_record>},
      {"bench.answer",
       reads,
       "Says whether the client's functions hold for the candidates of a question.",
       {{"answers", Type::any, "A list of booleans, in order."},
        {"looked_at", Type::objects, "The fields that they asked for, as `{test, keys}`.", false}},
       "As `bench.expect`.",
       answer_question},
      {"bench.vocabulary",
       reads,
       "Lists the words that the fields of records can hold.",
       {},
       "`{FIELD: [WORD]}`",
       list_vocabulary},
  };
}

}  // namespace orrery
