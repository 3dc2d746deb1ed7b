"""scripts/check-skips, on the report of a real ctest."""

import sys

from harness import ROOT, SystemTest

SUITE = '''
import unittest

class Rack(unittest.TestCase):
    @unittest.skip("no card")
    def test_card(self):
        """A docstring puts the result on a line of its own."""

    def test_each(self):
        print("x" * 5000, flush=True)
        with self.subTest("erc32"):
            self.skipTest("there's no SIS")
'''

ENTRIES = f"""
add_test(system {sys.executable} -B -m unittest -v suite)
add_test(unit.Lock.Holds printf "lock.cpp:5: Skipped\\\\nno memlock\\\\n[  SKIPPED ]")
set_tests_properties(unit.Lock.Holds PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
add_test(unit.Lock.Off true)
set_tests_properties(unit.Lock.Off PROPERTIES DISABLED TRUE)
"""


class Skips(SystemTest):
    def check_skips(self, preset, expected, status):
        command = ROOT / "scripts/check-skips", "--expected", self.write("expected", expected)
        return self.execute(*command, f"{preset}=report.xml", status=status).stderr.splitlines()[1:-1]

    def test_each_skip_fails_until_it_is_listed_with_its_preset_and_its_reason(self):
        self.write("suite.py", SUITE)
        self.write("CTestTestfile.cmake", ENTRIES)
        self.execute("ctest", "--output-junit", "report.xml", "--test-output-size-passed", 100_000)
        lines = self.check_skips("asan", "", status=1)
        self.assertEqual(
            lines,
            [
                "asan  suite.Rack.test_card  no card",
                "asan  suite.Rack.test_each  there's no SIS",
                "asan  unit.Lock.Holds  no memlock",
                "asan  unit.Lock.Off  it did not run",
            ],
        )
        listed = "\n".join(lines)
        self.check_skips("asan", listed, status=0)
        self.assertEqual(len(self.check_skips("tsan", listed, status=1)), 4)
        self.assertEqual(self.check_skips("asan", listed.replace("no card", "slow"), 1), lines[:1])
