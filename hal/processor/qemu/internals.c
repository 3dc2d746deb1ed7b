/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "internals.h"

#include <dlfcn.h>
#include <endian.h>
#include <string.h>

#include "board.h"

struct Qemu qemu;
struct ProcessorState processor_state;

static int (*register_reader)(void* cpu, struct ByteArray* bytes, int number);
static int (*register_writer)(void* cpu, void* bytes, int number);
static void (*trap_taker)(void* cpu);
static void (*debug_exception_taker)(void* cpu);

/* The members of TCGCPUOps. */
struct TranslatorOps {
  void* initialize;
  void* before[3];
  void (*cpu_exec_exit)(void* cpu);
  void (*debug_excp_handler)(void* cpu);
  void (*do_interrupt)(void* cpu);
  void* after[8];
};

/* How many pointers into an object a search may go, and what lies how far from what it finds. */
enum { class_words = 48, cpu_words = 128, gdb_reader_to_translator_ops = 10 };

/* Members that lie together in CPUState. */
struct Execution {
  int32_t cpu_index;
  int32_t cluster_index;
  int32_t tcg_cflags;
  int32_t halted;
  int32_t can_do_io;
  int32_t exception_index;
};

void* find_function(const char* name) {
  void* const address = dlsym(RTLD_DEFAULT, name);
  if (address == NULL) {
    session_fail("this QEMU does not export %s; Debian 12's qemu-system-%s does", name,
                 board->target);
  }
  return address;
}

static void expect_layout(bool is_as_expected, const char* type) {
  if (!is_as_expected) {
    session_fail("this QEMU's %s is not laid out as in Debian 12's qemu-system-%s", type,
                 board->target);
  }
}

/* The member of a class that points to the function of that name. */
static void** find_member(void** class, const char* function) {
  const void* const address = find_function(function);
  size_t index = 0;
  while (class[index] != address) {
    expect_layout(++index < class_words, function);
  }
  return &class[index];
}

void find_internals(void) {
  qemu.qmp_query_version = find_function("qmp_query_version");
  const struct Version version = **qemu.qmp_query_version(NULL);
  if (version.major != 7 || version.minor != 2) {
    session_fail("this is QEMU %d.%d, and the plug-in knows only 7.2, as in Debian 12",
                 (int)version.major, (int)version.minor);
  }
#define QEMU_FIND(result, name, parameters) qemu.name = find_function(#name);
  QEMU_FUNCTIONS(QEMU_FIND)
  register_reader = find_function(board->register_reader);
  register_writer = find_function(board->register_writer);
  trap_taker = find_function(board->trap_taker);
}

void* find_device(const char* type) {
  void* const device = qemu.object_resolve_path_type("", type, NULL);
  if (device == NULL) {
    session_fail("this QEMU's board has no %s", type);
  }
  return device;
}

void hook_processor(void (*on_trap)(void* cpu), void (*on_leave)(void* cpu),
                    void (*on_debug)(void* cpu)) {
  static struct TranslatorOps copy; /* The original is read-only. */
  void** const class = qemu.object_get_class(qemu.qemu_get_cpu(0));
  void** const member = find_member(class, board->register_reader) + gdb_reader_to_translator_ops;
  expect_layout(*member != NULL, "CPUClass");
  memcpy(&copy, *member, sizeof copy);
  expect_layout(copy.initialize == find_function(board->translator) && copy.cpu_exec_exit == NULL &&
                    copy.do_interrupt == trap_taker,
                "TCGCPUOps");
  copy.do_interrupt = on_trap;
  copy.cpu_exec_exit = on_leave;
  debug_exception_taker = copy.debug_excp_handler;
  copy.debug_excp_handler = on_debug;
  *member = &copy;
}

void take_debug_exception(void* cpu) {
  if (debug_exception_taker != NULL) {
    debug_exception_taker(cpu);
  }
}

void take_trap(void) {
  trap_taker(qemu.qemu_get_cpu(0));
}

void hook_idleness(bool (*hook)(void* cpu)) {
  void** const member = find_member(qemu.cpus_get_accel(), "rr_kick_vcpu_thread") + 1;
  expect_layout(*member == NULL, "AccelOpsClass");
  *member = hook;
}

/* CPUState points to the registers, and next to the counter, which lies just before them. */
static char** find_register_pointer(char** cpu) {
  for (size_t index = 0;; ++index) {
    expect_layout(index < cpu_words, "CPUState");
    const uintptr_t registers = (uintptr_t)cpu[index];
    const uintptr_t counter = (uintptr_t)cpu[index + 1];
    if (counter - (uintptr_t)cpu < 0x10000 && registers > counter && registers - counter <= 16) {
      return &cpu[index];
    }
  }
}

void find_processor_state(void) {
  char** const pointers = find_register_pointer(qemu.qemu_get_cpu(0));
  for (size_t index = 0;; ++index) {
    expect_layout(index < cpu_words, "CPUState");
    struct Execution* const found = (struct Execution*)&pointers[index];
    if (found->cpu_index == 0 && found->cluster_index == -1 && found->halted == 0 &&
        found->can_do_io == 1 && found->exception_index == -1) {
      processor_state =
          (struct ProcessorState){pointers[0], (uint16_t*)pointers[1] + (BYTE_ORDER == BIG_ENDIAN),
                                  &found->halted, &found->exception_index};
      return;
    }
  }
}

void after_instruction(void (*work)(void* cpu, uintptr_t argument), uintptr_t argument) {
  qemu.async_run_on_cpu(qemu.qemu_get_cpu(0), work, argument);
}

int64_t now(void) {
  return qemu.qemu_clock_get_ns(qemu_clock_virtual);
}

uint32_t reorder(uint32_t word) {
  return board->is_big_endian ? be32toh(word) : le32toh(word);
}

uint32_t read_register(int number) {
  static struct ByteArray* bytes;
  if (bytes == NULL) {
    bytes = qemu.g_byte_array_new();
  }
  bytes->size = 0;
  uint32_t value = 0;
  if (register_reader(qemu.qemu_get_cpu(0), bytes, number) == sizeof value) {
    memcpy(&value, bytes->data, sizeof value);
  }
  return reorder(value);
}

void write_register(int number, uint32_t value) {
  value = reorder(value);
  register_writer(qemu.qemu_get_cpu(0), &value, number);
}

static uint32_t access_word(uint32_t address, uint32_t value, bool is_write) {
  value = reorder(value);
  qemu.address_space_rw(qemu.cpu_get_address_space(qemu.qemu_get_cpu(0), 0), address, 0, &value,
                        sizeof value, is_write);
  return reorder(value);
}

uint32_t read_word(uint32_t address) {
  return access_word(address, 0, false);
}

void write_word(uint32_t address, uint32_t value) {
  access_word(address, value, true);
}

uint32_t read_program_word(uint32_t address) {
  uint32_t word = 0;
  qemu.cpu_memory_rw_debug(qemu.qemu_get_cpu(0), address, &word, sizeof word, false);
  return reorder(word);
}
