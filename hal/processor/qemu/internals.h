/* SPDX-License-Identifier: GPL-2.0-or-later */

/* The parts of QEMU 7.2 that the plug-in uses. Its plug-in API can only watch, so most of these are
 * internals, which Debian's program exports for its loadable modules. No package has their headers,
 * so the layouts are spelt out here, and checked against the running program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { qemu_clock_realtime, qemu_clock_virtual };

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
  X(int, address_space_rw, (void*, uint64_t, uint32_t, void*, uint64_t, bool))                    \
  X(void, async_run_on_cpu, (void*, void (*)(void*, uintptr_t), uintptr_t))                       \
  X(int, cpu_breakpoint_insert, (void*, uint64_t, int, void*))                                    \
  X(void, cpu_breakpoint_remove_all, (void*, int))                                                \
  X(void*, cpu_get_address_space, (void*, int))                                                   \
  X(void, cpu_loop_exit, (void*))                                                                 \
  X(int, cpu_memory_rw_debug, (void*, uint64_t, void*, size_t, bool))                             \
  X(void, cpu_resume, (void*))                                                                    \
  X(void, cpu_physical_memory_rw, (uint64_t, void*, uint64_t, bool))                              \
  X(void, cpu_single_step, (void*, int))                                                          \
  X(void**, cpus_get_accel, (void))                                                               \
  X(struct ByteArray*, g_byte_array_new, (void))                                                  \
  X(void*, get_system_memory, (void))                                                             \
  X(int64_t, icount_get_raw, (void))                                                              \
  X(void, icount_start_warp_timer, (void))                                                        \
  X(int64_t, icount_to_ns, (int64_t))                                                             \
  X(void, memory_region_add_subregion_overlap, (void*, uint64_t, struct Opaque*, int))            \
  X(int, memory_region_dispatch_read, (void*, uint64_t, uint64_t*, int, uint32_t))                \
  X(int, memory_region_dispatch_write, (void*, uint64_t, uint64_t, int, uint32_t))                \
  X(void, memory_region_init_io,                                                                  \
    (struct Opaque*, void*, const struct MemoryRegionOps*, void*, const char*, uint64_t))         \
  X(void**, object_get_class, (void*))                                                            \
  X(void*, object_resolve_path_type, (const char*, const char*, bool*))                           \
  X(void, qdev_connect_gpio_out_named, (void*, const char*, int, void*))                          \
  X(void*, qdev_get_gpio_in_named, (void*, const char*, int))                                     \
  X(void*, qdev_get_gpio_in, (void*, int))                                                        \
  X(void, qemu_add_machine_init_done_notifier, (struct Opaque*))                                  \
  X(void*, qemu_allocate_irq, (void (*)(void*, int, int), void*, int))                            \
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
  X(int, qemu_reset_requested_get, (void))                                                        \
  X(void, qemu_set_irq, (void*, int))                                                             \
  X(void, qemu_system_reset, (int))                                                               \
  X(void, qemu_system_reset_request, (int))                                                       \
  X(struct Version**, qmp_query_version, (void*))                                                 \
  X(void*, sysbus_mmio_get_region, (void*, int))                                                  \
  X(void, tb_flush, (void*))                                                                      \
  X(void, timer_init_full, (struct Opaque*, void*, int, int, int, void (*)(void*), void*))        \
  X(void, timer_mod_ns, (struct Opaque*, int64_t))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration. */
#define QEMU_POINTER(result, name, parameters) result(*name) parameters;

extern struct Qemu { QEMU_FUNCTIONS(QEMU_POINTER) } qemu;

/* Fills `qemu` in. Like those below, it ends the process if this QEMU is not as expected. */
void find_internals(void);

void* find_function(const char* name);

/* The board's only device of that type. */
void* find_device(const char* type);

/* Members of the processor's CPUState. */
extern struct ProcessorState {
  void* registers;
  /* How many instructions may still run. A block takes all of its own from this as it begins. */
  uint16_t* budget;
  const int32_t* is_halted;
  int32_t* exception; /* QEMU's number for the trap that is about to be taken. */
} processor_state;

/* Fills that in, while the processor stands at reset. */
void find_processor_state(void);

/* `on_trap` is called in place of take_trap(); but for an interrupt, only on a Cortex-M. `on_leave`
 * is called when the processor leaves off executing, before its instructions are counted.
 * `on_debug` is called in place of take_debug_exception(). */
void hook_processor(void (*on_trap)(void* cpu), void (*on_leave)(void* cpu),
                    void (*on_debug)(void* cpu));
void take_trap(void);
void take_debug_exception(void* cpu);

/* While the processor is powered down, `hook` says whether QEMU is to count it as idle. */
void hook_idleness(bool (*hook)(void* cpu));

/* The processor's thread calls `work` once no instruction and no timer is under way. */
void after_instruction(void (*work)(void* cpu, uintptr_t argument), uintptr_t argument);

int64_t now(void);

/* By GDB's numbers, of the 32-bit core registers. */
uint32_t read_register(int number);
void write_register(int number, uint32_t value);

/* From the processor's byte order to the host's, or back. */
uint32_t reorder(uint32_t word);

/* At a physical address, as the processor sees it. */
uint32_t read_word(uint32_t address);
void write_word(uint32_t address, uint32_t value);

/* At an address of the program's; 0 if there is none. */
uint32_t read_program_word(uint32_t address);
