"""The set-ups in which a process is struck, and how to tell what became of their runs."""

import contextlib
import json
import shutil
import socket
from dataclasses import dataclass
from pathlib import Path

from system.harness import BUILD, ORRERY, SPEED, TORQUE, Client, Json, compile_model, wheel

from .processes import command_of, descendants
from .trial import Program, Trial

STOP_TIME = 2
NAPS = 200

# It stretches a run without using the processor, so that some last through several writes of their
# file. A replay has no such variable, and does not wait.
DAWDLER = """
#include <stdlib.h>
#include <unistd.h>
static void nap(void* microseconds) { if (microseconds) usleep(atoi(microseconds)); }
int SMIModelInit(const char* instance) {
  return SMIExtScheduleEvent(SMIPublishService("nap", nap, getenv("SOAK_NAP")), 10000000, 0) < 0;
}
"""

PROCEDURE = """
export default async function (sim) {
  await sim.inject("aocs.rw_x.torque_cmd", 0.1);
  for (let leg = 1; leg <= 40; ++leg) {
    await sim.wait("50ms");
    await sim.expect("aocs.rw_x.speed", { near: leg / 2, tolerance: 0.02 });
    console.log(leg);
  }
}
"""


@dataclass(frozen=True)
class Ending:
    """What a program said of its run."""

    result: str
    reason: str
    digest: str


class Rack:
    """One `orrery run`, unless a subclass says otherwise."""

    kept = {"run.orr", "peer.orr"}
    awaits_newcomers = False  # Whether one that dies before it has joined is still waited for

    def __init__(self, trial: Trial, results: Path, timeout: float, nap: float = 0) -> None:
        self.trial, self.results, self.timeout = trial, results, timeout
        self.variables = {"SOAK_NAP": str(round(nap * 1e6))} if nap else {}
        self.socket = trial.scratch / "master.sock"
        self.programs: list[Program] = []
        results.mkdir(exist_ok=True)

    @staticmethod
    def dawdler() -> Json:
        return {"id": "dawdler", "library": compile_model(DAWDLER)}

    def scenario(self) -> Json:
        fmu = str(BUILD / "examples/eps_fmu/Eps.fmu")
        equipment = [
            {"id": "rw_x", "model": "ideal_wheel"},
            {"id": "rw_y", "model": "ideal_wheel", "worker": "aocs"},
            {"id": "eps", "fmu": fmu, "period": 0.1},
            {"id": "spare", "fmu": fmu, "period": 0.1, "worker": "power"},
            self.dawdler(),
        ]
        return wheel(
            "1ms",
            STOP_TIME,
            equipment=equipment,
            bench={"session": self.trial.session},
            wiring={"connections": [{"from": SPEED, "to": "aocs.rw_y.torque_cmd"}]},
            commands=[{"at": 0, "name": TORQUE, "value": 0.1}],
        )

    def start(self) -> None:
        self.programs = [self.run("run", self.scenario(), f"--socket={self.socket}")]

    def run(self, name: str, scenario: Json, *options: str) -> Program:
        if not isinstance(scenario, Path):
            scenario = self.trial.write(f"{name}.yaml", scenario)
        record = [f"--record={self.results / name}.orr", "--overwrite"]
        timeout = f"--set=simulation.sync_timeout={self.timeout:.3f}"
        command = [str(ORRERY), "run", str(scenario), "--json", timeout, *record, *options]
        return self.trial.launch(*command, **self.variables)

    def has_ended(self) -> bool:
        return all(program.popen.poll() is not None for program in self.programs)

    def has_a_run_file(self) -> bool:
        return any(self.results.rglob("*.orr"))

    def is_under_way(self) -> bool:
        with contextlib.suppress(OSError), contextlib.closing(Client(self.socket)) as client:
            return bool(client.call("status")["ticks"])
        return False

    def find(self, word: str) -> int | None:
        """The first process that has `word` as an argument, or in the name of its program."""
        for pid in descendants():
            command = command_of(pid)
            if command and (word in Path(command[0]).name or word in command[1:]):
                return pid
        return None

    def ending_of(self, program: Program) -> Ending:
        said = program.json
        if "result" not in said:
            return Ending("refused", json.dumps(said), "")
        return Ending(said["result"], said["reason"] or "", said.get("digest", ""))


class DdsWorkers(Rack):
    def scenario(self) -> Json:
        scenario = super().scenario()
        scenario["simulation"]["dt"] = "10ms"
        scenario["bench"] |= {"sync": "dds", "dds": {"domain": 77}}
        return scenario


class Peers(Rack):
    """Two simulators in lock-step, the wheel of each driven by that of the other."""

    awaits_newcomers = True

    def __init__(self, trial: Trial, results: Path, timeout: float, nap: float = 0) -> None:
        super().__init__(trial, results, timeout, nap)
        # A socket that is bound but never listens keeps others from being given its port.
        holder = trial.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        self.port = holder.getsockname()[1]

    def side(self, own: str, other: str, way: str) -> Json:
        link = {
            "id": other,
            way: self.port,
            "send": [f"aocs.{own}.speed"],
            "receive": {f"aocs.{other}.speed": f"aocs.{own}.torque_cmd"},
            "check_units": False,
        }
        equipment = [{"id": own, "model": "ideal_wheel"}]
        commands = [{"at": 0, "name": f"aocs.{own}.torque_cmd", "value": 0.1}]
        return wheel("2ms", STOP_TIME, equipment=equipment, peers=[link], commands=commands)

    def start(self) -> None:
        listener = self.side("listener", "caller", "listen")
        listener["equipment"].append(self.dawdler())
        self.programs = [
            self.run("run", listener, f"--socket={self.socket}", "--set=name=listener"),
            self.run("peer", self.side("caller", "listener", "connect"), "--set=name=caller"),
        ]


class Leon3(Rack):
    """Flight software spins a wheel up over the bus."""

    example = BUILD / "examples/flight_software/wheel-leon3.yaml"
    emulator = "qemu-system-sparc"

    @classmethod
    def is_installed(cls) -> bool:
        return cls.example.exists() and shutil.which(cls.emulator) is not None

    def start(self) -> None:
        overrides = {"simulation.stop_time": STOP_TIME, "equipment.1": self.dawdler()}
        options = [f"--set={key}={json.dumps(value)}" for key, value in overrides.items()]
        self.programs = [self.run("run", self.example, f"--socket={self.socket}", *options)]


class Erc32(Leon3):
    example = BUILD / "examples/flight_software/wheel-erc32.yaml"
    emulator = str(BUILD / "libexec/orrery/orrery-erc32")


class Procedure(Rack):
    """`orrery test`, with the simulator and the Node.js that it starts."""

    kept = {"run.orr", "report.json", "report.html", "junit.xml"}
    kept |= {"procedure.log", "simulator.log", ".orrery-case"}

    def start(self) -> None:
        equipment = [{"id": "rw_x", "model": "ideal_wheel"}, self.dawdler()]
        scenario = self.trial.write("run.yaml", wheel("1ms", equipment=equipment))
        command = [str(ORRERY), "test", str(scenario), str(self.trial.write("spin.mjs", PROCEDURE))]
        options = [f"--out={self.results}", f"--timeout={self.timeout:.3f}", "--record-all"]
        self.programs = [self.trial.launch(*command, *options, **self.variables)]

    def is_under_way(self) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return (self.results / "cases/spin/procedure.log").stat().st_size > 0
        return False

    def ending_of(self, program: Program) -> Ending:
        (case,) = json.loads((self.results / "report.json").read_text())["cases"]
        if case["verdict"] not in ("PASS", "ERROR"):
            self.trial.fail(f"wrong verdict: the bench broke, not the unit under test: {case}")
        result = "completed" if case["verdict"] == "PASS" else "failed"
        return Ending(result, "; ".join(case["reasons"]), case["digest"])
