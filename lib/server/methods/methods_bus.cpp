// The methods for the MIL-STD-1553 monitor.

#include <fmt/core.h>

#include "orrery/bus/monitor.hpp"
#include "orrery/checks/condition.hpp"
#include "orrery/methods/bus_messages.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/methods.hpp"

namespace orrery {
namespace {

/// Real and recorded traffic can be of units that the scenario does not know.
bool can_address(const Mil1553Bus& bus, unsigned address) {
  return address == mil1553::broadcast_address || mil1553::holds(bus.plan().terminals, address) ||
         bus.is_real() || bus.plan().controller == mil1553::Controller::recording;
}

/// The kinds of message of one bus that pass a filter, as Feed::kinds() describes them.
void add_kinds_of_message(Json& kinds, const Mil1553Bus& bus, const MessageFilter& filter,
                          const Simulation& simulation) {
  const auto add = [&](unsigned rt, std::optional<unsigned> sa) -> Json& {
    return kinds.emplace_back(Json{{"bus", Json::array({bus.model_id()})},
                                   {"rt", Json::array({rt})},
                                   {"sa", sa ? Json::array({*sa}) : Json()},
                                   {"values", Json::object()}})["values"];
  };
  for (unsigned rt = 0; rt <= mil1553::broadcast_address; ++rt) {
    if (can_address(bus, rt) && rt == filter.address.value_or(rt)) {
      add(rt, filter.subaddress);
    }
  }
  const auto passes = [&](unsigned rt, unsigned sa) {
    return rt == filter.address.value_or(rt) && sa == filter.subaddress.value_or(sa);
  };
  // A message between terminals goes by the receiver's address.
  std::map<std::pair<unsigned, unsigned>, Json> values;
  for (const auto& mapping : bus.plan().mappings) {
    const auto to = mapping.to.value_or(mil1553::Receiver{mapping.rt, mapping.sa});
    if (passes(mapping.rt, mapping.sa) || passes(to.rt, to.sa)) {
      const auto name = checks::Probe::find(simulation, mapping.parameter)->slot->port.name;
      values[{to.rt, to.sa}][name] = nullptr;
      if (passes(mapping.rt, mapping.sa)) {
        values[{mapping.rt, mapping.sa}][name] = nullptr;
      }
    }
  }
  for (const auto& [place, names] : values) {
    add(place.first, place.second) = names;
  }
}

class BusFeed final : public Feed {
 public:
  BusFeed(const Simulation& simulation, std::vector<Monitor*> monitors, const MessageFilter& filter)
      : Feed("bus.message"),
        simulation_(simulation),
        monitors_(std::move(monitors)),
        watch_{filter} {}

  Attempt<> attach() noexcept override {
    for (auto* monitor : monitors_) {
      if (const auto added = monitor->add(watch_); !added) {
        detach();
        return added;
      }
    }
    return {};
  }

  void detach() noexcept override {
    for (auto* monitor : monitors_) {
      monitor->remove(watch_);
    }
  }

  [[nodiscard]] const TapCounts* counts() const noexcept override { return &watch_.tap.counts(); }

  [[nodiscard]] std::vector<std::string> senders() const override {
    std::vector<std::string> ids(monitors_.size());
    std::ranges::transform(monitors_, ids.begin(),
                           [](const Monitor* monitor) { return monitor->bus().model_id(); });
    return ids;
  }

  [[nodiscard]] Json kinds() const override {
    auto kinds = Json::array();
    for (const auto* monitor : monitors_) {
      add_kinds_of_message(kinds, monitor->bus(), watch_.filter, simulation_);
    }
    return kinds;
  }

  [[nodiscard]] std::string why_dead(SimTime /*since*/) const override {
    return watch_.has_seen_traffic.get() ? "" : "the watch has seen no message at all";
  }

  std::optional<Json> next() override {
    const auto delivery = watch_.tap.take();
    if (!delivery) {
      return std::nullopt;
    }
    const auto& [bus, message] = delivery->item;
    auto params = message_json(message);
    add_mapped_values(params, message, *bus);
    params["bus"] = bus->model_id();
    params["attempt"] = message.attempt;
    params["dropped"] = delivery->dropped;
    return std::optional(std::move(params));
  }

 private:
  const Simulation& simulation_;
  std::vector<Monitor*> monitors_;
  Monitor::Watch watch_;
};

std::vector<Monitor*> watched_monitors(const Call& call) {
  const auto& simulation = call.simulation();
  const auto buses =
      call.has("bus")
          ? std::vector<Bus*>{value_or_refuse(Mil1553Bus::find(simulation, call.text("bus")))}
          : simulation.buses;
  std::vector<Monitor*> monitors;
  for (const auto* bus : buses) {
    if (auto* monitor = find_observer<Monitor>(*bus)) {
      monitors.push_back(monitor);
    }
  }
  if (monitors.empty()) {
    throw RpcError{RpcCode::refused, "the scenario has no bus to watch"};
  }
  return monitors;
}

MessageFilter requested_filter(const Call& call) {
  const auto field = [&](const char* name) -> std::optional<unsigned> {
    if (!call.has(name)) {
      return std::nullopt;
    }
    return value_or_refuse(parse_command_field(name, call.text(name)));
  };
  return {field("rt"), field("sa"), call.flag("errors")};
}

void watch_buses(Call& call) {
  auto monitors = watched_monitors(call);
  const auto filter = requested_filter(call);
  const auto is_there = [&](const Monitor* monitor) {
    return !filter.address || can_address(monitor->bus(), *filter.address);
  };
  if (call.conversation().hold() && std::ranges::none_of(monitors, is_there)) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("rt: there is no terminal {}, so the watch could see nothing; see "
                               "the rt_count or terminals of the bus",
                               *filter.address)};
  }
  call.follow(std::make_shared<BusFeed>(call.simulation(), std::move(monitors), filter));
}

}  // namespace

std::vector<Method> bus_methods() {
  using Type = MethodParameter::Type;
  return {{"bus.watch",
           Job::Kind::reads,
           "Starts `bus.message` notifications.",
           {{"bus", Type::text, "Its id; all by default.", false},
            {"rt", Type::number, "Only this terminal; 31 is broadcast.", false},
            {"sa", Type::number, "Only this subaddress.", false},
            {"errors", Type::boolean, "If true, only errors, refusals and retries.", false}},
           "`{subscription}`",
           watch_buses}};
}

}  // namespace orrery
