#include "orrery/inputs/input_record.hpp"

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// Takes a little-endian number of `size` bytes off `bytes`.
std::optional<std::uint64_t> take_input_number(std::string_view& bytes, std::size_t size) {
  if (bytes.size() < size) {
    return std::nullopt;
  }
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < size; ++index) {
    number |= std::uint64_t{static_cast<unsigned char>(bytes[index])} << (8 * index);
  }
  bytes.remove_prefix(size);
  return number;
}

std::optional<InputRecord::Field> take_input_field(std::string_view& bytes) {
  const auto tag = static_cast<InputTag>(take_input_number(bytes, 1).value_or(0));
  const auto number = take_input_number(bytes, tag == InputTag::boolean ? 1
                                               : tag == InputTag::text  ? 4
                                                                        : 8);
  if (!number) {
    return std::nullopt;
  }
  switch (tag) {
    case InputTag::real:
      return std::bit_cast<double>(*number);
    case InputTag::integer:
      return static_cast<std::int64_t>(*number);
    case InputTag::boolean:
      return *number != 0;
    case InputTag::text:
      if (const auto text = bytes.substr(0, *number); text.size() == *number) {
        bytes.remove_prefix(text.size());
        return text;
      }
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

template <class T>
bool take_input_field(std::string_view& bytes, T& into) {
  const auto field = take_input_field(bytes);
  const auto* value = field ? std::get_if<T>(&*field) : nullptr;
  into = value != nullptr ? *value : into;
  return value != nullptr;
}

/// " at 1.5 s", or nothing if that field is not given.
std::string time_clause(const InputRecord& record, std::size_t index, std::string_view word) {
  const auto time = record.get<std::int64_t>(index);
  return time ? fmt::format(" {} {} s", word, format_seconds(Duration(*time))) : "";
}

std::string describe_fault(const InputRecord& record) {
  const auto clause = [&](std::size_t index, std::string_view words) {
    return record.text(index).empty() ? "" : fmt::format(" {} {}", words, record.text(index));
  };
  return fmt::format("injected fault {}: {}{} on {}{}{}{}", record.integer(6), record.text(1),
                     clause(3, "of"), record.text(0), clause(2, "line"),
                     time_clause(record, 4, "at"), time_clause(record, 5, "for"));
}

std::string describe_values(const InputRecord& record) {
  std::string text = record.kind == input_kind::delivery ? "delivered" : "reported";
  for (std::size_t index = 0; record.names && index < record.names->size(); ++index) {
    text += fmt::format("{} {} = {}", index > 0 ? "," : "", (*record.names)[index].name,
                        format_value(record.value(index + 1)));
  }
  return text;
}

std::string describe_response(const InputRecord& record) {
  auto text =
      fmt::format("{}:{}{}", record.text(0), record.text(2).empty() ? "" : " ", record.text(2));
  for (std::size_t index = 3; index < record.fields.size(); ++index) {
    text += fmt::format(" {}", record.integer(index));
  }
  return text;
}

std::string describe_input(const InputRecord& record) {
  const auto kind = record.kind;
  if (kind == input_kind::inject) {
    return fmt::format("set {} to {}{}", record.text(0), format_value(record.value(1)),
                       time_clause(record, 2, "at"));
  }
  if (kind == input_kind::schedule) {
    return fmt::format("scheduled {} as event {}{}{}", record.text(0), record.integer(3),
                       time_clause(record, 2, "in"),
                       record.integer(1) != 0 ? time_clause(record, 1, "and then every") : "");
  }
  if (kind == input_kind::unschedule) {
    return fmt::format("deleted event {}", record.integer(0));
  }
  if (kind == input_kind::call) {
    return fmt::format("called {}", record.text(0));
  }
  if (kind == input_kind::fault) {
    return describe_fault(record);
  }
  if (kind == input_kind::clear) {
    const auto fault = record.get<std::int64_t>(0);
    return fault ? fmt::format("cleared fault {}", *fault) : "cleared all faults";
  }
  if (kind == input_kind::uplink) {
    const auto packet = record.text(1);
    return fmt::format("sent the telecommand {:02x}",
                       fmt::join(std::vector<std::uint8_t>(packet.begin(), packet.end()), ""));
  }
  if (kind == input_kind::halt) {
    return (record.get<bool>(1) == true ? "the run failed: " : "") + std::string(record.text(0));
  }
  if (kind == input_kind::delivery || kind == input_kind::readings) {
    return describe_values(record);
  }
  return kind == input_kind::response ? describe_response(record) : std::string(kind);
}

}  // namespace

Value InputRecord::value(std::size_t index) const {
  const auto as_value = []<class T>(const T& field) -> Value {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return FixedText(field);
    } else {
      return field;
    }
  };
  return index < fields.size() ? std::visit(as_value, fields[index]) : Value();
}

bool InputRecord::is_action() const {
  if (kind == input_kind::response) {
    return !text(2).empty();  // A time-out, a refusal, a card that was lost.
  }
  return kind != input_kind::delivery && kind != input_kind::readings && source != "pps";
}

std::string InputRecord::describe() const {
  return printable(describe_input(*this));
}

bool decode_input(std::string_view& bytes, InputRecord& record) {
  std::int64_t time = 0;
  if (!take_input_field(bytes, time) || !take_input_field(bytes, record.ticks) ||
      !take_input_field(bytes, record.source) || !take_input_field(bytes, record.kind)) {
    return false;
  }
  record.time = SimTime(Duration(time));
  record.fields.clear();
  while (!bytes.starts_with(static_cast<char>(InputTag::end))) {
    const auto field = take_input_field(bytes);
    if (!field) {
      return false;
    }
    record.fields.push_back(*field);
  }
  bytes.remove_prefix(1);
  return true;
}

}  // namespace orrery
