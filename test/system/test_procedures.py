"""Test procedures against a daemon, seen through the events that main.mjs writes."""

import json
import os
import re
import resource
import shutil
import signal
import socket
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from harness import (
    BUILD,
    ROOT,
    SPEED,
    TORQUE,
    Daemon,
    Json,
    Process,
    SystemTest,
    compile_model,
    parse_json,
    wait_until,
    wheel,
)

MAIN = BUILD / "share/orrery/procedure/main.mjs"
NODE = os.environ.get("ORRERY_NODE", "node")
DEMO = ROOT / "config/scenarios/demo.yaml"

PACED = {"tick": "realtime", "speed": 20, "realtime": {"spin": "off"}}
# A loaded host has overruns.
FORGIVING = {"overruns": 1_000_000}

EXAMPLE = """
    await sim.inject(TORQUE, 0.1);
    await sim.wait("2s");
    await sim.expect(SPEED, { near: 20, tolerance: 1e-9 });
    await sim.expect(SPEED, { above: 25, within: "1s" });
    await sim.expect(SPEED, { below: 1000, during: "5s" });
"""

# Each OUT port repeats its IN port.
ECHO = """
#include <unistd.h>
static int64_t whole, calls;
static double real;
static void count(void* context) { ++calls; }
static void stall(void* context) { usleep(30000); }
int SMIModelInit(const char* instance) {
  SMIPublishData("whole", SMI_INT64, &whole, 1, SMI_IN);
  SMIPublishData("real", SMI_FLOAT64, &real, 1, SMI_IN);
  SMIPublishData("whole_out", SMI_INT64, &whole, 1, SMI_OUT);
  SMIPublishData("real_out", SMI_FLOAT64, &real, 1, SMI_OUT);
  SMIPublishData("calls", SMI_INT64, &calls, 1, SMI_OUT);
  SMIPublishService("count", count, 0);
  SMIPublishService("stall", stall, 0);
  return 0;
}
"""


def wheel_bus() -> Json:
    mappings = [
        {"rt": 1, "sa": 1, "parameter": TORQUE, "direction": "BC_to_RT"},
        {"rt": 1, "sa": 2, "parameter": SPEED, "direction": "RT_to_BC"},
    ]
    return [{"id": "b", "type": "mil1553", "rt_count": 2, "mappings": mappings}]


def echo(**sections: Json) -> Json:
    return wheel(equipment=[{"id": "echo", "library": compile_model(ECHO)}], **sections)


class Case:
    """A procedure in the background. The first line of its body is line 3 of its file."""

    def __init__(self, test: "ProcedureTest", daemon: Daemon, body: str, **case: Json) -> None:
        folder = Path(tempfile.mkdtemp(dir=test.folder))
        self.file = folder / "a case.mjs"
        self.file.write_text(
            f'const [TORQUE, SPEED] = ["{TORQUE}", "{SPEED}"]; {case.pop("head", "")}\n'
            f"export default async function (sim) {{\n{textwrap.dedent(body).strip()}\n}}\n"
        )
        self._events = folder / "events"
        daemon.call("status")
        case = {"procedure": self.file, "socket": daemon.path, "folder": folder, **case}
        command = [NODE, MAIN, json.dumps(case, default=str)]
        self.process: Process = test.start("sh", "-c", 'exec "$@" 3>"$0"', self._events, *command)

    def events(self, kind: str) -> list[Json]:
        lines = self._events.read_text().split("\n")[:-1] if self._events.exists() else []
        return [event for event in map(parse_json, lines) if event["event"] == kind]

    @property
    def digest(self) -> Json:
        return self.events("end")[0]["digest"]

    def wait_for_note(self) -> None:
        wait_until(lambda: self.events("note") or self.events("error"), "a note")

    def finish(self) -> "Case":
        self.process.wait()
        return self

    def checks(self, *keys: str) -> list[tuple[Any, ...]]:
        return [tuple(check[key] for key in keys) for check in self.events("check")]


class ProcedureTest(SystemTest):
    def judged(self, daemon: Daemon, body: str, **case: Json) -> Case:
        """Runs a procedure that has to come to its end without an error."""
        done = Case(self, daemon, body, **case).finish()
        self.assertEqual(done.events("error"), [])
        self.assertEqual(len(done.events("end")), 1, done.process.stderr)
        return done

    def passes(self, daemon: Daemon, body: str, **case: Json) -> Case:
        done = self.judged(daemon, body, **case)
        details = done.checks("verdict", "message", "invalid_because")
        self.assertEqual(set(done.checks("verdict")), {("PASS",)}, details)
        return done

    def failures(self, daemon: Daemon, setup: str, *checks: str, **case: Json) -> list[Json]:
        """Runs checks that all have to fail, each caught by the script."""
        caught = "\n".join(f"try {{ await {check}; }} catch {{}}" for check in checks)
        done = self.judged(daemon, f"{setup}\n{caught}", **case)
        self.assertEqual(done.checks("verdict"), [("FAIL",)] * len(checks), done.checks("message"))
        return done.events("check")

    def errors(self, daemon: Daemon, setup: str, mistakes: dict[str, str]) -> None:
        """Makes calls that each have to be an error with those words, though they are caught."""
        caught = "\n".join(f"try {{ await {mistake}; }} catch {{}}" for mistake in mistakes)
        done = Case(self, daemon, setup + caught).finish()
        errors = done.events("error")
        self.assertEqual([error["line"] for error in errors], list(range(3, 3 + len(mistakes))))
        for words, error in zip(mistakes.values(), errors):
            self.assertIn(words, error["message"])
        self.assertEqual(done.events("check"), [])


class Checks(ProcedureTest):
    def test_the_same_file_gives_the_same_checks_in_lock_step_and_in_real_time(self) -> None:
        # The speed grows by 1 in each tick, so the 26th makes it more than 25.
        expected = [("2", "2", 20), ("2", "2.5", 26), ("2.6", "7.6", 76)]
        for bench in [{}, PACED]:
            with self.subTest(bench=bench):
                done = self.passes(self.daemon(wheel(bench=bench)), EXAMPLE, budget=FORGIVING)
                self.assertEqual(done.checks("from", "time", "actual"), expected)
                self.assertEqual(done.checks("line"), [(5,), (6,), (7,)])

    def test_lock_step_gives_the_digest_of_the_same_run_without_a_procedure(self) -> None:
        daemon = self.daemon(wheel())
        daemon.call("inject", name=TORQUE, value=0.1)
        plain = daemon.call("run_until", time="7.6")
        daemon.call("reset")
        (end,) = self.passes(daemon, EXAMPLE).events("end")
        self.assertEqual((end["time"], end["digest"]), ("7.6", plain["digest"]))

    def test_a_slow_script_on_a_running_bench_is_judged_at_its_cursor(self) -> None:
        daemon = self.daemon(wheel(bench=PACED), "--start")
        dawdle = "await new Promise((resolve) => setTimeout(resolve, 60));"
        body = EXAMPLE.replace(";\n", f"; {dawdle}\n")
        body += "sim.verify('v', await sim.get(SPEED), {equals: 76});"
        done = self.passes(daemon, body, budget=FORGIVING)
        self.assertEqual(done.checks("actual"), [(20,), (26,), (76,), (76,)])
        self.assertEqual(daemon.call("status")["state"], "executing")

    def test_on_a_running_bench_checks_are_counted_from_the_action_or_the_restore(self) -> None:
        body = """
            const dawdle = () => new Promise((resolve) => setTimeout(resolve, 40));
            await dawdle();
            await sim.inject(TORQUE, 0.1);
            const injected = sim.time;
            await dawdle();
            await sim.expect(SPEED, { equals: 1 });
            await sim.expect(SPEED, { above: 2.5, within: 1 });
            sim.verify("three ticks", sim.time - injected, { near: 0.3, tolerance: 1e-9 });

            await sim.checkpoint.save("spinning");
            await sim.fault(SPEED, "fail");
            await sim.checkpoint.restore("spinning");
            const restored = await sim.get(SPEED);
            await sim.wait(0.5);
            await dawdle();
            await sim.expect(SPEED, { equals: restored + 5 });
        """
        self.passes(self.daemon(wheel(bench=PACED), "--start"), body, budget=FORGIVING)

    def test_a_glitch_of_one_tick_fails_a_check_at_that_tick(self) -> None:
        glitch = {"at": 1.5, "duration": 0.1, "target": SPEED, "kind": "bias", "value": 7}
        for bench in [{}, PACED]:
            with self.subTest(bench=bench):
                daemon = self.daemon(wheel(bench=bench, faults=[glitch]))
                body = """
                    sim.step("coast");
                    await sim.wait(0.1);
                    await sim.expect(SPEED, { between: [-1, 1], during: "1min" });
                    sim.note("not reached");
                """
                done = self.judged(daemon, body, budget=FORGIVING)
                keys = ["verdict", "time", "actual", "low", "high", "step", "file", "line"]
                self.assertEqual(
                    done.checks(*keys), [("FAIL", "1.5", 7, -1, 1, "coast", str(done.file), 5)]
                )
                self.assertEqual((done.events("note"), done.events("end")[0]["time"]), ([], "1.6"))
                if bench:
                    self.assertEqual(done.checks("samples")[0][0][-2:], [["1.4", 0], ["1.5", 7]])
                else:
                    self.assertEqual(daemon.call("status")["ticks"], 16)

    def test_limits_are_strict_or_inclusive_as_their_names_say(self) -> None:
        daemon = self.daemon(wheel())
        body = """
            await sim.inject(TORQUE, 0.1);
            await sim.wait(2);
            for (const condition of [{ between: [20, 20] }, { near: 19, tolerance: 1 },
                                     { equals: 20 }, { above: 19.999, below: 20.001 }]) {
              sim.verify("speed", await sim.expect(SPEED, condition), condition);
            }
        """
        self.passes(daemon, body)
        conditions = ["{above: 20}", "{below: 20}", "{equals: 21}", "{near: 19, tolerance: 0.999}"]
        checks = [f"sim.expect(SPEED, {each})" for each in conditions]
        checks += [f"sim.verify('v', 20, {each})" for each in conditions]
        # The fifth tick from here gives 25, and the sixth is beyond the span.
        self.failures(daemon, "", *checks, "sim.expect(SPEED, {above: 25, within: 0.5})")

    def test_several_parameters_are_judged_at_the_same_ticks(self) -> None:
        body = """
            await sim.inject(TORQUE, 0.1);
            const CLOCK = "svf.sim_time";
            await sim.expect({ [SPEED]: { above: 2 }, [CLOCK]: { above: 0.45 } }, { within: 1 });
            await sim.expect({ [SPEED]: { below: 9 }, [CLOCK]: { below: 5 } }, { during: 1 });
        """
        self.assertEqual(
            self.judged(self.daemon(wheel()), body).checks("verdict", "name", "time"),
            [("PASS", SPEED, "0.5"), ("PASS", "svf.sim_time", "0.5"), ("FAIL", SPEED, "0.8")],
        )

    def test_a_value_that_is_stale_nan_or_unwritten_fails_and_says_why(self) -> None:
        daemon = self.daemon(echo())
        check = 'sim.expect("echo.real_out", {below: 1})'
        (unwritten,) = self.failures(daemon, "", check)
        self.assertIn("has never been written", unwritten["message"])
        silence = """
            await sim.wait(1); await sim.fault("echo.real_out", "silent"); await sim.wait(5);
        """
        stale, _ = self.failures(daemon, silence, check, check.replace("1}", "1, fresh: 4.9}"))
        self.assertIn("stale at 6 s: it was last written at 0.9 s", stale["message"])
        self.passes(daemon, f"{silence} await {check.replace('1}', '1, fresh: 5}')};")
        poison = 'await sim.inject("echo.real", NaN); await sim.wait(1);'
        (nan,) = self.failures(daemon, poison, check)
        self.assertEqual(nan["actual"], "NaN")

    def test_a_slow_model_is_fresh_between_its_steps(self) -> None:
        slow = wheel(equipment=[{"id": "rw_x", "model": "ideal_wheel", "period": 0.5}])
        self.passes(self.daemon(slow), "await sim.expect(SPEED, {equals: 0, during: 3});")

    def test_large_integers_and_nan_are_exact(self) -> None:
        daemon = self.daemon(echo())
        body = """
            await sim.inject("echo.whole", 9007199254740993n);
            await sim.inject("echo.real", NaN);
            await sim.wait(0.1);
            await sim.expect("echo.whole_out", { equals: 2n ** 53n + 1n });
            await sim.expect("echo.whole_out", { above: 2 ** 53, below: 2n ** 53n + 2n });
            await sim.expect("echo.real_out", { equals: NaN });
            sim.verify("get", await sim.get("echo.whole_out") === 9007199254740993n);
            sim.verify("peek", Number.isNaN((await sim.peek("echo.real")).value));
        """
        actual = self.passes(daemon, body).checks("actual")
        self.assertEqual(actual[:3], [("9007199254740993",), ("9007199254740993",), ("NaN",)])
        self.failures(
            daemon,
            "",
            'sim.expect("echo.whole_out", {equals: 2 ** 53})',
            'sim.expect("echo.whole_out", {near: 2n ** 53n, tolerance: 0.5})',
            "sim.verify('v', 2n ** 53n + 1n, {equals: 2 ** 53})",
        )

    def test_a_wait_halts_at_a_tick_though_events_lie_between(self) -> None:
        body = """
            await sim.call("echo.count");
            const event = await sim.schedule("echo.count", { delta: "30ms", cycle: "30ms" });
            await sim.expect("echo.calls", { above: 5, within: 1 });
            sim.verify("cursor", sim.time, { equals: 0.3 });
            await sim.unschedule(event);
            await sim.wait(1);
            await sim.expect("echo.calls", { equals: 10 });  // At 0, 0.03 ... 0.27.
        """
        self.passes(self.daemon(echo()), body)

    def test_a_restored_checkpoint_takes_the_cursor_back(self) -> None:
        body = """
            await sim.inject(TORQUE, 0.1);
            await sim.wait(1);
            await sim.checkpoint.save("spinning");
            await sim.fault(SPEED, "fail");
            await sim.wait(3);
            await sim.checkpoint.restore("spinning");
            await sim.wait(1);
            await sim.expect(SPEED, { equals: 20 });
        """
        self.assertEqual(self.passes(self.daemon(wheel()), body).checks("time", "run"), [("2", 1)])

    def test_a_time_that_is_computed_is_rounded_to_nanoseconds(self) -> None:
        body = "await sim.wait(3 * 0.1); sim.verify('cursor', sim.time, {equals: 0.3});"
        self.passes(self.daemon(wheel()), body)

    def test_a_first_check_during_a_span_begins_at_the_first_tick(self) -> None:
        glitch = {"duration": 0.1, "target": SPEED, "kind": "bias", "value": 7}
        body = "await sim.expect(SPEED, {equals: 0, during: 1});"
        for bench in [{}, PACED]:
            for faults, expected in [([], ("PASS", "1", 0)), ([glitch], ("FAIL", "0", 7))]:
                daemon = self.daemon(wheel(bench=bench, faults=faults))
                done = self.judged(daemon, body, budget=FORGIVING)
                self.assertEqual(done.checks("verdict", "time", "actual"), [expected])
                daemon.stop()

    def test_a_run_that_was_restored_at_loading_is_judged_from_its_checkpoint(self) -> None:
        spin_up = {"commands": [{"at": 0, "name": TORQUE, "value": 0.1}]}
        checkpoints = [{"at": 1, "file": "a.ckpt"}]
        saved = self.summary(wheel(stop_time=3, checkpoints=checkpoints, **spin_up))
        body = """
            await sim.expect(SPEED, { equals: 9 });
            await sim.expect(SPEED, { between: [9, 29], during: 2 });
        """
        for number, bench in enumerate([{}, PACED]):
            files = ["--restore", "a.ckpt", "--record", f"{number}.orr"]
            daemon = self.daemon(wheel(stop_time=3, bench=bench, **spin_up), *files)
            done = self.passes(daemon, body, budget=FORGIVING)
            self.assertEqual(done.checks("time", "actual"), [("1", 9), ("3", 29)])
            self.assertEqual(done.events("end")[0]["digest"], saved["digest"])

    def test_a_model_in_a_worker_gives_the_same_checks_and_digest(self) -> None:
        far = [{"id": "rw_x", "model": "ideal_wheel", "worker": "far"}]
        here = self.passes(self.daemon(wheel()), EXAMPLE)
        daemon = self.daemon(wheel(equipment=far))
        there = self.passes(daemon, EXAMPLE)
        self.assertEqual(there.checks("message"), here.checks("message"))
        self.assertEqual(there.digest, here.digest)
        silence = 'await sim.fault(SPEED, "silent"); await sim.wait(5);'
        (stale,) = self.failures(daemon, silence, "sim.expect(SPEED, {above: 0})")
        self.assertIn("stale", stale["message"])

    def test_a_real_terminal_is_checked_and_not_the_model_that_it_replaces(self) -> None:
        card = {"type": "aim", "library": str(BUILD / "test/card/libaim_standin.so")}
        rack = {"buses": {"b": {"card": card, "timing": "wait", "timeout": 30, "rt1": "real"}}}
        unit = {"AIM_STANDIN_TERMINALS": "1.2=4120,0000"}  # 10 rpm, where the model has 0.
        daemon = self.daemon(wheel(bench=rack, buses=wheel_bus()), env=unit)
        daemon.call("arm")
        body = """
            await sim.wait(1);
            sim.verify("get", await sim.get(`rw_x.${SPEED}`), { equals: 10 });
            sim.verify("list", (await sim.expect({ [SPEED]: { above: 0 } }))[SPEED] === 10);
            await sim.expect(SPEED, { equals: 0 });
        """
        copy = f"b.rt1.{SPEED}"
        self.assertEqual(
            self.judged(daemon, body).checks("name", "verdict"),
            [("get", "PASS"), (copy, "PASS"), ("list", "PASS"), (copy, "FAIL")],
        )
        calls = [
            "sim.expect(TORQUE, {equals: 0, fresh: false})",
            "sim.fault(SPEED, 'fail')",
            "sim.get(`rw_x.${TORQUE}`, {fresh: false})",
            "sim.fault(`rw_x.${TORQUE}`, 'fail')",
        ]
        self.errors(daemon, "", dict.fromkeys(calls, "the real b.rt1 has taken its place"))


class Scripts(ProcedureTest):
    def test_a_broken_script_is_an_error_at_its_line(self) -> None:
        daemon = self.daemon(wheel())
        for line, words in {
            "sim.wait(1); await sim.get(SPEED);": "sim.wait had not been awaited",
            "sim.expect(SPEED, {equals: 0, during: '200d'});": "sim.expect had not been awaited",
            "sim.wait(0); await new Promise((go) => setTimeout(go, 20));": "had not been awaited",
            "setTimeout(() => sim.verify('late', true));": "after the procedure had ended",
            "console.assert(1 > 2, 'order');": 'console.assert has failed: "order"',
            "process.exit(0);": "process.exit(0)",
            "await sim.wait(0); await new Promise(() => {});": "nothing is left to settle",
            "let let = ;": "SyntaxError",
            "null.field;": "TypeError",
            "Promise.reject(new RangeError('aside'));": "RangeError: aside",
        }.items():
            with self.subTest(line):
                body = f"sim.verify('first', true);\n{line}"
                done = Case(self, daemon, body).finish()
                error = done.events("error")[0]
                self.assertIn(words, error["message"])
                self.assertEqual((error["file"], error["line"]), (str(done.file), 4))
                daemon.client.wait_for(held_by=None)

    def test_a_mistake_is_an_error_even_if_the_script_catches_it(self) -> None:
        mistakes = {
            'sim.expect("aocs.rw_x.sped", {above: 1})': f'did you mean "{SPEED}"',
            "sim.expect(SPEED, {above: 1, withn: 1})": 'did you mean "within"',
            "sim.expcet(SPEED, {above: 1})": 'did you mean "expect"',
            "sim.expect(SPEED, {below: 1}, {during: 1})": "takes 2 arguments, not 3",
            "sim.expect(SPEED, {below: 1, during: sim.parameters.typo})": "during is undefined",
            "sim.expect(SPEED, {within: 1})": "a condition has one of",
            "sim.expect(SPEED, {near: 1})": "near and tolerance go together",
            "sim.expect(SPEED, {between: [2, 1]})": "the lower limit comes first",
            "sim.expect(SPEED, {above: NaN})": "above is NaN",
            "sim.expect(SPEED, {equals: 'fast'})": "fast",
            'sim.expect("aocs.*.speed", {below: 1})': "is a pattern",
            "sim.verify('v', Promise.resolve(1), {equals: 1})": "an await is missing",
            "sim.inject(TORQUE)": "not undefined",
            "sim.clearFaults(sim.parameters.typo)": "argument 1 is undefined",
            "sim.verify('v', 1, {above: 2, below: 1})": "nothing is above 2 and below 1",
            "sim.wait('2 parsecs')": "parsecs",
            "sim.telemetry.expect({service: 1})": "no TTC",
            "sim.wait('11s')": "past the stop time",
            "sim.expect(SPEED, {above: 1, within: 11})": "past the stop time",
        }
        self.errors(self.daemon(wheel(stop_time=10)), "", mistakes)

    def test_a_call_can_be_awaited_in_any_way(self) -> None:
        body = """
            await (async () => sim.wait(1))();
            await Promise.all([sim.wait(1)]);
            await new Promise((go) => sim.wait(1).then(go));
            await sim.wait(1).finally(() => {});
            let win;
            const lose = async () => { await sim.wait(1); win(); await new Promise(() => {}); };
            await Promise.race([new Promise((go) => (win = go)), lose()]);
            sim.verify("the time", sim.time, { equals: 5 });
        """
        self.passes(self.daemon(wheel()), body)

    def test_a_call_that_a_built_in_function_makes_has_the_line_of_that(self) -> None:
        calls = ["['a'].forEach(sim.note)", "[1].map(sim.wait)[0]"]
        self.errors(self.daemon(wheel()), "", dict.fromkeys(calls, "takes 1 argument"))

    def test_a_call_and_its_reply_can_be_larger_than_the_socket_holds(self) -> None:
        daemon = self.daemon(wheel())
        done = self.passes(daemon, "sim.verify('\\u20ac'.repeat(300_000), true);")
        self.assertEqual(done.checks("name"), [("\u20ac" * 300_000,)])
        self.errors(daemon, "", {"sim.inject('\\u20ac'.repeat(300_000), 1)": "there is no IN port"})

    def test_an_exit_code_is_an_error(self) -> None:
        done = Case(self, self.daemon(wheel()), "process.exitCode = 1;").finish()
        self.assertIn("exitCode", done.events("error")[0]["message"])

    def test_the_declarations_and_the_manual_have_every_member_of_sim(self) -> None:
        done = self.judged(self.daemon(wheel()), "sim.note(Object.keys(sim).join(' '));")
        members = set(done.events("note")[0]["text"].split())
        interface = MAIN.with_name("orrery.d.ts").read_text().split("export interface Computer {")[1]
        self.assertEqual(set(re.findall(r"^  (?:readonly )?(\w+)", interface, re.M)), members)
        calls = (ROOT / "docs/procedures.md").read_text().split("## Calls")[1].split("\n## ")[0]
        first_cells = " ".join(re.findall(r"^\| (`.*?`) \|", calls, re.M))
        self.assertEqual(set(re.findall(r"`(\w+)", first_cells)), members)

    def test_a_check_can_be_made_at_the_stop_time(self) -> None:
        body = """
            await sim.inject(TORQUE, 0.1);
            await sim.wait(1);
            await sim.expect(SPEED, { equals: 10 });
        """
        for bench in [{}, PACED]:
            self.passes(self.daemon(wheel(stop_time=1, bench=bench)), body, budget=FORGIVING)

    def test_a_wrong_export_is_an_error(self) -> None:
        daemon = self.daemon(wheel())
        for export, words in {
            "requirement = ['A']": 'did you mean "requirements"',
            "budget = {overruns: Infinity}": 'overruns: "Infinity"',
        }.items():
            done = Case(self, daemon, "", head=f"export const {export};").finish()
            self.assertIn(words, done.events("error")[0]["message"])


class Holding(ProcedureTest):
    ENDLESS = "sim.note('on'); await sim.expect(SPEED, {below: 1, during: '200d'});"

    def test_others_can_watch_and_stop_but_not_command(self) -> None:
        daemon = self.daemon(wheel(dt="1ms", bench=PACED | {"speed": 0.1}))
        case = Case(self, daemon, self.ENDLESS, name="endless")
        case.wait_for_note()
        self.assertEqual(daemon.call("status")["held_by"], f"endless (uid {os.getuid()})")
        self.assertEqual(daemon.client.value(SPEED), 0)
        commands = {"inject": {"name": TORQUE, "value": 1}, "pause": {}, "bench.hold": {}}
        for method, params in commands.items():
            self.assertIn("endless", self.refusal(daemon, method, **params).message)
        self.assertIn("does not hold", self.refusal(daemon, "bench.wait", duration=1).message)
        daemon.call("stop")
        self.assertIn("stopped by an operator", case.finish().events("error")[0]["message"])

    def test_a_procedure_that_is_killed_leaves_the_bench_free_and_clean(self) -> None:
        own = {"at": "100d", "target": "echo.real_out", "kind": "fail"}
        daemon = self.daemon(echo(faults=[own]))
        setup = """
            await sim.fault("echo.calls", "stuck");
            await sim.schedule("echo.count", { cycle: 1 });
        """
        case = Case(self, daemon, setup + self.ENDLESS.replace("SPEED", '"echo.real_out"'))
        case.wait_for_note()
        daemon.client.wait_for(state="executing")
        case.process.popen.kill()
        daemon.client.wait_for(held_by=None, state="standby")
        wait_until(lambda: daemon.call("events.list") == [], "the event to go")
        self.assertEqual([fault["kind"] for fault in daemon.call("faults.list")], ["fail"])


class Budgets(ProcedureTest):
    def test_an_overrun_makes_a_check_invalid_and_keeps_its_raw_result(self) -> None:
        body = """
            await sim.schedule("echo.stall", { delta: 0.1, cycle: 0.5 });
            await sim.expect("echo.calls", { equals: 0, during: 2, fresh: false });
            await sim.expect("echo.calls", { equals: 1, within: 2 });
        """
        done = self.judged(self.daemon(echo(bench=PACED)), body)
        self.assertEqual(done.checks("verdict", "raw"), [("INVALID", "PASS"), ("INVALID", "FAIL")])
        self.assertIn("overran", done.events("check")[0]["invalid_because"][0])
        head = f"export const budget = {json.dumps(FORGIVING)};"
        done = self.judged(self.daemon(echo(bench=PACED)), body, head=head, budget={"overruns": 0})
        self.assertEqual(done.checks("verdict"), [("PASS",), ("FAIL",)])

    def test_holdover_counts_against_the_checks_that_it_overlaps(self) -> None:
        # The pulses from 10 s to 14 s are missing, and lock takes three more.
        body = """
            await sim.wait(5);
            for (const during of [4, 11, 4]) {
              await sim.expect(SPEED, { above: 0, during });
            }
        """
        daemon = self.daemon(ROOT / "config/scenarios/pps.yaml", "--set", "bench.tick=software")
        done = self.judged(daemon, body, budget={"holdover": "4s"})
        self.assertEqual(done.checks("verdict"), [("PASS",), ("INVALID",), ("PASS",)])
        self.assertIn("holdover", done.events("check")[1]["invalid_because"][0])
        daemon.call("reset")
        self.passes(daemon, body, budget={"holdover": "8s"})

    def test_a_check_that_looks_back_answers_for_the_bench_back_there(self) -> None:
        body = """
            const watch = await sim.watchBus();
            await sim.wait(13);
            const speed = await sim.get(SPEED);
            await sim.wait(10);
            await sim.expect(SPEED, { above: 0 });
            sim.verify("read in holdover", speed > 0);
            sim.verify("read since", await sim.get(SPEED) > 0);
            await watch.expect({ sa: 2 });
            await sim.inject(TORQUE, 0);
            await sim.wait(1);
            await watch.expect({ sa: 2 });
        """
        sets = ["--set", "bench.tick=software", "--set", f"buses={json.dumps(wheel_bus())}"]
        done = self.judged(self.daemon(ROOT / "config/scenarios/pps.yaml", *sets), body)
        verdicts = ["PASS", "INVALID", "PASS", "INVALID", "PASS"]
        self.assertEqual(done.checks("verdict", "raw"), [(each, "PASS") for each in verdicts])
        self.assertEqual(done.checks("from", "time")[3:], [("0", "23"), ("23", "24")])

    def test_a_disarm_or_a_telecommand_from_outside_makes_a_check_invalid(self) -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as ground:
            ground.bind(("127.0.0.1", 0))
            with socket.socket(type=socket.SOCK_DGRAM) as free:
                free.bind(("127.0.0.1", 0))
                uplink = free.getsockname()
            ports = f"{{telecommands: {uplink[1]}, telemetry: {ground.getsockname()[1]}}}"
            daemon = self.daemon(DEMO, "--set", f"bench.ground={ports}")
            body = """
                const check = () => sim.expect("eps.battery.soc", { above: 0, during: 1 });
                await sim.wait(3);
                await check();
                const woken = new Promise((resolve) => process.once("SIGUSR2", resolve));
                const keepAlive = setInterval(() => {}, 1000);
                sim.note("ready");
                await woken;
                clearInterval(keepAlive);
                await check();
                await check();
            """
            case = Case(self, daemon, body, budget={"foreign_commands": 1})
            case.wait_for_note()
            daemon.call("disarm")
            ground.sendto(b"not even a packet", uplink)
            wait_until(lambda: daemon.call("status")["links"][0]["age"] is not None)
            case.process.stop(signal.SIGUSR2)
        self.assertEqual(case.checks("verdict"), [("PASS",), ("INVALID",), ("PASS",)])
        self.assertIn("2 commands came from", case.events("check")[1]["invalid_because"][0])

    def test_a_check_that_the_run_file_cannot_hold_is_invalid(self) -> None:
        noise = {"target": SPEED, "kind": "noise", "value": 1}
        daemon = self.daemon(wheel(faults=[noise]), "--record", "full.orr")
        daemon.client.wait_for(state="standby")
        # Less than the file has already, so that no batch fits, however small it is.
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (4096, 4096))
        daemon.call("step", ticks=100)

        def has_lost_the_last_tick() -> bool:
            gaps = daemon.call("status")["recording"]["gaps"]
            return any(gap["to"] == "9.9" for gap in gaps)

        wait_until(has_lost_the_last_tick)
        # No budget covers the failure itself.
        for gaps, causes in [(0, ["gap", "failed"]), (9, ["failed"])]:
            body = "await sim.expect(SPEED, {below: 99});"
            (check,) = self.judged(daemon, body, budget={"gaps": gaps}).events("check")
            self.assertEqual((check["verdict"], check["raw"]), ("INVALID", "PASS"))
            self.assertEqual(re.findall("gap|failed", str(check["invalid_because"])), causes)


class Streams(ProcedureTest):
    def test_a_telecommand_is_answered_by_the_telemetry_that_the_standard_gives(self) -> None:
        body = """
            await sim.wait(3);
            const { sequence } = await sim.send(17, 1);
            await sim.telemetry.expect({ service: 17, subtype: 2 }, { within: 1 });
            await sim.telemetry.expect({ service: 1, subtype: 1, fields: { request: sequence } });
            await sim.send(99, 1, { data: [1, 2] });
            await sim.telemetry.expect({ fields: { failure: /unknown_service/ } }, { within: 1 });
            const charged = { fields: { "eps.battery.soc": { above: 0 } } };
            await sim.telemetry.expect(charged, { within: 11 });
            await sim.telemetry.expectNone({ service: 5 }, { during: 20 });
        """
        daemon = self.daemon(DEMO)
        first = self.passes(daemon, body)
        daemon.call("reset")
        self.assertEqual(self.passes(daemon, body).digest, first.digest)

        ping = "sim.telemetry.expect({service: 17}"
        body = f"""
            await sim.send(17, 1);
            await sim.wait(1);
            try {{ await {ping}, {{within: 1}}); }} catch {{}}  // It came during the wait.
            await {ping});
            try {{ await {ping}); }} catch {{}}  // It has been used.
            await sim.telemetry.expectNone({{service: 3}}, {{during: 11}});
        """
        verdicts = self.judged(daemon, body).checks("verdict")
        self.assertEqual(verdicts, [("FAIL",), ("PASS",), ("FAIL",), ("FAIL",)])

    def test_what_came_with_an_expected_packet_is_not_overlooked(self) -> None:
        # It is accepted and then refused, in one step of the computer.
        body = """
            await sim.wait(3);
            await sim.send(20, 1, { data: [1] });
            await sim.telemetry.expect({ service: 1, subtype: 1 }, { within: 1 });
            await sim.telemetry.expectNone({ service: 1, subtype: 4 }, { during: 1 });
        """
        done = self.judged(self.daemon(DEMO), body)
        self.assertEqual(done.checks("verdict"), [("PASS",), ("FAIL",)])

    def test_a_pattern_that_nothing_could_match_is_an_error(self) -> None:
        packets = {
            "{servce: 5}": 'did you mean "service"',
            "{fields: {evnt: 'x'}}": 'did you mean "event"',
            "{fields: {'eps.batery.soc': 1}}": 'did you mean "eps.battery.soc"',
            "{fields: {event: 'restartd'}}": 'did you mean "restarted"',
            "{fields: {failure: {equals: 'badcrc'}}}": 'did you mean "bad_crc"',
            "{service: '3'}": "service is a number",
            "{service: 2}": "nothing that this stream can bring",
            "{service: 17, subtype: 1}": "nothing that this stream can bring",
            "{apid: 0x66}": "nothing that this stream can bring",
            "{service: 1, subtype: 1, fields: {failure: 'bad_crc'}}": "nothing that this stream",
            "{subtype: 4, fields: {event: 'restarted'}}": "nothing that this stream can bring",
            "{fields: {failure: /badcrc/}}": "there is no failure",
            "{fields: {mode: 0}}": "there is no mode",
            "{fields: {'svf.sim_time': 1}}": "nothing that this stream can bring has",
            "(packet) => packet.servce === 3": 'did you mean "service"',
            "({fields}) => fields['eps.batery.soc'] > 0": 'did you mean "eps.battery.soc"',
        }
        messages = {
            "{rt: 2}": "nothing that this stream can bring",
            "{sa: {below: 2}}": "nothing that this stream can bring",
            "{values: {'aocs.rw_y.speed': 0}}": "nothing that this stream can bring has",
            "{line: 'b'}": 'did you mean "B"',
            "{errors: ['timout']}": 'did you mean "timeout"',
            "({statuses}) => statuses[0].flag === 1": 'did you mean "flags"',
        }
        mistakes = {
            f"{stream}.expectNone({pattern}, {{during: 11}})": words
            for stream, patterns in [("sim.telemetry", packets), ("watch", messages)]
            for pattern, words in patterns.items()
        }
        setup = "await sim.wait(3); const watch = await sim.watchBus({rt: 1, sa: 2}); "
        self.errors(self.daemon(DEMO), setup, mistakes)

    def test_a_bus_watch_sees_the_retry_on_the_other_line(self) -> None:
        body = """
            const watch = await sim.watchBus({ rt: 1 });
            await watch.expectNone({ line: "B" }, { during: 0.5 });
            await sim.wait(sim.live ? 0 : 600);  // More messages than a tap holds.
            await sim.expect(`b.rt1.${SPEED}`, { equals: 0, during: 0.5 });
            await sim.fault("b.rt1", "no_response", { line: "A" });
            await watch.expect({ line: "A", errors: ["timeout"] }, { within: 1 });
            await watch.expect({ line: "B", attempt: 1, errors: [] }, { within: 1 });
            await watch.close();
        """
        for bench in [PACED, {}]:
            with self.subTest(bench=bench):
                daemon = self.daemon(wheel(bench=bench, buses=wheel_bus()))
                self.passes(daemon, body, budget=FORGIVING)
        silence = 'await sim.fault("b.rt1", "no_response"); await sim.wait(1);'
        (stale,) = self.failures(daemon, silence, f'sim.expect("b.rt1.{SPEED}", {{equals: 0}})')
        self.assertIn("stale", stale["message"])

    def test_the_flight_software_is_heard_on_its_console_and_read_in_its_memory(self) -> None:
        image = BUILD / "examples/flight_software/pps_clock-leon3.elf"
        if not (image.exists() and shutil.which("qemu-system-sparc")):
            self.skipTest("gcc-sparc64-linux-gnu or qemu-system-sparc is not installed")
        body = """
            await sim.console.expect("flight software is up", { within: 0.5 });
            await sim.console.expectNone(/panic/i, { during: 0.2 });
            sim.verify("image", (await sim.readMemory(0x40000000, 65536)).includes("flight"));
        """
        scenario = {"simulation": {"dt": 0.1}, "emulator": {"type": "leon3", "image": str(image)}}
        self.assertEqual(self.passes(self.daemon(scenario), body).checks("time")[0], ("0.1",))
