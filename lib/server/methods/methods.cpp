#include "orrery/methods/methods.hpp"

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

Json schema_of(MethodParameter::Type type) {
  using enum MethodParameter::Type;
  switch (type) {
    case text:
      return {{"type", "string"}};
    case texts:
      return {{"type", "array"}, {"items", {{"type", "string"}}}};
    case integer:
      return {{"type", "integer"}, {"minimum", 1}};
    case number:
      return {{"type", "number"}};
    case boolean:
      return {{"type", "boolean"}};
    case time:
      return {{"type", Json::array({"number", "string"})}};
    case object:
      return {{"type", "object"}};
    case objects:
      return {{"type", "array"}, {"items", {{"type", "object"}}}};
    case any:
      return Json::object();
    case value:
      break;
  }
  return {{"type", Json::array({"number", "string", "boolean"})}};
}

void discover(Call& call) {
  auto methods = Json::array();
  for (const auto& method : all_methods(call.supervisor().registry())) {
    auto params = Json::array();
    for (const auto& parameter : method.parameters) {
      params.push_back({{"name", parameter.name},
                        {"description", parameter.description},
                        {"required", parameter.required},
                        {"schema", schema_of(parameter.type)}});
    }
    methods.push_back(
        {{"name", method.name},
         {"summary", method.summary},
         {"paramStructure", "by-name"},
         {"params", params},
         {"result",
          {{"name", "result"}, {"description", method.result}, {"schema", Json::object()}}}});
  }
  call.reply({{"openrpc", "1.2.6"},
              {"info", {{"title", "Orrery"}, {"version", ORRERY_VERSION}}},
              {"methods", methods}});
}

template <class Row>
std::vector<std::string_view> names_in(const std::vector<Row>& rows) {
  std::vector<std::string_view> names(rows.size());
  std::ranges::transform(rows, names.begin(), &Row::name);
  return names;
}

void check_parameters(const Method& method, const Json& params) {
  for (const auto& [key, value] : params.get_ref<const Json::object_t&>()) {
    if (std::ranges::count(method.parameters, key, &MethodParameter::name) == 0) {
      const auto names = names_in(method.parameters);
      auto hint = did_you_mean(key, names);
      if (hint.empty()) {
        hint = names.empty() ? "; it takes none"
                             : fmt::format("; it takes {}", fmt::join(names, ", "));
      }
      throw RpcError{RpcCode::invalid_params,
                     fmt::format("{} has no parameter {}{}", method.name, quoted(key), hint)};
    }
  }
  for (const auto& parameter : method.parameters) {
    if (parameter.required && !params.contains(parameter.name)) {
      throw RpcError{RpcCode::invalid_params,
                     fmt::format("{} needs the parameter \"{}\"", method.name, parameter.name)};
    }
  }
}

}  // namespace

std::vector<Method> all_methods(const Registry& registry) {
  std::vector groups{run_methods, data_methods, event_methods, fault_methods, stream_methods};
  groups.insert(groups.end(), registry.methods.begin(), registry.methods.end());
  groups.insert(groups.end(), {check_methods, checkpoint_methods, trace_methods});
  std::vector<Method> all;
  for (const auto group : groups) {
    std::ranges::move(group(), std::back_inserter(all));
  }
  all.push_back({"rpc.discover",
                 Job::Kind::reads,
                 "Describes every method.",
                 {},
                 "An OpenRPC document.",
                 discover});
  return all;
}

const Method& find_method(const std::vector<Method>& methods, std::string_view name,
                          const Json& params) {
  const auto method = std::ranges::find(methods, name, &Method::name);
  if (method == methods.end()) {
    const auto hint = did_you_mean(name, names_in(methods));
    throw RpcError{
        RpcCode::unknown_method,
        "there is no method " + quoted(name) + (hint.empty() ? "; rpc.discover lists them" : hint)};
  }
  check_parameters(*method, params);
  return *method;
}

}  // namespace orrery
