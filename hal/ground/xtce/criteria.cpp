#include "orrery/xtce/criteria.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::xtce {
namespace {

using mission::Comparison;
using mission::Criteria;
using Relation = Comparison::Operator;

constexpr std::string_view instance_tags = "ParameterInstanceRef ArgumentInstanceRef";
constexpr std::string_view condition_tags = "Condition ANDedConditions ORedConditions";
constexpr std::int64_t max_amount = std::int64_t{1} << 32U;

// In the order of Comparison::Operator.
constexpr std::array<std::string_view, 6> relation_signs{"==", "!=", "<", "<=", ">", ">="};
constexpr std::array<Relation, 6> opposite_relations{Relation::unequal,  Relation::equal,
                                                     Relation::at_least, Relation::greater,
                                                     Relation::at_most,  Relation::less};

Relation read_relation(Element where, std::string_view sign) {
  const auto* found = std::ranges::find(relation_signs, trimmed(sign));
  if (found == relation_signs.end()) {
    where.fail(fmt::format("a comparison is ==, !=, <, <=, > or >=, not {}", quoted(sign)));
  }
  return static_cast<Relation>(found - relation_signs.begin());
}

void join(Criteria& whole, Criteria part) {
  if (part.is_any == whole.is_any || (part.comparisons.size() == 1 && part.parts.empty())) {
    std::ranges::move(part.comparisons, std::back_inserter(whole.comparisons));
    std::ranges::move(part.parts, std::back_inserter(whole.parts));
  } else {
    whole.parts.push_back(std::move(part));
  }
}

/// A ParameterInstanceRef, an ArgumentInstanceRef, or a Comparison that is one itself.
struct Instance {
  Element element;
  const Variable* variable;
  mission::Reference reference;
};

Variable& referent(Draft& draft, Element element, const Scope& scope) {
  const char* attribute = element.has("argumentRef") ? "argumentRef" : "parameterRef";
  const auto name = element.name(attribute);
  const auto& names = scope.command != nullptr ? draft.arguments : draft.parameters;
  for (const auto* inner = scope.variable; inner != nullptr && inner->whole != nullptr;
       inner = inner->whole) {
    if (const auto* member = names.at(fmt::format("{}.{}", inner->whole->path, name))) {
      return draft.variables[member->index];
    }
  }
  if (element.has("argumentRef")) {
    return get_argument(draft, element, attribute, scope.command);
  }
  // XTCE 1.1 has no other way to refer to an argument.
  auto* argument = find_argument(draft, name, scope.command);
  return argument != nullptr && draft.parameters.find(element, attribute) == nullptr
             ? *argument
             : draft.variables[draft.parameters.get(element, attribute).index];
}

Instance read_instance(Draft& draft, Element element, const Scope& scope,
                       std::string_view also = {}) {
  element.allow("parameterRef argumentRef instance useCalibratedValue", also);
  if (element.integer("instance", 0) != 0) {
    element.fail("only the latest value of a parameter is supported, which is instance 0");
  }
  auto& variable = referent(draft, element, scope);
  variable.is_referred_to = true;
  const Instance instance{
      element, &variable, {id_of(variable, element), !element.flag("useCalibratedValue", true)}};
  const auto& parameter = draft[instance.reference.parameter];
  if (parameter.calibration_flaw && (variable.type->is_opaque || !instance.reference.is_raw)) {
    throw Mistake(*parameter.calibration_flaw);
  }
  const auto& carried = variable.is_carried;
  if (variable.command != nullptr ||
      (scope.direction ? carried[index_of(*scope.direction)] : carried[0] || carried[1])) {
    return instance;
  }
  const auto source = variable.definition.child("ParameterProperties").word("dataSource", "");
  if (!is_among(source, "constant local") || !parameter.initial) {
    const auto lack = element.mistake(fmt::format(
        "{} has no value: no {} has it, and it is no constant with an initialValue of its own",
        quoted(variable.name),
        scope.direction == mission::Direction::telecommand ? "command" : "packet"));
    if (source != "constant") {
      throw Mistake(lack);
    }
    draft.note({lack.place, lack.message + "; a comparison with it does not hold"});
  }
  return instance;
}

/// A label may stand for several values, and for ranges of them.
Criteria has_label(Draft& draft, const Instance& left, std::string_view label) {
  const mission::Reference raw{left.reference.parameter, true};
  Criteria any{.is_any = true};
  const auto [first, last] = left.variable->type->labelled.equal_range(label);
  for (auto each = first; each != last; ++each) {
    draft.spend(left.element, 2 * sizeof(Comparison));
    const auto [low, high] = each->second;
    join(any, low == high ? Criteria{{{raw, Relation::equal, Number(low)}}}
                          : Criteria{{{raw, Relation::at_least, Number(low)},
                                      {raw, Relation::at_most, Number(high)}}});
  }
  return any;
}

Criteria compare_with_text(Draft& draft, const Instance& left, Relation relation,
                           std::string_view text, const Scope& scope) {
  const auto& type = *left.variable->type;
  const auto right = read_literal(type, left.element, text, left.reference.is_raw);
  if (!left.reference.is_raw && relation <= Relation::unequal) {
    std::optional<Criteria> equal;
    if (type.pattern.kind != mission::Parameter::Kind::flag) {
      if (type.labelled.contains(text)) {
        equal = has_label(draft, left, text);
      }
    } else if (type.pattern.encoding.width > 1 && right.datum == mission::Datum(std::int64_t{1}) &&
               scope.direction != mission::Direction::telecommand) {
      equal = Criteria{{{{left.reference.parameter, true}, Relation::unequal, std::int64_t{0}}}};
    }
    if (equal) {
      return relation == Relation::equal ? *equal : negation_of(*equal);
    }
  }
  if (const auto [first, last] = type.labelled.equal_range(text);
      !left.reference.is_raw && relation > Relation::unequal && first != last &&
      (std::next(first) != last || first->second.first != first->second.second)) {
    left.element.fail(
        fmt::format("{} stands for several values, so only == and != can be used", quoted(text)));
  }
  return {{{{left.reference.parameter, right.is_raw}, relation, right.datum}}};
}

Criteria read_condition(Draft& draft, Element condition, const Scope& scope) {
  if (condition.tag() != "Condition") {
    condition.allow(condition_tags);
    Criteria all{.is_any = condition.tag() == "ORedConditions"};
    const auto parts = condition.children(condition_tags);
    if (parts.empty()) {
      condition.fail(fmt::format("{} needs a Condition", condition.tag()));
    }
    for (const auto part : parts) {
      join(all, read_condition(draft, part, scope));
    }
    return all;
  }
  condition.allow("ComparisonOperator Value", instance_tags);
  const auto sign = condition.required("ComparisonOperator");
  const auto relation = read_relation(sign, sign.text());
  const auto sides = condition.children(instance_tags);
  const auto value = condition.child("Value");
  if (sides.size() != (value ? 1U : 2U)) {
    condition.fail("a Condition compares a parameter with a Value, or with one other parameter");
  }
  const auto left = read_instance(draft, sides.front(), scope);
  if (value) {
    return compare_with_text(draft, left, relation, value.text(), scope);
  }
  const auto right = read_instance(draft, sides.back(), scope);
  const auto& one = draft[left.reference.parameter];
  const auto& other = draft[right.reference.parameter];
  const auto is_number = [](const auto& each) {
    return each.kind <= mission::Parameter::Kind::flag;
  };
  const bool are_raw = left.reference.is_raw && right.reference.is_raw;
  if (is_number(one) != is_number(other) ||
      (!are_raw && left.variable->type != right.variable->type && one.labels != other.labels)) {
    condition.fail(
        "these two cannot be compared: they are of different kinds, or have other labels");
  }
  return {{{left.reference, relation, right.reference}}};
}

std::int64_t checked_amount(Element where, double amount) {
  if (amount != std::trunc(amount) || std::abs(amount) > max_amount) {
    where.fail(
        fmt::format("expected a whole number from -{0} to {0}, not {1}", max_amount, amount));
  }
  return static_cast<std::int64_t>(amount);
}

}  // namespace

Criteria read_comparison(Draft& draft, Element comparison, const Scope& scope) {
  constexpr std::string_view own = "value comparisonOperator";
  const auto inner = comparison.child(instance_tags);
  if (inner) {
    comparison.allow(own, instance_tags);
  }
  const auto left =
      inner ? read_instance(draft, inner, scope) : read_instance(draft, comparison, scope, own);
  return compare_with_text(draft, left,
                           read_relation(comparison, comparison.word("comparisonOperator", "==")),
                           comparison.word("value"), scope);
}

Criteria read_criteria(Draft& draft, Element holder, const Scope& scope) {
  constexpr std::string_view forms = "Comparison ComparisonList BooleanExpression";
  constexpr std::string_view others = "CustomAlgorithm NextContainer";
  holder.allow(forms, others);
  if (const auto other = holder.children(others); !other.empty()) {
    throw other.front().unsupported();
  }
  const auto form = holder.required(forms);
  Criteria all;
  if (form.tag() == "Comparison") {
    join(all, read_comparison(draft, form, scope));
  } else if (form.tag() == "ComparisonList") {
    form.allow("Comparison");
    if (form.children("Comparison").empty()) {
      form.fail("ComparisonList needs a Comparison");
    }
    for (const auto comparison : form.children("Comparison")) {
      join(all, read_comparison(draft, comparison, scope));
    }
  } else {
    form.allow(condition_tags);
    join(all, read_condition(draft, form.required(condition_tags), scope));
  }
  return all;
}

mission::Amount read_amount(Draft& draft, Element holder, const Scope& scope,
                            std::string_view also) {
  constexpr std::string_view forms = "FixedValue DynamicValue DiscreteLookupList";
  holder.allow(forms, also);
  const auto form = holder.required(forms);
  if (form.tag() == "FixedValue") {
    return {checked_amount(form, form.checked(parse_real(form.text()), form.tag()))};
  }
  if (form.tag() != "DynamicValue") {
    throw form.unsupported();
  }
  form.allow("LinearAdjustment", instance_tags);
  const auto instance = read_instance(draft, form.required(instance_tags), scope);
  const auto adjustment = form.child("LinearAdjustment");
  adjustment.allow("slope intercept");
  const auto slope = adjustment.real("slope", 1);
  const auto intercept = adjustment.real("intercept", 0);
  if (!std::isfinite(slope)) {
    adjustment.fail("a slope is a finite number");
  }
  if (draft[instance.reference.parameter].kind > mission::Parameter::Kind::flag) {
    instance.element.fail(fmt::format("{} gives no number", quoted(instance.variable->name)));
  }
  return {checked_amount(form, intercept), instance.reference, slope};
}

Variable* find_argument(Draft& draft, std::string_view name, const Command* command) {
  std::string dotted(name);
  std::ranges::replace(dotted, '/', '.');
  for (; command != nullptr; command = command->base) {
    if (const auto* found = draft.arguments.at(command->path + "/" + dotted)) {
      return &draft.variables[found->index];
    }
  }
  return nullptr;
}

Variable& get_argument(Draft& draft, Element from, const char* attribute, const Command* command) {
  auto* found = find_argument(draft, from.name(attribute), command);
  if (found == nullptr) {
    from.fail(fmt::format("there is no argument {}{}", quoted(from.name(attribute)),
                          command != nullptr
                              ? fmt::format(" in {} or its bases", quoted(command->path))
                              : " outside a MetaCommand"));
  }
  return *found;
}

mission::ParameterId id_of(const Variable& variable, Element from) {
  if (variable.flaw) {
    throw Mistake(*variable.flaw);
  }
  if (!variable.id) {
    from.fail(fmt::format("{} is an aggregate or an array; only a single value is supported here",
                          quoted(variable.name)));
  }
  return *variable.id;
}

Criteria negation_of(Criteria criteria) {
  criteria.is_any = !criteria.is_any;
  for (auto& comparison : criteria.comparisons) {
    comparison.relation = opposite_relations[index_of(comparison.relation)];
  }
  for (auto& part : criteria.parts) {
    part = negation_of(std::move(part));
  }
  return criteria;
}

std::size_t size_of(const Criteria& criteria) {
  auto size = sizeof(Criteria) + criteria.comparisons.size() * sizeof(Comparison);
  for (const auto& part : criteria.parts) {
    size += size_of(part);
  }
  return size;
}

}  // namespace orrery::xtce
