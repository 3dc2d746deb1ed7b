/* SPDX-License-Identifier: GPL-2.0-or-later */

/* A Cortex-M3 on QEMU's mps2-an385. */

#include <signal.h>

#include "board.h"
#include "semihosting.h"
#include "uarts.h"

static const uint32_t vector_table_address = 0xE000ED08;
static const uint32_t fault_status = 0xE000ED28;
static const uint32_t memory_fault_address = 0xE000ED34;
static const uint32_t bus_fault_address = 0xE000ED38;

/* GDB's numbers. */
enum { register_r0, register_r1, register_sp = 13, register_lr, register_pc, register_xpsr = 25 };
enum { register_msp = register_xpsr + 1, register_psp };

enum { exception_mask = 0x1FF, hard_fault = 3, usage_fault = 6, first_interrupt = 16 };
enum { has_memory_fault_address = 1 << 7 };
enum { qemu_breakpoint = 7, semihosting_instruction = 0xBEAB /* bkpt 0xAB */ };

/* The start of `v7m` in CPUARMState. Each pair has a twin for a secure state. */
static const struct SpecialRegisters {
  uint32_t other_sp;
  uint32_t of_other_state[2];
  uint32_t vector_table[2];
  uint32_t base_priority[2];
  uint32_t control[2];
} * special;

static void* core;
static void* nvic;
static void (*set_pending)(void* nvic, int exception, bool is_secure);

/* Where the program was when an exception came. */
struct Place {
  uint32_t sp, lr, pc;
  uint32_t exception; /* Whose handler it was in, or 0. */
};

static struct Place last_place;
static bool is_taking_exception;

/* The fault that is being handled, if the processor is in a fault's handler. */
static struct Place fault_place;
static uint32_t fault_handler;

/* Not by its line, which one of the board's devices may be holding high. */
static void interrupt(int number) {
  set_pending(nvic, first_interrupt + number, false);
}

static bool is_fault(uint32_t exception) {
  return exception >= hard_fault && exception <= usage_fault;
}

/* QEMU aborts at a lock-up. It has many ways to one, and all lead through take_trap(). */
static void on_abort(int signal) {
  (void)signal;
  if (!is_taking_exception) {
    return;
  }
  const struct Place first = is_fault(last_place.exception) ? fault_place : last_place;
  const uint32_t status = read_word(fault_status);
  const struct FatalTrap trap = {
      .type = status,
      .pc = last_place.pc,
      .tbr = is_fault(last_place.exception) ? fault_handler : UINT32_MAX,
      .saved_pc = first.pc,
      .address = read_word((status & has_memory_fault_address) != 0 ? memory_fault_address
                                                                    : bus_fault_address),
      .exception = first.exception};
  if (trap.pc == trap.tbr) {
    /* No handler has run, so a debugger can be shown the fault itself. */
    write_register(register_sp, first.sp);
    write_register(register_lr, first.lr);
    write_register(register_pc, first.pc);
  }
  session_trapped(now(), trap);
}

static void on_trap(void) {
  const uint32_t pc = read_register(register_pc);
  if (*processor_state.exception == qemu_breakpoint &&
      (read_program_word(pc) & 0xFFFF) == semihosting_instruction) {
    write_register(register_r0, semihost(read_register(register_r0), read_register(register_r1)));
    write_register(register_pc, pc + 2);
    return;
  }
  last_place = (struct Place){read_register(register_sp), read_register(register_lr), pc,
                              read_register(register_xpsr) & exception_mask};
  is_taking_exception = true;
  take_trap();
  is_taking_exception = false;
  if (!is_fault(last_place.exception) && is_fault(read_register(register_xpsr) & exception_mask)) {
    fault_place = last_place;
    fault_handler = read_register(register_pc);
  }
}

static void on_reset_request(void* context, int number, int level) {
  (void)context, (void)number;
  if (level != 0) {
    request_reset(reset_by_program);
  }
}

/* The watchdog leaves its reset to QEMU's main thread, and stops the processor for that. */
static void look_for_watchdog_reset(void* cpu, uintptr_t unused) {
  (void)unused;
  if (qemu.qemu_reset_requested_get() != 0) {
    qemu.qemu_system_reset_request(0);
    qemu.cpu_resume(cpu);
    request_reset(reset_by_watchdog);
  }
}

/* It sets its interrupt's line just before each reset. */
static void on_watchdog(void* nmi, int number, int level) {
  (void)number;
  qemu.qemu_set_irq(nmi, level);
  if (level != 0) {
    after_instruction(look_for_watchdog_reset, 0);
  }
}

static void make(void) {
  core = find_device("armv7m");
  nvic = find_device("armv7m_nvic");
  set_pending = find_function("armv7m_nvic_set_pending");
  make_cmsdk_uarts(core);
  qemu.qdev_connect_gpio_out_named(core, "SYSRESETREQ", 0,
                                   qemu.qemu_allocate_irq(on_reset_request, NULL, 0));
  qemu.qdev_connect_gpio_out_named(
      find_device("cmsdk-apb-watchdog"), "sysbus-irq", 0,
      qemu.qemu_allocate_irq(on_watchdog, qemu.qdev_get_gpio_in_named(core, "NMI", 0), 0));
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, NULL);
}

/* QEMU exports no way to them, but the vector table's address among them can be set and sought. */
static void find_special_registers(void) {
  enum { mark = 0x12345680, most_words = 4096 };
  const uint32_t* const words = processor_state.registers;
  const uint32_t table = read_word(vector_table_address);
  write_word(vector_table_address, mark);
  for (size_t index = 0; special == NULL || special->vector_table[0] != mark; ++index) {
    expect(index < most_words, "the special registers cannot be found");
    special = (const struct SpecialRegisters*)&words[index];
  }
  write_word(vector_table_address, table);
}

static bool read_stack_pointer(uint32_t number, uint32_t* value) {
  enum { selects_process_stack = 2 };
  const bool uses_process_stack = (read_register(register_xpsr) & exception_mask) == 0 &&
                                  (special->control[0] & selects_process_stack) != 0;
  *value = (number == register_psp) == uses_process_stack ? read_register(register_sp)
                                                          : special->other_sp;
  return number == register_msp || number == register_psp;
}

static void start(void) {
  find_special_registers();
  reset_cmsdk_uarts();
  expect(read_register(register_pc) == (read_word(4) & ~1U),
         "the processor is not at its reset vector");
}

const struct Board cortex_m3 = {
    .target = "arm",
    .pc = register_pc,
    .last_register = register_xpsr,
    .register_reader = "arm_cpu_gdb_read_register",
    .register_writer = "arm_cpu_gdb_write_register",
    .translator = "arm_translate_init",
    .trap_taker = "arm_v7m_cpu_do_interrupt",
    .make = make,
    .start = start,
    .on_trap = on_trap,
    .interrupt = interrupt,
    .read_system_register = read_stack_pointer,
};
