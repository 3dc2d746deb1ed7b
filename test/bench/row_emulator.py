"""Each busy processor that is stopped every millisecond, beside the same QEMU running free; and how
far past their events a LEON3's stops land over an hour."""

import json
import shutil
import socket
import statistics
import subprocess
import time
from pathlib import Path

from harness import TIMEOUT_SECONDS, Bench, BenchError, Difference, Figure, Finished, Json
from harness import require_same, run

# Of simulation time. row_emulator.cmake builds a program for each.
SHORT_SECONDS = 1
LONG_SECONDS = 21

INSTRUCTION_NS = 32

FREE_OPTIONS = "-no-user-config -nodefaults -display none -icount shift=5,sleep=off"

# For each type: its name, and the command that runs it free. The guest exits by semihosting.
BOARDS = {
    "leon3": ("LEON3", "qemu-system-sparc -M leon3_generic -m 64M -bios /dev/null"),
    "cortex-m3": ("Cortex-M3", "qemu-system-arm -M mps2-an385 -semihosting"),
    "riscv32": ("RISC-V", "qemu-system-riscv32 -M virt -bios none -semihosting"),
}


def busy_guest(bench: Bench, board: str, seconds: int) -> Path:
    return bench.built(f"busy_guest_{seconds}-{board}.elf")


def measure_speed(bench: Bench, board: str) -> Figure:
    name, command = BOARDS[board]
    free_qemu = [*command.split(), *FREE_OPTIONS.split()]
    if not shutil.which(free_qemu[0]) or not busy_guest(bench, board, SHORT_SECONDS).exists():
        raise BenchError(f"this row needs {free_qemu[0]}, and the cross compiler for the {name}")
    console = bench.scratch / "uart.txt"
    printed: dict[int, str] = {}

    def noted(seconds: int, finished: Finished) -> Finished:
        result = console.read_text()
        if not result:
            raise BenchError("the guest printed nothing")
        require_same("The guests' results", result, printed.setdefault(seconds, result))
        return finished

    def orrery(seconds: int) -> Finished:
        image = str(busy_guest(bench, board, seconds))
        scenario = {
            "simulation": {"dt": "1ms", "stop_time": f"{seconds * 1000 + 99}ms"},
            "emulator": {"type": board, "image": image, "console": str(console)},
        }
        return noted(seconds, bench.orrery(scenario))

    def free(seconds: int) -> Finished:
        image = busy_guest(bench, board, seconds)
        return noted(seconds, run(*free_qemu, "-serial", f"file:{console}", "-kernel", image))

    def microseconds_each(samples: list[Difference]) -> float:
        extra = statistics.median(x.long.wall_seconds - x.short.wall_seconds for x in samples)
        return extra * 1000 / (LONG_SECONDS - SHORT_SECONDS)

    ours, theirs = bench.interleave(
        lambda: Difference.of(orrery, SHORT_SECONDS, LONG_SECONDS),
        lambda: Difference.of(free, SHORT_SECONDS, LONG_SECONDS),
    )
    return Figure(
        f"1 ms of a busy {name}, and an event",
        "us",
        microseconds_each(ours),
        "QEMU, free",
        microseconds_each(theirs),
        least_ratio=0.7,
    )


def status_after_an_hour(bench: Bench, scenario: Json) -> Json:
    file, path = bench.scratch / "hour.yaml", bench.scratch / "hour.sock"
    file.write_text(json.dumps(scenario))
    command: list[str | Path] = [bench.build / "bin" / "orreryd", file, "--socket", path]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        try:
            with socket.socket(socket.AF_UNIX) as probe:
                deadline = time.monotonic() + TIMEOUT_SECONDS
                while probe.connect_ex(str(path)) != 0:
                    if daemon.poll() is not None or time.monotonic() > deadline:
                        raise BenchError("orreryd did not come up")
                    time.sleep(0.01)
            orrery = bench.build / "bin" / "orrery"
            run(orrery, "run-until", "1h", "--socket", path)
            return run(orrery, "emulator", "status", "--json", "--socket", path).json()
        finally:
            daemon.terminate()


def measure_stops(bench: Bench) -> Figure:
    """Each stop is for an absolute time, so drift would show as a growing overshoot."""
    # The program works at each tenth of a second of its own, and this step sweeps across that.
    image = bench.build / "examples" / "flight_software" / "pps_clock-leon3.elf"
    emulator = {"type": "leon3", "image": str(image)}
    scenario = {"simulation": {"dt": "10000001ns"}, "emulator": emulator}
    status = status_after_an_hour(bench, scenario)
    require_same("The stops and the ticks", status["stops"], 360_000)
    worst = status["worst_overshoot_ns"]
    return Figure("Latest stop of a LEON3 in an hour", "ns", worst, limit=INSTRUCTION_NS)


def measure(bench: Bench) -> list[Figure]:
    return [*(measure_speed(bench, board) for board in BOARDS), measure_stops(bench)]
