// The page's way into a run file. Whatever is asked, the answer's size is bounded.

#include <cmath>
#include <deque>
#include <mutex>

#include <fmt/core.h>
#include <sys/stat.h>

#include "orrery/bus/monitor_filter.hpp"
#include "orrery/console/source.hpp"
#include "orrery/core/envelope.hpp"
#include "orrery/core/text.hpp"
#include "orrery/inputs/input_reader.hpp"
#include "orrery/methods/bus_messages.hpp"
#include "orrery/rpc/rpc_error.hpp"
#include "orrery/run_file/message_cursor.hpp"
#include "orrery/run_file/sample_cursor.hpp"

namespace orrery::console {
namespace {

constexpr std::size_t max_names = 512;
constexpr std::size_t max_plotted = 16;
constexpr std::size_t max_buckets = 4000;
constexpr std::size_t max_listed = 1000;

template <class T>
T accepted(Result<T> result) {
  if (!result) {
    throw rpc_error(result.error());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

/// One call: its parameters, and the file to answer from.
struct Question {
  const RunReader& reader;
  const Json& params;
  const std::atomic<bool>& is_ending;

  [[nodiscard]] const RunInfo& info() const { return reader.info(); }

  [[nodiscard]] SimTime time(const char* name) const {
    return SimTime(accepted(parse_duration(params.at(name).get<std::string>())));
  }

  [[nodiscard]] std::size_t count(const char* name, std::size_t most) const {
    return std::clamp<std::size_t>(params.at(name), 1, most);
  }

  [[nodiscard]] std::vector<std::size_t> parameters(std::size_t most) const {
    const std::vector<std::string> names = params.at("names");
    if (names.size() > most) {
      throw RpcError{RpcCode::invalid_params, fmt::format("names: the limit is {}", most)};
    }
    std::vector<std::size_t> indexes(names.size());
    std::ranges::transform(names, indexes.begin(),
                           [&](const auto& name) { return accepted(info().find_parameter(name)); });
    return indexes;
  }

  /// The range, and the samples just outside it of even the slowest of those parameters.
  [[nodiscard]] TimeRange widened(TimeRange range, std::span<const std::size_t> indexes) const {
    std::int64_t every = 1;
    for (const auto index : indexes) {
      every = std::max(every, info().parameters[index].every);
    }
    const auto margin = std::min(every, Duration::max() / info().dt) * info().dt;
    return {std::max(range.from, SimTime(margin)) - margin, after(range.to, margin)};
  }
};

Json recorded_status(const Question& question) {
  const auto& info = question.info();
  Json status{{"state", "recorded"},
              {"name", info.name},
              {"result", info.result},
              {"reason", info.reason},
              {"dt", format_seconds(info.dt)},
              {"start_time", format_seconds(info.start_time)},
              {"time", format_seconds(info.end.time)},
              {"ticks", info.end.ticks},
              {"warnings", Json::array()},
              {"gaps", Json::array()}};
  for (const auto& [kind, name, count, message] : info.warnings) {
    status["warnings"].push_back(
        {{"kind", kind}, {"name", name}, {"count", count}, {"message", message}});
  }
  for (const auto& gap : std::span(info.gaps).first(std::min(info.gaps.size(), max_listed))) {
    status["gaps"].push_back({{"stream", gap.stream},
                              {"from", format_seconds(gap.first_time)},
                              {"to", format_seconds(gap.last_time)},
                              {"count", gap.count},
                              {"cause", gap.cause}});
  }
  return status;
}

Json recorded_parameters(const Question& question) {
  auto list = Json::array();
  for (const auto& parameter : question.info().parameters) {
    list.push_back({{"name", parameter.name},
                    {"model_id", parameter.model_id},
                    {"direction", ""},
                    {"type", name_of(parameter.type)},
                    {"unit", parameter.unit},
                    {"description", parameter.description}});
    if (const auto range = parameter.valid_range) {
      list.back()["valid_range"] = {value_json(range->low), value_json(range->high)};
    }
  }
  return list;
}

/// The latest sample of each at or before a time. In a gap, its value and time are null.
Json recorded_values(const Question& question) {
  const auto indexes = question.parameters(max_names);
  const auto at = question.time("at");
  auto values = Json::object();
  for (const auto index : indexes) {
    values[question.info().parameters[index].name] = {{"value", nullptr}, {"t", nullptr}};
  }
  SampleCursor cursor(question.reader, indexes, {question.widened({at, at}, indexes).from, at});
  while (accepted(cursor.next())) {
    for (std::size_t item = 0; item < indexes.size(); ++item) {
      if (const auto value = cursor.value(item)) {
        values[question.info().parameters[indexes[item]].name] = {{"value", value_json(*value)},
                                                                  {"t", time_json(cursor.time())}};
      }
    }
  }
  return values;
}

double seconds_of(SimTime time) {
  return to_seconds(time.time_since_epoch());
}

Json recorded_history(const Question& question) {
  struct Line {
    const RecordedParameter* parameter;
    Envelope envelope;
    std::optional<std::int64_t> last_tick{};
  };
  const auto& info = question.info();
  const auto indexes = question.parameters(max_plotted);
  const TimeRange range{question.time("from"), question.time("to")};
  const auto buckets = question.count("buckets", max_buckets);
  std::vector<Line> lines;
  lines.reserve(indexes.size());
  for (const auto index : indexes) {
    lines.push_back({&info.parameters[index],
                     Envelope(seconds_of(range.to) - seconds_of(range.from), buckets)});
  }

  SampleCursor cursor(question.reader, indexes, question.widened(range, indexes));
  while (!question.is_ending && accepted(cursor.next())) {
    for (std::size_t item = 0; item < lines.size(); ++item) {
      auto& [parameter, envelope, last_tick] = lines[item];
      if (const auto value = cursor.value(item)) {
        if (last_tick && cursor.tick() - *last_tick > parameter->every) {
          envelope.add(seconds_of(cursor.time() - info.dt), NAN);
        }
        envelope.add(seconds_of(cursor.time()), number_of(*value).value_or(NAN));
        last_tick = cursor.tick();
      }
    }
  }

  auto history = Json::object();
  for (auto& line : lines) {
    history[line.parameter->name] = line.envelope.finish();
  }
  return history;
}

/// Keeps the entries of a log that are nearest to a time: as many after it as before, if it can.
class Excerpt {
 public:
  explicit Excerpt(const Question& question)
      : at_(question.time("at")), room_(question.count("count", max_listed)) {}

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

Json recorded_events(const Question& question) {
  Excerpt excerpt(question);
  accepted(question.reader.each_event([&](const RecordedEvent& event) {
    const auto source =
        event.message.starts_with(event.subject) ? event.kind : event.kind + ": " + event.subject;
    return excerpt.add(event.time, source, event.message) && !question.is_ending;
  }));
  return excerpt.json();
}

/// What somebody did. A peer's values and the bench's readings would bury that.
Json recorded_inputs(const Question& question) {
  Excerpt excerpt(question);
  InputReader inputs(question.reader);
  for (auto input = inputs.next(); input && !question.is_ending; input = inputs.next()) {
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

MessageFilter filter_of(const Json& params) {
  const auto field = [&](const char* name) -> std::optional<unsigned> {
    if (!params.contains(name)) {
      return std::nullopt;
    }
    return accepted(parse_command_field(name, params[name].get<std::string>()));
  };
  return {field("rt"), field("sa"), params.contains("errors")};
}

/// The first from a time on, of all buses together.
Json recorded_messages(const Question& question) {
  const auto room = question.count("count", max_listed);
  const auto filter = filter_of(question.params);
  const auto buses = recorded_buses(question.info());
  if (buses.empty()) {
    throw RpcError{RpcCode::refused, "the file has no bus traffic"};
  }
  std::multimap<SimTime, Json> found;
  for (const auto& bus : buses) {
    MessageCursor cursor(question.reader, bus, {question.time("at")});
    auto left = question.params.value("bus", bus) == bus ? room : 0;
    while (left > 0 && !question.is_ending) {
      const auto message = accepted(cursor.next());
      if (!message) {
        break;
      }
      if (filter.passes(*message)) {
        auto& json = found.emplace(message->time, message_json(*message))->second;
        json.update({{"bus", bus}, {"attempt", message->attempt}});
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

/// Zero if there is no such file. No other file gets the number of one that is still open.
ino_t inode_of(const std::filesystem::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? status.st_ino : 0;
}

class RecordedSource final : public Source {
 public:
  RecordedSource(RunReader reader, const std::atomic<bool>& is_ending)
      : path_(reader.path()),
        inode_(inode_of(path_)),
        reader_(std::move(reader)),
        is_ending_(is_ending) {}

  Json call(const std::string& method, const Json& params) override {
    using Answerer = Json (*)(const Question&);
    static const std::map<std::string, Answerer> quick{{"status", recorded_status},
                                                       {"parameters.list", recorded_parameters},
                                                       {"get", recorded_values}};
    // These may walk the whole file, so each has a reader of its own, and holds up no other.
    static const std::map<std::string, Answerer> slow{{"history", recorded_history},
                                                      {"inputs", recorded_inputs},
                                                      {"events", recorded_events},
                                                      {"bus.messages", recorded_messages}};
    if (method == "about") {
      return {{"live", false}, {"read_only", true}, {"path", path_.string()}};
    }
    // Or the page would draw a new run's samples beside the old run's values.
    if (inode_of(path_) != inode_) {
      throw RpcError{RpcCode::host_unfit,
                     path_.string() + " has been removed or replaced; start the console again"};
    }
    if (quick.contains(method)) {
      const std::scoped_lock lock(mutex_);
      if (const auto unreplaced = reader_.check_unreplaced(); !unreplaced) {
        throw RpcError{RpcCode::host_unfit, unreplaced.error().message};
      }
      return quick.at(method)({reader_, params, is_ending_});
    }
    if (slow.contains(method)) {
      return slow.at(method)({accepted(reader_.open_again()), params, is_ending_});
    }
    throw RpcError{RpcCode::unknown_method, "a run file does not offer " + quoted(method)};
  }

 private:
  std::filesystem::path path_;
  ino_t inode_;
  std::mutex mutex_;
  RunReader reader_;
  const std::atomic<bool>& is_ending_;
};

}  // namespace

Result<std::unique_ptr<Source>> recorded_source(const std::filesystem::path& file,
                                                const std::atomic<bool>& is_ending) {
  return RunReader::open(file).map([&](RunReader reader) -> std::unique_ptr<Source> {
    return std::make_unique<RecordedSource>(std::move(reader), is_ending);
  });
}

}  // namespace orrery::console
