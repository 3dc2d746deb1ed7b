/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "refunds.h"

#include <endian.h>
#include <string.h>

#include "internals.h"

/* Bits 31-30 and 24-19 of an instruction say what it is, and 29-25 are a register or a condition.
 */
static const uint32_t power_down_mask = 0xFFF80000;
static const uint32_t power_down_code = 0xA7800000; /* wr ..., %asr19 */
static const uint32_t trap_mask = 0xC1F80000;
static const uint32_t trap_code = 0x81D00000; /* Ticc */

enum { rest_bits = 16 };

static uint16_t* budget;

/* Of the last conditional trap: its address, above how many instructions follow it in its block. */
static uintptr_t last_trap;

static void before_power_down(unsigned cpu, void* rest) {
  (void)cpu;
  *budget += (uint16_t)(uintptr_t)rest;
}

static void before_trap(unsigned cpu, void* trap) {
  (void)cpu;
  last_trap = (uintptr_t)trap;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): a callback's context is all that it has. */
static void on_translation(uint64_t plugin_id, void* block) {
  (void)plugin_id;
  const size_t count = qemu.qemu_plugin_tb_n_insns(block);
  for (size_t index = 0; index < count; ++index) {
    void* const instruction = qemu.qemu_plugin_tb_get_insn(block, index);
    const uintptr_t rest = count - index - 1;
    uint32_t code = 0;
    if (qemu.qemu_plugin_insn_size(instruction) == sizeof code) {
      memcpy(&code, qemu.qemu_plugin_insn_data(instruction), sizeof code);
    }
    if ((be32toh(code) & power_down_mask) == power_down_code) {
      qemu.qemu_plugin_register_vcpu_insn_exec_cb(instruction, before_power_down, 0, (void*)rest);
    } else if ((be32toh(code) & trap_mask) == trap_code) {
      const uintptr_t trap = qemu.qemu_plugin_insn_vaddr(instruction) << rest_bits | rest;
      qemu.qemu_plugin_register_vcpu_insn_exec_cb(instruction, before_trap, 0, (void*)trap);
    }
  }
}
/* NOLINTEND(performance-no-int-to-ptr) */

void watch_for_refunds(uint64_t plugin_id) {
  budget = find_instruction_budget();
  qemu.qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, on_translation);
}

void refund_trap(void) {
  if (last_trap != 0 && last_trap >> rest_bits == read_register(register_pc)) {
    *budget += (uint16_t)last_trap;
  }
  last_trap = 0;
}
