"""Several flight computers in one run, and their faults, through every interface."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

from harness import BUILD, ROOT, Json, SystemTest, compile_model, parse_json, warning_counts

EXAMPLES = ROOT / "examples/flight_software"
RAM = {"leon3": 0x4000_0000, "erc32": 0x0200_0000}
KEPT, FATE = 0x30_0000, 0x30_0004  # From the start of RAM, and far beyond the image.

# Every 100 ms it prints its count of boots, which lies outside the image, and that of its ticks.
COUNTER = """
#include "runtime.h"

extern char ram_start[];
volatile uint32_t ticks, all_ticks __attribute__((section(".noinit")));
struct { unsigned first : 13, middle : 11, last : 8; } flags;

int main(void) {
  volatile uint32_t* kept = (uint32_t*)(ram_start + 0x300000);
  ++kept[0];
  board_unmask(10);
  board_start_ticking(100000);
  for (;;) {
    print("boot ");
    print_number(kept[0], 0);
    print(" tick ");
    print_number(ticks, 0);
    print(" after ");
    print_number(all_ticks++, 0);
    print("\\n");
    while (kept[1] == 0 && await_interrupt(1 << board_tick_level | 1 << 10) == 10) {
      print("pulse\\n");
    }
    ++ticks;
    if (kept[1] & 1) { kept[1] = 0; __asm__ volatile("unimp"); }
    if (kept[1] & 2) { __asm__ volatile("unimp"); }
    if (kept[1] & 4) { return 0; }
    if (kept[1] & 8) { kept[1] = 0; return 3; }
  }
}
"""
CRASH_ONCE, CRASH_ALWAYS, EXIT, EXIT_WITH_3 = range(4)

# The same on Linux. The count of its boots is in shared memory, and another is in a file.
LINUX_COUNTER = """
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

volatile unsigned ticks, fate;
extern volatile unsigned bonus;

static long count_in(const char* path) {
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
  return write(file, "x", 1) * lseek(file, 0, SEEK_END);
}

int main(int count, char** words) {
  const long boots = count_in("/dev/shm/boots"), all_boots = count_in("boots");
  for (;; ++ticks) {
    printf("boot %ld tick %u of %ld\\n", boots, ticks + bonus, all_boots);
    fflush(stdout);
    if (count > 1) { abort(); }
    usleep(100000);
    if (fate & 1) { *(volatile int*)8 = 0; }
    if (fate & 4) { return 0; }
    if (fate & 8) { return 3; }
  }
}
"""

# With an argument it is the prime, which sends a byte every 100 ms. The other waits for those.
REDUNDANT = """
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

int main(int count, char** words) {
  struct pollfd line = {open("/dev/ttyS1", O_RDWR), POLLIN};
  struct termios settings;
  tcgetattr(line.fd, &settings);
  cfmakeraw(&settings);
  tcsetattr(line.fd, TCSANOW, &settings);
  for (char beat; count == 1 && poll(&line, 1, 250) == 1 && read(line.fd, &beat, 1) == 1;) {
  }
  puts("in charge");
  fflush(stdout);
  while (write(line.fd, "x", 1) == 1) {
    usleep(100000);
  }
}
"""

LISTENER = """
#include <fcntl.h>
#include <unistd.h>

int main(void) {
  const int line = open("/dev/ttyS1", O_RDONLY);
  for (char character; read(line, &character, 1) == 1 && write(1, &character, 1) == 1;) {
  }
}
"""

CHOOSER = """
static int64_t unchosen, unknown;
int SMIModelInit(const char* instance) {
  const unsigned char forty[] = {0, 0, 0, 40};
  SMIPublishData("unchosen", SMI_INT64, &unchosen, 1, SMI_OUT);
  SMIPublishData("unknown", SMI_INT64, &unknown, 1, SMI_OUT);
  unchosen = SMIRaiseInterrupt(10);
  unknown = SMIUseEmulator("c");
  return SMIUseEmulator("b") || SMIWriteMemory(0x02300000, forty, 4);
}
"""


@functools.cache
def programs() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="orrery-flight-")
    Path(folder.name, "counter.c").write_text(COUNTER, encoding="utf-8")
    for board, ram in RAM.items():
        sources = [EXAMPLES / name for name in ("start.S", f"{board}.c", "runtime.c")]
        subprocess.run(
            [
                *("sparc64-linux-gnu-gcc", "-m32", "-mcpu=cypress", "-O1", "-g", "-msoft-float"),
                *("-ffreestanding", "-fno-pic", "-no-pie", "-nostdlib", "-static", "-I", EXAMPLES),
                *("-T", EXAMPLES / "program.ld", f"-Wl,--defsym=ram_start={ram},--build-id=none"),
                *("-Wl,-z,noexecstack,--no-warn-rwx-segments", "-o", board, *sources, "counter.c"),
            ],
            cwd=folder.name,
            check=True,
        )
    return folder


@functools.cache
def linux_programs() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="orrery-flight-")
    for name, source, flags in [
        ("libbonus.so", "unsigned bonus;", ["-shared"]),
        ("counter", LINUX_COUNTER, ["-L.", "-lbonus", f"-Wl,-rpath,{folder.name}"]),
        ("redundant", REDUNDANT, []),
        ("listener", LISTENER, []),
    ]:
        command = ["cc", "-g", "-fPIC", "-o", name, "-xc", "-", *flags]
        subprocess.run(command, input=source, text=True, cwd=folder.name, check=True)
    return folder


def program(name: str, image: str = "counter", **keys: Json) -> Json:
    return {"id": name, "type": "linux", "image": f"{linux_programs().name}/{image}", **keys}


def computer(name: str, board: str = "erc32", **keys: Json) -> Json:
    """It has a wide quantum, as these processors do not talk to each other."""
    image = str(Path(programs().name, board))
    small = {"ram_mib": 4} if board == "leon3" else {}
    return {"id": name, "type": board, "image": image, "console": f"{name}.txt", "quantum": "10ms", **small, **keys}


def scenario(*computers: Json, stop: Json = "0.45", **sections: Json) -> Json:
    simulation = {"dt": "0.1", "stop_time": stop}
    return {"simulation": simulation, "emulator": computers, **sections}


def pair(**sections: Json) -> Json:
    return scenario(computer("a"), computer("b"), **sections)


def fault(at: Json, kind: str, target: str = "a", **keys: Json) -> Json:
    return {"at": at, "target": target, "kind": kind, **keys}


def doom(at: Json, bit: int, name: str = "a") -> Json:
    """Tells the program what to do at its next tick."""
    return fault(at, "flip_bit", f"{name}@{RAM['erc32'] + FATE + 3:#x}", value=bit)


class ComputersTest(SystemTest):
    def setUp(self) -> None:
        super().setUp()
        if not (shutil.which("sparc64-linux-gnu-gcc") and shutil.which("qemu-system-sparc")):
            self.skipTest("gcc-sparc64-linux-gnu or qemu-system-sparc is not installed")
        if not (BUILD / "libexec/orrery/orrery-erc32").exists():
            self.skipTest("gdb-source is not installed")

    def lines(self, name: str = "a") -> list[tuple[str, int, int]]:
        """The time to 10 ms, the boot and the tick of each line of a computer in run.orr."""
        stream = ["--stream", f"console/{name}"] if name else []
        records = map(parse_json, self.orrery("export", "run.orr", "--jsonl", "-", *stream).stdout.splitlines())
        words = [(Decimal(record["time"]), record["text"].split()) for record in records]
        return [(f"{time:.2f}", int(text[1]), int(text[3])) for time, text in words]

    def recorded(self, what: Json, *arguments: str, **options: Json) -> Json:
        (self.folder / "run.orr").unlink(missing_ok=True)
        return self.summary(what, "--record=run.orr", *arguments, **options)

    def mistakes(self, what: Json) -> str:
        return "\n".join(error["message"] for error in self.check(what, status=2)["errors"])

    def verdict(self, what: Json, body: str) -> Json:
        procedure = self.write("case.mjs", f"export default async (sim) => {{ {body} }};")
        out = Path(tempfile.mkdtemp(dir=self.folder))
        run = self.orrery("test", self.scenario_file(what), procedure, "--out", out, "--json", status=None)
        (case,) = run.json["cases"]
        return case | {"out": out, "why": " ".join(case["reasons"])}


class Faults(ComputersTest):
    def test_a_reset_keeps_noinit_and_the_ram_outside_the_image_and_a_loss_of_power_does_not(self) -> None:
        faults = [fault("0.15", "reset"), fault("0.32", "power_off", duration="0.21")]
        for board in RAM:
            with self.subTest(board):
                self.recorded(scenario(computer("a", board), stop="0.7", faults=faults))
                warm = [("0.15", 2, 0), ("0.25", 2, 1)]
                cold = [("0.53", 1, 0), ("0.63", 1, 1)]
                self.assertEqual(self.lines(""), [("0.00", 1, 0), ("0.10", 1, 1), *warm, *cold])
                self.assertEqual(re.findall(r"after (\d)", (self.folder / "a.txt").read_text()), list("012301"))
                self.orrery("replay", "run.orr", "--set=bench.emulator.slice=777us")

    def test_a_halt_stops_the_clock_of_one_computer_until_the_last_that_overlaps_has_ended(self) -> None:
        halts = [fault("0.05", "halt", duration="0.1"), fault("0.12", "halt", duration="0.16")]
        self.assertEqual(self.recorded(pair(faults=halts))["warnings"], [])
        self.assertEqual(self.lines("a"), [("0.00", 1, 0), ("0.33", 1, 1), ("0.43", 1, 2)])
        self.assertEqual(self.lines("b"), [(f"0.{tick}0", 1, tick) for tick in range(5)])

    def test_a_reset_with_a_duration_holds_the_computer_and_a_halt_outlasts_the_boot(self) -> None:
        faults = [fault("0.05", "halt", duration="0.25"), fault("0.08", "reset", duration="0.1")]
        self.recorded(pair(faults=faults))
        self.assertEqual(self.lines(), [("0.00", 1, 0), ("0.30", 2, 0), ("0.40", 2, 1)])
        self.recorded(pair(faults=faults[1:], stop="0.25"))
        self.assertEqual(self.lines(), [("0.00", 1, 0), ("0.18", 2, 0)])

    def test_a_bit_is_flipped_once_in_the_byte_at_the_address(self) -> None:
        flips = [fault(at, "flip_bit", f"a@{RAM['erc32'] + KEPT + 2}", value=1) for at in ("0.15", "0.25")]
        self.recorded(pair(faults=flips, stop="0.35"))
        self.assertEqual([boot for _, boot, _ in self.lines("a")], [1, 1, 513, 1])
        self.assertEqual([boot for _, boot, _ in self.lines("b")], [1, 1, 1, 1])

    def test_a_bit_is_flipped_once_although_the_fault_is_cleared_at_its_own_time(self) -> None:
        case = self.verdict(
            scenario(computer("a")),
            """await sim.wait(0.05);
            await sim.fault("a@ticks", "flip_bit", { value: 9 });
            await sim.clearFaults();
            await sim.wait(0.1);
            sim.verify("ticks", await sim.readVariable("ticks"), { equals: 513 });""",
        )
        self.assertEqual(case["verdict"], "PASS", case["why"])

    def test_a_bit_of_a_variable_counts_as_in_its_value(self) -> None:
        flips = [fault("0.05", "flip_bit", "a@ticks", value=9), fault("0.15", "flip_bit", "a@flags.middle", value=6)]
        daemon = self.daemon(pair(faults=flips), "--record", self.folder / "run.orr")
        daemon.call("run_until", time="0.25")
        symbols = self.execute("sparc64-linux-gnu-nm", computer("a")["image"]).stdout
        address = "0x" + re.search(r"(\w+) B flags", symbols)[1]
        # On a SPARC the first field is at the top, so bit 6 of the second is bit 8 + 6 of the word.
        self.assertEqual(daemon.call("emulator.read", emulator="a", address=address)["data"], "00004000")
        daemon.call("stop")
        daemon.stop()
        self.assertEqual([tick for _, _, tick in self.lines()], [0, 513, 514])

    def test_each_fault_that_could_not_act_is_counted_and_spoils_a_verdict(self) -> None:
        faults = [fault("0.1", "power_off"), doom("0.2", EXIT), fault("0.25", "reset"), fault("0.3", "halt")]
        summary = self.summary(pair(faults=faults))
        self.assertEqual(warning_counts(summary), {("fault_without_effect", "a"): 3})
        self.assertIn("flip_bit on a at 0.2 s did nothing: the computer is off", summary["warnings"][0]["message"])
        case = self.verdict(pair(faults=faults), 'await sim.wait(0.4); sim.verify("alive", true);')
        self.assertEqual(case["verdict"], "INVALID")

    def test_an_operators_faults_act_when_the_run_goes_on_and_replay(self) -> None:
        daemon = self.daemon(pair(stop=1), "--record", self.folder / "run.orr")

        def states() -> list[str]:
            return [each["state"] for each in daemon.call("emulator.list")]

        daemon.call("run_until", time="0.13")
        daemon.verb("fault", "a", "reset")
        daemon.verb("fault", "b", "power_off")
        daemon.call("run_until", time="0.25")
        self.assertEqual(states(), ["running", "off"])
        self.assertEqual([each["kind"] for each in daemon.call("faults.list")], ["power_off"])
        self.assertIn("is off", self.refusal(daemon, "emulator.read", emulator="b", address=0).message)
        daemon.verb("clear")
        # Power that goes and comes back at one time is still lost.
        daemon.call("faults.clear", id=daemon.call("faults.inject", target="a", kind="power_off")["id"])
        daemon.call("run_until", time="0.3")
        self.assertEqual(states(), ["running", "running"])
        daemon.call("stop")
        daemon.stop()
        self.assertEqual(self.lines("a")[2:], [("0.13", 2, 0), ("0.23", 2, 1), ("0.25", 1, 0)])
        self.assertEqual(self.lines("b")[2:], [("0.25", 1, 0)])
        self.orrery("replay", "run.orr")

    def test_a_checkpoint_after_faults_is_restored_by_replay(self) -> None:
        faults = [fault("0.12", "reset"), fault("0.05", "halt", "b", duration="0.27")]
        whole = pair(faults=faults, checkpoints=[{"at": "0.3", "file": "late.ckpt"}])
        self.recorded(whole)
        expected = [[line for line in self.lines(name) if line[0] >= "0.30"] for name in "ab"]
        self.recorded(pair(faults=faults), "--restore=late.ckpt")
        self.assertEqual([self.lines(name) for name in "ab"], expected)
        self.assertEqual(expected, [[("0.32", 2, 2), ("0.42", 2, 3)], [("0.37", 1, 1)]])

    def test_a_checkpoint_is_refused_once_the_flight_software_has_changed(self) -> None:
        image = Path(shutil.copy(computer("a")["image"], self.folder / "flight.elf"))
        file = scenario(computer("a", image="flight.elf"))
        self.summary(file | {"checkpoints": [{"at": "0.3", "file": "late.ckpt"}]})
        image.write_bytes(image.read_bytes().replace(b" tick ", b" tock "))
        run = self.orrery("run", self.scenario_file(file), "--restore=late.ckpt", status=2)
        self.assertIn("flight.elf has changed; use the flight software", run.stderr)

    def test_in_a_paced_run_a_boot_is_a_pause_and_each_processor_keeps_its_priority(self) -> None:
        erc32 = BUILD / "libexec/orrery/orrery-erc32"
        self.write("slow", f'#!/bin/sh\nsleep 0.5\nexec {erc32} "$@"\n').chmod(0o755)
        cpu = max(os.sched_getaffinity(0))
        bench = {"tick": "realtime", "realtime": {"priority": 40, "cpu": cpu, "spin": "off"}}
        bench["emulator"] = {"computers": {"a": {"program": "./slow", "priority": 20}}}
        daemon = self.daemon(pair(bench=bench, faults=[fault("0.05", "reset")]))
        status = daemon.call("step", ticks=2)
        self.assertGreaterEqual(float(status["timing"]["paused"]), 0.5)
        if not status["realtime"]:
            self.skipTest("SCHED_FIFO is not granted here")
        tasks = Path(f"/proc/{daemon.pid}/task").glob("*/children")
        children = [int(child) for file in tasks for child in file.read_text().split()]
        places = sorted((os.sched_getparam(each).sched_priority, os.sched_getaffinity(each)) for each in children)
        self.assertEqual(places, [(20, {cpu}), (39, {cpu})])

    def test_a_fault_that_makes_no_sense_is_refused_with_the_fix(self) -> None:
        for cause, wrong in {
            "it has reset, halt, power_off, flip_bit": fault(0, "stuck"),
            "a@ADDRESS": fault(0, "flip_bit", value=1),
            "the number of the bit": fault(0, "flip_bit", "a@0x02000000"),
            "from 0 to 7": fault(0, "flip_bit", "a@0x02000000", value=8),
            "outside the processor's memory": fault(0, "flip_bit", "a@0x40000000", value=0),
            "from 0 to 31": fault(0, "flip_bit", "a@ticks", value=32),
            "is not one number": fault(0, "flip_bit", "a@flags", value=0),
            'did you mean "ticks"': fault(0, "flip_bit", "a@tick", value=0),
            "ROM": fault(0, "flip_bit", "a@0", value=0),
            "its target is a": fault(0, "reset", "a@0x02000000"),
            "takes no value": fault(0, "halt", value=1),
        }.items():
            with self.subTest(cause):
                self.assertIn(cause, self.mistakes(pair(faults=[wrong])))


class Crashes(ComputersTest):
    def crashing(self, on_crash: str, *faults: Json) -> Json:
        return scenario(computer("a", on_crash=on_crash), computer("b"), faults=faults)

    def test_by_default_one_computers_crash_fails_the_run_and_names_it(self) -> None:
        reason = self.summary(pair(faults=[doom("0.15", CRASH_ONCE, "b")]), status=1)["reason"]
        self.assertRegex(reason, r"at 0\.2\d* s, the erc32 emulator b .*illegal instruction")

    def test_the_other_outlives_a_computer_that_halts_at_a_crash_until_it_is_reset(self) -> None:
        summary = self.recorded(self.crashing("halt", doom("0.05", CRASH_ONCE), fault("0.38", "reset")))
        self.assertEqual(warning_counts(summary), {("emulator_crashed", "a"): 1})
        self.assertIn("illegal instruction", summary["warnings"][0]["message"])
        self.assertEqual(self.lines("a"), [("0.00", 1, 0), ("0.38", 2, 0)])
        self.assertEqual(len(self.lines("b")), 5)

    def test_on_crash_resets_after_a_trap_and_after_an_exit_with_a_failure(self) -> None:
        summary = self.recorded(self.crashing("reset", doom("0.05", CRASH_ONCE), doom("0.25", EXIT_WITH_3)))
        self.assertEqual(warning_counts(summary), {("emulator_crashed", "a"): 2})
        self.assertEqual(self.lines(), [("0.00", 1, 0), ("0.10", 2, 0), ("0.20", 2, 1), ("0.30", 3, 0), ("0.40", 3, 1)])
        self.orrery("replay", "run.orr")

    def test_a_loop_of_crashes_ends_after_five(self) -> None:
        summary = self.summary(self.crashing("reset", doom("0.05", CRASH_ALWAYS)))
        self.assertEqual(warning_counts(summary), {("emulator_crashed", "a"): 5, ("emulator_crash_loop", "a"): 1})

    def test_the_run_completes_when_the_last_program_has_exited(self) -> None:
        summary = self.summary(pair(faults=[doom("0.05", EXIT, "a"), doom("0.25", EXIT, "b")]))
        self.assertEqual(summary["result"], "completed")
        self.assertAlmostEqual(float(summary["time"]), 0.3, delta=0.005)

    def test_a_procedure_is_told_that_the_programs_exit_has_ended_the_run(self) -> None:
        file = scenario(computer("a"), faults=[doom("0.05", EXIT)])
        case = self.verdict(file, 'await sim.console.expectNone("panic", { during: 0.3 });')
        self.assertIn("the flight program's exit with status 0 has ended the run", case["why"])


@unittest.skipUnless((BUILD / "libexec/orrery/orrery-linux").exists(), "Linux programs need x86-64")
class LinuxPrograms(ComputersTest):
    def test_files_outlast_a_loss_of_power_and_shared_memory_only_a_reset(self) -> None:
        faults = [fault("0.15", "reset"), fault("0.2", "halt", duration="0.03"), fault("0.32", "power_off", duration="0.21")]
        self.recorded(scenario(program("a", console="a.txt"), computer("b", "leon3"), stop="0.7", faults=faults))
        warm = [("0.15", 2, 0), ("0.28", 2, 1)]
        cold = [("0.53", 1, 0), ("0.63", 1, 1)]
        self.assertEqual(self.lines(), [("0.00", 1, 0), ("0.10", 1, 1), *warm, *cold])
        self.assertEqual(re.findall(r"of (\d)", (self.folder / "a.txt").read_text()), list("112233"))
        self.orrery("replay", "run.orr", "--set=bench.emulator.slice=777us")

    def test_a_bit_is_flipped_in_the_program_or_a_library_also_after_a_boot(self) -> None:
        faults = [
            fault("0.05", "flip_bit", "a@ticks", value=9),
            fault("0.15", "reset"),
            fault("0.2", "flip_bit", "a@libbonus.so:bonus", value=4),
            fault("0.21", "flip_bit", "a@libbonus.so:malus", value=4),
            fault("0.22", "flip_bit", "a@0x1000", value=4),
        ]
        summary = self.recorded(scenario(program("a"), faults=faults, stop="0.3"))
        self.assertEqual([tick for _, _, tick in self.lines("")], [0, 513, 0, 17])
        self.assertEqual(warning_counts(summary), {("fault_without_effect", "a"): 2})
        self.assertIn("malus", summary["warnings"][0]["message"])
        self.orrery("replay", "run.orr")

    def test_a_halted_program_gets_the_characters_that_ended_while_it_ran(self) -> None:
        both = scenario(program("a", "listener", io=[{"device": "/dev/ttyS1", "bus": "line"}], console="a.txt"))
        both["buses"] = [{"id": "line", "type": "serial", "baud": 10000}]  # A character takes 1 ms.
        case = self.verdict(
            both,
            """await sim.wait(0.1);
            await sim.sendOnBus("line", Buffer.from("abcdefgh\\n").toString("hex"));
            await sim.wait("2500us");
            await sim.fault("a", "halt", { duration: "3ms" });
            await sim.console.expect("abfgh", { within: 0.1 });""",
        )
        self.assertEqual(case["verdict"], "PASS", case["why"])

    def test_a_crash_and_a_failure_are_outlived_and_a_loop_in_no_time_ends(self) -> None:
        faults = [fault("0.05", "flip_bit", "a@fate", value=CRASH_ONCE), fault("0.25", "flip_bit", "a@fate", value=EXIT_WITH_3)]
        both = scenario(program("a", on_crash="reset"), program("b", on_crash="reset", args=["abort"]), faults=faults, stop="0.35")
        summary = self.recorded(both)
        expected = {("emulator_crashed", "a"): 2, ("emulator_crashed", "b"): 5, ("emulator_crash_loop", "b"): 1}
        self.assertEqual(warning_counts(summary), expected)
        self.assertEqual(self.lines(), [("0.00", 1, 0), ("0.10", 2, 0), ("0.20", 2, 1), ("0.30", 3, 0)])
        self.assertRegex(summary["warnings"][-1]["message"], "SIGSEGV.*main")
        self.orrery("replay", "run.orr")

    def test_the_spare_of_a_pair_takes_over_when_the_prime_loses_its_power(self) -> None:
        io = [{"device": "/dev/ttyS1", "bus": "cross"}]
        both = scenario(program("a", "redundant", io=io, args=["prime"]), program("b", "redundant", io=io), stop=5)
        both["buses"] = [{"id": "cross", "type": "serial", "baud": 115200}]
        self.assertEqual([each["memory"] for each in self.check(both)["emulators"]], [None, None])
        case = self.verdict(
            both,
            """const spare = sim.emulator("b").console;
            await spare.expectNone("in charge", { during: 1.1 });
            await sim.fault("a", "power_off");
            const line = await spare.expect("in charge", { within: 1 });
            // The last byte left at 1 s, and took 87 us.
            sim.verify("time", Number(line.time), { near: 1.25, tolerance: 0.001 });""",
        )
        self.assertEqual(case["verdict"], "PASS", case["why"])


class Choosing(ComputersTest):
    def test_methods_and_commands_need_the_id_and_list_the_choices(self) -> None:
        daemon = self.daemon(scenario(computer("a", "leon3"), computer("b")))
        for method, params in ("status", {}), ("console", {}), ("read", {"address": 0}):
            self.assertIn("name one of a, b", self.refusal(daemon, f"emulator.{method}", **params).message)
        self.assertIn('no emulator "c"', self.refusal(daemon, "emulator.status", emulator="c").message)
        daemon.call("emulator.console", emulator="b")
        daemon.call("faults.inject", target="a", kind="halt", at="0.05")
        daemon.call("step")
        self.assertEqual(daemon.client.notification()["params"]["text"], "boot 1 tick 0 after 0")
        self.assertRegex(daemon.verb("emulator", "list").stdout, r"a +leon3 +halted +0\.05\nb +erc32 +running")
        self.assertEqual(daemon.verb("emulator", "status", "--emulator=b", "--json").json["id"], "b")
        shown = daemon.verb("emulator", "read", hex(RAM["leon3"] + KEPT), "--emulator=a").stdout
        self.assertRegex(shown, r"0x40300000  00000001\n.*halted")

    def test_check_lists_each_computer(self) -> None:
        line = {"id": "line", "type": "serial", "baud": 9600}
        both = scenario(computer("a", "leon3", io=[{"uart": 0, "bus": "line"}]), computer("b"), buses=[line])
        said = self.orrery("check", self.scenario_file(both)).stdout
        self.assertRegex(said, r"a: the leon3 runs .*\n  RAM.*\n  UART 0 on line\n\nb: the erc32 runs")

    def test_the_pps_and_a_1553_bus_reach_the_computer_that_they_name(self) -> None:
        bus = {"id": "platform", "type": "mil1553", "rt_count": 1, "controller": "emulator", "emulator": "b"}
        both = pair(pps={"interrupt": {"a": 10}}, buses=[bus], stop="1.05")
        self.assertEqual([len(each["registers"]) for each in self.check(both)["emulators"]], [0, 1])
        self.summary(both)
        self.assertEqual(["pulse" in (self.folder / f"{name}.txt").read_text() for name in "ab"], [True, False])

    def test_a_model_has_to_choose(self) -> None:
        summary = self.recorded(pair(equipment=[{"id": "m", "library": compile_model(CHOOSER)}]))
        self.assertEqual([summary["parameters"][f"m.{name}"]["value"] for name in ("unchosen", "unknown")], [-12, -12])
        self.assertEqual([self.lines(name)[0][1] for name in "ab"], [1, 41])

    def test_what_could_mean_two_things_or_nothing_is_a_mistake(self) -> None:
        bus = {"id": "platform", "type": "mil1553", "rt_count": 1, "controller": "emulator"}
        for cause, wrong in {
            "name one of a, b, as in {a: 10}": pair(pps={"interrupt": 10}),
            "between 1 and 15": pair(pps={"interrupt": {"b": 16}}),
            "name one of a, b in this bus's key emulator": pair(buses=[bus]),
            '"a" is already in use': scenario(computer("a"), computer("a", console="b.txt")),
            '"b" is also the name of': pair(equipment=[{"id": "b", "model": "ideal_wheel"}]),
            '"a" is also the name of': pair(buses=[{"id": "a", "type": "datagram"}]),
            "give each computer its own": scenario(computer("a"), computer("b", console="./a.txt")),
            'unknown key "c"': pair(bench={"emulator": {"computers": {"c": {"cpu": 0}}}}),
        }.items():
            with self.subTest(cause):
                self.assertIn(cause, self.mistakes(wrong))

    def test_replay_and_diff_name_the_console_that_differs(self) -> None:
        self.summary(pair(), "--record=first.orr")
        self.summary(pair(faults=[fault("0.25", "reset", "b")]), "--record=second.orr")
        said = self.orrery("diff", "first.orr", "second.orr", status=1).stdout
        self.assertIn("console/b", said)
        self.assertNotIn("console/a", said)
        self.assertIn("console/a", self.orrery("replay", "first.orr", "--set=emulator[0].clock_mhz=20", status=1).stdout)


class Procedures(ComputersTest):
    def test_each_computer_has_its_console_its_memory_and_its_file_in_the_case(self) -> None:
        case = self.verdict(
            pair(),
            """const [a, b] = [sim.emulator("a"), sim.emulator("b")];
            await a.console.expect("boot 1 tick 0", { within: 0.1 });
            await sim.fault("a", "reset");
            await a.console.expect("boot 2 tick 0", { within: 0.1 });
            await b.console.expectNone("boot 2", { during: 0.1 });
            sim.verify("a", (await a.readMemory(0x02300000, 4)).readUInt32BE(), { equals: 2 });
            sim.verify("b", (await b.readMemory(0x02300000, 4)).readUInt32BE(), { equals: 1 });""",
        )
        self.assertEqual(case["verdict"], "PASS", case["why"])
        texts = {file.name: file.read_text() for file in case["out"].glob("cases/*/outputs/*")}
        self.assertEqual({name: "boot 2" in text for name, text in texts.items()}, {"a.txt": True, "b.txt": False})

    def test_a_processor_that_has_run_ahead_is_not_read(self) -> None:
        read = 'await sim.emulator("a").readMemory(0x02300000, 4); sim.verify("end", true);'
        self.assertEqual(self.verdict(pair(), f"await sim.wait(0.02); {read}")["verdict"], "PASS")
        self.assertIn("of a later time", self.verdict(pair(), f"await sim.wait(0.021); {read}")["why"])

    def test_no_check_passes_on_a_computer_that_does_not_run_or_was_not_named(self) -> None:
        halt = 'const a = sim.emulator("a"); await sim.wait(0.1); await sim.fault("a", "halt"); await sim.wait(0.1);'
        for cause, call in {
            "its memory is stale": "a.readMemory(0x02300000, 4)",
            "has not been running since 0.1 s": 'a.console.expectNone("panic", { during: 0.1 })',
            "name one of a, b": 'sim.console.expect("boot")',
            'no emulator "c"': 'sim.emulator("c")',
        }.items():
            with self.subTest(cause):
                case = self.verdict(pair(), f'{halt} await {call}; sim.verify("end", true);')
                self.assertEqual(case["verdict"], "ERROR")
                self.assertIn(cause, case["why"])
        knowing = """await a.console.expectNone({}, { during: 0.1 });
            sim.verify("boots", (await a.readMemory(0x02300003, 1, { fresh: false }))[0], { equals: 1 });"""
        case = self.verdict(pair(), halt + knowing)
        self.assertEqual(case["verdict"], "PASS", case["why"])

    def test_a_case_that_joins_a_run_answers_for_no_fault_that_has_come_and_gone(self) -> None:
        faults = [fault("0.05", "reset"), fault("0.06", "power_off", "b", duration="0.02"), fault("0.07", "reset", "b")]
        daemon = self.daemon(pair(faults=faults, stop=5))
        daemon.call("run_until", time="0.2")
        body = 'await sim.clearFaults(); await sim.emulator("a").console.expect("boot 2", { within: 0.2 });'
        procedure = self.write("case.mjs", f"export default async (sim) => {{ {body} }};")
        daemon.verb("test", self.folder / "scenario.yaml", procedure, "--out=out")
        self.assertNotIn("ended the scenario's", (self.folder / "out/report.json").read_text())
