#include "orrery/bus/bus_keys.hpp"

#include <map>
#include <unordered_set>

#include <fmt/core.h>

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/bus/monitor_keys.hpp"
#include "orrery/bus/plan_keys.hpp"
#include "orrery/core/text.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_buses = 16;

/// Whether the line under `bench` makes a unit real.
bool read_is_real(const Node& node, const mil1553::ChosenCard& card) {
  static constexpr std::array<std::string_view, 2> names{"simulated", "real"};
  const bool is_real = node.choice(names) == 1U;
  if (is_real && !card.is_real) {
    node.reject(
        "a real unit is reached through a real card, and this bus is virtual; set its card");
    return false;
  }
  return is_real;
}

unsigned most_retries_in(const mil1553::BusPlan& plan) {
  auto most = plan.retries;
  if (plan.frames.messages) {
    for (const auto& message : *plan.frames.messages) {
      most = std::max(most, message.retries.value_or(0));
    }
  }
  return most;
}

mil1553::BusBench read_bus_bench(Mapping& keys, const mil1553::BusPlan& plan,
                                 const TickSource& tick_source) {
  static constexpr std::array<std::string_view, 2> timings{"realtime", "wait"};
  const auto card = keys.optional("card");
  mil1553::BusBench bench{mil1553::read_card(card)};
  bench.is_controller_real = read_is_real(keys.optional("controller"), bench.card);
  mil1553::for_each_address(plan.terminals, [&](unsigned address) {
    if (read_is_real(keys.optional(fmt::format("rt{}", address)), bench.card)) {
      bench.real_terminals |= 1U << address;
    }
  });
  const auto timing = keys.optional("timing");
  bench.waits = timing.choice(timings) == 1U;
  bench.timeout = keys.optional("timeout").positive_time().value_or(bench.timeout);

  if (bench.waits && bench.is_controller_real) {
    timing.reject("a real controller keeps its own time, and cannot be waited for; use realtime");
  } else if (bench.card.is_real && !bench.waits && tick_source.speed() != 1.0) {
    card.reject(
        fmt::format("a real card keeps real time; set bench.tick to realtime or pps, at speed 1{}",
                    bench.is_controller_real ? "" : ", or give this bus timing: wait"));
  }
  // The card would refuse every frame, and a real unit would go without its commands.
  if (const auto asked = most_retries_in(plan), limit = bench.card.most_retries.value_or(asked);
      asked > limit && !bench.is_controller_real) {
    card.reject(fmt::format("{} asks for {} retries, and this card's limit is {}; lower `retries`",
                            plan.id, asked, limit));
  }
  return bench;
}

void add_bus(std::unique_ptr<Mil1553Bus>& owner, const mil1553::PlanKeys& plan_keys, const Node& id,
             Assembly& assembly) {
  const auto& bus = *owner;
  const auto& models = assembly.master.models();
  for (std::size_t index = 0; index < models.size(); ++index) {
    if (models[index].model_id() == bus.model_id()) {
      id.reject("the id " + quoted(bus.model_id()) + " is already in use");
      return;
    }
  }
  const auto added = assembly.master.add(std::move(owner));
  // A bus with flaws is kept. One that was refused before that is gone, and has left this list.
  const auto& buses = assembly.master.simulation().buses;
  if (std::ranges::count(buses, &bus) == 0 || bus.flaws().empty()) {
    id.accept(added);
    return;
  }
  for (const auto& flaw : bus.flaws()) {
    plan_keys.report(flaw, assembly.port_name);
  }
}

class BusesReader {
 public:
  BusesReader(const Node& bench, Assembly& assembly) : benches_(bench), assembly_(assembly) {}

  void read(const Node& entry) {
    static constexpr std::array<std::string_view, 1> types{"mil1553"};
    Mapping keys(entry);
    keys.optional("description");
    const auto id_node = keys.required("id");
    const auto id = id_node.text();
    static_cast<void>(keys.required("type").choice(types));
    mil1553::PlanKeys plan_keys(entry);
    auto plan = plan_keys.read(keys, id.value_or(""));
    if (!id || !id_node.accept(check_model_id(*id, ids_))) {
      keys.ignore_rest();
      benches_.ignore_rest();
      return;
    }
    ids_.insert(*id);

    Mapping bench_keys(benches_.optional(*id));
    auto bench = read_bus_bench(bench_keys, plan, assembly_.master.tick_source());
    if (bench.card.is_real) {
      if (const auto [user, is_new] = card_users_.emplace(bench.card.name, *id); !is_new) {
        bench_keys.node().reject(
            fmt::format("{} is already the card of {}", user->first, user->second));
      }
    }
    auto bus = std::make_unique<Mil1553Bus>(std::move(plan), std::move(bench));
    bus->join(assembly_.master.simulation());
    read_monitor_keys(keys, bench_keys, *bus, assembly_);
    assembly_.after_equipment.emplace_back(
        [owner = std::make_shared<decltype(bus)>(std::move(bus)), plan_keys, id_node,
         &assembly = assembly_] { add_bus(*owner, plan_keys, id_node, assembly); });
  }

 private:
  Mapping benches_;
  Assembly& assembly_;
  std::unordered_set<std::string> ids_;
  std::map<std::string, std::string> card_users_;
};

}  // namespace

void read_buses(const Node& node, const Node& bench, Assembly& assembly) {
  const auto entries = node.items();
  if (entries.size() > max_buses) {
    node.reject(fmt::format("a scenario has at most {} buses", max_buses));
    return;
  }
  BusesReader reader(bench, assembly);
  for (const auto& entry : entries) {
    reader.read(entry);
  }
}

}  // namespace orrery
