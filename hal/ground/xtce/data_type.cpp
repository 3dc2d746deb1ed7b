#include "orrery/xtce/data_type.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/xtce/calibrators.hpp"
#include "orrery/xtce/data_encoding.hpp"
#include "orrery/xtce/draft.hpp"
#include "orrery/xtce/ranges.hpp"

namespace orrery::xtce {
namespace {

using mission::Parameter;

constexpr std::string_view in_any_scalar =
    "baseType initialValue UnitSet IntegerDataEncoding FloatDataEncoding BinaryDataEncoding "
    "StringDataEncoding DefaultAlarm ContextAlarmList ToString sizeInBits signed";

/// "Integer" for IntegerParameterType and IntegerArgumentType.
std::string_view family_of(Element type) {
  const auto tag = type.tag();
  // The last is how the schema spells that of a relative time.
  for (const std::string_view end : {"ParameterType", "ArgumentType", "AgumentType"}) {
    if (tag.ends_with(end)) {
      return tag.substr(0, tag.size() - end.size());
    }
  }
  return tag;
}

void check_contents(Element type) {
  const auto family = family_of(type);
  if (family == "Aggregate") {
    type.allow("MemberList initialValue");
  } else if (family == "Array") {
    type.allow("arrayTypeRef numberOfDimensions DimensionList initialValue");
  } else if (is_among(family, "Integer Float")) {
    type.allow(in_any_scalar, "ValidRange ValidRangeSet validRangeAppliesToCalibrated");
  } else if (family == "Enumerated") {
    type.allow(in_any_scalar, "EnumerationList");
  } else if (family == "Boolean") {
    type.allow(in_any_scalar, "zeroStringValue oneStringValue");
  } else if (family == "String") {
    type.allow(in_any_scalar, "SizeRangeInCharacters restrictionPattern characterWidth");
  } else if (family == "Binary") {
    type.allow(in_any_scalar, "BinaryContextAlarmList");
  } else if (is_among(family, "AbsoluteTime RelativeTime")) {
    type.allow(
        "baseType initialValue UnitSet Encoding ReferenceTime DefaultAlarm ContextAlarmList");
  } else {
    type.fail(fmt::format("unknown kind of type {}", quoted(type.tag())));
  }
}

const Names::Named& definition_named(const Draft& draft, Element from, const char* attribute,
                                     bool is_argument) {
  const auto& own = is_argument ? draft.argument_types : draft.parameter_types;
  const auto* found = own.find(from, attribute);
  if (found == nullptr && is_argument) {
    found = draft.parameter_types.find(from, attribute);
  }
  return found != nullptr ? *found : own.get(from, attribute);
}

void trace_lineage(Draft& draft, DataType& type) {
  for (auto last = type.lineage.front();; type.lineage.push_back(last)) {
    const auto weight = last.weight();
    draft.spend(last, weight);
    type.weight += weight;
    check_contents(last);
    if (!last.has("baseType")) {
      return;
    }
    const bool is_argument = last.parent().tag() == "ArgumentTypeSet";
    const auto base = definition_named(draft, last, "baseType", is_argument).definition;
    if (family_of(base) != family_of(last)) {
      last.fail(fmt::format("the baseType of {} cannot be {}", last.tag(), quoted(base.tag())));
    }
    if (type.lineage.size() == mission::Database::max_depth) {
      type.lineage.front().fail(fmt::format("its base types form a loop, or are more than {}",
                                            mission::Database::max_depth));
    }
    last = base;
  }
}

std::string read_unit(Element set) {
  std::string all;
  for (const auto unit : set.children("Unit")) {
    if (unit.word("form", "calibrated") == "calibrated") {
      const auto factor = unit.word("factor", "1");
      const auto power = unit.real("power", 1);
      all += fmt::format("{}{}{}{}", all.empty() ? "" : " ",
                         parse_real(factor) == 1.0 ? "" : fmt::format("{} ", factor), unit.text(),
                         power == 1 ? "" : fmt::format("^{}", power));
    }
  }
  return all;
}

void read_labels(Draft& draft, DataType& type) {
  const auto list = type.child("EnumerationList");
  list.allow("Enumeration");
  std::vector<std::pair<Labels::Label, Element>> all;
  for (const auto each : list.children("Enumeration")) {
    each.allow("value maxValue label");
    const auto low = each.integer("value");
    all.push_back({{low, each.integer("maxValue", low), std::string(each.word("label"))}, each});
  }
  std::ranges::stable_sort(all, {}, [](const auto& each) { return each.first.low; });
  for (const auto& [label, where] : all) {
    type.labelled.emplace(label.text, std::pair(label.low, label.high));
    if (const auto added = type.pattern.labels.add(label); !added) {
      draft.note(where.mistake(added.error().message));
    }
  }
}

void read_words_of_flag(DataType& type) {
  type.pattern.kind = Parameter::Kind::flag;
  const auto zero = type.giving("zeroStringValue");
  const auto one = type.giving("oneStringValue");
  if (zero || one) {
    const std::array words{zero.word("zeroStringValue", "False"),
                           one.word("oneStringValue", "True")};
    for (const std::int64_t value : {0, 1}) {
      type.labelled.emplace(words[value], std::pair(value, value));
      or_throw(type.pattern.labels.add(value, std::string(words[value])));
    }
  }
}

void read_time(DataType& type) {
  auto& pattern = type.pattern;
  const auto holder = type.child("Encoding");
  const auto units = holder.word("units", "seconds");
  pattern.unit = units == "seconds"       ? "s"
                 : units == "picoSeconds" ? "ps"
                 : units == "days"        ? "d"
                                          : units;
  const auto scale = holder.real("scale", 1);
  const auto offset = holder.real("offset", 0);
  if (scale != 1 || offset != 0) {
    if (type.encoding.child("DefaultCalibrator") || type.encoding.child("ContextCalibratorList")) {
      holder.fail("give a time either a scale and an offset, or a calibrator");
    }
    auto scaled = pattern.encoding;
    scaled.scale = scale;
    scaled.offset = offset;
    pattern.encoding = checked_encoding(holder, scaled);
  }
  if (const auto since = type.child("ReferenceTime").child("Epoch OffsetFrom")) {
    pattern.description += fmt::format(
        "{}Since {}", pattern.description.empty() ? "" : ". ",
        since.tag() == "Epoch" ? since.text() : std::string(since.name("parameterRef")));
  }
}

/// What the raw value stands for.
void read_meaning(Draft& draft, DataType& type) {
  auto& pattern = type.pattern;
  const auto definition = type.lineage.front();
  const auto family = family_of(definition);
  if (is_among(family, "String Binary")) {
    if (definition.parent().tag() == "ArgumentTypeSet" &&
        (definition.has("restrictionPattern") || definition.child("SizeRangeInCharacters"))) {
      draft.note(
          definition.mistake("restrictionPattern and SizeRangeInCharacters are not checked"));
    }
    return;
  }
  const bool is_labelled = is_among(family, "Enumerated Boolean");
  if (pattern.kind != Parameter::Kind::number ||
      (is_labelled && type.encoding.tag() == "FloatDataEncoding")) {
    type.encoding.fail(fmt::format("{} with {} is not supported, so it has only a raw value",
                                   definition.tag(), type.encoding.tag()));
  }
  if (const auto calibrator = type.encoding.child("DefaultCalibrator")) {
    pattern.encoding = read_calibrator(calibrator, pattern.encoding);
  }
  const bool has_contexts = static_cast<bool>(type.encoding.child("ContextCalibratorList"));
  if (is_labelled && (!pattern.encoding.is_integer() || has_contexts)) {
    type.encoding.fail(fmt::format("{} with a calibrator is not supported", definition.tag()));
  }
  if (family == "Enumerated") {
    read_labels(draft, type);
  } else if (family == "Boolean") {
    read_words_of_flag(type);
  } else if (family.ends_with("Time")) {
    read_time(type);
  } else {
    read_valid_ranges(type.child("ValidRange ValidRangeSet"), has_contexts, pattern);
  }
}

void read_scalar(Draft& draft, DataType& type) {
  constexpr std::string_view encodings =
      "IntegerDataEncoding FloatDataEncoding BinaryDataEncoding StringDataEncoding";
  auto& pattern = type.pattern;
  const auto family = family_of(type.lineage.front());
  const auto of_time = type.child("Encoding");
  of_time.allow(encodings, "units scale offset");
  type.encoding = of_time ? of_time.child(encodings) : type.child(encodings);
  pattern.description = type.lineage.front().description();
  draft.attempt([&] { pattern.unit = read_unit(type.child("UnitSet")); });
  pattern.kind = family == "String"   ? Parameter::Kind::text
                 : family == "Binary" ? Parameter::Kind::blob
                                      : Parameter::Kind::number;
  if (type.encoding) {
    read_data_encoding(draft, type, is_among(family, "Enumerated Boolean"));
  } else {  // No packet has it, but it may be a constant.
    const bool is_whole = is_among(family, "Integer Enumerated Boolean");
    pattern.encoding = {is_whole ? Encoding::Kind::signed_integer : Encoding::Kind::floating, 64};
  }
  if (!type.is_opaque) {
    pattern.calibration_flaw = draft.attempt([&] { read_meaning(draft, type); });
  }
}

Number read_number(const Encoding& encoding, Element where, std::string_view text, bool is_raw) {
  if (const auto whole = parse_integer(text)) {
    return *whole;
  }
  const auto real = where.checked(parse_real(text), where.tag());
  if (!encoding.is_float() && (is_raw || encoding.is_plain()) && std::abs(real) >= 0x1p53) {
    where.fail(fmt::format("{} is beyond the whole numbers that are supported", quoted(text)));
  }
  return real;
}

}  // namespace

Element DataType::child(std::string_view tags) const {
  for (const auto each : lineage) {
    if (const auto found = each.child(tags)) {
      return found;
    }
  }
  return {};
}

Element DataType::giving(const char* attribute) const {
  const auto found = std::ranges::find_if(lineage, [&](auto each) { return each.has(attribute); });
  return found != lineage.end() ? *found : Element();
}

const DataType& type_named(Draft& draft, Element from, const char* attribute, bool is_argument) {
  const auto definition = definition_named(draft, from, attribute, is_argument).definition;
  const auto [found, is_new] = draft.types.try_emplace(definition.identity());
  auto& type = found->second;
  if (is_new) {
    type.lineage = {definition};
    type.flaw = draft.attempt([&] {
      trace_lineage(draft, type);
      if (family_of(definition) == "Aggregate") {
        definition.required("MemberList").allow("Member");
        type.form = DataType::Form::aggregate;
      } else if (family_of(definition) == "Array") {
        type.form = DataType::Form::array;
      } else {
        read_scalar(draft, type);
      }
    });
  }
  return type;
}

Literal read_literal(const DataType& type, Element where, std::string_view text, bool is_raw) {
  const auto& pattern = type.pattern;
  if (type.is_opaque || (pattern.calibration_flaw && !is_raw)) {
    throw Mistake(*pattern.calibration_flaw);
  }
  if (pattern.kind == Parameter::Kind::text) {
    return {std::string(text), is_raw};
  }
  if (pattern.kind == Parameter::Kind::blob) {
    return {read_bytes(where, text), is_raw};
  }
  const bool is_flag = pattern.kind == Parameter::Kind::flag;
  if (!is_raw && (is_flag || !type.labelled.empty())) {
    if (const auto label = type.labelled.lower_bound(text);
        label != type.labelled.end() && label->first == text) {
      return {Number(label->second.first), true};
    }
    if (const auto truth = parse_boolean(text); is_flag && truth) {
      return {Number(std::int64_t{*truth ? 1 : 0}), true};
    }
    const auto number = parse_integer(text);
    if (!number) {
      where.fail(fmt::format("the type {} has no label {}", quoted(type.lineage.front().name()),
                             quoted(text)));
    }
    return {Number(*number), true};
  }
  return {read_number(pattern.encoding, where, text, is_raw), is_raw};
}

}  // namespace orrery::xtce
