#include "orrery/bus/module.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "orrery/bus/message_codec.hpp"
#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/bus/monitor_keys.hpp"
#include "orrery/bus/plan_keys.hpp"
#include "orrery/bus/recorder.hpp"
#include "orrery/scenario/buses.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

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

std::unique_ptr<Bus> read_mil1553_bus(BusKeys& keys) {
  auto& assembly = keys.assembly;
  mil1553::PlanKeys plan_keys(keys.entry.node());
  auto plan = plan_keys.read(keys.entry, keys.id);
  auto bench = read_bus_bench(keys.bench, plan, assembly.master.live().tick_source());
  if (bench.card.is_real) {
    keys.claim(bench.card.name, "card");
    assembly.plans.restore_refusals.push_back(
        keys.id + " is on a real card, and what is on its wire cannot be put back");
  }
  auto bus = std::make_unique<Mil1553Bus>(std::move(plan), std::move(bench));
  bus->join(assembly.master.simulation());
  read_monitor_keys(keys.entry, keys.bench, *bus, assembly);
  if (const auto* recorder = find_observer<Recorder>(*bus)) {
    assembly.plans.recordings.push_back(recorder->path());
  }
  keys.explain_failure = [plan_keys, &flaws = bus->flaws(), &assembly] {
    for (const auto& flaw : flaws) {
      plan_keys.report(flaw, assembly.port_name);
    }
    return !flaws.empty();
  };
  return bus;
}

}  // namespace

void mil1553_module(Registry& registry) {
  // A recording that is named in the short form is known by its hash alone.
  registry.bus_types.push_back({"mil1553", read_mil1553_bus, {"play"}});
  registry.codecs.push_back(&mil1553_codec);
  registry.methods.push_back(bus_methods);
}

}  // namespace orrery
