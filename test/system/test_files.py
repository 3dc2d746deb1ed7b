"""Files as people write them, seen through `orrery check` and `orrery run`."""

import os
from pathlib import Path

from harness import SPEED, TORQUE, Json, SystemTest, compile_model, values, warning_counts, wheel

CLEAN = """\
name: no
simulation:
  dt: 1e-3
  stop_time: 010 ms
equipment:
  - id: rw_x
    model: ideal_wheel
commands:
  - {at: 0, name: aocs.rw_x.torque_cmd, value: 10}
"""

MERGED = """\
x-wheel: &wheel {model: ideal_wheel}
name: no
simulation: {dt: 1ms, stop_time: 0.01}
equipment: [{<<: *wheel, id: rw_x}]
commands: [{at: 0, name: aocs.rw_x.torque_cmd, value: 10}]
"""

MISTAKEN = """\
simulation:
  dt: 0.1
  sync_timout: 5
  dt: 0.2
srdb: {baseline: srdb.yaml}
equipment:
  - {id: rw_x, model: ideal_wheel, period: 0.25}
  - {id: rw_x, model: ideal_wheel}
  - {id: rw_y, model: ideal_whel}
wiring: wiring.yaml
commands:
  - {at: soon, name: svf.sim_time, value: 1}
"""


class Files(SystemTest):
    def test_every_form_of_a_file_gives_the_same_run(self) -> None:
        clean = self.summary(CLEAN)
        self.assertEqual((clean["name"], clean["ticks"]), ("no", 10))
        self.assertAlmostEqual(clean["parameters"][SPEED]["value"], 9)
        for name, content in {
            "bom.yaml": CLEAN.encode("utf-8-sig"),
            "crlf.yaml": CLEAN.replace("\n", "\r\n"),
            "utf16.yaml": CLEAN.encode("utf-16"),
            "marker.yaml": "---\n" + CLEAN,
            "merged.yaml": MERGED,
            "blank_tabs.yaml": CLEAN.replace("\n", "\n\t\n \t\r\n") + "\t",
            "tabbed_comments.yaml": CLEAN.replace("\n", "\n\t\t# note\n"),
            "rack 2 {é} 5%/scénario.yaml": CLEAN,
        }.items():
            with self.subTest(name):
                self.assertEqual(self.summary(self.write(name, content)), clean)

    def test_a_block_of_text_keeps_its_tabs(self) -> None:
        report = self.check("name: |-\n  a\n  \t# b\n\t# c\nsimulation: {dt: 1}\n")
        self.assertEqual(report["name"], "a\n\t# b")

    def test_integers_are_decimal_unless_marked(self) -> None:
        library = compile_model("probe.c")
        final = self.summary(
            f"simulation: {{dt: 1, stop_time: 2}}\nequipment: [{{id: p, library: {library}}}]\n"
            "commands: [{at: 0, name: p.wide_in, value: 010},"
            " {at: 0, name: p.narrow_in, value: 0x101}]\n"
        )["parameters"]
        self.assertEqual((final["p.wide"]["value"], final["p.narrow"]["value"]), (10, 257))

    def test_every_mistake_in_every_file_is_reported_at_once(self) -> None:
        self.write("srdb.yaml", "parameters:\n  a:\n    dtype: flaot\n    classification: TM\n")
        self.write("wiring.yaml", f"connections:\n  - from: nothing\n    to: {TORQUE}\n")
        check = self.orrery("check", self.scenario_file(MISTAKEN), "--json", status=2)
        self.assertFalse(check.json["ok"])
        found = {(Path(e["file"]).stem, e["line"]): e["message"] for e in check.json["errors"]}
        expected = [("scenario", line) for line in (3, 4, 7, 8, 9, 12)]
        self.assertCountEqual(found, [*expected, ("srdb", 3), ("wiring", 2)])
        self.assertIn('did you mean "sync_timeout"', found["scenario", 3])
        self.assertIn('did you mean "ideal_wheel"', found["scenario", 9])
        self.assertIn("scenario.yaml:3:3: ", check.stderr)

    def test_a_baseline_that_cannot_be_read_has_no_echo_in_the_mission(self) -> None:
        self.write("baseline.yaml", "parameters:\n\ta: {dtype: int, classification: TM}\n")
        self.write("mission.yaml", "parameters:\n  a: {valid_range: [0, 1]}\n")
        for baseline in ["baseline.yaml", "absent.yaml"]:
            scenario = wheel(srdb={"baseline": baseline, "mission": "mission.yaml"})
            (error,) = self.check(scenario, status=2)["errors"]
            self.assertIn(baseline, error["file"] + error["message"])

    def test_a_slip_is_named_with_its_line(self) -> None:
        for text, line, cause in [
            ("", 1, "empty"),
            ("simulation:\n\tdt: 1\n", 2, "tab"),
            ("simulation:\n  dt: 0,1\n", 2, "comma"),
            ("simulation: {dt: 0,1}\n", 1, "comma"),
            ("name: x\n", 1, "simulation"),
            ("simulation: {dt: 1}\nversion: 2\n", 2, "upgrade"),
            ("simulation: {dt: 1}\nwiring: absent.yaml\n", 2, "absent.yaml"),
            ("simulation: {dt: 1}\nwiring: rack\\wiring.yaml\n", 2, "folders with /"),
            ('// A rack\n{"simulation": {"dt": 1}}', 1, "comment begins with #"),
            ('{"name": "a", /* A rack */\n"simulation": {"dt": 1}}', 1, "comment begins with #"),
            ("name: a\n<<<<<<< HEAD\nversion: 1\n=======\n>>>>>>> b\n", 2, "merge conflict"),
            ("simulation: {dt: \u201c1ms\u201d}\n", 1, "typographic quote"),
            ("simulation: {dt: 1, start_time: \u22121}\n", 1, "typographic minus"),
            ("simulation: {dt: 1}\n\ufeffname: a\n", 2, "byte order mark"),
        ]:
            with self.subTest(text):
                (error,) = self.check(text, status=2)["errors"]
                self.assertEqual(error["line"], line)
                self.assertIn(cause, error["message"])

    def test_monstrous_files_are_refused_by_naming_the_limit(self) -> None:
        bomb = "x-0: &a0 [1, 1]\n"
        bomb += "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
        for text in ["#" * (17 << 20), "a: " + "[" * 100_000, bomb]:
            with self.subTest(text[:10]):
                self.assertIn("limit", self.check(text, status=2)["errors"][0]["message"])

    def test_a_missing_file_or_a_folder_is_a_bad_file(self) -> None:
        for path in [self.folder / "absent.yaml", self.folder]:
            self.assertEqual(self.check(path, status=2)["errors"][0]["file"], str(path))
            self.assertFalse(self.summary(path, status=2)["ok"])
            self.assertEqual(self.daemon(path).wait(), 2)

    def test_a_sound_file_gives_its_order_and_wires_with_paths_relative_to_it(self) -> None:
        self.write("rack/wiring.yaml", {"connections": [{"from": SPEED, "to": TORQUE}]})
        scenario = self.write("rack/scenario.yaml", wheel(wiring="wiring.yaml"))
        report = self.check(scenario)
        self.assertEqual((report["ok"], report["errors"]), (True, []))
        self.assertEqual([each["id"] for each in report["equipment"]], ["rw_x"])
        self.assertRegex(self.orrery("check", scenario).stdout, f"rw_x.{SPEED} +rw_x.{TORQUE}")


class Srdb(SystemTest):
    def test_warnings_are_counted_and_throttled_and_never_stop_the_run(self) -> None:
        parameters = {
            SPEED: {"dtype": "float", "classification": "TC", "valid_range": [0, 500]},
            TORQUE: {"dtype": "float", "classification": "TM"},
        }
        srdb = {"baseline": str(self.write("srdb.yaml", {"parameters": parameters}))}
        scenario = wheel(1, 206, srdb=srdb, commands=[{"at": 0, "name": TORQUE, "value": 1}])
        run = self.orrery("run", self.scenario_file(scenario), "--json")
        self.assertEqual(
            warning_counts(run.json),
            {
                ("out_of_range", SPEED): 200,
                ("model_wrote_tc", SPEED): 206,
                ("injected_tm", TORQUE): 1,
            },
        )
        self.assertEqual(run.stderr.count("outside its valid range"), 3)

    def test_a_name_that_only_looks_right_is_refused(self) -> None:
        for name, cause in [
            (f"{SPEED}\u00a0", "no-break space"),
            (f"\u200b{SPEED}", "zero-width space"),
            (f'"{SPEED} "', "ends with a space"),
        ]:
            with self.subTest(cause):
                self.write("srdb.yaml", f"parameters:\n  {name}: {{dtype: float, classification: TM}}")
                (error,) = self.check(wheel(srdb={"baseline": "srdb.yaml"}), status=2)["errors"]
                self.assertEqual(error["line"], 2)
                self.assertIn(cause, error["message"])

    def test_a_folder_gives_its_files_whatever_the_case_of_their_extension(self) -> None:
        for name in ["a.yaml", "B.YAML", "c.Yml"]:
            parameters = {name: {"dtype": "int", "classification": "TM"}}
            self.write(f"srdb/{name}", {"parameters": parameters})
        self.assertEqual(self.check(wheel(srdb={"baseline": "srdb"}))["srdb"], {"tm": 3, "tc": 0})

    def opensvf(self) -> Json:
        if not os.environ.get("ORRERY_TEST_DATA"):
            self.skipTest("ORRERY_TEST_DATA is not set")
        folder = Path(os.environ["ORRERY_TEST_DATA"]).resolve() / "opensvf/srdb"
        return {"baseline": [str(folder / "baseline")], "mission": [str(folder / "missions")]}

    def test_opensvf_baselines_load_unchanged(self) -> None:
        report = self.check(wheel(srdb={"baseline": self.opensvf()["baseline"]}))
        self.assertEqual(report["srdb"], {"tm": 78, "tc": 34})

    def test_an_opensvf_mission_narrows_the_range_for_a_model(self) -> None:
        library = compile_model(
            """static double soc = 0.95, sun;
            int SMIModelInit(const char* instance) {
              SMIPublishData("battery.soc", SMI_FLOAT64, &soc, 1, SMI_OUT);
              return SMIPublishData("solar_array.illumination", SMI_FLOAT64, &sun, 1, SMI_OUT) < 0;
            }"""
        )
        soc = "eps.battery.soc"
        scenario = wheel(1, 3, srdb=self.opensvf(), equipment=[{"id": "eps", "library": library}])
        scenario["commands"] = [{"at": 1, "name": soc, "value": 0.5}]
        summary = self.summary(scenario)
        others = {("model_wrote_tc", "eps.solar_array.illumination"): 3, ("injected_tm", soc): 1}
        self.assertEqual(warning_counts(summary), {("out_of_range", soc): 3, **others})
        self.assertEqual(values(summary["parameters"])[soc], 0.95)
        self.assertEqual(warning_counts(self.summary(scenario, "--set", "srdb.mission=[]")), others)
