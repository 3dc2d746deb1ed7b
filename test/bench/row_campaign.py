"""What a campaign costs: starting a case, waiting under a condition, and a second job."""

import json
import os
import statistics
from pathlib import Path

from harness import Bench, Figure, Finished, Json, require_same, run
from scenarios import wheel_pairs

FEW_CASES = 1
MANY_CASES = 11
WHEELS = 100
SHORT_TICKS = 10
LONG_TICKS = 2_000_000
CASES_FOR_JOBS = 4
TICKS_FOR_JOBS = 750_000


def written(bench: Bench, scenario: Json) -> Path:
    file = bench.scratch / "wheels.yaml"
    file.write_text(json.dumps(scenario))
    return file


def campaign(bench: Bench, scenario: Json, ticks: int, cases: int, jobs: int = 1) -> Finished:
    """Each case notes how long its process took to reach it, and watches a wheel at every tick."""
    (bench.scratch / "watch.mjs").write_text(
        "export default async (sim) => { sim.note(process.uptime()); await sim.wait(0.001);"
        f' await sim.expect("aocs.w0.speed", {{ below: 1e99, during: "{ticks}ms" }}); }}'
    )
    file = bench.scratch / "campaign.yaml"
    file.write_text(
        f"{{scenario: {written(bench, scenario).name}, procedures: watch.mjs,"
        f" monte_carlo: {{cases: {cases}}}}}"
    )
    out = bench.scratch / "results"
    finished = run(
        bench.build / "bin/orrery", "campaign", file, "--out", out, "--jobs", jobs, "--json"
    )
    require_same("the cases that passed and those asked", finished.json()["totals"]["PASS"], cases)
    return finished


def wall(samples: list[Finished]) -> float:
    return statistics.median(each.wall_seconds for each in samples)


def starting(bench: Bench) -> list[Figure]:
    scenario = wheel_pairs(2, SHORT_TICKS + 2)
    few, many, node = bench.interleave(
        lambda: campaign(bench, scenario, SHORT_TICKS, FEW_CASES),
        lambda: campaign(bench, scenario, SHORT_TICKS, MANY_CASES),
        lambda: run("node", "-e", "0"),
    )
    # The daemon is started first, and a procedure is called once the scenario is loaded.
    start = statistics.median(
        float(case["log"][0]["text"]) for finished in many for case in finished.json()["cases"]
    )
    whole = (wall(many) - wall(few)) / (MANY_CASES - FEW_CASES)
    peer = ("node -e 0", wall(node) * 1e3)
    return [
        Figure("A case, up to its first statement", "ms", start * 1e3, *peer, least_ratio=0.5),
        Figure("A short case, up to its verdict", "ms", whole * 1e3, *peer),
    ]


def waiting(bench: Bench) -> Figure:
    def watched(ticks: int) -> Finished:
        return campaign(bench, wheel_pairs(WHEELS, ticks + 2), ticks, 1)

    def flat_out(ticks: int) -> Finished:
        return bench.orrery(wheel_pairs(WHEELS, ticks + 1))

    short, long, short_peer, long_peer = bench.interleave(
        lambda: watched(SHORT_TICKS),
        lambda: watched(LONG_TICKS),
        lambda: flat_out(SHORT_TICKS),
        lambda: flat_out(LONG_TICKS),
    )
    require_same("the digests", long[0].json()["cases"][0]["digest"], long_peer[0].json()["digest"])
    per_tick = 1e9 / (LONG_TICKS - SHORT_TICKS)
    return Figure(
        f"A tick of {WHEELS} wheels under a procedure's condition",
        "ns",
        (wall(long) - wall(short)) * per_tick,
        "orrery run, unrecorded",
        (wall(long_peer) - wall(short_peer)) * per_tick,
        least_ratio=1 / 1.1,
    )


def two_jobs(bench: Bench) -> Figure:
    scenario = wheel_pairs(WHEELS, TICKS_FOR_JOBS + 2)
    two, one = bench.interleave(
        lambda: campaign(bench, scenario, TICKS_FOR_JOBS, CASES_FOR_JOBS, jobs=2),
        lambda: campaign(bench, scenario, TICKS_FOR_JOBS, CASES_FOR_JOBS, jobs=1),
    )
    work = f"{CASES_FOR_JOBS} cases in two jobs"
    return Figure(work, "s", wall(two), "one job", wall(one), least_ratio=1.7)


def measure(bench: Bench) -> list[Figure]:
    # It makes every Node.js start slowly, which would flatter the ratio.
    os.environ.pop("NODE_EXTRA_CA_CERTS", None)
    return [*starting(bench), waiting(bench), two_jobs(bench)]
