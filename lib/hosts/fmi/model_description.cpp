#include "orrery/fmi/model_description.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <span>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "orrery/core/text.hpp"
#include "orrery/fmi/fmi_units.hpp"

namespace orrery {
namespace {

using Xml = pugi::xml_node;

/// Ends the reading. It never leaves this file.
struct Flaw {
  std::ptrdiff_t offset;
  std::string message;
};

[[noreturn]] void reject(Xml element, std::string message) {
  throw Flaw{element.offset_debug(), std::move(message)};
}

std::string required_text(Xml element, const char* name) {
  if (!element.attribute(name)) {
    reject(element, fmt::format("<{}> lacks {}", printable(element.name()), name));
  }
  return element.attribute(name).value();
}

std::int64_t required_integer(Xml element, const char* name, std::int64_t least,
                              std::int64_t most) {
  const auto text = required_text(element, name);
  const auto number = parse_integer(trimmed(text));
  if (!number || *number < least || *number > most) {
    reject(element, fmt::format("{} cannot be {}", name, quoted(text)));
  }
  return *number;
}

std::uint32_t value_reference(Xml element) {
  return static_cast<std::uint32_t>(
      required_integer(element, "valueReference", 0, std::numeric_limits<std::uint32_t>::max()));
}

std::optional<double> positive_real(pugi::xml_attribute attribute) {
  const auto number = parse_real(trimmed(attribute.value())).value_or(0);
  return number > 0 ? std::optional(number) : std::nullopt;
}

/// Whether a text that the variable cannot parse is a number all the same. Besides large UInt64s,
/// there are tools that print the largest double with 15 digits, which rounds it out of range.
bool is_beyond_a_port(const FmiVariable& variable, std::string_view text) {
  if (variable.type == FmiType::uint64) {
    return parse_real(text).has_value();
  }
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return variable.port_type() == ValueType::real && end == text.end() &&
         error == std::errc::result_out_of_range;
}

template <class Enum>
Enum one_of(Xml element, std::string_view word, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) {
    reject(element, quoted(word) + " is not a word of the standard" + did_you_mean(word, names));
  }
  return static_cast<Enum>(found - names.begin());
}

/// Reads the variables. In FMI 3 one element holds all of a variable or of a declared type; in
/// FMI 2 it has a child that is named after the type, and holds what depends on that.
class VariableReader {
 public:
  VariableReader(Xml root, bool is_fmi3) : is_fmi3_(is_fmi3) {
    for (const auto definition : root.child("TypeDefinitions").children()) {
      declared_types_.emplace(definition.attribute("name").value(), typed_part(definition));
    }
  }

  std::vector<FmiVariable> read_all(Xml list) {
    std::vector<FmiVariable> variables;
    std::vector<Xml> elements;
    std::unordered_set<std::string> names;
    for (const auto element : list.children()) {
      const auto& variable = variables.emplace_back(read(element));
      if (!names.insert(variable.name).second) {
        reject(element, "there are two variables called " + quoted(variable.name));
      }
      by_reference_.emplace(variable.reference, elements.size());
      elements.push_back(element);
    }
    for (std::size_t index = 0; index < variables.size(); ++index) {
      for (const auto dimension : elements[index].children("Dimension")) {
        variables[index].dimensions.push_back(read_dimension(dimension, variables));
      }
    }
    return variables;
  }

 private:
  [[nodiscard]] Xml typed_part(Xml element) const {
    return is_fmi3_ ? element : element.find_child([](Xml child) {
      return child.name() != std::string_view("Annotations");
    });
  }

  [[nodiscard]] FmiType type_of_element(Xml typed) const {
    const std::string_view name = typed.name();
    if (name == "Enumeration") {
      return is_fmi3_ ? FmiType::int64 : FmiType::int32;
    }
    if (is_fmi3_) {
      return one_of<FmiType>(typed, name, fmi_type_names);
    }
    constexpr std::array<std::string_view, 4> names{"Real", "Integer", "Boolean", "String"};
    constexpr std::array types{FmiType::float64, FmiType::int32, FmiType::boolean, FmiType::string};
    return types.at(one_of<std::size_t>(typed, name, names));
  }

  [[nodiscard]] FmiVariable read(Xml element) const {
    FmiVariable variable{.name = required_text(element, "name"),
                         .description = element.attribute("description").value(),
                         .reference = value_reference(element)};
    if (variable.name.empty()) {
      reject(element, "a variable's name is empty");
    }
    const auto typed = typed_part(element);
    if (!typed) {
      reject(element, quoted(variable.name) + " has no type");
    }
    variable.type = type_of_element(typed);
    variable.type_name = typed.name();
    variable.causality = one_of<Causality>(
        element, element.attribute("causality").as_string("local"), causality_names);
    variable.variability = one_of<Variability>(
        element, element.attribute("variability").as_string(default_variability(variable)),
        variability_names);
    variable.is_clocked = !trimmed(element.attribute("clocks").value()).empty();
    for (const auto alias : element.children("Alias")) {
      variable.aliases.push_back(required_text(alias, "name"));
    }
    if (variable.fits_a_port()) {
      read_inherited(typed, variable);
      read_start(typed, variable);
    }
    return variable;
  }

  static const char* default_variability(const FmiVariable& variable) {
    using enum Causality;
    if (variable.causality == parameter || variable.causality == calculated_parameter ||
        variable.causality == structural_parameter) {
      return "fixed";
    }
    return variable.port_type() == ValueType::real ? "continuous" : "discrete";
  }

  /// What a variable takes from its declared type, unless it says otherwise.
  void read_inherited(Xml typed, FmiVariable& variable) const {
    Xml declared;
    if (const auto name = typed.attribute("declaredType")) {
      const auto found = declared_types_.find(name.value());
      if (found == declared_types_.end()) {
        reject(typed, "there is no type called " + quoted(name.value()));
      }
      declared = found->second;
    }
    const auto inherited = [&](const char* name) {
      return (typed.attribute(name) ? typed : declared).attribute(name).value();
    };
    // A limit that we cannot hold, such as the largest UInt64, limits nothing.
    const auto limit = [&](const char* name) {
      const auto value = variable.parse(inherited(name));
      return value && variable.type <= FmiType::uint64 ? std::optional(*value) : std::nullopt;
    };
    variable.unit = inherited("unit");
    variable.is_difference = parse_boolean(inherited("relativeQuantity")).value_or(false);
    variable.min = limit("min");
    variable.max = limit("max");
    if (variable.type_name == "Enumeration") {
      using Limits = std::numeric_limits<std::int64_t>;
      for (const auto item : declared.children("Item")) {
        variable.items.push_back({required_text(item, "name"),
                                  required_integer(item, "value", Limits::min(), Limits::max())});
      }
    }
  }

  static void read_start(Xml typed, FmiVariable& variable) {
    std::vector<std::string> texts;
    for (const auto start : typed.children("Start")) {
      texts.emplace_back(start.attribute("value").value());
    }
    const auto start = typed.attribute("start");
    if (start && variable.type == FmiType::string) {
      texts.emplace_back(start.value());
    } else if (start) {
      std::istringstream words(start.value());
      for (std::string word; words >> word;) {
        texts.push_back(word);
      }
    }
    variable.takes_start = variable.variability != Variability::constant &&
                           variable.causality != Causality::independent &&
                           (!texts.empty() || variable.causality == Causality::input ||
                            variable.causality == Causality::parameter);

    for (const auto& text : texts) {
      const auto value = variable.parse(text);
      if (!value && is_beyond_a_port(variable, text)) {
        variable.start.clear();
        return;
      }
      if (!value) {
        reject(typed,
               fmt::format("the start of {}: {}", quoted(variable.name), value.error().message));
      }
      variable.start.push_back(*value);
    }
  }

  [[nodiscard]] FmiVariable::Dimension read_dimension(
      Xml element, const std::vector<FmiVariable>& variables) const {
    if (element.attribute("start")) {
      return {required_integer(element, "start", 0, std::numeric_limits<std::int64_t>::max())};
    }
    const auto found = by_reference_.find(value_reference(element));
    const auto* giver = found == by_reference_.end() ? nullptr : &variables[found->second];
    if (giver == nullptr || giver->port_type() != ValueType::integer || giver->start.size() != 1 ||
        std::get<std::int64_t>(giver->start.front()) < 0) {
      reject(element, "a dimension has to refer to an unsigned integer with a start value");
    }
    return {std::get<std::int64_t>(giver->start.front()), found->second};
  }

  bool is_fmi3_;
  std::unordered_map<std::string_view, Xml> declared_types_;
  std::unordered_map<std::uint32_t, std::size_t> by_reference_;
};

void read_co_simulation(Xml element, ModelDescription& model) {
  const auto flag = [&](const char* name) { return element.attribute(name).as_bool(); };
  model.identifier = required_text(element, "modelIdentifier");
  if (model.identifier.empty() || model.identifier.find('/') != std::string::npos) {
    reject(element, "modelIdentifier cannot be " + quoted(model.identifier));
  }
  model.is_once_per_process = flag("canBeInstantiatedOnlyOncePerProcess");
  model.needs_its_tool = flag("needsExecutionTool");
  model.can_save_state = model.is_fmi3()
                             ? flag("canGetAndSetFMUState") && flag("canSerializeFMUState")
                             : flag("canGetAndSetFMUstate") && flag("canSerializeFMUstate");
  model.internal_step = positive_real(element.attribute("fixedInternalStepSize"));
}

/// Each time that an FMU gives or takes is in the unit of its independent variable.
void read_units(const FmiUnits& units, ModelDescription& model) {
  for (auto& variable : model.variables) {
    variable.unit_definition = units.definition(variable.unit);
    if (variable.causality == Causality::independent) {
      model.time_unit = units.seconds_in(variable.unit);
    }
  }
  for (auto* step : {&model.default_step, &model.internal_step}) {
    *step = *step && model.time_unit ? std::optional(**step * *model.time_unit) : std::nullopt;
  }
}

ModelDescription read_model(Xml root) {
  if (root.name() != std::string_view("fmiModelDescription")) {
    reject(root, "the outermost element is not <fmiModelDescription>");
  }
  ModelDescription model{.version = required_text(root, "fmiVersion"),
                         .model_name = root.attribute("modelName").value(),
                         .description = root.attribute("description").value(),
                         .tool = root.attribute("generationTool").value()};
  // Drafts of 3.0, such as "3.0-beta.2", differ from it in their calls.
  if ((!model.version.starts_with("2.") && !model.version.starts_with("3.")) ||
      model.version.find('-') != std::string::npos) {
    reject(root, "it is of FMI " + quoted(model.version) + "; export it for FMI 2.0 or 3.0");
  }
  model.token = required_text(root, model.is_fmi3() ? "instantiationToken" : "guid");
  for (const auto* name : {"CoSimulation", "ModelExchange", "ScheduledExecution"}) {
    if (root.child(name)) {
      model.interfaces.emplace_back(name);
    }
  }
  if (const auto element = root.child("CoSimulation")) {
    read_co_simulation(element, model);
  }
  for (const auto category : root.child("LogCategories").children("Category")) {
    model.log_categories.push_back(required_text(category, "name"));
  }
  const auto experiment = root.child("DefaultExperiment");
  model.default_step = positive_real(experiment.attribute("stepSize"));
  model.tolerance = positive_real(experiment.attribute("tolerance"));
  model.variables = VariableReader(root, model.is_fmi3()).read_all(root.child("ModelVariables"));
  read_units(FmiUnits(root.child("UnitDefinitions")), model);
  return model;
}

}  // namespace

Result<ModelDescription> parse_model_description(std::string_view xml) {
  try {
    pugi::xml_document document;
    if (const auto parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
      throw Flaw{parsed.offset, fmt::format("this is not XML ({})", parsed.description())};
    }
    return read_model(document.document_element());
  } catch (const Flaw& flaw) {
    const auto line = 1 + std::ranges::count(xml.substr(0, flaw.offset), '\n');
    return failure(fmt::format("modelDescription.xml:{}: {}", line, flaw.message));
  }
}

}  // namespace orrery
