"""Small MIBs and PUS packets, for the tests that decode and encode."""

import binascii
import os
import struct
import unittest
from pathlib import Path

from harness import Json, Process, SystemTest, Word

DATA = Path(os.environ.get("ORRERY_TEST_DATA", "/nonexistent"))
needs_mibs = unittest.skipUnless((DATA / "mib-made").exists(), "ORRERY_TEST_DATA is not set")

# A PUS-C header for telecommands.
HEADER = """
PUS|Version and type|F|5|0||3
PUS|APID|A|11|5|APID|0
PUS|Grouping|F|2|16||3
PUS|Count|P|14|18|COUNT|0
PUS|Length|P|16|32|LENGTH|0
PUS|PUS version|F|4|48||2
PUS|Flags|K|4|52|FLAGS|0
PUS|Service|T|8|56|TYPE|0
PUS|Subtype|S|8|64|SUBTYPE|0
PUS|Source|F|16|72||1F
"""


def space_packet(first_word: int, data: bytes, *, count: int = 0, crc: bool = True) -> bytes:
    packet = struct.pack(">HHH", first_word, 0xC000 | count, len(data) + 2 * crc - 1) + data
    return packet + struct.pack(">H", binascii.crc_hqx(packet, 0xFFFF)) if crc else packet


def report(data: bytes, service: tuple[int, int] = (3, 25), *, apid: int = 101, crc: bool = True) -> bytes:
    """Its data begin at byte 9."""
    return space_packet(0x0800 | apid, bytes([0x20, *service]) + data, crc=crc)


def request(data: bytes, *, count: int = 0, crc: bool = True) -> bytes:
    """With HEADER: service (8,1) of APID 101, and flags 9."""
    return space_packet(0x1800 | 101, bytes([0x29, 8, 1, 0, 0x1F]) + data, count=count, crc=crc)


class MibTest(SystemTest):
    def mib(self, **tables: str) -> None:
        """Writes tables into the folder `mib`, with a tab for each bar."""
        for name, rows in tables.items():
            self.write(f"mib/{name}.dat", "".join(row.strip().replace("|", "\t") + "\n" for row in rows.strip().splitlines()))

    def decode(self, packets: bytes, *options: Word, database: Word = "mib", status: int = 0) -> Process:
        return self.orrery("decode", self.write("packets.bin", packets), "--database", database, *options, status=status)

    def items(self, packets: bytes, *options: Word, database: Word = "mib") -> list[Json]:
        return list(self.decode(packets, "--json", *options, database=database).json["messages"])

    def encode(self, *words: Word, database: Word = "mib", status: int = 0) -> Process:
        return self.orrery("encode", *words, "--database", database, status=status)

    def packet(self, *words: Word) -> bytes:
        return bytes.fromhex(self.encode(*words).stdout)
