"""The frame controller, as a program on an emulated processor uses it."""

import shutil
from pathlib import Path

from harness import ROOT, Json, warning_counts
from network_harness import NetworkTest, scenario, talker

RUN_TIME = ROOT / "examples/flight_software"
CAN = {"type": "can", "bitrate": 500000}
DATAGRAM = {"type": "datagram"}


class FrameController(NetworkTest):
    def setUp(self) -> None:
        super().setUp()
        for program, package in [
            ("sparc64-linux-gnu-gcc", "gcc-sparc64-linux-gnu"),
            ("qemu-system-sparc", "qemu-system-sparc"),
        ]:
            if not shutil.which(program):
                self.skipTest(f"{package} is not installed")

    def computer(self, first_size: int = 3, is_late: bool = False, **keys: Json) -> Json:
        """A big-endian processor that runs frame_echo.c."""
        self.execute(
            *("sparc64-linux-gnu-gcc", "-m32", "-mcpu=leon3", "-O2", "-ffreestanding", "-fno-pic"),
            *("-no-pie", "-nostdlib", "-static", "-I", RUN_TIME, "-T", RUN_TIME / "program.ld"),
            *("-Wl,--build-id=none,--defsym=ram_start=0x40000000", "-o", "echo.elf"),
            *(f"-DFIRST_SIZE={first_size}", f"-DLATE={int(is_late)}"),
            *(RUN_TIME / name for name in ("start.S", "leon3.c", "runtime.c")),
            Path(__file__).parent / "models/frame_echo.c",
        )
        controller = {"registers": 0x90000000, "interrupt": 11, "bus": "line", **keys}
        return {"id": "obc", "type": "leon3", "image": "echo.elf", "io": [controller]}

    def sent_by_computer(self, address: str) -> list[tuple[int, bytes]]:
        records = [each for each in self.records_in("run.orr") if each["from"] == "obc"]
        return [(each[address], bytes.fromhex(each["data"])) for each in records]

    def console(self) -> list[str]:
        return [each["text"] for each in self.records_in("run.orr", "console")]

    def test_a_frame_interrupts_and_comes_back_whole_on_each_type_of_bus(self) -> None:
        computer = self.computer()
        for bus, address, text in [
            (CAN, "id", "seven b"),
            (DATAGRAM, "port", "0123456789" * 101),
            ({"type": "spacewire", "bitrate": 10000000}, "address", "a packet!"),
        ]:
            with self.subTest(bus["type"]):
                other = talker("other", text=text, address=0x40, at="10ms")
                self.records_of(scenario(bus, other, stop_time="50ms", emulator=computer))
                expected = [(0x30, b"abc"), (0x41, text.encode())]
                self.assertEqual(self.sent_by_computer(address), expected)
                self.assertEqual(self.console(), ["read 1, lost 0, unsent 0"])
        self.orrery("replay", "run.orr")

    def test_frames_that_find_no_room_are_counted_for_the_program_and_the_user(self) -> None:
        # Each takes 27 bytes of the 64 KiB beside its own, so 63 fit.
        other = talker("other", text="x" * 1000, address=0x40, times=100)
        file = scenario(DATAGRAM, other, stop_time=3, emulator=self.computer(is_late=True))
        summary = self.summary(file, "--record", "run.orr")
        self.assertEqual(self.console(), ["read 63, lost 37, unsent 0"])
        name = "the frame controller at 0x90000000 on line"
        self.assertEqual(warning_counts(summary), {("emulator_overrun", name): 37})

    def test_a_boot_empties_it_and_it_hears_nothing_while_the_computer_does_not_run(self) -> None:
        other = talker("other", text="x", address=0x40, at="500ms", every="1s")
        computer = self.computer(is_late=True)
        for fault, count in [
            ({"kind": "reset", "at": 1.9}, 2),  # Those of 2.5 s and 3.5 s, by 4.4 s
            ({"kind": "power_off", "at": 1, "duration": 0.9}, 2),
            ({"kind": "halt", "at": 1, "duration": 1.9}, 2),  # Those of 0.5 s and 3.5 s
        ]:
            with self.subTest(fault["kind"]):
                faults = [{"target": "obc", **fault}]
                file = scenario(CAN, other, stop_time=4.45, emulator=computer, faults=faults)
                lines = [each["text"] for each in self.records_of(file, "console")]
                self.assertEqual(lines, [f"read {count}, lost 0, unsent 0"])

    def test_a_frame_that_cannot_be_sent_is_counted_with_its_cause(self) -> None:
        other = talker("other", text="x", address=0x7FF, at="10ms")  # The next id has 12 bits.
        file = scenario(CAN, other, stop_time="50ms", emulator=self.computer(first_size=5))
        (warning,) = self.summary(file, "--record", "run.orr")["warnings"]
        self.assertEqual((warning["kind"], warning["count"]), ("bus_unsent", 2))
        self.assertIn("from obc were not sent on line", warning["message"])
        self.assertEqual(self.console(), ["read 1, lost 0, unsent 2"])
        self.assertEqual(self.sent_by_computer("id"), [])

    def test_a_controller_at_another_address_than_the_program_uses_is_warned_of(self) -> None:
        file = scenario(CAN, stop_time="10ms", emulator=self.computer(registers=0x90001000))
        name = "the frame controller at 0x90001000 on line"
        self.assertEqual(warning_counts(self.summary(file)), {("io_untouched", name): 1})

    def test_a_controller_that_cannot_be_is_refused_with_the_cause(self) -> None:
        computer = self.computer()
        for bus, keys, cause in [
            ({"type": "serial", "baud": 9600}, {}, "join it to a `uart`"),
            (CAN, {"bus": "lime"}, 'did you mean "line"'),
            (CAN, {"registers": 0x40000000}, "lies where the leon3 has"),
            (CAN, {"registers": 0x90000002}, "aligned"),
            (CAN, {"interrupt": 16}, "15"),
        ]:
            changed = computer | {"io": [computer["io"][0] | keys]}
            self.assertIn(cause, self.mistakes(scenario(bus, emulator=changed)))
