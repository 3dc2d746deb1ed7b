"""The bindings for C++, Fortran, Ada and Java, and the examples. The build makes their models."""

import time
from pathlib import Path

from harness import BUILD, Json, SystemTest, compile_model, values

TOURS = {
    "C++": "libtour_cpp.so",
    "Fortran": "libtour_fortran.so",
    "Ada": "libtour_ada.so",
    "Java": "tour_java.jar",
}
START = {"name": "Zoë", "gain": 1.5, "loud": True, "steps": 2, "gap": "2000ms"}
ZULU_ORIGIN = 946_728_000


def scenario(*equipment: Json) -> Json:
    dates = {"epoch": "2000-01-01T12:01:00Z", "mission_start": "2000-01-01T12:01:30Z"}
    return {"simulation": {"dt": 1, "stop_time": 10, **dates}, "equipment": equipment}


class LanguageTest(SystemTest):
    def built(self, name: str) -> Path:
        if not (BUILD / name).exists():
            self.skipTest(f"no {name}: the build lacks its compiler, or has sanitizers (for Java)")
        return BUILD / name

    def tour(self, language: str, id: str, **more: Json) -> Json:
        entry = {"id": id, "library": str(self.built("test/smi/" + TOURS[language]))}
        return entry | ({"class": "Tour"} if language == "Java" else {}) | more


class Bindings(LanguageTest):
    def test_each_binding_does_the_whole_tour_in_the_master_and_in_a_worker(self) -> None:
        for language in TOURS:
            with self.subTest(language):
                plain = self.tour(language, "b")
                here, there = (
                    self.orrery("run", self.scenario_file(scenario(a, plain)), "--json")
                    for more in ({}, {"worker": "w"})
                    for a in [self.tour(language, "a", start=START, **more)]
                )
                for run in here, there:
                    got = values(run.json["parameters"])
                    a, b = ([got[f"{id}.out[{index}]"] for index in range(8)] for id in "ab")
                    self.assertAlmostEqual(a.pop(3) + ZULU_ORIGIN, time.time(), delta=3600)
                    self.assertEqual(a, [11357, 61, -29, 1, 3, 1, 1])
                    self.assertEqual(b[:3] + b[4:], [113, 61, -29, 1, 0, 0, 1])
                    self.assertEqual((got["a.label"], got["b.label"]), ("Zoë", ""))
                    self.assertEqual(run.json["warnings"], [])
                    self.assertIn("a: toured", run.stderr)

    def test_each_binding_gets_the_seed_that_cpp_gets(self) -> None:
        def seeds(language: str) -> Json:
            plan = scenario(self.tour(language, "a"), self.tour(language, "b"))
            got = values(self.summary(plan)["parameters"])
            return got["a.seed"], got["b.seed"]

        expected = seeds("C++")
        self.assertNotEqual(*expected)
        for language in TOURS:
            with self.subTest(language):
                self.assertEqual(seeds(language), expected)

    def test_each_binding_is_a_controller_and_a_terminal_of_a_bus(self) -> None:
        bus = {"id": "platform", "type": "mil1553", "terminals": [19], "controller": "model"}
        # Words of 20 us, 6 us of silence before a status word, and 2 us between the messages.
        asked = [86_000, 0x9C22, 0x9900, 1, 0x8001, 1]
        told = [154_000, 0x9821, 0x9900, 0, 0x8001, 1]
        for language, tour in TOURS.items():
            with self.subTest(language):
                library = self.built("test/smi/" + tour.replace("tour", "talker"))
                entry = {"id": "t", "library": str(library)}
                entry |= {"class": "Talker"} if language == "Java" else {}
                got = values(self.summary(scenario(entry) | {"buses": [bus]})["parameters"])
                self.assertEqual([got[f"t.seen[{index}]"] for index in range(12)], asked + told)

    def test_what_goes_wrong_fails_one_run_and_the_daemon_loads_the_next(self) -> None:
        common = {"throws": "seized", "fails": "failed: worn out", "refused": "time is negative"}
        special = {
            "Fortran": {
                "exits": "STOP 3",
                "overruns": "above upper bound of 7",
                "opens": "tour.f90: Cannot open file '/absent/table.dat'",
                "misreads": "tour.f90: Bad integer",
            },
            "Ada": {"throws": "TOUR.SEIZURE: seized", "overruns": "CONSTRAINT_ERROR: tour.adb"},
            "Java": {
                "throws": r"Exception: seized, at Tour.run\(Tour.java:\d+\)",
                "exits": r"System.exit\(3\)",
                "overruns": "StackOverflowError",
            },
        }
        daemon = self.daemon()

        def load(entry: Json) -> None:
            daemon.call("load", path=str(self.scenario_file(scenario(entry))))

        for language in TOURS:
            with self.subTest(language):
                for act, cause in (common | special.get(language, {})).items():
                    load(self.tour(language, act))
                    daemon.call("start")
                    reason = daemon.client.wait_for(state="failed")["reason"]
                    self.assertRegex(reason, f"^at 1 s, {act}.run .*{cause}")
                stillborn = self.scenario_file(scenario(self.tour(language, "stillborn")))
                error = self.refusal(daemon, "load", path=str(stillborn))
                self.assertRegex(f"{error} {error.data}", "stillborn (failed|threw).*seized")
                load(self.tour(language, "m"))
                daemon.call("run_until", time=10)
                self.assertEqual(daemon.client.value("m.out[0]"), 113)
        self.assertEqual(daemon.stop(), 0)

    def test_a_missing_runtime_names_its_package(self) -> None:
        for soname, package in ("libgfortran.so.99", "libgfortran99"), ("libgnat-99.so", "libgnat-99"):
            runtime = compile_model("int runtime;", f"-Wl,-soname,{soname}")
            library = compile_model("extern int runtime; int* used = &runtime;", runtime)
            (error,) = self.check(scenario({"id": "m", "library": library}), status=2)["errors"]
            self.assertTrue(error["message"].endswith(f"install the package {package}"), error)


class Java(LanguageTest):
    def test_a_missing_jvm_names_its_package(self) -> None:
        report = self.check(scenario(self.tour("Java", "m")), status=2, env={"JAVA_HOME": self.folder})
        self.assertIn("default-jre-headless", report["errors"][0]["message"])

    def test_a_wrong_jar_or_class_is_a_mistake(self) -> None:
        cases = {
            'has no class "Tuor"': self.tour("Java", "a") | {"class": "Tuor"},
            "public constructor": self.tour("Java", "b") | {"class": "java.lang.String"},
            "as a jar": self.tour("Java", "c", library=str(self.write("text.jar", "text"))),
            'missing key "class"': {"id": "d", "library": "any.jar"},
            "only a Java model": self.tour("C++", "e") | {"class": "Tour"},
        }
        errors = self.check(scenario(*cases.values()), status=2)["errors"]
        self.assertEqual(len(errors), len(cases), errors)
        for cause, error in zip(cases, errors):
            self.assertIn(cause, error["message"])

    def test_a_model_can_declare_its_state_published(self) -> None:
        models = scenario(self.tour("Java", "declares"), self.tour("Java", "silent"))
        self.summary(models, "--set=checkpoints=[{at: 0, file: a.ckpt}]")
        unsaved = self.orrery("checkpoint", "show", "a.ckpt", "--json").json["unsaved"]
        self.assertEqual([each["part"] for each in unsaved], ["silent"])

    def test_a_model_that_halts_the_jvm_does_not_pass_for_a_success(self) -> None:
        run = self.orrery("run", self.scenario_file(scenario(self.tour("Java", "halts"))), status=1)
        self.assertIn("a Java model ended the JVM with status 0", run.stderr)


class Examples(LanguageTest):
    def test_five_languages_run_together_with_two_independent_instances_of_each(self) -> None:
        for name in "liborbit.so", "libbattery.so", "recorder.jar":
            self.built("examples/languages/" + name)
        file = BUILD / "examples/languages/languages.yaml"
        run = self.orrery("run", file, "--json")
        got = values(run.json["parameters"])
        expected = {
            "thruster_{}.impulse": (5 * 500, 8 * 500),
            "tank_{}.mass": (50 - 5 / 4, 20 - 8 / 4),
            "battery_{}.charge": (50 + 80 / 4 - 20 / 2, 10 + 100 / 4),
            "recorder_{}.used": (39, 3 * 39),
        }
        for name, pair in expected.items():
            self.assertEqual((got[name.format("a")], got[name.format("b")]), pair, name)
        # 99 s into orbits of 100 s and 400 s: 7000 km times cos(356.4°) and cos(89.1°).
        self.assertAlmostEqual(got["orbit_a.position[0]"], 6986.19, places=2)
        self.assertAlmostEqual(got["orbit_b.position[0]"], 109.95, places=2)
        self.assertIn("recorder_a: dumped 61 MB", run.stderr)
        self.assertIn("recorder_b: dumped 183 MB", run.stderr)

        moves = [f"--set=equipment[{index}].worker=w{index % 3}" for index in (0, 2, 3, 4, 6, 8)]
        save = f"--set=checkpoints=[{{at: 12.5, file: {self.folder / 'a.ckpt'}}}]"
        self.assertEqual(self.summary(file, *moves, save)["digest"], run.json["digest"])
        # The recorder keeps a count to itself. All the others declare their state published.
        unsaved = self.orrery("checkpoint", "show", "a.ckpt", "--json").json["unsaved"]
        self.assertEqual([each["part"] for each in unsaved], ["recorder_a", "recorder_b"])

    def test_a_heritage_model_runs_behind_a_shim(self) -> None:
        summary = self.summary(BUILD / "examples/heritage/heritage.yaml")
        self.assertEqual(summary["parameters"]["gyro.angle"]["value"], 20)
