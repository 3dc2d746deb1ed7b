"""Equipment in other processes, and waits for hardware, wherever the model runs."""

import os
import signal
import subprocess
import time
import uuid
from pathlib import Path

from harness import ORRERY, ORRERYD, Client, SystemTest, compile_model, values, wait_until
from harness import warning_counts, wheel

# Its results depend on the order of its events, on their ids and on its input.
BUSY = """
#include <orrery/smi.h>
#include <stdlib.h>
#include <unistd.h>
static double in, sum;
static int64_t trace, last_id, crash;
static SMIId once;
static void fold(void* step) { trace = (trace * 31 + (intptr_t)step) % 1000003; }
static void beat(void* step) {
  fold(step);
  sum += in;
  SMIExtDeleteEvent(SMIExtScheduleEvent(once, 0, 5));
  last_id = SMIExtScheduleEvent(once, 0, 30000000);
  if (SMIGetSimulationTime() == 0) { SMILog("hello"); SMIExtDeleteEvent(999999); }
  if (crash == 1) abort();
  while (crash == 2) pause();
}
int SMIModelInit(const char* instance) {
  SMIPublishData("in", SMI_FLOAT64, &in, 1, SMI_IN);
  SMIPublishData("crash", SMI_INT64, &crash, 1, SMI_IN);
  SMIPublishData("sum", SMI_FLOAT64, &sum, 1, SMI_OUT);
  SMIPublishData("trace", SMI_INT64, &trace, 1, SMI_OUT);
  SMIPublishData("last_id", SMI_INT64, &last_id, 1, SMI_STATE);
  sum = 28;
  once = SMIPublishService("once", fold, (void*)7);
  return SMIExtScheduleEvent(SMIPublishService("beat", beat, (void*)3), 70000000, 0) < 0;
}
"""

# Waits at 0.25 s until the file "answer" exists.
CARD = """
#include <orrery/smi.h>
#include <unistd.h>
static int64_t outcome = 1;
static int has_answered(void* path) { return access(path, F_OK) == 0; }
static void ask(void* path) { outcome = SMIHalWait("the card", has_answered, path, TIMEOUT); }
int SMIModelInit(const char* instance) {
  SMIPublishData("outcome", SMI_INT64, &outcome, 1, SMI_OUT);
  return SMIExtScheduleEvent(SMIPublishService("ask", ask, "answer"), 0, 250000000) < 0;
}
"""


def rack(placement, stop_time=2, **bench):
    library = compile_model(BUSY)
    equipment = [
        {"id": "rw_x", "model": "ideal_wheel"},
        {"id": "a", "library": library},
        {"id": "rw_y", "model": "ideal_wheel", "period": 0.2},
        {"id": "b", "library": library},
    ]
    for item in equipment:
        if item["id"] in placement:
            item["worker"] = placement[item["id"]]
    wires = [("aocs.rw_x.speed", "a.in"), ("a.sum", "aocs.rw_y.torque_cmd"), ("aocs.rw_y.speed", "b.in")]
    return wheel(
        stop_time=stop_time,
        equipment=equipment,
        bench=bench,
        wiring={"connections": [{"from": a, "to": b} for a, b in wires]},
        commands=[{"at": 1, "name": "aocs.rw_x.torque_cmd", "value": 0.1}],
    )


def field(pid, name):
    try:
        return Path(f"/proc/{pid}/status").read_text(encoding="utf-8").split(f"\n{name}:")[1].split()[0]
    except (OSError, IndexError):
        return None


def children(daemon):
    pids = [int(entry.name) for entry in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if field(pid, "PPid") == str(daemon.pid)]


def has_ended(pid):
    return field(pid, "State") in [None, "Z"]


def session():
    return "test-" + uuid.uuid4().hex[:12]


class Workers(SystemTest):
    def test_where_equipment_runs_changes_no_result(self):
        alone = self.summary(rack({}))
        self.assertEqual(warning_counts(alone), {("smi_error", "a"): 1, ("smi_error", "b"): 1})
        for placement in [{"a": "w"}, {"rw_x": "w", "b": "w"}, {"rw_x": "1", "a": "2", "rw_y": "3", "b": "4"}]:
            with self.subTest(placement):
                spread = self.summary(rack(placement))
                for field in ["digest", "parameters", "ticks"]:
                    self.assertEqual(spread[field], alone[field])
                self.assertEqual(warning_counts(spread), warning_counts(alone))

    def test_more_paced_workers_than_cores_give_the_same_digest(self):
        placement = {"rw_x": "1", "a": "2", "rw_y": "3", "b": "4"}
        paced = self.summary(rack(placement, tick="realtime", speed=10))
        self.assertEqual(paced["digest"], self.summary(rack({}))["digest"])

    def test_a_workers_services_events_and_log_are_the_masters(self):
        daemon = self.daemon(rack({"a": "w"}))
        self.assertEqual(daemon.client.value("a.sum"), 28)
        self.assertEqual([event["service"] for event in daemon.call("events.list")], ["a.beat", "b.beat"])
        self.assertEqual([item["worker"] for item in daemon.call("equipment.list")], [None, "w", None, None])
        daemon.call("services.call", service="a.once")
        daemon.call("step", ticks=1)
        self.assertEqual(daemon.client.value("a.trace"), 7)
        daemon.wait_for_log("a: hello")

    def test_a_crashing_model_fails_the_run_and_leaves_the_daemon(self):
        daemon = self.daemon(rack({"a": "w"}))
        daemon.call("inject", name="a.crash", value=1, at=0.4)
        status = daemon.call("run_until", time=2)
        self.assertEqual(status["state"], "failed")
        self.assertRegex(status["reason"], "worker w.* a.*SIGABRT in tick 5")
        daemon.call("reset")
        self.assertEqual(daemon.call("run_until", time=2)["result"], "completed")

    def test_a_suspended_worker_is_waited_for_and_then_named_with_the_tick(self):
        daemon = self.daemon(rack({"rw_x": "w"}), "--set", "simulation.sync_timeout=3")
        daemon.call("step", ticks=3)
        [worker] = children(daemon)
        os.kill(worker, signal.SIGSTOP)
        daemon.call("start")
        daemon.client.wait_for(state="waiting", waiting_on="worker w")
        read = daemon.call("get", names=["svf.sim_time", "aocs.rw_x.speed"])
        self.assertEqual({entry["t"] for entry in read.values()}, {"0.2"})
        status = daemon.client.wait_for(state="failed")
        self.assertRegex(status["reason"], "worker w did not answer in tick 3")
        self.assertEqual(status["timing"]["paused"], "0")
        wait_until(lambda: has_ended(worker))

    def test_a_worker_killed_in_standby_is_noticed(self):
        daemon = self.daemon(rack({"a": "w"}))
        daemon.call("status")
        os.kill(children(daemon)[0], signal.SIGKILL)
        self.assertIn("SIGKILL", daemon.client.wait_for(state="failed")["reason"])

    def test_a_signal_ends_a_master_whose_worker_hangs(self):
        name = session()
        daemon = self.daemon(rack({"a": "w"}, session=name), "--set", "simulation.sync_timeout=60")
        daemon.call("inject", name="a.crash", value=2)
        daemon.call("start")
        daemon.client.wait_for(state="waiting")
        [worker] = children(daemon)
        began = time.monotonic()
        self.assertEqual(daemon.stop(), 0)
        self.assertLess(time.monotonic() - began, 2)
        self.assertTrue(has_ended(worker))
        self.assertEqual(list(Path("/dev/shm").glob(f"*{name}*")), [])

    def test_a_killed_master_takes_its_workers_and_its_session_starts_again(self):
        scenario = rack({"a": "w"}, session=session())
        daemon = self.daemon(scenario)
        daemon.call("step", ticks=1)
        [worker] = children(daemon)
        self.assertIn("session", self.summary(scenario, status=3)["error"]["message"])
        daemon.stop(signal.SIGKILL)
        wait_until(lambda: has_ended(worker))
        self.assertEqual(self.summary(scenario)["result"], "completed")

    def test_a_named_session_passes_to_the_next_run_but_not_to_a_bad_file(self):
        scenario = rack({"a": "w"}, session=session())
        daemon = self.daemon(scenario)
        digest = daemon.call("run_until", time=1)["digest"]
        self.refusal(daemon, "load", path=str(self.write("bad.yaml", {**scenario, "wirng": 1})))
        typo = {**scenario, "wiring": {"connections": [{"from": "a.smu", "to": "b.in"}]}}
        self.refusal(daemon, "load", path=str(self.write("typo.yaml", typo)))
        self.assertEqual(daemon.call("status")["digest"], digest)
        daemon.call("reset")
        self.assertEqual(daemon.call("run_until", time=1)["digest"], digest)

    def test_reset_gives_workers_the_scenario_as_it_was_loaded(self):
        file = self.write("rack.yaml", rack({"a": "w"}))
        daemon = self.daemon()
        daemon.call("load", path=str(file))
        digest = daemon.call("run_until", time=2)["digest"]
        file.unlink()
        daemon.call("reset")
        self.assertEqual(daemon.call("run_until", time=2)["digest"], digest)

    def test_check_survives_a_hosted_model_that_crashes_and_says_so_once(self):
        library = compile_model("#include <stdlib.h>\nint SMIModelInit(const char* id) { abort(); }")
        hosted = [{"id": name, "library": library, "worker": "w"} for name in "ab"]
        [error] = self.check(wheel(equipment=hosted), status=2)["errors"]
        self.assertIn("SIGABRT while loading", error["message"])

    def test_how_a_worker_ended_is_known_though_the_master_was_told_to_ignore_sigchld(self):
        library = compile_model("#include <unistd.h>\nint SMIModelInit(const char* id) { _exit(7); }")
        file = self.scenario_file(wheel(equipment=[{"id": "a", "library": library, "worker": "w"}]))
        run = self.orrery("run", file, prefix=("env", "--ignore-signal=CHLD"), status=2)
        self.assertIn("exited with status 1", run.stderr)

    def test_a_worker_attaches_before_or_after_its_master_and_only_once(self):
        expected = self.summary(rack({}))["digest"]
        scenario = rack({"a": "w"}, session=session(), workers={"w": {"attach": True}})
        attach = [ORRERY, "worker", self.write("worker.yaml", scenario), "--name", "w"]
        early = self.start(*attach)
        self.assertEqual(self.summary(scenario)["digest"], expected)
        self.assertEqual(early.wait(), 0)

        daemon = self.daemon(scenario)
        daemon.wait_for_log("waiting for worker w")
        late = self.start(*attach)
        daemon.call("step", ticks=1)
        self.assertIn("already", self.execute(*attach, status=3).stderr)
        self.assertEqual(daemon.call("run_until", time=2)["digest"], expected)
        self.assertEqual(late.wait(), 0)

    def test_a_worker_that_attaches_with_another_file_or_setting_is_refused(self):
        def edited(change):
            plan = rack({"a": "w"}, session=name, workers={"w": {"attach": True}})
            plan["equipment"][1] |= {"start": {"in": 1, "crash": 0}} | change
            return plan

        copy = self.write("elsewhere/libcopy.so", Path(compile_model(BUSY)).read_bytes())
        for change, key in [
            ({"library": compile_model(BUSY.replace("28", "29"))}, "library"),
            ({"start": {"in": 2, "crash": 0}}, "start"),
            ({"library": str(copy), "start": {"crash": 0, "in": 1}}, None),
        ]:
            name = session()
            self.start(ORRERY, "worker", self.write("worker.yaml", edited(change)), "--name", "w")
            master = self.orrery("run", self.scenario_file(edited({})), status=2 if key else 0)
            self.assertEqual(f'the master has another "{key}" for a' in master.stderr, bool(key))

    def test_a_worker_that_never_attaches_is_named_with_the_fix(self):
        scenario = rack({"a": "w"}, session=session(), join_timeout=0.2, workers={"w": {"attach": True}})
        self.assertRegex(self.summary(scenario, status=3)["error"]["message"], "worker w did not join.*--name w")

    def test_mistakes_about_workers_are_placed(self):
        scenario = rack({"a": "w", "b": "a b"}, workers={"w": {"attach": True}, "ww": {}})
        messages = " ".join(error["message"] for error in self.check(scenario, status=2)["errors"])
        for cause in ["set bench.session", '"a b"', 'unknown key "ww"']:
            self.assertIn(cause, messages)
        missing = wheel(stop_time=1, equipment=[{"id": "m", "library": "absent.so", "worker": "w"}])
        self.assertIn("absent.so", self.summary(missing, status=2)["errors"][0]["message"])

    def test_check_refuses_more_ports_than_can_cross(self):
        source = """#include <orrery/smi.h>
        static double x[40000];
        int SMIModelInit(const char* id) { return SMIPublishData("x", SMI_FLOAT64, x, 40000, SMI_OUT) < 0; }"""
        scenario = wheel(equipment=[{"id": "m", "library": compile_model(source), "worker": "w"}])
        self.assertIn("more workers", self.check(scenario, status=2)["errors"][0]["message"])


class HalWaits(SystemTest):
    def card(self, timeout, **more):
        item = {"id": "card", "library": compile_model(CARD, f"-DTIMEOUT={timeout}"), **more}
        return wheel(stop_time=1, equipment=[{"id": "rw_x", "model": "ideal_wheel"}, item])

    def test_time_stands_still_and_the_socket_answers_until_the_hardware_does(self):
        for place in [{}, {"worker": "w"}]:
            with self.subTest(place):
                daemon = self.daemon(self.card(60_000_000_000, **place), "--start")
                status = daemon.client.wait_for(state="waiting", waiting_on="card: the card")
                self.assertEqual((status["time"], status["ticks"]), ("0.25", 3))
                self.assertEqual(daemon.client.value("svf.sim_time"), 0.2)
                commander = daemon.connect()
                commander.send("inject", name="aocs.rw_x.torque_cmd", value=1)
                wait_until(lambda: float(daemon.call("status")["timing"]["paused"]) > 0.4)
                self.assertNotIn("stalled_for", daemon.call("status"))

                answer = self.write("answer", "")
                self.assertEqual(commander.result()["time"], "0.3")
                daemon.client.wait_for(state="finished")
                self.assertEqual(daemon.client.value("card.outcome"), 0)
                answer.unlink()

    def test_a_time_out_is_returned_to_the_model_and_counted(self):
        for place in [{}, {"worker": "w"}]:
            with self.subTest(place):
                summary = self.summary(self.card(50_000_000, **place))
                self.assertEqual(values(summary["parameters"])["card.outcome"], -8)
                self.assertEqual(warning_counts(summary), {("hal_timeout", "card"): 1})
                self.assertIn("tick 2", summary["warnings"][0]["message"])

    def test_a_signal_cancels_a_wait(self):
        run = self.foreground(self.card(60_000_000_000))
        run.client.wait_for(state="waiting")
        began = time.monotonic()
        self.assertEqual(run.stop(), 0)
        self.assertLess(time.monotonic() - began, 2)
        self.assertEqual(run.json["result"], "stopped")
        self.assertEqual(values(run.json["parameters"])["card.outcome"], -9)

    def test_a_stop_reaches_a_hosted_model_whose_poll_is_slow(self):
        slow = CARD.replace("return access", "usleep(5000); return access")
        item = {"id": "card", "library": compile_model(slow, "-DTIMEOUT=60000000000"), "worker": "w"}
        daemon = self.daemon(wheel(stop_time=1, equipment=[item]), "--start")
        daemon.client.wait_for(waiting_on="card: the card")
        self.assertEqual(daemon.call("stop")["result"], "stopped")
        self.assertEqual(daemon.client.value("card.outcome"), -9)

    def test_a_stop_during_a_called_service_replies_once_it_has_taken_effect(self):
        daemon = self.daemon(self.card(60_000_000_000))
        daemon.connect().send("services.call", service="card.ask")
        daemon.client.wait_for(state="waiting")
        self.assertEqual(daemon.call("stop")["result"], "stopped")


class StuckParts(SystemTest):
    def test_a_model_that_exits_does_not_pass_for_a_success(self):
        library = compile_model("#include <stdlib.h>\nint SMIModelInit(const char* id) { exit(0); }")
        file = self.scenario_file(wheel(equipment=[{"id": "m", "library": library}]))
        self.assertIn("m called exit()", self.orrery("run", file, status=1).stderr)

    def test_stop_gives_up_a_load_that_never_ends(self):
        source = "#include <unistd.h>\nint SMIModelInit(const char* id) { for (;;) pause(); }"
        stuck = wheel(equipment=[{"id": "m", "library": compile_model(source)}])
        daemon = self.daemon(wheel())
        daemon.connect().send("load", path=str(self.write("stuck.yaml", stuck)))
        daemon.client.wait_for(loading=True)
        wait_until(lambda: not daemon.call("stop")["loading"])
        self.assertEqual(daemon.call("step", ticks=1)["ticks"], 1)

    def test_a_log_that_nobody_reads_holds_nothing_up(self):
        path = self.socket_path()
        command = [ORRERYD, self.scenario_file(wheel()), "--socket", path]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as daemon:
            try:
                daemon.stderr.readline()
                daemon.stderr.readline()
                client = Client(path)
                self.addCleanup(client.close)
                for _ in range(1500):
                    client.call("inject", name="aocs.rw_x.torque_cmd", value=1)
                daemon.terminate()
                self.assertEqual(daemon.wait(30), 0)
            finally:
                daemon.kill()
