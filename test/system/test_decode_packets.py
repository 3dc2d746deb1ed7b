"""`orrery decode` with files of packets, and `orrery encode`."""

import csv
import io
import os
import struct
import subprocess

from harness import ROOT, Process, wait_until
from mib_harness import HEADER, MibTest, report, request

HOUSEKEEPING = report(struct.pack(">BHbb", 1, 3000, 1, -2))
EVENT = report(b"=1+1" + b"\x00\x12" + b"\x02\x07\x08", (5, 1))

UNIT = """<SpaceSystem name="Unit"><TelemetryMetaData>
<ParameterTypeSet><IntegerParameterType name="byte"><IntegerDataEncoding sizeInBits="8"/></IntegerParameterType></ParameterTypeSet>
<ParameterSet><Parameter name="sync" parameterTypeRef="byte"/><Parameter name="level" parameterTypeRef="byte"/></ParameterSet>
<ContainerSet>
<SequenceContainer name="Frame" abstract="true"><EntryList><ParameterRefEntry parameterRef="sync"/></EntryList></SequenceContainer>
<SequenceContainer name="Level"><EntryList><ParameterRefEntry parameterRef="level"/></EntryList>
<BaseContainer containerRef="Frame"><RestrictionCriteria><Comparison parameterRef="sync" value="165"/></RestrictionCriteria></BaseContainer>
</SequenceContainer></ContainerSet></TelemetryMetaData></SpaceSystem>"""


def rows(done: Process) -> list[list[str]]:
    return list(csv.reader(io.StringIO(done.stdout)))


class Packets(MibTest):
    def setUp(self) -> None:
        super().setUp()
        self.mib(
            pid="""
                3|25|101|0|0|1|||-1|9|||Y|1
                5|1|101|0|0|2|||2|9|||Y|1
                3|26|101|0|0|3|||-1|9|||Y|0""",
            tpcf="1|HK\n2|EVENT\n3|WIDE",
            pcf="""
                MODE||||3|4||||S|R|MODES
                VOLTS|||V|3|12||||N|R|TENTHS
                AMPS||||4|4
                WORDS||||8|4||||T
                BYTES||||7|2
                N||||3|4
                ITEM||||3|4
                BIG||||3|16
                REAL||||5|1""",
            plf="MODE|1|9|0\nVOLTS|1|10|0\nAMPS|1|12|0|2|8\nBIG|3|9|0\nREAL|3|17|0",
            vpd="2|1|WORDS\n2|2|BYTES\n2|3|N|1\n2|4|ITEM",
            txf="MODES||U|1",
            txp="MODES|1|1|POINTING",
            mcf="TENTHS||0|0.125",
            ocf="VOLTS|1|1|C|R",
            ocp="VOLTS|1|S|20|30",
        )

    def test_an_item_has_its_place_its_values_and_its_broken_limits(self) -> None:
        expected = {
            "name": "HK",
            "offset": len(EVENT),
            "size": len(HOUSEKEEPING),
            "outcome": "whole",
            "raw": {"MODE": 1, "VOLTS": 3000, "AMPS": [1, -2]},
            "values": {"MODE": "POINTING", "VOLTS": 375, "AMPS": [1, -2]},
            "limits": {"VOLTS": "warning"},
        }
        event, housekeeping = self.items(EVENT + HOUSEKEEPING)
        self.assertEqual(housekeeping, expected)
        self.assertEqual(event["values"], {"WORDS": "=1+1", "BYTES": "0012", "N": 2, "ITEM": [7, 8]})
        line = " ".join(self.decode(HOUSEKEEPING).stdout.splitlines()[0].split())
        self.assertEqual(line, "0 HK MODE = POINTING, VOLTS = 375 V (warning), AMPS = [1 -2]")

    def test_numbers_are_exact_and_any_text_is_sound_json(self) -> None:
        reals = [0.1, float("nan")]
        wide = b"".join(report(struct.pack(">Qf", 2**64 - 1, real), (3, 26), crc=False) for real in reals)
        first, second, event = self.items(wide + report(b'"\\\xff\n' + bytes(3), (5, 1)))
        self.assertEqual(first["values"], {"BIG": 2**64 - 1, "REAL": struct.unpack("f", struct.pack("f", 0.1))[0]})
        self.assertEqual((second["raw"]["REAL"], event["values"]["WORDS"]), ("NaN", '"\\\ufffd\n'))

    def test_a_bad_packet_is_counted_and_the_next_is_decoded(self) -> None:
        packets = [
            (report(b"\x01\x00\x08"), "HK", "short", ["MODE", "VOLTS"]),
            (report(bytes(6)), "HK", "long", ["MODE", "VOLTS", "AMPS"]),
            (report(bytes(5), apid=7), None, "unknown", []),
            (HOUSEKEEPING[:-1] + b"\0", "HK", "bad_crc", []),
            (HOUSEKEEPING, "HK", "whole", ["MODE", "VOLTS", "AMPS"]),
            (HOUSEKEEPING[:-1], "HK", "short", ["MODE", "VOLTS", "AMPS"]),
        ]
        done = self.decode(b"".join(packet[0] for packet in packets), "--json")
        found = [(each["name"], each["outcome"], list(each["raw"])) for each in done.json["messages"]]
        self.assertEqual(found, [packet[1:] for packet in packets])
        self.assertEqual([done.json[key] for key in ("packets", "whole", "long", "short", "unknown", "bad_crc")], [6, 1, 1, 2, 1, 1])
        self.assertEqual((len(done.json["warnings"]), done.json["messages"][2]["data"]), (5, packets[2][0].hex()))
        self.assertIn("the packet at byte 31: the database does not describe it; it has APID 7", done.stderr)

    def test_a_file_that_ends_anywhere_has_an_item_for_its_last_bytes(self) -> None:
        for size in 1, 3, 7, 12:
            whole, cut = self.items(b"tag" + HOUSEKEEPING + (b"tag" + HOUSEKEEPING)[:size], "--skip=3")
            self.assertEqual((whole["offset"], whole["outcome"], cut["outcome"]), (3, "whole", "short"))
        self.assertEqual(self.items(b""), [])

    def test_a_file_of_one_packet_is_decoded_whatever_its_length_says(self) -> None:
        packet = report(struct.pack(">Qf", 5, 2), (3, 26), crc=False)
        for length, words in (b"\0\0", "but the file is one packet of 21"), (b"\1\0", "the file ends within it"):
            done = self.decode(packet[:4] + length + packet[6:], "--json")
            self.assertEqual([each["raw"] for each in done.json["messages"]], [{"BIG": 5, "REAL": 2}])
            self.assertIn(words, done.stderr)

    def test_packets_without_a_header_end_with_their_containers(self) -> None:
        unit = self.write("unit.xml", UNIT)
        found = self.items(b"\xa5\x01" + b"noise" + b"\xa5\x02" + b"\xa5", database=unit)
        self.assertEqual(
            [(each["offset"], each["outcome"], each["raw"].get("level")) for each in found],
            [(0, "whole", 1), (2, "unknown", None), (7, "whole", 2), (9, "short", None)],
        )

    def test_the_crc_can_be_given_in_place_of_the_database(self) -> None:
        packet = report(bytes(12), (3, 26))
        self.assertEqual(self.items(packet)[0]["outcome"], "long")
        self.assertEqual(self.items(packet, "--crc=appended")[0]["outcome"], "whole")

    def test_a_summary_counts_a_long_file_by_name_and_outcome(self) -> None:
        packets = (HOUSEKEEPING + EVENT + EVENT + report(b"", apid=7)) * 5000
        told = self.decode(packets, "--summary", "--json").json
        counts = [(each["name"], each["outcome"], each["count"]) for each in told["counts"]]
        self.assertEqual(counts, [("HK", "whole", 5000), ("EVENT", "whole", 10000), (None, "unknown", 5000)])
        self.assertEqual((told["packets"], len(told["warnings"]), "messages" in told), (20000, 100, False))
        self.assertIn("EVENT whole 10000", " ".join(self.decode(packets, "--summary").stdout.split()))

    def test_a_table_has_the_columns_of_the_kinds_in_the_file(self) -> None:
        self.assertEqual(
            rows(self.decode(HOUSEKEEPING + EVENT + report(b"", apid=7), "--csv")),
            [
                ["offset", "name", "outcome", "MODE", "VOLTS", "AMPS[0]", "AMPS[1]", "WORDS", "BYTES", "N", "ITEM"],
                ["0", "HK", "whole", "POINTING", "375", "1", "-2", "", "", "", ""],
                ["16", "EVENT", "whole", "", "", "", "", "'=1+1", "0x0012", "2", "[7,8]"],
                ["36", "", "unknown", "", "", "", "", "", "", "", ""],
            ],
        )
        self.assertEqual(
            rows(self.decode(EVENT + HOUSEKEEPING, "--csv", "--raw", "--name=H*")),
            [["offset", "name", "outcome", "MODE", "VOLTS", "AMPS[0]", "AMPS[1]"], ["20", "HK", "whole", "1", "3000", "1", "-2"]],
        )

    def test_a_candump_log_has_a_table_too(self) -> None:
        log = b"(1.5) can0 101#FF3802\n(2.5) can0 7FF#00\n(3.5) can0 101#0004\n"
        self.assertEqual(
            rows(self.decode(log, "--csv", database=ROOT / "examples/dbc/platform.dbc")),
            [
                ["time", "interface", "id", "name", "outcome", "WheelStatus.Speed", "WheelStatus.Mode"],
                ["1.5", "can0", "0x101", "WheelStatus", "whole", "-50", "Fault"],
                ["2.5", "can0", "0x7FF", "", "unknown", "", ""],
                ["3.5", "can0", "0x101", "WheelStatus", "short", "1", ""],
            ],
        )

    def test_a_packet_from_a_pipe_is_printed_before_the_pipe_ends(self) -> None:
        process = self.start(self.programs / "orrery", "decode", "-", "--database=mib", "--csv", stdin=subprocess.PIPE)
        assert process.popen.stdin is not None
        with process.popen.stdin as pipe:
            pipe.write(HOUSEKEEPING + EVENT[:8])
            pipe.flush()
            wait_until(lambda: "POINTING" in process.stdout, "the packet")
            pipe.write(EVENT[8:])
        self.assertEqual(process.wait(), 0)
        self.assertEqual([(row[2], row[-1]) for row in rows(process)], [("outcome", "REAL"), ("whole", ""), ("whole", "")])

    def test_a_long_file_has_a_progress_bar_only_on_a_terminal(self) -> None:
        self.assertNotIn("%", self.decode(report(bytes(60_000), (3, 26), crc=False) * 80, "--summary").stderr)
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        script = f'exec "$0" decode packets.bin --database mib --summary 2> {os.ttyname(terminal)}'
        process, shown = self.start("sh", "-c", script, self.programs / "orrery"), bytearray()
        os.set_blocking(screen, False)

        def shows_bar() -> bool:
            try:
                shown.extend(os.read(screen, 65536))
            except BlockingIOError:
                return False
            return b"[####" in shown and shown.endswith(b"\r\x1b[K")

        wait_until(shows_bar, "the bar, and its removal")
        self.assertEqual(process.wait(), 0)

    def test_a_wrong_option_is_refused_with_its_cause(self) -> None:
        for option, words in [
            ("--name=EVEMT", 'did you mean "EVENT"?'),
            ("--skip=-1", "--skip: expected a whole number from 0 to 65536"),
            ("--crc=yes", "expected one of none, appended, last_field"),
            ("--root=NONE", '"NONE"'),
            ("--interface=can0", "is for a candump log"),
            ("--csv", "neither --json nor --summary"),
        ]:
            with self.subTest(option):
                self.assertIn(words, self.decode(EVENT, option, "--json", status=2).json["error"]["message"])
        self.assertIn("gone: cannot read it", self.orrery("decode", "gone", "--database=mib", "--csv", status=2).stderr)


class Commands(MibTest):
    def setUp(self) -> None:
        super().setUp()
        self.mib(
            pcdf=HEADER,
            ccf="LOAD|Load words||||PUS|8|1|101|||||||||||9",
            cdf="LOAD|E||8|0|0|BANK|R|2\nLOAD|E||8|8|1|N\nLOAD|E||16|16|0|WORD",
            cpc="BANK|Which memory|3|4\nN||3|4\nWORD||3|12",
        )

    def test_the_plain_output_is_ready_for_a_link(self) -> None:
        data = struct.pack(">BBHH", 2, 2, 0xBEEF, 7)
        self.assertEqual(self.packet("LOAD", "WORD=0xBEEF,7", "--sequence=5"), request(data, count=5))
        self.assertEqual(self.packet("LOAD", "WORD=0xBEEF", "WORD=7", "--crc=none"), request(data, crc=False))
        told = self.encode("LOAD", "WORD=0xBEEF,7", "--json").json
        self.assertEqual((told["hex"], told["packet"]), ("1865c0000000290801001f" + data.hex(), request(data).hex()))

    def test_a_telecommand_is_decoded(self) -> None:
        (item,) = self.items(request(struct.pack(">BBHH", 3, 2, 1, 7)), "--telecommands")
        self.assertEqual((item["name"], item["outcome"], item["values"]), ("LOAD", "whole", {"BANK": 3, "N": 2, "WORD": [1, 7]}))

    def test_the_commands_and_their_arguments_are_listed(self) -> None:
        listing = " ".join(self.encode().stdout.split())
        self.assertEqual(listing, "LOAD: Load words BANK a number default 2 Which memory N a number WORD a list, each a number")
        self.assertEqual([each["name"] for each in self.encode("L*", "--json").json["commands"]], ["LOAD"])

    def test_a_mistake_is_refused_with_help(self) -> None:
        for words, advice in [
            (["LAOD"], 'did you mean "LOAD"?'),
            (["LOAD", "WROD=1"], "Which memory"),
            (["LOAD", "WORD=65536"], "WORD"),
            (["LOAD", "WORD"], "expected NAME=VALUE"),
            (["LOAD", "WORD=1", "--sequence=16384"], "from 0 to 16383"),
        ]:
            with self.subTest(words):
                done = self.encode(*words, status=2)
                self.assertEqual(done.stdout, "")
                self.assertIn(advice, done.stderr)
