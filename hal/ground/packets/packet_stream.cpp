#include "orrery/packets/packet_stream.hpp"

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery {
namespace {

using Column = PacketStream::Column;

// The places in a record's header.
constexpr std::size_t outcome_at = 1;
constexpr std::size_t flags_at = 2;
constexpr std::size_t kind_at = 3;
constexpr std::size_t size_at = 7;
constexpr std::size_t values_size_at = 11;
constexpr std::size_t packet_header_size = 15;

constexpr std::uint8_t odd_value_flag = 1;  ///< One is beyond its limits, or is not valid.
constexpr std::uint8_t cut_flag = 2;        ///< Values without ports did not fit, so it shows none.

constexpr std::array<std::string_view, 2> direction_names{"telemetry", "telecommand"};

bool is_bytes(const Column& column) {
  return column.type == ValueType::text;
}

double has_packet_trouble(std::string_view record) {
  const bool is_whole = load<mission::Outcome>(record, outcome_at) == mission::Outcome::whole;
  return is_whole && (load<std::uint8_t>(record, flags_at) & odd_value_flag) == 0 ? 0 : 1;
}

class PacketDecoder final : public StreamDecoder {
 public:
  PacketDecoder(const StreamCodec& codec, const StreamInfo& stream) : StreamDecoder(codec) {
    ByteReader setup(stream.setup);
    for (auto count = setup.take<std::uint32_t>(); count > 0 && !setup.failed(); --count) {
      names_.push_back(printable(setup.take_text()));
    }
    while (!setup.is_at_end()) {
      auto& column = columns_.emplace_back(
          Column{printable(setup.take_text()), setup.take_up_to(Column::Shape::list),
                 setup.take_up_to(ValueType::text), setup.take<std::uint8_t>() != 0,
                 printable(setup.take_text())});
      for (auto count = setup.take<std::uint32_t>(); count > 0 && !setup.failed(); --count) {
        setup.require(column.labels
                          .add({setup.take<std::int64_t>(), setup.take<std::int64_t>(),
                                printable(setup.take_text())})
                          .has_value());
      }
    }
  }

  [[nodiscard]] FieldValue::Object fields(const StreamRecord& record) const override {
    FieldValue::Object values;
    FieldValue::Object labels;
    FieldValue::Object items;
    const auto packet = for_each_value(record, [&](const Column& column, FieldValue value) {
      const auto* label = label_in(column, value);
      if (column.shape != Column::Shape::port) {
        return add_item(items, column, label != nullptr ? FieldValue(*label) : std::move(value));
      }
      if (label != nullptr) {
        labels.push_back({column.name, *label});
      }
      values.push_back({column.name, std::move(value)});
    });
    FieldValue::Object all{{"name", name_of(record)}};
    for (const auto& field : codec().fields) {
      if (field.read != nullptr) {
        all.push_back({std::string(field.name), field.value_of(field.read(record.bytes))});
      }
    }
    const bool is_cut = (load<std::uint8_t>(record.bytes, flags_at) & cut_flag) != 0;
    const bool has_all_bytes = packet.size() == load<std::uint32_t>(record.bytes, size_at);
    all.push_back({"values", std::move(values)});
    all.push_back({"labels", std::move(labels)});
    all.push_back({"items", is_cut ? FieldValue() : FieldValue(std::move(items))});
    all.push_back({"data", has_all_bytes ? FieldValue(in_hexadecimal(packet)) : FieldValue()});
    return all;
  }

  [[nodiscard]] StreamRow row(const StreamRecord& record) const override {
    constexpr std::size_t most_shown = 200;
    std::vector<std::string> parts;
    const auto packet = for_each_value(record, [&](const Column& column, const FieldValue& value) {
      const auto* label = label_in(column, value);
      const auto name = column.shape == Column::Shape::port ? column.name.find('.') + 1 : 0;
      if (parts.size() < most_shown) {
        parts.push_back(
            fmt::format("{} = {}{}{}", column.name.substr(name),
                        label != nullptr ? labelled(*label, value.text()) : value.text(),
                        column.unit.empty() ? "" : " ", column.unit));
      } else if (parts.size() == most_shown) {
        parts.emplace_back("…");
      }
    });
    const auto word_of = [&](std::size_t field) {
      return codec().fields[field].value_of(codec().fields[field].read(record.bytes)).text();
    };
    const auto outcome = load<mission::Outcome>(record.bytes, outcome_at);
    using enum StreamRow::Severity;
    return {{word_of(1), name_of(record).text(), word_of(2),
             parts.empty() ? in_hexadecimal(packet.substr(0, most_shown))
                           : fmt::to_string(fmt::join(parts, ", "))},
            outcome > mission::Outcome::too_long    ? alarm
            : has_packet_trouble(record.bytes) != 0 ? caution
                                                    : normal};
  }

 private:
  static const std::string* label_in(const Column& column, const FieldValue& value) {
    const auto* integer = std::get_if<std::int64_t>(&value.content);
    return integer != nullptr ? column.labels.text_of(*integer) : nullptr;
  }

  static void add_item(FieldValue::Object& items, const Column& column, FieldValue value) {
    auto item = std::find_if(items.rbegin(), items.rend(),
                             [&](const auto& each) { return each.name == column.name; });
    auto* list =
        item != items.rend() ? std::get_if<FieldValue::List>(&item->value.content) : nullptr;
    if (column.shape == Column::Shape::single) {
      items.push_back({column.name, std::move(value)});
    } else if (list != nullptr) {
      list->push_back(std::move(value));
    } else {
      items.push_back({column.name, FieldValue::List{std::move(value)}});
    }
  }

  [[nodiscard]] FieldValue name_of(const StreamRecord& record) const {
    const auto kind = load<std::uint32_t>(record.bytes, kind_at);
    return kind < names_.size() ? FieldValue(names_[kind]) : FieldValue();
  }

  /// Returns the packet, or as much of it as the record has.
  std::string_view for_each_value(const StreamRecord& record, const auto& visit) const {
    ByteReader<> rest(record.bytes.substr(packet_header_size));
    ByteReader<> values(rest.take_bytes(load<std::uint32_t>(record.bytes, values_size_at)));
    while (!values.is_at_end()) {
      const auto index = values.take<std::uint32_t>();
      if (!values.require(index < columns_.size())) {
        break;
      }
      const auto& column = columns_[index];
      if (is_bytes(column)) {
        const auto bytes = values.take_text();
        visit(column, FieldValue(column.is_blob   ? in_hexadecimal(bytes)
                                 : is_utf8(bytes) ? std::string(bytes)
                                                  : printable(bytes)));
      } else {
        const auto word = values.take<Word>();
        visit(column, FieldValue(decode(column.type, &word)));
      }
    }
    return rest.rest();
  }

  std::vector<std::string> names_;
  std::vector<Column> columns_;
};

StreamCodec packet_codec_for(std::size_t max_size) {
  using Type = StreamField::Type;
  return {.name = "packet",
          .header_size = packet_header_size,
          .max_size = max_size,
          .fields = {{.name = "name", .type = Type::text, .is_gist = true},
                     {.name = "direction",
                      .type = Type::text,
                      .read = number_at<std::uint8_t, 0>,
                      .title = "Direction",
                      .labels = {direction_names.begin(), direction_names.end()},
                      .is_address = true},
                     {.name = "outcome",
                      .type = Type::text,
                      .read = number_at<std::uint8_t, outcome_at>,
                      .title = "Outcome",
                      .labels = {mission::outcome_names.begin(), mission::outcome_names.end()}},
                     {.name = "size", .read = number_at<std::uint32_t, size_at>, .title = "Size"},
                     {"trouble", Type::flag, has_packet_trouble, "Trouble only"},
                     {.name = "values", .type = Type::values, .is_gist = true},
                     {.name = "labels", .type = Type::values, .is_raw = true},
                     {.name = "items", .type = Type::object, .is_raw = true},
                     {.name = "data", .type = Type::bytes, .is_raw = true}},
          .title = "Packets",
          .noun = "packet",
          .volume = StreamCodec::Volume::moderate,
          .make_decoder = make_decoder_of<PacketDecoder>,
          .columns = {"Direction", "Packet", "Outcome", "Values"},
          .longest_delay = Duration::zero(),
          .lateness = 1};
}

/// A queue has the fewer records the longer they can be, so each stream takes the least that will
/// do.
const std::array<StreamCodec, 4>& packet_codecs() {
  static const std::array codecs{packet_codec_for(4 << 10), packet_codec_for(16 << 10),
                                 packet_codec_for(64 << 10), packet_codec_for(1 << 20)};
  return codecs;
}

std::size_t most_size_of(const Column& column) {
  return sizeof(std::uint32_t) +
         (is_bytes(column) ? sizeof(std::uint32_t) + FixedText::capacity : sizeof(Word));
}

std::size_t size_of_ports(const PacketStream::Contents& contents, const PacketStream::Kind& kind) {
  std::size_t size = 0;
  for (const auto index : kind.columns) {
    const auto& column = contents.columns[index];
    size += column.shape == Column::Shape::port ? most_size_of(column) : 0;
  }
  return size;
}

const StreamCodec& codec_that_holds(const PacketStream::Contents& contents) {
  const bool has_items = std::ranges::any_of(
      contents.columns, [](const Column& column) { return column.shape != Column::Shape::port; });
  std::size_t most = 0;
  for (const auto& kind : contents.kinds) {
    most = std::max(most, 2 * size_of_ports(contents, kind) + (has_items ? 12'000 : 1000));
  }
  const auto& codecs = packet_codecs();
  return *std::find_if(codecs.begin(), codecs.end() - 1,
                       [most](const StreamCodec& codec) { return codec.max_size >= most; });
}

}  // namespace

const StreamCodec& packet_codec() {
  return packet_codecs().back();
}

PacketStream::PacketStream(const std::string& bus_id, Contents contents)
    : Stream("packets/" + bus_id, codec_that_holds(contents), bus_id),
      contents_(std::move(contents)) {
  record_.resize(codec().max_size);
  for (const auto& kind : contents_.kinds) {
    room_for_ports_ = std::max(room_for_ports_, size_of_ports(contents_, kind));
  }
}

void PacketStream::begin_record(mission::Direction way, mission::Outcome outcome,
                                std::optional<std::size_t> kind) noexcept {
  record_.assign(packet_header_size, '\0');
  store(record_.data(), way);
  store(&record_[outcome_at], outcome);
  store(&record_[kind_at], static_cast<std::uint32_t>(kind.value_or(UINT32_MAX)));
  is_cut_ = false;
}

bool PacketStream::begin_value(std::uint32_t column, std::size_t size) noexcept {
  const bool is_port = contents_.columns[column].shape == Column::Shape::port;
  const bool fits =
      record_.size() + sizeof column + size + (is_port ? 0 : room_for_ports_) <= codec().max_size;
  is_cut_ = is_cut_ || !fits;
  if (fits) {
    append_number(record_, column);
  }
  return fits;
}

void PacketStream::add_value(std::uint32_t column, Word word) noexcept {
  if (begin_value(column, sizeof word)) {
    append_number(record_, word);
  }
}

void PacketStream::add_value(std::uint32_t column, std::string_view bytes) noexcept {
  if (begin_value(column, sizeof(std::uint32_t) + bytes.size())) {
    append_text(record_, bytes);
  }
}

void PacketStream::end_record(SimTime time, std::string_view packet, bool has_odd_value) noexcept {
  store(&record_[flags_at],
        static_cast<std::uint8_t>((has_odd_value ? odd_value_flag : 0) | (is_cut_ ? cut_flag : 0)));
  store(&record_[size_at], static_cast<std::uint32_t>(packet.size()));
  store(&record_[values_size_at], static_cast<std::uint32_t>(record_.size() - packet_header_size));
  record_.append(packet.substr(0, codec().max_size - record_.size()));
  publish(time, record_);
}

std::vector<FieldValue::Object> PacketStream::kinds(const StreamFilter& filter) const {
  using List = FieldValue::List;
  using Object = FieldValue::Object;
  std::vector<Object> kinds;
  for (const auto& kind : contents_.kinds) {
    Object values;
    Object labels;
    Object items;
    for (const auto index : kind.columns) {
      const auto& column = contents_.columns[index];
      (column.shape == Column::Shape::port ? values : items).push_back({column.name});
      if (column.shape == Column::Shape::port && !column.labels.empty()) {
        List words;
        for (const auto& label : column.labels) {
          words.emplace_back(label.text);
        }
        labels.push_back({column.name, std::move(words)});
      }
    }
    if (filter.allows("direction", static_cast<double>(kind.direction))) {
      kinds.push_back({{"name", List{kind.name}},
                       {"direction", List{direction_names.at(index_of(kind.direction))}},
                       {"values", std::move(values)},
                       {"labels", std::move(labels)},
                       {"items", std::move(items)}});
    }
  }
  // A packet that is unknown has no name and no values.
  kinds.push_back(
      {{"name", List()}, {"values", Object()}, {"labels", Object()}, {"items", Object()}});
  return kinds;
}

std::string PacketStream::setup() const {
  std::string bytes;
  append_number(bytes, static_cast<std::uint32_t>(contents_.kinds.size()));
  for (const auto& kind : contents_.kinds) {
    append_text(bytes, kind.name);
  }
  for (const auto& column : contents_.columns) {
    append_text(bytes, column.name);
    append_number(bytes, column.shape);
    append_number(bytes, column.type);
    append_number(bytes, column.is_blob);
    append_text(bytes, column.unit);
    append_number(bytes, static_cast<std::uint32_t>(column.labels.end() - column.labels.begin()));
    for (const auto& [low, high, text] : column.labels) {
      append_number(bytes, low);
      append_number(bytes, high);
      append_text(bytes, text);
    }
  }
  return bytes;
}

}  // namespace orrery
