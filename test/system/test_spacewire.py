"""SpaceWire packets and time-codes between models, and through a mock of an SSDTP2 bridge."""

import socket

from harness import PATIENCE, Json, wait_until, warning_counts
from network_harness import NetworkTest, free_port, on_the_rack, read, scenario, talker
from test_checkpoints import outcome

# A bit takes 1 us. So a packet of an address and nine bytes takes 104 us, with its EOP.
SPW = {"type": "spacewire", "bitrate": 1_000_000}
TEXT = "123456789"

EOP, EEP, CONTINUED, SEND_TIME_CODE, GOT_TIME_CODE = 0, 1, 2, 0x30, 0x31


def segment(flag: int, data: bytes) -> bytes:
    return bytes([flag, 0]) + len(data).to_bytes(10) + data


class Bridge:
    """One end of an SSDTP2 connection."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection

    def send(self, data: bytes, flag: int = EOP) -> None:
        self.socket.sendall(segment(flag, data))

    def receive(self) -> tuple[int, bytes]:
        header = read(self.socket.fileno(), 12)
        return header[0], read(self.socket.fileno(), int.from_bytes(header[1:]))


class SpaceWireTest(NetworkTest):
    def listen(self) -> str:
        """Returns the address of a new bridge."""
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.listener.close)
        self.listener.settimeout(PATIENCE)
        return f"127.0.0.1:{self.listener.getsockname()[1]}"

    def accept(self) -> Bridge:
        connection, _ = self.listener.accept()
        self.addCleanup(connection.close)
        return Bridge(connection)

    def arrivals(self, file: Json, *keys: str) -> list[tuple[Json, ...]]:
        """The time of each in microseconds, and those fields."""
        records = self.records_of(file)
        return [(round(float(each["time"]) * 1e6), *(each[key] for key in keys)) for each in records]


class Packets(SpaceWireTest):
    def test_a_model_gets_the_address_and_the_bytes_after_ten_bits_each_and_an_eop(self) -> None:
        found = self.final_values(scenario(SPW, talker("a", text=TEXT, address=66), talker("b")))
        heard = [found[f"b.{name}"] for name in ("last", "heard_address", "heard_at")]
        self.assertEqual(heard, [TEXT, 66, 104_000])

    def test_packets_for_one_address_take_turns_and_others_pass_them(self) -> None:
        ends = [
            talker("a", text=TEXT, address=66, times=2),
            talker("b", text=TEXT, address=66, at="20us"),
            talker("c", text=TEXT, address=66, at="10us"),
            talker("d", text=TEXT, address=67, at="30us"),
        ]
        self.assertEqual(
            self.arrivals(scenario(SPW, *ends), "from"),
            [(104, "a"), (134, "d"), (208, "c"), (312, "b"), (416, "a")],
        )

    def test_an_address_that_is_no_logical_one_is_refused_unless_it_is_marked(self) -> None:
        daemon = self.daemon(scenario(SPW))
        for address in (0, 31, 255, 300, 0x200 + 66):
            refusal = self.refusal(daemon, "bus.send", bus="line", address=address, data="00")
            self.assertIn("from 32 to 254", refusal.message)
        refusal = self.refusal(daemon, "bus.send", bus="line", address=0x100, data="0000")
        self.assertIn("a time-code is one byte", refusal.message)
        daemon.call("bus.send", bus="line", address=0x203, data="42")


class TimeCodes(SpaceWireTest):
    def test_the_master_counts_to_63_and_starts_again(self) -> None:
        file = scenario(SPW | {"time_codes": "15ms"}, talker("b"))
        expected = [(15_000 * n + 14, f"{n % 64:02x}", True) for n in range(67)]
        self.assertEqual(self.arrivals(file, "data", "time_code"), expected)
        summary = self.summary(file)
        found = {name: each["value"] for name, each in summary["parameters"].items()}
        self.assertEqual((found["line.time_code"], found["b.heard_address"]), (2, 0x100))
        self.assertEqual(summary["warnings"], [])

    def test_one_overtakes_a_packet_and_delays_it_by_its_14_bits(self) -> None:
        ends = talker("a", text=TEXT, address=66), talker("b", text="!", address=0x100, at="30us")
        self.assertEqual(self.arrivals(scenario(SPW, *ends), "from"), [(44, "b"), (118, "a")])

    def test_one_that_is_lost_is_warned_of(self) -> None:
        fault = {"at": 0.15, "duration": 0.1, "target": "line.time_master", "kind": "lose"}
        (warning,) = self.summary(scenario(SPW | {"time_codes": 0.1}, faults=[fault]))["warnings"]
        self.assertEqual((warning["kind"], warning["count"]), ("time_code_skipped", 1))
        self.assertIn("time-code 3 from time_master came after 1", warning["message"])


class Faults(SpaceWireTest):
    def talking(self, *faults: Json, **start: Json) -> Json:
        ends = talker("a", text=TEXT, address=66, **start), talker("b")
        return scenario(SPW | {"reconnect_time": "200us"}, *ends, faults=list(faults))

    def test_a_link_that_breaks_ends_its_packet_with_an_eep_and_takes_time_to_start(self) -> None:
        cut = {"at": "45us", "duration": "50us", "target": "line.a", "kind": "cut"}
        file = self.talking(cut, times=3)
        self.assertEqual(
            self.arrivals(file, "data", "eep", "lost"),
            [
                (45, b"123".hex(), True, False),
                (149, TEXT.encode().hex(), False, True),
                (95 + 200 + 104, TEXT.encode().hex(), False, False),
            ],
        )
        found = self.final_values(file)
        self.assertEqual((found["b.heard"], found["line.errors"]), (9, 2))

    def test_a_receiver_gets_only_what_began_after_its_link_had_started_again(self) -> None:
        cut = {"at": 0, "duration": "50us", "target": "line.b", "kind": "cut"}
        self.assertEqual(self.final_values(self.talking(cut, times=5))["b.heard"], 2 * 9)

    def test_an_eep_fault_cuts_packets_short_and_models_get_none_of_those(self) -> None:
        file = self.talking({"target": "line", "kind": "eep"}, times=20)
        arrivals = self.arrivals(file, "data", "eep")
        self.assertTrue(all(eep and TEXT.encode().hex().startswith(data) for _, data, eep in arrivals))
        self.assertEqual(arrivals[-1][0], sum(14 + 5 * len(data) for _, data, _ in arrivals))
        self.assertGreater(len({data for _, data, _ in arrivals}), 3)
        self.assertEqual(self.final_values(file)["b.heard"], 0)

    def test_the_common_faults_lose_delay_and_corrupt(self) -> None:
        def hit(kind: str, **more: Json) -> Json:
            return self.talking({"target": "line.a", "kind": kind, **more})

        self.assertEqual(self.arrivals(hit("lose"), "lost"), [(104, True)])
        self.assertEqual(self.arrivals(hit("late", value="2ms"), "lost"), [(2104, False)])
        ((_, data),) = self.arrivals(hit("corrupt"), "data")
        self.assertEqual((int(data, 16) ^ int(TEXT.encode().hex(), 16)).bit_count(), 1)

    def test_a_run_that_is_restored_in_mid_packet_ends_like_the_unbroken_one(self) -> None:
        cut = {"at": "10.1ms", "duration": "50us", "target": "line.a", "kind": "cut"}
        file = self.talking(cut, {"target": "line", "kind": "eep", "value": 0.3}, times=9, every="5ms")
        file["buses"][0]["time_codes"] = "1ms"
        times = ["5.01ms", "10.12ms", "10.2ms"]
        checkpoints = [{"at": at, "file": f"{at}.ckpt"} for at in times]
        unbroken = self.summary(file | {"checkpoints": checkpoints})
        for at in times:
            run = self.orrery("run", self.scenario_file(file), "--json", f"--restore={at}.ckpt")
            self.assertNotIn("by replay", run.stderr)
            self.assertEqual(outcome(run.json), outcome(unbroken))


class ThroughABridge(SpaceWireTest):
    def test_segments_are_joined_and_what_is_broken_or_too_long_reaches_no_model(self) -> None:
        address = self.listen()
        daemon = self.running(on_the_rack(scenario(SPW, talker("b", echo=True)), connect=address))
        bridge = self.accept()
        longest = b"B" + bytes(range(256)) * 64
        bridge.send(b"Bbroken", EEP)
        bridge.send(b"")
        bridge.send(longest, CONTINUED)
        bridge.send(b"!")
        halves = segment(CONTINUED, b"Bfirst") + segment(GOT_TIME_CODE, b"\x2a\0") + segment(EOP, b"+rest")
        for byte in halves:
            bridge.socket.sendall(bytes([byte]))
        bridge.send(b"\x03Bpath")
        bridge.send(longest)
        self.assertEqual(
            [bridge.receive() for _ in range(4)],
            [(SEND_TIME_CODE, b"\x2a\0"), (EOP, b"Bfirst+rest"), (EOP, b"\x03Bpath"), (EOP, longest)],
        )
        summary = self.stop_and_replay(daemon)
        self.assertEqual(summary["parameters"]["line.time_code"]["value"], 42)
        self.assertEqual(warning_counts(summary)["bus_trouble", f"TCP to {address} on line"], 1)
        # The time-code may overtake it.
        broken = next(each for each in self.records_in("run.orr") if each["data"] != "2a")
        self.assertEqual((broken["eep"], broken["data"]), (True, b"broken".hex()))

    def test_an_eep_goes_out_with_its_flag(self) -> None:
        faults = [{"target": "line.a", "kind": "eep"}]
        file = scenario(SPW, talker("a", text=TEXT, address=66), faults=faults)
        self.running(on_the_rack(file, connect=self.listen()))
        flag, data = self.accept().receive()
        self.assertEqual((flag, data), (EEP, f"B{TEXT}".encode()[: max(len(data), 1)]))

    def test_after_bytes_that_are_no_segment_the_connection_is_made_again(self) -> None:
        address = self.listen()
        daemon = self.running(on_the_rack(scenario(SPW, talker("b")), connect=address))
        self.accept().socket.sendall(segment(CONTINUED, b"Bold") + b"HTTP/1.1 400 Bad Request\r\n")
        self.accept().send(b"Bnew")
        self.assertEqual(wait_until(lambda: daemon.client.value("b.last")), "new")
        counts = warning_counts(self.stop_and_replay(daemon))
        self.assertEqual(counts["bus_disconnected", f"TCP to {address} on line"], 1)

    def test_nothing_leaves_before_the_bench_is_armed(self) -> None:
        daemon = self.daemon(on_the_rack(scenario(SPW | {"time_codes": 0.1}), connect=self.listen()))
        bridge = self.accept()
        self.assertIn("not armed", self.refusal(daemon, "start").message)
        daemon.stop()
        self.assertEqual(bridge.socket.recv(1), b"")

    def test_with_listen_orrery_has_the_part_of_the_bridge(self) -> None:
        port = free_port()
        self.running(on_the_rack(scenario(SPW | {"time_codes": "20ms"}), listen=f"127.0.0.1:{port}"))
        with socket.create_connection(("127.0.0.1", port)) as connection:
            first, second = (Bridge(connection).receive() for _ in range(2))
        self.assertEqual(second, (GOT_TIME_CODE, bytes([(first[1][0] + 1) % 64, 0])))
