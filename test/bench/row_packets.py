"""Decoding flight packets beside a C decoder that knows only those, and loading large databases."""

import os
import statistics
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from harness import Bench, Difference, Figure, Finished, nanoseconds_each, require_same, run

JPSS = ("xtce-jpss/jpss1_geolocation_xtce_v1.xml", "xtce-jpss/J01_G011_LZ_2021-04-09T00-00-00Z_V01.DAT1", 7200)
HIT = ("xtce-imap-hit/hit_packet_definitions.xml", "xtce-imap-hit/imap_hit_l0_hk_20100105_v001.pkts", 88)
IDEX = ("xtce-idex/idex_combined_science_definition.xml", "xtce-idex/sciData_2023_052_14_45_05", 78)
PEER = "a decoder for JPSS in C"

PACKETS = 200
PARAMETERS_EACH = 50


def repeated(bench: Bench, file: Path, times: int) -> Path:
    path = bench.scratch / f"{file.name}.{times}"
    if not path.exists():
        path.write_bytes(file.read_bytes() * times)
    return path


def jpss_figures(bench: Bench, data: Path) -> list[Figure]:
    database, file, count = data / JPSS[0], data / JPSS[1], JPSS[2]
    by_hand = bench.built("jpss_decoder")

    def orrery(times: int, *options: str) -> Finished:
        return run(bench.build / "bin" / "orrery", "decode", repeated(bench, file, times), "--database", database, *options)

    def beside(
        work: str,
        times: int,
        ours: Callable[[int], Finished],
        theirs: Callable[[int], Finished],
        result: Callable[[Finished], object],
    ) -> Figure:
        own, other = bench.interleave(lambda: Difference.of(ours, 1, times), lambda: Difference.of(theirs, 1, times))
        require_same("the results of both decoders", result(own[0].long), result(other[0].long))
        extra = count * (times - 1)
        return Figure(work, "ns", nanoseconds_each(own, extra), PEER, nanoseconds_each(other, extra), least_ratio=1 / 3)

    def last_rows(done: Finished) -> list[list[float]]:
        rows = [line.split(",") for line in done.output.splitlines()[-count:]]
        return [[float(cell) for cell in (row[0], *row[3:])] for row in rows]

    summary = beside(
        "A JPSS packet of 27 values, by `orrery decode --summary`",
        500,
        lambda times: orrery(times, "--summary", "--json"),
        lambda times: run(by_hand, "summary", repeated(bench, file, times)),
        lambda done: done.json()["whole"],
    )
    return [
        summary,
        Figure("The same, against 3 million packets a second", "ns", summary.value, limit=1000 / 3),
        replace(
            beside(
                "The same, to CSV",
                20,
                lambda times: orrery(times, "--csv"),
                lambda times: run(by_hand, "csv", repeated(bench, file, times)),
                last_rows,
            ),
            peer="that decoder, with printf",
        ),
        beside(
            "The same in memory, with every value added to a sum",
            1000,
            lambda times: run(bench.built("packet_sums"), database, file, times),
            lambda times: run(by_hand, "sums", file, times),
            lambda done: done.output,
        ),
    ]


def sums_figure(bench: Bench, work: str, data: Path, files: tuple[str, str, int]) -> Figure:
    database, file, count = files
    times = 3000

    def sums(repeats: int) -> Finished:
        return run(bench.built("packet_sums"), data / database, data / file, repeats)

    [samples] = bench.interleave(lambda: Difference.of(sums, 1, times))
    counts = run(bench.build / "bin" / "orrery", "decode", data / file, "--database", data / database, "--summary", "--json").json()
    require_same("the packets decoded, and those in the file", counts["whole"] + counts["long"], count)
    return Figure(work, "ns", nanoseconds_each(samples, count * (times - 1)))


def write_xtce(path: Path) -> Path:
    """Each parameter has a type of its own, with a unit, a polynomial and limits."""
    header = {"ID": 5, "APID": 11, "FLAGS": 2, "COUNT": 14, "LENGTH": 16}
    names = [f"P{number}" for number in range(PACKETS * PARAMETERS_EACH)]
    types = [
        f'<IntegerParameterType name="{name}"><IntegerDataEncoding sizeInBits="{bits}"/></IntegerParameterType>'
        for name, bits in header.items()
    ] + [
        f'<FloatParameterType name="{name}"><UnitSet><Unit>V</Unit></UnitSet><IntegerDataEncoding sizeInBits="16">'
        '<DefaultCalibrator><PolynomialCalibrator><Term coefficient="1.5" exponent="0"/>'
        '<Term coefficient="0.01" exponent="2"/></PolynomialCalibrator></DefaultCalibrator></IntegerDataEncoding>'
        '<DefaultAlarm><StaticAlarmRanges><WarningRange minInclusive="0" maxInclusive="30"/></StaticAlarmRanges>'
        "</DefaultAlarm></FloatParameterType>"
        for name in names
    ]

    def entries(parameters: list[str]) -> str:
        return "\n".join(["<EntryList>", *(f'<ParameterRefEntry parameterRef="{name}"/>' for name in parameters), "</EntryList>"])

    lines = [
        '<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20180204" name="Large"><TelemetryMetaData><ParameterTypeSet>',
        *types,
        "</ParameterTypeSet><ParameterSet>",
        *(f'<Parameter name="{name}" parameterTypeRef="{name}"/>' for name in [*header, *names]),
        f'</ParameterSet><ContainerSet><SequenceContainer name="Header" abstract="true">{entries(list(header))}</SequenceContainer>',
        *(
            f'<SequenceContainer name="HK{apid}">{entries(names[apid::PACKETS])}<BaseContainer containerRef="Header">'
            f'<RestrictionCriteria><Comparison parameterRef="APID" value="{apid}"/></RestrictionCriteria>'
            "</BaseContainer></SequenceContainer>"
            for apid in range(PACKETS)
        ),
        "</ContainerSet></TelemetryMetaData></SpaceSystem>",
    ]
    path.write_text("\n".join(lines))
    return path


def write_mib(folder: Path) -> Path:
    """Each parameter has a polynomial of its own."""
    numbers = range(PACKETS * PARAMETERS_EACH)
    tables = {
        "pcf": [f"P{n}|Voltage||V|3|12||||N|R|C{n}" for n in numbers],
        "mcf": [f"C{n}|Voltage|1.5|0|0.01|0|0" for n in numbers],
        "pid": [f"3|25|{apid}|0|0|{apid + 1}|HK{apid}||-1|9" for apid in range(PACKETS)],
        "tpcf": [f"{apid + 1}|HK{apid}" for apid in range(PACKETS)],
        "plf": [f"P{n}|{n % PACKETS + 1}|{9 + 2 * (n // PACKETS)}|0" for n in numbers],
    }
    folder.mkdir()
    for name, rows in tables.items():
        (folder / f"{name}.dat").write_text("".join(row.replace("|", "\t") + "\n" for row in rows))
    return folder


def load_figure(bench: Bench, form: str, database: Path, data_header: bytes) -> Figure:
    body = data_header + bytes(2 * PARAMETERS_EACH)
    file = bench.scratch / "one.bin"
    file.write_bytes(bytes([8, 7, 0xC0, 0, 0, len(body) - 1]) + body)
    [samples] = bench.interleave(lambda: run(bench.build / "bin" / "orrery", "decode", file, "--database", database, "--json"))
    document = samples[0].json()
    require_same("the warnings and none", document["warnings"], [])
    require_same("the calibrated values", list(document["messages"][0]["values"].values()).count(1.5), PARAMETERS_EACH)
    seconds = statistics.median(each.cpu_seconds for each in samples)
    return Figure(f"Loading {form} of 10,000 parameters, and decoding one packet", "ms", 1000 * seconds, limit=1000)


def measure(bench: Bench) -> list[Figure]:
    figures = []
    if folder := os.environ.get("ORRERY_TEST_DATA"):
        data = Path(folder)
        figures = [
            *jpss_figures(bench, data),
            sums_figure(bench, "An IMAP HIT packet of 131 values, 88 of them with a polynomial, in memory with its sums", data, HIT),
            sums_figure(bench, "An IDEX packet, whose size depends on a field, in memory with its sums", data, IDEX),
        ]
    else:
        print("The flight packets are left out, since ORRERY_TEST_DATA names no folder", file=sys.stderr)
    return [
        *figures,
        load_figure(bench, "an XTCE file", write_xtce(bench.scratch / "large.xml"), b""),
        load_figure(bench, "a MIB", write_mib(bench.scratch / "large"), bytes([0x20, 3, 25])),
    ]
