"""The manual agrees with the programs, the schemas and the tree, and its links hold."""

import re
import unittest
from pathlib import Path

import yaml
from harness import ORRERY, ORRERYD, ROOT, Json, SystemTest, Word, wheel
from test_schema import SCHEMAS, Yaml12, closed_parts, complaints

PAGES = {
    file: file.read_text(encoding="utf-8")
    for file in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OPTION = re.compile("(?<![\\w-])--[a-z][a-z0-9-]*")
INVOCATION = re.compile(r"(?:^|\$ |&& |bin/)(orreryd? [^\n#;&|]*)", re.MULTILINE)

# What a link may lead to, so that it also holds in the installed manual.
INSTALLED = {"README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "NOTICE", "docs", "examples", "config"}

# The rows of limits.md that are a constant, and the folder that defines it.
LIMITS = {
    "Size": ("lib/base/config", "max_file_mebibytes"),
    "Nesting": ("lib/base/config", "max_depth"),
    "Keys, values and collections": ("lib/base/config", "max_nodes"),
    "Faults in the file": ("lib/kernel/scenario", "max_faults"),
    "Checkpoints in the file": ("lib/record/checkpoint", "max_checkpoints"),
    "Buses": ("lib/kernel/scenario", "max_buses"),
    "Flight computers": ("hal/processor", "max_emulators"),
    "Mappings of a bus": ("hal/mil1553/bus", "max_mappings"),
    "Messages in its frames": ("hal/mil1553/bus", "max_messages"),
    "Threads": ("lib/kernel/scenario", "max_threads"),
    "Workers": ("lib/kernel/sim", "max_participants"),
    "An array": ("lib/hosts/smi", "max_count"),
    "Calls of services, one inside another": ("lib/kernel/sim", "max_depth"),
    "Lines that wait for the log": ("lib/base/core", "max_unread"),
    "An archive, unpacked": ("lib/hosts/fmi", "max_gibibytes"),
    "Its entries": ("lib/hosts/fmi", "max_entries"),
    "An entry's name": ("lib/hosts/fmi", "max_name"),
    "`modelDescription.xml`": ("lib/hosts/fmi", "max_description_mebibytes"),
    "Values of its variables": ("lib/hosts/fmi", "max_values"),
    "Clients": ("lib/server/*", "max_clients"),
    "Nesting of a request": ("lib/server/*", "max_depth"),
    "A batch": ("lib/server/*", "max_batch_size"),
    "Items in `names` or `set`": ("lib/server/*", "max_list_size"),
    "Names with `*` among them": ("lib/server/*", "max_patterns"),
    "Events in `events.list`, while paced and executing": ("lib/server/*", "max_listed_events"),
}


def page(name: str) -> str:
    return (ROOT / "docs" / name).read_text(encoding="utf-8").replace("\\-", "-")


def section(name: str, heading: str) -> str:
    return page(name).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def rows(text: str) -> list[list[str]]:
    """The cells of each table row that starts with code."""
    return [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("| `")]


def code(text: str) -> list[str]:
    return re.findall("`([^`]+)`", text)


def keys(text: str) -> set[str]:
    return {name for row in rows(text) for name in code(row[0])}


def prose(text: str) -> str:
    return BLOCK.sub("", text)


def examples(*languages: str) -> list[tuple[str, str]]:
    """The page and the text of each block of code in one of the languages."""
    blocks = [(file.name, *block) for file, text in PAGES.items() for block in BLOCK.findall(text)]
    return [(name, text) for name, language, text in blocks if language in languages]


def links(file: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each link of a page that stays in the tree."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(PAGES[file]))
    return [((file.parent / path).resolve() if path else file, anchor) for path, anchor in found]


def anchors(file: Path) -> set[str]:
    headings = re.findall("^#+ (.*)", prose(PAGES[file]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def fits_a_schema(example: Json) -> bool:
    """Whether it is an excerpt of some mapping of some kind of file, or a list of such."""
    if isinstance(example, list):
        return all(map(fits_a_schema, example))
    return any(
        not complaints(kind, example, {**part, "required": []})
        for kind, schema in SCHEMAS.items()
        for part in closed_parts(schema)
        if example.keys() & part["properties"].keys()
    )


class Pages(unittest.TestCase):
    def test_every_link_leads_to_a_file_that_is_installed_and_to_a_heading_in_it(self) -> None:
        for file in PAGES:
            for target, anchor in links(file):
                with self.subTest(file.name, link=f"{target.name}#{anchor}"):
                    self.assertTrue(target.exists())
                    self.assertIn(target.relative_to(ROOT).parts[0], INSTALLED)
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_leads_to_every_page(self) -> None:
        readme = ROOT / "README.md"
        self.assertEqual(PAGES.keys() - {target for target, _ in links(readme)}, {readme})

    def test_every_source_that_a_page_names_exists(self) -> None:
        source = re.compile(r"(daemon|lib|hal|config|examples|scripts|test)/[a-z0-9_/.*-]*")
        for file in ROOT.glob("docs/*.md"):
            if file.name != "install.md":  # Its paths are under a prefix.
                named = filter(source.fullmatch, code(prose(PAGES[file])))
                patterns = [name if "*" in name else name.rstrip("/") + "*" for name in named]
                self.assertEqual([each for each in patterns if not any(ROOT.glob(each))], [], file)

    def test_the_architecture_names_every_layer(self) -> None:
        folders = [*ROOT.glob("lib/**/CMakeLists.txt"), *ROOT.glob("hal/**/CMakeLists.txt")]
        layers = {str(file.parent.relative_to(ROOT)) for file in folders if "orrery_layer(" in file.read_text("utf-8")}
        self.assertIn("lib/base/core", layers)
        self.assertEqual(layers - keys(section("architecture.md", "Layers")), set())

    def test_every_key_of_every_kind_of_file_is_described(self) -> None:
        known = {key for part in closed_parts(SCHEMAS) for key in part["properties"]}
        spans = " ".join(span for text in PAGES.values() for span in code(prose(text)))
        self.assertIn("dt", known)
        self.assertEqual(known - set(re.findall(r"\w+", spans)), set())

    def test_every_example_in_yaml_fits_a_schema(self) -> None:
        self.assertFalse(fits_a_schema({"peers": [{"id": "a", "timout": 1}]}))
        for name, text in examples("yaml"):
            with self.subTest(name, example=text[:60]):
                self.assertTrue(fits_a_schema(yaml.load(text, Yaml12) or []))

    def test_every_function_and_error_of_the_smi_header_is_in_its_reference(self) -> None:
        header = (ROOT / "lib/smi/include/orrery/smi.h").read_text(encoding="utf-8")
        names = set(re.findall(r"SMI[A-Z]\w+(?=\()|SMI_ERROR_\w+", header))
        self.assertIn("SMIPublishData", names)
        self.assertEqual(names - set(re.findall(r"\w+", page("smi.md"))), set())

    def test_the_limits_are_those_of_the_code(self) -> None:
        stated = dict(re.findall(r"^\| (.+?) \| ([\d,]+)", page("limits.md"), re.MULTILINE))
        for row, (folder, constant) in LIMITS.items():
            sources = "".join(file.read_text("utf-8") for file in ROOT.glob(f"{folder}/*.?pp"))
            values = re.findall(rf"constexpr \S+ {constant} = ([\d']+);", sources)
            defined = {value.replace("'", "") for value in values}
            self.assertEqual(defined, {stated[row].replace(",", "")}, row)


class Programs(SystemTest):
    def options(self, *command: Word) -> set[str]:
        return set(OPTION.findall(self.execute(*command, "--help").stdout))

    def test_the_method_table_agrees_with_rpc_discover(self) -> None:
        table = {code(row[0])[0]: code(row[1]) for row in rows(section("socket.md", "Methods"))}
        discovered = {
            method["name"]: [p["name"] + ("" if p["required"] else "?") for p in method["params"]]
            for method in self.daemon().call("rpc.discover")["methods"]
        }
        self.assertEqual(table, discovered)

    def test_every_field_of_the_summary_and_the_status_is_described(self) -> None:
        summary = keys(section("commands.md", "The summary"))
        self.assertEqual(set(self.summary(wheel(stop_time=1))), summary)
        status = summary | keys(section("socket.md", "Status"))
        self.assertLessEqual(set(self.daemon(wheel()).call("status")), status)

    def test_every_kind_of_warning_is_described(self) -> None:
        files = [*ROOT.glob("lib/**/*.cpp"), *ROOT.glob("hal/**/*.cpp")]
        sources = "".join(file.read_text(encoding="utf-8") for file in files)
        kinds = set(re.findall(r'WarningKind \w+\{\s*"(\w+)"', sources))
        self.assertLessEqual(keys(section("commands.md", "Warnings")), kinds)
        pages = "".join(PAGES.values())
        self.assertEqual([kind for kind in kinds if f"`{kind}`" not in pages], [])

    def commands(self, *family: str) -> list[str]:
        usage = self.orrery(*family, "--help").stdout
        names = re.findall("^  ([a-z][a-z-]*)  ", usage, re.MULTILINE)
        return [found for name in names for found in self.commands(*family, name)] or [
            " ".join(family)
        ]

    def test_every_command_and_option_is_described_and_no_example_uses_another(self) -> None:
        commands = {name: self.options(ORRERY, *name.split()) for name in self.commands()}
        self.assertLessEqual({"run-until", "bus dump"}, commands.keys())
        words = "([a-z][a-z-]*(?: [a-z]+)?)"
        in_manual = re.findall(r'^\.TP\n\.B[IR]? "?' + words, page("man/orrery.1"), re.MULTILINE)
        in_reference = re.findall("^" + words, "\n".join(keys(page("commands.md"))), re.MULTILINE)
        self.assertEqual(set(in_manual), commands.keys())
        self.assertLessEqual(commands.keys(), set(in_reference))

        of_daemon, of_commands = self.options(ORRERYD), set().union(*commands.values())
        for options, manual in (of_commands, "man/orrery.1"), (of_daemon, "man/orreryd.8"):
            for name in manual, "commands.md":
                described = {"--version", *OPTION.findall(page(name))}
                self.assertEqual(options - described, set(), name)

        programs = {f"orrery {name}": commands[name] | {"--json", "--socket"} for name in commands}
        programs["orreryd"] = of_daemon
        for name, text in examples("sh", "console"):
            for line in INVOCATION.findall(text.replace("\\\n", "")):
                with self.subTest(name, line=line):
                    (options,) = [programs[p] for p in programs if f"{line} ".startswith(f"{p} ")]
                    self.assertLessEqual(set(OPTION.findall(line)), options)
