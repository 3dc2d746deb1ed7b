"""`orrery replay`: recorded runs, run again with nothing of their benches present."""

import contextlib
import shutil
import signal
import socket
import sqlite3
import struct
import unittest
from pathlib import Path

from harness import (
    BUILD,
    ORRERY,
    PATIENCE,
    ROOT,
    SANITIZED,
    SPEED,
    TORQUE,
    Daemon,
    Json,
    Process,
    SystemTest,
    Word,
    compile_model,
    values,
    wait_until,
    wheel,
)

RUN = "run.orr"
LOOPBACK = "127.0.0.1"
QEMU = "qemu-system-sparc"
LOOP_CARD = BUILD / "examples/card/libloop_card.so"
AIM_STANDIN = BUILD / "test/card/libaim_standin.so"
COMMANDS = [{"at": 1.0, "name": TORQUE, "value": 0.1}]
MAPPINGS = [
    {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"},
    {"rt": 5, "sa": 2, "parameter": SPEED, "direction": "RT_to_BC"},
]
BUSES = [{"id": "platform", "type": "mil1553", "rt_count": 5, "mappings": MAPPINGS}]

# Its output is its input times GAIN, from the tick at which that input arrives.
AMPLIFIER = """
static double in, out;

static void step(void* context) { out = GAIN * in; }

int SMIModelInit(const char* instance) {
  SMIPublishData("in", SMI_FLOAT64, &in, 1, SMI_IN);
  SMIPublishData("out", SMI_FLOAT64, &out, 1, SMI_OUT);
  return SMIExtScheduleEvent(SMIPublishService("step", step, NULL), PERIOD, 0) < 0;
}
"""

# Every 100 ms it does DEED, which may set `seen`.
DOER = """
#include <stdlib.h>
#include <unistd.h>

static int64_t seen;
static double in;

static int is_there(void* path) { return access(path, F_OK) == 0; }
static void act(void* context) { DEED; }

int SMIModelInit(const char* instance) {
  SMIPublishData("in", SMI_FLOAT64, &in, 1, SMI_IN);
  SMIPublishData("seen", SMI_INT64, &seen, 1, SMI_OUT);
  return SMIExtScheduleEvent(SMIPublishService("act", act, NULL), 100000000, 0) < 0;
}
"""


def amplifier(gain: int, period_ms: int = 100) -> str:
    return compile_model(AMPLIFIER, f"-DGAIN={gain}", f"-DPERIOD={period_ms}000000")


def doing(deed: str, stop_time: float | None = None) -> Json:
    library = compile_model(DOER, f"-DDEED={deed}")
    return wheel(stop_time=stop_time, equipment=[{"id": "doer", "library": library}])


class ReplayTest(SystemTest):
    def record(self, scenario: Json, *arguments: Word, **options: Json) -> Json:
        return self.summary(scenario, "--record", RUN, *arguments, **options)

    def recording(self, scenario: Json, *arguments: Word) -> Daemon:
        return self.daemon(scenario, "--record", RUN, *arguments)

    def replay(self, *arguments: Word, status: int | None = 0, **options: Json) -> Json:
        return self.orrery("replay", RUN, "--json", *arguments, status=status, **options).json

    def served(self, *arguments: Word) -> Daemon:
        path = self.socket_path()
        return Daemon(self, [ORRERY, "replay", RUN, "--json", "--socket", path, *arguments], path)

    def assert_identical(self, ticks: int, *arguments: Word) -> None:
        self.assertEqual(self.replay(*arguments), {"identical": True, "ticks": ticks})

    def assert_has(self, document: Json, **fields: Json) -> None:
        self.assertEqual({name: document.get(name) for name in fields}, fields, document)

    def change_file(self, statement: str) -> None:
        with contextlib.closing(sqlite3.connect(self.folder / RUN)) as file, file:
            self.assertGreater(file.execute(statement).rowcount, 0)

    def udp(self) -> socket.socket:
        opened = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        opened.settimeout(PATIENCE)
        opened.bind((LOOPBACK, 0))
        return opened

    def assert_hears_nothing(self, listener: socket.socket, ticks: int) -> None:
        listener.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while listener.recv(2048):
                pass
        self.assert_identical(ticks)
        self.assertRaises(BlockingIOError, listener.recv, 2048)

    def amplified(self, **sections: Json) -> Json:
        """The wheel's speed is 1 at tick 11. The amplifier reads that at tick 12, and shows it at
        tick 13."""
        shutil.copy(amplifier(2), self.write("models/libamp.so", ""))
        wiring = {"connections": [{"from": SPEED, "to": "amp.in"}]}
        scenario = wheel(stop_time=2, commands=COMMANDS, wiring=wiring, **sections)
        scenario["equipment"].append({"id": "amp", "library": "models/libamp.so"})
        return scenario

    def raise_the_gain(self, period_ms: int = 100) -> None:
        shutil.copy(amplifier(3, period_ms), self.folder / "models/libamp.so")


class TheBench(ReplayTest):
    def test_a_run_on_the_rack_replays_at_the_desk_and_a_changed_gain_is_named(self) -> None:
        peer = self.udp()
        shutil.copy(amplifier(2, 50), self.write("models/libamp.so", ""))
        link = {
            "id": "dynamics",
            "connect": peer.getsockname()[1],
            "format": "packed",
            "byte_order": "little",
            "send": [{"port": SPEED, "type": "float64"}],
            "receive": [{"port": "probe.vector_in[0]", "type": "float64"}],
        }
        source = {"simulated": {"drift": 50, "jitter": "1us"}}
        scenario = wheel(
            "50ms",
            bench={"tick": "pps", "realtime": {"spin": "off"}, "pps": {"input": source}},
            buses=BUSES,
            peers=[link],
            pps={"services": ["probe.count"]},
        )
        scenario["equipment"] += [
            {"id": "probe", "library": compile_model("probe.c")},
            {"id": "amp", "library": "models/libamp.so"},
        ]
        rack = self.recording(scenario)
        rack.call("start")
        peer.sendto(struct.pack("<d", 7.5), peer.recvfrom(100)[1])
        rack.call("inject", name=TORQUE, value=0.25)
        wait_until(lambda: rack.client.value("probe.vector[0]") == 7.5)
        wait_until(lambda: rack.client.value(SPEED) > 0)
        rack.call("faults.inject", target="platform.rt5", kind="no_response")
        wait_until(lambda: rack.client.value("platform.failures") > 0)
        rack.call("faults.clear")
        injected_at = float(rack.call("inject", name="amp.in", value=5)["time"])
        wait_until(lambda: rack.client.value("amp.out") == 10)
        self.assertGreater(rack.client.value("probe.calls"), 0)
        ticks = rack.call("stop")["ticks"]
        on_the_rack = rack.call("get", names=["*"])
        self.assertGreater(on_the_rack["pps.pulses"]["value"], 0)
        rack.stop()

        self.assert_hears_nothing(peer, ticks)
        # That includes the bench's own parameters, which the digest leaves out.
        self.assertEqual(self.served("--until", "1h").call("get", names=["*"]), on_the_rack)

        self.raise_the_gain(50)
        # It reads its port at the next tick, and its event's result is read at the one after.
        tick = -(-round(injected_at * 1e6) // 50_000) + 1
        self.assert_has(
            self.replay(status=1),
            identical=False,
            tick=tick,
            model="amp",
            parameter="amp.out",
            recorded=10,
            replayed=15,
            changed_files=[str(self.folder / "models/libamp.so")],
        )

    def test_a_plug_in_card_is_not_needed_though_it_was_disarmed_and_armed_again(self) -> None:
        card = Path(shutil.copy(LOOP_CARD, self.folder))
        bench = {"card": {"library": card.name}, "timing": "wait", "record": "bus.c10"}
        rack = self.recording(wheel(buses=BUSES, bench={"buses": {"platform": bench}}))
        rack.call("arm")
        rack.call("inject", name=TORQUE, value=0.5)
        rack.call("run_until", time="0.30001")  # Messages are under way.
        rack.call("disarm")
        rack.call("arm")
        rack.call("run_until", time=1)
        self.assertEqual(rack.client.value(f"platform.rt5.{SPEED}"), 45)
        rack.call("stop")
        rack.stop()
        card.unlink()
        (self.folder / "bus.c10").unlink()
        self.assert_identical(10)
        self.assertFalse((self.folder / "bus.c10").exists())

    def test_an_aim_card_is_not_needed_and_its_loss_comes_again(self) -> None:
        card = {"type": "aim", "library": str(AIM_STANDIN)}
        bench = {"buses": {"platform": {"card": card, "timing": "wait", "timeout": PATIENCE}}}
        commands = [{"at": 0, "name": TORQUE, "value": 1}]
        scenario = wheel("10ms", 0.1, buses=BUSES, bench=bench, commands=commands)
        self.assertEqual(values(self.record(scenario, "--arm")["parameters"])[SPEED], 9)
        self.assert_identical(10, f"--set=bench.buses.platform.card.library={self.folder}/no.so")

        broken = {"AIM_STANDIN_FAIL": "ApiCmdBCStart"}
        impatient = "--set=bench.buses.platform.timeout=20ms"
        failed = self.record(scenario, "--arm", "--overwrite", impatient, env=broken, status=1)
        self.assert_has(self.replay(), identical=True, ticks=failed["ticks"], failed_again=True)

    def test_flight_software_meets_a_fault_at_the_instruction_at_which_it_did(self) -> None:
        folder = BUILD / "examples/flight_software"
        if not (folder / "wheel_control-leon3.elf").exists() or not shutil.which(QEMU):
            self.skipTest(f"gcc-sparc64-linux-gnu or {QEMU} is not installed")
        console = self.folder / "uart.txt"
        paced = "--set=bench={tick: realtime, speed: 20, realtime: {spin: off}}"
        rack = self.recording(
            folder / "wheel-leon3.yaml", paced, f"--set=emulator.console={console}"
        )
        rack.call("run_until", time="0.1234567")
        rack.call("faults.inject", target="platform.rt5", kind="no_response", duration=0.25)
        rack.call("run_until", time=1)
        self.assertGreater(rack.client.value("platform.failures"), 0)
        self.assertGreater(rack.client.value(SPEED), 0)
        rack.call("stop")
        rack.stop()
        console.unlink()
        self.assert_identical(100)
        self.assertFalse(console.exists())

    def test_flight_software_goes_on_when_disarming_has_dropped_its_message(self) -> None:
        scenario = BUILD / "examples/flight_software/wheel-erc32.yaml"
        needed = [scenario.with_name("wheel_control-erc32.elf"), BUILD / "libexec/orrery/orrery-erc32"]
        if not all(file.exists() for file in needed):
            self.skipTest("gcc-sparc64-linux-gnu or gdb-source is not installed")
        card = f"{{type: aim, library: {AIM_STANDIN}}}"
        bench = f"{{card: {card}, timing: wait, timeout: {PATIENCE}}}"
        rack = self.recording(scenario, f"--set=bench.buses.platform={bench}")
        for time in ["0.10005", "0.35"]:  # At the first, a message is under way.
            rack.call("arm")
            rack.call("run_until", time=time)
            rack.call("disarm")
        self.assertEqual(rack.client.value("platform.messages"), 4)  # Of two more cycles.
        rack.call("stop")
        self.assert_identical(35)

    def test_telecommands_from_the_ground_come_from_the_file(self) -> None:
        ground = self.udp()
        with self.udp() as free:
            uplink = free.getsockname()
        ports = f"{{telecommands: {uplink[1]}, telemetry: {ground.getsockname()[1]}}}"
        rack = self.recording(ROOT / "config/scenarios/demo.yaml", f"--set=bench.ground={ports}")
        rack.call("run_until", time=3)
        ground.sendto(bytes.fromhex("1865c00700062f110100003727"), uplink)
        wait_until(lambda: rack.call("status")["links"][0]["age"] is not None)
        rack.call("step", ticks=2)
        self.assertIn(1, values(rack.call("get", names=["ttc.*.tc_passed"])).values())
        ticks = rack.call("stop")["ticks"]
        rack.stop()
        self.enterContext(socket.socket(type=socket.SOCK_DGRAM)).bind(uplink)
        self.assert_hears_nothing(ground, ticks)

    def test_a_worker_that_attached_is_started_here(self) -> None:
        bench = {"session": self.folder.name, "workers": {"aside": {"attach": True}}}
        scenario = wheel(stop_time=2, commands=COMMANDS, bench=bench)
        scenario["equipment"][0]["worker"] = "aside"
        file = self.scenario_file(scenario)
        worker = self.start(ORRERY, "worker", file, "--name", "aside")
        self.record(file)
        worker.stop()
        self.assert_identical(20)

    def test_waits_end_as_they_did_and_the_wall_clock_reads_as_it_did(self) -> None:
        wait = 'SMIHalWait("the rig", is_there, "answer", 1000000)'
        rack = self.recording(doing(f"seen = {wait} + SMIGetZuluTime()"))
        rack.call("step", ticks=3)
        answer = self.write("answer", "")
        rack.call("step", ticks=3)
        rack.call("stop")
        self.assert_identical(6)
        answer.unlink()
        self.assert_identical(6)


class Operators(ReplayTest):
    def test_each_kind_of_input_acts_when_it_did(self) -> None:
        scenario = wheel(wiring={"connections": [{"from": SPEED, "to": "probe.real_in"}]})
        scenario["equipment"].append({"id": "probe", "library": compile_model("probe.c")})
        rack = self.recording(scenario)
        rack.call("inject", name=TORQUE, value=0.1)
        rack.call("inject", name="probe.wide_in", value="9007199254740993", at=0.5)
        rack.call("run_until", time="0.25")
        rack.call("services.call", service="probe.count")
        event = rack.call("events.schedule", service="probe.count", cycle="0.07", delta="0.04")
        fault = rack.call("faults.inject", target=SPEED, kind="bias", value=1 / 3)
        rack.call("faults.inject", target="probe.real", kind="stuck", at=1, duration=0.25)
        rack.call("run_until", time="0.73")
        rack.call("events.delete", id=event["id"])
        rack.call("faults.clear", id=fault["id"])
        rack.call("run_until", time=2)
        digest = rack.call("stop")["digest"]
        self.assert_identical(20, "--record", "again.orr")

        # The new recording has the inputs too, and a fault more does not confuse their numbers.
        self.assertEqual(self.orrery("replay", "again.orr").stdout, "identical: 20 ticks\n")
        self.assert_identical(20, f"--set=faults=[{{at: 9, target: {SPEED}, kind: stuck}}]")
        served = self.served("--until", 2)
        self.assertEqual(served.call("status")["digest"], digest)

    def test_until_stands_by_there_and_can_go_on(self) -> None:
        self.record(wheel(stop_time=2, commands=COMMANDS))
        replay = self.served("--until", "1.5")
        self.assert_has(replay.call("status"), state="standby", time="1.5")
        self.assertEqual(replay.client.value(SPEED), 4)
        replay.call("start")
        self.assertEqual((replay.wait(), replay.json), (0, {"identical": True, "ticks": 20}))

    def test_until_tells_of_a_changed_file_at_once_and_claims_only_its_ticks(self) -> None:
        self.record(self.amplified())
        self.raise_the_gain()
        replay = self.served("--until", 1)
        replay.wait_for_log("libamp.so has changed")
        self.assertEqual(replay.stop(), 0)
        self.assert_has(replay.json, identical=True, ticks=10, recorded_ticks=20)

    def test_an_input_that_a_changed_scenario_cannot_take_is_told(self) -> None:
        rack = self.recording(wheel())
        rack.call("inject", name=TORQUE, value=1)
        rack.call("step", ticks=2)
        rack.call("stop")
        report = self.replay("--set", "equipment[0].id=other", status=1)
        self.assertEqual((report["tick"], report["models"]), (0, ["other", "rw_x"]))
        self.assertIn(f"set {TORQUE} to 1", report["notes"][0])


class Differences(ReplayTest):
    def test_a_narrowed_recording_still_names_the_tick_and_the_model(self) -> None:
        self.record(self.amplified(record={"parameters": [SPEED]}))
        self.assert_identical(20)
        self.raise_the_gain()
        self.assert_has(self.replay(status=1), tick=13, time="1.3", model="amp", parameter=None)

    def test_another_file_is_named_beside_the_one_that_it_replaces(self) -> None:
        self.record(self.amplified())
        other = f"--set=equipment.amp.library={amplifier(3)}"
        report = self.orrery("replay", RUN, other, status=1).stdout
        self.assertIn("libmodel.so is not the libamp.so that was recorded", report)

    def test_a_new_recording_has_everything_unless_it_is_narrowed_again(self) -> None:
        def columns(*arguments: Word) -> str:
            self.assert_identical(20, "--record=new.orr", "--overwrite", *arguments)
            with contextlib.closing(sqlite3.connect(self.folder / "new.orr")) as file:
                return " ".join(name for (name,) in file.execute("SELECT name FROM parameters"))

        self.record(self.amplified(record={"parameters": [SPEED]}))
        self.assertIn("amp.out", columns())
        self.assertEqual(columns("--set=record.parameters=[amp.in]"), "amp.in")

    def test_a_difference_in_a_gap_is_found_after_it(self) -> None:
        self.record(self.amplified())
        self.change_file("DELETE FROM blocks WHERE stream IN ('digests', 'fingerprints')")
        self.assert_identical(20)
        self.raise_the_gain()
        self.assert_has(self.replay(status=1), tick=19, since_tick=0, model="amp")

    def test_in_a_trimmed_file_only_marks_say_what_is_the_same(self) -> None:
        early = self.summary(self.amplified(), "--set=simulation.stop_time=1")["digest"]
        self.record(self.amplified())
        self.change_file("DELETE FROM blocks WHERE stream IN ('digests', 'fingerprints')")
        self.change_file("INSERT INTO gaps VALUES ('digests', 0, 1900000000, 20, 'trimmed')")
        self.change_file("DELETE FROM marks WHERE ticks < 20")
        self.change_file(
            f"INSERT INTO marks(rowid, ticks, time, digest) VALUES (1, 10, 1000000000, '{early}')"
        )
        self.raise_the_gain()
        self.assert_has(self.replay(status=1), tick=19, since_tick=10)

        replay = self.served("--until", "1.5")
        replay.wait_for_log("no verdict: 10 of 20 ticks")
        self.assertEqual((replay.stop(), replay.json["identical"]), (1, None))

    def test_one_of_many_models_is_named(self) -> None:
        wheels = [{"id": f"w{index}", "model": "ideal_wheel"} for index in range(600)]
        self.record(wheel(stop_time=1, equipment=wheels))
        command = "--set=commands=[{at: 0.5, name: aocs.w400.torque_cmd, value: 1}]"
        self.assertEqual(
            self.orrery("replay", RUN, command, status=1).stdout,
            "differs at tick 6 (0.6 s) in w400\n  aocs.w400.speed was 0, and is now 10\n",
        )

    def test_a_replay_that_is_shorter_or_longer_differs(self) -> None:
        self.record(wheel(stop_time=2))
        for stop_time, tick in ((1, 10), (3, 20)):
            report = self.replay(f"--set=simulation.stop_time={stop_time}", status=1)
            self.assert_has(report, identical=False, tick=tick)


class Endings(ReplayTest):
    def test_a_failure_comes_again_unless_it_is_mended(self) -> None:
        scenario = doing('if (in > 0) SMIFail("too hot")', 2)
        scenario["commands"] = [{"at": 0.5, "name": "doer.in", "value": 1}]
        run = self.orrery("run", self.scenario_file(scenario), "--json", "--record", RUN, status=1)
        failed = run.json
        self.assertIn(f"error: the run failed: {failed['reason']}", run.stderr)  # One time only.
        report = self.replay()
        self.assert_has(report, identical=True, ticks=failed["ticks"])
        self.assertIn(f"and so did the replay: {failed['reason']}", report["notes"][0])
        mended = self.replay("--set=commands=[]", status=1)
        self.assertEqual((report["failed_again"], mended["failed_again"]), (True, False))
        self.assertIn("did not fail", mended["notes"][0])
        self.assertIn("too hot", self.replay("--set=commands[0].at=0", status=1)["cause"])

    def test_a_run_that_its_peer_failed_replays_up_to_there(self) -> None:
        silent = self.enterContext(socket.create_server((LOOPBACK, 0)))
        self.write("secret", "a key that stays on the rack")
        peer = {"id": "p", "connect": silent.getsockname()[1], "connect_timeout": "10ms"}
        self.record(wheel(stop_time=1, peers=[peer | {"key_file": "secret"}]), status=1)
        (self.folder / "secret").unlink()
        report = self.replay(status=1)
        self.assert_has(report, identical=None, ticks=0)
        self.assertIn("for a cause outside it", report["notes"][0])

    def test_a_run_that_was_killed_replays_as_far_as_its_file_goes(self) -> None:
        rack = self.recording(wheel())
        rack.call("inject", name=TORQUE, value=1)
        rack.call("step", ticks=7)
        wait_until(lambda: self.replay(status=None)["ticks"] == 7)
        rack.stop(signal.SIGKILL)
        report = self.replay()
        self.assert_has(report, identical=True, ticks=7)
        self.assertIn("its file ends at 0.7 s", report["notes"][0])

    def test_a_run_that_lost_inputs_is_not_called_identical(self) -> None:
        self.record(wheel(stop_time=2))
        self.change_file("INSERT INTO gaps VALUES ('inputs', 700000000, 700000000, 1, 'slow_disk')")
        report = self.replay(status=1)
        self.assert_has(report, identical=None, ticks=7, recorded_ticks=20)
        self.assertIn("lacks inputs from 0.7 s", report["notes"][0])

    @unittest.skipIf(SANITIZED, "a sanitizer reports a crash as a defect")
    def test_a_crash_comes_again_for_a_debugger(self) -> None:
        in_a_shell = ("sh", "-c", 'ulimit -c 0; "$@"; exit $?', "sh")
        file = self.scenario_file(doing("if (++seen == 5) abort()", 2))
        for command in (("run", file, "--record", RUN), ("replay", RUN)):
            self.orrery(*command, prefix=in_a_shell, status=128 + signal.SIGABRT)

    def test_a_restored_run_replays_from_its_checkpoint(self) -> None:
        scenario = wheel(
            stop_time=5,
            checkpoints=[{"at": 3.03, "file": "early.ckpt"}],
            pps={"services": ["probe.count"]},
            bench={"pps": {"input": "simulated"}},
        )
        scenario["equipment"].append({"id": "probe", "library": compile_model("probe.c")})
        unbroken = self.daemon(scenario)
        unbroken.call("inject", name=TORQUE, value=0.1)
        unbroken.call("run_until", time=5)
        restored = self.recording(scenario, "--restore", "early.ckpt")
        restored.call("inject", name=TORQUE, value=-0.3)
        restored.call("run_until", time=5)
        self.assertEqual(restored.client.value("probe.calls"), unbroken.client.value("probe.calls"))
        (self.folder / "early.ckpt").unlink()
        self.assert_has(self.replay(), identical=True, ticks=50)
        self.assertFalse((self.folder / "early.ckpt").exists())
        # Its first tick is the 32nd, and no gap comes before that.
        fault = f"--set=faults=[{{at: 3.05, target: {SPEED}, kind: fail}}]"
        self.assert_has(self.replay(fault, status=1), tick=31, ticks=31, since_tick=None)


class Files(ReplayTest):
    def refused(self, *arguments: Word) -> Process:
        return self.orrery("replay", *arguments, status=2)

    def test_a_run_file_replays_in_another_place(self) -> None:
        scenario = self.amplified(srdb={"baseline": ["srdb"]})
        shutil.copytree(ROOT / "config/srdb/baseline", self.folder / "srdb")
        self.record(scenario)
        shutil.rmtree(self.folder / "srdb")
        (self.folder / "scenario.yaml").unlink()
        self.write("other/notes.txt", "")
        self.assertIn("none of the run's files", self.refused(RUN, "--files", "other").stderr)
        moved = (self.folder / "models").rename(self.folder / 'rack "2": é')
        self.assertIn("--files", self.refused(RUN).stderr)
        self.assert_identical(20, "--files", moved)
        (self.folder / RUN).rename(moved / RUN)
        self.assertEqual(self.orrery("replay", moved / RUN).stdout, "identical: 20 ticks\n")

    def test_an_edited_scenario_is_not_used_and_the_report_says_so(self) -> None:
        self.record(wheel(stop_time=2))
        self.scenario_file(wheel(stop_time=2, commands=COMMANDS))
        self.assertIn("scenario.yaml has been edited", self.replay()["notes"][0])

    def test_bad_usage_and_damaged_inputs_are_refused(self) -> None:
        rack = self.recording(wheel())
        rack.call("step", ticks=2)
        rack.call("stop")
        for arguments, said in (
            (["--until", "soon"], "--until"),
            (["--files", "nowhere"], "no folder nowhere"),
            (["--set", "simulation.td=1"], '"td"'),
            (["--record", RUN, "--overwrite"], "the file to replay"),
        ):
            self.assertIn(said, self.refused(RUN, *arguments).stderr)
        self.change_file("UPDATE blocks SET data = substr(data, 1, 20) WHERE stream = 'inputs'")
        self.assertIn("damaged", self.refused(RUN).stderr)
