// What the page asks about a run file's log and inputs.

#include <deque>

#include "orrery/console/query.hpp"
#include "orrery/inputs/input_reader.hpp"

namespace orrery::console {
namespace {

/// Keeps the entries of a log that are nearest to a time: as many after it as before, if it can.
class Excerpt {
 public:
  explicit Excerpt(const Query& query)
      : at_(query.time("at")), room_(query.count("count", max_listed)) {}

  /// False when no more are wanted.
  bool add(SimTime time, std::string source, std::string text) {
    entries_.push_back({added_++, time, std::move(source), std::move(text)});
    later_ += time > at_ ? 1 : 0;
    if (entries_.size() > room_) {
      entries_.pop_front();
    }
    return entries_.size() < room_ || later_ < room_ / 2;
  }

  [[nodiscard]] Json json() const {
    auto list = Json::array();
    for (const auto& [index, time, source, text] : entries_) {
      list.push_back(
          {{"index", index}, {"time", time_json(time)}, {"source", source}, {"text", text}});
    }
    return list;
  }

 private:
  struct Entry {
    std::size_t index;
    SimTime time;
    std::string source;
    std::string text;
  };

  SimTime at_;
  std::size_t room_;
  std::deque<Entry> entries_;
  std::size_t added_ = 0;
  std::size_t later_ = 0;
};

}  // namespace

Json recorded_events(const Query& query) {
  Excerpt excerpt(query);
  value_or_refuse(query.reader.each_event([&](const RecordedEvent& event) {
    const auto source =
        event.message.starts_with(event.subject) ? event.kind : event.kind + ": " + event.subject;
    return excerpt.add(event.time, source, event.message) && !query.is_ending;
  }));
  return excerpt.json();
}

Json recorded_inputs(const Query& query) {
  Excerpt excerpt(query);
  InputReader inputs(query.reader);
  for (auto input = inputs.next(); input && !query.is_ending; input = inputs.next()) {
    if (input->is_action() &&
        !excerpt.add(input->time, std::string(input->source), input->describe())) {
      break;
    }
  }
  if (const auto& error = inputs.error()) {
    throw rpc_error(*error);
  }
  return excerpt.json();
}

}  // namespace orrery::console
