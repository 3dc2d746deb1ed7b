#include "orrery/xtce/type_writer.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "orrery/mission/values.hpp"
#include "orrery/xtce/calibrators.hpp"

namespace orrery::xtce::writing {
namespace {

using mission::Limit;
using mission::Parameter;
using mission::Range;

/// In the order of Encoding::Kind. Yamcs has no BCD.
constexpr std::array<std::string_view, 8> kind_names{
    "unsigned", "twosComplement", "IEEE754_1985", "signMagnitude", "onesComplement", "",
    "",         "MILSTD_1750A"};

/// In the order of mission::Charset.
constexpr std::array<std::string_view, 5> charset_words{"UTF-8", "US-ASCII", "ISO-8859-1",
                                                        "UTF-16BE", "UTF-16LE"};

/// In the order of Limit::Severity.
constexpr std::array<const char*, 5> level_tags{"WatchRange", "WarningRange", "DistressRange",
                                                "CriticalRange", "SevereRange"};

constexpr std::string_view operators_of_yamcs =
    " raw number + - * / % ^ y^x ln log e^x 1/x x! tan cos sin atan acos asin tanh cosh sinh atanh "
    "acosh asinh swap drop dup over abs << >> | & ";

bool is_bare(const Parameter& parameter) {
  return parameter.encoding.is_plain() && parameter.contexts.empty();
}

/// Why it cannot be written, or nothing.
std::string obstacle_in(const Encoding& encoding, mission::Direction direction) {
  if (direction == mission::Direction::telecommand &&
      (!encoding.polynomial.empty() || !encoding.logarithmic.empty() || !encoding.formula.empty() ||
       encoding.has_steps || !encoding.is_invertible())) {
    return "Yamcs needs the inverse of an argument's calibration, and only a line or points have "
           "one";
  }
  for (const auto& term : encoding.formula) {
    if (operators_of_yamcs.find(' ' + term.operation + ' ') == std::string_view::npos) {
      return "Yamcs does not have the operator " + quoted(term.operation);
    }
  }
  return {};
}

/// Yamcs always joins points by lines, so each step gets a point at its end.
void write_spline(Xml holder, const Encoding& encoding) {
  const auto spline = add(holder, "SplineCalibrator", "extrapolate", encoding.extrapolates);
  const auto add_point = [&](double raw, double value) {
    add(spline, "SplinePoint", "raw", raw, "calibrated", value);
  };
  const auto& points = encoding.points;
  for (auto point = points.begin(); point != points.end(); ++point) {
    if (encoding.has_steps && point != points.begin()) {
      const auto end = encoding.is_float() ? std::nextafter(point->first, point[-1].first)
                                           : std::ceil(point->first) - 1;
      if (end > point[-1].first) {
        add_point(end, point[-1].second);
      }
    }
    add_point(point->first, point->second);
  }
  if (encoding.has_steps && encoding.extrapolates) {
    add_point(points.back().first + std::max(std::abs(points.back().first), 1.0),
              points.back().second);
  }
}

/// By Horner's rule.
std::vector<Encoding::Term> formula_of_logarithmic(const std::vector<double>& factors) {
  std::vector<Encoding::Term> formula{{"number", 1}, {"number", factors.back()}};
  for (auto factor = factors.rbegin() + 1; factor != factors.rend(); ++factor) {
    formula.insert(formula.end(), {{"raw"}, {"ln"}, {"*"}, {"number", *factor}, {"+"}});
  }
  formula.push_back({"/"});
  return formula;
}

void write_formula(Xml holder, const std::vector<Encoding::Term>& formula) {
  const auto calibrator = add(holder, "MathOperationCalibrator");
  for (const auto& [operation, number] : formula) {
    if (operation == "raw") {
      add(calibrator, "ThisParameterOperand");
    } else if (operation == "number") {
      add_text(calibrator, "ValueOperand", format_real(number));
    } else {
      add_text(calibrator, "Operator", operation);
    }
  }
}

void write_calibrator(Xml holder, const Encoding& encoding) {
  if (!encoding.points.empty()) {
    write_spline(holder, encoding);
  } else if (!encoding.logarithmic.empty()) {
    write_formula(holder, formula_of_logarithmic(encoding.logarithmic));
  } else if (!encoding.formula.empty()) {
    write_formula(holder, encoding.formula);
  } else {
    const auto polynomial = add(holder, "PolynomialCalibrator");
    const auto factors = encoding.polynomial.empty() ? std::vector{encoding.offset, encoding.scale}
                                                     : encoding.polynomial;
    for (std::size_t exponent = 0; exponent < factors.size(); ++exponent) {
      add(polynomial, "Term", "coefficient", factors[exponent], "exponent", exponent);
    }
  }
}

void write_range(Xml element, const Range& range, bool is_whole = false) {
  for (const auto& [name, end] :
       {std::pair("minInclusive", is_whole ? std::ceil(range.low) : range.low),
        std::pair("maxInclusive", is_whole ? std::floor(range.high) : range.high)}) {
    if (is_whole && std::abs(end) < 0x1p63) {
      set(element, name, static_cast<std::int64_t>(end));
    } else if (!is_whole && std::isfinite(end)) {
      set(element, name, end);
    }
  }
}

Range hull_of(const std::vector<Range>& ranges) {
  return ranges.empty() ? Range()
                        : Range{std::ranges::min(ranges, {}, &Range::low).low,
                                std::ranges::max(ranges, {}, &Range::high).high};
}

/// "Integer" for IntegerParameterType and IntegerArgumentType.
std::string_view family_for(const Parameter& parameter) {
  using enum Parameter::Kind;
  if (parameter.kind != number) {
    return parameter.kind == flag ? "Boolean" : parameter.kind == text ? "String" : "Binary";
  }
  if (!parameter.encoding.is_integer() || !parameter.contexts.empty()) {
    return "Float";
  }
  return parameter.labels.empty() ? "Integer" : "Enumerated";
}

void write_labels(Xml type, const Parameter& parameter, bool only_valid) {
  const auto list = add(type, "EnumerationList");
  const auto is_valid = [&](const Labels::Label& label) {
    return !only_valid || parameter.valid.empty() ||
           std::ranges::any_of(parameter.valid, [&](const Range& range) {
             return range.contains(static_cast<double>(label.low));
           });
  };
  for (const auto& label : parameter.labels) {
    if (is_valid(label)) {
      const auto each = add(list, "Enumeration", "value", label.low, "label", label.text);
      // Yamcs does not send a label that stands for a range.
      if (label.high != label.low && !only_valid) {
        set(each, "maxValue", label.high);
      }
    }
  }
  if (!list.first_child()) {
    throw Unwritable{fmt::format("no label of {} is in its range", quoted(parameter.name))};
  }
}

/// Nothing if it has none, or one that XTCE cannot spell.
std::optional<std::string> initial_of(const Parameter& parameter) {
  const auto* number = parameter.initial ? std::get_if<Number>(&*parameter.initial) : nullptr;
  if (number == nullptr) {
    return parameter.initial ? std::optional(spell(parameter, *parameter.initial)) : std::nullopt;
  }
  const auto family = family_for(parameter);
  const auto* label = parameter.labels.text_of(integer_of(*number).value);
  if (family == "Enumerated" || family == "Boolean") {
    const auto* word = real_of(*number) != 0 ? "True" : "False";
    return label != nullptr ? *label : family == "Boolean" ? word : std::optional<std::string>();
  }
  const auto& encoding = parameter.encoding;
  const auto value =
      parameter.is_initial_raw ? encoding.decode(encoding.encode_raw(*number).value) : *number;
  return std::isfinite(real_of(value)) ? std::optional(spell(parameter, value)) : std::nullopt;
}

std::optional<Limit::Severity> gravest_at(double raw, const std::vector<Limit>& limits) {
  std::optional<Limit::Severity> gravest;
  for (const auto& limit : limits) {
    if (limit.range.contains(raw) == limit.is_inverted) {
      gravest = std::max(gravest.value_or(limit.severity), limit.severity);
    }
  }
  return gravest;
}

/// By limits on its raw value. If any value without a label has one, then so has one beside an end
/// of a label, a limit or the encoding.
bool has_alarm_without_label(const Parameter& parameter) {
  if (std::ranges::none_of(parameter.limits, &Limit::is_raw)) {
    return false;
  }
  const auto [least, most] = parameter.encoding.raw_range();
  const Range held{least, most};
  std::vector ends{held.low, held.high};
  for (const auto& label : parameter.labels) {
    ends.insert(ends.end(), {static_cast<double>(label.low), static_cast<double>(label.high)});
  }
  for (const auto& limit : parameter.limits) {
    ends.insert(ends.end(), {std::round(limit.range.low), std::round(limit.range.high)});
  }
  const auto is_lost = [&](double raw) {
    return held.contains(raw) && parameter.labels.text_of(integer_of(raw).value) == nullptr &&
           gravest_at(raw, parameter.limits);
  };
  return std::ranges::any_of(
      ends, [&](double end) { return is_lost(end - 1) || is_lost(end) || is_lost(end + 1); });
}

/// Those of a MIB can, if they ask about different parameters.
bool can_contexts_coincide(const std::vector<Limit>& limits) {
  std::set<mission::ParameterId> asked;
  for (const auto& limit : limits) {
    for (const auto& comparison : limit.context.comparisons) {
      asked.insert(comparison.left.parameter);
    }
  }
  return asked.size() > 1;
}

void write_label_alarms(Xml alarm, const Labels& labels, const std::vector<Limit>& limits) {
  auto list = add(alarm, "EnumerationAlarmList");
  for (const auto& label : labels) {
    if (const auto gravest = gravest_at(static_cast<double>(label.low), limits)) {
      add(list, "EnumerationAlarm", "alarmLevel", mission::limit_severity_names[index_of(*gravest)],
          "enumerationLabel", label.text);
    }
  }
  if (!list.first_child()) {
    alarm.remove_child(list);
  }
}

void write_number_alarms(Xml alarm, const Parameter& parameter, const std::vector<Limit>& limits) {
  std::map<Limit::Severity, Range> nominal;
  for (const auto& limit : limits) {
    if (limit.is_inverted || (limit.is_raw && !is_bare(parameter))) {
      throw Unwritable{"Yamcs has only limits that a calibrated value must stay inside"};
    }
    auto& range = nominal[limit.severity];
    range = {std::max(range.low, limit.range.low), std::min(range.high, limit.range.high)};
  }
  const auto ranges = add(alarm, "StaticAlarmRanges");
  for (const auto& [severity, range] : nominal) {
    if (std::isfinite(range.low) || std::isfinite(range.high)) {
      write_range(add(ranges, level_tags[index_of(severity)]), range);
    }
  }
}

}  // namespace

Writable::Writable(const Parameter& whole, mission::Direction direction) : parameter(whole) {
  auto& encoding = parameter.encoding;
  const bool is_number = whole.kind <= Parameter::Kind::flag;
  has_raw_value = !is_number || (!kind_names[index_of(encoding.kind)].empty() &&
                                 !(encoding.is_float() && encoding.width == 16));
  if (!has_raw_value) {
    loss = "Yamcs has neither BCD nor floats of 16 bits";
  } else if (whole.calibration_flaw) {
    loss = whole.calibration_flaw->message;
  } else if (direction == mission::Direction::telecommand && !whole.contexts.empty()) {
    loss = "its calibration depends on other values";
  } else {
    loss = obstacle_in(encoding, direction);
    for (const auto& context : whole.contexts) {
      loss = loss.empty() ? obstacle_in(context.encoding, direction) : loss;
    }
  }
  if (loss.empty()) {
    return;
  }
  const bool keeps_raw = has_raw_value && whole.are_valid_raw;
  const bool keeps_initial = has_raw_value && whole.is_initial_raw;
  parameter = {.name = whole.name + (has_raw_value ? "_raw" : "_bits"),
               .description = whole.description,
               .kind = is_number ? Parameter::Kind::number : whole.kind,
               .encoding = {has_raw_value ? encoding.kind : Encoding::Kind::unsigned_integer,
                            encoding.width},
               .order = whole.order,
               .extent = whole.extent,
               .charset = whole.charset,
               .max_bytes = whole.max_bytes,
               .valid = keeps_raw ? whole.valid : std::vector<Range>(),
               .initial = keeps_initial ? whole.initial : std::nullopt,
               .place = whole.place};
}

void Writable::check(const mission::Reference& reference) const {
  if (!loss.empty() && !(reference.is_raw && has_raw_value)) {
    throw Unwritable{
        fmt::format("it depends on a value that {} does not have", quoted(parameter.name))};
  }
}

void TypeWriter::write(Xml variable, const char* attribute, const Writable& writable,
                       const NameOf& name_of) {
  const auto& parameter = writable.parameter;
  const auto family = family_for(parameter);
  const auto tag = fmt::format("{}{}Type", family, is_argument() ? "Argument" : "Parameter");
  const auto name = define(tag.c_str(), parameter.name, [&](Xml type) {
    if (!parameter.unit.empty()) {
      add_text(add(type, "UnitSet"), "Unit", parameter.unit);
    }
    if (parameter.kind > Parameter::Kind::flag) {
      return write_bytes(type, parameter, name_of);
    }
    write_number(type, parameter, name_of);
    if (family == "Enumerated") {
      write_labels(type, parameter, is_argument());
    } else if (family != "Boolean") {
      write_valid_range(type, parameter);
    }
    if (!is_argument() && !parameter.limits.empty()) {
      write_alarms(type, parameter, name_of);
    }
  });
  set(variable, attribute, name);
  if (const auto initial = initial_of(parameter)) {
    set(variable, "initialValue", *initial);
  }
  if (!parameter.validity.empty()) {
    note(parameter, "is always valid: Yamcs does not read a condition for that");
  }
  if (!writable.loss.empty()) {
    note(parameter, "has no calibration: " + writable.loss);
  } else if (family == "Float" && !parameter.labels.empty()) {
    note(parameter, "has no labels: XTCE has them only for whole numbers without a calibration");
  }
}

std::string TypeWriter::define(const char* tag, const std::string& user,
                               const std::function<void(Xml)>& fill) {
  pugi::xml_document draft;
  const auto type = draft.append_child(tag);
  fill(type);
  const auto [known, is_new] = known_.try_emplace(text_of(type));
  if (is_new) {
    known->second = names_.claim(user + "_type");
    types_.append_copy(type).prepend_attribute("name") = known->second.c_str();
  }
  return known->second;
}

void TypeWriter::note(const Parameter& parameter, std::string_view what) {
  // An argument with a place is found by that, and is named once for all that inherit it.
  const auto owner = is_argument() && parameter.place.file.empty() ? " of " + quoted(command_) : "";
  Mistake omission{parameter.place, fmt::format("{}{} {}", quoted(parameter.name), owner, what)};
  if (noted_.insert(omission.describe()).second) {
    written_.omissions.push_back(std::move(omission));
  }
}

void TypeWriter::write_bytes(Xml type, const Parameter& parameter, const NameOf& name_of) const {
  const auto& [bits, prefix_bits, terminator] = parameter.extent;
  const bool is_blob = parameter.kind == Parameter::Kind::blob;
  const bool has_end = prefix_bits > 0 || !terminator.empty();
  if (terminator.size() > 1 || (is_blob && has_end) || (!bits && !has_end)) {
    throw Unwritable{fmt::format("Yamcs cannot find the end of {}", quoted(parameter.name))};
  }
  if (is_blob) {
    return write_amount(add(add(type, "BinaryDataEncoding"), "SizeInBits"), *bits, direction_,
                        name_of);
  }
  const auto encoding =
      add(type, "StringDataEncoding", "encoding", charset_words[index_of(parameter.charset)]);
  const auto most_bytes = std::min(parameter.max_bytes, mission::Database::max_packet_size) +
                          prefix_bits / 8 + terminator.size();
  const bool is_fixed = bits && !bits->value;
  const auto size = is_fixed ? add(encoding, "SizeInBits")
                             : add(encoding, "Variable", "maxSizeInBits", 8 * most_bytes);
  if (bits) {
    write_amount(is_fixed ? add(size, "Fixed") : size, *bits, direction_, name_of);
  } else {  // The schema demands a size, and this name tells Yamcs that there is none.
    add(add(size, "DynamicValue"), "ParameterInstanceRef", "parameterRef", "_yamcs_ignore");
  }
  if (prefix_bits > 0) {
    add(size, "LeadingSize", "sizeInBitsOfSizeTag", prefix_bits);
  } else if (has_end) {
    add_text(size, "TerminationChar",
             fmt::format("{:02X}", static_cast<std::uint8_t>(terminator[0])));
  }
}

void TypeWriter::write_number(Xml type, const Parameter& parameter, const NameOf& name_of) const {
  const auto& encoding = parameter.encoding;
  const auto family = family_for(parameter);
  if (family == "Integer") {
    set(type, "sizeInBits", encoding.width > 32 ? 64 : 32, "signed",
        encoding.kind != Encoding::Kind::unsigned_integer);
  } else if (family == "Float") {
    set(type, "sizeInBits", 64);
  }
  for (const auto& [value, attribute] :
       {std::pair(0, "zeroStringValue"), std::pair(1, "oneStringValue")}) {
    if (const auto* word = parameter.labels.text_of(value);
        word != nullptr && family == "Boolean") {
      set(type, attribute, *word);
    }
  }
  const auto bits =
      add(type, encoding.is_float() ? "FloatDataEncoding" : "IntegerDataEncoding", "sizeInBits",
          encoding.width, "encoding", kind_names[index_of(encoding.kind)]);
  if (parameter.order == std::endian::little) {
    set(bits, "byteOrder", "leastSignificantByteFirst");
  }
  if (!encoding.is_plain() && is_argument()) {
    write_calibrator(add(bits, "DefaultCalibrator", "name", inverse_calibrator_name),
                     inverse_of(encoding));
  } else if (!encoding.is_plain()) {
    write_calibrator(add(bits, "DefaultCalibrator"), encoding);
  }
  const auto list = parameter.contexts.empty() ? Xml() : add(bits, "ContextCalibratorList");
  for (const auto& context : parameter.contexts) {
    const auto each = add(list, "ContextCalibrator");
    write_criteria(add(each, "ContextMatch"), context.criteria, database_, name_of);
    write_calibrator(add(each, "Calibrator"), context.encoding);
  }
}

void TypeWriter::write_valid_range(Xml type, const Parameter& parameter) {
  const auto& encoding = parameter.encoding;
  const bool is_whole = family_for(parameter) == "Integer";
  auto range = hull_of(parameter.valid);
  if (parameter.valid.size() > 1) {
    note(parameter, "is also valid between its ranges: Yamcs takes only one");
  }
  if (!is_argument()) {
    if (!parameter.valid.empty()) {
      write_range(
          add(type, "ValidRange", "validRangeAppliesToCalibrated", !parameter.are_valid_raw), range,
          is_whole);
    }
    return;
  }
  if (parameter.are_valid_raw && !parameter.valid.empty()) {
    range = mission::values_of(encoding, range);
  }
  if (!encoding.is_float()) {  // Yamcs would send the low bits of a value that is too large.
    const auto [least, most] = encoding.raw_range();
    const auto held = mission::values_of(encoding, {least, most});
    range = {std::max(range.low, held.low), std::min(range.high, held.high)};
  }
  if (std::isfinite(range.low) || std::isfinite(range.high)) {
    write_range(add(add(type, "ValidRangeSet"), "ValidRange"), range, is_whole);
  }
}

void TypeWriter::write_alarms(Xml type, const Parameter& parameter, const NameOf& name_of) {
  const auto family = family_for(parameter);
  pugi::xml_document draft;
  try {
    if (family == "Boolean") {
      throw Unwritable{"Yamcs has none for a flag"};
    }
    // By context, in their order. The first has none.
    std::vector<std::pair<std::string, std::vector<Limit>>> sets(1);
    for (const auto& limit : parameter.limits) {
      pugi::xml_document match;
      write_criteria(match.append_child("ContextMatch"), limit.context, database_, name_of);
      const auto key = text_of(match);
      auto found = std::ranges::find(sets, key, &decltype(sets)::value_type::first);
      (found != sets.end() ? *found : sets.emplace_back(key, std::vector<Limit>()))
          .second.push_back(limit);
    }
    const auto usual = add(draft, "DefaultAlarm");
    const auto list = sets.size() > 1 ? add(draft, "ContextAlarmList") : Xml();
    for (const auto& [key, limits] : sets) {
      const auto alarm = key.empty() ? usual : add(list, "ContextAlarm");
      if (family == "Enumerated") {
        write_label_alarms(alarm, parameter.labels, limits);
      } else {
        write_number_alarms(alarm, parameter, limits);
      }
      if (!key.empty()) {
        write_criteria(add(alarm, "ContextMatch"), limits.front().context, database_, name_of);
      }
    }
  } catch (const Unwritable& unwritable) {
    return note(parameter, "has no limits: " + unwritable.cause);
  }
  if (family == "Enumerated" && has_alarm_without_label(parameter)) {
    note(parameter, "has no alarm for a value without a label: XTCE has them only for labels");
  }
  if (can_contexts_coincide(parameter.limits)) {
    note(parameter, "has only the limits of the first condition that holds: XTCE takes no more");
  }
  for (const auto alarms : draft.children()) {
    if (!alarms.first_child().empty()) {
      type.append_copy(alarms);
    }
  }
}

}  // namespace orrery::xtce::writing
