#include "orrery/ground_module/command_json.hpp"

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/encoder.hpp"
#include "orrery/mission/values.hpp"
#include "orrery/packets/packet_names.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery {
namespace {

/// Empty if it takes more than a few words.
std::vector<std::string> choices_of_argument(const mission::Parameter& parameter) {
  const auto choices = mission::valid_labels_of(parameter);
  const bool is_plain_flag = choices.empty() && parameter.kind == mission::Parameter::Kind::flag;
  return is_plain_flag ? std::vector<std::string>{"false", "true"} : choices;
}

/// What may be typed for it: "IDLE or TORQUE", "a number, -0.5 to 0.5 Nm".
std::string values_of_argument(const mission::Parameter& parameter) {
  constexpr std::array<std::string_view, 4> kinds{"a number", "true or false", "a text",
                                                  "bytes in hexadecimal"};
  auto choices = choices_of_argument(parameter);
  if (!choices.empty()) {
    return fmt::format("{}", fmt::join(choices, " | "));
  }
  for (const auto& range : parameter.valid) {
    choices.push_back(format_real(range.low) +
                      (range.low == range.high ? "" : " to " + format_real(range.high)));
  }
  return fmt::format("{}{}{}{}{}", kinds[index_of(parameter.kind)],
                     parameter.unit.empty() ? "" : " in ", parameter.unit,
                     choices.empty()           ? ""
                     : parameter.are_valid_raw ? ", raw "
                                               : ", ",
                     fmt::join(choices, " or "));
}

Json default_of_argument(const mission::Parameter& parameter) {
  if (!parameter.initial) {
    return {};
  }
  if (const auto* bytes = std::get_if<std::string>(&*parameter.initial)) {
    return parameter.kind == mission::Parameter::Kind::blob ? in_hexadecimal(*bytes) : *bytes;
  }
  const auto& number = std::get<Number>(*parameter.initial);
  if (const auto* label = parameter.labels.text_of(integer_of(number).value)) {
    return *label;
  }
  const auto text = std::visit([](auto each) { return fmt::format("{}", each); }, number);
  return parameter.is_initial_raw && !parameter.encoding.is_integer() ? "raw " + text : text;
}

}  // namespace

Json command_json(const mission::Database& database, mission::ContainerId command) {
  auto arguments = Json::array();
  for (const auto& field : mission::fields_of(database, command)) {
    if (const auto& parameter = database[field.parameter]; !field.is_fixed) {
      arguments.push_back(object_of({{"name", field.name},
                                     {"description", parameter.description},
                                     {"takes", values_of_argument(parameter)},
                                     {"choices", choices_of_argument(parameter)},
                                     {"unit", parameter.unit},
                                     {"list", field.is_list},
                                     {"default", default_of_argument(parameter)}}));
    }
  }
  const auto encoder = mission::Encoder::make(database, command);
  return object_of({{"name", database[command].name},
                    {"path", database[command].path},
                    {"description", database[command].description},
                    {"arguments", std::move(arguments)},
                    {"flaw", encoder ? Json() : Json(encoder.error().message)}});
}

Json commands_json(const mission::Database& database, mission::Direction way,
                   std::string_view pattern) {
  auto commands = Json::array();
  for (const auto& [command, name] : named_packets(database, way)) {
    if (matches(pattern, name) || matches(pattern, database[command].name)) {
      commands.emplace_back(command_json(database, command))["name"] = name;
    }
  }
  return commands;
}

}  // namespace orrery
