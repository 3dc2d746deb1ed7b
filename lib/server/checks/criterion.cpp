#include "orrery/checks/criterion.hpp"

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery::checks {
namespace {

constexpr Number first_inexact = 0x1p53;

std::string number_text(Number number) {
  if (!std::isfinite(number)) {
    return format_real(static_cast<double>(number));
  }
  const bool is_whole = number == std::floor(number) && std::abs(number) < 1e21;
  return is_whole ? fmt::format("{:.0f}", number) : fmt::format("{}", static_cast<double>(number));
}

Json number_json(Number number) {
  const bool is_plain = std::abs(number) <= first_inexact || std::abs(number) >= 0x1p64;
  return is_plain ? value_json(static_cast<double>(number)) : Json(number_text(number));
}

bool is_integer_text(const std::string& text) {
  return text.find_first_not_of("0123456789", text.starts_with('-') ? 1 : 0) == std::string::npos;
}

/// Of a value as a client has spelt it.
std::string spelling(const Json& value) {
  return scalar_text(value.contains("$number") ? value["$number"] : value).value_or("");
}

Number read_number(const Json& value, std::string_view key) {
  auto number = number_in(value);
  if (value.is_string()) {
    if (const auto whole = parse_integer(spelling(value))) {
      number = *whole;
    } else if (const auto real = parse_real(spelling(value))) {
      number = *real;
    }
  }
  if (!number || std::isnan(*number)) {
    refuse(fmt::format("{} is {}, and has to be a number", key, show(value)));
  }
  return *number;
}

const std::string* label_at(const Json& value, const Labels& labels) {
  const auto number = value.is_boolean() ? Number(value.get<bool>()) : number_in(value);
  const bool is_whole =
      number && *number == std::floor(*number) && *number >= -0x1p63 && *number < 0x1p63;
  return is_whole ? labels.text_of(static_cast<std::int64_t>(*number)) : nullptr;
}

}  // namespace

std::optional<Number> number_in(const Json& value) {
  if (value.is_number()) {
    return value.get<Number>();
  }
  if (!value.is_binary() && !value.contains("$number")) {
    return std::nullopt;
  }
  const auto text = spelling(value);
  const auto real = parse_real(text);
  if (!real) {
    refuse(real.error().message);
  }
  if (!is_integer_text(text) || std::abs(*real) < first_inexact) {
    return *real;
  }
  const Number whole = std::stold(text);
  if (fmt::format("{:.0f}", whole) != text) {
    refuse(fmt::format("{} has more than 64 bits, and cannot be compared exactly", text));
  }
  return whole;
}

Json as_number(Json value) {
  const auto text = value.is_string() ? value.get<std::string>() : "";
  const bool is_spelt = text == "NaN" || text == "Infinity" || text == "-Infinity" ||
                        (text.size() >= 16 && is_integer_text(text));
  return is_spelt ? Json{{"$number", text}} : std::move(value);
}

bool are_equal(const Json& a, const Json& b) {
  const auto x = number_in(a);
  const auto y = number_in(b);
  return x && y ? *x == *y || (std::isnan(*x) && std::isnan(*y)) : a == b;
}

std::string show(const Json& value) {
  if (const auto number = number_in(value)) {
    return number_text(*number);
  }
  if (!value.is_structured() || value.contains("$test")) {
    return value.is_object() ? value.value("source", "a function") : dump(value);
  }
  std::vector<std::string> parts;
  // JSON keeps no order, and what tells a record from others is seldom nested.
  for (const bool is_nested : {false, true}) {
    for (const auto& item : value.items()) {
      if (is_nested == (value.is_object() && item.value().is_structured())) {
        parts.push_back((value.is_array() ? "" : item.key() + ": ") + show(item.value()));
      }
    }
  }
  return fmt::format(fmt::runtime(value.is_array() ? "[{}]" : "{{{}}}"), fmt::join(parts, ", "));
}

std::string show(const Json& value, const Labels& labels) {
  const auto* label = label_at(value, labels);
  return label != nullptr ? labelled(*label, show(value)) : show(value);
}

Json report_value(const Json& value) {
  const auto number = number_in(value);
  return number ? number_json(*number) : value;
}

void refuse(std::string message) {
  throw RpcError{RpcCode::invalid_params, std::move(message)};
}

void refuse_unknown(std::string_view what, std::string_view word,
                    std::span<const std::string_view> known) {
  const auto hint = did_you_mean(word, known);
  refuse(fmt::format("there is no {} {}{}", what, quoted(word),
                     hint.empty() ? fmt::format("; there are {}", fmt::join(known, ", ")) : hint));
}

Criterion::Criterion(const Json& request, const Slot* port)
    : port_(port != nullptr && !port->labels().empty() ? port : nullptr) {
  auto given = Json::object();
  for (const auto& item : request.items()) {
    if (std::ranges::count(keys, item.key()) == 0) {
      refuse_unknown("key", item.key(), keys);
    }
    if (!item.value().is_null()) {
      given[item.key()] = item.value();
    }
  }
  if (given.empty() || (given.contains("equals") && given.size() > 1)) {
    refuse("a condition has one of equals, near, between, or above and below");
  }
  if (given.contains("equals")) {
    read_equals(given["equals"]);
  } else {
    read_limits(given);
  }
}

Criterion::Limit Criterion::limit_at(Number number) const {
  const auto* label =
      port_ != nullptr ? label_at(as_number(number_json(number)), port_->labels()) : nullptr;
  return {number, number,
          label != nullptr ? labelled(*label, number_text(number)) : number_text(number)};
}

/// Refuses a word that is no label, and no value of the port's type either.
std::optional<Criterion::Limit> Criterion::read_label(const Json& value,
                                                      std::string_view key) const {
  if (port_ == nullptr || !value.is_string() || parse_real(spelling(value))) {
    return std::nullopt;
  }
  const auto& labels = port_->labels();
  if (const auto parsed = parse_value(port_->port.type, spelling(value), labels); !parsed) {
    refuse(fmt::format("{}: {}", key, parsed.error().message));
  }
  const auto* label = find_label(spelling(value), labels);
  if (label == nullptr) {
    return std::nullopt;
  }
  Limit limit{Limits<Number>::top, Limits<Number>::bottom, printable(*label), label};
  for (const auto& each : labels) {
    if (each.text == *label) {
      limit.low = std::min<Number>(limit.low, each.low);
      limit.high = each.high;
    }
  }
  limit.words = limit.low == limit.high ? limit_at(limit.low).words : limit.words;
  return limit;
}

Criterion::Limit Criterion::read_limit(const Json& value, std::string_view key) const {
  const auto label = read_label(value, key);
  return label ? *label : limit_at(read_number(value, key));
}

void Criterion::read_equals(const Json& value) {
  equals_ = value;
  if (const auto limit = read_label(value, "equals")) {
    label_ = limit->label;
    enclose(limit->low, limit->high, limit->words);
    return;
  }
  words_ = port_ != nullptr ? show(equals_, port_->labels()) : show(equals_);
  if (const auto number = number_in(equals_); number && !std::isnan(*number)) {
    low_ = high_ = *number;
  } else if (!number && equals_.is_structured()) {
    refuse("equals is " + words_ + ", and has to be a number, a boolean or a string");
  }
}

void Criterion::read_limits(const Json& request) {
  const auto number = [&](const char* key) {
    return request.contains(key) ? std::optional(read_number(request[key], key)) : std::nullopt;
  };
  const auto limit = [&](const char* key) {
    return request.contains(key) ? std::optional(read_limit(request[key], key)) : std::nullopt;
  };
  const auto centre = number("near");
  const auto tolerance = number("tolerance");
  if (centre.has_value() != tolerance.has_value()) {
    refuse("near and tolerance go together");
  }
  if (centre) {
    if (!std::isfinite(*centre) || !std::isfinite(*tolerance) || *tolerance < 0) {
      refuse("near and tolerance are finite, and tolerance is not negative");
    }
    // In doubles 19.9 + 0.1 is 20, as the user means it; but they cannot hold a large integer.
    const auto end = [&](Number step) -> Number {
      return std::abs(*centre) + *tolerance < first_inexact
                 ? static_cast<double>(*centre) + static_cast<double>(step)
                 : *centre + std::trunc(step);
    };
    enclose(end(-*tolerance), end(*tolerance),
            number_text(*centre) + " ± " + number_text(*tolerance));
  }
  const auto enclose_between = [this](const Limit& from, const Limit& to) {
    enclose(from.low, to.high, fmt::format("between {} and {}", from.words, to.words));
  };
  if (request.contains("between")) {
    const auto& ends = request["between"];
    if (!ends.is_array() || ends.size() != 2) {
      refuse("between is [low, high]");
    }
    enclose_between(read_limit(ends[0], "a limit of between"),
                    read_limit(ends[1], "a limit of between"));
  }
  if (limit("low") || limit("high")) {
    enclose_between(limit("low").value_or(limit_at(low_)), limit("high").value_or(limit_at(high_)));
  }
  if (const auto above = limit("above")) {
    above_ = above->high;
    enclose(low_, high_, "above " + above->words);
  }
  if (const auto below = limit("below")) {
    below_ = below->low;
    enclose(low_, high_, "below " + below->words);
  }
  if ((above_ && *above_ >= below_.value_or(high_)) || (below_ && *below_ <= low_)) {
    refuse("nothing is " + words_);
  }
}

void Criterion::enclose(Number low, Number high, const std::string& words) {
  words_ += (words_.empty() ? "" : " and ") + words;
  low_ = std::max(low_, low);
  high_ = std::min(high_, high);
  if (low_ > high_) {
    refuse("nothing lies " + words_ + "; the lower limit comes first");
  }
}

bool Criterion::is_met_by(const Json& value) const {
  if (label_ != nullptr) {
    const auto* found = label_at(value, port_->labels());
    return found != nullptr ? *found == *label_ : value == *label_;  // A record may hold the text.
  }
  if (!equals_.is_null()) {
    return are_equal(value, equals_);
  }
  const auto number = number_in(value);
  return number && low_ <= *number && *number <= high_ && (!above_ || *number > *above_) &&
         (!below_ || *number < *below_);
}

template <class T>
Limits<T> Criterion::limits(ValueType type) const {
  constexpr bool is_whole = std::is_integral_v<T>;
  const auto next = [](Number from, T towards) -> Number {
    if constexpr (is_whole) {
      return towards > 0 ? std::floor(from) + 1 : std::ceil(from) - 1;
    } else {
      return std::nextafter(static_cast<T>(from), towards);
    }
  };
  auto low = std::max<Number>(is_whole ? std::ceil(low_) : low_, Limits<T>::bottom);
  auto high = std::min<Number>(is_whole ? std::floor(high_) : high_, Limits<T>::top);
  low = above_ ? std::max(low, next(*above_, Limits<T>::top)) : low;
  high = below_ ? std::min(high, next(*below_, Limits<T>::bottom)) : high;
  if (low > high) {
    refuse(fmt::format("no {} lies within those limits", name_of(type)));
  }
  return {static_cast<T>(low), static_cast<T>(high)};
}

void Criterion::apply_to(Condition& condition) const {
  const auto type = condition.probe.type;
  if (label_ != nullptr) {
    condition.label = label_;
  } else if (equals_.is_null()) {
    if (type == ValueType::real) {
      condition.reals = limits<double>(type);
    } else if (type == ValueType::integer) {
      condition.integers = limits<std::int64_t>(type);
    } else {
      refuse(fmt::format("a {} has no limits; use equals", name_of(type)));
    }
  } else if (const auto value = parse_value(type, spelling(equals_)); !value) {
    refuse("equals: " + value.error().message);
  } else if (const auto* real = std::get_if<double>(&*value)) {
    condition.wants_nan = std::isnan(*real);
    condition.reals.low = condition.reals.high = *real;
  } else if (const auto* text = std::get_if<FixedText>(&*value)) {
    condition.text = *text;
  } else {
    condition.integers.low = condition.integers.high =
        std::get<std::int64_t>(*convert(*value, ValueType::integer));
  }
}

void Criterion::add_limits(Json& check) const {
  if (above_ || low_ != Limits<Number>::bottom) {
    check["low"] = number_json(std::max(above_.value_or(low_), low_));
  }
  if (below_ || high_ != Limits<Number>::top) {
    check["high"] = number_json(std::min(below_.value_or(high_), high_));
  }
}

}  // namespace orrery::checks
