"""A mission's database in a scenario. Expected bytes are packed here, from the XTCE files' text."""

import binascii
import socket
import struct

import yaml
from harness import PATIENCE, ROOT, SPEED, TORQUE, Json, values, wait_until, warning_counts
from network_harness import NetworkTest, free_port, on_the_rack, scenario

WHEEL = ROOT / "examples/packets"
ATTITUDE = str(ROOT / "examples/attitude_control/mission.xml")
LAN = {"type": "datagram", "telecommands": 1234, "telemetry": 1235}
CARRIAGES = {
    "serial": {"type": "serial", "baud": 9600},
    "slip": {"type": "serial", "baud": 9600, "framing": "slip", "checksum": "crc16_ccitt"},
    "can": {"type": "can", "bitrate": 500_000, "telecommands": 0x10, "telemetry": 0x11},
    "spacewire": {"type": "spacewire", "bitrate": 10_000_000, "telecommands": 40, "telemetry": 41},
    "datagram": LAN,
}

MIXED = """<SpaceSystem name="Mixed"><TelemetryMetaData><ParameterTypeSet>
<IntegerParameterType name="u8"><IntegerDataEncoding sizeInBits="8"/></IntegerParameterType>
<StringParameterType name="text"><StringDataEncoding><SizeInBits><Fixed><FixedValue>32</FixedValue></Fixed></SizeInBits>
</StringDataEncoding></StringParameterType>
<BinaryParameterType name="blob"><BinaryDataEncoding><SizeInBits><FixedValue>16</FixedValue></SizeInBits>
</BinaryDataEncoding></BinaryParameterType></ParameterTypeSet><ParameterSet>
<Parameter name="errors" parameterTypeRef="u8"/><Parameter name="pair" parameterTypeRef="u8"/>
<Parameter name="word" parameterTypeRef="u8"/><Parameter name="tag" parameterTypeRef="text"/>
<Parameter name="dump" parameterTypeRef="blob"/></ParameterSet><ContainerSet><SequenceContainer name="All"><EntryList>
<ParameterRefEntry parameterRef="errors"/><ParameterRefEntry parameterRef="tag"/><ParameterRefEntry parameterRef="dump"/>
<ParameterRefEntry parameterRef="pair"><RepeatEntry><Count><FixedValue>2</FixedValue></Count></RepeatEntry></ParameterRefEntry>
<ParameterRefEntry parameterRef="word"><RepeatEntry><Count><DynamicValue><ParameterInstanceRef parameterRef="errors"/>
</DynamicValue></Count></RepeatEntry></ParameterRefEntry>
</EntryList></SequenceContainer></ContainerSet></TelemetryMetaData></SpaceSystem>"""

ODD = """<SpaceSystem name="Odd"><TelemetryMetaData><ParameterTypeSet>
<IntegerParameterType name="u8"><IntegerDataEncoding sizeInBits="8"/></IntegerParameterType>
<IntegerParameterType name="u64"><IntegerDataEncoding sizeInBits="64"/></IntegerParameterType>
<BooleanParameterType name="flag" zeroStringValue="NO" oneStringValue="YES"><IntegerDataEncoding sizeInBits="8"/></BooleanParameterType>
</ParameterTypeSet><ParameterSet><Parameter name="kind" parameterTypeRef="u8"/><Parameter name="ok" parameterTypeRef="flag"/>
<Parameter name="count" parameterTypeRef="u64"><ParameterProperties><ValidityCondition><Comparison parameterRef="ok" value="YES"/>
</ValidityCondition></ParameterProperties></Parameter></ParameterSet><ContainerSet>
<SequenceContainer name="Any" abstract="true"><EntryList><ParameterRefEntry parameterRef="kind"/></EntryList></SequenceContainer>
<SequenceContainer name="Fast"><EntryList><ParameterRefEntry parameterRef="ok"/><ParameterRefEntry parameterRef="count"/></EntryList>
<BaseContainer containerRef="Any"><RestrictionCriteria><Comparison parameterRef="kind" value="1"/></RestrictionCriteria></BaseContainer>
</SequenceContainer><SequenceContainer name="Slow"><EntryList/>
<BaseContainer containerRef="Any"><RestrictionCriteria><Comparison parameterRef="kind" value="2"/></RestrictionCriteria></BaseContainer>
</SequenceContainer></ContainerSet></TelemetryMetaData></SpaceSystem>"""


def status(mode: int, rpm: float) -> bytes:
    return struct.pack(">BBh", 129, mode, round(4 * rpm))


def housekeeping(mode: int, apid: int = 100, more: bytes = b"", crc: bool = False) -> bytes:
    data = bytes([mode, 1, 0, 0]) + struct.pack(">9f", *range(9)) + more
    packet = struct.pack(">HHH", apid, 0xC000, len(data) - 1 + 2 * crc) + data
    return packet + struct.pack(">H", binascii.crc_hqx(packet, 0xFFFF)) * crc


class MissionTest(NetworkTest):
    def wheel(self, carriage: Json = None, **keys: Json) -> Json:
        file = yaml.safe_load((WHEEL / "wheel.yaml").read_text(encoding="utf-8"))
        bus = file["buses"][0]
        if carriage:
            del bus["baud"]
        bus |= {"database": str(WHEEL / "wheel.xml"), **(carriage or {}), **keys}
        file["simulation"] = {"dt": 0.1, "stop_time": 3}
        return file

    def endless(self, file: Json) -> Json:
        return file | {"simulation": {"dt": file["simulation"]["dt"]}}


class ModelsPorts(MissionTest):
    def test_on_each_type_of_bus_a_model_takes_commands_and_fills_packets(self) -> None:
        for name, carriage in CARRIAGES.items():
            with self.subTest(name):
                records = self.records_of(self.wheel(carriage), "packets/line")
                commands = [each for each in records if each["direction"] == "telecommand"]
                self.assertEqual([each["data"] for each in commands], [struct.pack(">Bh", 1, 1000).hex()])
                # The wheel gains 1 rpm in each tick from 1.1 s on.
                reports = [each for each in records if each["name"] == "Status"]
                self.assertEqual([each["data"] for each in reports], [status(0, rpm).hex() for rpm in (0, 0, 0, 5, 10, 15)])
                self.assertEqual(reports[-1]["values"], {"line.KIND": 129, "line.MODE": 0, "line.SPEED": 15, "line.SPEED.raw": 60})
                self.assertEqual(reports[-1]["labels"], {"line.MODE": "off"})

    def test_a_command_without_arguments_sets_a_port_or_has_a_reply(self) -> None:
        times = {0: ("SetTorque", {"torque": 0.1}), 1: ("Coast", {}), 2.25: ("GetStatus", {})}
        schedule = [{"at": at, "command": name, "arguments": given} for at, (name, given) in times.items()]
        records = self.records_of(self.wheel(send={}, schedule=schedule), "packets/line")
        self.assertEqual([each["name"] for each in records], ["SetTorque", "Coast", "GetStatus", "Status"])
        self.assertEqual(records[-1]["data"], status(0, 10).hex())
        self.assertAlmostEqual(float(records[-1]["time"]), 2.25 + 5 * 10 / 115200, 6)

    def test_a_value_without_a_model_is_an_in_port_that_takes_a_label(self) -> None:
        file = self.wheel() | {"commands": [{"at": 1, "name": "line.MODE", "value": "running"}]}
        self.assertEqual(self.final_values(file)["line.MODE"], 1)

    def test_a_port_can_give_a_raw_value_and_a_command_can_set_a_value_of_telemetry(self) -> None:
        ports = {"SPEED.raw": SPEED, "SetTorque.torque": TORQUE}
        when = {"SetTorque": {"set": {"line.MODE": "running"}}}
        records = self.records_of(self.wheel(ports=ports, when=when), "packets/line")
        self.assertEqual(records[-1]["data"], status(1, 15 / 4).hex())

    def test_space_packets_get_their_length_sequence_count_and_crc_also_across_can_frames(self) -> None:
        bus = {**CARRIAGES["can"], "database": ATTITUDE, "crc": "appended", "send": {"Housekeeping": 0.4}}
        packets = [bytes.fromhex(each["data"]) for each in self.records_of(scenario(bus), "packets/line")]
        self.assertEqual([struct.unpack_from(">HHH", each) for each in packets], [(100, 0xC000 + n, 41) for n in range(3)])
        self.assertEqual({binascii.crc_hqx(each, 0xFFFF) for each in packets}, {0})

    def test_a_checkpoint_in_mid_packet_goes_on_to_the_same_end_and_the_run_replays(self) -> None:
        file = self.wheel({"type": "serial", "baud": 300})
        straight = self.summary(file, "--record", "run.orr")["digest"]
        self.assertIs(self.orrery("replay", "run.orr", "--json").json["identical"], True)
        daemon = self.daemon(file)
        daemon.call("run_until", time=1.55)
        daemon.call("checkpoint.save", path=str(self.folder / "middle.ckpt"))
        self.assertEqual(self.summary(file, "--restore", "middle.ckpt")["digest"], straight)

    def test_mistakes_name_their_key_and_what_was_meant(self) -> None:
        for keys, expected in [
            ({"ports": {"SPED": SPEED}}, 'did you mean "SPEED"'),
            ({"send": {"Stats": 1}}, 'did you mean "Status"'),
            ({"when": {"Coast": {"send": "GetStatus"}}}, "a reply goes the other way"),
            ({"when": {"Coast": {"set": {SPEED: 0}}}}, "is an OUT port"),
            ({"schedule": [{"at": 1, "command": "SetTorque", "arguments": {"torque": 1}}]}, "0.2"),
            ({"send": {"Status": "100us"}}, "of the line"),
            ({"database": "none.xml"}, "none.xml"),
        ]:
            with self.subTest(keys):
                self.assertIn(expected, self.mistakes(self.wheel(**keys)))
        self.assertIn("give `telemetry`", self.mistakes(self.wheel({"type": "datagram"})))


class Arrivals(MissionTest):
    def receive(self, bus: Json, *packets: bytes) -> Json:
        """The status and the values of a run in which a unit has sent those."""
        daemon = self.daemon(scenario(bus), "--record", "run.orr")
        for packet in packets:
            daemon.call("bus.send", bus="line", data=packet.hex(), address=bus.get("telemetry", 0), **{"from": "unit"})
            daemon.call("step", ticks=10)
        summary = daemon.call("status") | {"parameters": daemon.call("get", names=["*"])}
        self.assertEqual(daemon.stop(), 0)
        self.assertIs(self.orrery("replay", "run.orr", "--json").json["identical"], True)
        return summary

    def test_bad_packets_are_counted_and_shown_and_only_sound_values_are_used(self) -> None:
        damaged = bytearray(housekeeping(0, crc=True))
        damaged[20] ^= 1
        summary = self.receive(
            {**LAN, "database": ATTITUDE, "crc": "appended"},
            housekeeping(1, crc=True),
            housekeeping(2, more=b"xyz", crc=True),
            housekeeping(0, apid=7, crc=True),
            bytes(damaged),
            housekeeping(0, crc=True)[:12],
        )
        outcomes = ["whole", "long", "unknown", "bad_crc", "short"]
        self.assertEqual([each["outcome"] for each in self.records_in("run.orr", "packets/line")], outcomes)
        final = values(summary["parameters"])
        self.assertEqual([final[f"line.packets.{each}"] for each in outcomes], [1] * 5)
        self.assertEqual((final["line.mode"], final["line.has_stars"], final["line.wheel_z"]), (2, True, 8))
        self.assertEqual({kind for kind, _ in warning_counts(summary)}, {"long_packet", "unknown_packet", "bad_crc", "short_packet"})

    def test_on_a_serial_line_decoding_goes_on_after_noise_and_after_half_a_packet(self) -> None:
        bus = {"type": "serial", "baud": 115200, "database": ATTITUDE}
        final = values(self.receive(bus, b"\xff\xff" + housekeeping(1), housekeeping(0)[:3], housekeeping(2))["parameters"])
        self.assertEqual((final["line.mode"], final["line.packets.whole"], final["line.packets.noise"]), (2, 2, 2))

    def test_a_value_beyond_its_limits_warns(self) -> None:
        summary = self.receive({**LAN, "database": str(WHEEL / "wheel.xml")}, status(1, 5000), status(1, -5001))
        self.assertEqual(warning_counts(summary), {("out_of_limits", "line.SPEED"): 1})
        self.assertEqual([each["trouble"] for each in self.records_in("run.orr", "packets/line")], [False, True])

    def test_a_value_at_the_end_of_its_valid_range_does_not_warn(self) -> None:
        text = (WHEEL / "wheel.xml").read_text(encoding="utf-8").replace('"0.25"', '"0.1"')
        self.write("narrow.xml", text.replace("<DefaultAlarm>", '<ValidRange minInclusive="0" maxInclusive="3.3"/><DefaultAlarm>'))
        summary = self.receive({**LAN, "database": "narrow.xml"}, *(struct.pack(">BBh", 129, 1, raw) for raw in (33, 34)))
        self.assertEqual(warning_counts(summary), {("out_of_range", "line.SPEED"): 1})

    def test_texts_and_fixed_lists_have_ports_and_the_stream_has_the_rest(self) -> None:
        self.write("mixed.xml", MIXED)
        self.receive({**LAN, "database": "mixed.xml"}, b"\x03v1\0\0\xbe\xef\x01\x02\x07\x08\x09")
        (record,) = self.records_in("run.orr", "packets/line")
        self.assertEqual(record["values"], {"line.Mixed.errors": 3, "line.tag": "v1", "line.pair[0]": 1, "line.pair[1]": 2})
        self.assertEqual(record["items"], {"dump": "beef", "word": [7, 8, 9]})


class ByName(MissionTest):
    def test_the_command_line_lists_and_sends_and_refuses_what_the_database_does(self) -> None:
        daemon = self.daemon(self.endless(self.wheel(schedule=[])))
        self.assertRegex(daemon.verb("packet", "list").stdout, r"SetTorque.*\n +torque +a number in Nm, -0.2 to 0.2")
        self.assertEqual(daemon.verb("packet", "command", "SetTorque", "torque=-0.05", "--json").json["hex"], "01fe0c")
        for arguments, expected in [
            (["SetTork"], 'SetTorque, Coast'),
            (["SetTorque"], "torque"),
            (["SetTorque", "torque=0.3"], "0.2"),
            (["SetTorque", "0.1"], "NAME=VALUE"),
        ]:
            self.assertIn(expected, daemon.verb("packet", "command", *arguments, status=2).stderr)
        daemon.call("run_until", time=0.2)
        self.assertEqual(daemon.call("peek", name=TORQUE)["value"], -0.05)

    def test_a_check_does_not_pass_on_a_packet_from_before_the_telecommand_has_arrived(self) -> None:
        push = 'await sim.wait(1); await sim.command("SetTorque", {torque: 0.1});'
        watch = 'const packets = await sim.stream("packets/LINK");'
        bodies = {
            push + 'await sim.expect("LINK.SPEED", {equals: 0, within: "10s"});': "FAIL",
            push + 'await sim.expect("LINK.SPEED", {above: 1, within: "10s"});': "PASS",
            push + f'await sim.expect("{SPEED}", {{equals: 0, within: "10s"}});': "FAIL",
            'await sim.expect("LINK.MODE", {equals: "off", within: "10s"});': "PASS",
            'await sim.command("SetTorque", {torque: 1});': "ERROR",
            watch + push + 'await packets.expect({values: {"LINK.SPEED": 0}}, {within: "10s"});': "FAIL",
            watch + push + 'await packets.expect({name: "SetTorque"}, {within: "10s"});': "PASS",
            watch + 'await packets.expectNone({name: "Stats"}, {during: "10s"});': "ERROR",
        }
        slow = self.endless(self.wheel({"type": "serial", "baud": 300}, schedule=[]))
        far = self.endless(self.wheel(schedule=[]))
        far["ground"] = {"bus": "line", "delay": 2, "database": far["buses"][0]["database"], "periods": {"Status": 0.5}}
        for link, file in {"line": slow, "ground": far}.items():
            with self.subTest(link):
                verdicts = self.verdicts(file, [body.replace("LINK", link) for body in bodies])
                self.assertEqual(verdicts, list(bodies.values()))

    def test_a_check_passes_on_the_answer_to_a_request_and_not_on_an_earlier_one(self) -> None:
        spin = 'await sim.command("SetTorque", {torque: 0.1}); await sim.wait(1);'
        turning = 'await sim.expect("line.SPEED", {above: 5, within: "500ms"});'
        bodies = {
            spin + 'await sim.command("GetStatus");' + turning: "PASS",
            spin + 'await sim.call("line.Status.send");' + turning: "PASS",
            spin + 'await sim.command("GetStatus"); await sim.wait(0.1); await sim.command("Coast");' + turning: "FAIL",
        }
        for name, carriage in CARRIAGES.items():
            with self.subTest(name):
                file = self.endless(self.wheel(carriage, send={"Status": None}, schedule=[]))
                self.assertEqual(self.verdicts(file, list(bodies)), list(bodies.values()))

    def test_a_check_waits_for_a_telecommand_that_a_fault_makes_late(self) -> None:
        late = 'await sim.wait(1); await sim.fault("line.host", "late", {value: "3s"}); await sim.command("SetTorque", {torque: 0.1});'
        bodies = [late + 'await sim.expect("line.SPEED", {%s, within: "10s"});' % each for each in ("equals: 0", "above: 1")]
        self.assertEqual(self.verdicts(self.endless(self.wheel(LAN, schedule=[])), bodies), ["FAIL", "PASS"])

    def test_the_demo_is_judged_by_what_has_come_back_over_its_link(self) -> None:
        illegal = "await sim.wait(8); await sim.send(99, 1);"
        refusal = "sim.telemetry.expectNone({service: 1, subtype: 2}, {during: 0.5});"
        mode = 'await sim.wait(8); await sim.setOnBoard("dhs.obc.mode_cmd", "detumble");'
        label = 'sim.telemetry.expect({labels: {"dhs.obc.mode": "%s"}}, {within: 20});'
        bodies = [f"{illegal} await {refusal}", f"{mode} await {label % 'idle'}", f"{mode} await {label % 'detumble'}"]
        verdicts = self.verdicts(ROOT / "config/scenarios/demo.yaml", bodies, "--set", "ground={delay: 1.3s}")
        self.assertEqual(verdicts, ["FAIL", "FAIL", "PASS"])

    def test_no_check_passes_on_an_integer_that_is_invalid_or_too_large_or_too_old(self) -> None:
        self.write("odd.xml", ODD)
        file = self.endless(scenario({**LAN, "database": "odd.xml", "periods": {"Slow": 60}}))

        def after(*packets: str) -> str:
            send = 'await sim.sendOnBus("line", "%s", {address: 1235, from: "unit"}); await sim.wait(0.1);'
            return "".join(send % each for each in packets)

        good, invalid, large = "0101" + "00" * 7 + "07", "0100" + "00" * 7 + "07", "0101" + "ff" * 8
        bodies = {
            after(good) + 'await sim.expect("line.count", {equals: 7}); await sim.expect("line.ok", {equals: "YES"});': "PASS",
            after(good, invalid) + 'await sim.expect("line.count", {equals: 7});': "FAIL",
            after(good, large) + 'await sim.expect("line.count", {above: 0});': "FAIL",
            after(good) + 'await sim.expect("line.kind", {equals: 1, during: 30});': "FAIL",
        }
        self.assertEqual(self.verdicts(file, list(bodies), "--record-all"), list(bodies.values()))
        self.assertIs(self.orrery("replay", "out/cases/01/run.orr", "--json").json["identical"], True)


class RealUnit(MissionTest):
    def test_a_real_unit_gets_the_telecommands_and_its_packets_are_decoded(self) -> None:
        unit = self.terminal()
        daemon = self.running(on_the_rack(self.wheel(schedule=[]), device=str(unit.link)))
        daemon.call("packets.command", name="SetTorque", arguments={"torque": 0.2})
        self.assertEqual(unit.read(3), struct.pack(">Bh", 1, 2000))
        unit.write(status(1, -12.5))
        wait_until(lambda: daemon.client.value("line.SPEED") == -12.5)
        self.assertFalse(unit.has_bytes())  # The model's packets stay off the line.
        self.stop_and_replay(daemon)

    def test_a_real_computer_commands_the_model_and_gets_its_reply(self) -> None:
        computer = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        computer.settimeout(PATIENCE)
        port = free_port(socket.SOCK_DGRAM)
        desk = self.wheel({"type": "datagram", "telecommands": port, "telemetry": port}, send={}, schedule=[])
        daemon = self.running(on_the_rack(desk, listen=port, real="host"))
        computer.sendto(b"\x03", ("127.0.0.1", port))
        self.assertEqual(computer.recv(100), status(0, 0))
        self.assertIn("the host is real", daemon.call("packets.command", name="Coast")["lost"])
        self.stop_and_replay(daemon)
