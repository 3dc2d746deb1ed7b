/* All the operating system that these programs have. On SPARC there is no libgcc, and the ERC32
 * has no instructions to multiply or divide, so they do neither. */
#pragma once

#include "board.h"

/* Sleeps until an interrupt comes at one of `levels`, a bit for each, and returns its level. Each
 * interrupt is returned once, the highest first. */
unsigned await_interrupt(uint32_t levels);

void print(const char* text);

/* As a decimal number with the last `decimals` digits behind the point. */
void print_number(uint32_t number, unsigned decimals);

/* Seconds since the start. It has to be called at least once an hour. */
void print_clock(void);
