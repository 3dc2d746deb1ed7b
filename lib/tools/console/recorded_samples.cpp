// What the page asks about a run file's parameters.

#include <cmath>

#include <fmt/core.h>

#include "orrery/console/query.hpp"
#include "orrery/core/envelope.hpp"
#include "orrery/rpc/label_json.hpp"
#include "orrery/run_file/sample_cursor.hpp"

namespace orrery::console {
namespace {

constexpr std::size_t max_names = 512;
constexpr std::size_t max_plotted = 16;
constexpr std::size_t max_buckets = 4000;

std::vector<std::size_t> named_parameters(const Query& query, std::size_t most) {
  const std::vector<std::string> names = query.params.at("names");
  if (names.size() > most) {
    throw RpcError{RpcCode::invalid_params, fmt::format("names: the limit is {}", most)};
  }
  std::vector<std::size_t> indexes(names.size());
  std::ranges::transform(names, indexes.begin(), [&](const auto& name) {
    return value_or_refuse(query.info().find_parameter(name));
  });
  return indexes;
}

/// The range, and the samples just outside it of even the slowest of those parameters.
TimeRange widened(const RunInfo& info, TimeRange range, std::span<const std::size_t> indexes) {
  std::int64_t every = 1;
  for (const auto index : indexes) {
    every = std::max(every, info.parameters[index].every);
  }
  const auto margin = std::min(every, Duration::max() / info.dt) * info.dt;
  return {std::max(range.from, SimTime(margin)) - margin, after(range.to, margin)};
}

double seconds_of(SimTime time) {
  return to_seconds(time.time_since_epoch());
}

}  // namespace

Json recorded_parameters(const Query& query) {
  auto list = Json::array();
  for (const auto& parameter : query.info().parameters) {
    list.push_back({{"name", parameter.name},
                    {"model_id", parameter.model_id},
                    {"direction", ""},
                    {"type", name_of(parameter.type)},
                    {"unit", parameter.unit},
                    {"description", parameter.description}});
    if (!parameter.labels.empty()) {
      list.back()["labels"] = labels_json(parameter.labels);
    }
    if (const auto range = parameter.valid_range) {
      list.back()["valid_range"] = {value_json(range->low), value_json(range->high)};
    }
  }
  return list;
}

Json recorded_values(const Query& query) {
  const auto indexes = named_parameters(query, max_names);
  const auto at = query.time("at");
  auto values = Json::object();
  for (const auto index : indexes) {
    values[query.info().parameters[index].name] = {{"value", nullptr}, {"t", nullptr}};
  }
  SampleCursor cursor(query.reader, indexes, {widened(query.info(), {at, at}, indexes).from, at});
  while (value_or_refuse(cursor.next())) {
    for (std::size_t item = 0; item < indexes.size(); ++item) {
      if (const auto value = cursor.value(item)) {
        values[query.info().parameters[indexes[item]].name] = {{"value", value_json(*value)},
                                                               {"t", time_json(cursor.time())}};
      }
    }
  }
  return values;
}

Json recorded_history(const Query& query) {
  struct Line {
    const RecordedParameter* parameter;
    Envelope envelope;
    std::optional<std::int64_t> last_tick{};
  };
  const auto& info = query.info();
  const auto indexes = named_parameters(query, max_plotted);
  const TimeRange range{query.time("from"), query.time("to")};
  const auto buckets = query.count("buckets", max_buckets);
  std::vector<Line> lines;
  lines.reserve(indexes.size());
  for (const auto index : indexes) {
    lines.push_back({&info.parameters[index],
                     Envelope(seconds_of(range.to) - seconds_of(range.from), buckets)});
  }

  SampleCursor cursor(query.reader, indexes, widened(query.info(), range, indexes));
  while (!query.is_ending && value_or_refuse(cursor.next())) {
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

}  // namespace orrery::console
