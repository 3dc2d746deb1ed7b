/* SPDX-License-Identifier: GPL-2.0-or-later */

/* A 32-bit RISC-V on QEMU's virt. */

#include <elf.h>

#include "board.h"
#include "semihosting.h"
#include "uarts.h"

static const uint32_t boot_rom = 0x1000;
static const uint32_t boot_target = 0x1018; /* The word that says where the boot ROM jumps. */
static const uint32_t test_device = 0x100000;
static const uint32_t plic_address = 0x0C000000;
static const uint32_t uart_address = 0x10000000;

/* The PLIC has a claim register for machine mode, and another for supervisor mode. */
enum { plic_claim = 0x200004, plic_supervisor_claim = 0x201004, plic_size = 0x202000 };

/* GDB's numbers. */
enum { register_a0 = 10, register_a1, register_pc = 32, register_first_csr = 65 };

/* A CSR's number is the sum of its mode and its place. */
enum { csr_supervisor = 0x100, csr_machine = 0x300 };
enum { csr_tvec = 0x05, csr_epc = 0x41, csr_cause = 0x42, csr_tval = 0x43 };

enum { cause_breakpoint = 3, uart_source = 10 };
enum { test_fail = 0x3333, test_pass = 0x5555, test_reset = 0x7777 };

static void* plic;
static int (*access_csr)(void* registers, int number, uint32_t* old, uint32_t value, uint32_t mask);
static bool is_uart_line_high;
static bool is_uart_claimed;

static void interrupt(int source) {
  void* const line = qemu.qdev_get_gpio_in(plic, source);
  qemu.qemu_set_irq(line, 1);
  qemu.qemu_set_irq(line, 0);
}

/* QEMU's PLIC sees only edges. The UART's line is a level: while it is high it is pending, unless
 * its handler has claimed it. */
static void set_uart_line(bool is_high) {
  is_uart_line_high = is_high;
  if (is_high && !is_uart_claimed) {
    interrupt(uart_source);
  }
}

static bool is_claim(uint64_t offset) {
  return offset == plic_claim || offset == plic_supervisor_claim;
}

static uint64_t load_plic(void* region, uint64_t offset, unsigned size) {
  uint64_t value = 0;
  qemu.memory_region_dispatch_read(region, offset, &value, __builtin_ctz(size), 0);
  is_uart_claimed = is_uart_claimed || (is_claim(offset) && value == uart_source);
  return value;
}

static void store_plic(void* region, uint64_t offset, uint64_t value, unsigned size) {
  qemu.memory_region_dispatch_write(region, offset, value, __builtin_ctz(size), 0);
  if (!is_claim(offset)) {
    /* QEMU overlooks a source that is enabled while it is pending. Completing none makes it look.
     */
    qemu.memory_region_dispatch_write(region, plic_claim, 0, __builtin_ctz(sizeof(uint32_t)), 0);
  } else if (value == uart_source) {
    is_uart_claimed = false;
    set_uart_line(is_uart_line_high);
  }
}

static uint64_t read_test_device(void* context, uint64_t offset, unsigned size) {
  (void)context, (void)offset, (void)size;
  return 0;
}

/* QEMU's own would end the process. */
static void write_test_device(void* context, uint64_t offset, uint64_t value, unsigned size) {
  (void)context, (void)size;
  const uint32_t command = offset == 0 ? value & 0xFFFF : 0;
  const uint32_t status = value >> 16 & 0xFFFF;
  if (command == test_pass) {
    session_exited(time_of_access(), 0);
  } else if (command == test_fail) {
    session_exited(time_of_access(), status != 0 ? status : 1);
  } else if (command == test_reset) {
    request_reset(reset_by_program);
  }
}

static uint32_t read_csr(int number) {
  uint32_t value = 0;
  access_csr(processor_state.registers, number, &value, 0, 0);
  return value;
}

static bool read_machine_csr(uint32_t number, uint32_t* value) {
  const uint32_t csr = number - register_first_csr;
  return (csr & ~0xFFU) == csr_machine &&
         access_csr(processor_state.registers, (int)csr, value, 0, 0) == -1; /* No exception. */
}

static bool is_semihosting_call(uint32_t pc) {
  return *processor_state.exception == cause_breakpoint &&
         read_program_word(pc - 4) == 0x01F01013 && /* slli zero, zero, 31 */
         read_program_word(pc) == 0x00100073 &&     /* ebreak */
         read_program_word(pc + 4) == 0x40705013;   /* srai zero, zero, 7 */
}

/* A handler whose first instruction traps would be entered for ever, and no time would pass. */
static void on_trap(void) {
  const uint32_t pc = read_register(register_pc);
  if (is_semihosting_call(pc)) {
    write_register(register_a0, semihost(read_register(register_a0), read_register(register_a1)));
    write_register(register_pc, pc + 4);
    return;
  }
  const int mode = pc == (read_csr(csr_machine + csr_tvec) & ~3U) ? csr_machine : csr_supervisor;
  struct FatalTrap trap = {.type = read_csr(mode + csr_cause),
                           .pc = pc,
                           .tbr = pc,
                           .saved_pc = read_csr(mode + csr_epc),
                           .address = read_csr(mode + csr_tval)};
  take_trap();
  if (read_register(register_pc) != pc) {
    return;
  }
  if (trap.type == 0 && trap.saved_pc == 0) { /* No trap has led here, but a jump. */
    trap.type = read_csr(mode + csr_cause);
    trap.saved_pc = trap.address = pc;
  }
  /* No handler has run, so a debugger can be shown the first trap itself. */
  write_register(register_pc, trap.saved_pc);
  session_trapped(now(), trap);
}

static void make(void) {
  static const struct MemoryRegionOps plic_ops = {load_plic, store_plic};
  static const struct MemoryRegionOps test_ops = {read_test_device, write_test_device};
  plic = find_device("riscv.sifive.plic");
  access_csr = find_function("riscv_csrrw_debug");
  overlay(plic_address, plic_size, &plic_ops, qemu.sysbus_mmio_get_region(plic, 0));
  overlay(test_device, 0x1000, &test_ops, NULL);
  make_ns16550(uart_address, set_uart_line);
}

static void start(void) {
  is_uart_claimed = false;
  reset_ns16550();
  expect(read_register(register_pc) == boot_rom, "the processor is not at its reset address");
  /* QEMU would go to the start of the RAM, wherever the entry is. */
  Elf32_Ehdr image;
  expect(pread(STDIN_FILENO, &image, sizeof image, 0) == sizeof image, "there is no image");
  qemu.cpu_memory_rw_debug(qemu.qemu_get_cpu(0), boot_target, &image.e_entry, 4, true);
}

const struct Board riscv32 = {
    .target = "riscv32",
    .pc = register_pc,
    .last_register = register_pc,
    .register_reader = "riscv_cpu_gdb_read_register",
    .register_writer = "riscv_cpu_gdb_write_register",
    .translator = "riscv_translate_init",
    .trap_taker = "riscv_cpu_do_interrupt",
    .power_down = {0xFFFFFFFF, 0x10500073}, /* wfi */
    .make = make,
    .start = start,
    .on_trap = on_trap,
    .interrupt = interrupt,
    .read_system_register = read_machine_csr,
};
