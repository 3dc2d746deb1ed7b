"""The kind of bus that test/toy/toy_bus.cpp adds, by itself, gets all that a built-in one gets."""

import csv
import unittest

from browser import ENTER, ESCAPE, LACK, Browser
from console_harness import Console
from harness import BUILD, SPEED, TORQUE, SystemTest, parse_json, wheel

NOTE = "<b>wheel</b> &amp;"
LEAN = "record={parameters: [], buses: false, digest_every: 100}"

# With it the frame at 0.3 s is the first that is not the same, and no parameter changes.
HIGHER_LIMIT = "buses[0].limit=5.5"

# The wheel gains 1 rpm in each tick after the first, so the frame at n/10 s carries n - 1.
SCENARIO = wheel(
    stop_time=1,
    commands=[{"at": 0, "name": TORQUE, "value": 0.1}],
    buses=[
        {"id": "wire", "type": "toy", "from": SPEED, "limit": 1.5, "note": NOTE},
        {"id": "spare", "type": "toy", "from": SPEED},
    ],
)


class ToyTest(SystemTest):
    programs = BUILD / "bin-toy"

    def record(self, name, *overrides):
        self.summary(SCENARIO, "--record", name, *(f"--set={each}" for each in overrides))
        return name


class Runs(ToyTest):
    def test_it_carries_a_value_and_its_keys_are_checked(self):
        self.assertAlmostEqual(self.summary(SCENARIO)["parameters"]["wire.value"]["value"], 8)
        mistakes = self.check(SCENARIO, "--set=buses[0].limt=1", status=2)["errors"]
        self.assertIn('did you mean "limit"', mistakes[0]["message"])

    def test_a_client_watches_the_frames_that_it_chooses(self):
        client = self.daemon(SCENARIO).client
        streams = client.call("streams.list")["streams"]
        self.assertEqual([each["name"] for each in streams], ["bus/wire", "bus/spare"])
        client.call("streams.subscribe", where={"high": True})
        client.call("step", ticks=5)
        for number in (3, 4):
            frame = client.notification()["params"]
            self.assertEqual(
                [frame[key] for key in ("stream", "time", "sequence", "high", "note")],
                ["bus/wire", f"0.{number}", number, True, NOTE],
            )
            self.assertAlmostEqual(frame["values"][SPEED], number - 1)


class Recordings(ToyTest):
    def test_a_replay_is_identical_or_finds_the_first_other_frame_also_in_a_lean_file(self):
        for file in (self.record("full.orr"), self.record("lean.orr", LEAN)):
            with self.subTest(file):
                self.assertIs(self.orrery("replay", file, "--json").json["identical"], True)
                told = self.orrery("replay", file, "--json", "--set", HIGHER_LIMIT, status=1).json
                self.assertEqual(
                    [told[key] for key in ("identical", "stream", "time")],
                    [False, "bus/wire", "0.3"],
                )

    def test_diff_finds_the_first_other_frame_also_in_lean_files(self):
        for kind, overrides in {"full": [], "lean": [LEAN]}.items():
            with self.subTest(kind):
                first = self.record(f"{kind}.orr", *overrides)
                self.orrery("diff", first, self.record(f"{kind}-same.orr", *overrides))
                other = self.record(f"{kind}-other.orr", HIGHER_LIMIT, *overrides)
                told = self.orrery("diff", first, other, "--json", status=1).json
                self.assertEqual(told["result"], "different")
                (stream,) = told["streams"]
                self.assertEqual((stream["name"], stream["time"]), ("bus/wire", "0.3"))

    def frames_in(self, file):
        self.orrery("export", file, "--records", f"{file}.csv", "--stream", "bus/wire")
        rows = csv.DictReader((self.folder / f"{file}.csv").read_text().splitlines())
        return [(float(row["time"]), int(row["sequence"]), row["note"]) for row in rows]

    def test_its_frames_are_exported_with_their_fields(self):
        frames = self.frames_in(self.record("run.orr"))
        self.assertEqual(frames, [(number / 10, number, NOTE) for number in range(10)])

    def test_a_restored_run_goes_on_with_the_next_frame(self):
        unbroken = self.summary(SCENARIO | {"checkpoints": [{"at": 0.45, "file": "half.ckpt"}]})
        shown = self.orrery("checkpoint", "show", "half.ckpt", "--json").json
        self.assertEqual(shown["unsaved"], [])
        restored = self.summary(SCENARIO, "--restore", "half.ckpt", "--record", "rest.orr")
        self.assertEqual(restored["digest"], unbroken["digest"])
        frames = self.frames_in("rest.orr")
        self.assertEqual(frames, [(number / 10, number, NOTE) for number in range(5, 10)])
        self.orrery("replay", "rest.orr")


# At 0.3 s the wheel has 2 rpm, and then it gains 10 rpm in each tick.
SPIN_UP = f'await sim.wait(0.3); await sim.inject("{TORQUE}", 1);'
CHECKS = {
    "await wire.expect({high: true, values: {[speed]: {above: 4.5}}}, {within: 0.8})": "PASS",
    "await wire.expectNone({sequence: 99}, {during: 0.8})": "PASS",
    "await wire.expect({sequence: 99}, {within: 0.8})": "FAIL",
    "await wire.expectNone({high: true}, {during: 0.8})": "FAIL",
    SPIN_UP + 'await sim.expect("wire.value", {above: 10, within: 0.5})': "PASS",
    # Only a value from before the action is that low.
    SPIN_UP + 'await sim.expect("wire.value", {below: 2.5, within: 0.5})': "FAIL",
    SPIN_UP + "await wire.expect({values: {[speed]: {below: 2.5}}}, {within: 0.5})": "FAIL",
}


class Procedures(ToyTest):
    def test_a_procedure_passes_or_fails_by_the_frames_and_by_what_they_carry(self):
        for number, check in enumerate(CHECKS):
            body = f'const speed = "{SPEED}", wire = await sim.stream("bus/wire"); {check};'
            self.write(f"p/{number}.mjs", f"export default async (sim) => {{ {body} }};")
        self.orrery("test", self.scenario_file(SCENARIO), "p", "--out", "out", status=1)
        cases = parse_json((self.folder / "out/report.json").read_text())["cases"]
        self.assertEqual(dict(zip(CHECKS, (case["verdict"] for case in cases))), CHECKS)


@unittest.skipIf(LACK, LACK)
class Page(ToyTest):
    PANEL = '[role="tabpanel"]'
    HEAD = "TIME STREAM SEQUENCE HIGH NOTE VALUES"

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        errors = self.browser.errors()
        self.browser.open("about:blank")
        self.assertEqual(errors, [])

    def open_panel(self, *arguments):
        self.browser.open(Console(self, *arguments, orrery=[self.programs / "orrery"]).link)
        self.browser.see("#tabs", "Toy$")
        self.browser.keys("5")

    def test_the_console_shows_the_frames_of_a_run_as_they_come(self):
        daemon = self.daemon(SCENARIO, "--set=simulation.stop_time=1h")
        daemon.call("status")
        self.open_panel("--socket", daemon.path)

        def has_frames():
            return daemon.call("step") and "true" in self.browser.text(self.PANEL)

        self.browser.until(has_frames, lambda: self.browser.text(self.PANEL))
        self.browser.see(self.PANEL, rf"{self.HEAD} .* bus/wire \d+ true {NOTE} {SPEED} = \d")

    def test_the_console_shows_the_frames_of_a_file_from_the_cursor_and_filters_them(self):
        self.open_panel(self.record("run.orr"))
        self.browser.keys("r", "0.1", ENTER, ESCAPE)
        first = f"0.100000 bus/wire 1 false {NOTE} {SPEED} = 0 0.100000 bus/spare 1 false {SPEED}"
        self.browser.see(self.PANEL, f"{self.HEAD} {first}")
        self.browser.click("[name=high]")
        self.browser.see(self.PANEL, f"{self.HEAD} 0.300000 bus/wire 3 true .*? 0.400000 bus/wire")
