"""The cost of a cyclic event and of a step in another language, beside the same in C."""

from collections.abc import Callable
from dataclasses import dataclass

from harness import Bench, BenchError, Difference, Figure, Finished, nanoseconds_each, require_same
from row_events import SHORT_MILLISECONDS, calls
from row_wheels import SHORT_TICKS
from scenarios import final_speeds, wheel_pairs

EVENTS = 10
MODEL = f"events_{EVENTS}"
WHEELS = 1000
TICKS = 30_000


@dataclass(frozen=True)
class Language:
    name: str
    counter: str
    wheel: str
    most_times_c: float | None = None
    milliseconds: int = 10_000_000


C = Language("C", "libsmi_events.so", "libbench_wheel.so")
OTHERS = [
    Language("C++", "libcount_cpp.so", "libwheel_cpp.so"),
    Language("Fortran", "libcount_fortran.so", "libwheel_fortran.so", most_times_c=1.2),
    Language("Ada", "libcount_ada.so", "libwheel_ada.so", most_times_c=1.2),
    Language("Java", "count_java.jar", "wheel_java.jar", milliseconds=3_000_000),
]


def model_keys(bench: Bench, language: Language, file: str, java_class: str) -> dict[str, str]:
    library = bench.built(file)
    if not library.exists():
        raise BenchError(f"the build has no compiler for {language.name}; see scripts/packages")
    return {"library": str(library)} | ({"class": java_class} if file.endswith(".jar") else {})


def event_side(bench: Bench, language: Language) -> Callable[[], Difference]:
    entry = {"id": MODEL} | model_keys(bench, language, language.counter, "Count")

    def orrery(milliseconds: int) -> Finished:
        simulation = {"dt": "1s", "stop_time": f"{milliseconds}ms"}
        finished = bench.orrery({"simulation": simulation, "equipment": [entry]})
        counted = finished.json()["parameters"][f"{MODEL}.calls"]["value"]
        require_same(f"{language.name}'s calls and those due", counted, calls(EVENTS, milliseconds))
        return finished

    return lambda: Difference.of(orrery, SHORT_MILLISECONDS, language.milliseconds)


def step_side(bench: Bench, language: Language) -> Callable[[], Difference]:
    keys = model_keys(bench, language, language.wheel, "Wheel")

    def orrery(ticks: int) -> Finished:
        scenario = wheel_pairs(WHEELS, ticks, keys["library"])
        scenario["equipment"] = [entry | keys for entry in scenario["equipment"]]
        return bench.orrery(scenario)

    return lambda: Difference.of(orrery, SHORT_TICKS, SHORT_TICKS + TICKS)


def events(bench: Bench) -> list[Figure]:
    languages = [C, *OTHERS]
    samples = bench.interleave(*(event_side(bench, language) for language in languages))
    short = calls(EVENTS, SHORT_MILLISECONDS)
    in_c, *costs = (
        nanoseconds_each(sample, calls(EVENTS, language.milliseconds) - short)
        for language, sample in zip(languages, samples)
    )
    return [
        Figure(
            f"An SMI event with its service in {language.name}",
            "ns",
            cost,
            "C",
            in_c,
            least_ratio=1 / language.most_times_c if language.most_times_c else None,
        )
        for language, cost in zip(OTHERS, costs)
    ]


def steps(bench: Bench) -> list[Figure]:
    in_c, *samples = bench.interleave(*(step_side(bench, language) for language in [C, *OTHERS]))
    for language, sample in zip(OTHERS, samples):
        require_same(
            f"the final speeds in {language.name} and in C",
            final_speeds(sample[0].long, WHEELS, language.wheel),
            final_speeds(in_c[0].long, WHEELS, C.wheel),
        )
    return [
        Figure(
            f"A step of one of {WHEELS:,} wired re-entrant models in {language.name}",
            "ns",
            nanoseconds_each(sample, WHEELS * TICKS),
            "C",
            nanoseconds_each(in_c, WHEELS * TICKS),
        )
        for language, sample in zip(OTHERS, samples)
    ]


def measure(bench: Bench) -> list[Figure]:
    return events(bench) + steps(bench)
