#include "orrery/xtce/variables.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/xtce/calibrators.hpp"
#include "orrery/xtce/criteria.hpp"
#include "orrery/xtce/data_encoding.hpp"
#include "orrery/xtce/ranges.hpp"

namespace orrery::xtce {
namespace {

constexpr std::size_t max_type_depth = 12;

/// For a Parameter, an Argument, a Member, or the array type that stands for its item.
const DataType& type_of_variable(Draft& draft, Element definition, bool is_argument) {
  const auto tag = definition.tag();
  const char* attribute = tag == "Parameter"  ? "parameterTypeRef"
                          : tag == "Argument" ? "argumentTypeRef"
                          : tag == "Member"   ? "typeRef"
                                              : nullptr;
  if (attribute != nullptr) {
    definition.allow(attribute, "initialValue ParameterProperties");
  }
  return type_named(draft, definition, attribute != nullptr ? attribute : "arrayTypeRef",
                    is_argument);
}

std::vector<Element> parts_of_type(const DataType& type) {
  if (type.flaw || type.form == DataType::Form::scalar) {
    return {};
  }
  return type.form == DataType::Form::array ? type.lineage
                                            : type.child("MemberList").children("Member");
}

/// Works out how many parameters there will be, in a time that the size of the file bounds.
class Census {
 public:
  explicit Census(Draft& draft) : draft_(draft) {}

  void add(Element definition, bool is_argument) {
    total_ += count(definition, is_argument, 0);
    if (total_ > mission::Database::max_parameters) {
      throw Refusal{definition.mistake(
          fmt::format("a database has at most {} parameters, arguments and members of them",
                      mission::Database::max_parameters))};
    }
  }

  [[nodiscard]] std::size_t total() const { return total_; }

 private:
  std::size_t count(Element definition, bool is_argument, std::size_t depth) {
    const DataType* type = nullptr;
    draft_.attempt([&] { type = &type_of_variable(draft_, definition, is_argument); });
    if (type == nullptr || type->form == DataType::Form::scalar || depth == max_type_depth) {
      return 1;
    }
    if (const auto [known, is_new] = counts_.try_emplace(type, 1); !is_new) {
      return known->second;
    }
    std::size_t sum = 0;
    for (const auto part : parts_of_type(*type)) {
      sum = std::min(sum + count(part, is_argument, depth + 1),
                     mission::Database::max_parameters + 1);
    }
    return counts_[type] = sum;
  }

  Draft& draft_;
  std::unordered_map<const DataType*, std::size_t> counts_;
  std::size_t total_ = 0;
};

void check_nesting(const Variable& variable) {
  std::size_t depth = 0;
  for (const auto* outer = variable.whole; outer != nullptr; outer = outer->whole) {
    if (outer->type == variable.type) {
      variable.definition.fail("this makes a type a part of itself");
    }
    ++depth;
  }
  if (depth == max_type_depth && variable.type->form != DataType::Form::scalar) {
    variable.definition.fail(
        fmt::format("aggregates and arrays nest at most {} deep", max_type_depth));
  }
}

void read_initial(const Variable& variable, mission::Parameter& parameter) {
  for (const auto* outer = variable.whole; outer != nullptr; outer = outer->whole) {
    for (const auto giver : {outer->definition, outer->type->lineage.front()}) {
      if (giver.has("initialValue")) {
        giver.fail("the initialValue of an aggregate or an array is not supported");
      }
    }
  }
  // As in xtcetools, the type's default is only for what a packet can carry.
  const auto giver = variable.definition.has("initialValue") || !variable.type->encoding
                         ? variable.definition
                         : variable.type->giving("initialValue");
  if (giver.has("initialValue")) {
    auto initial = read_literal(*variable.type, giver, giver.word("initialValue"), false);
    parameter.initial = std::move(initial.datum);
    parameter.is_initial_raw = initial.is_raw;
  }
}

void add_parameter(Draft& draft, Variable& variable) {
  mission::Parameter parameter;
  if (variable.flaw) {
    parameter.calibration_flaw = variable.flaw;
  } else {
    parameter = variable.type->pattern;
    draft.attempt([&] { read_initial(variable, parameter); });
  }
  parameter.name = variable.name;
  parameter.path = variable.path;
  const bool is_item = variable.whole != nullptr && variable.whole->path == variable.path;
  const auto definition = is_item ? variable.whole->definition : variable.definition;
  parameter.place = definition.place();
  if (auto description = definition.description(); !description.empty()) {
    parameter.description = std::move(description);
  }
  draft.spend(definition, sizeof(parameter) + parameter.description.size());
  variable.id = draft.database.add(std::move(parameter));
}

/// Null if that name is taken.
Variable* declare(Draft& draft, Variable made) {
  const bool is_argument = made.command != nullptr;
  const bool is_item = made.whole != nullptr && made.whole->type->form == DataType::Form::array;
  auto& names = is_argument ? draft.arguments : draft.parameters;
  if (!is_item && !names.add(made.path, made.definition, draft.variables.size())) {
    return nullptr;
  }
  auto& variable = draft.variables.emplace_back(std::move(made));
  const auto definition = variable.definition;
  draft.spend(definition, sizeof(Variable) + 4 * variable.path.size());
  variable.flaw = draft.attempt([&] {
    variable.type = &type_of_variable(draft, definition, is_argument);
    draft.spend(definition, variable.type->weight);
    if (variable.type->flaw) {
      throw Mistake(*variable.type->flaw);
    }
    check_nesting(variable);
    for (const auto part : parts_of_type(*variable.type)) {
      const auto suffix = part.tag() == "Member" ? fmt::format(".{}", part.name()) : "";
      auto* inner = declare(draft, {part, variable.name + suffix, variable.path + suffix,
                                    variable.command, &variable});
      if (inner == nullptr) {
        part.fail(fmt::format("there is a member {} already", quoted(part.name())));
      }
      variable.parts.push_back(inner);
      variable.entries += inner->entries;
    }
  });
  if (variable.flaw || variable.type->form == DataType::Form::scalar) {
    add_parameter(draft, variable);
  }
  return &variable;
}

std::vector<Element> arguments_of_command(const Command& command) {
  return command.flaw ? std::vector<Element>()
                      : command.definition.child("ArgumentList").children("Argument");
}

void read_context_calibrators(Draft& draft, const Variable& variable) {
  const auto list = variable.type->encoding.child("ContextCalibratorList");
  list.allow("ContextCalibrator");
  auto& parameter = draft[*variable.id];
  for (const auto context : list.children("ContextCalibrator")) {
    context.allow("ContextMatch Calibrator");
    parameter.contexts.push_back(
        {read_criteria(draft, context.required("ContextMatch"), {variable.command, &variable}),
         read_calibrator(context.required("Calibrator"), parameter.encoding)});
    if (variable.command != nullptr) {
      check_direction(context.child("Calibrator"), parameter.contexts.back().encoding,
                      draft.names_yamcs);
    }
  }
  if (variable.command != nullptr && parameter.kind == mission::Parameter::Kind::number) {
    check_direction(variable.type->encoding.child("DefaultCalibrator"), parameter.encoding,
                    draft.names_yamcs);
  }
}

/// That of an aggregate or an array is that of its parts.
void read_validity(Draft& draft, const Variable& variable) {
  const auto* whole = &variable;
  while (whole->whole != nullptr) {
    whole = whole->whole;
  }
  if (const auto condition =
          whole->definition.child("ParameterProperties").child("ValidityCondition")) {
    auto& parameter = draft[*variable.id];
    parameter.validity = read_criteria(draft, condition, {});
    parameter.is_valid_if_unknown = true;
  }
}

}  // namespace

void declare_variables(Draft& draft, const std::vector<Element>& parameters,
                       const std::deque<Command>& commands) {
  Census census(draft);
  for (const auto parameter : parameters) {
    census.add(parameter, false);
  }
  for (const auto& command : commands) {
    for (const auto argument : arguments_of_command(command)) {
      census.add(argument, true);
    }
  }
  draft.database.parameters.reserve(census.total());
  for (const auto parameter : parameters) {
    draft.attempt([&] {
      declare(draft, {parameter, std::string(parameter.name()), path_of(parameter)});
    });
  }
  for (const auto& command : commands) {
    for (const auto argument : arguments_of_command(command)) {
      draft.attempt([&] {
        const std::string name(argument.name());
        declare(draft, {argument, name, command.path + "/" + name, &command});
      });
    }
  }
}

void link_variables(Draft& draft) {
  const auto is_sound = [](const Variable& variable) { return variable.id && !variable.flaw; };
  // Calibrations come first, since a size must not depend on one that has a flaw.
  for (const auto& variable : draft.variables) {
    if (is_sound(variable) && !draft[*variable.id].calibration_flaw) {
      draft[*variable.id].calibration_flaw = draft.attempt([&] {
        read_context_calibrators(draft, variable);
        read_validity(draft, variable);
      });
    }
  }
  for (auto& variable : draft.variables) {
    if (!is_sound(variable)) {
      continue;
    }
    auto& parameter = draft[*variable.id];
    if (!parameter.calibration_flaw) {
      draft.attempt([&] { parameter.limits = read_limits(draft, variable); });
    }
    const auto encoding = variable.type->encoding;
    if (parameter.kind > mission::Parameter::Kind::flag &&
        is_among(encoding.tag(), "BinaryDataEncoding StringDataEncoding")) {
      variable.flaw = draft.attempt([&] { read_extent(draft, variable); });
    }
  }
}

}  // namespace orrery::xtce
