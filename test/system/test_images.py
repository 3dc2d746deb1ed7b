"""Images that real tools have built for another processor or another memory."""

import shutil

from harness import SystemTest

PROGRAM = """
int count = 1;
void start(void) { for (;;) { ++count; } }
__attribute__((section(".vectors"))) void* const vectors[] = {(void*)STACK, start};
"""
LAYOUT = """
ENTRY(start)
SECTIONS {{
  .text {code} : {{ *(.vectors) *(.text*) }}
  .data {data} : AT({code} + 0x1000) {{ *(.*data*) }}
}}
"""
BOARDS = {
    "cortex-m3": ("arm-none-eabi-", ["-mcpu=cortex-m3"], 0, 0x2000_0000),
    "riscv32": ("riscv64-unknown-elf-", ["-march=rv32imac", "-mabi=ilp32"], 0x2000_0000, 0x8000_0000),
}


class Images(SystemTest):
    def setUp(self) -> None:
        super().setUp()
        for prefix, *_ in BOARDS.values():
            if not shutil.which(prefix + "gcc"):
                self.skipTest(f"gcc-{prefix[:-1]} is not installed")

    def build(self, board: str, *flags: str, data: int | None = None, stack: int = 0x2040_0000) -> None:
        prefix, target, code, ram = BOARDS[board]
        source, layout = self.write("a.c", PROGRAM), self.write("a.ld", LAYOUT.format(code=code, data=data or ram))
        self.execute(prefix + "gcc", *target, *flags, f"-DSTACK={stack}", "-g", "-nostdlib", "-T", layout, "-o", "a.elf", source)

    def refusal_by(self, board: str, status: int = 2) -> str:
        file = {"simulation": {"dt": 1}, "emulator": {"type": board, "image": "a.elf"}}
        return "".join(error["message"] for error in self.check(file, status=status)["errors"])

    def test_a_cortex_m3_takes_only_programs_whose_instructions_it_has(self) -> None:
        for cpu in "cortex-m0", "cortex-m3":
            self.build("cortex-m3", f"-mcpu={cpu}")
            self.assertEqual(self.refusal_by("cortex-m3", status=0), "")
        for flags, cause in [
            ("-mcpu=cortex-a7 -mthumb", '"7-A"'),
            ("-mcpu=cortex-r4 -mthumb", '"7-R"'),
            ("-mcpu=cortex-m4", '"7E-M"'),
            ("-mfloat-abi=softfp -mfpu=fpv4-sp-d16", "for an FPU"),
        ]:
            self.build("cortex-m3", *flags.split())
            self.assertIn(cause, self.refusal_by("cortex-m3"))

    def test_a_file_with_only_debug_information_is_refused(self) -> None:
        for board, (prefix, *_) in BOARDS.items():
            self.build(board)
            self.assertEqual(self.refusal_by(board, status=0), "")
            self.execute(prefix + "objcopy", "--only-keep-debug", "a.elf")
            self.assertIn("only debug information", self.refusal_by(board))

    def test_data_or_a_stack_where_the_board_has_no_memory_is_refused(self) -> None:
        for board in BOARDS:
            self.build(board, data=0x1000_0000)
            self.assertIn("is linked to use 0x10000000-0x10000003", self.refusal_by(board))
        self.build("cortex-m3", stack=0x1000_8000)
        self.assertIn("has its stack below 0x10008000", self.refusal_by("cortex-m3"))
