#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "orrery/data/slot_table.hpp"

namespace orrery {

using Json = nlohmann::json;

/// Reads a request, refusing repeated keys and deep nesting. A number that is not a 64-bit integer
/// is kept as it was written, since a time has to be exact; scalar_text() gives it back.
Result<Json> parse_request(std::string_view text);

/// The text of a string, number or boolean in a request.
std::optional<std::string> scalar_text(const Json& json);

/// A part of a request as ordinary JSON, to be sent back or logged.
Json plain(const Json& json);

/// Null if there is none, or if `json` is no object.
const Json& member(const Json& json, std::string_view key);

struct JsonMember {
  std::string_view key;
  mutable Json value;  ///< So that it can be moved out of an initializer list.
};

/// As Json's own braces, which make a list of each member first and take several times as long.
Json object_of(std::initializer_list<JsonMember> members);

/// One line, without its end. Bytes that are not UTF-8 become U+FFFD. A part of a request need not
/// be made plain() for it.
std::string dump(const Json& json);
void dump_to(std::string& text, const Json& json);

std::string dump(const Json& json, int indent);

/// A number where every JSON reader keeps it exact, and else a string.
Json exact_json(std::int64_t number);
Json value_json(const Value& value);

/// A string of decimal seconds, or null.
Json time_json(std::optional<SimTime> time);

/// `{value, t, model_id}`
Json entry_json(const ParameterEntry& entry);

}  // namespace orrery
