"""`orrery xtce`. What it writes is read again, and has to mean what its source means."""

import json
import os
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path

from harness import ROOT, Json, SystemTest, Word, wheel

DEMO = ROOT / "config/scenarios/demo.yaml"
DATA = Path(os.environ.get("ORRERY_TEST_DATA", "/nonexistent"))
XTCE = "{http://www.omg.org/spec/XTCE/20180204}"


def space_system(types: str, parameters: dict[str, str], containers: str, commands: str = "") -> str:
    declared = "".join(
        f'<Parameter name="{name}" parameterTypeRef="{kind}"/>' for name, kind in parameters.items()
    )
    return f"""<SpaceSystem name="My sat"><TelemetryMetaData>
        <ParameterTypeSet>
          <IntegerParameterType name="u8"><IntegerDataEncoding/></IntegerParameterType>{types}
        </ParameterTypeSet>
        <ParameterSet>{declared}</ParameterSet><ContainerSet>{containers}</ContainerSet>
        </TelemetryMetaData><CommandMetaData>{commands}</CommandMetaData></SpaceSystem>"""


def container(*entries: str) -> str:
    """An entry is a parameter's name, or XML."""
    listed = "".join(
        each if "<" in each else f'<ParameterRefEntry parameterRef="{each}"/>' for each in entries
    )
    return f'<SequenceContainer name="P"><EntryList>{listed}</EntryList></SequenceContainer>'


class ExportTest(SystemTest):
    def export(self, source: Word, *options: Word) -> Json:
        """Writes out.xml, and returns the report."""
        return self.orrery("xtce", source, "out.xml", "--overwrite", "--json", *options).json

    def decode(self, packets: bytes, database: Word = "out.xml", *options: Word) -> list[Json]:
        file = self.write("packets.bin", packets)
        decoded = self.orrery("decode", file, "--database", database, "--json", *options)
        return decoded.json["messages"]

    def encode(self, command: str, *arguments: str, database: Word = "out.xml") -> str:
        return self.orrery("encode", command, *arguments, "--database", database, "--json").json[
            "packet"
        ]

    def own_names(self) -> dict[str, str]:
        """The source's name of all that the export has renamed."""
        return {
            each.attrib["name"]: alias.attrib["alias"]
            for each in ET.parse(self.folder / "out.xml").iter()
            for alias in each.findall(f"{XTCE}AliasSet/{XTCE}Alias")
        }


class Demo(ExportTest):
    def test_its_packets_decode_to_what_its_stream_says_and_its_commands_are_obeyed(self) -> None:
        milli = {"type": "polynomial", "coefficients": [0, 0.001]}
        target = {"dhs.obc.target_x": {"raw_type": "int12", "calibration": milli}}
        mission = f"--set=srdb.mission={self.write('mission.yaml', {'parameters': target})}"
        self.assertEqual(self.export(DEMO, mission)["warnings"], [])
        daemon = self.daemon(DEMO, mission)
        daemon.call("run_until", time=3)
        daemon.call("packets.subscribe")
        for command in [
            "dhs_obc_mode_cmd value=detumble",
            "dhs_obc_target_x value=-0.25",
            "aocs_rw_x_torque_cmd value=0.125 ack=0",
            "report_parameters parameters=dhs.obc.target_x,dhs.obc.mode,aocs.rw_x.torque_cmd",
            "report_housekeeping_once structures=1,5",
            "are_you_alive ack=0",
        ]:
            daemon.call("packets.raw", hex=self.encode(*command.split()))
            daemon.call("step", ticks=3)
        heard = [daemon.client.notification()["params"]]
        while heard[-1]["name"] != "alive":
            heard.append(daemon.client.notification()["params"])
        (report,) = (each["fields"] for each in heard if each["name"] == "parameters")
        self.assertEqual(
            report, {"dhs.obc.target_x": -0.25, "dhs.obc.mode": 1, "aocs.rw_x.torque_cmd": 0.125}
        )

        decoded = self.decode(b"".join(bytes.fromhex(each["hex"]) for each in heard))
        self.assertEqual([each["outcome"] for each in decoded], ["whole"] * len(heard))
        self.assertLessEqual(
            {"accepted", "not_started", "mode_changed", "housekeeping_1", "parameters", "alive"},
            {each["name"] for each in decoded},
        )
        start_of_2026 = (2399 * 7 + 4) * 86400 + 18
        for packet, message in zip(heard, decoded):
            values = message["values"]
            self.assertAlmostEqual(values["gps_time"] - start_of_2026, float(packet["time"]), 4)
            header = {key: packet[key] for key in ("apid", "sequence", "service", "subtype")}
            for name, value in (header | packet["fields"] | packet["labels"]).items():
                self.assertIn(values[name.replace(".", "_")], [value, [value]], name)

    def test_a_scenario_without_a_database_and_a_file_that_exists_are_refused(self) -> None:
        refused = self.orrery("xtce", self.scenario_file(wheel()), "out.xml", status=None)
        self.assertIn("equipment of the models obc and ttc", refused.stderr)
        self.assertFalse((self.folder / "out.xml").exists())
        self.write("out.xml", "mine")
        self.assertIn("--overwrite", self.orrery("xtce", DEMO, "out.xml", status=2).stderr)

    def test_a_bus_is_exported_and_no_file_that_the_export_is_made_from_is_replaced(self) -> None:
        text = space_system("", {"a": "u8"}, container("a"))
        self.write("own.xml", text)
        bus = {"id": "line", "type": "serial", "baud": 9600, "database": "own.xml"}
        file = self.scenario_file(wheel(buses=[bus, bus | {"id": "other"}]))
        self.assertEqual(self.export(file, "--link", "line")["parameters"], 1)
        for arguments in ([file, "own.xml", "--link=line"], [file, file], ["own.xml", "own.xml"]):
            refused = self.orrery("xtce", *arguments, "--overwrite", status=2)
            self.assertIn("which it is made from", refused.stderr)
        self.assertEqual((self.folder / "own.xml").read_text(), text)

    def test_a_float_takes_a_label_or_any_number_by_its_telecommand(self) -> None:
        name = "aocs.rw_x.torque_cmd"
        srdb = self.write("srdb.yaml", f"parameters: {{{name}: {{labels: {{0: zero}}}}}}")
        daemon = self.daemon(DEMO, f"--set=srdb.mission={srdb}")
        for value, bits in [("zero", "0" * 16), ("0.125", "3fc" + "0" * 13)]:
            sent = daemon.call("packets.command", name=name, arguments={"value": value})
            self.assertEqual(sent["hex"][-20:-4], bits)


class Limits(ExportTest):
    def test_names_become_legal_and_stay_different(self) -> None:
        names = ["a.b", "a b", "a_b", "a_b_2"]
        source = space_system("", dict.fromkeys(names, "u8"), container(*names))
        self.export(self.write("in.xml", source))
        (packet,) = self.decode(b"\1\2\3\4")
        self.assertEqual(packet["values"], {"a_b_3": 1, "a_b_4": 2, "a_b": 3, "a_b_2": 4})
        self.assertEqual(self.own_names(), {"a_b_3": "a.b", "a_b_4": "a b"})

    def test_what_yamcs_would_refuse_or_misread_is_rewritten_or_named(self) -> None:
        types = """
            <IntegerParameterType name="bcd"><IntegerDataEncoding encoding="packedBCD"/>
            </IntegerParameterType>
            <FloatParameterType name="steps"><IntegerDataEncoding><DefaultCalibrator>
              <SplineCalibrator order="0"><SplinePoint raw="0" calibrated="5"/>
              <SplinePoint raw="10" calibrated="7"/></SplineCalibrator>
            </DefaultCalibrator></IntegerDataEncoding></FloatParameterType>"""
        spaced = """<ParameterRefEntry parameterRef="sample"><RepeatEntry>
            <Count><FixedValue>2</FixedValue></Count><Offset><FixedValue>8</FixedValue></Offset>
            </RepeatEntry></ParameterRefEntry>"""
        moved = """<ParameterRefEntry parameterRef="moved"><LocationInContainerInBits><DynamicValue>
            <ParameterInstanceRef parameterRef="sample"/></DynamicValue></LocationInContainerInBits>
            </ParameterRefEntry>"""
        parameters = {"day": "bcd", "level": "steps", "sample": "u8", "moved": "u8", "last": "u8"}
        source = space_system(types, parameters, container("day", "level", spaced, moved, "last"))
        first, second = self.export(self.write("in.xml", source))["warnings"]
        self.assertRegex(first, r'in.xml:\d+:\d+: "day_bits" has no calibration: Yamcs has neither')
        self.assertRegex(second, r'in.xml:\d+:\d+: the container "P" ends before "moved"')
        (packet,) = self.decode(bytes([0x31, 9, 1, 0xFF, 2]))
        self.assertEqual(packet["values"], {"day_bits": 0x31, "level": 5, "sample": [1, 2]})
        self.assertNotRegex((self.folder / "out.xml").read_text(), 'BCD|<Offset|order="0"')

    def test_an_arguments_calibrator_is_written_the_way_that_yamcs_applies_it(self) -> None:
        command = """<ArgumentTypeSet><FloatArgumentType name="volts"><IntegerDataEncoding>
            <DefaultCalibrator><PolynomialCalibrator><Term exponent="0" coefficient="10"/>
            <Term exponent="1" coefficient="0.5"/></PolynomialCalibrator></DefaultCalibrator>
            </IntegerDataEncoding></FloatArgumentType></ArgumentTypeSet>
            <MetaCommandSet><MetaCommand name="Set"><ArgumentList>
            <Argument name="u" argumentTypeRef="volts"/></ArgumentList><CommandContainer name="Set">
            <EntryList><ArgumentRefEntry argumentRef="u"/></EntryList></CommandContainer>
            </MetaCommand></MetaCommandSet>"""
        self.export(self.write("in.xml", space_system("", {"a": "u8"}, container("a"), command)))
        written = ET.parse(self.folder / "out.xml")
        self.assertEqual([float(each.attrib["coefficient"]) for each in written.iter(f"{XTCE}Term")], [-20, 2])
        (valid,) = written.iter(f"{XTCE}ValidRange")
        self.assertEqual([float(end) for end in valid.attrib.values()], [10, 137.5])
        self.assertEqual(self.encode("Set", "u=18"), "10")


@unittest.skipUnless(DATA.is_dir(), "needs the databases in ORRERY_TEST_DATA")
class RoundTrip(ExportTest):
    def expected(self, folder: str, file: str = "expected.json") -> Json:
        return json.loads((DATA / folder / file).read_text())

    def assert_decodes_alike(self, source: Path, packets: bytes, *options: Word, lost: str = "") -> None:
        """The export may have more values: a MIB does not show those that tell packets apart."""
        names = self.own_names()
        before = self.decode(packets, source, *options)
        after = self.decode(packets, "out.xml", *(str(each).split("/")[-1] for each in options))
        if lost:  # Its bytes are left over, and taken for another packet.
            after = after[: len(before)]
        self.assertEqual(len(after), len(before))
        self.assertTrue(any(each["values"] for each in before))
        for old, new in zip(before, after):
            self.assertEqual(names.get(new["name"], new["name"]), old["name"])
            for key in ("raw", "values", "limits"):
                renamed = {names.get(name, name): value for name, value in new.get(key, {}).items()}
                for name, value in old.get(key, {}).items():
                    if isinstance(value, float):
                        self.assertAlmostEqual(renamed[name], value, delta=abs(value) * 1e-12)
                    elif name != lost and value is not None:
                        self.assertEqual(renamed[name], value, name)

    def test_flight_files_decode_alike(self) -> None:
        for folder, file in [
            ("xtce-jpss", "expected.json"),
            ("xtce-jpss", "expected-contrived.json"),
            ("xtce-idex", "expected.json"),
            ("xtce-imap-hit", "expected.json"),
            ("xtce-imap-swe", "expected.json"),
        ]:
            with self.subTest(folder):
                expected = self.expected(folder, file)
                source = DATA / folder / expected["database"]
                self.assertEqual(self.export(source)["warnings"], [])
                packets = (DATA / folder / expected["file"]).read_bytes()[:30_000]
                self.assert_decodes_alike(source, packets, "--skip", expected["bytes_before_each_packet"])

    def test_bogussat_decodes_alike_but_for_what_lies_at_the_end(self) -> None:
        folder = DATA / "xtce-bogussat"
        warnings = self.export(folder / "BogusSAT-2.xml")["warnings"]
        self.assertTrue(any('lacks "Table_CRC_Value"' in each for each in warnings))
        for file, case in self.expected("xtce-bogussat")["cases"].items():
            with self.subTest(file):
                self.assert_decodes_alike(
                    folder / "BogusSAT-2.xml",
                    (folder / file).read_bytes(),
                    "--root",
                    case["container"],
                    lost="Table_CRC_Value",
                )

    def test_made_databases_decode_and_encode_alike(self) -> None:
        for source in (DATA / "xtce-made/wheel.xml", DATA / "mib-made", DATA / "mib-spacepy"):
            with self.subTest(source.name):
                expected = self.expected(source.relative_to(DATA).parts[0])
                self.export(source)
                packets = b"".join(bytes.fromhex(each["hex"]) for each in expected["telemetry"])
                self.assert_decodes_alike(source, packets)
                for each in expected.get("telecommands", []):
                    if "hex" in each:
                        self.assert_encodes_alike(source, each["command"], each["arguments"])

    def assert_encodes_alike(self, source: Path, command: str, arguments: Json) -> None:
        """Lists that are repeated together become the members of `items`."""
        before, after = [], []
        for name, value in arguments.items():
            is_list = isinstance(value, list)
            before.append(f"{name}={','.join(map(str, value)) if is_list else value}")
            after.append(("items." if is_list else "") + before[-1])
        self.assertEqual(self.encode(command, *after), self.encode(command, *before, database=source))

    def test_a_file_without_encodings_is_not_given_any(self) -> None:
        report = self.export(DATA / "xtce-opensvf/opensvf.xml")
        self.assertEqual(report["parameters"], 0)
        self.assertTrue(any("give it a data encoding" in each for each in report["warnings"]))
