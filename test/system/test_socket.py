"""The control socket's methods, and clients that misbehave."""

import json
import shutil
import socket
import time
from pathlib import Path

from harness import (
    SPEED,
    TORQUE,
    Json,
    SystemTest,
    compile_model,
    parse_json,
    values,
    wait_until,
    warning_counts,
    wheel,
)

PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
REFUSED, BAD_SCENARIO = -32000, -32001

PACED = {"tick": "realtime"}
COMMANDS = [{"at": 1, "name": TORQUE, "value": 0.1}]


def request(method: str, id: Json = 1, **params: Json) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"


def probe(**sections: Json) -> Json:
    return wheel(equipment=[{"id": "p", "library": compile_model("probe.c")}], **sections)


def many_wheels(count: int, **sections: Json) -> Json:
    equipment = [{"id": f"w{number}", "model": "ideal_wheel"} for number in range(count)]
    return wheel(equipment=equipment, **sections)


def position(status: Json) -> tuple[str, str, int]:
    return status["state"], status["time"], status["ticks"]


class Steering(SystemTest):
    def test_an_empty_daemon_says_so_and_outlives_each_run(self) -> None:
        client = self.daemon().client
        status = client.call("status")
        self.assertEqual(position(status), ("empty", "0", 0))
        self.assertLessEqual({"waiting_on", "digest", "realtime", "timing"}, status.keys())
        for method in ["start", "pause", "stop", "reset", "step", "get", "events.list"]:
            self.assertEqual(self.refusal(client, method).code, REFUSED)
        for stop_time in [1, 2]:
            path = str(self.scenario_file(wheel(1, stop_time)))
            self.assertEqual(position(client.call("load", path=path)), ("standby", "0", 0))
            client.call("start")
            client.wait_for(state="finished", result="completed", ticks=stop_time)

    def test_step_and_run_until_reply_on_arrival(self) -> None:
        client = self.daemon(wheel("1ms", 30)).client
        self.assertEqual(position(client.call("step", ticks=10)), ("standby", "0.01", 10))
        self.assertEqual(position(client.call("run_until", time=1.03)), ("standby", "1.03", 1030))
        self.assertEqual(client.call("run_until", time="1030500 us")["time"], "1.0305")
        self.assertEqual(position(client.call("step")), ("standby", "1.032", 1032))
        self.assertEqual(position(client.call("run_until", time="1h")), ("finished", "30", 30_000))

    def test_a_pause_from_another_client_ends_a_run_until(self) -> None:
        daemon = self.daemon(wheel("10ms", bench=PACED))
        waiter = daemon.connect()
        waiter.send("run_until", time="1h")
        daemon.client.wait_for(state="executing")
        paused = daemon.call("pause")
        self.assertEqual(position(waiter.result()), position(paused))
        self.assertEqual(position(daemon.call("status")), position(paused))

    def test_pausing_stepping_and_changing_speed_leave_the_digest_alone(self) -> None:
        scenario = wheel(stop_time=2, commands=COMMANDS)
        client = self.daemon({**scenario, "bench": {**PACED, "speed": 20}}).client
        client.call("step", ticks=3)
        self.assertEqual(client.call("speed", factor=50)["speed"], 50)
        client.call("run_until", time=1.25)
        client.call("start")
        digest = client.wait_for(state="finished")["digest"]
        self.assertEqual(digest, self.summary(scenario)["digest"])

    def test_stop_ends_a_foreground_run(self) -> None:
        run = self.foreground(wheel("10ms", bench=PACED))
        self.assertEqual(self.refusal(run, "reset").code, REFUSED)
        self.assertEqual(run.call("stop")["state"], "finished")
        self.assertEqual((run.wait(), run.json["result"]), (0, "stopped"))
        self.assertIn("operator", run.json["reason"])

    def test_reset_repeats_the_digest_even_if_the_file_has_changed(self) -> None:
        client = self.daemon(wheel(stop_time=2, commands=COMMANDS)).client
        first = client.call("run_until", time=2)
        self.scenario_file("nonsense")
        self.assertEqual(position(client.call("reset")), ("standby", "0", 0))
        client.call("inject", name=TORQUE, value=3, at=0.5)
        client.call("reset")
        self.assertEqual(client.call("run_until", time=2)["digest"], first["digest"])

    def test_a_run_outlives_its_library_file_and_a_reset_that_misses_it(self) -> None:
        library = self.folder / "libprobe.so"
        shutil.copy(compile_model("probe.c"), library)
        client = self.daemon(wheel(equipment=[{"id": "p", "library": library.name}])).client
        client.call("step")
        library.write_bytes(b"")
        self.assertEqual(self.refusal(client, "reset").code, BAD_SCENARIO)
        client.call("services.call", service="p.count")
        self.assertEqual((client.call("step")["ticks"], client.value("p.calls")), (2, 1))

    def test_refused_requests_change_nothing(self) -> None:
        scenario = wheel(stop_time=2, commands=COMMANDS)
        client = self.daemon(scenario).client
        client.call("step", ticks=5)
        bad = str(self.write("bad.yaml", "simulation: {dt: 0}\nnmae: x\n"))
        cases: list[tuple[str, Json, int]] = [
            ("load", {"path": bad}, BAD_SCENARIO),
            ("load", {"path": "absent.yaml"}, BAD_SCENARIO),
            ("load", {"path": None}, INVALID_PARAMS),
            ("load", {"path": "scenario.yaml\0.bak"}, INVALID_PARAMS),
            ("step", {"ticks": 0}, INVALID_PARAMS),
            ("step", {"ticks": 1.5}, INVALID_PARAMS),
            ("step", {"tick": 1}, INVALID_PARAMS),
            ("run_until", {}, INVALID_PARAMS),
            ("run_until", {"time": 0.1}, REFUSED),
            ("run_until", {"time": "1.0000000001"}, INVALID_PARAMS),
            ("speed", {"factor": 0}, INVALID_PARAMS),
            ("speed", {"factor": "NaN"}, INVALID_PARAMS),
            ("speed", {"factor": 2}, REFUSED),
            ("inject", {"name": "aocs.rw_x.torque", "value": 1}, INVALID_PARAMS),
            ("inject", {"name": SPEED, "value": 1}, INVALID_PARAMS),
            ("inject", {"name": TORQUE, "value": "much"}, INVALID_PARAMS),
            ("inject", {"name": TORQUE, "value": [1]}, INVALID_PARAMS),
            ("inject", {"name": TORQUE, "value": 1, "at": 0.1}, REFUSED),
            ("inject", {"name": TORQUE, "value": 1, "at": 2}, REFUSED),
            ("get", {"names": [SPEED, "absent"]}, INVALID_PARAMS),
            ("subscribe", {"names": [SPEED], "every": 0}, INVALID_PARAMS),
            ("events.delete", {"id": 1}, REFUSED),
            ("services.call", {"service": "tick"}, INVALID_PARAMS),
            ("strat", {}, UNKNOWN_METHOD),
        ]
        for method, params, code in cases:
            with self.subTest(method=method, params=params):
                self.assertEqual(self.refusal(client, method, **params).code, code)
                self.assertEqual(position(client.call("status")), ("standby", "0.5", 5))
        errors = self.refusal(client, "load", path=bad).data["errors"]
        self.assertEqual([(each["file"], each["line"]) for each in errors], [(bad, 1), (bad, 2)])
        digest = client.call("run_until", time=2)["digest"]
        self.assertEqual(digest, self.summary(scenario)["digest"])
        self.assertEqual(self.refusal(client, "inject", name=TORQUE, value=1).code, REFUSED)

    def test_an_executing_run_is_not_replaced_or_stepped(self) -> None:
        client = self.daemon(wheel("10ms", bench=PACED), "--start").client
        client.wait_for(state="executing")
        for method in ["reset", "step"]:
            self.assertIn("pause", self.refusal(client, method).message)
        self.assertEqual(client.call("status")["state"], "executing")


class Data(SystemTest):
    def test_an_injection_is_seen_at_the_next_step_and_can_be_peeked_until_then(self) -> None:
        client = self.daemon(wheel()).client
        client.call("inject", name=TORQUE, value=0.1)
        peeked = client.call("peek", name=TORQUE)
        self.assertEqual((peeked["value"], peeked["source"]), (0.1, "injection"))
        self.assertTrue(peeked["pending"])
        client.call("step", ticks=2)
        self.assertFalse(client.call("peek", name=TORQUE)["pending"])
        expected = {SPEED: {"value": 2, "t": "0.1", "model_id": "rw_x"}}
        self.assertEqual(client.call("get", names=["*.speed"]), expected)

    def test_a_run_that_stands_by_is_not_woken_to_be_read_or_commanded(self) -> None:
        daemon = self.daemon(wheel())
        daemon.call("step")
        threads = Path(f"/proc/{daemon.pid}/task").glob("*/status")
        (scheduler,) = (file for file in threads if "orrery-sched" in file.read_text())

        def sleeps() -> int:
            return int(scheduler.read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0])

        began, before = time.monotonic(), sleeps()
        for torque in range(300):
            daemon.call("inject", name=TORQUE, value=torque)
            self.assertEqual(daemon.client.value(TORQUE), torque)
        woken = sleeps() - before
        # It wakes by itself 20 times a second, and may then have to wait for a lock.
        self.assertLess(woken, 100 + 60 * (time.monotonic() - began))

    def test_an_injection_with_a_time_is_a_scheduled_command(self) -> None:
        client = self.daemon(wheel(stop_time=2)).client
        client.call("inject", name=TORQUE, value=0.1, at="1000ms")
        scheduled = self.summary(wheel(stop_time=2, commands=COMMANDS))
        self.assertEqual(client.call("run_until", time=2)["digest"], scheduled["digest"])

    def test_get_reads_one_tick_while_the_run_is_flat_out(self) -> None:
        client = self.daemon(many_wheels(50), "--start").client
        for _ in range(20):
            speeds = client.call("get", names=["*.speed", "svf.sim_time"])
            self.assertEqual(len({entry["t"] for entry in speeds.values()}), 1)

    def test_values_that_json_cannot_hold_stay_exact(self) -> None:
        client = self.daemon(probe()).client
        for port, sent, read in [
            ("wide", 9007199254740993, "9007199254740993"),
            ("wide", "-9223372036854775808", "-9223372036854775808"),
            ("wide", 2**53, 2**53),
            ("real", "NaN", "NaN"),
            ("real", "-Infinity", "-Infinity"),
            ("real", 0.1 + 0.2, 0.1 + 0.2),
            ("narrow", -(2**31), -(2**31)),
            ("flag", True, True),
        ]:
            with self.subTest(sent):
                client.call("inject", name=f"p.{port}_in", value=sent)
                client.call("step")
                self.assertEqual(client.value(f"p.{port}"), read)
        for port, sent in [("wide", 2**63), ("wide", 0.5), ("wide", "NaN"), ("narrow", 2**31)]:
            error = self.refusal(client, "inject", name=f"p.{port}_in", value=sent)
            self.assertEqual(error.code, INVALID_PARAMS)

    def test_they_stay_exact_as_far_as_the_reports(self) -> None:
        procedure = """export default async function (sim) {
          await sim.inject("p.wide_in", 2n ** 53n + 1n);
          await sim.inject("p.real_in", NaN);
          await sim.wait(1);
          await sim.expect("p.wide", { equals: 0 }).catch(() => {});
          await sim.expect("p.real", { equals: 0 });
        }"""
        files = self.scenario_file(probe()), self.write("exact.mjs", procedure)
        self.orrery("test", *files, "--out", "out", status=1)
        for name in ["report.json", "report.html", "junit.xml"]:
            report = (self.folder / "out" / name).read_text(encoding="utf-8")
            self.assertIn("9007199254740993", report, name)
            self.assertNotIn("9007199254740992", report, name)
            self.assertIn("NaN", report, name)

    def test_samples_come_every_so_many_ticks_until_unsubscribed(self) -> None:
        client = self.daemon(wheel()).client
        client.call("inject", name=TORQUE, value=0.1)
        client.call("subscribe", names=[SPEED], every=2)
        client.call("step", ticks=5)
        client.call("unsubscribe")
        client.call("step", ticks=5)
        self.assertEqual({each["method"] for each in client.notifications}, {"sample"})
        samples = [each["params"] for each in client.notifications]
        self.assertEqual(
            [(each["time"], each["values"], each["dropped"]) for each in samples],
            [("0", {SPEED: 1}, 0), ("0.2", {SPEED: 3}, 0), ("0.4", {SPEED: 5}, 0)],
        )

    def test_a_subscription_ends_with_its_run(self) -> None:
        client = self.daemon(wheel()).client
        subscription = client.call("subscribe", names=[SPEED])
        client.call("reset")
        ended = client.notification()
        self.assertEqual((ended["method"], ended["params"]), ("subscription_ended", subscription))

    def test_ports_and_equipment_are_listed(self) -> None:
        client = self.daemon(wheel()).client
        ports = client.call("parameters.list", names=["aocs.*"])
        self.assertEqual({p["name"]: p["unit"] for p in ports}, {SPEED: "rpm", TORQUE: "Nm"})
        (equipment,) = client.call("equipment.list")
        self.assertEqual((equipment["id"], equipment["period"]), ("rw_x", "0.1"))

    def test_services_are_listed_called_scheduled_and_unscheduled(self) -> None:
        daemon = self.daemon(probe())
        self.assertEqual(daemon.call("services.list"), [{"name": "p.count"}, {"name": "p.greet"}])
        daemon.call("services.call", service="p.greet")
        daemon.wait_for_log("p: good morning")

        once = daemon.call("events.schedule", service="p.greet", delta="1h")["id"]
        cyclic = daemon.call("events.schedule", service="p.count", cycle=0.25, delta="30ms")["id"]
        daemon.call("run_until", time=1)
        self.assertEqual(
            daemon.call("events.list"),
            [
                {"id": cyclic, "service": "p.count", "cycle": "0.25", "remain": "0.03"},
                {"id": once, "service": "p.greet", "cycle": "0", "remain": "3599"},
            ],
        )
        daemon.call("events.delete", id=cyclic)
        daemon.call("run_until", time=2)
        final = values(daemon.call("get", names=["p.call*"]))
        self.assertEqual(final, {"p.calls": 4, "p.called_at": 780_000_000})
        self.assertEqual(self.refusal(daemon, "events.delete", id=cyclic).code, REFUSED)


class Clients(SystemTest):
    def test_a_bad_line_gets_an_error_and_the_connection_goes_on(self) -> None:
        client = self.daemon(wheel()).client
        for line, code in [
            (b'{"jsonrpc": ', PARSE_ERROR),
            (b"\xff\x00\xfe", PARSE_ERROR),
            (b"[" * 100_000, PARSE_ERROR),
            (b'{"a": NaN}', PARSE_ERROR),
            (b'{"a": 1e999}', PARSE_ERROR),
            (b'{"a": 1, "a": 2}', PARSE_ERROR),
            (b"1.5", INVALID_REQUEST),
            (b"[]", INVALID_REQUEST),
            (b'{"id": 1, "method": "status"}', INVALID_REQUEST),
            (b'{"jsonrpc": "2.0", "id": 1, "method": "step", "params": [1]}', INVALID_PARAMS),
        ]:
            with self.subTest(line[:40]):
                client.send_text(line + b"\n")
                self.assertEqual(client.receive()["error"]["code"], code)
        self.assertEqual(client.call("status")["ticks"], 0)

    def test_requests_are_served_in_order_however_they_are_cut(self) -> None:
        client = self.daemon(wheel()).client
        notification = '{"jsonrpc": "2.0", "method": "step"}\r\n\n'
        batch = f"[{request('step', 'a').strip()}, {request('status', 2**53 + 1).strip()}]\n"
        for character in notification + request("step", 1.5) + batch:
            client.send_text(character)
        replies = [client.receive(), *client.receive()]
        ticks = [(each["id"], each["result"]["ticks"]) for each in replies]
        self.assertEqual(ticks, [(1.5, 2), ("a", 3), (2**53 + 1, 3)])

    def test_an_endless_line_is_cut_off(self) -> None:
        daemon = self.daemon(wheel())
        endless = daemon.connect()
        with self.assertRaises(ConnectionError):
            endless.send_text(b" " * (8 << 20))
        self.assertIn("1 MiB", endless.receive()["error"]["message"])
        self.assertEqual(daemon.call("step")["ticks"], 1)

    def test_a_subscriber_that_stops_reading_loses_samples_and_is_told_how_many(self) -> None:
        daemon = self.daemon(wheel())
        stalled = daemon.connect()
        stalled.call("subscribe", names=[SPEED])
        status = daemon.call("step", ticks=100_000)
        dropped = warning_counts(status)["samples_dropped", "(subscribers)"]
        for _ in range(100_000 - dropped):
            sample = stalled.notification()["params"]
            dropped -= sample["dropped"]
        daemon.call("step")
        sample = stalled.notification()["params"]
        self.assertEqual((sample["time"], sample["dropped"]), ("10000", dropped))

    def test_a_client_that_never_reads_is_held_back(self) -> None:
        daemon = self.daemon(wheel())
        deaf = daemon.connect()
        deaf.socket.settimeout(0.5)
        with self.assertRaises(TimeoutError):
            deaf.send_text(request("rpc.discover") * 100_000)
        self.assertEqual(daemon.call("step")["ticks"], 1)

    def test_clients_that_leave_at_any_moment_leave_nothing_behind(self) -> None:
        daemon = self.daemon(many_wheels(200))
        # More than the limits on clients and on subscriptions, so that a leak would show.
        for number in range(300):
            client = daemon.connect()
            client.call("subscribe", names=["svf.sim_time"])
            client.send_text(request("get" if number % 30 == 0 else "step") + '{"jsonrpc')
            client.close()
        daemon.call("subscribe", names=["svf.sim_time"])

    def test_many_clients_are_served_and_one_too_many_is_told_so(self) -> None:
        daemon = self.daemon(wheel("10ms", bench=PACED), "--start")
        clients = [daemon.connect() for _ in range(256)]
        for client in clients:
            client.send("get", names=[SPEED])
        for client in clients:
            self.assertIn(SPEED, client.result())
        self.assertIn("256 clients", daemon.connect().receive()["error"]["message"])
        clients.pop().close()
        command = ["status", "--socket", str(daemon.path)]
        wait_until(lambda: self.orrery(*command, status=None).wait() == 0, "a free place")

    def test_a_client_that_has_closed_its_sending_side_gets_every_reply(self) -> None:
        client = self.daemon(wheel("10ms", bench=PACED)).client
        client.send_text(request("step", ticks=5) + request("status").strip())
        client.socket.shutdown(socket.SHUT_WR)
        self.assertEqual((client.result()["ticks"], client.result()["ticks"]), (5, 5))
        self.assertIsNone(client.receive())

    def test_socat_can_pause_step_inject_and_read(self) -> None:
        if not shutil.which("socat"):
            self.skipTest("socat is not installed")
        daemon = self.daemon(wheel("10ms", bench=PACED), "--start")
        daemon.client.wait_for(state="executing")
        lines = request("pause") + request("inject", name=TORQUE, value=1)
        lines += request("step", ticks=10) + request("get", names=[SPEED])
        with self.write("requests", lines).open() as requests:
            socat = self.execute("socat", "-t60", "-", f"UNIX:{daemon.path}", stdin=requests)
        paused, _, stepped, got = [parse_json(line)["result"] for line in socat.stdout.splitlines()]
        self.assertEqual((stepped["ticks"] - paused["ticks"], got[SPEED]["value"]), (10, 10))
