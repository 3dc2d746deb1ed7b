#include "daemon/cli/packet_items.hpp"

#include <map>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/export/export.hpp"

namespace orrery {
namespace {

bool is_always_raw(const mission::Parameter& parameter) {
  return parameter.kind != mission::Parameter::Kind::flag && parameter.labels.empty() &&
         parameter.contexts.empty() && parameter.validity.empty() && !parameter.calibration_flaw &&
         parameter.encoding.is_plain();
}

}  // namespace

PacketItems::PacketItems(const mission::Database& database, mission::Decoder& decoder,
                         DecodeReport& report)
    : database_(database),
      decoder_(decoder),
      report_(report),
      text_(report.text()),
      shapes_(report.kinds().size()),
      readings_(database.parameters.size()) {
  if (report.form() == DecodeReport::Form::csv) {
    append_headings();
  }
}

PacketItems::Shape& PacketItems::shape_of(std::size_t kind) {
  if (shapes_[kind]) {
    return *shapes_[kind];
  }
  const auto& name = report_.kinds()[kind].name;
  const bool is_known = kind != report_.unknown_kind();
  Shape shape{report_.form() == DecodeReport::Form::json  ? (is_known ? dump(name) : "null")
              : report_.form() == DecodeReport::Form::csv ? csv_heading(name)
              : is_known                                  ? printable(name)
                                                          : "(unknown)"};
  if (is_known) {
    for (auto& field : mission::fields_of(database_, static_cast<mission::ContainerId>(kind))) {
      const auto& parameter = database_[field.parameter];
      auto key = report_.form() == DecodeReport::Form::json ? ',' + dump(field.name) + ':'
                                                            : ", " + printable(field.name) + " = ";
      shape.parts.push_back(
          {&parameter, std::move(field), std::move(key), is_always_raw(parameter)});
      shape.has_limits = shape.has_limits || !parameter.limits.empty() || !parameter.valid.empty();
      shape.is_plain = shape.is_plain && shape.parts.back().is_plain;
    }
  }
  return shapes_[kind].emplace(std::move(shape));
}

/// Kinds of packets share the columns of a parameter that they have in the same form.
void PacketItems::append_headings() {
  constexpr std::size_t max_columns_of_list = 64;
  std::map<std::pair<mission::ParameterId, std::size_t>, std::size_t> first_columns;
  std::map<std::string, int> uses{{"offset", 1}, {"name", 1}, {"outcome", 1}};
  std::vector<std::pair<std::size_t, Part>> headed;
  for (std::size_t kind = 0; kind < shapes_.size(); ++kind) {
    if (!report_.kinds()[kind].has_columns) {
      continue;
    }
    auto& parts = shape_of(kind).parts;
    for (auto& part : parts) {
      const auto count = part.field.is_list ? part.field.count.value_or(0) : 1;
      part.columns = count > 1 && count <= max_columns_of_list ? count : 1;
      const auto form = part.field.is_list ? part.columns : 0;
      const auto [found, is_new] =
          first_columns.try_emplace({part.field.parameter, form}, columns_);
      part.column = found->second;
      if (is_new) {
        columns_ += part.columns;
        ++uses[part.field.name];
        headed.emplace_back(kind, part);
      }
    }
    std::ranges::sort(parts, {}, &Part::column);
  }
  text_.append("offset,name,outcome");
  for (const auto& [kind, part] : headed) {
    const auto name =
        (uses[part.field.name] > 1 ? report_.kinds()[kind].name + '.' : "") + part.field.name;
    for (std::size_t item = 0; item < part.columns; ++item) {
      text_.append(',' + csv_heading(part.columns > 1 ? fmt::format("{}[{}]", name, item) : name));
    }
  }
  text_.append("\n");
}

void PacketItems::append(const Packet& packet) {
  const auto& shape = shape_of(packet.kind);
  for (const auto& reading : packet.decoded.readings) {
    readings_[index_of(reading.parameter)].push_back(&reading);
  }
  if (report_.form() == DecodeReport::Form::json) {
    append_json(packet, shape);
  } else if (report_.form() == DecodeReport::Form::csv) {
    append_cells(packet, shape);
  } else {
    append_words(packet, shape);
  }
  for (const auto& reading : packet.decoded.readings) {
    readings_[index_of(reading.parameter)].clear();
  }
}

void PacketItems::append_json(const Packet& packet, const Shape& shape) {
  text_.append(R"({"name":)");
  text_.append(shape.name);
  text_.append(R"(,"offset":)");
  text_.append_number(packet.offset);
  text_.append(R"(,"size":)");
  text_.append_number(packet.bytes.size());
  text_.append(R"(,"outcome":")");
  text_.append(mission::outcome_names[index_of(packet.decoded.outcome)]);
  if (packet.decoded.outcome != mission::Outcome::whole) {
    text_.append(R"(","data":")");
    append_hex(text_, packet.bytes);
  }
  text_.append(R"(","raw":{)");
  const auto start = text_.size();
  append_object(shape, true);
  const auto size = text_.size() - start;
  text_.append(R"(},"values":{)");
  if (shape.is_plain) {
    text_.repeat(start, size);
  } else {
    append_object(shape, false);
  }
  text_.append(R"(},"limits":{)");
  if (shape.has_limits) {
    append_limits(shape);
    text_.append("}");
    append_out_of_range(shape);
    text_.append("}");
  } else {
    text_.append("}}");
  }
}

void PacketItems::append_out_of_range(const Shape& shape) {
  auto names = Json::array();
  for (const auto& part : shape.parts) {
    if (is_out_of_range(part)) {
      names.push_back(part.field.name);
    }
  }
  if (!names.empty()) {
    text_.append(R"(,"out_of_range":)" + dump(names));
  }
}

bool PacketItems::is_out_of_range(const Part& part) {
  return !part.parameter->valid.empty() &&
         std::ranges::any_of(readings_of(part), [this](const mission::Reading* reading) {
           return decoder_.is_out_of_range(*reading);
         });
}

void PacketItems::append_object(const Shape& shape, bool is_raw) {
  std::size_t skipped = 1;  // The comma of the first.
  for (const auto& part : shape.parts) {
    if (!readings_of(part).empty()) {
      text_.append(std::string_view(part.key).substr(std::exchange(skipped, 0)));
      append_all(text_, part, is_raw, Notation::json);
    }
  }
}

void PacketItems::append_limits(const Shape& shape) {
  std::size_t skipped = 1;
  for (const auto& part : shape.parts) {
    if (const auto* limit = broken_limit(part)) {
      text_.append(std::string_view(part.key).substr(std::exchange(skipped, 0)));
      append_text(text_, mission::limit_severity_names[index_of(limit->severity)], Notation::json);
    }
  }
}

/// The gravest, for a list.
const mission::Limit* PacketItems::broken_limit(const Part& part) {
  const mission::Limit* gravest = nullptr;
  if (!part.parameter->limits.empty()) {
    for (const auto* reading : readings_of(part)) {
      const auto* limit = decoder_.broken_limit(*reading);
      if (limit != nullptr && (gravest == nullptr || limit->severity > gravest->severity)) {
        gravest = limit;
      }
    }
  }
  return gravest;
}

void PacketItems::append_cells(const Packet& packet, const Shape& shape) {
  text_.append_number(packet.offset);
  text_.append(",");
  text_.append(shape.name);
  text_.append(",");
  text_.append(mission::outcome_names[index_of(packet.decoded.outcome)]);
  std::size_t begun = 0;
  const auto begin_cell = [&](std::size_t column) {
    do {
      text_.append(",");
    } while (++begun <= column);
  };
  for (const auto& part : shape.parts) {
    const auto& readings = readings_of(part);
    if (part.field.is_list && part.columns == 1 && !readings.empty()) {
      begin_cell(part.column);
      append_all(cell_, part, report_.wants_raw(), Notation::json);
      append_text(text_, cell_.take(), Notation::csv);
      continue;
    }
    for (std::size_t item = 0; item < std::min(readings.size(), part.columns); ++item) {
      begin_cell(part.column + item);
      append_one(text_, part, *readings[item], report_.wants_raw(), Notation::csv);
    }
  }
  append_commas(text_, columns_ - begun);
  text_.append("\n");
}

void PacketItems::append_words(const Packet& packet, const Shape& shape) {
  using enum mission::Outcome;
  const auto outcome = packet.decoded.outcome;
  const auto remark = outcome == whole || outcome == unknown
                          ? ""
                          : fmt::format(" ({})", mission::outcome_names[index_of(outcome)]);
  text_.append(fmt::format("{:>8}  {:<16}  ", packet.offset, shape.name + remark));
  if (packet.decoded.readings.empty()) {
    append_hex(text_, packet.bytes);
  }
  std::size_t skipped = 2;  // The comma and the space of the first.
  for (const auto& part : shape.parts) {
    if (readings_of(part).empty()) {
      continue;
    }
    text_.append(std::string_view(part.key).substr(std::exchange(skipped, 0)));
    append_all(text_, part, report_.wants_raw(), Notation::words);
    if (!report_.wants_raw() && !part.parameter->unit.empty() && part.parameter->labels.empty()) {
      text_.append(' ' + printable(part.parameter->unit));
    }
    if (const auto* limit = broken_limit(part)) {
      text_.append(fmt::format(" ({})", mission::limit_severity_names[index_of(limit->severity)]));
    }
    if (is_out_of_range(part)) {
      text_.append(" (out of range)");
    }
  }
  text_.append("\n");
}

inline void PacketItems::append_all(TextBuffer& text, const Part& part, bool is_raw,
                                    Notation notation) {
  const auto& readings = readings_of(part);
  if (!part.field.is_list) {
    append_one(text, part, *readings.back(), is_raw, notation);
    return;
  }
  std::string_view before = "[";
  for (const auto* reading : readings) {
    text.append(std::exchange(before, notation == Notation::words ? " " : ","));
    append_one(text, part, *reading, is_raw, notation);
  }
  text.append("]");
}

void PacketItems::append_one(TextBuffer& text, const Part& part, const mission::Reading& reading,
                             bool is_raw, Notation notation) {
  using Kind = mission::Parameter::Kind;
  const auto& parameter = *part.parameter;
  if (parameter.kind != Kind::number && parameter.kind != Kind::flag) {
    append_bytes(text, part, reading, notation);
    return;
  }
  if (is_raw || part.is_plain) {
    append_raw(text, parameter.encoding, reading.raw, notation);
    return;
  }
  const auto value = decoder_.value_of(reading);
  const auto whole = integer_of(decoder_.raw_of(reading));
  const auto key =
      parameter.kind == Kind::flag ? std::int64_t{real_of(value.value_or(0.0)) != 0} : whole.value;
  if (!value) {
    text.append(notation == Notation::json ? "null" : notation == Notation::words ? "?" : "");
  } else if (const auto* label = whole.fits ? parameter.labels.text_of(key) : nullptr) {
    append_text(text, *label, notation);
  } else if (parameter.kind == Kind::flag) {
    text.append(key != 0 ? "true" : "false");
  } else if (*value == decoder_.raw_of(reading)) {
    append_raw(text, parameter.encoding, reading.raw, notation);
  } else {
    append_number(text, *value, notation);
  }
}

void PacketItems::append_bytes(TextBuffer& text, const Part& part, const mission::Reading& reading,
                               Notation notation) {
  const auto bytes = decoder_.bytes_of(reading);
  if (part.parameter->kind == mission::Parameter::Kind::text) {
    append_text(text, bytes, notation);
    return;
  }
  // A spreadsheet would take 0012 or 1e10 for a number, even in quotes.
  text.append(notation == Notation::json ? "\"" : notation == Notation::csv ? "\"0x" : "");
  append_hex(text, bytes);
  text.append(notation == Notation::words ? "" : "\"");
}

}  // namespace orrery
