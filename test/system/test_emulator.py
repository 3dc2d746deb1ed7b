"""Flight software on the emulated processors: the shipped scenarios, the console, and failures."""

import json
import os
import re
import shutil
import signal
import sys
from decimal import Decimal
from pathlib import Path

from harness import BUILD, ORRERY, Json, SystemTest, compile_model, values, wait_until
from harness import warning_counts

DEMO = BUILD / "examples/paper_demo"
FLIGHT_SOFTWARE = BUILD / "examples/flight_software"

# The paper's demonstration, as it follows from the cycles and delays.
DEMO_EVENTS = sorted(
    [("0", "simulation start"), ("0.03", "one-shot event")]
    + [(str(second), "PPS handler") for second in range(1, 11)]
    + [(str(second), "Mil bus handler") for second in range(4, 21, 4)]
    + [("10.5", "PPS event deleted"), ("21.5", "Mil bus event deleted"), ("25", "simulation stop")],
    key=lambda event: Decimal(event[0]),
)

PACED = ["--set=bench.tick=realtime", "--set=bench.speed=50", "--set=bench.realtime.spin=off"]

PATCH = """
#include <string.h>

int SMIModelInit(const char* instance) {
  static char image[65536];
  const char* word = SMIReadMemory(RAM, image, sizeof image) == 0
                         ? memmem(image, sizeof image, "flight", 6) : NULL;
  return word == NULL || SMIWriteMemory(RAM + (word - image), "FLIGHT", 6) != 0;
}
"""

EXIT = """
void _start(void) {
  for (const char* text = SAYS; *text != 0; ++text) {
    *(volatile unsigned*)UART = *text;
  }
  for (int count = 0; count < 10000; ++count) {
    __asm__ volatile("nop");
  }
  __asm__ volatile("mov %0, %%g1; mov %1, %%g2; mov %2, %%g3; ta 0" : : "I"(G1), "I"(G2), "I"(G3));
}
"""


def said_by(speaker, log):
    return re.findall(rf"^\[([\d.]+) s\] {speaker}: (.*)$", log, re.MULTILINE)


def emulator_of(process):
    (child,) = "".join(
        file.read_text() for file in Path(f"/proc/{process.pid}/task").glob("*/children")
    ).split()
    return int(child)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


class OnEachBoard:
    def setUp(self):
        super().setUp()
        self.image = FLIGHT_SOFTWARE / f"pps_clock-{self.board}.elf"
        self.demo = DEMO / f"{self.board}.yaml"
        if not self.image.exists():
            self.skipTest("gcc-sparc64-linux-gnu is not installed")
        if not self.is_installed:
            self.skipTest(f"{self.package} is not installed")

    def scenario(self, stop_time=None, bench=None, **keys):
        simulation = {"dt": "0.1"} | ({"stop_time": stop_time} if stop_time else {})
        emulator = {"type": self.board, "image": str(self.image), **keys}
        return {"simulation": simulation, "bench": bench or {}, "emulator": emulator}

    def run_demo(self, *arguments):
        console = self.folder / "uart.txt"
        to_file = f"--set=emulator.console={console}"
        run = self.orrery("run", self.demo, "--json", to_file, *arguments)
        lines = said_by("demo", run.stderr), said_by("console", run.stderr)
        return *lines, console.read_text(), run.json["digest"]

    def test_the_demonstration_is_the_same_flat_out_sliced_and_paced(self):
        events, lines, console, _ = first = self.run_demo()
        self.assertEqual(events, DEMO_EVENTS)
        self.assertEqual(console, "".join(text + "\n" for _, text in lines))
        pulses = re.findall(r"clock ([\d.]+): PPS (\d+)", console)
        self.assertEqual([int(count) for _, count in pulses], list(range(1, 11)))
        for clock, count in pulses:
            self.assertAlmostEqual(float(clock), int(count), delta=200e-6)
        self.assertIn("no PPS", lines[-1][1])
        self.assertEqual(self.run_demo("--set=bench.emulator.slice=7777us"), first)
        self.assertEqual(self.run_demo(*PACED), first)

    def test_one_command_shows_events_and_console_side_by_side(self):
        shown = self.execute(DEMO / "side-by-side", self.board).stdout
        self.assertRegex(shown, r" 4  Mil bus handler +\|\n +4\.000\d+ +\| clock [\d.]+: PPS 4\n")
        self.assertIn("completed", shown)

    def test_the_flight_software_spins_a_wheel_up_over_the_bus(self):
        run = self.orrery("run", FLIGHT_SOFTWARE / f"wheel-{self.board}.yaml", "--json")
        self.assertAlmostEqual(values(run.json["parameters"])["aocs.rw_x.speed"], 100, delta=0.1)
        speeds = [float(speed) for speed in re.findall(r"wheel at ([\d.]+) rpm", run.stderr)]
        # The most torque, 0.2 N m, gives the ideal wheel 20 rpm a second.
        self.assertAlmostEqual(speeds[2] - speeds[1], 20, delta=0.02)
        self.assertEqual(run.json["warnings"], [])

    def test_a_simulated_pps_interrupts_the_flight_software(self):
        scenario = self.scenario("3.5", console="uart.txt") | {"pps": {"interrupt": 10}}
        self.summary(scenario)
        clocks = re.findall(r"clock ([\d.]+): PPS", (self.folder / "uart.txt").read_text())
        self.assertEqual([round(float(clock), 2) for clock in clocks][-3:], [1, 2, 3])

    def test_a_model_patches_the_image_while_it_loads(self):
        library = compile_model(PATCH, "-D_GNU_SOURCE", f"-DRAM={self.ram}u")
        scenario = self.scenario(1, console="uart.txt")
        scenario["equipment"] = [{"id": "patch", "library": library}]
        self.assertTrue(self.check(scenario)["ok"])
        self.summary(scenario)
        self.assertIn("FLIGHT software is up", (self.folder / "uart.txt").read_text())

    def test_check_says_what_the_processor_will_run(self):
        said = self.orrery("check", self.scenario_file(self.scenario(1))).stdout
        self.assertRegex(said, rf"emulator: the {self.board} runs .*\.elf\n  RAM at {self.ram:#010x}")

    def test_a_client_follows_the_console_and_reads_memory(self):
        daemon = self.daemon(self.demo)
        subscription = daemon.call("emulator.console")["subscription"]
        daemon.call("step", ticks=11)
        greeting, pulse = (daemon.client.notification() for _ in range(2))
        self.assertEqual(greeting["method"], "console")
        self.assertEqual(greeting["params"]["text"], f"{self.board.upper()} flight software is up")
        self.assertEqual(pulse["params"]["subscription"], subscription)
        self.assertRegex(pulse["params"]["time"], r"^1\.000\d+$")
        self.assertEqual(daemon.verb("emulator", "status", "--json").json["processor_time"], "1.1")

        # The second entry of the trap table is `ta 0` and a nop.
        shown = daemon.verb("emulator", "read", hex(self.ram + 16), "8").stdout
        self.assertEqual(shown, f"{self.ram + 16:#010x}  91d02000 01000000\n")
        self.assertEqual(daemon.call("emulator.read", address=self.ram + 17, size=1)["data"], "d0")
        for params, cause in [
            ({"address": self.ram - 1}, "outside the processor's memory"),
            ({"address": 1 << 32}, "outside the processor's memory"),
            ({"address": -1}, "expected a number from 0"),
            ({"address": self.ram, "size": 65537}, "limit"),
        ]:
            self.assertIn(cause, self.refusal(daemon, "emulator.read", **params).message)

    def test_the_console_command_prints_lines_as_they_come(self):
        daemon = self.daemon(self.scenario(), "--start")
        shown = daemon.verb("emulator", "console", "--count", "2").stdout
        self.assertEqual(len(re.findall(r"\[[\d.]+ s\] ", shown)), 2)
        self.assertIn(": no PPS\n", shown)

    def test_an_emulator_that_dies_fails_the_run(self):
        daemon = self.daemon(self.scenario(), "--start")
        daemon.client.wait_for(state="executing")
        os.kill(emulator_of(daemon), signal.SIGKILL)
        reason = daemon.client.wait_for(state="failed")["reason"]
        self.assertIn(f"the {self.board} emulator was killed by SIGKILL", reason)
        self.assertEqual(daemon.call("reset")["state"], "standby")
        self.assertEqual(daemon.call("step")["time"], "0.1")

    def test_an_emulator_that_hangs_fails_the_run_and_is_ended(self):
        daemon = self.daemon(self.scenario(bench={"emulator": {"timeout": "100ms"}}))
        daemon.call("status")
        emulator = emulator_of(daemon)
        os.kill(emulator, signal.SIGSTOP)
        daemon.call("start")
        reason = daemon.client.wait_for(state="failed")["reason"]
        self.assertIn("has not answered in 100 ms", reason)
        wait_until(lambda: is_gone(emulator), "the emulator's end")

    def test_a_wait_for_a_hung_emulator_is_shown_and_can_be_stopped(self):
        daemon = self.daemon(self.scenario(bench={"emulator": {"timeout": "1h"}}))
        daemon.call("status")
        os.kill(emulator_of(daemon), signal.SIGSTOP)
        daemon.call("start")
        daemon.client.wait_for(state="waiting", waiting_on=f"the {self.board} emulator")
        self.assertEqual(daemon.call("stop")["state"], "finished")

    def test_no_emulator_outlives_a_killed_daemon(self):
        daemon = self.daemon(self.scenario())
        daemon.call("step")
        emulator = emulator_of(daemon)
        daemon.stop(signal.SIGKILL)
        wait_until(lambda: is_gone(emulator), "the emulator's end")

    def test_in_real_time_the_processor_runs_just_below_the_scheduler_on_its_cpu(self):
        cpu = max(os.sched_getaffinity(0))
        bench = {"tick": "realtime", "realtime": {"priority": 40, "cpu": cpu, "spin": "off"}}
        daemon = self.daemon(self.scenario(bench=bench))
        if not daemon.call("step")["realtime"]:
            self.skipTest("SCHED_FIFO is not granted here")
        threads = map(int, os.listdir(f"/proc/{emulator_of(daemon)}/task"))
        (thread,) = [each for each in threads if os.sched_getparam(each).sched_priority]
        self.assertEqual(os.sched_getparam(thread).sched_priority, 39)
        self.assertEqual(os.sched_getaffinity(thread), {cpu})

    def test_a_missing_emulator_names_its_package_and_is_no_mistake_in_the_file(self):
        scenario = self.scenario(1, {"emulator": {"program": "absent"}}, console="uart.txt")
        self.write("uart.txt", "the last run's")
        [note] = self.check(scenario)["notes"]
        self.assertIn(f"install the package {self.package}", note)
        run = self.orrery("run", self.scenario_file(scenario), status=3)
        self.assertIn(f"install the package {self.package}", run.stderr)
        self.assertEqual((self.folder / "uart.txt").read_text(), "the last run's")

    def test_an_emulator_that_does_not_start_is_quoted(self):
        self.write("broken", "#!/bin/sh\necho no such machine >&2\nexit 7\n").chmod(0o755)
        scenario = self.scenario(1, {"emulator": {"program": "./broken"}})
        run = self.orrery("run", self.scenario_file(scenario), status=3)
        self.assertIn("did not start: it exited with status 7: no such machine", run.stderr)

    def test_an_earlier_console_is_left_alone_by_loading_and_set_aside_by_running(self):
        console = self.write("uart.txt", "crash log")
        scenario = self.scenario(1, console="uart.txt")
        self.check(scenario)
        daemon = self.daemon(scenario)
        daemon.call("reset")
        daemon.stop()
        self.assertEqual([file.read_text() for file in self.folder.glob("uart*")], ["crash log"])
        self.summary(scenario)
        self.assertIn("is up", console.read_text())
        self.summary(scenario, "--set=simulation.stop_time=1us")
        self.assertEqual(console.read_text(), "")
        self.assertEqual((self.folder / "uart.1.txt").read_text(), "crash log")
        self.assertIn("is up", (self.folder / "uart.2.txt").read_text())

    def exiting(self, g1=1, source=5, code=0, says=""):
        """A scenario whose program prints, takes a few milliseconds, and gives ta 0."""
        numbers = {"UART": self.uart, "G1": g1, "G2": source, "G3": code, "SAYS": json.dumps(says)}
        self.execute(
            *("sparc64-linux-gnu-gcc", "-m32", "-mcpu=cypress", "-O2", "-ffreestanding"),
            *("-fno-pic", "-no-pie", "-nostdlib", "-static", f"-Wl,-N,-Ttext={self.ram:#x}"),
            *(f"-D{name}={value}" for name, value in numbers.items()),
            *("-Wl,--build-id=none", "-o", "exit.elf", self.write("exit.c", EXIT)),
        )
        return {"simulation": {"dt": "100us"}, "emulator": {"type": self.board, "image": "exit.elf"}}

    def test_a_program_that_exits_with_0_completes_the_run_and_replays(self):
        passed = "*** BEGIN OF TEST SP 1 ***\r\n*** END OF TEST SP 1 ***\r\n"
        summary = self.summary(self.exiting(says=passed), "--record=run.orr")
        self.assertEqual(summary["result"], "completed")
        self.assertGreater(summary["ticks"], 1)
        self.orrery("replay", "run.orr")

    def test_any_other_end_of_the_program_fails_the_run_and_is_named(self):
        for cause, keys in {
            "exited with status -3": {"code": -3},
            "RTEMS_FATAL_SOURCE_ASSERT": {"source": 7, "code": 64},
            "INTERNAL_ERROR_CORE": {"source": 0},
            "END OF TEST": {"says": "*** BEGIN OF TEST SP 1 ***\ninit.c: 12 sc == 0\n"},
            "to exit, a program gives": {"g1": 0},
        }.items():
            with self.subTest(cause):
                self.assertIn(cause, self.summary(self.exiting(**keys), status=1)["reason"])

    def test_a_procedure_that_outlasts_the_program_does_not_pass(self):
        wait = 'export default async (sim) => { await sim.wait(1); sim.verify("late", true); };'
        files = self.scenario_file(self.exiting()), self.write("late.mjs", wait)
        self.assertIn("ended", self.orrery("test", *files, "--out=out", status=1).stdout)

    def test_a_console_that_cannot_be_written_is_a_warning(self):
        summary = self.summary(self.scenario(2, console="/dev/full"))
        self.assertEqual(warning_counts(summary), {("console_incomplete", "/dev/full"): 1})

    def test_check_refuses_what_cannot_run_by_its_cause(self):
        other = "erc32" if self.board == "leon3" else "leon3"
        self.write("cut.elf", self.image.read_bytes()[:70_000])
        self.write("text.elf", "S00600004844521B\n")
        self.write("own.elf", self.image.read_bytes())
        for keys, cause in [
            ({"image": str(FLIGHT_SOFTWARE / f"pps_clock-{other}.elf")}, f"would fit the {other}"),
            ({"image": sys.executable}, f"and the {self.board} is a 32-bit SPARC"),
            ({"image": "cut.elf"}, "is cut short"),
            ({"image": "text.elf"}, "is not an ELF file"),
            ({"image": "absent.elf"}, "No such file"),
            ({"image": "/dev/zero"}, "not a regular file"),
            ({"image": "own.elf", "console": "own.elf"}, "would overwrite"),
            ({"console": "scenario.yaml"}, "would overwrite"),
            ({"console": "absent/uart.txt"}, "there is no folder"),
            ({"type": "leon4"}, "leon3"),
            ({"type": "erc32", "ram_mib": 8}, "only the leon3"),
            ({"type": "leon3", "instruction_time": "25ns"}, "power of two"),
        ]:
            with self.subTest(keys):
                errors = self.check(self.scenario(**keys), status=2)["errors"]
                self.assertIn(cause, " ".join(error["message"] for error in errors))


class Leon3Test(OnEachBoard, SystemTest):
    board, package, ram = "leon3", "qemu-system-sparc", 0x4000_0000
    uart = 0x8000_0100
    is_installed = shutil.which(package)

    def test_qemu_is_looked_for_on_the_path(self):
        file = self.scenario_file(self.scenario(1))
        run = self.execute(ORRERY, "run", file, env={"PATH": self.folder}, status=3)
        self.assertIn("not on the PATH; install the package qemu-system-sparc", run.stderr)


class Erc32Test(OnEachBoard, SystemTest):
    board, package, ram = "erc32", "gdb-source", 0x0200_0000
    uart = 0x01F8_00E0
    is_installed = (BUILD / "libexec/orrery/orrery-erc32").exists()


class OnEachSemihostedBoard:
    """The boards share their scheduling with the SPARCs, so only what differs is tried here."""

    board: str
    qemu: str
    package: str

    def setUp(self) -> None:
        super().setUp()
        self.image = FLIGHT_SOFTWARE / f"pps_clock-{self.board}.elf"
        if not self.image.exists():
            self.skipTest(f"the cross compiler for the {self.board} is not installed")
        if not shutil.which(self.qemu):
            self.skipTest(f"{self.package} is not installed")

    def scenario(self, **keys: Json) -> Json:
        emulator = {"type": self.board, "image": str(self.image), "console": "uart.txt", **keys}
        return {"simulation": {"dt": "0.1", "stop_time": "3.5"}, "emulator": emulator}

    def test_a_pps_interrupts_the_flight_software_the_same_flat_out_and_paced(self) -> None:
        scenario = self.scenario() | {"pps": {"interrupt": 10}}
        self.summary(scenario)
        console = (self.folder / "uart.txt").read_text()
        clocks = re.findall(r"clock ([\d.]+): PPS", console)
        self.assertEqual([round(float(clock), 2) for clock in clocks][-3:], [1, 2, 3])
        self.summary(scenario, *PACED)
        self.assertEqual((self.folder / "uart.txt").read_text(), console)

    def test_the_flight_software_spins_a_wheel_up_over_the_bus_and_replays(self) -> None:
        file = FLIGHT_SOFTWARE / f"wheel-{self.board}.yaml"
        summary = self.orrery("run", file, "--json", "--record=run.orr").json
        self.assertAlmostEqual(values(summary["parameters"])["aocs.rw_x.speed"], 100, delta=0.1)
        self.assertEqual(summary["warnings"], [])
        self.orrery("replay", "run.orr")

    def test_qemu_is_looked_for_on_the_path(self) -> None:
        file = self.scenario_file(self.scenario())
        run = self.execute(ORRERY, "run", file, env={"PATH": self.folder}, status=3)
        self.assertIn(f"not on the PATH; install the package {self.package}", run.stderr)

    def test_check_refuses_what_cannot_run_by_its_cause(self) -> None:
        for keys, cause in [
            ({"image": sys.executable}, f"and the {self.board} is a 32-bit"),
            ({"clock_mhz": 25}, "only the erc32"),
            ({"ram_mib": 2}, "ram_mib"),
            ({"io": [{"registers": 0x5000_0000, "interrupt": 64, "bus": "can"}]}, "interrupt"),
        ]:
            with self.subTest(keys):
                errors = self.check(self.scenario(**keys), status=2)["errors"]
                self.assertIn(cause, " ".join(error["message"] for error in errors))


class CortexM3Test(OnEachSemihostedBoard, SystemTest):
    board, qemu, package = "cortex-m3", "qemu-system-arm", "qemu-system-arm"


class RiscVTest(OnEachSemihostedBoard, SystemTest):
    board, qemu, package = "riscv32", "qemu-system-riscv32", "qemu-system-misc"


class WithoutAnEmulatorTest(SystemTest):
    def test_its_methods_say_so(self):
        daemon = self.daemon({"simulation": {"dt": 1}})
        for method in "emulator.status", "emulator.console":
            self.assertIn("has no emulator", self.refusal(daemon, method).message)
