"""A procedure's whole checks from a bare socket client, which judges nothing and words nothing."""

from collections.abc import Callable

from harness import SPEED, TORQUE, Client, Json, RpcError, wheel
from test_procedures import DEMO, ProcedureTest, wheel_bus


def check(client: Client, method: str, test: Callable[[Json], bool] = bool, **params: Json) -> Json:
    """All that a language has to do for a check."""
    reply = client.call(method, **params)
    while "candidates" in reply:
        answers = [all(test(each["value"]) for each in tests) for tests in reply["candidates"]]
        reply = client.call("bench.answer", answers=answers)
    (result,) = reply["checks"]
    return result


class BareClient(ProcedureTest):
    def hold(self) -> tuple[Client, Json]:
        """A wheel that gains 1 rpm in each tick, after a second. A bus reports its speed."""
        self.bench = self.daemon(wheel(buses=wheel_bus()))
        client = self.bench.connect()
        client.call("bench.hold", keep_records=True)
        watch = client.call("streams.subscribe", streams=["bus/b"], where={"sa": 2})
        client.call("inject", name=TORQUE, value=0.1)
        client.call("bench.wait", duration=1)
        return client, {"subscription": watch["subscription"], "name": "speed reports"}

    def test_each_kind_of_check_has_its_three_verdicts(self) -> None:
        def expect(limit: float, **span: Json) -> Json:
            return check(client, "bench.check", conditions=[{"name": SPEED, "above": limit}], **span)

        def verify(limit: float) -> Json:
            speed = client.call("bench.get", names=[SPEED])[SPEED]["value"]
            return check(client, "bench.verify", label="speed", value=speed, condition={"above": limit})

        def record(method: str, limit: Json, **span: Json) -> Json:
            return check(client, method, pattern={"values": {SPEED: limit}}, **watch, **span)

        def function(limit: float) -> Json:
            test = lambda message: message["values"][SPEED] > limit
            pattern = {"$test": 0, "source": f"speed > {limit}"}
            return check(client, "bench.expect", test, pattern=pattern, within=1, **watch)

        kinds: dict[str, Callable[[float], Json]] = {
            "instant": expect,
            "within": lambda limit: expect(limit, within=1),
            "during": lambda limit: expect(limit, during=1),
            "verify": verify,
            "record so far": lambda limit: record("bench.expect", {"above": limit}),
            "record within": lambda limit: record("bench.expect", {"above": limit}, within=1),
            "no record": lambda limit: record("bench.expect_none", {"below": limit}, during=1),
            "function": function,
        }
        client, watch = self.hold()
        for kind, run in kinds.items():
            with self.subTest(kind):
                results = [run(5), run(1000)]
                self.bench.call("disarm")
                results.append(run(5))
                self.assertEqual(
                    [(each["verdict"], each["raw"]) for each in results],
                    [("PASS", "PASS"), ("FAIL", "FAIL"), ("INVALID", "PASS")],
                )
                self.assertIn("1000", results[1]["expected"])
                self.assertIn("came from someone else", results[2]["invalid_because"][0])
            client.call("bench.wait", duration=0.1)
            client.call("inject", name=TORQUE, value=0.1)
            client.call("bench.wait", duration=1)

    def test_a_check_comes_with_its_message_and_its_evidence(self) -> None:
        client = self.daemon(wheel()).client
        client.call("bench.hold")
        client.call("inject", name=TORQUE, value=0.1)
        client.call("bench.wait", duration=1)
        conditions = [{"name": SPEED, "between": [0, 11.5]}]
        result = check(client, "bench.check", conditions=conditions, during=5)
        message = f"{SPEED} is 12 rpm at 1.1 s, after values from 10 to 12; expected between 0 and 11.5 during 5s"
        evidence = {"message": message, "actual": 12, "low": 0, "high": 11.5, "from": "1", "time": "1.1"}
        self.assertEqual(result | evidence, result)

    def test_a_reading_that_was_too_early_is_refused_or_reported_at_the_end(self) -> None:
        client, _ = self.hold()
        client.call("inject", name=TORQUE, value=0)
        speed = client.call("bench.get", names=[SPEED])[SPEED]["value"]
        verify = {"label": "slow", "value": speed < 99, "condition": {"equals": True}}
        with self.assertRaisesRegex(RpcError, "before the last action had reached it"):
            client.call("bench.verify", **verify)
        client.call("bench.wait", duration=1)
        ticket = client.call("bench.verify", **verify)["ticket"]
        (error,) = client.call("bench.release", returned=True)["errors"]
        self.assertEqual(error["ticket"], ticket)

    def test_answers_that_leave_out_a_candidate_give_no_verdict(self) -> None:
        client, watch = self.hold()
        for answers in [[], ["no"], [False] * 99]:
            question = client.call("bench.expect_none", pattern={"$test": 0}, during=1, **watch)
            self.assertTrue(question["candidates"])
            with self.assertRaises(RpcError):
                client.call("bench.answer", answers=answers)
        with self.assertRaisesRegex(RpcError, "no check is waiting"):
            client.call("bench.answer", answers=[True])

    def test_a_subscription_that_cannot_be_checked_gives_no_verdict(self) -> None:
        client, watch = self.hold()
        rows = client.call("streams.subscribe", streams=["bus/b"], rows=True)["subscription"]
        with self.assertRaisesRegex(RpcError, "without rows"):
            client.call("bench.expect_none", subscription=rows, name="rows", pattern={"sa": 2}, during=1)

        question = client.call("bench.expect_none", pattern={"$test": 0}, during=1, **watch)
        client.call("unsubscribe", subscription=watch["subscription"])
        with self.assertRaisesRegex(RpcError, "subscription"):
            client.call("bench.answer", answers=[False] * len(question["candidates"]))

    def test_a_number_that_cannot_be_compared_is_refused_and_leaves_no_trace(self) -> None:
        client, _ = self.hold()
        with self.assertRaisesRegex(RpcError, "cannot be compared exactly"):
            client.call("bench.verify", label="v", value=2**64 + 1, condition={"equals": 2**64})
        with self.assertRaises(RpcError):
            client.call("bench.note_reading", name="x", value={"$number": "zz"})
        self.assertEqual(check(client, "bench.verify", label="v", value=1, condition={"equals": 1})["verdict"], "PASS")

    def test_a_hold_that_keeps_no_records_is_sent_them_and_counts_them(self) -> None:
        client = self.daemon(wheel(buses=wheel_bus())).client
        client.call("bench.hold")
        watch = client.call("bus.watch", sa=2)["subscription"]
        first = client.call("bench.wait", duration=0.3, mark=True, subscription=watch)
        rest = client.call("bench.wait", from_mark=True)
        self.assertEqual((first["expired"], rest["from"], rest["time"]), (False, "0", "0.3"))
        self.assertEqual(rest["heard"], {str(watch): len(client.notifications)})
        self.assertTrue(client.notifications)


class Scripts(ProcedureTest):
    def test_a_value_reaches_the_daemon_and_the_report_as_it_is(self) -> None:
        body = """
            for (const value of [1.2345678901234567e20, 1e300, 2n ** 64n - 1n, -Infinity, "NaN"]) {
              sim.verify("same", value, { equals: value });
            }
            sim.verify("long", "é".repeat(1e5), { equals: "é".repeat(1e5) });
        """
        daemon = self.daemon(wheel())
        actual = [each for (each,) in self.passes(daemon, body).checks("actual")]
        self.assertEqual([float(each) for each in actual[:2]], [1.2345678901234567e20, 1e300])
        self.assertEqual(actual[2:], [str(2**64 - 1), "-Infinity", "NaN", "é" * 100_000])
        self.failures(daemon, "", "sim.verify('v', '5', {equals: 5})", "sim.verify('v', 'NaN', {equals: NaN})")

    def test_a_tolerance_is_exact_for_large_integers_and_half_characters_differ(self) -> None:
        daemon = self.daemon(wheel())
        self.passes(daemon, "sim.verify('v', 2n ** 53n + 1n, {near: 2n ** 53n - 1n, tolerance: 2n})")
        self.failures(
            daemon,
            "",
            "sim.verify('v', 2n ** 53n + 4n, {near: 2n ** 53n - 1n, tolerance: 4n})",
            "sim.verify('v', 2n ** 63n + 6n, {near: 2n ** 63n + 5n, tolerance: 0.9})",
            r"sim.verify('v', '\ud800', {equals: '\udc01'})",
        )
        self.errors(daemon, "", {"sim.verify('v', 'x'.repeat(2e6), {equals: 'x'})": "limit of 1 MiB"})

    def test_a_pattern_that_the_filter_rules_out_is_an_error(self) -> None:
        def none(where: str, pattern: str) -> str:
            return f"(await sim.stream('bus/b', {where})).expectNone({pattern}, {{during: 1}})"

        impossible = [
            none("{line: 'A'}", "{line: 'B'}"),
            none("{trouble: true}", "{trouble: false}"),
            none("{trouble: false}", "{errors: ['timeout']}"),
            none("{trouble: false}", "{attempt: {above: 0}}"),
        ]
        mistakes = dict.fromkeys(impossible, "nothing that this stream can bring")
        self.errors(self.daemon(wheel(buses=wheel_bus())), "", mistakes | {none("{}", "5n"): "a pattern is"})

    def test_the_functions_of_a_pattern_run_as_written_and_may_look_at_the_whole_record(self) -> None:
        body = """
            const reports = await sim.stream("bus/b");
            const order = [];
            const note = (key) => () => order.push(key) > 0;
            await reports.expect({ sa: note("sa"), data: note("data"), line: note("line") }, { within: 1 });
            sim.verify("order", order.join(), { equals: "sa,data,line" });
            await reports.expect((message) => JSON.stringify(message).includes(SPEED), { within: 1 });
        """
        self.passes(self.daemon(wheel(buses=wheel_bus())), body)

    def test_a_lost_packet_matches_a_pattern_that_asks_for_one(self) -> None:
        setup = """
            await sim.wait(3);
            await sim.inject("ttc.sbt.uplink_signal_level", -130);
            await sim.wait(1);
        """
        self.passes(self.daemon(DEMO), setup + "await sim.telemetry.expect({lost: true}, {within: 12})")
        self.failures(self.daemon(DEMO), setup, "sim.telemetry.expectNone({lost: true}, {during: 12, linkDown: true})")

    def test_a_procedure_checks_a_stream_by_its_name(self) -> None:
        daemon = self.daemon(wheel(buses=wheel_bus()))
        body = """
            const reports = await sim.stream("bus/b", { sa: [2] });
            await sim.inject(TORQUE, 0.1);
            const { values } = await reports.expect((m) => m.values[SPEED] > 2.5, { within: 1 });
            sim.verify("speed", values[SPEED], { equals: 3 });
            await reports.expectNone({ line: /B/ }, { during: 1 });
            await reports.close();
        """
        names = self.passes(daemon, body).checks("name")
        self.assertEqual(names, [("bus/b",), ("speed",), ("bus/b",)])
        mistakes = {
            "sim.stream('bus/c')": "bus/b",
            "sim.stream('bus/b', {sa: sim.parameters.typo})": "sa is undefined",
            "(await sim.stream('bus/b')).expect(() => 1, {within: 1})": "returns true or false",
            "sim.verify('v', 2n ** 70n + 1n, {equals: 2n ** 70n})": "cannot be compared exactly",
        }
        self.errors(daemon, "", mistakes)
