/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "internals.h"

#include <dlfcn.h>
#include <endian.h>
#include <string.h>

#include "../child/session.h"

struct Qemu qemu;

/* The members of TCGCPUOps. */
struct TranslatorOps {
  void* initialize;
  void* before[5];
  void (*do_interrupt)(void* cpu);
  void* after[8];
};

/* How many pointers into an object a search may go, and what lies how far from what it finds. */
enum { class_words = 48, cpu_words = 128, gdb_reader_to_translator_ops = 10 };

static void* find(const char* name) {
  void* const address = dlsym(RTLD_DEFAULT, name);
  if (address == NULL) {
    session_fail("this QEMU does not export %s; Debian 12's qemu-system-sparc does", name);
  }
  return address;
}

static void expect_layout(bool is_as_expected, const char* type) {
  if (!is_as_expected) {
    session_fail("this QEMU's %s is not laid out as in Debian 12's qemu-system-sparc", type);
  }
}

/* The member of a class that points to the function of that name. */
static void** find_member(void** class, const char* function) {
  const void* const address = find(function);
  size_t index = 0;
  while (class[index] != address) {
    expect_layout(++index < class_words, function);
  }
  return &class[index];
}

void find_internals(void) {
  qemu.qmp_query_version = find("qmp_query_version");
  const struct Version version = **qemu.qmp_query_version(NULL);
  if (version.major != 7 || version.minor != 2) {
    session_fail("this is QEMU %d.%d, and the plug-in knows only 7.2, as in Debian 12",
                 (int)version.major, (int)version.minor);
  }
#define QEMU_FIND(result, name, parameters) qemu.name = find(#name);
  QEMU_FUNCTIONS(QEMU_FIND)
}

void hook_traps(void (*hook)(void* cpu)) {
  static struct TranslatorOps copy; /* The original is read-only. */
  void** const class = qemu.object_get_class(qemu.qemu_get_cpu(0));
  void** const member =
      find_member(class, "sparc_cpu_gdb_read_register") + gdb_reader_to_translator_ops;
  expect_layout(*member != NULL, "CPUClass");
  memcpy(&copy, *member, sizeof copy);
  expect_layout(
      copy.initialize == find("sparc_tcg_init") && copy.do_interrupt == qemu.sparc_cpu_do_interrupt,
      "TCGCPUOps");
  copy.do_interrupt = hook;
  *member = &copy;
}

void hook_idleness(bool (*hook)(void* cpu)) {
  void** const member = find_member(qemu.cpus_get_accel(), "rr_kick_vcpu_thread") + 1;
  expect_layout(*member == NULL, "AccelOpsClass");
  *member = hook;
}

uint16_t* find_instruction_budget(void) {
  /* CPUState points to the registers, and next to the counter, which lies just before them. */
  char** const cpu = qemu.qemu_get_cpu(0);
  for (size_t index = 0;; ++index) {
    expect_layout(index < cpu_words, "CPUState");
    const uintptr_t registers = (uintptr_t)cpu[index];
    const uintptr_t counter = (uintptr_t)cpu[index + 1];
    if (counter - (uintptr_t)cpu < 0x10000 && registers > counter && registers - counter <= 16) {
      return (uint16_t*)cpu[index + 1] + (BYTE_ORDER == BIG_ENDIAN);
    }
  }
}

uint32_t read_register(int number) {
  static struct ByteArray* bytes;
  if (bytes == NULL) {
    bytes = qemu.g_byte_array_new();
  }
  bytes->size = 0;
  qemu.sparc_cpu_gdb_read_register(qemu.qemu_get_cpu(0), bytes, number);
  uint32_t value = 0;
  memcpy(&value, bytes->data, sizeof value);
  return be32toh(value);
}

void write_register(int number, uint32_t value) {
  value = htobe32(value);
  qemu.sparc_cpu_gdb_write_register(qemu.qemu_get_cpu(0), &value, number);
}
