/* SPDX-License-Identifier: GPL-2.0-or-later */

/* A plug-in for QEMU, in whose process it runs. board.h has what differs between the processors.
 *
 * With -icount, QEMU's virtual clock counts instructions, and a timer on that clock fires between
 * two of them. The processor stands still for as long as that timer's callback waits for Orrery. */

#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "debug.h"
#include "refunds.h"

#define EXPORTED __attribute__((visibility("default")))

const struct Board* board;

static uint64_t plugin_id;
static struct Opaque limit_timer;
static bool is_warping;

int64_t time_of_access(void) {
  return now() - qemu.icount_to_ns(1);
}

void overlay(uint32_t address, uint32_t size, const struct MemoryRegionOps* ops, void* context) {
  struct Opaque* const region = calloc(1, sizeof *region);
  qemu.memory_region_init_io(region, NULL, ops, context, "orrery", size);
  qemu.memory_region_add_subregion_overlap(qemu.get_system_memory(), address, region, 1);
}

void expect(bool holds, const char* failure) {
  if (!holds) {
    session_fail("the plug-in's self-test failed: %s", failure);
  }
}

static uint64_t load_register(void* window, uint64_t offset, unsigned size) {
  const uint32_t address = *(uint32_t*)window + (uint32_t)offset;
  const unsigned lane = board->is_big_endian ? 4 - size - address % 4 : address % 4;
  return session_load(time_of_access(), address) >> 8 * lane;
}

static void store_register(void* window, uint64_t offset, uint64_t value, unsigned size) {
  session_store(time_of_access(), *(uint32_t*)window + (uint32_t)offset, size, (uint32_t)value);
}

void machine_map(uint32_t address, uint32_t size) {
  static const struct MemoryRegionOps ops = {load_register, store_register};
  static uint32_t windows[channel_max_windows];
  static size_t count;
  windows[count] = address;
  overlay(address, size, &ops, &windows[count++]);
}

void machine_read(uint32_t address, unsigned char* bytes, uint32_t size) {
  qemu.cpu_physical_memory_rw(address, bytes, size, false);
}

void machine_write(uint32_t address, const unsigned char* bytes, uint32_t size) {
  qemu.cpu_physical_memory_rw(address, (void*)bytes, size, true);
}

void machine_interrupt(int level) {
  board->interrupt(level);
}

void machine_set_limit(int64_t time) {
  qemu.timer_mod_ns(&limit_timer, time);
}

static void reset(void* cpu, uintptr_t cause) {
  (void)cpu;
  qemu.qemu_system_reset(0);
  board->start();
  session_reset(now(), (enum ResetCause)cause);
}

void request_reset(enum ResetCause cause) {
  after_instruction(reset, cause);
}

static void on_trap(void* cpu) {
  (void)cpu;
  refund_trap();
  board->on_trap();
}

static void warp(void* cpu, uintptr_t unused) {
  (void)cpu, (void)unused;
  is_warping = true;
  qemu.icount_start_warp_timer();
  is_warping = false;
}

/* QEMU's main thread would move the clock of an idle processor on to the next timer. That costs two
 * thread switches, and races with the counting of the last instructions. So the processor is idle
 * only for its own thread, and only while that moves the clock.
 *
 * QEMU also asks whenever a timer is set. SysTick sets its own before it interrupts, so the clock
 * must not move from in here: it would jump over that tick. */
static bool on_power_down(void* cpu) {
  (void)cpu;
  if (!is_warping && qemu.qemu_in_vcpu_thread()) {
    after_instruction(warp, 0);
  }
  return is_warping;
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

static void begin(void) {
  expect(qemu.qemu_in_vcpu_thread(), "timers do not run on the processor's thread");
  expect(now() == 0, "the processor has not waited at reset");
  find_processor_state();
  board->start();
  qemu.aio_bh_schedule_oneshot_full(qemu.qemu_get_aio_context(), park_main_thread, NULL, "park");
  session_begin();
}

static void on_limit(void* context) {
  (void)context;
  static bool has_begun;
  if (has_begun) {
    session_stopped(now());
  } else {
    has_begun = true;
    begin();
  }
}

static void on_machine_made(void* notifier, void* data) {
  (void)notifier, (void)data;
  board->make();
  hook_processor(on_trap, refund_power_down, on_debug_exception);
  hook_idleness(on_power_down);
  watch_for_refunds(plugin_id);
  qemu.timer_init_full(&limit_timer, NULL, qemu_clock_virtual, 1, 0, on_limit, NULL);
  machine_set_limit(0);
}

static const struct Board* board_of(const char* target) {
  static const struct Board* const boards[] = {&leon3, &cortex_m3, &riscv32, NULL};
  for (const struct Board* const* each = boards; *each != NULL; ++each) {
    if (strcmp((*each)->target, target) == 0) {
      return *each;
    }
  }
  session_fail("the plug-in has no board for qemu-system-%s", target);
}

EXPORTED int qemu_plugin_version = 1;

/* `info` begins with the name of the target. */
EXPORTED int qemu_plugin_install(uint64_t id, const char* const* info, int argc, char** argv) {
  (void)argc, (void)argv;
  static struct Opaque notifier = {{on_machine_made}};
  plugin_id = id;
  board = board_of(*info);
  find_internals();
  qemu.qemu_add_machine_init_done_notifier(&notifier);
  return 0;
}
