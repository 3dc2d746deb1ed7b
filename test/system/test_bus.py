"""The MIL-STD-1553 bus, from scenarios and the socket."""

from harness import (
    BUILD,
    ROOT,
    SPEED,
    TORQUE,
    SystemTest,
    compile_model,
    values,
    warning_counts,
    wheel,
)

TO_WHEEL = {"rt": 5, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"}
FROM_WHEEL = {"rt": 5, "sa": 2, "parameter": SPEED, "direction": "RT_to_BC"}
COMMANDS = [{"at": 1.0, "name": TORQUE, "value": 0.1}]
EXAMPLE = BUILD / "examples/bus_controller/bus_controller.yaml"


def bus(**keys):
    mappings = [TO_WHEEL, FROM_WHEEL]
    return [{"id": "platform", "type": "mil1553", "rt_count": 5, "mappings": mappings, **keys}]


def terminal_model(**keys):
    library = compile_model("bus_terminal.c")
    return {"id": "unit", "library": library, **keys}


class Running(SystemTest):
    def test_a_wheel_is_commanded_and_read_over_the_bus(self):
        summary = self.summary(wheel(stop_time=2, buses=bus(), commands=COMMANDS))
        found = values(summary["parameters"])
        self.assertAlmostEqual(found[SPEED], 9, places=6)
        self.assertEqual(found[f"platform.rt5.{SPEED}"], 9)
        self.assertEqual(found[TORQUE], 0.10000000149011612)
        self.assertEqual(summary["warnings"], [])

    def test_the_digest_is_the_same_paced_stepped_and_in_a_worker(self):
        scenario = wheel(
            "1ms",
            "20ms",
            buses=bus(),
            wiring={"connections": [{"from": f"platform.rt5.{SPEED}", "to": "aocs.y.torque_cmd"}]},
            commands=[{"at": 0, "name": TORQUE, "value": 0.1}],
            faults=[{"at": "5.05ms", "target": "platform", "kind": "bad_parity", "line": "A"}],
        )
        scenario["equipment"].append({"id": "y", "model": "ideal_wheel"})
        flat_out = self.summary(scenario)
        self.assertGreater(flat_out["parameters"]["aocs.y.speed"]["value"], 0)

        paced = {"tick": "realtime", "realtime": {"spin": "off"}}
        self.assertEqual(self.summary(scenario | {"bench": paced})["digest"], flat_out["digest"])
        daemon = self.daemon(scenario)
        daemon.call("run_until", time="5.1ms")
        daemon.call("step", ticks=3)
        self.assertEqual(daemon.call("run_until", time="20ms")["digest"], flat_out["digest"])
        for equipment in scenario["equipment"]:
            equipment["worker"] = "aocs"
        self.assertEqual(self.summary(scenario)["digest"], flat_out["digest"])

    def test_an_injection_waits_at_the_controller_while_the_terminal_is_silent(self):
        daemon = self.daemon(wheel(buses=bus()))
        daemon.verb("fault", "platform.rt5", "no_response")
        daemon.call("inject", name=TORQUE, value=0.5)
        daemon.call("step", ticks=3)
        self.assertEqual(daemon.client.value(TORQUE), 0)
        self.assertEqual(daemon.client.value(f"platform.rt5.{TORQUE}"), 0.5)
        self.assertIs(daemon.client.value("platform.rt5.healthy"), False)
        counts = warning_counts(daemon.call("status"))
        self.assertEqual(counts, {("transfer_failed", "platform.rt5"): 6})

        daemon.verb("clear")
        daemon.call("step", ticks=2)
        self.assertEqual(daemon.client.value(f"platform.rt5.{SPEED}"), 5)

    def test_every_encoding_key_shapes_the_words(self):
        keys = [
            {"encoding": "int16", "scale": 0.5, "offset": -1, "word": 3},
            {"encoding": "bits", "bit": 4, "width": 3, "word": 0},
            {"encoding": "uint32", "word_order": "low_first", "word": 1},
        ]
        mappings = [
            {"rt": 1, "sa": 1, "parameter": f"aocs.w{n}.torque_cmd", "direction": "BC_to_RT", **own}
            for n, own in enumerate(keys)
        ]
        summary = self.summary(
            wheel(
                stop_time=0.1,
                equipment=[{"id": f"w{n}", "model": "ideal_wheel"} for n in range(3)],
                buses=bus(mappings=mappings),
                commands=[{"at": 0, "name": each["parameter"], "value": 9.3} for each in mappings],
            )
        )
        found = values(summary["parameters"])
        self.assertEqual([found[each["parameter"]] for each in mappings], [9.5, 7, 9])
        self.assertEqual(warning_counts(summary), {("saturated", "aocs.w1.torque_cmd"): 1})

    def test_the_shipped_scenario_rides_out_a_silent_line(self):
        found = values(self.summary(ROOT / "config/scenarios/bus.yaml")["parameters"])
        self.assertAlmostEqual(found[SPEED], 20)
        self.assertEqual((found["platform.retries"], found["platform.failures"]), (30, 0))


class Models(SystemTest):
    def test_the_example_controller_sees_the_time_out_and_the_retry(self):
        run = self.orrery("run", EXAMPLE, "--json")
        # One word and 12 us of silence; 2 us of gap; then three words and 6 us of silence.
        self.assertIn("command 2C41 on line A, from 500000 us to 500032 us: failed", run.stderr)
        self.assertIn("command 2C41 on line B, from 500034 us to 500100 us: answered", run.stderr)
        self.assertAlmostEqual(run.json["parameters"][SPEED]["value"], 20, delta=0.02)

    def test_the_monitor_shows_the_examples_time_out_and_retry(self):
        recording = self.folder / "bus.c10"
        self.orrery("run", EXAMPLE, "--set", f"bench.buses.platform.record={recording}")
        messages = self.orrery("bus", "dump", recording, "--json").json["messages"]
        self.assertEqual(
            [(each["time"], each["line"], each["errors"]) for each in messages[10:12]],
            [("0.5", "A", ["timeout"]), ("0.500034", "B", [])],
        )

    def test_a_model_is_a_terminal(self):
        messages = [
            {"rt": 3, "sa": 1, "direction": "BC_to_RT", "data": 7},
            {"rt": 3, "sa": 1, "direction": "RT_to_RT", "to": {"rt": 5, "sa": 1}, "words": 1},
        ]
        scenario = wheel(stop_time=0.2, buses=bus(mappings=[], frames={"messages": messages}))
        scenario["equipment"].append(terminal_model())
        found = values(self.summary(scenario)["parameters"])
        self.assertEqual(found["unit.heard_at"], 100_066_000)
        self.assertEqual(found["platform.rt3.status"], 3 << 11 | 0x100)
        self.assertEqual([found[f"unit.errors[{n}]"] for n in range(5)], [-10, -1, -4, -1, -6])

    def test_a_model_in_a_worker_is_told_that_it_cannot_use_the_bus(self):
        scenario = wheel(stop_time=1, buses=bus())
        scenario["equipment"].append(terminal_model(worker="far"))
        run = self.orrery("run", self.scenario_file(scenario), status=None)
        self.assertNotEqual(run.wait(), 0)
        self.assertIn("a model in a worker cannot use a bus", run.stderr)


class OnTheRack(SystemTest):
    """With a stand-in for AIM's library, and what it says is at the other end of the wire."""

    def rack(self, **keys):
        card = {"type": "aim", "library": str(BUILD / "test/card/libaim_standin.so")}
        bench = {"buses": {"platform": {"card": card, "timing": "wait", "timeout": 30, **keys}}}
        return wheel(stop_time=2, buses=bus(), commands=COMMANDS, bench=bench)

    def test_a_card_that_is_waited_for_gives_the_digest_of_the_desk(self):
        desk = self.summary(wheel(stop_time=2, buses=bus(), commands=COMMANDS))
        rack = self.summary(self.rack(), "--arm")
        self.assertEqual((rack["digest"], rack["warnings"]), (desk["digest"], []))

    def test_a_real_terminal_answers_in_the_place_of_its_model(self):
        unit = {"AIM_STANDIN_TERMINALS": "5.2=4120,0000"}
        found = values(self.summary(self.rack(rt5="real"), "--arm", env=unit)["parameters"])
        self.assertEqual((found[f"platform.rt5.{SPEED}"], found[SPEED]), (10, 0))

    def test_a_real_unit_at_a_simulated_address_is_refused(self):
        file = self.scenario_file(self.rack())
        run = self.orrery("run", file, "--arm", env={"AIM_STANDIN_TERMINALS": "5"}, status=None)
        self.assertNotEqual(run.wait(), 0)
        self.assertIn("a real unit answers at address 5", run.stdout + run.stderr)

    def test_arming_listens_for_units_in_the_place_of_simulated_ones(self):
        units = {"AIM_STANDIN_CONTROLLER": "2821=1", "AIM_STANDIN_TERMINALS": "5"}
        for controller, found in [("simulated", "a real controller"), ("real", "at address 5")]:
            with self.subTest(controller):
                rack = self.rack(controller=controller, timing="realtime")
                rack["bench"] |= {"tick": "realtime", "realtime": {"spin": "off"}}
                log = self.write("card.log", "")
                env = units | {"AIM_STANDIN_LOG": log}
                self.assertIn(found, self.summary(rack, "--arm", env=env, status=3)["reason"])
                self.assertNotIn("start", log.read_text())


class Checking(SystemTest):
    def errors(self, scenario):
        report = self.check(scenario, status=2)
        return [(each["line"], each["message"]) for each in report["errors"]]

    def assert_refused(self, text, *expected):
        """Each of `expected` is a line and a part of its message."""
        head = "simulation: {dt: 0.1}\nequipment: [{id: rw_x, model: ideal_wheel}]\n"
        errors = self.errors(head + text)
        self.assertEqual([line for line, _ in errors], [line for line, _ in expected], errors)
        for (_, message), (_, part) in zip(errors, expected):
            self.assertIn(part, message)

    def test_the_load_of_each_frame_is_shown(self):
        frames = self.check(wheel("1ms", buses=bus()))["buses"][0]["frames"]
        self.assertEqual([(each["messages"], each["busy"]) for each in frames], [(2, "0.000176")])

    def test_a_schedule_that_does_not_fit_is_refused_with_figures(self):
        [(_, message)] = self.errors(wheel("100us", buses=bus()))
        self.assertIn("need 176 us, and it lasts 100 us (176.0%); raise dt", message)

    def test_mistakes_in_mappings_are_all_placed(self):
        self.assert_refused(
            f"""buses:
- id: platform
  type: mil1553
  rt_count: 5
  mappings:
  - {{rt: 6, sa: 1, parameter: {TORQUE}, direction: BC_to_RT}}
  - {{rt: 5, sa: 31, parameter: {TORQUE}, direction: BC_to_RT}}
  - {{rt: 31, sa: 1, parameter: {SPEED}, direction: RT_to_BC}}
  - {{rt: 5, sa: 1, parameter: {SPEED}, direction: BC_to_RT}}
  - {{rt: 5, sa: 2, parameter: aocs.rw_x.sped, direction: RT_to_BC}}
  - {{rt: 5, sa: 2, word: 1, parameter: {SPEED}, direction: RT_to_BC}}
  - {{rt: 5, sa: 2, word: 31, parameter: {SPEED}, direction: RT_to_BC}}
  - {{rt: 5, sa: 3, parameter: {SPEED}, direction: RT_to_BC, encoding: int17}}
  - {{rt: 5, sa: 4, parameter: {SPEED}, direction: RT_to_RT}}
  - {{rt: 4, sa: 1, parameter: {TORQUE}, direction: BC_to_RT}}
  - {{rt: 3, sa: 1, parameter: {TORQUE}, direction: BC_to_RT}}
""",
            (8, "there is no terminal 6"),
            (9, "mean a mode code"),
            (10, "broadcast address"),
            (11, "did you mean the direction RT_to_BC"),
            (12, f'did you mean "{SPEED}"'),
            (13, "overlaps"),
            (14, "would end at word 32"),
            (15, "is not one of"),
            (16, "needs its receiver"),
            (18, "already has a mapping"),
        )

    def test_mistakes_in_frames_are_all_placed(self):
        self.assert_refused(
            """buses:
- id: platform
  type: mil1553
  response_time: 13us
  frames:
    major: 0.4
    messages:
    - {rt: broadcast, mode: transmit_status}
    - {rt: 1, mode: 17}
    - {rt: 1, sa: 1, direction: RT_to_BC}
    - {rt: 1, mode: reset, in: 4}
    - {rt: 1, mode: reset, every: 3}
    - {rt: 1, mode: reset, offset: 0.1}
""",
            (6, "must be from 4"),
            (10, "broadcast address"),
            (11, "takes one data word"),
            (12, "nothing is mapped there"),
            (13, "counted from 0 to 3"),
            (14, "does not divide"),
            (15, "within the minor frame"),
        )

    def test_a_mapping_that_no_frame_sends_is_refused(self):
        frames = {"messages": [{"rt": 5, "sa": 1, "direction": "BC_to_RT"}]}
        [(_, message)] = self.errors(wheel(buses=bus(frames=frames)))
        self.assertIn("mappings[1]: no message of the frame table has rt 5 transmit", message)

    def test_ids_and_controllers_are_checked(self):
        self.assert_refused(
            """buses:
- {id: rw_x, type: mil1553}
- {id: a, type: mil1553, controller: emulator}
- {id: a, type: mil1553}
- {id: b, type: mil1553, terminals: [1, 1]}
""",
            (4, "already in use"),
            (5, "the scenario has none"),
            (6, "already in use"),
            (7, "two terminals cannot have the address 1"),
        )

    def test_a_bench_that_cannot_work_is_refused(self):
        fault = {"target": "platform.rt5", "kind": "busy"}
        for keys, part in [
            ({"rt5": "real"}, "through a real card"),
            ({"rt6": "real"}, 'unknown key "rt6"'),
            ({"card": "aim"}, "a real card keeps real time"),
            ({"card": "aim", "controller": "real", "timing": "wait"}, "cannot be waited for"),
            ({"card": "aim", "rt5": "real", "timing": "wait"}, "platform.rt5 is real"),
        ]:
            with self.subTest(part):
                bench = {"buses": {"platform": keys}}
                [(_, message)] = self.errors(wheel(buses=bus(), bench=bench, faults=[fault]))
                self.assertIn(part, message)

    def test_more_retries_than_the_card_makes_are_refused(self):
        bench = {"buses": {"platform": {"card": "aim", "timing": "wait"}}}
        [(_, message)] = self.errors(wheel(buses=bus(retries=3), bench=bench))
        self.assertIn("asks for 3 retries, and this card's limit is 1", message)

    def test_the_scenario_of_the_desk_is_sound_on_the_rack(self):
        bench = {"tick": "realtime", "buses": {"platform": {"card": "aim", "rt5": "real"}}}
        report = self.check(wheel(buses=bus(), commands=COMMANDS, bench=bench))
        self.assertIs(report["hardware"][0]["has_outputs"], True)
