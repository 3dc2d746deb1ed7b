// encode_command() of encoder.hpp: from what a user has typed to the values of an Encoder.

#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/charset.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/encoder.hpp"
#include "orrery/mission/survey.hpp"
#include "orrery/mission/values.hpp"

namespace orrery::mission {
namespace {

using Bits = Encoder::Source::Bits;
using Typed = std::variant<Number, std::string, Bits>;

std::string describe(Range range) {
  return range.low == range.high ? format_real(range.low)
         : std::isinf(range.low) ? "at most " + format_real(range.high)
         : std::isinf(range.high)
             ? "at least " + format_real(range.low)
             : fmt::format("from {} to {}", format_real(range.low), format_real(range.high));
}

/// "from 0 to 255"
std::string allowed_for(const Parameter& parameter, bool is_raw) {
  const auto& encoding = parameter.encoding;
  const auto [least, most] = encoding.raw_range();
  std::vector<std::string> ranges;
  if (!is_raw && encoding.has_steps) {
    for (const auto& point : encoding.points) {
      ranges.push_back(format_real(point.second));
    }
    return "one of " + some_of(ranges);
  }
  const bool in_raw = parameter.valid.empty() ? is_raw : parameter.are_valid_raw;
  const auto held = in_raw ? Range{least, most} : values_of(encoding, {least, most});
  for (const auto range : parameter.valid.empty() ? std::vector{held} : parameter.valid) {
    const Range both{std::max(range.low, held.low), std::min(range.high, held.high)};
    const auto shown = in_raw && !is_raw ? values_of(encoding, both) : both;
    if (std::isnan(shown.low) || std::isnan(shown.high)) {
      return "a value that its calibration reaches";
    }
    ranges.push_back(describe(shown));
  }
  return fmt::format("{}{}{}",
                     is_raw && !in_raw && !encoding.is_plain() ? "the raw value of one " : "",
                     fmt::join(ranges, " or "),
                     parameter.unit.empty() || (is_raw && in_raw) ? "" : " " + parameter.unit);
}

/// For a value that is in its range until it is rounded. Otherwise it is empty.
std::string rounding_of(const Parameter& parameter, const Typed& typed) {
  const auto* number = std::get_if<Number>(&typed);
  const auto has_it = [&](const Range& range) { return range.contains(real_of(*number)); };
  if (number == nullptr || parameter.are_valid_raw || !parameter.contexts.empty() ||
      std::ranges::none_of(parameter.valid, has_it)) {
    return {};
  }
  const auto [raw, fits] = parameter.encoding.encode(*number);
  return fits ? ", which would be sent as " + format_real(real_of(parameter.encoding.decode(raw)))
              : "";
}

std::string allowed_bytes_for(const Parameter& parameter) {
  const auto& [size, prefix_bits, terminator] = parameter.extent;
  const auto without = fmt::format("{}{}", terminator.empty() ? "" : ", without its terminator",
                                   parameter.charset == Charset::ascii    ? ", in ASCII"
                                   : parameter.charset == Charset::latin1 ? ", in ISO 8859-1"
                                                                          : "");
  if (parameter.max_bytes < Database::max_packet_size) {
    return fmt::format("at most {} bytes long{}{}", parameter.max_bytes,
                       size ? " and as long as its size says" : "", without);
  }
  if (size && size->value) {
    return fmt::format("as long as its size says{}", without);
  }
  const auto bits = size ? size->constant - prefix_bits
                         : 8 * std::min<std::int64_t>(Database::max_packet_size,
                                                      prefix_bits == 0 || prefix_bits > 32
                                                          ? INT32_MAX
                                                          : (std::int64_t{1} << prefix_bits) - 1);
  const bool is_exact =
      parameter.kind == Parameter::Kind::blob && size && prefix_bits == 0 && terminator.empty();
  return fmt::format("{}{} {} long{}", is_exact ? "" : "at most ", bits % 8 == 0 ? bits / 8 : bits,
                     bits % 8 == 0 ? "bytes" : "bits", without);
}

Result<Typed> parse_whole(const Encoding& encoding, std::string_view text) {
  auto digits = trimmed(text);
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  digits.remove_prefix(is_hex ? 2 : 0);
  std::uint64_t bits = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), bits, is_hex ? 16 : 10);
  if (error == std::errc() && end == digits.end() && !std::in_range<std::int64_t>(bits)) {
    return encoding.kind == Encoding::Kind::unsigned_integer ? Typed(Bits{bits})
                                                             : Number(static_cast<double>(bits));
  }
  return parse_integer(text).map([](std::int64_t whole) { return Typed(Number(whole)); });
}

Result<Typed> parse_label(const Parameter& parameter, const Field& field, std::string_view text) {
  const auto& labels = parameter.labels;
  if (const auto value = labels.value_of(trimmed(text))) {
    return Number(*value);
  }
  // Among labels such as 1, 2, 4 and 8, a raw number would choose another than it seems to.
  const auto number = parse_integer(text);
  const bool is_ambiguous =
      number && std::ranges::any_of(labels, [](const auto& label) {
        return parse_real(label.text).has_value() || parse_integer(label.text).has_value();
      });
  if (parameter.kind == Parameter::Kind::flag && !is_ambiguous) {
    return parse_boolean(text).map(
        [](bool flag) { return Typed(Number(std::int64_t{flag ? 1 : 0})); });
  }
  if (number && !is_ambiguous && labels.text_of(*number) != nullptr) {
    return Number(*number);
  }
  // A float's labels are only words for some of its values.
  if (const auto real = parse_real(text); real && parameter.encoding.is_float() && !is_ambiguous) {
    return Number(*real);
  }
  const auto texts = valid_labels_of(parameter);
  return failure(
      fmt::format("expected one of {}, not {}{}", some_of(texts), quoted(text),
                  number ? fmt::format("; {}.raw takes a number without a label", field.name)
                         : did_you_mean(text, texts)));
}

bool is_labelled(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::flag || !parameter.labels.empty();
}

Result<Typed> parse_value(const Parameter& parameter, const Field& field, bool is_raw,
                          std::string_view text) {
  const auto& encoding = parameter.encoding;
  if (parameter.kind == Parameter::Kind::text) {
    return std::string(text);
  }
  if (parameter.kind == Parameter::Kind::blob) {
    if (text.empty()) {
      return std::string();
    }
    return parse_hex(text, Database::max_packet_size).map([](const auto& bytes) {
      return Typed(std::string(bytes.begin(), bytes.end()));
    });
  }
  if (!is_raw && parameter.calibration_flaw) {
    return failure(
        fmt::format("{}; give {}.raw", parameter.calibration_flaw->describe(), field.name));
  }
  if (!is_raw && is_labelled(parameter)) {
    return parse_label(parameter, field, text);
  }
  if (!encoding.is_float() && (is_raw || (encoding.is_plain() && parameter.contexts.empty()))) {
    return parse_whole(encoding, text);
  }
  if (const auto whole = parse_integer(text); whole && *whole != 0) {
    return Number(static_cast<double>(*whole));
  }
  return parse_real(text).map([](double real) { return Typed(Number(real)); });
}

bool has_one_raw_value(const Parameter& parameter) {
  return has_bytes(parameter) || is_labelled(parameter) ||
         (parameter.encoding.is_invertible() &&
          std::ranges::all_of(parameter.contexts, &Encoding::is_invertible,
                              &Parameter::Context::encoding));
}

/// The arguments of one command, and the first thing that is wrong with them.
class TypedArguments final : public Encoder::Source {
 public:
  TypedArguments(const Database& database, ContainerId command, std::optional<PacketCrc> crc)
      : database_(database), command_(command), fields_(fields_of(database, command, crc)) {
    for (const auto& field : fields_) {
      arguments_[field.parameter].field = &field;
    }
  }

  Result<> add(const std::string& name, const std::vector<std::string>& texts) {
    const auto* field = find(name);
    const bool is_raw = field == nullptr && name.ends_with(".raw");
    field = is_raw ? find(std::string_view(name).substr(0, name.size() - 4)) : field;
    if (field == nullptr) {
      const auto names = free_names();
      const auto hint = did_you_mean(name, names);
      return refuse(
          "has no argument {}{}", quoted(name),
          !hint.empty() ? hint : "; it takes " + (names.empty() ? "none" : some_of(names)));
    }
    auto& argument = arguments_[field->parameter];
    const auto& parameter = database_[field->parameter];
    if (field->is_fixed) {
      return refuse("has a fixed value for {}; leave it out", quoted(field->name));
    }
    if (argument.texts != nullptr) {
      return refuse("is given {} twice", quoted(field->name));
    }
    if (!is_raw && !has_one_raw_value(parameter)) {
      return refuse(
          "has a calibration for {} that gives some values more than one raw value; give {}.raw",
          quoted(field->name), field->name);
    }
    argument.texts = &texts;
    argument.name = name;
    argument.is_raw = is_raw || is_labelled(parameter);
    for (const auto& text : texts) {
      auto value = parse_value(parameter, *field, is_raw, text);
      if (!value) {
        return refuse("cannot take that {}: {}", name, value.error().message);
      }
      argument.values.push_back(std::move(*value));
    }
    return {};
  }

  /// Gives the counts and sizes that were left out the values that the lists and texts call for.
  void work_out_amounts() {
    for (const auto& spot : spots_of(database_, command_)) {
      const auto found =
          spot.parameter() != nullptr ? arguments_.find(*spot.parameter()) : arguments_.end();
      if (found == arguments_.end() || found->second.texts == nullptr) {
        continue;
      }
      const auto& values = found->second.values;
      if (spot.counts.size() == 1 && spot.times > 0 && !spot.is_optional) {
        work_out(*spot.counts.front(), {(values.size() + spot.times - 1) / spot.times});
      }
      const auto& parameter = database_[found->first];
      if (has_bytes(parameter) && parameter.extent.bits) {
        std::vector<std::size_t> sizes;
        sizes.reserve(values.size());
        std::vector<char> room(Database::max_packet_size);
        for (const auto& value : values) {
          const auto bytes =
              to_charset(parameter.charset, std::get<std::string>(value), room).value;
          sizes.push_back(parameter.extent.prefix_bits +
                          8 * (bytes.size() + parameter.extent.terminator.size()));
        }
        work_out(*parameter.extent.bits, sizes);
      }
    }
  }

  std::optional<Given> value(ParameterId parameter, std::size_t item) noexcept override {
    const auto found = arguments_.find(parameter);
    if (found == arguments_.end()) {
      return std::nullopt;
    }
    auto& argument = found->second;
    argument.asked = std::max(argument.asked, item + 1);
    if (item >= argument.values.size()) {
      return std::nullopt;
    }
    const auto& value = argument.values[item];
    const auto* bytes = std::get_if<std::string>(&value);
    const auto* number = std::get_if<Number>(&value);
    return bytes != nullptr    ? Given{std::string_view(*bytes)}
           : number != nullptr ? Given{*number, argument.is_raw}
                               : Given{*std::get_if<Bits>(&value), true};
  }

  void note_misfit(ParameterId parameter, std::size_t item) noexcept override {
    misfit_ = misfit_.value_or(std::pair(parameter, item));
  }

  /// After encoding. Only a whole packet has asked for all that it needs.
  [[nodiscard]] Result<> check(bool is_whole) const {
    if (misfit_) {
      return explain(misfit_->first, misfit_->second);
    }
    std::vector<std::string> missing;
    for (const auto& field : fields_) {
      const auto& argument = arguments_.at(field.parameter);
      if (argument.texts == nullptr && argument.values.empty() && argument.asked > 0 &&
          !field.is_fixed && !database_[field.parameter].initial) {
        missing.push_back(field.name);
      }
    }
    if (!missing.empty()) {
      return refuse("needs a value for {}", some_of(missing));
    }
    for (const auto& field : fields_) {
      const auto& argument = arguments_.at(field.parameter);
      if (!is_whole || argument.texts == nullptr || argument.asked == argument.values.size()) {
        continue;
      }
      return argument.asked == 0
                 ? refuse("has no place for {} with these other arguments; leave it out",
                          field.name)
                 : refuse("takes {} value{} for {}, not {}", argument.asked,
                          argument.asked == 1 ? "" : "s", field.name, argument.values.size());
    }
    return {};
  }

  template <class... Parts>
  [[nodiscard]] tl::unexpected<Error> refuse(fmt::format_string<Parts...> format,
                                             Parts&&... parts) const {
    return failure(fmt::format("{} {}", database_[command_].name,
                               fmt::format(format, std::forward<Parts>(parts)...)));
  }

 private:
  struct Argument {
    const Field* field = nullptr;
    std::string name{};                               ///< As it was typed.
    const std::vector<std::string>* texts = nullptr;  ///< Null if it was not.
    std::vector<Typed> values{};
    bool is_raw = false;
    std::size_t asked = 0;
  };

  [[nodiscard]] const Field* find(std::string_view name) const {
    const auto found = std::ranges::find(fields_, name, &Field::name);
    return found != fields_.end() ? &*found : nullptr;
  }

  [[nodiscard]] std::vector<std::string> free_names() const {
    std::vector<std::string> names;
    for (const auto& field : fields_) {
      if (!field.is_fixed) {
        names.push_back(field.name);
      }
    }
    return names;
  }

  void work_out(const Amount& amount, const std::vector<std::size_t>& results) {
    const auto found = amount.value ? arguments_.find(amount.value->parameter) : arguments_.end();
    if (found == arguments_.end() || found->second.texts != nullptr ||
        !found->second.values.empty()) {
      return;
    }
    found->second.is_raw = amount.value->is_raw;
    for (const auto result : results) {
      found->second.values.emplace_back(
          Number((static_cast<double>(result) - real_of(amount.constant)) / amount.slope));
    }
  }

  [[nodiscard]] Result<> explain(ParameterId id, std::size_t item) const {
    const auto& parameter = database_[id];
    const auto found = arguments_.find(id);
    if (found == arguments_.end() || item >= found->second.values.size()) {
      return refuse("has a value for {} in the database that is not allowed; give another",
                    parameter.name);
    }
    const auto& argument = found->second;
    const auto labels = argument.name == argument.field->name ? valid_labels_of(parameter)
                                                              : std::vector<std::string>();
    const auto allowed = has_bytes(parameter) ? allowed_bytes_for(parameter)
                         : labels.empty()     ? allowed_for(parameter, argument.is_raw)
                         : labels.size() == 1 ? labels.front()
                                              : "one of " + some_of(labels);
    if (argument.texts == nullptr) {
      return refuse("takes {} {}, and the other arguments would make it {}", argument.field->name,
                    allowed, format_real(real_of(std::get<Number>(argument.values[item]))));
    }
    return refuse("takes {} {}, not {}{}", argument.name, allowed, quoted((*argument.texts)[item]),
                  argument.is_raw ? "" : rounding_of(parameter, argument.values[item]));
  }

  const Database& database_;
  ContainerId command_;
  std::vector<Field> fields_;
  std::map<ParameterId, Argument> arguments_;
  std::optional<std::pair<ParameterId, std::size_t>> misfit_;
};

}  // namespace

Result<std::string> encode_command(const Database& database, ContainerId command,
                                   const Arguments& arguments, std::optional<PacketCrc> crc) {
  auto encoder = Encoder::make(database, command, crc);
  if (!encoder) {
    return failure(encoder.error());
  }
  TypedArguments typed(database, command, crc);
  if (database[command].is_abstract) {
    return typed.refuse("is abstract; send one that is derived from it");
  }
  for (const auto& [name, texts] : arguments) {
    if (const auto added = typed.add(name, texts); !added) {
      return failure(added.error());
    }
  }
  typed.work_out_amounts();
  std::string bytes(Database::max_packet_size, '\0');
  const auto size = encoder->encode(typed, bytes);
  if (const auto checked = typed.check(size.has_value()); !checked) {
    return failure(checked.error());
  }
  if (!size) {
    return typed.refuse("cannot be sent: {}", size.error());
  }
  return bytes.substr(0, *size);
}

}  // namespace orrery::mission
