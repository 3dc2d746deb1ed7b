#include "daemon/cli/bus_views.hpp"

#include <fmt/core.h>

#include "daemon/cli/table.hpp"
#include "daemon/cli/views.hpp"
#include "orrery/mil1553/words.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery::view {
namespace {

/// The reserved codes have none.
std::string_view mode_code_name(std::size_t code) {
  constexpr std::array<std::string_view, 9> without_data{"dynamic bus control",
                                                         "synchronise",
                                                         "transmit status",
                                                         "self-test",
                                                         "transmitter shutdown",
                                                         "override shutdown",
                                                         "inhibit terminal flag",
                                                         "override inhibit",
                                                         "reset"};
  constexpr std::array<std::string_view, 6> with_data{
      "transmit vector",        "synchronise",       "transmit last command",
      "transmit built-in test", "selected shutdown", "override selected shutdown"};
  if (code < without_data.size()) {
    return without_data[code];
  }
  return code - 16 < with_data.size() ? with_data[code - 16] : "reserved";
}

/// Cuts or pads the decimals of a time or a date.
std::string to_the_microsecond(std::string time) {
  const bool is_zulu = time.ends_with('Z');
  time.resize(time.size() - (is_zulu ? 1 : 0));
  time += time.find('.') == std::string::npos ? "." : "";
  time.resize(time.find('.') + 7, '0');
  return is_zulu ? time + 'Z' : time;
}

std::string in_microseconds(Duration duration) {
  return fmt::format("{:.1f} us", std::chrono::duration<double, std::micro>(duration).count());
}

Duration between(const Json& from, const Json& to) {
  return parse_duration(cell(to)).value_or(Duration()) -
         parse_duration(cell(from)).value_or(Duration());
}

std::string terminal_of(const Json& command) {
  const unsigned address = command["rt"];
  const auto terminal =
      address == mil1553::broadcast_address ? "all" : fmt::format("RT{}", address);
  return command.contains("mode_code") ? terminal
                                       : fmt::format("{} sa{}", terminal, cell(command["sa"]));
}

std::string route_of(const Json& commands) {
  const auto& first = commands[0];
  if (commands.size() > 1) {
    return terminal_of(commands[1]) + " -> " + terminal_of(first);
  }
  if (first.contains("mode_code")) {
    const std::size_t code = first["mode_code"];
    return fmt::format("{} mode {} ({})", terminal_of(first), code, mode_code_name(code));
  }
  return first["transmit"] ? terminal_of(first) + " -> BC" : "BC -> " + terminal_of(first);
}

std::string outcome_of(const Json& message) {
  std::string text;
  if (const int attempt = message.value("attempt", 0); attempt > 0) {
    text += fmt::format("  retry {}", attempt);
  }
  for (const auto& error : message["errors"]) {
    text += error == "timeout" ? "  TIME-OUT" : "  ERROR " + cell(error);
  }
  for (const auto& status : message["statuses"]) {
    text += fmt::format("  status {:04X}", status["word"].get<unsigned>());
    for (const auto& flag : status["flags"]) {
      text += ' ' + cell(flag);
    }
    text += " after " + in_microseconds(Duration(status["response_ns"].get<std::int64_t>()));
  }
  return text;
}

std::string content_of(const Json& message) {
  std::string text;
  if (message.contains("values") && !message["values"].empty()) {
    for (const auto& item : message["values"].items()) {
      const auto unit = cell(message["units"][item.key()]);
      text += fmt::format("  {} = {}{}{}", item.key(), cell(item.value()), unit.empty() ? "" : " ",
                          unit);
    }
    return text;
  }
  for (const unsigned word : message["data"]) {
    text += fmt::format("{} {:04X}", text.empty() ? "  data" : "", word);
  }
  return text;
}

/// "2 x, 1 y", leaving out those of which there are none.
std::string counts_of(const Json& counts) {
  std::string text;
  for (const auto& item : counts.items()) {
    if (item.value() > 0) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", cell(item.value()), item.key());
    }
  }
  return text.empty() ? "none" : text;
}

}  // namespace

std::string bus_message(const Json& message, bool shows_date) {
  const bool has_date = shows_date && !message["date"].is_null();
  auto line = fmt::format(
      "{:>12}  {}  {}  {:>8}  {:<22}{}{}", to_the_microsecond(message[has_date ? "date" : "time"]),
      message.contains("bus") ? cell(message["bus"]) : "ch" + cell(message["channel"]),
      cell(message["line"]), in_microseconds(between(message["time"], message["end"])),
      route_of(message["commands"]), outcome_of(message), content_of(message));
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

std::string recording(const Json& summary) {
  Table facts;
  facts.add({"messages", cell(summary["messages"])});
  if (const auto& span = summary["span"]; !span.is_null()) {
    facts.add({"span", fmt::format("{} s, from {} to {}", cell(span["length"]), cell(span["from"]),
                                   cell(span["to"]))});
    facts.add({"date", cell(span["date"])});
  }
  facts.add({"formats", counts_of(summary["formats"])});
  facts.add({"lines", fmt::format("{} on A, {} on B", cell(summary["lines"]["A"]),
                                  cell(summary["lines"]["B"]))});
  facts.add({"errors", fmt::format("{}, of which {} are time-outs", cell(summary["errors"]),
                                   cell(summary["timeouts"]))});
  facts.add({"packets", counts_of(summary["packets"])});
  facts.add({"damage", summary["damaged"] == 0 ? "none" : counts_of(summary["damage_kinds"])});
  if (summary["terminals"].empty()) {
    return facts.text();
  }

  Table terminals({"CHANNEL", "TERMINAL", "MESSAGES", "ERRORS", "TIME-OUTS"});
  Json channel;
  for (const auto& terminal : summary["terminals"]) {
    if (std::exchange(channel, terminal["channel"]) != terminal["channel"]) {
      terminals.add({cell(channel), "total", cell(summary["channels"][cell(channel)])});
    }
    terminals.add(
        {cell(channel),
         terminal["rt"] == mil1553::broadcast_address ? "broadcast" : "RT" + cell(terminal["rt"]),
         cell(terminal["messages"]), cell(terminal["errors"]), cell(terminal["timeouts"])});
  }
  return facts.text() + '\n' + terminals.text();
}

}  // namespace orrery::view
