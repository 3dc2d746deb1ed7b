#include "orrery/xtce/entries.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/xtce/criteria.hpp"
#include "orrery/xtce/data_encoding.hpp"

namespace orrery::xtce {
namespace {

using mission::Amount;
using mission::Entry;

constexpr std::string_view in_any_entry =
    "LocationInContainerInBits RepeatEntry IncludeCondition TimeAssociation";
constexpr std::string_view supported_entries =
    "ParameterRefEntry ArrayParameterRefEntry ArgumentRefEntry ArrayArgumentRefEntry "
    "ContainerRefEntry FixedValueEntry";
constexpr std::string_view unsupported_entries =
    "ParameterSegmentRefEntry ContainerSegmentRefEntry StreamSegmentEntry "
    "IndirectParameterRefEntry";
constexpr std::int64_t packet_bits = 8 * mission::Database::max_packet_size;

bool is_plain_entry(const Entry& entry) {
  return entry.origin == Entry::Origin::previous_entry && entry.offset.constant == 0 &&
         !entry.offset.value && !entry.count && entry.condition.empty();
}

/// A group that is only a sequence is written out.
void append_entry(Entry::Group& entries, Entry entry) {
  if (auto* group = std::get_if<Entry::Group>(&entry.what);
      group != nullptr && is_plain_entry(entry)) {
    std::ranges::move(*group, std::back_inserter(entries));
  } else {
    entries.push_back(std::move(entry));
  }
}

/// The most times that its fixed counts make anything in it occur.
std::int64_t occurrences_in(const Entry& entry) {
  std::int64_t most = 1;
  if (const auto* group = std::get_if<Entry::Group>(&entry.what)) {
    for (const auto& part : *group) {
      most = std::max(most, occurrences_in(part));
    }
  }
  return entry.count && !entry.count->value ? most * entry.count->constant : most;
}

Entry repeated_entry(Entry entry, const Amount& count, Element where) {
  if (entry.count) {
    Entry::Group inner;
    inner.push_back(std::move(entry));
    entry = {std::move(inner)};
  }
  entry.count = count;
  if (!count.value && (count.constant < 0 || occurrences_in(entry) > packet_bits)) {
    where.fail(fmt::format("a count, times those inside it, is 0 to {}", packet_bits));
  }
  return entry;
}

Amount read_dimension(Draft& draft, Element dimension, const Scope& scope, bool must_be_whole) {
  if (dimension.tag() == "Size") {  // As the drafts of XTCE 1.2 had it.
    return read_amount(draft, dimension, scope);
  }
  dimension.allow("StartingIndex EndingIndex");
  const auto first = read_amount(draft, dimension.required("StartingIndex"), scope);
  if (first.value || (must_be_whole && first.constant != 0)) {
    dimension.fail("an entry for a part of an array is not supported");
  }
  auto count = read_amount(draft, dimension.required("EndingIndex"), scope);
  count.constant += 1 - first.constant;
  return count;
}

/// `sizes` is the DimensionList of an entry, which takes the place of the type's.
Entry place_variable(Draft& draft, const Variable& variable, Element entry, Element sizes,
                     const Scope& scope) {
  if (variable.flaw) {
    throw Mistake(*variable.flaw);
  }
  const auto& type = *variable.type;
  const auto definition = type.lineage.front();
  if (sizes && type.form != DataType::Form::array) {
    sizes.fail(fmt::format("{} is no array", quoted(variable.name)));
  }
  if (type.form == DataType::Form::scalar) {
    if (!type.encoding) {
      definition.fail(fmt::format(
          "the type {} does not say how it lies in a packet; give it a data encoding, such as "
          "IntegerDataEncoding",
          quoted(definition.name())));
    }
    return {*variable.id};
  }
  if (type.form == DataType::Form::aggregate) {
    Entry::Group members;
    for (const auto* member : variable.parts) {
      append_entry(members, place_variable(draft, *member, entry, {}, scope));
    }
    return {std::move(members)};
  }
  draft.spend(entry, type.weight);
  const auto own = type.child("DimensionList");
  const auto list = sizes ? sizes : own;
  list.allow("Dimension Size");
  auto dimensions = list.children("Dimension Size");
  constexpr std::int64_t max_dimensions = 8;
  const auto count = std::ssize(dimensions);
  if (count < 1 || count > max_dimensions ||
      count != definition.integer("numberOfDimensions", count)) {
    entry.fail(
        fmt::format("the array {} needs a size for each of its dimensions, which are 1 to {}",
                    quoted(variable.name), max_dimensions));
  }
  auto array = place_variable(draft, *variable.parts.front(), entry, {}, scope);
  std::ranges::reverse(dimensions);
  for (const auto dimension : dimensions) {
    const auto size =
        read_dimension(draft, dimension, {scope.command, &variable, scope.direction}, sizes && own);
    array = repeated_entry(std::move(array), size, dimension);
  }
  return array;
}

Entry read_fixed_value(Element entry) {
  entry.allow(in_any_entry, "binaryValue sizeInBits");
  auto bytes = read_bytes(entry, entry.word("binaryValue"));
  const auto bits = entry.integer("sizeInBits", 8 * std::ssize(bytes));
  if (bits < 1 || bits > packet_bits) {
    entry.fail(fmt::format("a fixed value has 1 to {} bits", packet_bits));
  }
  bytes.insert(0, std::max<std::int64_t>((bits + 7) / 8 - std::ssize(bytes), 0), '\0');
  return {Entry::Constant{std::move(bytes), static_cast<std::size_t>(bits)}};
}

/// Zero unless it is one value of a fixed size.
std::int64_t fixed_bits_of(const mission::Database& database, const Entry& entry) {
  const auto* id = std::get_if<mission::ParameterId>(&entry.what);
  if (id == nullptr || entry.count) {
    return 0;
  }
  const auto& parameter = database[*id];
  const auto size = parameter.extent.bits.value_or(Amount{});
  return parameter.kind <= mission::Parameter::Kind::flag ? parameter.encoding.width
         : size.value                                     ? 0
                                                          : size.constant;
}

void read_location(Draft& draft, Element location, const Scope& scope, Entry& entry) {
  const auto origin = location.word("referenceLocation", "previousEntry");
  entry.offset = read_amount(draft, location, scope, "referenceLocation");
  if (origin == "previousEntry") {
    return;
  }
  if (!is_among(origin, "containerStart containerEnd")) {
    location.fail(fmt::format("the referenceLocation {} is not supported", quoted(origin)));
  }
  if (!entry.offset.value && entry.offset.constant < 0) {
    location.fail("this location is outside its container");
  }
  if (origin == "containerStart") {
    entry.origin = Entry::Origin::container_start;
    return;
  }
  // The schema counts back to the end of the entry. xtcetools and its files count to its start.
  if (entry.offset.value || (entry.offset.constant != 0 &&
                             entry.offset.constant != fixed_bits_of(draft.database, entry))) {
    location.fail(
        "programs differ on where this is; containerEnd is supported for the last value, with 0");
  }
  if (entry.offset.constant != 0) {
    draft.note(location.mistake(
        "programs differ on where this is, and it is taken as the last value; write 0 for that"));
  }
  entry.origin = Entry::Origin::packet_end;
}

Entry read_entry(Draft& draft, Element element, const Scope& scope, const Inclusion& include) {
  Entry entry;
  if (const auto* variable = variable_of_entry(draft, element, scope.command)) {
    element.allow(in_any_entry,
                  "parameterRef argumentRef DimensionList lastEntryForThisArrayInstance");
    entry = place_variable(draft, *variable, element, element.child("DimensionList"), scope);
  } else if (element.tag() == "ContainerRefEntry") {
    element.allow(in_any_entry, "containerRef");
    entry = include(element);
  } else if (element.tag() == "FixedValueEntry") {
    entry = read_fixed_value(element);
    draft.spend(element, std::get<Entry::Constant>(entry.what).bytes.size());
  } else if (is_among(element.tag(), unsupported_entries)) {
    throw element.unsupported();
  } else {
    element.fail(fmt::format("unknown kind of entry {}", quoted(element.tag())));
  }
  if (const auto repeat = element.child("RepeatEntry")) {
    repeat.allow("Count Offset");
    entry = repeated_entry(std::move(entry), read_amount(draft, repeat.required("Count"), scope),
                           repeat);
    if (const auto gap = repeat.child("Offset")) {
      entry.gap = read_amount(draft, gap, scope);
    }
  }
  if (const auto location = element.child("LocationInContainerInBits")) {
    read_location(draft, location, scope, entry);
  }
  return entry;
}

}  // namespace

Variable* variable_of_entry(Draft& draft, Element entry, const Command* command) {
  if (is_among(entry.tag(), "ParameterRefEntry ArrayParameterRefEntry")) {
    return &draft.variables[draft.parameters.get(entry, "parameterRef").index];
  }
  if (is_among(entry.tag(), "ArgumentRefEntry ArrayArgumentRefEntry")) {
    // In XTCE 1.1, an array of arguments has a parameterRef.
    return &get_argument(draft, entry, entry.has("parameterRef") ? "parameterRef" : "argumentRef",
                         command);
  }
  return nullptr;
}

Entry::Group read_entries(Draft& draft, Element list, const Scope& scope,
                          const Inclusion& include) {
  Entry::Group entries;
  const auto stray = draft.attempt([&] { list.allow(supported_entries, unsupported_entries); });
  for (const auto element : list.children()) {
    // Text may stand for entries, anywhere. An unknown element blocks only what follows it.
    if (stray && (stray->place == list.place() || stray->place == element.place())) {
      break;
    }
    Entry entry;
    mission::Criteria condition;
    const auto flaw = draft.attempt([&] {
      if (const auto holder = element.child("IncludeCondition")) {
        condition = read_criteria(draft, holder, scope);
      }
      entry = read_entry(draft, element, scope, include);
    });
    if (flaw) {
      entry = {*flaw};
    }
    entry.condition = std::move(condition);
    append_entry(entries, std::move(entry));
  }
  if (stray) {
    entries.push_back({*stray});
  }
  return entries;
}

}  // namespace orrery::xtce
