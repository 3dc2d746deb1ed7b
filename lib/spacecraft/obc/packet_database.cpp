#include "orrery/obc/packet_database.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace orrery::obc {
namespace {

using mission::Container;
using mission::ContainerId;
using mission::Entry;
using pus::MessageType;
using FieldId = mission::ParameterId;

Labels numbered(const auto& names, std::int64_t first = 0) {
  Labels labels;
  for (const std::string_view name : names) {
    (void)labels.add(first++, std::string(name));
  }
  return labels;
}

Labels event_labels() {
  std::array<std::string_view, event_kinds.size()> names;
  std::ranges::transform(event_kinds, names.begin(), &EventKind::name);
  return numbered(names, 1);
}

Labels parameter_labels(const Catalogue& catalogue) {
  Labels labels;
  for (const auto& entry : catalogue.entries()) {
    (void)labels.add(entry.id, entry.definition->name);
  }
  return labels;
}

mission::Parameter unsigned_field(std::string name, unsigned width, Labels labels = {}) {
  return {.name = std::move(name), .encoding = {.width = width}, .labels = std::move(labels)};
}

/// An on-board parameter's value.
mission::Parameter value_field(const Catalogue& catalogue, const Catalogue::Entry& entry) {
  using enum mission::Parameter::Kind;
  const auto& slot = catalogue.slot(entry);
  const auto& encoding = entry.field.encoding;
  return {.name = entry.definition->name,
          .description = entry.definition->description,
          .unit = slot.unit(),
          .kind = entry.field.type == ValueType::boolean && encoding.is_integer() ? flag : number,
          .encoding = encoding,
          .labels = encoding.is_integer() ? slot.labels() : Labels()};
}

/// The bits above a raw value, in its first byte.
std::size_t spare_bits(const Catalogue::Entry& entry) {
  return 8 * entry.field.size() - entry.field.encoding.width;
}

mission::Comparison has_value(FieldId field, std::int64_t raw) {
  return {.left = {field, true}, .right = mission::Datum(Number(raw))};
}

mission::Amount counted_by(FieldId count) {
  return {.value = mission::Reference{count, true}};
}

/// What the two directions' headers have in common.
struct Header {
  ContainerId container{};
  FieldId apid{};
  FieldId service{};
  FieldId subtype{};

  [[nodiscard]] mission::Criteria of_type(MessageType type) const {
    return {{has_value(service, pus::service_of(type)), has_value(subtype, pus::subtype_of(type))}};
  }
};

class TelemetryDescription {
 public:
  TelemetryDescription(const PacketServices& services, mission::Database& database)
      : services_(services), catalogue_(services.catalogue()), database_(database) {}

  void add() {
    add_header();
    for (const auto& entry : catalogue_.entries()) {
      auto parameter = value_field(catalogue_, entry);
      if (const auto& range = catalogue_.slot(entry).range) {
        parameter.limits.push_back({.range = {range->low, range->high}});
      }
      values_[entry.id] = {.what = database_.add(std::move(parameter)),
                           .offset = {static_cast<std::int64_t>(spare_bits(entry))}};
    }
    add_verification();
    add_housekeeping();
    add_events();
    add_report("alive", MessageType::alive, {});
    add_parameters();
  }

 private:
  FieldId field(std::string name, unsigned width, Labels labels = {}) {
    return database_.add(unsigned_field(std::move(name), width, std::move(labels)));
  }

  void add_header() {
    std::vector<Entry> entries;
    const auto next = [&](std::string name, unsigned width) {
      const auto id = field(std::move(name), width);
      entries.push_back({id});
      return id;
    };
    next("version", 3);
    next("type", 1);
    next("has_secondary_header", 1);
    header_.apid = next("apid", 11);
    next("sequence_flags", 2);
    next("sequence", 14);
    next("length", 16);
    next("pus_version", 4);
    next("time_status", 4);
    header_.service = next("service", 8);
    header_.subtype = next("subtype", 8);
    next("message_count", 16);
    next("destination", 16);
    next("time_preamble", 8);
    entries.push_back({database_.add({.name = "gps_time",
                                      .description = "Since 6 January 1980, with leap seconds",
                                      .unit = "s",
                                      .encoding = {.width = 48, .scale = 0x1p-16}})});
    header_.container = database_.add(Container{.name = "telemetry",
                                                .is_abstract = true,
                                                .entries = std::move(entries),
                                                .crc = mission::PacketCrc::appended});
  }

  ContainerId add_report(std::string name, MessageType type, std::vector<Entry> entries) {
    return database_.add(Container{
        .name = std::move(name),
        .description = fmt::format("TM({},{})", pus::service_of(type), pus::subtype_of(type)),
        .base = header_.container,
        .criteria = header_.of_type(type),
        .entries = std::move(entries)});
  }

  /// A report whose first field, `key`, tells which of several kinds it is.
  ContainerId add_family(std::string name, mission::Criteria criteria, FieldId key) {
    return database_.add(Container{.name = std::move(name),
                                   .is_abstract = true,
                                   .base = header_.container,
                                   .criteria = std::move(criteria),
                                   .entries = {{key}}});
  }

  void add_verification() {
    const std::vector<Entry> success{{.what = field("request_apid", 11), .offset = {5}},
                                     {.what = field("request", 14), .offset = {2}}};
    auto failed = success;
    failed.push_back({field("failure", 16, numbered(pus::failure_names))});
    for (const auto& [type, words] : pus::report_kinds) {
      if (pus::service_of(type) == pus::service_of(MessageType::accepted)) {
        std::string name(words);
        std::ranges::replace(name, ' ', '_');
        add_report(std::move(name), type, pus::subtype_of(type) % 2 == 0 ? failed : success);
      }
    }
  }

  void add_housekeeping() {
    const auto id = field("structure", 16);
    const auto family = add_family("housekeeping", header_.of_type(MessageType::housekeeping), id);
    for (const auto& structure : services_.housekeeping().structures()) {
      Container report{.name = fmt::format("housekeeping_{}", structure.id),
                       .description = "TM(3,25)",
                       .base = family,
                       .criteria = {{has_value(id, structure.id)}}};
      for (const auto parameter : structure.parameters) {
        report.entries.push_back(values_.at(parameter));
      }
      database_.add(std::move(report));
    }
  }

  void add_events() {
    const auto id = field("event", 16, event_labels());
    const auto family = add_family(
        "event_report",
        {{has_value(header_.service, pus::service_of(MessageType::informative_event))}}, id);
    const std::map<std::string_view, FieldId> details{
        {"mode", field("mode", 16, numbered(mode_names))},
        {"terminal", field("terminal", 16)},
        {"", field("detail", 16)}};
    for (std::int64_t number = 1; const auto& kind : event_kinds) {
      database_.add(Container{.name = std::string(kind.name),
                              .description = fmt::format("TM(5,{})", pus::subtype_of(kind.report)),
                              .base = family,
                              .criteria = {{has_value(id, number++)}},
                              .entries = {{details.at(kind.detail)}}});
    }
  }

  void add_parameters() {
    const auto count = field("count", 8);
    const auto id = field("parameter", 16, parameter_labels(catalogue_));
    Entry::Group item{{id}};
    for (const auto& [number, value] : values_) {
      item.push_back(value);
      item.back().condition = {{has_value(id, number)}};
    }
    add_report("parameters", MessageType::parameters,
               {{count}, {.what = std::move(item), .count = counted_by(count)}});
  }

  const PacketServices& services_;
  const Catalogue& catalogue_;
  mission::Database& database_;
  Header header_;
  std::map<std::uint16_t, Entry> values_;  ///< By id.
};

class TelecommandDescription {
 public:
  TelecommandDescription(const Catalogue& catalogue, mission::Database& database)
      : catalogue_(catalogue), database_(database) {}

  void add() {
    add_header();
    for (const auto& [type, name] : pus::request_kinds) {
      if (type != MessageType::set_parameters) {
        add_command(std::string(name), type, catalogue_.own_apid(), data_of(type));
      }
    }
    for (const auto& entry : catalogue_.entries()) {
      if (entry.is_settable()) {
        add_setting(entry);
      }
    }
  }

 private:
  static Entry constant(unsigned value, std::size_t bits) {
    return {Entry::Constant{{static_cast<char>(value >> 8U), static_cast<char>(value)}, bits}};
  }

  FieldId argument(std::string name, unsigned width, std::optional<std::int64_t> initial = {}) {
    auto parameter = unsigned_field(std::move(name), width);
    if (initial) {
      parameter.initial = Number(*initial);
    }
    return database_.add(std::move(parameter));
  }

  void add_header() {
    header_.apid = argument("apid", 11);
    header_.service = argument("service", 8);
    header_.subtype = argument("subtype", 8);
    header_.container =
        database_.add(Container{.name = "telecommand",
                                .direction = mission::Direction::telecommand,
                                .is_abstract = true,
                                .entries = {constant(0b00011, 5),
                                            {header_.apid},
                                            constant(0b11, 2),
                                            {argument("sequence", 14, 0)},
                                            {argument("length", 16, 0)},
                                            constant(2, 4),
                                            {argument("ack", 4, pus::acknowledge::all)},
                                            {header_.service},
                                            {header_.subtype},
                                            {argument("source", 16, 0)}},
                                .crc = mission::PacketCrc::appended});
  }

  void add_command(std::string name, MessageType type, std::uint16_t apid, std::vector<Entry> data,
                   std::string_view purpose = {}) {
    auto criteria = header_.of_type(type);
    criteria.comparisons.push_back(has_value(header_.apid, apid));
    database_.add(Container{
        .name = std::move(name),
        .description = fmt::format("TC({},{}){}{}", pus::service_of(type), pus::subtype_of(type),
                                   purpose.empty() ? "" : ": ", purpose),
        .direction = mission::Direction::telecommand,
        .base = header_.container,
        .criteria = std::move(criteria),
        .entries = std::move(data)});
  }

  /// A count, and that many ids.
  std::vector<Entry> list(std::string name, std::size_t most, Labels labels = {}) {
    auto number = unsigned_field("count", 8);
    number.valid = {{1, static_cast<double>(most)}};
    const auto count = database_.add(std::move(number));
    const auto id = database_.add(unsigned_field(std::move(name), 16, std::move(labels)));
    return {{count}, {.what = id, .count = counted_by(count)}};
  }

  Entry interval() {
    return {database_.add(
        {.name = "interval", .unit = "ms", .encoding = {.width = 32}, .valid = {{1, UINT32_MAX}}})};
  }

  std::vector<Entry> data_of(MessageType type) {
    switch (type) {
      case MessageType::are_you_alive:
        return {};
      case MessageType::enable_events:
      case MessageType::disable_events:
        return list("events", max_items, event_labels());
      case MessageType::report_parameters:
        return list("parameters", max_items, parameter_labels(catalogue_));
      case MessageType::create_housekeeping: {
        auto data = list("parameters", max_items, parameter_labels(catalogue_));
        data.insert(data.begin(), {{argument("structure", 16)}, interval()});
        data.push_back(constant(0, 8));
        return data;
      }
      case MessageType::set_housekeeping_interval:
        return {constant(1, 8), {argument("structure", 16)}, interval()};
      default:
        return list("structures", Housekeeping::max_structures);
    }
  }

  void add_setting(const Catalogue::Entry& entry) {
    auto value = value_field(catalogue_, entry);
    value.name = "value";
    if (value.encoding.is_float() && value.encoding.is_plain()) {
      value.labels = catalogue_.slot(entry).labels();
    }
    if (const auto& range = catalogue_.slot(entry).range) {
      value.valid = {{range->low, range->high}};
    }
    std::vector data{constant(1, 8), constant(entry.id, 16)};
    if (const auto spare = spare_bits(entry); spare > 0) {
      data.push_back(constant(0, spare));
    }
    data.push_back({database_.add(std::move(value))});
    add_command(entry.definition->name, MessageType::set_parameters, entry.apid, std::move(data),
                entry.definition->description);
  }

  const Catalogue& catalogue_;
  mission::Database& database_;
  Header header_;
};

}  // namespace

mission::Database describe_packets(const PacketServices& services) {
  mission::Database database{"obc", {}, {}, {}};
  TelemetryDescription(services, database).add();
  TelecommandDescription(services.catalogue(), database).add();
  return database;
}

}  // namespace orrery::obc
