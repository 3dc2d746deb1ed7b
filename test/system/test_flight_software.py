"""The example flight program and the manual's, among described units, DBC nodes and real ends."""

import binascii
import re
import shutil
import socket
import struct
import unittest

import yaml
from harness import BUILD, PATIENCE, ROOT, parse_json, wait_until
from network_harness import NetworkTest, free_port

EXAMPLE = BUILD / "examples/attitude_control"
NEEDS_LINUX = unittest.skipUnless(
    (BUILD / "libexec/orrery/orrery-linux").exists(), "this host is not x86-64"
)
DETUMBLE = 'await sim.wait(2); await sim.command("SetMode", {mode: "detumble"});'


def sensor_frame(message: bytes) -> bytes:
    counted = bytes([len(message)]) + message
    return b"\xeb\x90" + counted + struct.pack(">H", binascii.crc_hqx(counted, 0xFFFF))


@NEEDS_LINUX
class FlightSoftwareTest(NetworkTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(
            EXAMPLE, self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("CMake*", "results")
        )
        self.desk = yaml.safe_load((EXAMPLE / "linux.yaml").read_text(encoding="utf-8"))
        self.desk["simulation"] = {"dt": 0.1}
        self.buses = {bus["id"]: bus for bus in self.desk["buses"]}


class Example(FlightSoftwareTest):
    def passes(self, scenario: str, procedure: str) -> None:
        self.orrery("test", scenario, f"{procedure}.mjs", "--out", "out", "--record-all")
        (case,) = parse_json((self.folder / "out/report.json").read_text())["cases"]
        self.assertEqual((case["verdict"], case["warnings"]), ("PASS", []))

    def need_cortex_m3(self) -> None:
        if not (EXAMPLE / "attitude-cortex-m3.elf").exists():
            self.skipTest("gcc-arm-none-eabi is not installed")
        if not shutil.which("qemu-system-arm"):
            self.skipTest("qemu-system-arm is not installed")

    def test_the_linux_build_detumbles_and_points(self) -> None:
        self.passes("linux.yaml", "point")

    def test_the_cortex_m3_build_passes_the_same_procedure(self) -> None:
        self.need_cortex_m3()
        self.passes("cortex-m3.yaml", "point")

    def test_the_spare_of_a_pair_finishes_the_turn_and_the_run_replays(self) -> None:
        self.need_cortex_m3()
        self.passes("pair.yaml", "take_over")
        replay = self.orrery("replay", "out/cases/take_over/run.orr", "--json").json
        self.assertIs(replay["identical"], True)

    def test_a_mission_control_system_commands_it_and_the_run_replays(self) -> None:
        ground = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        ground.settimeout(PATIENCE)
        ground.bind(("127.0.0.1", 0))
        uplink = free_port(socket.SOCK_DGRAM)
        bench = {"ground": {"telecommands": uplink, "telemetry": ground.getsockname()[1]}}
        daemon = self.daemon(self.desk | {"bench": bench}, "--record", "run.orr")
        daemon.call("run_until", time=0.5)
        ground.sendto(bytes.fromhex("1064 c000 0001 01 02"), ("127.0.0.1", uplink))
        wait_until(lambda: daemon.call("status")["links"][0]["age"] is not None)
        daemon.call("run_until", time=1.5)
        # The header; then the mode point, no stars, one telecommand accepted and none rejected.
        self.assertEqual(ground.recv(100)[:10], bytes.fromhex("0064 c000 0027 02 00 01 00"))
        self.assertEqual(daemon.stop(), 0)
        self.assertIs(self.orrery("replay", "run.orr", "--json").json["identical"], True)


class OnTheWay(FlightSoftwareTest):
    def test_a_check_waits_for_an_action_to_come_through_the_computer(self) -> None:
        at_rest = 'await sim.expect("aocs.rw_x.speed", {equals: 0});'
        turning = 'await sim.expect("aocs.rw_x.speed", {above: 1});'
        by_hand = 'await sim.wait(2); await sim.sendOnBus("link", "1064c00000010101", {address: 1234});'
        silence = 'await sim.console.expectNone("mode detumble", {during: "1ms"});'
        verdicts = self.verdicts(
            self.desk,
            [DETUMBLE + at_rest, DETUMBLE + turning, by_hand + at_rest, DETUMBLE + silence],
        )
        self.assertEqual(verdicts, ["FAIL", "PASS", "FAIL", "FAIL"])

    def test_what_a_computer_that_is_off_has_sent_goes_stale(self) -> None:
        off = 'await sim.wait(2); await sim.fault("obc", "power_off");'
        checks = [
            'await sim.expect("ground.mode", {equals: 0});',
            'await sim.expect("wheels.Command.TorqueX", {equals: 0});',
            'await sim.expect("aocs.rw_x.speed", {equals: 0});',
        ]
        verdicts = self.verdicts(self.desk, [off + check for check in checks])
        self.assertEqual(verdicts, ["FAIL", "FAIL", "PASS"])

    def test_orrery_does_not_send_the_messages_of_a_computer_beside_it(self) -> None:
        host = self.buses["gyro_line"].pop("host")
        self.assertIn("give the bus `host: obc`", self.mistakes(self.desk))

        self.buses["gyro_line"]["host"] = host
        del self.buses["wheels"]["nodes"]
        self.check(self.desk)  # Its id is a node's name.
        self.write("wheels.dbc", (EXAMPLE / "wheels.dbc").read_text().replace("obc", "OBC"))
        self.assertIn("list the other nodes in `nodes`: OBC, rw_x", self.mistakes(self.desk))

    def test_a_real_gyroscope_hears_nothing_before_arming_and_then_steers_a_wheel(self) -> None:
        gyro = self.terminal()
        far_end = {"device": str(gyro.link), "timing": "wait", "timeout": PATIENCE}
        rack = self.desk | {"bench": {"buses": {"gyro_line": far_end}}}
        rack["ground"]["schedule"] = [{"at": 0.1, "command": "SetMode", "arguments": {"mode": "detumble"}}]
        daemon = self.daemon(rack, "--record", "run.orr")
        self.assertIn("arm", self.refusal(daemon, "run_until", time=1).message)
        self.assertFalse(gyro.has_bytes())

        daemon.call("arm")
        daemon.client.send("run_until", time=1)
        request = sensor_frame(b"\x01")
        for _ in range(5):  # It takes control at 0.5 s.
            self.assertEqual(gyro.read(len(request)), request)
            gyro.write(sensor_frame(b"\x81" + struct.pack(">3f", 0, 0.0625, 0)))
        daemon.client.result()
        torques = [daemon.client.value(f"wheels.Command.Torque{axis}") for axis in "XYZ"]
        self.assertEqual([round(torque, 4) for torque in torques], [0, 0.125, 0])
        self.assertEqual(daemon.stop(), 0)
        self.assertIs(self.orrery("replay", "run.orr", "--json").json["identical"], True)

    def test_on_a_real_can_bus_the_nodes_are_real_by_default_and_the_computer_is_not(self) -> None:
        adapter = self.terminal()
        rack = self.desk | {"bench": {"buses": {"wheels": {"device": str(adapter.link), "timing": "wait"}}}}
        daemon = self.daemon(rack)
        daemon.call("arm")
        daemon.call("run_until", time=0.7)
        sent = b""
        while sent.count(b"t") < 2 or not sent.endswith(b"\r"):
            sent += adapter.read(1)
        self.assertEqual(re.findall(b"t[^\r]*", sent), [b"t1006000000000000"] * 2)  # As SLCAN

    def test_a_procedure_cannot_judge_a_computer_that_a_real_one_has_replaced(self) -> None:
        far_end = {"listen": free_port(socket.SOCK_DGRAM), "timing": "wait", "real": "obc"}
        rack = self.desk | {"bench": {"buses": {"link": far_end}}}
        bodies = [
            'await sim.console.expect("is up", {within: "1s"});',
            'await sim.fault("obc", "reset");',
        ]
        self.assertEqual(self.verdicts(rack, bodies, "--arm"), ["ERROR", "ERROR"])
        self.assertIn("the real link.obc", (self.folder / "out/report.json").read_text())


@NEEDS_LINUX
class Manual(NetworkTest):
    def test_the_page_leads_from_a_program_to_a_procedure_that_passes(self) -> None:
        page = (ROOT / "docs/flight-software.md").read_text(encoding="utf-8")
        steps = []
        for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
            if language == "sh":
                steps.append(text)
            elif name := re.match(r"(?://|#) (\S+)\n", text):
                self.write(name[1], text)
        script = f'PATH="{self.programs}:$PATH"\n' + "".join(steps)
        shell = self.execute("bash", "-ec", script)
        self.assertIn("the wheel's line is open", shell.stderr)
        self.assertIn("identical", shell.stdout)
        (case,) = parse_json((self.folder / "results/report.json").read_text())["cases"]
        self.assertEqual([check["verdict"] for check in case["checks"]], ["PASS"] * 4)
