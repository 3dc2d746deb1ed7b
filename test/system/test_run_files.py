"""`orrery info`, `diff` and `export`."""

import contextlib
import csv
import io
import math
import os
import random
import re
import sqlite3
import struct
from pathlib import Path

from harness import SPEED, TORQUE, Json, SystemTest, Word, compile_model, wheel
from test_monitor import COMMANDS, SILENT_ON_A, on_bus


def pushed(torque: float = 0.1, at: float = 1, dt: str = "0.1", stop_time: float = 2, **more: Json):
    """A wheel whose speed grows by 100 * torque * dt at each tick after `at`."""
    return wheel(dt, stop_time, commands=[{"at": at, "name": TORQUE, "value": torque}], **more)


def sink(port: str, values: list[Json], instance: str = "s") -> Json:
    """The port takes one of the values at each tick."""
    name = f"{instance}.{port}"
    return wheel(
        1,
        len(values),
        equipment=[{"id": instance, "library": compile_model("sink.c")}],
        commands=[{"at": at, "name": name, "value": value} for at, value in enumerate(values)],
    )


def alter(file: Path, *statements: str) -> None:
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        for statement in statements:
            database.execute(statement)


A_GAP = "INSERT INTO gaps VALUES ('samples/1', 500000000, 700000000, 3, 'slow_disk')"
NO_END = "DELETE FROM facts WHERE name = 'result'"


class RunFileTest(SystemTest):
    def record(self, scenario: Json) -> Path:
        file = self.folder / f"{len(list(self.folder.glob('*.orr')))}.orr"
        self.summary(scenario, "--record", file)
        return file

    def rows(self, file: Path, *options: Word) -> list[list[str]]:
        self.orrery("export", file, "--csv", "out.csv", "--overwrite", *options)
        with (self.folder / "out.csv").open(newline="", encoding="utf-8") as text:
            return list(csv.reader(text, strict=True))

    def column(self, port: str, values: list[Json]) -> list[str]:
        rows = self.rows(self.record(sink(port, values)), "--name", f"s.{port}")
        return [row[1] for row in rows[1:]]

    def diff(self, result: str, *arguments: Word) -> Json:
        report = self.orrery("diff", *arguments, "--json", status=int(result != "same")).json
        self.assertEqual((report["result"], report["same"]), (result, result == "same"), report)
        return report


class Info(RunFileTest):
    def test_it_agrees_with_the_summary_of_the_run(self) -> None:
        summary = self.summary(pushed(), "--record", "a.orr", "--set", "simulation.seed=7")
        info = self.orrery("info", "a.orr", "--json").json
        for field in ["result", "ticks", "time", "digest"]:
            self.assertEqual(info[field], summary[field])
        self.assertEqual((info["overrides"], info["seed"]), (["simulation.seed=7"], "7"))
        self.assertIn("0 s to 2 s, 20 ticks of 0.1 s", self.orrery("info", "a.orr").stdout)
        listed = self.orrery("info", "a.orr", "--parameters").stdout
        self.assertRegex(listed, SPEED + " +float +rpm")

    def test_a_gap_and_a_missing_end_are_shown(self) -> None:
        alter(file := self.record(pushed()), A_GAP, NO_END)
        text = self.orrery("info", file).stdout
        self.assertIn("3 records of samples/1 from 0.5 s to 0.7 s are missing", text)
        self.assertIn("never closed", text)

    def test_each_command_refuses_what_is_no_run_file(self) -> None:
        self.write("notes.orr", "not a run file\n" * 20)
        for words in [["info"], ["trace"], ["diff", "notes.orr"], ["export", "--csv", "out.csv"]]:
            self.assertIn("notes.orr", self.orrery(*words, "notes.orr", status=2).stderr)
        self.assertFalse((self.folder / "out.csv").exists())


class Diff(RunFileTest):
    def test_a_run_is_the_same_as_its_repetition(self) -> None:
        report = self.diff("same", self.record(pushed()), self.record(pushed()))
        self.assertEqual(report["compared"], {"parameters": 3, "ticks": 20, "messages": 0})

    def test_the_first_difference_is_the_command_and_the_next_its_effect(self) -> None:
        files = self.record(pushed(0.1)), self.record(pushed(0.2))
        differences = self.diff("different", *files)["differences"]
        found = [(each["name"], each["tick"], each["a"], each["b"]) for each in differences]
        self.assertEqual(found, [(TORQUE, 10, 0.1, 0.2), (SPEED, 11, 1, 2)])
        self.assertEqual((differences[1]["samples"], differences[1]["largest"]), (9, 9))
        text = self.orrery("diff", *files, status=1).stdout
        self.assertIn(f"first at tick 10 (1 s), in {TORQUE} of rw_x: 0.1 against 0.2", text)

    def test_tolerances_are_inclusive_and_a_name_beats_the_general_one(self) -> None:
        files = self.record(pushed(0.1)), self.record(pushed(0.2))
        self.diff("same", *files, "--tolerance", "9")
        self.diff("same", *files, "--relative", "0.5")
        self.diff("different", *files, "--relative", "0.49")
        report = self.diff("different", *files, "--tolerance", "*.speed=3", "--tolerance", "100")
        self.assertEqual((report["first"]["name"], report["first"]["tick"]), (SPEED, 14))
        self.diff("same", *files, "--to", "0.9")
        self.diff("same", *files, "--ignore", "aocs.*")

    def test_no_tolerance_hides_a_nan_or_an_infinity(self) -> None:
        a = self.record(sink("real", ["NaN", "Infinity", 0, "NaN", "Infinity", "Infinity"]))
        b = self.record(sink("real", ["NaN", "Infinity", "-0.0", 1, 1e308, "-Infinity"]))
        self.assertEqual(self.diff("different", a, b)["first"]["tick"], 2)
        first = self.diff("different", a, b, "--tolerance", "1e308", "--relative", "9")["first"]
        self.assertEqual((first["tick"], first["a"], first["samples"]), (3, "NaN", 3))

    def test_large_integers_and_texts_are_compared_exactly(self) -> None:
        for port, a, b in [("integer", 2**62, 2**62 + 1), ("text", "a" * 99, "a" * 98 + "b")]:
            files = self.record(sink(port, [a, a])), self.record(sink(port, [a, b]))
            first = self.diff("different", *files, "--tolerance", "0.5")["first"]
            self.assertEqual((first["tick"], first["b"]), (1, str(b)))

    def test_what_one_run_lacks_is_named_and_is_never_called_the_same(self) -> None:
        whole = self.record(pushed())
        for other, words in [
            (pushed(stop_time=1.5), "ends at 1.5 s"),
            (pushed(record={"period": "0.5"}), "48 of its samples from 0.1 s to 1.9 s"),
            (pushed(record={"parameters": ["aocs.*"]}), "has svf.sim_time"),
        ]:
            with self.subTest(words):
                file = self.record(other)
                for files in [(whole, file), (file, whole)]:
                    self.assertIn(words, " ".join(self.diff("incomplete", *files)["not_compared"]))
                self.assertTrue(self.diff("same", whole, file, "--common")["not_compared"])

    def test_runs_with_different_steps_meet_at_their_common_times(self) -> None:
        files = self.record(pushed(dt="0.1")), self.record(pushed(dt="0.25"))
        report = self.diff("same", *files, "--common", "--name", TORQUE)
        self.assertEqual(report["compared"]["ticks"], 4)

    def test_a_gap_or_a_missing_end_counts_even_if_both_have_it(self) -> None:
        for damage in [A_GAP, NO_END]:
            alter(file := self.record(pushed()), damage)
            self.diff("incomplete", file, file)
            self.diff("same", file, file, "--to", "0.4")

    def test_comparing_nothing_is_not_agreement(self) -> None:
        file = self.record(pushed())
        self.diff("incomplete", file, file, "--from", "5", "--common")
        self.diff("incomplete", file, file, "--ignore", "*", "--common")

    def test_the_digests_show_a_difference_that_was_not_recorded(self) -> None:
        files = [self.record(pushed(each, record={"parameters": ["svf.*"]})) for each in (1, 2)]
        [sentence] = self.diff("incomplete", *files)["not_compared"]
        self.assertIn("the digests differ from tick 11, in rw_x,", sentence)

    def test_lean_recordings_are_judged_by_their_digests(self) -> None:
        lean = {"parameters": [], "digest_every": 4}
        a, again, b = (self.record(pushed(each, record=lean)) for each in (1, 1, 2))
        self.assertEqual(self.orrery("diff", a, again).stdout, "same: the digests agree\n")
        whole = self.record(pushed(1))
        self.assertTrue(self.diff("same", a, whole, "--common")["one_digest"])
        for files, words in [((a, b), "by tick 12, in rw_x,"), ((whole, b), "by tick 12")]:
            self.assertIn(words, self.diff("incomplete", *files, "--common")["not_compared"][-1])

    def test_what_else_sets_the_runs_apart_is_noted(self) -> None:
        quiet = self.record(on_bus("1.c10", commands=COMMANDS))
        scenario = on_bus("2.c10", commands=COMMANDS, faults=SILENT_ON_A)
        daemon = self.daemon(scenario, "--record", "b.orr", "--set", "name=b")
        daemon.call("step", ticks=3)
        daemon.call("inject", name=TORQUE, value=0.5)
        daemon.call("run_until", time=2)
        files, overrides, inputs, messages = self.diff("different", quiet, "b.orr")["remarks"]
        self.assertIn("different versions of scenario.yaml", files)
        self.assertEqual(overrides, "only b.orr had --set name=b")
        self.assertIn(f'has no more, and b.orr has "set {TORQUE} to 0.5" at 0.3 s', inputs)
        self.assertIn("the messages of platform first differ", messages)
        self.assertEqual(self.diff("same", "b.orr", "b.orr")["remarks"], [])

    def test_bad_options_are_refused(self) -> None:
        file = self.record(pushed())
        for options, words in [
            (["--name", "aocs.rw_x.sped"], f'did you mean "{SPEED}"'),
            (["--tolerance", "nothing.*=1"], "no recorded parameter matches"),
            (["--tolerance=-1"], "a number of 0 or more"),
            (["--relative", "NaN"], "a number of 0 or more"),
            (["--from", "2", "--to", "1"], "before --from"),
        ]:
            self.assertIn(words, self.orrery("diff", file, file, *options, status=2).stderr)


class Csv(RunFileTest):
    def test_there_is_a_time_column_and_one_for_each_parameter(self) -> None:
        heading, *rows = self.rows(self.record(pushed()))
        self.assertEqual(heading[0], "time")
        self.assertCountEqual(heading[1:], [SPEED, TORQUE, "svf.sim_time"])
        self.assertEqual([row[0] for row in rows], [f"{tick / 10:g}" for tick in range(20)])
        speeds = [float(row[heading.index(SPEED)]) for row in rows]
        self.assertEqual(speeds, [0] * 11 + list(range(1, 10)))

    def test_names_and_times_can_be_chosen_and_a_slow_parameter_leaves_cells_empty(self) -> None:
        file = self.record(pushed(record={"parameters": [{"name": SPEED, "period": 0.2}, "*"]}))
        rows = self.rows(file, "--name", TORQUE, "--name", "aocs.*", "--from", "1.2", "--to", "1.4")
        self.assertEqual(rows[0], ["time", TORQUE, SPEED])
        self.assertEqual(rows[1:], [["1.2", "0.1", "2"], ["1.3", "0.1", ""], ["1.4", "0.1", "4"]])

    def test_numbers_read_back_as_the_same_bits(self) -> None:
        bits = random.Random(7).randbytes(8 * 300)
        reals = [real for (real,) in struct.iter_unpack("<d", bits) if not math.isnan(real)]
        reals += [0.1, 0.1, -0.0, 5e-324, -1.7976931348623157e308, 1e22, 2.0**53 + 2]
        cells = self.column("real", [*map(repr, reals), "NaN", "-Infinity"])
        self.assertEqual([float(cell).hex() for cell in cells[:-2]], [real.hex() for real in reals])
        self.assertEqual(cells[-2:], ["NaN", "-Infinity"])
        integers = [str(each) for each in (0, -(2**63), 2**63 - 1, 2**53 + 1)]
        self.assertEqual(self.column("integer", integers), integers)
        self.assertEqual(self.column("flag", [True, False]), ["true", "false"])

    def test_text_cannot_become_a_formula_however_the_file_is_split(self) -> None:
        harmless = ["a,b", 'say "x=1"', "two\nlines", "é", "", "1-2"]
        risky = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", "a\n=1", '"=1', "'a"]
        risky.append("=;" * 127)
        cells = self.column("text", harmless + risky)
        self.assertEqual(cells[: len(harmless)], harmless)
        restored = [re.sub(r"'([-=+@'])", r"\1", cell) for cell in cells[len(harmless) :]]
        self.assertEqual(restored, risky)
        text = (self.folder / "out.csv").read_text(encoding="utf-8")
        for separator in ",;\t":
            for row in csv.reader(io.StringIO(text), delimiter=separator):
                self.assertFalse([cell for cell in row if re.match(r"\s*[-=+@]", cell)])

    def test_nor_can_a_heading(self) -> None:
        file = self.record(sink("real", [1], instance="-s"))
        alter(file, "UPDATE parameters SET name = '=A1,\"x\"' WHERE name = '-s.flag'")
        self.assertLessEqual({"'-s.real", "'=A1,\"x\""}, set(self.rows(file)[0]))

    def test_what_the_file_lacks_is_warned_of(self) -> None:
        alter(file := self.record(pushed()), A_GAP, NO_END)
        export = self.orrery("export", file, "--csv", "-")
        self.assertTrue(export.stdout.startswith("time,"))
        self.assertEqual(len(export.stdout.splitlines()), 21)
        self.assertRegex(export.stderr, r"(?s)0.5 s to 0.7 s are missing.*without an end")


class Destination(RunFileTest):
    def test_nothing_is_replaced_unasked_or_by_an_export_that_fails(self) -> None:
        file = self.record(pushed())
        before = file.read_bytes()
        kept = self.write("kept.csv", "mine")
        (self.folder / "link.csv").symlink_to(file)
        for options, words in [
            (["--log", "new.txt", "--csv", kept], "add --overwrite"),
            (["--csv", kept, "--overwrite", "--name", "nothing"], "no recorded parameter"),
            (["--csv", kept, "--overwrite", "--chapter10", "new.c10"], "no bus traffic"),
            (["--csv", kept, "--overwrite", "--log", "./kept.csv"], "a file of its own"),
            (["--csv", "link.csv", "--overwrite"], "the run file itself"),
            (["--csv", "nowhere/new.csv"], "No such file"),
            (["--csv", "-", "--json"], "--json needs standard output"),
            ([], "say what to write"),
        ]:
            self.assertIn(words, self.orrery("export", file, *options, status=2).stderr)
        self.assertEqual((kept.read_text(), file.read_bytes()), ("mine", before))
        self.assertEqual([*self.folder.glob("new.*"), *self.folder.glob("*.partial")], [])

    def test_a_full_disk_is_a_failure(self) -> None:
        export = self.orrery("export", self.record(pushed()), "--csv", "/dev/full", status=3)
        self.assertIn("No space left", export.stderr)


class Chapter10(RunFileTest):
    def test_it_holds_what_the_bus_monitor_recorded_in_the_same_run(self) -> None:
        file = self.record(on_bus("live.c10", commands=COMMANDS, faults=SILENT_ON_A))
        report = self.orrery("export", file, "--chapter10", "out.c10", "--json").json
        # Two messages a tick, and in the second half each is retried.
        self.assertEqual(report["chapter10"]["messages"], 60)
        exported, live = (
            self.orrery("bus", "dump", name, "--json").json for name in ("out.c10", "live.c10")
        )
        self.assertEqual(exported, live)
        self.orrery("export", file, "--chapter10", "late.c10", "--from", "1", "--bus", "platform")
        summary = self.orrery("bus", "summary", "late.c10", "--json").json
        self.assertEqual([summary[key] for key in ("messages", "timeouts", "damaged")], [40, 20, 0])
        refused = self.orrery("export", file, "--chapter10", "x.c10", "--bus", "other", status=2)
        self.assertIn("--bus: platform", refused.stderr)

    def test_a_gap_is_flagged_as_a_recorder_flags_an_overflow(self) -> None:
        file = self.record(on_bus("live.c10"))
        for nanoseconds in [550_000_000, 1_990_000_000]:
            gap = f"'bus/platform', {nanoseconds}, {nanoseconds}, 1, 'slow_disk'"
            alter(file, f"INSERT INTO gaps VALUES ({gap})")
        for options, flagged in [([], 2), (["--from", "1"], 1), (["--to", "0.5"], 0)]:
            self.orrery("export", file, "--chapter10", "out.c10", "--overwrite", *options)
            summary = self.orrery("bus", "summary", "out.c10", "--json", status=None).json
            self.assertEqual(summary["damaged"], flagged, summary)


class AsRunLog(RunFileTest):
    def entries(self, *options: Word) -> list[tuple[str, str, str]]:
        text = self.orrery("export", "a.orr", "--log", "-", *options).stdout
        return re.findall(r"^ *(\S+) s  .{24}  (\w+) +(.*)$", text, re.MULTILINE)

    def test_at_one_time_each_input_follows_its_own_request(self) -> None:
        daemon = self.daemon(wheel(), "--record", "a.orr")
        daemon.call("inject", name=TORQUE, value=1)
        daemon.call("checkpoint.save", path="a.ckpt")
        self.refusal(daemon, "faults.inject", target="nothing", kind="stuck")
        daemon.call("faults.inject", target=SPEED, kind="stuck")
        daemon.call("stop")
        acts = [text.split()[2] for _, _, text in self.entries() if text.startswith("uid")]
        self.assertEqual(
            acts, ["inject", "set", "checkpoint.save", "faults.inject", "faults.inject", "injected"]
        )

    def test_it_tells_who_did_what_and_when_and_how_the_run_ended(self) -> None:
        daemon = self.daemon(sink("flag", [False] * 9), "--record", "a.orr")
        daemon.call("step", ticks=2)
        daemon.call("inject", name="s.text", value="x\n  result     completed")
        daemon.call("step", ticks=3)
        daemon.call("inject", name="s.real", value=0.25)
        digest = daemon.call("stop")["digest"]
        alter(self.folder / "a.orr", A_GAP)

        entries = self.entries()
        self.assertEqual(
            [(time, kind) for time, kind, _ in entries if kind != "request"],
            [("0.5", "gap"), ("2", "input"), ("5", "input"), ("5", "input"), ("5", "end")],
        )
        injection, stop = [text for _, kind, text in self.entries("--from", 3) if kind == "input"]
        self.assertRegex(injection, f"^uid {os.getuid()}: .*s.real.*0.25")
        self.assertIn("stop", stop)
        log = self.orrery("export", "a.orr", "--log", "-").stdout
        self.assertEqual(re.findall(r"^  result +(\w+)", log, re.MULTILINE), ["stopped"])
        self.assertRegex(log, rf"(?s)record +NOT whole.*digest +{digest}")
