"""The MIL-STD-1553 monitor: watching a bus, and writing, reading and playing Chapter 10 files."""

import os
import signal
import struct
import subprocess
import unittest
from decimal import Decimal
from pathlib import Path

from harness import ORRERY, SPEED, TORQUE, SystemTest, values, wait_until, warning_counts, wheel

SAMPLE = Path(os.environ.get("ORRERY_TEST_DATA", "/nonexistent")) / "chapter10/sample.c10"
needs_sample = unittest.skipUnless(SAMPLE.exists(), "ORRERY_TEST_DATA is not set")

MAPPINGS = [
    {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"},
    {"rt": 5, "sa": 2, "parameter": SPEED, "direction": "RT_to_BC"},
]
COMMANDS = [{"at": 0.3, "name": TORQUE, "value": 0.5}]
SILENT_ON_A = [{"at": 1, "target": "platform.rt5", "kind": "no_response", "line": "A"}]


def on_bus(record=None, stop_time=2, bus=None, bench=None, **sections):
    """A wheel at terminal 5, with two messages a tick."""
    entry = {"id": "platform", "type": "mil1553", "rt_count": 5, "mappings": MAPPINGS}
    recording = {"buses": {"platform": {"record": record}}} if record else {}
    return wheel(
        stop_time=stop_time,
        buses=[entry | (bus or {})],
        bench=recording | (bench or {}),
        **sections,
    )


def busy_bus(record, seconds, **bench):
    """1,400 messages a second, which make 115 kB of recording."""
    messages = [{"rt": 1, "sa": 1, "direction": "RT_to_BC", "words": 32}] * 140
    bus = {"mappings": [], "frames": {"messages": messages}}
    return on_bus(record, seconds, bus, bench)


def microseconds(time):
    return Decimal(time) * 10**6


class MonitorTest(SystemTest):
    def recording(self, file, **options):
        return self.orrery("bus", "summary", file, "--json", **options).json

    def messages(self, file, *filters):
        return self.orrery("bus", "dump", file, "--json", *filters).json["messages"]

    def recordings(self):
        return sorted(path.name for path in self.folder.glob("*.c10"))

    def mistakes(self, scenario):
        return " | ".join(error["message"] for error in self.check(scenario, status=2)["errors"])


class Reading(MonitorTest):
    @needs_sample
    def test_another_recorders_file_has_the_known_counts_and_warns_of_its_cut(self):
        process = self.orrery("bus", "summary", SAMPLE, "--json")
        summary = process.json
        self.assertEqual((summary["messages"], summary["timeouts"]), (475, 27))
        self.assertEqual(summary["channels"], {"2": 48, "3": 223, "4": 98, "5": 106})
        formats = summary["formats"]
        self.assertEqual([formats[f] for f in ("bc_to_rt", "rt_to_bc", "rt_to_rt")], [138, 312, 11])
        self.assertEqual(formats["mode"] + formats["mode_transmit"], 14)
        self.assertEqual([damage["kind"] for damage in summary["damage"]], ["cut"])
        self.assertIn("ends in mid-packet", process.stderr)
        self.assertRegex(self.orrery("bus", "summary", SAMPLE).stdout, r"\n3 +total +223\n")

    @needs_sample
    def test_dump_filters_and_prints_a_line_for_each_message(self):
        self.assertEqual(len(self.messages(SAMPLE)), 475)
        self.assertEqual(len(self.messages(SAMPLE, "--channel", 4)), 98)
        absent = self.orrery("bus", "dump", SAMPLE, "--json", "--channel", 9)
        self.assertEqual(absent.json["messages"], [])
        self.assertIn("no message on channel 9; its channels are 2, 3, 4, 5", absent.stderr)
        self.assertEqual(self.orrery("bus", "dump", SAMPLE).stdout.count("\n"), 475)
        first = self.orrery("bus", "dump", SAMPLE, "--errors", "--count", 1, "--dates").stdout
        self.assertRegex(first, r"^343:16:47:12.375563 +ch3 +A .* RT26 sa29 -> BC +TIME-OUT\n$")

    def test_what_is_no_recording_is_refused(self):
        self.write("notes.c10", "no packets here, only a line of text")
        self.write("empty.c10", "")
        for name, cause in {
            "notes.c10": "not an IRIG 106",
            "empty.c10": "empty",
            "absent.c10": "No such file",
            ".": "directory",
        }.items():
            for command in ("summary", "dump"):
                refusal = self.orrery("bus", command, name, "--json", status=2).json
                self.assertIn(cause, refusal["error"]["message"])
        for option in ("--rt=32", "--sa=x", "--channel=-1", "--count=0"):
            said = self.orrery("bus", "dump", "empty.c10", option, status=2).stderr
            self.assertIn(option.split("=")[0] + ": expected a number", said)

    def test_a_corrupted_packet_is_reported_and_the_rest_is_read_even_from_a_pipe(self):
        self.summary(on_bus("bus.c10"))
        content = bytearray((self.folder / "bus.c10").read_bytes())
        offset = 0
        for _ in range(3):
            offset += struct.unpack_from("<I", content, offset + 4)[0]
        content[offset + 40] ^= 1
        source = self.start("cat", self.write("bad.c10", bytes(content)), stdout=subprocess.PIPE)
        with source.popen.stdout as pipe:
            summary = self.recording("/dev/stdin", stdin=pipe)
        self.assertEqual(summary["messages"], 38)
        found = [(damage["kind"], damage["offset"]) for damage in summary["damage"]]
        self.assertEqual(found, [("bad_checksum", offset)])


class Recording(MonitorTest):
    def test_a_recording_has_each_attempt_with_its_date_and_values(self):
        scenario = on_bus("bus.c10", commands=COMMANDS, faults=SILENT_ON_A)
        scenario["simulation"]["epoch"] = "2026-12-31T23:59:59Z"
        self.summary(scenario)
        summary = self.recording("bus.c10")
        self.assertEqual((summary["channels"], summary["timeouts"]), ({"2": 60}, 20))
        self.assertEqual((summary["packets"]["time"], summary["damage"]), (2, []))
        self.assertEqual(len(self.messages("bus.c10", "--rt", 5, "--sa", 2)), 30)
        self.assertEqual(self.messages("bus.c10", "--rt", 4), [])
        failed, retry = self.messages("bus.c10", "--scenario", "scenario.yaml")[20:22]
        self.assertEqual((failed["date"], failed["errors"]), ("2027-01-01T00:00:00Z", ["timeout"]))
        self.assertEqual((retry["time"], retry["line"]), ("1.000074", "B"))
        self.assertEqual((retry["data"], retry["values"]), ([0x3F00, 0], {TORQUE: 0.5}))

    def test_recording_changes_no_digest_and_is_the_same_paced_or_flat_out(self):
        paced = {"tick": "realtime", "speed": 20, "realtime": {"spin": "off"}}
        digests = {
            self.summary(on_bus(file, bench=bench, commands=COMMANDS))["digest"]
            for file, bench in ((None, {}), ("flat.c10", {}), ("paced.c10", paced))
        }
        self.assertEqual(len(digests), 1)
        self.assertEqual(*((self.folder / name).read_bytes() for name in self.recordings()))

    def test_earlier_recordings_are_set_aside(self):
        for stop_time in (1, 2, 3):
            self.summary(on_bus("bus.c10", stop_time))
        counts = {name: self.recording(name)["messages"] for name in self.recordings()}
        self.assertEqual(counts, {"bus.1.c10": 20, "bus.2.c10": 40, "bus.c10": 60})

    def test_a_check_a_failed_load_and_a_run_that_never_begins_touch_no_file(self):
        earlier = self.write("bus.c10", "precious")
        self.check(on_bus("bus.c10"))
        self.summary(on_bus("bus.c10", commands=[{"at": 1, "name": "no", "value": 1}]), status=2)
        daemon = self.daemon(on_bus("bus.c10"))
        daemon.call("reset")
        daemon.stop()
        self.assertEqual((self.recordings(), earlier.read_text()), (["bus.c10"], "precious"))

    def test_what_ran_is_on_disk_during_a_pause_and_survives_a_kill(self):
        daemon = self.daemon(on_bus("bus.c10"))
        daemon.call("step", ticks=3)
        wait_until(lambda: self.recording("bus.c10", status=None).get("messages") == 6)
        daemon.stop(signal.SIGKILL)
        self.assertEqual(self.recording("bus.c10")["damage"], [])

    def test_a_path_that_cannot_be_written_is_refused_at_the_start(self):
        for path, cause in (("absent/bus.c10", "No such file"), (".", "it is a folder")):
            said = self.orrery("run", self.scenario_file(on_bus(path)), status=3).stderr
            self.assertRegex(said, "cannot record to .*" + cause)

    def test_a_full_disk_fails_the_run_and_what_came_before_is_read(self):
        limit = ["prlimit", "--fsize=99999"]
        summary = self.summary(busy_bus("bus.c10", 40), prefix=limit, status=1)
        self.assertRegex(summary["reason"], "recording of platform .* incomplete: File too large")
        self.assertEqual(summary["time"], "40")
        self.assertGreater(warning_counts(summary)["recording_failed", "platform"], 0)
        recording = self.recording("bus.c10")
        self.assertEqual((recording["messages"], recording["damage_kinds"]), (8 * 140, {"cut": 1}))

    def stalled(self, **bench):
        """A run whose disk takes nothing, until drain() reads it."""
        os.mkfifo(self.folder / "pipe")
        scenario = busy_bus("pipe", 40, **bench)
        scenario["simulation"]["sync_timeout"] = 300
        run = self.foreground(scenario)
        run.client.wait_for(state="waiting", waiting_on="the recording's disk")
        return run

    def drain(self, run):
        recording = self.recording("pipe")
        self.assertEqual(run.wait(), 0, run.stderr)
        return recording, warning_counts(run.json)

    def test_flat_out_it_waits_for_a_slow_disk_and_loses_nothing(self):
        recording, warnings = self.drain(self.stalled())
        self.assertEqual((recording["messages"], recording["damage"], warnings), (56_000, [], {}))

    def test_paced_it_drops_counts_and_marks_the_gap(self):
        run = self.stalled(tick="realtime", speed=100, realtime={"spin": "off"})
        recording, warnings = self.drain(run)
        self.assertEqual(recording["messages"] + warnings["recording_gap", "platform"], 56_000)
        self.assertEqual(list(recording["damage_kinds"]), ["overflow"])

    def test_a_signal_ends_a_run_whose_disk_hangs_and_the_loss_is_told(self):
        run = self.stalled()
        self.assertEqual(run.stop(), 1)
        self.assertIn("is incomplete", run.json["reason"])


class Watching(MonitorTest):
    def test_a_time_out_on_a_and_its_retry_on_b_have_the_standards_microseconds(self):
        daemon = self.daemon(on_bus(commands=COMMANDS, faults=SILENT_ON_A))
        daemon.call("bus.watch", bus="platform", sa=1, errors=True)
        daemon.call("run_until", time=1.1)
        failed, retry = (daemon.client.notification()["params"] for _ in range(2))
        self.assertEqual((failed["line"], failed["errors"]), ("A", ["timeout"]))
        self.assertEqual((retry["line"], retry["attempt"], retry["errors"]), ("B", 1, []))
        self.assertEqual(retry["values"], {TORQUE: 0.5})
        # Three words; a time-out of 14 us, a gap of 4 and a response of 8, each 2 less of silence.
        times = [microseconds(m[key]) - 10**6 for m in (failed, retry) for key in ("time", "end")]
        self.assertEqual(times, [0, 60 + 12, 74, 74 + 60 + 6 + 20])

    def test_the_command_prints_decoded_lines(self):
        faults = [SILENT_ON_A[0] | {"at": 0}]
        daemon = self.daemon(on_bus(stop_time=None, faults=faults))
        daemon.call("status")
        watch = self.start(ORRERY, "bus", "watch", "--sa=1", "--count=2", "--socket", daemon.path)
        wait_until(lambda: daemon.call("step") and watch.popen.poll() is not None)
        failed, retry = watch.stdout.splitlines()
        self.assertRegex(failed, r"\.\d00000  platform  A +72.0 us  BC -> RT5 sa1 +TIME-OUT")
        self.assertRegex(retry, r"\.\d00074  platform  B +86.0 us .* retry 1  status 2800 after 8")
        self.assertIn(f"{TORQUE} = 0", retry)

    def test_a_client_that_does_not_read_misses_messages_and_is_told_how_many(self):
        daemon = self.daemon(busy_bus(None, 8))
        slow = daemon.connect()
        slow.call("bus.watch")
        daemon.call("run_until", time=8)
        missed = warning_counts(daemon.call("status"))["messages_dropped", "platform"]
        for _ in range(8 * 1400 - missed):
            self.assertEqual(slow.notification()["method"], "bus.message")
        slow.call("status")
        self.assertFalse(slow.notifications)

    def test_bad_requests_are_refused(self):
        daemon = self.daemon(on_bus())
        self.assertIn('"platform"?', self.refusal(daemon, "bus.watch", bus="platfrom").message)
        self.assertIn("0 to 31", self.refusal(daemon, "bus.watch", rt=32).message)
        self.assertIn("errors:", self.refusal(daemon, "bus.watch", errors="some").message)
        self.assertIn("no bus", self.refusal(self.daemon(wheel()), "bus.watch").message)


class Playing(MonitorTest):
    def test_playing_repeats_the_traffic_and_the_wheel_takes_its_commands(self):
        live = self.summary(on_bus("live.c10", commands=COMMANDS, faults=SILENT_ON_A))
        played = self.summary(on_bus("again.c10", bus={"play": "live.c10"}))
        self.assertEqual(self.messages("again.c10"), self.messages("live.c10"))
        self.assertGreater(values(live["parameters"])[SPEED], 0)
        self.assertEqual(values(played["parameters"])[SPEED], values(live["parameters"])[SPEED])

        daemon = self.daemon(on_bus(bus={"play": "live.c10"}))
        daemon.call("run_until", time=0.40003)
        daemon.call("step", ticks=3)
        self.assertEqual(daemon.call("run_until", time=2)["digest"], played["digest"])

    def test_skip_and_at_choose_what_is_played_when(self):
        self.summary(on_bus("live.c10"))
        self.summary(on_bus("part.c10", bus={"play": {"file": "live.c10", "skip": 1.75, "at": 1}}))
        times = [message["time"] for message in self.messages("part.c10", "--sa", 1)]
        self.assertEqual(times, ["1.05", "1.15"])
        beyond = self.summary(on_bus(bus={"play": {"file": "live.c10", "skip": 9}}), status=1)
        self.assertIn("time to skip", beyond["reason"])

    def test_joined_files_play_one_after_the_other_beyond_what_is_read_ahead(self):
        self.summary(busy_bus("one.c10", 4))
        self.write("two.c10", (self.folder / "one.c10").read_bytes() * 2)
        self.summary(on_bus("again.c10", 9, bus={"play": "two.c10"}))
        self.assertEqual(self.recording("again.c10")["messages"], 8 * 1400)

    @needs_sample
    def test_a_channel_of_another_recorder_keeps_its_words_errors_and_spacing(self):
        play = {"file": str(SAMPLE), "channel": 3}
        summary = self.summary(on_bus("again.c10", bus={"play": play, "mappings": []}))
        self.assertEqual(warning_counts(summary)["recording_damaged", "platform"], 1)

        def traffic(messages):
            start = Decimal(messages[0]["time"])
            same = ("line", "commands", "statuses", "data", "errors")
            return [(Decimal(m["time"]) - start, *map(m.get, same)) for m in messages]

        original = self.messages(SAMPLE, "--channel", 3)
        self.assertEqual(traffic(self.messages("again.c10")), traffic(original))
        self.assertIn("one of 2, 3, 4, 5", self.mistakes(on_bus(bus={"play": str(SAMPLE)})))

    def test_mistakes_are_found_by_check(self):
        self.summary(on_bus("live.c10"))
        for cause, bus in {
            "No such file": {"play": "absent.c10"},
            "a pipe or a device": {"play": "/dev/null"},
            "no message on channel 7": {"play": {"file": "live.c10", "channel": 7}},
            "cannot be negative": {"play": {"file": "live.c10", "skip": -1}},
            "before simulation.start_time": {"play": {"file": "live.c10", "at": -1}},
            "take away controller": {"play": "live.c10", "controller": "model"},
        }.items():
            self.assertIn(cause, self.mistakes(on_bus(bus=bus)))
        self.assertIn("plays this", self.mistakes(on_bus("./live.c10", bus={"play": "live.c10"})))
