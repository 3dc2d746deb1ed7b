"""What an FMU is told as it starts, and what it logs. test/fmi/models/probe.c shows it."""

import random
import unittest
from pathlib import Path

from harness import BUILD, SANITIZED, SystemTest, compile_model, values, warning_counts

PROBE = BUILD / "test/fmi/libprobe_model.so"

INPUT = {"causality": "input", "start": 0}
OUTPUT = {"causality": "output"}
OUTPUTS = "y", "y0", "tolerance", "start", "stop", "reached", "chatter", "sum"
STATUS_CATEGORIES = "logCalls", "logStatusWarning", "logStatusError"

SOURCE = """
static double level = 28;
int SMIModelInit(const char* instance) {
  return SMISetUnit(SMIPublishData("level", SMI_FLOAT64, &level, 1, SMI_OUT), "deg");
}
"""


def parameter(start, variability="fixed", **more):
    return {"causality": "parameter", "variability": variability, "start": start, **more}


def attributes(pairs):
    return " ".join(f'{name}="{value}"' for name, value in pairs.items())


def variable(standard, kind, name, reference, **more):
    own = {"name": name, "valueReference": reference}
    if standard == 3:
        return f"<{ {'Real': 'Float64', 'Integer': 'Int32'}[kind] } {attributes(own | more)}/>"
    own |= {key: more.pop(key) for key in ("causality", "variability") if key in more}
    return f"<ScalarVariable {attributes(own)}><{kind} {attributes(more)}/></ScalarVariable>"


def scenario(*equipment, wires=(), stop_time=1, **sections):
    connections = [{"from": source, "to": sink} for source, sink in wires]
    return {
        "simulation": {"dt": 0.1, "stop_time": stop_time},
        "equipment": equipment,
        "wiring": {"connections": connections},
        **sections,
    }


class ProbeTest(SystemTest):
    def probe(self, id="m", standard=3, *, head="", tail="", categories=(), changes=None, **keys):
        """An entry of `equipment`. `changes` are more attributes for its variables, by name."""
        reals = {
            "u": INPUT,
            "v": INPUT,
            "gain": parameter(1, "tunable"),
            "bias": parameter(0),
            "least": parameter(-1e300),
            "fail_at": parameter(1e300),
            "real_seed": parameter(0),
            **dict.fromkeys(OUTPUTS, OUTPUT),
        }
        rows = [("Real", name, index, more) for index, (name, more) in enumerate(reals.items())]
        rows.append(("Integer", "seed", 30, parameter(0)))
        variables = "".join(
            variable(standard, kind, name, reference, **more | (changes or {}).get(name, {}))
            for kind, name, reference, more in rows
        )
        state = "FMUState" if standard == 3 else "FMUstate"
        logged = "".join(f'<Category name="{name}"/>' for name in categories)
        self.write(
            f"{id}/modelDescription.xml",
            f'<fmiModelDescription fmiVersion="{standard}.0" guid="p" instantiationToken="p">'
            f'<CoSimulation modelIdentifier="p" canGetAndSet{state}="1" canSerialize{state}="1"/>'
            f"{head}<LogCategories>{logged}</LogCategories>"
            f"<ModelVariables>{variables}{tail}</ModelVariables></fmiModelDescription>",
        )
        self.write(f"{id}/binaries/x86_64-linux/p.so", PROBE.read_bytes())
        self.write(f"{id}/binaries/aarch64-linux/p.so", PROBE.read_bytes())
        return {"id": id, "fmu": id, **keys}

    def results(self, *equipment, **sections):
        summary = self.summary(scenario(*equipment, **sections))
        self.assertEqual(summary["warnings"], [])
        return values(summary["parameters"])

    def mistake(self, *equipment, **sections):
        (error,) = self.check(scenario(*equipment, **sections), status=2)["errors"]
        return error["message"]


class WiredInputs(ProbeTest):
    def test_any_network_without_a_loop_starts_in_its_steady_state_in_any_order_and_place(self):
        draw = random.Random(1)
        for _ in range(6):
            steady = {"smi.level": 28}
            equipment = [{"id": "smi", "library": compile_model(SOURCE)}]
            wires = []
            for id in draw.sample("abcdef", 6):
                u, v = draw.choices(list(steady), k=2)
                gain, bias = draw.randint(-3, 3), draw.randint(1, 9)
                steady[f"{id}.y"] = gain * (steady[u] + steady[v]) + bias
                wires += [(u, f"{id}.u"), (v, f"{id}.v")]
                start = {"gain": gain, "bias": bias}
                equipment.append(self.probe(id, draw.choice((2, 3)), start=start))
            draw.shuffle(equipment)
            for item in equipment:
                item |= draw.choice(({}, {"worker": "w1"}, {"worker": "w2"}))
            got = self.results(*equipment, wires=wires)
            self.assertEqual({name: got[name] for name in steady}, steady, equipment)

    def test_a_built_in_models_initial_value_and_a_wired_parameter_count(self):
        wires = [("aocs.body.position_x", "m.u"), ("smi.level", "m.gain")]
        equipment = self.probe(), {"id": "smi", "library": compile_model(SOURCE)}
        daemon = self.daemon(scenario(*equipment, {"id": "body", "model": "dynamics"}, wires=wires))
        position = daemon.client.value("aocs.body.position_x")
        self.assertNotEqual(position, 0)
        self.assertEqual(daemon.client.value("m.y0"), 28 * position)

    def test_the_wire_converts_the_initial_value(self):
        sink = self.probe(changes={"u": {"unit": "arcmin"}})
        source = {"id": "smi", "library": compile_model(SOURCE)}
        got = self.results(sink, source, wires=[("smi.level", "m.u")])
        self.assertAlmostEqual(got["m.y0"], 28 * 60)

    def test_a_start_holds_during_initialisation_and_the_wire_from_the_first_tick(self):
        for place in {}, {"worker": "w"}:
            pair = self.probe(start={"u": 5}, **place), self.probe("a", start={"bias": 20})
            got = self.results(*pair, wires=[("a.y", "m.u")], stop_time=0.1)
            self.assertEqual((got["m.y0"], got["m.y"]), (5, 5 + 0.1 * 15))

    def test_an_inputs_declared_start_is_given_to_it(self):
        self.assertEqual(self.results(self.probe(changes={"u": {"start": 4}}))["m.y0"], 4)

    def loop(self, gain, **place):
        """a = gain * b + 3, and b = a. Gives the initial values, for both orders of the list."""
        pair = self.probe("a", 2, start={"gain": gain, "bias": 3}, **place), self.probe("b")
        wires = [("a.y", "b.u"), ("b.y", "a.u")]
        first, second = (self.summary(scenario(*pair[::way], wires=wires)) for way in (1, -1))
        self.assertEqual(first["parameters"], second["parameters"])
        got = values(first["parameters"])
        return got["a.y0"], got["b.y0"], warning_counts(first)

    def test_a_loop_starts_at_its_fixed_point(self):
        for gain, place in (0, {}), (0.5, {"worker": "w"}), (-0.9, {}):
            a, b, warnings = self.loop(gain, **place)
            self.assertAlmostEqual(a, 3 / (1 - gain))
            self.assertAlmostEqual(b, 3 / (1 - gain))
            self.assertEqual(warnings, {})

    def test_a_loop_that_does_not_settle_is_cut_and_counted(self):
        for gain in -1, -50, 1:
            self.assertEqual(self.loop(gain), (3, 3, {("initial_loop", "a"): 1}))

    def test_check_initialises_with_the_wired_values_too(self):
        for place in {}, {"worker": "w"}:
            source = {"id": "smi", "library": compile_model(SOURCE), **place}
            wires = [("smi.level", "a.u"), ("a.y", "m.u")]
            modest, exacting = (self.probe(start={"least": each}, **place) for each in (28, 29))
            self.assertTrue(self.check(scenario(modest, self.probe("a"), source, wires=wires))["ok"])
            equipment = exacting, self.probe("a"), source
            self.assertIn("u is below least", self.mistake(*equipment, wires=wires))
            file = self.scenario_file(scenario(*equipment, wires=wires))
            self.assertIn("m could not start", self.orrery("run", file, status=2).stderr)


class Experiment(ProbeTest):
    def test_the_tolerance_is_the_declared_one_unless_the_scenario_sets_another(self):
        head = '<DefaultExperiment tolerance="1e-9"/>'
        for standard in 2, 3:
            got = self.results(
                self.probe("none", standard),
                self.probe("declared", standard, head=head),
                self.probe("set", standard, head=head, tolerance=1e-4, worker="w"),
            )
            told = [got[f"{id}.tolerance"] for id in ("none", "declared", "set")]
            self.assertEqual(told, [-1, 1e-9, 1e-4])
        self.assertIn("between 0 and 1", self.mistake(self.probe(tolerance=0)))

    def test_the_stop_time_is_the_end_of_the_last_step(self):
        # 0.2 + 0.1 is more than 0.3.
        for stop_time, period, told in (1, 0.1, 1), (1, 0.4, 1.2), (0.3, 0.1, 0.3), (0.95, 0.1, 1):
            pair = self.probe("a", 2, period=period), self.probe("b", period=period, worker="w")
            got = self.results(*pair, stop_time=stop_time)
            for name in "a.stop", "b.stop", "a.reached":
                self.assertAlmostEqual(got[name], told, places=12)
        endless = self.daemon({"simulation": {"dt": 0.1}, "equipment": [self.probe()]})
        self.assertEqual(endless.client.value("m.stop"), -1)

    def test_a_checkpoint_runs_past_the_stop_time_that_its_state_holds(self):
        for standard, place in (2, {}), (3, {"worker": "w"}):
            item = self.probe(standard=standard, **place)
            description = self.folder / "m/modelDescription.xml"
            # Shown in a port, the stop time would be part of the past.
            hidden = variable(standard, "Real", "stop", 11, **OUTPUT)
            description.write_text(description.read_text().replace(hidden, ""))
            command = {"at": 0.2, "name": "m.u", "value": 1}
            plan = scenario(item, commands=[command])
            self.summary(plan | {"checkpoints": [{"at": 0.5, "file": "a.ckpt"}]}, "--overwrite")
            file = self.scenario_file(plan)
            for stop_time, is_replayed in (2, True), (1, False), (0.8, False):
                words = "run", file, "--json", "--set", f"simulation.stop_time={stop_time}"
                run = self.orrery(*words, "--restore", "a.ckpt", "--record", "b.orr", "--overwrite")
                self.assertEqual(run.json["digest"], self.orrery(*words).json["digest"])
                self.assertEqual("by replay" in run.stderr, is_replayed)
                self.orrery("replay", "b.orr")

    def test_one_whose_past_depends_on_the_stop_time_is_restored_from_its_state(self):
        plan = scenario(self.probe())
        self.summary(plan | {"checkpoints": [{"at": 0.5, "file": "a.ckpt"}]})
        longer = "--restore", "a.ckpt", "--set", "simulation.stop_time=2"
        self.assertRegex(self.summary(plan, *longer, status=1)["reason"], "^at 1 s.*forbidden step")

    def test_times_are_in_the_unit_of_the_independent_variable(self):
        defined = '<UnitDefinitions><Unit name="tick"><BaseUnit s="1" factor="0.05"/></Unit>'
        for standard, unit, per_second in (3, "ms", 1000), (2, "us", 10**6), (3, "tick", 20):
            item = self.probe(
                standard=standard,
                head=defined + f'</UnitDefinitions><DefaultExperiment stepSize="{per_second}"/>',
                tail=variable(standard, "Real", "t", 12, causality="independent", unit=unit),
            )
            plan = scenario(item, stop_time=3)
            got = values(self.summary(plan, "--set", "simulation.start_time=2")["parameters"])
            told = [got[f"m.{name}"] / per_second for name in ("start", "stop", "reached")]
            self.assertEqual(told, [2, 3, 3])
            step = self.orrery("fmu", "info", "m", "--json").json["default_step"]
            self.assertAlmostEqual(float(step), 1)

    def test_one_with_a_clock_or_with_no_time_is_refused_with_the_cause(self):
        for tail, cause in [
            ('<Clock name="c" valueReference="40" causality="input"/>', 'the clock "c"'),
            (variable(3, "Real", "t", 12, causality="independent", unit="rad"), "unit of time"),
        ]:
            for place in {}, {"worker": "w"}:
                self.assertIn(cause, self.mistake(self.probe(tail=tail, **place)))
            self.assertIn(cause, self.orrery("fmu", "info", "m", "--json", status=2).json["reason"])


class Parameters(ProbeTest):
    def test_a_resized_array_gets_the_values_that_its_ports_show(self):
        for start, total in ("2", 8), ("2 2 2", 0):
            tail = (
                '<UInt64 name="n" valueReference="16" causality="structuralParameter" start="3"/>'
                f'<Float64 name="k" valueReference="15" causality="parameter" start="{start}">'
                '<Dimension valueReference="16"/></Float64>'
            )
            got = self.results(self.probe(tail=tail, start={"n": 4}))
            self.assertEqual(sum(got[f"m.k[{index}]"] for index in range(4)), total)
            self.assertEqual(got["m.sum"], total)

    def test_a_port_shows_what_the_fmu_has_and_the_log_says_if_that_is_not_the_start(self):
        for keys, has in ({"changes": {"bias": {"start": 7}}}, 0), ({"start": {"bias": 1e4}}, 1000):
            run = self.orrery("run", self.scenario_file(scenario(self.probe(**keys))), "--json")
            got = values(run.json["parameters"])
            self.assertEqual((got["m.bias"], got["m.y0"]), (has, has))
            self.assertRegex(run.stderr, rf"the FMU has {has}\S* for m.bias, and not its start")

    def test_a_seed_is_the_instances_own_and_fits_its_variable(self):
        kinds = {
            "a": ("seed", {}, 1, 2**31 - 1),
            "b": ("seed", {}, 1, 2**31 - 1),
            "narrow": ("seed", {"min": -90000, "max": -10}, -90000, -10),
            "whole": ("real_seed", {}, 1, 2**31 - 1),
            "fraction": ("real_seed", {"min": 0, "max": 1}, 0, 1),
        }

        def seeds(seed, standard, **place):
            equipment = [
                self.probe(id, standard, seed=name, changes={name: limits}, **place)
                for id, (name, limits, _, _) in kinds.items()
            ]
            summary = self.summary(scenario(*equipment), "--set", f"simulation.seed={seed}")
            got = values(summary["parameters"])
            for id, (name, _, least, most) in kinds.items():
                self.assertTrue(least <= got[f"{id}.{name}"] <= most, got)
            self.assertEqual(got["whole.real_seed"] % 1, 0)
            return [got[f"{id}.{name}"] for id, (name, *_) in kinds.items()]

        self.assertEqual(len({*seeds(1, 3), *seeds(2, 3)}), 10)
        self.assertEqual(seeds(1, 2, worker="w"), seeds(1, 3))

    def test_a_seed_that_cannot_be_given_is_a_mistake(self):
        self.assertIn('did you mean "seed"', self.mistake(self.probe(seed="sed")))
        self.assertIn("calculated by the FMU", self.mistake(self.probe(seed="y")))
        self.assertIn("also set under start", self.mistake(self.probe(seed="seed", start={"seed": 1})))

    def test_a_unit_of_its_own_and_a_difference_convert_by_their_definitions(self):
        head = (
            '<UnitDefinitions><Unit name="quarter_turn_x"><BaseUnit rad="1" factor="1.5"/></Unit>'
            '<Unit name="warmth"><BaseUnit K="1" factor="2" offset="100"/></Unit></UnitDefinitions>'
        )
        for source, sink, arrives in [
            ({"unit": "quarter_turn_x"}, "rad", 7.5),
            ({"unit": "warmth"}, "K", 110),
            ({"unit": "degC", "relativeQuantity": "true"}, "K", 5),
        ]:
            a = self.probe("a", head=head, changes={"y": source}, start={"bias": 5}, worker="w")
            got = self.results(a, self.probe(changes={"u": {"unit": sink}}), wires=[("a.y", "m.u")])
            self.assertAlmostEqual(got["m.y"], arrives)

    def test_an_injection_beyond_its_limits_is_reported_from_a_worker_too(self):
        daemon = self.daemon(scenario(self.probe(changes={"u": {"max": 10}}, worker="w")))
        self.assertFalse(daemon.call("inject", name="m.u", value=10).get("beyond_limits"))
        self.assertTrue(daemon.call("inject", name="m.u", value=11)["beyond_limits"])


class Log(ProbeTest):
    def run_of(self, status=0, **keys):
        file = self.scenario_file(scenario(self.probe(**keys)))
        return self.orrery("run", file, "--json", status=status)

    def test_chatter_is_turned_off_or_dropped_unless_it_is_asked_for(self):
        for standard in 2, 3:
            for categories, log, formatted, shown in [
                (STATUS_CATEGORIES, [], 0, 0),
                ((), [], 10, 0),
                (STATUS_CATEGORIES[1:], [], 10, 0),
                (STATUS_CATEGORIES, ["logCalls"], 10, 10),
                ((), ["logAll"], 10, 10),
            ]:
                run = self.run_of(standard=standard, categories=categories, log=log)
                self.assertEqual(run.json["parameters"]["m.chatter"]["value"], formatted)
                self.assertEqual(run.stderr.count("m: a step"), shown)

    def test_references_become_names(self):
        for standard in 2, 3:
            message = self.mistake(self.probe(standard=standard, start={"least": 1}))
            self.assertIn("u is below least on line #1, #r99#", message)

    def test_an_old_message_is_not_blamed_for_a_new_failure(self):
        for standard in 2, 3:
            run = self.run_of(status=1, standard=standard, start={"fail_at": 0.5})
            self.assertIn("m: y had a hiccup", run.stderr)
            self.assertRegex(run.json["reason"], "^at 0.5 s, .* logged nothing in that call$")


# As PythonFMU's exports do, it links no libpython, and imports a module from its resources.
IN_PYTHON = """
#include <stdlib.h>
#include <string.h>
int PyGILState_Ensure(void);
void PyGILState_Release(int), *PyImport_ImportModule(const char*), *PySys_GetObject(const char*);
void *PyUnicode_FromString(const char*), *PyObject_CallMethod(void*, const char*, const char*, ...);
int PyList_Insert(void*, long, void*);
double PyFloat_AsDouble(void*);
void* fmi2Instantiate(char* name, int type, char* guid, char* resources) {
  int state = PyGILState_Ensure();
  PyList_Insert(PySys_GetObject("path"), 0, PyUnicode_FromString(resources + strlen("file://")));
  void* module = PyImport_ImportModule("slave");
  PyGILState_Release(state);
  return module;
}
static double y;
int fmi2DoStep(void* module) {
  int state = PyGILState_Ensure();
  y = PyFloat_AsDouble(PyObject_CallMethod(module, "step", NULL));
  PyGILState_Release(state);
  return 0;
}
int fmi2GetReal(void* module, void* references, size_t count, double* values) { *values = y; return 0; }
#define OK(name) int fmi2##name() { return 0; }
OK(SetupExperiment) OK(EnterInitializationMode) OK(ExitInitializationMode) OK(Terminate) OK(FreeInstance)
"""


@unittest.skipIf(SANITIZED, "Python's interpreter is never ended, which a sanitizer takes for leaks")
class WrittenInPython(SystemTest):
    def counter(self, id, stride, **keys):
        self.write(
            f"{id}/modelDescription.xml",
            '<fmiModelDescription fmiVersion="2.0" guid="p"><CoSimulation modelIdentifier="p"/>'
            f"<ModelVariables>{variable(2, 'Real', 'y', 0, **OUTPUT)}</ModelVariables>"
            "</fmiModelDescription>",
        )
        self.write(f"{id}/binaries/linux64/p.so", Path(compile_model(IN_PYTHON)).read_bytes())
        code = f"import math\ny = 0\ndef step():\n    global y\n    y += {stride}\n    return y\n"
        self.write(f"{id}/resources/slave.py", code)
        return {"id": id, "fmu": id, **keys}

    def test_each_instance_runs_its_own_code_also_after_a_reset(self):
        counters = self.counter("a", 1), self.counter("b", 10), self.counter("c", 3, worker="w")
        daemon = self.daemon(scenario(*counters))
        for stride in 1, 100:
            daemon.call("status")
            self.counter("a", stride)
            daemon.call("reset")
            daemon.call("run_until", time=1)
            got = [daemon.client.value(f"{id}.y") for id in "abc"]
            self.assertEqual(got, [10 * stride, 100, 30])
        self.assertEqual(daemon.stop(), 0)
        self.assertEqual([path.name for path in (self.folder / "a/resources").iterdir()], ["slave.py"])
