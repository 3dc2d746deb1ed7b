#include "orrery/rpc/stream_json.hpp"

#include <array>

#include "orrery/core/handle.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

// Each is in the order of its enumeration.
constexpr std::array<std::string_view, 8> field_type_names{"integer", "real", "flag",   "text",
                                                           "bytes",   "list", "values", "object"};
constexpr std::array<std::string_view, 3> volume_names{"high", "moderate", "low"};
constexpr std::array<std::string_view, 4> row_severity_names{"routine", "normal", "caution",
                                                             "alarm"};

/// Each record of a stream is held against them on the scheduler thread.
constexpr std::size_t max_filter_values = 64;

struct AsJson {
  Json operator()(std::monostate /*null*/) const { return nullptr; }
  Json operator()(const std::string& text) const { return text; }
  Json operator()(auto number) const { return value_json(number); }

  Json operator()(const FieldValue::List& list) const {
    auto json = Json::array();
    for (const auto& item : list) {
      json.push_back(field_json(item));
    }
    return json;
  }

  Json operator()(const FieldValue::Object& object) const {
    auto json = Json::object();
    for (const auto& [name, value] : object) {
      json[name] = field_json(value);
    }
    return json;
  }
};

Json described_fields(const std::vector<StreamField>& fields) {
  auto list = Json::array();
  for (const auto& field : fields) {
    list.push_back({{"name", field.name},
                    {"title", field.title.empty() ? field.name : field.title},
                    {"type", field_type_names.at(index_of(field.type))},
                    {"filter", field.read != nullptr},
                    {"labels", field.labels},
                    {"members", described_fields(field.members)}});
  }
  return list;
}

}  // namespace

Json field_json(const FieldValue& value) {
  return std::visit(AsJson(), value.content);
}

Json stream_json(std::string_view name, const StreamCodec& codec) {
  return {{"name", name},
          {"codec", codec.name},
          {"title", codec.title.empty() ? codec.name : codec.title},
          {"noun", codec.noun},
          {"volume", volume_names.at(index_of(codec.volume))},
          {"columns", codec.column_titles()},
          {"fields", described_fields(codec.fields)}};
}

Json record_json(const StreamDecoder& decoder, const StreamRecord& record) {
  auto json = AsJson()(decoder.fields(record));
  json["time"] = time_json(record.time);
  return json;
}

Json row_json(const StreamDecoder& decoder, const StreamRecord& record) {
  auto row = decoder.row(record);
  return {{"time", time_json(record.time)},
          {"cells", std::move(row.cells)},
          {"severity", row_severity_names.at(index_of(row.severity))}};
}

Result<StreamFilter> read_filter(const Json& where, const StreamCodec& codec) {
  if (!where.is_null() && !where.is_object()) {
    return failure("where: expected an object, with a value or a list of values for each field");
  }
  StreamFilter filter;
  for (const auto& [name, given] : where.items()) {
    const auto values = given.is_array() ? given : Json::array({given});
    if (values.empty() || values.size() > max_filter_values) {
      return failure(printable(name) + ": give 1 to 64 values");
    }
    for (const auto& value : values) {
      const auto text = scalar_text(value);
      const auto allowed =
          text ? filter.allow(codec, name, *text)
               : failure(printable(name) + ": expected a string, a number or a boolean");
      if (!allowed) {
        return failure(allowed.error());
      }
    }
  }
  return filter;
}

}  // namespace orrery
