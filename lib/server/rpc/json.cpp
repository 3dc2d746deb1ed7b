#include "orrery/rpc/json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "orrery/core/text.hpp"
#include "orrery/rpc/json_text.hpp"

namespace orrery {
namespace {

double spelt_number(const Json& binary) {
  return parse_real(scalar_text(binary).value_or("")).value_or(0);
}

void make_plain(Json& json) {
  if (json.is_binary()) {
    json = spelt_number(json);
  } else if (json.is_structured()) {
    std::for_each(json.begin(), json.end(), make_plain);
  }
}

template <class Integer>
void dump_integer(std::string& text, Integer number) {
  std::array<char, 20> digits{};
  text.append(digits.data(),
              std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
}

/// Writes the items between two brackets, with commas.
template <class Items, class Write>
void dump_items(std::string& text, std::string_view brackets, const Items& items, Write write) {
  text += brackets.front();
  for (const auto& item : items) {
    write(item);
    text += ',';
  }
  text.resize(text.size() - (items.empty() ? 0 : 1));
  text += brackets.back();
}

}  // namespace

std::optional<std::string> scalar_text(const Json& json) {
  if (json.is_binary()) {
    return std::string(json.get_binary().begin(), json.get_binary().end());
  }
  if (json.is_string()) {
    return json.get<std::string>();
  }
  return json.is_number() || json.is_boolean() ? std::optional(json.dump()) : std::nullopt;
}

Json plain(const Json& json) {
  auto copy = json;
  make_plain(copy);
  return copy;
}

const Json& member(const Json& json, std::string_view key) {
  static const Json none;
  const auto found = json.find(key);
  return found != json.end() ? *found : none;
}

Json object_of(std::initializer_list<JsonMember> members) {
  Json::object_t object;
  for (const auto& each : members) {
    object.emplace(each.key, std::move(each.value));
  }
  return object;
}

std::string dump(const Json& json) {
  std::string text;
  dump_to(text, json);
  return text;
}

// The library decodes each byte of a string and makes a virtual call for each mark, so it is left
// only what is hard: escapes and the digits of floats.
void dump_to(std::string& text, const Json& json) {
  if (const auto* string = json.get_ptr<const Json::string_t*>()) {
    dump_string(text, *string);
  } else if (const auto* object = json.get_ptr<const Json::object_t*>()) {
    dump_items(text, "{}", *object, [&](const auto& each) {
      dump_string(text, each.first);
      dump_to(text += ':', each.second);
    });
  } else if (const auto* array = json.get_ptr<const Json::array_t*>()) {
    dump_items(text, "[]", *array, [&](const Json& each) { dump_to(text, each); });
  } else if (json.is_null()) {
    text += "null";
  } else if (json.is_boolean()) {
    text += json.get<bool>() ? "true" : "false";
  } else if (json.is_number_integer()) {
    json.is_number_unsigned() ? dump_integer(text, json.get<std::uint64_t>())
                              : dump_integer(text, json.get<std::int64_t>());
  } else {
    text += json.is_binary() ? Json(spelt_number(json)).dump() : json.dump();
  }
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json exact_json(std::int64_t number) {
  constexpr std::int64_t limit = std::int64_t{1} << 53U;
  return number >= -limit && number <= limit ? Json(number) : Json(std::to_string(number));
}

Json value_json(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    return std::isfinite(*real) ? Json(*real) : Json(format_real(*real));
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return exact_json(*integer);
  }
  if (const auto* boolean = std::get_if<bool>(&value)) {
    return *boolean;
  }
  return std::get<FixedText>(value).view();
}

Json time_json(std::optional<SimTime> time) {
  return time && *time != never ? Json(format_seconds(*time)) : Json();
}

Json entry_json(const ParameterEntry& entry) {
  return object_of({{"value", value_json(entry.value)},
                    {"t", time_json(entry.t)},
                    {"model_id", entry.model_id}});
}

}  // namespace orrery
