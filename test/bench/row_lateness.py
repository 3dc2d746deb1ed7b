"""How late the first model of a 1 kHz tick is entered, by its own clock.

It is beside cyclictest at the same priority on the same core.
"""

import json
import math
import os
import re
import statistics

from harness import Bench, BenchError, Figure, Json, listening, require_same, run
from scenarios import wheel_pairs

MODELS = 100
TICKS = 3000
TICK_NANOSECONDS = 1_000_000
PRIORITY = 80
HISTOGRAM_MICROSECONDS = 20_000

# A key, its name in the table, its share of the ticks, and the least ratio.
QUANTILES = [
    ("p50", "median", 0.5, 20),
    ("p99", "p99", 0.99, 2),
    ("p999", "p99.9", 0.999, None),
    ("max", "max", 1.0, None),
]

Microseconds = dict[str, float]


def quantiles(ascending: list[float]) -> Microseconds:
    return {key: ascending[math.ceil(share * TICKS) - 1] for key, _, share, _ in QUANTILES}


def first_deadline(trace: Json) -> int:
    """In nanoseconds on the monotonic clock. With catch_up, the others follow at whole ticks."""
    mark = next(event for event in trace["traceEvents"] if event["name"].endswith(" is due"))
    due: int = int(trace["otherData"]["monotonic_origin_ns"]) + round(mark["ts"] * 1000)
    return due - int(mark["name"].split()[1]) * TICK_NANOSECONDS


def orrery(bench: Bench, cpu: int) -> Microseconds:
    readings, file = bench.scratch / "readings.txt", bench.scratch / "lateness.yaml"
    realtime = {"priority": PRIORITY, "cpu": cpu, "required": True}
    scenario = wheel_pairs(MODELS, TICKS, bench.model("wheel"))
    scenario["bench"] = {"tick": "realtime", "realtime": realtime}
    scenario["equipment"].insert(
        0, {"id": "first", "library": bench.model("timekeeper"), "start": {"file": str(readings)}}
    )
    file.write_text(json.dumps(scenario))
    program = bench.build / "bin" / "orrery"
    with listening(bench, bench.build / "bin" / "orreryd", file, "--socket") as path:
        run(program, "run-until", f"{TICKS}ms", "--socket", path)
        trace = bench.scratch / "trace.json"
        run(program, "trace", "--out", trace, "--overwrite", "--socket", path)
    first = first_deadline(json.loads(trace.read_text()))
    entries = [int(line) for line in readings.read_text().split()]
    require_same("the steps taken and due", len(entries), TICKS)
    late = sorted(entry - first - tick * TICK_NANOSECONDS for tick, entry in enumerate(entries))
    if late[0] < 0:
        raise BenchError(f"a model was entered {-late[0]} ns before its tick was due")
    return quantiles([nanoseconds / 1000 for nanoseconds in late])


def cyclictest(cpu: int) -> Microseconds:
    """Its histogram rounds down to whole microseconds, which is in its favour."""
    report = run(
        "cyclictest",
        "--default-system",
        "--mlockall",
        "--quiet",
        "--interval=1000",
        f"--priority={PRIORITY}",
        f"--affinity={cpu}",
        f"--loops={TICKS}",
        f"--histogram={HISTOGRAM_MICROSECONDS}",
    ).output
    worst = re.search(r"^# Max Latencies: (\d+)", report, re.MULTILINE)
    if worst is None:
        raise BenchError("cyclictest printed no histogram")
    buckets = re.findall(r"^(\d+)\s+(\d+)$", report, re.MULTILINE)
    samples = [float(latency) for latency, count in buckets for _ in range(int(count))]
    samples += [int(worst[1])] * (TICKS - len(samples))  # Those beyond the histogram.
    return quantiles(samples)


def measure(bench: Bench) -> list[Figure]:
    cpu = max(os.sched_getaffinity(0))
    ours, theirs = bench.interleave(lambda: orrery(bench, cpu), lambda: cyclictest(cpu))
    mine, peers = min(zip(ours, theirs), key=lambda pair: pair[1]["p50"] / pair[0]["p50"])
    title = f"Lateness at the first of {MODELS} C models at 1 kHz"
    worst_round = Figure(
        f"{title}: median, in the worst round", "µs", mine["p50"], "cyclictest", peers["p50"], 20
    )
    return [worst_round] + [
        Figure(
            f"{title}: {name}",
            "µs",
            statistics.median(sample[key] for sample in ours),
            "cyclictest",
            statistics.median(sample[key] for sample in theirs),
            least_ratio,
        )
        for key, name, _, least_ratio in QUANTILES
    ]
