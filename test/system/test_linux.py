"""Unchanged Linux programs in simulation time: their waits, their I/O, and their failures."""

import math
import os
import shutil
import signal
import socket
import unittest
from pathlib import Path

from harness import (
    BUILD,
    SystemTest,
    compile_model,
    compile_program,
    wait_until,
    warning_counts,
)

ECHO = """
static SMIId bus;

static void receive(void* context, uint32_t address, const void* bytes, size_t size) {
  SMIBusSend(bus, address, bytes, size);
}

int SMIModelInit(const char* instance) {
  bus = SMIBusAttach("bus", receive, NULL);
  return bus < 0;
}
"""

EPOCH = 946728000  # 2000-01-01T12:00:00Z


@unittest.skipUnless((BUILD / "libexec/orrery/orrery-linux").exists(), "this host is not x86-64")
class LinuxTest(SystemTest):
    def scenario(self, program, case, **keys):
        image = compile_program(program, "-lm")
        return {
            "simulation": {"dt": 0.1, "stop_time": 20},
            "emulator": {"type": "linux", "image": image, "args": [case], "console": "out", **keys},
        }

    def printed(self, scenario, *arguments, **options):
        (self.folder / "out").unlink(missing_ok=True)
        self.result = self.summary(scenario, *arguments, **options)
        return (self.folder / "out").read_text().splitlines()

    def failure(self, scenario, *arguments, status=1):
        return self.orrery("run", self.scenario_file(scenario), *arguments, status=status).stderr


class Waits(LinuxTest):
    """What is expected is what the program prints on a real Linux, as root on one CPU."""

    def expect(self, case, *lines):
        self.assertEqual("|".join(self.printed(self.scenario("waits.c", case))), "|".join(lines))

    def test_each_sleep_takes_its_time(self):
        self.expect(
            "sleeps",
            "100 sleep: 0|110 nanosleep: 0|120 until: 0|130 poll: 0|140 select: 0|140 bad: EINVAL",
        )

    def test_the_highest_priority_runs_at_once_and_equals_in_their_order(self):
        self.expect(
            "priorities",
            "0 high|0 posted|0 first middle|0 posted|0 second middle|0 posted|0 low|0 posted",
        )

    def test_a_priority_inversion_shows_unless_the_mutex_inherits(self):
        self.expect("inversion", "22 middle|22 high")
        self.expect("inheritance", "10 high|22 middle")

    def test_locks_wait_time_out_and_outlive_their_owner(self):
        self.expect(
            "locks", "10 ETIMEDOUT|20 signalled: 0|30 ETIMEDOUT|40 semaphore: ETIMEDOUT|50 EOWNERDEAD"
        )

    def test_threads_are_cancelled_and_joined_and_outlive_the_first(self):
        self.expect("endings", "10 cleaned|10 cancelled: 1|20 joined: 1|30 alone")

    def test_a_handler_interrupts_a_call_or_restarts_it(self):
        self.expect(
            "handlers",
            "10 ALRM|10 sleep: EINTR|10 left: 90|20 ALRM|20 sleep: EINTR|20 left: 90",
            "30 ALRM|30 read: EINTR|40 ALRM|50 restarted: 1",
            "60 ALRM|60 suspend: EINTR|70 ALRM|70 ppoll: EINTR",
        )

    def test_timers_signal_count_their_overruns_and_start_threads(self):
        self.expect(
            "timers",
            "10 value: 7|45 overruns: 2|50 signalfd: 7|85 expiries: 2|95 thread 9|105 thread 9",
        )

    def test_signals_for_a_thread_that_cannot_run_are_queued_or_merged(self):
        self.expect("floods", "10 while starved: 0|10 queued and merged: 101|20 overruns: 2")

    def test_message_queues_keep_their_priorities_and_their_depth(self):
        self.expect(
            "queues",
            "0 only readable: 1|10 sent: 0|10 d|10 a|10 c|20 empty: ETIMEDOUT|20 long: EMSGSIZE",
        )
        self.expect("hand_over", "0 first: 0|0 urgent: 0|0 full: EAGAIN|0 read only: EBADF|0 got first")
        self.expect("system_v", "10 type: 4|20 down: EAGAIN")

    def test_pipes_and_sockets_are_waited_for_and_polled(self):
        self.expect(
            "descriptors",
            "10 event: 1|20 event: 2|35 select: 1|35 which: 1|35 piped: 300001|45 socket: EAGAIN",
        )
        self.expect("named_pipe", "10 open|20 read: 1")

    def test_a_loop_that_polls_lets_time_pass_and_other_threads_run(self):
        self.expect("polling", "10 by the clock|20 by yielding")

    def test_the_standard_library_of_cpp_waits_and_draws_alike(self):
        scenario = self.scenario("waits.c", "")
        scenario["emulator"]["image"] = compile_program("standard.cpp", "-std=c++20")
        first = self.printed(scenario)
        self.assertEqual(first[:-1], ["10 static", "10 static", "20 timeout", "30 caught"])
        self.assertEqual(self.printed(scenario), first)


class Devices(LinuxTest):
    def joined(self, case, port, **bus):
        scenario = self.scenario("devices.c", case, io=[{**port, "bus": "bus"}])
        scenario["buses"] = [{"id": "bus", **bus}]
        scenario["equipment"] = [{"id": "echo", "library": compile_model(ECHO)}]
        return scenario

    def expect(self, scenario, *lines):
        self.assertEqual("|".join(self.printed(scenario, "--record=a.orr")), "|".join(lines))
        self.assertEqual(warning_counts(self.result), {})
        self.assertIn("identical", self.orrery("replay", "a.orr").stdout)

    def test_a_serial_device_takes_the_time_of_its_line(self):
        # A character takes 1 ms. The last write goes on when 256 of its first 4096 are left, and
        # the echo of its 5120 is behind by one piece of 256.
        self.expect(
            self.joined("serial", {"device": "/dev/ttyS1"}, type="serial", baud=10000),
            "0 terminal: 1|20 nothing: 0|25 drained|30 echo: 50",
            "32 line: one|32 line: two|40 ready: 0|424 written: 5120|577 read: 5120",
        )

    def test_a_serial_device_is_writable_again_when_it_has_nearly_drained(self):
        self.expect(
            self.joined("slow_writer", {"device": "/dev/ttyS1"}, type="serial", baud=10000),
            "0 write only: EBADF|0 left: 1904|384 left: 0|384 writable: 0|409 flushed|409 kept: 7",
        )

    def test_a_rate_that_is_not_that_of_the_bus_is_warned_of(self):
        self.printed(self.joined("wrong_baud", {"device": "/dev/ttyS1"}, type="serial", baud=9600))
        self.assertEqual(warning_counts(self.result), {("io_wrong_baud", "/dev/ttyS1 on bus"): 1})

    def test_a_datagram_is_answered_from_where_it_was_sent(self):
        self.expect(
            self.joined("udp", {"udp": 1235}, type="datagram", delay="50ms"),
            "10 reply: ping|10 from 10.0.0.7:1235|10 bind: 0|10 again: EADDRINUSE",
            "10 empty: EAGAIN|10 cut: to|10 whole: to itself",
        )

    def test_two_programs_are_client_and_server(self):
        scenario = self.joined("udp", {"udp": 1235}, type="datagram", delay="50ms")
        client = scenario.pop("emulator")
        server = {**client, "id": "server", "args": ["udp_server"], "console": "server"}
        scenario |= {"equipment": [], "emulator": [{**client, "id": "obc"}, server]}
        self.assertEqual(self.printed(scenario)[0], "10 reply: PING")

    def test_a_program_connects_to_a_bus_serves_it_or_talks_to_itself(self):
        self.expect(
            self.joined("tcp", {"tcp": 5000}, type="datagram", delay="50ms"),
            "0 connect: 0|10 all: 10000|20 reply: served|20 own: to itself|20 end: 0",
            "20 hung up: 1|20 broken: EPIPE",
        )

    def test_can_sockets_filter_and_hear_each_other(self):
        # An extended id that begins with zeros wins the arbitration. The filtered socket hears the
        # other socket's frame, and then its echo.
        self.expect(
            self.joined("can", {"can": "can0"}, type="can", bitrate=1000000),
            "0 80000200 has 1: 1|0 200 has 2: 2|0 200 has 2: 2|0 200 has 2: 2",
            "0 more: EAGAIN|0 short: EINVAL",
        )

    def test_what_is_not_joined_leads_nowhere_and_is_warned_of(self):
        host = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        host.bind(("127.0.0.1", 0))
        port = host.getsockname()[1]
        self.assertEqual(
            "|".join(self.printed(self.scenario("devices.c", "unjoined", environment={"PORT": port}))),
            "0 device: ENOENT|0 udp: 1|0 tcp: ECONNREFUSED|0 can: 0|0 localhost: 1|0 elsewhere: 0",
        )
        self.assertEqual(
            warning_counts(self.result),
            {("io_unjoined", name): 1 for name in ["/dev/ttyUSB7", str(port), "22", "can5"]},
        )
        self.assertIn("{device: /dev/ttyUSB7, bus: BUS}", self.result["warnings"][0]["message"])
        self.assertRaises(BlockingIOError, host.recv, 1, socket.MSG_DONTWAIT)

    def test_a_port_needs_a_bus_of_its_type(self):
        scenario = self.joined("udp", {"udp": 1}, type="serial", baud=9600)
        self.assertIn(
            "emulator.io[0]: UDP port 1 needs a bus of type datagram", self.failure(scenario, status=2)
        )


def program_of(process):
    children = Path(f"/proc/{process.pid}/task").glob("*/children")
    return int("".join(file.read_text() for file in children))


class Host(LinuxTest):
    def test_nothing_varies_but_by_the_seed(self):
        for name in "bac":
            self.write(f"cpu/{name}", name)
        scenario = self.scenario("host.c", "all_that_varies", folder="cpu")
        first = self.printed(scenario, "--record=a.orr")
        self.assertEqual(len(first), 15)
        self.assertIn("identical", self.orrery("replay", "a.orr").stdout)
        for setting in ["bench.emulator.slice=777us", "simulation.dt=3ms"]:
            self.assertEqual(self.printed(scenario, "--set", setting), first)
        other = self.printed(scenario, "--set=simulation.seed=1")
        self.assertEqual(other[1:], first[1:])
        self.assertEqual(set(other[0].split()) & set(first[0].split()), {"0", "random"})

    def test_not_even_an_unset_variable_tells_where_the_program_was_stopped(self):
        scenario = self.scenario("host.c", "litters")
        sliced = self.printed(scenario, "--set=bench.emulator.slice=1us")
        self.assertEqual(sliced, self.printed(scenario))

    def test_each_boot_runs_the_program_that_the_first_did(self):
        def build(version):
            source = f'#include <stdio.h>\nint main(void) {{ puts("{version}"); getchar(); }}'
            Path(shutil.copy(compile_program(source), self.folder / "new")).rename(self.folder / "fsw")

        build("first")
        emulator = {"type": "linux", "image": "fsw", "console": "out"}
        reset = {"at": 1, "target": "emulator", "kind": "reset"}
        daemon = self.daemon({"simulation": {"dt": 1}, "emulator": emulator, "faults": [reset]})
        daemon.call("step")
        build("second")
        daemon.call("step")
        daemon.stop()
        self.assertEqual((self.folder / "out").read_text(), "first\nfirst\n")

    def test_it_has_the_maths_of_the_scenario(self):
        scenario = self.scenario("host.c", "maths")
        for maths, e in [("host", math.e), ("portable", math.nextafter(math.e, 3))]:
            (line,) = self.printed(scenario, f"--set=simulation.maths={maths}")
            self.assertEqual(float.fromhex(line.split()[1]), e)

    def test_files_outlast_a_boot_and_nothing_outlasts_the_run(self):
        self.write("cpu/boots", "..")
        scenario = self.scenario("host.c", "leaves_traces", folder="cpu")
        outside = Path(scenario["emulator"]["image"]).with_name("outside")
        scenario["emulator"]["environment"] = {"OUTSIDE": str(outside)}
        scenario["faults"] = [
            {"at": 1, "target": "emulator", "kind": "reset"},
            {"at": 2, "duration": 1, "target": "emulator", "kind": "power_off"},
        ]
        for _ in range(2):
            lines = self.printed(scenario)
            self.assertEqual(
                lines[::2],
                [
                    f"0 date {EPOCH}, folder 3, tmp 1, shm 1, System V 1",
                    f"0 date {EPOCH + 1}, folder 4, tmp 2, shm 2, System V 2",
                    f"0 date {EPOCH + 3}, folder 5, tmp 3, shm 1, System V 1",
                ],
            )
        self.assertEqual((self.folder / "cpu/boots").read_text(), "..")
        self.assertFalse(outside.exists() or Path("/tmp/orrery-boots").exists())

    def test_files_on_two_disks_are_not_taken_for_one(self):
        self.assertEqual(self.printed(self.scenario("host.c", "tells_files_apart")), ["0 same 0 1"])

    def test_the_sockets_and_pipes_of_the_host_are_out_of_reach(self):
        scenario = self.scenario("host.c", "knocks_on_host")
        pipe = Path(scenario["emulator"]["image"]).with_name("pipe")
        os.mkfifo(pipe)
        self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(f"{pipe}.sock")
        scenario["emulator"]["environment"] = {"OUTSIDE": str(pipe)}
        self.assertEqual(
            self.printed(scenario), ["0 sendto: EACCES", "0 connect: EACCES", "0 pipe: EACCES"]
        )

    def test_its_priorities_stay_from_the_host_and_it_dies_with_orrery(self):
        daemon = self.daemon(self.scenario("host.c", "realtime"))
        daemon.call("step")
        wait_until(lambda: (self.folder / "out").exists() and (self.folder / "out").read_text())
        self.assertEqual((self.folder / "out").read_text(), "0 granted 99\n")
        process = Path(f"/proc/{program_of(daemon)}")
        priorities = [os.sched_getparam(int(task.name)) for task in (process / "task").iterdir()]
        self.assertEqual([each.sched_priority for each in priorities], [0, 0])
        self.assertNotEqual((process / "ns/net").readlink(), Path("/proc/self/ns/net").readlink())
        daemon.stop(signal.SIGKILL)
        wait_until(lambda: not (process / "exe").exists())

    @unittest.skipUnless(os.geteuid() == 0, "it is not root that runs the other tests")
    def test_it_needs_no_root(self):
        self.folder.chmod(0o777)
        for part in ["bin/orrery", "libexec/orrery"]:
            (self.folder / part).parent.mkdir()
            (shutil.copytree if (BUILD / part).is_dir() else shutil.copy)(BUILD / part, self.folder / part)
        scenario = self.scenario("waits.c", "inheritance")
        scenario["emulator"]["image"] = str(shutil.copy(scenario["emulator"]["image"], self.folder))
        self.programs = self.folder / "bin"
        nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        self.assertEqual(self.printed(scenario, prefix=nobody), ["10 high", "22 middle"])


class Failures(LinuxTest):
    def reason(self, case, *arguments):
        return self.failure(self.scenario("host.c", case), *arguments)

    def test_a_crash_has_its_time_its_thread_and_a_backtrace(self):
        self.assertRegex(
            self.reason("null_pointer"),
            r'at 0\.25\d* s, .*thread 2, "control", crashed with SIGSEGV at address 0x0; '
            r"backtrace: store_to at host\.c:\d+",
        )
        self.assertRegex(self.reason("overflow"), r"SIGSEGV .*recurse at .*, called from recurse")
        self.assertRegex(self.reason("abort"), r"SIGABRT.*abort.*run_case at cases\.h.*main at host")
        self.assertRegex(self.reason("unhandled_alarm"), r"at 1\.0\d* s, .*SIGALRM.*unhandled_alarm")

    def test_an_exit_status_fails_the_run(self):
        self.assertRegex(self.reason("exits"), r"at 0\.25\d* s, the flight program exited with status 3")
        self.assertEqual((self.folder / "out").read_text(), "no line end")

    def test_a_thread_that_never_gives_way_is_named(self):
        timeout = "--set=bench.emulator.timeout=500ms"
        self.assertRegex(
            self.reason("spins", timeout),
            r'at 0\.25\d* s, .*"control", spins .*last system call was clock_nanosleep; backtrace: spin at',
        )
        self.assertRegex(
            self.reason("waits_in_kernel", timeout),
            r'"control", waits in the system call flock, which is not covered.*lock_twice',
        )

    def test_a_call_that_is_not_covered_is_named(self):
        self.assertRegex(self.reason("forks"), "system call clone to start another program.*forks at")
        self.assertIn("system call inotify_init1, which is not covered", self.reason("watches_files"))


class Procedures(LinuxTest):
    """A paced run has gone on by the time of each check, which has to look back."""

    SOURCE = """#include <stdlib.h>
        #include <unistd.h>
        int main(void) {
          write(1, "> ", 2);
          sleep(2);
          write(1, "FAULT", 5);
          sleep(4);
          write(1, "\\n", 1);
          sleep(2);
          abort();
        }"""

    def expect(self, start, pattern, verdict, **sections):
        scenario = self.scenario(self.SOURCE, "", on_crash="halt") | sections
        scenario["simulation"]["stop_time"] = 1e5
        procedure = f"""export const budget = {{ overruns: 1e6 }};
        export default async function (sim) {{
            await sim.wait({start} - sim.time);
            await new Promise((resolve) => setTimeout(resolve, sim.live ? 300 : 0));
            await sim.console.expectNone({pattern}, {{ during: 2 }});
        }}"""
        files = [self.scenario_file(scenario), self.write("p.mjs", procedure)]
        paced = ["--set=bench.tick=realtime", "--set=bench.speed=40", "--set=bench.realtime.spin=off"]
        for bench in [[], paced]:
            done = self.orrery("test", *files, "--out=r", "--json", *bench, status=None)
            self.assertEqual(done.json["cases"][0]["verdict"], verdict, bench)

    def test_text_without_a_line_end_fails_a_check_that_it_does_not_come(self):
        self.expect(1, '"FAULT"', "FAIL")
        self.expect(1, '"other"', "PASS")
        self.expect(3, "{}", "PASS")

    def test_silence_proves_nothing_if_the_program_crashed_or_was_off(self):
        self.expect(7, '"panic"', "ERROR")
        off = {"at": 0.5, "duration": 3, "target": "emulator", "kind": "power_off"}
        self.expect(1, '"panic"', "ERROR", faults=[off])


class Refusals(LinuxTest):
    def refused(self, image, **keys):
        scenario = {"simulation": {"dt": 1}, "emulator": {"type": "linux", "image": str(image), **keys}}
        return self.orrery("check", self.scenario_file(scenario), status=2).stderr

    def test_an_image_that_cannot_be_run_is_refused_with_the_fix(self):
        program = Path(compile_program("int main(void) {}")).read_bytes()
        for image, words in [
            (compile_program("int main(void) {}", "-static"), "link it without -static"),
            (compile_program("int main(void) {}", "-static-pie"), "link it without -static"),
            (compile_program("int main(void) {}", "-fsanitize=address"), "without -fsanitize"),
            (self.write("arm", program[:18] + b"\xb7" + program[19:]), "is built for AArch64"),
            (self.write("script", "#!/bin/sh\n"), "name the program that it starts"),
            (self.write("cut", program[:5000]), "is cut short"),
            (self.write("plain", program), "use chmod +x"),
            ("absent", "No such file"),
        ]:
            self.assertIn(words, self.refused(image))

    def test_a_library_is_missing_until_its_folder_is_named(self):
        library = Path(compile_model("int answer(void) { return 0; }"))
        source = "int answer(void); int main(void) { return answer(); }"
        image = compile_program(source, f"-L{library.parent}", "-lmodel")
        self.assertRegex(self.refused(image), "libmodel.so: cannot open .*LD_LIBRARY_PATH")
        self.write("cpu/lib/libmodel.so", library.read_bytes())
        for keys in [
            {"environment": {"LD_LIBRARY_PATH": str(library.parent)}},
            {"environment": {"LD_LIBRARY_PATH": "lib"}, "folder": "cpu"},
        ]:
            emulator = {"type": "linux", "image": image, **keys}
            self.summary({"simulation": {"dt": 1, "stop_time": 1}, "emulator": emulator})

    def test_a_folder_has_to_be_the_same_for_each_run(self):
        image = compile_program("int main(void) {}")
        self.assertIn("there is no folder", self.refused(image, folder="absent"))
        self.assertIn("the console is written into it", self.refused(image, folder=".", console="out"))

    def test_a_device_cannot_be_one_that_every_program_has(self):
        for path in ["/dev/urandom", "/dev/shm/x", "/dev/../x", "ttyS1"]:
            io = [{"device": path, "bus": "line"}]
            refusal = self.refused(compile_program("int main(void) {}"), io=io)
            self.assertIn("such as /dev/ttyS1", refusal)

    def test_a_host_without_user_namespaces_is_told_what_to_allow(self):
        script = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
        prefix = ["unshare", "--map-root-user", "sh", "-c", script, "sh"]
        file = self.scenario_file(self.scenario("waits.c", "sleeps"))
        self.assertIn(
            "does not allow user namespaces", self.orrery("run", file, prefix=prefix, status=3).stderr
        )
