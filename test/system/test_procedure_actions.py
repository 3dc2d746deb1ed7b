"""No check passes on a value from before the last action."""

import random

from harness import SPEED, TORQUE, Daemon, Json, compile_model, wheel
from test_procedures import DEMO, ECHO, FORGIVING, PACED, Case, ProcedureTest, echo, wheel_bus

TICK = 0.1
SPANS = [{}, {"during": "1ns"}, {"during": TICK}, {"within": 0}, {"within": TICK}, {"within": 9}]

LATE = """
static double in, fast, slow, drifting;
static void often(void* context) { fast = in; drifting += in + 1; }
static void seldom(void* context) { slow = in; }
int SMIModelInit(const char* instance) {
  SMIPublishData("in", SMI_FLOAT64, &in, 1, SMI_IN);
  SMIPublishData("fast", SMI_FLOAT64, &fast, 1, SMI_OUT);
  SMIPublishData("slow", SMI_FLOAT64, &slow, 1, SMI_OUT);
  SMIPublishData("drifting", SMI_FLOAT64, &drifting, 1, SMI_OUT);
  SMIExtScheduleEvent(SMIPublishService("often", often, 0), 100000000, 0);
  return SMIExtScheduleEvent(SMIPublishService("seldom", seldom, 0), 1000000000, 0) < 0;
}
"""


class Chain:
    """Models that hand a number on, each at its own period, over wires and a bus.

    The number is new after each action. So whatever the way, the old one at the end of the chain is
    a value from before the action, and the samples of the run say when the new one came.
    """

    def __init__(self, seed: int, library: str) -> None:
        self.random = choose = random.Random(seed)
        self.kind = ["inject", "fault", "call"][seed % 3]
        self.is_paced = seed % 4 == 3
        count = choose.randint(1, 3)
        equipment = [
            {"id": f"m{index}", "library": library, "period": f"{choose.choice([1, 1, 2, 5])}00ms"}
            for index in range(count)
        ]
        if seed % 5 == 4:
            equipment[-1]["worker"] = "far"
        choose.shuffle(equipment)

        wires, self.mappings = [], []
        if self.kind == "inject" and choose.random() < 0.5:
            self.map("m0.whole", "BC_to_RT")
        self.end = "m0.calls" if self.kind == "call" else "m0.whole_out"
        for index in range(1, count + 1):
            if choose.random() < 0.4:
                self.end = self.map(self.end, "RT_to_BC")
            if index < count:
                if choose.random() < 0.4:
                    self.map(f"m{index}.whole", "BC_to_RT")
                wires.append({"from": self.end, "to": f"m{index}.whole"})
                self.end = f"m{index}.whole_out"

        bench = PACED | {"speed": 100} if self.is_paced else {}
        self.scenario = wheel(equipment=equipment, wiring={"connections": wires}, bench=bench)
        if self.mappings:
            minor = choose.choice([50, 100, 300])
            messages = [
                {key: mapping[key] for key in ["rt", "sa", "direction"]}
                | {"every": choose.choice([1, 2]), "offset": f"{choose.randrange(minor - 9)}ms"}
                for mapping in self.mappings
            ]
            frames = {"minor": f"{minor}ms", "major": f"{2 * minor}ms", "messages": messages}
            bus = {"id": "b", "type": "mil1553", "mappings": self.mappings, "frames": frames}
            self.scenario["buses"] = [bus]

    def map(self, port: str, direction: str) -> str:
        rt = len(self.mappings) + 1
        self.mappings.append({"rt": rt, "sa": 1, "parameter": port, "direction": direction})
        return f"b.rt{rt}.{port}"

    def act(self, daemon: Daemon, number: int) -> None:
        if self.kind == "inject":
            daemon.call("inject", name="m0.whole", value=number)
        elif self.kind == "fault":
            daemon.call("faults.inject", target="m0.whole", kind="stuck", value=number)
        else:
            daemon.call("services.call", service="m0.count")


class Chains(ProcedureTest):
    def begin(self, seed: int, library: str) -> tuple[Chain, Daemon]:
        chain = Chain(seed, library)
        daemon = self.daemon(chain.scenario)
        daemon.call("bench.hold", **FORGIVING)
        return chain, daemon

    def test_the_old_value_passes_no_check_and_the_new_one_passes(self) -> None:
        library = compile_model(ECHO)
        for seed in range(20):
            with self.subTest(seed=seed):
                chain, daemon = self.begin(seed, library)

                def passes(number: int, **span: Json) -> bool:
                    conditions = [{"name": chain.end, "equals": number}]
                    return bool(daemon.call("bench.check", conditions=conditions, **span)["passed"])

                daemon.call("bench.wait", duration=5)
                for old, span in enumerate([*SPANS, None]):
                    daemon.call("bench.wait", duration=f"{chain.random.randrange(700)}ms")
                    chain.act(daemon, old + 1)
                    if not chain.is_paced and chain.random.random() < 0.2:
                        daemon.call("checkpoint.save", path=f"{seed}.ckpt", overwrite=True)
                        daemon.call("checkpoint.restore", path=f"{seed}.ckpt")
                        daemon.call("bench.hold")
                    if span is None:
                        read = daemon.call("bench.get", names=[chain.end])[chain.end]
                        self.assertEqual(read["value"], old + read["is_new"], chain.scenario)
                    else:
                        self.assertFalse(passes(old, **span), (span, chain.scenario))
                    daemon.call("bench.catch_up")
                    self.assertTrue(passes(old + 1, within=9), chain.scenario)
                daemon.stop()

    def test_a_change_is_found_at_the_tick_at_which_the_samples_show_it(self) -> None:
        library = compile_model(ECHO)
        for seed in range(350, 368):
            with self.subTest(seed=seed):
                chain, daemon = self.begin(seed, library)
                daemon.call("bench.wait", duration=f"{chain.random.randrange(5000, 6000)}ms")
                onlooker = daemon.connect()
                onlooker.call("subscribe", names=[chain.end])
                chain.act(daemon, 1)
                check = daemon.call(
                    "bench.check", conditions=[{"name": chain.end, "equals": 1}], within=9
                )
                while (sample := onlooker.notification()["params"])["values"][chain.end] != 1:
                    pass
                self.assertEqual(check["tick"], sample["time"], chain.scenario)
                daemon.stop()


class Scripts(ProcedureTest):
    def with_a_slow_model(self, **sections: Json) -> Daemon:
        equipment = [
            {"id": "rw_x", "model": "ideal_wheel"},
            {"id": "echo", "library": compile_model(ECHO), "period": 1},
        ]
        return self.daemon(wheel(equipment=equipment, **sections))

    def test_a_check_waits_for_an_action_in_the_open_and_only_if_that_can_reach_it(self) -> None:
        body = """
            await sim.wait(0.2);
            await sim.inject(TORQUE, 0.1);
            const start = sim.time;
            await sim.expect(TORQUE, { equals: 0.1 });
            await sim.expect("echo.calls", { equals: 0 });
            sim.verify("cursor", sim.time, { equals: start });
            await sim.expect(SPEED, { equals: 1 });
            sim.verify("waited", sim.time - start, { near: 0.1, tolerance: 1e-9 });
            sim.verify("reading", await sim.get(SPEED), { equals: 1 });
            await sim.expect({ [SPEED]: { between: [5, 6] }, "echo.calls": { equals: 0 } }, { within: 1 });
            sim.verify("unrelated", await sim.get("echo.calls"), { equals: 0 });
        """
        for bench in [PACED, {}]:
            self.passes(self.with_a_slow_model(bench=bench), body, budget=FORGIVING)

    def test_a_model_that_works_in_its_events_has_shown_an_input_before_a_check_passes(self) -> None:
        late = wheel(equipment=[{"id": "m", "library": compile_model(LATE)}])
        daemon = self.daemon(late)
        for name, span in [
            ("fast", ""),
            ("fast", "during: 0.1"),
            ("drifting", "within: 5"),
            ("slow", "within: 5"),
        ]:
            setup = "await sim.wait(1.2); await sim.inject('m.in', 100);"
            self.failures(daemon, setup, f"sim.expect('m.{name}', {{below: 50, {span}}})")
            daemon.call("reset")

    def test_an_injection_from_just_before_the_hold_is_waited_for(self) -> None:
        daemon = self.daemon(wheel())
        daemon.call("step")
        daemon.call("inject", name=TORQUE, value=1)
        daemon.call("bench.hold")
        self.assertFalse(daemon.call("bench.check", conditions=[{"name": SPEED, "equals": 0}])["passed"])

    def test_a_check_between_two_actions_hides_no_packet_from_expect_none(self) -> None:
        body = """
            await sim.wait(3);
            await sim.send(99, 1);
            await sim.expect("dhs.obc.mode", { equals: 3 });
            await sim.send(17, 1);
            await sim.telemetry.expectNone({service: 1, subtype: 2}, {during: 2}).catch(() => {});
        """
        self.assertEqual(self.judged(self.daemon(DEMO), body).checks("verdict"), [("PASS",), ("FAIL",)])

    def slow_wheel_on_a_bus(self) -> tuple[Daemon, str]:
        slow = [{"id": "rw_x", "model": "ideal_wheel", "period": 1}]
        setup = "await sim.wait(2.3); const watch = await sim.watchBus({sa: 2}); await sim.inject(TORQUE, 1);"
        return self.daemon(wheel(equipment=slow, buses=wheel_bus())), setup

    def test_no_stream_passes_on_an_item_that_carries_a_value_from_before(self) -> None:
        daemon, setup = self.slow_wheel_on_a_bus()
        for pattern in ["{values: {[SPEED]: 0}}", "(m) => m.values[SPEED] === 0", "{data: [0, 0]}"]:
            for wait, span in [("", ", {within: 2}"), ("await sim.wait(3);", "")]:
                self.failures(daemon, setup + wait, f"watch.expect({pattern}{span})")
                daemon.call("reset")
        setup = "await sim.wait(10); await sim.setOnBoard('dhs.obc.mode_cmd', 1);"
        check = "sim.telemetry.expect({subtype: 25, fields: {'dhs.obc.mode': 3}}, {within: 15})"
        self.failures(self.daemon(DEMO), setup, check)

    def test_an_item_passes_if_its_value_is_new_or_stays_true(self) -> None:
        daemon, setup = self.slow_wheel_on_a_bus()
        for pattern, time in [("100", 3), ("{below: 500}", 2.3)]:
            check = f"const item = await watch.expect({{values: {{[SPEED]: {pattern}}}}}, {{within: 2}});"
            self.passes(daemon, f"{setup}{check} sim.verify('time', +item.time, {{near: {time}, tolerance: 0.01}});")
            daemon.call("reset")
        report_once = """
            await sim.wait(3);
            await sim.setOnBoard("dhs.obc.mode_cmd", 1);
            await sim.send(3, 27, { data: "010001" });
            await sim.telemetry.expect({ fields: { "eps.battery.soc": { above: 0.1 } } }, { within: 0.2 });
        """
        self.passes(self.daemon(DEMO), report_once)

    def test_within_does_not_go_back_to_a_value_that_has_been_replaced(self) -> None:
        daemon, setup = self.slow_wheel_on_a_bus()
        setup += "await sim.expect(SPEED, {above: 250, within: 9});"
        slow = "watch.expect({values: {[SPEED]: 100}}%s)"
        self.passes(daemon, f"{setup} await {slow % ''};")
        daemon.call("reset")
        done = self.judged(daemon, f"{setup} await {slow % ', {within: 1}'};")
        self.assertEqual(done.checks("verdict"), [("PASS",), ("FAIL",)])

    def test_old_values_in_items_are_no_evidence_for_verify_or_expect_none(self) -> None:
        daemon, setup = self.slow_wheel_on_a_bus()
        for check, cause in [
            ("sim.verify('slow', (await watch.expect({}, {within: 2})).values[SPEED] < 1)", "had reached it"),
            ("await watch.expectNone({values: {[SPEED]: {above: 1}}}, {during: 0.6})", "give it more time"),
        ]:
            (error,) = Case(self, daemon, setup + check).finish().events("error")
            self.assertIn(cause, error["message"])
            daemon.call("reset")
        self.passes(daemon, setup + "await watch.expectNone({values: {[SPEED]: {above: 500}}}, {during: 1});")
        daemon.call("reset")
        silenced = setup + "await sim.fault('b.rt1', 'no_response');"
        self.passes(daemon, silenced + "await watch.expectNone({values: {[SPEED]: {above: -1}}}, {during: 3});")

    def test_an_old_reading_is_a_baseline_but_no_evidence(self) -> None:
        daemon = self.with_a_slow_model()
        act = "await sim.wait(1.2); await sim.inject(TORQUE, 0.1); const old = await sim.get(SPEED);"
        for sound in [
            "await sim.wait(2); sim.verify('gain', await sim.get(SPEED) - old, {equals: 20});",
            "sim.verify('gain', await sim.expect(SPEED, {above: 2, within: 1}) > old);",
            "sim.verify('start', await sim.get(SPEED, {fresh: false}), {equals: 0});",
            "sim.verify('command', await sim.get(TORQUE), {equals: 0.1});",
            "await sim.wait(2); sim.verify('error', await sim.get(SPEED) - old - 20, {equals: 0});",
            "await sim.fault(SPEED, 'stuck', {value: 3}); sim.verify('stuck', await sim.get(SPEED) === 3);",
            "await sim.wait(2); sim.verify('elapsed', sim.time > 3); await sim.expect(SPEED, {above: old});",
            "await sim.wait(2); sim.verify('calls', await sim.get('echo.calls'), {equals: 0});"
            "sim.verify('gain', await sim.get(SPEED) - old, {equals: 20});",
        ]:
            self.passes(daemon, act + sound)
            daemon.call("reset")
        for unsound in [
            "sim.verify('slow', old < 1);",
            "await sim.wait(2); sim.verify('slow', old, {below: 1});",
            "await sim.wait(2); sim.verify('slow', old < 1);",
            "await sim.wait(2); await sim.get('echo.calls'); sim.verify('slow', old, {equals: 0});",
            "await sim.wait(2); sim.verify('command', await sim.get(TORQUE), {above: 0}); sim.verify('slow', old < 1);",
            "await sim.inject(TORQUE, 0); sim.verify('slow', old, {below: 1});",
            "await sim.wait(2); await sim.get(TORQUE); sim.verify('slow', old, {below: 1});",
            "await sim.wait(1); const before = await sim.get(SPEED); await sim.inject(TORQUE, 9);"
            "sim.verify('steady', await sim.get(SPEED), {equals: before});",
            "sim.verify('command', await sim.get(TORQUE), {above: 0}); sim.verify('slow', old < 1);",
            "await sim.call('echo.count'); await sim.wait(0.2);"
            "sim.verify('calls', await sim.get('echo.calls') === 0);",
        ]:
            (error,) = Case(self, daemon, act + unsound).finish().events("error")
            self.assertIn("before the last action had reached it", error["message"])
            daemon.call("reset")

    def test_what_stays_true_after_an_action_passes_a_check_that_is_too_short_to_see_it(self) -> None:
        slow = wheel(equipment=[{"id": "rw_x", "model": "ideal_wheel", "period": 0.5}])
        body = """
            await sim.wait(0.1);
            for (const span of [{ within: 0.1 }, { during: 0.1 }]) {
              await sim.inject(TORQUE, 0);
              await sim.expect(SPEED, { equals: 0, ...span });
            }
        """
        self.assertEqual(self.passes(self.daemon(slow), body).checks("time"), [("1",), ("2.1",)])

    def test_within_gives_no_more_time_to_what_is_not_met(self) -> None:
        slow = wheel(equipment=[{"id": "rw_x", "model": "ideal_wheel", "period": 0.5}])
        setup = "await sim.wait(0.1); await sim.inject(TORQUE, 1);"
        (late,) = self.failures(self.daemon(slow), setup, "sim.expect(SPEED, {above: 0, within: 0.3})")
        self.assertEqual(late["time"], "0.4")

    def test_an_action_that_the_run_has_no_time_for_is_an_error(self) -> None:
        setup = "await sim.wait(0.95); await sim.inject(TORQUE, 1); "
        mistakes = ["sim.expect(SPEED, {equals: 0})", "sim.expect(SPEED, {equals: 0, during: 0.01})"]
        daemon = self.daemon(wheel(stop_time=1))
        self.errors(daemon, setup, dict.fromkeys(mistakes, "before the stop time"))

    def test_an_event_for_now_has_run_before_a_check_passes(self) -> None:
        setup = "await sim.wait(1); await sim.schedule('echo.count');"
        self.failures(self.daemon(echo()), setup, "sim.expect('echo.calls', {equals: 0, within: 1})")

    def test_a_fault_on_the_bus_has_shown_before_a_check_passes(self) -> None:
        bus = wheel_bus()
        bus[0]["frames"] = {"minor": 0.5}
        setup = "await sim.wait(1.1); await sim.fault('b.rt1', 'no_response');"
        for name, value in [("b.rt1.healthy", "true"), (f"b.rt1.{SPEED}", "0")]:
            check = f"sim.expect('{name}', {{equals: {value}, within: 2}})"
            self.failures(self.daemon(wheel(buses=bus)), setup, check)

    def test_a_telecommand_has_been_served_before_a_check_passes(self) -> None:
        daemon = self.daemon(DEMO)
        for check in [
            "sim.expect('dhs.obc.tc_rejected', {equals: 0, within: 1})",
            "sim.telemetry.expectNone({service: 1, subtype: 2}, {during: '1ms'})",
        ]:
            self.failures(daemon, "await sim.wait(3.01); await sim.send(99, 1);", check)
            daemon.call("reset")

    def test_a_command_over_the_computers_bus_has_come_before_a_check_passes(self) -> None:
        setup = "await sim.wait(1); await sim.inject(TORQUE, 0.01);"
        check = f"sim.expect('platform.rt1.{SPEED}', {{near: 0, tolerance: 1, within: 2}})"
        self.failures(self.daemon(DEMO), setup, check)

    def test_a_glitch_of_the_bus_between_two_ticks_fails_a_check(self) -> None:
        bus = wheel_bus()
        bus[0]["frames"] = {"minor": "25ms"}
        glitch = {"at": "20.02", "duration": "10ms", "target": "b.rt1", "kind": "no_response"}
        check = "sim.expect('b.rt1.healthy', {equals: true, during: 30})"
        for bench in [{}, PACED]:
            daemon = self.daemon(wheel(buses=bus, faults=[glitch], bench=bench))
            (failure,) = self.failures(daemon, "await sim.wait(0.2);", check, budget=FORGIVING)
            self.assertEqual((failure["actual"], failure["time"][:6]), (False, "20.025"))
            daemon.stop()
