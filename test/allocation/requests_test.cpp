// The scheduler thread does not touch the heap between the end of loading and the end of the run.

#include <future>
#include <set>

#include <gtest/gtest.h>

#include "allocation/daemon.hpp"

namespace orrery {
namespace {

constexpr std::string_view scenario = R"(
watch: true
simulation: {dt: 1ms}
srdb: {baseline: srdb.yaml}
equipment:
  - {id: probe, model: probe, period: 2ms}
  - {id: busy, library: ")" BUSY_MODEL R"("}
wiring:
  connections:
    - {from: probe.order, to: busy.demand}
    - {from: busy.wide, to: busy.narrow}
commands: [{at: 3ms, name: busy.demand, value: 1}]
)";

constexpr std::string_view srdb = R"(
parameters:
  busy.level: {dtype: float, classification: TM, valid_range: [-2, -1]}
  probe.order: {dtype: float, classification: TC}
  probe.mode: {dtype: string, classification: TM}
)";

void use_data(Client& client) {
  ask(client, "subscribe", {{"names", {"busy.*"}}, {"every", 10'000}});
  ask(client, "inject", {{"name", "probe.mode"}, {"value", "a text longer than a small string"}});
  ask(client, "inject", {{"name", "busy.demand"}, {"value", 2}});
  ask(client, "inject", {{"name", "busy.demand"}, {"value", 3}, {"at", "200d"}});
  ask(client, "peek", {{"name", "probe.mode"}});
  ask(client, "get", {{"names", {"*"}}});
  ask(client, "unsubscribe");
  EXPECT_FALSE(client.call("inject", {{"name", "busy.demand"}, {"value", 3}, {"at", 0}}));
}

void use_events(Client& client) {
  const auto event = ask(client, "events.schedule", {{"service", "busy.idle"}, {"cycle", "700us"}});
  ask(client, "events.list");
  ask(client, "services.call", {{"service", "busy.churn"}});
  ask(client, "events.delete", {{"id", event["id"]}});
  EXPECT_FALSE(client.call("events.delete", {{"id", event["id"]}}));
}

class SchedulerThread : public testing::TestWithParam<std::string>, public Daemon {
 protected:
  SchedulerThread() {
    folder.write("srdb.yaml", srdb);
    load(scenario, {{"set", {"bench.tick=" + GetParam()}}});
  }

  /// A further client, on a thread of its own.
  std::future<void> keep_busy(void (*use)(Client&)) {
    return std::async(std::launch::async, [this, use] {
      auto client = connect();
      for (int round = 0; round < 20; ++round) {
        use(client);
      }
      ask(client, "subscribe");  // It leaves without unsubscribing.
    });
  }
};

TEST_P(SchedulerThread, LeavesTheHeapAloneWhateverClientsAndModelsAsk) {
  auto steering = connect();
  auto deaf = connect();
  ask(deaf, "subscribe");
  ask(steering, "inject", {{"name", "busy.demand"}, {"value", 4}, {"at", "5ms"}});
  ask(steering, "step", {{"ticks", 10}});
  ask(steering, "run_until", {{"time", "12.3ms"}});
  ask(steering, "start");

  auto data = keep_busy(use_data);
  auto events = keep_busy(use_events);
  const bool is_paced = GetParam() == "realtime";
  // No host keeps up with the highest speed, so overruns are reported too.
  for (const double factor : {5.0, 1e6, 1.0}) {
    EXPECT_EQ(steering.call("speed", {{"factor", factor}}).has_value(), is_paced);
    ask(steering, "pause");
    ask(steering, "step", {{"ticks", 20}});
    ask(steering, "start");
  }
  data.get();
  events.get();
  const auto status = ask(steering, "pause");

  EXPECT_EQ(heap_calls(), 0);
  std::set<std::string> kinds;
  for (const auto& warning : status["warnings"]) {
    kinds.insert(warning["kind"].get<std::string>());
  }
  for (const auto* kind : {"out_of_range", "model_wrote_tc", "injected_tm", "command_conflict",
                           "saturated", "smi_error"}) {
    EXPECT_TRUE(kinds.contains(kind)) << kind;
  }
  EXPECT_EQ(kinds.contains("overrun"), is_paced);
}

TEST_P(SchedulerThread, LeavesTheHeapAloneWhileAProcedureHoldsTheBench) {
  const Json conditions{{{"name", "probe.echo"}, {"equals", "on"}},
                        {{"name", "probe.order"}, {"below", 1}}};
  for (int procedure = 0; procedure < 2; ++procedure) {
    auto client = connect();
    ask(client, "bench.hold");
    ask(client, "faults.inject", {{"target", "probe.order"}, {"kind", "fail"}});
    ask(client, "events.schedule", {{"service", "busy.idle"}, {"cycle", "700us"}});
    ask(client, "inject", {{"name", "probe.mode"}, {"value", "on"}});
    EXPECT_EQ(ask(client, "bench.check", {{"conditions", conditions}, {"within", 1}})["passed"],
              true);
    ask(client, "inject", {{"name", "probe.mode"}, {"value", "off"}});
    EXPECT_EQ(ask(client, "bench.check", {{"conditions", conditions}, {"during", 1}})["passed"],
              false);
    ask(client, "bench.wait", {{"duration", "5ms"}});
    ask(client, "bench.get", {{"names", {"probe.echo"}}});
    ask(client, "bench.release");
  }
  EXPECT_EQ(heap_calls(), 0);
}

TEST_P(SchedulerThread, IsCaughtWhenAModelAllocates) {
  auto client = connect();
  ask(client, "events.schedule", {{"service", "busy.allocate"}, {"cycle", "1ms"}});
  ask(client, "step", {{"ticks", 10}});
  EXPECT_EQ(heap_calls(), 20) << "one malloc() and one free() in each of ten calls";
}

INSTANTIATE_TEST_SUITE_P(Allocation, SchedulerThread, testing::Values("software", "realtime"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace orrery
