"""`orrery replay` and `orrery diff` exit 0 only if they compared something, and all of it agrees."""

import random
import signal
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, SANITIZED, SPEED, TORQUE, Json, Word, compile_model, values, wheel
from test_monitor import SILENT_ON_A, on_bus
from test_replay import RUN, ReplayTest
from test_run_files import RunFileTest, alter, pushed

LEAN = "--set=record={parameters: [], digest_every: 4}"
AS_IN_FORMAT_1 = "DROP TABLE outputs"
STEPS = 6  # Of the model `shaped` in five ticks. The last two come after the last tick.

# The shell stands between, as the harness takes any death by a signal for a defect.
IN_A_SHELL = ("sh", "-c", 'ulimit -c 0; "$@"; exit $?', "sh")


class Output(NamedTuple):
    name: str
    type: str = "f"
    unit: str = "m"
    value: int = 0
    odd_step: int = 0


def shaped(outputs: list[Output]) -> dict[str, str]:
    return {"OUTPUTS": " ".join(str(field) for output in outputs for field in output)}


def changes_to(outputs: list[Output], pick: random.Random) -> dict[str, list[Output]]:
    """One change of each kind. Most leave every bit of every tick as it was."""
    i, j = pick.sample(range(len(outputs)), 2)

    def but(changed: dict[int, Output]) -> list[Output]:
        return [changed.get(index, output) for index, output in enumerate(outputs)]

    one, other = outputs[i], outputs[j]
    return {
        "renamed": but({i: one._replace(name="fresh")}),
        "exchanged": but({i: one._replace(name=other.name), j: other._replace(name=one.name)}),
        "retyped": but({i: one._replace(type="i" if one.type == "f" else "f")}),
        "in another unit": but({i: one._replace(unit="km")}),
        "added": [*outputs[:i], Output("fresh"), *outputs[i:]],
        "removed": outputs[:i] + outputs[i + 1 :],
        "odd at a tick": but({i: one._replace(odd_step=pick.randrange(1, STEPS - 1))}),
        "odd at the end": but({i: one._replace(odd_step=STEPS)}),
    }


class VerdictTest(ReplayTest):
    diff: Callable[..., Json] = RunFileTest.diff

    def run_model(self, source: str, file: str, *arguments: Word, **options: Json) -> Json:
        scenario = wheel(stop_time=0.5, equipment=[{"id": "m", "library": compile_model(source)}])
        command = ["run", self.scenario_file(scenario), "--json", "--record", file, "--overwrite"]
        return self.orrery(*command, *arguments, **options)


class Outputs(VerdictTest):
    def test_any_change_to_an_output_is_neither_identical_nor_the_same(self) -> None:
        pick = random.Random(14)
        for narrowing in ([], [LEAN]):
            outputs = [
                Output(f"y{index}", pick.choice("fi"), value=pick.choice([0, 0, 0, 7]))
                for index in range(pick.randrange(2, 6))
            ]
            for file in (RUN, "again.orr"):
                self.run_model("shaped.c", file, *narrowing, env=shaped(outputs))
            self.assertIs(self.replay(env=shaped(outputs))["identical"], True)
            self.diff("same", RUN, "again.orr")
            for kind, changed in changes_to(outputs, pick).items():
                with self.subTest(kind, narrowing=narrowing, outputs=outputs, changed=changed):
                    self.assertIs(self.replay(env=shaped(changed), status=1)["identical"], False)
                    self.run_model("shaped.c", "other.orr", *narrowing, env=shaped(changed))
                    self.orrery("diff", RUN, "other.orr", status=1)

    def test_a_file_of_format_1_is_judged_by_its_parameters_and_its_summary(self) -> None:
        outputs = [Output("pitch", value=1), Output("roll", value=2), Output("yaw")]
        pitch, roll, yaw = outputs
        exchanged = [pitch._replace(name="roll"), roll._replace(name="pitch"), yaw]
        renamed = [pitch, roll, yaw._replace(name="heading")]
        retyped = [pitch, roll, yaw._replace(type="i")]
        for narrowing in ([], [LEAN]):
            self.run_model("shaped.c", RUN, *narrowing, env=shaped(outputs))
            alter(self.folder / RUN, AS_IN_FORMAT_1)
            self.assertIs(self.replay(env=shaped(outputs))["identical"], True)
            self.diff("same", RUN, RUN)
            for changed in (exchanged, renamed, retyped):
                with self.subTest(narrowing=narrowing, changed=changed):
                    self.assertIs(self.replay(env=shaped(changed), status=1)["identical"], False)
                    self.run_model("shaped.c", "other.orr", *narrowing, env=shaped(changed))
                    alter(self.folder / "other.orr", AS_IN_FORMAT_1)
                    self.orrery("diff", RUN, "other.orr", status=1)

    def test_a_model_counts_though_it_has_no_output(self) -> None:
        self.run_model("shaped.c", RUN)
        self.run_model("shaped.c", "other.orr", "--set=equipment[0].id=n")
        self.assert_has(self.replay("--set=equipment[0].id=n", status=1), model="n")
        self.assert_has(self.replay("--set=equipment=[]", status=1), model="m")
        self.diff("incomplete", RUN, "other.orr")

    def test_a_value_that_is_set_after_the_last_tick_is_named(self) -> None:
        self.run_model("shaped.c", RUN, env=shaped([Output("y")]))
        report = self.replay(env=shaped([Output("y", odd_step=STEPS)]), status=1)
        self.assert_has(report, ticks=5, parameter="m.y", recorded=0, replayed=1)

    def test_a_final_value_that_json_cannot_hold_is_still_identical(self) -> None:
        source = """#include <math.h>
        static double odd[] = {-NAN, -INFINITY, -0.0, 5e-324};
        static int64_t wide = INT64_MIN;
        int SMIModelInit(const char* instance) {
          SMIPublishData("odd", SMI_FLOAT64, odd, 4, SMI_OUT);
          return SMIPublishData("wide", SMI_INT64, &wide, 1, SMI_OUT) < 0;
        }"""
        self.run_model(source, RUN)
        self.assertIs(self.replay()["identical"], True)
        self.diff("same", RUN, RUN)


class Endings(VerdictTest):
    def end_by(self, ending: str, file: str = RUN, status: int = 1) -> Json:
        longer = ["--set=simulation.stop_time=1"]
        longer += ["--set=simulation.sync_timeout=300ms"] if ending == "hang" else []
        options = {"env": {"ENDING": ending}, "prefix": IN_A_SHELL, "status": status}
        return self.run_model("ending.c", file, *longer, **options)

    def test_a_failure_that_does_not_come_again_differs(self) -> None:
        for ending in ("leak", "hang", "exit", "teardown"):
            with self.subTest(ending):
                self.end_by(ending)
                report = self.replay("--set=simulation.sync_timeout=60", status=1)
                self.assert_has(report, identical=False, failed_again=False)

    @unittest.skipIf(SANITIZED, "a sanitizer reports a crash as a defect")
    def test_so_does_a_crash(self) -> None:
        self.end_by("abort", status=128 + signal.SIGABRT)
        self.assert_has(self.replay(status=1), identical=False, failed_again=False)

    def test_a_failure_is_identical_only_for_the_same_reason(self) -> None:
        self.end_by("leak")
        self.assert_has(self.replay(env={"ENDING": "leak"}), identical=True, failed_again=True)
        self.assertIn("another reason", self.replay(env={"ENDING": "fire"}, status=1)["cause"])
        self.assertIs(self.replay(env={"ENDING": "finish"}, status=1)["identical"], False)

    def test_a_replay_that_completes_just_before_the_failure_does_not_say_that_the_run_went_on(self) -> None:
        source = """static void trip(void* context) { SMIFail("tripped"); }
        int SMIModelInit(const char* instance) {
          return SMIExtScheduleEvent(SMIPublishService("trip", trip, 0), 0, 450000000) < 0;
        }"""
        self.run_model(source, RUN, status=1)
        report = self.replay("--set=simulation.stop_time=0.44", status=1)
        self.assert_has(report, cause="the recorded run failed, and the replay did not", failed_again=False)

    def test_diff_is_decided_by_the_ending_unless_it_is_asked_for_less(self) -> None:
        for ending in ("leak", "fire"):
            self.end_by(ending, f"{ending}.orr")
        self.end_by("none", status=0)
        self.end_by("teardown", "teardown.orr")
        for files in ((RUN, "teardown.orr"), (RUN, "leak.orr"), ("leak.orr", "fire.orr")):
            self.assertTrue(self.diff("different", *files, "--common")["other_differences"])
            self.diff("same", *files, "--to", "0.4")
        self.diff("same", "leak.orr", "leak.orr")

    def test_every_kind_of_exit_fails_the_run_and_closes_its_file(self) -> None:
        for ending in ("exit", "quick_exit", "_exit", "_Exit", "thread"):
            with self.subTest(ending):
                self.end_by(ending)
                info = self.orrery("info", RUN, "--json").json
                self.assert_has(info, result="failed", ticks=5)
                self.assertRegex(info["reason"], r"called \w*exit\(\) at 0.5 s, in m.end")

    def test_so_does_a_model_that_halts_the_jvm(self) -> None:
        if not (jar := BUILD / "test/smi/tour_java.jar").exists():
            self.skipTest("no tour_java.jar: the build lacks its compiler, or has sanitizers (for Java)")
        model = {"id": "halts", "library": str(jar), "class": "Tour"}
        self.orrery("run", self.scenario_file(wheel(1, 10, equipment=[model])), "--record", RUN, status=1)
        self.assertIn("ended the JVM", self.orrery("info", RUN, "--json").json["reason"])

    def test_a_process_that_a_model_has_forked_may_exit(self) -> None:
        summary = self.end_by("fork", status=0).json
        self.assertEqual(values(summary["parameters"])["m.helper_status"], 7)


class NothingCompared(VerdictTest):
    def test_a_run_of_no_ticks_has_no_verdict(self) -> None:
        self.recording(wheel()).call("stop")
        self.assertIn("no verdict", self.orrery("replay", RUN, status=1).stdout)
        self.diff("incomplete", RUN, RUN, "--common")

    def test_nor_has_a_replay_until_the_start(self) -> None:
        self.record(wheel(stop_time=1))
        replay = self.served("--until", 0)
        replay.call("status")
        self.assertEqual((replay.stop(), replay.json["identical"]), (1, None))

    def test_nor_one_that_could_not_take_an_input(self) -> None:
        rack = self.recording(wheel())
        rack.call("step", ticks=2)
        rack.call("inject", name=TORQUE, value=1, at=5)
        rack.call("stop")
        self.assert_identical(2)
        report = self.replay("--set=simulation.pools.commands=0", status=1)
        self.assertIsNone(report["identical"])
        self.assertIn("refused 1 of the inputs", report["notes"][0])


class Diff(RunFileTest):
    def test_traffic_decides_unless_it_is_left_out(self) -> None:
        only_speed = {"parameters": [SPEED]}
        files = [self.record(on_bus() | {"record": only_speed, "faults": faults}) for faults in ([], SILENT_ON_A)]
        chosen = ["--name", SPEED]
        [sentence] = self.diff("different", *files, *chosen, "--name", "bus/*")["other_differences"]
        self.assertIn("the messages of platform first differ", sentence)
        self.diff("different", *files, "--common")
        self.diff("same", *files, *chosen)
        self.diff("same", *files, "--to", "0.9", "--common")
        # The bus's own outputs differ too, and have no samples.
        report = self.diff("incomplete", *files, "--to", "1.9", "--common", "--ignore", "bus/platform")
        self.assertEqual((report["other_differences"], report["other_digest"]), ([], True))

    def test_traffic_that_one_file_lacks_is_not_called_the_same(self) -> None:
        whole = self.record(on_bus())
        self.diff("incomplete", whole, self.record(on_bus() | {"record": {"buses": False}}))
        self.diff("same", whole, self.record(on_bus(stop_time=1)), "--common")

    def test_no_option_makes_runs_the_same_that_differ_where_they_have_no_samples(self) -> None:
        files = [self.record(pushed(each, record={"parameters": ["svf.*"]})) for each in (1, 2)]
        for options in (["--common"], ["--from", "0"], ["--to", "1.5"], ["--tolerance", "1e-9"]):
            with self.subTest(options):
                self.orrery("diff", *files, *options, status=1)

    def test_messages_are_evidence(self) -> None:
        files = [self.record(on_bus(stop_time=1)) for _ in range(2)]
        same = self.orrery("diff", *files, "--name", "bus/platform")
        self.assertEqual(same.stdout, "same: 20 bus messages agree\n")
        self.diff("incomplete", *files, "--name", "bus/platform", "--from", "5")


class BetweenSamples(RunFileTest):
    def glitched(self, *biases: tuple[float, float, float], **record: Json) -> Path:
        """Each bias has a start, a duration and a value."""
        faults = [
            {"at": at, "duration": duration, "target": SPEED, "kind": "bias", "value": value}
            for at, duration, value in biases
        ]
        return self.record(wheel(stop_time=5, record={"period": "1s"} | record, faults=faults))

    def test_no_narrowing_hides_a_glitch(self) -> None:
        narrowings = ["--from=0", "--to=4", "--from=2 --to=3", "--ignore=svf.*", f"--name={SPEED}"]
        for every in (1, 7):
            files = self.glitched(digest_every=every), self.glitched((2.2, 0.5, 9), digest_every=every)
            for options in narrowings:
                with self.subTest(options, digest_every=every):
                    self.diff("incomplete", *files, *options.split())
                    self.diff("same", files[0], files[0], *options.split())
            self.diff("incomplete", *files, "--from=0", "--common")
            self.diff("same", *files, "--to=2.1")
            self.diff("same", *files, "--from=3", "--to=3")

    def test_nor_does_a_tolerance_and_the_advice_leads_to_a_verdict(self) -> None:
        noise = (0, 2, 1e-12)
        files = self.glitched(), self.glitched(noise), self.glitched(noise, (2.2, 0.5, 9))
        full = [file.with_suffix(".full") for file in files]
        for file, filled in zip(files, full):
            self.orrery("replay", file, "--record", filled)
        for index, verdict in (1, "same"), (2, "different"):
            lean = files[0], files[index], "--tolerance=1e-9"
            [line] = self.diff("incomplete", *lean)["not_compared"]
            self.assertRegex(line, f"{SPEED}.*from tick 0, in rw_x.*--record OUT.*--common")
            self.assertEqual(self.diff("same", *lean, "--common")["not_compared"], [line])
            self.diff(verdict, full[0], full[index], "--tolerance=1e-9")

    def test_any_range_that_holds_a_tick_of_a_glitch_is_not_the_same(self) -> None:
        pick = random.Random(3)
        for _ in range(6):
            tick = pick.randrange(50)
            record = {"period": pick.choice([0.1, 0.3, 1]), "digest_every": pick.choice([1, 4, 100])}
            files = self.glitched(**record), self.glitched((tick / 10, 0.1, 9), **record)
            for first, last in (tick, tick), (pick.randint(0, tick), pick.randint(tick, 60)):
                with self.subTest(tick=tick, record=record, first=first, last=last):
                    self.orrery("diff", *files, f"--from={first / 10}", f"--to={last / 10}", status=1)

    def test_runs_of_other_lengths_or_steps_need_their_digests_or_every_sample(self) -> None:
        lean = {"period": "1s"}
        whole = self.glitched()
        self.diff("same", whole, self.record(wheel(stop_time=3, record=lean)), "--to=2.9")
        finer = self.record(wheel("0.05", 5, record=lean))
        self.diff("incomplete", whole, finer)
        self.diff("same", whole, finer, "--common")
