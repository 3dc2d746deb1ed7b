/* SPDX-License-Identifier: GPL-2.0-or-later */

/* The registers of each board's UARTs. They lie over QEMU's own, which know no line time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* GRLIB's, without FIFOs. */
void make_apbuart(uint32_t address, int level);

/* The five of the AN385, with their lines to the inputs of `core`. */
void make_cmsdk_uarts(void* core);
void reset_cmsdk_uarts(void);

/* `set_line` is told the interrupt's level after anything that may have changed it. */
void make_ns16550(uint32_t address, void (*set_line)(bool is_high));
void reset_ns16550(void);
