"""What a second core gives eight heavy event-driven models, as a worker and as a thread."""

from functools import partial

from harness import Bench, Difference, Figure, Finished, Json, require_same
from round_trip import two_cpus, wall_microseconds_each

MODELS = 8
SHORT_TICKS = 10
LONG_TICKS = 2000


def scenario(bench: Bench, is_chained: bool, second_core: str | None, ticks: int) -> Json:
    """A ring of pendulums, each driven by the one before."""
    model = {"library": bench.model("pendulum"), "start": {"chained": is_chained}}
    equipment: list[Json] = [{"id": f"p{index}"} | model for index in range(MODELS)]
    for entry in equipment[MODELS // 2 :] if second_core == "worker" else []:
        entry["worker"] = "half"
    wires = [
        {"from": f"p{index}.angle", "to": f"p{(index + 1) % MODELS}.drive"}
        for index in range(MODELS)
    ]
    return {
        "simulation": {"dt": "1ms", "stop_time": f"{ticks}ms"},
        "bench": {"threads": 2 if second_core == "thread" else 1},
        "equipment": equipment,
        "wiring": {"connections": wires},
    }


def measure_events(bench: Bench, is_chained: bool) -> list[Figure]:
    def side(second_core: str | None) -> Difference:
        def orrery(ticks: int) -> Finished:
            return bench.orrery(scenario(bench, is_chained, second_core, ticks))

        return Difference.of(orrery, SHORT_TICKS, LONG_TICKS)

    alone, *others = bench.interleave(*(partial(side, way) for way in (None, "worker", "thread")))
    events = "events that each schedule the next" if is_chained else "cyclic events"
    figures = []
    for way, samples in zip(("half in a worker", "on two threads"), others):
        digests = [runs[0].long.json()["digest"] for runs in (samples, alone)]
        require_same("the digests on two cores and on one", *digests)
        figures.append(
            Figure(
                f"A tick of {MODELS} heavy models with {events}, {way}",
                "µs",
                wall_microseconds_each(samples, LONG_TICKS - SHORT_TICKS),
                "One thread",
                wall_microseconds_each(alone, LONG_TICKS - SHORT_TICKS),
                least_ratio=1.7,
            )
        )
    return figures


def measure(bench: Bench) -> list[Figure]:
    two_cpus()
    return measure_events(bench, False) + measure_events(bench, True)
