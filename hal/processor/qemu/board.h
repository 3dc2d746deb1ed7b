/* SPDX-License-Identifier: GPL-2.0-or-later */

/* What differs between the processors, and what the plug-in offers to each. */
#pragma once

#include "../child/session.h"
#include "internals.h"

/* The 32-bit instructions that have `code` in the bits of `mask`; none if that is 0. */
struct Instructions {
  uint32_t mask;
  uint32_t code;
};

struct Board {
  const char* target; /* As in the name qemu-system-TARGET. */
  bool is_big_endian;
  int pc;                 /* GDB's number for it. */
  uint32_t last_register; /* Of those that QEMU's reader and writer know. */

  /* The names of QEMU's functions. */
  const char* register_reader;
  const char* register_writer;
  const char* translator;
  const char* trap_taker;

  /* Those that may leave a block half way: see refunds.h. */
  struct Instructions power_down;
  struct Instructions conditional_trap;

  /* QEMU has made the machine, and has not reset it yet. */
  void (*make)(void);
  /* The processor stands at reset, and not only for the first time. */
  void (*start)(void);
  /* In place of take_trap(). */
  void (*on_trap)(void);
  void (*interrupt)(int number);
  /* For a debugger: one beyond `last_register`. It may be null. */
  bool (*read_system_register)(uint32_t number, uint32_t* value);
};

extern const struct Board leon3, cortex_m3, riscv32;

/* That of this process. */
extern const struct Board* board;

/* During an access, or a trap that an instruction asks for, the clock has counted it already. */
int64_t time_of_access(void);

/* Puts `size` bytes of registers over whatever QEMU has at `address`. */
void overlay(uint32_t address, uint32_t size, const struct MemoryRegionOps* ops, void* context);

/* Resets the board, once the instruction under way has ended. */
void request_reset(enum ResetCause cause);

/* Ends the process unless the self-test's claim holds. */
void expect(bool holds, const char* failure);
