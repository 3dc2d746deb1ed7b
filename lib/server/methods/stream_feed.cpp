#include "orrery/methods/stream_feed.hpp"

#include <algorithm>

#include "orrery/checks/real_units.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/rpc/stream_json.hpp"

namespace orrery {
namespace {

std::vector<StreamTap::Source> filtered(const Call& call, const std::vector<Stream*>& streams,
                                        const Json& where) {
  std::vector<StreamTap::Source> sources;
  for (auto* stream : streams) {
    if (call.conversation().hold()) {
      value_or_refuse(
          checks::check_not_replaced(call.simulation(), stream->sender(), "the " + stream->name()));
    }
    // A tap that had a stream twice would be given each record twice.
    if (std::ranges::count(sources, stream, &StreamTap::Source::stream) == 0) {
      sources.push_back({stream, value_or_refuse(read_filter(where, stream->codec()))});
    }
  }
  return sources;
}

}  // namespace

StreamFeed::StreamFeed(const Call& call, std::string_view method,
                       const std::vector<Stream*>& streams, const Json& where, Form form)
    : Feed(method),
      tap_(filtered(call, streams, where), call.run().scenario().master->simulation().notices),
      form_(form) {
  for (const auto& source : tap_.sources()) {
    decoders_.push_back(source.stream->decoder());
  }
}

const StreamCodec* StreamFeed::codec() const {
  const auto* first = &decoders_.front()->codec();
  const auto is_alike = [&](const auto& decoder) { return &decoder->codec() == first; };
  return form_ != Form::named_row && std::ranges::all_of(decoders_, is_alike) ? first : nullptr;
}

std::vector<std::string> StreamFeed::senders() const {
  std::vector<std::string> ids;
  for (const auto& source : tap_.sources()) {
    if (!source.stream->sender().empty()) {
      ids.push_back(source.stream->sender());
    }
  }
  return ids;
}

Json StreamFeed::kinds() const {
  auto kinds = Json::array();
  for (const auto& [stream, filter] : tap_.sources()) {
    // What the filter allows holds for each kind, unless the stream knows better.
    const auto allowed = field_json(stream->Stream::kinds(filter).front());
    for (const auto& kind : stream->kinds(filter)) {
      kinds.emplace_back(allowed).update(field_json(kind));
    }
  }
  return kinds;
}

bool StreamFeed::may_be_idle() const {
  return std::ranges::all_of(tap_.sources(), [](const StreamTap::Source& source) {
    return source.stream->may_be_idle(source.filter);
  });
}

Json StreamFeed::unfinished_item(TimeSpan span) const {
  const auto bytes = tap_.sources().front().stream->unfinished_record(span);
  return bytes.empty() ? Json() : record_json(*decoders_.front(), {span.until, bytes});
}

std::optional<Json> StreamFeed::next() {
  const auto delivery = tap_.next();
  if (!delivery) {
    return std::nullopt;
  }
  const auto& [source, record, dropped] = *delivery;
  auto params = (form_ == Form::named_row ? row_json : record_json)(*decoders_[source], record);
  if (form_ != Form::fields) {
    params["stream"] = tap_.sources()[source].stream->name();
  }
  params["dropped"] = dropped;
  return std::optional(std::move(params));
}

}  // namespace orrery
