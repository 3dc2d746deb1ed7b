"""Checkpoints. What a restored run has to end like is always a run that was never broken."""

import os
import resource
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import (
    BUILD,
    ORRERY,
    PATIENCE,
    ROOT,
    SPEED,
    TORQUE,
    Json,
    SystemTest,
    compile_model,
    values,
    warning_counts,
    wheel,
)

FIXTURES = Path(__file__).parent / "fixtures"
LAG2, LAG3, ECHO = (str(BUILD / f"test/fmi/{name}.fmu") for name in ("Lag2", "Lag3", "Echo"))
LOOP_CARD = str(BUILD / "examples/card/libloop_card.so")
SAVE = "--set=checkpoints=[{at: 1.03, file: early.ckpt}]"
RESTORE = "--restore=early.ckpt"

# `calls` is published only by a model that declares its state. `bulk` is more than one message to
# a worker holds.
COUNTER = """
static int64_t calls, total, gain = 1, event;
static char bulk[300000];

static void count(void* context) {
  total += GAIN * gain * ++calls + bulk[sizeof bulk - 2]++;
  SMILog("counted");
  if (calls == 9) SMIExtDeleteEvent(event);
}

static void renew(void* context) {
  SMIExtDeleteEvent(event);
  event = SMIExtScheduleEvent((SMIId)context, 230000000, 0);
}

int SMIModelInit(const char* instance) {
  SMIId counting = SMIPublishService("count", count, 0);
  event = SMIExtScheduleEvent(counting, 370000000, 0);
  SMIExtScheduleEvent(SMIPublishService("renew", renew, (void*)counting), 0, 900000000);
  SMIPublishData("total", SMI_INT64, &total, 1, SMI_OUT);
  SMIPublishData("gain", SMI_INT64, &gain, 1, SMI_IN);
#ifdef DECLARES
  SMIPublishData("calls", SMI_INT64, &calls, 1, SMI_STATE);
  SMIPublishData("event", SMI_INT64, &event, 1, SMI_STATE);
  SMIPublishData("bulk", SMI_TEXT, bulk, 60000, SMI_STATE);
  for (char name[] = "bulk1"; name[4] < '5'; ++name[4]) {
    SMIPublishData(name, SMI_TEXT, bulk + 60000 * (name[4] - '0'), 60000, SMI_STATE);
  }
  return SMIDeclareStatePublished();
#endif
  return 0;
}
"""

CLOCK_READER = """
static int64_t mixed;

static void look(void* context) {
  for (int reading = 0; reading < 64; ++reading) mixed ^= SMIGetZuluTime();
}

int SMIModelInit(const char* instance) {
  SMIPublishData("mixed", SMI_INT64, &mixed, 1, SMI_OUT);
  return SMIExtScheduleEvent(SMIPublishService("look", look, 0), 1000000, 0) < 0;
}
"""


def counter(declares: bool = True, gain: int = 1, *flags: str, **keys: Json) -> Json:
    flags += (f"-DGAIN={gain}", *(["-DDECLARES"] if declares else []))
    return {"id": "counter", "library": compile_model(COUNTER, *flags), **keys}


def command(at: float, value: float) -> Json:
    return {"at": at, "name": TORQUE, "value": value}


def fault(at: float, kind: str, value: float, **keys: Json) -> Json:
    return {"at": at, "target": SPEED, "kind": kind, "value": value, **keys}


COMMANDS = [command(0.2, 0.1), command(1.01, 0.3), command(2, -0.1)]
FAULTS = [
    fault(0.5, "noise", 0.5, duration=1),
    {"at": 0.7, "duration": 0.9, "target": "aocs.rw_y.speed", "kind": "silent"},
    {"at": 0.9, "duration": 0.5, "target": "platform.rt5", "kind": "no_response", "line": "A"},
    fault(2.2, "bias", 10),
]


def busy(*more: Json, **sections: Json) -> Json:
    """At 1.03 s it is between two slow ticks, with noise, a retry and commands waiting."""
    mapping = {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"}
    return {
        "simulation": {"dt": 0.1, "stop_time": 3, "seed": 42},
        "equipment": [
            {"id": "rw_x", "model": "ideal_wheel"},
            {"id": "rw_y", "model": "ideal_wheel", "period": 0.4},
            {"id": "gyro", "model": "gyroscope"},
            *more,
        ],
        "buses": [{"id": "platform", "type": "mil1553", "rt_count": 5, "mappings": [mapping]}],
        "wiring": {"connections": [{"from": SPEED, "to": "aocs.rw_y.torque_cmd"}]},
        "commands": COMMANDS,
        "faults": FAULTS,
        **sections,
    }


def outcome(summary: Json) -> Json:
    return {key: summary[key] for key in ("result", "ticks", "time", "digest", "parameters")}


class CheckpointTest(SystemTest):
    def restored(self, scenario: Json, *arguments: str, by_replay: str = "") -> Json:
        """The summary, after checking the way in which the run was restored."""
        run = self.orrery("run", self.scenario_file(scenario), "--json", *(arguments or [RESTORE]))
        self.assertRegex(run.stderr, r"restored \S+" + (" by replay" if by_replay else "\n"))
        self.assertIn(by_replay, run.stderr)
        return run.json

    def refused(self, scenario: Json, *arguments: str) -> str:
        file = self.scenario_file(scenario)
        return self.orrery("run", file, *(arguments or [RESTORE]), status=2).stderr


class Restoring(CheckpointTest):
    def test_a_run_restored_at_any_time_ends_like_the_unbroken_one(self) -> None:
        scenario = busy(counter(), {"id": "lag", "fmu": LAG2, "start": {"u": 1}, "locals": False})
        unbroken = self.summary(scenario)
        times = ["0", "0.9", "1.00004", "1.03", "2.2", "3"]
        scenario["checkpoints"] = [{"at": at, "file": f"{at}.ckpt"} for at in times]
        self.assertEqual(outcome(self.summary(scenario)), outcome(unbroken))
        del scenario["checkpoints"]
        for at in times:
            with self.subTest(at):
                restored = self.restored(scenario, f"--restore={at}.ckpt")
                self.assertEqual(outcome(restored), outcome(unbroken))

    def test_a_checkpoint_holds_all_before_its_time_and_nothing_at_it(self) -> None:
        self.summary(busy(), "--set=checkpoints=[{at: 1, file: early.ckpt}]")
        shown = self.orrery("checkpoint", "show", "early.ckpt", "--json").json
        stopped = self.summary(busy(), "--set=simulation.stop_time=1")
        self.assertEqual((shown["time"], shown["ticks"], shown["unsaved"]), ("1", 10, []))
        self.assertEqual(shown["digest"], stopped["digest"])

    def test_the_spacecraft_goes_on_with_its_warnings_counted_once(self) -> None:
        demo = ROOT / "config/scenarios/demo.yaml"
        sets = [
            "--set=simulation.stop_time=80",
            "--set=faults=[{at: 60, duration: 10, target: platform.rt2, kind: no_response}]",
        ]
        file = self.folder / "early.ckpt"
        unbroken = self.summary(demo, *sets, f"--set=checkpoints=[{{at: 65.03, file: {file}}}]")
        restored = self.restored(demo, *sets, RESTORE)
        self.assertEqual(outcome(restored), outcome(unbroken))
        self.assertNotEqual(unbroken["warnings"], [])
        self.assertEqual(restored["warnings"], unbroken["warnings"])

    def test_equipment_can_move_to_a_worker_and_back(self) -> None:
        here = busy(counter(), {"id": "lag", "fmu": LAG3, "start": {"u": 1}, "locals": False})
        there = {**here, "equipment": [{**each, "worker": "w"} for each in here["equipment"]]}
        for first, second in [(here, there), (there, here)]:
            unbroken = self.summary(first, SAVE, "--overwrite")
            self.assertEqual(outcome(self.restored(second)), outcome(unbroken))

    def test_a_paced_run_saves_and_is_restored_like_any_other(self) -> None:
        bench = {"tick": "realtime", "speed": 20, "realtime": {"spin": "off"}}
        digest = self.summary(busy(bench=bench), SAVE)["digest"]
        self.assertEqual(self.restored(busy())["digest"], digest)
        self.assertEqual(self.restored(busy(bench=bench))["digest"], digest)

    def test_what_is_still_to_come_is_the_new_scenario_s(self) -> None:
        commands = [*COMMANDS[:2], command(1.03, 5), command(3.5, 1)]
        faults = [fault(2, "scale", 3), *FAULTS[:3], fault(2.4, "bias", 1)]
        for declares in [True, False]:
            with self.subTest(declares=declares):
                how = "" if declares else "counter"
                self.summary(busy(counter(declares)), SAVE, "--overwrite")
                other = busy(counter(declares), commands=commands, faults=faults)
                other["simulation"]["stop_time"] = 4
                unbroken = self.summary(other)
                self.assertEqual(outcome(self.restored(other, by_replay=how)), outcome(unbroken))

                # The past is the checkpoint's, whatever the scenario says of it.
                other |= {"commands": [command(0.4, 9), *commands[2:]], "faults": faults[::4]}
                restored = self.restored(other, by_replay=how)
                self.assertEqual(outcome(restored), outcome(unbroken))
                self.assertEqual(warning_counts(restored)["before_checkpoint", "(scenario)"], 1)

    def test_the_start_time_the_seed_and_the_dates_stay_the_checkpoint_s(self) -> None:
        others = {"seed": 1, "start_time": 0.05, "epoch": "2031-05-06T07:08:09Z"}
        for declares in [True, False]:
            with self.subTest(declares=declares):
                scenario = busy(counter(declares))
                scenario["equipment"][2]["worker"] = "w"  # The gyro, which has noise.
                unbroken = self.summary(scenario, SAVE, "--overwrite")
                scenario["simulation"] |= others
                record = f"--record={declares}.orr"
                restored = self.restored(scenario, RESTORE, record, by_replay="" if declares else "(")
                self.assertEqual(outcome(restored), outcome(unbroken))
                for key in others:
                    self.assertIn(("from_checkpoint", f"simulation.{key}"), warning_counts(restored))
        self.orrery("replay", "True.orr")

    def test_the_scenario_that_saved_it_keeps_its_files_when_it_is_restored(self) -> None:
        scenario = busy(checkpoints=[{"at": at, "file": f"{at}.ckpt"} for at in (1, 2, 3)])
        unbroken = self.summary(scenario)
        saved = {file: file.read_bytes() for file in self.folder.glob("*.ckpt")}
        restored = self.restored(scenario, "--restore=2.ckpt")
        self.assertEqual(outcome(restored), outcome(unbroken))
        self.assertEqual({file: file.read_bytes() for file in self.folder.glob("*.ckpt")}, saved)
        skipped = [name for kind, name in warning_counts(restored) if kind == "checkpoint_skipped"]
        self.assertEqual([Path(name).name for name in skipped], ["3.ckpt"])

    def test_a_pps_line_is_no_obstacle_and_is_opened_only_afterwards(self) -> None:
        output = {"chip": str(self.folder / "gpiochip"), "line": 3}
        bench = {"tick": "realtime", "realtime": {"spin": "off"}, "pps": {"output": output}}
        for declares in [True, False]:
            self.summary(busy(counter(declares)), SAVE, "--overwrite")
            file = self.scenario_file(busy(counter(declares), bench=bench))
            log = self.orrery("run", file, RESTORE, status=3).stderr
            self.assertIn("restored early.ckpt", log)
            self.assertRegex(log, "error: .*gpiochip")

    def test_pulses_go_on_once_a_second_whether_or_not_the_bench_has_a_source(self) -> None:
        desk = busy(counter(), pps={"services": ["counter.count"]})
        rack = desk | {"bench": {"pps": {"input": {"simulated": {}}}}}

        def calls(summary: Json) -> int:
            return values(summary["parameters"])["counter.calls"]

        # A source's first pulse, at 0 s, only tells when the second is due.
        for first, second in [(desk, rack), (rack, desk), (rack, rack)]:
            unbroken = self.summary(first, SAVE, "--overwrite")
            self.assertEqual(calls(self.restored(second)), calls(unbroken))

    def test_two_simulators_in_lock_step_are_restored_together_or_one_alone(self) -> None:
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        link = {"id": "other", "timeout": 60, "check_units": False}
        leader = wheel(stop_time=2, commands=COMMANDS[:1])
        leader["peers"] = [{**link, "listen": address, "send": [SPEED]}]
        follower = wheel(stop_time=2)
        follower["equipment"].append(counter(declares=False))
        follower["peers"] = [{**link, "connect": address, "receive": {SPEED: TORQUE}}]
        files = [self.write("a/s.yaml", leader), self.write("b/s.yaml", follower)]

        def together(option: str) -> list[Json]:
            runs = [self.start(ORRERY, "run", f, "--json", option, cwd=f.parent) for f in files]
            self.assertEqual([run.wait() for run in runs], [0, 0], runs[1].stderr)
            return [run.json["digest"] for run in runs]

        self.assertEqual(together(SAVE), together(RESTORE))
        alone = self.restored(follower | {"peers": []}, "--restore=b/early.ckpt", by_replay="count")
        self.assertEqual(alone["ticks"], 20)

    def test_the_recording_of_a_restored_run_replays_without_the_checkpoint(self) -> None:
        for declares in [True, False]:
            with self.subTest(declares=declares):
                first = self.daemon(busy(counter(declares)))
                first.call("inject", name="counter.gain", value=3, at="0.5")
                first.call("run_until", time="1.03")
                first.call("checkpoint.save", path="early.ckpt")
                second = self.daemon(busy(counter(declares)), RESTORE, f"--record={declares}.orr")
                second.call("inject", name="counter.gain", value=5)
                second.call("run_until", time="3")
                (self.folder / "early.ckpt").unlink()
                self.assertTrue(self.orrery("replay", f"{declares}.orr", "--json").json["identical"])

    def test_a_checkpoint_of_format_1_is_restored_by_its_state_or_by_replay(self) -> None:
        scenario = FIXTURES / "format-1-checkpoint.yaml"
        daemon = self.daemon(scenario)
        daemon.call("run_until", time="0.5")
        daemon.call("inject", name=TORQUE, value=0.2)
        digest = daemon.call("run_until", time="3")["digest"]
        restore = f"--restore={FIXTURES / 'format-1.ckpt'}"
        self.assertEqual(self.summary(scenario, restore)["digest"], digest)
        srdb = self.write("srdb.yaml", "parameters: {a.b: {dtype: float, classification: TC}}")
        replayed = self.restored(scenario, restore, f"--set=srdb.mission={srdb}", by_replay="(")
        self.assertEqual(replayed["digest"], digest)


class DemoOfFormat1(SystemTest):
    """Release 0.1.0 made both files, which are never to change. At 4 s, telecommands made and enabled
    the structure 7, of the mode at each second. At 6 s came a TC(20,3) for detumble and a torque out
    of range, which that release refused as a whole. At 7.5 s, the reply to a TC(17,1) was waiting."""

    def test_its_checkpoint_goes_on_with_its_structure_and_its_waiting_reply(self) -> None:
        restore = f"--restore={FIXTURES / 'format-1-demo.ckpt'}"
        daemon = self.daemon(ROOT / "config/scenarios/demo.yaml", restore, "--set=equipment.ttc.period=1s")
        self.assertNotIn("by replay", daemon.stderr)
        daemon.call("packets.subscribe")
        daemon.call("run_until", time=9.5)
        heard = [daemon.client.notification()["params"] for _ in range(3)]
        self.assertEqual([each["service"] for each in heard], [17, 3, 3])
        self.assertEqual([each["fields"]["structure"] for each in heard[1:]], [7, 7])
        self.assertEqual(heard[-1]["fields"]["dhs.obc.mode"], 3)  # Still idle

    def test_its_run_replays_alike_up_to_the_request_that_is_now_served_in_part(self) -> None:
        replay = self.orrery("replay", FIXTURES / "format-1-demo.orr", status=1)
        self.assertIn("differs at tick 60 (6 s)", replay.stdout)
        self.assertIn("CHANGELOG.md", replay.stdout)


class ByReplay(CheckpointTest):
    def test_each_part_that_cannot_be_saved_is_named_and_the_run_replayed(self) -> None:
        scenario = busy(counter(declares=False, worker="w"), {"id": "echo", "fmu": ECHO})
        saving = self.orrery("run", self.scenario_file(scenario), SAVE, "--json")
        self.assertRegex(saving.stderr, "counter cannot be saved.*SMIDeclareStatePublished")
        self.assertRegex(saving.stderr, "echo cannot be saved.*canSerializeFMUState")
        restoring = self.orrery("run", self.scenario_file(scenario), RESTORE, "--json")
        self.assertRegex(restoring.stderr, "by replay .counter: .*; echo: ")
        self.assertEqual(outcome(restoring.json), outcome(saving.json))
        # Of its nine calls, those at 0, 0.37, 0.74 and 0.9 s are not logged again.
        self.assertEqual(restoring.stderr.count("counted"), 5)

    def test_what_was_still_to_come_is_exact_and_may_lie_after_the_new_stop_time(self) -> None:
        long_number = "0." + "0" * 40 + "1e42"
        scenario = busy(counter(declares=False), faults=[fault(1.2, "bias", 0) | {"value": long_number}])
        daemon = self.daemon(scenario)
        daemon.call("inject", name=TORQUE, value=0.7, at="2.5")
        daemon.call("run_until", time="1.03")
        daemon.call("checkpoint.save", path="early.ckpt")
        digest = daemon.call("run_until", time="2")["digest"]
        restored = self.restored(scenario, RESTORE, "--set=simulation.stop_time=2", by_replay="(")
        self.assertEqual(restored["digest"], digest)

    def test_inputs_that_come_faster_than_they_are_stored_are_all_kept(self) -> None:
        # Its readings of the clock, 64 a tick, are ten times what the ring holds.
        scenario = wheel("1ms", 0.32, equipment=[{"id": "c", "library": compile_model(CLOCK_READER)}])
        saved = self.summary(scenario, "--set=checkpoints=[{at: 0.32, file: early.ckpt}]")
        shown = self.orrery("checkpoint", "show", "early.ckpt", "--json").json
        self.assertEqual(shown["inputs"], 320 * 64)
        self.assertEqual(outcome(self.restored(scenario, by_replay="(")), outcome(saved))

    def test_what_a_model_wrote_to_a_device_is_written_again_only_if_that_is_allowed(self) -> None:
        source = """
        #include <fcntl.h>
        #include <unistd.h>

        static void command(void* context) {
          const int port = open(PORT, O_WRONLY | O_NOCTTY);
          write(port, "x", 1);
          close(port);
        }

        int SMIModelInit(const char* instance) {
          return SMIExtScheduleEvent(SMIPublishService("command", command, 0), 0, 500000000) < 0;
        }
        """
        unit, port = os.openpty()
        self.addCleanup(os.close, unit)
        self.addCleanup(os.close, port)
        library = compile_model(source, f'-DPORT="{os.ttyname(port)}"')
        scenario = wheel(stop_time=2, equipment=[{"id": "m", "library": library}])

        def received() -> bytes:
            os.write(port, b".")
            heard = b""
            while not heard.endswith(b"."):
                heard += os.read(unit, 16)
            return heard[:-1]

        self.summary(scenario, SAVE)
        self.assertEqual(received(), b"x")
        self.assertRegex(self.refused(scenario), f"{os.ttyname(port)}.*--allow-io")
        self.assertEqual(received(), b"")
        self.summary(scenario, RESTORE, "--allow-io")
        self.assertEqual(received(), b"x")

    def test_a_real_card_is_replaced_only_by_a_virtual_bus_that_does_the_same(self) -> None:
        card = {"card": {"library": LOOP_CARD}, "timing": "wait", "timeout": PATIENCE}
        rack = busy(faults=[], bench={"buses": {"platform": card}})
        unbroken = self.summary(rack, "--arm", SAVE)
        self.assertIn("platform is on a real card", self.refused(rack))
        restored = self.restored(busy(faults=[]), by_replay="platform: its card is real")
        self.assertEqual(restored["digest"], unbroken["digest"])

        card["rt5"] = "real"  # None is there to answer.
        self.summary(rack, "--arm", SAVE, "--overwrite")
        self.assertIn("orrery replay --until", self.refused(busy(faults=[])))

    def test_flight_software_is_replayed(self) -> None:
        scenario = BUILD / "examples/flight_software/wheel-leon3.yaml"
        if not scenario.exists() or not shutil.which("qemu-system-sparc"):
            self.skipTest("gcc-sparc64-linux-gnu or qemu-system-sparc is not installed")
        stop = "--set=simulation.stop_time=0.3"
        save = f"--set=checkpoints=[{{at: 0.153, file: {self.folder / 'early.ckpt'}}}]"
        unbroken = self.summary(scenario, stop)
        self.assertEqual(outcome(self.summary(scenario, stop, save)), outcome(unbroken))
        restored = self.restored(scenario, stop, RESTORE, by_replay="(emulator)")
        self.assertEqual(outcome(restored), outcome(unbroken))

    def test_a_model_that_was_built_anew_is_replayed_and_has_to_give_the_same(self) -> None:
        digest = self.summary(busy(counter()), SAVE)["digest"]
        rebuilt = self.restored(busy(counter(True, 1, "-O2")), by_replay="libmodel.so has changed")
        self.assertEqual(rebuilt["digest"], digest)
        refusal = self.refused(busy(counter(gain=2)))
        self.assertRegex(refusal, r"equipment\[3\].library: libmodel.so has changed.* the digest is")


class OverTheSocket(CheckpointTest):
    def test_an_operator_s_inputs_outlast_two_restorings_into_other_scenarios(self) -> None:
        last = busy(commands=[*COMMANDS, command(1.5, 2)], faults=[*FAULTS, fault(1.6, "scale", 2)])

        def early(daemon: Json) -> None:
            daemon.call("run_until", time="0.55")
            daemon.call("inject", name="counter.gain", value=3)
            daemon.call("inject", name=TORQUE, value=0.7, at="2")
            daemon.call("faults.inject", target="counter.total", kind="bias", value=4)
            daemon.call("faults.clear", id=4)  # The scenario's own, which is still to come.
            daemon.call("run_until", time="1.03")
            daemon.call("inject", name="counter.gain", value=5)

        def late(daemon: Json) -> None:
            daemon.call("run_until", time="1.3")
            daemon.call("inject", name="counter.gain", value=7)
            daemon.call("run_until", time="1.77")

        for declares in [True, False]:
            with self.subTest(declares=declares):
                first = busy(counter(declares))
                second = self.write("second.yaml", last | {"equipment": first["equipment"]})
                unbroken = self.daemon(second)
                early(unbroken)
                late(unbroken)
                digest = unbroken.call("run_until", time="3")["digest"]

                daemon = self.daemon(first)
                early(daemon)
                saved = daemon.call("checkpoint.save", path=f"{declares}1.ckpt")
                self.assertEqual((saved["time"], saved["inputs"]), ("1.03", 5))
                self.assertEqual([part["part"] for part in saved["unsaved"]] == [], declares)

                daemon.call("load", path=str(second))
                status = daemon.verb("checkpoint", "restore", f"{declares}1.ckpt", "--json").json
                self.assertEqual((status["state"], status["time"]), ("standby", "1.03"))
                late(daemon)
                daemon.verb("checkpoint", "save", f"{declares}2.ckpt")
                self.assertEqual(daemon.call("reset")["time"], "0")

                how = "" if declares else "counter"
                restored = self.restored(second, f"--restore={declares}2.ckpt", by_replay=how)
                self.assertEqual(restored["digest"], digest)

    def test_a_reset_goes_back_to_the_checkpoint_that_the_run_was_loaded_with(self) -> None:
        self.summary(busy(checkpoints=[{"at": at, "file": f"{at}.ckpt"} for at in (1, 2)]))
        daemon = self.daemon(busy(), "--restore=1.ckpt")
        self.assertEqual(daemon.call("checkpoint.restore", path="2.ckpt")["time"], "2")
        self.assertEqual(daemon.call("reset")["time"], "1")

    def test_a_run_is_saved_while_it_executes(self) -> None:
        scenario = busy(bench={"tick": "realtime", "realtime": {"spin": "off"}})
        del scenario["simulation"]["stop_time"]
        daemon = self.daemon(scenario, "--start")
        daemon.client.wait_for(state="executing")
        saved = daemon.call("checkpoint.save", path="early.ckpt")
        self.assertEqual(daemon.call("status")["state"], "executing")
        self.assertIn("pause", self.refusal(daemon, "checkpoint.restore", path="early.ckpt").message)
        daemon.call("stop")
        self.assertIn("ended", self.refusal(daemon, "checkpoint.save", path="late.ckpt").message)
        longer = f"--set=simulation.stop_time={saved['ticks'] // 10 + 3}"
        restored = self.restored(busy(), longer, RESTORE)
        self.assertEqual(restored["digest"], self.summary(busy(), longer)["digest"])

    def test_a_refusal_leaves_the_run_as_it_was(self) -> None:
        self.summary(busy(counter(gain=2)), SAVE)
        self.summary(wheel(stop_time=2), "--set=checkpoints=[{at: 1, file: wheel.ckpt}]")
        digest = self.summary(busy(counter()))["digest"]
        causes = {"early.ckpt": "digest", "wheel.ckpt": "fit", "no.ckpt": "no.ckpt"}
        # A run that holds a session has to go before the next can begin.
        holder = busy(counter(worker="w"), bench={"session": self.folder.name})
        for scenario in [busy(counter()), holder]:
            daemon = self.daemon(scenario)
            daemon.call("run_until", time="0.65")
            for path, cause in causes.items():
                self.assertIn(cause, self.refusal(daemon, "checkpoint.restore", path=path).message)
                self.assertEqual(daemon.call("status")["time"], "0.65")
            daemon.call("checkpoint.save", path="good.ckpt", overwrite=True)
            self.assertEqual(daemon.call("run_until", time="3")["digest"], digest)
            self.assertEqual(daemon.call("checkpoint.restore", path="good.ckpt")["time"], "0.65")
            self.assertEqual(daemon.call("run_until", time="3")["digest"], digest)


class Refusals(CheckpointTest):
    def test_outputs_that_have_changed_places_are_refused_though_the_digest_is_the_same(self) -> None:
        source = """
        static double first = 1, second = 2;
        int SMIModelInit(const char* instance) {
          return SMIPublishData(FIRST, SMI_FLOAT64, &first, 1, SMI_OUT) < 0 ||
                 SMIPublishData(SECOND, SMI_FLOAT64, &second, 1, SMI_OUT) < 0;
        }
        """

        def publishing(first: str, second: str) -> Json:
            library = compile_model(source, f'-DFIRST="{first}"', f'-DSECOND="{second}"')
            return wheel(stop_time=2, equipment=[{"id": "m", "library": library}])

        self.summary(publishing("pitch", "roll"), SAVE)
        said = self.refused(publishing("roll", "pitch"))
        self.assertIn("the output m.pitch of m where the scenario has the output m.roll", said)

    def test_a_scenario_that_differs_is_refused_by_cause(self) -> None:
        self.summary(busy(), SAVE)
        for change, cause in {
            "simulation.dt=0.2": "simulation.dt is 0.1 in it, and 0.2 in the scenario",
            "simulation.stop_time=1": "it is at 1.03 s, after simulation.stop_time (1 s)",
            "equipment.2.id=other": "it has the equipment or bus gyro, and the scenario does not",
            "equipment.2.model=magnetometer": "equipment[2].model is gyroscope",
            "equipment.1.period=0.2": "the period of rw_y is 0.4",
            "buses.0.rt_count=6": "buses[0].rt_count is 5",
            "wiring.connections=[]": f"it has the wire from {SPEED} to aocs.rw_y.torque_cmd",
        }.items():
            with self.subTest(change):
                self.assertIn(cause, self.refused(busy(), RESTORE, f"--set={change}"))
        self.assertIn("the scenario has the equipment", self.refused(busy(counter())))
        self.restored(busy(), RESTORE, "--set=equipment.1.period=400ms")

    def test_a_bad_file_is_refused_by_cause(self) -> None:
        self.summary(busy(), SAVE, "--record=run.orr")
        good = (self.folder / "early.ckpt").read_bytes()

        def edited(statement: str) -> bytes:
            with closing(sqlite3.connect(self.write("edited", good))) as database, database:
                database.execute(statement)
            return (self.folder / "edited").read_bytes()

        flip = "substr(data, 1, 200) || 'x' || substr(data, 202)"
        for content, cause in [
            (b"", "is empty"),
            (good[: len(good) // 2], "is cut short"),
            (b"simulation: {dt: 1}\n" * 10, "is not a"),
            ((self.folder / "run.orr").read_bytes(), "is a run file, not a checkpoint"),
            (edited("PRAGMA user_version = 3"), "use a newer Orrery"),
            (edited(f"UPDATE blocks SET data = CAST({flip} AS BLOB)"), "is damaged"),
            (edited("DELETE FROM blocks WHERE stream = 'checkpoint/state'"), "is damaged"),
        ]:
            with self.subTest(cause):
                self.write("bad.ckpt", content)
                self.assertRegex(self.refused(busy(), "--restore=bad.ckpt"), f"bad.ckpt .*{cause}")

    def test_no_file_is_overwritten_unasked(self) -> None:
        file = self.write("early.ckpt", "precious")
        self.assertIn("early.ckpt: it exists", self.refused(busy(), SAVE))
        self.assertIn("both", self.refused(busy(), SAVE, "--record=early.ckpt", "--overwrite"))
        daemon = self.daemon(busy(), SAVE)
        daemon.call("run_until", time="2")
        daemon.wait_for_log("early.ckpt is not saved: the file exists")
        self.assertIn("exists", self.refusal(daemon, "checkpoint.save", path=str(file)).message)
        self.assertEqual(file.read_text(), "precious")
        self.assertEqual(daemon.call("checkpoint.save", path=str(file), overwrite=True)["time"], "2")
        self.summary(busy(), "--set=checkpoints=[{at: 1, file: early.ckpt, overwrite: true}]")
        self.assertEqual(self.orrery("checkpoint", "show", file, "--json").json["time"], "1")

    def test_a_disk_that_is_full_loses_neither_the_run_nor_the_older_file(self) -> None:
        file = self.write("early.ckpt", "older")

        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

        summary = self.summary(wheel(stop_time=2), SAVE, "--overwrite", preexec_fn=limit, status=3)
        self.assertEqual(summary["ticks"], 20)
        self.assertEqual([each["kind"] for each in summary["warnings"]], ["checkpoint_failed"])
        self.assertEqual(file.read_text(), "older")
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_mistakes_in_the_key_are_all_found(self) -> None:
        items = [{"at": -1, "file": "a"}, {"at": 1, "file": "a"}, {"at": 1, "file": "no/b"}, {"at": 1}]
        errors = self.check(wheel(checkpoints=items), status=2)["errors"]
        causes = ["starts at 0 s", "another checkpoint", "no folder", 'missing key "file"']
        for error, cause in zip(errors, causes, strict=True):
            self.assertIn(cause, error["message"])
