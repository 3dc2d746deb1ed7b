"""A time-out is for one model, and names it. Models that are slow only together fail nothing."""

from harness import ORRERY, SystemTest, compile_model

# Each delay is in milliseconds.
SLOW = """
#include <unistd.h>
static int64_t init, step, teardown;
static void delay(void* milliseconds) { usleep(*(int64_t*)milliseconds * 1000); }
int SMIModelInit(const char* instance) {
  SMIGetStartInteger("init", &init);
  SMIGetStartInteger("step", &step);
  SMIGetStartInteger("teardown", &teardown);
  delay(&init);
  SMIOnTeardown(delay, &teardown);
  return SMIExtScheduleEvent(SMIPublishService("step", delay, &step), 0, 0) < 0;
}
"""


def scenario(starts, **place):
    equipment = [
        {"id": f"m{index}", "library": compile_model(SLOW), "start": start, **place}
        for index, start in enumerate(starts)
    ]
    return {"simulation": {"dt": 1, "stop_time": 1, "sync_timeout": 1}, "equipment": equipment}


class SlowModels(SystemTest):
    def run_each(self, plans):
        """Side by side, since the models only sleep."""
        files = [self.write(f"{index}.yaml", plan) for index, plan in enumerate(plans)]
        runs = [self.start(ORRERY, "run", file, "--json") for file in files]
        return [(run.wait(), run.json["reason"]) for run in runs]

    def test_many_slow_ones_fail_nothing(self):
        starts = [{"step": 100}] * 15, [{"teardown": 100}] * 15
        plans = [scenario(each, **place) for each in starts for place in ({}, {"worker": "w"})]
        self.assertEqual(self.run_each(plans), [(0, None)] * 4)

    def test_a_stop_leaves_a_workers_models_their_time(self):
        plan = scenario([{"teardown": 400}] * 2, worker="w")
        daemon = self.daemon(plan, "--set", "simulation.sync_timeout=30")
        self.assertEqual(daemon.call("stop")["result"], "stopped")

    def test_a_signal_still_ends_a_master_whose_worker_is_stuck_in_a_teardown(self):
        plan = scenario([{"teardown": 300_000}], worker="w")
        daemon = self.daemon(plan, "--set", "simulation.sync_timeout=300")
        daemon.call("status")
        self.assertEqual(daemon.stop(), 1)
        self.assertIn("without waiting for m0", daemon.stderr)

    def test_one_that_is_stuck_in_its_teardown_is_named(self):
        starts = [{}, {"teardown": 300_000}, {"teardown": 100}]
        here, there = self.run_each([scenario(starts), scenario(starts, worker="w")])
        self.assertEqual((here[0], there[0]), (1, 1))
        self.assertIn("m1 has not returned", here[1])
        self.assertIn("worker w did not answer while tearing down m1", there[1])

    def test_one_that_is_stuck_as_a_worker_loads_it_is_named(self):
        plan = scenario([{}, {"init": 300_000}], worker="w") | {"bench": {"join_timeout": 2}}
        (error,) = self.check(plan, status=2)["errors"]
        self.assertIn("worker w did not answer while loading m1", error["message"])
