"""The UARTs of each emulated board on a serial line, as test/emulator/uart_probe.c uses them."""

from decimal import Decimal

from harness import BUILD, Json, warning_counts
from network_harness import NetworkTest, scenario, talker

# Ten bits at 10,000 baud.
CHARACTER_US = 1000
LINE = {"type": "serial", "baud": 10000}


class Uarts(NetworkTest):
    board: str
    uart: int
    uart_count: int
    # How many characters wait behind the shift register, and which stays after an overrun.
    depth = 1
    keeps_the_first: bool

    def setUp(self) -> None:
        super().setUp()
        self.image = BUILD / f"test/emulator/uart_probe-{self.board}.elf"
        if not self.image.exists():
            self.skipTest(f"the cross compiler for the {self.board} is not installed")
        for note in self.check(self.scenario("e"))["notes"]:
            if "install the package" in note:
                self.skipTest(note)

    def scenario(self, text: str, line: Json = LINE, stop_time: str = "100ms", **keys: Json) -> Json:
        io = [{"uart": self.uart, "bus": "line"}]
        computer = {"type": self.board, "image": str(self.image), "io": io, **keys}
        other = talker("other", text=text, at="5ms")
        return scenario(line, other, stop_time=stop_time, emulator=computer)

    def run_with(self, file: Json, *arguments: str) -> tuple[bytes, list[int], dict[str, int]]:
        """What the computer sent, the microsecond at which each byte arrived, and the warnings."""
        (self.folder / "run.orr").unlink(missing_ok=True)
        summary = self.summary(file, "--record=run.orr", *arguments)
        records = [each for each in self.records_in("run.orr") if each["from"] == "emulator"]
        return (
            b"".join(bytes.fromhex(each["data"]) for each in records),
            [int(Decimal(each["time"]) * 1_000_000) for each in records],
            {kind: count for (kind, _), count in warning_counts(summary).items()},
        )

    def assert_one_character_apart(self, times: list[int]) -> None:
        self.assertEqual({b - a for a, b in zip(times, times[1:])}, {CHARACTER_US})

    def test_a_long_message_comes_back_whole_with_any_slice_and_replays(self) -> None:
        text = "".join(chr(33 + count % 90) for count in range(600))
        file = self.scenario("e" + text, stop_time="900ms", console="console.txt")
        sent, _, warnings = whole = self.run_with(file)
        self.assertEqual((sent.decode(), warnings), (text, {}))
        self.assertEqual((self.folder / "console.txt").read_text(), "")
        self.assertEqual(self.run_with(file, "--set=bench.emulator.slice=333333ns"), whole)
        self.assertIs(self.orrery("replay", "run.orr", "--json").json["identical"], True)

    def test_a_computer_gets_the_characters_that_end_while_it_runs(self) -> None:
        def fault(kind: str, at: str, duration: str) -> Json:
            return {"target": "emulator", "kind": kind, "at": at, "duration": duration}

        # The first character ends at 6 ms, and the last at 15 ms. An "e" asks for the echo.
        for faults, echo in [
            ([fault("halt", "7.5ms", "2ms"), fault("halt", "11ms", "1ms")], b"03e678"),
            ([fault("halt", "8.5ms", "20ms")], b"01"),
            ([fault("power_off", "6.5ms", "4ms")], b"5678"),
            ([fault("reset", "1ms", "9.5ms"), fault("halt", "13.5ms", "5ms")], b"56"),
        ]:
            with self.subTest(faults):
                sent, _, warnings = self.run_with(self.scenario("e0123e5678") | {"faults": faults})
                self.assertEqual((sent, warnings), (echo, {}))

    def test_the_transmitter_is_busy_for_the_time_of_each_character(self) -> None:
        sent, times, warnings = self.run_with(self.scenario("s"))
        self.assertEqual((sent[:12], warnings), (b"x" * 12, {}))
        # The last two still wait in the UART when the program has written all twelve.
        self.assertAlmostEqual(int.from_bytes(sent[12:]), 10 * CHARACTER_US, delta=30)
        self.assert_one_character_apart(times)

    def test_the_transmitter_interrupts_when_it_has_room_again(self) -> None:
        sent, times, warnings = self.run_with(self.scenario("i"))
        self.assertEqual((sent, warnings), (b"abcde", {}))
        self.assert_one_character_apart(times)

    def test_characters_come_one_at_a_time_with_an_interrupt_each(self) -> None:
        sent, _, warnings = self.run_with(self.scenario("r0123456789"))
        self.assertAlmostEqual(int.from_bytes(sent[:2]), 10 * CHARACTER_US, delta=50)
        self.assertEqual((int.from_bytes(sent[2:]), warnings), (11, {}))

    def test_an_overrun_is_shown_to_the_program_and_to_the_user(self) -> None:
        sent, _, warnings = self.run_with(self.scenario("oABCDEFGHIJKLMNOPQRST"))
        self.assertEqual(sent, b"\0\1" + (b"A" if self.keeps_the_first else b"T"))
        self.assertEqual(warnings, {"emulator_overrun": 20 - self.depth})

    def test_characters_that_are_written_without_room_are_lost_with_a_warning(self) -> None:
        sent, _, warnings = self.run_with(self.scenario("b"))
        self.assertEqual(sent, b"abcdefghijklmnopqrst"[: self.depth + 1])
        self.assertEqual(warnings, {"uart_full": 19 - self.depth})

    def test_a_uart_that_the_board_lacks_is_a_mistake_at_its_key(self) -> None:
        file = self.scenario("e", io=[{"uart": self.uart_count, "bus": "line"}])
        [error] = self.check(file, status=2)["errors"]
        self.assertRegex(error["message"], rf"io\[0\]\.uart.*the {self.board} has .*UART")

    def test_the_example_passes_its_procedure(self) -> None:
        folder = BUILD / "examples/flight_software"
        self.orrery("test", folder / f"echo-{self.board}.yaml", folder / "echo.mjs", "--out=out")


class Leon3(Uarts):
    board, uart, uart_count, keeps_the_first = "leon3", 0, 1, True


class Erc32(Uarts):
    board, uart, uart_count, keeps_the_first = "erc32", 1, 2, False


class CortexM3(Uarts):
    board, uart, uart_count, keeps_the_first = "cortex-m3", 1, 5, False

    def test_what_comes_while_the_receiver_is_off_is_lost_with_a_warning(self) -> None:
        file = self.scenario("abc", io=[{"uart": 2, "bus": "line"}])
        self.assertEqual(self.run_with(file), (b"", [], {"uart_off": 3}))

    def test_what_is_sent_to_a_uart_on_no_bus_is_lost_with_the_line_to_add(self) -> None:
        self.image = BUILD / "test/emulator/uart_talker-cortex-m3.elf"
        (warning,) = self.summary(self.scenario("e", io=[]))["warnings"]
        self.assertEqual((warning["kind"], warning["count"]), ("io_unjoined", 1))
        self.assertIn("{uart: 2, bus: BUS}", warning["message"])

    def test_a_frame_controller_has_no_interrupt_of_a_timer_or_a_joined_uart(self) -> None:
        def with_interrupt(number: int) -> Json:
            controller = {"registers": 0x40030000, "interrupt": number, "bus": "lan"}
            file = self.scenario("e", io=[controller, {"uart": 1, "bus": "line"}])
            return file | {"buses": [*file["buses"], {"id": "lan", "type": "datagram"}]}

        self.assertIn("UART 1 has the interrupt 3", self.mistakes(with_interrupt(3)))
        self.assertIn("a timer has the interrupt 8", self.mistakes(with_interrupt(8)))
        self.check(with_interrupt(4))

    def test_a_diff_names_the_fields_of_the_piece_that_differs(self) -> None:
        for name in "ab":
            self.summary(self.scenario(name), f"--record={name}.orr")
        said = self.orrery("diff", "a.orr", "b.orr", status=1).stdout
        self.assertIn("from: other, text: a, size: 1, data: 61", said)
        self.assertNotIn("false", said)


class RiscV(Uarts):
    board, uart, uart_count, keeps_the_first = "riscv32", 0, 1, True
    depth = 16

    def test_a_store_to_an_address_where_the_board_has_nothing_is_a_fault(self) -> None:
        self.image = BUILD / "test/emulator/uart_talker-riscv32.elf"
        reason = self.summary(self.scenario("e"), status=1)["reason"]
        self.assertIn("store access fault, address 0x40030000", reason)


del Uarts  # It has no board of its own.
