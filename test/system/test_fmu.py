"""FMUs as equipment, and `orrery fmu info`. test/fmi/models has the FMUs' sources."""

import os
import signal
import struct
import subprocess
import unittest
import zipfile
from unittest import mock

from harness import BUILD, ROOT, SANITIZED, SystemTest, values, warning_counts

LAG2, LAG3, ECHO = (str(BUILD / f"test/fmi/{name}.fmu") for name in ("Lag2", "Lag3", "Echo"))
DESCRIPTION = "modelDescription.xml"


def scenario(*equipment, stop_time=1, **sections):
    return {"simulation": {"dt": 0.1, "stop_time": stop_time}, "equipment": equipment, **sections}


def lag(fmu=LAG3, id="lag", start=None, **keys):
    return {"id": id, "fmu": str(fmu), "start": {"u": 1, **(start or {})}, **keys}


def echo(**keys):
    return {"id": "echo", "fmu": ECHO, **keys}


def contents(fmu=LAG3):
    with zipfile.ZipFile(fmu) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def library_in(files):
    return next(name for name in files if name.endswith(".so"))


class FmuTest(SystemTest):
    """Everything is unpacked into a folder with an awkward name, which has to end up empty."""

    def setUp(self):
        super().setUp()
        self.scratch = self.folder / "rack 2 {é} 5%"
        self.scratch.mkdir()
        self.addCleanup(lambda: self.assertEqual(list(self.scratch.iterdir()), []))
        self.enterContext(mock.patch.dict(os.environ, TMPDIR=str(self.scratch)))

    def pack(self, files, name="packed.fmu"):
        with zipfile.ZipFile(self.folder / name, "w") as archive:
            for entry, content in files.items() if isinstance(files, dict) else files:
                archive.writestr(entry, content)
        return self.folder / name

    def edited(self, old, new):
        files = contents()
        self.assertIn(old.encode(), files[DESCRIPTION])
        files[DESCRIPTION] = files[DESCRIPTION].replace(old.encode(), new.encode())
        return self.pack(files)

    def link(self, output, *flags):
        command = ["cc", "-shared", "-fPIC", "-o", output, "-Wl,--no-as-needed", *flags]
        subprocess.run(command, cwd=self.folder, check=True)
        return (self.folder / output).read_bytes()

    def results(self, *equipment, **sections):
        return values(self.summary(scenario(*equipment, **sections))["parameters"])

    def assert_refused(self, equipment, *phrases):
        (error,) = self.check(scenario(equipment), status=2)["errors"]
        for phrase in phrases:
            self.assertIn(phrase, error["message"])


class Running(FmuTest):
    def test_a_lag_follows_its_closed_form_in_both_standards(self):
        for fmu in LAG2, LAG3:
            with self.subTest(fmu):
                commands = [
                    {"at": 0.4, "name": "lag.gain", "value": 5},
                    {"at": 0.7, "name": "lag.hold", "value": True},
                ]
                got = self.results(lag(fmu, start={"x0": 3, "gain": 2}), commands=commands)
                self.assertAlmostEqual(got["lag.x"], 1 + 2 * 0.8**5 * 0.5**3, places=12)
                self.assertEqual(got["lag.tunings"], 2, "a parameter is set only when it changes")
                self.assertEqual((got["lag.is_held"], got["lag.der(x)"]), (True, 0))
                self.assertEqual((got["lag.x0"], got["lag.motto"]), (3, "from the resources"))

    def test_it_keeps_to_the_start_time_and_its_period(self):
        plan = scenario(lag(period=0.5, parameter_map={"time": "clock"}), stop_time=12)
        plan["simulation"]["start_time"] = 10
        got = values(self.summary(plan)["parameters"])
        self.assertEqual((got["lag.x"], got["clock"]), (1 - 0.5**4, 12))

    def test_mapped_ports_are_wired_from_their_initial_values(self):
        first = lag(id="a", start={"x0": 8}, parameter_map={"level": "bus.volts"}, locals=False)
        second = lag(LAG2, id="b", parameter_map={"u": "load.volts"})
        wiring = {"connections": [{"from": "bus.volts", "to": "load.volts"}]}
        got = self.results(first, second, stop_time=0.1, wiring=wiring)
        self.assertAlmostEqual(got["b.x"], 0.8)
        self.assertEqual({"a.x", "a.der(x)", "b.der(x)"} & got.keys(), {"b.der(x)"})

    def test_every_type_crosses_at_its_extremes(self):
        sent = {"float32": 0.25, "float64": 0.1, "boolean": True, "string": "é 5%s"}
        for bits in 8, 16, 32:
            sent |= {f"int{bits}": -(2 ** (bits - 1)), f"uint{bits}": 2**bits - 1}
        sent |= {"int64": str(-(2**63)), "uint64": str(2**63 - 1)}
        by_start = self.results(echo(start={f"{name}_in": value for name, value in sent.items()}))
        commands = [{"at": 0, "name": f"echo.{name}_in", "value": sent[name]} for name in sent]
        for got in by_start, self.results(echo(), commands=commands):
            self.assertEqual({name: got[f"echo.{name}_out"] for name in sent}, sent)

    def test_a_structural_parameter_sizes_arrays_which_go_row_by_row(self):
        def matrix(start, **sections):
            got = self.results(echo(start=start), **sections)
            return [got.get(f"echo.matrix_out[{index}]") for index in range(7)]

        command = {"at": 0, "name": "echo.matrix_in[5]", "value": -1}
        self.assertEqual(
            matrix({"rows": 3, "matrix_in": [[9, 8], [7, 6], [5, 4]]}, commands=[command]),
            [9, 8, 7, 6, 5, -1, None],
        )
        self.assertEqual(matrix({"matrix_in[1]": 7}), [1, 7, 3, 4, None, None, None])
        self.assertEqual(matrix({"rows": 3}), [1, 2, 3, 4, 0, 0, None])
        self.assertEqual(matrix({"rows": 1, "matrix_in": 5})[:3], [5, 5, None])

    def test_what_a_port_cannot_hold_and_a_step_that_does_not_fit_are_counted(self):
        plan = scenario(echo(start={"string_in": "x" * 300}), stop_time=0.15)
        summary = self.summary(plan, "--set", "simulation.dt=0.15")
        got = values(summary["parameters"])
        self.assertEqual(got["echo.string_out"], "x" * 255)
        self.assertEqual(got["echo.'a _ b'.huge[1]"], str(2**63 - 1))
        cut, step = ("fmu_value_cut", "echo"), ("fmu_step", "echo")
        self.assertEqual(warning_counts(summary), {cut: 3, step: 1})
        self.assertNotIn(step, warning_counts(self.summary(scenario(echo(period=0.3)))))

    def test_no_wire_carries_a_value_that_was_cut(self):
        wiring = {"connections": [{"from": "echo.string_out", "to": "next.string_in"}]}
        for place in {}, {"worker": "w"}:
            pair = echo(start={"string_in": "x" * 300}, **place), echo(id="next")
            reason = self.summary(scenario(*pair, wiring=wiring), status=1)["reason"]
            self.assertIn("more than 255 bytes for echo.string_out, which its wire", reason)

    def test_workers_give_the_same_digest(self):
        def digest(**keys):
            equipment = lag(**keys), lag(LAG2, id="old", **keys), echo(**keys)
            wiring = {"connections": [{"from": "lag.x", "to": "echo.float32_in"}]}
            return self.summary(scenario(*equipment, wiring=wiring))["digest"]

        self.assertEqual(digest(worker="supplier"), digest())

    def test_two_instances_share_not_even_globals_packed_or_unpacked(self):
        for name, content in contents(LAG2).items():
            self.write(f"un packed {{é}} 5%/{name}", content)
        for fmu in LAG3, "un packed {é} 5%":
            got = self.results(lag(fmu, id="a"), lag(fmu, id="b", period=0.5))
            self.assertEqual((got["a.steps_in_library"], got["b.steps_in_library"]), (10, 2))
            self.assertEqual(got["b.motto"], "from the resources")
        self.assertTrue((self.folder / "un packed {é} 5%/resources/motto.txt").exists())

    def built_without_globals(self, source, *flags):
        """The lag, with more code."""
        self.write("more.c", "#include <stdio.h>\n#include <unistd.h>\n" + source)
        sources = [ROOT / "test/fmi/models" / name for name in ("lag.c", "lag_fmi3.c")]
        options = ["-DLAG_WITHOUT_GLOBALS", f"-I{ROOT}/lib/hosts/fmi/include", *flags]
        files = contents()
        files[library_in(files)] = self.link("built.so", *options, *sources, "more.c")
        return self.pack(files)

    def test_a_binary_is_loaded_once_only_if_it_is_seen_to_have_no_state(self):
        tell = '__attribute__((constructor)) static void tell(void) { fputs("loaded\\n", stderr); }'
        for copies, source, *flags in [
            (1, ""),
            (1, 'const char* const table[] = {"a", "b"};', "-Wl,-z,now"),
            (3, "", "-s"),
            (3, "static char flag; char toggle(void) { return flag = !flag; }"),
            (3, "static char flag; char toggle(void) { return flag = !flag; }", "-Wl,-x"),
            (3, "int count = 1;"),
            (3, "__thread int count;"),
            (3, '#include <dlfcn.h>\nvoid* inner(void) { return dlopen("$ORIGIN/inner.so", 2); }'),
        ]:
            with self.subTest(source=source, flags=flags):
                fmu = self.built_without_globals(f"{source}\n{tell}", *flags)
                lags = [lag(fmu, id=f"lag{u}", start={"u": u}) for u in range(3)]
                run = self.orrery("run", self.scenario_file(scenario(*lags)), "--json")
                self.assertEqual(run.stderr.count("loaded\n"), copies)
                for u in range(3):
                    x = values(run.json["parameters"])[f"lag{u}.x"]
                    self.assertAlmostEqual(x, u * (1 - 0.9**10))

    def test_an_instance_that_changes_its_packed_resources_does_not_disturb_another(self):
        consume = """
            FILE* __real_fopen(const char* path, const char* mode);
            FILE* __wrap_fopen(const char* path, const char* mode) {
              FILE* file = __real_fopen(path, mode);
              unlink(path);
              return file;
            }"""
        for state in "", "int count;":
            fmu = self.built_without_globals(consume + state, "-Wl,--wrap=fopen")
            got = self.results(*(lag(fmu, id=id) for id in "abc"))
            self.assertEqual({got[f"{id}.motto"] for id in "abc"}, {"from the resources"})

    def test_its_floating_point_modes_do_not_reach_other_models(self):
        files = contents()
        name = library_in(files)
        self.write("libsolver.so", files[name])
        self.write(
            "modes.c",
            "#include <fenv.h>\n"
            "__attribute__((constructor)) static void set(void) { fesetround(FE_UPWARD); }\n",
        )
        files[name] = self.link("modes.so", "modes.c", "-lm", str(self.folder / "libsolver.so"))
        body = {"id": "body", "model": "dynamics"}
        plain, meddling = (self.results(lag(fmu), body) for fmu in (LAG3, self.pack(files)))
        self.assertEqual(meddling, plain)

    def test_a_start_that_is_rounded_out_of_range_is_asked_of_the_fmu(self):
        fmu = self.edited('max="100" start="1"', 'start="1.79769313486232E+308"')
        self.assertEqual(self.results(lag(fmu))["lag.gain"], 1)

    def test_a_once_per_process_fmu_needs_a_process_for_each_instance(self):
        fmu = self.edited('"Lag3"', '"Lag3" canBeInstantiatedOnlyOncePerProcess="true"')
        (error,) = self.check(scenario(lag(fmu, id="a"), lag(fmu, id="b")), status=2)["errors"]
        self.assertIn("canBeInstantiatedOnlyOncePerProcess, and a is already", error["message"])
        plan = scenario(lag(fmu, id="a"), lag(fmu, id="b", worker="own"))
        self.assertTrue(self.check(plan)["ok"])

        daemon = self.daemon(plan)
        daemon.call("load", path=str(self.scenario_file(plan)))
        daemon.call("reset")
        daemon.call("step", ticks=1)
        self.assertAlmostEqual(daemon.client.value("a.x"), 0.1)

    def test_messages_and_warnings_are_passed_on(self):
        for fmu in LAG2, LAG3:
            item = lag(fmu, start={"mishap": "warning", "mishap_at": 0.8}, log="logSteps")
            run = self.orrery("run", self.scenario_file(scenario(item)), "--json")
            self.assertEqual(warning_counts(run.json), {("fmu_warning", "lag"): 2})
            self.assertIn("[0.9 s] lag: the cell is 100% flat\n", run.stderr)
            self.assertEqual(run.stderr.count("lag: a step"), 10)


class Ending(FmuTest):
    def ending(self, mishap, fmu=LAG3, status=1, **keys):
        item = lag(fmu, start={"mishap": mishap, "mishap_at": 0.3}, **keys)
        return self.summary(scenario(item), status=status)

    def test_an_fmu_that_asks_to_terminate_completes_the_run(self):
        for fmu, keys in (LAG2, {}), (LAG3, {}), (LAG3, {"worker": "w"}):
            summary = self.ending("terminate", fmu, status=0, **keys)
            self.assertEqual((summary["result"], summary["ticks"]), ("completed", 4))
            self.assertAlmostEqual(summary["parameters"]["lag.x"]["value"], 1 - 0.9**4)

    def test_a_bad_status_fails_the_run_with_the_fmus_explanation(self):
        for mishap in "discard", "error", "fatal":
            for fmu, keys in (LAG2, {}), (LAG3, {}), (LAG3, {"worker": "w"}):
                with self.subTest(mishap=mishap, fmu=fmu, **keys):
                    self.assertRegex(
                        self.ending(mishap, fmu, **keys)["reason"],
                        rf"at 0.3 s, lag failed: fmi.DoStep returned {mishap};.* 100% flat$",
                    )

    def test_an_early_return_fails_the_run(self):
        self.assertIn("returned early", self.ending("return_early")["reason"])

    def test_a_worker_that_dies_leaves_nothing_behind(self):
        self.assertIn("SIGKILL", self.ending("die", worker="w")["reason"])

    def test_exit_is_not_taken_for_success(self):
        file = self.scenario_file(scenario(lag(start={"mishap": "exit"})))
        self.assertIn("lag called exit()", self.orrery("run", file, status=1).stderr)
        self.check(scenario(lag()))  # It clears up.

    @unittest.skipIf(SANITIZED, "a sanitizer reports a crash as a defect")
    def test_one_that_crashes_is_named_wherever_it_runs(self):
        in_a_shell = ("sh", "-c", 'ulimit -c 0; "$@"; exit $?', "sh")
        for place, status in ({}, 128 + signal.SIGSEGV), ({"worker": "w"}, 1):
            pair = lag(id="sound", **place), lag(start={"mishap": "crash"}, **place)
            file = self.scenario_file(scenario(*pair))
            run = self.orrery("run", file, prefix=in_a_shell, status=status)
            self.assertIn("error: the model lag crashed with SIGSEGV", run.stderr)
        self.check(scenario(lag()))  # It clears up.

    def test_what_a_killed_process_left_is_removed_but_not_what_is_in_use(self):
        alive, killed = self.daemon(scenario(lag())), self.daemon(self.folder / "scenario.yaml")
        alive.call("status")
        killed.call("status")
        modes = [path.stat().st_mode & 0o777 for path in self.scratch.iterdir()]
        self.assertEqual(modes, [0o700, 0o700])
        killed.stop(signal.SIGKILL)
        self.check(scenario(lag()))
        self.assertEqual(len(list(self.scratch.iterdir())), 1)


class Mistakes(FmuTest):
    def test_each_is_found_at_its_line(self):
        lines = [
            ("simulation: {dt: 0.1}", None),
            ("equipment:", None),
            ("- id: lag", None),
            (f"  fmu: {LAG3}", None),
            ("  start:", None),
            ("    gian: 2", 'did you mean "gain"?'),
            ("    gain: 101", "above the maximum of 100"),
            ("    x: 1", "calculated by the FMU"),
            ("    x0: high", '"high"'),
            ("    u: [1, 2]", "takes one value, not 2"),
            ("    mishap: eror", 'did you mean "error"?'),
            ("  parameter_map:", None),
            ("    is_hled: a.b", 'did you mean "is_held"?'),
            ("    eps.volts: x", "the variable comes first"),
            ("    u[0]: a.c", "is not an array"),
            ("    gain: a.*", "cannot name a port"),
            ("    der(x): same", None),
            ("    x: same", 'already the port of "der(x)"'),
            ("  log: [logStep]", 'did you mean "logSteps"?'),
            ("- id: echo", None),
            (f"  fmu: {ECHO}", None),
            ("  start:", None),
            ("    rows: 9", "not between 0 and 8"),
            ("    uint8_in: 256", "not between 0 and 255"),
            ("    float32_in: 1e39", "too large for a Float32"),
            ("    matrix_in: [1, 2, 3]", "takes 4 values"),
            ("    matrix_in[4]: 1", "has 4 elements"),
            ("  parameter_map: {blob: b}", "binary"),
            ("- {id: gone, fmu: gone.fmu}", "No such file"),
        ]
        errors = self.check("\n".join(line for line, _ in lines), status=2)["errors"]
        expected = {number: phrase for number, (_, phrase) in enumerate(lines, 1) if phrase}
        self.assertEqual([error["line"] for error in errors], list(expected), errors)
        for error in errors:
            self.assertIn(expected[error["line"]], error["message"])

    def test_a_command_has_to_fit_the_variable(self):
        commands = [{"at": 0, "name": "echo.int8_in", "value": 128}]
        (error,) = self.check(scenario(echo(), commands=commands), status=2)["errors"]
        self.assertIn("127", error["message"])

    def test_a_failed_start_is_found_with_the_fmus_explanation(self):
        for fmu in LAG2, LAG3:
            self.assert_refused(lag(fmu, start={"mishap": "fail_to_start"}), "no steady state")
        self.assert_refused(lag(start={"gain": 13}, worker="w"), 'start of "gain"', "unlucky")
        self.assert_refused(lag(self.edited("{lag}", "{other}")), "gave no instance", "wrong token")

    def test_one_that_needs_its_tool_and_gives_no_instance_says_so(self):
        files = contents()
        flagged = files[DESCRIPTION].replace(b"<CoSimulation", b'<CoSimulation needsExecutionTool="1"')
        files[DESCRIPTION] = flagged.replace(b"{lag}", b"{other}")
        self.assert_refused(lag(self.pack(files)), "its tool is installed")

    def test_what_is_not_an_fmu_for_co_simulation(self):
        nested = {f"Lag/{name}": content for name, content in contents().items()}
        self.assert_refused(lag(self.write("text.fmu", "hello")), "not a ZIP archive")
        self.assert_refused(lag(self.pack({"a.txt": ""})), "has no modelDescription.xml")
        self.assert_refused(lag(self.pack(nested)), "from inside that folder")
        self.assert_refused(lag(self.scratch), "the folder has no modelDescription.xml")
        self.assert_refused(lag("/dev/null"), "neither a file nor a folder")
        self.assert_refused(lag(self.edited("CoSimulation", "ModelExchange")), "only ModelExchange")
        self.assert_refused(lag(self.edited('"Lag3"', '"../Lag3"')), "modelDescription.xml:3:")

    def test_binaries_that_cannot_run_here(self):
        files = contents()
        name = library_in(files)
        library = files.pop(name)
        windows = {"binaries/x86_64-windows/Lag3.dll": "MZ", "binaries/x86-windows/Lag3.dll": "MZ"}
        self.assert_refused(lag(self.pack(files | windows)), name, "x86-windows, x86_64-windows")
        for misplaced in name.replace("Lag3", "libLag3"), "binaries/linux64/Lag3.so":
            fmu = self.pack(files | {misplaced: library})
            self.assert_refused(lag(fmu), f"it has {misplaced}", f"has to be {name}")
        for content, phrase in [
            (b"MZ", "not a Linux shared library"),
            (library[:5000], "cut short"),
            (library[:18] + b"\x02\x00" + library[20:], "another kind of processor"),
            (library.replace(b"fmi3DoStep", b"fmi3DoStop"), "does not export fmi3DoStep"),
            (library.replace(b"fmi3SetBoolean", b"fmi3SetBooleax"), "not export fmi3SetBoolean"),
        ]:
            self.assert_refused(lag(self.pack(files | {name: content})), phrase)

    def test_a_needed_library_is_found_beside_the_binary_or_named(self):
        files = contents()
        name = library_in(files)
        self.write("libsolver.so", files[name])
        # Without a soname the linker could not know the library once it is loaded.
        licence = self.link("liblicence.so", "-Wl,-soname,liblicence.so", "-L.", "-lc")
        needy = self.link("needy.so", "-L.", "-llicence", str(self.folder / "libsolver.so"))
        self.assert_refused(lag(self.pack(files | {name: needy})), 'the library "liblicence.so"')
        beside = {name: needy, name.replace("Lag3", "liblicence"): licence}
        self.assertTrue(self.check(scenario(lag(self.pack(files | beside))))["ok"])
        beside[name.replace("Lag3", "liblicence")] = self.link("nameless.so", "-lc")
        self.assert_refused(lag(self.pack(files | beside)), "lies beside it", "$ORIGIN")


class Archives(FmuTest):
    def test_backslashes_and_dots_are_normalised(self):
        files = {"./" + name.replace("/", "\\"): content for name, content in contents().items()}
        self.assertEqual(self.results(lag(self.pack(files)))["lag.motto"], "from the resources")

    def test_no_entry_is_written_outside(self):
        outside = self.folder / "outside"
        for name in "../../outside", "resources\\..\\..\\..\\outside", str(outside), "C:\\outside":
            self.assert_refused(lag(self.pack(contents() | {name: "x"})), "could lead out")
        link = zipfile.ZipInfo("link")
        link.external_attr = 0o120777 << 16
        through_link = [*contents().items(), (link, str(self.folder)), ("link/outside", "x")]
        self.assert_refused(lag(self.pack(through_link)), '"link/outside" cannot be unpacked')
        self.assertFalse(outside.exists())

    def test_a_repeated_or_damaged_entry_is_refused(self):
        repeated = [*contents().items(), ("./" + DESCRIPTION, "")]
        self.assert_refused(lag(self.pack(repeated)), "twice")
        damaged = self.pack(contents()).read_bytes().replace(b"from the res", b"FROM the res")
        self.assert_refused(lag(self.write("damaged.fmu", damaged)), "motto.txt", "CRC")

    def test_size_and_count_are_bounded(self):
        def claiming(size):
            with zipfile.ZipFile(self.pack(contents()), "a", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("zeros", bytes(100_000))
            packed = bytearray((self.folder / "packed.fmu").read_bytes())
            struct.pack_into("<I", packed, packed.rindex(b"PK\x01\x02") + 24, size)
            return self.write("claiming.fmu", bytes(packed))

        self.assert_refused(lag(claiming(2**30)), "limit of 1 GiB")
        self.assert_refused(lag(claiming(10)), '"zeros" cannot be unpacked')
        many = self.pack({str(number): "" for number in range(65_537)})
        self.assert_refused(lag(many), "65537 entries, and the limit is 65536")

    def test_a_folder_that_cannot_be_written_is_named(self):
        report = self.check(scenario(lag()), env={"TMPDIR": self.folder / "gone"}, status=2)
        self.assertIn("set TMPDIR", report["errors"][0]["message"])


class Info(FmuTest):
    def test_it_shows_what_is_inside(self):
        info = self.orrery("fmu", "info", LAG2, "--json").json
        self.assertEqual((info["fmi_version"], info["platforms"]), ("2.0", ["linux64"]))
        self.assertEqual((info["runnable"], info["saves_state"]), (True, True))
        gain = {"name": "gain", "port": "in", "unit": "1/s", "start": 1, "max": 100}
        self.assertEqual({key: info["variables"][1][key] for key in gain}, gain)

        text = self.orrery("fmu", "info", ECHO).stdout
        self.assertRegex(text, r"matrix_in +Float64\[2\]\[2\] +input +continuous +in +1\S*, 2")
        self.assertIn("It can run here.", text)

        text = self.orrery("fmu", "info", LAG3).stdout
        for row in r"gain .* 0 to 100 ", r"mishap .* none=0, warning=1, ", r"x .* level +Follows u":
            self.assertRegex(text, r"\n" + row)

    def test_it_says_why_an_fmu_cannot_run_here(self):
        fmu = self.pack({DESCRIPTION: contents()[DESCRIPTION], "binaries/win64/Lag3.dll": ""})
        info = self.orrery("fmu", "info", fmu, "--json", status=3).json
        self.assertEqual((info["runnable"], info["model_name"]), (False, "Lag"))
        self.assertIn("binaries for win64", info["reason"])
        self.assertIn("No such file", self.orrery("fmu", "info", "gone.fmu", status=2).stderr)

    def test_units_reach_the_ports(self):
        shown = self.daemon(scenario(lag())).verb("get", "lag.x").stdout
        self.assertRegex(shown, r"lag.x +0\S* +V")
