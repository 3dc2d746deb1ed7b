// The methods for the MIL-STD-1553 monitor.

#include "orrery/bus/monitor.hpp"
#include "orrery/control/bus_messages.hpp"
#include "orrery/control/feeds.hpp"
#include "orrery/control/methods.hpp"

namespace orrery {
namespace {

class BusFeed final : public Feed {
 public:
  BusFeed(std::vector<Monitor*> monitors, const MessageFilter& filter)
      : Feed("bus.message"), monitors_(std::move(monitors)), watch_{filter} {}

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
  std::vector<Monitor*> monitors_;
  Monitor::Watch watch_;
};

std::vector<Monitor*> watched_monitors(const Call& call) {
  const auto& simulation = call.simulation();
  const auto buses =
      call.has("bus")
          ? std::vector<Bus*>{Call::accept(Mil1553Bus::find(simulation, call.text("bus")))}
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
    return Call::accept(parse_command_field(name, call.text(name)));
  };
  return {field("rt"), field("sa"), call.flag("errors")};
}

void watch_buses(Call& call) {
  call.follow(std::make_shared<BusFeed>(watched_monitors(call), requested_filter(call)));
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
