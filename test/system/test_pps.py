"""PPS through scenarios. Real lines are in test/rig, and the timing is in test/pps."""

import os
import signal
import unittest

from harness import ROOT, Json, SystemTest, compile_model, values, wait_until, warning_counts

NO_SPIN = {"spin": "off"}
SILENT = {"simulated": {"glitches": [{"kind": "missing", "at": 0, "duration": "1d"}]}}


def counting(stop_time: str, **bench: Json) -> Json:
    """A model that counts the pulses."""
    return {
        "simulation": {"dt": "50ms", "stop_time": stop_time},
        "equipment": [{"id": "probe", "library": compile_model("probe.c")}],
        "pps": {"services": ["probe.count"]},
        "bench": {"realtime": NO_SPIN, **bench},
    }


def following(source: Json) -> Json:
    bench = {"tick": "pps", "realtime": NO_SPIN, "pps": {"input": source}}
    return {"simulation": {"dt": "50ms"}, "bench": bench}


class PulsesTest(SystemTest):
    def test_the_desk_and_a_rack_with_a_worker_give_one_digest(self) -> None:
        desk = self.summary(counting("1.2"))
        self.assertEqual(values(desk["parameters"])["probe.calls"], 2)
        self.assertEqual(values(desk["parameters"])["probe.called_at"], 1_000_000_000)

        glitches = [{"kind": "storm", "at": 2.2, "duration": 0.5, "count": 20}]
        source = {"simulated": {"drift": 50, "jitter": "1us", "glitches": glitches}}
        scenario = counting("1.2", tick="pps", pps={"input": source})
        scenario["equipment"][0]["worker"] = "aside"
        rack = self.summary(scenario)
        self.assertEqual(rack["digest"], desk["digest"])
        self.assertAlmostEqual(values(rack["parameters"])["pps.drift"], 50, delta=5)
        self.assertEqual(warning_counts(rack)["pps_rejected", "pps"], 20)

    def test_the_shipped_scenario_loses_its_lock_and_finds_it_again(self) -> None:
        summary = self.summary(ROOT / "config/scenarios/pps.yaml", "--set", "bench.tick=software")
        found = values(summary["parameters"])
        self.assertEqual(found["pps.state"], "locked")
        self.assertEqual(found["pps.pulses"] + found["pps.missed"], 30)
        self.assertEqual(warning_counts(summary)["pps_holdover", "pps"], 7)

    def test_a_missing_pulse_calls_nothing_if_the_tick_does_not_follow_the_source(self) -> None:
        source = {"simulated": {"glitches": [{"kind": "missing", "at": 4, "duration": 3}]}}
        summary = self.summary(counting("10", pps={"input": source}))
        self.assertEqual(values(summary["parameters"])["probe.calls"], 6)


class WaitingTest(SystemTest):
    def test_no_pulse_at_all_is_a_time_out(self) -> None:
        summary = self.summary(following({**SILENT, "timeout": "50ms"}), status=3)
        self.assertEqual((summary["result"], summary["ticks"]), ("failed", 0))
        self.assertIn("no PPS came from the simulated source in 0.05 s", summary["reason"])

    def test_the_socket_answers_and_stops_a_run_that_waits_for_a_pulse(self) -> None:
        daemon = self.daemon(following({**SILENT, "timeout": "1h"}))
        daemon.client.wait_for(state="standby")
        self.assertIn("follows a PPS", self.refusal(daemon, "speed", factor=2).message)
        daemon.call("start")
        daemon.client.wait_for(state="waiting", waiting_on="PPS from the simulated source")
        self.assertEqual(daemon.client.value("pps.state"), "acquiring")
        daemon.call("stop")
        self.assertEqual(daemon.client.wait_for(state="finished")["ticks"], 0)

    def test_a_signal_ends_the_wait(self) -> None:
        run = self.foreground(following({**SILENT, "timeout": "1h"}))
        run.client.wait_for(state="waiting")
        run.stop(signal.SIGINT)
        self.assertEqual(run.json["result"], "stopped")

    def test_it_listens_while_standing_by(self) -> None:
        daemon = self.daemon(following("simulated"))
        daemon.client.wait_for(state="standby")
        wait_until(lambda: daemon.client.value("pps.pulses") >= 2, "two pulses")
        self.assertEqual(daemon.call("status")["ticks"], 0)


class RefusalTest(SystemTest):
    def error_of(self, scenario: Json) -> str:
        self.assertTrue(self.check(scenario)["ok"])
        return self.orrery("run", self.scenario_file(scenario), status=3).stderr

    @unittest.skipIf(os.path.exists("/dev/pps0"), "this host has a PPS")
    def test_a_pps_tick_never_falls_back_to_a_simulated_source(self) -> None:
        error = self.error_of({"simulation": {"dt": 1}, "bench": {"tick": "pps"}})
        self.assertIn("/dev/pps0: there is no such device", error)
        self.assertIn("bench.pps.input", error)

    def test_what_is_absent_or_something_else_is_named(self) -> None:
        file = self.write("plain", "")
        self.assertIn("not a PPS device", self.error_of(following({"device": str(file)})))
        for chip in (file, self.folder / "absent"):
            error = self.error_of(following({"chip": str(chip), "line": 17}))
            self.assertIn(f"PPS cannot use line 17 of chip {chip}", error)
            self.assertRegex(error, "is not a GPIO chip|there is no|without libgpiod")

    def test_each_mistake_is_placed_and_explained(self) -> None:
        def simulated(**keys: Json) -> Json:
            return {"pps": {"input": {"simulated": keys}}}

        line = {"chip": 0, "line": 1}
        jump = {"kind": "jump", "at": 1, "by": 0.3}
        benches = {
            "bench.pps.input: give exactly one of": {"pps": {"input": {**line, "device": "x"}}},
            "or the word simulated": {"pps": {"input": "gpio"}},
            "line: a line's number needs its chip": {"pps": {"input": {"line": 1}}},
            "only a line has a chip": {"pps": {"input": {"chip": 0, "device": "x"}}},
            'did you mean "window"': {"pps": {"input": {**line, "widnow": 1}}},
            "window: 1 s is not between": {"pps": {"input": {**line, "window": 1}}},
            "tolerance: 0.001 s is not between": {"pps": {"input": {**line, "tolerance": "1ms"}}},
            "slew: 0": {"pps": {"input": {**line, "slew": 0}}},
            "ppm is not between": simulated(drift=".nan"),
            "jitter: -1 s": simulated(jitter=-1),
            '"by"': simulated(glitches=[{"kind": "jump", "at": 1}]),
            "the jumps come to 0.6 s": simulated(glitches=[jump, jump]),
            "at most 1000 glitches": simulated(glitches=[{"kind": "stray", "at": 1}] * 1001),
            "goes flat out gives no PPS": {"pps": {"output": line}},
            "would miss its seconds": {"pps": {"input": line}},
            "leaves no gap": {"tick": "realtime", "speed": 10, "pps": {"output": line}},
            "leave bench.speed out": {"tick": "pps", "speed": 2},
        }
        actions = {
            'did you mean "probe.count"': {"services": "probe.cuont"},
            "is listed twice": {"services": ["probe.count"] * 2},
            "pps.interrupt: there is no emulator": {"interrupt": 6},
            "63": {"interrupt": 64},
        }
        cases = {text: counting("1", **bench) for text, bench in benches.items()}
        cases |= {text: counting("1") | {"pps": pps} for text, pps in actions.items()}
        for text, scenario in cases.items():
            with self.subTest(text):
                (error,) = self.check(scenario, status=2)["errors"]
                self.assertIn(text, error["message"])
                self.assertGreater(error["line"], 0)
