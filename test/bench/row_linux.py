"""A Linux program of four threads at 100 Hz, beside what Linux itself takes to switch among them."""

import os
import statistics
from collections.abc import Sequence

from harness import Bench, Difference, Figure, Finished, require_same, run

SHORT = 100
LONG = 60_100
CYCLE_US = 10_000


def microseconds_each(samples: Sequence[Difference]) -> float:
    seconds = statistics.median(each.long.wall_seconds - each.short.wall_seconds for each in samples)
    return seconds * 1e6 / (LONG - SHORT)


def measure(bench: Bench) -> list[Figure]:
    program = bench.built("four_threads")
    console = bench.scratch / "four_threads.txt"

    def orrery(cycles: int) -> Finished:
        console.unlink(missing_ok=True)
        emulator = {"type": "linux", "image": str(program), "args": [cycles], "console": str(console)}
        finished = bench.orrery({"simulation": {"dt": "10ms", "stop_time": "1h"}, "emulator": emulator})
        require_same("The sums of the cycles", int(console.read_text()), cycles * (cycles + 1) // 2)
        return finished

    def bare(cycles: int) -> Finished:
        cpu = min(os.sched_getaffinity(0))
        return run("taskset", "--cpu-list", cpu, "chrt", "--batch", 0, program, cycles, "bare")

    ours, floor = bench.interleave(
        lambda: Difference.of(orrery, SHORT, LONG), lambda: Difference.of(bare, SHORT, LONG)
    )
    work = "A 10 ms cycle of a Linux program's four threads, and a tick"
    cost = microseconds_each(ours)
    return [
        Figure(work, "µs", cost, "Real time", CYCLE_US, least_ratio=300),
        Figure("The same", "µs", cost, "Its threads alone", microseconds_each(floor)),
    ]
