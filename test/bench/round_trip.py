"""What the rows of the sync protocols share: one worker, and two programs on a core each."""

import json
import os
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from harness import Bench, BenchError, Difference, Finished, Json, require_same, run
from scenarios import TORQUE

WHEELS = 4
SHORT_TICKS = 100


def two_cpus() -> list[int]:
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise BenchError("a round trip needs two cores")
    return cpus[-2:]


def run_pair(caller: Sequence[object], answerer: Sequence[object]) -> Finished:
    """Runs both to their ends, each with all its threads on one core. Returns the caller."""
    one, other = two_cpus()
    with ThreadPoolExecutor() as background:
        answering = background.submit(run, "taskset", "--cpu-list", other, *answerer)
        finished = run("taskset", "--cpu-list", one, *caller)
        answering.result()
    return finished


def four_wheels(ticks: int, **placement: str) -> Json:
    wheels = [f"w{index}" for index in range(WHEELS)]
    return {
        "simulation": {"dt": "1ms", "stop_time": f"{ticks}ms"},
        "equipment": [{"id": id, "model": "ideal_wheel", **placement} for id in wheels],
        "commands": [{"at": 0, "name": f"aocs.{id}.torque_cmd", "value": TORQUE} for id in wheels],
    }


def run_with_worker(bench: Bench, sync: str, ticks: int) -> Finished:
    """Flat out. Four torques go to the worker in each tick, and four speeds come back."""
    scenario = four_wheels(ticks, worker="wheels")
    scenario["bench"] = {
        "sync": sync,
        "session": f"bench-{os.getpid()}",
        "workers": {"wheels": {"attach": True}},
    }
    file = bench.scratch / "round_trip.yaml"
    file.write_text(json.dumps(scenario))
    orrery = bench.build / "bin" / "orrery"
    finished = run_pair(
        [orrery, "run", file, "--json"], [orrery, "worker", file, "--name", "wheels"]
    )
    require_same("the ticks run and those due", finished.json()["ticks"], ticks)
    return finished


def wall_microseconds_each(samples: Sequence[Difference], extra_work: int) -> float:
    """Wall time, since two processes share the work and either may sleep."""
    seconds = statistics.median(
        each.long.wall_seconds - each.short.wall_seconds for each in samples
    )
    if seconds <= 0:
        raise BenchError("the long run took no longer than the short one; the host is too noisy")
    return seconds * 1e6 / extra_work
