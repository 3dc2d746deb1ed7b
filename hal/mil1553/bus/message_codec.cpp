#include "orrery/bus/message_codec.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include <fmt/format.h>

namespace orrery {
namespace mil1553 {
namespace {

using Type = StreamField::Type;

namespace offset_of {
constexpr std::size_t length = 0;
constexpr std::size_t response_times = 4;
constexpr std::size_t errors = 12;
constexpr std::size_t flags = 14;
constexpr std::size_t attempt = 15;
constexpr std::size_t size = 16;
}  // namespace offset_of

namespace record_flag {
constexpr std::uint8_t line_b = 1;
constexpr std::uint8_t rt_to_rt = 2;
constexpr std::uint8_t last_attempt = 4;
constexpr std::uint8_t arming = 8;
}  // namespace record_flag

struct NamedBit {
  std::uint16_t bit;
  std::string_view name;
};

/// The last is named only if it is alone, as in a recording that says no more.
constexpr std::array<NamedBit, 6> named_errors{{
    {error_bit::timeout, "timeout"},
    {error_bit::format, "format"},
    {error_bit::word_count, "word_count"},
    {error_bit::sync, "sync"},
    {error_bit::invalid_word, "invalid_word"},
    {error_bit::message, "message"},
}};

constexpr std::array<NamedBit, 8> named_flags{{
    {status_bit::message_error, "message_error"},
    {status_bit::instrumentation, "instrumentation"},
    {status_bit::service_request, "service_request"},
    {status_bit::broadcast_received, "broadcast_received"},
    {status_bit::busy, "busy"},
    {status_bit::subsystem_flag, "subsystem_flag"},
    {status_bit::dynamic_bus_acceptance, "dynamic_bus_acceptance"},
    {status_bit::terminal_flag, "terminal_flag"},
}};

std::vector<std::string_view> names_of_bits(std::span<const NamedBit> known,
                                            std::uint16_t word = UINT16_MAX) {
  std::vector<std::string_view> names;
  for (const auto& [bit, name] : known) {
    if ((word & bit) != 0) {
      names.push_back(name);
    }
  }
  return names;
}

std::vector<std::string_view> errors_of(const Message& message) {
  const auto names = names_of_bits(std::span(named_errors).first<5>(), message.errors);
  return names.empty() && message.errors != 0 ? std::vector{named_errors.back().name} : names;
}

FieldValue::List list_of(const auto& items) {
  return FieldValue::List(items.begin(), items.end());
}

bool has_flag(std::string_view bytes, std::uint8_t flag) {
  return (load<std::uint8_t>(bytes, offset_of::flags) & flag) != 0;
}

/// The second is the transmitter's in a transfer between terminals, and otherwise the first again.
CommandWord command_in(std::string_view bytes, bool is_second) {
  const bool has_two =
      has_flag(bytes, record_flag::rt_to_rt) && load<std::uint8_t>(bytes, offset_of::size) > 1;
  return {load<std::uint16_t>(bytes, record_header_size + (is_second && has_two ? 2 : 0))};
}

template <bool IsSecond>
double address_in(std::string_view bytes) {
  return command_in(bytes, IsSecond).address();
}

template <bool IsSecond>
double subaddress_in(std::string_view bytes) {
  return command_in(bytes, IsSecond).subaddress();
}

double line_in(std::string_view bytes) {
  return has_flag(bytes, record_flag::line_b) ? 1 : 0;
}

bool came_while_arming(std::string_view bytes) {
  return has_flag(bytes, record_flag::arming);
}

bool is_trouble(const Message& message) {
  constexpr auto refusing = status_bit::message_error | status_bit::busy;
  return message.errors != 0 || message.attempt > 0 ||
         ((message.status(0).value_or(0) | message.status(1).value_or(0)) & refusing) != 0;
}

double trouble_in(std::string_view bytes) {
  return is_trouble(message_of({{}, bytes})) ? 1 : 0;
}

std::span<const std::uint16_t> commands_of(const Message& message) {
  return std::span(message.words).first(message.is_rt_to_rt && message.size > 1 ? 2 : 1);
}

FieldValue::Object fields_of(CommandWord command) {
  FieldValue::Object fields{{"word", command.bits},
                            {"rt", command.address()},
                            {"transmit", command.is_transmit()},
                            {"sa", command.subaddress()},
                            {"count", command.data_words()}};
  if (command.is_mode_code()) {
    fields.push_back({"mode_code", static_cast<int>(command.mode_code())});
  }
  return fields;
}

std::string route_of(const Message& message) {
  const auto end = [](CommandWord command) {
    return (command.is_broadcast() ? "all" : fmt::format("RT{}", command.address())) +
           (command.is_mode_code() ? fmt::format(" mode {}", static_cast<int>(command.mode_code()))
                                   : fmt::format(" sa{}", command.subaddress()));
  };
  const auto first = message.command();
  if (commands_of(message).size() > 1) {
    return end({message.words[1]}) + " → " + end(first);
  }
  return first.is_transmit() && !first.is_mode_code() ? end(first) + " → BC" : "BC → " + end(first);
}

class MessageDecoder final : public StreamDecoder {
 public:
  MessageDecoder(const StreamCodec& codec, const StreamInfo& stream)
      : StreamDecoder(codec), bus_(stream.name.substr(stream.name.find('/') + 1)) {
    for (ByteReader setup(stream.setup); !setup.is_at_end();) {
      MappedField field{.command = {setup.take<std::uint16_t>()},
                        .word = setup.take<std::uint8_t>(),
                        .encoding = {.kind = setup.take_up_to(WordEncoding::Kind::unsigned_integer),
                                     .words = setup.take<std::uint8_t>(),
                                     .width = setup.take<std::uint8_t>(),
                                     .bit = setup.take<std::uint8_t>(),
                                     .scale = setup.take<double>(),
                                     .offset = setup.take<double>(),
                                     .is_low_word_first = setup.take<std::uint8_t>() != 0},
                        .type = setup.take_up_to(ValueType::boolean),
                        .name = std::string(setup.take_text()),
                        .unit = std::string(setup.take_text())};
      if (!setup.failed() && check_encoding(field.encoding)) {
        fields_[key_of(field.command)].push_back(std::move(field));
      }
    }
  }

  [[nodiscard]] FieldValue::Object fields(const StreamRecord& record) const override {
    const auto message = message_of(record);
    FieldValue::List commands;
    for (const auto word : commands_of(message)) {
      commands.emplace_back(fields_of({word}));
    }
    FieldValue::List statuses;
    for (std::size_t which = 0; which < message.response_times.size(); ++which) {
      if (const auto word = message.status(which)) {
        statuses.emplace_back(
            FieldValue::Object{{"word", *word},
                               {"flags", list_of(names_of_bits(named_flags, *word))},
                               {"response_ns", message.response_times[which].count()}});
      }
    }
    FieldValue::Object values;
    FieldValue::Object units;
    each_value(message, [&](const MappedField& field, FieldValue value) {
      values.push_back({field.name, std::move(value)});
      units.push_back({field.name, field.unit});
    });
    return {{"end", format_seconds(message.end)},
            {"bus", bus_},
            {"rt", message.command().address()},
            {"sa", message.command().subaddress()},
            {"line", line_names[static_cast<std::size_t>(message.line)]},
            {"format", format_names[static_cast<std::size_t>(message.format())]},
            {"attempt", message.attempt},
            {"errors", list_of(errors_of(message))},
            {"trouble", is_trouble(message)},
            {"data", list_of(message.data())},
            {"commands", std::move(commands)},
            {"statuses", std::move(statuses)},
            {"values", std::move(values)},
            {"units", std::move(units)}};
  }

  [[nodiscard]] StreamRow row(const StreamRecord& record) const override {
    const auto message = message_of(record);
    bool is_odd = message.attempt > 0;
    std::vector<std::string> outcome;
    if (message.attempt > 0) {
      outcome.push_back(fmt::format("retry {}", message.attempt));
    }
    for (const auto error : errors_of(message)) {
      outcome.push_back(error == "timeout" ? "TIME-OUT" : fmt::format("ERROR {}", error));
    }
    for (const auto word : {message.status(0), message.status(1)}) {
      if (word) {
        const auto flags = names_of_bits(named_flags, *word);
        outcome.push_back(fmt::format("{:04X}", *word));
        outcome.insert(outcome.end(), flags.begin(), flags.end());
        is_odd = is_odd || !flags.empty();
      }
    }
    std::vector<std::string> values;
    each_value(message, [&](const MappedField& field, const FieldValue& value) {
      values.push_back(field.name + " = " + text_of(field.name, value) +
                       (field.unit.empty() ? "" : " ") + field.unit);
    });
    const auto words = fmt::format("{:04X}", fmt::join(message.data(), " "));
    using enum StreamRow::Severity;
    return {{std::string(line_names[static_cast<std::size_t>(message.line)]), route_of(message),
             fmt::format("{}", fmt::join(outcome, " ")),
             values.empty() ? words : fmt::format("{} [{}]", fmt::join(values, ", "), words)},
            message.errors != 0 ? alarm : (is_odd ? caution : normal)};
  }

 private:
  static unsigned key_of(CommandWord command) { return command.bits >> 5U; }

  template <class Visit>
  void each_value(const Message& message, Visit visit) const {
    const auto found = fields_.find(key_of({commands_of(message).back()}));
    if (found == fields_.end()) {
      return;
    }
    const auto data = message.data();
    for (const auto& field : found->second) {
      if (field.word + field.encoding.words <= data.size()) {
        const auto word = Codec(field.encoding, field.type).get(data.subspan(field.word)).value;
        visit(field, FieldValue(decode(field.type, &word)));
      }
    }
  }

  std::string bus_;
  std::map<unsigned, std::vector<MappedField>> fields_;  ///< By a command without its count.
};

std::vector<StreamField> message_fields() {
  return {
      {"end", Type::text},
      {"bus", Type::text},
      {.name = "rt",
       .read = address_in<false>,
       .title = "Terminal",
       .most = 31,
       .is_address = true,
       .read_other = address_in<true>,
       .is_gist = true},
      {.name = "sa",
       .read = subaddress_in<false>,
       .title = "Subaddress",
       .most = 31,
       .is_address = true,
       .read_other = subaddress_in<true>,
       .is_gist = true},
      {.name = "line",
       .type = Type::text,
       .read = line_in,
       .title = "Line",
       .labels = {line_names.begin(), line_names.end()},
       .is_gist = true},
      {.name = "format", .type = Type::text, .labels = {format_names.begin(), format_names.end()}},
      {.name = "attempt", .is_gist = true},
      {.name = "errors",
       .type = Type::list,
       .labels = names_of_bits(named_errors),
       .is_gist = true},
      {"trouble", Type::flag, trouble_in, "Errors, refusals and retries"},
      {.name = "data", .type = Type::list, .is_raw = true},
      {.name = "commands",
       .type = Type::list,
       .members = {{"word"}, {"rt"}, {"transmit", Type::flag}, {"sa"}, {"count"}, {"mode_code"}}},
      {.name = "statuses",
       .type = Type::list,
       .members = {{"word"},
                   {.name = "flags", .type = Type::list, .labels = names_of_bits(named_flags)},
                   {"response_ns"}}},
      {.name = "values", .type = Type::values, .is_gist = true},
      {"units", Type::values}};
}

}  // namespace

StreamRecord record_of(const Message& message, RecordBuffer& buffer, bool is_of_arming) noexcept {
  const auto narrow = [](Duration span) { return static_cast<std::uint32_t>(span.count()); };
  store(&buffer[offset_of::length], narrow(message.end - message.time));
  store(&buffer[offset_of::response_times], narrow(message.response_times[0]));
  store(&buffer[offset_of::response_times + 4], narrow(message.response_times[1]));
  store(&buffer[offset_of::errors], message.errors);
  store(&buffer[offset_of::flags],
        static_cast<std::uint8_t>((message.line == Line::b ? record_flag::line_b : 0) |
                                  (message.is_rt_to_rt ? record_flag::rt_to_rt : 0) |
                                  (message.is_last_attempt ? record_flag::last_attempt : 0) |
                                  (is_of_arming ? record_flag::arming : 0)));
  store(&buffer[offset_of::attempt], message.attempt);
  store(&buffer[offset_of::size], message.size);
  std::memcpy(&buffer[record_header_size], message.words.data(), sizeof message.words);
  return {message.time, {buffer.data(), record_header_size + sizeof(std::uint16_t) * message.size}};
}

Message message_of(const StreamRecord& record) noexcept {
  const auto bytes = record.bytes;
  const auto span_at = [&](std::size_t offset) {
    return Duration(load<std::uint32_t>(bytes, offset));
  };
  const auto words = bytes.substr(record_header_size, sizeof Message::words);
  Message message{.time = record.time,
                  .end = after(record.time, span_at(offset_of::length)),
                  .response_times = {span_at(offset_of::response_times),
                                     span_at(offset_of::response_times + 4)},
                  .attempt = load<std::uint8_t>(bytes, offset_of::attempt),
                  .is_last_attempt = has_flag(bytes, record_flag::last_attempt),
                  .line = has_flag(bytes, record_flag::line_b) ? Line::b : Line::a,
                  .is_rt_to_rt = has_flag(bytes, record_flag::rt_to_rt),
                  .errors = load<std::uint16_t>(bytes, offset_of::errors),
                  .size = static_cast<std::uint8_t>(words.size() / sizeof(std::uint16_t))};
  std::memcpy(message.words.data(), words.data(), words.size());
  return message;
}

std::string setup_of(std::span<const MappedField> fields) {
  std::string setup;
  for (const auto& [command, word, encoding, type, name, unit] : fields) {
    append_number(setup, command.bits);
    for (const auto small : {word, static_cast<unsigned>(encoding.kind), encoding.words,
                             encoding.width, encoding.bit}) {
      append_number(setup, static_cast<std::uint8_t>(small));
    }
    append_number(setup, encoding.scale);
    append_number(setup, encoding.offset);
    append_number(setup, encoding.is_low_word_first);
    append_number(setup, type);
    append_text(setup, name);
    append_text(setup, unit);
  }
  return setup;
}

}  // namespace mil1553

const StreamCodec mil1553_codec{.name = "mil1553",
                                .header_size = mil1553::record_header_size,
                                .max_size = sizeof(mil1553::RecordBuffer),
                                .size_unit = sizeof(std::uint16_t),
                                .fields = mil1553::message_fields(),
                                .title = "1553",
                                .noun = "message",
                                .make_decoder = make_decoder_of<mil1553::MessageDecoder>,
                                .columns = {"Line", "Route", "Status", "Data"},
                                .longest_delay = std::chrono::milliseconds(1),
                                .is_of_bench = mil1553::came_while_arming,
                                .shows_absence = true};

}  // namespace orrery
