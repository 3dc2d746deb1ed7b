/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "refunds.h"

#include <string.h>

#include "board.h"

enum { rest_bits = 16 };

/* How many instructions follow the last power-down in its block. */
static uint16_t after_power_down;

/* Of the last conditional trap: its address, above how many instructions follow it in its block. */
static uintptr_t last_trap;

static bool is_one_of(struct Instructions instructions, uint32_t code) {
  return instructions.mask != 0 && (reorder(code) & instructions.mask) == instructions.code;
}

static void before_power_down(unsigned cpu, void* rest) {
  (void)cpu;
  after_power_down = (uint16_t)(uintptr_t)rest;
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
    if (is_one_of(board->power_down, code)) {
      qemu.qemu_plugin_register_vcpu_insn_exec_cb(instruction, before_power_down, 0, (void*)rest);
    } else if (is_one_of(board->conditional_trap, code)) {
      const uintptr_t trap = qemu.qemu_plugin_insn_vaddr(instruction) << rest_bits | rest;
      qemu.qemu_plugin_register_vcpu_insn_exec_cb(instruction, before_trap, 0, (void*)trap);
    }
  }
}
/* NOLINTEND(performance-no-int-to-ptr) */

void watch_for_refunds(uint64_t plugin_id) {
  qemu.qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, on_translation);
}

void refund_power_down(void* cpu) {
  (void)cpu;
  if (*processor_state.is_halted != 0) {
    *processor_state.budget += after_power_down;
  }
  after_power_down = 0;
}

void refund_trap(void) {
  if (last_trap != 0 && last_trap >> rest_bits == read_register(board->pc)) {
    *processor_state.budget += (uint16_t)last_trap;
  }
  last_trap = 0;
}
