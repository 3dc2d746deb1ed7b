// The commands for the MIL-STD-1553 monitor. Its `bus watch` leaves other buses to bus_traffic.cpp.

#include <set>

#include <fmt/format.h>

#include "daemon/cli/bus_traffic.hpp"
#include "daemon/cli/bus_views.hpp"
#include "daemon/cli/confined.hpp"
#include "daemon/cli/verb.hpp"
#include "daemon/console_log.hpp"
#include "daemon/registry.hpp"
#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/chapter10/summary.hpp"
#include "orrery/core/text.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/rpc/stream_json.hpp"
#include "orrery/sim/stream.hpp"
#include "orrery/system/child_process.hpp"

namespace orrery {
namespace {

/// Warns of the first damages of a file, and counts them all.
class DamageReport {
 public:
  static constexpr std::size_t max_listed = 100;

  explicit DamageReport(const std::string& file) : file_(printable(file)) {}

  void add(const chapter10::Damage& damage) {
    ++kinds_[damage.name()];
    if (++count_ <= max_listed) {
      log_.write({Severity::warning, fmt::format("{}: {}", file_, damage.describe())});
      listed_.push_back({{"kind", damage.name()},
                         {"offset", damage.offset},
                         {"bytes", damage.size},
                         {"message", damage.cause()}});
    }
  }

  /// `{damaged, damage_kinds, damage}`
  Json conclude() {
    if (count_ > max_listed) {
      log_.write({Severity::warning,
                  fmt::format("{}: {} more places are damaged", file_, count_ - max_listed)});
    }
    return {{"damaged", count_}, {"damage_kinds", kinds_}, {"damage", listed_}};
  }

 private:
  std::string file_;
  ConsoleLog log_;
  std::uint64_t count_ = 0;
  std::map<std::string_view, std::uint64_t> kinds_;
  Json listed_ = Json::array();
};

chapter10::Reader open_recording(const Arguments& arguments, DamageReport& damage) {
  return value_or_refuse(chapter10::Reader::open(
      arguments.one("FILE"), [&damage](const auto& found) { damage.add(found); }));
}

Json date_json(const std::optional<chapter10::Date>& date) {
  return date ? Json(date->text()) : Json();
}

Json packets_json(const chapter10::Reader& reader) {
  using enum chapter10::PacketType;
  std::map<std::string, std::uint64_t> counts{
      {"mil1553", 0}, {"time", 0}, {"setup", 0}, {"other", 0}};
  const std::map<chapter10::PacketType, std::string> names{
      {mil1553, "mil1553"}, {time, "time"}, {setup, "setup"}};
  for (const auto& [type, count] : reader.packets()) {
    counts[names.contains(type) ? names.at(type) : "other"] += count;
  }
  return counts;
}

Json counts_json(const chapter10::Summary::Counts& counts) {
  return {{"messages", counts.messages}, {"errors", counts.errors}, {"timeouts", counts.timeouts}};
}

Json recording_json(const chapter10::Summary& summary) {
  auto json = counts_json(summary.total);
  json["lines"] = {{"A", summary.lines[0]}, {"B", summary.lines[1]}};
  for (std::size_t format = 0; format < summary.formats.size(); ++format) {
    json["formats"][mil1553::format_names[format]] = summary.formats[format];
  }
  json["span"] = summary.total.messages == 0
                     ? Json()
                     : Json{{"from", format_seconds(summary.from)},
                            {"to", format_seconds(summary.to)},
                            {"length", format_seconds(summary.to - summary.from)},
                            {"date", date_json(summary.date)}};
  json["channels"] = Json::object();
  json["terminals"] = Json::array();
  for (const auto& [channel, terminals] : summary.channels) {
    std::uint64_t messages = 0;
    for (const auto& [address, counts] : terminals) {
      messages += counts.messages;
      json["terminals"].push_back(counts_json(counts));
      json["terminals"].back().update({{"channel", channel}, {"rt", address}});
    }
    json["channels"][std::to_string(channel)] = messages;
  }
  return json;
}

int summarise_recording(const Arguments& arguments, Output& output) {
  DamageReport damage(arguments.one("FILE"));
  auto reader = open_recording(arguments, damage);
  chapter10::Summary summary;
  while (const auto record = reader.next()) {
    summary.add(*record);
  }
  auto json = recording_json(summary);
  json["packets"] = packets_json(reader);
  json.update(damage.conclude());
  return output.report(json, view::recording);
}

std::optional<std::int64_t> number_option(const Arguments& arguments, std::string_view name,
                                          std::int64_t least, std::int64_t most) {
  if (!arguments.has(name)) {
    return std::nullopt;
  }
  const auto number = parse_integer(arguments.one(name));
  if (!number || *number < least || *number > most) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("{}: expected a number from {} to {}, not {}", name, least, most,
                               quoted(arguments.one(name)))};
  }
  return *number;
}

StreamFilter filter_options(const Arguments& arguments) {
  StreamFilter filter;
  for (const std::string name : {"rt", "sa"}) {
    for (const auto& value : arguments.all("--" + name)) {
      if (const auto allowed = filter.allow(mil1553_codec, name, value); !allowed) {
        throw RpcError{RpcCode::invalid_params, "--" + allowed.error().message};
      }
    }
  }
  if (arguments.has("--errors")) {
    value_or_refuse(filter.allow(mil1553_codec, "trouble", "true"));
  }
  return filter;
}

/// Without what only a simulated bus knows, and what the commands say already.
Json recorded_message_json(const StreamDecoder& decoder, const StreamRecord& record,
                           bool has_values) {
  auto json = record_json(decoder, record);
  for (const auto* key : {"bus", "attempt", "rt", "sa", "trouble"}) {
    json.erase(key);
  }
  if (!has_values) {
    json.erase("values");
    json.erase("units");
  }
  return json;
}

/// The bus whose mappings decode a recording. It lasts as long as `scenario`.
const Mil1553Bus* decoding_bus(const Arguments& arguments, Scenario& scenario) {
  if (!arguments.has("--scenario")) {
    if (arguments.has("--bus") || arguments.has("--set")) {
      throw RpcError{RpcCode::invalid_params, "--bus and --set need --scenario"};
    }
    return nullptr;
  }
  allow_many_descriptors();
  scenario = build_scenario({arguments.one("--scenario"), arguments.all("--set")},
                            built_in_registry(), {Purpose::check, sibling_program("orrery")});
  if (!scenario.is_sound()) {
    throw scenario.mistakes.empty() ? rpc_error(*scenario.error)
                                    : rpc_error(LoadFailure::from(scenario.mistakes));
  }
  const auto& simulation = scenario.master->simulation();
  if (arguments.has("--bus")) {
    return value_or_refuse(Mil1553Bus::find(simulation, arguments.one("--bus")));
  }
  if (simulation.buses.size() != 1) {
    throw RpcError{RpcCode::invalid_params,
                   simulation.buses.empty()
                       ? "the scenario has no bus"
                       : "the scenario has several buses; name one with --bus"};
  }
  return value_or_refuse(Mil1553Bus::find(simulation, simulation.buses.front()->model_id()));
}

void warn_of_absent_channel(const std::string& file, std::int64_t wanted,
                            const std::set<std::uint16_t>& found) {
  ConsoleLog().write(
      {Severity::warning,
       fmt::format("{} has no message on channel {}{}{}", printable(file), wanted,
                   found.empty() ? "" : "; its channels are ", fmt::join(found, ", "))});
}

/// It reports its own errors, as it may run on the confined thread.
int dump_recording(const Arguments& arguments, Output& output) try {
  constexpr std::size_t batch_size = std::size_t{16} << 10U;
  constexpr auto all = std::numeric_limits<std::int64_t>::max();
  const auto filter = filter_options(arguments);
  const auto channel = number_option(arguments, "--channel", 0, 0xFFFF);
  const auto count = number_option(arguments, "--count", 1, all).value_or(all);
  const bool shows_dates = arguments.has("--dates");
  Scenario scenario;
  const auto* bus = decoding_bus(arguments, scenario);
  const auto decoder =
      bus != nullptr ? bus->stream().decoder() : mil1553_codec.make_decoder(mil1553_codec, {});
  DamageReport damage(arguments.one("FILE"));
  auto reader = open_recording(arguments, damage);

  std::string text = output.as_json() ? R"({"messages":[)" : "";
  std::int64_t shown = 0;
  std::set<std::uint16_t> channels;
  while (const auto record = shown < count ? reader.next() : std::nullopt) {
    channels.insert(record->channel);
    mil1553::RecordBuffer buffer;
    const auto message = mil1553::record_of(record->message, buffer);
    if ((channel && channel != record->channel) || !filter.passes(message.bytes)) {
      continue;
    }
    auto json = recorded_message_json(*decoder, message, bus != nullptr);
    json["channel"] = record->channel;
    json["date"] = date_json(record->date);
    text += output.as_json() ? (shown == 0 ? "\n" : ",\n") + dump(json)
                             : printable(view::bus_message(json, shows_dates)) + '\n';
    ++shown;
    if (text.size() >= batch_size && !output.print(std::exchange(text, {}))) {
      return report_unprinted();
    }
  }
  if (channel && !channels.contains(static_cast<std::uint16_t>(*channel))) {
    warn_of_absent_channel(arguments.one("FILE"), *channel, channels);
  }
  if (const auto rest = damage.conclude(); output.as_json()) {
    text += "\n]," + dump(rest).substr(1) + '\n';
  }
  return output.print(text) ? 0 : report_unprinted();
} catch (const RpcError& error) {
  return output.fail(error);
}

int watch_bus(Client& client, const Json& params, Output& output) {
  const auto streams = bus_streams(client, params);
  const auto is_mil1553 = [](const Json& stream) { return stream["codec"] == mil1553_codec.name; };
  const bool names_terminal =
      !params.contains("bus") && (params.contains("rt") || params.contains("sa"));
  if (params.contains("where") || (!names_terminal && !std::ranges::all_of(streams, is_mil1553))) {
    return watch_streams(client, streams, params, output);
  }
  return print_feed(client, "bus.watch", params, output, [&] {
    return with_labels(client, "values",
                       [](const Json& message) { return view::bus_message(message); });
  });
}

}  // namespace

std::vector<Subcommand> bus_commands() {
  using Count = Argument::Count;
  const Argument file{"FILE", Count::one, "An IRIG 106 Chapter 10 recording"};
  const Argument rt{"--rt", Count::optional, "Only this terminal; 31 is broadcast", "N"};
  const Argument sa{"--sa", Count::optional, "Only this subaddress", "N"};
  const Argument errors{"--errors", Count::flag, "Only errors, refusals and retries"};
  return {
      verb("bus watch", "Print messages as they pass; with --json, one document a line",
           {{"BUS", Count::optional, "All by default"},
            {"--where", Count::any, "Only those whose field has this value", "FIELD=VALUE"},
            rt,
            sa,
            errors,
            count_argument},
           watch_bus),
      bus_send_command(),
      {"bus summary",
       "Count the messages of a recording, and find its damage",
       {file},
       summarise_recording},
      {"bus dump",
       "Print the messages of a recording",
       {file,
        {"--channel", Count::optional, "Only this channel", "N"},
        rt,
        sa,
        errors,
        count_argument,
        {"--dates", Count::flag, "Show dates, rather than the recorder's seconds"},
        {"--scenario", Count::optional, "Decode values by its mappings", "SCENARIO"},
        {"--bus", Count::optional, "Which of its buses, if it has several", "BUS"},
        set_argument,
        allow_io_argument},
       [](const Arguments& arguments, Output& output) {
         return arguments.has("--scenario") ? run_confined(dump_recording, arguments, output)
                                            : dump_recording(arguments, output);
       }},
  };
}

}  // namespace orrery
