"""Telecommands and telemetry, over the socket and over UDP. The packets are built and read here."""

import binascii
import json
import math
import socket
import struct

from harness import ORRERY, PATIENCE, ROOT, Daemon, Json, SystemTest, wait_until, warning_counts, wheel

DEMO = ROOT / "config/scenarios/demo.yaml"
QUIET = ["--set", "equipment.obc.housekeeping=[]"]

PING = bytes.fromhex("1865c00700062f110100003727")
MODE, MODE_CMD, TARGET_X, TORQUE = 0x4001, 0x4002, 0x4021, 0x2101

Address = tuple[str, int]
Report = tuple[int, int, bytes]


def with_crc(packet: bytes) -> bytes:
    return packet + struct.pack(">H", binascii.crc_hqx(packet, 0xFFFF))


def telecommand(
    service: int,
    subtype: int,
    data: bytes = b"",
    apid: int = 0x65,
    first: int = 0x20,
    source: int = 0,
) -> bytes:
    """By default it asks for no report of success."""
    fields = (0x1800 | apid, 0xC005, len(data) + 6, first, service, subtype, source)
    return with_crc(struct.pack(">3H3BH", *fields) + data)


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
            ("id", telecommand(20, 3, b"\1" + struct.pack(">Hd", 0x7777, 0)), 4, 7),
            ("TM", telecommand(20, 3, b"\1" + struct.pack(">Hq", MODE, 0)), 4, 9),
            ("range", telecommand(20, 3, b"\1" + struct.pack(">Hq", MODE_CMD, 4)), 4, 10),
            ("NaN", telecommand(20, 3, struct.pack(">BHd", 1, TARGET_X, float("nan"))), 4, 10),
            ("structure", telecommand(3, 5, b"\1\0\1"), 4, 7),
            ("its parameter", telecommand(3, 1, structure), 4, 7),
            ("twice", telecommand(3, 1, struct.pack(">HIBHHB", 1, 1000, 2, MODE, MODE, 0)), 4, 8),
            ("event", telecommand(5, 6, b"\1\0\0"), 4, 7),
        ]:
            with self.subTest(name):
                report = (1, subtype, packet[:4].ljust(4, b"\0") + struct.pack(">H", code))
                self.assertEqual(self.answers(packet), [report])
                self.assertEqual(self.spacecraft.client.value("dhs.obc.target_x"), 0)
        self.assertEqual(self.spacecraft.client.value("dhs.obc.tc_rejected"), 19)
        self.assertEqual(self.answers(set_target), [])
        self.assertEqual(self.spacecraft.client.value("dhs.obc.target_x"), 0.5)

    def test_valid_instructions_are_carried_out_beside_faulty_ones(self) -> None:
        def failed(packet: bytes, subtype: int, code: int) -> Report:
            return (1, subtype, packet[:4] + struct.pack(">H", code))

        settings = struct.pack(">BHqHdHq", 3, MODE_CMD, 4, TARGET_X, 0.5, MODE, 0)
        mixed = telecommand(20, 3, settings, first=0x2A)
        self.assertEqual(
            self.answers(mixed),
            [failed(mixed, 4, 10), (1, 3, mixed[:4]), failed(mixed, 4, 9), failed(mixed, 8, 10)],
        )
        report = telecommand(20, 1, struct.pack(">B3H", 3, TARGET_X, 0x7777, MODE))
        values = (20, 2, struct.pack(">BHdHq", 2, TARGET_X, 0.5, MODE, 3))
        self.assertEqual(self.answers(report), [failed(report, 4, 7), values, failed(report, 8, 7)])

        # The size of an unknown parameter's value is unknown, so nothing can follow it.
        cut = telecommand(20, 3, struct.pack(">BHdHdHq", 3, TARGET_X, 1, 0x7777, 0, MODE_CMD, 0))
        self.assertEqual(self.answers(cut, ticks=3), [failed(cut, 4, 7), failed(cut, 8, 7)])
        self.assertEqual(self.spacecraft.client.value("dhs.obc.target_x"), 1)

        self.answers(telecommand(3, 1, struct.pack(">HIBHB", 9, 1000, 1, MODE, 0)))
        once = telecommand(3, 27, struct.pack(">BHH", 2, 8, 9))
        housekeeping = (3, 25, struct.pack(">Hq", 9, 3))
        self.assertEqual(self.answers(once), [failed(once, 4, 7), housekeeping, failed(once, 8, 7)])

        disable = telecommand(5, 6, struct.pack(">BHH", 2, 99, 1))
        self.assertEqual(self.answers(disable), [failed(disable, 4, 7), failed(disable, 8, 7)])
        detumble = telecommand(20, 3, struct.pack(">BHq", 1, MODE_CMD, 1))
        self.assertEqual(self.answers(detumble, ticks=3), [])
        self.assertEqual(self.spacecraft.client.value("dhs.obc.mode"), 1)

        none = telecommand(3, 5, struct.pack(">BHH", 2, 7, 8), first=0x2A)
        self.assertEqual(self.answers(none), [failed(none, 4, 7)] * 2)

    def test_packets_are_counted_for_each_apid_and_messages_for_each_destination(self) -> None:
        def reply(apid: int, source: int) -> tuple[int, ...]:
            """Its APID, sequence count, message type counter and destination."""
            ping = telecommand(17, 1, apid=apid, source=source)
            self.spacecraft.call("packets.raw", hex=ping.hex())
            self.spacecraft.call("step", ticks=1)
            packet = bytes.fromhex(self.spacecraft.client.notification()["params"]["hex"])
            identity, sequence, count, destination = struct.unpack_from(">HH5xHH", packet)
            return identity & 0x7FF, sequence & 0x3FFF, count, destination

        self.assertEqual(
            [reply(0x65, 7), reply(0x65, 8), reply(0x101, 7), reply(0x65, 7), reply(0x101, 7)],
            [(0x65, 0, 0, 7), (0x65, 1, 0, 8), (0x101, 0, 0, 7), (0x65, 2, 1, 7), (0x101, 1, 1, 7)],
        )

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

    def test_its_telecommands_are_sent_by_name(self) -> None:
        sent = self.spacecraft.verb("packet", "command", "dhs.obc.mode_cmd", "value=pointing", "--json")
        data = struct.pack(">BHq", 1, MODE_CMD, 2)
        header = struct.pack(">3H3BH", 0x1865, 0xC000, len(data) + 6, 0x2F, 20, 3, 0)
        self.assertEqual(sent.json["hex"], with_crc(header + data).hex())
        self.spacecraft.call("step", ticks=2)
        self.assertEqual(self.spacecraft.client.value("dhs.obc.mode"), 2)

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


class Srdb(SystemTest):
    """What the SRDB says of a parameter decides how the OBC carries it."""

    def arguments(self, parameters: dict[str, Json], *reported: list[str]) -> list[str]:
        mission = self.write("mission.yaml", {"parameters": parameters})
        structures = [
            {"id": id, "every": "1h", "parameters": names} for id, names in enumerate(reported, 1)
        ]
        return [
            f"--set=srdb.mission={mission}",
            f"--set=equipment.obc.housekeeping={json.dumps(structures)}",
        ]

    def spacecraft(self, parameters: dict[str, Json], *reported: list[str]) -> Daemon:
        daemon = self.daemon(DEMO, *self.arguments(parameters, *reported))
        daemon.call("run_until", time=3)
        daemon.call("packets.subscribe")
        return daemon

    def answer(self, daemon: Daemon, packet: bytes) -> Json:
        daemon.call("packets.raw", hex=packet.hex())
        daemon.call("step", ticks=1)
        return daemon.client.notification()["params"]

    def test_an_apid_serves_its_own_parameters_and_structures(self) -> None:
        speeds = ["aocs.rw_x.speed", "aocs.rw_y.speed"]
        daemon = self.spacecraft({}, speeds, [*speeds, "eps.battery.soc"])
        for packet, apid, name in [
            (telecommand(3, 27, b"\1\0\1"), 0x101, "housekeeping"),
            (telecommand(3, 27, b"\1\0\1", apid=0x101), 0x101, "housekeeping"),
            (telecommand(3, 27, b"\1\0\2"), 0x65, "housekeeping"),
            (telecommand(3, 27, b"\1\0\2", apid=0x101), 0x101, "not started"),
            (telecommand(20, 1, struct.pack(">BH", 1, TORQUE), apid=0x101), 0x101, "parameters"),
            (telecommand(20, 1, struct.pack(">BH", 1, TORQUE), apid=0x100), 0x100, "not started"),
            (telecommand(5, 6, b"\1\0\1", apid=0x100), 0x100, "not accepted"),
        ]:
            answer = self.answer(daemon, packet)
            self.assertEqual((answer["apid"], answer["name"]), (apid, name), packet.hex())
        first = daemon.call("packets.set", name="aocs.rw_x.torque_cmd", value=0)
        second = daemon.call("packets.set", name="dhs.obc.target_x", value=0)
        self.assertEqual([first["hex"][:8], second["hex"][:8]], ["1901c000", "1865c001"])

    def test_a_parameter_of_service_20_is_not_for_housekeeping(self) -> None:
        parameters = {"dhs.obc.mode": {"pus": {"service": 20, "subservice": 2}}}
        arguments = self.arguments(parameters, ["dhs.obc.mode"])
        (mistake,) = self.check(DEMO, *arguments, status=2)["errors"]
        self.assertIn("to service (20,2); write (3,25)", mistake["message"])
        daemon = self.spacecraft(parameters)
        create = telecommand(3, 1, struct.pack(">HIBHB", 9, 1000, 1, MODE, 0))
        self.assertEqual(self.answer(daemon, create)["fields"]["failure"], "not_reportable")
        report = self.answer(daemon, telecommand(20, 1, struct.pack(">BH", 1, MODE)))
        self.assertEqual(report["fields"], {"dhs.obc.mode": 3})

    def test_what_the_computer_cannot_serve_is_named(self) -> None:
        parameters = {
            "dhs.obc.mode": {"pus": {"service": 5, "subservice": 1}},
            "dhs.obc.restarts": {"pus": {"apid": 0x7FF}},
            "dhs.obc.mode_cmd": {"pus": {"service": 20, "subservice": 1}},  # As OpenSVF has it.
        }
        early = ["--set=simulation.stop_time=0.2", "--set=simulation.epoch=1970-01-01"]
        summary = self.summary(DEMO, *self.arguments(parameters, ["dhs.obc.mode"]), *early)
        self.assertEqual(
            {key for key in warning_counts(summary) if key[0] in ("pus_unserved", "date_wrapped")},
            {
                ("pus_unserved", "dhs.obc.mode"),
                ("pus_unserved", "dhs.obc.restarts"),
                ("date_wrapped", "obc"),
            },
        )

    def test_a_raw_type_gives_the_size_and_a_value_that_does_not_fit_is_named(self) -> None:
        milli = {"type": "polynomial", "coefficients": [0, 0.001]}
        daemon = self.spacecraft(
            {
                "dhs.obc.mode": {"raw_type": "uint2", "labels": {"3": "resting"}},
                "dhs.obc.mode_cmd": {"raw_type": "uint2"},
                "dhs.obc.target_x": {"raw_type": "int12", "calibration": milli},
                "dhs.obc.target_w": {"raw_type": "int8", "calibration": milli},
            },
            ["dhs.obc.mode", "dhs.obc.target_x", "dhs.obc.target_w"],
        )
        sent = daemon.call("packets.set", name="dhs.obc.target_x", value=-0.25)
        self.assertEqual(sent["hex"][22:-4], "0140210f06")
        daemon.call("step", ticks=2)
        self.assertEqual([daemon.client.notification()["params"]["subtype"] for _ in "123"], [1, 3, 7])
        report = self.answer(daemon, telecommand(3, 27, b"\1\0\1"))
        self.assertEqual(report["hex"][40:-4], "0001" "03" "0f06" "7f")
        self.assertEqual(report["fields"]["dhs.obc.target_x"], -0.25)
        self.assertEqual(report["labels"], {"dhs.obc.mode": "resting"})
        self.assertIn(("saturated", "dhs.obc.target_w"), warning_counts(daemon.call("status")))
        refusal = self.refusal(daemon, "packets.set", name="dhs.obc.target_w", value=0.5)
        self.assertIn("raw_type", refusal.message)
        high_bit = telecommand(20, 3, struct.pack(">BHB", 1, MODE_CMD, 4))
        self.assertEqual(self.answer(daemon, high_bit)["fields"]["failure"], "out_of_range")

    def test_a_calibration_is_in_the_unit_of_the_srdb_and_not_of_the_port(self) -> None:
        error = {"unit": "rad", "raw_type": "uint16"}
        error |= {"calibration": {"type": "polynomial", "coefficients": [0, 0.001]}}
        daemon = self.spacecraft({"dhs.obc.pointing_error": error}, ["dhs.obc.pointing_error"])
        degrees = daemon.client.value("dhs.obc.pointing_error")
        report = self.answer(daemon, telecommand(3, 27, b"\1\0\1"))
        self.assertEqual(int(report["hex"][44:-4], 16), round(1000 * math.radians(degrees)))
        self.assertAlmostEqual(report["fields"]["dhs.obc.pointing_error"], degrees, delta=0.03)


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
        # The third packet, 3 s into 2026: the Thursday of GPS week 2399, with 18 leap seconds.
        seconds = (2399 * 7 + 4) * 86400 + 18 + 3
        reply = "0865c002000f20110200000000" + struct.pack(">BIH", 0x2E, seconds, 0).hex()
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
