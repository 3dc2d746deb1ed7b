#include "daemon/cli/run_file_records.hpp"

#include <algorithm>

#include "daemon/registry.hpp"
#include "orrery/rpc/stream_json.hpp"

namespace orrery {
namespace {

struct RecordFormat {
  std::string (*heading)(const StreamCodec& codec);
  std::string (*line)(const StreamDecoder& decoder, const StreamRecord& record);
};

Result<Exported> write_records(const RecordFormat& format, const RunReader& reader,
                               const ExportOptions& options, const ExportSink& sink) {
  return stream_to_export(reader.info(), options.stream).and_then([&](const auto* stream) {
    const auto decoder = StreamDecoder::make(stream->info, built_in_registry().codecs);
    ExportBuffer buffer(sink);
    buffer.write(format.heading(decoder->codec()));
    return export_records(reader, *stream, options.range,
                          [&](const auto& record) {
                            return buffer.write(format.line(*decoder, record) + '\n');
                          })
        .and_then(
            [&](const Exported& exported) { return buffer.flush().map([&] { return exported; }); });
  });
}

std::string csv_field(const StreamField& field, const FieldValue& value) {
  if (const auto* text = std::get_if<std::string>(&value.content)) {
    // A spreadsheet would take 0012 or 1e10 for a number, even in quotes.
    return csv_text(field.type == StreamField::Type::bytes ? "0x" + *text : *text);
  }
  if (const auto* real = std::get_if<double>(&value.content)) {
    return format_value(*real);
  }
  const auto json = field_json(value);
  return json.is_structured() ? csv_text(dump(json)) : value.text();
}

std::string csv_headings(const StreamCodec& codec) {
  std::string line = "time";
  for (const auto& field : codec.fields) {
    line += ',' + csv_heading(field.name);
  }
  return line + '\n';
}

std::string csv_record(const StreamDecoder& decoder, const StreamRecord& record) {
  const auto values = decoder.fields(record);
  auto line = format_seconds(record.time);
  for (const auto& field : decoder.codec().fields) {
    const auto found = std::ranges::find(values, field.name, &Named<FieldValue>::name);
    line += ',' + (found != values.end() ? csv_field(field, found->value) : "");
  }
  return line;
}

}  // namespace

Result<Exported> export_records_as_csv(const RunReader& reader, const ExportOptions& options,
                                       const ExportSink& sink) {
  return write_records({csv_headings, csv_record}, reader, options, sink);
}

Result<Exported> export_records_as_json(const RunReader& reader, const ExportOptions& options,
                                        const ExportSink& sink) {
  return write_records(
      {[](const auto& /*codec*/) { return std::string(); },
       [](const auto& decoder, const auto& record) { return dump(record_json(decoder, record)); }},
      reader, options, sink);
}

}  // namespace orrery
