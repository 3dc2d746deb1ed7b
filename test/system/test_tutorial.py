"""The tutorial's commands run as they stand in the page, and print what it says."""

import json
import re
import shutil
import subprocess
import unittest
import urllib.request

from harness import BUILD, PATIENCE, ROOT, SANITIZED, Json, SystemTest, wait_until

LINK = re.compile(r"^http://127\.0\.0\.1:\d+/\w+/$", re.MULTILINE)
CLEAN_UP = "trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n"


def blocks(language: str) -> list[str]:
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    return re.findall(f"^```{language}\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


def status_shown(link: str) -> Json:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = json.dumps({"method": "status", "params": {}}).encode()
    with without_proxy.open(link + "call", request, PATIENCE) as response:
        return json.load(response)["result"]


@unittest.skipIf(SANITIZED, "it flies for hours, and each step has tests of its own")
class Tutorial(SystemTest):
    def follow(self) -> tuple[str, list[Json]]:
        """What the steps print, and the status in each console before the last step ends them."""
        (self.folder / "build").symlink_to(BUILD)
        (self.folder / "lib").symlink_to(ROOT / "lib")
        shutil.copytree(ROOT / "config", self.folder / "config")
        *steps, last = blocks("sh")
        script = self.write("steps", "".join([CLEAN_UP, *steps, "read\n", last]))
        shell = self.start("bash", "-e", script, env={"TMPDIR": self.folder}, stdin=subprocess.PIPE)

        def links() -> list[str] | None:
            self.assertIsNone(shell.popen.poll(), shell.stdout + shell.stderr)
            found = LINK.findall(shell.stdout)
            return found if len(found) == 2 else None

        consoles = [status_shown(link) for link in wait_until(links, "the consoles' links")]
        shell.popen.communicate(b"\n", PATIENCE)
        self.assertEqual(shell.wait(), 0, shell.stderr)
        return re.sub(" +", " ", shell.stdout + shell.stderr), consoles

    def written(self, name: str) -> str:
        (file,) = self.folder.glob(f"tmp.*/{name}")
        return file.read_text(encoding="utf-8")

    def test_it_leads_from_the_demo_to_a_camera_that_is_replayed_tested_and_watched(self) -> None:
        printed, consoles = self.follow()
        for line in "".join(blocks("text")).splitlines():
            self.assertIn(line, printed)

        def readings(name: str) -> list[float]:
            return [float(text) for text in re.findall(f"^{name} (\\S+)", printed, re.MULTILINE)]

        modes = re.findall(r"^dhs.obc.mode (\w+)", printed, re.MULTILINE)
        self.assertEqual(modes, ["idle", "pointing", "safe", "pointing"])
        self.assertAlmostEqual(readings("dhs.obc.body_rate")[0], 4, delta=0.3)
        self.assertLess(max(readings("dhs.obc.pointing_error")), 0.5)
        self.assertGreater(readings("camera.pictures")[0], 10)
        without_camera, with_camera = readings("eps.battery.soc")
        self.assertLess(with_camera, without_camera)

        self.assertEqual(len(self.written("camera.csv").splitlines()), 1 + 600)
        (case,) = json.loads(self.written("results/report.json"))["cases"]
        self.assertEqual([check["verdict"] for check in case["checks"]], ["PASS"] * 4)
        self.assertEqual({status["ticks"] for status in consoles}, {0, 30600})
