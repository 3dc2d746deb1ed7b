"""Orrery once it is installed: in a prefix or from the Debian package, and what is built on it."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from console_harness import Console
from harness import BUILD, ORRERY, ORRERYD, ROOT, SANITIZED, Json, SystemTest, Word, values, wheel

PLUGIN = BUILD / "examples/plugin/libfriction_wheel.so"

PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(Outside NONE)
add_subdirectory({ROOT}/examples/plugin plugin)
add_subdirectory({ROOT}/examples/languages languages)
"""

# Runs a command to which the build and the checkout look empty.
HIDE = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
WITHOUT_THE_TREE = ["unshare", "--map-root-user", "--mount", "sh", "-c", HIDE, "sh", BUILD, ROOT]


class InstalledTest(SystemTest):
    def assert_works_without_the_tree(self, prefix: Path) -> None:
        for file in filter(Path.is_file, prefix.rglob("*")):
            content = file.read_bytes()
            for tree in ROOT, BUILD:
                self.assertFalse(os.fsencode(tree) + b"/" in content, f"{tree} in {file}")
        # Where there are no user namespaces, that search has to do.
        can_hide = self.execute(*WITHOUT_THE_TREE, "true", status=None).wait() == 0
        orrery = [*(WITHOUT_THE_TREE if can_hide else []), prefix / "bin/orrery"]

        def run(file: str, *arguments: Word) -> Json:
            scenario = prefix / "share/orrery" / file
            return self.execute(*orrery, "run", scenario, "--json", *arguments).json

        short = ["--set", "simulation.stop_time=2min"]
        from_the_tree = self.summary(ROOT / "config/scenarios/demo.yaml", *short)
        self.assertEqual(run("scenarios/demo.yaml", *short)["digest"], from_the_tree["digest"])

        campaign = prefix / "share/orrery/campaigns/demo.yaml"
        self.execute(*orrery, "campaign", campaign, "--filter=connection_test", "--out=out")
        report = json.loads((self.folder / "out/report.json").read_text(encoding="utf-8"))
        self.assertEqual([case["verdict"] for case in report["cases"]], ["PASS"])

        console = Console(self, "--socket=none", orrery=orrery)
        for page in "", "main.js", "dygraph.js":
            self.assertEqual(console.request(console.root + page)[0].status, 200, page)

        if (BUILD / "libexec/orrery/orrery-linux").exists() and can_hide:
            said = self.folder / "echo.txt"
            program = {"type": "linux", "image": "/bin/echo", "args": ["hello"], "console": str(said)}
            self.execute(*orrery, "run", self.scenario_file({"simulation": {"dt": 1}, "emulator": program}))
            self.assertEqual(said.read_text(encoding="utf-8"), "hello\n")

        has_board = {
            "leon3": shutil.which("qemu-system-sparc"),
            "erc32": (BUILD / "libexec/orrery/orrery-erc32").exists(),
        }
        for board, is_there in has_board.items():
            with self.subTest(board):
                if not is_there or not (BUILD / "examples/paper_demo/leon3.yaml").exists():
                    self.skipTest("this needs the emulator, and a compiler for SPARC")
                uart = self.folder / f"{board}.txt"
                options = ["--set=simulation.stop_time=1.5", f"--set=emulator.console={uart}"]
                run(f"examples/paper_demo/{board}.yaml", *options)
                self.assertIn(": PPS 1\n", uart.read_text(encoding="utf-8"))


class Prefix(InstalledTest):
    @unittest.skipIf(SANITIZED, "such a build names its sources")
    def test_the_demo_the_emulators_a_procedure_and_the_console_run_without_the_tree(self) -> None:
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "my prefix")
        self.assert_works_without_the_tree(self.folder / "my prefix")

    def test_the_examples_build_against_an_installed_prefix_that_has_been_moved(self) -> None:
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        self.write("outside/CMakeLists.txt", PROJECT)
        self.execute("cmake", "-GNinja", "-Soutside", "-Bbuilt", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.execute("cmake", "--build", "built", "--parallel", 2)

        def run(file: str) -> dict[str, float]:
            return values(self.execute(prefix / "bin/orrery", "run", file, "--json").json["parameters"])

        got = run("built/plugin/friction_wheel.yaml")
        self.assertAlmostEqual(got["aocs.rw_x.speed"], 1000 * 0.95**20)
        self.assertAlmostEqual(got["aocs.rw_y.speed"], 9)
        if not all(map(shutil.which, ["gfortran", "gnatmake"])) or not any(prefix.rglob("*.jar")):
            self.skipTest("the five languages need gfortran, gnat, and a build with Java")
        got = run("built/languages/languages.yaml")
        names = ["tank_b.mass", "battery_a.charge", "recorder_b.used"]
        self.assertEqual([got[name] for name in names], [18, 60, 117])


@unittest.skipIf(SANITIZED or not shutil.which("dh"), "this needs debhelper, and a plain build")
class DebianPackage(InstalledTest):
    """dpkg works on a root in the test's folder, and the tools that steer a host are stand-ins."""

    package: Path

    @classmethod
    def setUpClass(cls) -> None:
        out = cls.enterClassContext(tempfile.TemporaryDirectory(prefix="orrery-package-"))
        made = subprocess.check_output(
            [ROOT / "scripts/package", "--build", BUILD, "--out", out],
            env={**os.environ, "DPKG_DEB_COMPRESSOR_TYPE": "none"},
            text=True,
        )
        cls.package = Path(made.strip())

    def setUp(self) -> None:
        super().setUp()
        self.root = self.folder / "root"
        self.calls = self.write("calls", "")
        self.path = f"{self.folder}/stand-ins:{os.environ['PATH']}"
        self.stand_in("deb-systemd-invoke")
        self.stand_in("udevadm")
        self.stand_in("systemctl", '[ "$1" != list-units ] || echo orreryd@rack1.service loaded')

    def stand_in(self, name: str, does: str = "") -> None:
        script = f'#!/bin/sh\necho {name} "$@" >>"{self.calls}"\n{does}\n'
        self.write(f"stand-ins/{name}", script).chmod(0o755)

    def dpkg(self, *arguments: Word) -> None:
        (self.root / "var/lib/dpkg").mkdir(parents=True, exist_ok=True)
        options = ["--force-depends,script-chrootless,bad-path", "--path-include=*", "--log=log"]
        command = ["fakeroot", "dpkg", f"--root={self.root}", *options, *arguments]
        self.execute(*command, env={"PATH": self.path})

    def test_the_demo_the_emulators_a_procedure_and_the_console_run_without_the_tree(self) -> None:
        self.dpkg("--install", self.package)
        self.assert_works_without_the_tree(self.root / "usr")

    def test_it_brings_a_user_an_enabled_socket_and_what_people_read(self) -> None:
        self.dpkg("--install", self.package)
        self.assertRegex((self.root / "etc/group").read_text(), "orrery-devices:.*:orrery\n")
        enabled = self.root.glob("etc/systemd/system/*.wants/*")
        self.assertEqual([link.name for link in enabled], ["orreryd.socket"])
        unit = self.root / "lib/systemd/system/orreryd.service"
        self.assertIn("ExecStart=/usr/bin/orreryd ", unit.read_text())
        for file in [
            "lib/udev/rules.d/60-orrery.rules",
            "usr/include/orrery/smi.h",
            "usr/lib/cmake/Orrery/OrreryConfig.cmake",
            "usr/share/bash-completion/completions/orrery",
            "usr/share/doc/orrery/config/schema/scenario.json",
            "usr/share/doc/orrery/docs/install.md",
            "usr/share/man/man1/orrery.1.gz",
        ]:
            self.assertTrue((self.root / file).is_file(), file)

    def test_it_depends_on_what_it_runs_and_on_no_compiler(self) -> None:
        needs = self.execute("dpkg-deb", "--field", self.package, "Depends", "Recommends").stdout
        self.assertRegex(needs, "Depends: libjs-dygraphs, nodejs .*libyaml-0")
        self.assertIn("Recommends: qemu-system-sparc", needs)
        self.assertNotRegex(needs, r"-dev\b|g\+\+|cmake")

    def test_an_upgrade_keeps_edited_configuration_and_even_a_purge_keeps_run_files(self) -> None:
        self.dpkg("--install", self.package)
        configuration = self.write("root/etc/orrery/orreryd.conf", "ORRERYD_ARGS=mine.yaml")
        run_file = self.write("root/var/lib/orrery/orreryd/runs/acceptance.orr", "evidence")
        self.dpkg("--install", self.package)
        self.dpkg("--remove", "orrery")
        self.assertFalse((self.root / "usr/bin/orrery").exists())
        self.assertEqual(configuration.read_text(), "ORRERYD_ARGS=mine.yaml")
        self.dpkg("--purge", "orrery")
        self.assertFalse(configuration.exists())
        self.assertEqual(run_file.read_text(), "evidence")

    def test_an_upgrade_stops_no_bench_and_names_each_and_a_removal_stops_them(self) -> None:
        self.execute("dpkg-deb", "--control", self.package, "scripts")
        (self.folder / "run/systemd/system").mkdir(parents=True)
        self.stand_in("deb-systemd-helper")
        self.stand_in("systemd-sysusers")

        def under_systemd(name: str, *arguments: str) -> str:
            script = self.folder / "scripts" / name
            text = script.read_text() if script.exists() else ""
            text = text.replace(" /run/", " run/")
            return self.execute("sh", "-c", text, name, *arguments, env={"PATH": self.path}).stdout

        for name in "prerm", "preinst", "postrm":
            under_systemd(name, "upgrade", "0.0.1")
        said = under_systemd("postinst", "configure", "0.0.1")
        self.assertIn("systemctl restart orreryd@rack1.service", said)
        self.assertNotRegex(self.calls.read_text(), "stop|restart|kill")
        under_systemd("prerm", "remove")
        self.assertIn("deb-systemd-invoke stop orreryd@rack1.service", self.calls.read_text())


class Completion(SystemTest):
    def offers(self, line: str) -> list[str]:
        """What bash is offered at the end of this line."""
        program, *words = line.split(" ")
        script = f"""source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _{program} "$1" "${{@: -1}}"; echo "${{COMPREPLY[@]}}" """
        source = ROOT / "packaging/completion" / program
        path = {"orrery": ORRERY, "orreryd": ORRERYD}[program]
        return self.execute("bash", "-c", script, source, path, *words).stdout.split()

    def test_commands_and_their_own_options_are_completed(self) -> None:
        self.assertEqual(self.offers("orrery run"), ["run", "run-until"])
        self.assertEqual(self.offers("orrery --socket bus --json bus d"), ["dump"])
        self.assertEqual(self.offers("orrery bus dump a.c10 --ch"), ["--channel"])
        self.assertEqual(self.offers("orrery status --"), ["--help", "--json", "--socket"])
        self.assertEqual(set(self.offers("orreryd --sta")), {"--state-dir", "--start"})

    def test_files_and_values_are_left_to_the_shell(self) -> None:
        for line in "orrery run ", "orrery --socket ", "orrery --socket = ", "orrery nonsense ":
            self.assertEqual(self.offers(line), [], line)


class Plugins(SystemTest):
    def test_without_friction_it_is_the_ideal_wheel_here_and_in_a_worker(self) -> None:
        commands = [{"at": 1, "name": "aocs.rw_x.torque_cmd", "value": 0.1}]
        digest = self.summary(wheel(0.1, 2, commands=commands))["digest"]
        for more in {}, {"worker": "w"}:
            equipment = [{"id": "rw_x", "library": str(PLUGIN), **more}]
            summary = self.summary(wheel(0.1, 2, commands=commands, equipment=equipment))
            self.assertEqual(summary["digest"], digest)

    def test_its_start_parameters_are_checked(self) -> None:
        entry = {"id": "m", "library": str(PLUGIN), "start": {"friction": -1, "sped": 1}}
        negative, misspelt = self.check(wheel(equipment=[entry]), status=2)["errors"]
        self.assertIn("start.friction: cannot be negative", negative["message"])
        self.assertIn('did you mean "speed"', misspelt["message"])

    def test_one_for_other_headers_or_another_abi_is_refused(self) -> None:
        for ours, theirs in (b"(interface ", b"(Interface "), (b"with libstdc++", b"with libc++ 14"):
            other = self.write("other.so", PLUGIN.read_bytes().replace(ours, theirs))
            report = self.check(wheel(equipment=[{"id": "m", "library": str(other)}]), status=2)
            self.assertIn(theirs.decode(), report["errors"][0]["message"])
            self.assertIn("build it again", report["errors"][0]["message"])
