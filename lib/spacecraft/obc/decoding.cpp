#include "orrery/obc/decoding.hpp"

#include "orrery/core/bytes.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/obc/events.hpp"
#include "orrery/obc/obc_settings.hpp"

namespace orrery::obc {
namespace {

class Decoder {
 public:
  Decoder(pus::Bytes data, const Dictionary& dictionary, Decoded& decoded)
      : data_(data), dictionary_(dictionary), decoded_(decoded) {}

  void verification() {
    data_.take<std::uint16_t>();
    add("request", data_.take<std::uint16_t>() & pus::max_sequence);
    if (!data_.fitted()) {
      add_label("failure", pus::failure_names, data_.take<std::uint16_t>());
    }
  }

  void housekeeping(const IdList& layout) {
    add("structure", data_.take<std::uint16_t>());
    for (const auto id : layout) {
      parameter(id);
    }
  }

  void event() {
    const auto index = data_.take<std::uint16_t>() - 1U;
    if (index >= event_kinds.size()) {
      return;
    }
    const auto& kind = event_kinds[index];
    const auto detail = data_.take<std::uint16_t>();
    add("event", kind.name);
    if (kind.detail == "mode") {
      add_label(kind.detail, mode_names, detail);
    } else if (!kind.detail.empty()) {
      add(kind.detail, detail);
    }
  }

  void parameters() {
    for (auto left = data_.take<std::uint8_t>(); left > 0; --left) {
      parameter(data_.take<std::uint16_t>());
    }
  }

 private:
  void parameter(std::uint16_t id) {
    const auto found = dictionary_.entries.find(id);
    if (!data_.require(found != dictionary_.entries.end())) {
      return;
    }
    const auto& [name, field, labels] = found->second;
    if (const auto value = field.take(data_); value && !data_.failed()) {
      decoded_.fields.emplace_back(name, *value);
      if (const auto* label = label_of(*value, labels)) {
        decoded_.labels[name] = *label;
      }
    }
  }

  void add_label(std::string_view name, std::span<const std::string_view> labels,
                 std::size_t index) {
    if (index < labels.size()) {
      add(name, labels[index]);
    }
  }

  void add(std::string_view name, std::int64_t number) {
    decoded_.fields.emplace_back(name, number);
  }
  void add(std::string_view name, std::string_view text) {
    decoded_.fields.emplace_back(name, FixedText(text));
  }

  pus::FieldReader data_;
  const Dictionary& dictionary_;
  Decoded& decoded_;
};

/// `append_item(item)` for each, after their count.
void append_list(std::string& bytes, const auto& items, const auto& append_item) {
  append_number(bytes, static_cast<std::uint32_t>(std::ranges::distance(items)));
  std::ranges::for_each(items, append_item);
}

void take_list(ByteReader<>& fields, const auto& take_item) {
  for (auto left = fields.take<std::uint32_t>(); left > 0 && !fields.failed(); --left) {
    take_item();
  }
}

void append_entry(std::string& bytes, const Dictionary::Entry& entry) {
  const auto append = [&](auto... numbers) { (append_number(bytes, numbers), ...); };
  const auto& encoding = entry.field.encoding;
  append_text(bytes, entry.name);
  append(entry.field.type, encoding.kind, encoding.width, encoding.scale, encoding.offset);
  append_list(bytes, encoding.polynomial, append);
  append_list(bytes, encoding.points, [&](auto point) { append(point.first, point.second); });
  append_list(bytes, entry.labels, [&](const Labels::Label& label) {
    append(label.low, label.high);
    append_text(bytes, label.text);
  });
}

Dictionary::Entry take_entry(ByteReader<>& fields) {
  Dictionary::Entry entry{std::string(fields.take_text()),
                          {fields.take_up_to(ValueType::boolean),
                           {fields.take_up_to(Encoding::Kind::floating), fields.take<unsigned>(),
                            fields.take<double>(), fields.take<double>()}},
                          {}};
  auto& encoding = entry.field.encoding;
  take_list(fields, [&] { encoding.polynomial.push_back(fields.take<double>()); });
  take_list(fields, [&] {
    const auto raw = fields.take<double>();
    encoding.points.emplace_back(raw, fields.take<double>());
  });
  take_list(fields, [&] {
    Labels::Label label{fields.take<std::int64_t>(), fields.take<std::int64_t>(),
                        std::string(fields.take_text())};
    fields.require(entry.labels.add(std::move(label)).has_value());
  });
  fields.require(encoding.check().has_value());
  return entry;
}

}  // namespace

Dictionary::Dictionary(const Catalogue& catalogue) {
  for (const auto& entry : catalogue.entries()) {
    entries[entry.id] = {entry.definition->name, entry.field, catalogue.slot(entry).labels()};
  }
}

Dictionary::Dictionary(std::string_view setup) {
  for (ByteReader fields(setup); !fields.is_at_end();) {
    const auto id = fields.take<std::uint16_t>();
    if (auto entry = take_entry(fields); !fields.failed()) {
      entries[id] = std::move(entry);
    }
  }
}

std::string Dictionary::setup() const {
  std::string bytes;
  for (const auto& [id, entry] : entries) {
    append_number(bytes, id);
    append_entry(bytes, entry);
  }
  return bytes;
}

Decoded decode_report(const Report& report, const Dictionary& dictionary) {
  using enum pus::MessageType;
  const auto message = pus::read_telemetry(report.packet.bytes());
  if (!message || pus::report_index(message->header.type) == pus::report_kinds.size()) {
    return {};
  }
  const auto& [header, data] = *message;
  Decoded decoded{header, pus::report_kinds[pus::report_index(header.type)].name, {}};
  Decoder decoder(data, dictionary, decoded);
  if (pus::service_of(header.type) == pus::service_of(accepted)) {
    decoder.verification();
  } else if (pus::service_of(header.type) == pus::service_of(informative_event)) {
    decoder.event();
  } else if (header.type == housekeeping) {
    decoder.housekeeping(report.layout);
  } else if (header.type == parameters) {
    decoder.parameters();
  }
  return decoded;
}

}  // namespace orrery::obc
