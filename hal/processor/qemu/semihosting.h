/* SPDX-License-Identifier: GPL-2.0-or-later */

/* Arm's semihosting, which RISC-V shares: a console, clocks in simulation time, and an exit. QEMU's
 * own stays off, so no call can reach the host's files or its shell. */
#pragma once

#include <stdint.h>

/* Carries out a call, and returns its result. One that is not offered fails with -1. */
uint32_t semihost(uint32_t operation, uint32_t argument);
