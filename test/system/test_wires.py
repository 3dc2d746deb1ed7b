"""What arrives at the end of a wire: in which unit, and where a NaN came from."""

import math
import unittest
from pathlib import Path

from harness import SPEED, TORQUE, SystemTest, compile_model, values, warning_counts, wheel

FIXTURES = Path(__file__).parent / "fixtures"

# `in` is copied to `seen`. `out` keeps its start value.
COPIER = """
static SOURCE out;
static SINK in, seen;
static void copy(void* context) { seen = in; }

int SMIModelInit(const char* instance) {
  const char *from = "", *to = "";
  SMIGetStartText("from", &from);
  SMIGetStartText("to", &to);
  SMISetUnit(SMIPublishData("out", SOURCE_TYPE, &out, 1, SMI_OUT), from);
  SMISetUnit(SMIPublishData("in", SINK_TYPE, &in, 1, SMI_IN), to);
  SMIPublishData("seen", SINK_TYPE, &seen, 1, SMI_OUT);
  return SMIExtScheduleEvent(SMIPublishService("copy", copy, 0), 100000000, 0) < 0;
}
"""
TYPES = {float: ("double", "SMI_FLOAT64"), int: ("int32_t", "SMI_INT32")}


def copier(name, source=float, sink=float, **start):
    flags = [f"-DSOURCE={TYPES[source][0]}", f"-DSOURCE_TYPE={TYPES[source][1]}"]
    flags += [f"-DSINK={TYPES[sink][0]}", f"-DSINK_TYPE={TYPES[sink][1]}"]
    return {"id": name, "library": compile_model(COPIER, *flags), "start": start}


def looped(value, source_unit, sink_unit, sink=float, **connection):
    start = {"out": value, "from": source_unit, "to": sink_unit}
    return wheel(
        stop_time=1,
        equipment=[copier("m", type(value), sink, **start)],
        wiring={"connections": [{"from": "m.out", "to": "m.in", **connection}]},
    )


class UnitsOnAWire(SystemTest):
    def seen(self, scenario, *arguments):
        return values(self.summary(scenario, *arguments)["parameters"])["m.seen"]

    def test_a_value_arrives_in_the_unit_of_its_port_in_the_master_and_in_a_worker(self):
        scenario = looped(180.0, "deg/s", "rad/s")
        summary = self.summary(scenario)
        self.assertEqual(values(summary["parameters"])["m.seen"], math.pi)
        self.assertEqual(summary["warnings"], [])
        self.assertEqual(self.seen(scenario, "--set=equipment.m.worker=w"), math.pi)
        self.assertEqual(self.check(scenario)["wires"][0]["conversion"], "x * 3.141592653589793 / 180")
        self.assertIn("deg/s to rad/s", self.orrery("check", "scenario.yaml").stdout)

    def test_the_initial_value_is_converted_too(self):
        daemon = self.daemon(looped(20.0, "degC", "K"))
        self.assertEqual(daemon.client.value("m.in"), 293.15)

    def test_convert_false_carries_the_bare_number_and_says_nothing(self):
        self.assertEqual(self.seen(looped(180.0, "deg/s", "rad/s", convert=False)), 180)
        self.assertEqual(self.seen(looped(2.0, "km", "m"), "--set=simulation.convert=false"), 2)
        own = looped(2.0, "km", "m", convert=True)
        self.assertEqual(self.seen(own, "--set=simulation.convert=false"), 2000)
        self.assertEqual(self.summary(looped(1.0, "Hz", "rad/s", convert=False))["warnings"], [])

    def test_between_kinds_the_number_is_carried_and_the_wire_is_named(self):
        scenario = looped(3.0, "Hz", "rad/s")
        summary = self.summary(scenario)
        self.assertEqual(values(summary["parameters"])["m.seen"], 3)
        self.assertEqual(warning_counts(summary), {("unit_mismatch", "m.out -> m.in"): 1})
        self.assertRegex(self.orrery("check", "scenario.yaml").stdout, "m.out -> m.in.*Hz and rad/s")

    def test_an_integer_is_converted_exactly_or_the_wire_is_refused(self):
        self.assertEqual(self.seen(looped(3300, "mV", "V")), 3.3)
        self.assertEqual(self.seen(looped(28, "V", "mV", sink=int)), 28000)
        summary = self.summary(looped(3000, "V", "uV", sink=int))
        self.assertEqual(values(summary["parameters"])["m.seen"], 2**31 - 1)
        self.assertIn(("saturated", "m.in"), warning_counts(summary))
        (error,) = self.check(looped(3300, "mV", "V", sink=int), status=2)["errors"]
        self.assertRegex(error["message"], r"m.out \(mV\) cannot be converted for m.in \(V\)")

    def test_a_wire_converts_on_either_side_of_a_bus(self):
        mappings = [
            {"rt": 1, "sa": 1, "parameter": "m.out", "direction": "RT_to_BC"},
            {"rt": 1, "sa": 2, "parameter": "m.in", "direction": "BC_to_RT"},
        ]
        for mapped, source in (mappings[:1], "b.rt1.m.out"), (mappings[1:], "m.out"), (mappings, "b.rt1.m.out"):
            scenario = looped(2.0, "km", "m", **{"from": source})
            scenario["buses"] = [{"id": "b", "type": "mil1553", "mappings": mapped}]
            self.assertEqual(self.seen(scenario), 2000, mapped)

    def test_the_srdb_gives_a_unit_and_its_range_is_held_in_the_unit_of_the_port(self):
        definition = {"dtype": "float", "classification": "TC", "unit": "rad", "valid_range": [0, 1]}
        self.write("srdb.yaml", {"parameters": {"m.in": definition}})
        srdb = "--set=srdb.mission=srdb.yaml"
        self.assertEqual(self.seen(looped(90.0, "deg", ""), srdb), math.pi / 2)
        self.assertEqual(self.summary(looped(57.0, "deg", "deg"), srdb)["warnings"], [])
        self.assertIn(("out_of_range", "m.in"), warning_counts(self.summary(looped(58.0, "deg", "deg"), srdb)))
        self.assertIn(("out_of_range", "m.in"), warning_counts(self.summary(looped(1001.0, "mrad", "rad"), srdb)))

    def test_a_checkpoint_does_not_fit_a_wire_that_converts_otherwise(self):
        save = "--set=checkpoints=[{at: 0.5, file: a.ckpt}]"
        digest = self.summary(looped(2.0, "km", "m"), save)["digest"]
        self.assertEqual(self.summary(looped(2.0, "km", "m"), "--restore=a.ckpt")["digest"], digest)
        refused = self.summary(looped(2.0, "km", "m", convert=False), "--restore=a.ckpt", status=2)
        self.assertIn("the conversion on the wire from m.out", refused["error"]["message"])


class FilesOfFormat1(SystemTest):
    """Their wire carried rpm into a port of rad/s as the bare number."""

    SCENARIO = FIXTURES / "format-1-units.yaml"
    RATE = "aocs.gyro.rate_x"

    def test_the_run_replays_as_identical_and_so_does_its_copy(self):
        self.orrery("replay", FIXTURES / "format-1-units.orr", "--record", "copy.orr")
        self.orrery("replay", "copy.orr")
        self.orrery("diff", FIXTURES / "format-1-units.orr", "copy.orr")
        self.orrery("replay", "copy.orr", "--set=simulation.convert=true", status=1)

    def test_a_run_replays_though_its_yaml_has_forms_that_are_now_refused(self):
        old = FIXTURES / "format-1-yaml.orr"
        self.orrery("replay", old, "--record", "copy.orr")
        self.orrery("replay", "copy.orr")
        self.orrery("diff", old, "copy.orr")

    def test_the_checkpoint_goes_on_as_it_was_made_and_says_so(self):
        digest = self.orrery("info", FIXTURES / "format-1-units.orr", "--json").json["digest"]
        restore = f"--restore={FIXTURES / 'format-1-units.ckpt'}"
        later = "--set=checkpoints=[{at: 0.7, file: later.ckpt}]"
        summary = self.summary(self.SCENARIO, restore, later, "--record=restored.orr")
        self.assertEqual(summary["digest"], digest)
        self.assertEqual(warning_counts(summary), {("from_checkpoint", f"simulation.{key}"): 1 for key in ("convert", "maths")})
        self.orrery("replay", "restored.orr")
        self.assertEqual(self.summary(self.SCENARIO, "--restore=later.ckpt")["digest"], digest)

    def test_a_new_run_of_the_scenario_converts(self):
        rate = values(self.summary(self.SCENARIO)["parameters"])[self.RATE]
        self.assertAlmostEqual(rate, 7 * 2 * math.pi / 60)


def chain(*names, **sections):
    wires = [{"from": f"{a}.seen", "to": f"{b}.in"} for a, b in zip(names, names[1:])]
    equipment = [copier(name) for name in sorted(set(names), reverse=True)]
    return wheel(stop_time=2, equipment=equipment, wiring={"connections": wires}, **sections)


class ANaN(SystemTest):
    def named(self, scenario):
        warnings = self.summary(scenario)["warnings"]
        return {each["name"]: each["message"] for each in warnings if each["kind"] == "nan"}

    def test_is_named_where_it_arises_and_not_where_it_spreads_even_in_a_loop(self):
        fault = {"at": 0.5, "target": "b.seen", "kind": "stuck", "value": "NaN"}
        named = self.named(chain("a", "b", "c", "a", faults=[fault]))
        self.assertEqual(list(named), ["b.seen"])
        self.assertIn("at 0.5 s", named["b.seen"])

    def test_that_a_model_computes_is_named_in_a_worker_too(self):
        commands = [{"at": at, "name": TORQUE, "value": value} for at, value in [(0, ".inf"), (0.3, "-.inf")]]
        for worker in {}, {"worker": "w"}:
            equipment = [{"id": "rw_x", "model": "ideal_wheel", **worker}, copier("a")]
            wiring = {"connections": [{"from": SPEED, "to": "a.in"}]}
            named = self.named(wheel(stop_time=1, equipment=equipment, wiring=wiring, commands=commands))
            self.assertEqual(list(named), [SPEED])
            self.assertIn("at 0.4 s, in rw_x", named[SPEED])

    def test_that_is_commanded_is_named_at_its_input_and_so_is_a_second_one(self):
        commands = [{"at": at, "name": name, "value": "NaN"} for at, name in [(0, "a.in"), (1, TORQUE)]]
        scenario = chain("a", "b", commands=commands)
        scenario["equipment"] += wheel()["equipment"]
        self.assertEqual(list(self.named(scenario)), ["a.in", TORQUE])

    def test_is_followed_over_a_bus(self):
        mappings = [
            {"rt": 1, "sa": 1, "parameter": "a.seen", "direction": "RT_to_BC"},
            {"rt": 2, "sa": 1, "parameter": "b.in", "direction": "BC_to_RT"},
        ]
        scenario = chain("a", "b", buses=[{"id": "bus", "type": "mil1553", "mappings": mappings}])
        scenario["wiring"]["connections"][0]["from"] = "bus.rt1.a.seen"
        scenario["faults"] = [{"at": 0.5, "target": "a.seen", "kind": "stuck", "value": "NaN"}]
        self.assertEqual(values(self.summary(scenario)["parameters"])["b.seen"], "NaN")
        self.assertEqual(list(self.named(scenario)), ["a.seen"])

    def test_is_not_seen_in_a_negative_integer_or_an_infinity(self):
        equipment = [copier("a", int, out=-1), copier("b", out=".inf")]
        self.assertEqual(self.named(wheel(stop_time=1, equipment=equipment)), {})


class AnIntegerOnABus(SystemTest):
    def scenario(self, value, **encoding):
        mapping = {"rt": 1, "sa": 1, "parameter": "m.out", "direction": "RT_to_BC", **encoding}
        buses = [{"id": "b", "type": "mil1553", "mappings": [mapping]}]
        return wheel(stop_time=1, equipment=[copier("m", int, out=value)], buses=buses)

    def test_is_never_changed_by_the_default_encoding(self):
        self.assertEqual(values(self.summary(self.scenario(2**24))["parameters"])["b.rt1.m.out"], 2**24)
        summary = self.summary(self.scenario(2**24 + 1), status=1)
        self.assertRegex(summary["reason"], "m.out .* give its mapping an encoding")
        self.assertEqual(values(summary["parameters"])["b.rt1.m.out"], 0)

    def test_is_counted_when_a_chosen_float_rounds_it(self):
        summary = self.summary(self.scenario(2**24 + 1, encoding="float32"))
        self.assertIn(("saturated", "m.out"), warning_counts(summary))


if __name__ == "__main__":
    unittest.main()
