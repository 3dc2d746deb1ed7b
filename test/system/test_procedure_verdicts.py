"""Procedures that have seen too little to pass, and sound ones that look like them."""

import socket
import struct

from harness import BUILD, SPEED, TORQUE, Json, compile_model, wait_until, wheel
from test_procedures import DEMO, ECHO, FORGIVING, PACED, Case, ProcedureTest, echo

HEAD = (
    "import { setTimeout as sleep } from 'node:timers/promises';"
    "import { execFile, spawn } from 'node:child_process'; import { once } from 'node:events';"
    "import * as fs from 'node:fs/promises';"
    "const never = () => new Promise(() => {});"
)


class Awaiting(ProcedureTest):
    def test_work_that_was_not_awaited_is_an_error_at_its_line(self) -> None:
        daemon = self.daemon(wheel())
        lines = [
            "(async () => { await never(); sim.verify('late', false); })();",
            "await sim.wait(1); sleep(1).then(async () => { await never(); }); await sim.wait(9e3);",
            "sim.wait(1).then(async () => { await never(); }); await sleep(200);",
            "never().then(() => sim.verify('late', false));",
            "[1].forEach(async () => { await sleep(9e6, 0, { ref: false }); });",
            "setTimeout(() => sim.verify('late', false), 20).unref();",
            "setTimeout(() => setTimeout(() => sim.verify('late', false), 9e6).unref(), 1).unref();",
            "setInterval(() => {}, 50);",
            "spawn('cat').on('exit', () => sim.verify('late', false)).unref();",
        ]
        for line in lines:
            with self.subTest(line):
                done = Case(self, daemon, f"sim.verify('v', true);\n{line}", head=HEAD).finish()
                self.assertEqual({error["line"] for error in done.events("error")}, {4})

    def test_work_that_is_over_or_called_off_is_no_error(self) -> None:
        body = """
            let timer;
            const late = () => new Promise((resolve) => (timer = setTimeout(resolve, 9e6)));
            const give_up = async () => { await late(); throw new Error("late"); };
            for (const limit of [late, give_up, () => late().then(() => 1).catch(() => {})]) {
              await Promise.race([sim.wait(1), limit()]);
              clearTimeout(timer);
            }
            await Promise.any([never().then(() => 1), sleep(1)]);
            const abort = new AbortController();
            await Promise.race([sleep(1), sleep(9e6, 0, { signal: abort.signal })]);
            abort.abort();
            await fs.readFile(new URL(import.meta.url), { signal: AbortSignal.timeout(9e6) });
            await once(execFile("true", { timeout: 9e6 }), "close");
            clearInterval(setInterval(() => {}, 1).unref());
            fs.stat("/").then(() => {});
            never();
            sim.verify("v", true);
        """
        self.passes(self.daemon(wheel()), body, head=HEAD)


class Readings(ProcedureTest):
    def test_a_value_that_is_stale_or_unwritten_is_read_only_if_asked_for(self) -> None:
        daemon = self.daemon(wheel())
        mistakes = ["sim.get(SPEED)", "sim.get(['svf.sim_time', SPEED])", "sim.read(SPEED)"]
        self.errors(daemon, "", dict.fromkeys(mistakes, "has never been written"))
        silence = "await sim.wait(1); await sim.fault(SPEED, 'silent'); await sim.wait(5); "
        mistakes.append("sim.get(SPEED, {fresh: 4})")
        self.errors(daemon, silence, dict.fromkeys(mistakes, "last written at 0.9 s"))
        body = """
            sim.verify("any", await sim.get(SPEED, { fresh: false }), { equals: 0 });
            sim.verify("old", (await sim.read(SPEED, { fresh: 6 })).t, { equals: "6.9" });
        """
        self.passes(daemon, silence + body)

    def test_an_in_port_is_as_stale_as_the_source_of_its_wire(self) -> None:
        slow = {"id": "rw_x", "model": "ideal_wheel", "period": 0.3}
        slower = {"id": "echo", "library": compile_model(ECHO), "period": 1}
        wiring = {"connections": [{"from": SPEED, "to": "echo.real"}]}
        body = """
            await sim.expect("echo.real", { below: 9, during: 2.1 });
            await sim.inject("echo.real", 1);
            await sim.expect("echo.real", { below: 9, during: 2 });
            await sim.fault(SPEED, "silent");
            await sim.expect("echo.real", { below: 9, during: 2 });
        """
        done = self.judged(self.daemon(wheel(equipment=[slow, slower], wiring=wiring)), body)
        self.assertEqual(done.checks("verdict"), [("PASS",), ("PASS",), ("FAIL",)])
        self.assertIn("stale", done.events("check")[2]["message"])

    def test_an_in_port_is_stale_once_its_peer_has_fallen_silent(self) -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            address = free.getsockname()
        peer = {
            "id": "far",
            "format": "packed",
            "byte_order": "big",
            "listen": f"127.0.0.1:{address[1]}",
            "timeout": 0.3,
            "receive": [{"port": TORQUE, "type": "float64"}],
        }
        daemon = self.daemon(wheel(bench=PACED | {"speed": 1}, dt="10ms", peers=[peer]))
        body = """
            sim.note("ready");
            await sim.expect(TORQUE, { equals: 2, within: "1min" });
            await sim.expect(TORQUE, { equals: 2, during: "1min" });
        """
        case = Case(self, daemon, body, budget=FORGIVING)
        case.wait_for_note()
        with socket.socket(type=socket.SOCK_DGRAM) as far:
            wait_until(lambda: far.sendto(struct.pack(">d", 2), address) and case.events("check"))
        self.assertEqual(case.finish().checks("verdict"), [("PASS",), ("FAIL",)])
        self.assertIn("stale", case.events("check")[1]["message"])

    def test_a_reading_that_is_ahead_of_the_cursor_does_not_count(self) -> None:
        body = """
            await sim.wait(0.1);
            await new Promise((resolve) => setTimeout(resolve, 60));
            sim.verify("torque", (await sim.peek(TORQUE)).value, { equals: 0 });
        """
        for bench, verdict in [({}, "PASS"), (PACED, "INVALID")]:
            done = self.judged(self.daemon(wheel(bench=bench)), body, budget=FORGIVING)
            self.assertEqual(done.checks("verdict"), [(verdict,)])

    def test_what_is_beyond_its_limits_is_noted(self) -> None:
        body = "await sim.inject(TORQUE, 1000, {force: true}); sim.verify('v', true);"
        (note,) = self.passes(self.daemon(DEMO), body).events("note")
        self.assertTrue(note["qualifies"])
        self.assertIn(TORQUE, note["text"])


class Streams(ProcedureTest):
    def test_a_lost_telecommand_is_an_error_unless_the_script_asks(self) -> None:
        daemon = self.daemon(DEMO)
        calls = ["send(17, 1)", "sendRaw('00')", "setOnBoard('dhs.obc.mode_cmd', 0)"]
        mistakes = [f"sim.{call}.then(sim.note)" for call in calls]
        self.errors(daemon, "", dict.fromkeys(mistakes, "no lock"))
        self.passes(daemon, "sim.verify('lost', (await sim.send(17, 1)).lost !== null);")

    def test_no_check_or_watch_hides_a_packet_from_expect_none(self) -> None:
        daemon = self.daemon(DEMO)
        setup = "await sim.wait(3); await sim.send(99, 1);"
        check = "sim.telemetry.expectNone({service: 1, subtype: 2}, {during: 1})"
        long = "await sim.expect('eps.battery.soc', {above: 0, during: 1});"
        for between in [
            long,
            "await sim.telemetry.expectNone({service: 17}, {during: 1});",
            f"{long} await sim.watchBus();",
            f"{long} await sim.catchUp();",
        ]:
            done = self.judged(daemon, f"{setup} {between} await {check};")
            self.assertEqual(done.checks("verdict"), [("PASS",), ("FAIL",)], between)
        self.passes(daemon, f"{setup} await sim.wait(1); await {check};")

    def test_a_value_that_no_packet_has_brought_proves_nothing(self) -> None:
        daemon = self.daemon(DEMO)
        none = "sim.telemetry.expectNone({fields: {'eps.battery.%s': {below: 0}}}, {during: %d})"
        self.errors(daemon, "await sim.wait(3);", {none % ("voltage", 30): "could not fail"})
        daemon.call("reset")
        self.errors(daemon, "await sim.wait(3);", {none % ("soc", 1): "could not fail"})
        self.passes(daemon, f"await {none % ('soc', 30)};")

    def test_a_verdict_in_the_manner_of_another_framework_is_an_error(self) -> None:
        daemon = self.daemon(wheel())
        second = "export async function second(sim) { sim.verify('more', true); }"
        for head, body, cause in [
            ("", "return await sim.get(SPEED) > 100;", "returned false"),
            ("", "return new Error('too slow');", "too slow"),
            (second, "", "exports second"),
            ("", "sim.verify('held', +await sim.read(SPEED), {equals: +await sim.read(SPEED)});", "NaN"),
        ]:
            done = Case(self, daemon, f"await sim.wait(1); sim.verify('v', true); {body}", head=head).finish()
            (error,) = done.events("error")
            self.assertIn(cause, error["message"])
        self.passes(daemon, "await second(sim);", head=second)

    def test_a_downlink_that_is_down_proves_no_silence(self) -> None:
        daemon = self.daemon(DEMO)
        down = "await sim.wait(3); await sim.fault('ttc.ttc.downlink_active', 'stuck', {value: 0});"
        none = "sim.telemetry.expectNone({service: 5}, {during: 1})"
        self.errors(daemon, down, {none: "the downlink was down all that time"})
        self.passes(daemon, f"await {none.replace('1}', '1, linkDown: true}')};")

        daemon.call("reset")
        # The report of the restart is dropped, and the link is up two seconds later.
        check = "sim.telemetry.expectNone({fields: {event: 'restarted'}}, {during: 5})"
        self.errors(daemon, "await sim.call('obc.restart');", {check: "was sent at 0 s"})
        daemon.call("reset")
        self.passes(daemon, f"await {check};")

    def test_a_watch_that_can_see_nothing_proves_nothing(self) -> None:
        def none(watch: str, pattern: str) -> str:
            return f"(await sim.watchBus({watch})).expectNone({pattern}, {{during: 1}})"

        daemon = self.daemon(DEMO)
        mistakes = {
            "sim.watchBus({rt: 21})": "there is no terminal 21",
            none("{}", "{rt: 21}"): "nothing that this stream can bring",
            none("{rt: 4}", "{errors: ['timeout']}"): "has seen no message",
            none("{rt: 1, sa: 9}", "{line: 'B'}"): "has seen no message",
            none("{rt: 4, errors: true}", "{}"): "has seen no message",
        }
        self.errors(daemon, "", mistakes)
        sound = [none("{rt: 4}", "{}"), none("{rt: 1, errors: true}", "{}")]
        self.passes(daemon, "".join(f"await {check};" for check in sound))


class Leftovers(ProcedureTest):
    CHECKS = """
        await sim.expect("echo.real_out", { below: 9, during: 1 });
        await sim.wait(2);
        sim.verify("read", await sim.get("echo.real_out") < 9);
    """

    def test_what_others_have_left_makes_checks_invalid_from_when_it_acts(self) -> None:
        daemon = self.daemon(echo())
        fault = {"target": "echo.calls", "kind": "stuck"}
        left: list[tuple[str, Json, str, str]] = [
            ("faults.inject", fault, "INVALID", "stuck on echo.calls"),
            ("faults.inject", fault | {"at": 2, "duration": 0.1}, "PASS", "stuck on echo.calls"),
            ("inject", {"name": "echo.real", "value": 3, "at": 2}, "PASS", "echo.real = 3"),
            ("events.schedule", {"service": "echo.count", "delta": 2}, "PASS", "echo.count"),
        ]
        restart = "await sim.checkpoint.save('a'); await sim.checkpoint.restore('a');"
        for number, (method, params, first, words) in enumerate(left):
            for setup in ["", restart]:
                with self.subTest(method, setup=setup):
                    daemon.call("reset")
                    daemon.call(method, **params)
                    daemon.call("checkpoint.save", path=f"{number}.ckpt", overwrite=True)
                    daemon.call("checkpoint.restore", path=f"{number}.ckpt")
                    done = self.judged(daemon, setup + self.CHECKS)
                    self.assertEqual(done.checks("verdict"), [(first,), ("INVALID",)])
                    self.assertIn(words, done.events("check")[1]["invalid_because"][0])

    def test_the_scenarios_own_are_not_foreign_but_their_end_is_told(self) -> None:
        fault = {"target": "echo.real_out", "kind": "bias", "value": 5}
        command = {"at": 1, "name": "echo.real", "value": 2}
        daemon = self.daemon(echo(faults=[fault], commands=[command]))
        self.assertEqual(self.passes(daemon, self.CHECKS).events("note"), [])
        daemon.call("faults.inject", **fault)
        (note,) = self.passes(daemon, f"await sim.clearFaults(); {self.CHECKS}").events("note")
        self.assertIn("the scenario's fault 1 (bias 5 on echo.real_out", note["text"])
        done = self.judged(daemon, self.CHECKS)
        self.assertIn("cleared the scenario's", done.events("check")[0]["invalid_because"][0])

    def test_a_budget_allows_commands_but_no_fault(self) -> None:
        daemon = self.daemon(echo())
        budget = {"foreign_commands": 1}
        daemon.call("inject", name="echo.real", value=3, at=2)
        self.passes(daemon, self.CHECKS, budget=budget)
        daemon.call("faults.inject", target="echo.calls", kind="stuck")
        done = self.judged(daemon, self.CHECKS, budget=budget)
        self.assertEqual(set(done.checks("verdict")), {("INVALID",)})

    def test_a_value_that_someone_has_injected_is_noted(self) -> None:
        daemon = self.daemon(echo())
        daemon.call("inject", name="echo.real", value=3)
        (note,) = self.passes(daemon, self.CHECKS).events("note")
        self.assertTrue(note["qualifies"])
        self.assertIn("echo.real begins as 3", note["text"])


class Rack(ProcedureTest):
    def test_the_simulated_computer_does_not_answer_for_a_real_controller(self) -> None:
        library = BUILD / "test/card/libaim_standin.so"
        bus = f"{{card: {{type: aim, library: {library}}}, controller: real}}"
        bench = f"{{tick: realtime, realtime: {{spin: off}}, buses: {{platform: {bus}}}}}"
        daemon = self.daemon(DEMO, "--set", f"bench={bench}")
        calls = [
            "sim.send(17, 1)",
            "sim.telemetry.expectNone({}, {during: 1})",
            "sim.expect('dhs.obc.mode', {below: 9, during: 1})",
            "sim.get('ttc.ttc.has_lock')",
            "sim.call('obc.restart')",
            "sim.inject('dhs.obc.mode_cmd', 0)",
            "sim.inject(TORQUE, 0)",
        ]
        self.errors(daemon, "", dict.fromkeys(calls, "the real controller of platform"))
