"""The ground link: its delay, rates and signal, the computers behind it, and mission control."""

import os
import signal
import socket
import struct

from harness import PATIENCE, ROOT, Daemon, Json, wait_until, warning_counts, wheel
from network_harness import NetworkTest, free_port, on_the_rack, scenario, talker

DEMO = ROOT / "config/scenarios/demo.yaml"
ONE_PORT = {"bus": "line", "telecommands": 50, "telemetry": 50}
INSTANT_BUS = {"type": "datagram", "delay": 0, "bitrate": 100_000_000_000}

# A talker's text has no zero, so its length field says 0x0101.
TEXT_PACKET = "\x08\x01\x41\x01\x01\x01" + "x" * 0x102


def packet(data: bytes, apid: int = 100) -> bytes:
    return struct.pack(">3H", apid, 0xC000, len(data) - 1) + data


def echoing(bus: Json = INSTANT_BUS, **ground: Json) -> Json:
    """Its computer sends each telecommand back as telemetry."""
    return scenario(bus, talker("echo", echo=True), stop_time=1_000_000, ground=ONE_PORT | ground)


class GroundTest(NetworkTest):
    def recorded(self, file: Json, *arguments: str) -> Daemon:
        (self.folder / "run.orr").unlink(missing_ok=True)
        return self.daemon(file, "--record", "run.orr", *arguments)

    def traffic(self, daemon: Daemon) -> list[tuple[float, str, bool]]:
        """Ends the run, which has to replay. Each packet's time in ms, sender, and loss."""
        self.assertEqual(daemon.stop(), 0)
        self.assertIs(self.orrery("replay", "run.orr", "--json").json["identical"], True)
        records = self.records_in("run.orr", "bus/ground")
        return [(round(1000 * float(each["time"]), 2), each["from"], each["lost"]) for each in records]

    def uplink(self, daemon: Daemon, data: bytes) -> Json:
        return daemon.call("packets.raw", hex=data.hex())["lost"]

    def warnings(self, daemon: Daemon, kind: str) -> dict[str, int]:
        found = daemon.call("status")["warnings"]
        return {each["message"]: each["count"] for each in found if each["kind"] == kind}


class Link(GroundTest):
    def test_packets_wait_for_their_turn_and_take_the_rate_and_the_delay(self) -> None:
        daemon = self.recorded(echoing(delay="253ms", uplink_bitrate=8000, downlink_bitrate=80_000))
        for _ in range(2):
            self.assertIsNone(self.uplink(daemon, bytes(100)))
        daemon.call("run_until", time=1)
        # 800 bits take 100 ms on the way up, and 10 ms on the way down.
        self.assertEqual(
            self.traffic(daemon),
            [(353, "host", False), (453, "host", False), (616, "radio", False), (716, "radio", False)],
        )

    def test_a_telecommand_without_signal_is_lost_and_says_so(self) -> None:
        daemon = self.recorded(echoing(delay="100ms"))
        daemon.call("inject", name="ground.signal", value=False)
        self.assertIn("no signal", daemon.verb("packet", "raw", "01", status=1).stdout)
        daemon.call("inject", name="ground.signal", value=True)
        self.assertIsNone(self.uplink(daemon, b"2"))
        daemon.call("run_until", time=1)
        daemon.call("faults.inject", target="ground", kind="cut", duration="50ms")
        self.assertEqual(self.uplink(daemon, b"3"), "the ground link has no signal")
        daemon.call("run_until", time=2)
        self.assertEqual(daemon.client.value("ground.errors"), 2)
        self.assertEqual(daemon.client.value("echo.heard"), 1)
        self.assertEqual(
            self.traffic(daemon),
            [(100, "host", True), (100, "host", False), (200, "radio", False), (1100, "host", True)],
        )

    def test_a_packet_needs_the_signal_while_it_is_sent_and_while_it_arrives(self) -> None:
        # It is sent from 0 to 100 ms, and arrives from 500 to 600 ms.
        for at, is_lost in [("52ms", True), ("300ms", False), ("552ms", True), ("601ms", False)]:
            with self.subTest(at):
                file = scenario(
                    INSTANT_BUS,
                    talker("computer", text="0123456789", address=50),
                    ground=ONE_PORT | {"delay": "500ms", "downlink_bitrate": 800},
                    faults=[{"at": at, "duration": "1ms", "target": "ground", "kind": "cut"}],
                )
                self.assertEqual(self.final_values(file)["ground.errors"], int(is_lost))

    def test_a_wire_takes_the_signal_away(self) -> None:
        file = scenario(
            INSTANT_BUS,
            talker("computer", text="x", address=50, at="50ms", every="100ms"),
            ground=ONE_PORT,
            wiring={"connections": [{"from": "line.connected", "to": "ground.signal"}]},
            faults=[{"at": 0.3, "duration": 0.4, "target": "line.connected", "kind": "fail"}],
        )
        final = self.final_values(file)
        self.assertEqual([final["ground.messages"], final["ground.errors"]], [10, 4])

    def test_what_the_rate_cannot_carry_is_bounded_counted_and_warned_of(self) -> None:
        daemon = self.recorded(echoing(uplink_bitrate=1_000_000))
        losses = [self.uplink(daemon, bytes(1024)) for _ in range(252)]
        taken = 256 * 1024 // (1024 + 27)
        self.assertEqual(losses[:taken], [None] * taken)
        self.assertIn("queue is full", losses[taken])
        daemon.call("run_until", time=3)
        self.assertEqual(list(self.warnings(daemon, "packet_dropped").values()), [252 - taken])
        self.assertEqual(daemon.client.value("ground.errors"), 252 - taken)
        self.assertEqual(daemon.client.value("echo.heard"), 1024 * taken)
        self.assertEqual(sum(is_lost for _, _, is_lost in self.traffic(daemon)), 252 - taken)

    def test_the_light_time_to_neptune_is_carried_and_goes_into_a_checkpoint(self) -> None:
        file = scenario(
            INSTANT_BUS,
            talker("computer", text="x" * 100, address=50, every=10),
            ground=ONE_PORT | {"delay": 15_000},
        ) | {"simulation": {"dt": 10, "stop_time": 20_005}}
        daemon = self.daemon(file)
        daemon.call("run_until", time=10_000)
        daemon.call("checkpoint.save", path=str(self.folder / "half.orc"))
        whole, restored = self.summary(file), self.summary(file, "--restore", "half.orc")
        self.assertEqual(restored["digest"], whole["digest"])
        final = self.final_values(file)
        self.assertEqual([final["ground.messages"], final["ground.errors"]], [501, 0])

    def test_mistakes_are_named(self) -> None:
        for file, message in [
            (echoing(delay=200_000), "from 0 to 48 hours"),
            (echoing(bus={"type": "can", "bitrate": 500_000}), "need different ids"),
            (echoing() | {"ground": {"bus": "lime"}}, 'did you mean "line"?'),
            (echoing() | {"ground": {"bus": "line"}}, "give `telemetry` and `telecommands`"),
            (echoing() | {"faults": [{"target": "ground.signal", "kind": "fail"}]}, "the kind cut"),
            (wheel(ground={}), "give the `bus` of the flight computer"),
            (wheel(bench={"ground": {}}), "or the top-level key `ground`"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.mistakes(file))

    def test_a_pus_telecommand_needs_its_apid_and_the_link_has_to_exist(self) -> None:
        daemon = self.daemon(echoing())
        self.assertIn("apid", self.refusal(daemon, "packets.send", service=17, subtype=1).message)
        self.assertIn("there are ground", self.refusal(daemon, "packets.raw", hex="", link="x").message)
        sent = [daemon.call("packets.send", service=17, subtype=1, apid=n) for n in (5, 5, 6)]
        self.assertEqual([each["hex"][:8] for each in sent], ["1805c000", "1805c001", "1806c000"])


class Computers(GroundTest):
    def test_packets_cross_every_type_of_bus_whole(self) -> None:
        serial = {"type": "serial", "baud": 1_000_000}
        packets = [packet(bytes(range(256)) * 3), packet(b"\xc0\xdb"), packet(bytes(1018))]
        for bus, keys in [
            (serial, {}),
            (serial | {"baud": 9600}, {}),
            (serial, {"framing": "slip", "checksum": "crc16_ccitt"}),
            ({"type": "spacewire", "bitrate": 10_000_000}, {"telecommands": 50, "telemetry": 50}),
            (INSTANT_BUS, {"telecommands": 50, "telemetry": 50, "framing": "fixed"}),
        ]:
            with self.subTest(bus["type"], **keys):
                daemon = self.recorded(echoing(bus) | {"ground": {"bus": "line"} | keys})
                for each in packets:
                    self.uplink(daemon, each)
                daemon.call("run_until", time=3)
                self.assertEqual(daemon.stop(), 0)
                records = self.records_in("run.orr", "bus/ground")
                heard = [bytes.fromhex(each["data"]) for each in records if each["from"] == "radio"]
                self.assertEqual(heard, packets)

    def test_half_a_packet_is_dropped_after_a_silence_and_nothing_is_found_inside_it(self) -> None:
        daemon = self.daemon(scenario({"type": "serial", "baud": 115_200}, ground={"bus": "line"}))
        for data, time in [(packet(bytes(100))[:50], 0.5), (packet(b"whole"), 0.6)]:
            daemon.call("bus.send", bus="line", data=data.hex(), **{"from": "unit"})
            daemon.call("run_until", time=time)
        self.assertEqual(daemon.client.value("ground.bytes"), 11)
        self.assertIn("50 bytes on line were no packet", *self.warnings(daemon, "bad_frame"))

    def test_on_can_a_packet_is_split_into_frames_and_joined_from_them(self) -> None:
        ground = {"bus": "line", "telecommands": 1, "telemetry": 2}
        daemon = self.recorded(echoing({"type": "can", "bitrate": 1_000_000}) | {"ground": ground})
        up, down = packet(bytes(range(250)) * 4), packet(b"0123456789ab", apid=7)
        self.uplink(daemon, up)
        for start in range(0, len(down), 8):
            daemon.call("bus.send", bus="line", address=2, data=down[start : start + 8].hex())
        daemon.call("run_until", time=0.2)
        self.assertEqual(daemon.stop(), 0)
        frames = [each["data"] for each in self.records_in("run.orr") if each["from"] == "ground"]
        self.assertEqual(frames, [up[start : start + 8].hex() for start in range(0, len(up), 8)])
        last = self.records_in("run.orr", "bus/ground")[-1]
        self.assertEqual([last["from"], last["apid"], last["data"]], ["radio", 7, down.hex()])

    def test_a_real_computer_gets_nothing_before_arming_and_is_heard_after_it(self) -> None:
        terminal = self.terminal()
        desk = scenario({"type": "serial", "baud": 115_200}, ground={"bus": "line"})
        daemon = self.recorded(on_the_rack(desk, device=str(terminal.link)))
        self.uplink(daemon, packet(b"up"))
        self.refusal(daemon, "start")
        self.assertFalse(terminal.has_bytes())
        daemon.call("arm")
        daemon.call("start")
        self.assertEqual(terminal.read(8), packet(b"up"))
        terminal.write(b"\xff" + packet(b"down"))
        wait_until(lambda: daemon.client.value("ground.messages") == 2)
        self.assertEqual(len(self.warnings(daemon, "bad_frame")), 1)
        self.assertEqual([sender for _, sender, _ in self.traffic(daemon)], ["host", "radio"])


class Demo(GroundTest):
    def test_telemetry_appears_when_it_has_arrived_with_its_own_time_or_as_lost(self) -> None:
        daemon = self.recorded(DEMO, "--set=ground={delay: 1s}", "--set=equipment.obc.housekeeping=[]")
        daemon.call("run_until", time=3)
        daemon.call("packets.subscribe", lost=True)
        for time in (3, 4):
            daemon.call("packets.send", service=17, subtype=1, ack=0)
            daemon.call("run_until", time=time + 1)
        # The first reply is made at 4 s, and is due now. The second is due at 6 s.
        self.assertFalse(daemon.client.notifications)
        daemon.call("faults.inject", target="ground", kind="cut", at=5.9, duration=0.2)
        daemon.call("run_until", time=7)
        heard = [daemon.client.notification()["params"] for _ in range(2)]
        self.assertEqual(
            [(float(each["time"]), each["service"], each["lost"]) for each in heard],
            [(4, 17, False), (5, 17, True)],
        )
        self.assertEqual(
            self.traffic(daemon)[-4:],
            [(4000, "host", False), (5000, "host", False), (5000, "radio", False), (6000, "radio", True)],
        )

    def test_checks_of_telemetry_see_only_what_has_reached_the_ground(self) -> None:
        ping = "await sim.wait(5); await sim.send(17, 1);"
        cut = 'await sim.wait(5); await sim.inject("ground.signal", false); await sim.wait(1);'
        verdicts = self.verdicts(
            DEMO,
            [
                ping + "await sim.telemetry.expect({service: 17}, {within: 2.5});",
                ping + "await sim.telemetry.expect({service: 17}, {within: 1.5});",
                cut + "await sim.telemetry.expect({service: 3}, {within: 12});",
                cut + "await sim.telemetry.expectNone({service: 5}, {during: 3});",
            ],
            "--set=ground={delay: 1s}",
        )
        self.assertEqual(verdicts, ["PASS", "FAIL", "FAIL", "ERROR"])

    def test_a_lost_telecommand_is_an_error_unless_the_procedure_knows_of_it(self) -> None:
        before_lock = "const sent = await sim.send(17, 1); await sim.wait(5);"
        cut = 'await sim.wait(5); const sent = await sim.send(17, 1); await sim.fault("ground", "cut");'
        cut += "await sim.wait(2);"
        unaware = 'sim.verify("v", true);'
        aware = 'sim.verify("lost", (await sim.lossOf(sent)) !== null);'
        bodies = [before_lock + unaware, before_lock + aware, cut + unaware, cut + aware]
        verdicts = self.verdicts(DEMO, bodies, "--set=ground={delay: 1s}")
        self.assertEqual(verdicts, ["ERROR", "PASS", "ERROR", "PASS"])

    def test_a_link_that_takes_no_time_tells_the_sender_what_the_ttc_did(self) -> None:
        daemon = self.recorded(DEMO, "--set=ground={}")
        self.assertEqual(self.uplink(daemon, b"1"), "the transponder has no lock")
        daemon.call("step", ticks=1)
        self.assertEqual(self.traffic(daemon), [(0, "host", False)])

    def test_a_telecommand_that_is_lost_on_its_way_raises_one_warning(self) -> None:
        for kind in ("cut", "lose"):
            with self.subTest(kind):
                daemon = self.daemon(echoing(uplink_bitrate=8, delay=1))
                self.assertIsNone(self.uplink(daemon, b"1"))
                daemon.call("faults.inject", target="ground", kind=kind)
                daemon.call("run_until", time=3)
                self.assertEqual(list(self.warnings(daemon, "packet_dropped").values()), [1])


class MissionControl(GroundTest):
    def call(self, port: int) -> socket.socket:
        return self.enterContext(socket.create_connection(("127.0.0.1", port), PATIENCE))

    def by_tcp(self, file: Json, up: int, down: int) -> Daemon:
        bench = {"ground": {"protocol": "tcp", "telecommands": up, "telemetry": down}}
        daemon = self.recorded(file | {"bench": bench})
        self.assertIs(daemon.call("status")["links"][0]["connected"], False)
        return daemon

    def receive(self, connection: socket.socket, size: int) -> bytes:
        data = b""
        while len(data) < size and (more := connection.recv(size - len(data))):
            data += more
        return data

    def step_until_heard(self, daemon: Daemon, size: int) -> None:
        wait_until(lambda: daemon.call("step", ticks=1) and daemon.client.value("echo.heard") == size)
        daemon.call("step", ticks=2)

    def test_udp_passes_only_the_telemetry_and_the_run_replays(self) -> None:
        ground = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        ground.settimeout(PATIENCE)
        ground.bind(("127.0.0.1", 0))
        uplink = free_port(socket.SOCK_DGRAM)
        file = echoing() | {"bench": {"ground": {"telecommands": uplink, "telemetry": ground.getsockname()[1]}}}
        daemon = self.recorded(file)
        daemon.call("bus.send", bus="line", address=51, text="other")
        ground.sendto(b"ground", ("127.0.0.1", uplink))
        self.step_until_heard(daemon, 11)
        daemon.call("bus.send", bus="line", address=50, text="client")
        daemon.call("step", ticks=2)
        self.assertEqual([ground.recv(100) for _ in range(2)], [b"ground", b"client"])
        self.assertEqual(len(self.traffic(daemon)), 3)

    def test_each_telecommand_of_a_udp_burst_is_taken_or_counted(self) -> None:
        ground = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        ground.bind(("127.0.0.1", 0))
        uplink = free_port(socket.SOCK_DGRAM)
        ports = {"telecommands": uplink, "telemetry": ground.getsockname()[1]}
        daemon = self.daemon(echoing() | {"bench": {"ground": ports}})
        daemon.call("status")
        # 18 MB overflow the buffer. Each that is taken is too long, and so is counted as well.
        os.kill(daemon.popen.pid, signal.SIGSTOP)
        for _ in range(300):
            ground.sendto(bytes(60_000), ("127.0.0.1", uplink))
        os.kill(daemon.popen.pid, signal.SIGCONT)
        wait_until(lambda: sum(self.warnings(daemon, "packet_dropped").values()) == 300)
        self.assertIn("buffer", " ".join(self.warnings(daemon, "packet_dropped")))

    def test_tcp_splits_packets_by_their_length_on_one_port_or_two(self) -> None:
        first, second = packet(b"first"), packet(b"second")
        for is_one_port in (True, False):
            with self.subTest(is_one_port=is_one_port):
                up = free_port()
                down = up if is_one_port else wait_until(lambda: {free_port()} - {up}).pop()
                daemon = self.by_tcp(echoing(), up, down)
                sender = self.call(up)
                receiver = sender if is_one_port else self.call(down)
                sender.sendall(first + packet(bytes(2000)) + second[:3])
                self.step_until_heard(daemon, len(first))
                sender.sendall(second[3:])
                self.step_until_heard(daemon, len(first + second))
                self.assertEqual(self.receive(receiver, len(first + second)), first + second)
                self.assertIs(daemon.call("status")["links"][0]["connected"], True)
                self.assertIn("of 2006 bytes", *self.warnings(daemon, "packet_dropped"))
                self.assertEqual(len(self.traffic(daemon)), 4)

    def test_a_system_may_call_again_and_nothing_of_its_last_call_is_kept(self) -> None:
        port = free_port()
        daemon = self.by_tcp(echoing(), port, port)
        with self.call(port) as broken:
            broken.sendall(packet(b"cut short")[:-1])
        garbled = self.call(port)
        garbled.sendall(b"hello")
        self.assertEqual(garbled.recv(1), b"")
        good = self.call(port)
        self.assertEqual(self.call(port).recv(1), b"")
        self.uplink(daemon, b"no space packet")
        good.sendall(packet(b"whole"))
        self.step_until_heard(daemon, 15 + 11)
        self.assertEqual(self.receive(good, 11), packet(b"whole"))
        kinds = [kind for kind, _ in warning_counts(daemon.call("status"))]
        self.assertEqual(sorted(kinds), ["ground_busy", "packet_dropped", "packet_dropped", "telemetry_unsent"])

    def flooding(self, port: int) -> Daemon:
        flood = talker("computer", text=TEXT_PACKET, address=50, times=100, every="10ms")
        return self.by_tcp(scenario(INSTANT_BUS, flood, stop_time=1000, ground=ONE_PORT), port, port)

    def test_a_caller_takes_the_place_of_a_system_that_is_stuck(self) -> None:
        port = free_port()
        daemon = self.flooding(port)
        self.call(port)
        wait_until(lambda: daemon.call("step", ticks=20) and self.warnings(daemon, "telemetry_unsent"))

        def is_served() -> bool:
            with self.call(port) as caller:
                daemon.call("step", ticks=2)
                return self.receive(caller, len(TEXT_PACKET)) == TEXT_PACKET.encode()

        wait_until(is_served)

    def test_a_system_that_does_not_read_holds_nothing_up_and_gets_only_whole_packets(self) -> None:
        port = free_port()
        daemon = self.flooding(port)
        slow = self.call(port)
        wait_until(lambda: daemon.call("step", ticks=20) and self.warnings(daemon, "telemetry_unsent"))
        ((cause, dropped),) = self.warnings(daemon, "telemetry_unsent").items()
        self.assertIn("does not read", cause)
        sent = daemon.client.value("ground.messages") - dropped
        self.assertEqual(daemon.stop(), 0)
        self.assertTrue(self.receive(slow, 1 << 30) == TEXT_PACKET.encode() * sent)
