"""A step of a small FMU, beside a bare C loop and FMPy making the same calls; and loading many.

ORRERY_FMPY_PYTHON names a Python that has FMPy. Without it, FMPy is installed in the user's cache.
"""

import os
import re
import shutil
import sys
from functools import partial
from pathlib import Path
from statistics import median

from harness import Bench, Difference, Figure, Finished, nanoseconds_each, require_same, run

SHORT, LONG, LONG_FOR_FMPY = 1000, 20_000_000, 200_000
MANY, LOADED = 100, 1000

FMPY_LOOP = """
import sys
from fmpy.fmi3 import FMU3Slave

lag = FMU3Slave(guid="{lag}", modelIdentifier="Lag3", unzipDirectory=sys.argv[1],
                instanceName="lag", requireFunctions=False)
lag.instantiate()
lag.enterInitializationMode()
lag.exitInitializationMode()
for index in range(int(sys.argv[2])):
    lag.setFloat64([0], [1.0])
    lag.setBoolean([20], [False])
    lag.doStep(index * 1e-7, 1e-7)
    (output,) = lag.getFloat64([3])
    lag.getBoolean([21])
print(repr(output))
"""


def python_with_fmpy() -> Path:
    if chosen := os.environ.get("ORRERY_FMPY_PYTHON"):
        return Path(chosen)
    venv = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "orrery/fmpy"
    if not (venv / "bin/fmpy").exists():
        print(f"Installing FMPy in {venv}; or set ORRERY_FMPY_PYTHON", file=sys.stderr)
        run(sys.executable, "-m", "venv", venv)
        run(venv / "bin/pip", "install", "--quiet", "fmpy")
    return venv / "bin/python"


def without_strings(unpacked: Path, copy: Path) -> Path:
    """The lag's one string is got only once, but its port adds 256 bytes to each tick's digest."""
    shutil.copytree(unpacked, copy, dirs_exist_ok=True)
    description = copy / "modelDescription.xml"
    description.write_text(re.sub("<String .*/>", "", description.read_text()))
    return copy


def bare_loop_of(bench: Bench, libraries: list[Path], steps: int) -> Finished:
    resources = bench.built("bench_lag.unpacked") / "resources"
    return run(bench.built("fmu_bare_loop"), f"{resources}/", steps, *libraries)


def run_lags(bench: Bench, fmu: Path, count: int, steps: int, expected: float) -> Finished:
    simulation = {"dt": "100ns", "stop_time": f"{steps * 100}ns"}
    ids = [f"lag{index}" for index in range(count)]
    lags = [{"id": id, "fmu": str(fmu), "start": {"u": 1}, "locals": False} for id in ids]
    finished = bench.orrery({"simulation": simulation, "equipment": lags})
    parameters = finished.json()["parameters"]
    outputs = {parameters[f"{id}.x"]["value"] for id in ids}
    require_same("Orrery's outputs and the bare loop's", outputs, {expected})
    return finished


def many_instances(bench: Bench, has_globals: bool) -> list[Figure]:
    """Both sides load a copy of the library for each instance, if it has global variables."""
    library = bench.built(f"libbench_lag{'' if has_globals else '_without_globals'}.so")
    folder = without_strings(bench.built("bench_lag.unpacked"), bench.scratch / library.stem)
    shutil.copy(library, next(folder.glob("binaries/*/*.so")))
    fmu = Path(shutil.make_archive(str(folder), "zip", folder))
    libraries = [
        Path(shutil.copy(library, folder / f"{index}.so")) if has_globals else library
        for index in range(MANY)
    ]
    long = LONG // MANY
    bare_loop = partial(bare_loop_of, bench, libraries)
    expected = {steps: float(bare_loop(steps).output) for steps in (1, long)}

    def orrery(count: int, steps: int) -> Finished:
        return run_lags(bench, fmu, count, steps, expected[steps])

    step, calls = (
        nanoseconds_each(side, MANY * (long - 1))
        for side in bench.interleave(
            lambda: Difference.of(partial(orrery, MANY), 1, long),
            lambda: Difference.of(bare_loop, 1, long),
        )
    )
    loading, loading_a_tenth = bench.interleave(
        lambda: orrery(LOADED, 1).cpu_seconds, lambda: orrery(LOADED // 10, 1).cpu_seconds
    )
    kind = "with globals" if has_globals else "without globals"
    return [
        Figure(f"A step of one of {MANY} FMUs {kind}", "ns", step, "a bare C loop", calls),
        Figure("The same, less that loop", "ns", step - calls, limit=None if has_globals else 30),
        Figure(
            f"Loading {LOADED:,} of them, one tick and the summary: processor time",
            "s",
            median(loading),
            "a tenth of them, ten times",
            10 * median(loading_a_tenth),
            least_ratio=1 / 1.5,
        ),
    ]


def one_instance(bench: Bench) -> list[Figure]:
    python = python_with_fmpy()
    unpacked = bench.built("bench_lag.unpacked")
    numeric = without_strings(unpacked, bench.scratch / "numeric_lag")
    bare_loop = partial(bare_loop_of, bench, [bench.built("libbench_lag.so")])
    expected = {steps: float(bare_loop(steps).output) for steps in (SHORT, LONG, LONG_FOR_FMPY)}

    def orrery(fmu: Path, steps: int) -> Finished:
        return run_lags(bench, fmu, 1, steps, expected[steps])

    def fmpy(steps: int) -> Finished:
        finished = run(python, "-c", FMPY_LOOP, unpacked, steps)
        require_same("FMPy's output and the bare loop's", float(finished.output), expected[steps])
        return finished

    ours, ours_with_string, bare, theirs = bench.interleave(
        lambda: Difference.of(partial(orrery, numeric), SHORT, LONG),
        lambda: Difference.of(partial(orrery, unpacked), SHORT, LONG),
        lambda: Difference.of(bare_loop, SHORT, LONG),
        lambda: Difference.of(fmpy, SHORT, LONG_FOR_FMPY),
    )
    tick, with_string, calls = (
        nanoseconds_each(side, LONG - SHORT) for side in (ours, ours_with_string, bare)
    )
    peer = nanoseconds_each(theirs, LONG_FOR_FMPY - SHORT)
    return [
        Figure("A tick of a small numeric FMU", "ns", tick, "FMPy", peer, least_ratio=20),
        Figure("The same, less a bare C loop of its calls", "ns", tick - calls, limit=100),
        Figure("The same, with a string port as well", "ns", with_string - calls),
    ]


def measure(bench: Bench) -> list[Figure]:
    return one_instance(bench) + many_instances(bench, False) + many_instances(bench, True)
