"""The cost of a replayed tick, beside the same scenario run flat out and not recorded."""

import json

from harness import Bench, Difference, Figure, Finished, nanoseconds_each, require_same, run
from scenarios import wheel_pairs

SHORT_TICKS = 10
LONG_TICKS = {2: 3_000_000, 1000: 30_000}


def compare(bench: Bench, wheels: int, long_ticks: int) -> Figure:
    program = bench.build / "bin" / "orrery"
    for ticks in (SHORT_TICKS, long_ticks):
        scenario = bench.scratch / "recorded.yaml"
        narrowed = {"record": {"parameters": ["svf.sim_time"]}}
        scenario.write_text(json.dumps(wheel_pairs(wheels, ticks) | narrowed))
        run(program, "run", scenario, "--record", bench.scratch / f"{ticks}.orr", "--overwrite")

    def replay(ticks: int) -> Finished:
        return run(program, "replay", bench.scratch / f"{ticks}.orr", "--json")

    def flat_out(ticks: int) -> Finished:
        return bench.orrery(wheel_pairs(wheels, ticks))

    replays, runs = bench.interleave(
        lambda: Difference.of(replay, SHORT_TICKS, long_ticks),
        lambda: Difference.of(flat_out, SHORT_TICKS, long_ticks),
    )
    require_same(
        "the replay's verdict and the run",
        replays[0].long.json(),
        {"identical": True, "ticks": runs[0].long.json()["ticks"]},
    )
    return Figure(
        f"A replayed tick of {wheels:,} wired wheels",
        "ns",
        nanoseconds_each(replays, long_ticks - SHORT_TICKS),
        "Flat out",
        nanoseconds_each(runs, long_ticks - SHORT_TICKS),
        least_ratio=0.5,
    )


def measure(bench: Bench) -> list[Figure]:
    return [compare(bench, wheels, ticks) for wheels, ticks in LONG_TICKS.items()]
