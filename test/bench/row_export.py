"""Exporting a run as CSV, beside the sqlite3 shell writing the same numbers from a plain table."""

import contextlib
import csv
import json
import sqlite3
from pathlib import Path
from statistics import median

from harness import Bench, Figure, Finished, require_same, run
from scenarios import wheel_pairs

WHEELS = 50
TICKS = 100_000
SCALE = 10


def record(bench: Bench, ticks: int) -> Path:
    scenario, file = bench.scratch / "export.yaml", bench.scratch / f"{ticks}.orr"
    scenario.write_text(json.dumps(wheel_pairs(WHEELS, ticks)))
    run(bench.build / "bin" / "orrery", "run", scenario, "--record", file, "--overwrite")
    return file


def export(bench: Bench, file: Path, out: Path) -> Finished:
    program = bench.build / "bin" / "orrery"
    return bench.run_alone(program, "export", file, "--csv", out, "--overwrite")


def fill_table(text: Path, database: Path) -> int:
    """Returns the number of columns."""
    with text.open(newline="") as lines, contextlib.closing(sqlite3.connect(database)) as table:
        rows = csv.reader(lines)
        width = len(next(rows))
        table.execute(f"CREATE TABLE samples({','.join(f'c{n} REAL' for n in range(width))})")
        insert = f"INSERT INTO samples VALUES({','.join('?' * width)})"
        table.executemany(insert, ([float(cell) for cell in row] for row in rows))
        table.commit()
    return width


def lines_in(file: Path) -> int:
    with file.open("rb") as lines:
        return sum(1 for _ in lines)


def measure(bench: Bench) -> list[Figure]:
    ours, theirs, table = (bench.scratch / name for name in ("ours.csv", "theirs.csv", "table.db"))
    large_file, small_file = record(bench, TICKS), record(bench, TICKS // SCALE)
    shell = ["sqlite3", "-csv", "-header", table, f".output '{theirs}'", "SELECT * FROM samples"]
    try:
        export(bench, large_file, ours)
        width = fill_table(ours, table)
        small, large, peer = bench.interleave(
            lambda: export(bench, small_file, ours),
            lambda: export(bench, large_file, ours),
            lambda: run(*shell),
        )
        require_same("the lines written", [lines_in(ours), lines_in(theirs)], [TICKS + 1] * 2)
    finally:
        for file in (ours, theirs, table, large_file, small_file):
            file.unlink(missing_ok=True)
    return [
        Figure(
            f"Exporting {TICKS:,} ticks of {width} columns as CSV",
            "s",
            median(finished.cpu_seconds for finished in large),
            "sqlite3 -csv",
            median(finished.cpu_seconds for finished in peer),
            least_ratio=1,
        ),
        Figure(
            "Peak memory for that",
            "MiB",
            median(finished.peak_mib for finished in large),
            "a tenth of it",
            median(finished.peak_mib for finished in small),
            least_ratio=1 / 1.3,
        ),
    ]
