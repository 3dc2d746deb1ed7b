"""What 10,000 C models cost, beside 1,000: a step, loading, and memory."""

from statistics import median

from harness import Bench, Difference, Figure, Finished, nanoseconds_each, require_same, run
from scenarios import TORQUE, wheel_pairs

MANY = 10_000
FEW = 1000
EXTRA_STEPS = 200_000_000


def orrery(bench: Bench, model: str, count: int, ticks: int) -> Finished:
    finished = bench.orrery(wheel_pairs(count, ticks, bench.model(model)))
    require_same("the ticks run and those asked for", finished.json()["ticks"], ticks)
    return finished


def reentrant(bench: Bench, count: int) -> Difference:
    return Difference.of(
        lambda ticks: orrery(bench, "wheel", count, ticks), 1, 1 + EXTRA_STEPS // count
    )


def private_copies(bench: Bench, count: int) -> Figure:
    library = bench.model("global_wheel")
    ours, theirs = bench.interleave(
        lambda: orrery(bench, "global_wheel", count, 1).wall_seconds,
        lambda: run(bench.built("bare_copies"), library, count, 1, TORQUE, 1).wall_seconds,
    )
    work = f"Loading {count:,} C models with globals, one tick and the summary"
    return Figure(work, "s", median(ours), "dlopen alone", median(theirs))


def measure(bench: Bench) -> list[Figure]:
    many, few = bench.interleave(lambda: reentrant(bench, MANY), lambda: reentrant(bench, FEW))
    return [
        Figure(
            f"A step of one of {MANY:,} wired re-entrant C models",
            "ns",
            nanoseconds_each(many, EXTRA_STEPS),
            f"{FEW:,} of them",
            nanoseconds_each(few, EXTRA_STEPS),
            least_ratio=1 / 1.5,
        ),
        Figure(
            "Loading them, one tick and the summary",
            "s",
            median(sample.short.wall_seconds for sample in many),
            f"{FEW:,}, ten times",
            median(sample.short.wall_seconds for sample in few) * MANY / FEW,
            least_ratio=1 / 1.2,
        ),
        Figure(
            "Peak memory with them",
            "MiB",
            median(sample.long.peak_mib for sample in many),
        ),
        private_copies(bench, FEW),
        private_copies(bench, MANY),
    ]
