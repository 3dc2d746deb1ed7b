"""The JSON Schemas say what the readers do.

A reader that meets an unknown key or a wrong choice lists the valid ones. So a mistake is put into
each mapping of a sample, and the reader's list is compared with the schema's.
"""

import collections
import json
import re
import unittest
from collections.abc import Iterator
from typing import NamedTuple

import jsonschema
import yaml
from harness import BUILD, ROOT, SANITIZED, Json, SystemTest

SCHEMAS = {
    file.stem: json.loads(file.read_text(encoding="utf-8"))
    for file in ROOT.glob("config/schema/*.json")
}

SAMPLES = {
    "scenario": (ROOT / "test/system/samples/scenario.yaml").read_text(encoding="utf-8"),
    "wiring": "connections: [{from: a, to: b}]",
    "srdb": """parameters:
        a: {dtype: int, classification: TM,
            pus: {apid: 1, service: 3, subservice: 25, parameter_id: 1}}
        b: {dtype: float, classification: TM, calibration: {type: polynomial, coefficients: [1]}}
        c: {dtype: float, classification: TM,
            calibration: {type: table, table: [[0, 0], [1, 1]]}}""",
    "campaign": """{scenario: a.yaml, procedures: a.mjs, budget: {},
        monte_carlo: {cases: 2, vary: {a: {normal: {mean: 0, sigma: 1}}}}}""",
    # Several descriptions, as each has only one framing.
    "icd": """
        - {framing: {type: length}, checksum: {type: crc, width: 8, polynomial: 7},
           messages: [{name: a, from: unit, fields: [{name: x, type: uint8}]}]}
        - {framing: {type: text}, checksum: {type: xor8},
           messages: [{name: a, from: unit, fields: [{name: x}]}]}""",
}


class Yaml12(yaml.SafeLoader):
    """As editors read YAML: `off` and dates are text, and 1e-3 is a number."""

    yaml_implicit_resolvers = {
        first: [each for each in resolvers if not each[0].endswith((":bool", ":timestamp"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


Yaml12.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("(true|false)$"), "tf")
Yaml12.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"-?[\d.]+e[-+]?\d+$"), None)


def complaints(kind: str, value: Json, part: Json = None) -> list[str]:
    schema = {**(part or SCHEMAS[kind]), "definitions": SCHEMAS[kind]["definitions"]}
    return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(value)]


def resolved(kind: str, part: Json) -> Json:
    return SCHEMAS[kind]["definitions"][part["$ref"].split("/")[-1]] if "$ref" in part else part


def closed_parts(part: Json) -> Iterator[Json]:
    """The parts of a schema that list all their keys."""
    if isinstance(part, dict):
        if part.get("additionalProperties") is False:
            yield part
        part = list(part.values())
    for inner in part if isinstance(part, list) else []:
        yield from closed_parts(inner)


class Match(NamedTuple):
    mapping: Json
    part: Json


def matches(kind: str, value: Json, part: Json) -> Iterator[Match]:
    """Each mapping within a value, with the closed part of the schema that describes it."""
    part = resolved(kind, part)
    also = part.get("allOf", []) + [
        each for each in part.get("anyOf", []) if not complaints(kind, value, each)
    ]
    if "if" in part:
        also.append(part.get("else" if complaints(kind, value, part["if"]) else "then", {}))
    for each in also:
        yield from matches(kind, value, each)
    if isinstance(value, list):
        for item in value:
            yield from matches(kind, item, part.get("items", {}))
    elif isinstance(value, dict):
        others = part.get("additionalProperties", {})
        if others is False:
            yield Match(value, part)
        for key, inner in value.items():
            yield from matches(kind, inner, part.get("properties", {}).get(key, others or {}))


@unittest.skipIf(SANITIZED, "the readers have tests of their own")
class Schemas(SystemTest):
    def mistakes(self, kind: str, document: Json) -> str:
        file = self.write(f"{kind}.json", document)
        sections = {"wiring": file.name, "srdb": {"baseline": file.name}}
        if kind in sections:
            file = self.scenario_file({"simulation": {"dt": 1}, kind: sections[kind]})
        if kind == "icd":
            units = [{"id": f"u{number}", "icd": each} for number, each in enumerate(document)]
            bus = {"id": "line", "type": "serial", "baud": 9600, "units": units}
            file = self.scenario_file({"simulation": {"dt": 1}, "buses": [bus]})
        command = ["campaign", "--out", "out"] if kind == "campaign" else ["check"]
        process = self.orrery(*command, file, status=2)
        return process.stderr + process.stdout

    def probe(self, kind: str) -> tuple[Json, list[tuple[Match, set[str]]]]:
        """The sample; and each of its mappings, with the keys that the reader takes there."""
        sample = yaml.load(SAMPLES[kind], Yaml12)
        whole = {"items": SCHEMAS[kind]} if isinstance(sample, list) else SCHEMAS[kind]
        self.assertEqual(complaints(kind, sample, whole), [])
        found = list(matches(kind, sample, whole))
        probes = [f"zzzzzzzzzzzzzzzz{number}" for number in range(len(found))]
        for probe, match in zip(probes, found):
            match.mapping[probe] = 0
        said = self.mistakes(kind, sample)
        taken = []
        for probe, match in zip(probes, found):
            del match.mapping[probe]
            listed = re.search(f'unknown key "{probe}".*; the valid keys are (.*)', said)
            self.assertTrue(listed, f"the reader lists no keys for {match.mapping}")
            taken.append((match, set(listed[1].split(", "))))
        return sample, taken

    def test_each_mapping_has_the_keys_that_its_reader_takes(self) -> None:
        for kind, schema in SCHEMAS.items():
            taken = collections.defaultdict(set)
            for match, keys in self.probe(kind)[1]:
                patterns = match.part.get("patternProperties", {})
                taken[id(match.part)] |= {
                    key for key in keys if not any(re.search(each, key) for each in patterns)
                }
            for part in closed_parts(schema):
                with self.subTest(kind, keys=list(part["properties"])[:4]):
                    self.assertTrue(taken[id(part)], "the sample has no such mapping")
                    self.assertEqual(taken[id(part)], set(part["properties"]))

    def test_each_choice_and_range_is_that_of_its_reader(self) -> None:
        for kind in SCHEMAS:
            sample, taken = self.probe(kind)
            places = {
                (id(match.part), key): (match, key)
                for match, keys in reversed(taken)
                for key in keys & set(match.part["properties"])
            }
            for (mapping, part), key in places.values():
                rule = resolved(kind, part["properties"][key])
                if "enum" in rule and "both" not in rule["enum"]:
                    wrong, expected = "zzzz", f'"zzzz" is not one of {", ".join(rule["enum"])}\n'
                elif "maximum" in rule:
                    wrong = rule["maximum"] + 1
                    expected = f"must be from {rule['minimum']} to {rule['maximum']}, not {wrong}"
                else:
                    continue
                before = dict(mapping)
                mapping[key] = wrong
                with self.subTest(kind, key=key):
                    self.assertIn(f"{key}: {expected}", self.mistakes(kind, sample))
                mapping.clear()
                mapping.update(before)

    def test_no_reader_asks_for_a_key_that_the_samples_never_lead_to(self) -> None:
        files = [*ROOT.glob("lib/**/*.cpp"), *ROOT.glob("hal/**/*.cpp")]
        sources = [file.read_text(encoding="utf-8") for file in files]
        readers = "".join(source for source in sources if "Mapping" in source)
        asked = set(re.findall(r'\.(?:optional|required)\("(\w+)"\)', readers))
        known = {key for part in closed_parts(SCHEMAS) for key in part["properties"]}
        self.assertIn("dt", asked)
        self.assertEqual(asked - known, set())

    def test_the_files_that_come_with_orrery_are_valid_and_a_misspelt_one_is_not(self) -> None:
        examples = {*ROOT.glob("examples/*/*.yaml"), *BUILD.glob("examples/*/*.yaml")}
        descriptions = {file for file in examples if file.name.endswith(".icd.yaml")}
        wiring = {file for file in examples if file.name == "wiring.yaml"}
        shipped = {
            "icd": [*descriptions],
            "scenario": [*ROOT.glob("config/scenarios/*.yaml"), *examples - descriptions - wiring],
            "wiring": [*ROOT.glob("config/wiring/*.yaml"), *wiring],
            "srdb": [*ROOT.glob("config/srdb/*/*.yaml")],
            "campaign": [*ROOT.glob("config/campaigns/*.yaml")],
        }
        self.assertTrue(shipped["scenario"])
        for kind, files in shipped.items():
            jsonschema.Draft7Validator.check_schema(SCHEMAS[kind])
            for file in files:
                with self.subTest(file):
                    document = yaml.load(file.read_text(encoding="utf-8"), Yaml12)
                    self.assertEqual(complaints(kind, document), [])
                    self.assertTrue(complaints(kind, {**document, "timout": 1}))
