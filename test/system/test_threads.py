"""Models side by side, on threads and in workers, with the results of one thread."""

import os
import random
import unittest

from harness import BUILD, ROOT, SANITIZED, SystemTest, compile_model, values, wait_until, warning_counts

# Each waits for all the others to have begun, which they can only if they run side by side. They
# meet in a file, so that this works between processes too.
MEETING = """
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
static int64_t meetings, company = 2;
static int chained;
static SMIId service;
static void meet(void* context) {
  struct stat file = {0};
  const int number = open("meeting", O_WRONLY | O_CREAT | O_APPEND, 0600);
  ++meetings;
  if (chained) SMIExtScheduleEvent(service, 0, 100000000);
  if (write(number, "x", 1) != 1) SMIFail("it cannot be written");
  for (int tries = 0; fstat(number, &file) == 0 && file.st_size < meetings * company; ++tries) {
    if (tries == 20000) { SMIFail("nobody came"); break; }
    usleep(1000);
  }
  close(number);
}
static void step(void* context, SMITime time, SMITime dt) { meet(context); }
int SMIModelInit(const char* instance) {
  int at_step = 0;
  SMIGetStartBool("chained", &chained);
  SMIGetStartBool("at_step", &at_step);
  SMIPublishData("meetings", SMI_INT64, &meetings, 1, SMI_OUT);
  service = SMIPublishService("meet", meet, NULL);
  return (at_step ? SMIOnStep(step, NULL)
                  : SMIExtScheduleEvent(service, chained ? 0 : 100000000, 0)) < 0;
}
"""

# Does what `deed` says, at 0.2 s.
DOER = """
#include <fenv.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static const char* deed = "";
static const char* name;
static int64_t cpu = -1, policy = -1, outcome = 1, zulu;
static int has_answered(void* context) { return access("answer", F_OK) == 0; }
static void act(void* context) {
  if (!strcmp(deed, "fail")) SMIFail(name);
  if (!strcmp(deed, "fail late")) { usleep(50000); SMIFail(name); }
#ifdef ROUNDS
  fesetround(FE_UPWARD);
#endif
  if (!strcmp(deed, "finish")) SMIFinish();
  if (!strcmp(deed, "sleep")) usleep(300000);
  if (!strcmp(deed, "crash")) abort();
  if (!strcmp(deed, "wait")) outcome = SMIHalWait("the card", has_answered, NULL, 60000000000);
  if (!strcmp(deed, "clock")) zulu = SMIGetZuluTime();
  if (!strcmp(deed, "place")) { cpu = sched_getcpu(); policy = sched_getscheduler(0) & 7; }
  if (!strcmp(deed, "chatter")) for (int i = 0; i < 1000; ++i) SMIExtDeleteEvent(-1);
  if (!strcmp(deed, "babble")) for (int i = 0; i < 1000; ++i) SMILog("babble");
  while (!strcmp(deed, "hang") && !has_answered(NULL)) usleep(1000);
}
static void let_down(void* context) { SMILog("torn down"); }
int SMIModelInit(const char* instance) {
  name = instance;
  SMIGetStartText("deed", &deed);
  SMIPublishData("cpu", SMI_INT64, &cpu, 1, SMI_OUT);
  SMIPublishData("policy", SMI_INT64, &policy, 1, SMI_OUT);
  SMIPublishData("outcome", SMI_INT64, &outcome, 1, SMI_OUT);
  SMIPublishData("zulu", SMI_INT64, &zulu, 1, SMI_OUT);
  SMIOnTeardown(let_down, NULL);
  return SMIExtScheduleEvent(SMIPublishService("act", act, NULL), 0, 200000000) < 0;
}
"""

DICE = """
#include <stdlib.h>
static int64_t face;
static void step(void* context, SMITime time, SMITime dt) { face = rand(); }
int SMIModelInit(const char* instance) {
  return SMIPublishData("face", SMI_INT64, &face, 1, SMI_OUT) < 0 || SMIOnStep(step, NULL) < 0;
}
"""

ELSEWHERE = ({"thread": 1}, {"worker": "w"})


def rack(equipment, threads=2, stop_time=0.5, **bench):
    simulation = {"dt": 0.1, "stop_time": stop_time, "sync_timeout": 30}
    return {"simulation": simulation, "bench": {"threads": threads, **bench}, "equipment": equipment}


def doer(id, deed="", **place):
    flags = ("-DROUNDS", "-lm") if deed == "round" else ()
    return {"id": id, "library": compile_model(DOER, "-D_GNU_SOURCE", *flags), "start": {"deed": deed or "none"}, **place}


def restless(seed):
    """A ring of restless models, some of which call others."""
    dice = random.Random(seed)
    count = dice.randint(3, 12)
    equipment = []
    for index in range(count):
        start = {"mischief": dice.choice([0, 0, 5, 40]), "has_step": dice.random() < 0.6}
        if dice.random() < 0.15:
            start["partner"] = f"m{dice.randrange(count)}.extra"
        period = f"{dice.choice([1, 1, 1, 2, 3])}ms"
        library = compile_model("restless.c")
        equipment.append({"id": f"m{index}", "library": library, "start": start, "period": period})
    wires = [{"from": f"m{i}.trace", "to": f"m{(i + 1) % count}.in"} for i in range(count)]
    return {
        "simulation": {"dt": "1ms", "stop_time": "60ms", "seed": seed, "sync_timeout": 30},
        "equipment": equipment,
        "wiring": {"connections": wires},
    }


def scattered(scenario, seed, threads, workers):
    dice = random.Random(seed)
    places = [{}, {}] + [{"worker": f"w{number}"} for number in range(workers)]
    equipment = [entry | dice.choice(places) for entry in scenario["equipment"]]
    return scenario | {"equipment": equipment, "bench": {"threads": threads}}


def results(summary):
    return summary["digest"], values(summary["parameters"]), warning_counts(summary)


class OneResult(SystemTest):
    def test_any_threads_and_workers_give_the_results_of_one_thread(self):
        for seed in range(4 if SANITIZED else 25):
            scenario = restless(seed)
            expected = results(self.summary(scenario))
            for threads, workers in ((2, 0), (5, 0), (1, 2), (3, 1)):
                with self.subTest(seed=seed, threads=threads, workers=workers):
                    spread = scattered(scenario, seed, threads, workers)
                    self.assertEqual(results(self.summary(spread)), expected)

    def test_a_checkpoint_and_a_recording_fit_any_number_of_threads(self):
        scenario = restless(1)
        expected = self.summary(scenario)["digest"]
        saving = scenario | {"checkpoints": [{"at": "31ms", "file": "half.ckpt"}]}
        self.summary(saving, "--set", "bench.threads=3", "--record", "run.orr")
        self.orrery("replay", "run.orr")
        for threads in (1, 2):
            restored = self.summary(scenario, "--restore", "half.ckpt", f"--set=bench.threads={threads}")
            self.assertEqual(restored["digest"], expected)

    def test_a_model_that_calls_one_on_a_bus_runs_as_on_one_thread(self):
        on_a_bus = """#include <orrery/smi_1553.h>
        static int64_t served;
        static void work(void* context) { ++served; }
        static void request(void* context) { SMIScheduleImmediate(1); }
        int SMIModelInit(const char* instance) {
          return SMIPublishService("work", work, NULL) != 1 || SMI1553Open("platform") < 0 ||
                 SMIPublishService("request", request, NULL) < 0 ||
                 SMIPublishData("served", SMI_INT64, &served, 1, SMI_OUT) < 0;
        }"""
        library = compile_model("restless.c")

        def outcome(**place):
            equipment = [
                {"id": "bc", "library": compile_model(on_a_bus)},
                {"id": "app", "library": library, "start": {"mischief": 40, "partner": "bc.request"}},
                {"id": "other", "library": library, **place},
            ]
            buses = [{"id": "platform", "type": "mil1553", "rt_count": 1}]
            return results(self.summary(rack(equipment) | {"buses": buses}))

        expected = outcome(thread=0)
        self.assertGreater(expected[1]["bc.served"], 0)
        for place in ELSEWHERE:
            self.assertEqual(outcome(**place), expected)

    def test_the_demo_spacecraft_has_one_digest(self):
        demo = ROOT / "config/scenarios/demo.yaml"
        runs = [
            self.summary(demo, "--set=simulation.stop_time=60", f"--set=bench.threads={threads}")
            for threads in (1, 3)
        ]
        self.assertEqual(*map(results, runs))

    def test_fmus_go_to_threads_and_keep_their_digest(self):
        fmus = [str(BUILD / f"test/fmi/{name}.fmu") for name in ("Lag2", "Lag3")] * 2
        equipment = [{"id": f"f{u}", "fmu": fmu, "start": {"u": u}} for u, fmu in enumerate(fmus)]
        self.assertEqual(*(results(self.summary(rack(equipment, threads))) for threads in (1, 2)))
        listed = self.daemon(rack(equipment)).call("equipment.list")
        self.assertEqual([entry["thread"] for entry in listed], [0, 0, 1, 1])

    def test_the_example_reaches_its_closed_form(self):
        speeds = values(self.summary(BUILD / "examples/reentrant/reentrant.yaml")["parameters"])
        self.assertAlmostEqual(speeds["x.speed"], 9.99)  # The command is seen from tick 1.
        self.assertAlmostEqual(speeds["y.speed"], 10 * (1 - 0.999**999))
        self.assertAlmostEqual(speeds["z.speed"], 4.995)

    def test_more_events_than_one_order_holds_reach_a_worker(self):
        source = """
        static int64_t sum;
        static SMIId ids[5000];
        static void add(void* id) { sum = (sum * 31 + *(SMIId*)id) % 1000003; }
        int SMIModelInit(const char* instance) {
          for (int i = 0; i < 5000; ++i) ids[i] = SMIExtScheduleEvent(
              i ? 1 : SMIPublishService("add", add, &ids[4999]), 100000000, 0);
          return SMIPublishData("sum", SMI_INT64, &sum, 1, SMI_OUT) < 0;
        }"""
        entry = {"id": "m", "library": compile_model(source)}
        expected = results(self.summary(rack([entry], 1)))
        self.assertNotEqual(expected[1]["m.sum"], 0)
        self.assertEqual(results(self.summary(rack([entry | {"worker": "w"}], 1))), expected)

    def test_the_wall_clock_that_a_thread_read_is_replayed(self):
        scenario = rack([doer("a", "clock", thread=1), doer("b", "clock", thread=0)])
        zulu = values(self.summary(scenario, "--record", "run.orr")["parameters"])
        self.assertLess(zulu["a.zulu"], zulu["b.zulu"])
        self.orrery("replay", "run.orr")


class SideBySide(SystemTest):
    def test_steps_cyclic_events_and_chained_events_all_run_at_once(self):
        for place in ELSEWHERE:
            for start in ({"at_step": True}, {"chained": False}, {"chained": True}):
                with self.subTest(place=place, start=start):
                    (self.folder / "meeting").unlink(missing_ok=True)
                    entry = {"library": compile_model(MEETING), "start": start}
                    equipment = [entry | {"id": "a", "thread": 0}, entry | {"id": "b"} | place]
                    met = values(self.summary(rack(equipment))["parameters"])
                    self.assertEqual(met, {"a.meetings": 5, "b.meetings": 5, "svf.sim_time": 0.4})

    def test_the_failure_that_is_reported_is_the_first_in_order_not_in_time(self):
        for place in ELSEWHERE:
            for first, second in ((place, {"thread": 0}), ({"thread": 0}, place)):
                with self.subTest(first=first):
                    equipment = [doer("a", "fail late", **first), doer("b", "fail", **second)]
                    run = self.orrery("run", self.scenario_file(rack(equipment)), "--json", status=1)
                    self.assertIn("at 0.2 s, a.act failed: a", run.json["reason"])
                    self.assertEqual(run.stderr.count("torn down"), 2)

    def test_a_later_model_does_not_wait_for_hardware_once_the_run_has_failed(self):
        for place in ELSEWHERE:
            for first, second in ((place, {"thread": 0}), ({"thread": 0}, place)):
                with self.subTest(first=first):
                    equipment = [doer("a", "fail late", **first), doer("b", "wait", **second)]
                    summary = self.summary(rack(equipment), status=1)
                    self.assertIn("a.act failed", summary["reason"])
                    self.assertEqual(summary["timing"]["paused"], "0")

    def test_floating_point_modes_that_a_model_leaves_behind_are_counted(self):
        for place in (*ELSEWHERE, {"thread": 0}):
            with self.subTest(place=place):
                equipment = [doer("a", thread=1), doer("b", "round", **place)]
                counts = warning_counts(self.summary(rack(equipment)))
                self.assertEqual(counts, {("float_modes", "(a model)"): 1})

    def test_a_thread_can_finish_the_run(self):
        summary = self.summary(rack([doer("a"), doer("b", "finish")]))
        self.assertEqual((summary["result"], summary["ticks"]), ("completed", 3))

    def test_no_warning_and_no_log_line_of_a_thread_is_lost(self):
        run = self.orrery(
            "run",
            self.scenario_file(rack([doer("a", "chatter", thread=1), doer("b", "babble", thread=1)])),
            "--json",
        )
        self.assertEqual(warning_counts(run.json), {("smi_error", "a"): 1000})
        self.assertEqual(run.stderr.count("b: babble"), 1000)

    def test_a_wait_on_a_thread_is_shown_and_answered(self):
        daemon = self.daemon(rack([doer("a"), doer("b", "wait")]))
        daemon.call("start")
        self.assertEqual(daemon.client.wait_for(state="waiting")["waiting_on"], "b: the card")
        self.assertEqual(daemon.client.value("b.outcome"), 1)
        self.write("answer", "")
        daemon.client.wait_for(result="completed")
        self.assertEqual(daemon.client.value("b.outcome"), 0)

    def test_a_model_that_is_stuck_on_a_thread_is_named(self):
        daemon = self.daemon(rack([doer("a"), doer("b", "hang")]))
        daemon.call("start")
        culprit = wait_until(lambda: daemon.call("status")["waiting_on"])
        self.write("answer", "")
        self.assertEqual(culprit, "b.act")
        daemon.client.wait_for(result="completed")

    def test_a_crash_on_a_thread_names_its_model(self):
        file = self.scenario_file(rack([doer("a"), doer("b", "crash")]))
        shell = self.execute("sh", "-c", f"{self.programs}/orrery run {file}; true")
        self.assertIn("the model b crashed with SIGABRT", shell.stderr)



class Dealing(SystemTest):
    def threads_of(self, equipment, threads=2, **sections):
        daemon = self.daemon(rack(equipment, threads) | sections)
        listed = daemon.call("equipment.list")
        return [entry["thread"] for entry in listed], warning_counts(daemon.call("status"))

    def test_the_instances_of_each_kind_are_spread_evenly_with_neighbours_together(self):
        wheels = [{"id": f"w{index}", "model": "ideal_wheel"} for index in range(5)]
        doers = [doer(f"d{index}") for index in range(4)]
        self.assertEqual(self.threads_of(doers + wheels), ([0, 0, 1, 1, 0, 0, 0, 1, 1], {}))

    def test_a_thread_is_taken_modulo_their_number_and_a_worker_has_none(self):
        equipment = [doer("a", thread=3), doer("b", thread=2), doer("c", worker="w")]
        self.assertEqual(self.threads_of(equipment)[0], [1, 0, None])
        self.assertEqual(self.threads_of(equipment, 1)[0], [0, 0, None])

    def test_models_that_call_each_other_stay_together(self):
        library = compile_model("restless.c")
        equipment = [{"id": id, "library": library} for id in "abc"]
        equipment[2]["start"] = {"partner": "a.extra"}
        self.assertEqual(self.threads_of(equipment)[0], [0, 1, 0])
        equipment[0]["thread"] = 1
        self.assertEqual(self.threads_of(equipment)[0], [1, 0, 1])
        equipment[2]["thread"] = 0
        [mistake] = self.check(rack(equipment), status=2)["errors"]
        self.assertIn("c cannot be on thread 0: it is linked by services to a", mistake["message"])

    def test_a_library_that_may_share_state_stays_unless_it_is_told(self):
        thread_local = "__thread int n; int SMIModelInit(const char* instance) { return n; }"
        needs_zlib = ("int SMIModelInit(const char* i) { return 0; }", "-Wl,--no-as-needed", "-l:libz.so.1")
        for source, reason in (
            ((DICE,), "it uses rand"),
            (("extern int signgam; int SMIModelInit(const char* i) { return signgam; }",), "signgam"),
            ((thread_local,), "it has thread-local variables"),
            (needs_zlib, "it uses libz.so.1"),
        ):
            with self.subTest(reason=reason):
                equipment = [{"id": id, "library": compile_model(*source)} for id in "ab"]
                self.assertEqual(self.threads_of(equipment), ([0, 0], {("not_threaded", "a"): 2}))
                self.assertIn(reason, self.summary(rack(equipment))["warnings"][0]["message"])
                equipment[0]["thread"], equipment[1]["thread"] = 0, 1
                self.assertEqual(self.threads_of(equipment), ([0, 1], {}))

    def test_models_that_share_the_random_numbers_of_libc_keep_their_digest(self):
        equipment = [{"id": id, "library": compile_model(DICE)} for id in "abcd"]
        digests = {self.summary(rack(equipment, threads))["digest"] for threads in (1, 2, 4)}
        self.assertEqual(len(digests), 1)

    def test_a_thread_that_cannot_be_had_is_a_mistake_at_its_line(self):
        on_a_bus = """#include <orrery/smi_1553.h>
        int SMIModelInit(const char* instance) { return SMI1553Open("platform") < 0; }"""
        buses = [{"id": "platform", "type": "mil1553", "rt_count": 1}]
        for entry, complaint in (
            ({"id": "m", "library": compile_model(on_a_bus), "thread": 1}, "it uses a bus"),
            (doer("m", thread=1, worker="w"), "give either worker or thread"),
            (doer("m", thread=64), "63"),
        ):
            with self.subTest(complaint=complaint):
                [mistake] = self.check(rack([entry]) | {"buses": buses}, status=2)["errors"]
                self.assertIn(complaint, mistake["message"])
                self.assertIn("equipment[0].thread", mistake["message"] + mistake.get("path", ""))


class Paced(SystemTest):
    def test_an_overrun_names_the_model_that_was_slow_elsewhere(self):
        for place in ELSEWHERE:
            with self.subTest(place=place):
                equipment = [doer("a", thread=0), doer("b", **place), doer("c", "sleep", **place)]
                summary = self.summary(rack(equipment, tick="realtime", overrun="slip"))
                self.assertIn(("overrun", "c.act"), warning_counts(summary))

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "there is one CPU")
    def test_each_thread_is_pinned_to_a_cpu_of_its_own_at_a_real_time_priority(self):
        *_, other, last = sorted(os.sched_getaffinity(0))
        equipment = [doer("a", "place"), doer("b", "place")]
        for realtime, cpus in (({}, [last, other]), ({"cpu": other, "thread_cpus": [last]}, [other, last])):
            summary = self.summary(rack(equipment, tick="realtime", realtime=realtime))
            if not summary["realtime"]:
                self.skipTest("SCHED_FIFO is not granted")
            seen = values(summary["parameters"])
            self.assertEqual([seen["a.cpu"], seen["b.cpu"]], cpus)
            self.assertEqual([seen["a.policy"], seen["b.policy"]], [os.SCHED_FIFO] * 2)

    def test_a_thread_without_a_cpu_is_not_real_time(self):
        one_cpu = ["taskset", "--cpu-list", max(os.sched_getaffinity(0))]
        scenario = rack([doer("a"), doer("b")], tick="realtime")
        summary = self.summary(scenario, prefix=one_cpu)
        self.assertFalse(summary["realtime"])
        self.assertIn("not_realtime", [kind for kind, _ in warning_counts(summary)])
        required = "--set=bench.realtime.required=true"
        self.orrery("run", self.scenario_file(scenario), required, prefix=one_cpu, status=3)
