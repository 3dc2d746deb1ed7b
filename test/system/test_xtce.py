"""What the XTCE reader makes of each part of the format, and of what is wrong in it."""

import binascii
import re
import struct

from harness import ROOT
from xtce_harness import (
    XtceTest,
    at,
    base,
    bits,
    command,
    commands,
    compare,
    container,
    derived,
    dimensions,
    dynamic,
    entry,
    fixed,
    kind,
    labels,
    members,
    polynomial,
    system,
    telemetry,
    when,
    xml,
)

LITTLE = "leastSignificantByteFirst"
PUS_CRC = xml("ErrorDetectCorrect", xml("CRC", xml("Polynomial", "1021"), xml("InitRemainder", "FFFF"), width=16))
MODE = kind(
    "Enumerated",
    "mode",
    bits(),
    xml(
        "EnumerationList",
        xml("Enumeration", label="ON", value=7),
        xml("Enumeration", label="OFF", value=0),
        xml("Enumeration", label="ON", value=1, maxValue=3),
    ),
)


def with_crc(data: str) -> str:
    return f"{data}{binascii.crc_hqx(bytes.fromhex(data), 0xFFFF):04x}"


def string(name: str, *size: str, **attributes: object) -> str:
    return kind("String", name, xml("StringDataEncoding", xml("SizeInBits", *size), **attributes))


def calibrated(name: str, calibrator: str, *more: str, direction: str = "raw_to_value") -> str:
    return kind("Float", name, bits(8, xml("DefaultCalibrator", calibrator, name=direction)), *more)


def spline(**attributes: object) -> str:
    points = (xml("SplinePoint", raw=raw, calibrated=value) for raw, value in ((10, 30), (0, 10), (20, 0)))
    return xml("SplineCalibrator", *points, **attributes)


def condition(name: str, sign: str, right: str) -> str:
    return xml("Condition", xml("ParameterInstanceRef", parameterRef=name), xml("ComparisonOperator", sign), right)


def repeat(count: str, *gap: str) -> str:
    return xml("RepeatEntry", xml("Count", count), *(xml("Offset", each) for each in gap))


class Types(XtceTest):
    def test_each_encoding_of_a_number_is_read(self) -> None:
        order = xml("ByteOrderList", xml("Byte", byteSignificance=0), xml("Byte", byteSignificance=1))
        cases = [
            (bits(16), "ff02", 65282),
            (bits(64), "ff" * 8, 2**64 - 1),
            *((bits(8, encoding=name), "fe", -2) for name in ("twosComplement", "twosCompliment", "signed")),
            (bits(8, encoding="onesComplement"), "fd", -2),
            (bits(8, encoding="signMagnitude"), "82", -2),
            (bits(16, encoding="BCD"), "0402", 42),
            (bits(16, encoding="packedBCD"), "1984", 1984),
            (bits(24, byteOrder=LITTLE), "010203", 0x030201),
            (bits(16, order), "0102", 0x0201),
            (bits(16, byteOrder="1,0"), "0102", 0x0102),
            (xml("FloatDataEncoding"), struct.pack(">f", 1.5).hex(), 1.5),
            (xml("FloatDataEncoding", sizeInBits=16), struct.pack(">e", -0.75).hex(), -0.75),
            (xml("FloatDataEncoding", sizeInBits=64, encoding="IEEE754", byteOrder=LITTLE), struct.pack("<d", 0.1).hex(), 0.1),
            (xml("FloatDataEncoding", encoding="MILSTD_1750A"), "50000004", 10),
        ]
        self.packet_of(*(kind("Float", f"p{index}", case[0]) for index, case in enumerate(cases)))
        (values,) = self.values("".join(case[1] for case in cases))
        self.assertEqual(list(values.values()), [case[2] for case in cases])

    def test_labels_have_ranges_and_flags_have_words(self) -> None:
        nibble = xml("BinaryDataEncoding", xml("SizeInBits", fixed(6)))
        self.packet_of(
            MODE,
            kind("Boolean", "bare", bits(1)),
            kind("Boolean", "worded", bits(1), zeroStringValue="SHUT", oneStringValue="OPEN"),
            kind("Enumerated", "binary", nibble, labels(FIVE=5)),
        )
        self.assertEqual(
            [list(each.values()) for each in self.values("02c5 0406")], [["ON", True, "OPEN", "FIVE"], [4, False, "SHUT", 6]]
        )

    def test_a_string_ends_by_its_size_its_terminator_or_its_leading_size(self) -> None:
        variable = xml("Variable", dynamic("n", slope=8), maxSizeInBits=64)
        self.packet_of(
            string("a", xml("Fixed", fixed(32))),
            string("b", xml("TerminationChar", "3B")),
            string("c", xml("LeadingSize")),
            string("d", xml("Fixed", fixed(24)), xml("TerminationChar", "00")),
            kind("String", "e", xml("StringDataEncoding", variable)),
            kind("Binary", "f", xml("BinaryDataEncoding", xml("SizeInBits", dynamic("n", slope=8, intercept=-8)))),
            entries="a b c d n e f",
        )
        (values,) = self.values(b"ab\0\0cd;\0\2efg\0z\2hi\xfe".hex())
        self.assertEqual(values, {"a": "ab", "b": "cd", "c": "ef", "d": "g", "n": 2, "e": "hi", "f": "fe"})

    def test_a_string_is_read_and_sent_in_its_character_set(self) -> None:
        for name, codec, text in (
            ("UTF-8", "utf-8", "é€"),
            ("ISO-8859-1", "latin-1", "é°"),
            ("UTF-16", "utf-16-be", "Ā€\U0001f6f0"),
            ("UTF-16LE", "utf-16-le", "\U0001f6f0aĀa"),
        ):
            with self.subTest(name):
                self.packet_of(
                    string("a", xml("TerminationChar", "00"), encoding=name), string("b", xml("Fixed", fixed(96)), encoding=name)
                )
                packet = (f"{text}\0".encode(codec) + text.encode(codec).ljust(12, b"\0")).hex()
                self.assertEqual(self.values(packet), [{"a": text, "b": text}])
                self.assertEqual(self.encode("P", f"a={text}", f"b={text}", "--telemetry"), packet)

    def test_a_time_is_a_number_with_its_scale_and_offset(self) -> None:
        self.packet_of(
            kind("AbsoluteTime", "a", xml("Encoding", bits(16), scale=0.5, offset=100), xml("ReferenceTime", xml("Epoch", "GPS"))),
            kind("RelativeTime", "r", xml("Encoding", bits(8, encoding="twosComplement"))),
        )
        self.assertEqual(self.values("0003ff"), [{"a": 101.5, "r": -1}])

    def test_each_kind_of_calibrator_is_applied(self) -> None:
        formula = xml("MathOperationCalibrator", xml("ValueOperand", "100"), xml("ThisParameterOperand"), xml("Operator", "-"))
        self.packet_of(
            calibrated("a", polynomial(1, 2, 3)),
            calibrated("b", spline()),
            calibrated("c", spline(order=0)),
            calibrated("d", spline(extrapolate="true")),
            calibrated("e", formula),
        )
        self.assertEqual([list(each.values()) for each in self.values("05" * 5)], [[86, 20, 10, 20, 95]])
        self.assertEqual([list(each.values()) for each in self.values("1e" * 5)], [[2761, None, None, -30, 70]])

    def test_the_first_context_that_holds_chooses_the_calibrator(self) -> None:
        contexts = (
            xml("ContextCalibrator", xml("ContextMatch", compare("n", least, ">=")), xml("Calibrator", polynomial(0, factor)))
            for least, factor in ((2, 100), (1, 10))
        )
        encoding = bits(8, xml("DefaultCalibrator", polynomial(0.5, 1)), xml("ContextCalibratorList", *contexts))
        self.packet_of(kind("Float", "v", encoding), entries="n v")
        self.assertEqual([each["v"] for each in self.values("0003 0103 0203")], [3.5, 30, 300])

    def test_a_parameter_has_no_value_while_its_validity_condition_is_false(self) -> None:
        self.packet_of(calibrated("v", polynomial(0, 2)), entries="n v")
        properties = xml("ParameterProperties", xml("ValidityCondition", compare("n", 1)))
        text, count = re.subn(r'(<Parameter name="v"[^>]*>)', rf"\1{properties}", self.text)
        self.assertEqual(count, 1)
        self.write("sat.xml", text)
        self.assertEqual([each["v"] for each in self.values("0103 0003")], [6, None])

    def test_a_type_has_what_its_base_has_unless_it_says_otherwise(self) -> None:
        self.packet_of(MODE, kind("Enumerated", "wide", bits(16), baseType="mode"), kind("Enumerated", "own", labels(A=7), baseType="wide"))
        self.assertEqual(self.values("07 0007 0007"), [{"mode": "ON", "wide": "ON", "own": "A"}])

    def test_alarms_are_limits_and_the_first_context_that_holds_replaces_the_default(self) -> None:
        def ranges(*each: str, **attributes: object) -> str:
            return xml("StaticAlarmRanges", *each, **attributes)

        default = ranges(xml("WarningRange", minInclusive=10, maxExclusive=20), xml("CriticalRange", maxInclusive=30))
        contexts = xml(
            "ContextAlarmList",
            xml("ContextAlarm", xml("ContextMatch", compare("n", 2))),
            xml("ContextAlarm", ranges(xml("SevereRange", minInclusive=40), rangeForm="inside"), xml("ContextMatch", compare("n", 0, ">"))),
        )
        self.packet_of(calibrated("v", polynomial(0, 2), xml("DefaultAlarm", default), contexts), entries="n v")
        self.assertEqual(
            [item.get("limits", {}).get("v") for item in self.items("0005 0004 000a 0010 0110 0114 0214")],
            [None, "warning", "warning", "critical", None, "severe", None],
        )

    def test_a_label_can_be_an_alarm(self) -> None:
        listed = xml("EnumerationAlarmList", xml("EnumerationAlarm", enumerationLabel="OFF", alarmLevel="normal"))
        self.packet_of(MODE, kind("Enumerated", "m", xml("DefaultAlarm", listed, defaultAlarmLevel="watch"), baseType="mode"), entries="m")
        self.assertEqual([item.get("limits", {}).get("m") for item in self.items("00 02 07")], [None, "watch", "watch"])

    def test_aggregates_and_arrays_nest_and_a_member_can_count_its_neighbour(self) -> None:
        self.packet_of(
            kind("Array", "list", dimensions(dynamic("size", intercept=-1)), arrayTypeRef="x"),
            kind("Aggregate", "record", members(size="x", items="list")),
            kind("Array", "grid", dimensions(fixed(0), dynamic("n")), arrayTypeRef="record"),
            entries="n grid y",
        )
        (item,) = self.decode("01 020a0b 010c 09").json["messages"]
        self.assertEqual(item["values"], {"n": 1, "grid.size": [2, 1], "grid.items": [10, 11, 12], "y": 9})

    def test_an_entry_can_give_an_array_its_size(self) -> None:
        sized = xml("ArrayParameterRefEntry", dimensions(fixed(1), fixed(1)), parameterRef="a")
        self.packet_of(kind("Array", "a", arrayTypeRef="x", numberOfDimensions=2), entries=sized)
        self.assertEqual(self.values("01020304"), [{"a": [1, 2, 3, 4]}])


class Containers(XtceTest):
    def names_for(self, criteria: str, packets: str, first: str = MODE) -> list[bool]:
        """Whether the criteria hold on each packet, which has `mode`, `x` and `y`."""
        self.database(telemetry({"mode": first}, container("B", "mode x y"), container("P", "", base("B", criteria))))
        return [item["name"] == "P" for item in self.items(packets)]

    def test_a_label_in_a_comparison_stands_for_all_of_its_values(self) -> None:
        packets = "000000 010000 030000 040000 070000"
        self.assertEqual(self.names_for(compare("mode", "ON"), packets), [False, True, True, False, True])
        self.assertEqual(self.names_for(compare("mode", "ON", "!="), packets), [True, False, False, True, False])
        self.assertEqual(self.names_for(compare("mode", 3, useCalibratedValue="false"), packets), [False, False, True, False, False])

    def test_a_comparison_is_of_the_calibrated_value_unless_it_says_otherwise(self) -> None:
        double = calibrated("mode", polynomial(0, 2))
        self.assertEqual(self.names_for(compare("mode", 4), "020000 040000", double), [True, False])
        self.assertEqual(self.names_for(compare("mode", 4, useCalibratedValue="false"), "020000 040000", double), [False, True])

    def test_a_wide_flag_is_true_unless_it_is_zero(self) -> None:
        flag = kind("Boolean", "mode", bits())
        self.assertEqual(self.names_for(compare("mode", "True"), "000000 010000 ff0000", flag), [False, True, True])

    def test_conditions_are_joined_by_and_and_or(self) -> None:
        both = xml(
            "ANDedConditions",
            condition("x", "&lt;", xml("ParameterInstanceRef", parameterRef="y")),
            condition("x", "!=", xml("Value", "0x0")),
        )
        either = xml("BooleanExpression", xml("ORedConditions", both, condition("mode", "==", xml("Value", " OFF "))))
        self.assertEqual(self.names_for(either, "010102 010002 010202 000202"), [True, False, False, True])

    def test_entries_are_placed_repeated_and_left_out(self) -> None:
        entries = (
            entry("last", at("containerEnd", fixed(0))),
            entry("n", at("previousEntry", fixed(8))),
            entry("x", repeat(dynamic("n"), fixed(8))),
            entry("y", when(compare("n", 1))),
            entry("first", at("containerStart", fixed(0))),
        )
        self.packet_of(kind("Integer", "first", bits()), kind("Integer", "last", bits()), entries="".join(entries))
        self.assertEqual(self.values("aa 02 01ff02 09"), [{"n": 2, "x": [1, 2], "first": 170, "last": 9}])
        self.assertEqual(self.values("aa 01 01 05 09"), [{"n": 1, "x": [1], "y": 5, "first": 170, "last": 9}])

    def test_an_included_container_has_its_own_start_and_may_have_a_size(self) -> None:
        part = container("I", entry("x", at("containerStart", fixed(8))), xml("BinaryEncoding", xml("SizeInBits", fixed(24))))
        whole = container("P", entry("n") + xml("ContainerRefEntry", repeat(fixed(2)), containerRef="I") + entry("y"))
        self.database(telemetry({}, part, whole))
        self.assertEqual(self.values("09 000100 000200 07"), [{"n": 9, "x": [1, 2], "y": 7}])

    def test_a_constant_has_its_initial_value(self) -> None:
        constant = xml("Parameter", xml("ParameterProperties", dataSource="constant"), name="k", parameterTypeRef="e", initialValue="B")
        entries = entry("x", when(compare("k", "A"))) + entry("y", when(compare("k", "B")))
        self.database(telemetry({"e": kind("Enumerated", "e", labels(A=0, B=1000))}, container("P", entries), parameters=constant))
        self.assertEqual(self.values("05"), [{"y": 5}])

    def test_references_lead_through_space_systems_and_into_aggregates(self) -> None:
        header = {"h": kind("Aggregate", "h", members(id="x")), "a.b": kind("Integer", "a.b", bits())}
        criteria = xml("ComparisonList", compare("h/id", 1), compare("/Sat/h.id", 1), compare("../h/id", 1))
        inner = telemetry({}, container("P", "x ../x /Sat/Sub/./y a.b", base("B", criteria)))
        self.database(telemetry(header, container("B", "h", abstract="true")), system(inner, name="Sub"))
        self.assertEqual(self.values("0102030405"), [{"h.id": 1, "/Sat/Sub/x": 2, "/Sat/x": 3, "y": 4, "a.b": 5}])

    def test_the_crc_of_pus_is_checked_after_a_container_or_as_its_last_field(self) -> None:
        for database in (
            telemetry({}, container("P", "x", xml("BinaryEncoding", PUS_CRC, xml("SizeInBits", fixed(-1))))),
            telemetry({"crc": kind("Integer", "crc", bits(16, PUS_CRC))}, container("P", "x crc")),
        ):
            self.database(database)
            self.assertEqual([item["outcome"] for item in self.items(with_crc("05") + "050000")], ["whole", "bad_crc"])


class Commands(XtceTest):
    def test_a_command_has_its_bases_entries_with_the_values_that_it_assigns(self) -> None:
        header = xml("CommandContainer", xml("EntryList", xml("FixedValueEntry", binaryValue="0EB9", sizeInBits=12)), name="Header")
        self.database(
            commands(
                MODE + kind("Integer", "u4", bits(4), initialValue=3),
                command("Base", "unit:u4 code:u8 mode:mode", inner=base("Header"), abstract="true"),
                command("Middle", "x:u8:9", derived("Base", code=7), inner=base("Base")),
                command("Off", "", derived("Middle", mode="OFF", x="0x10")),
                containers=header,
            )
        )
        self.assertEqual(self.encode("Middle", "mode=ON"), "eb93070109")
        self.assertEqual(self.encode("Off", "unit=1"), "eb91070010")
        self.assertIn("has a fixed value", self.refused("Off", "code=1"))
        self.assertEqual([item["name"] for item in self.items("eb93070109 eb91070010", "--telecommands")], ["Middle", "Off"])

    def test_an_assigned_argument_may_be_placed_by_the_derived_command(self) -> None:
        placed = xml("ArgumentRefEntry", argumentRef="code")
        self.database(
            commands(
                "",
                command("Base", "code:u8 unused:u8", entries=xml("FixedValueEntry", binaryValue="AA"), abstract="true"),
                *(command(name, "", derived("Base", code=code, unused=1), entries=placed) for name, code in (("A", 1), ("B", 2))),
            )
        )
        self.assertEqual(self.encode("B"), "aa02")
        self.assertEqual([item["name"] for item in self.items("aa02 aa01", "--telecommands")], ["B", "A"])

    def test_aggregates_and_arrays_are_arguments(self) -> None:
        count = xml("DynamicValue", xml("ArgumentInstanceRef", argumentRef="n"), xml("LinearAdjustment", intercept=-1))
        types = kind("Aggregate", "pair", members(a="u8", b="u8")) + kind("Array", "pairs", dimensions(count), arrayTypeRef="pair")
        self.database(commands(types, command("Load", "n:u8 p:pairs")))
        self.assertEqual(self.encode("Load", "p.a=1,3", "p.b=2,4"), "0201020304")

    def test_a_binary_argument_without_a_size_is_as_long_as_its_value(self) -> None:
        self.database(commands(kind("Binary", "b", xml("BinaryDataEncoding", xml("SizeInBits", fixed(-1)))), command("Put", "n:u8 b:b")))
        self.assertEqual(self.encode("Put", "n=1", "b=aabbcc"), "01aabbcc")

    def test_a_calibrator_that_may_be_meant_for_yamcs_has_to_name_its_direction(self) -> None:
        def define(factor: float, direction: str, *more: str) -> None:
            self.database(*more, commands(calibrated("v", polynomial(0, factor), direction=direction), command("Set", "a:v")))

        for factor, direction, sent in ((0.5, "", "28"), (10, "raw_to_value", "02"), (10, "value_to_raw", "c8")):
            define(factor, direction)
            self.assertEqual(self.encode("Set", "a=20"), sent)
        for factor, more in ((10, ""), (0.5, "<!-- For Yamcs -->")):
            define(factor, "", more)
            self.assertIn("value_to_raw", self.refused("Set", "a=20"))
            self.assertEqual(self.encode("Set", "a.raw=20"), "14")

    def test_a_value_outside_all_valid_ranges_is_refused(self) -> None:
        ranges = xml("ValidRange", maxInclusive=2), xml("ValidRange", minExclusive=8, maxExclusive=12)
        self.database(
            commands(
                calibrated("value", polynomial(0, 2), xml("ValidRangeSet", *ranges))
                + calibrated("raw", polynomial(0, 2), xml("ValidRangeSet", *ranges, validRangeAppliesToCalibrated="false")),
                command("Set", "a:value:2 b:raw:2"),
            )
        )
        self.assertEqual(self.encode("Set", "a=10", "b=22"), "050b")
        for word in "a=8", "a=12", "b=10":
            self.assertIn(f'not "{word[2:]}"', self.refused("Set", word))

    def test_a_text_beyond_its_size_or_its_character_set_is_refused(self) -> None:
        size = xml("Variable", dynamic("_yamcs_ignore"), xml("TerminationChar", "00"), maxSizeInBits=32)
        self.database(commands(kind("String", "s", xml("StringDataEncoding", size, encoding="US-ASCII")), command("Say", "s:s")))
        self.assertEqual(self.encode("Say", "s=abc"), "61626300")
        self.assertIn("at most 3 bytes", self.refused("Say", "s=abcd"))
        self.assertIn("in ASCII", self.refused("Say", "s=é"))

    def test_what_cannot_be_obeyed_keeps_only_its_own_command_from_being_sent(self) -> None:
        constraint = xml("TransmissionConstraintList", xml("TransmissionConstraint", compare("x", 1)))
        checksum = xml("BinaryEncoding", xml("ErrorDetectCorrect", xml("Checksum", name="sum8")))
        self.database(
            commands(
                "",
                command("Base", "code:u8", abstract="true"),
                command("Guarded", "", derived("Base", code=1), constraint),
                command("Summed", "", derived("Base", code=2), inner=checksum),
                command("Askew", "", derived("Base", code=3), inner=base("Guarded")),
                command("Typo", "", derived("Base", cod=4)),
                command("Loop", "", derived("Loop")),
                xml("BlockMetaCommand", name="Block"),
                command("Good", "", derived("Base", code=5)),
            )
        )
        flaws = {
            "Guarded": ("TransmissionConstraint", "cannot be checked"),
            "Summed": ("ErrorDetectCorrect", "only the CRC-16 of PUS"),
            "Askew": ("BaseContainer", "not the container of the base command"),
            "Typo": ("ArgumentAssignment", 'no argument "cod"'),
            "Loop": ("MetaCommand", "form a loop"),
            "Block": ("BlockMetaCommand", "is not supported"),
        }
        decoded = self.decode("01", "--telecommands").json
        self.assert_flaws(decoded, *flaws.values())
        self.assertEqual(decoded["messages"][0]["name"], "Guarded")
        for name, (_, words) in flaws.items():
            self.assertRegex(self.refused(name), f"cannot be sent: .*{words}")
        self.assertEqual(self.encode("Good"), "05")


class Flaws(XtceTest):
    def test_a_packet_is_decoded_up_to_an_entry_that_cannot_be_read(self) -> None:
        lookup = xml("DiscreteLookupList", xml("DiscreteLookup", compare("n", 1), value=1))
        transform = xml("BinaryDataEncoding", xml("SizeInBits", fixed(8)), xml("FromBinaryTransformAlgorithm"))
        cases = [
            *(("", xml(tag), tag, "is not supported") for tag in ("ParameterSegmentRefEntry", "ContainerSegmentRefEntry")),
            *(("", xml(tag), tag, "is not supported") for tag in ("IndirectParameterRefEntry", "StreamSegmentEntry")),
            ("", xml("ParameterRefEntri", parameterRef="x"), "ParameterRefEntri", 'did you mean "ParameterRefEntry"'),
            ("", entry("x", xml("RepeatEntri")), "RepeatEntri", 'did you mean "RepeatEntry"'),
            ("", entry("nothing"), "ParameterRefEntry", 'no parameter "nothing"'),
            ("", entry("x", at("nextEntry", fixed(0))), "LocationInContainerInBits", '"nextEntry" is not supported'),
            ("", entry("x", at("containerEnd", fixed(24))), "LocationInContainerInBits", "programs differ"),
            ("", entry("x", repeat(lookup)), "DiscreteLookupList", "is not supported"),
            ("", entry("x", repeat(fixed(10**9))), "RepeatEntry", "is 0 to 524336"),
            ("", entry("x", when(compare("n", 1, instance=-1))), "Comparison", "instance 0"),
            ("", entry("x", when(xml("CustomAlgorithm"))), "CustomAlgorithm", "is not supported"),
            (kind("Integer", "t", bits()), entry("x", when(compare("t", 1))), "Comparison", '"t" has no value'),
            (kind("Integer", "t"), entry("t"), "IntegerParameterType", "give it a data encoding"),
            (kind("Integer", "t", bits(sizeInBit=16)), entry("t"), "IntegerDataEncoding", 'did you mean "sizeInBits"'),
            (kind("Integer", "t", bits(), bits(16)), entry("t"), "IntegerDataEncoding", "keep one of the two"),
            (kind("Integer", "t", baseType="t"), entry("t"), "IntegerParameterType", "form a loop"),
            (kind("Integer", "t", bits()) + kind("Integer", "t", bits(4)), entry("t"), "IntegerParameterType", "rename one"),
            (kind("Binary", "t", transform), entry("t"), "FromBinaryTransformAlgorithm", "is not supported"),
            (kind("Aggregate", "t", members(a="t")), entry("t"), "Member", "a part of itself"),
            (kind("Array", "t", arrayTypeRef="x"), entry("t"), "ParameterRefEntry", "needs a size"),
            (kind("Integer", "t", xml("IntegerDataEncoding", sizeInBits="&size;")), entry("t"), "IntegerDataEncoding", "not expanded"),
        ]
        for defined, broken, tag, words in cases:
            with self.subTest(words, tag=tag):
                self.database(
                    telemetry(
                        {"t": defined} if defined else {},
                        container("B", "n", abstract="true"),
                        container("Bad", broken + entry("y"), base("B", compare("n", 1))),
                        container("Good", "y", base("B", compare("n", 2))),
                    )
                )
                decoded = self.decode("0207 010203").json
                self.assertIn(tag, [at_tag for at_tag, message in self.flaws_in(decoded) if words in message], decoded["warnings"])
                good, bad, *_ = decoded["messages"]
                self.assertEqual((good["values"], bad["outcome"], bad["values"]), ({"n": 2, "y": 7}, "unsupported", {"n": 1}))

    def test_a_value_of_a_known_size_keeps_its_raw_value_and_blocks_nothing(self) -> None:
        operand = xml("MathOperationCalibrator", xml("ParameterInstanceRefOperand", parameterRef="x"))
        self.packet_of(
            kind("Integer", "a", bits(bitOrder="leastSignificantBitFirst")),
            kind("Integer", "b", bits(24, byteOrder="1,0,2")),
            kind("Float", "c", xml("FloatDataEncoding", encoding="IBM")),
            string("d", xml("Fixed", fixed(32)), encoding="UTF-32"),
            calibrated("e", spline(order=2)),
            calibrated("f", operand),
            entries="a b c d e f x",
        )
        decoded = self.decode("01 020202 03030303 00000041 05 06 07").json
        self.assert_flaws(
            decoded,
            ("IntegerDataEncoding", "bitOrder"),
            ("IntegerDataEncoding", 'the byte order "1,0,2"'),
            ("FloatDataEncoding", '"IBM" is not supported'),
            ("StringDataEncoding", '"UTF-32" is not supported'),
            ("SplineCalibrator", "order 2"),
            ("ParameterInstanceRefOperand", "is not supported"),
        )
        (item,) = decoded["messages"]
        self.assertEqual(item["raw"], {"a": "01", "b": "020202", "c": "03030303", "d": "00000041", "e": 5, "f": 6, "x": 7})
        self.assertEqual(item["values"], item["raw"] | {"e": None, "f": None})

    def test_a_packet_that_unreadable_criteria_may_be_about_is_not_taken_for_another(self) -> None:
        criteria = xml("ComparisonList", compare("mode", "OFF"), compare("mode", "ONN"))
        self.database(
            telemetry(
                {"mode": MODE},
                container("B", "mode", abstract="true"),
                container("Any", "", base("B", compare("mode", 9, "<"))),
                container("Special", "", base("B", criteria)),
            )
        )
        decoded = self.decode("01 00").json
        self.assert_flaws(decoded, ("Comparison", 'no label "ONN"'))
        self.assertEqual([item["outcome"] for item in decoded["messages"]], ["whole", "unsupported"])

    def test_a_flaw_has_its_line_and_its_column(self) -> None:
        self.write("sat.xml", '<SpaceSystem name="S">\r\n<TelemetryMetaData>  <ContainerSets/></TelemetryMetaData></SpaceSystem>')
        done = self.orrery("decode", self.write("none.bin", b""), "--database", "sat.xml", status=None)
        self.assertIn('sat.xml:2:22: unknown element "ContainerSets" in TelemetryMetaData; did you mean "ContainerSet"?', done.stderr)


class Files(XtceTest):
    def test_a_file_reads_the_same_however_it_was_saved(self) -> None:
        self.packet_of(kind("Enumerated", "e", bits(), labels(**{"Café &amp; b": 1})))
        prefixed = re.sub(r"<(/?)", r"<\1xtce:", self.text).replace("xmlns=", "xmlns:xtce=")
        for saved in (
            self.text.encode("utf-8-sig"),
            self.text.replace("\n", "\r\n").encode("utf-16"),
            ('<?xml version="1.0" encoding="ISO-8859-1"?>' + self.text).encode("latin-1"),
            prefixed.replace("spec/XTCE/20180204", "space/xtce").encode(),
        ):
            self.write("sat.xml", saved)
            self.assertEqual(self.values("01"), [{"e": "Café & b"}])

    def test_an_entity_is_never_expanded(self) -> None:
        self.write("secret.txt", "x")
        self.packet_of(entries=entry("n") + "&more;" + entry("y"))
        self.text = '<!DOCTYPE SpaceSystem [<!ENTITY more SYSTEM "secret.txt">]>' + self.text
        self.write("sat.xml", self.text)
        decoded = self.decode("0102").json
        self.assert_flaws(decoded, ("EntryList", 'the entity "&more;" is not expanded'))
        self.assertNotIn("y", decoded["messages"][0].get("raw", {}))

    def test_a_file_that_is_no_xtce_or_is_beyond_a_limit_is_refused_with_its_place(self) -> None:
        tenfold = {
            f"t{level}": kind("Aggregate", f"t{level}", members(**dict.fromkeys("abcdefghij", f"t{level - 1}" if level else "x")))
            for level in range(9)
        }
        for text, words in (
            ('<SpaceSystem name="S">\n\n<Header></SpaceSystem>', "sat.xml:3:11: this is not XML"),
            ("\n<html/>", 'sat.xml:2:1: this is not XTCE: it begins with "html"'),
            ('<!DOCTYPE S [<!ATTLIST IntegerDataEncoding sizeInBits CDATA "16">]><SpaceSystem/>', "that a DOCTYPE gives"),
            ("<SpaceSystem>" * 100_000 + "</SpaceSystem>" * 100_000, "nest at most 64 deep"),
            (system(telemetry(tenfold)), "at most 500000 parameters"),
            (system(telemetry(dict(list(tenfold.items())[:3]), container("P", "t2 " * 3000))), "at most 512 MiB"),
        ):
            self.write("sat.xml", text)
            self.assertIn(words, self.decode("", status=2).stderr)

    def test_the_manuals_file_does_what_the_manual_says(self) -> None:
        self.write("sat.xml", (ROOT / "docs/xtce.md").read_text().split("```xml\n")[1].split("```")[0])
        self.assertEqual(self.values("01 01 0bb8"), [{"ID": 1, "MODE": "POINTING", "VOLTS": 30}])
        self.assertEqual(self.encode("SetMode", "mode=POINTING"), "0701")
