/* SPDX-License-Identifier: GPL-2.0-or-later */

/* LEON3: a plug-in for qemu-system-sparc, in whose process it runs.
 *
 * With -icount, QEMU's virtual clock counts instructions, and a timer on that clock fires between
 * two of them. The processor stands still for as long as that timer's callback waits for Orrery. */

#include <endian.h>

#include "../child/session.h"
#include "internals.h"
#include "refunds.h"

#define EXPORTED __attribute__((visibility("default")))

static const uint32_t uart_data = 0x80000100;
static const uint32_t uart_control = 0x80000108;
static const uint32_t pending_interrupts = 0x80000204;
static const uint32_t clear_interrupts = 0x8000020C;

enum { uart_transmits = 1 << 1, uart_interrupts = 1 << 3, uart_level = 3 };
enum { psr_traps_enabled = 1 << 5 };

static uint64_t plugin_id;
static struct Opaque limit_timer;
static void* interrupt_controller;
static bool is_stopped;

static struct Window {
  struct Opaque region;
  uint32_t address;
} windows[channel_max_windows];
static size_t window_count;

static int64_t now(void) {
  return qemu.qemu_clock_get_ns(qemu_clock_virtual);
}

/* During an access or a trap, the clock has counted its instruction already. */
static int64_t time_of_access(void) {
  return now() - qemu.icount_to_ns(1);
}

static uint32_t read_word(uint32_t address) {
  uint32_t word = 0;
  qemu.cpu_physical_memory_rw(address, &word, sizeof word, false);
  return be32toh(word);
}

static void write_word(uint32_t address, uint32_t value) {
  value = htobe32(value);
  qemu.cpu_physical_memory_rw(address, &value, sizeof value, true);
}

static void overlay(struct Opaque* region, const struct MemoryRegionOps* ops, uint32_t address,
                    uint32_t size) {
  qemu.memory_region_init_io(region, NULL, ops, region, "orrery", size);
  qemu.memory_region_add_subregion_overlap(qemu.get_system_memory(), address, region, 1);
}

static uint64_t load_register(void* window, uint64_t offset, unsigned size) {
  const uint32_t address = ((struct Window*)window)->address + (uint32_t)offset;
  return session_load(time_of_access(), address) >> 8 * (4 - size - address % 4);
}

static void store_register(void* window, uint64_t offset, uint64_t value, unsigned size) {
  const uint32_t address = ((struct Window*)window)->address + (uint32_t)offset;
  session_store(time_of_access(), address, size, (uint32_t)value);
}

static uint64_t receive_nothing(void* context, uint64_t offset, unsigned size) {
  (void)context, (void)offset, (void)size;
  return 0;
}

/* In place of the UART's own data register, so that each character has its time. */
static void transmit(void* context, uint64_t offset, uint64_t value, unsigned size) {
  (void)context, (void)offset, (void)size;
  const uint32_t control = read_word(uart_control);
  if ((control & uart_transmits) != 0) {
    session_print(time_of_access(), (char)value);
    if ((control & uart_interrupts) != 0) {
      machine_interrupt(uart_level);
    }
  }
}

void machine_map(uint32_t address, uint32_t size) {
  static const struct MemoryRegionOps ops = {load_register, store_register};
  struct Window* const window = &windows[window_count++];
  window->address = address;
  overlay(&window->region, &ops, address, size);
}

void machine_read(uint32_t address, unsigned char* bytes, uint32_t size) {
  qemu.cpu_physical_memory_rw(address, bytes, size, false);
}

void machine_write(uint32_t address, const unsigned char* bytes, uint32_t size) {
  qemu.cpu_physical_memory_rw(address, (void*)bytes, size, true);
}

void machine_interrupt(int level) {
  void* const line = qemu.qdev_get_gpio_in(interrupt_controller, level);
  qemu.qemu_set_irq(line, 1);
  qemu.qemu_set_irq(line, 0);
}

void machine_set_limit(int64_t time) {
  qemu.timer_mod_ns(&limit_timer, time);
}

/* QEMU would abort in error mode, or shut down, and say neither when nor where. */
static void on_trap(void* cpu) {
  refund_trap();
  const uint32_t psr = read_register(register_psr);
  if ((psr & psr_traps_enabled) != 0) {
    qemu.sparc_cpu_do_interrupt(cpu);
    return;
  }
  struct FatalTrap trap = {.pc = read_register(register_pc),
                           .tbr = read_register(register_tbr),
                           .saved_pc = read_register(register_l1),
                           .g1 = read_register(register_g1),
                           .g2 = read_register(register_g2),
                           .g3 = read_register(register_g3)};
  /* Taking the trap after all is what shows its type. */
  write_register(register_psr, psr | psr_traps_enabled);
  qemu.sparc_cpu_do_interrupt(cpu);
  trap.type = read_register(register_tbr) >> 4 & 0xFF;
  session_trapped(time_of_access(), trap);
}

/* QEMU's main thread would move the clock of an idle processor on to the next timer. That costs two
 * thread switches, and races with the counting of the last instructions. So the processor is idle
 * only for its own thread, and only while that moves the clock. */
static bool on_power_down(void* cpu) {
  (void)cpu;
  static bool is_warping;
  if (is_warping) {
    return true;
  }
  if (!is_stopped && qemu.qemu_in_vcpu_thread()) {
    is_warping = true;
    qemu.icount_start_warp_timer();
    is_warping = false;
  }
  return false;
}

/* The main thread has nothing left to do, and would be woken at every stop. */
static void park_main_thread(void* context) {
  (void)context;
  qemu.qemu_clock_enable(qemu_clock_realtime, false);
  qemu.qemu_mutex_unlock_iothread();
  for (;;) {
    pause();
  }
}

static void expect(bool holds, const char* what) {
  if (!holds) {
    session_fail("the plug-in's self-test failed: %s", what);
  }
}

static void test_self(void) {
  expect(qemu.qemu_in_vcpu_thread(), "timers do not run on the processor's thread");
  expect(now() == 0 && read_register(register_pc) == 0, "the processor has not waited at reset");
  expect(interrupt_controller != NULL, "there is no interrupt controller");
  machine_interrupt(1);
  expect(read_word(pending_interrupts) == 1 << 1, "an interrupt does not become pending");
  write_word(clear_interrupts, 1 << 1);
  expect(read_word(pending_interrupts) == 0, "an interrupt cannot be cleared");
}

static void on_limit(void* context) {
  (void)context;
  static bool has_begun;
  is_stopped = true;
  if (has_begun) {
    session_stopped(now());
  } else {
    has_begun = true;
    test_self();
    qemu.aio_bh_schedule_oneshot_full(qemu.qemu_get_aio_context(), park_main_thread, NULL, "park");
    session_begin();
  }
  is_stopped = false;
}

static void on_machine_made(void* notifier, void* data) {
  (void)notifier, (void)data;
  static const struct MemoryRegionOps uart_ops = {receive_nothing, transmit};
  static struct Opaque uart;
  overlay(&uart, &uart_ops, uart_data, 4);
  interrupt_controller = qemu.object_resolve_path_type("", "grlib-irqmp", NULL);
  hook_traps(on_trap);
  hook_idleness(on_power_down);
  watch_for_refunds(plugin_id);
  qemu.timer_init_full(&limit_timer, NULL, qemu_clock_virtual, 1, 0, on_limit, NULL);
  machine_set_limit(0);
}

EXPORTED int qemu_plugin_version = 1;

EXPORTED int qemu_plugin_install(uint64_t id, const void* info, int argc, char** argv) {
  (void)info, (void)argc, (void)argv;
  static struct Opaque notifier = {{on_machine_made}};
  plugin_id = id;
  find_internals();
  qemu.qemu_add_machine_init_done_notifier(&notifier);
  return 0;
}
