"""The cost of a wheel's step, flat out with the digest on, as users write one in C.

A re-entrant one is beside the same wheel on sc_signals, and one with globals beside a bare loop.
"""

from collections.abc import Callable
from functools import partial

from harness import Bench, Difference, Figure, Finished, nanoseconds_each, require_same, run
from scenarios import TORQUE, final_speeds, wheel_pairs

SHORT_TICKS = 10

Program = Callable[[int], Finished]


def costs(
    bench: Bench, wheels: int, library: str | None, peers: list[Program], steps: int
) -> list[float]:
    """Of one step in Orrery and in each of the peers, which print their final speeds."""

    def orrery(ticks: int) -> Finished:
        return bench.orrery(wheel_pairs(wheels, ticks, library))

    long_ticks = SHORT_TICKS + steps // wheels
    sides = bench.interleave(
        *(partial(Difference.of, program, SHORT_TICKS, long_ticks) for program in (orrery, *peers))
    )
    for theirs in sides[1:]:
        require_same(
            "the final speeds of Orrery and its peer",
            final_speeds(sides[0][0].long, wheels, library),
            [float(speed) for speed in theirs[0].long.output.split()],
        )
    return [nanoseconds_each(samples, steps) for samples in sides]


def beside_systemc(bench: Bench, wheels: int, library: str | None) -> Figure:
    def systemc(ticks: int) -> Finished:
        return run(bench.built("systemc_wheels"), wheels, ticks, TORQUE)

    ours, theirs = costs(bench, wheels, library, [systemc], 30_000_000)
    kind = "re-entrant C models" if library else "built-in wheels"
    least_ratio = 3 if wheels >= 1000 else None
    return Figure(
        f"A step of one of {wheels:,} wired {kind}", "ns", ours, "SystemC", theirs, least_ratio
    )


def beside_bare_loops(bench: Bench, wheels: int) -> list[Figure]:
    library = bench.model("global_wheel")

    def bare(passes: int, ticks: int) -> Finished:
        return run(bench.built("bare_copies"), library, wheels, ticks, TORQUE, passes)

    loops: list[Program] = [partial(bare, 1), partial(bare, 2)]
    ours, one_pass, two_passes = costs(bench, wheels, library, loops, 20_000_000)
    work = f"A step of one of {wheels:,} wired C models with globals and a cyclic event"
    return [
        Figure(work, "ns", ours, "A bare loop", one_pass, least_ratio=1 / 1.5),
        Figure("The same", "ns", ours, "Ports first, then events", two_passes),
    ]


def measure(bench: Bench) -> list[Figure]:
    sizes = (10, 100, 1000)
    return [
        *(beside_systemc(bench, wheels, bench.model("wheel")) for wheels in sizes),
        beside_systemc(bench, 1000, None),
        *(figure for wheels in sizes for figure in beside_bare_loops(bench, wheels)),
    ]
