"""Bus words, packets and console text in run files: replay, diff and export."""

import csv
import json
import shutil
from pathlib import Path

from harness import BUILD, ROOT, Json, Word, compile_model, wait_until, wheel
from test_run_files import RunFileTest, alter

DEMO = ROOT / "config/scenarios/demo.yaml"
FLIGHT_PROGRAM = BUILD / "examples/flight_software/pps_clock-leon3.elf"
LEAN = "--set=record={parameters: [], buses: false, digest_every: 100}"
HOUSEKEEPING = "--set=equipment.obc.housekeeping[0].parameters=[dhs.obc.mode]"
AS_IN_FORMAT_1 = (
    "DROP TABLE streams",
    "DELETE FROM blocks WHERE stream LIKE 'hashes/%' OR stream = 'telemetry'",
)


def chatter(**sections: Json) -> Json:
    """Each second, 3.5 ms into its eighth tick, a word goes to a terminal that no model reads."""
    message = {"rt": 1, "sa": 4, "direction": "BC_to_RT", "data": [0x1234], "in": 7, "offset": "3.5ms"}
    frames = {"minor": "0.1", "major": "1", "messages": [message]}
    bus = {"id": "b", "type": "mil1553", "rt_count": 1, "frames": frames}
    return wheel(**{"stop_time": 3, "buses": [bus]} | sections)


def twice_in_a_tick(**sections: Json) -> Json:
    scenario = chatter(**sections)
    messages = scenario["buses"][0]["frames"]["messages"]
    messages.append(messages[0] | {"offset": "50ms"})
    return scenario


SECOND_WORD = "--set=buses.b.frames.messages[1].data=[0x4321]"
OTHER_WORD = "--set=buses.b.frames.messages[0].data=[0x4321]"
LATER = "--set=buses.b.frames.messages[0].offset=3.6ms"


class StreamTest(RunFileTest):
    def run_file(self, scenario: Json, *arguments: Word) -> Path:
        file = self.folder / f"{len(list(self.folder.glob('*.orr')))}.orr"
        self.summary(scenario, "--record", file, *arguments)
        return file

    def departure(self, file: Path, *arguments: Word) -> tuple[str, str]:
        verdict = self.orrery("replay", file, "--json", *arguments, status=1).json
        self.assertIs(verdict["identical"], False, verdict)
        return verdict["stream"], verdict["time"]

    def differences(self, *arguments: Word) -> list[tuple[str, str]]:
        return [(each["name"], each["time"]) for each in self.diff("different", *arguments)["streams"]]


class Bus(StreamTest):
    def test_a_word_or_a_time_that_reaches_no_port_is_a_difference(self) -> None:
        for keeping in [], [LEAN]:
            file = self.run_file(chatter(), *keeping)
            self.orrery("replay", file)
            self.assertEqual(self.diff("same", file, self.run_file(chatter(), *keeping))["compared"]["messages"], 3)
            for change in OTHER_WORD, LATER:
                with self.subTest(keeping=keeping, change=change):
                    self.assertEqual(self.departure(file, change), ("bus/b", "0.7035"))
                    other = self.run_file(chatter(), *keeping, change)
                    self.assertEqual(self.differences(file, other), [("bus/b", "0.7035")])

    def test_both_records_are_shown(self) -> None:
        text = self.orrery("replay", self.run_file(chatter()), OTHER_WORD, status=1).stdout
        self.assertRegex(text, r'differs at tick 8 \(0.7035 s\): .* had ".* 1234" .* has ".* 4321"')

    def test_so_is_one_that_ends_after_the_last_tick(self) -> None:
        for keeping in [], [LEAN]:
            files = [self.run_file(chatter(stop_time=0.75), *keeping, *change) for change in ([], [OTHER_WORD])]
            self.assertEqual(self.departure(files[0], OTHER_WORD), ("bus/b", "0.7035"))
            self.assertEqual(self.differences(*files), [("bus/b", "0.7035")])

    def test_hashes_keep_to_the_range_and_to_the_names(self) -> None:
        files = self.run_file(chatter(), LEAN), self.run_file(chatter(), LEAN, OTHER_WORD)
        self.diff("same", *files, "--to", "0.7")
        self.diff("same", *files, "--from", "0.8", "--to", "1.7")
        self.assertEqual(self.differences(*files, "--from", "1"), [("bus/b", "1.7035")])
        self.diff("same", *files, "--ignore", "bus/b")

    def test_a_lean_file_is_held_against_a_whole_one(self) -> None:
        whole = self.run_file(chatter())
        self.diff("same", whole, self.run_file(chatter(), LEAN), "--common")
        other = self.run_file(chatter(), LEAN, OTHER_WORD)
        self.assertEqual(self.differences(whole, other, "--common"), [("bus/b", "0.7035")])

    def test_an_earlier_end_is_no_difference_and_hides_none(self) -> None:
        for keeping in [], [LEAN]:
            long = self.run_file(chatter(), *keeping)
            self.diff("same", long, self.run_file(chatter(stop_time=1.70351), *keeping), "--common")
            other = self.run_file(chatter(stop_time=1), *keeping, OTHER_WORD)
            self.assertEqual(self.differences(long, other, "--common"), [("bus/b", "0.7035")])

    def test_a_stream_that_only_one_run_has_is_a_difference(self) -> None:
        file, without = self.run_file(chatter(), LEAN), self.run_file(chatter(buses=[]), LEAN)
        self.assertEqual(self.differences(without, file, "--common"), [("bus/b", "0")])
        alter(file, "UPDATE streams SET name = 'bus/c'", "UPDATE blocks SET stream = 'hashes/bus/c' WHERE stream = 'hashes/bus/b'")
        self.assertEqual(self.departure(file), ("bus/b", "0"))

    def test_a_restored_run_is_compared_from_where_it_began(self) -> None:
        stateless = {"id": "s", "library": compile_model("sink.c")}
        for name, scenario in ("state", chatter()), ("replay", chatter(equipment=[stateless])):
            with self.subTest(name):
                whole = self.run_file(scenario | {"checkpoints": [{"at": 1.75, "file": name}]}, LEAN)
                for keeping in [], [LEAN]:
                    restored = self.run_file(scenario, *keeping, "--restore", name)
                    self.orrery("replay", restored)
                    report = self.diff("same", whole, restored, "--common")
                    self.assertEqual(report["compared"]["messages"], 1)
                other = self.run_file(scenario, LEAN, OTHER_WORD)
                self.assertEqual(self.differences(other, restored, "--common"), [("bus/b", "2.7035")])

    def test_a_later_hash_covers_those_that_were_lost(self) -> None:
        files = [self.run_file(chatter(), LEAN, *change) for change in ([], [], [OTHER_WORD])]
        alter(files[0], "INSERT INTO gaps VALUES ('hashes/bus/b', 0, 2000000000, 2, 'trimmed')")
        self.orrery("replay", files[0])
        self.diff("same", files[0], files[1])
        self.assertEqual(self.departure(files[0], OTHER_WORD), ("bus/b", "2.7035"))
        self.assertEqual(self.differences(files[0], files[2]), [("bus/b", "2.7035")])

    def test_a_file_without_an_end_has_the_hash_of_its_last_record(self) -> None:
        daemon = self.daemon(chatter(), "--record", "a.orr", LEAN)
        daemon.call("run_until", time=1)
        wait_until(lambda: self.orrery("info", "a.orr", "--json").json["ticks"] == 10)
        self.orrery("replay", "a.orr")
        self.assertEqual(self.departure(self.folder / "a.orr", OTHER_WORD), ("bus/b", "0.7035"))

    def test_without_hashes_the_records_decide(self) -> None:
        old, new = self.run_file(chatter()), self.run_file(chatter())
        alter(old, *AS_IN_FORMAT_1)
        self.orrery("replay", old)
        self.diff("same", old, new)
        self.assertEqual(self.departure(old, OTHER_WORD), ("bus/b", "0.7035"))
        self.assertEqual(self.differences(old, self.run_file(chatter(), LATER)), [("bus/b", "0.7035")])

    def test_an_unknown_codec_is_compared_and_shown_as_bytes(self) -> None:
        files = self.run_file(chatter()), self.run_file(chatter(), OTHER_WORD)
        for file in files:
            alter(file, "UPDATE streams SET codec = 'future'")
        [difference] = self.diff("different", *files)["streams"]
        self.assertRegex(difference["message"], r'has "\w*3412\w*" at 0.7035 s, .* has "\w*2143\w*"')
        line = self.orrery("export", files[0], "--jsonl", "-").stdout.splitlines()[0]
        self.assertEqual(json.loads(line).keys(), {"time", "data"})
        self.assertIsNone(self.orrery("replay", files[0], "--json", status=1).json["identical"])

    def test_a_tick_that_the_range_cuts_is_in_doubt_only_if_it_differs(self) -> None:
        files = [self.run_file(twice_in_a_tick(), LEAN, *change) for change in ([], [], [SECOND_WORD])]
        for cut in ["--from", "0.72", "--to", "1"], ["--to", "0.72"]:
            self.diff("same", *files[:2], *cut)
            [line] = self.diff("incomplete", files[0], files[2], *cut)["not_compared"]
            self.assertIn("messages of b around 0.7035 s", line)

    def test_so_is_one_in_which_a_run_was_restored_or_ended(self) -> None:
        self.run_file(twice_in_a_tick(checkpoints=[{"at": 0.72, "file": "c"}]), LEAN)
        restored = self.run_file(twice_in_a_tick(), LEAN, "--restore", "c")
        short = self.run_file(twice_in_a_tick(stop_time=0.79), LEAN)
        whole = self.run_file(twice_in_a_tick(), LEAN, SECOND_WORD)
        for other, options in (restored, ["--from", "0.72", "--to", "1"]), (short, ["--to", "0.78"]):
            lines = self.diff("incomplete", whole, other, *options)["not_compared"]
            self.assertRegex(" ".join(lines), "messages of b around 0.7")

    def test_a_record_that_only_the_shorter_run_has_is_a_difference(self) -> None:
        files = self.run_file(chatter()), self.run_file(twice_in_a_tick(stop_time=0.79))
        self.assertEqual(self.differences(*files, "--name", "bus/b", "--common"), [("bus/b", "0.75")])

    def test_a_difference_that_a_row_does_not_show_is_named_by_its_field(self) -> None:
        late = {"at": 0, "target": "b.rt1", "kind": "late_response", "value": "9us"}
        report = self.diff("different", self.run_file(chatter()), self.run_file(chatter(faults=[late])))
        self.assertRegex(report["streams"][0]["message"], "; end: 0.70.*response_ns = 9000")

    def test_what_a_file_of_format_1_lacks_is_named(self) -> None:
        old, new = self.run_file(chatter(), LEAN), self.run_file(chatter(), LEAN)
        alter(old, *AS_IN_FORMAT_1)
        self.assertIn("not compared: bus/b.", self.orrery("replay", old, OTHER_WORD).stdout)
        self.assertIn("the stream bus/b", self.diff("incomplete", old, new)["not_compared"][0])

    def test_a_file_that_has_lost_a_part_of_a_stream_is_damaged(self) -> None:
        for statement in [
            "DELETE FROM blocks WHERE stream = 'hashes/bus/b'",
            "DELETE FROM blocks WHERE stream = 'bus/b'",
            "UPDATE streams SET header_size = 0",
        ]:
            file = self.run_file(chatter())
            alter(file, statement)
            self.assertIn("is damaged", self.orrery("export", file, "--jsonl", "-", status=2).stderr)


class Packets(StreamTest):
    def demo(self, *arguments: Word) -> Path:
        return self.run_file(DEMO, "--set=simulation.stop_time=11", *arguments)

    def test_other_housekeeping_is_a_difference_at_its_time(self) -> None:
        file = self.demo(LEAN)
        self.orrery("replay", file)
        lines = self.orrery("export", file, "--stream", "telemetry", "--jsonl", "-").stdout.splitlines()
        first = next(each for each in map(json.loads, lines) if each["name"] == "housekeeping")
        self.assertIn("eps.battery.soc", first["fields"])
        self.assertEqual(self.departure(file, HOUSEKEEPING), ("telemetry", first["time"]))
        self.assertEqual(self.differences(file, self.demo(LEAN, HOUSEKEEPING)), [("telemetry", first["time"])])

    def test_a_file_gives_the_fields_that_a_subscriber_got(self) -> None:
        daemon = self.daemon(DEMO, "--record", "a.orr")
        daemon.call("bus.watch")
        daemon.call("step", ticks=3)
        notifications = iter(daemon.client.notification, None)
        live = next(each["params"] for each in notifications if each["params"]["values"])
        daemon.stop()
        lines = self.orrery("export", "a.orr", "--stream", "bus/" + live["bus"], "--jsonl", "-").stdout
        recorded = next(each for each in map(json.loads, lines.splitlines()) if each["time"] == live["time"])
        self.assertTrue(recorded["values"])
        self.assertEqual(recorded | {"subscription": 1, "dropped": 0}, live)

    def test_an_export_says_what_to_choose(self) -> None:
        file = self.demo(LEAN)
        for options, words in [
            ([], "several streams; choose one with --stream: "),
            (["--stream", "tm"], 'no stream "tm"; choose one with --stream: '),
            (["--stream", "bus/platform"], "only hashes of bus/platform; orrery replay"),
        ]:
            self.assertIn(words, self.orrery("export", file, "--records", "out.csv", *options, status=2).stderr)
        self.assertFalse((self.folder / "out.csv").exists())
        [row, *_] = csv.DictReader(self.orrery("export", file, "--records", "-", "--stream", "telemetry").stdout.splitlines())
        self.assertRegex(row["hex"], "^0x0865")
        self.assertIsInstance(json.loads(row["fields"]), dict)


class Console(StreamTest):
    def setUp(self) -> None:
        super().setUp()
        if not FLIGHT_PROGRAM.exists() or not shutil.which("qemu-system-sparc"):
            self.skipTest("gcc-sparc64-linux-gnu or qemu-system-sparc is not installed")

    def test_other_text_is_a_difference_and_stays_text_in_a_spreadsheet(self) -> None:
        image = FLIGHT_PROGRAM.read_bytes()
        (self.folder / "a.elf").write_bytes(image)
        (self.folder / "b.elf").write_bytes(image.replace(b"flight", b";=1+20"))
        scenario = {"simulation": {"dt": "0.1", "stop_time": 0.3}, "emulator": {"type": "leon3", "image": "a.elf"}}
        other_image = "--set=emulator.image=b.elf"
        files = self.run_file(scenario, LEAN), self.run_file(scenario, LEAN, other_image)
        rows = csv.DictReader(self.orrery("export", files[1], "--records", "-").stdout.splitlines())
        row = next(row for row in rows if "1+20" in row["text"])
        self.assertIn(";'=1+20", row["text"])
        self.orrery("replay", files[0])
        self.assertEqual(self.departure(files[0], other_image), ("console", row["time"]))
        self.assertEqual(self.differences(*files), [("console", row["time"])])

    def printing(self, text: str, **simulation: Json) -> Path:
        """The run of a program that prints the text, and then loops."""
        source = 'void _start(void) { for (const char* c = TEXT; *c; ++c) *(volatile unsigned*)0x80000100 = *c; for (;;) {} }'
        self.execute(
            *("sparc64-linux-gnu-gcc", "-m32", "-mcpu=cypress", "-O2", "-ffreestanding", "-fno-pic", "-no-pie"),
            *("-nostdlib", "-static", "-Wl,-N,-Ttext=0x40000000,--build-id=none", "-o", "p.elf"),
            f"-DTEXT={json.dumps(text, ensure_ascii=False)}",
            self.write("p.c", source),
        )
        settings = {"dt": "1ms", "stop_time": "2ms"} | simulation
        return self.run_file({"simulation": settings, "emulator": {"type": "leon3", "image": "p.elf"}})

    def test_a_line_that_only_the_end_of_a_run_completes_is_no_difference(self) -> None:
        files = self.printing("up\nprompt> "), self.printing("up\nprompt> ", dt="0.5ms", stop_time="1ms")
        self.diff("same", *files, "--name", "console", "--common")

    def test_a_long_line_is_cut_between_characters(self) -> None:
        line = "x" * 254 + "€" * 100
        records = self.orrery("export", self.printing(line + "\n"), "--jsonl", "-").stdout.splitlines()
        self.assertEqual("".join(json.loads(record)["text"] for record in records), line)
