// The methods for every stream.

#include "orrery/methods/conversation.hpp"
#include "orrery/methods/methods.hpp"
#include "orrery/methods/stream_feed.hpp"
#include "orrery/rpc/stream_json.hpp"

namespace orrery {
namespace {

void list_streams(Call& call) {
  auto list = Json::array();
  for (const auto* stream : call.simulation().streams) {
    list.push_back(stream_json(stream->name(), stream->codec()));
  }
  call.reply({{"streams", std::move(list)}});
}

void follow_streams(Call& call) {
  const auto& simulation = call.simulation();
  auto streams = simulation.streams;
  if (call.has("streams")) {
    streams.clear();
    for (const auto& name : call.texts("streams")) {
      streams.push_back(value_or_refuse(find_stream(simulation, name)));
    }
  }
  if (streams.empty()) {
    throw RpcError{RpcCode::refused, "there is no stream to follow; streams.list names them"};
  }
  using enum StreamFeed::Form;
  const auto feed = std::make_shared<StreamFeed>(call, "record", streams, call.json("where"),
                                                 call.flag("rows") ? named_row : named_fields);
  if (call.conversation().hold() && feed->kinds().empty()) {
    throw RpcError{RpcCode::invalid_params,
                   "where: no record can have these values, so the watch could see nothing"};
  }
  call.follow(feed);
}

}  // namespace

std::vector<Method> stream_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  return {
      {"streams.list",
       reads,
       "Lists the streams of the run, and describes their records.",
       {},
       "`{streams: [{name, codec, title, noun, volume, columns, fields}]}`",
       list_streams},
      {"streams.subscribe",
       reads,
       "Subscribes to the records of streams from now on.",
       {{"streams", Type::texts, "Their names; all by default.", false},
        {"where", Type::object, "The value, or the list of values, that each field has.", false},
        {"rows", Type::boolean, "Gives `cells` and `severity` in place of the fields.", false}},
       "`{subscription}`, and then notifications `record` with `stream`, `time`, `dropped` and the "
       "fields.",
       follow_streams},
  };
}

}  // namespace orrery
