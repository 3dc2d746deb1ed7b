"""One process of a rack is killed or suspended at a random moment."""

import contextlib
import enum
import random
import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .processes import Descendant
from .racks import NAPS, DdsWorkers, Ending, Erc32, Leon3, Peers, Procedure, Rack
from .trial import Program, Trial

# Seconds. A run that dawdles outlasts the half second between two writes of its file.
NAP = 0.8 / NAPS
# A process that has taken this long over TERM may have given up clearing up, to keep its deadline.
SLOW_END = 1
MOST_ATTEMPTS = 12


class Blow(enum.Enum):
    KILL = "killed"
    TERMINATE = "terminated"
    PAUSE = "paused"  # And resumed well within every timeout
    FREEZE = "frozen"  # For longer than a timeout


@dataclass(frozen=True)
class Target:
    name: str
    rack: type[Rack]
    word: str  # Tells its process from the others
    blamed_as: str = ""  # How those who watch over it name it. Empty if nobody does.
    owns_files: bool = False  # Only the next run can remove them if it is killed.


TARGETS = [
    Target("master", Rack, "run", owns_files=True),
    Target("worker", Rack, "--name=power", "worker power"),
    Target("listening peer", Peers, "--set=name=listener", "peer listener", owns_files=True),
    Target("procedure", Procedure, "node", "Node.js"),
    Target("LEON3", Leon3, "qemu", "emulator"),
    Target("procedure's simulator", Procedure, "orreryd", "simulator"),
    Target("procedure's runner", Procedure, "test", owns_files=True),
    Target("calling peer", Peers, "--set=name=caller", "peer caller"),
    Target("ERC32", Erc32, "orrery-erc32", "emulator"),
    Target("master of a LEON3", Leon3, "run", owns_files=True),
    Target("master of an ERC32", Erc32, "run", owns_files=True),
    Target("DDS worker", DdsWorkers, "--name=power", "worker power"),
    Target("DDS master", DdsWorkers, "run", owns_files=True),
]


def plan(targets: list[Target], seed: int) -> Iterator[tuple[Target, Blow]]:
    """Each target in turn, and each blow once for a target before any comes again."""
    blows = random.Random(seed).sample(list(Blow), len(Blow))
    while True:
        for lap in range(len(blows)):
            for place, target in enumerate(targets):
                yield target, blows[(lap + place) % len(blows)]


@dataclass(frozen=True)
class Reference:
    """A rack's undisturbed run."""

    results: Path
    digests: list[str]
    seconds: float


class Undisturbed(Trial):
    reference: Reference

    def __init__(self, rack: type[Rack], results: Path) -> None:
        super().__init__(f"undisturbed {rack.__name__}", 0)
        self.kind, self.results = rack, results

    def runTest(self) -> None:
        rack = self.kind(self, self.results, self.patience)
        began = time.monotonic()
        rack.start()
        for program in rack.programs:
            self.assertEqual(self.check_ends(program), 0, program.stderr)
        digests = [rack.ending_of(program).digest for program in rack.programs]
        self.reference = Reference(self.results, digests, time.monotonic() - began)
        for file in self.results.rglob("*.orr"):
            self.assertTrue(self.orrery("info", file, "--json").json["parameters"], "no samples")
        self.check_nothing_is_left(self.results, rack.kept)


class Strike(Trial):
    """What is checked holds whenever the blow lands. One that comes too late is tried again."""

    def __init__(
        self, seed: int, number: int, target: Target, blow: Blow, usual: Reference
    ) -> None:
        super().__init__(f"strike {number}: {target.name} {blow.value}", seed)
        self.target, self.blow, self.usual = target, blow, usual

    def runTest(self) -> None:
        for attempt in range(MOST_ATTEMPTS):
            if self.attempt(attempt):
                self.figures["blows that landed"] += 1
                return
            self.figures["blows that came too late"] += 1
        self.fail(f"the {self.target.name} could never be struck")

    def attempt(self, number: int) -> bool:
        nap = NAP if self.random.random() < 0.2 or number > 2 else 0
        span = self.usual.seconds + nap * NAPS
        timeout = 0.2 + span * (2 + number) if self.blow is Blow.FREEZE else self.patience / 2
        rack = self.target.rack(self, self.folder / f"results-{number}", timeout, nap)
        rack.start()
        # Cubed, since most that is delicate happens soon after a landmark.
        has_landed = self.strike(rack, span * self.random.random() ** 3 / (1 + number))
        struck = time.monotonic()
        endings = [self.ending_of(rack, program) for program in rack.programs]
        self.check_no_process_is_left()
        has_given_up = self.has_given_up(endings, time.monotonic() - struck)

        for ending, digest in zip(endings, self.usual.digests):
            if ending:
                self.check_ending(ending, digest)
        for file in list(rack.results.rglob("*.orr")):
            self.check_run_file(file, self.usual.results / file.relative_to(rack.results))
        if has_given_up or (self.blow is Blow.KILL and self.target.owns_files):
            self.succeed(rack)
        # SQLite's journal belongs to the file of a killed run.
        journals = {f"{name}-journal" for name in rack.kept if self.blow is Blow.KILL}
        self.check_nothing_is_left(rack.results, rack.kept | journals)
        if has_landed:
            results = " and ".join(ending.result if ending else "died" for ending in endings)
            self.figures[f"{self.target.name} {self.blow.value}: {results}"] += 1
        return has_landed

    def await_victim(self, rack: Rack) -> int | None:
        """Waits for it, and for a landmark of the run. None if it has been missed."""
        # Until a run is under way, the waits for a process that is silent are meant to be long.
        is_deadly = self.blow in (Blow.KILL, Blow.TERMINATE)
        falls_silent = self.blow is Blow.FREEZE or (is_deadly and rack.awaits_newcomers)
        landmarks = [lambda: True, rack.has_a_run_file, rack.is_under_way]
        is_reached = rack.is_under_way if falls_silent else self.random.choice(landmarks)
        deadline = time.monotonic() + self.patience
        while not rack.has_ended() and time.monotonic() < deadline:
            if (pid := rack.find(self.target.word)) and is_reached():
                return pid
            time.sleep(0.001)
        return None

    def strike(self, rack: Rack, delay: float) -> bool:
        if (pid := self.await_victim(rack)) is None:
            return False
        with contextlib.suppress(ProcessLookupError), contextlib.closing(Descendant(pid)) as victim:
            if victim.ends_within(delay):
                return False
            if self.blow in (Blow.KILL, Blow.TERMINATE):
                return victim.send(signal.SIGKILL if self.blow is Blow.KILL else signal.SIGTERM)
            has_landed = victim.send(signal.SIGSTOP)
            self.keep_suspended(rack, pid)
            victim.send(signal.SIGCONT)
            return has_landed
        return False

    def keep_suspended(self, rack: Rack, victim: int) -> None:
        if self.blow is Blow.PAUSE:
            time.sleep(self.random.uniform(0, 0.1))
        elif not self.target.blamed_as:
            time.sleep(rack.timeout * 1.2)
        else:
            for watcher in rack.programs:
                if watcher.pid != victim:
                    self.check_ends(watcher)

    def ending_of(self, rack: Rack, program: Program) -> Ending | None:
        """None if the blow left it no time to say anything."""
        status = self.check_ends(program)
        if status < 0:
            self.assertIn(self.blow, (Blow.KILL, Blow.TERMINATE), program.stderr)
            return None
        ending = rack.ending_of(program)
        if (status == 0) != (ending.result in ("completed", "stopped")):
            self.fail(f"wrong status: {status} for {ending}")
        return ending

    def has_given_up(self, endings: list[Ending | None], seconds: float) -> bool:
        """Whether a master has left in haste, as it does from a model that seems stuck."""
        is_stuck = any(ending and "has not returned" in ending.reason for ending in endings)
        return is_stuck or (self.blow is Blow.TERMINATE and seconds > SLOW_END)

    def check_ending(self, ending: Ending, digest: str) -> None:
        if ending.result == "completed":
            self.check_digest(ending.digest, digest)
        elif self.blow is Blow.PAUSE:
            self.fail(f"a short pause has ended the run: {ending}")
        elif self.blow is Blow.KILL and self.target.blamed_as not in ending.reason:
            self.fail(f"the {self.target.name} is not named: {ending}")

    def succeed(self, rack: Rack) -> None:
        """The next run takes the same session, socket, port and files."""
        rack.timeout, rack.variables = self.patience, {}
        rack.start()
        for program, digest in zip(rack.programs, self.usual.digests):
            if self.check_ends(program) != 0:
                self.fail(f"the next run does not succeed:\n{program.stderr}")
            self.check_digest(rack.ending_of(program).digest, digest)
        self.figures["runs that followed a dead one"] += 1
