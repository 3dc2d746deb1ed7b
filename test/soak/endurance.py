"""A service that stays up: through one long run, and through many short ones."""

from system.harness import BUILD, SPEED, TORQUE, Json, wait_until, wheel

from .processes import Usage, children, kill
from .size import Size
from .trial import Trial

STATIONS = 20


class LongRun(Trial):
    """It is recorded within a budget, so trimmed, while a client subscribes and asks."""

    def __init__(self, seed: int, size: Size) -> None:
        super().__init__("long run", seed)
        self.size = size

    def scenario(self) -> Json:
        return wheel(
            "1ms",
            equipment=[{"id": name, "model": "ideal_wheel"} for name in ("rw_x", "rw_y")],
            wiring={"connections": [{"from": SPEED, "to": "aocs.rw_y.torque_cmd"}]},
            commands=[{"at": 0, "name": TORQUE, "value": 0.1}],
            faults=[{"at": 0, "target": SPEED, "kind": "noise", "value": 1}],
        )

    def runTest(self) -> None:
        state = self.folder / "state"
        options = ["--state-dir", str(state), "--record-budget", "16MiB"]
        daemon = self.daemon(self.scenario(), *options, env=self.environment)
        leg = self.size.ticks // STATIONS
        daemon.client.socket.settimeout(self.patience + leg * 1e-5)
        daemon.call("subscribe", every=leg // 100)
        usages = []
        for _ in range(STATIONS):
            status = daemon.call("step", ticks=leg)
            wait_until(lambda: bool(daemon.call("status")["recording"]["bytes"]), "the run file")
            daemon.client.notifications.clear()
            usages.append(Usage.of(daemon.pid))
        self.figures["ticks"] = status["ticks"]
        self.assertEqual(status["ticks"], self.size.ticks)
        self.check_flat(daemon.pid, usages, self.size.spare_kibibytes)
        daemon.call("stop")
        self.assertEqual(daemon.stop(), 0)

        undisturbed = self.summary(self.scenario(), f"--set=simulation.stop_time={status['time']}")
        self.check_digest(status["digest"], undisturbed["digest"])
        (file,) = (state / "runs").iterdir()
        self.check_digest(self.orrery("info", file, "--json").json["digest"], status["digest"])
        self.check_nothing_is_left()


class ManyRuns(Trial):
    """Each loads an FMU and starts a worker. Every other one loses that worker."""

    def __init__(self, seed: int, size: Size) -> None:
        super().__init__("many runs", seed)
        self.size = size

    def scenario(self) -> Json:
        equipment = [
            {"id": "rw_x", "model": "ideal_wheel", "worker": "aocs"},
            {"id": "eps", "fmu": str(BUILD / "examples/eps_fmu/Eps.fmu")},
        ]
        commands = [{"at": 0, "name": TORQUE, "value": 0.1}]
        return wheel("1ms", 0.1, equipment=equipment, commands=commands)

    def runTest(self) -> None:
        expected = self.summary(self.scenario(), env=self.environment)["digest"]
        options = ["--state-dir", str(self.folder / "state"), "--record-budget", "1MiB"]
        daemon = self.daemon(self.scenario(), *options, env=self.environment)
        usages = []
        for run in range(self.size.runs):
            daemon.call("subscribe")
            daemon.call("step", ticks=self.random.randrange(1, 99))
            if run % 2 == 0:
                for worker in children(daemon.pid):  # The last run's may still be there.
                    kill(worker)
                daemon.client.wait_for(state="failed")
            else:
                self.check_digest(daemon.call("run_until", time=0.1)["digest"], expected)
            daemon.call("reset")
            daemon.client.notifications.clear()
            usages.append(Usage.of(daemon.pid))
            self.figures["runs"] += 1
        self.check_flat(daemon.pid, usages, self.size.spare_kibibytes)
        self.assertEqual(daemon.stop(), 0)
        self.check_nothing_is_left()
