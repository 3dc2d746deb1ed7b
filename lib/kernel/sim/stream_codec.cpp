#include "orrery/sim/stream_codec.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery {
namespace {

using Type = StreamField::Type;

FieldValue rest_as(Type type, std::string_view rest) {
  if (type == Type::text) {
    return is_utf8(rest) ? std::string(rest) : printable(rest);
  }
  return in_hexadecimal(rest);
}

}  // namespace

std::string in_hexadecimal(std::string_view bytes) {
  const std::vector<std::uint8_t> octets(bytes.begin(), bytes.end());
  return fmt::format("{:02x}", fmt::join(octets, ""));
}

FieldValue StreamField::value_of(double number) const {
  if (type == Type::real) {
    return number;
  }
  if (type == Type::flag) {
    return number != 0;
  }
  const bool has_label = number >= 0 && number < static_cast<double>(labels.size());
  return has_label ? FieldValue(labels[static_cast<std::size_t>(number)])
                   : FieldValue(static_cast<std::int64_t>(number));
}

std::vector<std::string_view> StreamCodec::column_titles() const {
  auto titles = columns;
  for (const auto& field : std::span(fields).first(columns.empty() ? fields.size() : 0)) {
    titles.push_back(field.title.empty() ? field.name : field.title);
  }
  return titles;
}

std::unique_ptr<StreamDecoder> StreamDecoder::make(const StreamInfo& stream, StreamCodecs codecs,
                                                   LabelSource labels) {
  static const StreamCodec unknown{.name = "bytes", .fields = {{"data", Type::bytes}}};
  const auto found =
      std::ranges::find_if(codecs, [&](const StreamCodec* codec) { return codec->reads(stream); });
  const auto& codec = found != codecs.end() ? **found : unknown;
  auto decoder = codec.make_decoder != nullptr ? codec.make_decoder(codec, stream)
                                               : std::make_unique<StreamDecoder>(codec);
  decoder->labels_ = std::move(labels);
  return decoder;
}

std::string StreamDecoder::text_of(const std::string& parameter, const FieldValue& value) const {
  const auto* labels = labels_ ? labels_(parameter) : nullptr;
  return std::visit(
      [&]<class T>(const T& held) {
        if constexpr (ValueAlternative<T>) {
          if (labels != nullptr && label_of(held, *labels) != nullptr) {
            return format_value(held, *labels);
          }
        }
        return value.text();
      },
      value.content);
}

FieldValue::Object StreamDecoder::fields(const StreamRecord& record) const {
  FieldValue::Object values;
  for (const auto& field : codec_.fields) {
    values.push_back({std::string(field.name),
                      field.read != nullptr
                          ? field.value_of(field.read(record.bytes))
                          : rest_as(field.type, record.bytes.substr(codec_.header_size))});
  }
  return values;
}

StreamRow StreamDecoder::row(const StreamRecord& record) const {
  StreamRow row;
  for (const auto& field : fields(record)) {
    row.cells.push_back(field.value.text());
  }
  return row;
}

}  // namespace orrery
