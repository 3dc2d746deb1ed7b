"""What each part of the soak is made of: a seeded system test, and the checks that all share."""

import os
import random
import signal
import subprocess
import time
import uuid
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from system.harness import PATIENCE, SANITIZED, SANITIZER_REPORT, Process, SystemTest, Word

from .processes import Usage, adopt_orphans, command_of, descendants, kill_descendants, reap_orphans


@dataclass(frozen=True)
class Outcome:
    part: str
    title: str
    problems: list[str]
    figures: Counter[str]


class Program(Process):
    """A process that may be struck, so that how it ends is for its trial to judge."""

    def _clean_up(self) -> None:
        self.popen.kill()
        self.popen.wait()


class Trial(SystemTest):
    """A subclass defines runTest(), and counts what it has done in `figures`."""

    patience: float = PATIENCE
    shared_memory = Path("/dev/shm")

    def __init__(self, title: str, seed: int) -> None:
        super().__init__()
        self.title = title
        self.random = random.Random(f"{seed} {title}")
        self.figures: Counter[str] = Counter()
        self.session = f"soak-{uuid.uuid4().hex[:12]}"

    def conduct(self) -> Outcome:
        adopt_orphans()
        try:
            result = self.run()
        finally:
            kill_descendants()
        assert result is not None
        problems = [text for _, text in result.failures + result.errors]
        return Outcome(type(self).__name__, self.title, problems, self.figures)

    def setUp(self) -> None:
        super().setUp()
        # All that a program makes for itself goes here, and none of it may stay.
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir()
        self.environment = {"TMPDIR": str(self.scratch)}

    def socket_path(self) -> Path:
        return self.scratch / super().socket_path().name

    def launch(self, *command: Word, **variables: str) -> Program:
        """In a session of its own, as under a service manager."""
        # The leak check at exit stops the process by ptrace, and fails if a signal interferes.
        no_leak_check = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
        variables |= self.environment | no_leak_check
        return Program(self, command, variables, start_new_session=True)

    def check_ends(self, program: Process) -> int:
        """Returns the exit status."""
        try:
            status = program.popen.wait(self.patience)
        except subprocess.TimeoutExpired:
            self.fail(f"hang: {' '.join(command_of(program.pid))}\n{program.stderr}")
        if status < 0 and -status not in (signal.SIGKILL, signal.SIGTERM):
            self.fail(f"crash: {signal.Signals(-status).name}\n{program.stderr}")
        if SANITIZER_REPORT.search(program.stderr):
            self.fail(f"crash: a sanitizer reported\n{program.stderr}")
        return status

    def check_no_process_is_left(self) -> None:
        deadline = time.monotonic() + self.patience
        while left := list(descendants()):
            if time.monotonic() > deadline:
                self.fail(f"leftover processes: {[' '.join(command_of(pid)) for pid in left]}")
            time.sleep(0.002)
            reap_orphans()

    def check_nothing_is_left(
        self, results: Path | None = None, kept: Collection[str] = ()
    ) -> None:
        """Of the files in and below `results`, only those named in `kept` may be there."""
        self.check_no_process_is_left()
        left = [*self.scratch.iterdir(), *self.shared_memory.glob(f"*{self.session}*")]
        for path in results.rglob("*") if results else ():
            if not path.is_dir() and path.name not in kept:
                left.append(path)
        if left:
            self.fail(f"leftover files: {', '.join(map(str, left))}")

    def check_digest(self, actual: str, expected: str) -> None:
        if actual != expected:
            self.fail(f"wrong digest: {actual}, where an undisturbed run has {expected}")

    def check_flat(self, pid: int, usages: Sequence[Usage], spare_kibibytes: int) -> None:
        """The process has to come back to the most that it used in the first half of `usages`."""
        spare = {"descriptors": 0, "threads": 0}
        if not SANITIZED:  # A sanitizer holds freed memory back, and looks for leaks by itself.
            spare["kibibytes"] = spare_kibibytes
        deadline = time.monotonic() + self.patience
        for what in spare:
            history = [getattr(usage, what) for usage in usages]
            before = max(history[: len(history) // 2])
            while (after := getattr(Usage.of(pid), what)) > before + spare[what]:
                if time.monotonic() > deadline:
                    self.fail(f"growth: {what} went {history}, and stay at {after}")
                time.sleep(0.01)
            self.figures[f"{what} at most in the first half"] = before
            self.figures[f"{what} in the end"] = after

    def check_run_file(self, file: Path, reference: Path) -> None:
        """It opens, agrees with an undisturbed run as far as it goes, and replays."""
        info = self.orrery("info", file, "--json", status=None)
        if info.wait() != 0:
            self.fail(f"unreadable run file of {file.stat().st_size} bytes: {info.stderr}")
        self.figures["run files read"] += 1
        if info.json["ticks"] == 0:
            return
        diff = self.orrery("diff", reference, file, "--common", "--json", status=None)
        if diff.wait() == 2:
            self.fail(f"unreadable run file: {diff.stderr}")
        # Only its ending may differ, as it was struck.
        others = [each for each in diff.json["other_differences"] if "the result" not in each]
        if diff.json["first"] or diff.json["other_digest"] or others:
            self.fail(f"wrong values: {diff.stdout}")
        self.figures["ticks compared"] += diff.json["compared"]["ticks"]
        # The recorded timeout may be too short for a busy host.
        timeout = f"--set=simulation.sync_timeout={PATIENCE}"
        replay = self.orrery("replay", file, "--json", timeout, status=None, env=self.environment)
        # Nor does the strike come again.
        if replay.wait() != 0 and not (
            replay.wait() == 1
            and replay.json.get("failed_again") is False
            and replay.json["ticks"] >= info.json["ticks"]
        ):
            self.fail(f"wrong digest in a replay: {replay.stdout}{replay.stderr}")
        self.figures["run files replayed"] += 1
