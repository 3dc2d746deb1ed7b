"""Writes small XTCE files, for the tests that decode and encode by them."""

from harness import Json, Process, SystemTest, Word


def xml(tag: str, *children: str, **attributes: object) -> str:
    """Each element begins a line, so that a flaw's line tells its element."""
    spelt = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f"\n<{tag}{spelt}>{''.join(children)}</{tag}>"


def bits(size: int = 8, *children: str, **attributes: object) -> str:
    return xml("IntegerDataEncoding", *children, sizeInBits=size, **attributes)


def kind(family: str, name: str, *children: str, **attributes: object) -> str:
    return xml(f"{family}ParameterType", *children, name=name, **attributes)


def labels(**values: int) -> str:
    return xml("EnumerationList", *(xml("Enumeration", label=label, value=value) for label, value in values.items()))


def fixed(value: int) -> str:
    return xml("FixedValue", str(value))


def dynamic(name: str, **adjustment: float) -> str:
    return xml("DynamicValue", xml("ParameterInstanceRef", parameterRef=name), xml("LinearAdjustment", **adjustment))


def dimensions(*last_indices: str) -> str:
    return xml("DimensionList", *(xml("Dimension", xml("StartingIndex", fixed(0)), xml("EndingIndex", each)) for each in last_indices))


def members(**types: str) -> str:
    return xml("MemberList", *(xml("Member", name=name, typeRef=each) for name, each in types.items()))


def polynomial(*factors: float) -> str:
    return xml("PolynomialCalibrator", *(xml("Term", exponent=power, coefficient=each) for power, each in enumerate(factors)))


def compare(name: str, value: object, sign: str = "==", **attributes: object) -> str:
    return xml("Comparison", parameterRef=name, value=value, comparisonOperator=sign.replace("<", "&lt;"), **attributes)


def entry(name: str, *children: str) -> str:
    return xml("ParameterRefEntry", *children, parameterRef=name)


def when(criteria: str) -> str:
    return xml("IncludeCondition", criteria)


def at(origin: str, offset: str) -> str:
    return xml("LocationInContainerInBits", offset, referenceLocation=origin)


def base(name: str, criteria: str = "") -> str:
    return xml("BaseContainer", criteria and xml("RestrictionCriteria", criteria), containerRef=name)


def container(name: str, entries: str, *children: str, **attributes: object) -> str:
    """`entries` are elements, or else names of parameters."""
    listed = entries if "<" in entries else "".join(map(entry, entries.split()))
    return xml("SequenceContainer", xml("EntryList", listed), *children, name=name, **attributes)


def telemetry(types: dict[str, str], *containers: str, parameters: str = "") -> str:
    """Each key is a type and a parameter. `n`, `x` and `y` are bytes."""
    types = {name: kind("Integer", name, bits()) for name in "nxy"} | types
    return xml(
        "TelemetryMetaData",
        xml("ParameterTypeSet", *types.values()),
        xml("ParameterSet", *(xml("Parameter", name=name, parameterTypeRef=name) for name in types), parameters),
        xml("ContainerSet", *containers),
    )


def command(name: str, arguments: str, *children: str, entries: str | None = None, inner: str = "", **attributes: object) -> str:
    """`arguments` are `NAME:TYPE` or `NAME:TYPE:DEFAULT`. By default they are its entries."""
    parts = [each.split(":") for each in arguments.split()]
    declared = (xml("Argument", **dict(zip(("name", "argumentTypeRef", "initialValue"), each, strict=False))) for each in parts)
    listed = entries if entries is not None else "".join(xml("ArgumentRefEntry", argumentRef=each[0]) for each in parts)
    own = xml("CommandContainer", xml("EntryList", listed), inner, name=name)
    return xml("MetaCommand", xml("ArgumentList", *declared), own, *children, name=name, **attributes)


def derived(name: str, **assigned: object) -> str:
    each = (xml("ArgumentAssignment", argumentName=argument, argumentValue=value) for argument, value in assigned.items())
    return xml("BaseMetaCommand", xml("ArgumentAssignmentList", *each), metaCommandRef=name)


def commands(types: str, *defined: str, containers: str = "") -> str:
    """The type `u8` is always there."""
    types = (kind("Integer", "u8", bits()) + types).replace("ParameterType", "ArgumentType")
    return xml("CommandMetaData", xml("ArgumentTypeSet", types), xml("MetaCommandSet", *defined), xml("CommandContainerSet", containers))


def system(*parts: str, name: str = "Sat") -> str:
    return xml("SpaceSystem", *parts, name=name, xmlns="http://www.omg.org/spec/XTCE/20180204")


class XtceTest(SystemTest):
    text = ""

    def database(self, *parts: str) -> None:
        self.text = system(*parts)
        self.write("sat.xml", self.text)

    def packet_of(self, *types: str, entries: str = "") -> None:
        """One container, by default with a parameter of each type."""
        named = {each.split('name="')[1].split('"')[0]: each for each in types}
        self.database(telemetry(named, container("P", entries or " ".join(named))))

    def decode(self, packets: str, *options: Word, status: int = 0) -> Process:
        file = self.write("packets.bin", bytes.fromhex(packets))
        return self.orrery("decode", file, "--database", "sat.xml", "--json", *options, status=status)

    def items(self, packets: str, *options: Word) -> list[Json]:
        """Of a database without flaws."""
        decoded = self.decode(packets, *options).json
        self.assertEqual(self.flaws_in(decoded), [])
        return list(decoded["messages"])

    def values(self, packets: str, *options: Word) -> list[Json]:
        items = self.items(packets, *options)
        self.assertEqual({item["outcome"] for item in items}, {"whole"})
        return [item["values"] for item in items]

    def flaws_in(self, decoded: Json) -> list[tuple[str, str]]:
        """The tag on the line of each, and its message."""
        lines = self.text.split("\n")
        return [
            (lines[each["line"] - 1][1:].replace(">", " ").split()[0], each["message"])
            for each in decoded["warnings"]
            if each["file"].endswith("sat.xml")
        ]

    def assert_flaws(self, decoded: Json, *expected: tuple[str, str]) -> None:
        flaws = self.flaws_in(decoded)
        self.assertEqual([tag for tag, _ in flaws], [tag for tag, _ in expected], flaws)
        for (_, message), (_, words) in zip(flaws, expected, strict=True):
            self.assertIn(words, message)

    def encode(self, *words: Word) -> str:
        return str(self.orrery("encode", *words, "--database", "sat.xml", "--json").json["packet"])

    def refused(self, *words: Word) -> str:
        return self.orrery("encode", *words, "--database", "sat.xml", status=2).stderr
