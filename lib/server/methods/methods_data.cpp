// The methods that read and command parameters.

#include <map>
#include <unordered_set>

#include "orrery/core/text.hpp"
#include "orrery/data/calibration.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/excess_request.hpp"
#include "orrery/methods/methods.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/rpc/label_json.hpp"
#include "orrery/sim/port_device.hpp"

namespace orrery {
namespace {

/// Each costs a walk over every name, on the thread that serves all clients.
constexpr std::ptrdiff_t max_patterns = 64;

std::vector<std::string> names_of(const Call& call) {
  auto names = call.has("names") ? call.texts("names") : std::vector<std::string>{"*"};
  const auto is_pattern = [](const auto& name) { return name.find('*') != std::string::npos; };
  if (std::ranges::count_if(names, is_pattern) > max_patterns) {
    throw RpcError{RpcCode::invalid_params, "names: at most 64 may have a * in them"};
  }
  return names;
}

Selection select(const Call& call) {
  const auto& simulation = call.simulation();
  return value_or_refuse(
      Selection::resolve(simulation.parameters, simulation.commands, names_of(call)));
}

void get(Call& call) {
  struct Reading {
    Selection selection;
    std::vector<Word> capture = std::vector<Word>(selection.width());
    /// By item, for those that have a port `NAME.raw`.
    std::map<std::size_t, std::pair<ParameterId, Value>> raw{};
  };
  const auto reading = std::make_shared<Reading>(Reading{select(call)});
  for (std::size_t item = 0; item < reading->selection.size(); ++item) {
    if (const auto id =
            find_raw_port(call.simulation().parameters, reading->selection.slot(item))) {
      reading->raw[item].first = *id;
    }
  }
  call.perform(
      [reading](SimulationMaster& master) {
        reading->selection.capture(reading->capture);
        for (auto& entry : reading->raw) {
          auto& [id, value] = entry.second;
          value = master.simulation().parameters.read(id).value;
        }
        return Attempt<>();
      },
      [reading](const Progress& /*progress*/) {
        const auto& [selection, capture, raw] = *reading;
        JsonText values;
        for (std::size_t item = 0; item < selection.size(); ++item) {
          const auto entry = selection.entry(item, capture);
          auto text = entry_text(entry);
          add_label_and_raw(text, selection.slot(item), entry.value,
                            raw.contains(item) ? std::optional(raw.at(item).second) : std::nullopt);
          values.add(selection.name(item), text);
        }
        return values;
      },
      Job::always);
}

void inject(Call& call) {
  const auto& simulation = call.simulation();
  const auto target = value_or_refuse(simulation.find_command(call.text("name")));
  const auto command =
      value_or_refuse(simulation.commands.prepare_text(target, call.text("value")));
  const auto at = call.has("at") ? std::optional(SimTime(call.time("at"))) : std::nullopt;
  const bool is_heard = !simulation.commands.slot(target).model_id.empty();
  value_or_refuse(check_one_unit(simulation.commands, target));
  const auto excess = accept_excess(call, find_excess(simulation, command));
  const auto* slot = &simulation.commands.slot(target);
  call.admit(Injection{command, at}, [=](const Admission& admission) {
    JsonText reply;
    reply.add("time", admission.time).add("at", at).add("value", value_json(command.value));
    add_label(reply, command.value, slot->labels());
    reply.add("heard", is_heard).add("beyond_limits", excess);
    return reply;
  });
}

void peek(Call& call) {
  const auto& simulation = call.simulation();
  const auto target = value_or_refuse(simulation.find_command(call.text("name")));
  const auto input = simulation.commands.destinations(target).front();
  const auto found = std::make_shared<std::pair<CommandEntry, bool>>();
  call.perform(
      [=](SimulationMaster& master) {
        const auto& commands = master.simulation().commands;
        *found = {commands.current(input), commands.peek(input).has_value()};
        return Attempt<>();
      },
      [found, slot = &simulation.commands.slot(target)](const Progress& progress) {
        const auto& [entry, is_pending] = *found;
        Json reply{{"value", value_json(entry.value)},
                   {"type", name_of(type_of(entry.value))},
                   {"t", time_json(entry.t)},
                   {"pending", is_pending},
                   {"source", entry.source.kind_name()},
                   {"source_id", entry.source.id.view()},
                   {"time", time_json(progress.time)}};
        add_label(reply, entry.value, slot->labels());
        return reply;
      },
      Job::always);
}

class SampleFeed final : public Feed {
 public:
  SampleFeed(Sampler& sampler, Selection selection, std::int64_t every)
      : Feed("sample"), sampler_(sampler), subscription_(std::move(selection), every) {}

  Attempt<> attach() noexcept override { return sampler_.add(subscription_); }
  void detach() noexcept override { sampler_.remove(subscription_); }

  std::optional<Json> next() override {
    const auto sample = subscription_.front();
    if (!sample) {
      return std::nullopt;
    }
    const auto& selection = subscription_.selection();
    auto values = Json::object();
    auto labels = Json::object();
    for (std::size_t item = 0; item < selection.size(); ++item) {
      const auto value = selection.entry(item, sample->capture).value;
      values[selection.name(item)] = value_json(value);
      if (const auto* label = label_of(value, selection.slot(item).labels())) {
        labels[selection.name(item)] = *label;
      }
    }
    subscription_.release();
    Json json{{"time", time_json(sample->time)},
              {"tick", sample->tick},
              {"dropped", sample->dropped},
              {"values", std::move(values)}};
    if (!labels.empty()) {
      json["labels"] = std::move(labels);
    }
    return json;
  }

 private:
  Sampler& sampler_;
  Subscription subscription_;
};

void subscribe(Call& call) {
  const auto every = call.has("every") ? call.positive_integer("every") : 1;
  call.follow(std::make_shared<SampleFeed>(call.run().sampler(), select(call), every));
}

void unsubscribe(Call& call) {
  auto& feeds = call.conversation().feeds();
  if (!call.has("subscription")) {
    feeds.remove_all();
  } else if (!feeds.remove(call.positive_integer("subscription"))) {
    throw RpcError{RpcCode::invalid_params, "this connection has no such subscription"};
  }
  call.reply(Json::object());
}

Json describe(const Slot& slot) {
  Json json{{"name", slot.port.name},
            {"qualified_name", slot.qualified_name()},
            {"model_id", slot.model_id},
            {"direction", port_direction_names.at(index_of(slot.port.direction))},
            {"type", name_of(slot.port.type)},
            {"unit", slot.unit()}};
  if (const auto* definition = slot.definition) {
    json["description"] = definition->description;
    json["classification"] = definition->classification == Classification::tm ? "TM" : "TC";
  }
  if (!slot.labels().empty()) {
    json["labels"] = labels_json(slot.labels());
  }
  if (slot.range) {
    json["valid_range"] = {value_json(slot.range->low), value_json(slot.range->high)};
  }
  return json;
}

void list_parameters(Call& call) {
  const auto selection = select(call);
  const auto& commands = call.simulation().commands;
  auto list = Json::array();
  std::unordered_set<const Slot*> listed;
  const auto add = [&](const Slot& slot) {
    if (listed.insert(&slot).second) {
      list.push_back(describe(slot));
    }
  };
  for (std::size_t item = 0; item < selection.size(); ++item) {
    add(selection.slot(item));
    const auto target = commands.find(selection.name(item));
    if (target && !commands.slot(*target).model_id.empty()) {
      for (const auto input : commands.inputs(*target)) {
        add(commands.slots()[index_of(input)]);
      }
    }
  }
  call.reply(list);
}

void list_equipment(Call& call) {
  call.reply(equipment_json(call.run().scenario()));
}

}  // namespace

std::vector<Method> data_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  const MethodParameter names{"names", Type::texts, "Exact, or with `*`; all by default.", false};
  const MethodParameter port{"name", Type::text, "An IN port's name, or `EQUIPMENT.PORT`."};
  return {
      {"get",
       reads,
       "Reads parameters, all from one tick.",
       {names},
       "`{NAME: {value, t, model_id}}`; `t` is null for an initial value. A port with labels has "
       "`label`, and a calibrated one `raw`.",
       get},
      {"inject",
       changes,
       "Commands every IN port of a name, for its model's next step.",
       {port,
        {"value", Type::value, "Read as the port's type, or as one of its labels."},
        {"at", Type::time, "Joins the command schedule for this time instead.", false},
        force_parameter,
        strict_parameter},
       "`{time, at, value, heard, beyond_limits}`; `heard` is false if no model has such a port, "
       "and "
       "`beyond_limits` is null or a sentence.",
       inject},
      {"peek",
       reads,
       "Shows what an IN port holds for the next step, and from whom.",
       {port},
       "`{value, type, t, pending, source, source_id, time}`",
       peek},
      {"subscribe",
       reads,
       "Starts `sample` notifications.",
       {names, {"every", Type::integer, "Ticks between samples; 1 by default.", false}},
       "`{subscription}`",
       subscribe},
      {"unsubscribe",
       reads,
       "Ends a subscription of this connection.",
       {{"subscription", Type::integer, "Which; all by default.", false}},
       "`{}`",
       unsubscribe},
      {"parameters.list",
       reads,
       "Lists ports, with what the SRDB says of them.",
       {names},
       "A list of `{name, qualified_name, model_id, direction, type, unit}`, with `description`, "
       "`classification`, `valid_range` and `labels` if known.",
       list_parameters},
      {"equipment.list",
       reads,
       "Lists the models in their order of execution.",
       {},
       "A list of `{id, period, worker, cost_ns}`; `cost_ns` is measured only while paced.",
       list_equipment},
  };
}

}  // namespace orrery
