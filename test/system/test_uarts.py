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


class RiscV(Uarts):
    board, uart, uart_count, keeps_the_first = "riscv32", 0, 1, True
    depth = 16


del Uarts  # It has no board of its own.
