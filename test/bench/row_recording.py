"""What recording costs: a paced tick, a tick flat out, memory over a long run, and a start."""

import json
from statistics import median

from harness import Bench, Difference, Figure, Finished, Json, nanoseconds_each, require_same, run
from scenarios import unlike_wheel_pairs

WHEELS = 1000
PACED_TICKS = 1500
FLAT_OUT_WHEELS = 100
FLAT_OUT_TICKS = 1_000_000
SHORT_TICKS = 1_000_000
LONG_TICKS = 10_000_000
STARTS = 5

WHOLE: Json = {}
LEAN: Json = {"parameters": [], "buses": False, "digest_every": 100}


def command(bench: Bench, scenario: Json, is_recorded: bool) -> list[object]:
    file = bench.scratch / "scenario.yaml"
    file.write_text(json.dumps(scenario))
    record = ["--record", bench.scratch / "run.orr", "--overwrite"] if is_recorded else []
    return [bench.build / "bin" / "orrery", "run", file, "--json", *record]


def require_whole(summary: Json) -> None:
    require_same("the gaps and none", (summary["recording"] or {}).get("gaps", []), [])


def tick_microseconds(bench: Bench, is_recorded: bool) -> float:
    """The median work of a frame at 1 kHz."""
    scenario = unlike_wheel_pairs(WHEELS, PACED_TICKS) | {
        "bench": {"tick": "realtime"},
        "record": {"parameters": "*.speed"},
    }
    summary = run(*command(bench, scenario, is_recorded)).json()
    require_whole(summary)
    return float(summary["timing"]["work_ns"]["p50"]) / 1000


def flat_out(bench: Bench, wheels: int, ticks: int, record: Json | None) -> Finished:
    scenario = unlike_wheel_pairs(wheels, ticks) | {"record": record or {}}
    finished = bench.run_alone(*command(bench, scenario, record is not None))
    require_whole(finished.json())
    return finished


def many_ticks(bench: Bench, record: Json | None) -> Difference:
    return Difference.of(lambda ticks: flat_out(bench, FLAT_OUT_WHEELS, ticks, record), 1, FLAT_OUT_TICKS)


def wall_nanoseconds(samples: list[Difference]) -> float:
    seconds = median(each.long.wall_seconds - each.short.wall_seconds for each in samples)
    return seconds * 1e9 / (FLAT_OUT_TICKS - 1)


def start_milliseconds(bench: Bench, record: Json | None) -> float:
    return 1000 * median(flat_out(bench, 10, 10, record).wall_seconds for _ in range(STARTS))


def measure(bench: Bench) -> list[Figure]:
    recorded, plain, start, plain_start = bench.interleave(
        lambda: tick_microseconds(bench, True),
        lambda: tick_microseconds(bench, False),
        lambda: start_milliseconds(bench, WHOLE),
        lambda: start_milliseconds(bench, None),
    )
    sides = bench.interleave(
        lambda: many_ticks(bench, WHOLE),
        lambda: many_ticks(bench, LEAN),
        lambda: many_ticks(bench, None),
    )
    whole, lean, unrecorded = (nanoseconds_each(side, FLAT_OUT_TICKS - 1) for side in sides)
    whole_wall, _, unrecorded_wall = map(wall_nanoseconds, sides)
    size = sides[0][0].long.json()["recording"]["bytes"] / FLAT_OUT_TICKS
    long, short = (flat_out(bench, 10, ticks, WHOLE) for ticks in (LONG_TICKS, SHORT_TICKS))
    return [
        Figure(
            f"What recording {WHEELS:,} changing parameters adds to a tick at 1 kHz",
            "us",
            median(recorded) - median(plain),
            limit=5,
        ),
        Figure(
            f"A tick of {FLAT_OUT_WHEELS} wheels flat out, all recorded: wall time",
            "ns",
            whole_wall,
            "unrecorded",
            unrecorded_wall,
            least_ratio=1 / 2,
        ),
        Figure("The same in processor time, of all threads", "ns", whole, "unrecorded", unrecorded),
        Figure("The same with a lean recording", "ns", lean, "unrecorded", unrecorded),
        Figure("Such a tick in the file, all recorded", "bytes", size),
        Figure(
            f"Peak memory when recording {LONG_TICKS:,} ticks",
            "MiB",
            long.peak_mib,
            f"{SHORT_TICKS:,} ticks",
            short.peak_mib,
            least_ratio=1 / 1.25,
        ),
        Figure(
            "A recorded run of ten ticks, from start to exit",
            "ms",
            median(start),
            "unrecorded",
            median(plain_start),
        ),
    ]
