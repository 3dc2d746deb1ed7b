"""The console's server: whom it answers, what it offers, and how it follows a daemon."""

import json
import signal
import socket
import subprocess
from pathlib import Path

from console_harness import Console, file_with_a_gap, spike
from harness import ORRERY, PATIENCE, SPEED, TORQUE, SystemTest, wait_until, wheel

STEP = json.dumps({"method": "step"})

COMMANDS = {
    *("start", "pause", "stop", "reset", "step", "run_until", "speed", "arm", "disarm"),
    *("inject", "faults.inject", "faults.clear", "packets.command"),
}
READS = {
    *("status", "get", "parameters.list", "equipment.list", "events.list", "faults.list"),
    *("emulator.list", "subscribe", "streams.list", "streams.subscribe", "packets.commands"),
}


class ConsoleTest(SystemTest):
    def serve(self, *arguments):
        self.orreryd = self.daemon(wheel())
        self.orreryd.call("status")
        return Console(self, "--socket", self.orreryd.path, *arguments)

    def assert_nothing_ran(self):
        self.assertEqual(self.orreryd.call("status")["ticks"], 0)


class Access(ConsoleTest):
    def test_it_listens_on_loopback_alone(self):
        port = f":{self.serve().port:04X}"
        tables = [file for file in map(Path, ["/proc/net/tcp", "/proc/net/tcp6"]) if file.exists()]

        def listening():
            """A table that changes while it is read may miss a row, or repeat one."""
            rows = [line.split() for file in tables for line in file.read_text().splitlines()]
            return {row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"}

        self.assertEqual(wait_until(listening), {"0100007F" + port})

    def test_everything_needs_the_token_which_is_new_each_time(self):
        console, other = self.serve(), Console(self, "--json")
        self.assertRegex(console.link, r"^http://127\.0\.0\.1:\d+/[0-9a-f]{32}/$")
        for root in ["/", other.root, console.root[:-2] + "/", console.root[:-1] + "0/"]:
            for name, body in [("", None), ("main.js", None), ("call", STEP)]:
                response, text = console.request(root + name, body)
                self.assertEqual(response.status, 403, root + name)
                self.assertIn("the whole link", text)
        self.assert_nothing_ran()

    def test_a_foreign_host_or_origin_is_refused_even_with_the_token(self):
        console = self.serve()
        call, own = console.root + "call", f"localhost:{console.port}"
        for headers in [
            {"Host": f"rebound.invalid:{console.port}"},
            {"Host": f"127.0.0.1:{console.port}.invalid"},
            {"Origin": "http://foreign.invalid"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ]:
            self.assertEqual(console.request(call, STEP, **headers)[0].status, 403, headers)
        self.assert_nothing_ran()
        console.request(call, STEP, Host=own, Origin=f"http://{own}")
        self.orreryd.client.wait_for(ticks=1)

    def test_it_serves_its_own_files_under_a_strict_policy_and_no_others(self):
        console = self.serve()
        response, text = console.request(console.root, Accept_Encoding="br", Range="bytes=0-1")
        self.assertTrue(text.startswith("<!doctype html>"))
        self.assertNotRegex(text, "https?:")
        policy = response.getheader("Content-Security-Policy")
        self.assertIn("default-src 'none'", policy)
        self.assertNotIn("unsafe", policy)
        self.assertIn("Dygraph", console.request(console.root + "dygraph.js")[1])
        for name in ["../console/main.js", "%2e%2e/console/main.js", "main.js%00", "call"]:
            self.assertEqual(console.request(console.root + name)[0].status, 404, name)

    def answers_to_every_method(self, console):
        answers = {}
        for method in self.orreryd.call("rpc.discover")["methods"]:
            # The daemon refuses this parameter, and so shows that it was asked.
            answers[method["name"]] = self.refusal(console, method["name"], bogus=1).message
        return answers

    def test_the_token_gives_what_an_operator_needs_and_no_more(self):
        answers = self.answers_to_every_method(self.serve())
        self.assertEqual({name for name in answers if "bogus" in answers[name]}, COMMANDS | READS)
        self.assertEqual(answers["load"], 'the console does not offer "load"')

    def test_read_only_is_enforced_by_the_server(self):
        answers = self.answers_to_every_method(self.serve("--read-only"))
        self.assertEqual({name for name in answers if "bogus" in answers[name]}, READS)
        self.assertEqual({answers[name] for name in COMMANDS}, {"this console is read-only"})


class BadInput(ConsoleTest):
    def test_a_malformed_call_gets_an_error(self):
        console = self.serve()
        for body in [
            *("", "{", "[]", '{"method": 1}', '{"method": "get", "params": []}', "[" * 60_000),
            '{"method": "feeds.close"}',
            '{"method": "status", "method": "step"}',
        ]:
            self.assertIn("error", json.loads(console.request(console.root + "call", body)[1]))
        self.assertEqual(console.request(console.root + "call", " " * 65_537)[0].status, 413)
        self.assert_nothing_ran()

    def test_a_request_without_end_is_cut_off(self):
        console = self.serve()
        chunked = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nfffffff\r\n"
        for start in [b"GET /", b"GET / HTTP/1.1\r\nA: ", chunked]:
            with socket.create_connection(("127.0.0.1", console.port), PATIENCE) as connection:
                with self.assertRaises(ConnectionError):
                    connection.sendall(start + b"a" * 2**26)
        self.assertEqual(console.call("status")["state"], "standby")

    def test_a_bad_or_busy_port_is_refused_with_the_fix(self):
        self.assertIn("0 to 65535", self.orrery("console", "--port", 65536, status=2).stderr)
        busy = self.orrery("console", "--port", self.serve().port, status=3)
        self.assertIn("choose another --port", busy.stderr)


class Following(ConsoleTest):
    def test_a_feed_relays_samples_and_ends_with_its_run(self):
        console = self.serve()
        feed = console.call("subscribe", names=[SPEED])["feed"]
        console.call("inject", name=TORQUE, value="0.1")
        console.call("step")
        (sample,) = console.take(feed)["items"]
        self.assertEqual((sample["time"], sample["values"]), ("0", {SPEED: 1.0}))
        console.call("reset")
        self.assertTrue(console.take(feed)["ended"])

    def test_a_page_that_does_not_read_costs_the_run_no_warning(self):
        console = self.serve()
        feed = console.call("subscribe", names=[SPEED])["feed"]
        self.orreryd.call("step", ticks=5000)
        counted, last = 0, None
        while last != 4999:
            news = console.take(feed, room=10)
            self.assertLessEqual(len(news["items"]), 10)
            counted += len(news["items"]) + news["dropped"]
            last = news["items"][-1]["tick"]
        self.assertEqual(counted, 5000)
        self.assertEqual(self.orreryd.call("status")["warnings"], [])

    def test_it_may_start_before_the_daemon_and_outlive_it(self):
        path = self.folder / "1.sock"
        console = Console(self, "--socket", path)
        self.assertIn("The page will wait", console.stderr)
        self.assertEqual(self.refusal(console, "status").code, -32002)
        daemon = self.daemon(wheel())
        daemon.call("status")
        feed = console.call("subscribe", names=[SPEED])["feed"]
        daemon.stop(signal.SIGKILL)
        self.assertTrue(console.take(feed)["ended"])
        self.assertEqual(self.refusal(console, "status").code, -32002)

    def test_a_signal_ends_it_whatever_is_open(self):
        console = self.serve()
        console.call("subscribe", names=[SPEED])
        with socket.create_connection(("127.0.0.1", console.port)) as idle:
            idle.sendall(b"GET /")
            console.call("status")
            self.assertEqual(console.stop(signal.SIGINT), 0)

    def test_the_other_commands_do_not_load_the_http_library(self):
        libraries = subprocess.run(["ldd", ORRERY], capture_output=True, text=True, check=True)
        self.assertIn("libstdc++", libraries.stdout)
        self.assertNotRegex(libraries.stdout, "httplib|brotli")


class RunFiles(SystemTest):
    def serve(self):
        file = self.folder / "spike.orr"
        self.summary(spike(), "--record", file)
        return Console(self, file)

    def test_a_spike_of_one_tick_is_in_the_whole_run_and_a_short_span_has_every_tick(self):
        console = self.serve()

        def history(start, end):
            span = {"from": start, "to": end}
            return console.call("history", names=[SPEED], buckets=100, **span)[SPEED]

        whole = history("0", "1000")
        self.assertLessEqual(len(whole), 400)
        self.assertEqual([point for point in whole if point[1] != 0], [[700.1, 1]])
        self.assertEqual([whole[0][0], whole[-1][0]], [0, 999.9])
        ticks = [[699.9, 0], [700, 0], [700.1, 1], [700.2, 0], [700.3, 0]]
        self.assertEqual(history("700", "700.2"), ticks)

    def test_values_and_messages_are_found_by_time(self):
        console = self.serve()
        self.assertEqual(
            console.call("get", names=[SPEED], at="700.15"), {SPEED: {"value": 1, "t": "700.1"}}
        )
        wanted = {"streams": ["bus/platform"], "where": {"trouble": "true"}}
        rows = console.call("streams.read", at="0", count=10, **wanted)
        self.assertEqual(
            [(row["time"][:3], *row["cells"][:3], row["severity"]) for row in rows],
            [
                ("900", "A", "RT5 sa2 → BC", "TIME-OUT", "alarm"),
                ("900", "B", "RT5 sa2 → BC", "retry 1 TIME-OUT", "alarm"),
            ],
        )
        self.assertIn(SPEED, self.refusal(console, "get", names=[SPEED + "s"], at="0").message)
        self.assertIn("does not offer", self.refusal(console, "start").message)

    def test_a_gap_breaks_the_line_and_has_no_values(self):
        file, first, last = file_with_a_gap(self)
        console = Console(self, file)
        span = {"from": "0", "to": "200000"}
        line = console.call("history", names=[SPEED], buckets=100, **span)[SPEED]
        around = [point for point in line if first - 1 <= point[0] <= last + 1]
        self.assertEqual(around, [[first - 1, 0], [last, None], [last + 1, 0]])
        reading = console.call("get", names=[SPEED], at=str(last))[SPEED]
        self.assertEqual(reading, {"value": None, "t": None})

    def test_a_file_that_is_recorded_over_is_not_mixed_with_its_successor(self):
        console = self.serve()
        self.summary(wheel(stop_time=1), "--record", self.folder / "spike.orr", "--overwrite")
        self.assertIn("replaced", self.refusal(console, "events", at="0", count=1).message)

    def test_the_inputs_nearest_to_a_time_are_listed(self):
        file = self.folder / "inputs.orr"
        daemon = self.daemon(wheel(), "--record", file)
        for value in range(10):
            daemon.call("inject", name=TORQUE, value=value)
            daemon.call("step", ticks=10)
        daemon.stop()
        console = Console(self, file)
        # The last is the end of the run, at 10 s.
        for at, first in [("0", 0), ("5", 4), ("99", 7)]:
            inputs = console.call("inputs", at=at, count=4)
            self.assertEqual([int(each["time"]) for each in inputs], [*range(first, first + 4)])
        self.assertRegex(inputs[-2]["text"], f"{TORQUE} .*9")

    def test_what_is_no_run_file_is_refused(self):
        for file in [self.write("notes.txt", "notes" * 100), self.folder / "absent.orr"]:
            self.assertIn(file.name, self.orrery("console", file, status=2).stderr)
