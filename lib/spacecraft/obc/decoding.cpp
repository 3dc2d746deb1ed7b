#include "orrery/obc/decoding.hpp"

#include "orrery/core/bytes.hpp"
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
    if (const auto found = dictionary_.entries.find(id); found != dictionary_.entries.end()) {
      decoded_.fields.emplace_back(found->second.name, take_value(data_, found->second.type));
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

}  // namespace

Dictionary::Dictionary(const Catalogue& catalogue) {
  for (const auto& entry : catalogue.entries()) {
    entries[entry.id] = {entry.definition->name, entry.type};
  }
}

Dictionary::Dictionary(std::string_view setup) {
  for (ByteReader fields(setup); !fields.is_at_end();) {
    auto& entry = entries[fields.take<std::uint16_t>()];
    entry = {std::string(fields.take_text()), fields.take_up_to(ValueType::boolean)};
  }
}

std::string Dictionary::setup() const {
  std::string bytes;
  for (const auto& [id, entry] : entries) {
    append_number(bytes, id);
    append_text(bytes, entry.name);
    append_number(bytes, entry.type);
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
