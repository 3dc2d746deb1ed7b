/* SPDX-License-Identifier: GPL-2.0-or-later */

/* QEMU charges time for a whole block of instructions as the block begins, and gives nothing back
 * if a power-down or a conditional trap leaves it half way. Where a block ends depends on where the
 * processor has to stop, so without these refunds the results would depend on slicing. */
#pragma once

#include <stdint.h>

/* Once the machine has been made. */
void watch_for_refunds(uint64_t plugin_id);

/* The processor has left off executing, perhaps to power down. */
void refund_power_down(void* cpu);

/* A trap is about to be taken. */
void refund_trap(void);
