/* SPDX-License-Identifier: GPL-2.0-or-later */

/* A LEON3 on QEMU's leon3_generic. */

#include "board.h"
#include "uarts.h"

static const uint32_t uart_address = 0x80000100;
static const uint32_t pending_interrupts = 0x80000204;
static const uint32_t clear_interrupts = 0x8000020C;

enum { uart_level = 3, psr_traps_enabled = 1 << 5 };

/* GDB's numbers. */
enum { register_g1 = 1, register_g2, register_g3 };
enum { register_l1 = 17, register_psr = 65, register_tbr = 67, register_pc, register_npc };
enum { register_csr = 71 };

static void* interrupt_controller;

static void interrupt(int level) {
  void* const line = qemu.qdev_get_gpio_in(interrupt_controller, level);
  qemu.qemu_set_irq(line, 1);
  qemu.qemu_set_irq(line, 0);
}

static void make(void) {
  interrupt_controller = find_device("grlib-irqmp");
  make_apbuart(uart_address, uart_level);
}

static void start(void) {
  expect(read_register(register_pc) == 0, "the processor is not at its reset address");
  interrupt(1);
  expect(read_word(pending_interrupts) == 1 << 1, "an interrupt does not become pending");
  write_word(clear_interrupts, 1 << 1);
  expect(read_word(pending_interrupts) == 0, "an interrupt cannot be cleared");
}

/* QEMU would abort in error mode, or shut down, and say neither when nor where. */
static void on_trap(void) {
  const uint32_t psr = read_register(register_psr);
  if ((psr & psr_traps_enabled) != 0) {
    take_trap();
    return;
  }
  struct FatalTrap trap = {.pc = read_register(register_pc),
                           .tbr = read_register(register_tbr),
                           .saved_pc = read_register(register_l1),
                           .g1 = read_register(register_g1),
                           .g2 = read_register(register_g2),
                           .g3 = read_register(register_g3)};
  const uint32_t npc = read_register(register_npc);
  /* Taking the trap after all is what shows its type. A debugger is to see it untaken. */
  write_register(register_psr, psr | psr_traps_enabled);
  take_trap();
  trap.type = read_register(register_tbr) >> 4 & 0xFF;
  write_register(register_psr, psr);
  write_register(register_pc, trap.pc);
  write_register(register_npc, npc);
  session_trapped(time_of_access(), trap);
}

/* Bits 31-30 and 24-19 of an instruction say what it is, and 29-25 are a register or a condition.
 */
const struct Board leon3 = {
    .target = "sparc",
    .is_big_endian = true,
    .pc = register_pc,
    .last_register = register_csr,
    .register_reader = "sparc_cpu_gdb_read_register",
    .register_writer = "sparc_cpu_gdb_write_register",
    .translator = "sparc_tcg_init",
    .trap_taker = "sparc_cpu_do_interrupt",
    .power_down = {0xFFF80000, 0xA7800000},       /* wr ..., %asr19 */
    .conditional_trap = {0xC1F80000, 0x81D00000}, /* Ticc */
    .make = make,
    .start = start,
    .on_trap = on_trap,
    .interrupt = interrupt,
};
