"""The systemd units, as `cmake --install` leaves them."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

UNIT_FOLDER = "lib/systemd/system"
SERVICES = ["orreryd.service", "orreryd@.service"]


def install(prefix, *, destdir="", cwd=None):
    build = Path(os.environ["ORRERY_BUILD"]).resolve()
    subprocess.run(
        ["cmake", "--install", build, "--prefix", prefix],
        env={**os.environ, "DESTDIR": str(destdir)},
        cwd=cwd,
        stdout=subprocess.DEVNULL,
        check=True,
    )


def settings(unit):
    lines = unit.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def sysusers_plan(root):
    (root / "etc").mkdir()
    return subprocess.check_output(
        ["systemd-sysusers", "--dry-run", "--root", root, root / "lib/sysusers.d/orrery.conf"],
        stderr=subprocess.STDOUT,
        text=True,
    )


class Units(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def assert_services_start(self, program, installed):
        for service in SERVICES:
            unit = installed / UNIT_FOLDER / service
            self.assertIn(f"ExecStart={program} $ORRERYD_ARGS", settings(unit))

    @unittest.skipUnless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_systemd_finds_no_fault_in_them_whatever_the_prefix(self):
        units = ["orreryd.service", "orreryd.socket", "orreryd@a.service", "orreryd@a.socket"]
        for name in ["plain", "rack 2 é 5%"]:
            with self.subTest(prefix=name):
                install(self.folder / name)
                verify = subprocess.run(
                    ["systemd-analyze", "verify", "--man=no", *units],
                    cwd=self.folder / name / UNIT_FOLDER,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                )
                # It also loads the host's own units, and may have things to say about those.
                remarks = [line for line in verify.stdout.splitlines() if "orrery" in line]
                self.assertEqual(remarks, [])
                self.assertEqual(verify.returncode, 0, verify.stdout)

    def test_a_staged_install_names_the_final_place(self):
        install("/opt/orrery", destdir=self.folder)
        self.assert_services_start("/opt/orrery/bin/orreryd", self.folder / "opt/orrery")

    def test_the_prefix_may_be_the_root(self):
        install("/", destdir=self.folder)
        self.assert_services_start("/bin/orreryd", self.folder)

    def test_a_relative_prefix_becomes_absolute(self):
        install("here", cwd=self.folder)
        self.assert_services_start(self.folder / "here/bin/orreryd", self.folder / "here")

    def test_the_template_is_the_plain_unit_under_another_name(self):
        install(self.folder)
        for kind in ["service", "socket"]:
            template = settings(self.folder / UNIT_FOLDER / f"orreryd@.{kind}")
            renamed = [
                line.replace(", bench %i", "").replace("@%i", "").replace("%i", "orreryd")
                for line in template
            ]
            self.assertEqual(renamed, settings(self.folder / UNIT_FOLDER / f"orreryd.{kind}"))

    @unittest.skipUnless(shutil.which("systemd-sysusers"), "systemd is not installed")
    def test_sysusers_would_make_the_user_and_the_group(self):
        install(self.folder)
        plan = sysusers_plan(self.folder)
        self.assertRegex(plan, "Creating group '?orrery'? ")
        self.assertRegex(plan, "Creating user '?orrery")

    @unittest.skipUnless(shutil.which("systemd-sysusers"), "systemd is not installed")
    def test_the_group_of_the_udev_rule_would_be_made_too(self):
        install(self.folder)
        rules = settings(self.folder / "lib/udev/rules.d/60-orrery.rules")
        (group,) = {re.search('GROUP="(.+?)"', rule)[1] for rule in rules}
        self.assertRegex(sysusers_plan(self.folder), f"Creating group '?{group}")


if __name__ == "__main__":
    unittest.main()
