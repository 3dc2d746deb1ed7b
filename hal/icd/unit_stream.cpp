#include "orrery/icd/unit_stream.hpp"

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery::icd {
namespace {

constexpr std::size_t unit_header_size = 2;
constexpr std::size_t value_size = sizeof(std::uint16_t) + sizeof(Word);

class UnitDecoder final : public StreamDecoder {
 public:
  UnitDecoder(const StreamCodec& codec, const StreamInfo& stream) : StreamDecoder(codec) {
    ByteReader setup(stream.setup);
    for (auto count = setup.take<std::uint16_t>(); count > 0 && !setup.failed(); --count) {
      messages_.push_back(printable(setup.take_text()));
    }
    while (!setup.is_at_end()) {
      auto& port =
          ports_.emplace_back(Port{printable(setup.take_text()), printable(setup.take_text()),
                                   setup.take_up_to(ValueType::boolean)});
      for (auto count = setup.take<std::uint32_t>(); count > 0 && !setup.failed(); --count) {
        const auto number = setup.take<std::int64_t>();
        port.labels[number] = printable(setup.take_text());
      }
    }
  }

  [[nodiscard]] FieldValue::Object fields(const StreamRecord& record) const override {
    FieldValue::Object values;
    for_each_value(record, [&](const Port& port, const Value& value) {
      values.push_back({port.name, FieldValue(value)});
    });
    auto all = StreamDecoder::fields(record);
    const std::size_t message = load<std::uint8_t>(record.bytes, 0);
    all.front().value = message < messages_.size() ? messages_[message] : "";
    all.back().value = std::move(values);
    return all;
  }

  [[nodiscard]] StreamRow row(const StreamRecord& record) const override {
    std::vector<std::string> values;
    for_each_value(record, [&](const Port& port, const Value& value) {
      const auto* integer = std::get_if<std::int64_t>(&value);
      const auto label = integer != nullptr ? port.labels.find(*integer) : port.labels.end();
      const bool has_label = label != port.labels.end();
      const auto text = has_label ? labelled(label->second, format_value(value))
                                  : text_of(port.name, FieldValue(value));
      values.push_back(fmt::format("{} = {}{}{}", port.name.substr(port.name.rfind('.') + 1), text,
                                   port.unit.empty() ? "" : " ", port.unit));
    });
    auto row = StreamDecoder::row(record);
    row.cells.back() = fmt::to_string(fmt::join(values, ", "));
    return row;
  }

 private:
  struct Port {
    std::string name;
    std::string unit;
    ValueType type;
    std::map<std::int64_t, std::string> labels{};
  };

  void for_each_value(const StreamRecord& record, const auto& visit) const {
    ByteReader<> rest(record.bytes.substr(unit_header_size));
    while (rest.rest().size() >= value_size) {
      const auto quantity = rest.take<std::uint16_t>();
      const auto word = rest.take<Word>();
      if (quantity < ports_.size()) {
        visit(ports_[quantity], decode(ports_[quantity].type, &word));
      }
    }
  }

  std::vector<std::string> messages_;
  std::vector<Port> ports_;
};

}  // namespace

const StreamCodec unit_codec{.name = "unit",
                             .header_size = unit_header_size,
                             .max_size = unit_header_size + Description::max_items * value_size,
                             .fields = {{"message", StreamField::Type::text},
                                        {.name = "from",
                                         .type = StreamField::Type::text,
                                         .read = number_at<std::uint8_t, 1>,
                                         .labels = {side_names.begin(), side_names.end()},
                                         .is_address = true},
                                        {"values", StreamField::Type::values}},
                             .title = "Units",
                             .noun = "message",
                             .volume = StreamCodec::Volume::moderate,
                             .make_decoder = make_decoder_of<UnitDecoder>,
                             .longest_delay = Duration::zero(),
                             .lateness = 1};

UnitStream::UnitStream(const std::string& bus_id, const std::string& unit_id,
                       const Description& description)
    : Stream(fmt::format("{}{}.{}", bus_stream_prefix, bus_id, unit_id), unit_codec, bus_id),
      description_(description),
      ports_(description.quantities.size()) {
  record_.reserve(unit_codec.max_size);
}

void UnitStream::begin_record(std::size_t message) noexcept {
  record_.assign(1, static_cast<char>(message));
  append_number(record_, description_.messages[message].from);
}

void UnitStream::add_value(std::size_t quantity, Word word) noexcept {
  append_number(record_, static_cast<std::uint16_t>(quantity));
  append_number(record_, word);
}

std::vector<FieldValue::Object> UnitStream::kinds(const StreamFilter& filter) const {
  using List = FieldValue::List;
  std::vector<FieldValue::Object> kinds;
  for (const auto& message : description_.messages) {
    FieldValue::Object values;
    for (const auto& [quantity, is_echo] : message.items) {
      if (quantity && !is_echo && ports_[*quantity] != nullptr) {
        values.push_back({ports_[*quantity]->port.name});
      }
    }
    if (filter.allows("from", static_cast<double>(message.from))) {
      kinds.push_back({{"message", List{message.name}},
                       {"from", List{side_names.at(index_of(message.from))}},
                       {"values", std::move(values)}});
    }
  }
  return kinds;
}

std::string UnitStream::setup() const {
  std::string bytes;
  append_number(bytes, static_cast<std::uint16_t>(description_.messages.size()));
  for (const auto& message : description_.messages) {
    append_text(bytes, message.name);
  }
  for (std::size_t quantity = 0; quantity < ports_.size(); ++quantity) {
    const auto port = ports_[quantity] != nullptr ? ports_[quantity]->port : PortDefinition();
    const auto& labels = description_.quantities[quantity].labels;
    append_text(bytes, port.name);
    append_text(bytes, port.unit);
    append_number(bytes, port.type);
    append_number(bytes, static_cast<std::uint32_t>(labels.size()));
    for (const auto& [number, label] : labels) {
      append_number(bytes, number);
      append_text(bytes, label);
    }
  }
  return bytes;
}

}  // namespace orrery::icd
