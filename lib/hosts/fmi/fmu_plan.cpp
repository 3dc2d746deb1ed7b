#include "orrery/fmi/fmu_plan.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "orrery/config/mistakes.hpp"
#include "orrery/core/random.hpp"
#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery {
namespace {

/// Text that can be part of a port's name.
std::string port_text(std::string_view text) {
  auto name = printable(text);
  std::ranges::replace(name, '*', '_');
  return name;
}

class Planner {
 public:
  Planner(const ModelDescription& model, const FmuSettings& settings)
      : model_(model), settings_(settings) {
    plan_.variables.reserve(model.variables.size());
    for (const auto& declared : model.variables) {
      auto& variable = plan_.variables.emplace_back(FmuPlan::Variable{&declared});
      by_name_[declared.name] = &variable;
      for (const auto& alias : declared.aliases) {
        by_name_.emplace(alias, &variable);
      }
    }
  }

  FmuPlan make(const std::string& id, std::uint64_t seed) && {
    note("", "", check_support());
    // Scalars come first, since they may give the sizes of arrays.
    for (const auto& [name, texts] : settings_.start) {
      if (is_scalar(name)) {
        note("start", name, set_start(id, name, texts));
      }
    }
    if (!size_variables()) {
      return std::move(plan_);
    }
    for (const auto& [name, texts] : settings_.start) {
      if (!is_scalar(name)) {
        note("start", name, set_start(id, name, texts));
      }
    }
    if (settings_.seed) {
      note("seed", *settings_.seed, set_seed(*settings_.seed, seed));
    }
    for (const auto& [name, port] : settings_.parameter_map) {
      note("parameter_map", name, map(name, port));
    }
    name_ports(id);
    for (const auto& category : settings_.log) {
      note("log", category, check_category(category));
    }
    return std::move(plan_);
  }

 private:
  /// A variable, or one of its elements.
  struct Target {
    FmuPlan::Variable* variable;
    std::optional<std::size_t> element{};
  };

  void note(std::string_view key, const std::string& name, const Result<>& outcome) {
    if (!outcome) {
      plan_.mistakes.push_back({key, name, outcome.error().message});
    }
  }

  [[nodiscard]] Result<> check_support() const {
    for (const auto& variable : model_.variables) {
      if (variable.type == FmiType::clock) {
        return failure(fmt::format(
            "the FMU has the clock {}, which ticks only in event mode, and Orrery does not use "
            "event mode; export it without clocks",
            quoted(variable.name)));
      }
      if (variable.causality == Causality::independent && !model_.time_unit) {
        return failure(fmt::format(
            "the FMU's independent variable {} is in {}, which is not known as a unit of time; "
            "export it with time in s, or define that unit under UnitDefinitions",
            quoted(variable.name), quoted(variable.unit)));
      }
    }
    return {};
  }

  [[nodiscard]] bool is_scalar(const std::string& name) const {
    return by_name_.contains(name) && by_name_.at(name)->declared->dimensions.empty();
  }

  [[nodiscard]] Result<Target> find(const std::string& name) const {
    const auto bracket =
        by_name_.contains(name) || !name.ends_with(']') ? name.npos : name.rfind('[');
    const auto stem = name.substr(0, bracket);
    if (!by_name_.contains(stem)) {
      Suggestion suggestion(name);
      if (plan_.mistakes.size() < Mistakes::limit) {
        for (const auto& entry : by_name_) {
          suggestion.consider(entry.first);
        }
      }
      return failure(
          "the FMU has no variable " + quoted(name) +
          (suggestion.best().empty() ? "; orrery fmu info lists them" : suggestion.hint()));
    }
    auto* variable = by_name_.at(stem);
    if (!variable->declared->fits_a_port()) {
      return failure(quoted(stem) +
                     " is binary, a clock or clocked, and Orrery has no use for those");
    }
    if (bracket == name.npos) {
      return Target{variable};
    }
    if (variable->declared->dimensions.empty()) {
      return failure(quoted(stem) + " is not an array");
    }
    const auto element = parse_integer(name.substr(bracket + 1, name.size() - bracket - 2));
    if (!element || *element < 0 || static_cast<std::size_t>(*element) >= variable->count) {
      return failure(fmt::format("{} has {} elements, counted row by row from 0", quoted(stem),
                                 variable->count));
    }
    return Target{variable, *element};
  }

  [[nodiscard]] Result<Target> find_settable(const std::string& name) const {
    return find(name).and_then([&](const Target& target) -> Result<Target> {
      const auto& variable = *target.variable;
      const auto& declared = *variable.declared;
      if (!declared.takes_start) {
        return failure(quoted(name) +
                       (declared.variability == Variability::constant
                            ? " is a constant"
                            : " is calculated by the FMU") +
                       ", and takes no start value");
      }
      if (target.element && variable.start.empty()) {
        return failure("the FMU gives no start for the other elements; set the whole array");
      }
      return target;
    });
  }

  static void assign(const Target& target, std::vector<FmiValue> values) {
    auto& variable = *target.variable;
    if (!target.element) {
      variable.start = for_each_element(std::move(values), variable.count);
    } else {
      variable.start[*target.element] = values.front();
      if (!variable.is_set || !variable.set_elements.empty()) {
        variable.set_elements.push_back(*target.element);
      }
    }
    variable.is_set = true;
  }

  Result<> set_seed(const std::string& name, std::uint64_t seed) {
    const auto target = find_settable(name);
    if (!target) {
      return failure(target.error());
    }
    const auto& variable = *target->variable;
    const auto& declared = *variable.declared;
    if (declared.causality == Causality::structural_parameter || !declared.seed_from(seed)) {
      return failure(quoted(name) + " cannot hold a seed; name a parameter that is a number");
    }
    if (variable.is_set) {
      return failure(quoted(declared.name) + " is also set under start; leave one of them out");
    }
    std::vector<FmiValue> values;
    for (RandomStream more(seed, ""); values.size() < (target->element ? 1 : variable.count);) {
      values.push_back(*declared.seed_from(values.empty() ? seed : more.next()));
    }
    assign(*target, std::move(values));
    return {};
  }

  [[nodiscard]] std::string port_of(const std::string& id, const std::string& name) const {
    const auto mapped = settings_.parameter_map.find(name);
    return mapped != settings_.parameter_map.end() ? mapped->second : id + '.' + port_text(name);
  }

  /// The FMU's own names for the items of an enumeration come before the SRDB's labels.
  [[nodiscard]] Result<FmiValue> read_start(const FmiVariable& declared, const std::string& text,
                                            const std::string& port) const {
    auto value = declared.parse_setting(text);
    const auto* labels = !value && settings_.labels ? settings_.labels(port) : nullptr;
    if (labels == nullptr || labels->empty()) {
      return value;
    }
    return parse_value(declared.port_type(), text, *labels).and_then([&](const Value& number) {
      return declared.parse_setting(format_value(number));
    });
  }

  Result<> set_start(const std::string& id, const std::string& name,
                     const std::vector<std::string>& texts) {
    const auto target = find_settable(name);
    if (!target) {
      return failure(target.error());
    }
    const auto& variable = *target->variable;
    const auto& declared = *variable.declared;
    const auto count = target->element ? 1 : variable.count;
    if (texts.size() != 1 && texts.size() != count) {
      return failure(fmt::format(
          "{} takes {}, not {}", quoted(name),
          count == 1 ? "one value" : fmt::format("{} values or one for all", count), texts.size()));
    }
    if (!target->element && variable.is_set) {
      return failure(quoted(declared.name) + " is already set, under another of its names");
    }
    std::vector<FmiValue> values;
    for (const auto& text : texts) {
      const auto value = read_start(declared, text, port_of(id, name));
      if (!value) {
        return failure(value.error());
      }
      values.push_back(*value);
    }
    assign(*target, std::move(values));
    return {};
  }

  /// Nothing, if the values are for an array of another size.
  static std::vector<FmiValue> for_each_element(std::vector<FmiValue> values, std::size_t count) {
    if (values.size() == 1) {
      values.assign(count, FmiValue(values.front()));
    }
    values.resize(values.size() == count ? count : 0);
    return values;
  }

  bool size_variables() {
    constexpr auto too_many = FmuPlan::max_values + 1;
    std::size_t total = 0;
    for (auto& variable : plan_.variables) {
      for (auto [size, parameter] : variable.declared->dimensions) {
        if (parameter && plan_.variables[*parameter].is_set) {
          const auto chosen = std::get<std::int64_t>(plan_.variables[*parameter].start.front());
          variable.is_resized |= std::exchange(size, chosen) != chosen;
        }
        variable.count = std::min(variable.count * std::min<std::size_t>(size, too_many), too_many);
      }
      total += variable.count;
      if (total >= too_many) {
        note("", "",
             failure(fmt::format("with {}, the FMU has more than the limit of {} values",
                                 quoted(variable.declared->name), FmuPlan::max_values)));
        return false;
      }
      if (!variable.is_set && (variable.declared->takes_start || !variable.is_resized)) {
        variable.start = for_each_element(variable.declared->start, variable.count);
      }
    }
    return true;
  }

  static std::string element_name(const FmuPlan::Variable& variable, const std::string& stem,
                                  std::size_t element) {
    return variable.declared->dimensions.empty() ? stem : fmt::format("{}[{}]", stem, element);
  }

  Result<> map(const std::string& name, const std::string& port) {
    const auto target = find(name);
    if (!target) {
      return failure(target.error().message + (by_name_.contains(port) && !by_name_.contains(name)
                                                   ? " (the variable comes first, then its port)"
                                                   : ""));
    }
    if (port.empty() || port_text(port) != port) {
      return failure(quoted(port) + " cannot name a port; use printable text without *");
    }
    auto& variable = *target->variable;
    if (variable.is_mapped && !target->element) {
      return failure(quoted(variable.declared->name) +
                     " is already mapped, under another of its names");
    }
    variable.is_mapped = true;
    variable.ports.resize(variable.count);
    const auto first = target->element.value_or(0);
    for (auto element = first; element < (target->element ? first + 1 : variable.count);
         ++element) {
      variable.ports[element] = target->element ? port : element_name(variable, port, element);
      const auto [owner, is_new] = mapped_from_.emplace(
          std::pair(variable.ports[element], variable.declared->is_driven()), name);
      if (!is_new) {
        return failure(
            fmt::format("{} is already the port of {}", quoted(port), quoted(owner->second)));
      }
    }
    return {};
  }

  void name_ports(const std::string& id) {
    for (auto& variable : plan_.variables) {
      const auto& declared = *variable.declared;
      const bool is_hidden = declared.causality == Causality::independent ||
                             (declared.causality == Causality::local && !settings_.locals);
      if (!declared.fits_a_port() || (is_hidden && !variable.is_mapped)) {
        continue;
      }
      variable.ports.resize(variable.count);
      const auto stem = id + '.' + port_text(declared.name);
      for (std::size_t element = 0; element < variable.count; ++element) {
        if (variable.ports[element].empty()) {
          variable.ports[element] = element_name(variable, stem, element);
        }
      }
    }
  }

  [[nodiscard]] Result<> check_category(const std::string& category) const {
    const auto& known = model_.log_categories;
    if (category != log_all && std::ranges::find(known, category) == known.end()) {
      return failure("the FMU has no log category " + quoted(category) +
                     did_you_mean(category, known));
    }
    return {};
  }

  const ModelDescription& model_;
  const FmuSettings& settings_;
  FmuPlan plan_;
  std::map<std::string_view, FmuPlan::Variable*> by_name_;
  /// By a port's name and whether it is IN, since an IN and an OUT may share a name.
  std::map<std::pair<std::string, bool>, std::string> mapped_from_;
};

}  // namespace

PortDirection FmuPlan::Variable::direction() const {
  if (declared->is_driven()) {
    return PortDirection::in;
  }
  return declared->causality == Causality::output || is_mapped ? PortDirection::out
                                                               : PortDirection::state;
}

FmuPlan plan_fmu(const std::string& id, const ModelDescription& model, const FmuSettings& settings,
                 std::uint64_t seed) {
  return Planner(model, settings).make(id, seed);
}

}  // namespace orrery
