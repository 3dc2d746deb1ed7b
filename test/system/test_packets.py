"""Telecommands and telemetry, over the socket and over UDP. The packets are built and read here."""

import binascii
import socket
import struct

from harness import ORRERY, PATIENCE, ROOT, Daemon, SystemTest, wait_until, wheel

DEMO = ROOT / "config/scenarios/demo.yaml"
QUIET = ["--set", "equipment.obc.housekeeping=[]"]

PING = bytes.fromhex("1865c00700062f110100003727")
MODE, MODE_CMD, TARGET_X, TORQUE = 0x4001, 0x4002, 0x4021, 0x2101

Address = tuple[str, int]
Report = tuple[int, int, bytes]


def with_crc(packet: bytes) -> bytes:
    return packet + struct.pack(">H", binascii.crc_hqx(packet, 0xFFFF))


def telecommand(
    service: int, subtype: int, data: bytes = b"", apid: int = 0x65, first: int = 0x20
) -> bytes:
    """By default it asks for no report of success."""
    header = struct.pack(">3H3BH", 0x1800 | apid, 0xC005, len(data) + 6, first, service, subtype, 0)
    return with_crc(header + data)


def report_in(packet: bytes) -> Report:
    assert binascii.crc_hqx(packet, 0xFFFF) == 0
    assert struct.unpack_from(">H2xHB", packet) == (0x0865, len(packet) - 7, 0x20)
    return packet[7], packet[8], packet[20:-2]


class Socket(SystemTest):
    def setUp(self) -> None:
        super().setUp()
        self.spacecraft = self.daemon(DEMO, *QUIET)
        self.spacecraft.call("run_until", time=3)
        self.spacecraft.call("packets.subscribe")

    def answers(self, packet: bytes, ticks: int = 1) -> list[Report]:
        """All the telemetry of the next ticks. A connection test marks its end."""
        self.assertIsNone(self.spacecraft.call("packets.raw", hex=packet.hex())["lost"])
        self.spacecraft.call("step", ticks=ticks)
        self.spacecraft.call("packets.raw", hex=telecommand(17, 1).hex())
        self.spacecraft.call("step", ticks=1)
        reports: list[Report] = []
        while not reports or reports[-1][:2] != (17, 2):
            text = self.spacecraft.client.notification()["params"]["hex"]
            reports.append(report_in(bytes.fromhex(text)))
        return reports[:-1]

    def test_service_20_sets_ports_and_reads_them_back(self) -> None:
        settings = struct.pack(">BHdHq", 2, TORQUE, 0.125, MODE_CMD, 1)
        request = telecommand(20, 3, settings, first=0x29)
        mode_changed = (5, 1, struct.pack(">HH", 1, 1))
        self.assertEqual(
            self.answers(request, ticks=5), [(1, 1, request[:4]), (1, 7, request[:4]), mode_changed]
        )
        self.assertEqual(
            self.answers(telecommand(20, 1, struct.pack(">BHH", 2, TORQUE, MODE))),
            [(20, 2, struct.pack(">BHdHq", 2, TORQUE, 0.125, MODE, 1))],
        )
        self.assertGreater(self.spacecraft.client.value("aocs.rw_x.speed"), 100)

    def test_a_bad_telecommand_gets_its_failure_report_and_changes_nothing(self) -> None:
        good = struct.pack(">Hd", TARGET_X, 0.5)
        set_target = telecommand(20, 3, b"\1" + good)
        structure = struct.pack(">HIBHB", 1, 1000, 1, 0x7777, 0)
        for name, packet, subtype, code in [
            ("APID", telecommand(20, 3, b"\1" + good, apid=0x66), 2, 0),
            ("short", with_crc(set_target[:-3]), 2, 1),
            ("long", set_target + b"\0\0", 2, 1),
            ("stump", b"\x18", 2, 1),
            ("empty", b"", 2, 1),
            ("CRC", set_target[:-1] + bytes([set_target[-1] ^ 1]), 2, 2),
            ("service", telecommand(99, 1), 2, 3),
            ("subtype", telecommand(20, 4), 2, 4),
            ("PUS-A", telecommand(20, 3, b"\1" + good, first=0x10), 2, 6),
            ("count", telecommand(20, 3, b"\2" + good), 4, 5),
            ("more data", telecommand(20, 3, b"\1" + good + b"\0"), 4, 5),
            ("id", telecommand(20, 3, b"\2" + good + struct.pack(">Hd", 0x7777, 0)), 4, 7),
            ("TM", telecommand(20, 3, b"\2" + good + struct.pack(">Hq", MODE, 0)), 4, 9),
            ("range", telecommand(20, 3, b"\2" + good + struct.pack(">Hq", MODE_CMD, 4)), 4, 10),
            ("NaN", telecommand(20, 3, struct.pack(">BHd", 1, TARGET_X, float("nan"))), 4, 10),
            ("structure", telecommand(3, 5, b"\1\0\1"), 4, 7),
            ("its parameter", telecommand(3, 1, structure), 4, 7),
            ("event", telecommand(5, 6, b"\1\0\0"), 4, 7),
        ]:
            with self.subTest(name):
                report = (1, subtype, packet[:4].ljust(4, b"\0") + struct.pack(">H", code))
                self.assertEqual(self.answers(packet), [report])
                self.assertEqual(self.spacecraft.client.value("dhs.obc.target_x"), 0)
        self.assertEqual(self.spacecraft.client.value("dhs.obc.tc_rejected"), 18)
        self.assertEqual(self.answers(set_target), [])
        self.assertEqual(self.spacecraft.client.value("dhs.obc.target_x"), 0.5)

    def test_housekeeping_is_created_enabled_retimed_disabled_and_deleted(self) -> None:
        def failure(packet: bytes, code: int) -> list[Report]:
            return [(1, 4, packet[:4] + struct.pack(">H", code))]

        create = telecommand(3, 1, struct.pack(">HIBHHB", 9, 1000, 2, MODE, TARGET_X, 0))
        delete, enable, disable, once = (telecommand(3, n, b"\1\0\x09") for n in (3, 5, 6, 27))
        report = (3, 25, struct.pack(">Hqd", 9, 3, 0))
        self.assertEqual(self.answers(create, ticks=20), [])
        self.assertEqual(self.answers(create), failure(create, 8))
        self.assertEqual(self.answers(once), [report])
        self.assertEqual(self.answers(enable, ticks=25), [report] * 3)
        self.assertEqual(self.answers(delete), failure(delete, 11))
        faster = telecommand(3, 31, struct.pack(">BHI", 1, 9, 400))
        self.assertEqual(self.answers(faster, ticks=22), [report] * 5)
        self.assertEqual(self.answers(disable, ticks=20), [])
        self.assertEqual(self.answers(delete), [])
        self.assertEqual(self.answers(once), failure(once, 7))

    def test_without_lock_nothing_passes_and_all_is_counted(self) -> None:
        call, value = self.spacecraft.call, self.spacecraft.client.value
        call("inject", name="ttc.sbt.uplink_signal_level", value=-150)
        call("step", ticks=3)
        refused = self.spacecraft.verb("packet", "send", 17, 1, status=1)
        self.assertIn("lost, as the transponder has no lock", refused.stdout)
        call("inject", name="dhs.obc.mode_cmd", value=0)
        call("inject", name="ttc.sbt.uplink_signal_level", value=-90)
        call("step", ticks=30)
        self.assertEqual([value("ttc.ttc.tc_dropped"), value("ttc.ttc.tm_dropped")], [1, 1])
        self.assertEqual(value("dhs.obc.tc_executed"), 0)
        self.assertEqual(self.answers(telecommand(5, 5, b"\1\0\1")), [])

    def test_an_operator_sends_packets_and_reads_them_decoded(self) -> None:
        verb = self.spacecraft.verb
        sent = verb("packet", "set", "dhs.obc.target_x", "0.25").stdout
        self.assertRegex(sent, r"^request 0 sent at 3 s: 1865c00000112f140300000140213fd0")
        self.assertIn(PING.hex(), verb("packet", "raw", PING.hex()).stdout)
        verb("step")
        watch = self.start(ORRERY, "packet", "watch", "--socket", self.spacecraft.path)

        def has_heard() -> bool:
            verb("packet", "send", 20, 1, "01 4021", "--ack", 0)
            verb("step")
            return "TM(20,2) parameters  dhs.obc.target_x = 0.25\n" in watch.stdout

        wait_until(has_heard)

    def test_what_cannot_be_a_packet_is_refused_with_the_cause(self) -> None:
        for method, params, message in [
            ("packets.raw", {"hex": "18g5"}, 'hex: "g5" at character 3'),
            ("packets.raw", {"hex": "00" * 1025}, "the limit is 1024 bytes"),
            ("packets.send", {"service": 256, "subtype": 1}, "service: expected a whole number"),
            ("packets.send", {"service": 1, "subtype": 1, "data": "00" * 1012}, "1011 bytes"),
            ("packets.set", {"name": "dhs.obc.mode_cdm", "value": 1}, '"dhs.obc.mode_cmd"?'),
            ("packets.set", {"name": "dhs.obc.mode_cmd", "value": "on time"}, "value: "),
        ]:
            self.assertIn(message, self.refusal(self.spacecraft, method, **params).message)
        self.assertIn("has no TTC", self.refusal(self.daemon(wheel()), "packets.subscribe").message)


class GroundLink(SystemTest):
    def udp(self) -> socket.socket:
        opened = socket.socket(type=socket.SOCK_DGRAM)
        self.addCleanup(opened.close)
        opened.settimeout(PATIENCE)
        opened.bind(("127.0.0.1", 0))
        return opened

    def ports(self, telecommands: int, telemetry: int) -> list[str]:
        return ["--set", f"bench.ground={{telecommands: {telecommands}, telemetry: {telemetry}}}"]

    def linked(self) -> tuple[Daemon, socket.socket, Address]:
        ground = self.udp()
        with self.udp() as free:
            address = free.getsockname()
        daemon = self.daemon(DEMO, *QUIET, *self.ports(address[1], ground.getsockname()[1]))
        daemon.call("run_until", time=3)
        return daemon, ground, address

    def send(self, daemon: Daemon, ground: socket.socket, packet: bytes, to: Address) -> None:
        """The run's first datagram, and then a step."""
        ground.sendto(packet, to)
        wait_until(lambda: daemon.call("status")["links"][0]["age"] is not None)
        daemon.call("step", ticks=1)

    def test_a_connection_test_gets_its_reply(self) -> None:
        daemon, ground, address = self.linked()
        self.send(daemon, ground, PING, address)
        packets = [ground.recv(2048) for _ in range(4)]
        self.assertEqual(
            [report_in(packet) for packet in packets],
            [(1, 1, PING[:4]), (1, 3, PING[:4]), (17, 2, b""), (1, 7, PING[:4])],
        )
        # The third packet, at 3 s on day 24837 since 1958.
        reply = "0865c002000f20110200000000" + struct.pack(">BHI", 0x40, 24837, 3000).hex()
        self.assertEqual(packets[2], with_crc(bytes.fromhex(reply)))
        ground.sendto(b"\0" * 2000, address)
        (warning,) = wait_until(lambda: daemon.call("status")["warnings"])
        self.assertIn("a datagram of 2000 bytes", warning["message"])

    def test_the_port_is_free_again_after_a_reset(self) -> None:
        daemon, ground, address = self.linked()
        daemon.call("reset")
        daemon.call("run_until", time=3)
        self.send(daemon, ground, telecommand(17, 1), address)
        self.assertEqual(report_in(ground.recv(2048)), (17, 2, b""))

    def test_a_port_in_use_is_named(self) -> None:
        taken, other = (self.udp().getsockname()[1] for _ in range(2))
        run = self.orrery("run", DEMO, *self.ports(taken, other), status=3)
        self.assertIn(f"bench.ground.telecommands, 127.0.0.1:{taken}", run.stderr)
