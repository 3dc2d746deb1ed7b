"""The share of its frames that a large, fast run takes, while it is recorded and watched."""

import json
import os
import socket
from statistics import median

from harness import TIMEOUT_SECONDS, Bench, BenchError, Figure, Json, listening, require_same
from scenarios import unlike_wheel_pairs

MODELS = 1000
FRAME_MICROSECONDS = 100
TICKS = 30_000
STOP_TIME = f"{TICKS * FRAME_MICROSECONDS}us"

# What an operator watches: a few plots at 1 kHz, and all the rest ten times a second.
SUBSCRIPTIONS: list[Json] = [
    {"names": [f"w{index}.speed" for index in range(8)], "every": 10},
    {"names": ["*.speed"], "every": 1000},
]


def scenario(bench: Bench) -> Json:
    realtime = {"priority": 80, "cpu": max(os.sched_getaffinity(0)), "required": True}
    return unlike_wheel_pairs(MODELS, TICKS, bench.model("wheel")) | {
        "simulation": {"dt": f"{FRAME_MICROSECONDS}us", "stop_time": STOP_TIME},
        "bench": {"tick": "realtime", "realtime": realtime},
    }


def watch(client: socket.socket) -> Json:
    """Subscribes, runs to the end and takes every sample. Returns the last status."""
    with client.makefile("rwb") as lines:
        samples = 0

        def call(method: str, params: Json) -> Json:
            nonlocal samples
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            lines.write(json.dumps(request).encode() + b"\n")
            lines.flush()
            # Parsing the samples would only take this host's time from the run.
            while b'"method":"sample"' in (line := lines.readline()):
                samples += 1
            if b'"result"' not in line:
                raise BenchError(f"{method} failed: {line.decode()}")
            result: Json = json.loads(line)["result"]
            return result

        for subscription in SUBSCRIPTIONS:
            call("subscribe", subscription)
        status = call("run_until", {"time": STOP_TIME})
        due = sum(TICKS // subscription["every"] for subscription in SUBSCRIPTIONS)
        while samples < due and all(w["kind"] != "samples_dropped" for w in status["warnings"]):
            status = call("status", {})
        require_same("the samples received and due", samples, due)
        return status


def timing(bench: Bench) -> Json:
    file, record = bench.scratch / "headline.yaml", bench.scratch / "headline.orr"
    file.write_text(json.dumps(scenario(bench)))
    command = [bench.build / "bin" / "orreryd", file, "--record", record, "--socket"]
    with listening(bench, *command) as path, socket.socket(socket.AF_UNIX) as client:
        client.settimeout(TIMEOUT_SECONDS)
        client.connect(str(path))
        status = watch(client)
    record.unlink()
    require_same("the ticks run and due", status["ticks"], TICKS)
    require_same("the gaps and none", status["recording"]["gaps"], [])
    result: Json = status["timing"]
    return result


def measure(bench: Bench) -> list[Figure]:
    [rounds] = bench.interleave(lambda: timing(bench))
    title = f"A frame of {MODELS:,} wired C models at 10 kHz, recorded and watched"
    return [
        Figure(
            f"{title}: {name}",
            "µs",
            median(each["work_ns"][key] for each in rounds) / 1000,
            limit=FRAME_MICROSECONDS / 4,
        )
        for key, name in [("p50", "median"), ("p99", "p99")]
    ] + [
        Figure(
            "Its overruns, the host's included",
            "% of ticks",
            100 * median(each["overruns"] for each in rounds) / TICKS,
        )
    ]
