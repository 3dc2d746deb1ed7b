/* What differs between the boards. leon3.c, erc32.c, cortex-m3.c and riscv32.c each provide it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A device's 32-bit register. */
#define REGISTER(address) (*(volatile uint32_t*)(address))

/* The interrupts that these programs can wait for have the numbers below this. */
#ifdef __sparc__
enum { board_level_count = 16 };
#else
enum { board_level_count = 32 };
#endif

extern const char board_name[];

/* The interrupt that board_start_ticking() raises. */
extern const unsigned board_tick_level;

/* How often each interrupt has come. The board's handler counts. */
extern volatile uint32_t interrupt_counts[board_level_count];

/* Is called before main(), and on the Cortex-M3 before variables have their values. */
void board_start(void);

/* Since board_start(). It wraps after 71 minutes. */
uint32_t board_microseconds(void);

void board_start_ticking(uint32_t period_microseconds);
void board_unmask(unsigned level);

/* Holds all interrupts back, or lets them come again. */
void board_hold_interrupts(bool are_held);

/* Returns once an interrupt is pending, even one that is held back. */
void board_power_down(void);

/* Lets a UART send and receive. Returns the interrupt that comes with each character. UART 0 can
 * send without this, and is the console unless the scenario joins it to a bus. */
unsigned board_uart_open(unsigned uart);

/* Waits until the UART has room. */
void board_uart_put(unsigned uart, uint8_t character);

/* The next character, or -1. On the Cortex-M3 and the RISC-V, the interrupt's handler keeps up to
 * 256 for this. On a SPARC, each has to be taken before the next comes. */
int board_uart_get(unsigned uart);

static inline void board_put(char character) {
  board_uart_put(0, (uint8_t)character);
}
