"""Other people's XTCE files and packets, against what other programs make of them."""

import csv
import hashlib
import json
import os
import unittest
from collections import Counter
from pathlib import Path

from harness import Json, SystemTest, Word

DATA = Path(os.environ.get("ORRERY_TEST_DATA", "/nonexistent"))


def stored(folder: str, name: str = "expected.json") -> Json:
    return json.loads((DATA / folder / name).read_text())


def table(folder: str, pattern: str) -> list[dict[str, str]]:
    (file,) = (DATA / folder).glob(pattern)
    return list(csv.DictReader(file.read_text().splitlines()))


@unittest.skipUnless((DATA / "xtce-jpss").exists(), "ORRERY_TEST_DATA is not set")
class Files(SystemTest):
    def decode(self, packets: Path, database: Path, *options: Word) -> Json:
        return self.orrery("decode", packets, "--database", database, "--json", *options).json

    def assert_alike(self, actual: Json, expected: Json, name: str) -> None:
        if isinstance(expected, dict):
            data = bytes.fromhex(actual)
            self.assertEqual({"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}, expected, name)
        elif isinstance(expected, float):
            self.assertAlmostEqual(actual, expected, delta=1e-12 * abs(expected), msg=name)
        else:
            self.assertEqual(actual, expected, name)

    def flight(self, folder: str, answers: str = "expected.json") -> list[Json]:
        """Checks all that space_packet_parser has stored, and returns the packets."""
        expected = stored(folder, answers)
        decoded = self.decode(DATA / folder / expected["file"], DATA / folder / expected["database"])
        packets: list[Json] = decoded["messages"]
        self.assertEqual((len(packets), decoded["whole"], decoded["warnings"]), (expected["packets"], expected["decoded"], []))
        self.assertEqual(Counter(str(packet["raw"]["PKT_APID"]) for packet in packets), expected["by_apid"])
        for sample in expected["samples"]:
            packet = packets[sample["index"]]
            self.assertEqual((packet["offset"], packet["size"]), (sample["offset"], sample["length"]))
            self.assertEqual(list(packet["raw"]), list(sample["raw"]))
            for name, raw in sample["raw"].items():
                self.assert_alike(packet["raw"][name], raw, name)
                self.assert_alike(packet["values"][name], sample["engineering"].get(name, raw), name)
        (sums,) = expected["sum_of_raw_integers_by_apid"].values()
        self.assertEqual({name: sum(packet["raw"].get(name, 0) for packet in packets) for name in sums}, sums)
        return packets

    def test_jpss_is_decoded_as_by_space_packet_parser(self) -> None:
        self.flight("xtce-jpss")

    def test_jpss_is_the_same_by_an_odd_inheritance(self) -> None:
        self.flight("xtce-jpss", "expected-contrived.json")

    def test_idex_has_blobs_whose_size_depends_on_the_packets_length(self) -> None:
        self.flight("xtce-idex")

    def test_hit_agrees_with_its_teams_own_table(self) -> None:
        packets = {packet["raw"]["SRC_SEQ_CTR"]: packet["raw"] for packet in self.flight("xtce-imap-hit")}
        compared = 0
        for row in table("xtce-imap-hit", "*.csv"):
            for column, cell in row.items():
                if (raw := packets[int(row["CCSDS_SEQ_CNT"])].get(f"HIT_HSKP.{column}")) is not None:
                    self.assertEqual(raw, int(cell), column)
                    compared += 1
        self.assertGreater(compared, 5000)

    def test_swe_agrees_with_its_teams_own_tables(self) -> None:
        packets = {packet["raw"]["SRC_SEQ_CTR"]: packet for packet in self.flight("xtce-imap-swe")}
        compared = 0
        for form, pattern in ("raw", "*_raw.*.csv"), ("values", "*_eu.*.csv"):
            for row in filter(lambda each: each["PHSEQCNT"], table("xtce-imap-swe", pattern)):
                for column, cell in row.items():
                    value = packets[int(row["PHSEQCNT"])][form].get(f"SWE_SCIENCE.{column}")
                    if value is not None and cell:
                        if isinstance(value, str):
                            self.assertEqual(value, cell, column)
                        else:
                            self.assertAlmostEqual(value, float(cell), delta=1e-5, msg=column)
                        compared += 1
        self.assertEqual(compared, 100)

    def test_bogussat_has_the_values_that_the_tests_of_xtcetools_assert(self) -> None:
        folder = DATA / "xtce-bogussat"
        for file, case in stored("xtce-bogussat")["cases"].items():
            with self.subTest(file):
                is_table = "CCSDS_Packet_Length" not in [entry["name"] for entry in case["entries"]]
                root = ["--root", case["container"]] if is_table else []
                (packet,) = self.decode(folder / file, folder / "BogusSAT-2.xml", *root)["messages"]
                self.assertEqual((packet["name"], packet["outcome"]), (case["container"].split("/")[-1], "whole"))
                left = {name: each if isinstance(each, list) else [each] for name, each in packet["values"].items()}
                for entry in case["entries"]:
                    value, expected = left[entry["name"]].pop(0), entry["value"]
                    if expected.startswith("0x"):
                        self.assertEqual(int(value, 16), int(expected, 16), entry)
                    elif isinstance(value, str):
                        self.assertEqual(value, expected, entry)
                    else:
                        self.assertAlmostEqual(value, float(expected), delta=1e-6, msg=entry)
                self.assertLessEqual({name for name, values in left.items() if values}, {"SensorTime"})

    def test_bogussat_names_its_two_broken_parameters_and_still_makes_its_commands(self) -> None:
        database = DATA / "xtce-bogussat/BogusSAT-2.xml"
        lines = database.read_text().splitlines()
        warnings = self.decode(self.write("none.bin", b""), database)["warnings"]
        self.assertEqual(sum("BrokenParameter" in lines[warning["line"] - 1] for warning in warnings), 2)
        made = self.orrery("encode", "Reaction_Wheel_2_On", "CCSDS_Packet_ID.Type=TC", "CCSDS_Packet_ID.APID=5", "--database", database)
        self.assertEqual(made.stdout.strip(), "1005c00000010201")

    def test_the_made_up_wheel_is_decoded_and_commanded_as_by_yamcs(self) -> None:
        database, expected = DATA / "xtce-made/wheel.xml", stored("xtce-made")
        replies = self.write("replies.bin", bytes.fromhex("".join(each["hex"] for each in expected["telemetry"])))
        self.assertEqual(
            [
                (packet["name"], [[name, raw, packet["values"][name]] for name, raw in packet["raw"].items()])
                for packet in self.decode(replies, database)["messages"]
            ],
            [(each["container"], each["values"]) for each in expected["telemetry"]],
        )
        for each in expected["telecommands"]:
            words = [f"{name}={value}" for name, value in each["arguments"].items()]
            done = self.orrery("encode", each["command"], *words, "--database", database, "--json", status=0 if "hex" in each else 2)
            if "hex" in each:
                self.assertEqual(done.json["hex"], each["hex"])
            else:
                self.assertIn("from -2000 to 2000", done.stderr)

    def test_opensvfs_file_loads_and_no_encoding_is_guessed_for_it(self) -> None:
        database = DATA / "xtce-opensvf/opensvf.xml"
        decoded = self.decode(self.write("packet.bin", bytes(64)), database)
        self.assertEqual([packet.get("raw") or {} for packet in decoded["messages"]], [{}])
        self.assertIn('the type "float32" does not say how it lies in a packet', decoded["warnings"][0]["message"])
        refused = self.orrery("encode", "TC_20_1_SetParameter", "parameter_id=1", "value=2", "--database", database, status=2)
        self.assertIn("give it a data encoding", refused.stderr)
        self.assertIn("has no entries", self.orrery("encode", "TC_17_1_AreYouAlive", "--database", database, status=2).stderr)
