"""A recording is not lost, mixed with another, or taken for more than it is."""

import shutil
from datetime import datetime, timedelta, timezone
from pathlib import Path

from console_harness import Console
from harness import PATIENCE, SPEED, Daemon, Json, wheel
from test_recording import RunFile, noisy
from test_replay import RUN, ReplayTest, doing
from test_run_files import alter, pushed


class Incomplete(ReplayTest):
    def assert_incomplete(self) -> None:
        info = self.orrery("info", RUN, "--json").json
        self.assert_has(info, result="incomplete", complete=False)
        self.assertIsNone(self.replay(status=1)["identical"])
        self.orrery("diff", RUN, RUN, status=1)
        self.assertIn("incomplete", self.orrery("export", RUN, "--csv", "-").stderr)
        self.assertRegex(self.orrery("export", RUN, "--log", "-").stdout, "result +incomplete")
        self.assertEqual(Console(self, RUN).call("status")["result"], "incomplete")

    def test_a_file_whose_disk_took_nothing_more_says_so(self) -> None:
        rack = self.recording(wheel())
        rack.call("step", ticks=1)
        rack.call("stop")
        rack.stop()
        no_more = ["prlimit", f"--fsize={(self.folder / RUN).stat().st_size}"]
        rack = self.daemon(wheel(), "--record", RUN, "--overwrite", prefix=no_more)
        for value in range(200):  # Their log does not fit the pages that the file has.
            rack.call("inject", name="aocs.rw_x.torque_cmd", value=value / 7)
            rack.call("step", ticks=1)
        rack.call("stop")
        self.assertEqual(RunFile(self, RUN).facts()["result"], "incomplete")
        self.assert_incomplete()

    def test_a_replay_that_cannot_write_its_recording_has_not_succeeded(self) -> None:
        self.record(noisy(5000))
        small_disk = ["prlimit", "--fsize=200000"]
        self.assertTrue(self.replay("--record=new.orr", prefix=small_disk, status=3)["identical"])

    def test_a_file_of_format_1_says_so_though_it_kept_the_result_of_its_run(self) -> None:
        self.record(wheel(stop_time=2))
        alter(
            self.folder / RUN,
            "DELETE FROM marks WHERE ticks > 0",
            "DELETE FROM blocks",
            "DELETE FROM events",
            "INSERT INTO gaps VALUES ('events', 2000000000, 2000000000, 1, 'write_failed')",
        )
        self.assert_incomplete()


class CopiedOver(ReplayTest):
    def setUp(self) -> None:
        super().setUp()
        self.record(pushed(0.1))
        self.summary(pushed(0.2), "--record", "other.orr")

    def test_the_viewer_shows_nothing_of_the_other_run(self) -> None:
        console = Console(self, RUN)
        self.assertEqual(console.call("get", names=[SPEED], at="1.5")[SPEED]["value"], 5)
        shutil.copyfile(self.folder / "other.orr", self.folder / RUN)
        for method, params in (
            ("history", {"names": [SPEED], "buckets": 9, "from": "0", "to": "2"}),
            ("get", {"names": [SPEED], "at": "1.5"}),
            ("status", {}),
        ):
            self.assertIn("replaced", self.refusal(console, method, **params).message)

    def test_a_replay_gives_no_verdict(self) -> None:
        replay = self.served("--until", 0)
        replay.call("status")
        shutil.copyfile(self.folder / "other.orr", self.folder / RUN)
        replay.call("start")
        self.assertEqual(replay.wait(), 2)
        self.assertIn("replaced", replay.stderr)

    def test_a_file_that_grows_stays_readable(self) -> None:
        rack = self.daemon(pushed(), "--record", "live.orr")
        rack.call("status")
        console = Console(self, "live.orr")
        rack.call("run_until", time=2)
        self.assertEqual(console.call("get", names=[SPEED], at="1.5")[SPEED]["value"], 5)


class ServiceFolder(ReplayTest):
    def service(self, scenario: Json, budget: str) -> Daemon:
        return self.daemon(scenario, "--state-dir", "state", "--record-budget", budget)

    def keep(self, scenario: Json) -> Path:
        service = self.service(scenario, "1GB")
        file = Path(service.call("run_until", time="1d")["recording"]["file"])
        service.stop()
        return file

    def test_a_run_in_which_nothing_happens_removes_nothing(self) -> None:
        large = self.keep(noisy(10_000))
        self.assertGreater(large.stat().st_size, 2**20)
        idle = self.service(wheel(), "1MiB")
        idle.call("reset")
        idle.stop()
        self.assertTrue(large.exists())

    def test_a_failure_and_a_users_copy_outlast_a_later_run_whose_removal_is_logged(self) -> None:
        failure = self.keep(doing('if (++seen == 5) SMIFail("too hot")', 1))
        large = self.keep(noisy(10_000))
        copy = Path(shutil.copy(large, large.with_stem(large.stem + "-for-review")))
        service = self.service(wheel(stop_time=1), "1MiB")
        service.call("run_until", time=1)
        self.assertEqual([file.exists() for file in (failure, large, copy)], [True, False, True])
        service.wait_for_log(f"removed {large}")

    def test_only_a_file_that_has_the_name_which_the_service_gave_is_removed(self) -> None:
        large = self.keep(noisy(10_000))
        old = "PRAGMA user_version = 1", "DELETE FROM facts WHERE name = 'service_file_name'"

        def copy(suffix: str, *changes: str) -> Path:
            file = Path(shutil.copy(large, large.with_stem(large.stem + suffix)))
            alter(file, *changes)
            return file

        kept = [copy("-4711"), copy("-2"), copy("-4712", *old), copy("-03", *old)]
        removed = [large, copy("-3", *old)]
        self.service(wheel(stop_time=1), "1MiB").call("run_until", time=1)
        self.assertEqual([file for file in kept + removed if file.exists()], kept)

    def test_a_name_that_was_taken_is_stored_with_its_number(self) -> None:
        now = datetime.now(timezone.utc)
        for second in range(PATIENCE):
            self.write(f"state/runs/{now + timedelta(seconds=second):%Y%m%dT%H%M%SZ}-w.orr", "")
        file = self.keep(wheel(stop_time=1, name="w"))
        self.assertRegex(file.name, r"-w-2\.orr$")
        self.assertEqual(RunFile(self, file).facts()["service_file_name"], file.name)
