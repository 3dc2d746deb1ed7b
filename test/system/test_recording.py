"""Run files, read by the program that docs/run-file.md gives its readers."""

import ctypes
import shutil
import signal
import sqlite3
import struct
from pathlib import Path
from typing import Any

from harness import (
    ORRERYD,
    ROOT,
    SPEED,
    TORQUE,
    Json,
    SystemTest,
    compile_model,
    parse_json,
    wait_until,
    warning_counts,
    wheel,
)

MANUAL = (ROOT / "docs/run-file.md").read_text(encoding="utf-8")
READER: dict[str, Any] = {}
exec(MANUAL.split("```python\n")[1].split("```")[0], READER)  # noqa: S102

COMMANDS = [{"at": 1, "name": TORQUE, "value": 0.1}]

# Its outputs do not compress. At step `crash_at` or `hang_at`, it does that.
NOISE = """
#include <signal.h>
#include <unistd.h>
static int64_t noise[16], crash_at = -1, hang_at = -1, steps;
static uint64_t state = 1;
static bool is_odd;
static void step(void* context) {
  if (steps == crash_at) raise(SIGABRT);
  while (steps == hang_at) pause();
  for (int i = 0; i < 16; ++i) noise[i] = (int64_t)(state = state * 6364136223846793005u + 1);
  is_odd = ++steps % 2;
}
int SMIModelInit(const char* instance) {
  SMIPublishData("noise", SMI_INT64, noise, 16, SMI_OUT);
  SMIPublishData("steps", SMI_INT64, &steps, 1, SMI_OUT);
  SMIPublishData("is_odd", SMI_BOOL, &is_odd, 1, SMI_OUT);
  SMIPublishData("crash_at", SMI_INT64, &crash_at, 1, SMI_IN);
  SMIPublishData("hang_at", SMI_INT64, &hang_at, 1, SMI_IN);
  SMILog("ready");
  return SMIExtScheduleEvent(SMIPublishService("step", step, 0), 1000000000, 0) < 0;
}
"""


def noisy(stop_time: int | None = None, **sections: Json) -> Json:
    library = compile_model("#include <stdbool.h>" + NOISE)
    return wheel(1, stop_time, equipment=[{"id": "n", "library": library}], **sections)


def xxh3_128(content: bytes) -> str:
    class Hash(ctypes.Structure):
        _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]

    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Hash
    result = function(content, ctypes.c_size_t(len(content)))
    return f"{result.high:016x}{result.low:016x}"


class RunFile:
    def __init__(self, test: SystemTest, path: str | Path) -> None:
        self.connection = sqlite3.connect(f"file:{test.folder / path}?mode=rw", 60, uri=True)
        test.addCleanup(self.connection.close)

    def rows(self, query: str) -> list[Any]:
        return self.connection.execute(query).fetchall()

    def facts(self) -> dict[str, str]:
        return dict(self.rows("SELECT * FROM facts"))

    def samples(self, name: str) -> dict[int, Any]:
        return dict(READER["samples"](self.connection, name))

    def ticks(self) -> int:
        return int(self.rows("SELECT max(ticks) FROM marks")[0][0])

    def records(self, table: str) -> int:
        return int(self.rows(f"SELECT total(count) FROM {table} WHERE stream = 'samples/1'")[0][0])


class Content(SystemTest):
    def test_every_parameter_is_kept_at_every_tick(self) -> None:
        summary = self.summary(wheel(stop_time=2, commands=COMMANDS), "--record", "a.orr")
        run = RunFile(self, "a.orr")
        self.assertEqual(run.samples(SPEED), {k: max(0, k - 10) for k in range(20)})
        self.assertEqual(run.samples(TORQUE), {k: 0.1 if k >= 10 else 0 for k in range(20)})
        names = {name for (name,) in run.rows("SELECT name FROM parameters")}
        self.assertEqual(names, set(summary["parameters"]))
        size = (self.folder / "a.orr").stat().st_size
        self.assertEqual(
            summary.pop("recording"),
            {"file": "a.orr", "bytes": size, "closed": True, "error": None, "gaps": []},
        )
        self.assertEqual(run.rows("SELECT ticks, digest FROM marks")[-1], (20, summary["digest"]))
        self.assertEqual(parse_json(run.facts()["summary"]), summary)
        unrecorded = self.summary(wheel(stop_time=2, commands=COMMANDS))
        self.assertEqual(unrecorded, {**summary, "recording": None})

    def test_the_manual_reads_what_orrery_does_in_each_form_of_column_and_each_format(self) -> None:
        wheels = [{"id": id, "model": "ideal_wheel"} for id in ("rw_x", "driven")]
        wheels.append({"id": "slow", "model": "ideal_wheel", "period": 0.7})
        sinks = [f"aocs.{id}.torque_cmd" for id in ("driven", "slow")]
        wiring = {"connections": [{"from": SPEED, "to": sink, "convert": False} for sink in sinks]}
        commands = [{"at": 0, "name": TORQUE, "value": 0.123}]
        scenario = wheel(stop_time=30, equipment=wheels, wiring=wiring, commands=commands)
        self.summary(scenario, "--record", "2.orr")
        shutil.copy(ROOT / "test/system/fixtures/format-1.orr", self.folder / "1.orr")
        for file in "1.orr", "2.orr":
            run = RunFile(self, file)
            for (name,) in run.rows("SELECT name FROM parameters WHERE type = 'float'"):
                lines = self.orrery("export", file, "--csv=-", "--name", name).stdout.splitlines()[1:]
                exported = [float(line.split(",")[-1]) for line in lines]
                self.assertEqual(list(run.samples(name).values()), exported, name)

    def test_the_manual_names_every_table_column_and_fact(self) -> None:
        self.summary(wheel(stop_time=1), "--record", "a.orr")
        run = RunFile(self, "a.orr")
        for (table,) in run.rows("SELECT name FROM sqlite_master WHERE type = 'table'"):
            columns = ", ".join(f"`{row[1]}`" for row in run.rows(f"PRAGMA table_info({table})"))
            self.assertIn(f"| `{table}` | {columns} |", MANUAL)
        self.assertEqual([name for name in run.facts() if f"`{name}`" not in MANUAL], [])

    def test_it_has_what_the_run_was_made_from_and_what_was_said(self) -> None:
        scenario = noisy(srdb={"baseline": "srdb"})
        database = "parameters: {n.steps: {dtype: int, classification: TM, valid_range: [0, 2]}}"
        self.write("srdb/n.yaml", database)
        daemon = self.daemon(scenario, "--record", "a.orr", "--set", "name=night")
        daemon.call("step", ticks=5)
        daemon.call("stop")
        run = RunFile(self, "a.orr")  # The reply means that it is closed.

        self.assertEqual(run.facts()["result"], "stopped")
        self.assertEqual(run.rows("SELECT * FROM overrides"), [("name=night",)])
        self.assertEqual(run.rows("SELECT * FROM units"), [("n", "model", 0, "")])
        library = scenario["equipment"][0]["library"]
        for key, path, found, text in run.rows("SELECT * FROM files"):
            content = Path(path).read_bytes()
            self.assertEqual(found, xxh3_128(content))
            expected = ("equipment[0].library", None) if path == library else ("", content)
            self.assertEqual((key, text), expected)
        self.assertEqual(run.rows("SELECT count(*) FROM files"), [(3,)])
        self.assertEqual(
            run.rows("SELECT kind, subject FROM events"),
            [("message", "n"), ("warning", "n.steps"), ("request", "step"), ("end", "")],
        )
        self.assertEqual(run.rows("SELECT kind, name FROM warnings"), [("out_of_range", "n.steps")])
        self.assertEqual(run.samples("n.is_odd"), {k: k % 2 == 1 for k in range(5)})

    def test_the_scenario_narrows_it_and_the_first_match_counts(self) -> None:
        record = {"period": 0.5, "parameters": [{"name": "*.speed", "period": 0.8}, "aocs.*"]}
        self.summary(wheel(stop_time=2, commands=COMMANDS, record=record), "--record", "a.orr")
        run = RunFile(self, "a.orr")
        self.assertEqual(run.samples(SPEED), {0: 0, 8: 0, 16: 6})
        self.assertEqual(run.samples(TORQUE), {0: 0, 5: 0, 10: 0.1, 15: 0.1})
        self.assertEqual(run.rows("SELECT count(*) FROM parameters"), [(2,)])

    def test_a_lean_recording_replays_and_places_a_difference_between_two_digests(self) -> None:
        lean = {"parameters": [], "buses": False, "digest_every": 4}
        self.summary(wheel(stop_time=2, commands=COMMANDS, record=lean), "--record", "a.orr")
        self.assertEqual(
            RunFile(self, "a.orr").rows("SELECT stream, total(count) FROM blocks GROUP BY stream"),
            [("digests", 5), ("fingerprints", 5)],
        )
        verdict = self.orrery("replay", "a.orr", "--json").json
        self.assertEqual((verdict["identical"], verdict["ticks"]), (True, 20))

        # The wheel first turns in tick 11, or in tick 1 if it is commanded at once.
        for change, since, tick in [("value=0.2", 9, 12), ("at=0", 1, 4)]:
            changed = ["--set", "commands[0]." + change]
            verdict = self.orrery("replay", "a.orr", "--json", *changed, status=1).json
            self.assertEqual((verdict["since_tick"], verdict["tick"]), (since, tick))
            self.assertEqual(verdict["model"], "rw_x")

    def test_every_mistake_in_the_record_key_is_named(self) -> None:
        names = ["aocs.rw_x.sped", "eps.*", {"name": SPEED, "period": 0.25}, {"period": 1}]
        errors = self.check(wheel(record={"parameters": names, "bus": False}), status=2)["errors"]
        expected = [f'mean "{SPEED}"', "no parameter", "whole multiple", "name", "unknown key"]
        self.assertEqual(len(errors), len(expected), errors)
        for error, words in zip(errors, expected):
            self.assertIn(words, error["message"])

    def test_bus_traffic_is_what_the_chapter_10_recorder_saw(self) -> None:
        monitor = "bench.buses.platform.record=a.c10"
        self.summary(ROOT / "config/scenarios/bus.yaml", "--record", "a.orr", "--set", monitor)
        recorded = []
        for time, data in RunFile(self, "a.orr").rows(
            "SELECT first_time, data FROM blocks WHERE stream = 'bus/platform' ORDER BY id"
        ):
            rest = READER["expand"](data)
            while rest:
                delay, _, _, _, errors, flags, _, size = struct.unpack_from("<q3IH3B", rest)
                time += delay
                command = struct.unpack_from("<H", rest, 25)[0]
                recorded.append((time, "AB"[flags & 1], command, errors != 0))
                rest = rest[25 + 2 * size :]
        seen = self.orrery("bus", "dump", "a.c10", "--json").json["messages"]
        self.assertEqual(len(recorded), len(seen))
        began = float(seen[0]["time"]) - recorded[0][0] / 1e9
        for (time, *ours), theirs in zip(recorded, seen):
            self.assertAlmostEqual(began + time / 1e9, float(theirs["time"]), delta=2e-7)
            command = theirs["commands"][0]["word"]
            self.assertEqual(ours, [theirs["line"], command, bool(theirs["errors"])])
        self.assertTrue(any(has_failed for *_, has_failed in recorded))


class Safety(SystemTest):
    def refused(self, *arguments: str) -> str:
        return str(self.summary(wheel(stop_time=1), *arguments, status=2)["error"]["message"])

    def test_a_file_is_replaced_only_when_that_is_asked_for_and_the_run_begins(self) -> None:
        old = self.write("a.orr", "precious")
        self.assertIn("--overwrite", self.refused("--record", "a.orr"))
        self.refused("--record", "a.orr", "--overwrite", "--set", "simulation.dt=0")
        self.assertEqual(old.read_text(), "precious")
        self.assertIn("made from", self.refused("--record", "scenario.yaml", "--overwrite"))
        self.assertIn("not a regular file", self.refused("--record", ".", "--overwrite"))
        self.assertIn("no folder", self.refused("--record", "absent/a.orr"))
        self.summary(wheel(stop_time=1), "--record", "a.orr", "--overwrite")
        self.assertEqual(RunFile(self, "a.orr").ticks(), 10)

    def test_the_journal_of_a_killed_run_is_not_rolled_back_into_its_successor(self) -> None:
        self.summary(wheel(stop_time=1), "--record", "old.orr")
        writer = RunFile(self, "old.orr").connection
        writer.executescript("PRAGMA synchronous = OFF; BEGIN; UPDATE facts SET value = ''")
        shutil.copy(self.folder / "old.orr-journal", self.folder / "a.orr-journal")
        self.summary(wheel("0.5", 1), "--record", "a.orr")
        self.assertEqual(RunFile(self, "a.orr").facts()["dt"], "0.5")

    def test_a_live_file_is_never_replaced_and_a_reset_takes_the_next_name(self) -> None:
        daemon = self.daemon(wheel(), "--record", "a.orr", "--overwrite")
        daemon.call("step", ticks=3)
        self.assertIn("being recorded", self.refused("--record", "a.orr", "--overwrite"))
        self.assertEqual(daemon.call("reset")["recording"]["file"], "a-2.orr")
        self.assertEqual(daemon.stop(), 0)
        for name, ticks, reason in [("a.orr", 3, "unloading"), ("a-2.orr", 0, "SIGTERM")]:
            run = RunFile(self, name)
            self.assertEqual((run.ticks(), run.facts()["reason"]), (ticks, "stopped by " + reason))

    def test_after_kill_9_a_copy_of_the_one_file_has_the_run(self) -> None:
        daemon = self.daemon(wheel(commands=COMMANDS), "--record", "a.orr")
        daemon.call("step", ticks=30)
        wait_until(lambda: RunFile(self, "a.orr").ticks() == 30, "the ticks to be written")
        daemon.stop(signal.SIGKILL)
        shutil.copy(self.folder / "a.orr", self.folder / "copy.orr")
        run = RunFile(self, "copy.orr")
        self.assertEqual(run.samples(SPEED)[29], 19)
        self.assertNotIn("result", run.facts())
        self.assertTrue(self.orrery("replay", "copy.orr", "--json").json["identical"])

    def test_a_model_that_crashes_is_named_in_a_file_that_goes_up_to_the_crash(self) -> None:
        scenario = self.scenario_file(noisy(commands=[{"at": 0, "name": "n.crash_at", "value": 7}]))
        # The shell stands between, as the harness takes any death by a signal for a defect.
        shell = ["sh", "-c", 'ulimit -c 0; "$@"; exit $?', "sh"]
        self.orrery("run", scenario, "--record", "a.orr", prefix=shell, status=134)
        run = RunFile(self, "a.orr")
        self.assertEqual(run.facts()["reason"], "the process died of SIGABRT at 7 s, in n.step")
        self.assertEqual(run.samples("n.steps"), {k: k for k in range(7)})

    def test_a_model_that_never_returns_is_named_likewise(self) -> None:
        scenario = noisy(commands=[{"at": 0, "name": "n.hang_at", "value": 7}])
        scenario["simulation"]["sync_timeout"] = "300ms"
        self.summary(scenario, "--record", "a.orr", status=1)
        run = RunFile(self, "a.orr")
        self.assertIn("n.step has not returned", run.facts()["reason"])
        self.assertEqual(run.records("blocks"), 7)

    def test_on_a_full_disk_all_before_opens_and_each_lost_sample_is_counted(self) -> None:
        small_disk = ["prlimit", "--fsize=3000000"]
        daemon = self.foreground(noisy(40_000), "--record", "a.orr", prefix=small_disk)
        self.assertEqual(daemon.wait(), 3)
        run = RunFile(self, "a.orr")
        kept, lost = run.records("blocks"), run.records("gaps")
        self.assertEqual(run.rows("PRAGMA integrity_check"), [("ok",)])
        self.assertEqual((kept + lost, run.facts()["result"]), (40_000, "completed"))
        self.assertEqual(warning_counts(daemon.json)["recording_gap", "samples/1"], lost)
        self.assertIn("File too large", daemon.json["recording"]["error"])

    def test_term_ends_the_process_although_a_reader_keeps_the_file_locked(self) -> None:
        process = self.foreground(noisy(), "--record", "a.orr")
        process.call("status")
        RunFile(self, "a.orr").connection.executescript("BEGIN; SELECT count(*) FROM facts")
        process.client.wait_for(state="waiting", waiting_on="the recording's disk")
        self.assertEqual(process.stop(), 3)
        self.assertEqual(process.json["result"], "stopped")
        self.assertIn("lacks the end of the run", process.stderr)


class Service(SystemTest):
    def test_every_run_is_recorded_within_the_budget_and_the_oldest_goes_first(self) -> None:
        foreign = self.write("state/runs/20200101T000000Z-notes.orr", "not a run file")
        daemon = self.daemon(noisy(10_000), "--state-dir", "state", "--record-budget", "2MB")
        files = []
        for number in range(3):
            status = daemon.call("run_until", time=10_000)
            files.append(Path(status["recording"]["file"]))
            self.assertEqual(status["warnings"], [])
            self.assertLessEqual(sum(f.stat().st_size for f in foreign.parent.iterdir()), 2e6)
            run = RunFile(self, files[-1])
            self.assertEqual(run.rows("SELECT DISTINCT cause FROM gaps"), [("trimmed",)])
            self.assertEqual(run.records("blocks") + run.records("gaps"), 10_000)
            self.assertEqual(run.samples("n.steps")[9999], 9999)
            run.connection.close()
            daemon.call("load", path="scenario.yaml", set=[f"name=run{number}"])
        self.assertEqual([f.exists() for f in [foreign, files[0], files[2]]], [True, False, True])
        verdict = self.orrery("replay", files[2], "--json").json
        self.assertEqual((verdict["identical"], verdict["ticks"]), (True, 10_000))

    def test_a_budget_of_zero_keeps_none_and_a_bad_one_is_refused(self) -> None:
        daemon = self.daemon(wheel(), "--state-dir", "state", "--record-budget", "0")
        self.assertIsNone(daemon.call("status")["recording"])
        refused = self.execute(ORRERYD, "--record-budget", "lots", status=2)
        self.assertIn("write it like 500MB", refused.stderr)

    def test_a_run_goes_on_with_a_warning_if_its_own_recording_cannot_be_made(self) -> None:
        self.write("state/runs", "in the way")
        status = self.daemon(wheel(), "--state-dir", "state").call("step", ticks=3)
        self.assertEqual(status["ticks"], 3)
        self.assertEqual([warning["kind"] for warning in status["warnings"]], ["recording_failed"])


class Format1(SystemTest):
    """The fixture is never made again: every release has to read it as it is.

    It is 20 ticks of 0.1 s of a wheel on a bus. An operator set the torque to 0.1 at 1 s, and line
    A of the wheel was silent from 0.5 s to 0.7 s.
    """

    FILE = Path(__file__).parent / "fixtures/format-1.orr"

    def test_it_replays_as_identical(self) -> None:
        verdict = self.orrery("replay", self.FILE, "--json").json
        self.assertEqual((verdict["identical"], verdict["ticks"]), (True, 20))

    def test_its_samples_traffic_and_log_are_exported(self) -> None:
        outputs = ["--csv", "a.csv", "--chapter10", "a.c10", "--log", "a.txt"]
        self.orrery("export", self.FILE, "--name", SPEED, *outputs)
        rows = (self.folder / "a.csv").read_text().splitlines()[1:]
        speeds = [round(float(row.split(",")[1]), 5) for row in rows]  # The bus has 32 bits.
        self.assertEqual(speeds, [max(0, tick - 10) for tick in range(20)])
        # Two mappings a tick, and both are retried in two ticks.
        self.assertEqual(self.orrery("bus", "summary", "a.c10", "--json").json["messages"], 44)
        self.assertIn(TORQUE, (self.folder / "a.txt").read_text())
