"""A client's turn of inject, step and get, beside three bare echoes of the same requests."""

import itertools
import json
import math
import socket
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from harness import Bench, Figure, Json, listening, require_same, run
from scenarios import wheel_pairs

TURNS = 10_000
UNTIMED_TURNS = 5000  # Node.js compiles its code meanwhile.
CHECKS = 10_000

COMMAND = "aocs.w0.torque_cmd"
SPEED = "aocs.w0.speed"
RPM_PER_TORQUE_AND_TICK = 0.1
TORQUES = [0.001 * (1 + turn % 7) for turn in range(TURNS)]

# Both scripts have this loop, around a `turn` of their own.
TIMED_IN_NODE = f"""
  const results = [];
  const times = [];
  for (const torque of {json.dumps(TORQUES)}) {{
    const began = performance.now();
    TURN
    times.push((performance.now() - began) / 1e3);
  }}
  console.log(JSON.stringify([times, results]));
"""

TURNS_OF_PROCEDURE = f"""export default async function (sim) {{
  {TIMED_IN_NODE}
  await sim.expect("{SPEED}", {{ above: 0 }});
}}""".replace(
    "TURN",
    f"""await sim.inject("{COMMAND}", torque);
    await sim.wait("1ms");
    results.push(await sim.get("{SPEED}"));""",
)

ECHOES_OF_NODE = f"""import {{ createConnection }} from "node:net";
  const socket = createConnection(process.argv[2]).setEncoding("utf8");
  let answer;
  socket.on("data", (line) => answer(JSON.parse(line)));
  const call = (method, params) => new Promise((resolve) => {{
    answer = resolve;
    socket.write(JSON.stringify({{ jsonrpc: "2.0", id: 1, method, params }}) + "\\n");
  }});
  {TIMED_IN_NODE}
  socket.end();""".replace(
    "TURN",
    f"""results.push((await call("inject", {{ name: "{COMMAND}", value: torque }})).params.value);
    await call("step", {{}});
    await call("get", {{ names: ["{SPEED}"] }});""",
)

CHECKS_OF_PROCEDURE = f"""export default async function (sim) {{
  const began = performance.now();
  for (let index = 0; index < {CHECKS}; ++index) {{
    sim.verify("the index", index, {{ below: {CHECKS} }});
  }}
  console.log((performance.now() - began) / 1e3);
}}"""


def take_turns(path: Path) -> tuple[list[float], list[Json]]:
    """The seconds that each took, and its last reply."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
        connection.connect(str(path))

        def call(method: str, params: Json) -> bytes:
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            connection.sendall(json.dumps(request).encode() + b"\n")
            json.loads(line := lines.readline())
            return line

        replies = []
        seconds = []
        for torque in TORQUES:
            began = time.perf_counter()
            call("inject", {"name": COMMAND, "value": torque})
            call("step", {})
            replies.append(call("get", {"names": [SPEED]}))
            seconds.append(time.perf_counter() - began)
        return seconds, [json.loads(reply) for reply in replies]


def written(bench: Bench, name: str, text: str) -> Path:
    (bench.scratch / name).write_text(text)
    return bench.scratch / name


def scenario_file(bench: Bench, wheels: int) -> Path:
    scenario = wheel_pairs(wheels, TURNS + 1)
    del scenario["commands"][0]  # The client commands that wheel.
    return written(bench, "turn.yaml", json.dumps(scenario))


def typical(seconds: list[float]) -> float:
    return statistics.median(seconds[UNTIMED_TURNS:])


def check_speeds(speeds: list[float]) -> None:
    """Each has to show the torque of its own turn."""
    due = [total * RPM_PER_TORQUE_AND_TICK for total in itertools.accumulate(TORQUES)]
    require_same("the speeds read and the turns", len(speeds), TURNS)
    if not all(map(math.isclose, speeds, due)):
        require_same("the speeds read and those due", speeds, due)


def client(bench: Bench, wheels: int, is_recorded: bool) -> float:
    record = ["--record", bench.scratch / "turn.orr", "--overwrite"] if is_recorded else []
    orreryd = bench.build / "bin/orreryd"
    with listening(bench, orreryd, scenario_file(bench, wheels), *record, "--socket") as path:
        seconds, replies = take_turns(path)
    check_speeds([reply["result"][SPEED]["value"] for reply in replies])
    return typical(seconds)


def echoes_of_client(bench: Bench) -> float:
    with listening(bench, bench.built("unix_echo")) as path:
        seconds, replies = take_turns(path)
    require_same("the echo and its request", replies[-1]["params"], {"names": [SPEED]})
    return typical(seconds)


def printed_by(bench: Bench, script: str, wheels: int) -> str:
    """Runs a procedure, which has to pass."""
    file = written(bench, "turn.mjs", script)
    out = bench.scratch / "results"
    run(bench.build / "bin/orrery", "test", scenario_file(bench, wheels), file, "--out", out)
    return (out / "cases/turn/procedure.log").read_text()


def procedure(bench: Bench, wheels: int) -> float:
    seconds, speeds = json.loads(printed_by(bench, TURNS_OF_PROCEDURE, wheels))
    check_speeds(speeds)
    return typical(seconds)


def echoes_of_node(bench: Bench) -> float:
    script = written(bench, "echo.mjs", ECHOES_OF_NODE)
    with listening(bench, bench.built("unix_echo")) as path:
        seconds, torques = json.loads(run("node", script, path).output)
    require_same("the echoes and their requests", torques, TORQUES)
    return typical(seconds)


def beside_echoes(
    bench: Bench, peer: str, echoes: Callable[[], float], sides: dict[str, Callable[[], float]]
) -> list[Figure]:
    bare, *turns = (
        statistics.median(rounds) * 1e6
        for rounds in bench.interleave(echoes, *sides.values())
    )
    return [
        Figure(work, "µs", turn, peer, bare, least_ratio=0.5) for work, turn in zip(sides, turns)
    ]


def measure(bench: Bench) -> list[Figure]:
    of_client = {
        "A client's inject, step and get": lambda: client(bench, 2, is_recorded=False),
        "The same with 1,000 wheels": lambda: client(bench, 1000, is_recorded=False),
        "The same with 1,000 wheels, all recorded": lambda: client(bench, 1000, is_recorded=True),
    }
    of_procedure = {
        "A procedure's inject, wait and get": lambda: procedure(bench, 2),
        "The same with 1,000 wheels": lambda: procedure(bench, 1000),
    }
    (checks,) = bench.interleave(lambda: float(printed_by(bench, CHECKS_OF_PROCEDURE, 2)))
    return [
        *beside_echoes(bench, "3 echoes", lambda: echoes_of_client(bench), of_client),
        *beside_echoes(bench, "3 echoes from Node.js", lambda: echoes_of_node(bench), of_procedure),
        Figure("A procedure's verify", "µs", statistics.median(checks) * 1e6 / CHECKS),
    ]
