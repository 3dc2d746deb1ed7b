"""Each check of the soak fails when its fault is planted."""

import socket
import unittest
from collections.abc import Callable
from pathlib import Path

from system.harness import SANITIZED, TORQUE, compile_model, wheel

from .processes import Usage, descendants
from .trial import Trial

LEAKY = """
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
static void leak(void* context) { LEAK; }
int SMIModelInit(const char* instance) {
  return SMIExtScheduleEvent(SMIPublishService("leak", leak, NULL), 100000000, 0) < 0;
}
"""


def record(trial: Trial, name: str, torque: float) -> Path:
    scenario = wheel(stop_time=1, commands=[{"at": 0.5, "name": TORQUE, "value": torque}])
    trial.summary(scenario, "--record", name)
    return trial.folder / name


class Checks(unittest.TestCase):
    def assert_finds(self, finding: str, plant: Callable[[Trial], object]) -> None:
        class Planted(Trial):
            def runTest(self) -> None:
                plant(self)

        (problem,) = Planted("planted", 0).conduct().problems
        self.assertIn(f"AssertionError: {finding}", problem)
        self.assertEqual(list(descendants()), [])

    def test_a_hang(self) -> None:
        def plant(trial: Trial) -> None:
            trial.patience = 0.01
            trial.check_ends(trial.launch("sleep", 600))

        self.assert_finds("hang", plant)

    def test_a_crash(self) -> None:
        script = "ulimit -c 0; kill -ABRT $$"
        self.assert_finds("crash", lambda trial: trial.check_ends(trial.launch("sh", "-c", script)))

    def test_an_orphan(self) -> None:
        def plant(trial: Trial) -> None:
            trial.check_ends(trial.launch("sh", "-c", "sleep 600 &"))
            trial.patience = 0.01
            trial.check_nothing_is_left()

        self.assert_finds("leftover processes", plant)

    def test_each_kind_of_file_that_is_left(self) -> None:
        def temporary_file(trial: Trial) -> None:
            trial.check_ends(trial.launch("mktemp"))

        def control_socket(trial: Trial) -> None:
            with socket.socket(socket.AF_UNIX) as listener:
                listener.bind(str(trial.socket_path()))

        def segment(trial: Trial) -> None:
            # Without Orrery's prefix, or another test's master could sweep it up.
            file = Path("/dev/shm", trial.session)
            file.touch()
            trial.addCleanup(file.unlink)

        def draft(trial: Trial) -> None:
            trial.write("results/report.json.new", "")

        for leave in (temporary_file, control_socket, segment, draft):

            def plant(trial: Trial) -> None:
                leave(trial)
                trial.check_nothing_is_left(trial.folder / "results", {"report.json"})

            with self.subTest(leave.__name__):
                self.assert_finds("leftover files", plant)

    def test_a_wrong_digest(self) -> None:
        self.assert_finds("wrong digest", lambda trial: trial.check_digest("9f2c", "9f2d"))

    def test_a_run_that_went_another_way(self) -> None:
        def plant(trial: Trial) -> None:
            trial.check_run_file(record(trial, "a.orr", 0.1), record(trial, "b.orr", 0.2))

        self.assert_finds("wrong values", plant)

    def test_a_run_that_does_not_replay(self) -> None:
        def plant(trial: Trial) -> None:
            source = """#include <unistd.h>
            static int64_t id;
            int SMIModelInit(const char* instance) {
              id = getpid();
              return SMIPublishData("id", SMI_INT64, &id, 1, SMI_OUT) < 0;
            }"""
            equipment = [{"id": "fickle", "library": compile_model(source)}]
            trial.summary(wheel(stop_time=1, equipment=equipment), "--record", "a.orr")
            trial.check_run_file(trial.folder / "a.orr", trial.folder / "a.orr")

        self.assert_finds("wrong digest in a replay", plant)

    def test_a_cut_run_file(self) -> None:
        def plant(trial: Trial) -> None:
            whole = record(trial, "whole.orr", 0.1)
            trial.check_run_file(trial.write("cut.orr", whole.read_bytes()[:5000]), whole)

        self.assert_finds("unreadable run file", plant)

    def assert_finds_leak(self, what: str, statement: str) -> None:
        def plant(trial: Trial) -> None:
            library = compile_model(LEAKY, f"-DLEAK={statement}")
            daemon = trial.daemon(wheel(equipment=[{"id": "leaky", "library": library}]))
            usages = []
            for _ in range(8):
                daemon.call("step", ticks=4)
                usages.append(Usage.of(daemon.pid))
            trial.patience = 0.01
            trial.check_flat(daemon.pid, usages, 2 << 10)

        self.assert_finds(f"growth: {what}", plant)

    def test_a_leak_of_descriptors(self) -> None:
        self.assert_finds_leak("descriptors", 'open("/dev/null", O_RDONLY)')

    @unittest.skipIf(SANITIZED, "a sanitizer looks for leaks by itself")
    def test_a_leak_of_memory(self) -> None:
        self.assert_finds_leak("kibibytes", "memset(malloc(1 << 20), 1, 1 << 20)")
