/* SPDX-License-Identifier: GPL-2.0-or-later */

/* QEMU's own breakpoints and single steps, without its GDB stub: that needs the main thread. */
#pragma once

/* The processor has left off for a breakpoint or a step. It does not return. */
void on_debug_exception(void* cpu);
