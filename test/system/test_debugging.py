"""Variables by name, backtraces, and the real GDB in batch mode, on each type of computer."""

import functools
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from harness import (
    BUILD,
    ORRERY,
    ROOT,
    TORQUE,
    Json,
    Process,
    SystemTest,
    Word,
    wait_until,
    warning_counts,
    wheel,
)
from test_arming import STANDIN
from test_procedures import ProcedureTest

SOURCE = ROOT / "test/emulator/debugged.c"
QEMU = {"leon3": "sparc", "cortex-m3": "arm", "riscv32": "riscv32"}

# As debugged.c gives them.
STATE = {
    "mode": 7,
    "axes": [{"rate": -300, "is_on": True}, {"rate": 5, "is_on": False}],
    "low": 5,
    "high": -200,
    "name": "sat",
}

LOADER = """
#include <dlfcn.h>
#include <unistd.h>

int main(void) {
  sleep(1);
  ((void (*)(void))dlsym(dlopen("./app.so", RTLD_NOW), "start"))();
  pause();
}
"""

# Its handler faults too. CONTROL chooses the main stack or the process stack.
TASK = """\
void on_fault(void) { __builtin_trap(); }
void poke(int value) { *(volatile int*)0xF0000000 = value; }
void task(void) { poke(1); }
void reset(void) {
  __asm__("msr psp, %0; msr control, %1; isb" : : "r"(0x20001004), "r"(CONTROL));
  task();
}
__attribute__((section(".vectors"))) void* const vectors[] = {(void*)0x20002000, reset, 0, on_fault};
"""

# The linker leaves out `unused`, whose lines and frames then lie at 0, over all the rest.
TRIMMED = """\
#define TEN(x) x x x x x x x x x x
void unused(volatile int* p) { volatile int room[40]; TEN(TEN(room[*p] = 1;)) }
void poke(int value) { *(volatile int*)0xF0000000 = value; }
void task(void) { poke(1); }
void reset(void) { task(); }
__attribute__((section(".vectors"))) void* const vectors[] = {(void*)0x20002000, reset};
"""

# The handler exits with status 1. VECTOR is the handler itself, or `stub`.
TRAPPED = """\
void quit(void) { *(volatile int*)0x100000 = 0x13333; }
__attribute__((KIND, aligned(4))) void handler(void) { quit(); for (;;) {} }
void poke(int value) { __asm__("unimp"); }
void task(void) { poke(1); }
void stub(void);
void reset(void) { __asm__("csrw mtvec, %0" : : "r"(VECTOR)); task(); }
__asm__(".section .vectors, \\"ax\\"; li sp, 0x80010000; call reset; .balign 4; stub: j handler");
"""

ORPHANS = """\
#include <pthread.h>
#include <unistd.h>
volatile int ticks;
void* count(void* nothing) {
  while (++ticks < 50) usleep(10000);
  return *(void* volatile*)nothing;
}
int main(void) { pthread_t other; pthread_create(&other, 0, count, 0); pthread_exit(0); }
"""

PACKET = """
struct plain { short x; };
struct __attribute__((scalar_storage_order("big-endian"))) {
  unsigned short apid, words[2];
  int version : 3, count : 13;
  float gain;
  enum { safe = 258 } mode;
  struct plain inner;
  void* next;
} volatile packet = {0x102, {3, 4}, -2, 300, 1.5, safe, {5}};
"""

Mixin = SystemTest if TYPE_CHECKING else object


def line(word: str) -> int:
    """The number of the line of debugged.c that has this comment."""
    return 1 + SOURCE.read_text("utf-8").split(f"/* {word} */")[0].count("\n")


def frame(function: str, word: str = "") -> str:
    return f"{function} at debugged.c:{line(word or function)}"


CALLERS = [frame("descend"), *9 * [frame("descend", "recurse")], frame("control"), frame("main")]


@functools.cache
def program_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="orrery-debugged-")


@functools.cache
def linux_program(*flags: Word) -> Path:
    image = Path(tempfile.mkdtemp(dir=program_folder().name)) / "debugged"
    subprocess.run(["cc", "-O2", "-DHOSTED", "-o", image, SOURCE, *map(str, flags)], check=True)
    return image


class Debugging(Mixin):
    """The program's tick N comes at about N / 100 s. Its tick 50 crashes."""

    type = "linux"

    def setUp(self) -> None:
        super().setUp()
        if self.type == "linux":
            self.image = linux_program("-g")
            return
        self.image = BUILD / f"test/emulator/debugged-{self.type}.elf"
        if not self.image.exists():
            self.skipTest("its cross compiler is not installed")
        if self.type in QEMU and not shutil.which(f"qemu-system-{QEMU[self.type]}"):
            self.skipTest(f"qemu-system-{QEMU[self.type]} is not installed")
        if self.type == "erc32" and not (BUILD / "libexec/orrery/orrery-erc32").exists():
            self.skipTest("gdb-source is not installed")

    def scenario(self, stop_time: float = 0.3, **sections: Json) -> dict[str, Json]:
        return {
            "simulation": {"dt": 0.005, "stop_time": stop_time},
            "emulator": {"type": self.type, "image": str(self.image)},
            **sections,
        }

    def gdb(self, typed: str, *commands: str) -> Process:
        """Starts the line that Orrery has printed, with these commands."""
        if not shutil.which("gdb-multiarch"):
            self.skipTest("gdb-multiarch is not installed")
        script = [word for command in commands for word in ("-ex", command)]
        options = ["-nx", "-batch", "-iex", "set debuginfod enabled off"]
        gdb = self.start(*shlex.split(typed), *options, *script)
        self.addCleanup(self.write, "go", "")
        return gdb

    def attach(self, run: Process, *commands: str) -> Process:
        run.wait_for_log("type: ")
        found = wait_until(lambda: re.search("type: (.*)\n", run.stderr))
        return self.gdb(found[1], *commands)

    def session(self, run: Process, *commands: str) -> str:
        gdb = self.attach(run, *commands)
        gdb.wait()
        return gdb.stdout + gdb.stderr

    def until_told(self) -> str:
        """A command with which GDB stays where it is, until the file `go` is there."""
        return "shell touch held; while [ -e held -a ! -e go ]; do sleep 0.01; done"


class OnEachType(Debugging):
    def test_variables_are_read_by_their_types_in_the_processors_byte_order(self) -> None:
        daemon = self.daemon(self.scenario())
        daemon.call("run_until", time="0.105")
        expected = {
            "ticks": 10,
            "sum": 10 * 45 + 55,
            "state": STATE,
            "state.axes[0].rate": -300,
            "state.high": -200,
            "big": str(0xFEDCBA9876543210),
            "gain": -0.15625,
            "table": [[1.5, 2.5], ["Infinity", 4.5]],
        }
        read = {name: daemon.call("emulator.variable", name=name)["value"] for name in expected}
        self.assertEqual(read, expected)

    def test_a_crash_has_its_time_and_a_backtrace_and_stops_in_gdb_in_a_replay(self) -> None:
        reason = self.summary(self.scenario(1), "--record=run.orr", status=1)["reason"]
        self.assertRegex(reason, r"^at 0\.50\d* s, ")
        frames = [frame("store"), frame("give_up"), *CALLERS]
        self.assertEqual(reason.split("; backtrace: ")[1].split(", called from "), frames)

        replay = self.start(ORRERY, "replay", "run.orr", "--gdb", "--at=0.455", "--json")
        shown = self.session(replay, "print ticks", "continue", "backtrace", "continue")
        self.assertIn("$1 = 45\n", shown)
        self.assertIn("SIGSEGV", shown)
        found = re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+) \(.*/(debugged.c:\d+)$", shown, re.MULTILINE)
        self.assertEqual([" at ".join(each) for each in found], frames)
        self.assertEqual(replay.wait(), 0, replay.stdout)
        self.assertTrue(replay.json["failed_again"])

    def test_breakpoints_steps_and_watchpoints_leave_the_run_as_it_would_have_been(self) -> None:
        file = self.scenario_file(self.scenario())
        run = self.start(ORRERY, "run", file, "--gdb", "--record=run.orr")
        shown = self.session(
            run,
            "break control if tick == 3",
            "continue",
            "print ticks",
            "delete",
            f"until {line('third')}",
            "print sum",
            "stepi 40",
            "watch ticks",
            "continue",
            "delete",
            "break descend if ticks == 6 && depth < 5",
            "continue",
            "print depth",
            "delete",
            "continue",
        )
        self.assertRegex(shown, r"(?s)\$1 = 2\n.*\$2 = 138\n.*Old value = 3\nNew value = 4\n.*\$3 = 4\n")
        self.assertEqual(run.wait(), 0, run.stderr)
        self.assertIn("identical", self.orrery("replay", "run.orr").stdout)


class OnABoardAndOnLinux(OnEachType):
    def test_a_change_by_gdb_is_warned_of_and_named_by_the_replay(self) -> None:
        file = self.scenario_file(self.scenario())
        run = self.start(ORRERY, "run", file, "--gdb", "--at=0.1", "--record=run.orr", "--json")
        self.session(run, "set var sum = 7", "detach")
        self.assertEqual(run.wait(), 0)
        kind = "debugger_attached" if self.type == "linux" else "debugger_wrote"
        self.assertEqual(warning_counts(run.json), {(kind, "emulator"): 1})
        self.assertIn(kind, self.orrery("replay", "run.orr", status=1).stdout)

    def test_time_stands_still_for_the_backtrace_of_a_crash_that_the_run_outlives(self) -> None:
        scenario = self.scenario(0.6)
        scenario["emulator"]["on_crash"] = "halt"
        daemon = self.daemon(scenario)
        before = daemon.call("status")["timing"]["paused"]
        daemon.call("run_until", time=0.55)
        self.assertGreater(float(daemon.call("status")["timing"]["paused"]), float(before))

    def test_a_breakpoint_outlasts_the_time_out_and_is_no_overrun_of_a_paced_run(self) -> None:
        bench = {"tick": "realtime", "realtime": {"spin": "off"}, "emulator": {"timeout": 0.5}}
        scenario = self.scenario(0.4, bench=bench)
        scenario["simulation"]["dt"] = 0.2
        run = self.foreground(scenario, "--gdb")
        self.attach(run, "break control", "continue", self.until_told(), "detach")
        wait_until((self.folder / "held").exists)
        before = run.client.wait_for(state="waiting", waiting_on="the debugger")
        began = float(before["timing"]["paused"])
        wait_until(lambda: float(run.call("status")["timing"]["paused"]) > began + 0.7)
        self.assertEqual(run.call("status")["time"], before["time"])
        self.write("go", "")
        self.assertEqual(run.wait(), 0, run.stderr)
        self.assertEqual(run.json["timing"]["overruns"], 0)

    def test_gdb_attaches_to_a_daemon_interrupts_it_and_does_not_keep_it_from_ending(self) -> None:
        scenario = self.scenario(100000, bench={"tick": "realtime", "speed": 0.01})
        scenario["bench"]["realtime"] = {"spin": "off"}
        daemon = self.daemon(scenario)
        daemon.call("start")
        typed = daemon.verb("debug", "--print").stdout
        gdb = self.gdb(typed, "shell touch attached", "continue", "print gain", self.until_told())
        wait_until((self.folder / "attached").exists)
        first = daemon.call("status")["ticks"]
        wait_until(lambda: daemon.call("status")["ticks"] > first)
        gdb.popen.send_signal(2)
        wait_until((self.folder / "held").exists)
        daemon.client.wait_for(state="waiting", waiting_on="the debugger")
        self.assertEqual(daemon.stop(), 0)
        self.write("go", "")
        gdb.wait()
        self.assertRegex(gdb.stdout, r"(?s)SIGINT.*\$1 = -0.15625")


class Leon3(OnEachType, SystemTest):
    type = "leon3"


class Erc32(OnEachType, SystemTest):
    type = "erc32"


class Riscv32(OnEachType, SystemTest):
    type = "riscv32"

    def test_a_backtrace_leads_from_a_handler_to_the_trap_or_ends_in_the_handler(self) -> None:
        source = self.write("task.c", TRAPPED)
        self.image = self.folder / "task.elf"
        for vector, kind, calls, frames in [
            ("handler", "interrupt", "-march=rv32imac", "quit handler poke task reset"),
            ("handler", "used", "-march=rv32ima", "quit handler poke task reset"),
            ("stub", "used", "-mno-relax", "quit handler"),
        ]:
            flags = ["-march=rv32imac", "-misa-spec=2.2", "-mabi=ilp32", "-g", "-nostdlib", calls]
            flags += [f"-DVECTOR={vector}", f"-DKIND={kind}", "-e0x80000000", "-o", str(self.image)]
            places = "-Wl,--section-start=.vectors=0x80000000,-Ttext=0x80000100,-N"
            self.execute("riscv64-unknown-elf-gcc", *flags, places, source)
            reason = self.summary(self.scenario(), status=1)["reason"]
            self.assertEqual(re.findall(r"(\w+) at task.c", reason), frames.split())


class CortexM3(OnABoardAndOnLinux, SystemTest):
    type = "cortex-m3"

    def test_a_breakpoint_in_one_of_two_computers_stays_through_its_reset(self) -> None:
        scenario = self.scenario(faults=[{"at": 0.2, "target": "b", "kind": "reset"}])
        scenario["emulator"] = [scenario["emulator"] | {"id": name} for name in "ab"]
        options = ["--gdb", "--emulator=b", "--at=0.1", "--record=run.orr"]
        run = self.start(ORRERY, "run", self.scenario_file(scenario), *options)
        shown = self.session(run, "break control if tick == 2", "continue", "monitor time")
        self.assertRegex(shown, r"(?m)^0\.220\d* s$")
        self.assertEqual(run.wait(), 0)
        self.assertIn("identical", self.orrery("replay", "run.orr").stdout)

    def test_a_backtrace_leads_out_of_a_faults_handler_to_either_stack(self) -> None:
        source = self.write("task.c", TASK)
        for control in 0, 2:
            flags = ["-mcpu=cortex-m3", "-g", "-nostdlib", "-ereset", f"-DCONTROL={control}"]
            places = "-Wl,--section-start=.vectors=0,-Ttext=0x100"
            self.image = self.folder / "task.elf"
            self.execute("arm-none-eabi-gcc", *flags, places, "-o", self.image, source)
            reason = self.summary(self.scenario(), status=1)["reason"]
            self.assertEqual(
                re.findall(r"(\w+) at task.c:(\d+)", reason),
                [("on_fault", "1"), ("poke", "2"), ("task", "3"), ("reset", "6")],
            )

    def test_a_backtrace_takes_nothing_from_code_that_the_linker_has_left_out(self) -> None:
        self.image = self.folder / "task.elf"
        flags = ["-mcpu=cortex-m3", "-g", "-nostdlib", "-ereset", "-ffunction-sections"]
        places = "-Wl,--section-start=.vectors=0,-Ttext=0x40,--gc-sections,-uvectors"
        self.execute("arm-none-eabi-gcc", *flags, places, "-o", self.image, self.write("t.c", TRIMMED))
        reason = self.summary(self.scenario(), status=1)["reason"]
        self.assertEqual(
            re.findall(r"(\w+) at t.c:(\d+)", reason), [("poke", "3"), ("task", "4"), ("reset", "5")]
        )

    def test_gdb_is_told_that_the_computer_is_off(self) -> None:
        scenario = self.scenario(faults=[{"at": 0.1, "target": "emulator", "kind": "power_off"}])
        refused = self.orrery("run", self.scenario_file(scenario), "--gdb", "--at=0.2", status=2)
        self.assertIn("the computer is off", refused.stderr)
        daemon = self.daemon(scenario)
        typed = daemon.verb("debug", "--print").stdout
        daemon.call("run_until", time=0.2)
        self.gdb(typed).wait()
        daemon.wait_for_log("the computer is off, so GDB cannot attach")


class Linux(OnABoardAndOnLinux, SystemTest):
    def test_a_program_keeps_its_names_and_gdb_once_its_first_thread_has_ended(self) -> None:
        self.image = self.folder / "orphans"
        self.execute("cc", "-g", "-pthread", "-o", self.image, self.write("orphans.c", ORPHANS))
        run = self.foreground(self.scenario(1), "--gdb", "--at=0.105")
        shown = self.session(run, "print ticks", "break 6", "continue", "print ticks", "detach")
        self.assertRegex(shown, r"(?s)\$1 = 11\n.*\$2 = 50\n")
        self.assertEqual(run.wait(), 1)
        self.assertIn("backtrace: count at orphans.c:6", run.json["reason"])
        daemon = self.daemon(self.scenario(1))
        daemon.call("run_until", time=0.105)
        self.assertEqual(daemon.call("emulator.variable", name="ticks")["value"], 11)

    def test_the_scheduler_does_not_keep_looking_for_a_gdb_that_does_not_come(self) -> None:
        self.image = self.folder / "idle"
        source = self.write("idle.c", "int pause(void); int main(void) { pause(); }")
        self.execute("cc", "-o", self.image, source)
        daemon = self.daemon(self.scenario() | {"simulation": {"dt": 100}})
        daemon.verb("debug", "--print")
        daemon.call("run_until", time=5000)
        counts = Path(f"/proc/{daemon.popen.pid}/io").read_text("utf-8").split()
        self.assertLess(int(counts[counts.index("syscr:") + 1]), 5000 / 0.05 / 2)

    def test_an_abort_stops_in_gdb_too(self) -> None:
        self.image = linux_program("-g", "-DABORTS")
        run = self.start(ORRERY, "run", self.scenario_file(self.scenario(1)), "--gdb", "--at=0.49")
        self.assertRegex(self.session(run, "continue", "backtrace"), r"(?s)abort \(.* give_up \(")
        self.assertEqual(run.wait(), 1)
        self.assertRegex(run.stdout, r"SIGABRT; backtrace: .*abort, called from give_up at")

    def test_an_armed_bench_refuses_gdb_and_is_disarmed_by_one_that_came_before(self) -> None:
        log = self.write("card.log", "")
        card = {"card": {"type": "aim", "library": str(STANDIN)}, "timing": "wait", "timeout": 30}
        mapping = {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"}
        buses = [{"id": "platform", "type": "mil1553", "mappings": [mapping]}]
        scenario = wheel(**self.scenario(1), buses=buses, bench={"buses": {"platform": card}})
        refused = self.orrery("run", self.scenario_file(scenario), "--gdb", "--arm", status=2)
        self.assertIn("--keep-armed", refused.stderr)

        daemon = self.daemon(scenario, env={"AIM_STANDIN_LOG": log})
        typed = daemon.verb("debug", "--print").stdout
        daemon.call("arm")
        self.assertIn("--keep-armed", self.refusal(daemon, "emulator.debug").message)
        before = log.read_text()
        self.gdb(typed, self.until_told())
        status = daemon.client.wait_for(waiting_on="the debugger", armed=False)
        self.assertIn(("disarmed_for_debugger", "emulator"), warning_counts(status))
        self.assertIn("halt terminals", log.read_text().removeprefix(before))


class Names(Debugging, ProcedureTest):
    def test_a_procedure_gets_javascripts_own_types_and_cannot_verify_a_stale_reading(self) -> None:
        daemon = self.daemon(wheel(**self.scenario(1)))
        body = """
            await sim.wait(0.105);
            const state = await sim.readVariable("state", { emulator: "emulator" });
            sim.verify("members", state.axes[0].is_on === true && state.name === "sat");
            sim.verify("big", (await sim.readVariable("big")) === 0xfedcba9876543210n);
            sim.verify("real", (await sim.readVariable("table"))[1][0] === Infinity);
            sim.verify("bytes", (await sim.readVariable("ticks", { type: "bytes" }))[0] === 10);
            sim.verify("ticks", await sim.emulator("emulator").readVariable("ticks"), { equals: 10 });
        """
        self.passes(daemon, body)
        stale = 'sim.verify("ticks", await sim.readVariable("ticks"), { equals: 10 })'
        mistakes = {stale: "was read before the last action had reached it"}
        self.errors(daemon, "await sim.inject(TORQUE, 0.1);", mistakes)

    def test_a_wrong_name_or_type_is_refused_with_what_would_be_right(self) -> None:
        twin = self.write("twin.c", "__attribute__((used)) static int sum = 4, gain = 5;")
        self.image = linux_program("-g", twin)
        daemon = self.daemon(self.scenario())
        for name, words in {
            "tiks": 'did you mean "ticks"?',
            "state.mod": 'did you mean "mode"?',
            "table[2]": "its type is float[2][2]",
            "ticks.low": "has no members",
            "table[1": "expected .MEMBER or [INDEX]",
            "sum": "debugged.c:sum, twin.c:sum",
            "gain": "twin.c:gain, ::gain",
        }.items():
            self.assertIn(words, self.refusal(daemon, "emulator.variable", name=name).message)
        wrong = self.refusal(daemon, "emulator.variable", name="ticks", type="uint64")
        self.assertIn("has 4 bytes", wrong.message)
        self.assertEqual(daemon.verb("emulator", "read", "twin.c:sum").stdout, "4\n")
        self.assertEqual(daemon.verb("emulator", "read", "::gain").stdout, "-0.15625\n")

    def test_statics_are_told_apart_after_link_time_optimisation(self) -> None:
        twin = """static volatile int sum = 4;
            __attribute__((constructor)) void one(void) { static volatile int n; sum += n; }
            __attribute__((constructor)) void two(void) { static volatile int n; sum += n; }"""
        self.image = linux_program("-g", "-flto", self.write("twin.c", twin))
        daemon = self.daemon(self.scenario())
        self.assertIn("twin.c:sum", self.refusal(daemon, "emulator.variable", name="sum").message)
        self.assertEqual(daemon.call("emulator.variable", name="twin.c:sum")["value"], 4)
        self.assertEqual(daemon.call("emulator.variable", name="::ticks")["value"], 0)
        self.assertIn("rename one", self.refusal(daemon, "emulator.variable", name="n").message)

    def test_a_structure_of_the_other_byte_order_is_read_and_flipped_in_that_order(self) -> None:
        source = self.write("packet.c", PACKET)
        flip = {"at": 0.01, "kind": "flip_bit", "value": 0}
        places = ["apid", "words[1]", "count", "mode"]
        faults = [flip | {"target": f"emulator@packet.{place}"} for place in places]
        flipped = {"apid": 0x103, "words": [3, 5], "count": 301, "mode": 259}
        others = {"version": -2, "gain": 1.5, "inner": {"x": 5}, "next": 16 * "0"}
        for version in "-gdwarf-4", "-gdwarf-5":
            self.image = linux_program(version, source)
            daemon = self.daemon(self.scenario(faults=faults))
            daemon.call("run_until", time=0.02)
            self.assertEqual(daemon.call("emulator.variable", name="packet")["value"], flipped | others)
        unsure = self.refusal(daemon, "emulator.variable", name="packet", type="uint16")
        self.assertIn("byte order", unsure.message)
        file = self.scenario_file(self.scenario(faults=[flip | {"target": "emulator@packet.next"}]))
        self.assertIn("byte order", self.orrery("check", file, status=2).stderr)

    def test_an_array_of_too_many_dimensions_is_bytes(self) -> None:
        self.image = linux_program("-g", self.write("deep.c", f"short deep{100 * '[1]'};"))
        read = self.daemon(self.scenario()).call("emulator.variable", name="deep")
        self.assertEqual(read["value"], "0000")

    def test_a_wrong_image_does_not_make_a_mistake_of_a_fault_too(self) -> None:
        flip = {"at": 0, "target": "emulator@ticks", "kind": "flip_bit", "value": 0}
        for kind in "linux", "cortex-m3":
            for image in "absent", str(SOURCE):
                emulator = {"type": kind, "image": image}
                file = self.scenario_file(self.scenario(faults=[flip], emulator=emulator))
                self.assertNotIn("faults[0]", self.orrery("check", file, status=2).stderr)

    def test_only_the_holder_of_the_bench_may_keep_it_armed(self) -> None:
        daemon = self.daemon(self.scenario())
        holder = daemon.connect()
        holder.call("bench.hold")
        self.assertIn("holds the bench", self.refusal(daemon, "emulator.debug", keep_armed=True).message)
        self.assertIn("pid", daemon.call("emulator.debug"))
        self.assertIn("pid", holder.call("emulator.debug", keep_armed=True))

    def test_without_dwarf_a_variable_is_bytes_unless_its_type_is_named(self) -> None:
        self.image = linux_program()
        daemon = self.daemon(self.scenario())
        plain = daemon.call("emulator.variable", name="fatal_tick")
        self.assertEqual((plain["type"], plain["value"]), (None, "32000000"))
        shown = daemon.verb("emulator", "read", "fatal_tick", "--type=uint16").stdout
        self.assertEqual(shown, "[50,0]\n")
        self.assertIn("-g", self.refusal(daemon, "emulator.variable", name="state.mode").message)

    def test_bit_fields_are_read_alike_from_older_dwarf(self) -> None:
        self.image = linux_program("-gdwarf-2", "-no-pie")
        read = self.daemon(self.scenario()).call("emulator.variable", name="state")
        self.assertEqual(read["value"], STATE)

    def test_a_variable_of_a_library_is_found_once_the_program_has_loaded_it(self) -> None:
        app = self.write("cpu/app.c", "static short level = -3; void start(void) { --level; }")
        self.execute("cc", "-g", "-shared", "-fPIC", "-o", "cpu/app.so", app)
        self.execute("cc", "-o", "loader", self.write("loader.c", LOADER))
        scenario = self.scenario(5)
        scenario["emulator"] |= {"image": "loader", "folder": "cpu"}
        daemon = self.daemon(scenario)
        self.refusal(daemon, "emulator.variable", name="app.so:level")
        daemon.call("run_until", time=2)
        self.assertEqual(daemon.call("emulator.variable", name="app.so:level")["value"], -4)

    def test_options_that_cannot_be_followed_are_refused_before_the_run(self) -> None:
        file = self.scenario_file(self.scenario())
        for options, words in {
            "--at=0.1": "is for --gdb",
            "--gdb --at=0.3": "the run ends at 0.3 s",
            "--gdb --at=soon": "--at: ",
            "--gdb --emulator=obc": "--gdb: ",
        }.items():
            self.assertIn(words, self.orrery("run", file, *options.split(), status=2).stderr)
