#include "orrery/xtce/writing.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <fmt/format.h>

#include "orrery/mission/contents.hpp"
#include "orrery/xtce/reader.hpp"

namespace orrery::xtce::writing {
namespace {

using mission::Criteria;

/// In the order of Comparison::Operator.
constexpr std::array<std::string_view, 6> relations{"==", "!=", "<", "<=", ">", ">="};

/// The schema wants two operands or more, and no AND directly in an AND. Empty criteria hold.
Criteria alternating(const Criteria& criteria) {
  Criteria flat{criteria.comparisons, {}, criteria.is_any};
  for (const auto& nested : criteria.parts) {
    auto part = alternating(nested);
    if (part.empty() && flat.is_any) {
      return {};
    }
    if (part.is_any == flat.is_any || part.comparisons.size() + part.parts.size() <= 1) {
      std::ranges::move(part.comparisons, std::back_inserter(flat.comparisons));
      std::ranges::move(part.parts, std::back_inserter(flat.parts));
    } else {
      flat.parts.push_back(std::move(part));
    }
  }
  return flat.comparisons.empty() && flat.parts.size() == 1 ? flat.parts.front() : flat;
}

class CriteriaWriter {
 public:
  CriteriaWriter(const mission::Database& database, const NameOf& name_of)
      : database_(database), name_of_(name_of) {}

  void write(Xml holder, const Criteria& criteria) const {
    const auto& comparisons = criteria.comparisons;
    const auto has_value = [](const auto& each) { return each.right.index() == 0; };
    if (!criteria.parts.empty() || (criteria.is_any && comparisons.size() > 1) ||
        !std::ranges::all_of(comparisons, has_value)) {
      return write_expression(add(holder, "BooleanExpression"), criteria);
    }
    const auto list = comparisons.size() > 1 ? add(holder, "ComparisonList") : holder;
    for (const auto& comparison : comparisons) {
      set(refer(list, "Comparison", comparison.left), "comparisonOperator",
          relations[index_of(comparison.relation)], "value", value_of(comparison));
    }
  }

 private:
  void write_expression(Xml parent, const Criteria& criteria) const {
    if (criteria.comparisons.size() + criteria.parts.size() > 1) {
      parent = add(parent, criteria.is_any ? "ORedConditions" : "ANDedConditions");
    }
    for (const auto& comparison : criteria.comparisons) {
      const auto condition = add(parent, "Condition");
      refer(condition, "ParameterInstanceRef", comparison.left);
      add_text(condition, "ComparisonOperator", relations[index_of(comparison.relation)]);
      if (const auto* other = std::get_if<mission::Reference>(&comparison.right)) {
        refer(condition, "ParameterInstanceRef", *other);
      } else {
        add_text(condition, "Value", value_of(comparison));
      }
    }
    for (const auto& part : criteria.parts) {
      write_expression(parent, part);
    }
  }

  /// In XTCE, the value of a parameter with labels is the label. Here it is the number.
  Xml refer(Xml parent, const char* tag, const mission::Reference& reference) const {
    const auto& parameter = database_[reference.parameter];
    const bool has_words =
        !parameter.labels.empty() || parameter.kind == mission::Parameter::Kind::flag;
    const bool is_raw = reference.is_raw || (has_words && parameter.encoding.is_plain());
    return add(parent, tag, "parameterRef", name_of_(reference), "useCalibratedValue", !is_raw);
  }

  [[nodiscard]] std::string value_of(const mission::Comparison& comparison) const {
    return spell(database_[comparison.left.parameter], std::get<mission::Datum>(comparison.right));
  }

  const mission::Database& database_;
  const NameOf& name_of_;
};

}  // namespace

void add_text(Xml parent, const char* tag, std::string_view text) {
  parent.append_child(tag).text() = printable(text).c_str();
}

std::string text_of(Xml element) {
  std::ostringstream text;
  element.print(text, "", pugi::format_raw);
  return std::move(text).str();
}

std::string NameSet::claim(const std::string& name) {
  auto legal = name.empty() ? "unnamed" : name;
  std::ranges::replace_if(
      legal, [](unsigned char each) { return each > 127 || (!std::isalnum(each) && each != '-'); },
      '_');
  auto chosen = legal;
  while ((chosen != name && reserved_.contains(chosen)) || !claimed_.insert(chosen).second) {
    chosen = fmt::format("{}_{}", legal, ++clashes_[legal] + 1);
  }
  return chosen;
}

void describe(Xml element, const std::string& name, const std::string& own_name,
              const std::string& description) {
  set(element, "name", name);
  if (!description.empty()) {
    auto line = description;
    std::ranges::replace_if(
        line, [](unsigned char each) { return each < ' '; }, ' ');
    set(element, "shortDescription", line);
  }
  if (name != own_name) {
    add(add(element, "AliasSet"), "Alias", "nameSpace", "Orrery", "alias", own_name);
  }
}

void write_criteria(Xml holder, const Criteria& criteria, const mission::Database& database,
                    const NameOf& name_of) {
  if (const auto flat = alternating(criteria); flat.empty()) {
    holder.parent().remove_child(holder);
  } else {
    CriteriaWriter(database, name_of).write(holder, flat);
  }
}

void write_amount(Xml holder, const mission::Amount& amount, mission::Direction direction,
                  const NameOf& name_of) {
  if (!amount.value) {
    return add_text(holder, "FixedValue", std::to_string(amount.constant));
  }
  if (amount.slope != std::trunc(amount.slope)) {
    throw Unwritable{"Yamcs multiplies a size or a count only by a whole number"};
  }
  const bool is_argument = direction == mission::Direction::telecommand;
  const auto dynamic = add(holder, "DynamicValue");
  add(dynamic, is_argument ? "ArgumentInstanceRef" : "ParameterInstanceRef",
      is_argument ? "argumentRef" : "parameterRef", name_of(*amount.value), "useCalibratedValue",
      is_argument || !amount.value->is_raw);
  if (amount.slope != 1 || amount.constant != 0) {
    add(dynamic, "LinearAdjustment", "slope", amount.slope, "intercept", amount.constant);
  }
}

void write_location(Xml entry, mission::Entry::Origin origin, const mission::Amount& offset) {
  using enum mission::Entry::Origin;
  if (origin == packet_end) {
    throw Unwritable{"Yamcs does not place a value from the end of a packet"};
  }
  if (offset.value) {
    throw Unwritable{"Yamcs does not take the place of a value from another value"};
  }
  if (origin != previous_entry || offset.constant != 0) {
    add_text(add(entry, "LocationInContainerInBits", "referenceLocation",
                 origin == previous_entry ? "previousEntry" : "containerStart"),
             "FixedValue", std::to_string(offset.constant));
  }
}

void write_kind_of_header(Xml container, const mission::Database& database,
                          mission::ContainerId id) {
  if (const auto said = mission::said_to_be_space_packet(database, id)) {
    const auto last =
        container.child(container.child("AliasSet").empty() ? "LongDescription" : "AliasSet");
    const auto set = last.empty() ? container.prepend_child("AncillaryDataSet")
                                  : container.insert_child_after("AncillaryDataSet", last);
    add(set, "AncillaryData", "name", space_packets_key).text() = *said;
  }
}

void write_crc(Xml container) {
  const auto encoding = add(container, "BinaryEncoding");
  const auto check = add(add(encoding, "ErrorDetectCorrect"), "CRC", "width", 16);
  add_text(check, "Polynomial", "1021");
  add_text(check, "InitRemainder", "FFFF");
  add_text(add(encoding, "SizeInBits"), "FixedValue", "-1");  // The schema demands a size.
}

std::string spell(const mission::Parameter& parameter, const mission::Datum& value) {
  if (const auto* number = std::get_if<Number>(&value)) {
    const auto [whole, fits] = integer_of(*number);
    return fits && static_cast<double>(whole) == real_of(*number) ? std::to_string(whole)
                                                                  : format_real(real_of(*number));
  }
  const auto& bytes = std::get<std::string>(value);
  if (parameter.kind == mission::Parameter::Kind::blob) {
    return fmt::format("{:02X}",
                       fmt::join(std::vector<std::uint8_t>(bytes.begin(), bytes.end()), ""));
  }
  if (printable(bytes) != bytes) {
    throw Unwritable{"XML cannot hold the text " + quoted(bytes)};
  }
  return bytes;
}

}  // namespace orrery::xtce::writing
