#include "orrery/obc/decoding.hpp"

#include "orrery/obc/events.hpp"
#include "orrery/obc/obc_settings.hpp"

namespace orrery::obc {
namespace {

class Decoder {
 public:
  Decoder(pus::Bytes data, const Catalogue& catalogue, Decoded& decoded)
      : data_(data), catalogue_(catalogue), decoded_(decoded) {}

  void verification() {
    data_.take<std::uint16_t>();
    add("request", data_.take<std::uint16_t>() & pus::max_sequence);
    if (!data_.fitted()) {
      add("failure", pus::failure_names.at(data_.take<std::uint16_t>()));
    }
  }

  void housekeeping(const IdList& layout) {
    add("structure", data_.take<std::uint16_t>());
    for (const auto id : layout) {
      parameter(id);
    }
  }

  void event() {
    const auto& kind = event_kinds.at(data_.take<std::uint16_t>() - 1U);
    const auto detail = data_.take<std::uint16_t>();
    add("event", kind.name);
    if (kind.detail == "mode") {
      add(kind.detail, mode_names.at(detail));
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
    const auto& entry = *catalogue_.find(id);
    decoded_.fields.emplace_back(entry.definition->name, take_value(data_, entry.type));
  }

  void add(std::string_view name, std::int64_t number) {
    decoded_.fields.emplace_back(name, number);
  }
  void add(std::string_view name, std::string_view text) {
    decoded_.fields.emplace_back(name, FixedText(text));
  }

  pus::FieldReader data_;
  const Catalogue& catalogue_;
  Decoded& decoded_;
};

}  // namespace

Decoded decode_report(const Report& report, const Catalogue& catalogue) {
  using enum pus::MessageType;
  const auto [header, data] = pus::read_telemetry(report.packet.bytes()).value();
  Decoded decoded{header, pus::report_kinds.at(pus::report_index(header.type)).name, {}};
  Decoder decoder(data, catalogue, decoded);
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
