/* SPDX-License-Identifier: GPL-2.0-or-later */

/* The parts of QEMU 7.2 that the plug-in uses. Its plug-in API can only watch, so most of these are
 * internals, which Debian's program exports for its loadable modules. No package has their headers,
 * so the layouts are spelt out here, and checked against the running program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { qemu_clock_realtime, qemu_clock_virtual };

/* gdb's numbers. */
enum { register_g1 = 1, register_g2, register_g3 };
enum { register_l1 = 17, register_psr = 65, register_tbr = 67, register_pc = 68 };

/* Room for a QEMUTimer, a Notifier or a MemoryRegion, each of which is much smaller. */
struct Opaque {
  _Alignas(16) void* words[128];
};

struct MemoryRegionOps {
  uint64_t (*read)(void* context, uint64_t offset, unsigned size);
  void (*write)(void* context, uint64_t offset, uint64_t value, unsigned size);
  void* defaults[16]; /* The guest's byte order, and four bytes at a time at most. */
};

struct ByteArray {
  uint8_t* data;
  unsigned size;
};

struct Version {
  int64_t major;
  int64_t minor;
};

#define QEMU_FUNCTIONS(X)                                                                         \
  X(void, aio_bh_schedule_oneshot_full, (void*, void (*)(void*), void*, const char*))             \
  X(void, cpu_physical_memory_rw, (uint64_t, void*, uint64_t, bool))                              \
  X(void**, cpus_get_accel, (void))                                                               \
  X(struct ByteArray*, g_byte_array_new, (void))                                                  \
  X(void*, get_system_memory, (void))                                                             \
  X(void, icount_start_warp_timer, (void))                                                        \
  X(int64_t, icount_to_ns, (int64_t))                                                             \
  X(void, memory_region_add_subregion_overlap, (void*, uint64_t, struct Opaque*, int))            \
  X(void, memory_region_init_io,                                                                  \
    (struct Opaque*, void*, const struct MemoryRegionOps*, void*, const char*, uint64_t))         \
  X(void**, object_get_class, (void*))                                                            \
  X(void*, object_resolve_path_type, (const char*, const char*, bool*))                           \
  X(void*, qdev_get_gpio_in, (void*, int))                                                        \
  X(void, qemu_add_machine_init_done_notifier, (struct Opaque*))                                  \
  X(void, qemu_clock_enable, (int, bool))                                                         \
  X(int64_t, qemu_clock_get_ns, (int))                                                            \
  X(void*, qemu_get_aio_context, (void))                                                          \
  X(void*, qemu_get_cpu, (int))                                                                   \
  X(bool, qemu_in_vcpu_thread, (void))                                                            \
  X(void, qemu_mutex_unlock_iothread, (void))                                                     \
  X(const void*, qemu_plugin_insn_data, (const void*))                                            \
  X(size_t, qemu_plugin_insn_size, (const void*))                                                 \
  X(uint64_t, qemu_plugin_insn_vaddr, (const void*))                                              \
  X(void, qemu_plugin_register_vcpu_insn_exec_cb, (void*, void (*)(unsigned, void*), int, void*)) \
  X(void, qemu_plugin_register_vcpu_tb_trans_cb, (uint64_t, void (*)(uint64_t, void*)))           \
  X(void*, qemu_plugin_tb_get_insn, (const void*, size_t))                                        \
  X(size_t, qemu_plugin_tb_n_insns, (const void*))                                                \
  X(void, qemu_set_irq, (void*, int))                                                             \
  X(struct Version**, qmp_query_version, (void*))                                                 \
  X(void, sparc_cpu_do_interrupt, (void*))                                                        \
  X(int, sparc_cpu_gdb_read_register, (void*, struct ByteArray*, int))                            \
  X(int, sparc_cpu_gdb_write_register, (void*, void*, int))                                       \
  X(void, timer_init_full, (struct Opaque*, void*, int, int, int, void (*)(void*), void*))        \
  X(void, timer_mod_ns, (struct Opaque*, int64_t))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration. */
#define QEMU_POINTER(result, name, parameters) result(*name) parameters;

extern struct Qemu { QEMU_FUNCTIONS(QEMU_POINTER) } qemu;

/* Fills `qemu` in. Like those below, it ends the process if this QEMU is not as expected. */
void find_internals(void);

/* `hook` is called in place of sparc_cpu_do_interrupt(), for every trap but an interrupt. */
void hook_traps(void (*hook)(void* cpu));

/* While the processor is powered down, `hook` says whether QEMU is to count it as idle. */
void hook_idleness(bool (*hook)(void* cpu));

/* How many instructions may still run. A block takes all of its own from this as it begins. */
uint16_t* find_instruction_budget(void);

uint32_t read_register(int number);
void write_register(int number, uint32_t value);
