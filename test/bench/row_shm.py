"""A tick's round trip to one worker over shared memory, beside a bare flag."""

from harness import Bench, Difference, Figure, Finished, run
from round_trip import SHORT_TICKS, four_wheels, run_with_worker, two_cpus, wall_microseconds_each

LONG_TICKS = 2_000_000


def measure(bench: Bench) -> list[Figure]:
    def orrery(ticks: int) -> Finished:
        return run_with_worker(bench, "shm", ticks)

    def flag(round_trips: int) -> Finished:
        return run(bench.built("flag_bounce"), round_trips, *two_cpus())

    def alone(ticks: int) -> Finished:
        return bench.orrery(four_wheels(ticks))

    ours, theirs, ticks_alone = bench.interleave(
        lambda: Difference.of(orrery, SHORT_TICKS, LONG_TICKS),
        lambda: Difference.of(flag, SHORT_TICKS, LONG_TICKS),
        lambda: Difference.of(alone, SHORT_TICKS, LONG_TICKS),
    )
    tick, one_flag, tick_alone = (
        wall_microseconds_each(samples, LONG_TICKS - SHORT_TICKS)
        for samples in (ours, theirs, ticks_alone)
    )
    return [
        Figure("A tick with one worker, shared memory", "µs", tick, "One flag", one_flag, 1 / 2),
        Figure("The same", "µs", tick, "That, and the tick alone", one_flag + tick_alone),
    ]
