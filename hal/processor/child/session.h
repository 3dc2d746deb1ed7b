/* SPDX-License-Identifier: GPL-2.0-or-later */

/* The child's side of the protocol, which the processors' back ends share. */
#pragma once

#include "../protocol.h"

/* What a back end provides. Orrery has checked the addresses. */

void machine_map(uint32_t address, uint32_t size);
void machine_read(uint32_t address, unsigned char* bytes, uint32_t size);
void machine_write(uint32_t address, const unsigned char* bytes, uint32_t size);
void machine_interrupt(int level);
/* Execute each instruction that begins before `time`, and then call session_stopped(). */
void machine_set_limit(int64_t time);

/* What it calls. Each blocks for as long as Orrery holds the processor still. */

void session_begin(void);
void session_stopped(int64_t time);
void session_hit(int64_t time, struct Watchpoint cause);
/* The whole register that holds `address`. */
uint32_t session_load(int64_t time, uint32_t address);
/* `size` is 1, 2 or 4 bytes. */
void session_store(int64_t time, uint32_t address, uint32_t size, uint32_t value);
void session_print(int64_t time, char character);
void session_send(int64_t time, uint32_t port, unsigned char character);
void session_lost(int64_t time, uint32_t port, enum Loss loss);
void session_reset(int64_t time, enum ResetCause cause);
_Noreturn void session_exited(int64_t time, uint32_t status);
_Noreturn void session_trapped(int64_t time, struct FatalTrap trap);

/* Ends the process. Orrery shows the words to the user. */
_Noreturn void session_fail(const char* format, ...) __attribute__((format(printf, 1, 2)));
