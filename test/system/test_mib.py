"""The SCOS-2000 MIB, through `orrery decode` and `orrery encode`."""

import math
import struct
from pathlib import Path

from harness import Json, parse_json
from mib_harness import DATA, HEADER, MibTest, needs_mibs, report, request, space_packet

FIXED = "3|25|101|0|0|1|||-1|9|||Y|1"
VARIABLE = "3|25|101|0|0|1|||7|9|||Y|1"


def flaws(told: Json) -> dict[str, str]:
    """By table and line."""
    return {f"{Path(each['file']).stem}:{each['line']}": each["message"] for each in told["warnings"] if each["line"]}


@needs_mibs
class StoredAnswers(MibTest):
    def test_telemetry_is_decoded_as_yamcs_does(self) -> None:
        folder = DATA / "mib-made"
        cases = parse_json((folder / "expected.json").read_bytes())["telemetry"]
        told = self.decode(bytes.fromhex("".join(case["hex"] for case in cases)), "--json", database=folder).json
        self.assertEqual(flaws(told), {})
        for case, item in zip(cases, told["messages"], strict=True):
            self.assertEqual(item["name"], case["packet"])
            if "CURR" in case:
                self.assertEqual(item["raw"].pop("CURR"), case["CURR"]["PLF_LGOCC read as start to start"])
            self.assertEqual(set(item["raw"]), {name for name, _, _ in case["values"]})
            for name, raw, value in case["values"]:
                found = [part[name].pop(0) if isinstance(part[name], list) else part[name] for part in (item["raw"], item["values"])]
                self.assertEqual(found[0], raw)
                if isinstance(value, float):
                    self.assertAlmostEqual(found[1], value, delta=1e-6 * abs(value))
                else:
                    self.assertEqual(repr(found[1]), repr(value))

    def test_commands_are_encoded_as_yamcs_does(self) -> None:
        folder = DATA / "mib-made"
        for case in parse_json((folder / "expected.json").read_bytes())["telecommands"]:
            lists = {name: given if isinstance(given, list) else [given] for name, given in case["arguments"].items()}
            words = [f"{name}={each}" for name, given in lists.items() for each in given]
            self.assertEqual(self.encode(case["command"], *words, "--json", database=folder).json["hex"], case["hex"])

    def test_the_packets_of_spacepylibrary_are_decoded(self) -> None:
        folder = DATA / "mib-spacepy"
        names = dict(line.split("\t")[:2] for line in (folder / "tpcf.dat").read_text("ascii").splitlines())
        cases = parse_json((folder / "expected.json").read_bytes())["telemetry"]
        for case, item in zip(cases, self.items(bytes.fromhex("".join(case["hex"] for case in cases)), database=folder), strict=True):
            self.assertEqual(item["name"], names[str(case["spid"])])
            self.assertEqual({name: value for name, value in item["values"].items() if value}, case["values"])
        self.assertIn('CCF_PKTID "STDXPUSS" is not in pcdf.dat', self.encode("TESTCMD", database=folder, status=2).stderr)


class Telemetry(MibTest):
    def values(self, *data: bytes) -> list[Json]:
        return [each["values"] for each in self.items(b"".join(map(report, data)))]

    def test_each_type_has_its_size_and_its_meaning(self) -> None:
        types: list[tuple[int, int, str, Json]] = [
            (2, 8, "81", 129),
            (3, 13, "010203", 0x010203),
            (3, 15, "010203040506", 0x010203040506),
            (4, 16, "8000000000000001", 1 - 2**63),
            (5, 2, struct.pack(">d", 6.02e23).hex(), 6.02e23),
            (5, 3, "50000004", 10),  # The examples of MIL-STD-1750A.
            (5, 4, "a00000ff0000", -0.375),
            (6, 16, "8001", 0x8001),
            (7, 0, "02beef", "beef"),
            (8, 0, "026f6b", "ok"),
            (9, 1, "0002000005dc", 2 * 86400 + 1.5),
            (9, 2, "0002000005dc0000", 2 * 86400 + 1.5),
            (9, 17, "2a3b4c5d8000", 0x2A3B4C5D + 0.5),
            (9, 30, "0000000a0003d090", 10.25),
            (10, 8, "fffec0", -1.25),
        ]
        self.mib(
            pid=VARIABLE,
            pcf="\n".join(f"T{ptc}_{pfc}||||{ptc}|{pfc}" for ptc, pfc, _, _ in types) + "\nLITTLE||||4|12" + "|" * 17 + "L",
            vpd="\n".join(f"7|{index}|T{ptc}_{pfc}" for index, (ptc, pfc, _, _) in enumerate(types)) + "\n7|99|LITTLE",
        )
        (found,) = self.values(bytes.fromhex("".join(each[2] for each in types)) + struct.pack("<h", -2))
        self.assertEqual(found, {f"T{ptc}_{pfc}": value for ptc, pfc, _, value in types} | {"LITTLE": -2})

    def test_a_packet_is_found_by_its_apid_its_service_and_its_keys(self) -> None:
        self.mib(
            pic="5|1|9|8|10|4\n5|1|10|8|-1|0|102",
            pid="""
                5|1|101|1|2|1|||-1|9|||N
                5|1|101|1|2|2
                5|1|101|1|3|3
                5|1|102|48|0|4
                0|0|101|0|0|5
                9|2|0|0|0|6|||-1|6
                5|1|101|7|0|7
                5|1|101|7|0|8
                5|2|101|1|0|9""",
            tpcf="2|EVENT\n3|EVENT",
        )
        packets = {
            report(b"\x01\x20", (5, 1)): "EVENT",
            report(b"\x01\x30", (5, 1)): "EVENT_3",
            report(b"\x01\x30", (5, 1), apid=102): "SPID_4",
            space_packet(101, b"\x20\x05\x01\x01\x20"): "SPID_5",
            space_packet(0, b"\x01"): "SPID_6",
            report(b"\x07\x00", (5, 1)): None,
            report(b"\x01\x00", (5, 2)): None,
        }
        told = self.decode(b"".join(packets), "--json").json
        self.assertEqual([each["name"] for each in told["messages"]], list(packets.values()))
        self.assertEqual(list(flaws(told)), ["pid:8", "pid:9"])

    def test_a_packet_that_is_sent_has_its_keys(self) -> None:
        self.mib(
            pic="3|25|9|8|-1|0",
            pid="3|25|101|7|0|1|||-1|9|||Y|1",
            pcf="SID||||3|4\nA||||3|12\nID||||3|12",
            plf="ID|1|0|0\nSID|1|9|0\nA|1|10|0",
        )
        self.assertEqual(self.packet("SPID_1", "A=258", "ID=0", "--telemetry"), report(b"\x07\x01\x02"))

    def test_groups_nest_and_may_be_fixed_padded_or_shifted(self) -> None:
        self.mib(
            pid=VARIABLE,
            pcf="N||||3|4\nM||||3|4\nX||||3|4\nDUMMY||||3|4\nPADDED||||2|4|8\nLAST||||3|4",
            vpd="7|1|N|2\n7|2|M|1\n7|3|X\n7|4|DUMMY|1|2\n7|5|PADDED\n7|6|LAST" + "|" * 11 + "8",
        )
        self.assertEqual(
            self.values(bytes([2, 1, 10, 2, 11, 12, 0xF1, 0xF2, 0xFF, 9])),
            [{"N": 2, "M": [1, 2], "X": [10, 11, 12], "PADDED": [1, 2], "LAST": 9}],
        )

    def test_a_curve_ends_at_its_points_unless_it_may_go_on(self) -> None:
        self.mib(
            pid=FIXED,
            pcf="ENDS||||3|4||||N|R|HEX\nGOES||||3|4||||N|R|OCT\nOLD||||3|4||||N|R|HEX|P\nLOG||||3|4||||N|R|LOG",
            plf="ENDS|1|9|0\nGOES|1|9|0\nOLD|1|9|0\nLOG|1|9|0",
            caf="HEX||R|U|H||2\nOCT||R|U|O||2|P",
            cap="HEX|10|8\nHEX|0|0\nOCT|0|0\nOCT|10|2",
            lgf="LOG||1|2",
        )
        inside, beyond = self.values(b"\x04", b"\x20")
        self.assertAlmostEqual(inside.pop("LOG"), 1 / (1 + 2 * math.log(4)))
        self.assertEqual(inside, {"ENDS": 2, "GOES": 1, "OLD": 2})
        self.assertEqual([beyond[name] for name in inside], [None, 8, 16])

    def test_another_parameter_chooses_a_calibration_or_makes_a_value_valid(self) -> None:
        self.mib(
            pid=FIXED,
            pcf="X||||3|4\nY||||3|4||GAIN||||||||||2\nGAIN||||3|4",
            plf="X|1|9|0\nY|1|9|0\nGAIN|1|10|0",
            cur="X|1|GAIN|1|TWICE\nX|2|GAIN|2|TEN",
            mcf="TWICE||0|2\nTEN||0|10",
        )
        found = self.values(b"\x03\x01", b"\x03\x02", b"\x03\x03")
        self.assertEqual([(each["X"], each["Y"]) for each in found], [(6, None), (30, 3), (None, None)])

    def test_limits_are_soft_hard_or_expected_states(self) -> None:
        self.mib(
            pid=FIXED,
            pcf="T||||3|4\nMODE||||3|4||||S|R|MODES",
            plf="T|1|9|0\nMODE|1|10|0",
            txf="MODES",
            txp="MODES|0|0|OFF\nMODES|1|2|ON\nMODES|4|4|TEST",
            ocf="T|1|2|U|I\nMODE|1|2|C|A",
            ocp="T|1|S|10|20|MODE|1\nT|2|H|5|50|MODE|1\nMODE|1|H|ON\nMODE|2|H|TEST",
        )
        cases = {
            (20, 1): {},
            (21, 1): {"T": "warning"},
            (4, 1): {"T": "critical"},
            (4, 2): {},
            (4, 4): {},
            (4, 0): {"MODE": "critical"},
            (4, 3): {"MODE": "critical"},
        }
        found = self.items(b"".join(report(bytes(case)) for case in cases))
        self.assertEqual([each["limits"] for each in found], list(cases.values()))

    def test_a_flaw_has_its_line_and_spoils_only_what_depends_on_it(self) -> None:
        self.mib(
            pid=FIXED + "\n6|6|101|0|0|2|||7|9|||Y|1",
            pcf="GOOD||||3|4\nODD||||3|17\nSUM||||3|4||||N|D\nBARE||||3|4||||N|R|GONE\nSLOT||||11|0|8\nANY||||11|0",
            plf="GOOD|1|9|0\nODD|1|9|0\nBARE|1|10|0\nGONE|1|9|0\nGOOD|11|9|0",
            vpd="7|1|SLOT\n7|2|GOOD\n7|3|ANY\n7|4|BARE",
        )
        told = self.decode(report(b"\x01\x02") + report(b"\x01\x02\x03\x04", (6, 6)), "--json").json
        self.assertEqual(
            [(each["outcome"], each["raw"], each["values"]) for each in told["messages"]],
            [
                ("whole", {"GOOD": 1, "BARE": 2}, {"GOOD": 1, "BARE": None}),
                ("unsupported", {"SLOT": 1, "GOOD": 2}, {"SLOT": None, "GOOD": 2}),
            ],
        )
        self.assertEqual(list(flaws(told)), ["pcf:2", "pcf:3", "pcf:4", "pcf:5", "pcf:6", "plf:4", "plf:5"])
        self.assertEqual(flaws(told)["pcf:3"], 'PCF_NAME "SUM" is a synthetic parameter, which is not supported')

    def test_tables_read_the_same_in_each_form_that_people_save(self) -> None:
        self.mib(pid=FIXED, plf="T|1|9|0")
        clean = "T\tHot\t\t°C\t3\t4\n"
        untidy = "PCF_NAME\tPCF_DESCR\r\n# A comment\r\n\r\n\t\t\r\n" + clean.replace("\t3", "\t 3 ").replace("\n", "\t" * 40 + "\r\n")
        for form in clean.encode(), clean[:-1].encode("cp1252"), untidy.encode("utf-8-sig"), untidy.encode("utf-16"):
            self.write("mib/PCF.DAT", form)
            done = self.decode(report(b"\x07"))
            self.assertEqual((done.stdout.splitlines()[0].split()[2:], done.stderr), (["T", "=", "7", "°C"], ""))

    def test_what_is_no_mib_or_is_too_large_is_refused(self) -> None:
        self.mib(pcf="T||||3|4")
        self.assertIn("expected a MIB", self.decode(b"", status=2).stderr)
        self.mib(pid="3,25,101,0,0,1")
        self.assertIn("pid.dat:1: expected tabs between the cells", self.decode(b"", status=2).stderr)
        self.write("mib/pid.dat", "\n" * 5_000_001)
        self.assertIn("at most 5000000 lines", self.decode(b"", status=2).stderr)


class Commands(MibTest):
    def command(self, cdf: str, **tables: str) -> None:
        self.mib(pcdf=HEADER, ccf="GO|||||PUS|8|1|101|||||||||||9", cdf=cdf, **tables)

    def test_values_are_raw_engineering_or_inherited_and_have_a_radix(self) -> None:
        self.command(
            """
            GO|E||8|56|0|HEX|R|20
            GO|A||16|0|0||R|BEEF
            GO|F||8|16|0|HEX|D
            GO|F||8|24|0|MODE|E|ON
            GO|E||8|32|0|AMPS|E|1.5
            GO|E||8|40|0|AMPS|R|7
            GO|F||8|48|0|WHICH|R|TEMP
            GO|F||24|64|0|WORD|R|ab
            GO|E||16|88|0|WAIT|R|-000.00.01.00.5""",
            cpc="HEX||3|4||H||||||R|1F\nMODE||2|8||||T|||MODES\nAMPS||3|4||||C||AMPS\nWHICH||3|4||||P\nWORD||8|3\nWAIT||10|4",
            pcf="TEMP||77||3|4",
            paf="MODES",
            pas="MODES|OFF|0\nMODES|ON|5",
            cca="AMPS||R|U|H",
            ccs="AMPS|0|0\nAMPS|2|C8",
        )
        self.assertEqual(self.packet("GO"), request(bytes([0xBE, 0xEF, 0x1F, 5, 150, 7, 77, 0x20]) + b"ab\0" + struct.pack(">h", -15488)))
        self.assertEqual(self.packet("GO", "AMPS.raw=1", "AMPS_1=2")[15:17], bytes([1, 200]))
        self.assertIn("AMPS", self.encode("GO", "AMPS=2.1", status=2).stderr)

    def test_a_group_is_counted_by_an_argument_or_by_a_fixed_value(self) -> None:
        self.command(
            "GO|E||8|0|2|N|R|1\nGO|A||8|8|0||R|FF\nGO|E||8|16|0|X\nGO|F||8|24|1|N|R|2\nGO|E||8|32|0|Y\nGO|E||0|40|0|DATA|||||2",
            cpc="N||3|4\nX||3|4\nY||3|4\nDATA||7|0",
        )
        self.assertEqual(self.packet("GO", "X=1,2", "Y=3,4", "DATA=abcd"), request(bytes([2, 255, 1, 255, 2, 2, 3, 4, 0, 2, 0xAB, 0xCD])))
        self.assertIn("Y", self.encode("GO", "X=1", "Y=3", "DATA=", status=2).stderr)

    def test_a_value_outside_all_ranges_is_refused(self) -> None:
        self.command(
            "GO|E||8|0|0|X\nGO|E||8|8|0|MODE|E|LOW",
            cpc="X||3|4||||N|X\nMODE||2|8||||T|MODE||MODES",
            prf="X||R|U|H\nMODE||E|A",
            prv="X|10|1F\nX|40\nMODE|LOW|HIGH",
            paf="MODES",
            pas="MODES|OFF|0\nMODES|LOW|1\nMODES|HIGH|2",
        )
        for words, status in [("X=16", 0), ("X=64 MODE=HIGH", 0), ("X=15", 2), ("X=32", 2), ("X=16 MODE=OFF", 2)]:
            with self.subTest(words):
                self.encode("GO", *words.split(), status=status)

    def test_a_command_with_a_flaw_is_refused_and_the_others_are_sent(self) -> None:
        broken = {
            "GONE": ("E||8|0|0|NONE", 'cdf.dat:1: CDF_PNAME "NONE" is not in cpc.dat'),
            "WIDE": ("A||4|0|0||R|1F", 'cdf.dat:2: CDF_VALUE "1F" is no hexadecimal number of 4 bits'),
            "BARE": ("F||8|0|0|X", "is fixed, but has no value"),
            "MUCH": ("F||8|0|0|X|R|256", "has a value that does not fit"),
            "SIZE": ("E||16|0|0|X", "is not the 8 bits of X"),
            "OPEN": ("E||8|0|1|X", "is more than the 0 rows that follow"),
        }
        self.mib(
            pcdf=HEADER,
            ccf="\n".join(f"{name}|||||PUS|8|1|101" for name in broken) + "\nBARELY|||S||PUS|8|1|101|||||||||||9",
            cdf="\n".join(f"{name}|{row}" for name, (row, _) in broken.items()),
            cpc="X||3|4",
        )
        for name, (_, words) in broken.items():
            self.assertIn(words, self.encode(name, status=2).stderr)
        self.assertEqual(self.packet("BARELY"), request(b"", crc=False))

    def test_a_command_is_not_sent_without_a_row_or_a_part_of_its_header(self) -> None:
        self.command("GO|A||8|0|0||R|01\nGO A x 8 8 0 x R 02")
        self.assertIn("cdf.dat:2: CDF_BIT", self.encode("GO", status=2).stderr)
        self.mib(cdf="", pcdf=HEADER.replace("Count|P|14|18", "Part|F|3|18||5\nPUS|Count|P|11|21"))
        self.assertIn("is a part of the sequence count", self.encode("GO", status=2).stderr)
