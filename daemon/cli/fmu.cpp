#include <map>

#include <fmt/format.h>

#include "daemon/cli/confined.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/cli/views.hpp"
#include "orrery/core/handle.hpp"
#include "orrery/core/text.hpp"
#include "orrery/fmi/fmu_batch.hpp"
#include "orrery/fmi/fmu_plan.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

Json fmi_value_json(const std::optional<FmiValue>& value) {
  return value ? value_json(port_value(*value)) : Json();
}

Json fmu_variable_json(const FmuPlan::Variable& variable) {
  const auto& declared = *variable.declared;
  auto start = Json::array();
  for (const auto& value : declared.start) {
    start.push_back(fmi_value_json(value));
  }
  auto dimensions = Json::array();
  for (const auto& dimension : declared.dimensions) {
    dimensions.push_back(dimension.size);
  }
  auto items = Json::object();
  for (const auto& [name, value] : declared.items) {
    items[name] = fmi_value_json(value);
  }
  return {{"name", declared.name},
          {"aliases", declared.aliases},
          {"type", declared.type_name},
          {"dimensions", dimensions},
          {"causality", causality_names.at(index_of(declared.causality))},
          {"variability", variability_names.at(index_of(declared.variability))},
          {"port", variable.ports.empty()
                       ? Json()
                       : Json(port_direction_names.at(index_of(variable.direction())))},
          {"unit", declared.unit},
          {"start", start.empty()        ? Json()
                    : dimensions.empty() ? start.front()
                                         : start},
          {"min", fmi_value_json(declared.min)},
          {"max", fmi_value_json(declared.max)},
          {"items", items},
          {"description", declared.description}};
}

Json fmu_json(const FmuFile& fmu, const FmuPlan& plan, const Result<>& runs) {
  const auto& model = fmu.description();
  const auto seconds = [](std::optional<double> step) {
    return step ? Json(format_real(*step)) : Json();
  };
  auto variables = Json::array();
  for (const auto& variable : plan.variables) {
    variables.push_back(fmu_variable_json(variable));
  }
  return {{"model_name", model.model_name},
          {"description", model.description},
          {"fmi_version", model.version},
          {"tool", model.tool},
          {"token", model.token},
          {"interfaces", model.interfaces},
          {"platforms", fmu.platforms()},
          {"default_step", seconds(model.default_step)},
          {"internal_step", seconds(model.internal_step)},
          {"tolerance", model.tolerance ? Json(*model.tolerance) : Json()},
          {"saves_state", model.can_save_state},
          {"once_per_process", model.is_once_per_process},
          {"log_categories", model.log_categories},
          {"variables", variables},
          {"runnable", runs.has_value()},
          {"reason", runs ? Json() : Json(runs.error().message)}};
}

/// A long list is cut; the JSON has all of it.
std::string fmu_cell(const Json& value) {
  constexpr std::size_t most_shown = 9;
  if (!value.is_array()) {
    return view::cell(value);
  }
  std::vector<std::string> cells;
  for (std::size_t index = 0; index < std::min(value.size(), most_shown + 1); ++index) {
    cells.push_back(index < most_shown ? view::cell(value[index]) : "...");
  }
  return cells.empty() ? "-" : fmt::format("{}", fmt::join(cells, ", "));
}

/// What a scenario may give the variable.
std::string fmu_range(const Json& variable) {
  std::multimap<Json, std::string> by_value;
  for (const auto& item : variable["items"].items()) {
    by_value.emplace(item.value(), item.key());
  }
  auto items = Json::array();
  for (const auto& [value, name] : by_value) {
    items.push_back(name + '=' + view::cell(value));
  }
  const auto& min = variable["min"];
  const auto& max = variable["max"];
  if (!items.empty() || (min.is_null() && max.is_null())) {
    return fmu_cell(items);
  }
  return min.is_null()   ? "up to " + view::cell(max)
         : max.is_null() ? "from " + view::cell(min)
                         : view::cell(min) + " to " + view::cell(max);
}

std::string describe_fmu(const Json& fmu) {
  Table facts;
  for (std::string key : {"model_name", "description", "fmi_version", "tool", "interfaces",
                          "platforms", "default_step", "internal_step", "tolerance", "saves_state",
                          "once_per_process", "log_categories"}) {
    const auto cell = fmu_cell(fmu[key]);
    std::ranges::replace(key, '_', ' ');
    if (!cell.empty() && cell != "-") {
      facts.add({key, cell});
    }
  }
  Table variables({"VARIABLE", "TYPE", "CAUSALITY", "VARIABILITY", "PORT", "UNIT", "START", "RANGE",
                   "ALIASES", "DESCRIPTION"});
  for (const auto& variable : fmu["variables"]) {
    auto type = view::cell(variable["type"]);
    for (const auto& size : variable["dimensions"]) {
      type += '[' + view::cell(size) + ']';
    }
    variables.add({view::cell(variable["name"]), type, view::cell(variable["causality"]),
                   view::cell(variable["variability"]), view::cell(variable["port"]),
                   view::cell(variable["unit"]), fmu_cell(variable["start"]), fmu_range(variable),
                   fmu_cell(variable["aliases"]), view::cell(variable["description"])});
  }
  return facts.text() + '\n' + variables.text() +
         (fmu["runnable"] ? "\nIt can run here.\n"
                          : "\nIt CANNOT run here: " + printable(view::cell(fmu["reason"])) + '\n');
}

int fmu_info(const Arguments& arguments, Output& output) {
  const auto fmu = FmuFile::open(arguments.one("FILE"));
  if (!fmu) {
    return output.fail(rpc_error(fmu.error()));
  }
  const auto plan = plan_fmu("fmu", fmu->description(), {});
  FmuSource source(*fmu);
  const auto runs = plan.mistakes.empty()
                        ? FmuLibrary::load(source).map([](const auto& /*library*/) {})
                        : failure(plan.mistakes.front().message);
  return output.report(fmu_json(*fmu, plan, runs), describe_fmu,
                       runs ? 0 : static_cast<int>(runs.error().blame));
}

}  // namespace

std::vector<Subcommand> fmu_commands() {
  return {{"fmu info",
           "Show what is inside an FMU, and whether it can run here",
           {{"FILE", Argument::Count::one, "An .fmu file, or the folder of an unpacked one"},
            allow_io_argument},
           std::bind_front(run_confined, fmu_info)}};
}

}  // namespace orrery
