"""Which port a name reaches, and what becomes of a value beyond its limits."""

import csv
import io
import unittest

from harness import BUILD, SPEED, TORQUE, SystemTest, compile_model, values, wheel

STANDIN = BUILD / "test/card/libaim_standin.so"
EPS = BUILD / "examples/eps_fmu/Eps.fmu"
LOAD = "eps.load.power"
LOAD_A, LOAD_B = f"a.{LOAD}", f"b.{LOAD}"


def two_pcdus(**sections):
    return wheel(stop_time=1, equipment=[{"id": name, "model": "pcdu"} for name in "ab"], **sections)


class AQualifiedName(SystemTest):
    def loads(self, daemon):
        return list(values(daemon.call("get", names=[LOAD_A, LOAD_B])).values())

    def exported(self, file, *names):
        options = [f"--name={name}" for name in names]
        return list(csv.DictReader(io.StringIO(self.orrery("export", file, "--csv=-", *options).stdout)))

    def test_commands_and_reads_one_of_several_ports(self):
        daemon = self.daemon(two_pcdus())
        daemon.call("inject", name=LOAD, value=1)
        daemon.call("step")
        daemon.verb("set", LOAD_B, 7)
        self.assertEqual(self.loads(daemon), [1, 7])
        self.assertEqual([daemon.call("peek", name=name)["pending"] for name in (LOAD_A, LOAD_B)], [False, True])
        self.assertRegex(daemon.verb("get", LOAD_B).stdout, f"{LOAD_B} +7 +W")
        self.assertEqual([port["model_id"] for port in daemon.call("parameters.list", names=[LOAD_B])], ["b"])
        self.assertEqual([port["model_id"] for port in daemon.call("parameters.list", names=[f"*{LOAD}"])], ["a", "b"])
        daemon.call("subscribe", names=[LOAD_B])
        daemon.call("step")
        self.assertEqual(daemon.client.notification()["params"]["values"], {LOAD_B: 7})
        self.assertEqual(daemon.call("status")["warnings"], [])

    def test_is_scheduled_recorded_replayed_and_restored_as_that_port(self):
        scenario = two_pcdus(commands=[{"at": 0.7, "name": LOAD_A, "value": 5}])
        daemon = self.daemon(scenario, "--record=a.orr")
        daemon.call("inject", name=LOAD_B, value=7)
        daemon.call("inject", name=LOAD_B, value=9, at=0.8)
        daemon.call("run_until", time=0.5)
        daemon.call("checkpoint.save", path=str(self.folder / "a.ckpt"))
        digest = daemon.call("run_until", time=1)["digest"]
        daemon.stop()
        rows = self.exported("a.orr", LOAD_A, LOAD_B)
        self.assertEqual([(float(row[LOAD_A]), float(row[LOAD_B])) for row in rows[7:9]], [(5, 7), (5, 9)])
        self.orrery("replay", "a.orr")
        self.write("srdb.yaml", "parameters: {x: {dtype: float, classification: TC}}")
        for by_replay in [], ["--set=srdb.mission=srdb.yaml"]:
            restored = self.summary(scenario, "--restore=a.ckpt", *by_replay)
            self.assertEqual(restored["digest"], digest)
            self.assertEqual([values(restored["parameters"])[name] for name in (LOAD_A, LOAD_B)], [5, 9])

    def test_chooses_what_is_recorded_exported_and_compared(self):
        self.summary(two_pcdus(record={"parameters": [LOAD_B]}), "--record=b.orr")
        self.assertEqual(list(self.exported("b.orr")[0]), ["time", LOAD_B])
        self.summary(wheel(stop_time=1, record={"parameters": [f"rw_x.{SPEED}"]}), "--record=w.orr")
        self.assertEqual(list(self.exported("w.orr", f"rw_x.{SPEED}")[0]), ["time", SPEED])
        self.orrery("diff", "w.orr", "w.orr", f"--name=rw_x.{SPEED}", f"--tolerance=rw_x.{SPEED}=1")

    def test_works_for_a_port_that_shares_its_name_with_none(self):
        daemon = self.daemon(wheel())
        daemon.call("inject", name=f"rw_x.{TORQUE}", value=0.1)
        daemon.call("step")
        self.assertEqual(daemon.client.value(f"rw_x.{SPEED}"), 1)
        self.assertIn("is an output of rw_x", self.refusal(daemon, "inject", name=f"rw_x.{SPEED}", value=1).message)
        self.assertIn(f'did you mean "rw_x.{SPEED}"', self.refusal(daemon, "get", names=[f"rw_y.{SPEED}"]).message)

    def beside_an_fmu(self, **names):
        scenario = wheel()
        scenario["equipment"].append({"id": "eps", "fmu": str(EPS), "parameter_map": names})
        return scenario

    def test_that_is_also_another_ports_name_is_refused(self):
        name = f"rw_x.{SPEED}"
        scenario = self.beside_an_fmu(battery_soc=name)
        wiring = {"connections": [{"from": name, "to": TORQUE}]}
        (error,) = self.check(scenario | {"wiring": wiring}, status=2)["errors"]
        self.assertIn(f"write eps.{name} or {SPEED}", error["message"])
        self.refusal(self.daemon(scenario), "faults.inject", target=name, kind="fail")

    def test_is_needed_to_give_a_value_to_ports_of_one_name_and_different_units(self):
        scenario = self.beside_an_fmu(load_power=TORQUE)
        daemon = self.daemon(scenario)
        self.assertIn("in Nm in rw_x, but in W in eps", self.refusal(daemon, "inject", name=TORQUE, value=1).message)
        self.refusal(daemon, "faults.inject", target=TORQUE, kind="stuck", value=1)
        self.check(scenario | {"commands": [{"at": 0, "name": TORQUE, "value": 1}]}, status=2)
        daemon.call("faults.inject", target=TORQUE, kind="scale", value=2)
        daemon.call("inject", name=f"eps.{TORQUE}", value=1)

    def test_works_in_a_procedure(self):
        self.write("p.mjs", f"""export default async function (sim) {{
          await sim.inject("{LOAD_A}", 2);
          await sim.inject("{LOAD_B}", 7);
          await sim.wait(0.2);
          await sim.expect({{"{LOAD_A}": {{equals: 2}}, "{LOAD_B}": {{equals: 7}}}});
          sim.verify("both", (await sim.get(["{LOAD_A}", "{LOAD_B}"]))["{LOAD_B}"], {{equals: 7}});
        }}""")
        self.orrery("test", self.scenario_file(two_pcdus()), "p.mjs", "--out=results")

    def test_is_refused_where_one_mapping_carries_the_value_to_both_ports(self):
        def on_a_bus(*names):
            mappings = [{"rt": 1 + n, "sa": 1, "parameter": name, "direction": "BC_to_RT"} for n, name in enumerate(names)]
            return self.daemon(two_pcdus(buses=[{"id": "bus", "type": "mil1553", "mappings": mappings}]))

        self.assertIn("to both b and a", self.refusal(on_a_bus(LOAD), "inject", name=LOAD_B, value=7).message)
        daemon = on_a_bus(LOAD_A, LOAD_B)
        daemon.call("inject", name=LOAD, value=1)
        daemon.call("step", ticks=2)
        daemon.call("inject", name=LOAD_B, value=7)
        daemon.call("step", ticks=2)
        self.assertEqual(self.loads(daemon), [1, 7])


def limited(real=False, **encoding):
    """The wheel takes -0.2 to 0.2 Nm, over a bus. Its terminal may be real."""
    mapping = {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT", **encoding}
    scenario = wheel(stop_time=1, srdb={"mission": "srdb.yaml"})
    scenario["buses"] = [{"id": "platform", "type": "mil1553", "mappings": [mapping]}]
    if real:
        card = {"type": "aim", "library": str(STANDIN)}
        scenario["bench"] = {"buses": {"platform": {"card": card, "timing": "wait", "rt5": "real"}}}
    return scenario


class AValueBeyondItsLimits(SystemTest):
    def setUp(self):
        super().setUp()
        torque = {"dtype": "float", "classification": "TC", "valid_range": [-0.2, 0.2]}
        self.write("srdb.yaml", {"parameters": {TORQUE: torque}})

    def test_is_taken_at_the_desk_and_the_reply_and_the_command_say_so(self):
        daemon = self.daemon(limited())
        self.assertIsNone(daemon.call("inject", name=TORQUE, value=0.2)["beyond_limits"])
        sentence = f"5 Nm for {TORQUE} is beyond its limits, -0.2 to 0.2"
        self.assertEqual(daemon.call("inject", name=TORQUE, value=5)["beyond_limits"], sentence)
        self.assertIn(sentence, daemon.verb("set", TORQUE, 5, "--at=0.5").stdout)
        refusal = self.refusal(daemon, "inject", name=TORQUE, value=6, strict=True)
        self.assertEqual(refusal.data["real_unit"], None)
        self.assertEqual(daemon.call("peek", name=TORQUE)["value"], 5)

    def test_reaches_a_real_unit_only_when_it_is_forced(self):
        daemon = self.daemon(limited(real=True))
        daemon.call("inject", name=TORQUE, value=0.1)
        for name in TORQUE, f"rw_x.{TORQUE}", f"platform.rt5.{TORQUE}":
            for request in {"value": 5}, {"value": "NaN"}, {"value": -1, "at": 0.5}:
                refusal = self.refusal(daemon, "inject", name=name, **request)
                self.assertRegex(refusal.message, "would reach the real platform.rt5.*--force")
        daemon.verb("set", TORQUE, 5, status=2)
        self.assertEqual(daemon.call("peek", name=TORQUE)["value"], 0.1)
        self.assertIn("beyond its limits", daemon.verb("set", TORQUE, 5, "--force").stdout)
        self.assertEqual(daemon.call("peek", name=TORQUE)["value"], 5)

    def test_is_also_one_that_the_encoding_would_send_as_full_scale(self):
        daemon = self.daemon(limited(real=True, encoding="int16", scale=1e-6))
        daemon.call("inject", name=TORQUE, value=0.03)
        self.assertIn("does not fit its encoding", self.refusal(daemon, "inject", name=TORQUE, value=0.04).message)

    def test_in_a_scenario_is_a_mistake_on_the_rack_unless_it_is_forced(self):
        command = {"at": 0.5, "name": TORQUE, "value": 5}
        self.check(limited() | {"commands": [command]})
        (error,) = self.check(limited(real=True) | {"commands": [command]}, status=2)["errors"]
        self.assertRegex(error["message"], r"commands\[0\].value: .*would reach the real platform.rt5")
        self.check(limited(real=True) | {"commands": [command | {"force": True}]})

    def test_from_a_stuck_source_is_held_back_too(self):
        source = """
        static double demand;
        int SMIModelInit(const char* instance) {
          return SMISetUnit(SMIPublishData("demand", SMI_FLOAT64, &demand, 1, SMI_OUT), "mNm");
        }"""
        scenario = limited(real=True)
        scenario["equipment"].append({"id": "law", "library": compile_model(source)})
        scenario["wiring"] = {"connections": [{"from": "law.demand", "to": TORQUE}]}
        fault = {"target": "law.demand", "kind": "stuck", "value": 201}
        self.check(scenario | {"faults": [fault]}, status=2)
        daemon = self.daemon(scenario)
        self.assertIsNone(daemon.call("faults.inject", **fault | {"value": 200})["beyond_limits"])
        self.assertIn("0.201 Nm", self.refusal(daemon, "faults.inject", **fault).message)
        daemon.verb("fault", "law.demand", "stuck", "--value=201", "--force")


if __name__ == "__main__":
    unittest.main()
