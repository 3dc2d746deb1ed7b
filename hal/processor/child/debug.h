/* SPDX-License-Identifier: GPL-2.0-or-later */

/* Breakpoints, watchpoints and single steps, as far as both back ends have them in common. */
#pragma once

#include "../protocol.h"

/* What a back end provides. */

/* By GDB's numbers. False if there is no such register. */
bool machine_read_register(uint32_t number, uint32_t* value);
bool machine_write_register(uint32_t number, uint32_t value);
/* Call debug_arrive() before each of those instructions; and if `is_stepping`, after every
 * instruction and every entry into a handler. That may cost no simulation time. */
void machine_debug(const uint32_t* breakpoints, uint32_t count, bool is_stepping);

/* What it calls: the processor is between two instructions, and the next is at `pc`. `has_moved`
 * says that it has done something since the last call, or since machine_debug(). */
void debug_arrive(int64_t time, uint32_t pc, bool has_moved);

/* For the session: the bytes of a DebugPlan. */
void debug_adopt(const char* bytes);
