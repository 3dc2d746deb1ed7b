#include "orrery/obc/telemetry_stream.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/obc/decoding.hpp"
#include "orrery/obc/events.hpp"
#include "orrery/obc/obc_settings.hpp"
#include "orrery/pus/hex.hpp"

namespace orrery {
namespace {

using Type = StreamField::Type;

/// A record has whether it was lost, how many ids its layout has, the packet, and those ids.
constexpr std::size_t packet_offset = 2;
constexpr std::size_t service_offset = packet_offset + 7;
constexpr std::size_t max_packet_record =
    packet_offset + pus::Packet::capacity + sizeof(std::uint16_t) * obc::max_items;

obc::Report report_of(const StreamRecord& record) {
  auto rest = record.bytes.substr(packet_offset);
  const auto ids = std::min({std::size_t{load<std::uint8_t>(record.bytes, 1)}, obc::max_items,
                             rest.size() / sizeof(std::uint16_t)});
  const auto packet_size = rest.size() - sizeof(std::uint16_t) * ids;
  obc::Report report{record.time, {}, {}};
  for (const auto byte : rest.substr(0, std::min(packet_size, pus::Packet::capacity))) {
    report.packet.put(static_cast<std::uint8_t>(byte));
  }
  for (ByteReader layout(rest.substr(packet_size)); !layout.is_at_end();) {
    report.layout.add(layout.take<std::uint16_t>());
  }
  return report;
}

class PacketDecoder final : public StreamDecoder {
 public:
  PacketDecoder(const StreamCodec& codec, const StreamInfo& stream)
      : StreamDecoder(codec), dictionary_(stream.setup) {}

  [[nodiscard]] FieldValue::Object fields(const StreamRecord& record) const override {
    const auto report = report_of(record);
    const auto decoded = obc::decode_report(report, dictionary_);
    return {{"service", pus::service_of(decoded.header.type)},
            {"subtype", pus::subtype_of(decoded.header.type)},
            {"name", decoded.name},
            {"apid", decoded.header.apid},
            {"sequence", decoded.header.sequence},
            {"hex", pus::format_hex(report.packet.bytes())},
            {"fields", values_of(decoded)},
            {"labels", labels_of(decoded)},
            {"lost", is_lost(record)}};
  }

  [[nodiscard]] StreamRow row(const StreamRecord& record) const override {
    using enum StreamRow::Severity;
    constexpr auto informative = pus::MessageType::informative_event;
    const auto decoded = obc::decode_report(report_of(record), dictionary_);
    FieldValue::Object values;
    for (const auto& [name, value] : decoded.fields) {
      values.push_back({name, text_of(name, FieldValue(value))});
    }
    const auto type = decoded.header.type;
    const bool is_event = pus::service_of(type) == pus::service_of(informative);
    return {{fmt::format("TM({},{})", pus::service_of(type), pus::subtype_of(type)),
             fmt::format("{}{}", decoded.name, is_lost(record) ? " (lost)" : ""),
             FieldValue(std::move(values)).text()},
            !is_event ? routine : (type == informative ? normal : caution)};
  }

 private:
  static bool is_lost(const StreamRecord& record) { return record.bytes.front() != 0; }

  static FieldValue values_of(const obc::Decoded& decoded) {
    FieldValue::Object values;
    for (const auto& [name, value] : decoded.fields) {
      values.push_back({name, FieldValue(value)});
    }
    return values;
  }

  static FieldValue labels_of(const obc::Decoded& decoded) {
    FieldValue::Object labels;
    for (const auto& [name, label] : decoded.labels) {
      labels.push_back({name, label});
    }
    return labels;
  }

  obc::Dictionary dictionary_;
};

std::vector<std::string_view> names_of_kinds(const auto& kinds) {
  std::vector<std::string_view> names(kinds.size());
  std::ranges::transform(kinds, names.begin(), [](const auto& kind) { return kind.name; });
  return names;
}

std::vector<StreamField> packet_fields() {
  const auto words = [](std::string_view name, const auto& labels) {
    return StreamField{.name = name, .type = Type::text, .labels = {labels.begin(), labels.end()}};
  };
  return {{.name = "service",
           .read = number_at<std::uint8_t, service_offset>,
           .title = "Service",
           .most = UINT8_MAX,
           .is_gist = true},
          {.name = "subtype",
           .read = number_at<std::uint8_t, service_offset + 1>,
           .title = "Subtype",
           .most = UINT8_MAX,
           .is_gist = true},
          words("name", names_of_kinds(pus::report_kinds)),
          {"apid"},
          {"sequence"},
          {.name = "hex", .type = Type::bytes, .is_raw = true},
          {.name = "fields",
           .type = Type::values,
           .members = {{"request"},
                       words("failure", pus::failure_names),
                       {"structure"},
                       words("event", names_of_kinds(obc::event_kinds)),
                       words("mode", obc::mode_names),
                       {"terminal"}},
           .is_gist = true},
          {.name = "labels", .type = Type::values, .is_raw = true},
          {"lost", Type::flag, number_at<std::uint8_t, 0>, "Lost"}};
}

/// The keys that decode_report() gives for a type of report, once for each kind of it.
std::vector<FieldValue::Object> keys_of_report(pus::MessageType type,
                                               const obc::Catalogue& catalogue) {
  using enum pus::MessageType;
  std::vector<FieldValue::Object> kinds;
  if (pus::service_of(type) == pus::service_of(informative_event)) {
    for (const auto& event : obc::event_kinds) {
      if (event.report == type) {
        kinds.push_back({{"event", FieldValue::List{event.name}}});
        if (!event.detail.empty()) {
          kinds.back().push_back({std::string(event.detail)});
        }
      }
    }
    return kinds;
  }
  auto& keys = kinds.emplace_back();
  if (type == housekeeping || type == parameters) {
    for (const auto& entry : catalogue.entries()) {
      keys.push_back({entry.definition->name});
    }
  }
  if (type == housekeeping) {
    keys.push_back({"structure"});
  }
  if (pus::service_of(type) == pus::service_of(accepted)) {
    keys.push_back({"request"});
  }
  if (type == not_accepted || type == not_started || type == not_completed) {
    keys.push_back({"failure"});
  }
  return kinds;
}

/// The labels that a type of report can have, by parameter.
FieldValue::Object labels_of_report(pus::MessageType type, const obc::Catalogue& catalogue) {
  FieldValue::Object keys;
  if (type == pus::MessageType::housekeeping || type == pus::MessageType::parameters) {
    for (const auto& entry : catalogue.entries()) {
      FieldValue::List texts;
      for (const auto& label : catalogue.slot(entry).labels()) {
        texts.emplace_back(label.text);
      }
      if (!texts.empty()) {
        keys.push_back({entry.definition->name, std::move(texts)});
      }
    }
  }
  return keys;
}

}  // namespace

const StreamCodec telemetry_codec{
    .name = "pus",
    .version = 2,
    .header_size = packet_offset,
    .max_size = max_packet_record,
    .fields = packet_fields(),
    .title = "Telemetry",
    .noun = "packet",
    .volume = StreamCodec::Volume::moderate,
    .make_decoder = make_decoder_of<PacketDecoder>,
    .columns = {"Type", "Name", "Fields"},
    // Housekeeping has the values of the tick before, and the OBC may show a command a step late.
    .lateness = 2};

void TelemetryStream::publish(const obc::Report& report, bool is_lost) noexcept {
  if (!has_listeners()) {
    return;
  }
  std::array<char, max_packet_record> bytes;
  bytes[0] = is_lost ? 1 : 0;
  bytes[1] = static_cast<char>(report.layout.size());
  auto* end = std::ranges::copy(report.packet.bytes(), &bytes[packet_offset]).out;
  for (const auto id : report.layout) {
    store(end, id);
    end += sizeof id;
  }
  Stream::publish(report.time, {bytes.data(), end});
}

std::vector<FieldValue::Object> TelemetryStream::kinds(const StreamFilter& filter) const {
  using List = FieldValue::List;
  const auto& catalogue = services_.catalogue();
  const List apids(catalogue.apids().begin(), catalogue.apids().end());
  std::vector<FieldValue::Object> kinds;
  for (const auto& [type, name] : pus::report_kinds) {
    if (!filter.allows("service", pus::service_of(type)) ||
        !filter.allows("subtype", pus::subtype_of(type))) {
      continue;
    }
    const bool is_event =
        pus::service_of(type) == pus::service_of(pus::MessageType::informative_event);
    for (auto& keys : keys_of_report(type, catalogue)) {
      kinds.push_back({{"service", List{pus::service_of(type)}},
                       {"subtype", List{pus::subtype_of(type)}},
                       {"name", List{name}},
                       {"apid", is_event ? List{services_.apid()} : apids},
                       {"fields", std::move(keys)},
                       {"labels", labels_of_report(type, catalogue)}});
    }
  }
  return kinds;
}

std::string TelemetryStream::why_dead(const StreamFilter& /*filter*/, TimeSpan span,
                                      bool /*has_traffic*/) const {
  return span.from < up_until_.get()
             ? ""
             : "the downlink was down all that time; wait for the link first, "
               "or add linkDown: true if that is expected";
}

std::string TelemetryStream::setup() const {
  return obc::Dictionary(services_.catalogue()).setup();
}

}  // namespace orrery
