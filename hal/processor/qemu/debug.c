/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "debug.h"

#include "../child/debug.h"
#include "board.h"

/* BP_GDB, and SSTEP_ENABLE without the flags that would hold interrupts and timers back. */
enum { debugger_breakpoint = 0x10, plain_step = 1 };
enum { called_away = 0x10000 }; /* EXCP_INTERRUPT */

/* A step may also end before it has begun, when the processor's thread is called away. */
static struct Position {
  int64_t instructions;
  uint32_t pc;
} last;

static bool has_moved(void) {
  const struct Position before = last;
  last = (struct Position){qemu.icount_get_raw(), read_register(board->pc)};
  return last.instructions != before.instructions || last.pc != before.pc;
}

bool machine_read_register(uint32_t number, uint32_t* value) {
  if (number <= board->last_register) {
    *value = read_register((int)number);
    return true;
  }
  return board->read_system_register != NULL && board->read_system_register(number, value);
}

bool machine_write_register(uint32_t number, uint32_t value) {
  if (number <= board->last_register) {
    write_register((int)number, value);
  }
  return number <= board->last_register;
}

void machine_debug(const uint32_t* breakpoints, uint32_t count, bool is_stepping) {
  void* const cpu = qemu.qemu_get_cpu(0);
  qemu.cpu_breakpoint_remove_all(cpu, debugger_breakpoint);
  for (uint32_t index = 0; index < count; ++index) {
    qemu.cpu_breakpoint_insert(cpu, breakpoints[index], debugger_breakpoint, NULL);
  }
  if (count > 0 && !is_stepping) {
    qemu.tb_flush(cpu); /* Blocks that are chained already would run past them. */
  }
  qemu.cpu_single_step(cpu, is_stepping ? plain_step : 0);
  has_moved();
}

static void arrive(void* cpu, uintptr_t unused) {
  (void)cpu, (void)unused;
  const bool is_new = has_moved();
  debug_arrive(now(), last.pc, is_new);
}

void on_debug_exception(void* cpu) {
  take_debug_exception(cpu);
  after_instruction(arrive, 0);
  /* QEMU would go on to its stub, which crashes if it has never been started. */
  *processor_state.exception = called_away;
  qemu.cpu_loop_exit(cpu);
}
