"""What the rows share: running programs, interleaving rounds, and the figures they report."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
Sample = TypeVar("Sample")

# A real-time program that hangs can take its core with it.
TIMEOUT_SECONDS = 120


class BenchError(Exception):
    """A row cannot be measured here, or its two sides did not do the same work."""


@dataclass(frozen=True)
class Figure:
    """One line of the table. Every figure is a cost, so less is better."""

    work: str
    unit: str
    value: float
    peer: str | None = None
    peer_value: float | None = None
    least_ratio: float | None = None
    limit: float | None = None

    @property
    def ratio(self) -> float | None:
        """How many times better than the peer."""
        return self.peer_value / self.value if self.peer_value is not None and self.value else None

    @property
    def met(self) -> bool | None:
        """None for a figure that has no target."""
        if self.least_ratio is not None and self.peer_value is not None:
            return self.value * self.least_ratio <= self.peer_value
        return None if self.limit is None else self.value < self.limit


@dataclass(frozen=True)
class Finished:
    """A program that has run, and what it used."""

    output: str
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float

    def json(self) -> Json:
        summary: Json = json.loads(self.output)
        return summary


def run(*command: object) -> Finished:
    """Runs a program that has to succeed."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.monotonic()
        with subprocess.Popen(
            ["timeout", "--foreground", "--signal=KILL", str(TIMEOUT_SECONDS), *words],
            stdout=output,
            stderr=errors,
            env=os.environ | {"SYSTEMC_DISABLE_COPYRIGHT_MESSAGE": "1"},
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        wall_seconds = time.monotonic() - began
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            said = (errors.read() + output.read(1000)).strip()
            raise BenchError(f"{' '.join(words)} ended with status {process.returncode}: {said}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Finished(output.read(), cpu_seconds, wall_seconds, usage.ru_maxrss / 1024)


@dataclass(frozen=True)
class Bench:
    """What a row is given to work with."""

    build: Path
    scratch: Path
    rounds: int

    def built(self, name: str) -> Path:
        """A target of this folder's CMakeLists.txt."""
        return self.build / "test" / "bench" / name

    def model(self, name: str) -> str:
        """The library of one of the models in models/."""
        return str(self.built(f"libbench_{name}.so"))

    def orrery(self, scenario: Json) -> Finished:
        """Runs a scenario. The output is its summary."""
        file = self.scratch / "scenario.yaml"
        file.write_text(json.dumps(scenario, indent=1))  # JSON is YAML.
        return run(self.build / "bin" / "orrery", "run", file, "--json")

    def run_alone(self, *command: object) -> Finished:
        """As run(), for a small program: a child's peak memory would include this process's."""
        memory = self.scratch / "memory.txt"
        finished = run("time", "-f", "%M", "-o", memory, *command)
        return replace(finished, peak_mib=int(memory.read_text()) / 1024)

    def interleave(self, *sides: Callable[[], Sample]) -> list[list[Sample]]:
        """Each side's samples. They take turns, so that a slow spell of the host hits them all."""
        rounds = [[side() for side in sides] for _ in range(self.rounds)]
        return [list(samples) for samples in zip(*rounds)]


@contextmanager
def listening(bench: Bench, *command: object) -> Iterator[Path]:
    """Runs a server whose last argument is its socket. Its log is a file, as in a campaign."""
    path = bench.scratch / "server.sock"
    log = bench.scratch / "server.log"
    words = [str(word) for word in (*command, path)]
    with log.open("w") as errors, subprocess.Popen(words, stderr=errors) as server:
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while "listening" not in log.read_text():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"{words[0]} does not listen: {log.read_text()}")
                time.sleep(0.01)
            yield path
        finally:
            server.terminate()


@dataclass(frozen=True)
class Difference:
    """A short and a long run of one program. Loading and reporting cost the same in both."""

    short: Finished
    long: Finished

    @staticmethod
    def of(program: Callable[[int], Finished], short: int, long: int) -> "Difference":
        return Difference(program(short), program(long))


def nanoseconds_each(samples: Sequence[Difference], extra_work: int) -> float:
    """The median processor time for one unit of the work that only the long runs did."""
    seconds = statistics.median(each.long.cpu_seconds - each.short.cpu_seconds for each in samples)
    if seconds <= 0:
        raise BenchError("the long run took no longer than the short one; the host is too noisy")
    return seconds * 1e9 / extra_work


def require_same(what: str, ours: object, expected: object) -> None:
    if ours != expected:
        raise BenchError(f"{what} differ: {ours!s:.200} against {expected!s:.200}")
