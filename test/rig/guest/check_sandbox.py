"""What the units' sandbox has to allow, and to forbid. An ExecStartPre= runs inside it."""

import json
from pathlib import Path

from guest_system import run
from installed_service import ORRERY, ServiceCheck

FLIGHT_SOFTWARE = "/usr/local/share/orrery/examples/flight_software"


class Sandbox(ServiceCheck):
    def run_inside(self, command: str) -> None:
        self.service.edit(f"ExecStartPre={command}")
        run("systemctl", "start", self.service.unit)

    def test_a_worker_runs_in_real_time(self) -> None:
        self.service.load(
            simulation={"dt": 0.1, "stop_time": 2},
            bench={"tick": "realtime", "realtime": {"required": True}},
            equipment=[{"id": "rw_x", "model": "ideal_wheel", "worker": "aocs"}],
            commands=[{"at": 1, "name": "aocs.rw_x.torque_cmd", "value": 0.1}],
        )
        self.service.call("start")
        self.service.wait_for_state("finished")
        self.assertAlmostEqual(self.service.value("aocs.rw_x.speed"), 9)

    def test_a_JVM_runs(self) -> None:
        self.run_inside("/usr/lib/jvm/default-java/bin/java -version")

    def test_emulated_flight_software_runs_and_its_bus_is_recorded(self) -> None:
        for board in ["leon3", "erc32"]:
            recording = self.service.state_folder / f"{board}.c10"
            changes = ["simulation.stop_time=0.3", f"bench.buses.platform.record={recording}"]
            self.service.call("load", path=f"{FLIGHT_SOFTWARE}/wheel-{board}.yaml", set=changes)
            self.service.call("start")
            self.service.wait_for_state("finished")
            self.assertGreater(self.service.value("aocs.rw_x.speed"), 0, board)
            summary = json.loads(run(ORRERY, "bus", "summary", str(recording), "--json"))
            self.assertGreater(summary["messages"], 0, board)

    def test_a_Linux_flight_program_runs_and_boots_again(self) -> None:
        console = self.service.state_folder / "console.txt"
        program = Path(__file__).with_name("boot_counter")
        self.service.load(
            simulation={"dt": 0.1, "stop_time": 1},
            emulator={"type": "linux", "image": str(program), "console": str(console)},
            faults=[
                {"at": 0.3, "target": "emulator", "kind": "reset"},
                {"at": 0.6, "duration": 0.1, "target": "emulator", "kind": "power_off"},
            ],
        )
        self.service.call("start")
        self.service.wait_for_state("finished")
        self.assertEqual(console.read_text(encoding="utf-8"), "boot 1\nboot 2\nboot 3\n")

    def test_it_writes_only_to_its_state_folder(self) -> None:
        run("busybox", "mkdir", "-p", "-m", "777", "/srv")
        allowed, forbidden = self.service.state_folder / "written", Path("/srv/written")
        self.run_inside(f"-/bin/busybox touch {allowed} {forbidden}")
        self.assertEqual((allowed.exists(), forbidden.exists()), (True, False))
