"""Simulators linked over Ethernet: with each other, with the Python peer, and with strangers."""

import signal
import socket
import struct
import sys
import time
from pathlib import Path

from harness import (
    ORRERY,
    PATIENCE,
    ROOT,
    SPEED,
    TORQUE,
    SystemTest,
    compile_model,
    values,
    wait_until,
    warning_counts,
)

EXAMPLE = ROOT / "examples/peer"
sys.path.append(str(EXAMPLE))

import peer
from peer import Kind, Signal

STEP_NS = 100_000_000
LOOPBACK = "127.0.0.1"
KEY = "correct horse battery staple"

# Copies each kind of number from an IN port to an OUT port.
MIRROR = """
static int64_t count_in, count_out;
static _Bool flag_in, flag_out;
static void copy(void* unused) { (void)unused; count_out = count_in; flag_out = flag_in; }
int SMIModelInit(const char* instance) {
  (void)instance;
  SMIPublishData("count_in", SMI_INT64, &count_in, 1, SMI_IN);
  SMIPublishData("count_out", SMI_INT64, &count_out, 1, SMI_OUT);
  SMIPublishData("flag_in", SMI_BOOL, &flag_in, 1, SMI_IN);
  SMIPublishData("flag_out", SMI_BOOL, &flag_out, 1, SMI_OUT);
  SMIExtScheduleEvent(SMIPublishService("copy", copy, 0), 100000000, 0);
  return 0;
}
"""


def speed(name):
    return f"aocs.{name}.speed"


def torque(name):
    return f"aocs.{name}.torque_cmd"


def simulator(name, *peers, dt="0.1", stop_time=2, driven=False, **sections):
    """A scenario with one wheel. If it is driven, it gains 1 rpm each 0.1 s after its first tick."""
    return {
        "simulation": {"dt": dt} | ({"stop_time": stop_time} if stop_time else {}),
        "equipment": [{"id": name, "model": "ideal_wheel"}],
        "commands": [{"at": 0, "name": torque(name), "value": 0.1}] if driven else [],
        "peers": list(peers),
        **sections,
    }


def paced(name, *peers, **keys):
    return simulator(name, *peers, bench={"tick": "realtime"}, **{"stop_time": None} | keys)


def listens(name, port, **keys):
    return {"id": name, "listen": port, "timeout": PATIENCE, **keys}


def connects(name, port, **keys):
    return {"id": name, "connect": port, "timeout": PATIENCE, **keys}


def follows(leader, follower):
    """The keys by which one wheel's speed is another's torque."""
    return {"receive": {speed(leader): torque(follower)}, "check_units": False}


def frame(kind, payload):
    return peer.HEADER.pack(b"ORRY", kind, len(payload)) + payload


class PeerTest(SystemTest):
    def setUp(self):
        super().setUp()
        self._files = 0

    def port(self):
        """A free port. A socket that is bound but never listens keeps others from being given it."""
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACK, 0))
        return holder.getsockname()[1]

    def scenario_file(self, scenario):
        self._files += 1
        return self.write(f"{self._files}.yaml", scenario)

    def launch(self, scenario):
        return self.start(ORRERY, "run", self.scenario_file(scenario), "--json")

    def ended(self, process, result="completed"):
        """The summary of a run that has to end so."""
        status = process.wait()
        self.assertEqual(process.json["result"], result, process.stderr)
        self.assertEqual(status, 1 if result == "failed" else 0)
        return process.json

    def together(self, *scenarios, result="completed"):
        return [self.ended(each, result) for each in [self.launch(one) for one in scenarios]]

    def dial(self, port):
        def attempt():
            try:
                return socket.create_connection((LOOPBACK, port), PATIENCE)
            except ConnectionRefusedError:
                return None

        return self.enterContext(wait_until(attempt, "the listener"))

    def supplier(self, port, sent=(), key=b"", **terms):
        """The example's end of a link, after the handshake."""
        link = peer.Link(self.dial(port), STEP_NS, sent)
        link.authenticate(key)
        link.agree(**terms)
        return link

    def python_peer(self, port, *arguments):
        return self.start(sys.executable, "-B", EXAMPLE / "peer.py", port, *arguments)

    def warnings(self, daemon):
        daemon.call("stop")
        return warning_counts(self.ended(daemon, "stopped"))


class LockStep(PeerTest):
    def line(self, make=simulator, steps=("0.1", "0.1", "0.1")):
        """Wheels a, b and c, each driving the next."""
        ab, bc = self.port(), self.port()
        return [
            make("a", listens("b", ab, send=[speed("a")]), dt=steps[0], driven=True),
            make(
                "b",
                connects("a", ab, **follows("a", "b")),
                listens("c", bc, send=[speed("b")]),
                dt=steps[1],
            ),
            make("c", connects("b", bc, **follows("b", "c")), dt=steps[2]),
        ]

    def test_a_line_gives_the_values_of_one_wired_simulator_in_any_start_order(self):
        wires = [{"from": speed(one), "to": torque(other)} for one, other in ("ab", "bc")]
        whole = simulator("a", driven=True, wiring={"connections": wires})
        whole["equipment"] = [{"id": name, "model": "ideal_wheel"} for name in "abc"]
        expected = values(self.summary(whole)["parameters"])
        for order in ("abc", "cba", "bca"):
            with self.subTest(order):
                scenarios = dict(zip("abc", self.line()))
                runs = {}
                for name in order:
                    runs[name] = self.daemon(scenarios[name], "--start")
                    runs[name].call("status")
                for name, run in runs.items():
                    run.client.wait_for(state="finished", ticks=20)
                    self.assertEqual(run.client.value(speed(name)), expected[speed(name)])

    def test_a_star_feeds_every_leaf(self):
        ports = {name: self.port() for name in "bcd"}
        hub = [listens(name, port, send=[speed("a")]) for name, port in ports.items()]
        leaves = [
            simulator(name, connects("a", port, **follows("a", name)))
            for name, port in ports.items()
        ]
        _, *summaries = self.together(simulator("a", *hub, driven=True), *leaves)
        for name, summary in zip(ports, summaries):
            self.assertAlmostEqual(values(summary["parameters"])[speed(name)], 10 * sum(range(19)))

    def test_a_coarser_peer_gets_the_value_of_the_last_fine_tick(self):
        port = self.port()
        fine, coarse = self.together(
            simulator("a", listens("b", port, send=[speed("a")]), driven=True),
            simulator("b", connects("a", port, **follows("a", "b")), dt="0.5"),
        )
        self.assertEqual((fine["ticks"], coarse["ticks"]), (20, 4))
        self.assertAlmostEqual(values(coarse["parameters"])[speed("b")], 50 * (0 + 4 + 9 + 14))

    def test_integers_and_flags_cross_exactly(self):
        port, big = self.port(), 2**53 + 1
        keys = {
            "send": ["m.count_out", "m.flag_out"],
            "receive": {"count": "m.count_in", "flag": "m.flag_in"},
        }
        mirror = [{"id": "m", "library": compile_model(MIRROR)}]
        self.launch(simulator("m", listens("s", port, **keys), equipment=mirror))
        link = self.supplier(port, [Signal("flag", peer.BOOL), Signal("count", peer.INT)])
        answers = [link.exchange(tick * STEP_NS, [True, -big]) for tick in range(4)]
        self.assertEqual(answers[-1], {"m.count_out": -big, "m.flag_out": True})

    def test_a_stalled_simulator_holds_the_chain_which_then_goes_on_unchanged(self):
        def chain(bench):
            to_python, to_b = self.port(), self.port()
            control = {"send": [SPEED], "receive": {"control.torque": TORQUE}}
            common = {"dt": "0.2", "stop_time": "1.6", "bench": bench}
            links = listens("python", to_python, **control), listens("b", to_b, send=[SPEED])
            middle = simulator("rw_x", *links, **common)
            end = simulator("b", connects("middle", to_b, **follows("rw_x", "b")), **common)
            python = self.python_peer(to_python, "--step-ms", 200)
            return python, self.foreground(middle), self.foreground(end)

        _, *flat_out = chain({})
        digests = [self.ended(run)["digest"] for run in flat_out]

        python, middle, end = chain({"tick": "realtime"})
        wait_until(lambda: middle.call("status")["ticks"] >= 1)
        python.popen.send_signal(signal.SIGSTOP)
        try:
            time.sleep(0.5)  # A frame that was on its way lets one more tick run.
            before = [
                middle.client.wait_for(state="waiting", waiting_on="peer python")["time"],
                end.client.wait_for(state="waiting", waiting_on="peer middle")["time"],
            ]
            time.sleep(2)
            after = [run.call("status")["time"] for run in (middle, end)]
        finally:
            python.popen.send_signal(signal.SIGCONT)
        self.assertEqual(before + after, before[:1] * 4)

        for run, digest in zip((middle, end), digests):
            summary = self.ended(run)
            self.assertEqual((summary["digest"], summary["timing"]["overruns"]), (digest, 0))
            self.assertGreater(float(summary["timing"]["paused"]), 2)
        self.assertEqual(python.wait(), 0, python.stderr)

    def test_pause_resume_and_stop_reach_a_whole_line_at_one_time(self):
        scenarios = self.line(paced, steps=("20ms", "10ms", "30ms"))
        a, b, c = line = [self.daemon(scenario, "--start") for scenario in scenarios]

        def common_time(state):
            times = {each.client.wait_for(state=state)["time"] for each in line}
            self.assertEqual(len(times), 1, times)
            milliseconds = round(1000 * float(times.pop()))
            self.assertEqual(milliseconds % 60, 0)
            return milliseconds

        def run_on(past):
            for each in line:
                wait_until(lambda: 1000 * float(each.call("status")["time"]) > past + 1)

        halted = 0
        for pauser, resumer in ((a, c), (b, a), (c, b)):
            run_on(halted)
            pauser.call("pause")
            halted = common_time("standby")
            resumer.call("start")
        run_on(halted)
        c.call("stop")
        common_time("finished")

    def test_a_stop_while_paused_reaches_the_whole_line(self):
        a, _, c = line = [self.foreground(scenario) for scenario in self.line(paced)]
        wait_until(lambda: a.call("status")["ticks"] > 0)
        a.call("pause")
        halted = c.client.wait_for(state="standby")["time"]
        c.call("stop")
        summaries = [self.ended(each, "stopped") for each in line]
        self.assertEqual([each["time"] for each in summaries], [halted] * 3)
        self.assertIn("the peer b", summaries[0]["reason"])

    def test_a_peer_that_was_never_started_is_waited_for_and_then_steps_along(self):
        port = self.port()
        a = self.daemon(simulator("a", listens("b", port)))
        b = self.daemon(simulator("b", connects("a", port)), "--start")
        b.client.wait_for(state="waiting", waiting_on="peer a")
        self.assertEqual(a.call("status")["state"], "standby")
        for expected in ("0.3", "0.6"):
            self.assertEqual(a.call("step", ticks=3)["time"], expected)
            b.client.wait_for(state="standby", time=expected)

    def test_a_goal_between_two_common_ticks_pauses_both_at_the_next(self):
        port = self.port()
        fine = self.daemon(simulator("a", listens("b", port)))
        coarse = self.daemon(simulator("b", connects("a", port), dt="0.5"), "--start")
        self.assertEqual(fine.call("step", ticks=1)["time"], "0.5")
        self.assertEqual(fine.call("run_until", time="0.73")["time"], "1")
        coarse.client.wait_for(state="standby", time="1")

    def test_a_frame_larger_than_the_sockets_buffers_is_pieced_together(self):
        port = self.port()
        run = self.launch(simulator("a", listens("s", port, receive={"last": torque("a")})))
        texts = [Signal(f"text{index}", peer.STRING) for index in range(4000)]
        link = self.supplier(port, [*texts, Signal("last")])
        for tick in range(20):
            link.exchange(tick * STEP_NS, ["x" * 255] * len(texts) + [0.1])
        self.assertAlmostEqual(values(self.ended(run)["parameters"])[speed("a")], 20)

    def test_both_can_be_reset_and_run_again(self):
        port = self.port()
        a = self.daemon(simulator("a", listens("b", port)))
        b = self.daemon(simulator("b", connects("a", port)))
        for _ in range(2):
            for each in (a, b):
                each.call("start")
            for each in (a, b):
                each.client.wait_for(state="finished", ticks=20)
            for each in (a, b):
                each.call("reset")

    def test_the_earliest_stop_time_stops_the_others(self):
        port = self.port()
        early = self.launch(simulator("a", listens("b", port), stop_time=1))
        late = self.ended(self.launch(simulator("b", connects("a", port))), "stopped")
        self.assertEqual((self.ended(early)["time"], late["time"]), ("1", "1"))
        self.assertIn("the peer a, which has reached its stop time", late["reason"])

    def test_a_ring_times_out_with_a_hint(self):
        ports = [self.port() for _ in range(3)]
        ring = [
            self.daemon(
                simulator(
                    "w",
                    listens("left", ports[i], connect_timeout=1),
                    connects("right", ports[i - 1], connect_timeout=1),
                )
            )
            for i in range(3)
        ]
        for each in ring:
            wait_until(lambda: all(link["connected"] for link in each.call("status")["links"]))
        ring[0].call("start")
        self.assertIn("ring", ring[0].client.wait_for(state="failed")["reason"])

    def test_the_example_holds_its_wheel_at_100_rpm(self):
        port = self.port()
        python = self.python_peer(port)
        example = (EXAMPLE / "wheel.yaml").read_text().replace("7001", str(port))
        self.assertAlmostEqual(values(self.summary(example)["parameters"])[SPEED], 100, places=2)
        self.assertEqual((python.wait(), python.stdout), (0, "ended at 10 s\n"))


class Failures(PeerTest):
    def test_a_mismatch_fails_both_ends_with_its_cause(self):
        sends = {"send": [speed("a")]}
        mirror = {"equipment": [{"id": "m", "library": compile_model(MIRROR)}]}
        cases = {
            "0.25 s is not a whole multiple of the step 0.1 s": ({}, {"dt": "0.25"}),
            "start time": ({}, {"simulation": {"dt": "0.1", "start_time": 1}}),
            'did you mean "aocs.a.speed"': ({"receive": {"aocs.a.sped": torque("b")}}, {}),
            'unit "rpm" but received in "Nm"': ({"receive": {speed("a"): torque("b")}}, {}),
            "sent as float but received as int": ({"receive": {speed("a"): "m.count_in"}}, mirror),
        }
        for cause, (keys, sections) in cases.items():
            with self.subTest(cause):
                port = self.port()
                for summary in self.together(
                    simulator("a", listens("b", port, **sends)),
                    simulator("b", connects("a", port, **keys), **sections),
                    result="failed",
                ):
                    self.assertIn(cause, summary["reason"])
                    self.assertEqual(summary["ticks"], 0)

    def test_another_timing_or_version_is_refused(self):
        port = self.port()
        run = self.launch(simulator("a", listens("s", port)))
        with self.assertRaisesRegex(peer.PeerError, "timing: realtime"):
            self.supplier(port, timing=peer.REALTIME)
        self.assertIn("timing: realtime", self.ended(run, "failed")["reason"])

        run = self.launch(simulator("a", listens("s", port)))
        link = peer.Link(self.dial(port), STEP_NS, [])
        link.authenticate()
        link.send(Kind.TERMS, b"\x02\x00 and whatever a later version has here")
        link.send(Kind.VERDICT, peer.pack_text(""))
        self.assertIn("version 2", self.ended(run, "failed")["reason"])

    def test_a_peer_that_breaks_fails_the_run_by_name_and_tick(self):
        stamp = struct.Struct("<qqqB")
        good = frame(Kind.TICK, stamp.pack(3, 3 * STEP_NS, STEP_NS, 0))
        cases = {
            "was cut off without a goodbye": b"",
            "was cut off in the middle of a frame": good[:-1],
            "sent garbage": b"GET / HTTP/1.0\r\n\r\n",
            "oversized": peer.HEADER.pack(b"ORRY", Kind.TICK, 500_000),
            "sent a malformed frame": frame(Kind.TICK, good[peer.HEADER.size :] + b"x"),
            "it sent its tick 2": frame(Kind.TICK, stamp.pack(2, 2 * STEP_NS, STEP_NS, 0)),
            "it sent its tick 4": frame(Kind.TICK, stamp.pack(4, 4 * STEP_NS, STEP_NS, 0)),
            "failed: on fire": frame(Kind.GOODBYE, bytes(8) + b"\x02" + peer.pack_text("on fire")),
        }
        for cause, last_words in cases.items():
            with self.subTest(cause):
                port = self.port()
                run = self.launch(simulator("a", listens("s", port)))
                link = self.supplier(port)
                for tick in range(3):
                    link.exchange(tick * STEP_NS, [])
                link.connection.sendall(last_words)
                link.connection.shutdown(socket.SHUT_WR)
                reason = self.ended(run, "failed")["reason"]
                self.assertIn("at tick 3 (0.3 s), the peer s ", reason)
                self.assertIn(cause, reason)

    def test_a_silent_peer_times_out_and_the_failure_travels_on(self):
        to_s, to_b = self.port(), self.port()
        a = self.launch(simulator("a", listens("s", to_s, timeout="0.2"), listens("b", to_b)))
        b = self.launch(simulator("b", connects("a", to_b)))
        self.supplier(to_s).exchange(0, [])
        cause = "at tick 1 (0.1 s), the peer s did not answer within 0.2 s"
        self.assertIn(cause, self.ended(a, "failed")["reason"])
        self.assertIn(f"the peer a failed: {cause}", self.ended(b, "failed")["reason"])

    def test_an_absent_peer_times_out_with_its_address(self):
        port = self.port()
        run = self.launch(simulator("a", connects("b", port, connect_timeout="0.2")))
        self.assertIn(f"reached at 127.0.0.1:{port}", self.ended(run, "failed")["reason"])

    def test_a_signal_ends_a_wait(self):
        run = self.foreground(simulator("a", listens("b", self.port())))
        run.client.wait_for(state="waiting")
        run.popen.terminate()
        self.ended(run, "stopped")

    def test_a_port_in_use_is_the_fault_of_the_host(self):
        taken = self.enterContext(socket.create_server((LOOPBACK, 0))).getsockname()[1]
        file = self.scenario_file(simulator("a", listens("b", taken)))
        self.orrery("check", file)
        self.assertIn("cannot listen on", self.orrery("run", file, status=3).stderr)

    def test_check_names_each_mistake(self):
        self.write("short.key", "secret\n")
        packed = {"format": "packed", "byte_order": "big"}
        cases = {
            'did you mean "timeout"': {"timout": 1},
            "not both": {"connect": 7001},
            "is not an address": {"listen": "host:70000"},
            "another peer has the id": {"id": "p0"},
            "lock-step needs tcp": {"transport": "udp", "timing": "wait"},
            "at least 16 bytes": {"key_file": "short.key"},
            "cannot read": {"key_file": "absent.key"},
            "there is no OUT port": {"send": ["aocs.a.sped"]},
            "already has a wire or a peer": {"receive": {"x": torque("a"), "y": torque("a")}},
            "without loss": packed | {"connect": 1, "send": [{"port": speed("a"), "type": "int8"}]},
            "at most one counter": packed | {"receive": [{"counter": "float32"}]},
        }
        peers = [listens(f"p{i}", 7000 + i) | keys for i, keys in enumerate(cases.values())]
        errors = self.check(simulator("a", *peers), status=2)["errors"]
        self.assertEqual(len(errors), len(cases), errors)
        for cause, error in zip(cases, errors):
            self.assertIn(cause, error["message"])


class Strangers(PeerTest):
    def assert_turned_away(self, port, content):
        connection = self.dial(port)
        try:
            connection.sendall(content)
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(4096):
                pass
        except OSError as error:
            self.assertNotIsInstance(error, TimeoutError)

    def test_strangers_are_counted_and_disturb_nothing(self):
        junk = [
            b"",
            b"GET / HTTP/1.0\r\n\r\n",
            frame(Kind.CHALLENGE, bytes(32))[:20],
            peer.HEADER.pack(b"ORRY", Kind.CHALLENGE, 2**32 - 1),
            frame(Kind.CHALLENGE, bytes(32)) + frame(Kind.PROOF, b"") + frame(Kind.TERMS, b"\x01"),
        ]
        silent = 20
        port = self.port()
        run = self.launch(simulator("a", listens("s", port), driven=True))
        for content in junk:
            self.assert_turned_away(port, content)
        for _ in range(silent):
            self.dial(port)
        link = self.supplier(port)
        link.exchange(0, [])
        for content in junk:
            self.assert_turned_away(port, content)
        with self.assertRaises((peer.PeerError, ConnectionError)):
            self.supplier(port)
        for tick in range(1, 20):
            link.exchange(tick * STEP_NS, [])

        summary = self.ended(run)
        self.assertEqual(summary["digest"], self.summary(simulator("a", driven=True))["digest"])
        self.assertEqual(warning_counts(summary), {("peer_refused", "s"): 2 * len(junk) + silent + 1})

    def test_only_the_right_key_gets_in(self):
        port, key_file = self.port(), str(self.write("link.key", KEY + "\n"))
        a = self.launch(simulator("a", listens("b", port, key_file=key_file)))
        for wrong in (b"", KEY.upper().encode()):
            with self.assertRaises((peer.PeerError, ConnectionError)):
                self.supplier(port, key=wrong)
        self.ended(self.launch(simulator("b", connects("a", port, key_file=key_file))))
        self.assertEqual(warning_counts(self.ended(a)), {("peer_refused", "b"): 2})

    def test_the_python_peer_proves_the_key_too(self):
        port, key_file = self.port(), str(self.write("link.key", KEY + "\r\n"))
        python = self.python_peer(port, "--key-file", key_file)
        self.summary(simulator("rw_x", listens("python", port, send=SPEED, key_file=key_file)))
        self.assertEqual(python.wait(), 0, python.stderr)


class FreeRunning(PeerTest):
    RECEIVES = {"timing": "realtime", "receive": {"torque": torque("a")}}

    def datagram_socket(self):
        opened = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        opened.settimeout(PATIENCE)
        return opened

    def await_value(self, run, name, expected):
        wait_until(lambda: run.client.value(name) == expected, f"{name} to be {expected}")

    def test_an_absent_peer_holds_nothing_up_but_is_reported(self):
        link = listens("s", self.port(), **self.RECEIVES, timeout="1ns")
        summary = self.summary(paced("a", link, stop_time=0.2))
        self.assertEqual(warning_counts(summary).keys(), {("peer_stale", "s"), ("peer_unheard", "s")})
        self.assertEqual(values(summary["parameters"])["peer.s.age"], "Infinity")
        self.assertEqual(summary["digest"], self.summary(simulator("a", stop_time=0.2))["digest"])

    def test_a_run_that_goes_flat_out_is_refused(self):
        packed = {"format": "packed", "byte_order": "big", "receive": [{"counter": "uint8"}]}
        for manner in {"timing": "realtime"}, {"transport": "udp"}, packed:
            scenario = simulator("a", listens("s", self.port(), **manner))
            (error,) = self.check(scenario, status=2)["errors"]
            self.assertIn("set bench.tick to realtime", error["message"])
            self.summary(scenario, status=2)

    def test_the_speed_cannot_change_since_the_peer_would_not_follow(self):
        daemon = self.daemon(paced("a", listens("s", self.port(), timing="realtime")))
        self.assertIn("keeps its own time", self.refusal(daemon, "speed", factor=100).message)

    def test_packed_records_come_from_one_host_for_as_long_as_it_is_heard(self):
        port = self.port()
        layout = {"byte_order": "big", "receive": [{"port": torque("a"), "type": "float32"}]}
        daemon = self.daemon(paced("a", listens("s", port, format="packed", **layout)))
        daemon.call("status")
        for host, value in (LOOPBACK, 0.125), ("127.0.0.2", 0.25):
            sender = self.datagram_socket()
            sender.bind((host, 0))
            sender.sendto(struct.pack(">f", value), (LOOPBACK, port))
        daemon.call("step")
        self.assertEqual(daemon.client.value(torque("a")), 0.125)
        self.assertEqual(warning_counts(daemon.call("status"))["peer_malformed", "s"], 1)

    def test_values_flow_again_after_the_peer_is_killed_and_restarted(self):
        for transport in ("tcp", "udp"):
            with self.subTest(transport):
                port, manner = self.port(), {"timing": "realtime", "transport": transport}
                b = self.foreground(paced("b", listens("a", port, **manner, **follows("a", "b"))))
                leader = paced("a", connects("b", port, **manner, send=speed("a")), driven=True)
                for _ in range(2):
                    held = b.client.value(torque("b"))
                    a = self.launch(leader)
                    wait_until(lambda: b.client.value(torque("b")) != held)
                    self.assertIsInstance(b.client.value("peer.a.age"), float)
                    a.stop(signal.SIGKILL)
                    self.await_value(b, "peer.a.connected", False)
                self.assertEqual(self.warnings(b)["peer_disconnected", "a"], 2)

    def test_an_idle_connection_is_probed_so_that_a_host_which_restarts_gets_back_in(self):
        port = self.port()
        self.daemon(paced("a", listens("s", port, timing="realtime")))
        self.supplier(port, timing=peer.REALTIME)

        def has_keepalive_timer():
            rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
            return any(row[1].endswith(f":{port:04X}") and row[5][:2] == "02" for row in rows)

        wait_until(has_keepalive_timer)

    def test_a_mismatch_is_a_warning_with_its_cause(self):
        port = self.port()
        run = self.foreground(paced("a", listens("s", port, **self.RECEIVES)))
        with self.assertRaisesRegex(peer.PeerError, "does not send"):
            self.supplier(port, timing=peer.REALTIME)
        run.wait_for_log('receives "torque", which the other does not send')
        self.assertEqual(self.warnings(run)["peer_mismatch", "s"], 1)

    def test_tick_numbers_expose_lost_repeated_and_swapped_datagrams(self):
        port = self.port()
        run = self.foreground(paced("a", listens("s", port, **self.RECEIVES, transport="udp")))
        link = self.supplier(port, [Signal("torque")], timing=peer.REALTIME, transport=peer.UDP)
        datagrams = self.datagram_socket()
        datagrams.bind(link.connection.getsockname())
        self.await_value(run, "peer.s.connected", True)

        datagrams.sendto(b"garbage", (LOOPBACK, port))
        for tick in (0, 1, 1, 5, 4):
            datagrams.sendto(frame(Kind.TICK, link.tick(tick * STEP_NS, [tick])), (LOOPBACK, port))
        run.wait_for_log("came after a later one")
        self.await_value(run, torque("a"), 5)
        self.assertEqual(datagrams.recv(100)[:5], b"ORRY\x05")
        expected = {"peer_malformed": 1, "peer_repeated": 1, "peer_lost": 3, "peer_swapped": 1}
        counts = self.warnings(run)
        self.assertEqual({kind: counts[kind, "s"] for kind in expected}, expected)

    def test_packed_records_are_laid_out_as_a_c_struct(self):
        for byte_order, mark in (("big", ">"), ("little", "<")):
            with self.subTest(byte_order):
                legacy = self.datagram_socket()
                legacy.bind((LOOPBACK, 0))
                layout = {
                    "format": "packed",
                    "byte_order": byte_order,
                    "send": [
                        {"counter": "uint16"},
                        {"padding": 2},
                        {"port": "svf.sim_time", "type": "float64"},
                        {"port": "m.count_out", "type": "int8"},
                    ],
                    "receive": [
                        {"counter": "uint8"},
                        {"port": torque("a"), "type": "float32"},
                        {"port": "m.count_in", "type": "int16"},
                    ],
                }
                scenario = paced("a", connects("s", legacy.getsockname()[1], **layout))
                scenario["equipment"].append({"id": "m", "library": compile_model(MIRROR)})
                run = self.foreground(scenario)
                sent, received = struct.Struct(mark + "H2xdb"), struct.Struct(mark + "Bfh")

                record, address = legacy.recvfrom(100)
                self.assertEqual(sent.unpack(record), (0, 0, 0))
                self.assertEqual(sent.unpack(legacy.recv(100)), (1, 0.1, 0))
                legacy.sendto(received.pack(0, 9, 9) + b"x", address)
                for counter in (254, 255, 255, 1):
                    legacy.sendto(received.pack(counter, counter + 0.5, -300), address)
                self.await_value(run, torque("a"), 1.5)
                self.await_value(run, "m.count_out", -300)
                wait_until(lambda: sent.unpack(legacy.recv(100))[2] == -128)

                counts = self.warnings(run)
                for kind in ("peer_malformed", "peer_repeated", "peer_lost"):
                    self.assertEqual(counts[kind, "s"], 1)
                self.assertIn(("saturated", "m.count_out"), counts)
