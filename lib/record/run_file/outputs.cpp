#include "orrery/run_file/outputs.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

std::string describe_output(const RecordedOutput& output) {
  return fmt::format("{} ({}{}) of {}", output.name, output.type,
                     output.unit.empty() ? "" : ", " + output.unit, output.model_id);
}

RecordedOutput as_output(const RecordedParameter& parameter) {
  return {parameter.name, std::string(name_of(parameter.type)), parameter.unit, parameter.model_id};
}

/// One of them may be null.
OutputChange change_between(const RecordedOutput* then, const RecordedOutput* now) {
  if (then == nullptr) {
    return {fmt::format("the output {} is new", describe_output(*now)), {now->model_id}};
  }
  if (now == nullptr) {
    return {fmt::format("{} is gone", describe_output(*then)), {then->model_id}};
  }
  OutputChange change{fmt::format("where the run had the output {}, there is now {}",
                                  describe_output(*then), describe_output(*now)),
                      {now->model_id}};
  if (then->model_id != now->model_id) {
    change.models.push_back(then->model_id);
  }
  return change;
}

/// A file of format 1 describes only the parameters that it sampled. Those of one stream
/// are in the order of the outputs.
std::optional<OutputChange> find_change_among_sampled(const RunInfo& run,
                                                      std::span<const RecordedOutput> outputs,
                                                      const Simulation& simulation) {
  std::map<std::string_view, const RecordedOutput*> by_name;
  std::set<std::string_view> models;
  for (const auto& output : outputs) {
    by_name[output.name] = &output;
    models.insert(output.model_id);
  }
  std::set<std::string_view> input_names;
  for (const auto& slot : simulation.commands.slots()) {
    input_names.insert(slot.port.name);
  }
  std::map<std::string_view, const RecordedOutput*> last_in_stream;
  for (const auto& each : run.parameters) {
    const auto then = as_output(each);
    const auto now = by_name.find(each.name);
    if (now == by_name.end()) {
      // Otherwise it is an input, or a reading of the bench.
      if (models.contains(each.model_id) && !input_names.contains(each.name) &&
          !simulation.parameters.find(each.name)) {
        return change_between(&then, nullptr);
      }
    } else if (*now->second != then) {
      return change_between(&then, now->second);
    } else if (const auto* last = std::exchange(last_in_stream[each.stream], now->second);
               last != nullptr && last > now->second) {
      return change_between(last, now->second);
    }
  }
  return std::nullopt;
}

std::optional<OutputChange> find_model_change(const RunInfo& run, const ModelList& models) {
  const auto recorded = run.models();
  std::set<std::string> gone(recorded.begin(), recorded.end());
  for (std::size_t index = 0; index < models.size(); ++index) {
    const auto& id = models[index].model_id();
    if (gone.erase(id) == 0) {
      return OutputChange{"the model is new", {id}};
    }
  }
  return gone.empty() ? std::nullopt
                      : std::optional(OutputChange{"the model is gone", {*gone.begin()}});
}

Value value_in(const nlohmann::json& json) {
  if (json.is_boolean()) {
    return json.get<bool>();
  }
  if (json.is_number_integer()) {
    return json.get<std::int64_t>();
  }
  if (json.is_number()) {
    return json.get<double>();
  }
  return FixedText(json.is_string() ? json.get<std::string>() : "");
}

}  // namespace

std::vector<RecordedOutput> outputs_of(const SimulationMaster& master) {
  std::vector<RecordedOutput> outputs;
  for (const auto& slot : master.simulation().parameters.slots()) {
    if (slot.offset < master.executive().digested_words()) {
      outputs.push_back(
          {slot.port.name, std::string(name_of(slot.port.type)), slot.unit(), slot.model_id});
    }
  }
  return outputs;
}

std::string port_in_qualified(const std::string& name, const std::string& model_id) {
  return name.starts_with(model_id + '.') ? name.substr(model_id.size() + 1) : "";
}

std::map<std::string, RecordedOutput> described_ports(const RunInfo& run) {
  std::map<std::string, RecordedOutput> ports;
  for (const auto& output : run.outputs) {
    ports.emplace(output.name, output);
  }
  for (const auto& parameter : run.parameters) {
    ports.emplace(parameter.name, as_output(parameter));
  }
  return ports;
}

FinalValues::FinalValues(const RunInfo& run) {
  const auto summary = nlohmann::json::parse(run.fact("summary"), nullptr, false);
  const auto parameters = summary.find("parameters");
  if (parameters == summary.end() || !parameters->is_object()) {
    return;
  }
  for (const auto& item : parameters->items()) {
    if (const auto& entry = item.value(); entry.contains("value") && entry.contains("model_id")) {
      const auto& model = entry["model_id"];
      entries_[item.key()] = {value_in(entry["value"]),
                              model.is_string() ? model.get<std::string>() : ""};
    }
  }
}

const std::string* FinalValues::model_of(const std::string& name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? &found->second.model_id : nullptr;
}

std::optional<Value> FinalValues::value(const std::string& name, std::string_view type) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    return std::nullopt;
  }
  // A number that JSON cannot hold is written as a text.
  const auto& value = found->second.value;
  const auto* text = std::get_if<FixedText>(&value);
  for (const auto number : {ValueType::real, ValueType::integer}) {
    if (text != nullptr && type == name_of(number)) {
      return parse_value(number, text->view()).value_or(value);
    }
  }
  return value;
}

std::vector<RecordedOutput> FinalValues::ports() const {
  std::vector<RecordedOutput> ports;
  for (const auto& [name, entry] : entries_) {
    if (!entries_.contains(port_in_qualified(name, entry.model_id))) {
      ports.push_back({.name = name, .model_id = entry.model_id});
    }
  }
  return ports;
}

Value FinalValues::as_summarised(const Value& value) {
  if (const auto* text = std::get_if<FixedText>(&value)) {
    using nlohmann::json;
    return value_in(
        json::parse(json(text->view()).dump(-1, ' ', false, json::error_handler_t::replace)));
  }
  return value;
}

std::optional<OutputChange> find_output_change(const RunInfo& run, const SimulationMaster& master) {
  const auto outputs = outputs_of(master);
  if (!run.outputs.empty()) {
    const auto [then, now] = std::ranges::mismatch(run.outputs, outputs);
    if (then == run.outputs.end() && now == outputs.end()) {
      return find_model_change(run, master.executive().models());
    }
    return change_between(then != run.outputs.end() ? &*then : nullptr,
                          now != outputs.end() ? &*now : nullptr);
  }
  if (auto change = find_change_among_sampled(run, outputs, master.simulation())) {
    return change;
  }
  const FinalValues finals(run);
  const auto unknown = std::ranges::find_if(outputs, [&](const RecordedOutput& output) {
    const auto* model = finals.model_of(output.name);
    return !finals.empty() && (model == nullptr || *model != output.model_id);
  });
  return unknown != outputs.end() ? std::optional(change_between(nullptr, &*unknown))
                                  : find_model_change(run, master.executive().models());
}

}  // namespace orrery
