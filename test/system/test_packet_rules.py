"""Where a packet begins and ends, and which values it may hold, in both kinds of database."""

import struct

from mib_harness import HEADER, MibTest, report, request, space_packet
from xtce_harness import XtceTest, base, bits, command, commands, compare, container, derived, kind, polynomial, telemetry, xml


def constants(words: str) -> str:
    return "".join(xml("FixedValueEntry", binaryValue=word, sizeInBits=4 * len(word)) for word in words.split())


def integers(**sizes: int) -> dict[str, str]:
    return {name: kind("Integer", name, bits(size)) for name, size in sizes.items()}


def saying(answer: str) -> str:
    return xml("AncillaryDataSet", xml("AncillaryData", answer, name="orrery.space_packets"))


class Headers(XtceTest):
    def words(self, last: str, *said: str) -> None:
        header = container("H", f"ID SEQ {last}", abstract="true")
        self.database(*said, telemetry(integers(ID=16, SEQ=16, **{last: 16}), header, container("HK", "x", base("H", compare("ID", 0x801)))))

    def test_fixed_values_are_a_header_however_they_are_divided(self) -> None:
        forms = ["1064 C000 0000", "1064C000 0000", "10 64 C0 00 0000", "1064C0000002", "1064C0000004"]
        self.database(commands("", *(command(f"C{n}", "", entries=constants(form + " AABBCC")) for n, form in enumerate(forms))))
        for n in range(len(forms)):
            packet = space_packet(0x1064, bytes.fromhex("AABBCC"), count=5).hex()
            self.assertEqual(self.encode(f"C{n}", "--crc=appended", "--sequence=5"), packet)
        self.assertEqual(self.items(packet, "--telecommands", "--crc=appended")[0]["outcome"], "whole")

    def test_other_fixed_values_are_sent_as_they_are(self) -> None:
        forms = ["eb90c0000000aa", "106400000000aa", "1064c0010000aa", "1064c0000009aa"]
        denied = command("Denied", "", saying("false"), entries=constants("1064c0000000aabb"))
        self.database(commands("", denied, *(command(f"C{form}", "", entries=constants(form)) for form in forms)))
        self.assertEqual([self.encode(f"C{form}") for form in forms], forms)
        self.assertEqual(self.encode("Denied"), "1064c0000000aabb")

    def test_three_words_are_a_header_if_the_last_is_a_length_or_the_file_says_so(self) -> None:
        good, other = space_packet(0x801, b"\1", crc=False), space_packet(0x802, bytes([0, 8, 1, 0, 0, 0, 0, 99, 0]), crc=False)
        for form in ("PktLen",), ("WORD", saying("true")):
            self.words(*form)
            self.assertEqual([each["name"] for each in self.items((good + other + good).hex())], ["HK", None, "HK"])
            self.assertEqual(self.encode("HK", "x=1", "--telemetry"), good.hex())
        self.orrery("xtce", "sat.xml", "copy.xml")
        self.assertEqual(self.orrery("encode", "HK", "x=1", "--telemetry", "--database=copy.xml").stdout.strip(), good.hex())
        self.words("WORD")
        self.assertEqual(self.encode("HK", "SEQ=2", "WORD=3", "x=1", "--telemetry"), "08010002000301")

    def test_free_sequence_flags_say_that_the_packet_stands_alone(self) -> None:
        self.packet_of(*integers(A=5, APID=11, FLAGS=2, COUNT=14, SIZE=16, V=8).values())
        self.assertEqual(self.encode("P", "A=1", "APID=1", "V=7", "--telemetry"), "0801c000000007")
        self.assertEqual(self.encode("P", "A=1", "APID=1", "V=7", "FLAGS=1", "--telemetry"), "08014000000007")


class Ranges(XtceTest):
    def test_a_value_at_a_limit_is_on_the_side_that_the_file_says(self) -> None:
        def alarm(**ends: float) -> str:
            return xml("DefaultAlarm", xml("StaticAlarmRanges", xml("CriticalRange", **ends)))

        tenths, single = bits(8, xml("DefaultCalibrator", polynomial(0, 0.1))), xml("FloatDataEncoding")
        self.packet_of(
            kind("Float", "V", tenths, alarm(maxInclusive=3.3)),
            kind("Float", "W", tenths, alarm(minExclusive=3.3)),
            kind("Float", "F", single, alarm(maxInclusive=0.1)),
            kind("Integer", "R", bits(), xml("ValidRange", maxInclusive=100)),
        )
        at, above = self.items((struct.pack(">BBfB", 33, 33, 0.1, 100) + struct.pack(">BBfB", 34, 34, 0.1000001, 255)).hex())
        self.assertEqual((list(at["limits"]), at.get("out_of_range")), (["W"], None))
        self.assertEqual((list(above["limits"]), above["out_of_range"], above["values"]["R"]), (["V", "F"], ["R"], 255))

    def test_an_assignment_outside_its_range_is_refused(self) -> None:
        small = kind("Integer", "small", bits(), xml("ValidRangeSet", xml("ValidRange", maxInclusive=10)))
        self.database(commands(small, command("Any", "v:small", abstract="true"), command("Big", "", derived("Any", v=99))))
        self.assertIn('gives "v" a value outside its range', self.refused("Big"))


class Telemetry(MibTest):
    def setUp(self) -> None:
        super().setUp()
        self.mib(pid="3|25|101|0|0|1|||-1|9|||Y|1", pcf="MODE||||3|4\nT||||3|4", plf="MODE|1|9|0\nT|1|10|0")

    def test_decoding_goes_on_after_lost_and_added_bytes(self) -> None:
        good = report(b"\1\2")
        for damaged in good[1:], good[:8] + good[9:], good[:4] + b"\x7f" + good[5:], b"\xff" * 300_000:
            for tag in b"", b"tag":
                packets = (tag + good) * 2 + tag + damaged + (tag + good) * 3
                told = self.decode(packets, "--summary", "--json", f"--skip={len(tag)}").json
                self.assertEqual((told["packets"], told["whole"], told["stray_bytes"]), (5, 5, len(tag + damaged)))

    def test_a_packet_inside_an_unknown_one_is_left_there(self) -> None:
        good = report(b"\1\2")
        self.assertEqual([each["outcome"] for each in self.items(report(good, apid=7) + good)], ["unknown", "whole"])

    def test_a_short_packet_is_not_joined_to_the_next(self) -> None:
        self.mib(pid="3|25|101|0|0|1", plf="MODE|1|9|0\nT|1|18|0")
        packets = report(b"\1", crc=False) + report(b"", (17, 2), crc=False)
        self.assertEqual([each["outcome"] for each in self.items(packets)], ["short", "unknown"])

    def test_a_limit_with_a_condition_hides_no_other(self) -> None:
        self.mib(ocf="T|1|2|U|I", ocp="T|1|S|10|20|MODE|1\nT|2|H|0|50")
        packets = b"".join(report(bytes(each)) for each in [(0, 30), (1, 30), (0, 200), (1, 200)])
        self.orrery("xtce", "mib", "copy.xml")
        for database in "mib", "copy.xml":
            found = [each["limits"].get("T") for each in self.items(packets, database=database)]
            self.assertEqual(found, [None, "warning", "critical", "critical"])

    def test_an_export_tells_of_an_alarm_that_it_loses(self) -> None:
        self.mib(pcf="MODE||||2|8||||S|R|TX\nT||||3|4", txf="TX||U|1", txp="TX|0|0|OK", ocf="MODE|1|1|C|A", ocp="MODE|1|H|OK")
        done = self.orrery("xtce", "mib", "copy.xml")
        self.assertIn("no alarm for a value without a label", done.stdout + done.stderr)

    def test_a_cell_that_cannot_be_obeyed_is_a_flaw(self) -> None:
        self.mib(pcf=f"MODE||||3|12{'|' * 17}l\nT||||3|12{'|' * 17}X", pid="3|25|101|0|0|1\n5|1|101|0|0|2|||2", vpd="2|1|MODE")
        done = self.decode(report(b"\1\0", crc=False), "--json")
        self.assertEqual(done.json["messages"][0]["raw"], {"MODE": 1})
        self.assertIn('PCF_ENDIAN "X"', done.stderr)
        self.assertIn('PID_DFHSIZE "" is missing', done.stderr)

    def test_one_table_is_refused_with_advice(self) -> None:
        self.assertIn("give its folder", self.decode(b"", database="mib/pcf.dat", status=2).stderr)


class Commands(MibTest):
    def commands(self, cdf: str) -> None:
        names = dict.fromkeys(row.split("|")[0] for row in cdf.split())
        self.mib(
            pcdf=HEADER,
            ccf="\n".join(f"{name}|||||PUS|8|1|101|||||||||||9" for name in names),
            cdf=cdf,
            cpc="S||8|4\nR||3|4||||N|P1\nC||3|4|R|D|V|C|P2|CC\nL||3|4|A|||T|P3||PA\nG||3|4|A|||T|||PG",
            prf="P1||R|U|D|1\nP2||E|R|D|1\nP3||E|A|D|1",
            prv="P1|1|10\nP2|0|5.5\nP3|OFF",
            cca="CC||R|U|D|V|2",
            ccs="CC|0|0\nCC|20|10",
            paf="PA||U|2\nPG||U|3",
            pas="PA|OFF|0\nPA|ON|1\nPG|1|0\nPG|2|1\nPG|4|2\nPG|8|3",
        )

    def test_what_would_be_sent_as_something_else_is_refused(self) -> None:
        self.commands("BAUD|E||8|0|0|G\nCAL|E||8|0|0|C\nFIX|F||8|0|0|R|R|99\nLBL|E||8|0|0|L")
        self.assertEqual((self.packet("BAUD", "G=2"), self.packet("CAL", "C=4")), (request(b"\1"), request(b"\2")))
        for words, advice in [
            ("BAUD G=3", "expected one of"),
            ("BAUD G=2.0", "expected one of"),
            ("CAL C=5.5", "would be sent as 6"),
            ("FIX", "outside its range"),
            ("LBL L=ON", 'takes L OFF, not "ON"'),
            ("BAUD G=2 --crc=last_field", "would overwrite"),
        ]:
            with self.subTest(words):
                self.assertIn(advice, self.encode(*words.split(), status=2).stderr)

    def test_the_quotes_of_a_spreadsheet_are_not_sent(self) -> None:
        self.commands('TXT|F||32|0|0|S|R|"a,""b"')
        self.assertEqual(self.packet("TXT"), request(b'a,"b'))

    def test_commands_are_told_apart_by_a_fixed_value(self) -> None:
        self.commands("\n".join(f"F{n}|F||8|0|0|R|R|{n}" for n in (3, 1, 2)))
        found = self.items(b"".join(request(data) for data in (b"\1", b"\2", b"\3", b"\4", b"")), "--telecommands")
        self.assertEqual([each["name"] for each in found[:4]], ["F1", "F2", "F3", None])
        self.assertEqual(found[4]["outcome"], "short")
