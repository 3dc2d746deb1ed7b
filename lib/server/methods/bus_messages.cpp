#include "orrery/methods/bus_messages.hpp"

#include <span>

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/bus/monitor_filter.hpp"

namespace orrery {
namespace {

struct NamedBit {
  std::uint16_t bit;
  std::string_view name;
};

constexpr std::array<NamedBit, 5> named_error_bits{{
    {mil1553::error_bit::timeout, "timeout"},
    {mil1553::error_bit::format, "format"},
    {mil1553::error_bit::word_count, "word_count"},
    {mil1553::error_bit::sync, "sync"},
    {mil1553::error_bit::invalid_word, "invalid_word"},
}};

/// For a recording that says no more.
constexpr std::string_view unnamed_error = "message";

constexpr std::array<NamedBit, 8> named_status_bits{{
    {mil1553::status_bit::message_error, "message_error"},
    {mil1553::status_bit::instrumentation, "instrumentation"},
    {mil1553::status_bit::service_request, "service_request"},
    {mil1553::status_bit::broadcast_received, "broadcast_received"},
    {mil1553::status_bit::busy, "busy"},
    {mil1553::status_bit::subsystem_flag, "subsystem_flag"},
    {mil1553::status_bit::dynamic_bus_acceptance, "dynamic_bus_acceptance"},
    {mil1553::status_bit::terminal_flag, "terminal_flag"},
}};

Json names_of_bits(std::uint16_t word, std::span<const NamedBit> known) {
  auto names = Json::array();
  for (const auto& [bit, name] : known) {
    if ((word & bit) != 0) {
      names.push_back(name);
    }
  }
  return names;
}

Json command_word_json(mil1553::CommandWord command) {
  Json json{{"word", command.bits},
            {"rt", command.address()},
            {"transmit", command.is_transmit()},
            {"sa", command.subaddress()},
            {"count", command.data_words()}};
  if (command.is_mode_code()) {
    json["mode_code"] = static_cast<int>(command.mode_code());
  }
  return json;
}

}  // namespace

Json message_json(const mil1553::Message& message) {
  auto json = Json::object();
  json["time"] = format_seconds(message.time);
  json["end"] = format_seconds(message.end);
  json["line"] = mil1553::line_names[static_cast<std::size_t>(message.line)];
  json["format"] = message_format_names[static_cast<std::size_t>(message.format())];
  json["data"] = message.data();

  auto& commands = json["commands"];
  for (const auto word : commands_of(message)) {
    commands.push_back(command_word_json({word}));
  }
  auto& statuses = json["statuses"] = Json::array();
  for (std::size_t which = 0; which < message.response_times.size(); ++which) {
    if (const auto word = message.status(which)) {
      statuses.push_back({{"word", *word},
                          {"flags", names_of_bits(*word, named_status_bits)},
                          {"response_ns", message.response_times[which].count()}});
    }
  }
  auto& errors = json["errors"] = names_of_bits(message.errors, named_error_bits);
  if (errors.empty() && message.errors != 0) {
    errors.push_back(unnamed_error);
  }
  return json;
}

Json message_vocabulary() {
  auto words = Json::object();
  words["line"] = mil1553::line_names;
  words["format"] = message_format_names;
  words["flags"] = names_of_bits(UINT16_MAX, named_status_bits);
  words["errors"] = names_of_bits(UINT16_MAX, named_error_bits);
  words["errors"].push_back(unnamed_error);
  return words;
}

void add_mapped_values(Json& json, const mil1553::Message& message, const Mil1553Bus& bus) {
  auto& values = json["values"] = Json::object();
  auto& units = json["units"] = Json::object();
  for (const auto& [name, value, unit] : bus.decode(message)) {
    values[name] = value_json(value);
    units[name] = unit;
  }
}

}  // namespace orrery
