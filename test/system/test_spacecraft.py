"""The demo spacecraft flies, and survives what goes wrong."""

import math
import unittest

from harness import BUILD, ROOT, SANITIZED, Daemon, Json, SystemTest, values

DEMO = ROOT / "config/scenarios/demo.yaml"
CAMPAIGN = ROOT / "config/campaigns/demo.yaml"
SAFE, DETUMBLE, POINTING, IDLE = range(4)
MODE = "dhs.obc.mode"


def sets(*assignments: str) -> list[str]:
    return [word for each in assignments for word in ("--set", each)]


def length(state: Json, name: str, axes: str = "xyz") -> float:
    return math.hypot(*(state[name.replace("?", axis)] for axis in axes))


def degrees_off(state: Json) -> float:
    """Of the true attitude, from the inertial axes."""
    return math.degrees(2 * math.asin(min(length(state, "aocs.body.quaternion_?"), 1)))


class Story(SystemTest):
    def test_the_demo_tumbles_detumbles_points_and_lives_through_eclipse(self) -> None:
        daemon = self.daemon(DEMO)
        states = []
        for minute in range(1, 101):
            daemon.call("run_until", time=f"{minute}min")
            states.append(values(daemon.call("get", names=["*"])))
        modes = [state[MODE] for state in states]
        first = modes.index(POINTING)
        self.assertEqual(modes, [IDLE] + [DETUMBLE] * (first - 1) + [POINTING] * (100 - first))
        self.assertLess(first, 60)

        self.assertGreater(length(states[0], "aocs.body.rate_?"), 0.06)
        self.assertEqual(length(states[0], "aocs.mtq.torque_?"), 0)
        self.assertLess(length(states[first - 1], "aocs.body.rate_?"), 0.02)
        self.assertEqual({length(state, "aocs.rw_?.speed") for state in states[:first]}, {0})

        self.assertGreater(length(states[first], "aocs.rw_?.speed"), 10)
        self.assertLess(max(map(degrees_off, states[first + 8 :])), 0.2)
        self.assertEqual(states[-1]["platform.messages"], 6 * 60_000)
        self.assertEqual(states[-1]["platform.failures"], 0)

        changes = {
            (after["aocs.body.illumination"], after["eps.battery.soc"] > before["eps.battery.soc"])
            for before, after in zip(states, states[1:])
            if before["aocs.body.illumination"] == after["aocs.body.illumination"]
            and after["eps.battery.soc"] != before["eps.battery.soc"]
        }
        self.assertEqual(changes, {(1, True), (0, False)})
        status = daemon.call("status")
        self.assertEqual((status["state"], status["warnings"]), ("finished", []))

    def test_it_runs_in_real_time_by_changing_the_tick_alone(self) -> None:
        brief = sets("simulation.stop_time=0.5", "equipment.obc.mode=pointing")
        flat_out = self.summary(DEMO, *brief)
        paced = self.summary(DEMO, *brief, *sets("bench.tick=realtime"))
        self.assertGreater(paced["timing"]["lateness_ns"]["max"], 0)
        self.assertEqual((paced["ticks"], paced["digest"]), (5, flat_out["digest"]))

    def test_the_composition_root_drives_its_wheel_and_answers_a_telecommand(self) -> None:
        run = self.execute(BUILD / "examples/platform/platform")
        self.assertIn("telemetry at 10 s: alive\n", run.stdout)
        lines = dict(line.split(" = ") for line in run.stdout.splitlines() if " = " in line)
        # J dw/dt = torque - c - b w, for the 28.8 s since the command arrived.
        expected = (0.01 - 2e-4) / 2e-6 * -math.expm1(-1e-3 * 28.8) * 30 / math.pi
        speed = float(lines["platform_1553.rt5.aocs.rw1.speed"])
        self.assertAlmostEqual(speed, expected, delta=0.01 * expected)
        self.assertEqual(run.stderr, "")


class Failures(SystemTest):
    def pointing(self, *assignments: str) -> Daemon:
        """At 20 s, and 11 degrees off its target at the start."""
        start = "equipment.body.start={rate: [0, 0, 0], quaternion: [1, 0.1, 0, 0]}"
        plan = ["equipment.obc.mode=pointing", "commands=[]", "equipment.obc.housekeeping=[]"]
        daemon = self.daemon(DEMO, *sets(start, *plan, *assignments))
        daemon.call("run_until", time=20)
        daemon.call("packets.subscribe")
        return daemon

    def assert_events(self, daemon: Daemon, until: float, *expected: tuple[int, Json]) -> None:
        """Runs on. A connection test marks the end of what there is to hear."""
        daemon.call("run_until", time=until)
        daemon.call("packets.send", service=17, subtype=1, ack=0)
        daemon.call("step", ticks=1)
        events = []
        while (report := daemon.client.notification()["params"])["service"] != 17:
            if report["service"] == 5:
                events.append((report["subtype"], report["fields"]))
        self.assertEqual(events, list(expected))

    def test_a_silent_wheel_means_safe_mode_until_it_is_back_and_a_command_comes(self) -> None:
        for target, kind in [("platform.rt2", "no_response"), ("aocs.rw_y.speed", "silent")]:
            with self.subTest(kind):
                daemon = self.pointing()
                daemon.call("faults.inject", target=target, kind=kind)
                self.assert_events(daemon, 20.8)
                self.assert_events(
                    daemon,
                    22,
                    (4, {"event": "wheel_silent", "terminal": 2}),
                    (1, {"event": "mode_changed", "mode": "safe"}),
                )
                self.assertEqual(daemon.client.value("dhs.obc.silent_wheels"), 0b010)
                self.assertEqual(daemon.client.value("aocs.rw_x.torque_cmd"), 0)

                daemon.call("packets.set", name="dhs.obc.mode_cmd", value=POINTING)
                self.assert_events(daemon, 23, (2, {"event": "mode_refused", "mode": "pointing"}))
                daemon.call("faults.clear")
                self.assert_events(daemon, 25, (1, {"event": "wheel_recovered", "terminal": 2}))
                self.assertEqual(daemon.client.value(MODE), SAFE)

                daemon.call("packets.set", name="dhs.obc.mode_cmd", value=POINTING)
                self.assert_events(daemon, 100, (1, {"event": "mode_changed", "mode": "pointing"}))
                self.assertLess(degrees_off(values(daemon.call("get", names=["aocs.*"]))), 0.2)

    def test_one_dead_line_is_ridden_out_on_the_other(self) -> None:
        daemon = self.pointing()
        daemon.call("faults.inject", target="platform.rt2", kind="no_response", line="A")
        self.assert_events(daemon, 25)
        self.assertEqual(daemon.client.value(MODE), POINTING)
        self.assertGreater(daemon.client.value("platform.retries"), 90)

    def test_the_watchdog_restarts_a_computer_that_nobody_talks_to(self) -> None:
        daemon = self.pointing("equipment.obc.watchdog=30s")
        for time in (45, 70):
            daemon.call("inject", name="dhs.obc.watchdog_kick", value=1)
            daemon.call("run_until", time=time)
        self.assert_events(daemon, 74)
        self.assert_events(daemon, 103)
        self.assert_events(
            daemon,
            134,
            (4, {"event": "watchdog_expired"}),
            (3, {"event": "restarted"}),
            (1, {"event": "mode_changed", "mode": "safe"}),
        )
        self.assertEqual(daemon.client.value("dhs.obc.restarts"), 1)

    def test_a_disabled_event_is_not_reported(self) -> None:
        daemon = self.pointing()
        for subtype, expected in [(6, []), (5, [(3, {"event": "restarted"})])]:
            daemon.call("packets.send", service=5, subtype=subtype, data="02 0001 0006")
            daemon.call("step", ticks=1)
            daemon.call("services.call", service="obc.restart")
            self.assert_events(daemon, 30 - subtype, *expected)

    def test_a_check_names_what_is_wrong_with_the_computer(self) -> None:
        for assignment, message in [
            ("equipment.obc.bus=platfrom", 'did you mean "platform"?'),
            ("equipment.obc.wheels.rw_x.id=rw_q", 'the wheel "rw_q" is not on platform'),
            ("equipment.obc.wheels.rw_x.start.axis=[0, 0, 0]", "must not be all zeros"),
            ("equipment.obc.start.slew_rate=-1", "from 0 to 100"),
            ("equipment.obc.mode=pointng", 'did you mean "pointing"?'),
            ("equipment.obc.housekeeping.0.parameters=[dhs.obc.mod]", 'mean "dhs.obc.mode"?'),
            ("equipment.obc={id: obc, model: ideal_wheel}", "a TTC needs an OBC"),
            ("equipment.ttc.model=obc", "a run has one OBC"),
            ("bench.ground.telemetry=nowhere", "is not an address"),
            ("ground={telemetry: 10015}", "put it under bench.ground"),
        ]:
            with self.subTest(assignment):
                errors = self.check(DEMO, *sets(assignment), status=2)["errors"]
                self.assertIn(message, "\n".join(error["message"] for error in errors))


@unittest.skipIf(SANITIZED, "its hours of flight would take minutes")
class ShippedCampaign(SystemTest):
    def report(self, *arguments: str, status: int) -> Json:
        # Recording every tick would take longer than the cases.
        options = ["--out", "results", "--json", "--jobs", "1", *sets("record.period=1min")]
        return self.orrery("campaign", CAMPAIGN, *options, *arguments, status=status).json

    def test_every_procedure_passes_and_every_requirement_is_covered(self) -> None:
        report = self.report(status=0)
        self.assertEqual(report["totals"]["PASS"], len(list(CAMPAIGN.parent.glob("*/[!_]*/*.mjs"))))
        self.assertEqual({each["verdict"] for each in report["requirements"]}, {"PASS"})

    def test_a_spacecraft_with_a_defect_fails(self) -> None:
        for procedure, defect, name in [
            ("undervoltage", "equipment.pcdu.start.uvlo_voltage=3.05", "eps.pcdu.uvlo_active"),
            ("wheel_spin_up", "equipment.rw_x.start.coulomb_friction=0.0005", "aocs.rw_x.speed"),
            ("parity_errors", "buses.platform.retries=0", "bus"),
            ("loss_of_signal", "equipment.sbt.start.hysteresis=1", "ttc.ttc.has_lock"),
            ("wheel_loss", "equipment.obc.wheel_timeout=2s", MODE),
        ]:
            with self.subTest(defect):
                (case,) = self.report("--filter", procedure, *sets(defect), status=1)["cases"]
                self.assertEqual(case["verdict"], "FAIL", case["reasons"])
                self.assertIn(f": {name}", case["reasons"][0])
