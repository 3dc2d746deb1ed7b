// What the page asks about a run file's streams. The answers have the shape of a daemon's.

#include <map>

#include "orrery/console/query.hpp"
#include "orrery/rpc/stream_json.hpp"
#include "orrery/run_file/stream_cursor.hpp"

namespace orrery::console {

Json recorded_streams(const Query& query) {
  auto list = Json::array();
  for (const auto& stream : query.info().streams) {
    if (stream.has_records) {
      const auto decoder = StreamDecoder::make(stream.info, query.codecs);
      list.push_back(stream_json(stream.info.name, decoder->codec()));
    }
  }
  return {{"streams", list}};
}

Json recorded_rows(const Query& query) {
  const auto room = query.count("count", max_listed);
  const std::vector<std::string> names = query.params.at("streams");
  std::multimap<SimTime, Json> found;
  for (const auto& stream : query.info().streams) {
    if (std::ranges::count(names, stream.info.name) == 0) {
      continue;
    }
    const auto decoder =
        StreamDecoder::make(stream.info, query.codecs, query.info().label_source());
    const auto filter = value_or_refuse(read_filter(query.params.at("where"), decoder->codec()));
    StreamCursor cursor(query.reader, stream, {query.time("at")});
    for (auto left = room; left > 0 && !query.is_ending;) {
      const auto record = value_or_refuse(cursor.next());
      if (!record) {
        break;
      }
      if (filter.passes(record->bytes)) {
        auto& row = found.emplace(record->time, row_json(*decoder, *record))->second;
        row["stream"] = stream.info.name;
        --left;
      }
    }
  }
  auto list = Json::array();
  for (auto entry = found.begin(); entry != found.end() && list.size() < room; ++entry) {
    list.push_back(std::move(entry->second));
  }
  return list;
}

}  // namespace orrery::console
